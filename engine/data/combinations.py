"""Finding a combination screen by name: the second paper's two, the simulated one, and imported ones."""

import functools
from pathlib import Path

import pandas as pd

from engine import settings
from engine.data import catalogue, downloads, folders, gdsc, storage
from engine.data.dataset import CombinationScreen, Dataset
from engine.data.names import match_lines
from engine.data.simulation import simulate_combinations
from engine.errors import UserError

ASTRAZENECA, COLON, DEMO = "astrazeneca", "colon-braf-ir", "demo-combinations"
_TITLES = {
    ASTRAZENECA: "AstraZeneca",
    COLON: "Dabrafenib + BMS-754807",
    DEMO: "Demo combinations (simulated)",
}
_ANCHOR_MICROMOLAR = 0.5
# AstraZeneca's table names some targets in two ways.
_SPELT_OUT = {
    "AKT": ["AKT1", "AKT2", "AKT3"],
    "BRAF_mut": ["BRAF"],
    "BRAF_V600E": ["BRAF"],
    "CHK1": ["CHEK1"],
    "cMET": ["MET"],
    "IGFR": ["IGF1R"],
    "MAP2K": ["MAP2K1", "MAP2K2"],
    "TEK": ["TIE2"],
    "VEGFR2": ["KDR"],
}


def root() -> Path:
    return settings.folder("combinations")


def titles(dataset: Dataset) -> dict[str, str]:
    """The screens on offer beside a data set, by name. Simulated and real data are never mixed."""
    if dataset.name == catalogue.DEMO:
        built_in = [DEMO]
    else:
        built_in = [] if dataset.simulated or not catalogue.is_stored(gdsc.NAME) else [ASTRAZENECA, COLON]
    offered = {name: _TITLES[name] for name in built_in}
    for folder in sorted(filter(Path.is_dir, root().iterdir())):
        try:
            about = folders.read_about(folder)
        except UserError:
            # It stays on offer, so that choosing it says what is wrong with it.
            offered[folder.name] = folder.name
        else:
            if about["simulated"] == dataset.simulated:
                offered[folder.name] = about["title"]
    return offered


def load(name: str, dataset: Dataset) -> CombinationScreen:
    if name not in (known := titles(dataset)):
        listed = ", ".join(known) or "none; import one on the Data page"
        raise UserError(f"There is no combination screen “{name}” for {dataset.title}. There are: {listed}.")
    return _built_in(name) if name in _TITLES else _read(root() / name, (root() / name).stat().st_mtime_ns)


@functools.lru_cache(maxsize=4)
def _read(folder: Path, _written: int) -> CombinationScreen:
    return storage.read_combinations(folder)


@functools.cache
def _built_in(name: str) -> CombinationScreen:
    if name == DEMO:
        return simulate_combinations(catalogue.simulation(catalogue.DEMO))
    return _astrazeneca() if name == ASTRAZENECA else _colon()


def _astrazeneca() -> CombinationScreen:
    matrix = downloads.ASTRAZENECA_SYNERGY.read_csv()
    ids, lines = _as_gdsc_lines(matrix.columns)
    matrix.index = pd.MultiIndex.from_tuples(
        [tuple(row.split(".")) for row in matrix.index], names=["drug_a", "drug_b"]
    )
    scores = matrix.rename(columns=ids).rename_axis(columns="line").stack().dropna()
    return CombinationScreen(
        name=ASTRAZENECA,
        title=_TITLES[ASTRAZENECA],
        measure="Loewe synergy",
        scores=scores.rename("score").reset_index(),
        targets=_targets_by_drug(downloads.ASTRAZENECA_TARGETS.read_csv()),
        lines=lines,
        pathways=downloads.ASTRAZENECA_PATHWAYS.read_csv().rename(index=ids),
    )


def _targets_by_drug(by_combination: pd.DataFrame) -> pd.DataFrame:
    """The table lists each combination's targets together. A drug's own are those in all of its combinations."""
    pairs = {tuple(row.split(".")): set(hit.index[hit]) for row, hit in (by_combination > 0).iterrows()}
    drugs = sorted({drug for pair in pairs for drug in pair})
    common = {drug: set.intersection(*(hit for pair, hit in pairs.items() if drug in pair)) for drug in drugs}
    own = {}
    for drug in drugs:
        # A drug that was tried with one partner, or with one kind of partner, has picked up their targets.
        partners = set.intersection(
            *(common[other] for pair in pairs if drug in pair for other in pair if other != drug)
        )
        targets = common[drug] - partners or common[drug]
        own[drug] = {spelt: 1 for target in targets for spelt in _SPELT_OUT.get(target, [target])}
    return pd.DataFrame(own).T.fillna(0).sort_index(axis=1)


def _colon() -> CombinationScreen:
    wells = downloads.COLON_SYNERGY.read_csv()
    wells = wells[wells["ANCHOR_CONC"] == _ANCHOR_MICROMOLAR]
    ids, lines = _as_gdsc_lines(pd.Index(wells["CELL_LINE_NAME"].unique()))
    means = wells.groupby(wells["CELL_LINE_NAME"].map(ids))["SYNERGY_DELTA_XMID"].mean()
    drugs = ["BMS-754807", "Dabrafenib"]
    return CombinationScreen(
        name=COLON,
        title=_TITLES[COLON],
        measure="ΔXMID",
        scores=pd.DataFrame(
            {"drug_a": drugs[0], "drug_b": drugs[1], "line": means.index, "score": means.to_numpy()}
        ),
        targets=pd.DataFrame({"IGF1R": [1, 0], "IR": [1, 0], "BRAF": [0, 1]}, index=drugs),
        lines=lines,
        pathways=downloads.COLON_PATHWAYS.read_csv(),
    )


def _as_gdsc_lines(names: pd.Index) -> tuple[dict[str, str], pd.DataFrame]:
    known = catalogue.load(gdsc.NAME).lines
    matched = match_lines(names, known).matched
    ids = {name: matched.get(name, name) for name in names}
    tissues = known.tissue.reindex(list(ids.values())).fillna("")
    return ids, pd.DataFrame({"name": list(ids), "tissue": tissues})
