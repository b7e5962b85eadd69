"""Finds the daemon: a private one that ends with Blender, or one at an address."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import topple

from ..problems import Problem

CONNECT_SECONDS = 10
DYING_SECONDS = 5
# A deforming mesh is sent as its points in every frame.
PRIVATE_FLAGS = ("--max-message", "1G", "--log-level", "warning")

_lock = threading.Lock()
_private: dict[str, topple.Daemon] = {}  # by program


@dataclass(frozen=True)
class Target:
    address: str
    token: str = field(repr=False)
    program: str
    online: bool  # Blender's Allow Online Access


def is_local(address: str) -> bool:
    try:
        host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _private_daemon(chosen: str) -> topple.Daemon:
    wanted = os.path.join(chosen, "toppled") if os.path.isdir(chosen) else chosen
    program = shutil.which(wanted or os.path.join(os.environ.get("TOPPLE_BIN", ""), "toppled"))
    if program is None:
        missing = f"There is no program at {wanted}" if wanted else "Topple's daemon, toppled, is not on this machine"
        raise Problem(f"{missing}. Install it, or give its place or a daemon's address in the add-on's preferences")
    with _lock:
        if program in _private and _private[program].process.poll() is not None:
            _private.pop(program).stop()
        if program not in _private:
            _private[program] = topple.Daemon(*PRIVATE_FLAGS, program=program)
        return _private[program]


def _connect_private(chosen: str) -> topple.Client:
    daemon = _private_daemon(chosen)
    try:
        return topple.connect(str(daemon.address), timeout=CONNECT_SECONDS)
    except topple.ConnectionLost:
        # One that is dying counts as running until its last thread has ended.
        with contextlib.suppress(subprocess.TimeoutExpired):
            daemon.process.wait(DYING_SECONDS)
        return topple.connect(str(_private_daemon(chosen).address), timeout=CONNECT_SECONDS)


def connect(target: Target) -> topple.Client:
    """It may wait, so it is not for Blender's own thread."""
    if not target.address:
        return _connect_private(target.program)
    if not target.online and not is_local(target.address):
        raise Problem(f"To reach {target.address}, turn on Allow Online Access in Preferences > System > Network")
    # The viewer's address is the one that people have at hand.
    address = "ws" + target.address[4:] if target.address.startswith(("http://", "https://")) else target.address
    client = topple.connect(address, token=target.token or None, timeout=CONNECT_SECONDS)
    if client.hello["role"] != "full":
        client.close()
        raise Problem(f"The daemon at {target.address} wants its full token, in the add-on's preferences")
    return client


def stop_private() -> None:
    with _lock:
        while _private:
            _private.popitem()[1].stop(timeout=2)
