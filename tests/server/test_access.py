import gzip
import re
import time
from urllib.parse import quote, urljoin, urlsplit

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from macau_explorer.app import create_app
from macau_explorer.server import access, bundles, connections, credentials, serving, sessions

PASSWORD = "pässword 1"


@pytest.fixture
def client_for(monkeypatch):
    def build(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(f"MACAU_{name.upper()}", value)
        client = create_app().server.test_client()
        # It stands for the account that runs the server.
        client.environ_base[connections.IS_OWN] = lambda: True
        return client

    return build


@pytest.fixture
def locked(client_for):
    return client_for(password=PASSWORD)


def sign_in(client, password=PASSWORD, path="/login", **options):
    return client.post(path, data={"password": password}, **options)


def is_in(client, **options):
    return client.get("/_dash-layout", **options).status_code == 200


@pytest.mark.parametrize("prefix", ["/", "/lab/macau/"])
def test_every_route_needs_the_password_but_health_and_the_login_page(client_for, prefix):
    client = client_for(password=PASSWORD, url_prefix=prefix)
    answered = set()
    for rule in client.application.url_map.iter_rules():
        path = re.sub("<[^>]+>", "x", rule.rule)
        for method in rule.methods:
            answer = client.open(path, method=method)
            if answer.status_code != 401 and not (answer.location or "").startswith(f"{prefix}login"):
                answered.add(path)
    assert answered == {f"{prefix}health", f"{prefix}login"}
    for asset in re.findall(r'(?:href|src)="([^"]+)"', client.get(f"{prefix}login").text):
        with client.get(asset) as answer:
            assert answer.status_code == 200
    assert client.get(f"{prefix}assets/base.js").status_code == 401


@pytest.mark.parametrize("prefix", ["/", "/macau/"])
@pytest.mark.parametrize("view", ["", "heatmap?target=A%26B&target=PI3K%CE%B1&x=1%2B1,a:b%20c%25"])
def test_a_shared_link_leads_through_the_login_to_the_same_view(client_for, prefix, view):
    client = client_for(password=PASSWORD, url_prefix=prefix)
    login = client.get(prefix + view).location
    assert sign_in(client, "wrong", login).status_code == 401
    assert sign_in(client, path=login).location == prefix + view
    assert client.get(prefix + view).status_code == 200


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("/\\\t\r\n .:@%a[é", max_size=6))
@example("//")
@example("\\")
@example("\t/")
@example("https://")
def test_the_login_leads_nowhere_else(locked, start):
    onward = sign_in(locked, path=f"/login?next={quote(start)}other.example").location
    assert not re.search(r"[\\\s]", onward)
    assert urlsplit(urljoin("http://localhost/login", onward)).netloc == "localhost"


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_tls(locked):
    plain = sign_in(locked).headers["Set-Cookie"]
    assert ("HttpOnly" in plain, "SameSite=Lax" in plain, "Secure" in plain) == (True, True, False)
    assert "Secure" in sign_in(locked, headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]


def test_a_session_outlives_a_restart_but_not_its_time_or_its_password(client_for, locked, monkeypatch):
    name, value = sign_in(locked).headers["Set-Cookie"].partition(";")[0].split("=")

    def opens(client):
        client.set_cookie(name, value)
        return is_in(client)

    assert opens(client_for(password=PASSWORD))
    assert not opens(client_for(password="changed"))
    later = time.time() + sessions.SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert not opens(client_for(password=PASSWORD))


def test_two_instances_share_neither_a_cookies_name_nor_its_value(client_for, locked, tmp_path):
    first = sign_in(locked).headers["Set-Cookie"].partition(";")[0].split("=")
    other = client_for(home=str(tmp_path / "other"))
    second = sign_in(other).headers["Set-Cookie"].partition(";")[0].split("=")
    other.set_cookie(second[0], first[1])
    assert first[0] != second[0]
    assert not is_in(other)


