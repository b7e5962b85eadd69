"""Ghosts that another object carries."""

import pytest
from bodies import WEIGHTLESS, ball, box, floor, keys, rotate, within
from support import edit, events, refused, rule

LINE = {"name": "car", "type": "soft", "shape": {"type": "line", "points": 2}}


def sensor(position=(2, 0, 0), **more):
    return ball("sensor", position, **{"mode": "ghost", "carried_by": "car", **more})


def passes(scene):
    return [(each["type"], each["other"]) for each in events(scene) if each["type"] in ("enter", "leave")]


def test_it_keeps_its_place_in_the_carriers_frame_and_notices_others(make_scene):
    car = box("car", (0, 5, 0), size=(5, 0.2, 0.2), initial_angular_velocity=[0, 2, 0])
    scene = make_scene([sensor(), car, ball("post", (0, 5.5, -2), radius=0.2)], **WEIGHTLESS)
    assert scene["sensor"].state()["position"][0] == within([2, 5, 0], 1e-6)
    state = scene.step(80, state=True)["state"].objects
    arm = rotate(state["car"]["rotation"][0], [2, 0, 0])
    assert state["sensor"]["position"][0] == within(state["car"]["position"][0] + arm, 1e-5)
    assert state["sensor"]["velocity"][0] == within([2 * arm[2], 0, -2 * arm[0]], 1e-3)
    assert passes(scene) == [("enter", "post"), ("leave", "post")]


@pytest.mark.parametrize(
    "car", [box("car"), LINE, box("car", mode="animated", keys={"position": keys((0, [0, 0, 0]), (1, [0, 3, 0]))})]
)
def test_its_keys_are_in_that_frame_and_a_fork_runs_alike(make_scene, car):
    scene = make_scene([sensor(keys={"position": keys((0, [0, 0, 0]), (1, [0, 0, 6]))}), car])
    scene.step(10)
    fork = scene.fork("fork")
    state = scene.step(20, state=True)["state"].objects
    assert state["sensor"]["position"][0] - state["car"]["position"][0] == within([0, 0, 3], 1e-5)
    fork.step(20)
    assert fork.hash() == scene.hash()


def test_it_lets_the_scene_fall_asleep(make_scene):
    scene = make_scene([floor(), box("car", (0, 1, 0)), sensor()])
    assert scene.step(1000, until="asleep")["step"] < 300
    scene.step(1)
    assert scene.stats()["awake"] == 0


@pytest.mark.parametrize(
    "call", [edit("object.remove", object="car"), edit("object.set", object="car", parameters={"enabled": False})]
)
def test_it_notices_nothing_without_its_carrier(make_scene, call):
    scene = make_scene([box("car"), sensor(), ball("post", (2, 0, 0)), rule({"time": 0.1}, call)], **WEIGHTLESS)
    scene.step(20)
    assert passes(scene) == [("enter", "post"), ("leave", "post")]


def test_it_can_be_set_down(make_scene):
    scene = make_scene([box("car", (0, 5, 0)), sensor()], **WEIGHTLESS)
    scene.step(2)
    scene["sensor"].set(carried_by=None)
    assert scene["sensor"].state()["position"][0] == within([2, 0, 0], 1e-6)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"mode": "animated"}, "only a ghost"),
        ({"carried_by": "sensor"}, "itself carried"),
        ({"carried_by": "wind"}, "no elements"),
    ],
)
def test_what_cannot_carry_or_be_carried_is_refused(make_scene, more, words):
    with refused("invalid_argument", "carried_by", words):
        make_scene([box("car"), {"name": "wind", "type": "field"}, sensor(**more)])
