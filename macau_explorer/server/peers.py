"""Whether the other end of a loopback connection belongs to the account that runs this server."""

import ipaddress
import os
import socket
import struct
from collections import deque
from contextlib import suppress
from typing import Any

import psutil

_Address = tuple[Any, ...]

# From Linux's sock_diag(7) and linux/inet_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_ESTABLISHED = 4, 20, 1, 1
_ANY = 0xFFFFFFFF
_HEADER = struct.Struct("=IHH8x")  # Length, type and flags.
_QUESTION = struct.Struct("=BB2xI36sIII")  # Family, protocol, states, the two ends, interface and cookie.
_ENDS = struct.Struct("!HH16s16s")  # The socket's own port and its peer's, then their addresses.
_ANSWER = struct.Struct("=xB62xI4x")  # State and user id.

# A browser opens all its connections from one process, so that one is asked first.
_recent_clients: deque[int] = deque(maxlen=8)


def is_own(connection: socket.socket) -> bool:
    """Whether the server's own account has connected. If that cannot be told, the answer is no."""
    try:
        client, server = connection.getpeername(), connection.getsockname()
        try:
            own = _user_in_kernel_table(connection.family, client, server) == os.geteuid()
        except OSError:
            own = _held_by_own_process(client, server)
        # It raises if the connection was reset meanwhile, when another may have taken its addresses.
        connection.getpeername()
    except OSError:
        return False
    return own


def _user_in_kernel_table(family: int, client: _Address, server: _Address) -> int | None:
    """Linux looks the one socket up, whereas reading /proc/net/tcp slows down with every open socket."""
    if not hasattr(socket, "AF_NETLINK"):
        raise OSError("Only Linux has this table.")
    ends = _ENDS.pack(client[1], server[1], *(socket.inet_pton(family, end[0]) for end in (client, server)))
    question = _QUESTION.pack(family, socket.IPPROTO_TCP, _ANY, ends, 0, _ANY, _ANY)
    header = _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(1)
        kernel.connect((0, 0))
        kernel.send(header + question)
        reply = kernel.recv(8192)
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        raise OSError("The kernel lacks the socket, or the module that looks it up.")
    state, user = _ANSWER.unpack_from(reply, _HEADER.size)
    # A closed socket is listed as root's, and a listener on its port answers for one that is gone.
    return user if state == _TCP_ESTABLISHED else None


def _held_by_own_process(client: _Address, server: _Address) -> bool:
    """Without privileges, macOS lists only the sockets of the account's own processes."""
    wanted = _plain(client), _plain(server)
    for pid in dict.fromkeys([*_recent_clients.copy(), *psutil.pids()]):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.uids().effective == os.geteuid() and any(
                held.status == psutil.CONN_ESTABLISHED and (_plain(held.laddr), _plain(held.raddr)) == wanted
                for held in process.net_connections("tcp")
            ):
                if pid not in _recent_clients.copy():
                    _recent_clients.appendleft(pid)
                return True
    return False


def _plain(address: _Address) -> tuple[str, int]:
    """Java, for one, reaches 127.0.0.1 through an IPv6 socket, which calls it ::ffff:127.0.0.1."""
    host = ipaddress.ip_address(address[0])
    return str(getattr(host, "ipv4_mapped", None) or host), address[1]