def test_wrong_passwords_lock_out_their_sender_for_a_minute_and_no_one_else(locked, monkeypatch):
    def attempt(client, password):
        return sign_in(locked, password, headers={"X-Forwarded-For": client})

    assert [attempt("a", "wrong").status_code for _ in range(11)] == [401] * 10 + [429]
    assert "Too many wrong passwords" in attempt("a", PASSWORD).text
    assert attempt("b", PASSWORD).status_code == 303
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert attempt("a", PASSWORD).status_code == 303


def test_forged_addresses_do_not_lift_the_limit_or_end_sessions(locked):
    sign_in(locked)
    codes = [sign_in(locked, "wrong", headers={"X-Forwarded-For": str(n)}).status_code for n in range(50)]
    assert codes == [401] * 40 + [429] * 10
    assert is_in(locked)


@pytest.mark.parametrize(
    ("environment", "served", "refused"),
    [
        ({}, ["localhost:8050", "127.0.0.1", "[::1]:8050"], ["lab.example", "127.0.0.1.other.example"]),
        (
            {"allowed_hosts": "https://Lab.example/, b.example:80"},
            ["lab.example:81", "b.example"],
            ["c.example"],
        ),
        ({"password": PASSWORD}, ["lab.example", "192.0.2.1:8050"], []),
        ({"password": PASSWORD, "allowed_hosts": "lab.example"}, ["lab.example", "localhost"], ["c.example"]),
    ],
)
def test_host_names(client_for, environment, served, refused):
    client = client_for(**environment)
    answers = {host: client.get("/login", headers={"Host": host}) for host in served + refused}
    assert [host for host, answer in answers.items() if answer.status_code == 403] == refused
    assert all("MACAU_ALLOWED_HOSTS" in answers[host].text for host in refused)


