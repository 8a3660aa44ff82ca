"""The second paper's two combination screens, converted from the files that Yang et al. published."""

import pandas as pd

from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.dataset import CombinationScreen
from macau_explorer.engine.data.names import match_lines

ASTRAZENECA, COLON = "astrazeneca", "colon-braf-ir"
TITLES = {ASTRAZENECA: "AstraZeneca", COLON: "Dabrafenib + BMS-754807"}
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


def convert(name: str, gdsc_lines: pd.DataFrame) -> CombinationScreen:
    """Lines that GDSC has go by its ids."""
    return _astrazeneca(gdsc_lines) if name == ASTRAZENECA else _colon(gdsc_lines)


def _astrazeneca(gdsc_lines: pd.DataFrame) -> CombinationScreen:
    matrix = downloads.ASTRAZENECA_SYNERGY.read_csv()
    ids, lines = _as_gdsc_lines(matrix.columns, gdsc_lines)
    matrix.index = pd.MultiIndex.from_tuples(
        [tuple(row.split(".")) for row in matrix.index], names=["drug_a", "drug_b"]
    )
    scores = matrix.rename(columns=ids).rename_axis(columns="line").stack().dropna()
    return CombinationScreen(
        name=ASTRAZENECA,
        title=TITLES[ASTRAZENECA],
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
        targets = (common[drug] - partners) or common[drug]
        own[drug] = {spelt: 1 for target in targets for spelt in _SPELT_OUT.get(target, [target])}
    return pd.DataFrame(own).T.fillna(0).sort_index(axis=1)


def _colon(gdsc_lines: pd.DataFrame) -> CombinationScreen:
    wells = downloads.COLON_SYNERGY.read_csv()
    wells = wells[wells["ANCHOR_CONC"] == _ANCHOR_MICROMOLAR]
    ids, lines = _as_gdsc_lines(pd.Index(wells["CELL_LINE_NAME"].unique()), gdsc_lines)
    means = wells.groupby(wells["CELL_LINE_NAME"].map(ids))["SYNERGY_DELTA_XMID"].mean()
    drugs = ["BMS-754807", "Dabrafenib"]
    return CombinationScreen(
        name=COLON,
        title=TITLES[COLON],
        measure="ΔXMID",
        scores=pd.DataFrame(
            {"drug_a": drugs[0], "drug_b": drugs[1], "line": means.index, "score": means.to_numpy()}
        ),
        targets=pd.DataFrame({"IGF1R": [1, 0], "IR": [1, 0], "BRAF": [0, 1]}, index=drugs),
        lines=lines,
        pathways=downloads.COLON_PATHWAYS.read_csv(),
    )


def _as_gdsc_lines(names: pd.Index, known: pd.DataFrame) -> tuple[dict[str, str], pd.DataFrame]:
    matched = match_lines(names, known).matched
    ids = {name: matched.get(name, name) for name in names}
    tissues = known.tissue.reindex(list(ids.values())).fillna("")
    return ids, pd.DataFrame({"name": list(ids), "tissue": tissues})
