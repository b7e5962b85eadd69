"""Soft bodies that are made of clones."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, flat_mesh, floor, near, rotate, speed, within
from clones import lattice, on_mesh
from support import events, refused


def pendant(stiffness=100, damping=1, **parameters):
    """A clone of 1 kg, 1 m below a pinned one."""
    return lattice([1, 2, 1], mass=2, pinned=[1], structural={"stiffness": stiffness, "damping": damping}, **parameters)


def length(state):
    return np.linalg.norm(np.subtract(*state["position"][:2]))


@pytest.mark.parametrize("substeps", [1, 4, 16])
def test_a_clone_sags_by_its_weight_over_the_stiffness(make_scene, substeps):
    assert length(after(make_scene([pendant()], substeps=substeps), 120, "net")) - 1 == near(G / 100)


def test_an_undamped_clone_swings(make_scene):
    assert length(after(make_scene([pendant(damping=0)], substeps=32), 19, "net")) - 1 == near(2 * G / 100)


@pytest.mark.parametrize(("tear_length", "tears"), [(1.09, True), (1.11, False)])
def test_clones_tear_where_tear_length_says(make_scene, tear_length, tears):
    scene = make_scene([pendant(tear_length=tear_length)])
    assert (length(after(scene, 120, "net")) > 2) == tears
    assert [(event["element"], event["other_element"]) for event in events(scene, "break")] == [(0, 1)] * tears


def test_a_map_chooses_where_it_tears_and_an_initial_state_keeps_the_tear(make_scene):
    weak = {"value": 1.02, "map": {"points": [0]}}
    scene = make_scene(
        [lattice([1, 4, 1], mass=4, mass_map=[1, 1, 1, 0], structural={"stiffness": 100}, tear_length=weak)]
    )
    scene.step(60)
    assert [event["element"] for event in events(scene, "break")] == [0]
    scene["net"].set(tear_length=0)
    scene.set_initial_state()
    scene.reset()
    state = after(scene, 60, "net")
    assert (length(state) > 10, state["position"][3]) == (True, within([0, 1.5, 0], 1e-9))


def test_the_springs_that_are_left_are_reported(make_scene):
    scene = make_scene([floor(), lattice([2, 2, 1], initial_state={"broken": [0]})])
    assert scene["net"].get()["springs"] == 5
    assert scene["net"].geometry("springs")["meshes"][0]["lines"] == [[0, 2], [1, 3], [2, 3]]
    with refused("invalid_argument", "only a soft body"):
        scene["floor"].geometry("springs")


def test_rest_length_and_the_elastic_limit_change_where_it_rests(make_scene):
    assert length(after(make_scene([pendant(rest_length=0.5)], **WEIGHTLESS), 120, "net")) == near(0.5)
    scene = make_scene(
        [lattice([2, 1, 1], pinned=[0, 1], structural={"elastic_limit": 0.1, "damping": 1})], **WEIGHTLESS
    )
    scene["net"].place(elements=[1], position=[[1, 0, 0]])
    scene.step(2)
    scene["net"].set(pinned=[0])
    assert length(after(scene, 120, "net")) == near(1.364)


@pytest.mark.parametrize("layout", ["grid", "mesh"])
def test_shear_keeps_a_square_square(make_scene, layout):
    square = {"points": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]], "faces": [[0, 1, 3, 2]]}

    def diagonal(stiffness):
        net = lattice([2, 2, 1], pinned=[0, 2], shear={"stiffness": stiffness}, fix_rotation={"stiffness": 0})
        net |= {"clones": {"type": "mesh", "mesh": "square"}} if layout == "mesh" else {}
        points = after(make_scene([net], meshes={"square": square}), 30, "net")["position"]
        return np.linalg.norm(np.subtract(points[1], points[2]))

    assert diagonal(1e5) == near(2**0.5)
    assert diagonal(0) > 1.7


def test_fix_rotation_holds_a_row_out_against_its_weight(make_scene):
    row = lattice([2, 1, 1], mass=2, pinned=[0], fix_rotation={"stiffness": 100, "damping": 1})
    state = after(make_scene([row]), 180, "net")
    assert state["position"][1][1] == near(-G / 100)
    assert rotate(state["rotation"][1], [1, 0, 0])[1] == near(-G / 100)


@pytest.mark.parametrize(("stiffness", "spin"), [(0, 0), (1, 1)])
def test_fix_rotation_passes_a_twist_on(make_scene, stiffness, spin):
    scene = make_scene([lattice([2, 1, 1], fix_rotation={"stiffness": stiffness, "damping": 1})], **WEIGHTLESS)
    scene["net"].place(elements=[0], angular_velocity=[[2, 0, 0]])
    assert after(scene, 120, "net")["angular_velocity"][1] == near([spin, 0, 0], 1e-4)


@pytest.mark.parametrize("stiffness", [1e4, 1e12])
def test_a_block_lands_keeps_its_shape_and_sleeps(make_scene, stiffness):
    hard = {part: {"stiffness": stiffness} for part in ("structural", "shear", "fix_rotation")}
    state = after(make_scene([floor(), lattice([3, 3, 3], 0.3, position=[0, 1, 0], **hard)]), 400, "net")
    assert np.array(state["position"])[:, 1].max() == within(0.7, 0.02)
    assert (set(state["status"]), speed(state)) == ({"asleep"}, 0)


def test_a_net_over_a_mesh_catches_a_ball(make_scene):
    rim = [i for i in range(49) if i % 7 in (0, 6) or i // 7 in (0, 6)]
    net = on_mesh("flat", pinned=rim)
    scene = make_scene([net, ball(position=[0, 1, 0], radius=0.3, mass=5)], meshes={"flat": flat_mesh(0.75, 0.25)})
    assert 0 < after(scene, 120, "ball")["position"][0][1] < 0.4


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"pressure": {"value": 1}}, ["pressure", "closed mesh"]),
        ({"thickness": 0.1}, ["thickness"]),
        ({"rest": [[0, 0, 0]]}, ["rest", "1", "2"]),
        ({"attach": [{"to": "net", "points": [0]}]}, ["itself"]),
        ({"attach": [{"to": "net", "points": [2]}]}, ["attach[0].points", "2"]),
        ({"mass_map": [1]}, ["mass_map", "2"]),
        ({"shape": {"type": "plane"}}, ["plane"]),
    ],
)
def test_bad_bodies_of_clones_are_refused(make_scene, parameters, words):
    with refused("invalid_argument", *words):
        make_scene([lattice([2, 1, 1], **parameters)])
