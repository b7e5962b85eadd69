"""Scenes and calls that cost far more than their size suggests."""

PILE = {"name": "pile", "shape": {"type": "sphere"}, "clones": {"type": "grid", "count": [10] * 3, "spacing": 0.99}}


def chain(count=1000):
    """A document whose every step takes many seconds."""
    links = {"name": "chain", "type": "chain", "count": count, "iterations": 10000, "convergence": 0}
    return {"settings": {"substeps": 256}, "objects": [links]}


def shell(count=10000):
    """An object that takes many seconds to make."""
    return {
        "name": "shell",
        "shape": {"type": "sphere"},
        "pieces": {"count": count, "thickness": 0.02, "from": "voronoi"},
    }


def sheet(points=100, name="sheet", **parameters):
    return {"name": name, "type": "soft", "shape": {"type": "sheet", "points": [points, points]}, **parameters}


def rays(count=10000):
    places = [(i % 100 / 101 - 0.49, i // 100 % 100 / 101 - 0.49) for i in range(count)]
    return [{"from": [x, 1, z], "to": [x + 0.001, -1, z]} for x, z in places]


def cylinders(count=2000):
    """A shape whose parts all lie at about one place."""
    parts = [{"shape": {"type": "cylinder"}, "position": [i * 1e-5, 0, 0]} for i in range(count)]
    return {"type": "compound", "parts": parts}
