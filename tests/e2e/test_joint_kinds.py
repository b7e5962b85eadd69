"""What each kind of joint holds and leaves free, with its limits, motors and springs."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, box, near, rotate, speed, track, within
from joints import AXES, KICK, X, Y, Z, angle, chain, cube, joint, period, rig  # noqa: F401 - a fixture

from bench import quality, scenes

# ruff: noqa: F811
PIN = {"linear": AXES, "min": 0, "max": 0}


@pytest.mark.parametrize(("degrees", "seconds"), [(3, 2.006), (90, 2.368)])
@pytest.mark.parametrize("kind", ["ball", "hinge", "distance"])
def test_a_pendulum_has_its_period_and_keeps_its_swing(make_scene, kind, degrees, seconds):
    start = [math.sin(math.radians(degrees)), -math.cos(math.radians(degrees)), 0]
    pivot = joint(kind, "ball", **({"axis": Z} if kind == "hinge" else {}))
    path = track(make_scene([ball(position=start, radius=0.02), pivot], allow_sleep=False), 600, "ball")["position"]
    assert period(path[:, 0]) == pytest.approx(seconds, rel=0.01)
    assert np.linalg.norm(path, axis=1) == within([1] * 600, 0.003)
    assert np.arctan2(path[-150:, 0], -path[-150:, 1]).max() == near(math.radians(degrees))


@pytest.mark.parametrize(
    ("kind", "parameters", "velocity", "spin"),
    [
        ("fixed", {}, [0, 0, 0], [0, 0, 0]),
        ("ball", {}, [0, 0, 0], [0.4, 0.5, 0.6]),
        ("ball", {"cone": 0}, [0, 0, 0], [0, 0.5, 0]),
        ("hinge", {}, [0, 0, 0], [0, 0.5, 0]),
        ("hinge", {"axis": [0, 0, 2]}, [0, 0, 0], [0, 0, 0.6]),
        ("hinge", {"axis": [0, -1, 0]}, [0, 0, 0], [0, 0.5, 0]),
        ("hinge", {"rotation": about_z(90)}, [0, 0, 0], [0.4, 0, 0]),
        ("hinge", {"limits": [0, 0], "motor": {"speed": 1}}, [0, 0, 0], [0, 0, 0]),
        ("slider", {"axis": [1, 1, 0]}, [1.5, 1.5, 0], [0, 0, 0]),
        ("distance", {}, [0, 0, 0], [0.4, 0.5, 0.6]),
        ("generic", {}, [1, 2, 3], [0.4, 0.5, 0.6]),
        ("generic", {"axis_limits": [PIN, {"angular": ["x", "y"], "max": 0}]}, [0, 0, 0], [0, 0, 0.6]),
        ("generic", {"axis_limits": [{"angular": AXES, "max": 0}, {**PIN, "linear": ["y"]}]}, [1, 0, 3], [0, 0, 0]),
    ],
)
def test_each_kind_leaves_its_freedoms(rig, kind, parameters, velocity, spin):
    state = after(rig([cube(**KICK), joint(kind, **parameters)], **WEIGHTLESS), 60, "box")
    assert state["velocity"][0] == near(velocity, 0.01)
    assert state["angular_velocity"][0] == near(spin, 0.01)
    assert state["position"][0] == near(velocity, 0.02)


def test_a_body_keeps_spinning_on_a_hinge_that_is_none_of_its_own_axes(make_scene):
    plate = box(size=[0.1, 1, 2], initial_angular_velocity=[10, 10, 0])
    scene = make_scene([plate, joint("hinge", axis=[1, 1, 0])], **WEIGHTLESS)
    assert after(scene, 600, "box")["angular_velocity"][0] == near([10, 10, 0], 0.01)


@pytest.mark.parametrize("load", [1, 100])
def test_a_taut_bridge_bears_a_load_and_comes_to_rest(make_scene, load):
    objects = [*chain(21, 1, 90), joint("ball", "link 20", position=[4.2, 0, 0], name="end")]
    objects[20]["mass"] = load
    state = after(make_scene(objects), 600, "link 10")
    assert (state["position"][0], speed(state)) == (within([2.1, 0, 0], 0.15), within(0, 0.02))


def test_two_fixed_bodies_move_as_one_and_keep_their_momentum(make_scene):
    bodies = [cube(initial_velocity=[0, 2, 0]), cube(name="other", position=[2, 0, 0])]
    scene = make_scene([*bodies, joint("fixed", "box", "other", X)], **WEIGHTLESS)
    scene.step(120)
    a, b = scene["box"].state(), scene["other"].state()
    assert a["velocity"][0] + b["velocity"][0] == near([0, 2, 0], 1e-3)
    assert a["angular_velocity"][0] == near([0, 0, -12 / 14], 1e-3)
    assert b["position"][0] - a["position"][0] == within(rotate(a["rotation"][0], [2, 0, 0]), 1e-3)


@pytest.mark.parametrize(
    ("limits", "push", "stop"), [([-0.5, 1], 5, 1), ({"min": -0.5}, -5, -0.5), ({"max": 7}, 20, 7 - 2 * math.pi)]
)
def test_a_hinge_stops_at_its_limits(rig, limits, push, stop):
    state = after(rig([cube(torque=[0, 0, push]), joint("hinge", axis=Z, limits=limits)]), 90, "box")
    assert rotate(state["rotation"][0], X) == within([math.cos(stop), math.sin(stop), 0], 0.01)


@pytest.mark.parametrize(("axis", "stop"), [(Y, -0.5), ([0, -1, 0], -2)])
def test_a_slider_stops_at_its_limits(rig, axis, stop):
    path = track(rig([cube(), joint("slider", axis=axis, limits=[-0.5, 2])]), 60, "box")["position"]
    assert [path[-1, 1], path[:, 1].min()] == within([stop, stop], 0.005)


@pytest.mark.parametrize("spin", [[3, 0, 0], [2, 0, -2]])
def test_a_ball_joint_keeps_within_its_cone(rig, spin):
    turns = track(rig([cube(initial_angular_velocity=spin), joint("ball", cone=0.6)]), 60, "box")["rotation"]
    assert max(math.acos(min(rotate(turn, Y)[1], 1)) for turn in turns) == near(0.6)


@pytest.mark.parametrize(("push", "stop"), [(5, 0.8), (-5, -0.3)])
def test_a_ball_joint_keeps_within_its_twist(rig, push, stop):
    scene = rig([cube(torque=[push, 0, 0]), joint("ball", axis=X, twist=[-0.3, 0.8])])
    assert angle(after(scene, 60, "box"), 0) == near([stop])


@pytest.mark.parametrize(
    ("motor", "spin"), [({"speed": 3}, 3), ({"speed": -80}, -80), ({"speed": 3, "max_torque": 2}, 2)]
)
def test_a_hinge_motor_reaches_its_speed_with_its_torque(rig, motor, spin):
    scene = rig([cube(), joint("hinge", axis=Z, motor=motor)])
    assert after(scene, 60, "box")["angular_velocity"][0] == near([0, 0, spin], 0.01)
    assert scene["joint"].get()["torque"] == near(motor.get("max_torque", 0), 0.05)


@pytest.mark.parametrize(("speed", "force", "velocity"), [(1, 600, 1), (0, 600, 0), (1, 30, 5 - G)])
def test_a_slider_motor_lifts_what_its_force_allows(rig, speed, force, velocity):
    scene = rig([cube(), joint("slider", motor={"speed": speed, "max_force": force})])
    assert after(scene, 60, "box")["velocity"][0] == near([0, velocity, 0], 0.001)


def test_a_motor_stops_at_a_limit_and_follows_keys(rig):
    keys = {"motor.speed": [{"time": 0, "value": 2, "ease": "step"}, {"time": 1, "value": -1}]}
    scene = rig([cube(), joint("hinge", axis=Z, limits=[-2, 1], keys=keys)])
    assert angle(after(scene, 59, "box")) == near([1])
    assert angle(after(scene, 91, "box")) == near([-0.5])


@pytest.mark.parametrize(
    ("parameters", "stop"),
    [
        ({"kind": "hinge", "axis": Z, "motor": {"speed": 0}}, 0),
        ({"kind": "hinge", "axis": Z, "limits": [-0.5, 0.5]}, -0.5),
        ({"kind": "ball", "axis": X, "cone": 0.5}, -0.5),
    ],
)
def test_a_brake_or_a_limit_holds_a_body_that_is_far_from_the_pivot(rig, parameters, stop):
    path = track(rig([ball("box", X, 0.1), joint(**parameters)]), 120, "box")["position"]
    assert np.linalg.norm(path, axis=1) == within([1] * 120, 0.01)
    assert path[-1] == within([math.cos(stop), math.sin(stop), 0], 0.01)


def test_a_hinge_that_is_placed_within_its_limits_stays_there(rig):
    scene = rig([cube(initial_angular_velocity=[0, 0, 5]), joint("hinge", axis=Z, limits=[-2.8, 2.8])])
    scene.step(60)
    scene["box"].place(rotation=about_z(-60), angular_velocity=[0, 0, 0])
    assert rotate(after(scene, 30, "box")["rotation"][0], X) == within(rotate(about_z(-60), X), 0.01)


def test_a_motor_turns_b_back(make_scene):
    motor = joint("hinge", "box", "other", axis=Z, motor={"speed": 4})
    scene = make_scene([cube(), cube(name="other", position=[0, 0, 2]), motor], **WEIGHTLESS)
    assert after(scene, 30, "box")["angular_velocity"][0] == near([0, 0, 2], 1e-3)
    assert scene["other"].state()["angular_velocity"][0] == near([0, 0, -2], 1e-3)


@pytest.mark.parametrize(
    ("top", "bounds", "fallen", "height"),
    [(1, {}, 0, 0), (1, {"max": 2}, 0.2, -1), (-3, {"min": 2}, 0.2, -1), (1, {"min": 1.5, "max": 1.5}, 0.5, -0.5)],
)
def test_a_distance_joint_is_a_rod_a_rope_or_a_prop(rig, top, bounds, fallen, height):
    scene = rig([cube(), joint("distance", position=[0, top, 0], **bounds)])
    assert after(scene, 12, "box")["position"][0][1] == within(-fallen, 0.01)
    assert after(scene, 30, "box")["position"][0][1] == within(height, 0.005)


def test_a_distance_joint_holds_its_anchors(make_scene):
    post = box("post", [5, 5, 5], mode="static")
    rope = joint("distance", "box", "post", anchor_a=[0.5, 0, 0], anchor_b=[0.5, 2, 0])
    state = after(make_scene([cube(linear_damping=3, angular_damping=3), post, rope]), 400, "box")
    assert state["position"][0] == within([0.5, -0.5, 0], 0.02)


def hang(rig, **spring):
    return rig([box(mass=1), joint("distance", position=Y, spring={"stiffness": 100, **spring})])


def test_an_undamped_spring_swings_about_its_sag(rig):
    heights = track(hang(rig, damping=0), 180, "box")["position"][:, 1]
    assert period(heights + 0.0981) == near(0.628)
    assert heights[-40:].min() == pytest.approx(-2 * 0.0981, rel=0.05)


@pytest.mark.parametrize(
    ("spring", "height"), [({}, -0.0981), ({"rest_length": 0.5}, 0.4019), ({"rest_length": 0}, 0.9019)]
)
def test_a_critically_damped_spring_settles_without_swinging(rig, spring, height):
    heights = track(hang(rig, damping=1, **spring), 60, "box")["position"][:, 1]
    assert [heights[-1], np.abs(heights).max()] == near([height, abs(height)])


def test_a_very_stiff_spring_is_stable(rig):
    assert np.abs(track(hang(rig, stiffness=1e9, damping=0), 120, "box")["position"]).max() < 1e-3


@pytest.mark.parametrize(
    ("pull", "limit", "rest"), [(0.5, 0.1, 1.364), (-0.5, 0.1, 0.556), (0.05, 0.1, 1), (0.5, 0, 1)]
)
def test_a_spring_yields_past_its_elastic_limit(make_scene, pull, limit, rest):
    spring = joint("distance", spring={"stiffness": 600, "damping": 1, "elastic_limit": limit})
    scene = make_scene([cube(position=X), spring], **WEIGHTLESS)
    scene["box"].place(position=[1 + pull, 0, 0])
    assert after(scene, 90, "box")["position"][0] == near([rest, 0, 0], 1e-6)


def generic(rig, body, *limits, drives=(), **parameters):
    """With the cube as `b`, so that it is measured in the world's axes."""
    post = box("post", [0, 9, 0], mode="static")
    link = joint("generic", "post", "box", axis_limits=list(limits), drives=list(drives), **parameters)
    return rig([body, post, link], **WEIGHTLESS)


