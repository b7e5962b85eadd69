"""One connection to a daemon: calls, their replies, and notifications."""

from __future__ import annotations

import os
import socket
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from .errors import CallTimeout, ConnectionLost, ToppleError
from .files import MOST_ROUNDS, SceneFiles
from .interrupts import HeldInterrupts
from .scene import Scene
from .transport import open_transport

REQUEST, REPLY, NOTIFICATION = range(3)


def _plain(value: object) -> object:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise TypeError(f"cannot send a {type(value).__name__} to the daemon")


def _deadline(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout


class Reply:
    """The coming answer to a call made with `Client.send`."""

    def __init__(self, client: Client, method: str) -> None:
        self._client = client
        self._method = method
        self._answer: list[Any] | None = None

    @property
    def done(self) -> bool:
        """Whether the answer has been read."""
        return self._answer is not None

    def result(self, timeout: float | None = None) -> Any:
        """Waits for the answer, by default as long as the client's `timeout`."""
        deadline = _deadline(self._client.timeout if timeout is None else timeout)
        while self._answer is None:
            self._client._read(deadline, f"the answer to {self._method}")
        error, result = self._answer
        if error is not None:
            raise ToppleError(error[0], error[1], result)
        return result


class Client:
    """A connection, for use from one thread. See `connect`."""

    def __init__(self, address: str, token: str | None, timeout: float | None, ca_file: str | None) -> None:
        self.address = address
        self.timeout = timeout
        self._transport = open_transport(address, timeout, ca_file)
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)
        self._received = 0
        self._has_unread = False  # whether the unpacker may hold a whole message
        self._last_id = 0
        self._waiting: dict[int, Reply] = {}
        self._notifications: dict[int | None, deque[tuple[str, dict[str, Any]]]] = defaultdict(deque)
        self._dropped: deque[tuple[str, int]] = deque()  # the scenes and ids of streams that are yet to be closed
        self._closed_streams: set[int] = set()
        try:
            self.hello: dict[str, Any] = self.call("server.hello", **({"token": token} if token else {}))
        except ToppleError:
            self.close()
            raise

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Makes a call and returns its result as the daemon sent it. NumPy arrays are taken as lists."""
        try:
            return self.send(method, **arguments).result()
        except KeyboardInterrupt:
            self._cancel(arguments.get("scene"))
            raise

    def send(self, method: str, /, **arguments: Any) -> Reply:
        """Starts a call without waiting, so that many can be in flight."""
        self._last_id = (self._last_id + 1) % (1 << 32)
        reply = Reply(self, method)
        self._write([REQUEST, self._last_id, method, [arguments]], reply)
        return reply

    def notify(self, method: str, /, **arguments: Any) -> None:
        """Makes a call that gets no reply, not even an error."""
        self._write([NOTIFICATION, method, [arguments]])

    def notification(self, stream: int | None = None, timeout: float | None = None) -> tuple[str, dict[str, Any]]:
        """Waits for the next `(method, arguments)` of a stream, or the next that belongs to none."""
        deadline = _deadline(self.timeout if timeout is None else timeout)
        while not self._notifications[stream]:
            self._read(deadline, "a notification")
        return self._notifications[stream].popleft()

    def notifications_until(self, reply: Reply) -> Iterator[tuple[str, dict[str, Any]]]:
        """The notifications that belong to no stream, until a call is answered."""
        queue = self._notifications[None]
        while queue or not reply.done:
            if queue:
                yield queue.popleft()
            else:
                self._read(_deadline(self.timeout), f"the answer to {reply._method}")

    def scene(self, name: str) -> Scene:
        """A handle on the scene of that name, which need not exist yet."""
        return Scene(self, name)

    def scenes(self) -> list[dict[str, Any]]:
        """Each scene's `name`, `step`, `playing` and `element_count`."""
        return list(self.call("scene.list")["scenes"])

    def load(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        replace: bool = False,
        animation: str | int | None = None,
    ) -> Scene:
        """Sends a scene file and the files that it names. The scene is paused, and named after the file by default."""
        file = Path(path)
        scene = self.scene(name or file.stem)
        sent = SceneFiles(file)
        clip = {} if animation is None else {"animation": animation}
        for rounds_left in reversed(range(MOST_ROUNDS)):
            try:
                scene.loaded = scene.call("scene.import", file=file.name, files=sent.files, replace=replace, **clip)
            except ToppleError as error:
                if not (rounds_left and sent.add_missing(error.details)):
                    raise
            else:
                replace = True  # the scene is ours now
                if not (rounds_left and sent.add_missing(scene.loaded)):
                    break
        return scene

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _cancel(self, scene: str | None) -> None:
        """Ends this connection's long calls to a scene."""
        if scene is not None:
            with suppress(ConnectionLost):
                self.notify("scene.cancel", scene=scene)

    def _close_dropped_streams(self) -> None:
        while self._dropped:
            scene, stream = self._dropped.popleft()
            self._closed_streams.add(stream)
            self._notifications.pop(stream, None)
            self._send(msgpack.packb([NOTIFICATION, "stream.close", [{"scene": scene, "stream": stream}]]))

    def _send(self, data: bytes) -> None:
        try:
            self._transport.send(data, self.timeout)
        except OSError as error:
            # Part of the message may have gone, so nothing more can follow it.
            self.close()
            raise ConnectionLost(f"cannot send to {self.address}: {error}") from error

    def _write(self, message: list[Any], reply: Reply | None = None) -> None:
        data = msgpack.packb(message, default=_plain)
        with HeldInterrupts(self.close):
            self._close_dropped_streams()
            self._send(data)
            if reply:
                self._waiting[message[1]] = reply

    def _read(self, deadline: float | None, awaited: str) -> None:
        """Takes in one message, or some bytes of one."""
        remaining = None if deadline is None else max(deadline - time.monotonic(), 1e-4)
        try:
            if not self._has_unread:
                self._transport.wait(remaining)
            with HeldInterrupts(self.close):
                if not self._has_unread:
                    data = self._transport.receive(remaining)
                    self._unpacker.feed(data)
                    self._received += len(data)
                message = next(self._unpacker, None)
                self._has_unread = message is not None and self._unpacker.tell() < self._received
                if message is not None:
                    self._dispatch(message)
                self._close_dropped_streams()
        except socket.timeout:
            raise CallTimeout(f"timed out waiting for {awaited}") from None
        except OSError as error:
            raise ConnectionLost(f"lost {self.address} while waiting for {awaited}: {error}") from error

    def _dispatch(self, message: Any) -> None:
        if not isinstance(message, list) or len(message) not in (3, 4):
            raise ConnectionLost(f"{self.address} does not speak MessagePack-RPC")
        if message[0] == NOTIFICATION:
            arguments = message[2][0]
            if arguments.get("stream") not in self._closed_streams:
                self._notifications[arguments.get("stream")].append((message[1], arguments))
        elif message[1] in self._waiting:
            self._waiting.pop(message[1])._answer = message[2:]
        elif message[2] is not None:
            # The daemon could not tell which call it was refusing: an oversized one, say.
            raise ToppleError(*message[2])


def connect(
    address: str | None = None, *, token: str | None = None, timeout: float | None = 60, ca_file: str | None = None
) -> Client:
    """Connects to `HOST:PORT`, `ws://...` or `wss://...`; by default to $TOPPLE_SERVER, else 127.0.0.1:7420.

    `timeout` bounds each wait in seconds (None: no bound). `ca_file` replaces the system's certificates for `wss://`.
    """
    return Client(address or os.environ.get("TOPPLE_SERVER") or "127.0.0.1:7420", token, timeout, ca_file)
