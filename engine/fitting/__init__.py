"""What is fitted, and how: cohorts, models, and the weights of a fit."""
