"""On loopback the account that started the server just opens it, and the machine's other accounts sign in."""

import os
import shutil
import socket
import struct
import subprocess
from contextlib import contextmanager

import pytest
import requests

from macau_explorer.server import peers
from tests.servers import running_server

OTHER_UID = 54321
# Where the server listens, and where its client connects.
ADDRESSES = [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    with running_server(folder / "home", mirror=folder / "nothing") as started:
        yield started


@pytest.fixture
def other_account(unavailable):
    try:
        subprocess.run(["true"], user=OTHER_UID, cwd="/", check=True)
    except OSError:
        unavailable("needs the right to run a process as another user, which root has")
    return OTHER_UID


@pytest.fixture
def curl(unavailable):
    if not shutil.which("curl"):
        unavailable("needs curl")

    def run(*arguments, user=None):
        command = ["curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "\n%{http_code}"]
        done = subprocess.run([*command, *arguments], user=user, cwd="/", capture_output=True, check=True)
        return int(done.stdout.splitlines()[-1])

    return run


def test_the_owner_needs_no_password_even_for_a_large_upload(server, curl):
    assert curl(f"{server.url}_dash-layout") == 200
    assert requests.put(f"{server.url}uploads/{'0' * 24}/response", data=bytes(2**20)).ok
    assert 2**20 in [path.stat().st_size for path in (server.home / "uploads").rglob("*")]


def test_another_account_signs_in_with_the_password_in_the_home(server, curl, other_account):
    assert curl(f"{server.url}_dash-layout", user=other_account) == 401
    assert curl(f"{server.url}data", user=other_account) == 302
    password = (server.home / "access/password").read_text().strip()
    # An empty cookie makes curl keep those that it is sent.
    sign_in = ["--cookie", "", "--location", "--data", f"password={password}"]
    assert curl(*sign_in, f"{server.url}login?next=_dash-layout", user=other_account) == 200
    assert password not in server.log.read_text()


@pytest.mark.parametrize(
    "mark",
    [
        ["--header", "X-Forwarded-For: 127.0.0.1"],
        ["--header", "X-Forwarded-Proto: https"],
        ["--header", "X-Real-IP: 127.0.0.1"],
        ["--header", "Forwarded: for=127.0.0.1"],
        ["--header", "Via: 1.1 proxy"],
        ["--http1.0"],
    ],
)
def test_a_proxy_of_the_owners_does_not_make_its_visitors_the_owner(server, curl, mark):
    assert curl(*mark, f"{server.url}_dash-layout") == 401


@pytest.fixture(params=["the kernel's table", "the account's processes"])
def either_way(request, monkeypatch):
    if request.param == "the account's processes":
        monkeypatch.delattr(socket, "AF_NETLINK", raising=False)


def family_of(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET


@contextmanager
def listening(host):
    try:
        listener = socket.create_server((host, 0), family=family_of(host))
    except OSError:
        pytest.skip(f"this machine has no address {host}")
    with listener:
        listener.settimeout(30)
        yield listener


@contextmanager
def connected(host, target):
    with listening(host) as listener, socket.create_connection((target, listener.getsockname()[1])) as client:
        accepted, _ = listener.accept()
        with accepted:
            yield client, accepted


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(("host", "target"), ADDRESSES)
def test_a_connection_is_the_owners_only_while_the_owner_holds_it(host, target):
    with connected(host, target) as (client, accepted):
        assert peers.is_own(accepted)
        client.close()
        # The kernel lists what remains of a closed socket as root's.
        assert not peers.is_own(accepted)


@pytest.mark.usefixtures("either_way")
def test_a_listener_on_the_port_of_a_vanished_client_is_not_taken_for_it():
    with connected("127.0.0.1", "127.0.0.1") as (client, accepted):
        address = client.getsockname()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        with socket.create_server(address):
            assert not peers.is_own(accepted)


@pytest.mark.usefixtures("either_way", "curl")
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
@pytest.mark.parametrize("own", [True, False])
def test_another_process_is_judged_by_its_account(host, own, request):
    user = os.geteuid() if own else request.getfixturevalue("other_account")
    with listening(host) as listener:
        address = f"[{host}]" if ":" in host else host
        command = [
            "curl",
            "--disable",
            "--silent",
            "--noproxy",
            "*",
            f"{address}:{listener.getsockname()[1]}",
        ]
        with subprocess.Popen(command, user=user, cwd="/"), listener.accept()[0] as accepted:
            assert peers.is_own(accepted) == own
