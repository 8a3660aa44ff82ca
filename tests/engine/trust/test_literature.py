import time

import numpy as np
import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.trust import pubmed
from macau_explorer.engine.trust.literature import LiteratureTask, literature_table, search_term
from tests.lab import QUICK, fitted, stored
from tests.mock_pubmed import BACKEND_FAILED, CUT_SHORT, DROPPED, count_for, mock_pubmed


@pytest.fixture
def ncbi(monkeypatch):
    with mock_pubmed() as server:
        monkeypatch.setenv("MACAU_EUTILS_URL", server.url)
        monkeypatch.setenv("NCBI_API_KEY", "secret-key")
        yield server


@pytest.fixture
def task(demo):
    dataset = demo.dataset
    targets = dataset.targets[["EGFR", "BRAF", "MET"]].rename(columns={"MET": "Unheardof"})
    name = stored(
        dataset,
        drug_features={"targets": targets},
        line_features={"pathways": dataset.pathways[["EGFR", "MAPK"]]},
    )
    return LiteratureTask(spec=FitSpec(dataset=name, tissue="skin", **QUICK))


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _seconds: None)


def gaps(server):
    return np.diff([when for when, _, _ in server.asked])


def test_counts_are_matched_to_their_cells_and_kept(ncbi, task):
    table = literature_table(fitted(**dict(task.spec)), runner.run(task), None).set_index(
        ["target", "pathway"]
    )
    assert table.at[("BRAF", "MAPK"), "publications"] == count_for("(BRAF) AND (MAPK) AND (Skin)")
    assert table.at[("EGFR", "EGFR"), "left_out"] == "same name"
    assert table.at[("Unheardof", "MAPK"), "left_out"] == "no publication"
    assert {(path, form["db"], form["api_key"]) for _, path, form in ncbi.asked} == {
        ("/esearch.fcgi", "pubmed", "secret-key")
    }
    assert gaps(ncbi).min() >= 1 / 10
    runner.run(LiteratureTask(spec=task.spec.fit_spec(seed=5)))
    assert len(ncbi.asked) == 6


def test_without_a_key_it_asks_three_times_a_second_and_backs_off(ncbi, monkeypatch):
    monkeypatch.delenv("NCBI_API_KEY")
    ncbi.statuses = [200, 429]
    with pubmed.connect() as session:
        assert [pubmed.count([[name]], session) for name in "ab"] == [count_for("(a)"), count_for("(b)")]
    assert (gaps(ncbi) >= [1 / 3, 1]).all()
    assert "api_key" not in ncbi.asked[0][2]


def test_a_failed_run_keeps_the_key_to_itself_and_resumes(ncbi, task):
    ncbi.statuses = [200, 200, 400]
    with pytest.raises(UserError, match="Check NCBI_API_KEY") as refusal:
        runner.run(task)
    assert "secret-key" not in str(refusal.value)
    assert runner.run(task)["counts"].shape == (3, 2)
    assert len(ncbi.asked) == 7


@pytest.mark.usefixtures("no_waiting")
@pytest.mark.parametrize("fault", [DROPPED, CUT_SHORT, BACKEND_FAILED, 502])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_explained(ncbi, task, fault):
    ncbi.statuses = [fault] * 7
    with pytest.raises(UserError, match="The counts so far are kept"):
        runner.run(task)
    assert len(ncbi.asked) == 6
    table = literature_table(fitted(**dict(task.spec)), runner.run(task), None)
    assert table.set_index(["target", "pathway"]).at[("BRAF", "MAPK"), "publications"] == count_for(
        "(BRAF) AND (MAPK) AND (Skin)"
    )


@pytest.mark.usefixtures("no_waiting")
@pytest.mark.parametrize(
    ("tissues", "expected"),
    [
        (["Skin", "Unheardof"], count_for("(EGFR) AND (Skin)")),
        (["Lung Unheardof", "Skin", "Colon"], count_for("(EGFR) AND (Skin OR Colon)")),
        (["Unheardof", "Lung Unheardof2"], 0),
    ],
)
def test_an_unknown_name_counts_for_nothing_and_its_alternatives_still_count(ncbi, tissues, expected):
    with pubmed.connect() as session:
        assert pubmed.count([["EGFR"], tissues], session) == expected


@pytest.mark.usefixtures("no_waiting")
def test_offline_it_says_so(task):
    with pytest.raises(UserError, match="cannot be reached"):
        runner.run(task)


def test_names_cannot_change_the_query():
    spec = FitSpec(dataset="demo", tissue="lung_NSCLC", merge=("skin",))
    assert (
        search_term(spec, 'A") OR x[au]*', "KRAS_mut")
        == "(A or x au) AND (KRAS mutation) AND (Lung NSCLC OR Skin)"
    )
