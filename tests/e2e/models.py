"""Small meshes for the tests."""

import math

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