@pytest.mark.parametrize(
    ("limit", "place"),
    [
        ({"linear": ["x"], "min": -1, "max": 0.25}, lambda p: p[0] / 0.25),
        ({"linear": ["z"], "min": -0.5}, lambda p: p[2] / -0.5),
        ({"linear": ["x", "z"], "max": 0.5}, lambda p: math.hypot(p[0], p[2]) / 0.5),
        ({"linear": AXES, "max": 0.5}, lambda p: np.linalg.norm(p) / 0.5),
        ({"linear": ["x"], "max": 0.25, "stiffness": 600, "damping": 120}, lambda p: p[0] / 0.3),
    ],
)
def test_generic_linear_limits(rig, limit, place):
    state = after(generic(rig, cube(force=[30, 6, -40]), {"angular": AXES, "max": 0}, limit), 90, "box")
    assert place(state["position"][0]) == near(1)


@pytest.mark.parametrize(
    ("limit", "turn"),
    [
        ({"angular": ["z"], "min": -1, "max": 0.5}, 0.5),
        ({"angular": ["y", "z"], "max": 0.7}, 0.7),
        ({"angular": AXES, "max": 0.9}, 0.9),
        ({"angular": ["z"], "min": 0, "max": 0, "stiffness": 50, "damping": 14}, 0.1),
    ],
)
def test_generic_angular_limits(rig, limit, turn):
    assert angle(after(generic(rig, cube(torque=[0, 0, 5]), PIN, limit), 90, "box")) == near([turn])


