from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from macau_explorer.engine.library import formats
from tests.lab import LISTS, LONG, PATHWAYS, TRUTH, WIDE, Lab
from tests.servers import running_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since imports would change what other tests see; and under a prefix."""
    home, mirror = tmp_path_factory.mktemp("imports"), tmp_path_factory.mktemp("mirror")
    with running_server(home, mirror=mirror, MACAU_URL_PREFIX="/lab/") as running:
        yield running


def add(tab, slot, path):
    group = tab.page.get_by_role("group", name=slot, exact=True)
    with tab.page.expect_file_chooser() as chooser:
        group.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)
    expect(group).to_contain_text(Path(path).name)


def example(tab, what, folder):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name=f"Example of {what}").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def press(tab, name):
    return tab.changing(tab.page.get_by_role("button", name=name, exact=True).click)


def confirm(tab, name):
    expect(tab.page.get_by_text("Ready to import")).to_be_visible()
    tab.page.get_by_label("Name, for links").fill(name)
    press(tab, "Import")
    expect(tab.page.get_by_text(f"Imported {name}")).to_be_visible()


def test_ctrpv2_is_imported_unedited_and_agrees_with_gdsc(open_tab, shared_data, mirror_folder, gdsc, home):
    with running_server(home, mirror=mirror_folder) as real:
        tab = open_tab(real.url)
        page = tab.visit("data")
        add(tab, "Responses", shared_data / "screens/ctrpv2/auc.csv")
        add(tab, "Targets", shared_data / "screens/ctrpv2/v20.meta.per_compound.txt")
        press(tab, "Read the files")
        expect(page.get_by_text("does not say what its values are")).to_be_visible()
        tab.pick("Measure", "AUC")
        expect(page.get_by_text("496 drugs on 589 lines")).to_be_visible()
        expect(page.get_by_text("Mixtures of two drugs, left out: 49")).to_be_visible()
        confirm(tab, "ctrpv2")
        tab.follow("Open its heatmap")
        assert (tab.options["dataset"], tab.options["tissue"]) == ("ctrpv2", "breast")
        expect(page.locator(".js-plotly-plot").first).to_contain_text("MAP2K1")
        tab.follow("Compare")
        expect(page.get_by_text("MAP2K1 = MEK1")).to_be_visible()
        weights = pd.read_csv(tab.download("weights", "CSV")).filter(like="weight")
        assert list(weights) == ["ctrpv2 weight [AUC per SD]", "GDSC weight [ln IC50 (µM) per SD]"]
        assert weights.corr().iat[0, 1] >= 0.4
        page.goto("about:blank")


def test_a_report_is_corrected_and_the_screen_exported_and_deleted(open_tab, server, tmp_path):
    lab, tab, link = Lab(tmp_path), open_tab(server.url), "<a href='https://example.org'>x</a>"
    page = tab.visit("data")
    add(tab, "Responses", lab.file(WIDE.assign(BREAST000=1.0).rename(index={"SIM-0012": link}), "ours.csv"))
    add(tab, "Targets", lab.file(LISTS, "targets.csv"))
    add(tab, "Pathway scores", lab.file(PATHWAYS, "scores.csv"))
    press(tab, "Read the files")
    tab.pick("Measure", "ln IC50")
    expect(page.get_by_text(link, exact=True).first).to_be_visible()
    tab.pick("The line BREAST000 is", "BREAST-000")
    expect(page.get_by_text("Measured more than once")).to_be_visible()
    page.reload()
    confirm(tab, "ours")
    assert list((server.home / "uploads").iterdir()) == []

    press(tab, "Redo")
    expect(page.get_by_text("The files of ours")).to_be_visible()
    tab.pick("Measure", "log10 IC50")
    expect(page.get_by_text("Read as log10 IC50")).to_be_visible()
    expect(page.get_by_text("Measured more than once")).to_be_visible()
    press(tab, "Import")
    expect(page.get_by_text("Imported again as ours-v2")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Export ours", exact=True).click()
    assert download.value.suggested_filename == "ours.zip"
    tab.follow("Delete")
    assert (server.home / "datasets/ours").is_dir()
    press(tab, "Delete for good")
    assert not (server.home / "datasets/ours").exists()


def test_wells_lead_to_their_curves(open_tab, server, tmp_path):
    tab = open_tab(server.url)
    page = tab.visit("data")
    for slot, what in (("Responses", "wells"), ("Targets", "targets"), ("Pathway scores", "pathway scores")):
        add(tab, slot, example(tab, what, tmp_path))
    press(tab, "Read the files")
    confirm(tab, "plates")
    tab.follow("Check its curves")
    tab.pick("Drug", "SIM-0002")
    fits = pd.read_csv(tab.download("fits", "CSV"))
    assert set(fits["Drug"]) == {"SIM-0002"}
    expect(page.locator("#panel-wells .annotation").first).to_contain_text(
        f"Area {fits['Area (AUC)'].min():.2f}"
    )
    tab.follow(fits["Line"][0])
    expect(page.get_by_role("heading", name=f"SIM-0002 on {fits['Line'][0]}")).to_be_visible()
    tab.follow("See what this screen shows")
    expect(page.locator("h1")).to_have_text("Your screen")


def test_questions_are_answered_and_names_matched_by_hand(open_tab, server, tmp_path):
    lab, tab = Lab(tmp_path), open_tab(server.url)
    early = LONG.assign(value=(np.exp(LONG.value) * 1000).astype(object), hours=24, vial="a")
    table = pd.concat([early, early.assign(hours=72), early.assign(hours=72, vial="b")], ignore_index=True)
    table.loc[len(table) - 1, "value"] = "toxic"
    table = table.replace({"SKIN-000": "Our skin", "SIM-0001": "Our drug"}).rename(
        columns={"value": "IC50 (µM)"}
    )
    page = tab.visit("data")
    for slot, content in {"Responses": table, "Targets": LISTS, "Pathway scores": PATHWAYS}.items():
        add(tab, slot, lab.file(content))
    press(tab, "Read the files")
    tab.pick("Texts that mean missing", "toxic")
    tab.pick("Rows whose hours is", "72")
    tab.pick("Columns to ignore", "vial")
    tab.pick("Measure", "IC50 (nM), though the file says IC50 (µM)")
    for side, name, match in (("line", "Our skin", "SKIN-000"), ("drug", "Our drug", "SIM-0001")):
        page.get_by_label(f"The screen's {side}").first.click()
        page.get_by_role("option", name=f"{name}, unmatched").click()
        tab.pick(f"is the {side}", match)
    confirm(tab, "answered")
    data = formats.read_dataset(server.home / "datasets/answered")
    np.testing.assert_allclose(data.response, WIDE, atol=1e-9)
    np.testing.assert_array_equal(data.targets, TRUTH.targets)


def test_data_sets_are_pooled(open_tab, server):
    tab = open_tab(server.url)
    page = tab.visit("data")
    tab.pick("Data sets", "Demo 2 (simulated)")
    tab.pick("Data sets", "Demo (simulated)")
    expect(page.get_by_text("Ready to pool: 210 drugs (210 compounds) on 416 lines")).to_be_visible()
    page.get_by_label("Name, for links").fill("both")
    press(tab, "Pool")
    expect(page.get_by_role("row", name="both")).to_contain_text("from Demo 2 (simulated), Demo (simulated)")
    tab.visit("data?pool=both&pool=demo")
    expect(page.get_by_text("These cannot be pooled")).to_be_visible()
    expect(page.get_by_text("A screen can be in a pool only once")).to_be_visible()


def test_samples_are_scored_while_a_screen_waits(open_tab, server, tmp_path):
    tab = open_tab(server.url)
    page = tab.visit("data")
    add(tab, "Responses", Lab(tmp_path).file(WIDE, "waiting.csv"))
    tab.pick("Measure", "pIC50")
    press(tab, "Read the files")
    expect(page.get_by_text("This cannot be imported yet")).to_be_visible()
    tab.choose("Import", "Samples to score")
    for slot in ("Expression", "Gene weights"):
        add(tab, slot, example(tab, slot.lower(), tmp_path))
    press(tab, "Read the files")
    expect(page.get_by_text("10 of 10 genes")).to_have_count(11)
    page.get_by_label("Name, for links").fill("patients")
    tab.changing(page.get_by_role("button", name="Import", exact=True).dblclick)
    expect(page.get_by_text("Imported patients")).to_be_visible()
    expect(page.locator("#toast")).to_be_empty()
    expect(page.get_by_role("group", name="Responses", exact=True)).to_contain_text("waiting.csv")
    assert "pic50" in tab.options["options"]
    tab.follow("Predict their responses")
    expect(page.get_by_text("Predicted responses of patients")).to_be_visible()
