"""What both clients do with a connection, without any input or output: calls, replies and notifications."""

from __future__ import annotations

import math
import os
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from .errors import ConnectionLost, ToppleError
from .files import MOST_ROUNDS, SceneFiles
from .operation import operation
from .scene import SceneCalls

REQUEST, REPLY, NOTIFICATION = range(3)
Notification = tuple[str, dict[str, Any]]


def _plain(value: object) -> object:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise TypeError(f"cannot send a {type(value).__name__} to the daemon")


def default_address(address: str | None) -> str:
    return address or os.environ.get("TOPPLE_SERVER") or "127.0.0.1:7420"


class PendingReply:
    def __init__(self, client: Connection, method: str) -> None:
        self._client = client
        self._method = method
        self._id = 0
        self._answer: list[Any] | None = None
        self._on_result: Callable[[Any], None] | None = None  # as soon as it is read

    @property
    def done(self) -> bool:
        """Whether the answer has been read."""
        return self._answer is not None

    async def _result(self, timeout: float | None = None) -> Any:
        deadline = self._client._deadline(timeout)
        while self._answer is None:
            await self._client._wait(deadline, f"the answer to {self._method}", self)
        error, result = self._answer
        if error is not None:
            raise ToppleError(error[0], error[1], result)
        return result

    @operation
    async def result(self, timeout: float | None = None) -> Any:
        """Waits for the answer, by default as long as the client's `timeout`."""
        return await self._result(timeout)


