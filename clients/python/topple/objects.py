"""The calls on one object. Keyword arguments and results are those of the protocol."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .operation import operation
from .state import Channels, read_state

if TYPE_CHECKING:
    from .scene import SceneCalls


class ObjectCalls:
    """What the objects of both clients share."""

    def __init__(self, scene: SceneCalls, name: str) -> None:
        self.scene = scene
        self.name = name

    async def _call(self, method: str, **arguments: Any) -> dict[str, Any]:
        return await self.scene._call(method, object=self.name, **arguments)

    @operation
    async def get(self) -> dict[str, Any]:
        """Its `parameters`, `element_count` and what is measured."""
        return await self._call("object.get")

    @operation
    async def set(self, /, *, over: int | None = None, **parameters: Any) -> dict[str, Any]:
        """Merges parameters, at once or `over` so many steps. None restores a default."""
        return await self._call("object.set", parameters=parameters, **({} if over is None else {"over": over}))

    @operation
    async def state(self, *channels: str) -> Channels:
        """Its channels (by default the usual five), each with a row per element."""
        chosen = {"channels": channels} if channels else {}
        return read_state(await self.scene._call("scene.state", objects=[self.name], **chosen)).objects[self.name]

    @operation
    async def remove(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.remove", **arguments)

    @operation
    async def rename(self, to: str) -> dict[str, Any]:
        """Gives it another name, wherever the scene uses it. This handle follows."""
        result = await self._call("object.rename", to=to)
        self.name = to
        return result

    @operation
    async def place(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.place", **arguments)

    @operation
    async def push(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.push", **arguments)

    @operation
    async def shoot(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.shoot", **arguments)

    @operation
    async def count(self, /, counter: str, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.count", counter=counter, **arguments)

    @operation
    async def near(self, /, other: str, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.near", other=other, **arguments)

    @operation
    async def trigger(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.trigger", **arguments)

    @operation
    async def grab(self, /, **arguments: Any) -> dict[str, Any]:
        return await self._call("object.grab", **arguments)

    @operation
    async def release(self) -> dict[str, Any]:
        return await self._call("object.release")

    @operation
    async def geometry(self, /, kind: str = "render", **arguments: Any) -> dict[str, Any]:
        return await self._call("object.geometry", kind=kind, **arguments)

    @operation
    async def contacts(self) -> list[dict[str, Any]]:
        return list((await self._call("query.contacts"))["contacts"])
