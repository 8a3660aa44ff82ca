"""The kinds of data: screens of single drugs, screens of combinations, and scored samples."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from macau_explorer.engine.data.subtypes import from_gdsc
from macau_explorer.engine.errors import UserError

TARGETS = "targets"
PATHWAYS = "pathways"
MUTATIONS = "mutations"
EXPRESSION = "expression"

SMALLEST_COHORT = 15
PAN_CANCER = "all"
# The measure of a pool whose drugs are in different units.
SCREEN_SD = "screen SD"

_HASHED_BYTES = 4 * 2**20
_PLACEHOLDER_TARGETS = {"others", "not defined"}
_TISSUE_LABELS = {
    PAN_CANCER: "Pan-cancer",
    "": "No tissue label",
    "aero_dig_tract": "Aerodigestive tract",
    "ewings_sarcoma": "Ewing sarcoma",
    "lung_NSCLC": "Lung (NSCLC)",
    "lung_SCLC": "Lung (SCLC)",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """A screen of single drugs. Every id is text, and no table is changed after construction.

    response       drugs x lines; NaN is missing, and lower always means more sensitive
    drugs          by drug id: name, synonyms ("; " between them), compound (shared by rescreens);
                   in a pool also screen and measure
    lines          by line id: name, tissue ("" if unknown); may list lines that were not screened
    drug_features  kind -> drugs x features, with a row for every drug; always holds TARGETS
    line_features  kind -> lines x features, for the lines that have them; always holds PATHWAYS
    tissues        those fitted one by one; empty when the screen is a single cohort
    fingerprint    `fingerprint_of` the tables: what results are keyed by
    own_subtypes   by line id; None leaves them to GDSC's list. They are outside the fingerprint
    caveat         what is missing from it, in sentences; empty when it is whole
    curves         if it was made from wells, the tables that curves/table.py describes. Outside the fingerprint
    """

    name: str
    title: str
    measure: str
    response: pd.DataFrame
    drugs: pd.DataFrame
    lines: pd.DataFrame
    drug_features: Mapping[str, pd.DataFrame]
    line_features: Mapping[str, pd.DataFrame]
    tissues: tuple[str, ...]
    fingerprint: str
    simulated: bool = False
    own_subtypes: pd.Series | None = None
    caveat: str = ""
    curves: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        *,
        name: str,
        title: str,
        measure: str,
        response: pd.DataFrame,
        drugs: pd.DataFrame,
        lines: pd.DataFrame,
        drug_features: Mapping[str, pd.DataFrame],
        line_features: Mapping[str, pd.DataFrame],
        tissues: Iterable[str] | None = None,
        simulated: bool = False,
        own_subtypes: pd.Series | None = None,
        curves: Mapping[str, pd.DataFrame] | None = None,
    ) -> "Dataset":
        """Make a data set from fresh tables. `tissues` defaults to all that are large enough to fit."""
        if tissues is None:
            measured = response.columns[response.notna().any()]
            sizes = lines.tissue[measured.intersection(line_features[PATHWAYS].index)].value_counts()
            tissues = sorted(str(t) for t, size in sizes.items() if t and size >= SMALLEST_COHORT)
        tables = {"response": response, "drugs": drugs, "lines": lines}
        return cls(
            name=name,
            title=title,
            measure=measure,
            response=response,
            drugs=drugs,
            lines=lines,
            drug_features=drug_features,
            line_features=line_features,
            tissues=tuple(tissues),
            fingerprint=dataset_fingerprint(tables, drug_features, line_features),
            simulated=simulated,
            own_subtypes=own_subtypes,
            curves=curves or {},
        )

    @property
    def targets(self) -> pd.DataFrame:
        return self.drug_features[TARGETS]

    @property
    def pathways(self) -> pd.DataFrame:
        return self.line_features[PATHWAYS]

    @cached_property
    def subtypes(self) -> pd.Series:
        """By line id, and "" where unknown. It raises if they need GDSC's list and that cannot be fetched."""
        if self.own_subtypes is None:
            return from_gdsc(self.lines.index).rename("subtype")
        return self.own_subtypes.reindex(self.lines.index, fill_value="").rename("subtype")

    @cached_property
    def strata(self) -> pd.Series:
        """By line id, one label for each tissue and subtype."""
        tissues = self.lines.tissue
        return tissues.where(self.subtypes == "", tissues + "/" + self.subtypes).rename("stratum")

    @cached_property
    def subtypes_fingerprint(self) -> str:
        return fingerprint_of({"subtypes": self.subtypes.to_frame()})

    @property
    def is_pool(self) -> bool:
        return "screen" in self.drugs

    @cached_property
    def screens(self) -> pd.Series:
        """The title of each drug's screen, by drug id."""
        return (
            self.drugs["screen"] if self.is_pool else pd.Series(self.title, self.drugs.index, name="screen")
        )

    @cached_property
    def measures(self) -> pd.Series:
        """The unit of each drug's responses, by drug id."""
        if self.is_pool:
            return self.drugs["measure"]
        return pd.Series(self.measure, self.drugs.index, name="measure")

    @cached_property
    def spread(self) -> float:
        """The standard deviation of all responses."""
        return float(np.nanstd(self.response.to_numpy()))

    @cached_property
    def measured_lines(self) -> pd.Index:
        return self.response.columns[self.response.notna().any()]

    @cached_property
    def drug_labels(self) -> pd.Series:
        """Names for people. In a pool, a compound that several screens have is named with its screen."""
        names = self.drugs["name"]
        copied = self.screens.groupby(self.drugs["compound"]).transform("nunique") > 1
        return _distinct(names.mask(copied, names + " (" + self.screens + ")"))

    @cached_property
    def first_drugs(self) -> pd.Series:
        """By drug id, the id of its compound's first drug, which the compound goes by."""
        return self.drugs.index.to_series().groupby(self.drugs["compound"]).transform("first")

    @cached_property
    def line_labels(self) -> pd.Series:
        return _distinct(self.lines["name"])

    def features(self, side: str, kind: str) -> pd.DataFrame:
        """The features of one kind for the side "drug" or "line"."""
        tables = self.drug_features if side == "drug" else self.line_features
        if kind not in tables:
            raise UserError(
                f"{self.title} has no {side} features called “{kind}”. It has: {', '.join(tables)}."
            )
        return tables[kind]

    def supported_features(self, kind: str = TARGETS) -> pd.Index:
        # A page asks several times, and each answer reads the whole table.
        if kind not in self._supported:
            self._supported[kind] = supported(self.features("drug", kind))
        return self._supported[kind]

    @cached_property
    def _supported(self) -> dict[str, pd.Index]:
        return {}


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinationScreen:
    """Measured synergy of drug pairs. It is matched to a data set by target and line names when used.

    scores    one row for each pair and line: drug_a, drug_b, line, score; higher is more synergistic
    targets   drugs x targets, 0 or 1, under the screen's own names
    lines     by line id: name, tissue; GDSC's lines have their COSMIC id as id
    pathways  the screen's own scores, lines x pathways, or None to use the data set's
    """

    name: str
    title: str
    measure: str
    scores: pd.DataFrame
    targets: pd.DataFrame
    lines: pd.DataFrame
    pathways: pd.DataFrame | None = None
    simulated: bool = False

    @cached_property
    def fingerprint(self) -> str:
        tables = {"scores": self.scores, "targets": self.targets, "lines": self.lines}
        return fingerprint_of(tables if self.pathways is None else tables | {"pathways": self.pathways})


