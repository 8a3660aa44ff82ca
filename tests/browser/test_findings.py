"""From the start page to a finding's evidence and its heatmap, by clicking."""

from playwright.sync_api import expect

from macau_explorer.engine.jobs import table
from tests.servers import running_server, wait_until


def test_a_first_start_shows_the_atlas_findings_before_any_fit(open_tab, home, mirror_folder):
    with running_server(home, mirror=mirror_folder, arguments=()) as server:
        wait_until(table.active)
        tab = open_tab(server.url)
        page = tab.visit("")
        assert tab.options == {"dataset": "atlas", "tissue": "all", "model": "joint", "within": "subtype"}
        assert [job.title for job in table.finished()] == ["Findings: Atlas"]
        expect(page.locator(".ag-row", has_text="high p53 activity").first).to_contain_text("3 of 3")
        tab.pick("Tissue", "Skin")
        tab.pick("Target", "BRAF")
        tab.follow("Lines with high MAPK activity may be more sensitive to BRAF drugs.")
        expect(page.locator(".badge")).to_have_text("Holds across tissues")
        assert set(tab.traces("screens")[0]["y"]) == {"GDSC v17", "GDSC2", "CTRPv2"}


def test_the_recommended_heatmap_and_the_papers_are_one_click_apart(demo_tab):
    tab = demo_tab
    page = tab.visit("")
    tab.pick("Tissue", "Skin")
    tab.follow("Lines with high p53 activity are more sensitive to MDM2 drugs.")
    tab.changing(page.locator("#content").get_by_role("link", name="Heatmap").click)
    cell = {"dataset": "demo", "tissue": "skin", "target": "MDM2", "pathway": "p53"}
    recommended = cell | {"model": "joint", "within": "subtype", "rows": "evidence", "effect": "total"}
    assert tab.options == recommended
    expect(page.locator(".heatmap-label", has_text="★").first).to_be_visible()
    tab.follow("As in the papers")
    assert tab.options == cell
    tab.follow("Recommended view")
    assert tab.options == recommended
    tab.follow("Jobs")
    tab.follow("Heatmap")
    assert tab.options.items() >= {"tissue": "skin", "rows": "evidence", "effect": "total"}.items()
