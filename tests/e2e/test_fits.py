"""Meshes as bodies: their fits, centres of mass and deformation."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, about_z, after, ball, body, box, flat_mesh, floor, near, rotate, speed, track, within
from models import block, grouped, mesh_shape, ring
from support import refused

# An L of two blocks, with a third that is only for show.
ELL = grouped(
    Newton_foot=block([1, 0, 0], [3, 1, 1]),
    Explode_post=block([0, 1.5, 0], [1, 2, 1]),
    trim=block([0, 0, 0], [0.5] * 3),
)
PAIR = grouped(left=block([-1, 0, 0]), right=block([1, 0, 0]))


def measure(make_scene, mesh, fit="auto", **parameters):
    return make_scene([body("it", mesh_shape("it", fit), **parameters)], meshes={"it": mesh})["it"].get()


@pytest.mark.parametrize(
    ("fit", "volume"), [("box", 9), ("sphere", 4 / 3 * math.pi * 4.75**1.5), ("hull", 7), ("compound", 5), ("auto", 5)]
)
def test_mass_and_volume_come_from_the_fit(make_scene, fit, volume):
    measured = measure(make_scene, ELL, fit)
    assert (measured["volume"], measured["mass"]) == (near([volume]), near([1000 * volume]))


@pytest.mark.parametrize(
    ("mode", "mesh", "volume"), [("static", ELL, 0), ("animated", ELL, 5), ("animated", PAIR, 0), ("ghost", PAIR, 2)]
)
def test_the_automatic_fit(make_scene, mode, mesh, volume):
    assert measure(make_scene, mesh, mode=mode)["volume"] == near([volume])


def test_a_compound_without_marked_groups_has_a_hull_for_each_group_or_part(make_scene):
    for mesh in (PAIR, {**PAIR, "groups": {}}):
        assert measure(make_scene, mesh, "compound")["volume"] == near([2])


def test_collision_geometry_shows_the_fit_and_render_geometry_the_mesh(make_scene):
    scene = make_scene([body("it", mesh_shape("it", "box"), scale=2)], meshes={"it": ELL})
    [hull], [shown] = (scene["it"].geometry(kind)["meshes"] for kind in ("collision", "render"))
    assert (len(hull["faces"]), len(shown["faces"])) == (6, 18)
    assert np.max(hull["points"], axis=0) == within([5, 5, 1], 1e-5)


def test_a_render_mesh_is_shown_but_does_not_collide(make_scene):
    scene = make_scene([floor(), ball(position=[0, 1, 0], render_mesh="it")], meshes={"it": block(size=[4, 4, 4])})
    assert np.max(scene["ball"].geometry()["meshes"][0]["points"]) == 2
    assert after(scene, 60, "ball")["position"][0, 1] == near(0.5)


@pytest.mark.parametrize(
    ("center", "expected"),
    [("geometry", [0.6, 0.6, 0]), ("origin", [0, 0, 0]), ("bounds", [1, 1, 0]), ([1, 2, 3], [1, 2, 3])],
)
def test_the_choices_of_centre(make_scene, center, expected):
    assert np.array(measure(make_scene, ELL, center_of_mass=center, scale=2)["center_of_mass"]) == within(
        [2 * np.array(expected)], 1e-5
    )


def test_group_densities_move_the_centre(make_scene):
    measured = measure(make_scene, PAIR, "compound", group_density={"right": 3000})
    assert (measured["mass"], measured["center_of_mass"][0]) == (near([4000]), within([0.5, 0, 0], 1e-6))


def test_a_given_inertia(make_scene):
    scene = make_scene([box(inertia={"moments": [2, 0, 4], "rotation": about_z(90)})], **WEIGHTLESS)
    scene["box"].push(angular_impulse=[1, 1, 1])
    assert scene["box"].state()["angular_velocity"][0] == within([0, 0.5, 0.25], 1e-4)


def test_a_ball_with_a_low_centre_rights_itself(make_scene):
    tumbler = ball(position=[0, 0.5, 0], rotation=about_z(120), center_of_mass=[0, -0.3, 0], angular_damping=1)
    assert rotate(after(make_scene([floor(), tumbler]), 900, "ball")["rotation"][0], [0, 1, 0])[1] > 0.99


@pytest.mark.parametrize(("fit", "height"), [("compound", 0.2), ("hull", 2.25)])
def test_a_ball_falls_through_a_compound_ring_only(make_scene, fit, height):
    objects = [
        floor(),
        body("ring", mesh_shape("ring", fit), [0, 2, 0], mode="static"),
        ball(position=[0, 3, 0], radius=0.2),
    ]
    assert after(make_scene(objects, meshes={"ring": ring()}), 120, "ball")["position"][0, 1] == near(height)


def test_compound_rings_hang_as_a_chain(make_scene):
    turns = [{"degrees": [90, 90 * (i % 2), 0]} for i in range(8)]
    clones = {"type": "list", "positions": [[0, -0.7 * i, 0] for i in range(8)], "rotations": turns}
    scene = make_scene(
        [body("chain", mesh_shape("ring"), clones=clones, pinned=[0])], meshes={"ring": ring()}, allow_sleep=False
    )
    scene["chain"].push(elements=[7], impulse=[30, 0, 10])
    gaps = np.linalg.norm(np.diff(after(scene, 600, "chain")["position"], axis=0), axis=1)
    assert gaps == within([0.87] * 7, 0.05)


@pytest.mark.parametrize(
    "mesh",
    [
        flat_mesh(1, 1),
        {**block(), "faces": [face[::-1] for face in block()["faces"]]},
        {**block(), "faces": block()["faces"] * 2},
        block(size=[1e-9] * 3),
    ],
    ids=["flat", "inside out", "not manifold", "tiny"],
)
@pytest.mark.parametrize(
    "parameters", [{}, {"pieces": {"from": "groups"}}, {"pieces": {"from": "voronoi", "count": 4}}]
)
def test_a_flawed_mesh_becomes_a_body(client, mesh, parameters):
    scene = client.scene("flawed")
    created = scene.create(
        {"meshes": {"odd": mesh}, "objects": [floor(), body("it", mesh_shape("odd"), [0, 0.6, 0], **parameters)]}
    )
    assert all('mesh "odd"' in warning for warning in created.get("warnings", []))
    heights = after(scene, 200, "it")["position"][:, 1]
    assert heights.min() > -0.001
    assert heights.max() < 1


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"shape": mesh_shape("pair", "surface")}, ["fit", "dynamic"]),
        ({"group_density": {"rihgt": 2}}, ["group_density", "rihgt"]),
        ({"group_density": {"right": 2}}, ["group_density", "compound"]),
        ({"points": [[0, 0, 0]]}, ["points", "16"]),
        ({"shape": {"type": "box"}, "points": [[0, 0, 0]]}, ["points", "mesh"]),
        ({"scale": 1e-6}, ['mesh "pair"', "thick"]),
        ({"pieces": {"from": "groups", "thickness": 0.1}}, ["pieces.thickness"]),
    ],
)
def test_what_cannot_work_is_refused(make_scene, parameters, words):
    with refused("invalid_argument", *words):
        make_scene([{**body("it", mesh_shape("pair")), **parameters}], meshes={"pair": PAIR})


def piston(height):
    """A slab whose top face is at that height."""
    return block([0, (height - 1) / 2, 0], [4, height + 1, 4])["points"]


def lift(fit, **parameters):
    return [body("lift", mesh_shape("slab", fit), mode="animated", **parameters), ball(position=[0.3, 0.5, 0.1])]


SLAB = {"slab": {**block(), "points": piston(0)}}
RISING = {"points": [{"time": 3, "value": piston(0)}, {"time": 3.5, "value": piston(3)}]}


@pytest.mark.parametrize("fit", ["surface", "hull", "compound", "box"])
def test_keyed_points_throw_a_sleeping_ball_at_their_speed(make_scene, fit):
    scene = make_scene(lift(fit, keys=RISING), meshes=SLAB)
    assert after(scene, 180, "ball")["status"][0] == "asleep"
    path = track(scene, 70, "ball")
    assert path["velocity"][:30, 1] == near([6] * 30)
    assert path["position"][:, 1].max() == near(3.5 + 36 / (2 * 9.81))
    assert np.max(scene["lift"].geometry()["meshes"][0]["points"], axis=0)[1] == 3


@pytest.mark.parametrize("over", [None, 1, 5])
def test_points_that_are_set_push_too(make_scene, over):
    scene = make_scene(lift("surface", points=piston(0)), meshes=SLAB)
    for step in range(0, 30, over or 1):
        scene["lift"].set(points=piston((step + (over or 0)) * 0.1), over=over)
        scene.step(over or 1)
    assert speed(scene["ball"].state()) == near(6)


def test_points_that_slide_drag_by_friction(make_scene):
    belt = {
        "points": [
            {"time": 0, "value": piston(0)},
            {"time": 1, "value": (np.array(piston(0)) + np.array([0, 0, 1])).tolist()},
        ]
    }
    scene = make_scene([lift("surface", keys=belt)[0], box(position=[0, 0.5, 0])], meshes=SLAB)
    assert after(scene, 50, "box")["velocity"][0] == near([0, 0, 1], 0.01)


def test_a_deforming_mesh_sets_off_a_collision_trigger(make_scene):
    waiting = ball(position=[0, 2, 0], trigger="collision", trigger_speed=5)
    assert speed(after(make_scene([lift("hull", keys=RISING)[0], waiting], meshes=SLAB), 205, "ball")) == near(6)