@dataclass(frozen=True, eq=False)
class Samples:
    """Patients or organoids, with pathway scores and no responses.

    `scores` is samples x pathways, z-scored across these samples. `scaled_against` says so in a sentence.
    """

    name: str
    title: str
    scores: pd.DataFrame
    scaled_against: str
    simulated: bool = False

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of({"scores": self.scores})


def supported(drug_features: pd.DataFrame) -> pd.Index:
    """The drug features that results are reported for: real ones, carried by at least two drugs."""
    shared = np.count_nonzero(drug_features.to_numpy(), axis=0) >= 2
    return drug_features.columns[shared & ~is_placeholder(drug_features.columns)]


def is_placeholder(targets: pd.Index) -> np.ndarray:
    return targets.str.casefold().isin(_PLACEHOLDER_TARGETS)


def tissue_label(tissue: str) -> str:
    """A tissue id as people read it."""
    if tissue in _TISSUE_LABELS:
        return _TISSUE_LABELS[tissue]
    return tissue[0].upper() + tissue[1:].replace("_", " ")


def subtype_label(subtype: str) -> str:
    """GDSC's subtypes of the lung begin with their tissue, which pages name beside them."""
    words = subtype.removeprefix("lung_").replace("_", " ")
    return words[:1].upper() + words[1:]


def _distinct(names: pd.Series) -> pd.Series:
    """Names for people, with the id added where two share a name."""
    return names.where(~names.duplicated(keep=False), names + " (" + names.index + ")")


def dataset_fingerprint(
    tables: Mapping[str, pd.DataFrame],
    drug_features: Mapping[str, pd.DataFrame],
    line_features: Mapping[str, pd.DataFrame],
) -> str:
    features = {f"drug {kind}": table for kind, table in drug_features.items()}
    features |= {f"line {kind}": table for kind, table in line_features.items()}
    return fingerprint_of({**tables, **features})


def fingerprint_of(tables: Mapping[str, pd.DataFrame]) -> str:
    """The SHA-256 of the tables' labels and values."""
    digest = hashlib.sha256()
    for name, table in sorted(tables.items()):
        values = table.to_numpy()
        digest.update(repr((name, table.index.tolist(), table.columns.tolist())).encode())
        if values.dtype == object:
            digest.update(repr(values.tolist()).encode())
        else:
            # In parts, so that a transcriptome is never copied whole.
            for rows in np.array_split(values, 1 + values.nbytes // _HASHED_BYTES):
                digest.update(rows.tobytes())
    return digest.hexdigest()
