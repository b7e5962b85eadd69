"""Keys, ramps and the timeline."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, rotate, track, within

import topple

SLIDE = keys((0, [0, 0, 0]), (1, [2, 0, 0]))


def animated(**tracks):
    return box(mode="animated", loop=tracks.pop("loop", []), keys=tracks)


@pytest.mark.parametrize(("ease", "quarter"), [("linear", 0.5), ("smooth", 0.3125), ("step", 0)])
def test_an_ease_shapes_the_stretch_after_its_key(make_scene, ease, quarter):
    scene = make_scene([animated(position=keys((0.5, [0, 0, 0]), (1.5, [2, 0, 0]), ease=ease))])
    x = track(scene, 120, "box")["position"][:, 0]
    assert x[[10, 44, 89, 119]] == within([0, quarter, 2, 2], 1e-9)


def test_the_velocity_is_that_of_the_step_just_past(make_scene):
    scene = make_scene([animated(position=SLIDE)])
    assert scene["box"].state()["velocity"] == near([[2, 0, 0]])
    assert track(scene, 62, "box")["velocity"][58:, 0] == near([2, 2, 0, 0])


def test_a_jump_has_no_velocity_and_throws_nothing(make_scene):
    jumper = animated(position=keys((0, [0, 0, 0]), (0.5, [2, 0, 0]), ease="step"))
    scene = make_scene([jumper, ball(position=[2.99, 0, 0])], **WEIGHTLESS)
    assert abs(track(scene, 60, "box")["velocity"]).max() == 0
    assert scene["ball"].state()["velocity"] == within([[0, 0, 0]], 0.05)


def test_a_loop_repeats_and_its_jump_back_has_no_velocity(make_scene):
    path = track(make_scene([animated(position=SLIDE, loop=["position"])]), 150, "box")
    assert path["position"][[29, 89, 149], 0] == within([1, 1, 1], 1e-9)
    assert path["velocity"][:, 0] == near([2] * 150)


def test_degrees_turn_as_angles_and_quaternions_take_the_short_way(make_scene):
    twice = keys((0, {"degrees": [0, 0, 0]}), (1, {"degrees": [0, 720, 0]}))
    assert after(make_scene([animated(rotation=twice)]), 20, "box")["angular_velocity"] == near(
        [[0, 4 * math.pi, 0]], 1e-4
    )
    three_quarters = keys((0, [0, 0, 0, 1]), (1, [0, math.sqrt(0.5), 0, -math.sqrt(0.5)]))
    spin = after(make_scene([animated(rotation=three_quarters)]), 20, "box")["angular_velocity"]
    assert spin == near([[0, -math.pi / 2, 0]], 1e-4)


def test_clones_get_the_velocity_of_the_spin_about_the_origin(make_scene):
    wheel = animated(rotation=keys((0, {"degrees": [0, 0, 0]}), (1, {"degrees": [0, 90, 0]})))
    scene = make_scene([{**wheel, "clones": {"type": "radial", "count": 4, "radius": 2}}])
    state = after(scene, 30, "box")
    assert np.linalg.norm(state["velocity"], axis=1) == near([math.pi] * 4)
    assert state["position"][0] == near(rotate(state["rotation"][0], [2, 0, 0]), 1e-6)


def test_an_animated_body_pushes_with_its_real_velocity(make_scene):
    scene = make_scene([animated(position=SLIDE), ball(position=[1.5, 0, 0])], **WEIGHTLESS)
    assert after(scene, 90, "ball")["velocity"] == near([[2, 0, 0]], 0.01)


def test_keys_change_numbers_shapes_switches_and_modes(make_scene):
    tracks = {
        "gravity_scale": keys((0, 0), (1, 1), ease="step"),
        "shape.radius": keys((0, 0.5), (1, 1)),
        "mode": keys((0, "dynamic"), (1.5, "static")),
        "enabled": keys((0, True), (2, False)),
    }
    scene = make_scene([ball(keys=tracks)])
    authored = scene.get()
    assert after(scene, 30, "ball")["position"] == within([[0, 0, 0]], 0)
    assert scene["ball"].get()["volume"] == near([4 / 3 * math.pi * 0.75**3])
    assert scene["ball"].get()["parameters"]["shape"]["radius"] == 0.75
    frozen = after(scene, 80, "ball")
    assert (frozen["status"][0], frozen["position"][0, 1]) == ("static", near(-G / 8))
    assert after(scene, 10, "ball")["status"][0] == "disabled"
    assert scene.get() == authored


def test_a_growing_ball_lifts_itself(make_scene):
    scene = make_scene([floor(), ball(position=[0, 0.5, 0], keys={"scale": keys((0, 1), (2, 2))})])
    assert after(scene, 180, "ball")["position"][0, 1] == near(1)


def test_keys_move_a_list_of_clones_and_change_their_count(make_scene):
    listed = animated(**{"clones.positions": keys((0, [[0, 0, 0], [2, 0, 0]]), (1, [[0, 2, 0], [4, 0, 0]]))})
    listed["clones"] = {"type": "list", "positions": [[0, 0, 0], [2, 0, 0]]}
    ring = ball(mode="animated", clones={"type": "radial", "count": 2}, keys={"clones.count": keys((0, 2), (1, 10))})
    state = make_scene([listed, ring]).step(30, state=True)["state"].objects
    assert state["box"]["position"] == within([[0, 1, 0], [3, 0, 0]], 1e-9)
    assert len(state["ball"]["position"]) == 6


def test_a_changing_key_keeps_a_body_awake(make_scene):
    scene = make_scene([floor(), box(position=[0, 0.5, 0], keys={"friction": keys((0, 0.5), (3, 0.6))})])
    assert after(scene, 200, "box")["status"][0] == "simulated"
    assert after(scene, 120, "box")["status"][0] == "asleep"


def test_over_reaches_values_in_that_many_steps_and_outlasts_other_edits(make_scene):
    scene = make_scene([box(mode="animated")])
    scene.step(5)
    scene["box"].set(position=[3, 0, 0], friction=0.2, over=30)
    halfway = after(scene, 15, "box")
    assert (halfway["position"], halfway["velocity"]) == (within([[1.5, 0, 0]], 1e-9), near([[6, 0, 0]]))
    assert scene["box"].get()["parameters"]["friction"] == pytest.approx(0.35)
    scene["box"].set(bounce=0.5)
    assert after(scene, 10, "box")["position"] == within([[2.5, 0, 0]], 1e-9)
    assert after(scene, 10, "box")["position"] == within([[3, 0, 0]], 1e-9)


def test_a_ramp_goes_on_in_a_fork(make_scene):
    scene = make_scene([box(mode="animated"), ball(position=[2, 0, 0])], **WEIGHTLESS)
    scene["box"].set(position=[3, 0, 0], rotation={"degrees": [0, 50, 0]}, scale=1.5, over=30)
    scene.step(10)
    fork = scene.fork(scene.name + " fork")
    for each in (scene, fork):
        each.step(40)
    assert fork.hash() == scene.hash()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"keys": {"postion": SLIDE}}, "postion"),
        ({"keys": {"layer": keys((0, "a"))}}, "layer"),
        ({"keys": {"position": SLIDE[::-1]}}, "time"),
        ({"keys": {"friction": keys((0, -1))}}, "friction"),
        ({"keys": {"position": SLIDE}, "loop": ["rotation"]}, '"rotation" has no keys'),
        ({"shape": {"type": "plane"}, "keys": {"mode": keys((0, "static"), (1, "dynamic"))}}, "plane"),
    ],
)
def test_bad_keys_are_refused(make_scene, parameters, message):
    with pytest.raises(topple.ToppleError, match=message):
        make_scene([{**box(), **parameters}])


def test_a_keyed_path_cannot_be_set(make_scene):
    with pytest.raises(topple.ToppleError, match="position"):
        make_scene([animated(position=SLIDE)])["box"].set(position=[1, 1, 1])


@pytest.mark.parametrize("spin", [80, 24 * 2 * np.pi, 200, -300])
@pytest.mark.parametrize("loops", [False, True])
def test_keys_that_turn_more_than_half_a_turn_in_a_step_give_their_whole_spin(make_scene, spin, loops):
    end = 2 * np.pi / abs(spin) * (3 if loops else 100)
    keys = [{"time": time, "value": {"degrees": [0, np.degrees(spin * time), 0]}} for time in (0, end)]
    fan = {"name": "fan", "mode": "animated", "keys": {"rotation": keys}, "loop": ["rotation"] * loops}
    for state in make_scene([fan], step_rate=24).step(5, state=True, every=1)["states"]:
        assert state.objects["fan"]["angular_velocity"][0] == pytest.approx([0, spin, 0], rel=1e-5, abs=1e-4)
