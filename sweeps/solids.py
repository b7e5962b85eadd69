"""Shapes, with their mass properties and outlines worked out apart from the solver."""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweeps.maths import IDENTITY, ZERO, Array, Y, Z, about, length, parallel_axes, quaternion, vector

Document = dict[str, Any]

CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
LYING = about(Z, math.pi / 2)  # takes a shape's axis to X


@dataclass
class Part:
    """The hull of some points, widened by a ball and by a disc about the axis."""

    points: Array
    ball: float = 0
    disc: float = 0
    axis: Array = field(default_factory=Y.copy)


@dataclass
class Solid:
    shape: Document
    parts: list[Part]
    volume: float
    gyration: Array  # the inertia of each kilogram, about the centre of mass
    thickness: float  # of the thinnest part
    footing: float = 0  # the radius of the circle under its centre that its base covers
    centre: Array = field(default_factory=ZERO.copy)
    meshes: Document = field(default_factory=dict)

    def extent(self, directions: Array) -> Array:
        """How far it reaches from its centre of mass along each unit direction of its own frame."""
        return np.asarray(
            np.max(
                [
                    (directions @ (part.points - self.centre).T).max(axis=-1)
                    + part.disc * np.sqrt(np.maximum(0, 1 - (directions @ part.axis) ** 2))
                    + part.ball
                    for part in self.parts
                ],
                axis=0,
            )
        )

    @property
    def below(self) -> float:
        return float(self.extent(-Y))

    @property
    def above(self) -> float:
        return float(self.extent(Y))

    @property
    def reach(self) -> float:
        """No point of it is farther from its centre of mass."""
        return max(float(length(part.points - self.centre).max()) + part.ball + part.disc for part in self.parts)

    @property
    def size(self) -> float:
        return float((self.extent(IDENTITY) + self.extent(-IDENTITY)).max())


def box(x: float, y: float, z: float) -> Solid:
    gyration = np.diag([y * y + z * z, x * x + z * z, x * x + y * y]) / 12
    shape = {"type": "box", "size": [x, y, z]}
    return Solid(shape, [Part(CORNERS * [x, y, z])], x * y * z, gyration, min(x, y, z), min(x, z) / 2)


def sphere(radius: float) -> Solid:
    shape = {"type": "sphere", "radius": radius}
    return Solid(shape, [Part(ZERO[None], radius)], 4 / 3 * math.pi * radius**3, 0.4 * radius**2 * IDENTITY, 2 * radius)


def cylinder(radius: float, height: float) -> Solid:
    across = radius**2 / 4 + height**2 / 12
    return Solid(
        {"type": "cylinder", "radius": radius, "length": height},
        [Part(np.outer([-0.5, 0.5], height * Y), disc=radius)],
        math.pi * radius**2 * height,
        np.diag([across, radius**2 / 2, across]),
        min(2 * radius, height),
        radius,
    )


def capsule(radius: float, height: float) -> Solid:
    middle, caps = cylinder(radius, height), sphere(radius)
    apart = (height**2 / 4 + 3 * height * radius / 8) * np.diag([1, 0, 1])
    volume = middle.volume + caps.volume
    gyration = (middle.volume * middle.gyration + caps.volume * (caps.gyration + apart)) / volume
    shape = {"type": "capsule", "radius": radius, "length": height}
    return Solid(shape, [Part(middle.parts[0].points, radius)], volume, gyration, 2 * radius)


def mesh_shape(points: Array, fit: str, faces: Array | None = None) -> tuple[Document, Document]:
    """The shape, and the meshes that it needs."""
    name = f"{fit}-{zlib.crc32(points.tobytes()):x}"
    mesh = {"points": points.tolist()} if faces is None else {"points": points.tolist(), "faces": faces.tolist()}
    return {"type": "mesh", "mesh": name, "fit": fit}, {name: mesh}


def frustum(radius: float, height: float, sides: int, taper: float = 1) -> Solid:
    """A hull on a regular polygon, with its origin in the middle of its base."""
    angles = np.arange(sides) * 2 * math.pi / sides
    base = radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    points = np.vstack([base, taper * base + height * Y])
    # The sections are similar, so three Gauss points along the height integrate their moments exactly.
    nodes, weights = 0.5 + math.sqrt(0.15) * np.array([-1, 0, 1]), np.array([5, 8, 5]) / 18
    radii, levels, wedge = radius * (1 + (taper - 1) * nodes), height * nodes, 2 * math.pi / sides
    slices = weights * height * sides / 2 * math.sin(wedge) * radii**2
    volume = slices.sum()
    middle = slices @ levels / volume
    polar = slices @ radii**2 * (2 + math.cos(wedge)) / 6 / volume
    across = polar / 2 + slices @ (levels - middle) ** 2 / volume
    footing = radius * math.cos(wedge / 2)
    shape, meshes = mesh_shape(points, "hull")
    gyration = np.diag([across, polar, across])
    return Solid(shape, [Part(points)], volume, gyration, min(height, 2 * footing), footing, middle * Y, meshes)


def compound(members: Sequence[tuple[Solid, Array, Array]], footing: float = 0) -> Solid:
    """Of solids that do not overlap, each with the place of its centre of mass and its rotation."""
    volume = sum(solid.volume for solid, _, _ in members)
    centre = np.sum([solid.volume * at for solid, at, _ in members], axis=0) / volume
    gyration, shapes, parts, meshes = np.zeros((3, 3)), [], [], {}
    for solid, at, turn in members:
        gyration += solid.volume / volume * (turn @ solid.gyration @ turn.T + parallel_axes(at - centre))
        origin: Array = np.subtract(at, turn @ solid.centre)
        shapes.append({"shape": solid.shape, "position": origin.tolist(), "rotation": quaternion(turn)})
        parts += [Part(each.points @ turn.T + origin, each.ball, each.disc, turn @ each.axis) for each in solid.parts]
        meshes.update(solid.meshes)
    thickness = min(solid.thickness for solid, _, _ in members)
    return Solid({"type": "compound", "parts": shapes}, parts, volume, gyration, thickness, footing, centre, meshes)


def table(width: float, height: float) -> Solid:
    leg, out = box(width / 5, height / 2, width / 5), 0.4 * width
    legs = [(leg, vector(x, height / 4, z), IDENTITY) for x in (-out, out) for z in (-out, out)]
    return compound([(box(width, height / 2, width), 0.75 * height * Y, IDENTITY), *legs], width / 2)


def dumbbell(end: Solid, span: float) -> Solid:
    """Two of a solid on a rod along Y, `span` over all."""
    rod = cylinder(float(end.extent(Z)) / 2, span - 4 * end.above)
    out = (span / 2 - end.above) * Y
    return compound([(end, out, IDENTITY), (rod, ZERO, IDENTITY), (end, -out, IDENTITY)])


def hammer(size: float) -> Solid:
    """Lopsided, so that its own axes are not its principal ones."""
    head = box(0.5 * size, 0.25 * size, 0.25 * size), vector(0.1 * size, 0.5 * size, 0.03 * size), IDENTITY
    return compound([head, (capsule(0.1 * size, 0.55 * size), ZERO, IDENTITY)])


def diced(x: float, y: float, z: float, cuts: int) -> Solid:
    """A box, as a compound of cuts × cuts flush boxes."""
    cell, places = box(x / cuts, y, z / cuts), (np.arange(cuts) + 0.5) / cuts - 0.5
    return compound([(cell, vector(i * x, 0, k * z), IDENTITY) for i in places for k in places], min(x, z) / 2)
