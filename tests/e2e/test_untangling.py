"""Skins that have passed through each other, or themselves, come apart again."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, floor, within
from soft import OFF, corners, points, sheet, soft

SIDE = 12


def crossings(first, second):
    """How many edges of one sheet pierce faces of the other, which may be the same."""
    grid = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    edges = np.concatenate([np.stack([each[:-1], each[1:]], -1).reshape(-1, 2) for each in (grid, grid.T)])
    faces = (grid[:-1, :-1].reshape(-1, 1, 1) + np.array([[0, SIDE, 1], [1, SIDE, SIDE + 1]])).reshape(-1, 3)
    (p, q), (a, b, c) = first[edges.T][:, :, None], second[faces.T][:, None]

    def side(origin, u, v, w):
        return np.sign((np.cross(u - origin, v - origin) * (w - origin)).sum(axis=-1))

    turns = side(p, q, a, b) + side(p, q, b, c) + side(p, q, c, a)
    joined = (edges[:, None, :, None] == faces[None, :, None, :]).any(axis=(2, 3)) & (first is second)
    return ((side(a, b, c, p) * side(a, b, c, q) < 0) & (np.abs(turns) == 3) & ~joined).sum()


@pytest.mark.parametrize("gravity", [0, -9.81])
def test_a_bulge_that_was_pressed_through_another_sheet_comes_back(make_scene, gravity):
    hammock = sheet(SIDE, 1.3, name="hammock", position=(0.013, 0, 0.02), pinned=corners(SIDE), mass=1)
    scene = make_scene([sheet(SIDE, position=(0, 0.06, 0), mass=0.3), hammock], gravity=[0, gravity, 0])
    dented = points(scene)
    dented[:, 1] -= 0.2 * np.exp(-(dented[:, 0] ** 2 + dented[:, 2] ** 2) / 0.03)
    scene["soft"].place(position=dented.tolist())
    assert crossings(points(scene), points(scene, name="hammock")) > 10
    assert crossings(points(scene, 60), points(scene, name="hammock")) == 0
    assert points(scene)[:, 1].min() > points(scene, name="hammock")[:, 1].min()


def test_a_cloth_that_fell_through_itself_comes_undone_also_from_a_save(make_scene, client):
    cloth = sheet(SIDE, position=(0, 0.6, 0), rotation={"degrees": [88, 0, 20]}, flexion=OFF, mass=0.3)
    scene, restored = make_scene([floor(), cloth]), client.scene("tangled")
    heap = points(scene, 35)
    assert crossings(heap, heap) > 30
    scene["soft"].set(self_collision=True)
    scene.step(20)
    restored.restore(scene.save())
    restored.step(220)
    heap = points(scene, 220)
    assert crossings(heap, heap) == 0
    assert restored.hash() == scene.hash()


def test_faces_that_are_modelled_to_cross_stay_as_they_are(make_scene):
    places = [[-1, 0, -1], [1, 0, -1], [0, 0, 1], [0.1, -0.5, -0.3], [0.1, 0.5, -0.3], [0.1, 0.2, 0.4]]
    crossed = soft({"type": "mesh", "mesh": "crossed"}, self_collision=True)
    scene = make_scene([crossed], meshes={"crossed": {"points": places, "faces": [[0, 1, 2], [3, 4, 5]]}}, **WEIGHTLESS)
    assert points(scene, 40) == within(places, 1e-5)


def test_a_heap_of_many_crossed_layers_comes_undone(make_scene):
    cloth = sheet(SIDE, position=(0, 0.6, 0), rotation={"degrees": [85, 0, 10]}, flexion=OFF, mass=0.3)
    scene = make_scene([floor(), cloth])
    heap = points(scene, 40)
    tangled = crossings(heap, heap)
    scene["soft"].set(self_collision=True)
    heap = points(scene, 60)
    assert crossings(heap, heap) < tangled / 10
