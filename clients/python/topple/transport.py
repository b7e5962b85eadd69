"""Byte pipes to a daemon: raw TCP, and WebSocket with or without TLS."""

from __future__ import annotations

import socket
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from .errors import ConnectionLost, ToppleError

DEFAULT_PORTS = {"tcp": 7420, "ws": 80, "wss": 443}


class Transport:
    """A raw connection. Its methods raise OSError, and socket.timeout when the time is up."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def send(self, data: bytes, timeout: float | None) -> None:
        self._socket.settimeout(timeout)
        self._socket.sendall(data)

    def wait(self, timeout: float | None) -> None:
        """Waits until there is something to receive, and takes none of it, so that an interrupt loses nothing."""
        self._socket.settimeout(timeout)
        if not (isinstance(self._socket, ssl.SSLSocket) and self._socket.pending()):
            socket.socket.recv(self._socket, 1, socket.MSG_PEEK)

    def receive(self, timeout: float | None) -> bytes:
        self._socket.settimeout(timeout)
        data = self._socket.recv(1 << 18)
        if not data:
            raise ConnectionError("the daemon closed the connection")
        return data

    def close(self) -> None:
        self._socket.close()


class WebSocketTransport(Transport):
    """Carries the same bytes in binary messages, on the I/O-free layer of the websockets package."""

    def __init__(self, connection: socket.socket, url: str, timeout: float | None) -> None:
        super().__init__(connection)
        try:
            import websockets.client
            import websockets.uri
        except ImportError as error:
            raise ConnectionLost(f"{url} needs the websockets package: pip install websockets") from error
        # The class was renamed in websockets 11.
        names = vars(websockets.client)
        protocol = names.get("ClientProtocol") or names["ClientConnection"]
        self._protocol = protocol(websockets.uri.parse_uri(url), max_size=None)
        self._protocol.send_request(self._protocol.connect())
        self._flush(timeout)
        while not self._protocol.events_received() and not self._protocol.handshake_exc:
            self._protocol.receive_data(super().receive(timeout))
        if self._protocol.handshake_exc:
            raise ConnectionError(str(self._protocol.handshake_exc))

    def _flush(self, timeout: float | None) -> None:
        for data in self._protocol.data_to_send():
            super().send(data, timeout)

    def _check_open(self) -> None:
        if self._protocol.close_rcvd:
            raise ConnectionError(f"the daemon closed the connection: {self._protocol.close_rcvd}")

    def wait(self, timeout: float | None) -> None:
        self._check_open()
        super().wait(timeout)

    def send(self, data: bytes, timeout: float | None) -> None:
        self._check_open()
        self._protocol.send_binary(data)
        self._flush(timeout)

    def receive(self, timeout: float | None) -> bytes:
        self._protocol.receive_data(super().receive(timeout))
        # The answer to a close may find the other end gone, which must not hide the reason.
        with suppress(ConnectionError):
            self._flush(timeout)
        frames = self._protocol.events_received()
        return b"".join(frame.data for frame in frames if frame.opcode.name in ("BINARY", "CONT"))


def open_transport(address: str, timeout: float | None, ca_file: str | None) -> Transport:
    """Connects to `HOST:PORT`, or to a `ws://` or `wss://` URL, whose path defaults to `/ws`."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        port = parts.port or DEFAULT_PORTS[parts.scheme]
    except (KeyError, ValueError):
        raise ToppleError("invalid_argument", f'"{address}" is not HOST:PORT, ws://... or wss://...') from None
    connection = None
    try:
        connection = socket.create_connection((parts.hostname, port), timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if parts.scheme == "tcp":
            return Transport(connection)
        if parts.scheme == "wss":
            context = ssl.create_default_context(cafile=ca_file)
            connection = context.wrap_socket(connection, server_hostname=parts.hostname)
        path = parts.path if parts.path.strip("/") else "/ws"
        return WebSocketTransport(connection, parts._replace(path=path).geturl(), timeout)
    except OSError as error:
        if connection:
            connection.close()
        raise ConnectionLost(f"cannot connect to {address}: {error}") from error
