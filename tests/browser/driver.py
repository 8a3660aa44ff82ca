"""Using the app as a person does."""

import functools
import html
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.servers import wait_until

_SETTLED = """() => document.querySelector('#content > *') && !('loading' in document.body.dataset)
    && ![...document.querySelectorAll('#content h2')].some(heading => heading.textContent === 'Computing')
    && [...document.querySelectorAll('[role=img]')].every(figure => !figure.ariaLabel?.includes('CSV')
        || figure.querySelector('.main-svg .cartesianlayer .subplot'))
    && [...document.querySelectorAll('.grid')].every(grid => grid.querySelector('.ag-header-cell'))"""
# Under the app's own wrapper of fetch, as a slow network is.
_DELAYS = """
    const send = window.fetch;
    window.replyDelay = 0;
    window.fetch = async (...request) => {
        const delay = window.replyDelay, response = await send(...request);
        await new Promise(resolve => setTimeout(resolve, delay));
        return response;
    };"""


class Tab:
    def __init__(self, context, url):
        self.url, self.problems = url, []
        self.page = context.new_page()
        self.page.set_default_timeout(90_000)
        self.page.add_init_script(f"{{{_DELAYS}}}")
        self.page.on("console", lambda said: said.type == "error" and self.problems.append(said.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._check_origin)

    def _check_origin(self, request):
        asked = urlsplit(request.url)
        if asked.scheme not in ("data", "blob") and asked.netloc != urlsplit(self.url).netloc:
            self.problems.append(f"outside request: {request.url}")

    @functools.cached_property
    def beside(self):
        """A second tab of the same browser."""
        return Tab(self.page.context, self.url)

    def park(self):
        """Leave the app, for a page of the same site that runs nothing."""
        self.page.goto(f"{self.url}assets/logo.svg")

    def reset(self, viewport):
        """As a new tab is, but for its caches and its history."""
        context = self.page.context
        context.set_offline(False)
        for routed in (self.page, context):
            routed.unroute_all(behavior="ignoreErrors")
        self.park()
        self.page.evaluate("localStorage.clear(), sessionStorage.clear()")
        self.page.set_viewport_size(viewport)
        self.page.set_default_timeout(90_000)
        context.clear_cookies()
        self.problems.clear()

    def forgive(self, text):
        """For the console's reports of a fault that the test has caused."""
        self.problems[:] = [problem for problem in self.problems if text not in problem]

    def visit(self, address):
        self.page.goto(self.url + address)
        return self.settle()

    def settle(self):
        """Wait until the page is drawn, and any results that it needs are computed."""
        self.page.wait_for_function(_SETTLED)
        return self.page

    def delay_replies(self, milliseconds):
        self.page.evaluate("delay => { window.replyDelay = delay }", milliseconds)

    def changing(self, action):
        """Do something that changes the URL, and wait for the new view."""
        before = self.page.url
        action()
        self.page.wait_for_function("before => location.href !== before", arg=before)
        return self.settle()

    def pick(self, label, option):
        """Choose from the list with this label."""
        box = self.page.get_by_role("textbox", name=label, exact=True, include_hidden=True)
        if box.evaluate("box => Boolean(box.closest('details:not([open])'))"):
            self.page.locator(".more summary", has_text="More options").click()
        box.click(force=True)
        if box.is_editable():
            box.fill(option)
        return self.changing(self.page.get_by_role("option", name=option).first.click)

    def choose(self, label, option):
        """Choose among the alternatives that are all in sight."""
        group = self.page.get_by_role("radiogroup", name=label, exact=True)
        return self.changing(group.get_by_text(option, exact=True).click)

    def follow(self, name):
        return self.changing(self.page.get_by_role("link", name=name, exact=True).first.click)

    def click_cell(self, panel, row, column):
        """Plotly reports a click only for the cell that its tooltip is on, so aim first, as a person does."""
        trace, plot = self.traces(panel)[0], self.page.locator(f"#panel-{panel}")

        def aimed():
            area = plot.locator(".nsewdrag")
            box = area.bounding_box()
            x = box["width"] * (trace["x"].index(column) + 0.5) / len(trace["x"])
            y = box["height"] * (trace["y"].index(row) + 0.5) / len(trace["y"])
            area.hover(position={"x": x, "y": y}, force=True)
            self.page.wait_for_timeout(150)
            return plot.locator(".hovertext", has_text=html.unescape(f"{row} · {column}")).count()

        wait_until(aimed, 30)
        self.page.mouse.down()
        return self.changing(self.page.mouse.up)

    def download(self, panel, kind):
        with self.page.expect_download() as started:
            self.page.locator(f"#panel-{panel} .downloads").get_by_text(kind, exact=True).click()
        return Path(started.value.path())

    def traces(self, panel):
        return self.page.locator(f"#panel-{panel} .js-plotly-plot").evaluate("plot => plot.data")

    @property
    def options(self):
        return {name: ",".join(values) for name, values in parse_qs(urlsplit(self.page.url).query).items()}
