"""The calls on one scene. Keyword arguments and results are those of the protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .objects import SceneObject
from .state import State, read_state
from .stream import Stream

if TYPE_CHECKING:
    from .client import Client

Result = dict[str, Any]

LARGEST_PIECE = 512 << 10  # of a save; a daemon whose budget is used up still takes this much


@dataclass
class Batch:
    """The edits gathered by `Scene.batch`; after the block, also the `step` they were made at and their `results`."""

    calls: list[dict[str, Any]] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    step: int | None = None


class Scene:
    """A handle on a scene by name, from `client.scene("name")`."""

    def __init__(self, client: Client, name: str) -> None:
        self.client = client
        self.name = name
        self.loaded: Result = {}  # the result of `Client.load`, with its `warnings` and `missing_files`
        self.export_warnings: list[str] = []  # of the last `export`
        self._batch: Batch | None = None

    def call(self, method: str, /, **arguments: Any) -> Result:
        """Any call on this scene, with the result as the daemon sent it."""
        if self._batch is not None:
            self._batch.calls.append({"method": method, "arguments": arguments})
            return {}
        result: Result = self.client.call(method, scene=self.name, **arguments)
        return result

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Gathers the edits in the block, and applies them at its end, all or none. Inside, they return `{}`."""
        if self._batch is not None:
            yield self._batch
            return
        batch = self._batch = Batch()
        try:
            yield batch
        finally:
            self._batch = None
        result = self.call("scene.batch", calls=batch.calls)
        batch.step, batch.results = result["step"], result["results"]

    def __getitem__(self, name: str) -> SceneObject:
        return SceneObject(self, name)

    def create(self, document: dict[str, Any] | None = None, **arguments: Any) -> Result:
        return self.call("scene.create", document=document or {}, **arguments)

    def delete(self) -> Result:
        return self.call("scene.delete")

    def get(self) -> dict[str, Any]:
        """The self-contained document, with all edits."""
        return dict(self.call("scene.get")["document"])

    def set(self, **settings: Any) -> Result:
        return self.call("scene.set", settings=settings)

    def add(self, *objects: dict[str, Any], **arguments: Any) -> Result:
        return self.call("object.add", objects=objects, **arguments)

    def add_mesh(self, name: str, mesh: dict[str, Any], **arguments: Any) -> Result:
        return self.call("mesh.add", name=name, mesh=mesh, **arguments)

    def objects(self) -> list[dict[str, Any]]:
        """Each object's `name`, `type` and `element_count`."""
        return list(self.call("object.list")["objects"])

    def play(self, **arguments: Any) -> Result:
        return self.call("scene.play", **arguments)

    def pause(self) -> Result:
        return self.call("scene.pause")

    def cancel(self) -> Result:
        """Ends this connection's long calls to the scene, as started by `Client.send`."""
        return self.call("scene.cancel")

    def step(self, count: int | None = None, **arguments: Any) -> Result:
        """Takes steps at full speed: by default one, or with `until` as many as that takes.

        The result's `state` and `states`, if asked for, are State objects.
        """
        result = self.call("scene.step", count=count, **arguments)
        if "state" in result:
            result["state"] = read_state(result["state"])
        if "states" in result:
            result["states"] = [read_state(state) for state in result["states"]]
        return result

    def state(self, **arguments: Any) -> State:
        return read_state(self.call("scene.state", **arguments))

    def stream(self, **arguments: Any) -> Stream:
        return Stream(self.client, self.name, arguments)

    def reset(self) -> Result:
        return self.call("scene.reset")

    def drive(self, joints: list[str], **arguments: Any) -> Result:
        """Sets the motors of many joints: `position`, `speed` or `effort`, each with a value for each joint."""
        return self.call("joint.drive", joints=joints, **arguments)

    def set_initial_state(self, **arguments: Any) -> Result:
        return self.call("scene.set_initial_state", **arguments)

    def clear_initial_state(self, **arguments: Any) -> Result:
        return self.call("scene.clear_initial_state", **arguments)

    def events(self, **arguments: Any) -> Result:
        return self.call("scene.events", **arguments)

    def hash(self) -> str:
        return str(self.call("scene.hash")["hash"])

    def stats(self) -> Result:
        return self.call("scene.stats")

    def seek(self, step: int) -> Result:
        return self.call("scene.seek", step=step)

    def fork(self, to: str, **arguments: Any) -> Scene:
        self.call("scene.fork", to=to, **arguments)
        return self.client.scene(to)

    def save(self, **arguments: Any) -> bytes:
        return bytes(self.call("scene.save", **arguments)["data"])

    def restore(self, data: bytes, **arguments: Any) -> Result:
        """Makes the scene from what `save` gave, which is sent in pieces if it is large."""
        piece = min(LARGEST_PIECE, self.client.hello["max_message"] // 2)
        if len(data) <= piece:
            return self.call("scene.restore", data=data, **arguments)
        for start in range(0, len(data), piece):
            self.client.call("server.upload", data=data[start : start + piece], byte_offset=start)
        return self.call("scene.restore", uploaded=True, **arguments)

    def bake(self, steps: int, progress: Callable[[dict[str, Any]], None] | None = None, **arguments: Any) -> Result:
        """Bakes the cache, passing each `cache.progress` to `progress`. The timeout counts from the last of them."""
        reply = self.client.send("cache.bake", scene=self.name, steps=steps, **arguments)
        try:
            for method, message in self.client.notifications_until(reply):
                if progress and method == "cache.progress":
                    progress(message)
        except KeyboardInterrupt:
            self.client._cancel(self.name)
            raise
        return dict(reply.result())

    def cache_state(self, step: int, **arguments: Any) -> State:
        return read_state(self.call("cache.state", step=step, **arguments))

    def export(self, format: str, **arguments: Any) -> bytes:
        """The whole baked file, as `glb`, `usda`, `usdz`, `pc2` or `csv`. It sets `export_warnings`."""
        data = bytearray()
        self.export_warnings = []
        while True:
            piece = self.call("cache.export", format=format, byte_offset=len(data), **arguments)
            self.export_warnings += piece.get("warnings", [])
            data += piece["data"]
            if len(data) >= piece["size"]:
                return bytes(data)

    def clear_cache(self) -> Result:
        return self.call("cache.clear")

    def ray(self, rays: list[dict[str, Any]], **arguments: Any) -> list[dict[str, Any] | None]:
        return list(self.call("query.ray", rays=rays, **arguments)["hits"])

    def overlap(self, shape: dict[str, Any], position: Any, **arguments: Any) -> list[dict[str, Any]]:
        return list(self.call("query.overlap", shape=shape, position=position, **arguments)["hits"])