@pytest.mark.parametrize(
    ("headers", "served"),
    [
        ({"Host": "lab.example:8050", "Origin": "http://lab.example:8050"}, True),
        ({"Host": "lab.example", "Origin": "https://lab.example"}, True),
        ({"Host": "lab.example", "Origin": "http://lab.example:8080"}, True),
        ({"Origin": "http://lab.example", "X-Forwarded-Host": "lab.example"}, True),
        ({"Origin": "https://lab.example", "Sec-Fetch-Site": "same-origin"}, True),
        ({"Host": "lab.example:8050", "Origin": "http://lab.example:8888"}, False),
        ({"Origin": "http://other.example"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://["}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, False),
    ],
)
def test_only_the_servers_own_pages_may_post(locked, headers, served):
    assert sign_in(locked, headers=headers).status_code == (303 if served else 403)


def test_other_sites_may_link_to_a_view_but_neither_frame_nor_fetch_it(client_for):
    client = client_for()
    answers = {
        use: client.get("/heatmap", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use})
        for use in ("document", "iframe", "script", "image", "empty")
    }
    assert [use for use, answer in answers.items() if answer.status_code != 403] == ["document"]
    assert "frame-ancestors 'none'" in answers["document"].headers["Content-Security-Policy"]


def test_without_a_password_other_machines_are_refused_under_any_wsgi_server(client_for):
    assert not is_in(client_for(), environ_base={"REMOTE_ADDR": "192.0.2.1"})


def test_where_the_account_cannot_be_told_everyone_signs_in():
    client = create_app().server.test_client()
    assert not is_in(client)
    assert sign_in(client, "").status_code == 401
    sign_in(client, credentials.password_file().read_text())
    assert is_in(client)


def test_a_proxy_does_not_open_a_server_without_a_password_by_accident(client_for):
    proxied = {"X-Forwarded-For": "127.0.0.1, 192.0.2.1"}
    assert "Set MACAU_PASSWORD" in client_for().get("/", headers=proxied).text
    announced = client_for(allowed_hosts="lab.example")
    assert not is_in(announced)
    sign_in(announced, credentials.password_file().read_text(), headers=proxied)
    assert is_in(announced, headers=proxied)


@pytest.mark.parametrize("prefix", ["/", "/macau/"])
def test_signing_out_ends_one_session_for_good(client_for, prefix):
    leaving, staying = (client_for(password=PASSWORD, url_prefix=prefix) for _ in range(2))
    name, value = sign_in(leaving, path=f"{prefix}login").headers["Set-Cookie"].partition(";")[0].split("=")
    sign_in(staying, path=f"{prefix}login")
    assert leaving.post(f"{prefix}logout", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert leaving.get(prefix).status_code == 200
    # The second time stands for a tab that was left open.
    assert [leaving.post(f"{prefix}logout").location for _ in range(2)] == [f"{prefix}login"] * 2
    assert leaving.get_cookie(name, path=prefix) is None
    restarted = client_for()
    restarted.set_cookie(name, value)
    assert [client.get(prefix).status_code for client in (leaving, restarted, staying)] == [302, 302, 200]


def test_only_those_who_signed_in_can_sign_out(client_for):
    with client_for() as client:
        assert (is_in(client), access.can_sign_out()) == (True, False)
        sign_in(client, credentials.password_file().read_text())
        assert (is_in(client), access.can_sign_out()) == (True, True)


def test_only_on_loopback_is_anyone_spared_the_password(caplog, monkeypatch):
    caplog.set_level("INFO")
    [generated] = {serving.password_for(host) for host in ("0.0.0.0", "::", "192.0.2.1")}
    assert [serving.password_for(host) for host in ("127.0.0.1", "::1", "localhost")] == [""] * 3
    assert len(generated) > 20
    assert caplog.text.count(generated) == 1
    assert credentials.password_file().stat().st_mode & 0o077 == 0
    credentials.password_file().unlink()
    assert serving.password_for("0.0.0.0") != generated
    monkeypatch.setenv("MACAU_PASSWORD", PASSWORD)
    assert {serving.password_for(host) for host in ("127.0.0.1", "0.0.0.0")} == {PASSWORD}


def test_callbacks_are_bounded(client_for):
    post = client_for().post
    assert post("/_dash-update-component", json={"padding": "x" * 5_000_000}).status_code == 413
    packed = gzip.compress(b" " * 5_000_000)
    assert (
        post("/_dash-update-component", data=packed, headers={"Content-Encoding": "gzip"}).status_code == 415
    )


def test_bundles_are_compressed_and_cached_and_data_is_not_cached(client_for):
    client = client_for()
    bundle = re.search(r'src="([^"]*dash_renderer[^"]*)"', client.get("/").text)[1]
    plain, packed = client.get(bundle), client.get(bundle, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data
    assert packed.cache_control.max_age > 10**7
    assert client.get("/_dash-layout").cache_control.no_store


def test_a_page_announces_its_largest_script_and_no_visitor_waits_for_compression(client_for, monkeypatch):
    client = client_for()
    bundles.compress_ahead(client.application)
    monkeypatch.setattr("flask_compress.flask_compress._compress_data", lambda *_: pytest.fail("Too late."))
    for page, script in (("/", "async-community.js"), ("/heatmap", "plotly.min.js")):
        announced = re.match(r"<(.*)>; rel=preload", client.get(page).headers["Link"])[1]
        assert announced.endswith(script)
        assert client.get(announced, headers={"Accept-Encoding": "gzip"}).content_encoding == "gzip"


def test_each_answer_is_compressed_from_its_own_content_and_downloads_are_not(client_for):
    client, accepting = client_for(), {"Accept-Encoding": "gzip"}
    bundles = re.findall(
        r'src="([^"]*_dash-component-suites[^"]*(?:dash_renderer|dash_mantine_components\.v)[^"]*)"',
        client.get("/").text,
    )
    assert len(bundles) > 1
    for address in [*bundles, "/_dash-dependencies", *bundles]:
        assert gzip.decompress(client.get(address, headers=accepting).data) == client.get(address).data
    with client.get("/examples/response.csv", headers=accepting) as download:
        assert download.status_code == 200
        assert download.content_encoding is None


def test_a_compressed_bundle_with_no_version_is_not_sent_twice(client_for):
    client, accepting = client_for(), {"Accept-Encoding": "gzip"}
    address = "/_dash-component-suites/dash/dcc/async-graph.js"
    client.get("/")
    first = client.get(address, headers=accepting)
    assert first.content_encoding == "gzip"
    assert (
        client.get(address, headers=accepting | {"If-None-Match": first.headers["ETag"]}).status_code == 304
    )
