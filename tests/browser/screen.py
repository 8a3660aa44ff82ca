"""What a page shows, read from the screen, and checked against its link and its downloads."""

import io
import time

import pandas as pd
import pytest

_SHOWN = """() => {
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const texts = (selector, within) => all(selector, within).map(element => element.textContent);
    const words = element => {
        const copy = element.cloneNode(true);
        all('.ag-root-wrapper, .js-plotly-plot, style, .job, #job-list', copy).forEach(part => part.remove());
        return copy.textContent;
    };
    const byPanel = (selector, read) =>
        Object.fromEntries(all(selector).map(part => [part.closest('section').id, read(part)]));
    const inOrder = (parts, index) => parts.sort((a, b) => a.getAttribute(index) - b.getAttribute(index));
    return {
        address: location.href,
        title: document.title,
        text: all('#heading, #controls, #content > *').map(words),
        values: all('#page input').filter(input => !input.closest('.grid'))
            .map(input => input.type === 'radio' ? input.checked : input.value),
        links: all('#content a[href]').filter(a => !a.closest('.grid, #job-list')).map(a => a.href),
        figures: byPanel('.js-plotly-plot', plot => JSON.stringify([
            plot.data.map(({x, y, z, text, customdata}) => [x, y, z, text, customdata]),
            texts('.annotation-text, .heatmap-label, [class^=g-][class$=title]', plot).filter(Boolean).sort(),
        ])),
        tables: byPanel('.grid', grid => ({
            headers: inOrder(all('.ag-header-cell', grid), 'aria-colindex').map(cell => cell.textContent.trim()),
            rows: inOrder(all('.ag-row', grid).filter(row => row.querySelector('.ag-cell')), 'row-index')
                .slice(0, 12).map(row => texts('.ag-cell', row)),
        })),
    };
}"""
_SECONDS_TO_PAINT = 10


def check_against_link(tab):
    """The page equals a fresh load of its address, and each of its tables equals its CSV."""
    fresh = tab.beside
    fresh.problems.clear()
    visited = None
    while True:
        # On a busy machine, the last choice can reach the address after the page has seemed settled.
        if (address := tab.settle().url) != visited:
            visited = address
            fresh.visit(address.removeprefix(tab.url))
            deadline = time.monotonic() + _SECONDS_TO_PAINT
        clicked, loaded = tab.page.evaluate(_SHOWN), fresh.page.evaluate(_SHOWN)
        # Figures and tables paint a moment after the page is drawn.
        painted = all(table["rows"] for table in clicked["tables"].values())
        if (clicked == loaded and painted) or time.monotonic() > deadline:
            break
        tab.page.wait_for_timeout(100)
    problems = list(fresh.problems)
    fresh.park()
    for part in loaded:
        assert clicked[part] == loaded[part], f"The {part} of {tab.page.url}"
    assert problems == []
    for panel, table in clicked["tables"].items():
        _check_against_csv(tab, panel, table)


def _check_against_csv(tab, panel, table):
    address = tab.page.locator(f"#{panel} .downloads a[download]").evaluate("link => link.href")
    download = io.BytesIO(tab.page.request.get(address).body())
    written = pd.read_csv(download, dtype=str, keep_default_na=False, nrows=12)[table["headers"]]
    assert len(table["rows"]) == len(written)
    for shown_row, written_row in zip(table["rows"], written.to_numpy(), strict=True):
        for shown, value in zip(shown_row, written_row, strict=True):
            # The CSV has a dot where a cell has a line break.
            if shown not in (value, value.replace(" · ", "")):
                assert float(shown.replace("−", "-")) == _rounded_as(shown, float(value)), (panel, shown_row)


def _rounded_as(shown, value):
    digits, _, exponent = shown.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return pytest.approx(value, abs=0.51 * last_place)
