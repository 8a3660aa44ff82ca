"""The lines of a pool. Whatever an earlier data set says about a line prevails."""

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import PATHWAYS, SMALLEST_COHORT, Dataset
from macau_explorer.engine.data.names import key, match_lines
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.text import counted, some

# Scores of the same lines that correlate less than this do not measure the same thing.
_LEAST_CORRELATION = 0.5


class PooledLines:
    """`table` has name, tissue and subtype. `notes` say, in sentences, what had to be decided."""

    def __init__(self, first: Dataset) -> None:
        self.table = first.lines.assign(subtype=first.subtypes)
        self.features = dict(first.line_features)
        self.notes: list[str] = []

    def add(self, part: Dataset) -> dict[str, str]:
        """Take in another data set's lines, and return the id that each has in the pool."""
        ids = self.match(part)
        self._add_labels(part.lines.assign(subtype=part.subtypes).rename(index=ids), part.title)
        for kind, table in part.line_features.items():
            renamed = table[table.index.isin(list(ids))].rename(index=ids)
            if kind == PATHWAYS:
                self._add_scores(renamed, part.title)
            else:
                self._add_features(kind, renamed, part.title)
        return ids

    def match(self, part: Dataset) -> dict[str, str]:
        """The id that each of another data set's lines would have in the pool."""
        known, names = self.table["name"].to_dict(), part.lines["name"].to_dict()
        # Two labs may both number their lines from 1, so an id does not count against the names.
        ids = {
            line: line
            for line, name in names.items()
            if line in known and (line in (name, known[line]) or key(name) == key(known[line]))
        }
        rest = {line: name for line, name in names.items() if line not in ids}
        found = match_lines(rest.values(), self.table)
        taken = set(ids)
        for line, name in rest.items():
            same = found.matched.get(name)
            if same and same not in taken:
                ids[line] = same
            else:
                ids[line] = line
                while ids[line] in known or (ids[line] != line and ids[line] in names):
                    ids[line] += "'"
            taken.add(ids[line])
        shared = len(taken & set(known))
        self.notes.append(f"{part.title}: {shared:,} of its {len(ids):,} lines are in an earlier data set.")
        if found.ambiguous:
            self.notes.append(
                f"{part.title}: kept apart, as their names are ambiguous: {some(found.ambiguous)}."
            )
        return ids

    def _add_labels(self, lines: pd.DataFrame, title: str) -> None:
        table = pd.concat([self.table, lines[~lines.index.isin(self.table.index)]])
        theirs = lines.reindex(table.index, fill_value="")
        table["tissue"] = table.tissue.mask(table.tissue == "", theirs.tissue)
        disputed = (theirs.tissue != "") & (theirs.tissue != table.tissue)
        table["subtype"] = table.subtype.mask((table.subtype == "") & ~disputed, theirs.subtype)
        if disputed.any():
            self.notes.append(
                f"{title} gives another tissue for {counted(disputed.sum(), 'line')} "
                f"({some(table['name'][disputed])}). The earlier one is kept."
            )
        self.table = table

    def _add_features(self, kind: str, table: pd.DataFrame, title: str) -> None:
        ours = self.features.get(kind)
        if ours is None:
            self.features[kind] = table
        elif _is_binary(ours) and _is_binary(table):
            rows, columns = (
                ours.index.union(table.index, sort=False),
                ours.columns.union(table.columns, sort=False),
            )
            ours, theirs = (side.reindex(index=rows, columns=columns) for side in (ours, table))
            self.features[kind] = pd.DataFrame(np.where(ours.isna(), theirs, ours), rows, columns, np.float32)
        else:
            self.notes.append(
                f"{title}: its “{kind}” is left out, as it may be on another scale than the earlier one."
            )

    def _add_scores(self, theirs: pd.DataFrame, title: str) -> None:
        ours = self.features[PATHWAYS]
        is_new = ~theirs.index.isin(ours.index)
        shared = theirs.index[~is_new]
        same_pathways = set(ours.columns) == set(theirs.columns)
        # Files round their numbers.
        equal = same_pathways and np.allclose(theirs.loc[shared, ours.columns], ours.loc[shared], 1e-3, 1e-3)
        if not equal and len(shared):
            self.notes.append(
                f"{title} has other pathway scores for {counted(len(shared), 'line')}. The earlier ones are kept."
            )
        if not is_new.any():
            return
        lacking = ours.columns.difference(theirs.columns)
        if len(lacking) or (not same_pathways and len(shared) < SMALLEST_COHORT):
            raise UserError(
                f"{title} brings new lines, scored with another model than those before it: only one of them has "
                f"{some(ours.columns.symmetric_difference(theirs.columns))}. Import them with the same model."
            )
        theirs = theirs[ours.columns]
        new = theirs[is_new]
        if not equal and len(shared) >= SMALLEST_COHORT:
            _check_agreement(ours.loc[shared], theirs.loc[shared], title)
            new = _rescaled(new, theirs.loc[shared], ours.loc[shared])
            self.notes.append(
                f"{title}: the scores of its new lines are put on the earlier scale, through the shared lines."
            )
        elif not (equal and len(shared)):
            how = "are taken as they are"
            if not _on_like_scales(ours, theirs):
                new, how = _rescaled(new, theirs, ours), "are given the mean and spread of the earlier ones"
            self.notes.append(
                f"{title} shares too few lines to check its pathway scores by. Its new lines' scores {how}."
            )
        self.features[PATHWAYS] = pd.concat([ours, new])


def _check_agreement(ours: pd.DataFrame, theirs: pd.DataFrame, title: str) -> None:
    correlations = ours.corrwith(theirs).fillna(0)
    if len(apart := correlations.index[correlations < _LEAST_CORRELATION]):
        raise UserError(
            f"{title} brings new lines, but its scores for {some(apart)} disagree with those before it on the "
            f"{len(ours):,} lines that they share (r < {_LEAST_CORRELATION}). Score all lines in the same way."
        )


def _rescaled(scores: pd.DataFrame, source: pd.DataFrame, destination: pd.DataFrame) -> pd.DataFrame:
    return (scores - source.mean()) / source.std() * destination.std() + destination.mean()


def _on_like_scales(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether the typical pathway's means are within a standard deviation, and its spreads within twofold."""
    shift = ((theirs.mean() - ours.mean()) / ours.std()).abs().median()
    return bool(shift < 1 and 0.5 < (theirs.std() / ours.std()).median() < 2)


def _is_binary(table: pd.DataFrame) -> bool:
    values = table.to_numpy()
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
