"""The calls on one object. Keyword arguments and results are those of the protocol."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .state import Channels

if TYPE_CHECKING:
    from .scene import Scene


class SceneObject:
    """A handle on an object by name, from `scene["name"]`."""

    def __init__(self, scene: Scene, name: str) -> None:
        self.scene = scene
        self.name = name

    def _call(self, method: str, **arguments: Any) -> dict[str, Any]:
        return self.scene.call(method, object=self.name, **arguments)

    def get(self) -> dict[str, Any]:
        """Its `parameters`, `element_count` and what is measured."""
        return self._call("object.get")

    def set(self, *, over: int | None = None, **parameters: Any) -> dict[str, Any]:
        """Merges parameters, at once or `over` so many steps. None restores a default."""
        return self._call("object.set", parameters=parameters, **({} if over is None else {"over": over}))

    def state(self, *channels: str) -> Channels:
        """Its channels (by default the usual five), each with a row per element."""
        chosen = {"channels": channels} if channels else {}
        return self.scene.state(objects=[self.name], **chosen).objects[self.name]

    def remove(self) -> dict[str, Any]:
        return self._call("object.remove")

    def place(self, **arguments: Any) -> dict[str, Any]:
        return self._call("object.place", **arguments)

    def push(self, **arguments: Any) -> dict[str, Any]:
        return self._call("object.push", **arguments)

    def trigger(self, **arguments: Any) -> dict[str, Any]:
        return self._call("object.trigger", **arguments)

    def grab(self, **arguments: Any) -> dict[str, Any]:
        return self._call("object.grab", **arguments)

    def release(self) -> dict[str, Any]:
        return self._call("object.release")

    def geometry(self, kind: str = "render") -> dict[str, Any]:
        return self._call("object.geometry", kind=kind)

    def contacts(self) -> list[dict[str, Any]]:
        return list(self._call("query.contacts")["contacts"])
