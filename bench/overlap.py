"""How deep boxes, cylinders, capsules and balls lie in each other, worked out without the solver.

The depth of two convex bodies with support functions h is the least of h_a(d) + h_b(-d) over unit directions d.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

FIRST_SAMPLES = 48
REFINEMENTS = 14


def matrices(rotations: Array) -> Array:
    """A rotation matrix for each quaternion [x, y, z, w]."""
    x, y, z, w = np.moveaxis(rotations / np.linalg.norm(rotations, axis=-1, keepdims=True), -1, 0)
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        *(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        *(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    ]
    return np.asarray(np.stack(entries, axis=-1).reshape(*rotations.shape[:-1], 3, 3))


def summands(shape: dict[str, Any]) -> list[float]:
    """The shape as the sum of a box (three half sizes), a disc about Y and a ball (a radius each)."""
    if shape["type"] == "box":
        return [*(np.broadcast_to(shape["size"], 3) / 2), 0, 0]
    if shape["type"] == "cylinder":
        return [0, shape["length"] / 2, 0, shape["radius"], 0]
    return [0, shape.get("length", 0) / 2, 0, 0, shape["radius"]]


@dataclass
class Solids:
    """A row for each body."""

    summands: Array
    position: Array
    axes: Array

    @staticmethod
    def of(shapes: Iterable[dict[str, Any]], position: Array, rotation: Array) -> Solids:
        return Solids(np.array([summands(shape) for shape in shapes]), position, matrices(rotation))

    def __getitem__(self, rows: Indices) -> Solids:
        return Solids(self.summands[rows], self.position[rows], self.axes[rows])

    def half_widths(self, directions: Array) -> Array:
        """Along several unit directions for each body."""
        local = np.abs(directions @ self.axes)
        box = (local @ self.summands[:, :3, None])[..., 0]
        return np.asarray(box + self.summands[:, 3:4] * np.hypot(local[..., 0], local[..., 2]) + self.summands[:, 4:])

    def thickness(self) -> Array:
        return np.asarray(2 * self.half_widths(self.axes.transpose(0, 2, 1)).min(axis=1))

    def reach(self) -> Array:
        return np.asarray(np.linalg.norm(self.summands[:, :4], axis=1) + self.summands[:, 4])


def depths(a: Solids, b: Solids) -> Array:
    """For each row. It is negative for bodies that are apart."""
    rows = np.arange(len(a.position))
    apart = (b.position - a.position)[:, :, None]

    def least(directions: Array) -> tuple[Array, Array]:
        directions = directions / np.linalg.norm(directions, axis=2, keepdims=True)
        values = a.half_widths(directions) + b.half_widths(directions) - np.abs(directions @ apart)[..., 0]
        best = values.argmin(axis=1)
        return values[rows, best], directions[rows, best]

    # The support function has a crease on the great circle about each axis, along which a free search would stall.
    found = []
    angles = np.linspace(0, np.pi, FIRST_SAMPLES, endpoint=False)[:, None]
    for axes in (a.axes, b.axes):
        for k in range(3):
            first, second = axes[:, None, :, k - 1], axes[:, None, :, k - 2]
            value, best = least(np.cos(angles) * first + np.sin(angles) * second)
            for level in range(REFINEMENTS):
                along = np.cross(axes[:, :, k], best)[:, None] * np.pi / FIRST_SAMPLES / 2**level
                value, best = least(best[:, None] + np.array([[-0.5], [0], [0.5]]) * along)
            found.append(best)
    value, best = least(np.stack(found, axis=1))
    nudges = np.random.default_rng(0).normal(size=(2 * REFINEMENTS, 24, 3))
    nudges[:, 0] = 0
    for level, nudge in enumerate(nudges):
        value, best = least(best[:, None] + nudge * 0.5 * 0.75**level)
    return value


def overlaps(solids: Solids) -> Array:
    """Of each pair that overlaps, as a share of its thinner body."""
    reach, position = solids.reach(), solids.position
    first, second = np.triu_indices(len(reach), 1)
    near = np.linalg.norm(position[first] - position[second], axis=1) < reach[first] + reach[second]
    if not near.any():
        return np.zeros(0)
    a, b = solids[first[near]], solids[second[near]]
    shares = depths(a, b) / np.minimum(a.thickness(), b.thickness())
    return np.asarray(shares[shares > 0])


def greatest_overlap(solids: Solids) -> float:
    return float(overlaps(solids).max(initial=0))
