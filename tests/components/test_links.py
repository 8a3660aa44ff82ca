import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.components.links import link, parse_view
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.tables import to_csv
from macau_explorer.pages.stratify import StratifyView

text = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
names = st.lists(text, max_size=3, unique=True).map(tuple)


@given(
    tissue=text,
    targets=names,
    sensitive=st.none() | names,
    prune=st.booleans(),
    sensitive_threshold=st.floats(0, 1),
)
def test_a_view_survives_its_link(**options):
    view = StratifyView(dataset="demo", **options)
    assert parse_view(StratifyView, link("stratify", view).partition("?")[2]) == view


def test_links_are_readable_and_name_their_data():
    view = parse_view(StratifyView, "targets=AKT1&targets=MTOR&seed=0&utm_source=mail")
    assert link("stratify", view) == "stratify?dataset=demo&tissue=breast&targets=AKT1&targets=MTOR"


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("tisue=skin", "no option called “tisue”"),
        ("chains=9999", "“chains” cannot be '9999'"),
        ("dataset=x", "There are: demo"),
    ],
)
def test_a_bad_link_says_what_is_wrong(query, reason):
    with pytest.raises(UserError, match=reason):
        parse_view(StratifyView, query)


def test_text_is_not_a_formula_in_a_spreadsheet():
    written = to_csv(pd.DataFrame({"=name": ["=1+1", "-x", "plain", None], "value": [-1.5, 2, 3, None]}))
    assert pd.read_csv(io.StringIO(written), dtype=str).fillna("").to_dict("list") == {
        "'=name": ["'=1+1", "'-x", "plain", ""],
        "value": ["-1.5", "2", "3", ""],
    }
