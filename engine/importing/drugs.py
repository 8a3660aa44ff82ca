"""What is known about a screen's drugs: their names, targets and other features."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data import dataset, names
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import rosters, targets
from macau_explorer.engine.importing.features import FeatureFile, FeatureTable, rows_for
from macau_explorer.engine.importing.options import DRUG_FEATURES, DRUGS, TARGETS
from macau_explorer.engine.importing.rosters import DRUG, Entry, Roster
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.importing.target_file import TargetLists, read_targets
from macau_explorer.engine.library import public
from macau_explorer.engine.text import some

_MIXTURE = "mol/mol"
# Every lab has a compound 23, and so has the atlas.
_SERIAL = re.compile(r"((compound|cpd|drug|inhibitor)[-_ ]?\d+[a-z]?|[a-z]?\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Drugs:
    """The drugs that are kept, in the tables that a data set holds."""

    table: pd.DataFrame
    features: dict[str, pd.DataFrame]


class DrugFiles:
    """The target table and the list of names, read before the screen because they help to read it.

    A screen that is `self_contained` needs no public data, so the atlas is not asked about drugs that its table
    of targets lacks.
    """

    def __init__(self, inputs: Inputs, *, self_contained: bool) -> None:
        self._self_contained = self_contained
        self._inputs, self._report, self._choices = inputs, inputs.report, inputs.options.drug_matches
        # The atlas's compound, for drugs that were matched to one by hand.
        self._identified: dict[str, str] = {}
        self._named = self._read_names() if DRUGS in inputs.files else {}
        self._targets = read_targets(inputs) if TARGETS in inputs.files else None

    def labels(self) -> Iterator[str]:
        """Every id, name and heading in these files that might be a drug's."""
        listed = self._targets.roster if isinstance(self._targets, TargetLists) else {}
        yield from (label for entry in [*self._named.values(), *listed.values()] for label in entry.labels)
        if isinstance(self._targets, FeatureFile):
            yield from (*self._targets.matrix.index, *self._targets.matrix.columns)

    def describe(
        self, screened: Roster, measured: set[str], own_targets: pd.Series | None, *, keep_unlisted: bool
    ) -> Drugs:
        """`own_targets` are the lists that the screen's file has beside its values, if any."""
        if self._named:
            found = rosters.link(screened, rosters.as_table(self._named), DRUG, self._choices)
            screened = rosters.enriched(screened, self._named, found.matched)
        if isinstance(self._targets, TargetLists):
            # A drug that goes by its id alone needs its name now, which may show it to be a mixture.
            listed = self._targets.roster
            unnamed = {drug: entry for drug, entry in screened.items() if entry.name in entry.ids}
            found = rosters.link(unnamed, rosters.as_table(listed), DRUG, self._choices)
            screened = rosters.enriched(screened, listed, found.matched)
        rosters.check_choices(self._report, DRUG, screened, self._choices)
        screened = self._usable(screened, measured)
        if isinstance(self._targets, FeatureFile):
            screened, hits = self._from_matrix(screened, self._targets)
        else:
            screened, hits = self._from_lists(screened, own_targets, keep_unlisted=keep_unlisted)
        features = {dataset.TARGETS: hits}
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
        compounds = pd.Series(self._identified, dtype=str).reindex(table.index).fillna(table["name"])
        table["compound"] = compounds.groupby(compounds.map(_compound)).transform("first")
        return Drugs(table, features)

    def _from_matrix(self, screened: Roster, file: FeatureFile) -> tuple[Roster, pd.DataFrame]:
        table = file.orient(screened, self._choices, "targets")
        rows = self._find(screened, table, "Not in {}, so left out (list a drug with no target to keep it)")
        self._require_some(rows, screened, table)
        hits = self._filled(rows_for(table.values, rows), dataset.TARGETS)
        kept = rosters.enriched({drug: screened[drug] for drug in rows}, table.roster, rows)
        return kept, hits.loc[:, hits.to_numpy().any(axis=0)]

    def _from_lists(
        self, screened: Roster, own_targets: pd.Series | None, *, keep_unlisted: bool
    ) -> tuple[Roster, pd.DataFrame]:
        table, wanted = self._targets, self._inputs.options.known_targets
        written = {} if own_targets is None else targets.listed(own_targets, self._report)
        lists = {drug: written[drug] for drug in screened if drug in written}
        if isinstance(table, TargetLists):
            absent = (
                "Not in {}"
                if keep_unlisted
                else "Not in {}, so left out (list a drug with no target to keep it)"
            )
            rows = self._find(screened, table, absent)
            self._require_some(rows, screened, table)
            lists |= {drug: table.lists[row] for drug, row in rows.items()}
            kept = screened if keep_unlisted else {drug: screened[drug] for drug in rows}
            screened, written = rosters.enriched(kept, table.roster, rows), written | table.lists
        if wanted:
            sought = [drug for drug in screened if not lists.get(drug)]
        elif wanted is None and not (self._self_contained and written):
            sought = [
                drug
                for drug in screened
                if drug not in lists
                or (not lists[drug] and rosters.choice_for(drug, screened, self._choices))
            ]
        else:
            sought = []
        if sought:
            lists |= self._from_atlas(screened, sought)
        every = {drug: lists.get(drug, []) for drug in screened}
        return screened, targets.as_matrix(every, self._report, beside=written)

    def _from_atlas(self, screened: Roster, sought: list[str]) -> targets.Lists:
        # The atlas is searched by name alone, since a lab's ids mean nothing there.
        named = {
            drug: Entry(
                entry.name, tuple(n for n in entry.labels if n not in entry.ids and not _SERIAL.fullmatch(n))
            )
            for drug in sought
            for entry in [screened[drug]]
        }
        found = rosters.link(named, self._atlas.table, DRUG, self._choices)
        rosters.report_links(self._report, found, named, self._atlas.table, DRUG, "the atlas")
        rosters.offer(self._report, DRUG, screened, self._atlas.table, [*found.ambiguous, *found.unmatched])
        self._report.questions = [
            asked
            for asked in self._report.questions
            if asked.side != "drug" or asked.name not in found.matched
        ]
        self._identified = {
            drug: compound
            for drug, compound in found.matched.items()
            if rosters.choice_for(drug, screened, self._choices)
        }
        lists = {drug: self._atlas.lists[compound] for drug, compound in found.matched.items()}
        taken = (f"{screened[drug].name} → {' + '.join(own)}" for drug, own in lists.items() if own)
        self._report.tally("Drugs", "atlas targets", "Given their targets by the atlas", taken)
        return lists

    @functools.cached_property
    def _atlas(self) -> targets.KnownDrugs:
        try:
            atlas = public.load_atlas()
        except UserError as error:
            raise OptionError(
                f"The drugs' targets were to come from the atlas. {error} Add a table of them",
                Option("targets"),
                ", or import the drugs without",
                Option("known_targets", (False,)),
                ".",
            ) from error
        if atlas.caveat:
            self._report.say("Drugs", "atlas incomplete", atlas.caveat, warning=True)
        return targets.KnownDrugs.of(atlas.drugs, atlas.targets)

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

    def _find(self, screened: Roster, table: FeatureTable | TargetLists, absent: str) -> dict[str, str]:
        known = rosters.as_table(table.roster)
        found = rosters.link(screened, known, DRUG, self._choices)
        # A name with several ids needs no choice when all of them say the same.
        for drug, rows in list(found.ambiguous.items()):
            if len(rows) > 1 and len({_content(table, row) for row in rows}) == 1:
                found.matched[drug] = found.ambiguous.pop(drug)[0]
        rosters.report_links(self._report, found, screened, known, DRUG, table.file)
        lost = [*found.unmatched, *found.ambiguous]
        rosters.offer(self._report, DRUG, screened, known, lost)
        text = absent.format(table.file)
        self._report.tally("Drugs", "drugs unmatched", text, rosters.names_of(lost, screened), warning=True)
        return found.matched

    def _require_some(
        self, rows: dict[str, str], screened: Roster, table: FeatureTable | TargetLists
    ) -> None:
        if not rows:
            raise OptionError(
                f"None of the screen's drugs ({some(screened)}) is in {table.file}, which has "
                f"{some(entry.name for entry in table.roster.values())}. If one file has ids and the other names, "
                "add a list with both",
                Option("drugs"),
                ".",
            )

    def _other_features(self, kind: str, screened: Roster) -> pd.DataFrame:
        sheet = Sheet(self._inputs, DRUG_FEATURES + kind, "drug features")
        table = FeatureFile(self._inputs, sheet, DRUG).orient(screened, self._choices)
        rows = self._find(screened, table, "Not in {}, so with those features missing")
        self._require_some(rows, screened, table)
        values = rows_for(table.values, rows)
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
        notes, _ = sheet.records()
        sheet.note_unread()
        return rosters.enrol(notes, DRUG)[1]


def _content(table: FeatureTable | TargetLists, row: str) -> object:
    if isinstance(table, TargetLists):
        return frozenset(map(names.target_key, table.lists[row]))
    return np.nan_to_num(table.values.loc[row].to_numpy()).tobytes()


def _compound(name: str) -> str:
    # Compound 1-11 is not 11-1, and a dose in brackets marks an experiment of its own.
    spelling, compound = DRUG.spelling(name), names.compound_key(name)
    return spelling if names.key(spelling) == compound or name.endswith(")") else compound
