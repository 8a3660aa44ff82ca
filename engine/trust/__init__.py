"""Can I believe it? Permutation tests, held-out validation, a second screen, and the literature."""
