"""The calls on one scene. Keyword arguments and results are those of the protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .clock import Clock
from .errors import ToppleError
from .operation import operation
from .state import Channels, State, read_state

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .connection import Connection

Result = dict[str, Any]

LARGEST_PIECE = 512 << 10  # of a save; a daemon whose budget is used up still takes this much


def _freedoms(result: Result) -> Channels:
    return {"coordinate": np.frombuffer(result["coordinate"], "<f4"), "rate": np.frombuffer(result["rate"], "<f4")}


@dataclass
class Batch:
    """The edits gathered by `Scene.batch`; after the block, also the `step` they were made at and their `results`."""

    calls: list[dict[str, Any]] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    step: int | None = None
    late: bool = False  # with `at`: that step had passed
    _is_open: bool = field(default=True, repr=False)


# The batches that this thread or task is gathering.
_gathering: ContextVar[tuple[tuple[SceneCalls, Batch], ...]] = ContextVar("gathering", default=())


class SceneCalls:
    """What the scenes of both clients share."""

    def __init__(self, client: Connection, name: str) -> None:
        self.client = client
        self.name = name
        self.loaded: Result = {}  # the result of `Client.load`, with its `warnings` and `missing_files`
        self.export_warnings: list[str] = []  # of the last `export`
        self.invite_warnings: list[str] = []  # of the last `invite`

    @property
    def _batch(self) -> Batch | None:
        # A task that was started within a block may outlast it.
        for scene, batch in _gathering.get():
            if scene is self and batch._is_open:
                return batch
        return None

    @contextmanager
    def _gather(self) -> Iterator[Batch]:
        if outer := self._batch:
            yield outer
            return
        batch = Batch()
        token = _gathering.set((*_gathering.get(), (self, batch)))
        try:
            yield batch
        finally:
            batch._is_open = False
            _gathering.reset(token)

    async def _apply(self, batch: Batch, arguments: dict[str, Any]) -> None:
        if not batch._is_open:
            result = await self._call("scene.batch", calls=batch.calls, **arguments)
            batch.step, batch.results = result["step"], result.get("results", [])
            batch.late = result.get("late", False)

    async def _call(self, method: str, /, **arguments: Any) -> Result:
        if batch := self._batch:
            batch.calls.append({"method": method, "arguments": arguments})
            return {}
        result: Result = await self.client._call(method, scene=self.name, **arguments)
        return result

    @operation
    async def call(self, method: str, /, **arguments: Any) -> Result:
        """Any call on this scene, with the result as the daemon sent it."""
        return await self._call(method, **arguments)

    @operation
    async def create(self, /, document: dict[str, Any] | None = None, **arguments: Any) -> Result:
        return await self._call("scene.create", document=document or {}, **arguments)

    @operation
    async def delete(self) -> Result:
        return await self._call("scene.delete")

    @operation
    async def get(self, /, **arguments: Any) -> dict[str, Any]:
        """The self-contained document, with all edits."""
        return dict((await self._call("scene.get", **arguments))["document"])

    @operation
    async def set(self, /, **settings: Any) -> Result:
        return await self._call("scene.set", settings=settings)

    @operation
    async def add(self, /, *objects: dict[str, Any], **arguments: Any) -> Result:
        return await self._call("object.add", objects=objects, **arguments)

    @operation
    async def add_mesh(self, /, name: str, mesh: dict[str, Any], **arguments: Any) -> Result:
        return await self._call("mesh.add", name=name, mesh=mesh, **arguments)

    @operation
    async def objects(self) -> list[dict[str, Any]]:
        """Each object's `name`, `type` and `element_count`."""
        return list((await self._call("object.list"))["objects"])

    @operation
    async def play(self, /, **arguments: Any) -> Result:
        return await self._call("scene.play", **arguments)

    @operation
    async def pause(self, /, **arguments: Any) -> Result:
        return await self._call("scene.pause", **arguments)

    @operation
    async def cancel(self) -> Result:
        """Ends this connection's long calls to the scene, as started by `Client.send`."""
        return await self._call("scene.cancel")

    @operation
    async def step(self, /, count: int | None = None, **arguments: Any) -> Result:
        """Takes steps at full speed: by default one, or with `until` as many as that takes.

        The result's `state` and `states`, if asked for, are State objects.
        """
        result = await self._call("scene.step", count=count, **arguments)
        if "state" in result:
            result["state"] = read_state(result["state"])
        if "states" in result:
            result["states"] = [read_state(state) for state in result["states"]]
        return result

    @operation
    async def state(self, /, **arguments: Any) -> State:
        return read_state(await self._call("scene.state", **arguments))

    @operation
    async def reset(self) -> Result:
        return await self._call("scene.reset")

    @operation
    async def drive(self, /, joints: list[str], **arguments: Any) -> Result:
        """Sets the motors of many joints: `position`, `speed` or `effort`, each with a value for each joint."""
        return await self._call("joint.drive", joints=joints, **arguments)

    @operation
    async def read_joints(self, joints: list[str]) -> Channels:
        """The `coordinate` and `rate` of many joints, each as one array of float32."""
        return _freedoms(await self._call("joint.read", joints=joints, encoding="packed"))

    @operation
    async def control(
        self, /, joints: list[str], *, read: list[str] | None = None, steps: int = 1, **settings: ArrayLike
    ) -> Channels:
        """`drive`, `step` and `read_joints` in one round trip. It reads the joints that it drives, or those in `read`.

        The settings go as float32. If they are refused, the steps are still taken, and then the error is raised.
        """
        if self._batch:
            raise ToppleError("invalid_argument", "control takes steps, so it cannot stand in a batch")
        packed = {name: np.asarray(values, "<f4").tobytes() for name, values in settings.items()}
        result = await self.client._call_in_turn(
            ("joint.drive", {"scene": self.name, "joints": joints, **packed}),
            ("scene.step", {"scene": self.name, "count": steps}),
            ("joint.read", {"scene": self.name, "joints": joints if read is None else read, "encoding": "packed"}),
        )
        return _freedoms(result)

    @operation
    async def set_initial_state(self, /, **arguments: Any) -> Result:
        return await self._call("scene.set_initial_state", **arguments)

    @operation
    async def clear_initial_state(self, /, **arguments: Any) -> Result:
        return await self._call("scene.clear_initial_state", **arguments)

    @operation
    async def events(self, /, **arguments: Any) -> Result:
        return await self._call("scene.events", **arguments)

    @operation
    async def hash(self) -> str:
        return str((await self._call("scene.hash"))["hash"])

    @operation
    async def stats(self) -> Result:
        return await self._call("scene.stats")

    @operation
    async def seek(self, step: int) -> Result:
        return await self._call("scene.seek", step=step)

    @operation
    async def save(self, /, **arguments: Any) -> bytes:
        return bytes((await self._call("scene.save", **arguments))["data"])

    @operation
    async def restore(self, /, data: bytes, **arguments: Any) -> Result:
        """Makes the scene from what `save` gave, which is sent in pieces if it is large."""
        piece = min(LARGEST_PIECE, self.client.hello["max_message"] // 2)
        if len(data) <= piece:
            return await self._call("scene.restore", data=data, **arguments)
        return await self._restore_in_pieces(data, piece, arguments)

    async def _restore_in_pieces(self, data: bytes, piece: int, arguments: dict[str, Any]) -> Result:
        for start in range(0, len(data), piece):
            await self.client._call("server.upload", data=data[start : start + piece], byte_offset=start)
        return await self._call("scene.restore", uploaded=True, **arguments)

    @operation
    async def bake(self, /, steps: int, progress: Callable[[Result], None] | None = None, **arguments: Any) -> Result:
        """Bakes the cache, passing each `cache.progress` to `progress`. The timeout counts from the last of them."""
        reply = self.client.send("cache.bake", scene=self.name, steps=steps, **arguments)
        try:
            while notification := await self.client._notification_before(reply):
                if progress and notification[0] == "cache.progress":
                    progress(notification[1])
        except BaseException as cause:
            self.client._interrupted("cache.bake", self.name, cause)
            raise
        return dict(await reply._result())

    @operation
    async def cache_state(self, /, step: int, **arguments: Any) -> State:
        return read_state(await self._call("cache.state", step=step, **arguments))

    @operation
    async def export(self, /, format: str, **arguments: Any) -> bytes:
        """The whole baked file, as `glb`, `usda`, `usdz`, `pc2` or `csv`. It sets `export_warnings`."""
        data = bytearray()
        self.export_warnings = []
        while True:
            piece = await self._call("cache.export", format=format, byte_offset=len(data), **arguments)
            self.export_warnings += piece.get("warnings", [])
            data += piece["data"]
            if len(data) >= piece["size"]:
                return bytes(data)

    @operation
    async def clear_cache(self) -> Result:
        return await self._call("cache.clear")

    @operation
    async def ray(self, /, rays: list[dict[str, Any]], **arguments: Any) -> list[dict[str, Any] | None]:
        return list((await self._call("query.ray", rays=rays, **arguments))["hits"])

    @operation
    async def overlap(self, /, shape: dict[str, Any], position: Any, **arguments: Any) -> list[dict[str, Any]]:
        return list((await self._call("query.overlap", shape=shape, position=position, **arguments))["hits"])

    @operation
    async def sweep(self, /, shape: dict[str, Any], start: Any, end: Any, **arguments: Any) -> dict[str, Any] | None:
        """The first hit of a shape that moves from `start` to `end`, or None."""
        way = {"from": start, "to": end}
        hit: dict[str, Any] | None = (await self._call("query.sweep", shape=shape, **way, **arguments))["hit"]
        return hit

    @operation
    async def invite(self, player: str, /, **arguments: Any) -> str:
        """A token that opens this scene to one player. It sets `invite_warnings`."""
        result = await self._call("player.invite", player=player, **arguments)
        self.invite_warnings = result.get("warnings", [])
        return str(result["token"])

    @operation
    async def remove_player(self, player: str) -> Result:
        return await self._call("player.remove", player=player)

    @operation
    async def players(self) -> list[dict[str, Any]]:
        """Each one's `name`, `role`, `connected`, `round_trip` and `user`."""
        return list((await self._call("player.list"))["players"])

    @operation
    async def set_user(self, user: Any) -> Result:
        """Replaces this connection's own `user`, which the others see."""
        return await self._call("player.set", user=user)

    @operation
    async def send_message(self, data: Any, to: str | None = None) -> Result:
        return await self._call("player.send", data=data, to=to)

    def _next_input(self, action: str, at: int | None, arguments: dict[str, Any]) -> dict[str, Any]:
        self.client.sequence += 1
        return {
            "scene": self.name,
            "action": action,
            "arguments": arguments,
            "sequence": self.client.sequence,
            "at": at,
        }

    @operation
    async def input(self, action: str, /, *, at: int | None = None, **arguments: Any) -> Result:
        """Runs one of the invitation's actions. Gives its `sequence`, its `step`, and whether it was `late`."""

        async def send() -> Result:
            given = self._next_input(action, at, arguments)
            return {**await self.client._call("player.input", **given), "sequence": given["sequence"]}

        try:
            return await send()
        except ToppleError as error:
            if error.code != "already_exists":
                raise
        # Another connection of the invitation has sent inputs meanwhile.
        taken = (await self.client._call("server.hello"))["sequence"]
        self.client.sequence = max(self.client.sequence, taken)
        return await send()

    @operation
    async def later(self, seconds: float, calls: list[dict[str, Any]]) -> Result:
        """Makes those edits, each a `method` and its `arguments`, after that much of the scene's time."""
        return await self._call("scene.later", seconds=seconds, calls=calls)

    @operation
    async def clock(self) -> Clock:
        """An estimate of the scene's time, which keeps itself up to date."""
        clock = Clock(self.client, self.name)
        await clock._start()
        return clock
