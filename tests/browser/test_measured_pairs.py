"""From a target to a measured pair, by clicking."""

from playwright.sync_api import expect

from tests.browser.screen import check_against_link


def test_a_target_leads_to_its_measured_pairs_and_their_markers(demo_tab):
    page = demo_tab.visit("combinations?dataset=demo&tissue=skin")
    demo_tab.pick("With the target", "PARP1")
    pair = page.locator("#panel-pairs .ag-row a").nth(2)
    drugs = pair.inner_text()
    demo_tab.changing(pair.click)
    expect(page.locator("#panel-lines h2")).to_contain_text(drugs)
    expect(page.locator("#panel-feature h2")).to_contain_text(drugs)
    expect(page.locator("#panel-markers")).to_contain_text("All pairs that hit PARP1")
    check_against_link(demo_tab)
