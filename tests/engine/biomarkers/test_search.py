import pytest
from hypothesis import given
from hypothesis import strategies as st

from macau_explorer.engine import library
from macau_explorer.engine.biomarkers.search import only_match, search


@pytest.mark.parametrize(
    ("text", "kind", "name"),
    [
        ("vx680", "drug", "Tozasertib"), ("Tarceva", "drug", "Erlotinib"), ("tramtinib", "drug", "Trametinib"),
        ("map2k1", "target", "MEK1"), ("MEKi", "target", "MEK1"), ("HER2 inhibitors", "target", "ERBB2"),
        ("jak stat", "pathway", "JAK-STAT"), ("TNFα", "pathway", "TNFa"), ("NF-κB", "pathway", "NFkB"),
        ("EGFR pathway", "pathway", "EGFR"), ("KRAS", "mutation", "KRAS"), ("EGFR-mutant", "mutation", "EGFR"),
        ("MYC amplification", "copy number", "cnaPANCAN91"), ("mcf-7 cells", "line", "MCF7"),
        ("906793", "line", "A375"), ("melanoma", "subtype", "Melanoma"), ("colorectal cancer", "tissue", "Colon"),
        ("AML", "subtype", "Acute myeloid leukaemia"), ("leukaemia", "tissue", "Leukemia"),
        ("small cell lung cancer", "tissue", "Lung (SCLC)"),
    ],
)  # fmt: skip
def test_what_people_type_leads(gdsc_results, text, kind, name):
    entry = search(gdsc_results, text)[0].entry
    assert (entry.kind, entry.names[0]) == (kind, name)


def test_two_targets_in_one_name_and_a_tissue_beside_a_name(gdsc_results):
    assert {match.entry.id for match in search(gdsc_results, "CDK4/6 inhibitor")} == {"CDK4", "CDK6"}
    found = search(gdsc_results, "trametinib in lung")
    assert [(match.name, match.within.tissue) for match in found] == [
        ("Trametinib", "lung_NSCLC"),
        ("Trametinib", "lung_SCLC"),
    ]
    assert only_match(found) is None
    assert only_match(search(gdsc_results, "ovarian olaparib")).within.tissue == "ovary"
    assert only_match(search(gdsc_results, "cisplatin bladder")).within.tissue == "Bladder"
    assert only_match(search(gdsc_results, "navitoclax AML")).within.id == "acute_myeloid_leukaemia"
    assert only_match(search(gdsc_results, "EGFR mutant breast")).entry.id == "EGFR_mut"


@given(st.text("aA1 /-,+i(\\αé'MEK", max_size=12))
def test_any_text_gives_each_match_once(text):
    found = search(library.DATASETS.load("demo"), text)
    assert len({(match.entry, match.within) for match in found}) == len(found)
