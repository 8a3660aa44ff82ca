"""The pages of a drug, a target, a line and a feature, the style of figures, and reports."""

import base64
import io

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import macau_explorer as mx
from macau_explorer.api.work import computed
from macau_explorer.components.figure_style import styled
from macau_explorer.components.figures.heatmap import heatmap
from macau_explorer.components.figures.sizing import sized
from macau_explorer.components.navigation import PLACES
from macau_explorer.components.search_results import result
from macau_explorer.components.views import FitView
from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.catalogue import catalogue
from macau_explorer.engine.biomarkers.search import WHOLE, Match
from macau_explorer.engine.library import collections
from macau_explorer.pages import PAGES
from macau_explorer.pages.addresses import resolve
from macau_explorer.pages.exports import whole_content
from macau_explorer.pages.pins import pin_of
from tests.lab import stored
from tests.pages.reading import QUICK, check_panels, csv, panels, said


@pytest.mark.parametrize(
    ("address", "keys"),
    [
        ("target?target=MAP2K1&against=KRAS_mut", "biomarkers order lines held-fixed held-out pathways"),
        ("drug?drug=sim-0001&tissue=skin&pathway=p53", "order lines pathways"),
        ("drug?drug=SIM-0001&show=tissues", "tissues slopes responses"),
        ("target?target=BRAF&show=similar", "alike"),
        ("line?line=skin-001&beside=subtype", "pathways sensitive resistant"),
        ("lines?tissue=skin", "sensitive resistant lines"),
        ("feature?feature=p53", "findings drugs tissues lines"),
        ("feature?feature=BRAF_mut&tissue=skin", "drugs tissues lines"),
    ],
)
def test_views_draw_valid_figures_and_export_their_numbers(address, keys):
    check_panels(address, keys)


def test_the_order_sheet_holds_lines_that_differ_as_it_says(demo):
    sheet = csv("target?target=MDM2&tissue=skin&each=4", "order").set_index("Id")
    dataset = demo.dataset
    own = dataset.response[dataset.targets["MDM2"] > 0].T
    response = ((own - own.mean()) / own.std()).mean(axis=1)[sheet.index]
    is_sensitive = sheet["Expected"] == "Sensitive"
    assert is_sensitive.tolist() == [True] * 4 + [False] * 4
    assert set(dataset.lines.tissue[sheet.index]) == {"skin"}
    assert response[is_sensitive].max() < response[~is_sensitive].min()
    p53 = dataset.pathways["p53"][sheet.index]
    assert p53[is_sensitive].min() > p53[~is_sensitive].max()


def test_a_drug_is_most_like_those_with_its_target_and_a_line_stands_out_where_it_was_made_to(demo):
    dataset = demo.dataset
    only_mdm2 = dataset.targets.index[(dataset.targets["MDM2"] > 0)]
    assert "MDM2" in csv(f"drug?drug={only_mdm2[0]}&show=similar", "alike")["Targets"][0]
    response = dataset.response.copy()
    response.loc[["SIM-0005", "SIM-0006"], "SKIN-002"] = np.array([-30, 30], response.dtypes.iloc[0])
    address = f"line?dataset={stored(dataset, 'odd-line', response=response)}&line=SKIN-002"
    assert [csv(address, end)["Drug"][0] for end in ("sensitive", "resistant")] == ["SIM-0005", "SIM-0006"]


def test_no_match_of_the_search_opens_an_empty_page(demo):
    """In a sparse screen, from a tissue that lacks some drugs and mutations."""
    dataset = demo.dataset
    response = dataset.response.head(6).copy()
    response.loc["SIM-0001", dataset.lines.tissue[response.columns] == "skin"] = np.nan
    response.loc["SIM-0002"] = np.nan
    response.iloc[2, 3:] = np.nan
    mutations = dataset.line_features["mutations"].assign(RARE_mut=0.0)
    mutations.iloc[0, -1] = 1
    name = stored(
        dataset,
        "sparse",
        response=response,
        drugs=dataset.drugs.head(6),
        drug_features={"targets": dataset.targets.head(6)},
        line_features={"pathways": dataset.pathways, "mutations": mutations},
    )
    view, entries = FitView(dataset=name, tissue="skin"), catalogue(library.DATASETS.load(name))
    assert "SIM-0002" not in [entry.id for entry in entries]
    for entry in [
        entry for entry in entries if entry.kind not in ("line", "pathway") or entry.id in ("p53", "SKIN-001")
    ]:
        text = said(result(view, Match(entry, entry.names[0], WHOLE)).href)
        assert "panel-" in text or "See its responses" in text, entry


