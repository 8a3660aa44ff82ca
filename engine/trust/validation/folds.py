"""What is held out.

Setting 1 holds out lines, 2 drugs, 3 a share of the entries, and 4 drug fold k with line fold k.
A compound's rescreens are always held out with it. A tissue's folds depend on the seed and its own
lines alone, so the per-tissue model, the joint model and the baselines all get the same ones.
"""

import zlib
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import Cohort

Setting = Annotated[int, Field(ge=1, le=4)]
SETTINGS = {1: "New lines", 2: "New drugs", 3: "Missing entries", 4: "New drugs on new lines"}
# Fewer lines than this in a held-out block leave nothing to correlate once its means are removed.
LINES_PER_FOLD = 3


@dataclass(frozen=True, eq=False)
class Fold:
    """The cohort's drugs and lines that are held out, as masks, and in setting 3 its entries.

    `line_blocks` labels the lines that a control may shuffle among themselves: one stratum's, in one fold.
    """

    new_drugs: np.ndarray
    new_lines: np.ndarray
    entries: np.ndarray | None
    line_blocks: np.ndarray

    def training(self, cohort: Cohort) -> Cohort:
        if self.entries is not None:
            return replace(cohort, response=cohort.response.mask(self.entries))
        return cohort.part(~self.new_drugs, ~self.new_lines)

    def test(self, cohort: Cohort) -> Cohort:
        if self.entries is not None:
            return replace(cohort, response=cohort.response.where(self.entries))
        return cohort.part(self.tested_drugs, self.tested_lines)

    @property
    def tested_drugs(self) -> np.ndarray:
        return self.new_drugs | ~self.new_drugs.any()

    @property
    def tested_lines(self) -> np.ndarray:
        return self.new_lines | ~self.new_lines.any()

    def among(self, lines: np.ndarray) -> "Fold":
        """The same fold, for the cohort's part with these lines."""
        entries = None if self.entries is None else self.entries[:, lines]
        return Fold(self.new_drugs, self.new_lines[lines], entries, self.line_blocks[lines])

    def widened(self, cohort: Cohort, whole: Cohort) -> "Fold":
        """The same fold in a cohort that has more drugs or lines. A compound is held out of every screen."""
        drugs, lines = whole.response.axes
        compounds = drugs if whole.compounds is None else pd.Index(whole.compounds[drugs])
        own = compounds[drugs.get_indexer(cohort.response.index)]
        entries = None
        if self.entries is not None:
            by_compound = pd.DataFrame(self.entries, own, cohort.response.columns).groupby(level=0).any()
            entries = by_compound.reindex(index=compounds, columns=lines, fill_value=False).to_numpy(bool)
        blocks = pd.Series(self.line_blocks, cohort.response.columns).reindex(lines, fill_value=-1)
        return Fold(
            new_drugs=compounds.isin(own[self.new_drugs]),
            new_lines=lines.isin(cohort.response.columns[self.new_lines]),
            entries=entries,
            line_blocks=blocks.to_numpy(),
        )


def check_training(response: pd.DataFrame) -> None:
    values = response.to_numpy()
    if not (values.size and np.fmax.reduce(values, axis=None) > np.fmin.reduce(values, axis=None)):
        raise UserError("Too few responses are left to train on. Hold out less.")


@dataclass(frozen=True, eq=False)
class Plan:
    """Makes any fold of any repeat on demand, since masks of entries are as large as the screen."""

    compounds: np.ndarray
    tissues: np.ndarray
    strata: np.ndarray
    setting: int
    folds: int
    holdout: float
    seed: int

    @classmethod
    def of(cls, cohort: Cohort, compounds: pd.Series, **options: Any) -> "Plan":
        codes = pd.factorize(compounds[cohort.response.index])[0]
        return cls(codes, cohort.tissues.to_numpy(str), cohort.strata.to_numpy(str), **options)

    def fold(self, repeat: int, index: int) -> Fold:
        drug_folds = self._rng(repeat).permutation(self.compounds.max() + 1)[self.compounds] % self.folds
        line_folds = np.zeros(len(self.tissues), int)
        entries = np.zeros((len(self.compounds), len(self.tissues)), bool) if self.setting == 3 else None
        dealt = 0
        for tissue in np.unique(self.tissues):
            members, name = self.tissues == tissue, zlib.crc32(tissue.encode())
            # A small tissue fills a few folds, starting where the last small one stopped.
            filled = int(np.clip(members.sum() // LINES_PER_FOLD, 1, self.folds))
            start, dealt = (0, dealt) if filled == self.folds else (dealt, dealt + filled)
            line_folds[members] = (
                start + self._rng(repeat, name).permutation(members.sum()) % filled
            ) % self.folds
            if entries is not None:
                drawn = self._rng(repeat, name, index + 1).random((self.compounds.max() + 1, members.sum()))
                entries[:, members] = drawn[self.compounds] < self.holdout
        holds_lines = self.setting in (1, 4)
        blocks = np.unique(self.strata, return_inverse=True)[1] * self.folds
        return Fold(
            new_drugs=(drug_folds == index) & (self.setting in (2, 4)),
            new_lines=(line_folds == index) & holds_lines,
            entries=entries,
            line_blocks=blocks + line_folds if holds_lines else blocks,
        )

    def _rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 2, *key])
