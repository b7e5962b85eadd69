"""Short ways to write soft bodies that are made of clones."""

import itertools

import numpy as np
from soft import OFF, points

BEAD = {"type": "sphere", "radius": 0.1}


def lattice(count, spacing=1, **parameters):
    clones = {"type": "grid", "count": list(count), "spacing": [spacing] * 3}
    return {"name": "net", "type": "soft", "shape": BEAD, "clones": clones, **parameters}


def on_mesh(mesh="mesh", **parameters):
    return lattice([1, 1, 1], **parameters) | {"clones": {"type": "mesh", "mesh": mesh}}


def only(**parts):
    """Parameters with all springs off but those."""
    return {"structural": OFF, "shear": OFF, "fix_rotation": OFF} | parts


def centers(scene, steps=0):
    return points(scene, steps, "net")


def icosahedron():
    """With edges of 1 m."""
    golden = (1 + 5**0.5) / 4
    corners = np.array([np.roll([0, a, b], i) for i in range(3) for a in (-0.5, 0.5) for b in (-golden, golden)])
    faces = [
        list(face if np.linalg.det(corners[list(face)]) > 0 else face[::-1])
        for face in itertools.combinations(range(12), 3)
        if all(np.linalg.norm(corners[a] - corners[b]) < 1.1 for a, b in itertools.combinations(face, 2))
    ]
    return {"points": corners.tolist(), "faces": faces}
