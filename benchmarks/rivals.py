"""The samplers that ours is timed against."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import smurff
from threadpoolctl import threadpool_limits

from benchmarks.harness import cpu_seconds
from macau_explorer.engine.macau.problem import Features, Problem


def smurff_seconds(problem: Problem, *, timed_sweeps: int, prior: str = "macauone") -> float:
    """CPU seconds for one SMURFF chain on one core, with adaptive noise and nothing saved.

    Only `timed_sweeps` sweeps are run. Their time is scaled to the whole chain, and the set-up is added once.
    """
    sweeps = problem.burn_in + problem.kept
    burn_in = timed_sweeps * problem.burn_in // sweeps
    session = smurff.TrainSession(
        priors=[prior, prior],
        num_latent=problem.dimensions,
        num_threads=1,
        burnin=burn_in,
        nsamples=timed_sweeps - burn_in,
        seed=0,
        verbose=0,
    )
    seen = ~np.isnan(problem.response)
    centred = problem.response[seen].astype(float) - np.nanmean(problem.response)
    session.setTrain(sp.coo_matrix((centred, seen.nonzero()), seen.shape), smurff.AdaptiveNoise(1.0, 10.0))
    for side, features in enumerate((problem.drug_features, problem.line_features)):
        values = _side_information(features)
        session.addSideInfo(side, values, direct=values.shape[1] < values.shape[0])
    with threadpool_limits(1):
        set_up = cpu_seconds(session.init)
        return (
            set_up
            + cpu_seconds(lambda: [session.step() for _ in range(timed_sweeps)]) * sweeps / timed_sweeps
        )


def _side_information(features: Features) -> np.ndarray | sp.coo_matrix:
    values = features.values
    mostly_zero = sp.issparse(values) or np.count_nonzero(values) < values.size / 2
    return sp.coo_matrix(values, dtype=float) if mostly_zero else values.astype(float)


def load_reference(path: Path) -> Callable[[Problem], object]:
    """Another 16-lane sampler: a file with `interactions(response, drug, line, burnin=, samples=)`."""
    spec = importlib.util.spec_from_file_location("reference_sampler", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return lambda problem: module.interactions(
        problem.response,
        problem.drug_features.values,
        problem.line_features.values,
        burnin=problem.burn_in,
        samples=problem.kept,
    )
