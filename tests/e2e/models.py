"""Small meshes for the tests."""

import math
from collections import Counter

import numpy as np

BOX_FACES = [[1, 3, 7, 5], [0, 4, 6, 2], [2, 6, 7, 3], [0, 1, 5, 4], [4, 5, 7, 6], [0, 2, 3, 1]]


def block(center=(0, 0, 0), size=(1, 1, 1)):
    points = [[center[axis] + size[axis] * ((i >> axis & 1) - 0.5) for axis in range(3)] for i in range(8)]
    return {"points": points, "faces": BOX_FACES}


def grouped(**parts):
    """One mesh, with a group for each part."""
    mesh = {"points": [], "faces": [], "groups": {}}
    for name, part in parts.items():
        mesh["groups"][name] = list(range(len(mesh["faces"]), len(mesh["faces"]) + len(part["faces"])))
        mesh["faces"] += [[len(mesh["points"]) + i for i in face] for face in part["faces"]]
        mesh["points"] += part["points"]
    return mesh


def ring(radius=0.5, width=0.1, segments=12):
    """Level, of square section, with a `Newton_` group for each segment."""

    def segment(index):
        corners = [
            (radius + x, y, 2 * math.pi * (index + z) / segments)
            for z in (0, 1)
            for y in (-width / 2, width / 2)
            for x in (-width / 2, width / 2)
        ]
        return {
            "points": [[r * math.cos(angle), y, r * math.sin(angle)] for r, y, angle in corners],
            "faces": BOX_FACES,
        }

    return grouped(**{f"Newton_{i}": segment(i) for i in range(segments)})


def vase(sides=16):
    """0.6 m high on its origin, and open at the top."""
    profile = [(0.12, 0), (0.18, 0.15), (0.2, 0.3), (0.12, 0.45), (0.09, 0.53), (0.12, 0.6)]
    turns = [2 * math.pi * i / sides for i in range(sides)]
    walls = [
        [row * sides + i, row * sides + (i + 1) % sides, (row + 1) * sides + (i + 1) % sides, (row + 1) * sides + i]
        for row in range(len(profile) - 1)
        for i in range(sides)
    ]
    return {
        "points": [[r * math.sin(turn), y, r * math.cos(turn)] for r, y in profile for turn in turns],
        "faces": [*walls, list(range(sides))[::-1]],
    }


def mesh_shape(name, fit="auto"):
    return {"type": "mesh", "mesh": name, "fit": fit}


def lathe(profile, sides=16):
    """The closed solid that a loop of (radius, height) sweeps about Y."""
    turns = [2 * math.pi * i / sides for i in range(sides)]
    rows = len(profile)
    return {
        "points": [[r * math.cos(turn), y, -r * math.sin(turn)] for r, y in profile for turn in turns],
        "faces": [
            [(row + up) % rows * sides + (i + on) % sides for up, on in ((0, 0), (0, 1), (1, 1), (1, 0))]
            for row in range(rows)
            for i in range(sides)
        ],
    }


def torus(radius=0.4, wire=0.1, sides=32):
    turns = [2 * math.pi * i / 12 for i in range(12)]
    return lathe([(radius + wire * math.cos(turn), wire * math.sin(turn)) for turn in turns], sides)


def triangles(mesh):
    """Its faces must be convex."""
    return np.array([[face[0], face[i - 1], face[i]] for face in mesh["faces"] for i in range(2, len(face))])


def volume(mesh):
    a, b, c = np.array(mesh["points"], float)[triangles(mesh).T]
    return np.sum(a * np.cross(b, c)) / 6


def is_closed(mesh):
    edges = Counter((face[i - 1], face[i]) for face in mesh["faces"] for i in range(len(face)))
    return all(edges[b, a] == count for (a, b), count in edges.items())


def hull_count(mesh):
    """Of a collision mesh, by Euler's formula."""
    return (len(mesh["points"]) - len(triangles(mesh)) // 2) // 2
