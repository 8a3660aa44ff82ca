"""The Python API, as a notebook uses it."""

import inspect
import io
import re
import runpy
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import typer

import macau_explorer as mx
from macau_explorer import api
from macau_explorer.cli import commands
from macau_explorer.engine.importing.exporting import example
from macau_explorer.pages.addresses import resolve
from tests.lab import CLEAN, LISTS, LONG, PATHWAYS, WIDE, Lab

QUICK = {"chains": 16, "sweeps": 50}
COMMANDS = typer.main.get_command(commands).commands


def unstored(**tables):
    return mx.import_screen(**CLEAN | tables, measure="ln_ic50_um", progress=False)


def example_table(role):
    return pd.read_csv(io.StringIO(example(role)[1]), index_col=0)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_a_function_with_its_options_and_defaults(name):
    function = getattr(mx, {"import": "import_screen"}.get(name, name))
    parameters = inspect.signature(function).parameters
    for option in COMMANDS[name].params:
        if option.name not in ("out", "yes"):
            default = parameters[option.name].default
            # A command has no value for a list that was left out.
            assert option.required or option.default == (None if default == () else default), option.name


@pytest.mark.parametrize("name", [name for name in api.__all__ if name.islower()])
def test_each_option_is_typed_and_documented(name):
    function = getattr(mx, name)
    for option in inspect.signature(function).parameters.values():
        assert option.annotation is not option.empty
        assert option.name in ("name", "folder") or re.search(rf"\b{option.name}\b[\w, ]*:", function.__doc__)
    assert dir(mx) == sorted(api.__all__)


def test_tables_in_memory_are_not_stored_and_share_their_results_with_the_same_files(tmp_path, home):
    weights = mx.fit(unstored(), "skin", **QUICK)
    assert (list(mx.datasets()["name"]), list((home / "scratch").iterdir())) == (["demo", "demo2"], [])
    computed = []
    name = Lab(tmp_path).screen().name
    again = mx.fit(name, "skin", **QUICK, progress=lambda *step: computed.append(step))
    pd.testing.assert_frame_equal(again, weights)
    assert computed == []


@pytest.mark.parametrize(
    "tables",
    [
        {"response": WIDE.T},
        {"response": WIDE.rename_axis(None).astype("Float64")},
        {"response": WIDE.reset_index()},
        {"response": LONG.set_index(["drug", "line"]).unstack()},
        {"response": LONG.sample(frac=1, random_state=0)},
        {"response": LONG.astype({"drug": "category"}).set_index(["drug", "line"])},
        {"targets": LISTS.set_index("drug"), "pathways": PATHWAYS.rename_axis(None)},
    ],
)
def test_a_table_is_the_same_however_pandas_holds_it(tables):
    assert unstored(**tables).data.fingerprint == unstored().data.fingerprint


def test_whole_numbers_in_an_index_are_ids_when_nothing_else_names_the_rows():
    ids = dict(zip(PATHWAYS.index, range(900_001, 999_999, 7), strict=False))
    screen = unstored(
        response=WIDE.rename(columns=ids), pathways=PATHWAYS.rename(ids).rename_axis(None), lines=None
    )
    assert set(screen.data.response.columns) == set(map(str, ids.values()))


def test_anndata_is_scored_and_its_samples_are_ranked_and_predicted(home):
    expression, weights = example_table("expression").T, example_table("weights")
    cells = anndata.AnnData(expression.rename_axis(index=None, columns=None).astype("float32"))
    scores = mx.score(expression=cells.to_df(), weights=weights, progress=False)
    assert scores.corrwith(mx.load("demo").pathways).min() > 0.95
    ranked = mx.stratify(
        "demo", "skin", target=["AKT1", "MTOR"], sensitive="PI3K", resistant="MAPK", samples=scores, **QUICK
    )
    expected = (scores["PI3K"] - scores["MAPK"]).sort_values(ascending=False)
    assert list(ranked["line"]) == list(expected.index)
    assert "Delta PA = PI3K − MAPK" in " ".join(ranked.attrs["notes"])
    predicted = mx.numbers("predictions", subject="samples", samples=scores.head(2), **QUICK)
    assert set(predicted["Sample"]) == set(scores.index[:2])
    assert list((home / "samples").iterdir()) == []


def test_numbered_samples_keep_their_numbers_and_a_column_of_names_names_them():
    expression = example_table("expression").T.reset_index(drop=True)
    scores = mx.score(expression=expression, weights=example_table("weights"))
    assert set(scores.index) == set(map(str, expression.index))
    named = scores.add_prefix("P", axis=0).reset_index()
    ranked = mx.stratify("demo", "skin", target=["AKT1", "MTOR"], samples=named, **QUICK)
    assert set(ranked["line"]) == set(named["sample"])


