"""The measured pairs of a cohort that have a drug or a target, and the tables about them."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data.names import match_targets
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.evidence.cells import FOUND_BELOW
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.synergy import markers
from macau_explorer.engine.synergy.agreement import SAME_DRUGS, SAME_TARGETS, Agreement, agreement
from macau_explorer.engine.synergy.measured import Measured, compounds_of, measured_everywhere, measured_in
from macau_explorer.engine.synergy.pair_ranking import ranked_pairs

_LINES_NAMED = 3


class MeasuredSpec(FitSpec):
    """`drug` is a screen's name for it, or the data set's id, name or synonym.

    With a drug and a target, the drug's partner must hit the target.
    """

    screen: str = ""
    drug: str = ""
    target: str = ""

    def selections(self) -> dict[str, "Selection"]:
        """In each screen on offer, by name."""
        return {name: Selection(self, name, measured) for name, measured in measured_everywhere(self).items()}

    def selection(self) -> "Selection":
        """In the spec's screen, or else in the one that says most about it."""
        if self.screen:
            return Selection(self, self.screen, measured_in(self, self.screen))
        if not (selections := self.selections()):
            raise UserError(
                f"There is no combination screen for {self.data().title}. Import one on the Data page."
            )
        # A score counts for more, the more lines its pair has.
        return max(selections.values(), key=lambda selection: (selection.pairs["lines"] ** 2).sum())


@dataclass(frozen=True, eq=False)
class Selection:
    spec: MeasuredSpec
    screen: str
    measured: Measured

    @functools.cached_property
    def drugs(self) -> pd.Index:
        """The screen's names for the spec's drug."""
        compounds, name = self.measured.compounds, self.spec.drug
        if not name:
            return compounds.index[:0]
        compound = compounds[name] if name in compounds else compounds_of(self.spec.data(), (name,))[name]
        return compounds.index[compounds == compound]

    @functools.cached_property
    def target(self) -> str:
        """The screen's name for the spec's target, or ""."""
        known = self.measured.all_targets.columns
        return (
            match_targets([self.spec.target], known).matched.get(self.spec.target, "")
            if self.spec.target
            else ""
        )

    @functools.cached_property
    def pairs(self) -> pd.DataFrame:
        """Its rows of `ranked_pairs`."""
        ranked, everything = ranked_pairs(self.measured), self.measured.compounds.index
        if not (self.spec.drug or self.spec.target):
            return ranked
        hitting = everything[self.measured.all_targets[self.target]] if self.target else everything[:0]
        chosen = self.measured.pairing(
            self.drugs if self.spec.drug else everything, hitting if self.spec.target else everything
        )
        return ranked.iloc[np.sort(ranked.index.get_indexer(chosen))]

    @functools.cached_property
    def scores(self) -> pd.DataFrame:
        """Its pairs x the cohort's lines, in order of rank."""
        return self.measured.synergy.loc[self.pairs.index]

    @functools.cached_property
    def agreements(self) -> dict[str, Agreement]:
        """By the name of each other screen that has any of this one's pairs."""
        others = {
            name: other for name, other in measured_everywhere(self.spec).items() if name != self.screen
        }
        found = {name: agreement(self.measured, other) for name, other in others.items()}
        return {name: each for name, each in found.items() if len(each.pairs)}

    def pair_table(self, count: int | None = None) -> pd.DataFrame:
        """The first `count` pairs, or all, with their targets, best lines and rank in each other screen."""
        table = self.pairs.iloc[:count]
        scores, names = self.measured.synergy.loc[table.index].to_numpy(), self._line_names
        best = np.argsort(-scores, axis=1)[:, :_LINES_NAMED]
        table = table.assign(
            targets_a=self.measured.target_lists[table["drug_a"]].to_numpy(),
            targets_b=self.measured.target_lists[table["drug_b"]].to_numpy(),
            best_lines=[
                "; ".join(names[row[:lines]]) for row, lines in zip(best, table["lines"], strict=True)
            ],
        )
        for name, other in self.agreements.items():
            there = other.pairs.reindex(table.index)
            table = table.assign(
                **{f"percentile_{name}": there["there"], f"matched_{name}": there["matched"]}
            )
        return table

    def line_table(self) -> pd.DataFrame:
        """A row for each score: drug_a, drug_b, line, name, tissue and measured."""
        scores = self.scores.rename_axis(index="combination", columns="line").stack().dropna()
        table = scores.rename("measured").reset_index().join(self.measured.drugs, on="combination")
        table = table.join(self.measured.lines[["name", "tissue"]], on="line")
        return table[["drug_a", "drug_b", "line", "name", "tissue", "measured"]]

    def screen_table(self) -> pd.DataFrame:
        """By screen: how much each has of the selection, and how all the pairs that it shares with this one agree."""
        rows = {}
        for name, other in self.spec.selections().items():
            screen = other.measured.screen
            rows[name] = {"title": screen.title, "measure": screen.measure, "pairs": len(other.pairs)}
            rows[name]["lines"] = other.line_count()
            for matched in (SAME_DRUGS, SAME_TARGETS):
                found = self.agreements[name].relation(matched).as_row() if name in self.agreements else {}
                key = matched.replace(" ", "_")
                rows[name] |= {key: found.get("n") or None, f"{key}_spearman": found.get("Spearman r")}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("screen")
        counts, correlations = ["same_drugs", "same_targets"], table.filter(like="spearman").columns
        return table.astype(dict.fromkeys(counts, "Int64") | dict.fromkeys(correlations, float))

    def marker_table(self) -> pd.DataFrame:
        """The markers of its pairs, drug and target, and whether each is `found`. Raises store.Pending."""
        table = markers.read_markers(self.spec, self.screen)
        if self.spec.drug or self.spec.target:
            # With both, the selection is narrower than the drug's pairs or the target's.
            wider = (
                {}
                if self.spec.drug and self.spec.target
                else {markers.DRUG: self.drugs, markers.TARGET: [self.target]}
            )
            wanted = {markers.PAIR: self.pairs.index} | wider
            table = table[
                np.any(
                    [
                        (table["level"] == level) & table["subject"].isin(names)
                        for level, names in wanted.items()
                    ],
                    axis=0,
                )
            ]
        return table.assign(found=table["q"] < FOUND_BELOW)

    def titles(self) -> dict[str, str]:
        """Those of the screens in `agreements`."""
        return {name: library.COMBINATIONS.describe(name).title for name in self.agreements}

    def line_count(self) -> int:
        is_all = len(self.pairs) == len(self.measured.synergy)
        rows = slice(None) if is_all else self.measured.synergy.index.get_indexer(self.pairs.index)
        return int(self.measured.is_measured[rows].any(axis=0).sum())

    @property
    def _line_names(self) -> np.ndarray:
        return self.measured.lines["name"][self.measured.synergy.columns].to_numpy(object)
