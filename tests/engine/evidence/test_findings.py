import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine.data.dataset import MUTATIONS, PATHWAYS, TARGETS
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence import findings
from macau_explorer.engine.evidence.cells import evidence_for
from macau_explorer.engine.evidence.differences import differences
from macau_explorer.engine.evidence.findings import FindingsTask, read_findings
from macau_explorer.engine.evidence.grades import Grade, grade_cells
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs.runner import run
from tests.engine.evidence.planting import Variant, planted

_SIMULATED = simulate(seed=3, tissues={"breast": 200, "skin": 24}, drugs=60, targets=30, shared=0, own=0)
# Each target has two drugs of its own.
BLANK = _SIMULATED.dataset
SMALL = simulate(seed=1, tissues={"breast": 20, "skin": 20}, drugs=12, targets=4).dataset


def findings_of(variant):
    run(FindingsTask(spec=variant.spec()))
    return read_findings(variant.data.name)


def grades_of(variant, **options):
    return grade_cells(variant.spec(**options)).set_index(["target", "feature"])["grade"]


def drugs_of(target):
    return BLANK.targets.index[BLANK.targets[target] > 0]


def test_an_effect_of_two_compounds_is_strong_and_a_small_tissue_agrees():
    screen = planted(Variant(BLANK), [("MDM2", "p53", 0.35, None)])
    assert grades_of(screen)["MDM2", "p53"] == Grade.STRONG
    assert grades_of(screen, tissue="skin")["MDM2", "p53"] == Grade.ACROSS
    assert grades_of(screen)["MDM2", "VEGF"] == Grade.NONE


def test_the_findings_across_tissues_are_computed_once():
    screen = Variant(BLANK)
    task = FindingsTask(spec=screen.spec())
    findings._own_findings.cache_clear()
    for batch in (batches := task.batches()):
        batch(None)
    assert findings._own_findings.cache_info().misses == len(batches)


def test_an_effect_of_one_compound_is_called_so():
    screen = planted(Variant(BLANK), [("MDM2", "p53", 1.5, None)])
    key, other = drugs_of("MDM2")
    response = screen.data.response.copy()
    response.loc[other] = BLANK.response.loc[other] + 0.1 * BLANK.pathways["p53"]
    first = findings_of(Variant(BLANK, response=response)).query("tissue == 'all'").iloc[0]
    assert (first.grade, first.key_compound, first.compounds) == (Grade.ONE_COMPOUND, key, 2)


def test_an_effect_that_one_screen_lacks_is_only_moderate():
    targets = BLANK.targets.assign(MDM2=BLANK.targets["MDM2"] + BLANK.targets["WEE1"]).drop(columns="WEE1")
    screens = np.where(BLANK.drugs.index.isin(drugs_of("WEE1")), "second", "first")
    response = planted(
        Variant(BLANK), [("MDM2", "p53", 1.5, None), ("WEE1", "p53", -0.1, None)]
    ).data.response
    pool = Variant(
        BLANK, response=response, drugs=BLANK.drugs.assign(screen=screens), drug_features={TARGETS: targets}
    )
    first = findings_of(pool).query("tissue == 'all'").iloc[0]
    assert (first.grade, first.screens, first.screens_for) == (Grade.MODERATE, 2, 1)


def test_a_target_that_shares_the_drugs_is_named_in_the_finding():
    targets = BLANK.targets.assign(WEE1=BLANK.targets["WEE1"] + BLANK.targets["MDM2"])
    screen = planted(Variant(BLANK, drug_features={TARGETS: targets}), [("MDM2", "p53", 1, None)])
    assert grades_of(screen)["WEE1", "p53"] == Grade.SHADOWED
    first = findings_of(screen).iloc[0]
    assert (list(first.targets), list(first.shadowed)) == (["MDM2"], ["WEE1"])


def test_a_difference_between_subtypes_is_the_subtypes_finding():
    is_basal = pd.Series(np.arange(len(BLANK.lines)) < 60, BLANK.lines.index)
    screen = Variant(
        BLANK,
        own_subtypes=is_basal.map({True: "basal", False: "other"}),
        response=BLANK.response - 3 * np.outer(BLANK.targets["SRC"], is_basal),
        line_features={PATHWAYS: BLANK.pathways.assign(TGFb=BLANK.pathways["TGFb"] + 3 * is_basal)},
    )
    assert grades_of(screen, tissue="breast")["SRC", "TGFb"] == Grade.SUBTYPE
    first = findings_of(screen).iloc[0]
    assert (list(first.targets), first.feature, first.tissue, first.effect > 0) == (
        ["SRC"],
        "basal",
        "breast",
        True,
    )


@pytest.mark.parametrize(("pathway_effect", "is_more"), [(0, False), (0.5, True)])
def test_a_pathway_that_only_follows_a_mutation_is_no_more_than_genotype(pathway_effect, is_more):
    screen = planted(Variant(BLANK), [("BRAF", "BRAF_mut", 2.5, None)], MUTATIONS)
    screen = planted(screen, [("BRAF", "MAPK", pathway_effect, None)])
    first = findings_of(screen).query("tissue == 'all' and kind == 'pathways'").iloc[0]
    assert (first.feature, first.mutations[0], first.beyond_genotype) == ("MAPK", "BRAF_mut", is_more)


