"""Scenes and calls that cost far more than their size suggests. The tests use them too."""

from __future__ import annotations

from typing import Any

Map = dict[str, Any]

PILE = {"name": "pile", "shape": {"type": "sphere"}, "clones": {"type": "grid", "count": [10] * 3, "spacing": 0.99}}


def chain(count: int = 1000) -> Map:
    """A document whose every step takes many seconds."""
    links = {"name": "chain", "type": "chain", "count": count, "iterations": 10000, "convergence": 0}
    return {"settings": {"substeps": 256}, "objects": [links]}


def shell(count: int = 10000) -> Map:
    """An object that takes many seconds to make."""
    pieces = {"from": "voronoi", "count": count, "thickness": 0.02}
    return {"name": "shell", "shape": {"type": "sphere"}, "pieces": pieces}


def sheet(points: int = 100, name: str = "sheet", **parameters: Any) -> Map:
    return {"name": name, "type": "soft", "shape": {"type": "sheet", "points": [points, points]}, **parameters}


def rays(count: int = 10000) -> list[Map]:
    places = [(i % 100 / 101 - 0.49, i // 100 % 100 / 101 - 0.49) for i in range(count)]
    return [{"from": [x, 1, z], "to": [x + 0.001, -1, z]} for x, z in places]


def cylinders(count: int = 2000) -> Map:
    """A shape whose parts all lie at about one place."""
    parts = [{"shape": {"type": "cylinder"}, "position": [i * 1e-5, 0, 0]} for i in range(count)]
    return {"type": "compound", "parts": parts}
