"""From the files that a lab has to a stored screen, with a report of what was understood."""
