"""The public combination screens: the second paper's two, O'Neil's, and part of NCI-ALMANAC."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.combination_targets import targets_of
from macau_explorer.engine.data.dataset import CombinationScreen
from macau_explorer.engine.data.names import match_lines

ASTRAZENECA, COLON, ONEIL, ALMANAC = "astrazeneca", "colon-braf-ir", "oneil", "nci-almanac"
# A lab may have given these names to its own data before they were built in.
GIVING_WAY = (ONEIL, ALMANAC)
_LOEWE = "Loewe synergy"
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
# Model-labelled: GDSC's name for one of O'Neil's lines, and the tissues of those that GDSC lacks.
_ONEIL_LINES = {"MSTO": "MSTO-211H"}
_ONEIL_TISSUES = {"DLD1": "colon", "KPL1": "breast", "ZR751": "breast"}


@dataclass(frozen=True)
class PublicCombinations:
    """`convert` takes GDSC's lines. Those that the screen shares with it go by GDSC's ids."""

    title: str
    credit: str
    convert: Callable[[pd.DataFrame], CombinationScreen]


def naming_note(screen: CombinationScreen) -> str:
    """A sentence, if nobody could order the screen's drugs by their names."""
    if screen.name != ASTRAZENECA:
        return ""
    return "Most of this screen’s drugs go by codes for their targets, so choose your own compounds against those."


def _astrazeneca(gdsc_lines: pd.DataFrame) -> CombinationScreen:
    matrix = downloads.ASTRAZENECA_SYNERGY.read_csv()
    ids, lines = _as_gdsc_lines(matrix.columns, gdsc_lines)
    matrix.index = pd.MultiIndex.from_tuples(
        [tuple(row.split(".")) for row in matrix.index], names=["drug_a", "drug_b"]
    )
    scores = matrix.rename(columns=ids).rename_axis(columns="line").stack().dropna()
    return CombinationScreen(
        name=ASTRAZENECA,
        title=SCREENS[ASTRAZENECA].title,
        measure=_LOEWE,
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
        title=SCREENS[COLON].title,
        measure="ΔXMID",
        scores=pd.DataFrame(
            {"drug_a": drugs[0], "drug_b": drugs[1], "line": means.index, "score": means.to_numpy()}
        ),
        targets=pd.DataFrame({"IGF1R": [1, 0], "IR": [1, 0], "BRAF": [0, 1]}, index=drugs),
        lines=lines,
        pathways=downloads.COLON_PATHWAYS.read_csv(),
    )


def _oneil(gdsc_lines: pd.DataFrame) -> CombinationScreen:
    rows = downloads.ONEIL_SYNERGY.read_csv().replace({"cell_line": _ONEIL_LINES})
    rows = rows.rename(columns={"drug_a_name": "drug_a", "drug_b_name": "drug_b"})
    screen = _from_rows(ONEIL, _LOEWE, rows, gdsc_lines)
    return replace(screen, lines=screen.lines.assign(tissue=dict(screen.lines.tissue) | _ONEIL_TISSUES))


def _almanac(gdsc_lines: pd.DataFrame) -> CombinationScreen:
    names = pd.read_csv(downloads.ALMANAC_DRUGS.fetch(), index_col="pubchemid")["name"].str.strip()
    rows = pd.read_csv(downloads.ALMANAC_SYNERGY.fetch())
    rows = rows.assign(drug_a=rows.drug_a.map(names), drug_b=rows.drug_b.map(names))
    return _from_rows(ALMANAC, "ComboScore", rows, gdsc_lines)


def _from_rows(name: str, measure: str, rows: pd.DataFrame, gdsc_lines: pd.DataFrame) -> CombinationScreen:
    """From drug_a, drug_b, cell_line and synergy. Repeats are averaged, in whichever order they name the drugs."""
    ids, lines = _as_gdsc_lines(pd.Index(rows.cell_line.unique()), gdsc_lines)
    in_order = rows.drug_a < rows.drug_b
    keys = [
        rows.drug_a.where(in_order, rows.drug_b).rename("drug_a"),
        rows.drug_b.where(in_order, rows.drug_a).rename("drug_b"),
        rows.cell_line.map(ids).rename("line"),
    ]
    return CombinationScreen(
        name=name,
        title=SCREENS[name].title,
        measure=measure,
        scores=rows.synergy.groupby(keys).mean().rename("score").reset_index(),
        targets=targets_of(sorted({*rows.drug_a.unique(), *rows.drug_b.unique()})),
        lines=lines,
    )


def _as_gdsc_lines(names: pd.Index, known: pd.DataFrame) -> tuple[dict[str, str], pd.DataFrame]:
    matched = match_lines(names, known).matched
    ids = {name: matched.get(name, name) for name in names}
    tissues = known.tissue.reindex(list(ids.values())).fillna("")
    return ids, pd.DataFrame({"name": list(ids), "tissue": tissues})


_YANG = "from the copy in github.com/saezlab/Macau_Synergy_Prediction."
SCREENS = {
    ASTRAZENECA: PublicCombinations(
        "AstraZeneca",
        f"The screen is by AstraZeneca, for its DREAM challenge with Sanger, {_YANG}",
        _astrazeneca,
    ),
    COLON: PublicCombinations("Dabrafenib + BMS-754807", f"The screen is by Yang et al., {_YANG}", _colon),
    ONEIL: PublicCombinations(
        "O’Neil",
        "The screen is by O’Neil et al. (Merck), from the copy in github.com/qiaoliuhub/drug_combination. "
        "Its drugs’ targets are model-labelled.",
        _oneil,
    ),
    ALMANAC: PublicCombinations(
        "NCI-ALMANAC",
        "The screen is by the National Cancer Institute, from the subset in "
        "github.com/scz760904126/HypergraphSynergy. Its drugs’ targets are model-labelled.",
        _almanac,
    ),
}
