"""From a question about a drug to an order sheet and a report, by clicking."""

import pandas as pd
from playwright.sync_api import expect


def pin(page, collection, note):
    page.get_by_role("button", name="Pin", exact=True).click()
    page.get_by_label("Collection").fill(collection)
    page.get_by_role("textbox", name="Note").fill(note)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Pinned")


def test_a_question_about_a_drug_takes_three_clicks(gdsc_tab):
    page = gdsc_tab.visit("lines?dataset=gdsc")
    box = page.get_by_role("combobox", name="Search")
    box.click()
    box.press_sequentially("mekinist lung")
    gdsc_tab.changing(page.get_by_role("option", name="Trametinib in Lung (NSCLC)").click)
    expect(page.locator(".answers")).to_contain_text("More than KRAS mutation?Yes.")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download the order sheet").click()
    sheet = pd.read_csv(started.value.path())
    assert sheet["Expected"].tolist() == ["Sensitive"] * 3 + ["Resistant"] * 3
    gdsc_tab.follow(sheet["Line"][0])
    expect(page.locator("h1")).to_have_text(sheet["Line"][0])
    box.fill("vx-680")
    gdsc_tab.changing(lambda: box.press("Enter"))
    expect(page.locator("h1")).to_have_text("Tozasertib")


def test_two_people_edit_a_collection_and_its_report_draws_with_no_server(demo_tab, open_tab, tmp_path):
    page = demo_tab.visit("heatmap")
    demo_tab.follow("Style")
    page.get_by_label("Title").fill("Figure 2")
    demo_tab.changing(lambda: page.keyboard.press("Enter"))
    assert ">Figure 2</text>" in demo_tab.download("weights", "SVG").read_text()
    pin(page, "Thesis", "first")
    demo_tab.follow("Open it")
    other = open_tab(demo_tab.url)
    pages = [page, other.visit(page.url.removeprefix(demo_tab.url))]
    for editor, note in zip(pages, ("hers", "his"), strict=True):
        editor.get_by_role("button", name="Edit note").click()
        editor.get_by_role("textbox", name="Note").fill(note)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#content .written")).to_have_text("hers")
    other.page.get_by_role("button", name="Save").click()
    expect(other.page.get_by_role("alert")).to_contain_text("“hers”")
    other.forgive("412")
    other.page.get_by_role("textbox", name="Note").fill("hers and his")
    other.page.get_by_role("button", name="Save").click()
    expect(other.page.locator("#content .written")).to_have_text("hers and his")
    with other.page.expect_download() as started:
        other.page.get_by_role("button", name="Export report").click()
    started.value.save_as(report := tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    demo_tab.forgive(report.as_uri())
    expect(page.locator(".heatmaplayer image")).to_have_count(1)
    expect(page.locator("article").first).to_contain_text("hers and his")
