"""The blocking client's socket."""

from __future__ import annotations

import socket
import ssl
from contextlib import suppress

from .errors import ConnectionLost
from .framing import Endpoint


class Transport:
    """Once it is made, its methods raise OSError, and socket.timeout when the time is up."""

    def __init__(self, address: str, timeout: float | None, ca_file: str | None) -> None:
        endpoint = Endpoint(address)
        self._framing = endpoint.framing()
        try:
            tls = endpoint.tls(ca_file)
            self._socket = socket.create_connection((endpoint.host, endpoint.port), timeout)
            try:
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if tls:
                    self._socket = tls.wrap_socket(self._socket, server_hostname=endpoint.host)
                self._send_due()
                while not self._framing.is_ready:
                    self.receive(timeout)
            except BaseException:
                self.close()
                raise
        except OSError as error:
            raise ConnectionLost(f"cannot connect to {address}: {error}") from error

    def send(self, data: bytes, timeout: float | None) -> None:
        self._set_timeout(timeout)
        self._socket.sendall(self._framing.wrap(data))

    def wait(self, timeout: float | None) -> None:
        """Waits until there is something to receive, and takes none of it, so that an interrupt loses nothing."""
        self._framing.check_open()
        self._set_timeout(timeout)
        if not (isinstance(self._socket, ssl.SSLSocket) and self._socket.pending()):
            socket.socket.recv(self._socket, 1, socket.MSG_PEEK)

    def receive(self, timeout: float | None) -> bytes:
        self._set_timeout(timeout)
        data = self._socket.recv(1 << 18)
        if not data:
            raise ConnectionError("the daemon closed the connection")
        data = self._framing.unwrap(data)
        # The answer to a close may find the other end gone, which must not hide the reason.
        with suppress(ConnectionError):
            self._send_due()
        return data

    def close(self) -> None:
        self._socket.close()

    def _set_timeout(self, timeout: float | None) -> None:
        """Setting it is a system call, so one that is within a millisecond is left as it is."""
        now = self._socket.gettimeout()
        if now != timeout and (now is None or timeout is None or abs(now - timeout) > 1e-3):
            self._socket.settimeout(timeout)

    def _send_due(self) -> None:
        if due := self._framing.due():
            self._socket.sendall(due)
