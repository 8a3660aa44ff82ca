"""The kernel ridge's predictions, each with the standard deviation of a new measurement about it."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from macau_explorer.engine.fitting.blocks import BlockScaler, block_values
from macau_explorer.engine.fitting.cohort import Cohort
from macau_explorer.engine.fitting.fit import Z_95
from macau_explorer.engine.fitting.ridge import completion, kernels
from macau_explorer.engine.fitting.ridge.markers import marker_effects
from macau_explorer.engine.fitting.ridge.regression import Kernels, Regression, Rows
from macau_explorer.engine.fitting.scaling import DrugScaler
from macau_explorer.engine.fitting.screens import ScreenScale

# A drug's spread is drawn towards its screen's, as if by this many more lines.
_PRIOR_LINES = 3
_TENTHS, _FEWEST_CHECKED, _ENOUGH_CHECKED = 10, 20, 1000
_MOST_MARKERS = 2000


class Estimate(NamedTuple):
    """Drugs x lines, in the unit of the training responses."""

    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """It learns each part when first asked, from `training` alone, and keeps it in `learnt`, which can be stored."""

    training: Cohort
    learnt: dict[str, np.ndarray] = field(default_factory=dict)

    def line_rows(self, features: np.ndarray, tissues: np.ndarray, blocks: Mapping[str, np.ndarray]) -> Rows:
        main, others = self._line_scalers
        rows = {kernels.MAIN: main.apply(features), kernels.GROUP: _codes(self.training.tissues, tissues)}
        for name, scaler in others.items():
            rows[(kernels.BINARY if scaler.is_binary else kernels.MEASURED) + name] = scaler.apply(
                blocks[name]
            )
        return rows

    def lines_of(self, cohort: Cohort) -> Rows:
        return self.line_rows(*cohort.line_arrays()[:2], block_values(cohort))

    def drug_rows(self, features: np.ndarray, screens: np.ndarray, compounds: np.ndarray) -> Rows:
        scaler, size = self._drug_scaler
        return {
            kernels.MAIN: scaler.apply(features) / size,
            kernels.GROUP: _codes(self._screens, screens),
            kernels.COMPOUND: _codes(_compounds(self.training), compounds),
        }

    def drugs_of(self, cohort: Cohort) -> Rows:
        labels = _screens(cohort).to_numpy(str), _compounds(cohort).to_numpy(str)
        return self.drug_rows(cohort.drug_features.to_numpy(), *labels)

    def entries(self) -> Estimate:
        """For the training drugs and lines, from the lines' features and their other responses."""
        (mean, sd), response = self._uncalibrated_entries(), self.training.response
        # Some measured entries are hidden and predicted, to learn how wide the intervals must be.
        tenths = np.random.default_rng(0).integers(_TENTHS, size=response.shape)
        rounds = min(math.ceil(_ENOUGH_CHECKED * _TENTHS / response.count().sum()), _TENTHS)
        lines = {name: self.learnt[name] for name in ("line_weights", "line_inverse")}
        errors = []
        for hidden in (tenths == tenth for tenth in range(rounds)):
            rest = KernelRidge(replace(self.training, response=response.mask(hidden)), dict(lines))
            trial = rest._uncalibrated_entries()
            errors.append(((response.to_numpy() - trial.mean) / trial.sd)[hidden])
        return Estimate(mean, sd * _widening(np.concatenate(errors)))

    def _uncalibrated_entries(self) -> Estimate:
        guess = self._lines.left_out(self._filled)[0]
        mean, variance = completion.expected(self._standard - guess)
        return self._in_own_units(guess + mean, np.sqrt(variance))

    def new_lines(self, lines: Rows) -> Estimate:
        """For the training drugs."""
        mean, variance = self._standard_for(lines)
        return self._in_own_units(mean, np.sqrt(variance)[:, None] * self._line_errors)

    def new_drugs(self, drugs: Rows, lines: Rows | None = None) -> Estimate:
        """For the training lines, or for new ones."""
        centre, spread = self._moments
        potency, potency_variance = self._potency.predict(drugs, centre[:, None])
        if lines is None:
            mean, variance = self._drugs.predict(drugs, (self._filled * spread).T)
            variance = variance[:, None] * self._drug_errors**2
        else:
            standard, line_variance = self._standard_for(lines)
            mean, unknown = self._drugs.predict(drugs, (standard * spread).T)
            # The line's own error, and that of carrying its predicted profile over to the new drug.
            share = np.mean((standard * spread) ** 2) / max(np.mean((self._filled * spread) ** 2), 1e-12)
            variance = line_variance * np.mean((self._line_errors * spread) ** 2) + share * unknown[:, None]
        sd = np.sqrt(variance + potency_variance[:, None] * self._potency_error**2)
        # A screen that is unknown, with the code -1, is taken to be an average one.
        level, unit = (
            np.append(by_screen := by_drug.groupby(self._screens, sort=False).first(), by_screen.mean())
            for by_drug in (self._scale.centre, self._scale.spread)
        )
        screens = drugs[kernels.GROUP][:, None]
        return Estimate((mean + potency) * unit[screens] + level[screens], sd * unit[screens])

    def _standard_for(self, lines: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Lines x drugs in each drug's standard deviations, and each line's variance."""
        regression = self._lines
        known, used = self._markers(regression.rows), regression.used
        effects = self._kept(
            "markers", lambda: marker_effects(known[used], self._specific[used], regression.inverse)
        )
        mean, variance = regression.predict(lines, self._filled - known @ effects)
        return mean + self._markers(lines) @ effects, variance

    def _markers(self, lines: Rows) -> np.ndarray:
        """The columns that are 0 or 1, centred and back in that unit. Of very many, those that vary most."""
        scalers = self._line_scalers[1]
        columns = [np.zeros((len(lines[kernels.MAIN]), 0), np.float32)]
        for name, scaler in scalers.items():
            if scaler.is_binary:
                common = np.argsort(abs(scaler.centre - 0.5), kind="stable")[:_MOST_MARKERS]
                columns.append(lines[kernels.BINARY + name][:, common] * scaler.size**0.5)
        return np.hstack(columns)

    def _in_own_units(self, mean: np.ndarray, sd: np.ndarray) -> Estimate:
        (centre, spread), drugs = self._moments, self.training.response.index
        own = self._scale.restore((mean * spread + centre).T, drugs)
        return Estimate(own, (sd * spread * self._scale.spread[drugs].to_numpy()).T)

    def _kept(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if name not in self.learnt:
            self.learnt[name] = compute()
        return self.learnt[name]

    def _regression(
        self, name: str, alike: Kernels, rows: Rows, values: Callable[[], np.ndarray]
    ) -> Regression:
        if f"{name}_weights" not in self.learnt:
            regression = Regression.learn(alike, rows, values())
            self.learnt.update({f"{name}_weights": regression.weights, f"{name}_inverse": regression.inverse})
        return Regression(alike, rows, self.learnt[f"{name}_weights"], self.learnt[f"{name}_inverse"])

    @functools.cached_property
    def _lines(self) -> Regression:
        return self._regression(
            "line", kernels.line_kernels, self.lines_of(self.training), lambda: self._specific
        )

    @functools.cached_property
    def _drugs(self) -> Regression:
        rows = self.drugs_of(self.training)
        return self._regression(
            "drug", kernels.drug_kernels, rows, lambda: (self._filled * self._moments[1]).T
        )

    @functools.cached_property
    def _potency(self) -> Regression:
        rows = self._drugs.rows
        return self._regression("potency", kernels.drug_kernels, rows, lambda: self._moments[0][:, None])

    @property
    def _line_errors(self) -> np.ndarray:
        """For each drug, how much larger its errors in lines that are left out are than the regression expects."""
        return self._kept("line_errors", lambda: _errors(self._lines, self._filled, self._standard))

    @property
    def _drug_errors(self) -> np.ndarray:
        """Likewise for each line, in drugs that are left out."""
        spread = self._moments[1]
        return self._kept(
            "drug_errors",
            lambda: _errors(self._drugs, (self._filled * spread).T, (self._standard * spread).T),
        )

    @property
    def _potency_error(self) -> np.ndarray:
        potencies = self._moments[0][:, None]
        return self._kept("potency_error", lambda: _errors(self._potency, potencies, potencies))

    @functools.cached_property
    def _line_scalers(self) -> tuple[BlockScaler, dict[str, BlockScaler]]:
        others = {name: BlockScaler.learn(values) for name, values in block_values(self.training).items()}
        return BlockScaler.learn(self.training.line_features.to_numpy()), others

    @functools.cached_property
    def _drug_scaler(self) -> tuple[DrugScaler, float]:
        features = self.training.drug_features.to_numpy()
        scaler = DrugScaler.learn(features)
        return scaler, float(np.linalg.norm(scaler.apply(features))) / len(features) ** 0.5 or 1

    @functools.cached_property
    def _screens(self) -> pd.Series:
        return _screens(self.training)

    @functools.cached_property
    def _scale(self) -> ScreenScale:
        return ScreenScale.learn(self.training.response, self._screens)

    @functools.cached_property
    def _scaled(self) -> np.ndarray:
        """Lines x drugs, in each screen's standard deviations."""
        return self._scale.apply(self.training.response).to_numpy(np.float32).T

    @property
    def _moments(self) -> np.ndarray:
        """Each drug's mean and standard deviation, on the scale of its screen."""

        def moments() -> np.ndarray:
            counts = np.isfinite(self._scaled).sum(axis=0)
            centre = np.nansum(self._scaled, axis=0) / np.maximum(counts, 1)
            squares, freedom = np.nansum((self._scaled - centre) ** 2, axis=0), np.maximum(counts - 1, 0)
            typical = squares.sum() / max(freedom.sum(), 1) or 1
            return np.array(
                [centre, np.sqrt((squares + _PRIOR_LINES * typical) / (freedom + _PRIOR_LINES))], np.float32
            )

        return self._kept("moments", moments)

    @functools.cached_property
    def _standard(self) -> np.ndarray:
        return np.asarray((self._scaled - self._moments[0]) / self._moments[1])

    @property
    def _filled(self) -> np.ndarray:
        return self._kept("filled", lambda: completion.filled(self._standard))

    @functools.cached_property
    def _specific(self) -> np.ndarray:
        """With the lines' general sensitivity, which every drug repeats, cut down to count as one drug."""
        general = self._filled.mean(axis=1, keepdims=True)
        slopes = general.T @ self._filled / max(float((general**2).sum()), 1e-12)
        return np.asarray(self._filled - (1 - self._filled.shape[1] ** -0.5) * general * slopes)


def _errors(regression: Regression, filled: np.ndarray, measured: np.ndarray) -> np.ndarray:
    mean, variance = regression.left_out(filled)
    errors = (measured - mean) / np.sqrt(variance)[:, None]
    squares, counts = np.nansum(errors**2, axis=0), np.isfinite(errors).sum(axis=0)
    typical = squares.sum() / counts.sum() or 1
    sizes = np.sqrt((squares + _PRIOR_LINES * typical) / (counts + _PRIOR_LINES))
    # A size that few values gave is itself unsure, as in Student's t.
    return np.asarray(sizes * _widening(errors / sizes) * (1 + 2 / (counts + _PRIOR_LINES)))


def _widening(errors: np.ndarray) -> float:
    """The factor on standard deviations with which 95% intervals hold 95% of these standardised errors."""
    sizes = abs(errors[np.isfinite(errors)])
    return float(np.quantile(sizes, 0.95)) / Z_95 if len(sizes) >= _FEWEST_CHECKED else 1


def _codes(known: pd.Series, labels: np.ndarray) -> np.ndarray:
    """Positions among the distinct known labels, and -1 for any other."""
    return pd.Index(known.unique()).get_indexer(pd.Index(labels))


def _screens(cohort: Cohort) -> pd.Series:
    drugs = cohort.response.index
    return pd.Series("", drugs) if cohort.screens is None else cohort.screens[drugs]


def _compounds(cohort: Cohort) -> pd.Series:
    drugs = cohort.response.index
    return drugs.to_series() if cohort.compounds is None else cohort.compounds[drugs]