@pytest.mark.parametrize(
    ("drive", "channel", "value"),
    [
        ({"linear": "x", "position": 2, "stiffness": 600, "damping": 120}, "position", [2 - 0.1, 0, 0]),
        ({"linear": "x", "stiffness": 200, "damping": 30, "mode": "acceleration"}, "position", [-0.05, 0, 0]),
        ({"linear": "x", "velocity": 3, "damping": 60}, "velocity", [2, 0, 0]),
        ({"linear": "x", "velocity": 9, "damping": 1e6, "max_force": 66}, "velocity", [1, 0, 0]),
        ({"angular": "y", "velocity": -4, "damping": 20}, "angular_velocity", [0, -4, 0]),
        ({"angular": "z", "position": math.pi / 2, "stiffness": 100, "damping": 20}, "rotation", about_z(90)),
    ],
)
def test_generic_drives(rig, drive, channel, value):
    body = cube(force=[-60 * ("linear" in drive), 0, 0])
    assert after(generic(rig, body, drives=[drive]), 60, "box")[channel][0] == near(value, 1e-3)


def test_a_generic_joint_draws_its_frames_together(rig):
    frame = {"position": X, "rotation": about_z(40)}
    state = after(generic(rig, cube(), PIN, {"angular": AXES, "max": 0}, frame_b=frame), 60, "box")
    assert state["rotation"][0] == within(about_z(-40), 1e-3)
    assert state["position"][0] == within(rotate(about_z(-40), [-1, 0, 0]), 1e-3)
    assert speed(state) < 0.01


@pytest.mark.heavy
@pytest.mark.parametrize(("degrees", "parameters"), [(0, {}), (90, {}), (90, {"kind": "hinge", "axis": Z})])
def test_a_long_chain_with_a_heavy_end_barely_stretches(make_scene, degrees, parameters):
    scene = make_scene(chain(50, 100, degrees, **parameters), allow_sleep=False)
    for state in scene.step(600, state={"channels": ["position"]}, every=5)["states"]:
        links = np.array([[0, 0, 0], *(state.objects[f"link {i}"]["position"][0] for i in range(50))])
        assert np.linalg.norm(np.diff(links, axis=0), axis=1).sum() < 9.9 * 1.01
        assert links[-1, 1] < 9.9 * 0.02


@pytest.mark.heavy
def test_the_net_holds_together(client):
    document, scene = scenes.net(), client.scene("net")
    scene.create(document)
    scene.step(300)
    assert quality.widest_gap(document, quality.read_outcome(scene, document)) < 0.12
