"""A combination screen in a data set's terms: its targets, its lines and one cohort."""

import functools
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.dataset import PAN_CANCER, CombinationScreen, Dataset
from macau_explorer.engine.data.names import match_drugs, match_lines, match_targets, without_salt
from macau_explorer.engine.data.subtypes import is_cosmic_id
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import cohort_of
from macau_explorer.engine.fitting.cohort import mutation_status
from macau_explorer.engine.fitting.spec import FitSpec


@dataclass(frozen=True, eq=False)
class Measured:
    """synergy      combinations x lines; a combination is named "A.B", with its drugs in order
    drugs        for each combination of the whole screen, its two drugs
    targets      drugs x the data set's supported targets that the screen has, as booleans
    all_targets  likewise for all of the screen's, under the data set's names where it knows them
    compounds    by drug, as in `compounds_of`
    lines        name and tissue; a line that the data set has goes by its id and name there
    pathways     the screen's own scores, if it has them
    """

    screen: CombinationScreen
    synergy: pd.DataFrame
    drugs: pd.DataFrame
    targets: pd.DataFrame
    all_targets: pd.DataFrame
    compounds: pd.Series
    lines: pd.DataFrame
    pathways: pd.DataFrame | None

    def testing(self, first: Collection[str], second: Collection[str]) -> pd.Index:
        """The combinations in which one drug hits a target of `first`, and the other one of `second`."""
        return self.pairing(self.hitting(first), self.hitting(second))

    def of_compounds(self, first: str, second: str) -> pd.Index:
        """The combinations of these two compounds."""
        return self.pairing(*(self.compounds.index[self.compounds == one] for one in (first, second)))

    def hitting(self, targets: Collection[str]) -> pd.Index:
        """The drugs that hit any of them."""
        return self.targets.index[self.targets.to_numpy()[:, self.targets.columns.isin(targets)].any(axis=1)]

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

    def standing_for(self, preferred: Sequence[str] = ()) -> dict[str, list[str]]:
        """Targets with the same drugs here, such as AKT1 and AKT2, under the first preferred one or the first."""
        groups: dict[bytes, list[str]] = {}
        for target, drugs in zip(self.targets.columns, self.targets.to_numpy().T, strict=True):
            groups.setdefault(drugs.tobytes(), []).append(target)
        ordered = (sorted(group, key=lambda target: target not in preferred) for group in groups.values())
        return {group[0]: group for group in ordered}

    def by_target_pair(self, preferred: Sequence[str] = ()) -> pd.DataFrame:
        """A row for each combination and each two targets that it tests: combination, target_a, target_b.

        Targets that the screen cannot tell apart count once, as in `standing_for`.
        """
        distinct = self.targets[list(self.standing_for(preferred))]
        hit = distinct.rename_axis(index="drug", columns="target").stack()
        hit = hit[hit].index.to_frame(index=False)
        rows = self.drugs.loc[self.synergy.index].rename_axis("combination").reset_index()
        for side in "ab":
            rows = rows.merge(hit.add_suffix(f"_{side}"), on=f"drug_{side}")
        ordered = np.sort(rows[["target_a", "target_b"]].to_numpy(str), axis=1)
        rows = rows[["combination"]].assign(target_a=ordered[:, 0], target_b=ordered[:, 1])
        return rows[rows["target_a"] != rows["target_b"]].drop_duplicates()

    def pairing(self, first: pd.Index, second: pd.Index) -> pd.Index:
        """The combinations of one of the `first` drugs with one of the `second`."""
        (a1, b1), (a2, b2) = (
            (drugs.get_indexer(self.compounds.index) >= 0)[self.sides] for drugs in (first, second)
        )
        return self.synergy.index[(a1 & b2) | (a2 & b1)]

    @functools.cached_property
    def is_measured(self) -> np.ndarray:
        """Where `synergy` has a score."""
        return np.isfinite(self.synergy.to_numpy())

    @functools.cached_property
    def line_counts(self) -> pd.Series:
        """By combination."""
        return pd.Series(self.is_measured.sum(axis=1), self.synergy.index)

    @functools.cached_property
    def target_lists(self) -> pd.Series:
        """By drug, its targets as text."""
        names = self.all_targets.columns.to_numpy(object)
        return pd.Series(
            [", ".join(names[hit]) for hit in self.all_targets.to_numpy(bool)], self.all_targets.index
        )

    @functools.cached_property
    def sides(self) -> np.ndarray:
        """2 x the rows of `synergy`: the positions of their drugs in `compounds`."""
        drugs = self.drugs.loc[self.synergy.index]
        return np.array([self.compounds.index.get_indexer(drugs[side]) for side in ("drug_a", "drug_b")])