class Connection(ABC):
    def __init__(self, address: str, timeout: float | None) -> None:
        self.address = address
        self.timeout = timeout
        self.hello: dict[str, Any] = {}
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)
        self._last_id = 0
        self.sequence = 0  # of the last input
        self._jumped = -math.inf  # when a stream last told of a reset or a seek
        self._waiting: dict[int, PendingReply] = {}
        self._notifications: dict[int | None, deque[Notification]] = defaultdict(deque)
        self._dropped: deque[tuple[str, int]] = deque()  # the scenes and ids of streams that are yet to be closed
        self._closed_streams: set[int] = set()

    @abstractmethod
    def send(self, method: str, /, **arguments: Any) -> PendingReply:
        """Starts a call without waiting, so that many can be in flight."""

    @abstractmethod
    def scene(self, name: str | None = None) -> SceneCalls:
        """A handle on the scene of that name, which need not exist yet; by default, that of the invitation."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _send(self, data: bytes) -> None: ...

    @abstractmethod
    async def _wait(self, deadline: float | None, awaited: str, *subjects: PendingReply | int | None) -> None:
        """Waits until something may have come for a subject: a reply, a stream's id, or None for no stream."""

    @abstractmethod
    def _interrupted(self, method: str, scene: str | None, cause: BaseException) -> None:
        """Nobody waits for that call any more."""

    @operation
    async def call(self, method: str, /, **arguments: Any) -> Any:
        """Makes a call and returns its result as the daemon sent it. NumPy arrays are taken as lists."""
        return await self._call(method, **arguments)

    def notify(self, method: str, /, **arguments: Any) -> None:
        """Makes a call that gets no reply, not even an error."""
        self._write(msgpack.packb([NOTIFICATION, method, [arguments]], default=_plain))

    @operation
    async def notification(self, stream: int | None = None, timeout: float | None = None) -> Notification:
        """Waits for the next `(method, arguments)` of a stream, or the next that belongs to none."""
        return await self._notification(stream, timeout)

    @operation
    async def scenes(self) -> list[dict[str, Any]]:
        """Each scene's `name`, `step`, `playing`, `speed`, `held` and `element_count`."""
        return list((await self._call("scene.list"))["scenes"])

    async def _greet(self, token: str | None, name: str | None) -> None:
        try:
            given = {key: value for key, value in (("token", token), ("name", name)) if value}
            self.hello = await self._call("server.hello", **given)
            self.sequence = self.hello.get("sequence", 0)
        except BaseException:
            self.close()
            raise

    async def _call(self, method: str, /, **arguments: Any) -> Any:
        try:
            return await self.send(method, **arguments)._result()
        except BaseException as cause:
            self._interrupted(method, arguments.get("scene"), cause)
            raise

    async def _call_in_turn(self, *calls: tuple[str, dict[str, Any]]) -> Any:
        """Sends calls to one scene together. Gives the last one's result, or raises the first error."""
        replies = [PendingReply(self, method) for method, _ in calls]
        try:
            self._write(
                b"".join([self._pack_request(*each) for each in zip(replies, [call[1] for call in calls])]), *replies
            )
            deadline, last = self._deadline(None), replies[-1]
            while last._answer is None:
                await self._wait(deadline, f"the answer to {last._method}", last)
            for reply in replies[:-1]:
                if reply._answer is None or reply._answer[0] is not None:
                    await reply._result()
            return await last._result()
        except BaseException as cause:
            self._interrupted(calls[-1][0], calls[-1][1].get("scene"), cause)
            raise

    async def _notification(self, stream: int | None, timeout: float | None) -> Notification:
        deadline = self._deadline(timeout)
        while not self._notifications[stream]:
            await self._wait(deadline, "a notification", stream)
        return self._notifications[stream].popleft()

    async def _notification_before(self, reply: PendingReply) -> Notification | None:
        """The next that belongs to no stream; None once the call is answered."""
        queue = self._notifications[None]
        while not queue and not reply.done:
            await self._wait(self._deadline(None), f"the answer to {reply._method}", reply, None)
        return queue.popleft() if queue else None

    async def _load(self, scene: SceneCalls, file: Path, replace: bool, animation: str | int | None) -> None:
        sent = SceneFiles(file)
        clip = {} if animation is None else {"animation": animation}
        for rounds_left in reversed(range(MOST_ROUNDS)):
            try:
                scene.loaded = await scene._call(
                    "scene.import", file=file.name, files=sent.files, replace=replace, **clip
                )
            except ToppleError as error:
                if not (rounds_left and sent.add_missing(error.details)):
                    raise
            else:
                replace = True  # the scene is ours now
                if not (rounds_left and sent.add_missing(scene.loaded)):
                    break

    def _scene_name(self, name: str | None) -> str:
        if name is None and "scene" not in self.hello:
            raise ToppleError("invalid_argument", "name the scene: this connection has no invitation to one")
        return str(self.hello["scene"]) if name is None else name

    def _deadline(self, timeout: float | None) -> float | None:
        timeout = self.timeout if timeout is None else timeout
        return None if timeout is None else time.monotonic() + timeout

    def _cancel(self, scene: str | None) -> None:
        """Ends this connection's long calls to a scene."""
        if scene is not None:
            with suppress(ConnectionLost):
                self.notify("scene.cancel", scene=scene)

    def _request(self, reply: PendingReply, arguments: dict[str, Any]) -> None:
        self._write(self._pack_request(reply, arguments), reply)

    def _pack_request(self, reply: PendingReply, arguments: dict[str, Any]) -> bytes:
        reply._id = self._last_id = (self._last_id + 1) % (1 << 32)
        data: bytes = msgpack.packb([REQUEST, reply._id, reply._method, [arguments]], default=_plain)
        return data

    def _write(self, data: bytes, *replies: PendingReply) -> None:
        self._close_dropped_streams()
        self._send(data)
        for reply in replies:
            self._waiting[reply._id] = reply

    def _forget_stream(self, stream: int, reason: str) -> None:
        self._notifications.pop(stream, None)

    def _close_dropped_streams(self) -> None:
        while self._dropped:
            scene, stream = self._dropped.popleft()
            self._closed_streams.add(stream)
            self._notifications.pop(stream, None)
            self._send(msgpack.packb([NOTIFICATION, "stream.close", [{"scene": scene, "stream": stream}]]))

    def _dispatch(self, message: Any) -> PendingReply | int | None:
        """Files a message, and gives its subject."""
        if not isinstance(message, list) or len(message) not in (3, 4):
            raise ConnectionLost(f"{self.address} does not speak MessagePack-RPC")
        if message[0] == NOTIFICATION:
            arguments = message[2][0]
            stream: int | None = arguments.get("stream")
            if arguments.get("jumped"):
                self._jumped = time.monotonic()
            if stream not in self._closed_streams:
                self._notifications[stream].append((message[1], arguments))
            return stream
        reply = self._waiting.pop(message[1], None)
        if reply:
            reply._answer = message[2:]
            if reply._on_result and message[2] is None:
                reply._on_result(message[3])
        elif message[2] is not None:
            # The daemon could not tell which call it was refusing: an oversized one, say.
            raise ToppleError(*message[2])
        return reply
