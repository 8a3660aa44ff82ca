"""Sequences of clicks after which a page once differed from its link, or led nowhere."""

import pytest
from playwright.sync_api import expect

from macau_explorer.engine.library import formats
from tests.browser.screen import check_against_link
from tests.servers import free_port, running_server


def test_a_table_follows_its_title(gdsc_tab):
    page = gdsc_tab.visit("synergy?tissue=colon")
    gdsc_tab.choose("Show", "Drug pairs")
    gdsc_tab.pick("Tissue", "Breast")
    expect(page.locator("#panel-pairs h2")).to_have_text("Drug pairs by similarity: Breast")
    check_against_link(gdsc_tab)


def test_a_sort_does_not_carry_over_to_another_table(demo_tab):
    page = demo_tab.visit("stratify?targets=AKT1&targets=MTOR&sensitive=PI3K&resistant=p53")
    page.locator("#panel-ranking .ag-header-cell", has_text="p53").click()
    expect(page.locator("#panel-ranking [aria-sort=ascending]")).to_be_visible()
    demo_tab.pick("Sensitive group", "Trail")
    check_against_link(demo_tab)


def test_a_click_on_a_redrawn_figure_selects_what_it_shows(gdsc_tab):
    page = gdsc_tab.visit("tissues")
    gdsc_tab.choose("Pairs", "Divergent")
    trace = gdsc_tab.traces("ranking")[0]
    gdsc_tab.click_cell("ranking", trace["y"][3], trace["x"][2])
    expect(page.locator("#panel-pair h2")).to_have_text(trace["y"][3].replace(" · ", " and "))


@pytest.mark.parametrize("pause", [0, 300, 620, 700])
def test_a_second_click_holds_when_replies_are_slow(demo_tab, pause):
    page = demo_tab.visit("heatmap")
    demo_tab.delay_replies(600)
    page.get_by_role("radiogroup", name="Effect").get_by_text("Total").click()
    page.wait_for_timeout(pause)
    demo_tab.choose("Targets", "All")
    assert (demo_tab.options.get("effect"), demo_tab.options.get("rows")) == ("total", "all")
    for name in ("Total", "All"):
        expect(page.get_by_role("radio", name=name, exact=True)).to_be_checked()


def test_a_page_opened_before_the_reply_keeps_the_new_tissue(demo_tab):
    page = demo_tab.visit("heatmap")
    demo_tab.delay_replies(1500)
    page.get_by_role("textbox", name="Tissue", exact=True).click()
    page.get_by_role("option", name="Colon").click()
    demo_tab.follow("Scatter")
    assert demo_tab.options["tissue"] == "colon"


def test_a_test_that_was_run_is_kept_across_pages(demo_tab):
    page = demo_tab.visit("heatmap?tissue=skin&sweeps=100")
    demo_tab.pick("Permutations", "200")
    page.get_by_role("button", name="Run 200 permutations").click()
    marks = page.locator(".heatmap-label", has_text="★").first
    expect(marks).to_be_visible()
    for there, back in (
        ("Scatter", "Heatmap"),
        ("Scatterplots", "See this pair in the heatmap"),
        ("Jobs", "Heatmap"),
    ):
        demo_tab.follow(there)
        demo_tab.follow(back)
        assert demo_tab.options.get("permutations") == "200"
        expect(marks).to_be_visible()


