"""Jobs, as a person starts, leaves and comes back to them."""

import re

from playwright.sync_api import expect

from tests.mock_pubmed import mock_pubmed
from tests.servers import running_server


def test_a_job_is_shared_outlives_its_tab_and_can_be_cancelled(open_tab, offline_server):
    address, first = "heatmap?tissue=colon&permutations=100000", open_tab(offline_server.url)
    first.visit(address).get_by_role("button", name="Run 100,000 permutations").click()
    expect(first.page.locator(".job-line")).to_contain_text(re.compile(r"about \d+ \w+ left"))
    first.page.close()
    second = open_tab(offline_server.url)
    page = second.visit(address)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("This job was cancelled.")).to_be_visible()
    second.follow("Jobs")
    expect(page.get_by_role("row", name="100,000 permutations")).to_contain_text("Cancelled")


def test_the_checks_appear_on_the_heatmap_when_they_end(demo_tab):
    page = demo_tab.visit("heatmap?tissue=leukemia&permutations=200&sweeps=200")
    page.get_by_role("button", name="Run 200 permutations").click()
    page.get_by_role("button", name="Validate").click()
    expect(page.locator(".heatmap-label", has_text="★").first).to_be_visible()
    expect(page.get_by_text("Predicts beyond chance.")).to_be_visible()
    demo_tab.follow("See the validation")
    expect(page.locator("#panel-methods .ag-row").first).to_contain_text("Macau")


def test_a_failed_job_says_why_and_is_retried_and_its_link_survives_a_restart(open_tab, tmp_path):
    with mock_pubmed() as ncbi:
        settings = {"mirror": tmp_path, "MACAU_EUTILS_URL": ncbi.url}
        ncbi.statuses = [400]
        with running_server(tmp_path / "home", **settings) as server:
            tab = open_tab(server.url)
            page = tab.visit("literature?tissue=skin&sweeps=50")
            assert ncbi.asked == []
            page.get_by_role("button", name="Send the names and count").click()
            expect(page.get_by_role("alert")).to_contain_text("PubMed did not answer with a count")
            page.get_by_role("button", name="Try again").click()
            expect(page.get_by_role("progressbar")).to_be_visible()
            address = page.url.removeprefix(server.url)
            page.close()
        with running_server(tmp_path / "home", **settings) as server:
            page = open_tab(server.url).visit(address)
            expect(page.locator(".job-line")).to_contain_text("PubMed counts")
            page.close()


def test_a_first_start_queues_the_findings_the_recommended_fit_and_every_tissue(open_tab, tmp_path):
    with running_server(tmp_path / "home", mirror=tmp_path, arguments=()) as server:
        page = open_tab(server.url).visit("jobs")
        for title in ("Findings: Demo", "within subtypes", "Fit: Demo (simulated) · Skin", "· Pan-cancer"):
            expect(page.locator("#job-list")).to_contain_text(title)
        expect(page.locator(".badge.done").nth(7)).to_be_visible()
        expect(page.locator(".badge.failed")).to_have_count(0)
        page.close()
