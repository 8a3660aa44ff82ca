"""Every page, on real data: accessible, within its window, and with no label cut off."""

import functools

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from macau_explorer.pages import PAGES

OPTIONS = {
    "search": "q=mek",
    "scatter": "target=BRAF&colour=BRAF_mut&tissue=skin",
    "stratify": "targets=AKT1&targets=EGFR&plus=KRAS_mut",
    "compare": "dataset=demo",
    "predicted-pairs": "dataset=demo",
}
EMPTY_AT_FIRST = {"saved", "curves"}
CUT_OFF = """() => [
    ...(document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : []),
    ...[...document.querySelectorAll('.js-plotly-plot')].flatMap(plot => {
        const frame = plot.getBoundingClientRect();
        return [...plot.querySelectorAll('text')].filter(text => {
            const box = text.getBoundingClientRect();
            return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1
                || box.top < frame.top - 1 || box.bottom > frame.bottom + 1);
        }).map(text => text.textContent);
    }),
    ...[...document.querySelectorAll('.ag-header-cell-text')]
        .filter(header => header.scrollWidth > header.clientWidth + 1).map(header => header.textContent),
]"""


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_every_page(open_tab, gdsc_server, width, scheme):
    tab, faults = open_tab(gdsc_server.url, viewport={"width": width, "height": 900}, color_scheme=scheme), []
    page = tab.visit("jobs")
    for path in PAGES:
        tab.changing(
            functools.partial(
                page.evaluate, "address => macau.go(address)", f"{path}?{OPTIONS.get(path, '')}"
            )
        )
        expect(page.locator("#navigation [aria-current=page]")).to_have_count(1)
        expect(page.locator(".message")).to_have_count(int(path in EMPTY_AT_FIRST))
        # Plotly settles its margins after it first draws.
        page.wait_for_timeout(300)
        faults += [f"{path}: {label}" for label in page.evaluate(CUT_OFF)]
        faults += [
            f"{path}: {found['id']} at {found['nodes'][0]['html'][:200]}"
            for found in Axe().run(page).response["violations"]
            if found["impact"] in ("serious", "critical")
        ]
    assert not faults, "\n".join(faults)


def test_the_heatmap_is_read_by_keyboard_alone(demo_tab):
    page = demo_tab.visit("heatmap")

    def tab_to(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail("cannot be reached with Tab")

    tab_to(page.get_by_role("radio", name="Direct"))
    demo_tab.changing(lambda: page.keyboard.press("ArrowRight"))
    # Each list keeps the other's choice.
    for label, name in {"Target": "JAK2", "Pathway": "JAK-STAT"}.items():
        tab_to(page.get_by_role("textbox", name=label, exact=True))
        page.keyboard.type(name)
        expect(page.get_by_role("option", name=name)).to_be_visible()
        demo_tab.changing(lambda: page.keyboard.press("Enter"))
    expect(page.locator(".lead")).to_contain_text("JAK-STAT activity are more sensitive to JAK2 drugs")
    assert demo_tab.options["effect"] == "total"
