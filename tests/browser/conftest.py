"""A real server and a real Chromium. Any console error or outside request fails the test."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Tab
from tests.servers import running_server

expect.set_options(timeout=60_000)
# The shell draws no window, and so takes a third less time.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_CONTEXT = {"viewport": {"width": 1366, "height": 900}, "permissions": ["clipboard-read", "clipboard-write"]}


@pytest.fixture(scope="package")
def browser(unavailable):
    with sync_playwright() as playwright:
        found = (shutil.which(name) for name in _BROWSERS)
        path = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(path).exists():
            unavailable("needs Chromium: put one on PATH, or run `playwright install chromium`")
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.fixture(scope="package")
def offline_server(tmp_path_factory):
    """As on a machine with no network: only the simulated screens."""
    with running_server(
        tmp_path_factory.mktemp("offline"), mirror=tmp_path_factory.mktemp("nothing")
    ) as server:
        yield server


@pytest.fixture(scope="package")
def gdsc_server(gdsc_home, mirror_folder):
    with running_server(gdsc_home, mirror=mirror_folder) as server:
        yield server


@pytest.fixture
def open_tab(browser):
    """Call with a server's URL, and any options of a Playwright context."""
    tabs = []

    def opened(url, **options):
        tabs.append(Tab(browser.new_context(**_CONTEXT | options), url))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture(scope="package")
def kept_tabs():
    """By server. A page loads in less than half the time in a tab that has compiled the scripts before."""
    return {}


def _lent(browser, kept_tabs, url):
    if url not in kept_tabs:
        kept_tabs[url] = Tab(browser.new_context(**_CONTEXT), url)
    yield (tab := kept_tabs[url])
    problems = list(tab.problems)
    tab.reset(_CONTEXT["viewport"])
    assert problems == []


@pytest.fixture
def demo_tab(browser, kept_tabs, offline_server):
    yield from _lent(browser, kept_tabs, offline_server.url)


@pytest.fixture
def gdsc_tab(browser, kept_tabs, gdsc_server):
    yield from _lent(browser, kept_tabs, gdsc_server.url)
