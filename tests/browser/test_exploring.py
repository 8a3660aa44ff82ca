"""A researcher's path through the app."""

import html
import json
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from macau_explorer.components.links import link
from macau_explorer.engine.data.simulation import simulate
from tests.lab import stored

SVG = "{http://www.w3.org/2000/svg}"


def test_from_the_start_page_to_the_lines_to_test(gdsc_tab):
    page = gdsc_tab.visit("")
    gdsc_tab.changing(page.get_by_role("link", name="Skin: BRAF and MAPK").click)
    gdsc_tab.click_cell("weights", "BRAF", "VEGF")
    gdsc_tab.click_cell("weights", "BRAF", "MAPK")
    expect(page.locator(".lead")).to_contain_text("high MAPK activity may be more sensitive to BRAF drugs")
    expect(page.get_by_role("link", name="PubMed")).to_have_attribute(
        "href", re.compile(r"^https://pubmed.*BRAF.*MAPK.*Skin")
    )
    gdsc_tab.follow("Scatterplots")
    expect(page.locator("#panel-statistics")).to_contain_text("Dabrafenib")
    gdsc_tab.pick("Colour by mutation", "BRAF_mut")
    gdsc_tab.pick("Beside", "Colon")
    expect(page.locator("#panel-points")).to_contain_text("Dabrafenib · Colon")
    gdsc_tab.follow("Combinations")
    gdsc_tab.follow("Synergy")
    gdsc_tab.pick("Pairs with", "BRAF")
    gdsc_tab.changing(page.locator("#panel-pairs .ag-row a").nth(2).click)
    pair = f"{gdsc_tab.options['first']},{gdsc_tab.options['second']}"
    gdsc_tab.follow("The paper's formula for this pair")
    assert gdsc_tab.options.items() >= {"dataset": "gdsc", "tissue": "skin", "targets": pair}.items()
    expect(page.locator(".formula")).to_contain_text("Delta PA =")
    gdsc_tab.follow("AKT/PARP1")
    expect(page.locator("#panel-measured")).to_contain_text("Pearson +0.50")


def test_back_forward_reload_and_a_copied_link_give_the_same_view(demo_tab, open_tab):
    page = demo_tab.visit("heatmap")
    expect(page.get_by_text("Simulated data.")).to_be_visible()
    demo_tab.pick("Tissue", "Skin")
    demo_tab.choose("Effect", "Total")
    demo_tab.click_cell("weights", "MDM2", "p53")
    drawn = demo_tab.traces("weights")[0]["z"]
    for step in (page.go_back, page.go_back):
        demo_tab.changing(step)
    assert demo_tab.options == {"dataset": "demo", "tissue": "skin"}
    expect(page.get_by_role("radio", name="Direct")).to_be_checked()
    for step in (page.go_forward, page.go_forward):
        demo_tab.changing(step)
    page.reload()
    demo_tab.settle().get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    colleague = open_tab(page.evaluate("navigator.clipboard.readText()"))
    expect(colleague.visit("").get_by_role("heading", name="MDM2 and p53")).to_be_visible()
    assert colleague.traces("weights")[0]["z"] == drawn


def test_a_number_out_of_bounds_is_clamped_and_jobs_keeps_the_cohort(demo_tab):
    page = demo_tab.visit("validation?tissue=skin")
    page.get_by_role("textbox", name="Folds").fill("99")
    demo_tab.changing(lambda: page.keyboard.press("Enter"))
    expect(page.get_by_role("textbox", name="Folds")).to_have_value("20")
    demo_tab.follow("Jobs")
    demo_tab.follow("Heatmap")
    assert demo_tab.options["tissue"] == "skin"


def test_a_fit_that_cannot_be_queued_says_why(demo_tab, offline_server, monkeypatch):
    monkeypatch.setenv("MACAU_HOME", str(offline_server.home))
    dataset = simulate(tissues={"skin": 20}).dataset
    name = stored(dataset, "flat", line_features={"pathways": dataset.pathways * 0})
    demo_tab.page.goto(f"{demo_tab.url}heatmap?dataset={name}")
    expect(demo_tab.page.locator("#content")).to_contain_text("varies enough")
    expect(demo_tab.page.locator("#content h2")).to_have_text("Not computed")


