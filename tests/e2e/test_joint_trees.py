"""Trees that are solved side by side on the lanes, beside the same trees solved directly."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, ball, box, floor, near, track, within
from joints import KICK, X, Z, joint

from bench import quality, shaped_scenes

UNBREAKABLE = 1e14  # a joint that could break is always solved directly


def solved_directly(objects):
    return [each | {"break_force": UNBREAKABLE} if each.get("type") == "joint" else each for each in objects]


def arm(first, second, *, reverse=False, base=None):
    """Two bodies in a row, from the world or from a base."""
    ends = [("upper", base), ("lower", "upper")]
    ends = [(b, a) if reverse and b else (a, b) for a, b in ends]
    return [
        box("upper", [0.5, 0, 0], [0.9, 0.2, 0.3], mass=3),
        box("lower", [1.4, 0.1, 0.1], [0.7, 0.15, 0.1], mass=1, **KICK),
        joint(first["kind"], *ends[0], [0, 0, 0], "shoulder") | first,
        joint(second["kind"], *ends[1], [1, 0, 0], "elbow") | second,
    ]


HINGE, BALL = {"kind": "hinge", "axis": [0, 0.6, 0.8]}, {"kind": "ball"}
RAIL = {"kind": "slider", "axis": [0.8, 0.6, 0], "limits": [-0.3, 0.2]}
TURNTABLE = ball("base", [-1, 0, 0], mode="animated", keys={"rotation": [
    {"time": time, "value": {"degrees": [0, 80 * time, 0]}} for time in (0, 2)
]})  # fmt: skip
ARMS = {
    "hinges": arm(HINGE, HINGE | {"axis": Z}),
    "balls": arm(BALL, BALL),
    "a weld": arm(BALL, {"kind": "fixed"}),
    "a cart": arm(RAIL | {"motor": {"effort": 12}}, HINGE),
    "a bead": arm(HINGE, RAIL),
    "a bead, reversed": arm(HINGE, RAIL | {"motor": {"effort": 3}}, reverse=True),
    "limits": arm(HINGE | {"limits": [-0.7, 0.1]}, HINGE | {"limits": [-0.2, 0.5]}),
    "limits, reversed": arm(
        HINGE, HINGE | {"limits": [-0.2, 0.5], "motor": {"effort": 9, "max_torque": 1}}, reverse=True
    ),
    "on a turntable": [TURNTABLE, *arm(HINGE, HINGE, base="base")],
    "free": [each for each in arm(BALL, HINGE) if each["name"] != "shoulder"],
}


@pytest.mark.parametrize("name", ARMS)
def test_a_tree_moves_and_is_loaded_as_its_direct_system(client, name):
    def run(objects):
        scene = client.scene("arm")
        scene.create({"settings": {"allow_sleep": False}, "objects": objects}, replace=True)
        scene.step()
        return track(scene, 45, "lower"), scene["elbow"].get()

    (ours, load), (theirs, their_load) = run(ARMS[name]), run(solved_directly(ARMS[name]))
    assert not np.array_equal(ours["position"], theirs["position"])
    assert ours["position"] == within(theirs["position"], 0.003)
    assert ours["rotation"] == within(theirs["rotation"], 0.01)
    assert [load["force"], load["torque"]] == near([their_load["force"], their_load["torque"]], 0.05)


@pytest.mark.parametrize(
    "change", [{"mass": 2.5}, {"mass": 500}, {"inertia_scale": 4}, {"shape": {"type": "sphere", "radius": 0.3}}]
)
def test_a_tree_follows_a_change_of_its_body(client, make_scene, change):
    scene, copy = make_scene(ARMS["hinges"]), client.scene("copy")
    scene.step(10)
    scene["lower"].set(**change)
    copy.restore(scene.save())
    for each in (scene, copy):
        each.step(10)
    assert scene.hash() == copy.hash()


def test_a_pendulum_keeps_its_energy_for_ten_minutes(make_scene):
    scene = make_scene([box("rod", [0.5, 0, 0], [1, 0.1, 0.1]), joint("hinge", "rod", axis=Z)], history=0)
    scene.step(36_000)
    assert track(scene, 120, "rod")["position"][:, 1].max() == within(0, 0.01)


def doll(friction=None, **changes):
    document = shaped_scenes.ragdolls(1, 1)
    objects = [each for each in document["objects"] if each.get("mode") != "static" and each.get("type") != "rule"]
    return [
        each | ({"friction": friction} if friction else {}) if each.get("type") == "joint" else each | changes
        for each in objects
    ]


@pytest.mark.parametrize(("share", "holds"), [(1.1, True), (0.9, False)])
def test_the_friction_of_a_figure_holds_its_arm_out_only_if_it_is_enough(make_scene, share, holds):
    """A force lifts each limb but one forearm, which is level."""
    mass, lever = 1000 * np.pi * 0.04**2 * (0.27 + 4 / 3 * 0.04), 0.175
    objects = doll(1e4, gravity_scale=0, density=8000)
    for each in objects:
        each |= {"gravity_scale": 0.1, "density": 1000} if each["name"] == "left forearm" else {}
        each |= {"linear_damping": 30, "angular_damping": 30} if each["name"] in ("chest", "pelvis") else {}
        each |= {"friction": share * 0.1 * mass * G * lever} if each["name"] == "left forearm 0" else {}
    scene = make_scene(objects, allow_sleep=False)
    scene.step(30)
    spins = [scene[name].state()["angular_velocity"][0][2] for name in ("left forearm", "left upper arm")]
    gained = 0.1 * (0.1 * mass * G * lever) / (mass * (lever**2 + 0.33**2 / 12)) * 0.5
    assert spins[1] - spins[0] == pytest.approx(0 if holds else gained, rel=0.25, abs=1e-4)


def test_a_figure_that_has_landed_keeps_its_limits_and_sleeps(make_scene):
    scene = make_scene([floor(), *doll(initial_velocity=[2, -6, 1])])
    thigh, shin = (quality.rotate(np.array(each["rotation"]), np.array([[0, 1.0, 0]])) for each in limbs(scene, 480))
    assert np.arccos((thigh * shin).sum(1).clip(-1, 1)).max() == within(0.9, 0.02)
    assert scene["head"].state()["status"][0] == "asleep"


@pytest.mark.parametrize("speed", [10, 40, 300])
def test_a_figure_that_is_thrown_down_hardly_rebounds(make_scene, speed):
    scene = make_scene([floor(), *doll(initial_velocity=[0.07 * speed, -speed, 0.1 * speed])])
    assert track(scene, 40, "chest")["velocity"][-1, 1] < 0.12 * speed


def limbs(scene, steps):
    names = ["left thigh", "left shin"]
    states = [state.objects for state in scene.step(steps, state={"objects": names}, every=1)["states"]]
    return [{"rotation": [state[name]["rotation"][0] for state in states]} for name in names]


def test_a_limb_that_is_placed_far_off_comes_back_without_speed(make_scene):
    scene = make_scene(doll(), **WEIGHTLESS)
    scene.step(2)
    scene["head"].place(position=np.add(scene["head"].state()["position"][0], X).tolist())
    scene.step(60)
    head, chest = (scene[name].state() for name in ("head", "chest"))
    assert np.linalg.norm(np.subtract(head["position"], chest["position"])) < 0.261
    assert head["velocity"][0] == within([0, 0, 0], 0.01)


def test_figures_give_the_same_bits_on_every_path(start_daemon):
    hashes = set()
    for flags in [("--threads", 1), ("--threads", 4), ("--threads", 2, "--simd", "baseline")]:
        scene = start_daemon(*flags).connect(timeout=600).scene("dolls")
        scene.create(shaped_scenes.ragdolls(5, 1))
        scene.step(60)
        hashes.add(scene.hash())
    assert len(hashes) == 1
