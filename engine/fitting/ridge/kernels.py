"""The ways in which two lines, or two drugs, can be alike. Each kernel is about 1 for a row with itself."""

from collections.abc import Iterator

import numpy as np

from macau_explorer.engine.fitting.ridge.regression import Rows

# The main features, and the number of a tissue or a screen, which is negative if it is unknown.
MAIN, GROUP, COMPOUND = "main", "group", "compound"
# The other tables' names begin with one of these.
BINARY, MEASURED = "binary ", "measured "
# Squared distances at which likeness falls to 1/e. Two rows are typically 2 apart.
_NEAR, _NEARBY, _FAR = 0.3, 1, 2


def line_kernels(left: Rows, right: Rows) -> Iterator[np.ndarray]:
    """Each table counts by itself and within a tissue. A mutation's effect may also depend on the pathways."""
    tissue, products = _same(left[GROUP], right[GROUP]), left[MAIN] @ right[MAIN].T
    distances = _distances(left[MAIN], right[MAIN], products)
    nearby, context = np.exp(-distances / _NEARBY), np.exp(-distances / _FAR)
    yield from (tissue, products, products * tissue, nearby, nearby * tissue, np.exp(-distances / _NEAR))
    for name in left:
        if name.startswith((BINARY, MEASURED)):
            products = left[name] @ right[name].T
            yield from (products, products * tissue)
            if name.startswith(BINARY):
                yield products * context
            else:
                yield np.exp(-_distances(left[name], right[name], products) / _NEARBY)


def drug_kernels(left: Rows, right: Rows) -> Iterator[np.ndarray]:
    """All drugs share a line's general sensitivity, and those of one screen its quirks."""
    screen, shared = _same(left[GROUP], right[GROUP]), left[MAIN] @ right[MAIN].T
    lengths = (np.linalg.norm(side[MAIN], axis=1).clip(1e-6) for side in (left, right))
    cosine = shared / np.outer(*lengths)
    yield from (np.ones_like(shared), screen, shared, cosine, cosine**2, cosine * screen)
    yield _same(left[COMPOUND], right[COMPOUND])


def _same(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.asarray(left[:, None] == right, np.float32)


def _distances(left: np.ndarray, right: np.ndarray, products: np.ndarray) -> np.ndarray:
    return np.asarray((left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * products)
