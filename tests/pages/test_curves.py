import pandas as pd
import plotly.graph_objects as go
import pytest

import macau_explorer as mx
from macau_explorer.components.page import Panel
from macau_explorer.engine.importing.exporting import example
from macau_explorer.pages.router import draw, resolve
from tests.engine.curves.planting import DOSES, planted, wells
from tests.lab import CLEAN, WIDE, Lab

LINK = "<a href='x'>y</a>"


@pytest.fixture(autouse=True)
def _share_results():
    """These tests import, so each keeps a home of its own."""


@pytest.fixture
def given():
    table = wells(planted(WIDE.index[:10], WIDE.columns[:15]), [0, *DOSES], replicates=1)
    table = table.drop(index=range(3, 10)).replace({"drug": {"SIM-0002": LINK}})
    targets = CLEAN["targets"].replace({"drug": {"SIM-0002": LINK}})
    mx.import_screen(
        "ours",
        **CLEAN | {"response": table, "targets": targets},
        measure="viability_fraction",
        progress=False,
    )
    return table


def panels(address):
    page, view = resolve(address)
    return {block.key: block for block in page.content(view) if isinstance(block, Panel)}


def test_each_curve_is_drawn_with_its_own_wells_and_flag(given):
    drawn = panels("curves?dataset=ours&line=BREAST-000")
    figure, fits = go.Figure(drawn["wells"].figure), drawn["fits"].numbers()
    assert fits["Area (AUC)"].dropna().is_monotonic_increasing
    points = [trace for trace in figure.data if trace.mode == "markers"]
    for trace, drug in zip(points, fits["Drug"], strict=True):
        own = given[(given["drug"] == drug) & (given["line"] == "BREAST-000")]
        assert list(trace.y) == pytest.approx(list(100 * own["viability"]), abs=0.051)
    headings = [note.text for note in figure.layout.annotations]
    assert "too few doses" in headings[-1]
    assert not any("<a " in heading for heading in headings)


def test_the_csv_has_every_curve_and_the_page_draws_them_in_turn(given):
    whole = mx.numbers("curves", panel="fits", dataset="ours")
    stored = mx.load("ours").response.stack().dropna()
    pd.testing.assert_series_equal(
        whole.set_index(["Drug id", "Line id"])["Area (AUC)"].dropna().sort_index(),
        stored.sort_index(),
        check_names=False,
    )
    assert panels("curves?start=144")["wells"].title == "Curves: 145 to 150 of 150"
    flagged = panels("curves?flagged=true")["fits"].numbers()
    assert len(flagged) == whole["Flag"].ne("").sum() > 0
    assert draw("curves?dataset=ours&drug=unknown&start=999").view == resolve("curves")[1]
    assert panels("curves?dataset=demo") == {}


def test_the_example_wells_give_areas_in_the_order_of_the_demos_ic50s(demo, tmp_path):
    lab = Lab(tmp_path)
    files = {role: lab.file(example(role)[1]) for role in ("wells", "targets", "pathways")}
    areas = lab.only({"response": files.pop("wells"), **files}).data.response
    assert areas.corrwith(demo.dataset.response, axis=1, method="spearman").median() > 0.9


def test_your_screen_counts_the_poor_fits_that_it_rests_on(given):
    scattered = given.copy()
    scattered.loc[scattered.index[-6::2], "viability"] += 0.9
    mx.import_screen(
        "noisy",
        **CLEAN | {"response": scattered, "targets": None},
        measure="viability_fraction",
        known_targets=False,
        progress=False,
    )
    assert "Check its curves (1 poor fit)" in str(panels("screen?dataset=noisy")["measured"].footer)
