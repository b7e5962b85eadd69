"""Soft bodies on meshes as they are modelled: with gaps, of several parts, and wound either way."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, floor, near, within
from soft import cube, points, run, soft, span, volume
from support import events

MODEL = {"type": "mesh", "mesh": "model"}


@pytest.fixture
def block(make_scene):
    """`block(size, place)` gives the points and quads of a cube."""

    def make(size, place, segments=3):
        (mesh,) = make_scene([cube(segments, size)])["soft"].geometry()["meshes"]
        return np.reshape(mesh["points"], (-1, 3)) + place, np.array(mesh["faces"])

    return make


def joined(*parts):
    starts = np.cumsum([0] + [len(places) for places, _ in parts])
    faces = [face for start, (_, own) in zip(starts, parts) for face in (own + start).tolist()]
    return {"model": {"points": np.concatenate([places for places, _ in parts]).tolist(), "faces": faces}}


def holed(part, count=1):
    return part[0], part[1][count:]


@pytest.mark.parametrize("made", [{}, {"material": "foam"}, {"material": "jelly"}], ids=["default", "foam", "jelly"])
def test_separate_pieces_fall_by_themselves_and_land_on_each_other(make_scene, block, made):
    meshes = joined(block(0.1, [0, 0.051, 0]), block(0.1, [0, 0.17, 0]), block(0.1, [3, 0.4, 0]))
    scene = make_scene([floor(), soft(MODEL, **made)], meshes=meshes)
    assert points(scene, 12).reshape(3, -1, 3)[2].mean(axis=0) == within([3, 0.4 - G * 0.2**2 / 2, 0], 0.003)
    pieces = points(scene, 60).reshape(3, -1, 3)
    assert pieces[:, :, 1].mean(axis=1) == within([0.051, 0.153, 0.051], 0.006)


def test_a_push_moves_only_the_piece_of_a_solid_that_it_meets(make_scene, block):
    meshes = joined(block(0.1, [0, 0, 0]), block(0.05, [0.2, 0, 0]))
    scene = make_scene([soft(MODEL, material="foam")], meshes=meshes, **WEIGHTLESS)
    scene.call("object.push", object="soft", elements=list(range(56)), impulse=[0, 0.001, 0])
    moving, still = run(scene, 3)["velocity"][-1].reshape(2, -1, 3)
    assert moving[:, 1].min() > 0.01
    assert np.abs(still).max() < 1e-4


def test_a_set_shape_holds_pieces_across_their_gap(make_scene, block):
    meshes = joined(block(0.1, [0, 0.051, 0]), block(0.1, [0, 0.3, 0]))
    scene = make_scene([floor(), soft(MODEL, shape_conservation={"stiffness": 2e4})], meshes=meshes)
    assert points(scene, 30)[56:, 1].mean() == within(0.3, 0.01)


def test_a_figure_of_open_parts_stands(make_scene, block):
    parts = [holed(block(0.1, [0, 0.051 + 0.09 * i, 0])) for i in range(3)]
    scene = make_scene([floor(), soft(MODEL)], meshes=joined(*parts))
    assert span(points(scene, 40)) == near([0.1, 0.28, 0.1], 0.005)
    assert not events(scene, "coarse")


@pytest.mark.parametrize("flaw", ["hole", "turned face", "mirrored piece"])
def test_a_flawed_mesh_is_a_solid_of_its_whole_volume(make_scene, block, flaw):
    first, (places, faces) = block(0.1, [0, 0, 0]), block(0.1, [0.3, 0, 0])
    flawed = {"hole": faces[1:], "turned face": np.r_[faces[:1, ::-1], faces[1:]], "mirrored piece": faces[:, ::-1]}
    scene = make_scene([soft(MODEL, material="rubber")], meshes=joined(first, (places, flawed[flaw])))
    assert volume(scene) == pytest.approx(0.002)
    assert scene["soft"].get()["mass"][0] == pytest.approx(1.9)


def test_a_solid_with_a_hole_floats_as_a_whole_one(make_scene, block):
    water = {"name": "water", "type": "fluid"}
    wood = soft(MODEL, material={"type": "solid", "density": 200})
    scene = make_scene([water, wood], meshes=joined(holed(block(0.1, [0, 0.03, 0]))))
    assert points(scene, 60)[:, 1].mean() == within(0.03, 0.003)


def test_parts_of_a_fabric_that_are_modelled_through_each_other_are_left_so(make_scene, block):
    meshes = joined(block(0.1, [0, 0, 0], 4), block(0.1, [0.1 / 3, 0.025, 0.025], 4), block(0.07, [0, 0.05, 0.01], 5))
    pieces = soft(MODEL, material="cotton", rotation={"degrees": [10, 20, 30]})
    scene = make_scene([pieces], meshes=meshes, **WEIGHTLESS)
    start = points(scene)
    assert points(scene, 20) == within(start, 1e-4)


@pytest.mark.parametrize(("across", "down"), [(21, 6), (4, 21)])
@pytest.mark.parametrize("alternate", [False, True], ids=["one way", "alternating"])
def test_oblong_quads_that_are_cut_in_two_stretch_as_whole_ones(make_scene, across, down, alternate):
    places = [[i / (across - 1), -j / (down - 1), 0] for j in range(down) for i in range(across)]
    faces = []
    for j, i in np.ndindex(down - 1, across - 1):
        a, b, c, d = (j * across + i + k for k in (0, across, across + 1, 1))
        faces += [[a, b, d], [b, c, d]] if alternate and (i + j) % 2 else [[a, b, c], [a, c, d]]
    cloth = soft(MODEL, material="cotton", pinned=list(range(across)), self_collision=False)
    scene = make_scene([cloth], meshes={"model": {"points": places, "faces": faces}})
    assert -points(scene, 60)[-across:, 1].mean() - 1 == near(0.15 * G / (2 * 260))