def test_controls_that_come_and_go_keep_to_the_link(demo_tab):
    page = demo_tab.visit("stratify?targets=AKT1&targets=MTOR")
    demo_tab.pick("Sensitive group", "Trail")
    assert demo_tab.options["sensitive"].endswith(",Trail")
    expect(page.locator(".formula")).to_contain_text("Trail")
    page.get_by_role("textbox", name="Sensitive threshold").fill("0.2")
    demo_tab.changing(lambda: page.keyboard.press("Enter"))
    assert demo_tab.options == {
        "dataset": "demo",
        "tissue": "breast",
        "targets": "AKT1,MTOR",
        "screen": "demo-combinations",
        "sensitive_threshold": "0.2",
    }
    demo_tab.follow("Heatmap")
    demo_tab.choose("Targets", "Chosen")
    demo_tab.pick("Chosen targets", "BRAF")
    assert demo_tab.traces("weights")[0]["y"] == ["BRAF"]
    page.keyboard.press("Escape")
    demo_tab.follow("Across tissues")
    demo_tab.click_cell("ranking", "MEK1 · MAPK", "Skin (40)")
    expect(page.locator("#panel-pair h2")).to_have_text("MEK1 and MAPK")


@pytest.mark.parametrize(
    ("address", "help_text"),
    [
        ("heatmp", "Go to Heatmap"),
        ("heatmap?dataset=gone", "There are: demo"),
        ("heatmap/?chains=many", "“chains” cannot be"),
        ("heatmap?dataset=gdsc", "MACAU_MIRROR"),
    ],
)
def test_a_stale_link_gets_help(demo_tab, address, help_text):
    expect(demo_tab.visit(address).locator(".message")).to_contain_text(help_text)


def test_a_bundle_has_a_vector_figure_that_matches_its_numbers(demo_tab):
    demo_tab.visit("heatmap?tissue=skin")
    assert demo_tab.download("weights", "PNG").read_bytes().startswith(b"\x89PNG")
    numbers = pd.read_csv(demo_tab.download("weights", "CSV"))
    with zipfile.ZipFile(demo_tab.download("weights", "Bundle")) as bundle:
        assert pd.read_csv(bundle.open("numbers.csv")).equals(numbers)
        assert "doi:10.1038/s41598-018-25947-y" in bundle.read("methods.txt").decode()
        assert json.loads(bundle.read("manifest.json"))["parameters"]["seed"] == 0
        figure = ElementTree.fromstring(bundle.read("figure.svg"))
    assert figure.find(f".//{SVG}image") is None
    assert {"BRAF", "Simulated data"} <= {"".join(text.itertext()) for text in figure.iter(f"{SVG}text")}
    fills = [cell.get("fill")[4:-1].split(",") for cell in figure.find(f".//{SVG}g[@class='cells']")]
    redness = np.array(fills, int) @ [1, 0, -1]
    assert np.corrcoef(redness, numbers.iloc[:, 2])[0, 1] > 0.9


def test_an_export_names_its_view_in_full_however_long(gdsc_tab):
    merged = ["aero_dig_tract", "bone", "kidney", "liver", "lung_SCLC", "pancreas", "soft_tissue", "stomach"]
    page = gdsc_tab.visit(link("heatmap", tissue="ovary", merge=merged, effect="total", sweeps=50))
    with page.expect_download() as started:
        page.locator("#panel-weights").get_by_text("SVG", exact=True).click()
    assert re.fullmatch(
        r"heatmap-weights_GDSC_Ovary.*Stomach_Each-tissue-alone_.*_Total.svg",
        started.value.suggested_filename,
    )
    page.set_content(started.value.path().read_text())
    edges = page.locator(".heading").evaluate_all(
        "lines => lines.map(line => line.getBBox().x + line.getBBox().width)"
    )
    assert max(edges) < float(page.locator("svg").first.get_attribute("width"))
    heading = "".join(page.locator(".heading").all_text_contents())
    assert all(
        part in heading for part in ("Stomach: targets by", "GDSC", "Each tissue alone", "Effect: Total")
    )


def test_names_stay_text(demo_tab, offline_server, monkeypatch):
    monkeypatch.setenv("MACAU_HOME", str(offline_server.home))
    dataset, markup = simulate(tissues={"skin": 20}).dataset, '<a href="http:9">x</a>'
    targets = dataset.targets.rename(columns={"MDM2": markup, "BRAF": "=1+1", "MEK1": "1-Mar"})
    name = stored(
        dataset, "awkward", drug_features={"targets": targets}, lines=dataset.lines.assign(name=markup)
    )
    page = demo_tab.visit(f"heatmap?dataset={name}&rows=all")
    expect(page.locator(".ytick", has_text=markup)).to_have_count(1)
    assert "'=1+1" in demo_tab.download("weights", "CSV").read_text()
    demo_tab.click_cell("weights", html.escape(markup, quote=False), "p53")
    assert demo_tab.options["target"] == markup
    for onward in (
        lambda: demo_tab.follow("Scatterplots"),
        lambda: demo_tab.visit(link("synergy", dataset=name, target=markup, threshold=0)),
    ):
        onward()
        expect(page.locator(".js-plotly-plot").first).to_contain_text(markup)
        expect(page.locator("a[href^='http:'], .js-plotly-plot a")).to_have_count(0)
    expect(page.locator(".ag-row").first).to_contain_text(markup)
