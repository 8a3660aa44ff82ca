"""From a predicted pair to the lines to order, by clicking."""

from playwright.sync_api import expect


def test_a_predicted_pair_leads_to_its_order_sheet(demo_tab):
    tab = demo_tab
    page = tab.visit("predicted-pairs?dataset=demo&tissue=skin")
    expect(page.locator("#content")).to_contain_text("With whole target pairs held out")
    tab.pick("Drug", "SIM-0006")
    tab.changing(page.locator("#panel-pairs .ag-row a").first.click)
    assert "SIM-0006" in (tab.options["drug_a"], tab.options["drug_b"])
    expect(page.locator("#content")).to_contain_text("ranking a pair’s lines by")
    expect(page.locator("#panel-order .ag-row")).to_have_count(6)
