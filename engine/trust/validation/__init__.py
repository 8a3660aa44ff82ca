"""Held-out validation: whether a model predicts what it has not seen, and better than what."""