def test_changing_a_table_that_was_handed_out_changes_no_result():
    screen = unstored()
    for given, tables in (("demo", mx.load("demo")), (screen, screen.data)):
        before = mx.numbers("scatter", dataset=given)
        tables.response.iloc[:, :] = 0.0
        tables.pathways.iloc[:, :] = 0.0
        pd.testing.assert_frame_equal(mx.numbers("scatter", dataset=given), before)


def test_an_option_is_not_described_as_another_of_its_name():
    assert "each tissue alone" in mx.fit.__doc__
    assert "each tissue alone" not in mx.score.__doc__ + mx.import_screen.__doc__


def test_a_combination_screen_in_memory_checks_a_formula():
    built_in = mx.load("demo-combinations")
    screen = mx.import_screen(
        combinations=built_in.scores, targets=built_in.targets, lines=built_in.lines[["tissue"]], gdsc=False
    )
    ours, theirs = (
        mx.stratify("demo", "skin", target=["AKT1", "MTOR"], screen=given, **QUICK)
        for given in (screen, built_in.name)
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_named_screen_is_listed_exported_and_deleted(tmp_path):
    screen = mx.import_screen("ours", **CLEAN, measure="ln_ic50_um", title="Our screen")
    assert mx.datasets().set_index("name").at["ours", "title"] == "Our screen"
    assert "supported" in set(screen.report["code"])
    mx.export("ours", out=tmp_path / "ours")
    assert len(pd.read_csv(tmp_path / "ours/response.csv")) == len(LONG)
    mx.delete("ours")
    with pytest.raises(mx.UserError, match="nothing called “ours”"):
        mx.load("ours")


def test_progress_goes_to_a_function_or_to_standard_error_or_nowhere(capsys):
    steps = []
    mx.fit("demo", "skin", **QUICK, progress=lambda *step: steps.append(step))
    assert steps[-1] == ("Fit: Demo (simulated) · Skin", 1)
    quiet = mx.fit("demo", "colon", **QUICK, progress=False)
    assert (tuple(capsys.readouterr()), quiet.attrs["simulated"]) == (("", ""), True)
    mx.fit("demo", "breast", **QUICK)
    assert re.search("Breast: 100%.*These data are simulated", capsys.readouterr().err, re.DOTALL)


def test_a_figure_is_the_pages_own_and_opens_from_a_copied_link():
    address = "heatmap?dataset=demo&tissue=skin&effect=total&chains=16&sweeps=50&permutations=32"
    figure = mx.figure("heatmap", dataset="demo", tissue="skin", effect="total", permutations=32, **QUICK)
    page, view = resolve(address)
    [shown] = (block.figure["data"][0] for block in page.content(view) if hasattr(block, "figure"))
    np.testing.assert_equal(figure.data[0].z, shown["z"])
    assert "★" in str(figure.data[0].text)
    assert "Effect: Total" in figure.layout.title.subtitle.text
    assert mx.figure(f"https://lab.example/macau/{address}&fbclid=x").to_json() == figure.to_json()


def test_the_test_that_a_link_names_is_run():
    assert "q (published null)" in mx.numbers("heatmap?permutations=16&null=published", **QUICK)


def test_two_screens_in_memory_are_compared():
    cells = mx.numbers("compare", dataset=unstored(), other_dataset=unstored(response=WIDE + 1), **QUICK)
    assert cells.filter(like="weight").corr().iat[0, 1] > 0.99


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: mx.fit("demo", "skin", chains=5), "“chains” cannot be"),
        (lambda: mx.fit("demo", "skin", model="both"), "'tissue' or 'joint'"),
        (lambda: mx.fit(WIDE, "skin"), "import_screen"),
        (lambda: mx.import_screen(WIDE, response=WIDE), "first argument is a name"),
        (lambda: mx.import_screen(**CLEAN), "measure="),
        (lambda: mx.score(expression=WIDE.to_numpy()), "takes a DataFrame or a path"),
        (lambda: mx.import_screen(response=pd.DataFrame()), "is empty"),
        (lambda: mx.figure("heatmap", dataset=mx.load("demo")), "Give a name"),
        (lambda: mx.figure("heatmap", colour="red"), "no option “colour”"),
        (lambda: mx.figure("heatmap", "nothing", **QUICK), "It has: weights"),
        (lambda: mx.figure("heatmap", target="NOPE"), "no target called “NOPE”"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(call, reason):
    with pytest.raises(mx.UserError, match=reason):
        call()


def test_the_example_runs(gdsc_results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    left = runpy.run_path(Path(__file__).parents[2] / "examples/melanoma.py")
    assert left["both"].weight_x.corr(left["both"].weight_y) > 0.5
    assert "BRAF" in (tmp_path / "skin.html").read_text()
