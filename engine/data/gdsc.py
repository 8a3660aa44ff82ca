"""The GDSC v17 screen, converted from the files that Yang et al. published."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from macau_explorer.engine.data import downloads, subtypes
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS, Dataset

NAME, TITLE = "gdsc", "GDSC"
MEASURE = "ln IC50 (µM)"
CREDIT = (
    "GDSC v17 is by the Genomics of Drug Sensitivity in Cancer project (Wellcome Sanger Institute and Massachusetts "
    "General Hospital), from the files of Yang et al. in github.com/saezlab/Macau_project_1."
)
PANEL_FILES = (
    downloads.GDSC_LINES,
    downloads.GDSC_MUTATIONS,
    downloads.GDSC_PATHWAYS,
    downloads.GDSC_TISSUES,
)
FILES = (downloads.GDSC_DRUGS, downloads.GDSC_RESPONSE, downloads.GDSC_TARGETS, *PANEL_FILES)
TISSUES = (
    "aero_dig_tract", "bone", "brain", "breast", "colon", "kidney", "leukemia", "liver",
    "lung_NSCLC", "lung_SCLC", "lymphoma", "ovary", "pancreas", "skin", "soft_tissue", "stomach",
)  # fmt: skip
_PAPERS_TISSUE = {"nervous_system": "brain", "neuroblastoma": "brain", "large_intestine": "colon"}
# The papers' table files the bladder line SCaBER under lymphoma.
_CORRECT_TISSUE = {"1299051": "Bladder"}


@dataclass(frozen=True)
class Panel:
    """GDSC's lines with their tissues corrected, for other screens of them."""

    lines: pd.DataFrame
    features: Mapping[str, pd.DataFrame]
    subtypes: pd.Series

    @classmethod
    def of(cls, converted: Dataset) -> "Panel":
        return cls(with_corrected_tissues(converted.lines), converted.line_features, converted.subtypes)

    @classmethod
    def download(cls) -> "Panel":
        features = _line_features()
        lines = _lines(also=features[PATHWAYS].index)
        return cls(with_corrected_tissues(lines), features, subtypes.from_gdsc(lines.index))


def with_corrected_tissues(lines: pd.DataFrame) -> pd.DataFrame:
    return lines.assign(
        tissue=[_CORRECT_TISSUE.get(str(line), tissue) for line, tissue in lines.tissue.items()]
    )


def convert() -> Dataset:
    """Fetch the files and assemble the screen. Lines with scores but no response are kept for imports."""
    response = downloads.GDSC_RESPONSE.read_csv()
    features = _line_features()
    drugs = _drugs(older_names=response.index)
    lines = _lines(also=response.columns.union(features[PATHWAYS].index))
    return Dataset.build(
        name=NAME,
        title=TITLE,
        measure=MEASURE,
        response=response.set_axis(drugs.index),
        drugs=drugs,
        lines=lines,
        drug_features={TARGETS: downloads.GDSC_TARGETS.read_csv().set_axis(drugs.index).astype("float32")},
        line_features=features,
        tissues=TISSUES,
        own_subtypes=subtypes.from_gdsc(lines.index),
    )


def _line_features() -> dict[str, pd.DataFrame]:
    return {
        PATHWAYS: downloads.GDSC_PATHWAYS.read_csv(),
        MUTATIONS: downloads.GDSC_MUTATIONS.read_csv().astype("float32"),
    }


def _drugs(older_names: pd.Index) -> pd.DataFrame:
    listed = downloads.GDSC_DRUGS.read_csv()
    names = listed["Drug.Name"].str.strip().tolist()
    synonyms = []
    for name, older, others in zip(names, older_names, listed["Synonyms"].fillna(""), strict=True):
        known = dict.fromkeys(word.strip() for word in [older, *others.split(", ")])
        synonyms.append("; ".join(word for word in known if word not in ("", "-", name)))
    ids = listed["Drug.ID"].astype(str).tolist()
    return pd.DataFrame({"name": names, "synonyms": synonyms, "compound": names}, index=ids)


def _lines(also: pd.Index) -> pd.DataFrame:
    master = downloads.GDSC_LINES.read_r()["MASTER_LIST"]
    names = pd.Series(master["cosmic_name"].to_numpy(str), index=master["CosmicID"].astype(int).astype(str))
    tissues = downloads.GDSC_TISSUES.read_csv()["tissue"].replace(_PAPERS_TISSUE)
    ids = pd.Index(sorted({*names.index, *also}))
    return pd.DataFrame(
        {"name": names.reindex(ids).fillna(ids.to_series()), "tissue": tissues.reindex(ids).fillna("")}
    )
