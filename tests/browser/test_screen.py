"""From an unknown compound to its target and the lines to order, by clicking."""

from playwright.sync_api import expect

from macau_explorer.api.work import computed
from macau_explorer.engine import library
from macau_explorer.engine.evidence.findings import read_findings
from tests.servers import running_server
from tests.small_screens import MDM2_DRUG, NEW_DRUGS, cut


def test_adopting_a_target_opens_the_new_version_and_its_order_sheet(open_tab, home, tmp_path):
    cut(NEW_DRUGS[15:20], annotated=False)
    computed(read_findings, "demo-atlas")
    with running_server(home, mirror=tmp_path) as server:
        tab = open_tab(server.url)
        page = tab.visit("screen")
        tab.pick("Drug", MDM2_DRUG)
        tab.pick("Choose the lines from", "Skin (80)")
        page.get_by_role("button", name="Adopt MDM2 as its target").dblclick()
        expect(page.get_by_text("no independent evidence")).to_be_visible()
        assert tab.options.items() >= {"dataset": "mine-v2", "drug": MDM2_DRUG, "lines": "skin"}.items()
        assert library.DATASETS.imported() == ["mine", "mine-v2"]
        page.get_by_role("link", name="known finding").click()
        expect(page.locator("#panel-holding")).to_be_in_viewport()
        expect(page.locator("#panel-holding .ag-row").first).to_contain_text("high p53 activity")
        page.locator("#panel-order").scroll_into_view_if_needed()
        expect(page.locator("#panel-order .ag-row", has_text="Skin")).to_have_count(8)
