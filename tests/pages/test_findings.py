"""Findings, their evidence, and the heatmap's marks, against the demo's planted truth and GDSC."""

import re

import numpy as np
import pandas as pd
import pytest

from macau_explorer.components import claims
from macau_explorer.engine.biomarkers.support import Support, opposing
from macau_explorer.engine.data.simulation import simulate
from macau_explorer.engine.evidence.cells import evidence_for
from macau_explorer.engine.evidence.pairs import find_pair
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.pages.addresses import resolve
from tests.lab import stored
from tests.pages.reading import check_panels, csv, panels, said

RECOMMENDED = "rows=evidence&effect=total&model=joint&within=subtype"


def cells_of(address):
    """By target and pathway: the colour's value, and the text."""
    trace = panels(address)["weights"].figure["data"][0]
    index = pd.MultiIndex.from_product([trace["y"], trace["x"]])
    return pd.DataFrame({"colour": np.ravel(trace["z"]), "text": np.ravel(trace["text"])}, index)


def test_the_start_page_recommends_and_released_links_keep_their_meaning():
    page, view = resolve("")
    assert (page.path, view.tissue, view.model.name, view.within) == ("findings", "all", "joint", "subtype")
    old = resolve("heatmap")[1]
    assert (old.tissue, old.model.name, old.within, old.rows, old.effect) == (
        "breast",
        "tissue",
        "tissue",
        "top",
        "direct",
    )


def test_findings_lead_with_planted_effects_and_each_opens_its_own_evidence(demo):
    panel, table = panels("findings?kind=pathways")["findings"], csv("findings?kind=pathways", "findings")
    planted = demo.weights["breast"]
    for shown, row in zip(panel.table.head(8).to_dict("records"), table.itertuples(), strict=False):
        assert (
            "more sensitive" if planted.at[row.Targets, row.Feature] > 0 else "more resistant"
        ) in row.Finding
        assert abs(planted.at[row.Targets, row.Feature]) > 0.2
        text = said(panel.links["Finding"](shown))
        assert shown["Finding"].partition("\n")[0] in text
        assert f'"{row.Grade}"' in text


def test_findings_are_filtered_by_tissue_target_and_drug(demo):
    skin = csv("findings?tissue=skin&target=BRAF", "findings")
    assert "MAPK" in set(skin["Feature"])
    assert skin["Tissues"].str.contains("Skin").all()
    assert skin["Finding"].str.contains("BRAF").all()
    targets = demo.dataset.targets
    drug = targets.index[(targets["MDM2"] > 0) & (targets.sum(axis=1) == 1)][0]
    assert csv(f"findings?drug={drug}", "findings")["Finding"].equals(
        csv("findings?target=MDM2", "findings")["Finding"]
    )
    assert "no target called" in said("findings?target=nothing")


def test_a_screen_without_effects_says_that_it_has_no_findings():
    name = stored(simulate(shared=0, own=0, tissues={"skin": 30}).dataset, "blank")
    assert "No findings" in said(f"findings?dataset={name}&kind=pathways")
    assert "are not shown to be" in said(f"evidence?dataset={name}")
    assert "bear out 0 of" in said(f"heatmap?dataset={name}&rows=evidence")


def test_a_small_screen_of_one_tissue_has_its_findings_in_that_tissue():
    name = stored(simulate(tissues={"skin": 60}, drugs=12, targets=4).dataset, "small")
    here, everywhere = (
        csv(f"findings?dataset={name}&tissue={tissue}", "findings") for tissue in ("skin", "all")
    )
    assert len(here)
    assert here["Finding"].equals(everywhere["Finding"])
    assert "general sensitivity could not be removed" in said(f"findings?dataset={name}")


def test_a_mutations_evidence_leads_on_to_that_mutation():
    figure = panels("evidence?kind=mutations&target=BRAF&pathway=BRAF_mut")["compounds"].figure
    address = figure["data"][1]["customdata"][0]
    assert (resolve(address)[1].line_features, resolve(address)[1].pathway) == ("mutations", "BRAF_mut")
    assert "was reset" not in said(address)


