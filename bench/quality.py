"""How well a scene was simulated, judged from its last state in the same way for every engine."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topple
from bench import scenes
from bench.overlap import Solids, matrices, overlaps
from bench.scenes import Document

Array = NDArray[np.floating[Any]]


@dataclass
class Outcome:
    """A row for each moving element, in the order of the document."""

    position: Array
    rotation: Array
    velocity: Array


def moving(document: Document) -> list[Document]:
    kinds = ("rigid", "soft", "particles")
    return [each for each in document["objects"] if each.get("mode") != "static" and each.get("type", "rigid") in kinds]


def read_outcome(scene: topple.Scene, document: Document) -> Outcome:
    state = scene.state(encoding="packed").objects
    objects = [state[each["name"]] for each in moving(document)]

    def gather(channel: str, width: int) -> Array:
        return np.vstack([each.get(channel, np.zeros((0, width))) for each in objects]).astype(float)

    return Outcome(gather("position", 3), gather("rotation", 4), gather("velocity", 3))


def start_positions(document: Document) -> Array:
    return np.array([position for each in moving(document) for position in each["clones"]["positions"]], dtype=float)


def rotate(rotations: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(rotations[:, :3], vectors)
    return np.asarray(vectors + rotations[:, 3:] * twice + np.cross(rotations[:, :3], twice))


def top_sink(document: Document, end: Outcome) -> float:
    return float(start_positions(document)[-1, 1] - end.position[-1, 1])


def knocked_out_percent(_: Document, end: Outcome) -> float:
    """The last element is the ball."""
    return 100 * float(np.mean(np.abs(end.position[:-1, 2]) > 0.15))


def fastest(_: Document, end: Outcome) -> float:
    return float(np.linalg.norm(end.velocity, axis=1).max())


def escaped(document: Document, end: Outcome) -> float:
    limit = max(each["position"][0] for each in document["objects"] if each["name"].startswith("fence"))
    return int(np.sum((np.abs(end.position[:, [0, 2]]).max(axis=1) > limit) | (end.position[:, 1] < 0)))


def depth_within(shape: Document, meshes: Document, points: Array) -> Array:
    """Of points in the own frame of one of the four shapes; negative outside."""
    if shape["type"] == "box":
        return np.asarray((np.array(shape["size"]) / 2 - np.abs(points)).min(axis=-1))
    if shape["type"] == "mesh":
        corners = np.array(meshes[shape["mesh"]]["points"])
        middles = np.array([np.mean(three, axis=0) for three in itertools.combinations(corners, 3)])
        heights = np.linalg.norm(middles, axis=1)
        faces = middles[heights > 0.999 * heights.max()]  # an icosahedron's are its outermost triangles
        return np.asarray(heights.max() - (points @ faces.T).max(axis=-1) / heights.max())
    beyond = np.maximum(0, np.abs(points[..., 1]) - shape.get("length", 0) / 2)
    return np.asarray(shape["radius"] - np.hypot(np.hypot(points[..., 0], points[..., 2]), beyond))


def buried(document: Document, end: Outcome) -> float:
    """The pebbles whose centre is inside a large body."""
    *large, pebbles = moving(document)
    centres, first = end.position[-len(pebbles["clones"]["positions"]) :], 0
    inside = np.zeros(len(centres), bool)
    for each in large:
        rows = slice(first, first := first + len(each["clones"]["positions"]))
        local = (centres - end.position[rows, None]) @ matrices(end.rotation[rows])
        inside |= (depth_within(each["shape"], document["meshes"], local) > 0).any(axis=0)
    return int(inside.sum())


def spilt(_: Document, end: Outcome) -> float:
    return int(np.sum(np.linalg.norm(end.position, axis=1) > scenes.BOWL_RADIUS))


def worst_overlaps_percent(document: Document, end: Outcome) -> float:
    """The depth that one overlapping pair in a hundred passes, as a share of its thinner body."""
    shapes = [each["shape"] for each in moving(document) for _ in each["clones"]["positions"]]
    shares = overlaps(Solids.of(shapes, end.position, end.rotation))
    return float(100 * np.quantile(shares, 0.99)) if len(shares) else 0


def fell_through(_: Document, end: Outcome) -> float:
    edge = scenes.TERRAIN_HALF_WIDTH
    return sum(1 for x, y, z in end.position.tolist() if max(abs(x), abs(z)) < edge and y < scenes.terrain_height(x, z))


def widest_gap(document: Document, end: Outcome) -> float:
    edge = np.array(document["objects"][1]["clones"]["positions"], dtype=float)
    start, now = np.vstack([edge, start_positions(document)]), np.vstack([edge, end.position])
    rotation = np.vstack([np.tile([0, 0, 0, 1], (len(edge), 1)), end.rotation])
    joints = [each for each in document["objects"] if each.get("type") == "joint"]
    pivots = np.array([joint["position"] for joint in joints])

    def anchors(side: str) -> Array:
        bodies = [joint[side][1] + len(edge) * (joint[side][0] == "knots") for joint in joints]
        return np.asarray(now[bodies] + rotate(rotation[bodies], pivots - start[bodies]))

    return float(np.linalg.norm(anchors("a") - anchors("b"), axis=1).max())


def strain_percent(document: Document, end: Outcome) -> float:
    side = moving(document)[0]["shape"]["points"][0]
    grid = end.position.reshape(side, side, 3)
    lengths = np.concatenate([np.linalg.norm(np.diff(grid, axis=axis), axis=2).ravel() for axis in (0, 1)])
    return float(100 * np.abs(lengths * (side - 1) / scenes.CLOTH_SIZE - 1).mean())


def overlap_percent(_: Document, end: Outcome) -> float:
    """The mean depth of the pairs of grains that overlap, as a share of a radius."""
    diameter = 2 * scenes.GRAIN_RADIUS
    keys = np.floor(end.position / diameter).astype(np.int64) @ np.array([1 << 40, 1 << 20, 1])
    order = np.argsort(keys)
    keys, points = keys[order], end.position[order]
    depths = []
    for x, y in itertools.product((-1, 0, 1), repeat=2):
        column = keys + (x << 40) + (y << 20)
        first, last = np.searchsorted(keys, column - 1), np.searchsorted(keys, column + 2)
        for offset in range(int((last - first).max())):
            some = np.flatnonzero((first + offset < last) & (first + offset > np.arange(len(keys))))
            depths.append(diameter - np.linalg.norm(points[some] - points[first[some] + offset], axis=1))
    overlaps = np.concatenate(depths)
    return float(100 * overlaps[overlaps > 0].mean() / scenes.GRAIN_RADIUS) if np.any(overlaps > 0) else 0