def test_progress_goes_on_after_the_network_was_away(demo_tab):
    page = demo_tab.visit("heatmap?tissue=colon&seed=41&sweeps=200")
    page.get_by_role("button", name="Run 1,000 permutations").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.context.set_offline(True)
    expect(page.locator("#connection")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    expect(page.get_by_text("cells have q <")).to_be_visible()
    expect(page.locator("#connection")).to_be_empty()
    demo_tab.forgive("net::ERR_INTERNET_DISCONNECTED")


def test_the_old_view_is_hidden_while_the_server_is_down_and_the_new_one_follows(open_tab, tmp_path):
    settings = {"mirror": tmp_path, "port": free_port()}
    with running_server(tmp_path / "home", **settings) as server:
        tab = open_tab(server.url)
        page = tab.visit("heatmap?tissue=skin&sweeps=50")
    page.get_by_role("textbox", name="Tissue", exact=True).click()
    page.get_by_role("option", name="Colon").click()
    expect(page.locator("#connection")).to_contain_text("The server does not answer")
    expect(page.locator("#panel-weights")).to_be_hidden()
    with running_server(tmp_path / "home", **settings):
        expect(page.locator("#panel-weights h2")).to_contain_text("Colon")
        expect(page.locator("#panel-weights")).to_be_visible()
    tab.forgive("net::ERR_CONNECTION_REFUSED")


def test_a_link_keeps_its_samples_when_others_are_scored(open_tab, demo, home, tmp_path):
    def score(name):
        folder = home / "samples" / name
        formats.write_samples(demo.dataset.pathways.head(3), folder, scaled_against="", provenance={})

    score("patients")
    with running_server(home, mirror=tmp_path) as server:
        tab = open_tab(server.url)
        page = tab.visit("predictions?sweeps=50")
        tab.choose("Predict", "New samples")
        score("organoids")
        page.reload()
        expect(tab.settle().locator("#panel-predictions h2")).to_contain_text("patients")


def test_a_line_outside_the_narrowed_cohort_is_reset_and_named(gdsc_tab):
    page = gdsc_tab.visit("predictions?tissue=colon&sweeps=100")
    gdsc_tab.pick("Line", "HT-29")
    gdsc_tab.pick("Narrow by mutation", "KRAS_mut")
    expect(page.locator("#resets")).to_contain_text("HT-29 is not among")
    assert "line" not in gdsc_tab.options
    check_against_link(gdsc_tab)
    gdsc_tab.choose("Predict", "Unmeasured")
    expect(page.locator("#resets")).to_be_empty()


@pytest.mark.parametrize(
    ("address", "option"),
    [("line_features=mutations&target=BRAF&pathway=BRAF_mut", "pathway"), ("mutation=BRAF_mut", "mutation")],
)
def test_a_mutation_that_the_next_tissue_lacks_is_reset_and_named(gdsc_tab, address, option):
    page = gdsc_tab.visit(f"heatmap?tissue=skin&sweeps=100&{address}")
    gdsc_tab.pick("Tissue", "Breast")
    expect(page.locator("#resets")).to_contain_text("BRAF_mut")
    expect(page.locator("#panel-weights h2")).to_contain_text("Breast:")
    assert option not in gdsc_tab.options


def test_another_data_set_keeps_the_tissue_or_names_it(gdsc_tab):
    page = gdsc_tab.visit("heatmap?tissue=skin&effect=total")
    gdsc_tab.pick("Data set", "Demo (simulated)")
    assert gdsc_tab.options == {"dataset": "demo", "tissue": "skin", "effect": "total"}
    gdsc_tab.visit("heatmap?tissue=liver")
    gdsc_tab.pick("Data set", "Demo (simulated)")
    expect(page.locator("#resets")).to_contain_text("has no tissue “Liver”")
    check_against_link(gdsc_tab)


def test_what_is_typed_into_a_list_outlasts_a_redraw(demo_tab):
    page = demo_tab.visit("heatmap?rows=chosen&targets=BRAF&seed=42&sweeps=50&permutations=200")
    demo_tab.delay_replies(300)
    page.get_by_role("button", name="Run 200 permutations").click()
    box = page.get_by_role("textbox", name="Chosen targets")
    box.click(force=True)
    box.press_sequentially("MD")
    expect(page.get_by_text("cells have q <")).to_be_visible()
    expect(page.get_by_role("option")).to_have_text(["MDM2"])


def test_a_target_that_is_no_longer_chosen_loses_its_row(demo_tab):
    page = demo_tab.visit("heatmap?rows=chosen&targets=BRAF&targets=MDM2")
    demo_tab.click_cell("weights", "MDM2", "p53")
    demo_tab.changing(page.locator(".mantine-Pill-root", has_text="MDM2").locator("button").click)
    assert demo_tab.traces("weights")[0]["y"] == ["BRAF"]


def test_the_card_keeps_its_pathway_when_its_target_changes(demo_tab):
    page = demo_tab.visit("heatmap")
    pathway = page.get_by_role("textbox", name="Pathway", exact=True).input_value()
    demo_tab.pick("Target", "JAK2")
    assert pathway != "JAK-STAT"
    expect(page.get_by_role("textbox", name="Pathway", exact=True)).to_have_value(pathway)


def test_a_link_opens_with_what_other_sites_add_to_it(demo_tab):
    page = demo_tab.visit("heatmap?tissue=skin&fbclid=x")
    expect(page.locator("#panel-weights h2")).to_contain_text("Skin")
    assert demo_tab.options == {"dataset": "demo", "tissue": "skin"}


@pytest.mark.parametrize(
    ("address", "table", "panel"), [("synergy", "pairs", "profiles"), ("tissues", "antagonistic", "pair")]
)
def test_a_clicked_pair_comes_into_view(open_tab, gdsc_server, address, table, panel):
    tab = open_tab(gdsc_server.url, viewport={"width": 1366, "height": 700})
    page = tab.visit(address)
    pair = page.locator(f"#panel-{table} .ag-row a").nth(4)
    target = pair.inner_text()
    tab.changing(pair.click)
    expect(page.locator(f"#panel-{panel} h2")).to_contain_text(target)
    expect(page.locator(f"#panel-{panel} .js-plotly-plot")).to_be_in_viewport(ratio=0.9)
