"""Shapes, scales and clones."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, about_z, after, ball, body, box, flat_mesh, floor, near, rotate, speed, within

from bench.scenes import CUBE, icosahedron

CAPSULE = {"type": "capsule", "radius": 0.25, "length": 1}
CYLINDER = {"type": "cylinder", "radius": 0.4, "length": 1}
PAIR = {"type": "compound", "parts": [{"shape": CUBE, "position": [x, 0, 0]} for x in (-1, 1)]}
MESHES = {"gem": icosahedron(0.5), "flat": flat_mesh(3, 1), "corners": {"points": [[0, 0, 0], [2, 0, 0], [0, 3, 0]]}}
LYING = {"rotation": about_z(90)}

# A body, its volume, and the height at which it rests.
SOLIDS = {
    "sphere": (ball("it", radius=0.3), 4 / 3 * math.pi * 0.027, 0.3),
    "box": (box("it", size=[1, 0.4, 2]), 0.8, 0.2),
    "capsule": (body("it", CAPSULE, **LYING), math.pi * 0.0625 * (1 + 1 / 3), 0.25),
    "standing cylinder": (body("it", CYLINDER), math.pi * 0.16, 0.5),
    "lying cylinder": (body("it", CYLINDER, **LYING), math.pi * 0.16, 0.4),
    "compound": (body("it", PAIR), 2, 0.5),
    "hull": (body("it", {"type": "mesh", "mesh": "gem"}, rotation={"degrees": [10, 0, 15]}), 0.317, 0.3973),
    "scaled sphere": (ball("it", scale=0.5), math.pi / 48, 0.25),
    "squashed sphere": (ball("it", scale=[1, 0.5, 1]), math.pi / 12, 0.25),
    "mirrored box": (box("it", scale=[2, -1, 1]), 2, 0.5),
    "scaled compound": (body("it", PAIR, scale=[-1, 0.5, 1]), 1, 0.25),
}
GROUNDS = {
    "plane": floor(),
    "box": box("floor", [0, -1, 0], [8, 2, 8], mode="static"),
    "mesh": body("floor", {"type": "mesh", "mesh": "flat", "fit": "surface"}, mode="static"),
}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("name", SOLIDS)
def test_each_shape_comes_to_rest(make_scene, name, ground):
    solid, volume, height = SOLIDS[name]
    scene = make_scene([GROUNDS[ground], {**solid, "position": [0.1, 0.7, 0.2]}], meshes=MESHES)
    state = after(scene, 400, "it")
    assert scene["it"].get()["volume"] == near([volume])
    assert state["position"][0, 1] == near(height, 0.01)
    assert speed(state) < 0.01


@pytest.mark.parametrize(
    ("shape", "moments"),
    [
        ({"type": "sphere", "radius": 2}, [1.6, 1.6, 1.6]),
        ({"type": "box", "size": [1, 2, 3]}, [13 / 12, 10 / 12, 5 / 12]),
        (CYLINDER, [0.04 + 1 / 12, 0.08, 0.04 + 1 / 12]),
        (CAPSULE, [0.1664, 0.02969, 0.1664]),
        (PAIR, [1 / 6, 7 / 6, 7 / 6]),
    ],
)
def test_each_shape_has_its_inertia(make_scene, shape, moments):
    scene = make_scene([body("it", shape, mass=1)], **WEIGHTLESS)
    scene["it"].push(angular_impulse=moments)
    assert scene["it"].state()["angular_velocity"][0] == near([1, 1, 1])


def test_the_parts_of_a_compound_have_their_own_pose_and_density(make_scene):
    parts = [{"shape": CUBE, "position": [-1, 0, 0]}, {"shape": CUBE, "position": [1, 0, 0], "density": 3000}]
    pole = {"shape": {"type": "box", "size": [4, 1, 1]}, **LYING}
    objects = [body("it", {"type": "compound", "parts": parts}, [9, 0, 0]), ball(position=[0, 3, 0])]
    scene = make_scene([body("pole", {"type": "compound", "parts": [pole]}, mode="static"), *objects])
    assert scene["it"].get()["mass"] == near([4000])
    assert np.array(scene["it"].get()["center_of_mass"]) == near([[0.5, 0, 0]], 1e-6)
    assert scene["it"].state()["position"][0] == within([9, 0, 0], 1e-6)
    assert after(scene, 60, "ball")["position"][0, 1] == near(2.5)


def test_a_plane_is_endless_and_never_dynamic(make_scene):
    scene = make_scene([floor([0, -2, 0]), ball(position=[15_000, 0, -15_000])])
    assert after(scene, 90, "ball")["position"][0, 1] == near(-1.5)
    with pytest.raises(Exception, match="plane"):
        scene["floor"].set(mode="dynamic")


@pytest.mark.parametrize(
    ("fit", "height"), [("surface", 0.1 * math.sqrt(2)), ("auto", 0.1 * math.sqrt(2)), ("hull", 1.1)]
)
def test_a_surface_is_hollow_and_a_hull_is_not(make_scene, fit, height):
    rim = [[-1, 1, -1], [-1, 1, 1], [1, 1, 1], [1, 1, -1]]
    funnel = {"points": [*rim, [0, 0, 0]], "faces": [[i, (i + 1) % 4, 4] for i in range(4)]}
    objects = [
        body("funnel", {"type": "mesh", "mesh": "funnel", "fit": fit}, mode="static"),
        ball(position=[0, 2, 0], radius=0.1),
    ]
    assert after(make_scene(objects, meshes={"funnel": funnel}), 120, "ball")["position"][0, 1] == within(height, 0.01)


@pytest.mark.parametrize(
    ("clones", "offsets"),
    [
        ({"type": "grid", "count": [2, 2, 1], "spacing": [2, 4, 9]}, [[-1, -2, 0], [1, -2, 0], [-1, 2, 0], [1, 2, 0]]),
        ({"type": "list", "positions": [[1, 2, 3], [4, 5, 6]]}, [[1, 2, 3], [4, 5, 6]]),
        ({"type": "mesh", "mesh": "corners"}, MESHES["corners"]["points"]),
    ],
)
def test_clones_are_placed_in_the_frame_of_their_object(make_scene, clones, offsets):
    scene = make_scene([ball(position=[10, 0, 0], clones=clones, mass=2, **LYING)], meshes=MESHES)
    assert scene["ball"].state()["position"] == within([[10 - y, x, z] for x, y, z in offsets], 1e-5)
    assert scene["ball"].get()["mass"] == near([2] * len(offsets))


def test_radial_clones_stand_evenly_on_a_circle(make_scene):
    positions = make_scene([ball(clones={"type": "radial", "count": 6, "radius": 3})])["ball"].state()["position"]
    assert np.linalg.norm(positions, axis=1) == near([3] * 6)
    assert np.linalg.norm(positions - np.roll(positions, 1, axis=0), axis=1) == near([3] * 6)
    assert not positions[:, 1].any()


def test_listed_clones_take_rotations(make_scene):
    clones = {"type": "list", "positions": [[0, 0, 0], [3, 0, 0]], "rotations": [[0, 0, 0, 1], {"degrees": [0, 0, 90]}]}
    rotations = make_scene([box(clones=clones)])["box"].state()["rotation"]
    assert rotate(rotations[1], [1, 0, 0]) == within([0, 1, 0], 1e-6)


def test_clones_that_are_not_individual_are_one_body(make_scene):
    clones = {"type": "grid", "count": [1, 2, 1], "spacing": [1, 3, 1], "individual": False}
    scene = make_scene([floor(), box(position=[0, 3, 0], clones=clones)])
    assert after(scene, 90, "box")["position"] == within([[0, 2, 0]], 0.01)
    assert scene["box"].get()["volume"] == near([2])


def test_pinned_clones_stay_on_the_timeline(make_scene):
    scene = make_scene([ball(clones={"type": "grid", "count": [3, 1, 1], "spacing": [2, 1, 1]}, pinned=[1])])
    assert after(scene, 60, "ball")["position"][:, 1] == near([-4.905, 0, -4.905], 1e-6)
    scene["ball"].set(pinned=[0, 1])
    assert after(scene, 60, "ball")["position"][:, 1] == near([-4.905, 0, -19.62], 1e-6)