@pytest.mark.parametrize(
    ("address", "explanation"),
    [
        ("drug?drug=nothing", "Search for it"),
        ("line?line=nothing", "Search for it"),
        ("target?target=BRAF&pathway=nothing", "That choice was reset"),
        ("lines?tissue=skin&subtype=nothing", "That choice was reset"),
    ],
)
def test_dead_ends_are_explained(address, explanation):
    assert explanation in said(address)


def test_every_page_has_one_place_among_at_most_twelve():
    places = [place for places in PLACES.values() for place in places]
    assert len(places) <= 12
    assert sorted(path for place in places for path in place.tabs + place.inner) == sorted(PAGES)


def test_a_link_styles_the_figure_that_it_names_and_no_other():
    style = (
        "figure=ranking&figure_title=Mine&figure_width=900&figure_height=500&figure_font=18&figure_limit=0.5"
    )
    view, drawn = resolve(f"tissues?{style}")[1], panels(f"tissues?{style}")
    figure = mx.figure(f"tissues?{style}&{QUICK}", "ranking", progress=False)
    assert (figure.layout.title.text, figure.layout.width, figure.layout.font.size) == ("Mine", 900, 18)
    assert (figure.data[0].zmin, figure.data[0].zmax) == (-0.5, 0.5)
    assert styled(drawn["ranking"], view, 700).figure["layout"]["height"] == 500
    assert styled(drawn["pair"], view, 700).figure["layout"]["font"]["size"] == 12
    assert "figure" not in str(view.shared().model_dump(exclude_defaults=True))


def test_a_long_name_leaves_a_heatmap_its_room_and_numbers_go_before_they_touch():
    figure = heatmap(pd.DataFrame(-0.55, ["<" * 400, "short"], list("abcdefghijk")), scale_title="x")
    wide, narrow = sized(figure, 900), sized(figure, 350)
    assert len(wide["layout"]["yaxis"]["ticktext"][0].replace("&lt;", "<")) * 7 < 900 / 3
    assert (wide["data"][0]["text"][0][0], narrow["data"][0]["text"][0][0]) == ("−0.55", "−")


def test_a_report_has_each_views_answers_figures_numbers_and_methods(demo):
    name, note = stored(demo.dataset, "short-lived"), "<script>alert(1)</script> & more"
    addresses = [
        "target?target=MDM2&tissue=skin&against=TP53_mut",
        f"heatmap?seed=7&{QUICK}",
        f"line?dataset={name}",
    ]
    for address in addresses:
        collections.change("</title>Mine", collections.Add(pin=pin_of(address, note)))
    library.delete(name)
    page = BeautifulSoup(mx.report("</title>mine", progress=False), "html.parser")
    target, fitted, deleted, _ = page.find_all("article")
    assert (page.title.text, target.select_one(".written").text) == ("</title>Mine", note)
    assert "p53 activity are more sensitive to MDM2 drugs" in target.text
    assert "Simulated data" in target.text
    assert "Bayesian matrix factorisation" in fitted.text
    assert "can no longer be shown" in deleted.text
    figures = [
        block for block in computed(whole_content, *resolve(addresses[0])) if getattr(block, "figure", None)
    ]
    assert len(target.select(".plotly-graph-div")) == len(figures) > 2
    attached = target.select_one("a[download*=order]")["href"].partition(",")[2]
    pd.testing.assert_frame_equal(
        pd.read_csv(io.BytesIO(base64.b64decode(attached))), csv(addresses[0], "order")
    )
    assert not page.select("[src], link")


def test_a_line_leads_on_in_its_own_tissue():
    assert "tissue=breast" not in said("line?line=SKIN-001&tissue=breast")
