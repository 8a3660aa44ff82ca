"""The least that can be imported, on every page."""

from macau_explorer.pages import PAGES
from tests.pages.reading import said
from tests.small_screens import LINES, MDM2_DRUG, cut


def test_no_page_fails_on_one_drug_with_no_target_on_ten_lines():
    name = cut([MDM2_DRUG], LINES[::3], name="tiny", annotated=False)
    failed = [path for path in PAGES if "Something went wrong" in said(f"{path}?dataset={name}")]
    assert failed == []
    assert "No two drugs" not in said("compare?dataset=demo")
