import pytest

import macau_explorer as mx
from macau_explorer.pages.addresses import resolve
from tests.pages.reading import check_panels, csv, panels, said


@pytest.mark.parametrize(
    "options", ["tissue=skin", "tissue=all&model=joint&drug=SIM-0001", "target=AKT1&mutation=KRAS_mut"]
)
def test_views_draw_and_export(options):
    check_panels(f"combinations?{options}", "pairs lines feature markers")


def test_the_page_and_the_function_give_one_ranking():
    shown, given = (
        csv("combinations?tissue=skin&target=AKT1", "pairs"),
        mx.combinations("demo", "skin", target="AKT1"),
    )
    assert shown["Drug B"].tolist() == given["drug_b"].tolist()
    assert shown["95% low"].tolist() == pytest.approx(given["low"].tolist(), abs=1e-3)


def test_a_marker_opens_its_pair_against_its_feature():
    markers = panels("combinations?tissue=skin")["markers"]
    row = markers.table[markers.table["Synergy of"].str.contains(" + ", regex=False)].iloc[3]
    address = markers.links["Synergy of"](row).replace("&chains=16&sweeps=100", "")
    assert panels(address)["feature"].title == f"{row['Synergy of']} against {row['Feature']}"
    assert resolve(address)[1].screen == "demo-combinations"


@pytest.mark.parametrize(
    ("options", "explanation"),
    [
        ("drug=SIM-0061", "Pairs with a drug against AKT1"),
        ("target=NOPE", "Show all pairs"),
        ("pair=A.B", "not among these measured pairs. That choice was reset"),
        ("dataset=demo2", "No combination screen yet"),
    ],
)
def test_dead_ends_lead_on(options, explanation):
    assert explanation in said(f"combinations?{options}")
