"""Dose-response curves: fitting them to wells, and the areas that stand for them in a data set."""
