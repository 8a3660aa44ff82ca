"""A combination screen in a data set's terms: its targets, its lines and one cohort."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, CombinationScreen, Dataset
from macau_explorer.engine.data.names import match_lines, match_targets
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.cohort import mutation_status
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Measured:
    """synergy   combinations x lines; a combination is named "A.B", with its drugs in order
    drugs     for each combination of the whole screen, its two drugs
    targets   drugs x the data set's supported targets that the screen has, as booleans
    lines     name and tissue; a line that the data set has goes by its id there
    pathways  the screen's own scores, if it has them
    """

    screen: CombinationScreen
    synergy: pd.DataFrame
    drugs: pd.DataFrame
    targets: pd.DataFrame
    lines: pd.DataFrame
    pathways: pd.DataFrame | None

    def testing(self, first: Collection[str], second: Collection[str]) -> pd.Index:
        """The combinations in which one drug hits a target of `first`, and the other one of `second`."""
        (a1, b1), (a2, b2) = (self._hits(group) for group in (first, second))
        return self.drugs.index[(a1 & b2) | (a2 & b1)].intersection(self.synergy.index)

    def named(self, name: str) -> str:
        """A combination's own name, given its drugs in either order."""
        if name in self.drugs.index:
            return name
        reverse = self.drugs.index[self.drugs["drug_b"] + "." + self.drugs["drug_a"] == name]
        if reverse.empty:
            raise UserError(f"{self.screen.title} has no combination called “{name}”.")
        return str(reverse[0])

    def observed(self, chosen: Sequence[str], *, at_least: int = 1) -> pd.Series:
        """Each line's mean over the chosen combinations, where `at_least` of them were measured."""
        rows = self.synergy.reindex(list(chosen))
        return rows.mean()[rows.count() >= at_least]

    def by_target_pair(self) -> pd.DataFrame:
        """A row for each combination and each two targets that it tests: combination, target_a, target_b.

        Of targets that the screen cannot tell apart, such as AKT1 and AKT2, only the first is kept.
        """
        distinct = self.targets.loc[:, ~self.targets.T.duplicated()]
        hit = distinct.rename_axis(index="drug", columns="target").stack()
        hit = hit[hit].index.to_frame(index=False)
        rows = self.drugs.loc[self.synergy.index].rename_axis("combination").reset_index()
        for side in "ab":
            rows = rows.merge(hit.add_suffix(f"_{side}"), on=f"drug_{side}")
        ordered = np.sort(rows[["target_a", "target_b"]].to_numpy(str), axis=1)
        rows = rows[["combination"]].assign(target_a=ordered[:, 0], target_b=ordered[:, 1])
        return rows[rows["target_a"] != rows["target_b"]].drop_duplicates()

    def _hits(self, group: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
        hitting = self.targets.index[self.targets.loc[:, self.targets.columns.isin(group)].any(axis=1)]
        return self.drugs["drug_a"].isin(hitting).to_numpy(), self.drugs["drug_b"].isin(hitting).to_numpy()


def measured_in(spec: FitSpec, screen: str) -> Measured:
    """With the lines of the spec's cohort alone."""
    return _in_cohort(
        spec.fit_spec(), _aligned(spec.data(), spec.drug_features, library.screen_beside(screen, spec.data()))
    )


@functools.lru_cache(maxsize=40)
def _in_cohort(spec: FitSpec, whole: Measured) -> Measured:
    lines = whole.lines
    if spec.tissue != PAN_CANCER:
        lines = lines[lines.tissue.isin([spec.tissue, *spec.merge])]
    if spec.mutation:
        lines = lines[
            mutation_status(spec.data(), spec.mutation).reindex(lines.index) == (not spec.wild_type)
        ]
    synergy = whole.synergy.loc[:, whole.synergy.columns.isin(lines.index)].dropna(how="all")
    return replace(whole, synergy=synergy, lines=lines)


@functools.lru_cache(maxsize=8)
def _aligned(dataset: Dataset, drug_features: str, screen: CombinationScreen) -> Measured:
    unknown = screen.lines[~screen.lines.index.isin(dataset.lines.index)]
    by_name = match_lines(unknown["name"], dataset.lines).matched
    ids = {line: by_name[name] for line, name in unknown["name"].items() if name in by_name}
    lines = screen.lines.rename(index=ids).groupby(level=0).first()
    known_tissue = dataset.lines.tissue.reindex(lines.index).fillna("")
    lines["tissue"] = known_tissue.where(known_tissue != "", lines.tissue)

    first, second = screen.scores["drug_a"], screen.scores["drug_b"]
    drugs = pd.DataFrame(
        {"drug_a": first.where(first < second, second), "drug_b": second.where(first < second, first)}
    )
    names = (drugs["drug_a"] + "." + drugs["drug_b"]).rename("combination")
    line_ids = screen.scores["line"].map({line: line for line in screen.lines.index} | ids)
    synergy = screen.scores["score"].groupby([names, line_ids]).mean().unstack()

    hit = screen.targets != 0
    shared = match_targets(hit.columns, dataset.supported_features(drug_features)).matched
    return Measured(
        screen=screen,
        synergy=synergy,
        drugs=drugs.groupby(names).first(),
        targets=hit[list(shared)].T.groupby(shared).any().T.astype(bool),
        lines=lines,
        pathways=None
        if screen.pathways is None
        else screen.pathways.rename(index=ids).groupby(level=0).mean(),
    )
