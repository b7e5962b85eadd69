"""A subscription to a scene's frames."""

from __future__ import annotations

import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .delta import DeltaDecoder
from .errors import ToppleError
from .state import State, read_objects

if TYPE_CHECKING:
    from .client import Client


@dataclass
class Frame(State):
    """A state, its number in the stream, and the `stream.change` messages and events that came before it."""

    frame: int
    changes: list[dict[str, Any]]
    events: list[dict[str, Any]]


class Stream:
    """An iterator over frames. It ends when the daemon closes the stream, and `closed` then holds the reason.

    One that nothing refers to any more is closed.
    """

    def __init__(self, client: Client, scene: str, arguments: dict[str, Any]) -> None:
        self._client = client
        self._scene = scene
        self._acknowledge = "window" in arguments
        self._changes: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []
        self._decoder = DeltaDecoder()
        self.closed: str | None = None
        self.id: int = client.call("stream.open", scene=scene, **arguments)["stream"]
        # The collector may run on any thread and in mid-message, so the client closes the stream when it is next used.
        self._when_dropped = weakref.finalize(self, client._dropped.append, (scene, self.id))

    def next_frame(self, timeout: float | None = None) -> Frame | None:
        """The next frame, or None once closed. A scene that stays paused for the timeout raises CallTimeout."""
        while self.closed is None:
            method, message = self._client.notification(self.id, timeout)
            if method == "stream.frame":
                return self._frame(message)
            if method == "stream.change":
                self._changes.append(message)
            elif method == "stream.events":
                self._events += message["events"]
            elif method == "stream.closed":
                self.closed = message["reason"]
        return None

    def set(self, **filters: Any) -> None:
        """Changes the rate or the filters."""
        self._client.call("stream.set", scene=self._scene, stream=self.id, **filters)
        self._acknowledge |= "window" in filters

    def close(self) -> None:
        self._when_dropped.detach()
        if self.closed is None:
            self.closed = "closed by the client"
            # The scene or the connection may have gone first, and the stream with it.
            with suppress(ToppleError):
                self._client.call("stream.close", scene=self._scene, stream=self.id)
        self._client._notifications.pop(self.id, None)

    def _frame(self, message: dict[str, Any]) -> Frame:
        if "data" in message:
            objects = self._decoder.decode(message["key"], message["data"])
        else:
            objects = read_objects(message["objects"])
        if self._acknowledge:
            self._client.notify("stream.ack", scene=self._scene, stream=self.id, frame=message["frame"])
        frame = Frame(message["step"], message["time"], objects, message["frame"], self._changes, self._events)
        self._changes, self._events = [], []
        return frame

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