def measured_in(spec: FitSpec, screen: str) -> Measured:
    """With the lines of the spec's cohort alone."""
    return _in_cohort(
        cohort_of(spec), _aligned(spec.data(), spec.drug_features, library.screen_beside(screen, spec.data()))
    )


def measured_everywhere(spec: FitSpec) -> dict[str, Measured]:
    """Every screen on offer, by name. One that cannot be fetched or read must not keep the others from use."""
    dataset, screens = spec.data(), {}
    for name in library.screens_beside(dataset):
        with suppress(UserError):
            screens[name] = library.COMBINATIONS.load(name)
    cohort = cohort_of(spec)
    return {
        name: _in_cohort(cohort, _aligned(dataset, spec.drug_features, each))
        for name, each in screens.items()
    }


@functools.lru_cache(maxsize=100)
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


@functools.lru_cache(maxsize=16)
def _aligned(dataset: Dataset, drug_features: str, screen: CombinationScreen) -> Measured:
    unknown = screen.lines[~screen.lines.index.isin(dataset.lines.index)]
    by_name = match_lines(unknown["name"], dataset.lines).matched
    ids = {line: by_name[name] for line, name in unknown["name"].items() if name in by_name}
    lines = screen.lines.rename(index=ids).groupby(level=0).first()
    known_tissue = dataset.lines.tissue.reindex(lines.index).fillna("")
    lines["tissue"] = known_tissue.where(known_tissue != "", lines.tissue)
    # The public lists give a few lines their id for a name.
    known_names = dataset.lines["name"].reindex(lines.index).fillna("")
    lines["name"] = [
        known if known and not is_cosmic_id(known) else own
        for known, own in zip(known_names, lines["name"], strict=True)
    ]

    first, second = screen.scores["drug_a"], screen.scores["drug_b"]
    drugs = pd.DataFrame(
        {"drug_a": first.where(first < second, second), "drug_b": second.where(first < second, first)}
    )
    names = (drugs["drug_a"] + "." + drugs["drug_b"]).rename("combination")
    line_ids = screen.scores["line"].map({line: line for line in screen.lines.index} | ids)
    synergy = screen.scores["score"].groupby([names, line_ids]).mean().unstack()

    hit, tested = screen.targets != 0, tuple(sorted({*first.unique(), *second.unique()}))
    shared = match_targets(hit.columns, dataset.supported_features(drug_features)).matched
    return Measured(
        screen=screen,
        synergy=synergy,
        drugs=drugs.groupby(names).first(),
        targets=hit[list(shared)].T.groupby(shared).any().T.astype(bool),
        all_targets=_all_targets(dataset, hit.reindex(tested, fill_value=False)),
        compounds=compounds_of(dataset, tested),
        lines=lines,
        pathways=None
        if screen.pathways is None
        else screen.pathways.rename(index=ids).groupby(level=0).mean(),
    )


def _all_targets(dataset: Dataset, hit: pd.DataFrame) -> pd.DataFrame:
    known = match_targets(hit.columns, dataset.targets.columns).matched
    return hit.T[hit.any()].rename(known).groupby(level=0).any().T.astype(bool)


@functools.lru_cache(maxsize=64)
def compounds_of(dataset: Dataset, names: tuple[str, ...]) -> pd.Series:
    """By name, the data set's compound, or else a key that the same drug has in any screen."""
    # A name that several copies of one compound answer to is not ambiguous.
    distinct = dataset.drugs.groupby("compound", sort=False).head(1)
    ids = match_drugs(names, distinct).matched | match_drugs(names, dataset.drugs).matched
    known = dataset.drugs.compound.to_dict()
    return pd.Series(
        [known[ids[name]] if name in ids else f"~{without_salt(name)}" for name in names], list(names)
    )
