"""A seeded random walk over each page's controls, rows and figures, checked against fresh loads.

MACAU_WALK="30 1 gdsc" takes 30 steps with seed 1 on GDSC, on every page.
"""

import os
import random

import pytest
from playwright.sync_api import Error as NoSuchElement

from macau_explorer.pages import PAGES
from tests.browser.screen import check_against_link

STEPS, SEED, DATASET = os.environ.get("MACAU_WALK", "3 0 demo").split()
STEPS_BETWEEN_CHECKS = 3
STARTS = {
    "compare": "dataset=demo",
    "search": "q=mek",
    "stratify": "targets=AKT1&targets=MTOR",
    "synergy": "threshold=0.3",
}
# Unless MACAU_WALK is set. These have few controls, share them with another page, or have click tests of their own.
SKIPPED = (
    "findings", "search", "target", "feature", "lines", "literature", "predicted-pairs", "screen", "data", "curves",
    "saved", "jobs",
)  # fmt: skip
# These would make the server compute for minutes.
COSTLY = ("Chains", "Sweeps")


def change_a_choice(page, rng):
    unchosen = page.locator("#page .mantine-SegmentedControl-control:not(:has(:checked)) label")
    rng.choice(unchosen.filter(visible=True).all()).click()


def pick_from_a_list(page, rng):
    lists = page.locator("#page :is(.mantine-Select-root, .mantine-MultiSelect-root)").filter(visible=True)
    for label in COSTLY:
        lists = lists.filter(has_not_text=label)
    rng.choice(lists.all()).locator(".mantine-Input-section[data-position=right]").click(force=True)
    page.wait_for_timeout(100)
    if options := page.get_by_role("option").all()[:8]:
        rng.choice(options).click()
    page.keyboard.press("Escape")


def remove_a_name(page, rng):
    rng.choice(page.locator("#page .mantine-Pill-remove").filter(visible=True).all()).click()


def type_a_number(page, rng):
    box = rng.choice(page.locator("#page .mantine-NumberInput-input").filter(visible=True).all())
    box.fill(rng.choice(["0.5", "0.8"] if "." in box.input_value() else ["2", "3"]))
    box.press("Enter")


def click_a_row(page, rng):
    rng.choice(page.locator(".ag-row a, .listing a:not([download])").all()[:10]).click()


def click_a_figure(page, rng):
    area = rng.choice(page.locator(".js-plotly-plot:has(.hm) .nsewdrag, .js-plotly-plot .point").all()[:20])
    area.scroll_into_view_if_needed()
    box = area.bounding_box() or {"width": 0, "height": 0}
    area.hover(position={"x": box["width"] * rng.random(), "y": box["height"] * rng.random()}, force=True)
    page.wait_for_timeout(150)
    page.mouse.down()
    page.mouse.up()


def go_back(page, _rng):
    # A tab that an earlier test had would go back out of the app.
    if not page.evaluate("navigation.entries()[navigation.currentEntry.index - 1]?.sameDocument"):
        raise IndexError
    page.evaluate("history.back()")


MOVES = [
    change_a_choice,
    pick_from_a_list,
    remove_a_name,
    type_a_number,
    click_a_row,
    click_a_figure,
    go_back,
]
WEIGHTS = [4, 5, 1, 1, 2, 2, 1]


def make_a_move(page, rng):
    """Returns its name. A page may offer none of a kind, and a slow reply may take one away."""
    for move in rng.choices(MOVES, WEIGHTS, k=20):
        page.set_default_timeout(3000)
        try:
            move(page, rng)
        except (IndexError, NoSuchElement):
            continue
        finally:
            page.set_default_timeout(90_000)
        return move.__name__
    return None


@pytest.mark.parametrize(
    "path", [path for path in PAGES if "MACAU_WALK" in os.environ or path not in SKIPPED]
)
def test_a_page_after_clicks_equals_its_link(request, path):
    tab = request.getfixturevalue(f"{DATASET}_tab")
    rng = random.Random(f"{path} {SEED}")
    page = tab.visit(f"{path}?{STARTS.get(path, '')}")
    page.evaluate("document.querySelectorAll('.more').forEach(folded => { folded.open = true })")
    for step in range(int(STEPS)):
        slow = step % STEPS_BETWEEN_CHECKS > 0
        tab.delay_replies(rng.randrange(200, 700) if slow else 0)
        if not (move := make_a_move(page, rng)):
            tab.settle()
            continue
        print(move, page.url)
        if not slow:
            tab.settle()
        if (step + 1) % STEPS_BETWEEN_CHECKS == 0:
            check_against_link(tab)