@pytest.mark.parametrize(
    "options",
    [
        "tissue=skin&target=BRAF&pathway=MAPK",
        "tissue=all&effect=direct",
        "kind=mutations",
        "merge=skin&target=MDM2",
    ],
)
def test_evidence_draws_and_exports(options):
    check_panels(f"evidence?{options}", "lines tissues compounds screens")


def test_a_pairs_parts_add_up_to_it():
    pair = find_pair(FitSpec(dataset="demo"), "total", "MDM2", "p53")
    effect = pair.summary["effect"]
    assert np.polyfit(pair.association.lines["x"], pair.association.lines["y"], 1)[0] == pytest.approx(
        effect, rel=0.05
    )
    assert pair.association.by_screen["value"].item() == pytest.approx(effect)
    assert pair.association.by_compound["value"].mean() == pytest.approx(effect, rel=0.1)
    assert pair.by_tissue["value"].mean() == pytest.approx(effect, rel=0.1)
    opposite = find_pair(FitSpec(dataset="demo", tissue="breast"), "total", "ERBB2", "NFkB").by_tissue
    assert opposite.index[[0, -1]].tolist() == ["breast", "colon"]
    assert "This tissue looks different" in said("evidence?tissue=breast&target=ERBB2&pathway=NFkB")


def test_what_cannot_be_tested_says_so():
    assert "cannot be tested" in said("evidence?kind=subtypes")
    assert "cannot be tested" in said("evidence?target=nothing")


def test_marks_need_no_job_and_cells_without_one_recede():
    address = f"heatmap?tissue=skin&{RECOMMENDED}"
    cells, table = cells_of(address), csv(address, "weights")
    marked, weights = cells["text"].str.contains("[★☆]").to_numpy(), table.iloc[:, 2].to_numpy()
    assert cells.at[("BRAF", "MAPK"), "text"].endswith("★")
    assert (table["q (evidence test)"][cells["text"].str.contains("★").to_numpy()] < 0.1).all()
    np.testing.assert_allclose(cells["colour"][marked], weights[marked], atol=0.001)
    assert (abs(cells["colour"][~marked]) <= abs(weights[~marked]) / 4 + 0.001).all()
    columns = cells.index.unique(1)
    assert abs(columns.get_loc("NFkB") - columns.get_loc("TNFa")) == 1


def test_no_mark_sits_on_a_colour_that_contradicts_it(gdsc_results):
    spec = FitSpec(dataset="gdsc", tissue="skin")
    slopes = evidence_for(spec).effect
    right, wrong = (Support.of(spec, "total", sign * slopes) for sign in (1, -1))
    assert (right.found | right.agrees).at["BRAF", "MAPK"]
    assert not (wrong.found | wrong.agrees).any(axis=None)


def test_brain_is_not_starred_for_its_subtypes(gdsc_results):
    assert (
        cells_of("heatmap?dataset=gdsc&tissue=brain&effect=total&rows=top")["text"].str.contains("★").sum()
        <= 3
    )


def test_direct_weights_that_merely_oppose_each_other_are_named(gdsc_results):
    spec = FitSpec(dataset="gdsc", tissue="breast")
    weights = pd.Series({"NFkB": 0.5, "TNFa": -0.45, "p53": -0.5}, name="ERBB2")
    assert opposing(spec, weights, "NFkB")[0] == "TNFa"
    assert opposing(spec, weights.abs(), "NFkB") is None
    assert opposing(spec, weights, "p53") is None


@pytest.mark.parametrize(
    ("kind", "feature", "start"),
    [
        ("mutations", "TP53_mut", "Lines with mutant TP53 are"),
        ("mutations", "gain:cnaPANCAN301 (CDK12,ERBB2)", "Lines with gain of CDK12, ERBB2 are"),
        ("mutations", "loss:cnaPANCAN7", "Lines with loss of segment cnaPANCAN7 are"),
        ("subtypes", "ewings_sarcoma", "Ewings sarcoma lines are"),
    ],
)
def test_features_are_named_as_people_say_them(kind, feature, start):
    assert re.match(f"{start} more resistant to A/B drugs", claims.claim(kind, feature, ["A", "B"], -1))
