"""Builds a scene in a frame that suits its closed form, and puts that frame somewhere in the world."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sweeps.draw import Draw
from sweeps.maths import IDENTITY, ZERO, Array, G, Y, Z, about, quaternion, with_y_along
from sweeps.solids import Document, Solid

# What a generic joint locks to be a joint of another kind, with Y as its axis: along, and about.
LOCKED = {"fixed": ("xyz", "xyz"), "ball": ("xyz", ""), "hinge": ("xyz", "xz"), "slider": ("xz", "xyz")}


@dataclass
class Body:
    """As it starts, in the stage's frame. `at` is its centre of mass."""

    name: str
    solid: Solid
    mass: float
    at: Array
    turn: Array
    velocity: Array
    spin: Array

    @property
    def inertia(self) -> Array:
        return np.asarray(self.mass * self.turn @ self.solid.gyration @ self.turn.T)


class Stage:
    """With a `slope`, the frame's X runs downhill. A weightless stage is turned any way."""

    def __init__(self, draw: Draw, *, slope: float = 0, weightless: bool = False) -> None:
        self.draw = draw
        self.axes = draw.rotation() if weightless else about(Y, draw.uniform(0, 2 * math.pi)) @ about(Z, -slope)
        if not weightless and draw.random() < 0.25:
            self.axes = about(Z, -slope)
        far = draw.pick("place", "near", "near", "near", "far") == "far"
        self.origin = draw.direction() * (draw.spread(100, 5000) if far else draw.size * draw.uniform(0, 10))
        self.gravity = ZERO if weightless else -G * Y @ self.axes
        self.settings: Document = {"gravity": [0, 0, 0]} if weightless else {}
        self.objects: list[Document] = []
        self.meshes: Document = {}
        self.bodies: list[Body] = []

    def point(self, at: Array) -> list[float]:
        return list((self.origin + self.axes @ at).tolist())

    def vector(self, direction: Array) -> list[float]:
        return list((self.axes @ direction).tolist())

    def add(self, name: str, at: Array = ZERO, turn: Array = IDENTITY, **parameters: Any) -> Document:
        """An object of any type. Only its pose is taken to the world."""
        pose = {"position": self.point(at), "rotation": quaternion(self.axes @ turn)}
        self.objects.append({"name": name, **pose, **parameters})
        return self.objects[-1]

    def fixture(self, name: str, solid: Solid, at: Array, turn: Array = IDENTITY, **parameters: Any) -> Document:
        """Static unless it is given a mode, and not tracked."""
        self.meshes.update(solid.meshes)
        return self.add(name, at - turn @ solid.centre, turn, **{"shape": solid.shape, "mode": "static", **parameters})

    def body(
        self,
        solid: Solid,
        at: Array = ZERO,
        turn: Array = IDENTITY,
        *,
        mass: float | None = None,
        velocity: Array = ZERO,
        spin: Array = ZERO,
        **parameters: Any,
    ) -> Body:
        parameters.update({"density": self.draw.density} if mass is None else {"mass": mass})
        if velocity.any():
            parameters["initial_velocity"] = self.vector(velocity)
        if spin.any():
            parameters["initial_angular_velocity"] = self.vector(spin)
        name = f"body{len(self.bodies)}"
        self.meshes.update(solid.meshes)
        self.add(name, at - turn @ solid.centre, turn, shape=solid.shape, **parameters)
        self.bodies.append(Body(name, solid, mass or self.draw.density * solid.volume, at, turn, velocity, spin))
        return self.bodies[-1]

    def joint(self, kind: str, a: Body, b: Body | None, at: Array, axis: Array = Y, **parameters: Any) -> str:
        """Gives its name. One without parameters is at times written as the generic joint that means the same."""
        if kind in LOCKED and not parameters and self.draw.random() < 0.25:
            self.draw.notes["written as"] = "generic"
            locks = zip(("linear", "angular"), LOCKED[kind])
            kind, parameters = "generic", {"axis_limits": [{way: list(axes), "max": 0} for way, axes in locks if axes]}
        name = f"joint{len(self.objects)}"
        ends = {"a": a.name, "b": b.name} if b else {"a": a.name}
        self.add(name, at, with_y_along(axis), type="joint", kind=kind, **ends, **parameters)
        return name

    def tie(self, a: Body, b: Body | None, on_a: Array, on_b: Array, **parameters: Any) -> str:
        """A distance joint."""
        return self.joint("distance", a, b, on_b, anchor_a=self.point(on_a), anchor_b=self.point(on_b), **parameters)

    def document(self) -> Document:
        return {"settings": self.settings, "meshes": self.meshes, "objects": self.objects}
