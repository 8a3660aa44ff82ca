import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

from macau_explorer.engine.macau.problem import LANES, Features, Problem

RESPONSE = np.zeros((3, 4))


def test_the_rank_follows_the_papers():
    drugs, lines = Features(np.ones((3, 2))), Features(np.ones((4, 2)))
    assert Problem(RESPONSE, drugs, lines).dimensions == 30
    assert Problem(RESPONSE, drugs).dimensions == Problem(RESPONSE).dimensions == 10
    assert Problem(RESPONSE, drugs, lines, rank=4).dimensions == 4


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Features(np.ones((3, 2, 5))), "entities x features"),
        (lambda: Features(np.full((3, 2), np.nan)), "finite"),
        (lambda: Features(sp.csr_array([[np.inf]])), "finite"),
        (lambda: Features(np.ones((3, 2, LANES)), np.zeros((3, LANES), int)), "two-dimensional"),
        (lambda: Features(np.ones((3, 2)), blocks=np.zeros(3)), "block labels"),
        (lambda: Problem(RESPONSE, Features(np.ones((4, 2)))), "describe 4 entities"),
        (lambda: Problem(RESPONSE + np.inf), "finite"),
        (lambda: Problem(RESPONSE[:0]), "matrix"),
        (lambda: Problem(RESPONSE, kept=0), "kept sweep"),
    ],
)
def test_what_would_corrupt_a_fit_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_describing_a_fit_needs_no_numba():
    code = "import sys; from macau_explorer.engine.macau import diagnostics, problem; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3]).returncode == 0
