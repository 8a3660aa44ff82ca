"""The GDSC v17 screen, converted from the files that Yang et al. published."""

import pandas as pd

from macau_explorer.engine.data import downloads, subtypes
from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS, Dataset

NAME, TITLE = "gdsc", "GDSC"
FILES = (
    downloads.GDSC_DRUGS,
    downloads.GDSC_LINES,
    downloads.GDSC_MUTATIONS,
    downloads.GDSC_PATHWAYS,
    downloads.GDSC_RESPONSE,
    downloads.GDSC_TARGETS,
    downloads.GDSC_TISSUES,
)
TISSUES = (
    "aero_dig_tract", "bone", "brain", "breast", "colon", "kidney", "leukemia", "liver",
    "lung_NSCLC", "lung_SCLC", "lymphoma", "ovary", "pancreas", "skin", "soft_tissue", "stomach",
)  # fmt: skip
_PAPERS_TISSUE = {"nervous_system": "brain", "neuroblastoma": "brain", "large_intestine": "colon"}


def convert() -> Dataset:
    """Fetch the files and assemble the screen. Lines with scores but no response are kept for imports."""
    response = downloads.GDSC_RESPONSE.read_csv()
    pathways = downloads.GDSC_PATHWAYS.read_csv()
    drugs = _drugs(older_names=response.index)
    lines = _lines(also=response.columns.union(pathways.index))
    return Dataset.build(
        name=NAME,
        title=TITLE,
        measure="ln IC50 (µM)",
        response=response.set_axis(drugs.index),
        drugs=drugs,
        lines=lines,
        drug_features={TARGETS: downloads.GDSC_TARGETS.read_csv().set_axis(drugs.index).astype("float32")},
        line_features={PATHWAYS: pathways, MUTATIONS: downloads.GDSC_MUTATIONS.read_csv().astype("float32")},
        tissues=TISSUES,
        own_subtypes=subtypes.from_gdsc(lines.index),
    )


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