def test_correlated_pathways_are_one_finding():
    pathways = BLANK.pathways.assign(TNFa=BLANK.pathways["TNFa"] + BLANK.pathways["NFkB"])
    screen = planted(Variant(BLANK, line_features={PATHWAYS: pathways}), [("XIAP", "NFkB", 1, None)])
    table = findings_of(screen).query("tissue == 'all' and feature in ['NFkB', 'TNFa']")
    (only,) = table[table["targets"].str[0] == "XIAP"].itertuples()
    assert {only.feature, *only.related} == {"NFkB", "TNFa"}


def test_established_biomarkers_lead_the_atlas(atlas):
    across = [FitSpec(dataset="atlas", line_features=kind) for kind in (PATHWAYS, MUTATIONS)]
    task = FindingsTask(spec=across[0])
    # The tissues' batches would take another ten seconds.
    table = findings._unpacked(task.combine([findings._batch(spec, None) for spec in across])).head(8)
    leading = {(row.targets[0], row.feature, row.effect > 0, row.grade) for row in table.itertuples()}
    known = [
        ("MDM2", "TP53_mut", False),
        ("MDM2", "p53", True),
        ("BRAF", "BRAF_mut", True),
        ("BRAF", "MAPK", True),
    ]
    assert leading >= {(*finding, Grade.STRONG) for finding in known}
    skin = grade_cells(FitSpec(dataset="atlas", tissue="skin")).set_index(["target", "feature"])
    assert skin.grade["BRAF", "MAPK"] == Grade.ACROSS


def test_a_rare_mutation_of_the_targets_own_gene_is_found(atlas):
    evidence = evidence_for(FitSpec(dataset="atlas", tissue="lung_NSCLC", line_features=MUTATIONS))
    favoured = evidence.table(evidence.study.alters_target)
    assert favoured.at["EGFR", "EGFR_mut"]
    assert not favoured.at["MEK1", "KRAS_mut"]
    assert evidence.q.at["EGFR", "EGFR_mut"] < 0.1


def _features(**changes):
    return {"line_features": {**SMALL.line_features, **changes}}


BARREN = {
    "three lines": {"response": SMALL.response.iloc[:, :3], "tissues": ()},
    "one line": {"response": SMALL.response.iloc[:, :1], "tissues": ()},
    "no shared target": {
        "drug_features": {TARGETS: pd.DataFrame(np.eye(12), SMALL.drugs.index).rename(columns=str)}
    },
    "no targets": {
        "drug_features": {TARGETS: SMALL.targets.iloc[:, :0].set_axis(pd.Index([], dtype=str), axis=1)}
    },
    "one compound": {"drugs": SMALL.drugs.assign(compound="the same")},
    "constant features": {
        "line_features": {kind: table * 0 + 1 for kind, table in SMALL.line_features.items()}
    },
    "constant responses": {"response": SMALL.response * 0 + 0.1},
    "a subtype for each line": {"own_subtypes": SMALL.lines["name"]},
}
AWKWARD = {
    "one tissue": {"lines": SMALL.lines.assign(tissue="skin"), "tissues": ("skin",)},
    "no tissues": {"lines": SMALL.lines.assign(tissue=""), "tissues": ()},
    "ten lines": {"response": SMALL.response.iloc[:, :10], "tissues": ()},
    "one pathway": _features(pathways=SMALL.pathways[["PI3K"]]),
    "a repeated pathway": _features(pathways=SMALL.pathways.assign(again=SMALL.pathways["PI3K"])),
    "a tissue that was not sequenced": _features(mutations=SMALL.line_features[MUTATIONS].iloc[:20]),
    "nothing sequenced": _features(mutations=SMALL.line_features[MUTATIONS].iloc[:0]),
    "unknown genotypes": _features(mutations=SMALL.line_features[MUTATIONS].mask(np.eye(40, 5, dtype=bool))),
    "most responses missing": {
        "response": SMALL.response.mask(np.random.default_rng(0).random((12, 40)) < 0.8)
    },
}


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACAU_HOME", str(tmp_path_factory.mktemp("usual")))
        return findings_of(Variant(SMALL))


@pytest.mark.parametrize("case", [*BARREN, *AWKWARD])
def test_any_screen_gives_a_table_with_the_usual_columns(case, usual):
    screen = Variant(SMALL, **(BARREN | AWKWARD)[case])
    table = findings_of(screen)
    assert len(usual)
    pd.testing.assert_series_equal(table.dtypes, usual.dtypes)
    assert table.empty or case in AWKWARD
    for effect in ("total", "direct"):
        assert grade_cells(screen.spec(), effect)["q"].between(0, 1).all()
        assert differences(screen.spec(), effect)["q"].between(0, 1).all()


def test_a_screen_without_signal_has_tests_and_an_empty_table(usual):
    screen = Variant(simulate(seed=1, tissues={"skin": 30}, drugs=24, targets=4, shared=0, own=0).dataset)
    table = findings_of(screen)
    assert evidence_for(screen.spec()).q.notna().all(axis=None)
    assert table.empty
    pd.testing.assert_series_equal(table.dtypes, usual.dtypes)
