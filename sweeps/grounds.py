"""The many ways to write flat ground, which should all be the same to what lies on it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sweeps import solids
from sweeps.draw import LARGEST
from sweeps.maths import IDENTITY, Array, Y, vector
from sweeps.stage import Stage

WHOLE = ("plane", "box", "wide box", "hull", "mesh")
DIVIDED = ("fine mesh", "tiles", "hull tiles", "compound tiles")


def surface(stage: Stage, grid: Array, name: str = "ground", **parameters: Any) -> None:
    """Triangles between the rows and columns of points."""
    rows, columns, _ = grid.shape
    corners = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    faces = (corners + np.array([0, 1, columns, 1, columns + 1, columns])).reshape(-1, 3)
    shape, meshes = solids.mesh_shape(grid.reshape(-1, 3), "surface", faces)
    stage.meshes.update(meshes)
    stage.add(name, shape=shape, mode="static", **parameters)


def tiles(stage: Stage, kind: str, half: float, **parameters: Any) -> None:
    draw = stage.draw
    count = draw.randint(3, 8)
    width, depth = 2 * half / count, draw.size * draw.uniform(0.2, 1)
    tile = solids.box(width, depth, width)
    if kind == "hull tiles":
        tile.shape, tile.meshes = solids.mesh_shape(tile.parts[0].points, "hull")
    middles = (np.arange(count) + 0.5) * width - half
    places = [vector(x, 0, z) for x in middles for z in middles]
    if kind == "compound tiles":
        tile = solids.compound([(tile, at, IDENTITY) for at in places])
    else:
        parameters["clones"] = {"type": "list", "positions": [at.tolist() for at in places]}
    stage.fixture("ground", tile, -depth / 2 * Y, **parameters)


def ground(stage: Stage, half: float, *kinds: str, **parameters: Any) -> None:
    """The object `ground`, whose top is the frame's y = 0 for at least `half` to each side."""
    draw = stage.draw
    kind = draw.pick("ground", *(kinds or (("fine mesh", *DIVIDED) if draw.law == "resolution" else WHOLE)))
    half *= draw.uniform(1, 1.3)
    if kind == "plane":
        stage.add("ground", shape={"type": "plane"}, mode="static", **parameters)
    elif kind.endswith("tiles"):
        tiles(stage, kind, half, **parameters)
    elif kind.endswith("mesh"):
        side = round(math.sqrt(draw.spread(50, 20_000))) if kind == "fine mesh" else draw.randint(2, 8)
        draw.notes["points"] = side * side
        x, z = np.meshgrid(*[np.linspace(-half, half, side)] * 2, indexing="ij")
        surface(stage, np.stack([x, 0 * x, z], axis=-1), **parameters)
    else:
        width = max(2 * half, LARGEST) if kind == "wide box" else 2 * half
        depth = width * draw.spread(0.01, 0.2)
        slab = solids.frustum(width, depth, 5) if kind == "hull" else solids.box(width, depth, width)
        aside = (width / 2 - half) * vector(draw.uniform(-1, 1), 0, draw.uniform(-1, 1))
        stage.fixture("ground", slab, aside - depth / 2 * Y, **parameters)
