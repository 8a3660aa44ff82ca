"""What do the measurements themselves show? A test that needs no fit, and the findings that it gives."""
