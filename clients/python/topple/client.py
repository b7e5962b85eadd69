"""The blocking client."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .connection import Connection, Notification, PendingReply, default_address
from .errors import CallTimeout, ConnectionLost
from .interrupts import HeldInterrupts
from .objects import ObjectCalls
from .operation import Blocking
from .scene import Batch, SceneCalls
from .stream import Frame, Subscription
from .transport import Transport


class Reply(Blocking, PendingReply):
    """The coming answer to a call made with `Client.send`."""


class SceneObject(Blocking, ObjectCalls):
    """A handle on an object by name, from `scene["name"]`."""

    scene: Scene


class Stream(Blocking, Subscription):
    """An iterator over frames. It ends when the daemon closes the stream, and `closed` then holds the reason.

    One that nothing refers to any more is closed.
    """

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Frame:
        frame = self.next_frame()
        if frame is None:
            raise StopIteration
        return frame

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Scene(Blocking, SceneCalls):
    """A handle on a scene by name, from `client.scene("name")`."""

    client: Client

    def __getitem__(self, name: str) -> SceneObject:
        return SceneObject(self, name)

    @contextmanager
    def batch(self, **arguments: Any) -> Iterator[Batch]:
        """Gathers the edits in the block, and applies them at its end, all or none. Inside, they return `{}`."""
        with self._gather() as batch:
            yield batch
        self._run(self._apply(batch, arguments))

    def send_input(self, action: str, /, *, at: int | None = None, **arguments: Any) -> Reply:
        """As `input`, without waiting for the answer."""
        return self.client.send("player.input", **self._next_input(action, at, arguments))

    def stream(self, **arguments: Any) -> Stream:
        stream = Stream(self.client, self.name, arguments)
        self._run(stream._open())
        return stream

    def fork(self, to: str, **arguments: Any) -> Scene:
        self.call("scene.fork", to=to, **arguments)
        return self.client.scene(to)


class Client(Blocking, Connection):
    """A connection, for use from one thread. See `connect`."""

    def __init__(
        self, address: str, token: str | None, timeout: float | None, ca_file: str | None, name: str | None = None
    ) -> None:
        super().__init__(address, timeout)
        self._transport = Transport(address, timeout, ca_file)
        self._received = 0
        self._has_unread = False  # whether the unpacker may hold a whole message
        self._run(self._greet(token, name))

    def send(self, method: str, /, **arguments: Any) -> Reply:
        reply = Reply(self, method)
        self._request(reply, arguments)
        return reply

    def notifications_until(self, reply: Reply) -> Iterator[Notification]:
        """The notifications that belong to no stream, until a call is answered."""
        while notification := self._run(self._notification_before(reply)):
            yield notification

    def scene(self, name: str | None = None) -> Scene:
        return Scene(self, self._scene_name(name))

    def load(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        replace: bool = False,
        animation: str | int | None = None,
    ) -> Scene:
        """Sends a scene file and the files that it names. The scene is paused, and named after the file by default."""
        scene = self.scene(name or Path(path).stem)
        self._run(self._load(scene, Path(path), replace, animation))
        return scene

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _interrupted(self, method: str, scene: str | None, cause: BaseException) -> None:
        if isinstance(cause, KeyboardInterrupt):
            self._cancel(scene)

    def _send(self, data: bytes) -> None:
        try:
            self._transport.send(data, self.timeout)
        except OSError as error:
            # Part of the message may have gone, so nothing more can follow it.
            self.close()
            raise ConnectionLost(f"cannot send to {self.address}: {error}") from error

    def _write(self, data: bytes, *replies: PendingReply) -> None:
        with HeldInterrupts(self.close):
            super()._write(data, *replies)

    async def _wait(self, deadline: float | None, awaited: str, *subjects: PendingReply | int | None) -> None:
        """Takes in some bytes, and the messages that they complete up to the first about a subject."""
        remaining = None if deadline is None else max(deadline - time.monotonic(), 1e-4)
        try:
            if not self._has_unread:
                self._transport.wait(remaining)
            with HeldInterrupts(self.close):
                if not self._has_unread:
                    data = self._transport.receive(remaining)
                    self._unpacker.feed(data)
                    self._received += len(data)
                while True:
                    message = next(self._unpacker, None)
                    self._has_unread = message is not None and self._unpacker.tell() < self._received
                    if message is None or self._dispatch(message) in subjects or not self._has_unread:
                        break
                self._close_dropped_streams()
        except socket.timeout:
            raise CallTimeout(f"timed out waiting for {awaited}") from None
        except OSError as error:
            raise ConnectionLost(f"lost {self.address} while waiting for {awaited}: {error}") from error


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    timeout: float | None = 60,
    ca_file: str | None = None,
    name: str | None = None,
) -> Client:
    """Connects to `HOST:PORT`, `ws://...` or `wss://...`; by default to $TOPPLE_SERVER, else 127.0.0.1:7420.

    `timeout` bounds each wait in seconds (None: no bound). `ca_file` replaces the system's certificates for `wss://`.
    `name` is what others in a scene know this connection by, unless the token is an invitation.
    """
    return Client(default_address(address), token, timeout, ca_file, name)
