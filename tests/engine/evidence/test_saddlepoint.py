import numpy as np
import pytest
from scipy.special import ndtri

from macau_explorer.engine.evidence.regression import Regression, Scores
from macau_explorer.engine.evidence.saddlepoint import tail_z
from macau_explorer.engine.evidence.strata import Strata
from tests.engine.evidence.naive import exact_tail


def cells(sizes, counts, shifts):
    """Heavy-tailed whole numbers, a row for each shift of the carriers."""
    codes = np.repeat(np.arange(len(sizes)), sizes)
    carriers = np.concatenate([np.arange(size) < count for size, count in zip(sizes, counts, strict=True)])
    noise = np.random.default_rng(0).standard_t(4, (len(shifts), len(codes)))
    return np.round(15 * (noise + np.outer(shifts, carriers))).astype(int), carriers, codes


def approximated(residuals, genotypes, codes):
    return tail_z(
        residuals.astype(float), np.broadcast_to(genotypes, residuals.shape).astype(float), Strata(codes)
    )


@pytest.mark.parametrize(
    ("sizes", "counts", "tolerance"),
    [
        ([17], [3], 0.2),
        ([200], [5], 0.1),
        ([50], [20], 0.1),
        ([30, 20, 10, 5], [2, 1, 0, 5], 0.2),
        ([60, 30], [55, 3], 0.15),
        ([20] * 12, [1] * 12, 0.15),
        # Pairs have few shuffles, and a smooth curve cannot follow their steps.
        ([2] * 20, [1] * 20, 0.5),
    ],
)
def test_the_tail_is_that_of_all_shuffles(sizes, counts, tolerance):
    residuals, carriers, codes = cells(sizes, counts, np.linspace(1, 10, 12))
    exact = np.array([-ndtri(exact_tail(row, carriers, codes)) for row in residuals])
    far = exact > 2
    assert far.sum() >= 6
    np.testing.assert_allclose(approximated(residuals, carriers, codes)[far], exact[far], atol=tolerance)


def test_resistance_mirrors_sensitivity():
    residuals, carriers, codes = cells([40, 30], [3, 4], [2, 4])
    z = approximated(residuals, carriers, codes)
    np.testing.assert_allclose(approximated(-residuals, carriers, codes), -z, atol=0.01)
    np.testing.assert_allclose(approximated(residuals, ~carriers, codes), -z, atol=0.01)


def test_lines_without_a_genotype_or_a_response_are_left_out():
    residuals, carriers, codes = cells([40, 30], [5, 4], [2, 4])
    kept = np.arange(70) % 3 > 0
    expected = approximated(residuals[:, kept], carriers[kept], codes[kept])
    np.testing.assert_allclose(approximated(residuals, np.where(kept, carriers, np.nan), codes), expected)
    np.testing.assert_allclose(approximated(np.where(kept, residuals, np.nan), carriers, codes), expected)


def test_cells_with_nothing_to_shuffle_have_no_evidence():
    codes = np.repeat([0, 1], 5)
    assert approximated(np.arange(10)[None], codes == 0, codes) == [0]
    assert approximated(np.zeros((1, 10)), np.arange(10) % 2, codes) == [0]


def test_one_outlier_makes_no_evidence_and_four_do():
    values = np.random.default_rng(0).normal(size=(200, 1)).repeat(2, axis=1)
    values[0, 0], values[:4, 1] = 100, [6, 7, 8, 9]
    carriers = (np.arange(200) < 4).astype(float)[:, None]
    one, four = Regression(carriers, Strata(np.zeros(200, int))).z(Scores(values, np.ones_like(values)))[:, 0]
    assert one < 2.6
    assert four > 5.3
