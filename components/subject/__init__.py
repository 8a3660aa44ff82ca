"""What the pages of a drug and of a target share."""
