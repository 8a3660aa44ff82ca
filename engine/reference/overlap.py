"""What a screen has in common with its reference: lines, compounds and targets."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine import library
from macau_explorer.engine.data import atlas, simulated_atlas
from macau_explorer.engine.data.compounds import compounds_of
from macau_explorer.engine.data.dataset import Dataset, is_placeholder
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.data.pooled_lines import PooledLines
from macau_explorer.engine.data.pooling import are_copies
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.hits import hits
from macau_explorer.engine.reference.profiles import Profiles, profiles, standardised
from macau_explorer.engine.text import counted, some

# A drug is compared with the reference if it was measured on this many of the reference's lines.
FEWEST_LINES = 6


@dataclass(frozen=True, eq=False)
class Overlap:
    dataset: Dataset
    reference: Dataset

    @functools.cached_property
    def line_ids(self) -> pd.Series:
        """By the id of each measured line, its id in the reference, or one that the reference does not use."""
        ids = PooledLines(self.reference).match(self.dataset)
        return pd.Series(ids, dtype=str)[self.dataset.measured_lines]

    @functools.cached_property
    def compounds(self) -> pd.Series:
        """By drug id, the reference's name for its compound. Only the drugs that the reference has."""
        sides = (self.reference, self.dataset)
        drugs = pd.concat([side.drugs for side in sides], keys=["reference", "own"])
        screens = pd.concat(
            [self.reference.screens, "own " + self.dataset.screens], keys=["reference", "own"]
        )
        same = compounds_of(drugs, screens)
        names = self.reference.drugs["compound"].groupby(same["reference"]).first()
        return same["own"].map(names).dropna()

    @functools.cached_property
    def twins(self) -> pd.DataFrame:
        """A row for each `drug` and each `twin`, a drug of the reference that is the same compound."""
        own = self.compounds.rename("compound").rename_axis("drug").reset_index()
        theirs = self.reference.drugs["compound"].rename_axis("twin").reset_index()
        pairs = own.astype(str).merge(theirs, on="compound")
        return pairs.assign(screen=self.reference.screens[pairs["twin"]].array)

    @functools.cached_property
    def repeated(self) -> list[str]:
        """The reference's screens whose measurements this one repeats. They would confirm it whatever it held."""
        theirs = self.reference.response.reindex(index=self.twins["twin"], columns=self.line_ids).to_numpy(
            float
        )
        ours = self.dataset.response.loc[self.twins["drug"], self.line_ids.index].to_numpy(float)
        copied = self.twins.assign(
            is_copy=np.array(list(map(are_copies, ours, theirs)), bool),
            own_screen=self.dataset.screens[self.twins["drug"]].array,
        )
        by_drug = copied.groupby(["screen", "own_screen", "drug"])["is_copy"].any()
        shares = by_drug.groupby(level=[0, 1]).mean()
        return sorted({screen for screen, _ in shares.index[shares > 0.5]})

    @functools.cached_property
    def screens(self) -> tuple[str, ...]:
        """Those of the reference that are used."""
        return tuple(screen for screen in self.reference.screens.unique() if screen not in self.repeated)

    @functools.cached_property
    def profiles(self) -> Profiles:
        if not self.screens:
            raise UserError(
                f"The reference, {self.reference.title}, has this screen's own measurements and nothing to add. Choose "
                "another screen, or another reference."
            )
        return profiles(self.reference, self.screens)

    @functools.cached_property
    def shared_lines(self) -> pd.Series:
        """Those of `line_ids` that the reference has measured."""
        return self.line_ids[self.line_ids.isin(self.profiles.lines)]

    @functools.cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The drugs that can be compared x the shared lines, by the reference's ids. Standardised; higher is more."""
        values = standardised(-self.dataset.response[self.shared_lines.index].to_numpy(float))
        usable = (np.isfinite(values).sum(axis=1) >= FEWEST_LINES) & np.nan_to_num(values).any(axis=1)
        return pd.DataFrame(values[usable], self.dataset.response.index[usable], self.shared_lines.array)

    @functools.cached_property
    def targets(self) -> pd.DataFrame:
        """Drugs x the reference's targets. A drug that has none of its own takes those of its compound."""
        theirs, own = hits(self.reference), hits(self.dataset)
        by_key = own.T.groupby(own.columns.map(target_key)).any().T
        table = by_key.reindex(columns=theirs.columns.map(target_key), fill_value=False)
        table = table.set_axis(theirs.columns, axis=1).astype(bool)
        lent = self.compounds[~own.any(axis=1)[self.compounds.index]]
        table.loc[lent.index] = theirs.groupby(self.reference.drugs["compound"]).any().loc[lent].to_numpy()
        return table

    @functools.cached_property
    def relatives(self) -> pd.DataFrame:
        """Drugs x the compounds that have a profile: whether it is another compound, with one of the drug's targets."""
        theirs = hits(self.reference).groupby(self.reference.drugs["compound"]).any()
        theirs = theirs.loc[self.profiles.compounds.index, ~is_placeholder(theirs.columns)]
        in_common = self.targets[theirs.columns].astype(float) @ theirs.T.astype(float)
        own = self.compounds.reindex(in_common.index).to_numpy(object)
        return (in_common > 0) & (own[:, None] != theirs.index.to_numpy(object))

    def caveats(self) -> list[str]:
        """What could not be done, and why, in sentences."""
        dataset, title = self.dataset, self.reference.title
        lacking = dataset.line_labels[self.line_ids.index.difference(self.shared_lines.index, sort=False)]
        left_out = dataset.drug_labels[dataset.response.index.difference(self.sensitivity.index, sort=False)]
        notes = [
            self.reference.caveat,
            self.repeated
            and f"This screen repeats the measurements of {some(self.repeated)}, so that part of {title} is left out.",
            len(lacking)
            and f"{title} lacks {counted(len(lacking), 'line')} ({some(lacking)}). Such lines get no prediction, and "
            "play no part in what is compared with it.",
            len(left_out)
            and f"Not compared with {title}, as constant or measured on fewer than {FEWEST_LINES} of its lines: "
            f"{counted(len(left_out), 'drug')} ({some(left_out)}).",
        ]
        return [note for note in notes if isinstance(note, str) and note]

    def check(self) -> None:
        """Refuse a screen of which nothing can be compared."""
        if self.sensitivity.empty:
            raise UserError(
                f"{self.dataset.title} shares {counted(len(self.shared_lines), 'line')} with {self.reference.title}. "
                f"A drug must vary over {FEWEST_LINES} such lines to be compared with it or predicted from it."
            )


def default_reference(dataset: Dataset) -> str:
    return simulated_atlas.NAME if dataset.simulated else atlas.NAME


def overlap(dataset: Dataset, reference: str = "") -> Overlap:
    """With the data set of that name, or else the built-in atlas, which a lab's own "atlas" does not hide."""
    shelf = library.DATASETS
    other = shelf.load(reference) if reference else shelf.built_in[default_reference(dataset)].load()
    if other.simulated != dataset.simulated:
        raise UserError(
            f"Only one of {dataset.title} and {other.title} is simulated, so they cannot be compared."
        )
    return _overlap(dataset, other)


_overlap = functools.lru_cache(maxsize=6)(Overlap)
