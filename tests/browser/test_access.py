"""Signing in, other sites' pages, and the manual's nginx configuration."""

import re
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.servers import free_port, running_server, wait_until

PASSWORD = "correct horse"
VIEW = "heatmap?dataset=demo&tissue=skin&sweeps=100"
MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"


@pytest.fixture(scope="module")
def locked_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locked")
    with running_server(
        folder / "home", mirror=folder / "nothing", MACAU_PASSWORD=PASSWORD, MACAU_URL_PREFIX="/macau/"
    ) as server:
        yield server


@pytest.fixture(scope="module")
def proxy(locked_server, tmp_path_factory, unavailable):
    """The app's address behind nginx, with TLS and a host name. Chromium resolves *.localhost by itself."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not nginx or not shutil.which("openssl"):
        unavailable("needs nginx and openssl")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab.localhost -keyout key.pem -out certificate.pem"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for documented, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/lab": str(folder),
        "127.0.0.1:8050": urlsplit(locked_server.url).netloc,
    }.items():
        block = block.replace(documented, here)
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {block} }}"
    )

    def listens():
        assert process.poll() is None
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(listens)
            yield f"https://lab.localhost:{port}/macau/"
        finally:
            process.terminate()


@pytest.fixture
def other_site(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://localhost:{site.server_port}/"
        site.shutdown()


def sign_in(tab, password=PASSWORD):
    tab.page.get_by_label("Password").fill(password)
    tab.page.get_by_role("button", name="Sign in").click()


def signed_in(open_tab, url, address):
    tab = open_tab(url, ignore_https_errors=True)
    tab.page.goto(url + address)
    sign_in(tab)
    tab.settle()
    return tab


def test_a_link_copied_behind_nginx_leads_a_colleague_through_the_login_to_the_same_view(open_tab, proxy):
    tab = signed_in(open_tab, proxy, VIEW)
    tab.pick("Tissue", "Colon")
    tab.page.get_by_role("button", name="Copy link").click()
    link = wait_until(lambda: tab.page.evaluate("navigator.clipboard.readText()"), 10)
    assert link.startswith(f"{proxy}heatmap?dataset=demo&tissue=colon")
    [cookie] = tab.page.context.cookies()
    assert (cookie["secure"], cookie["path"]) == (True, "/macau/")

    colleague = signed_in(open_tab, proxy, link.removeprefix(proxy))
    assert colleague.page.url == link
    panel = tab.page.locator("[id^=panel-]").first.get_attribute("id").removeprefix("panel-")
    assert colleague.traces(panel) == tab.traces(panel)
    assert colleague.download(panel, "CSV").read_bytes() == tab.download(panel, "CSV").read_bytes()
    assert colleague.download(panel, "PNG").read_bytes().startswith(b"\x89PNG")


def test_a_screen_is_uploaded_and_imported_behind_nginx(open_tab, proxy, demo, tmp_path):
    tab = signed_in(open_tab, proxy, "data")
    for role in ("response", "targets", "pathways"):
        slot = tab.page.locator(f"[data-role={role}]")
        with tab.page.expect_download() as example:
            slot.get_by_text("Example").click()
        # Blank lines take it past nginx's default limit of 1 MB.
        (tmp_path / f"{role}.csv").write_bytes(Path(example.value.path()).read_bytes() + b"\n" * 2**20)
        with tab.page.expect_file_chooser() as chooser:
            slot.get_by_role("button", name="Choose a file").click()
        chooser.value.set_files(tmp_path / f"{role}.csv")
        expect(slot).to_contain_text(f"{role}.csv")
    tab.page.get_by_role("button", name="Read the files").click()
    tab.page.locator("#import-name").fill("ours")
    tab.page.get_by_role("button", name="Import", exact=True).click()
    expect(tab.page.get_by_text("Imported ours").locator("..")).to_contain_text(
        f"{len(demo.dataset.drugs)} drugs"
    )


def test_an_ended_session_leads_to_the_login_and_back(open_tab, locked_server):
    tab = signed_in(open_tab, locked_server.url, VIEW)
    tab.page.context.clear_cookies()
    tab.page.get_by_role("link", name="Jobs", exact=True).click()
    sign_in(tab, "wrong")
    expect(tab.page.get_by_role("alert")).to_have_text("That is not the password.")
    sign_in(tab)
    assert tab.settle().url == f"{locked_server.url}jobs"
    tab.forgive("status of 401")


def test_signing_out_leads_to_the_login_and_is_offered_only_to_those_signed_in(
    open_tab, locked_server, demo_tab
):
    tab = signed_in(open_tab, locked_server.url, "data")
    tab.page.get_by_role("button", name="Sign out").click()
    expect(tab.page.get_by_label("Password")).to_be_visible()
    tab.page.goto(f"{locked_server.url}data")
    expect(tab.page.get_by_label("Password")).to_be_visible()
    expect(demo_tab.visit("data").get_by_role("button", name="Sign out")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_login_page_has_the_apps_theme(open_tab, locked_server, scheme):
    tab = open_tab(locked_server.url, color_scheme=scheme)
    tab.page.goto(f"{locked_server.url}jobs")
    colours = "() => ['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])"
    at_login = tab.page.evaluate(colours)
    sign_in(tab)
    assert tab.settle().evaluate(colours) == at_login


def test_another_sites_page_can_only_link_to_the_app(open_tab, offline_server, other_site, tmp_path):
    app = offline_server.url
    (tmp_path / "index.html").write_text(
        f'<a href="{app}jobs">Jobs</a> <iframe src="{app}{VIEW}"></iframe> <img src="{app}assets/logo.svg">'
        f'<form method="post" action="{app}_dash-update-component"><button>Send</button></form>'
    )
    tab = open_tab(app)
    tab.page.goto(other_site)
    assert tab.page.evaluate("document.images[0].naturalWidth") == 0
    assert tab.page.frames[1].locator("#react-entry-point").count() == 0
    tab.page.get_by_role("button", name="Send").click()
    expect(tab.page.locator("body")).to_contain_text("Requests from other sites are refused")
    tab.page.goto(other_site)
    tab.page.get_by_role("link", name="Jobs").click()
    expect(tab.settle().get_by_role("heading", level=1)).to_have_text("Jobs")
    # The console reports each refusal.
    tab.problems.clear()
