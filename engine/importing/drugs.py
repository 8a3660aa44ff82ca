"""What is known about a screen's drugs: their names, targets and other features."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data import dataset, names
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, limits, rosters
from macau_explorer.engine.importing.features import FeatureFile, FeatureTable, rows_for
from macau_explorer.engine.importing.options import DRUG_FEATURES, DRUGS, TARGETS
from macau_explorer.engine.importing.responses import by_id
from macau_explorer.engine.importing.rosters import DRUG, Roster
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.text import some

# Not inside brackets: "Tankyrase 1/2 (PARP5a, PARP5b)" is one target.
_TARGET = re.compile(r"(?:\([^()]*\)|[^,;|])+")
_MIXTURE = "mol/mol"
_FEW_COLUMNS = 3


@dataclass(frozen=True)
class Drugs:
    """The drugs that are kept, in the tables that a data set holds."""

    table: pd.DataFrame
    features: dict[str, pd.DataFrame]


class DrugFiles:
    """The target table and the list of names, read before the screen because they help to read it."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._report, self._choices = inputs, inputs.report, inputs.options.drug_matches
        self._named = self._read_names() if DRUGS in inputs.files else {}
        self._targets = self._read_targets() if TARGETS in inputs.files else None

    def labels(self) -> Iterator[str]:
        """Every id, name and heading in these files that might be a drug's."""
        listed = self._targets.roster if isinstance(self._targets, FeatureTable) else {}
        yield from (label for entry in [*self._named.values(), *listed.values()] for label in entry.labels)
        if isinstance(self._targets, FeatureFile):
            yield from (*self._targets.matrix.index, *self._targets.matrix.columns)

    def describe(self, screened: Roster, measured: set[str], own_targets: pd.Series | None) -> Drugs:
        """`own_targets` are the lists that the screen's file has beside its values, if any."""
        if self._named:
            found = rosters.link(screened, rosters.as_table(self._named), DRUG, self._choices)
            screened = rosters.enriched(screened, self._named, found.matched)
        screened = self._usable(screened, measured)
        targets = self._targets
        if isinstance(targets, FeatureFile):
            targets = targets.orient(screened, self._choices, "targets")
        if targets:
            rows = self._find(
                screened, targets, "Not in {}, so left out (list a drug with no target to keep it)"
            )
            screened = rosters.enriched({drug: screened[drug] for drug in rows}, targets.roster, rows)
            hits = rows_for(targets.values, rows)
        elif own_targets is not None:
            hits = rows_for(self._from_lists(own_targets), {drug: drug for drug in screened})
        else:
            raise OptionError(
                "The drugs' targets are needed too: add a table of them", Option("targets"), "."
            )
        hits = self._filled(hits, dataset.TARGETS)
        features = {dataset.TARGETS: hits.loc[:, hits.to_numpy().any(axis=0)]}
        untargeted = rosters.names_of(hits.index[~hits.to_numpy().any(axis=1)], screened)
        self._report.tally("Drugs", "drugs kept", "Drugs kept", len(hits))
        self._report.tally("Drugs", "no targets", "Kept with no known target", untargeted)
        for kind in self._inputs.kinds(DRUG_FEATURES):
            features[kind] = self._other_features(kind, screened)
        table = rosters.as_table(screened).loc[hits.index]
        table["synonyms"] = (
            table["synonyms"].str.replace(r"(^|; )\d+(?=;|$)", "", regex=True).str.lstrip("; ")
        )
        # Rescreens of one compound are held out together.
        table["compound"] = table["name"].groupby(table["name"].map(DRUG.spelling)).transform("first")
        return Drugs(table, features)

    def _usable(self, screened: Roster, measured: set[str]) -> Roster:
        reasons = {
            "drugs declined": (
                "Left out as asked",
                lambda d: rosters.choice_for(d, screened, self._choices) == "",
            ),
            "mixtures": (
                "Mixtures of two drugs, left out",
                lambda d: _MIXTURE in screened[d].name.casefold(),
            ),
            "drugs empty": (
                "With no value in any line that is kept, so left out",
                lambda d: d not in measured,
            ),
        }
        for code, (text, applies) in reasons.items():
            dropped = dict.fromkeys(filter(applies, screened))
            self._report.tally("Drugs", code, text, rosters.names_of(dropped, screened), warning=True)
            screened = {drug: entry for drug, entry in screened.items() if drug not in dropped}
        if not screened:
            raise UserError("No drug is left to import.")
        return screened

    def _find(self, screened: Roster, table: FeatureTable, absent: str) -> dict[str, str]:
        known = rosters.as_table(table.roster)
        found = rosters.link(screened, known, DRUG, self._choices)
        # A name with several ids needs no choice when all of them say the same.
        for drug, rows in list(found.ambiguous.items()):
            values = np.nan_to_num(table.values.loc[list(rows)].to_numpy())
            if (values == values[0]).all():
                found.matched[drug] = found.ambiguous.pop(drug)[0]
        rosters.report_links(self._report, found, screened, known, DRUG, table.file)
        if not found.matched:
            raise OptionError(
                f"None of the screen's drugs ({some(screened)}) is in {table.file}, which has "
                f"{some(known['name'])}. If one file has ids and the other names, add a list with both",
                Option("drugs"),
                ".",
            )
        lost = rosters.names_of([*found.unmatched, *found.ambiguous], screened)
        self._report.tally("Drugs", "drugs unmatched", absent.format(table.file), lost, warning=True)
        return found.matched

    def _other_features(self, kind: str, screened: Roster) -> pd.DataFrame:
        sheet = Sheet(self._inputs, DRUG_FEATURES + kind, "drug features")
        table = FeatureFile(self._inputs, sheet, DRUG).orient(screened, self._choices)
        values = rows_for(
            table.values, self._find(screened, table, "Not in {}, so with those features missing")
        )
        self._report.tally("Drugs", "drug features", f"Features of the kind “{kind}”", values.shape[1])
        return self._filled(values.reindex(sorted(screened)), kind)

    def _filled(self, table: pd.DataFrame, kind: str) -> pd.DataFrame:
        """A gap is 0 where most values are 0 or 1, and elsewhere the feature's mean."""
        values = table.to_numpy()
        gaps = np.isnan(values)
        if not gaps.any():
            return table
        known = np.where(gaps, np.float32(0), values)
        sparse = 2 * np.count_nonzero((values == 0) | (values == 1)) > gaps.size - gaps.sum()
        if not sparse:
            known = np.where(gaps, known.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1), known)
        text = f"Missing values among the {kind}, taken as {'0' if sparse else 'the mean of their column'}"
        self._report.tally("Drugs", "feature gaps", text, int(gaps.sum()))
        return pd.DataFrame(known.astype(np.float32, copy=False), table.index, table.columns, copy=False)

    def _read_names(self) -> Roster:
        sheet = Sheet(self._inputs, DRUGS)
        for role in DRUG.roles:
            if not sheet.has(role):
                raise sheet.lacks(role, "the drugs' names" if role == "drug" else "the drugs' ids")
        return rosters.enrol(sheet.records()[0], DRUG)[1]

    def _read_targets(self) -> FeatureTable | FeatureFile:
        sheet = Sheet(self._inputs, TARGETS)
        listed = sheet.has("targets") and sheet.has(*DRUG.roles)
        if not listed and _is_matrix(sheet):
            sheet.reading.layout = "Numeric table"
            return FeatureFile(self._inputs, sheet, DRUG)
        for role, any_of, what in (
            ("drug", DRUG.roles, "the drugs"),
            ("targets", ["targets"], "the targets"),
        ):
            if not sheet.has(*any_of):
                text = sheet.spare(numeric=False)
                if len(sheet.header) > 2 or not text:
                    raise sheet.lacks(role, what)
                sheet.assign(role, text[0])
        sheet.reading.layout = sheet.reading.layout or "Lists of targets"
        notes, _ = sheet.records()
        ids, roster = rosters.enrol(notes, DRUG)
        return FeatureTable(sheet.name, self._from_lists(by_id(notes, "targets", ids)), roster)

    def _from_lists(self, lists: pd.Series) -> pd.DataFrame:
        """Drugs x targets, with each target under the commonest of its names."""
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        hits = []
        for drug, text in lists.items():
            for target in (part.strip(" '\"[]") for part in _TARGET.findall(text)):
                if not cells.is_missing(target) and target.casefold() != "unknown":
                    spellings[names.target_key(target)][target] += 1
                    hits.append((drug, names.target_key(target)))
        chosen = {key: max(sorted(counts), key=counts.__getitem__) for key, counts in spellings.items()}
        merged = (
            f"{name} → {chosen[key]}"
            for key, counts in spellings.items()
            for name in counts
            if name != chosen[key]
        )
        self._report.tally("Drugs", "targets merged", "Other names of one target, merged", merged)
        drugs, targets = lists.index.unique(), pd.Index(list(chosen.values()), dtype=str)
        limits.check(
            len(drugs) * len(targets), limits.KEPT_VALUES, "The target table", "pairs of drug and target"
        )
        values = np.zeros((len(drugs), len(targets)), np.float32)
        rows, columns = [drug for drug, _ in hits], [chosen[key] for _, key in hits]
        values[drugs.get_indexer(rows), targets.get_indexer(columns)] = 1
        return pd.DataFrame(values, index=drugs, columns=targets)


def _is_matrix(sheet: Sheet) -> bool:
    # A column of text may be lists of targets under an unknown header, with a few columns of doses beside it.
    return len(sheet.headings()) > (_FEW_COLUMNS if sheet.unused_text() else 0)
