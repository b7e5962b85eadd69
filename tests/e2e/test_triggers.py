"""When the simulation takes a waiting element over."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, track, within
from support import events

ARMED = {"trigger": "collision", "trigger_speed": 2}


def grid(*count, spacing):
    return {"type": "grid", "count": list(count), "spacing": spacing}


def test_immediately_waits_for_its_time_and_keeps_the_timelines_velocity(make_scene):
    scene = make_scene([ball(trigger_time=0.5, keys={"position": keys((0, [0, 0, 0]), (1, [4, 0, 0]))})])
    path = track(scene, 60, "ball")
    assert list(path["status"][28:30]) == ["waiting", "simulated"]
    assert path["velocity"][-1] == near([4, -G / 2, 0])
    assert [event["step"] for event in events(scene, "trigger")] == [30]


def test_a_timer_rings_without_keys(make_scene):
    scene = make_scene([ball("late", trigger_time=1), ball("early", [5, 0, 0], trigger_time=0.25)])
    scene.step(70)
    assert [(event["object"], event["step"]) for event in events(scene, "trigger")] == [("early", 15), ("late", 60)]


def test_a_throw_is_let_go_at_its_peak(make_scene):
    swing = keys((0, [0, 0, 0]), (1, [2, 0, 0]), ease="smooth")
    scene = make_scene([ball(trigger="velocity_peak", keys={"position": swing})], **WEIGHTLESS)
    assert after(scene, 60, "ball")["velocity"] == near([[3, 0, 0]])
    assert 30 < events(scene, "trigger")[0]["step"] < 36


def test_the_peak_waits_for_a_spin_that_still_rises(make_scene):
    tracks = {
        "position": keys((0, [0, 0, 0]), (1, [2, 0, 0]), ease="smooth"),
        "rotation": keys((0, {"degrees": [0, 0, 0]}), (1.6, {"degrees": [0, 90, 0]}), ease="smooth"),
    }
    scene = make_scene([ball(trigger="velocity_peak", keys=tracks)], **WEIGHTLESS)
    state = after(scene, 90, "ball")
    assert 48 <= events(scene, "trigger")[0]["step"] <= 50
    assert (state["velocity"][0, 0], state["angular_velocity"][0, 1]) == (near(3), near(1.5 * math.pi / 2 / 1.6))


@pytest.mark.parametrize(
    ("start", "velocity", "released"),
    [
        ([-3, 0, 0], [3, 0, 0], True),
        ([-3, 0, 0], [1, 0, 0], False),
        ([-4, 1.2, 0], [20, -1, 0], False),
        ([-9, 1.01, 0], [50, 0, 0], False),
    ],
    ids=["head-on", "slow", "graze", "miss"],
)
def test_only_a_hit_faster_than_the_trigger_speed_releases(make_scene, start, velocity, released):
    scene = make_scene([box(size=[2, 1, 2], **ARMED), ball(position=start, initial_velocity=velocity)], **WEIGHTLESS)
    state = scene.step(120, state=True)["state"].objects
    assert state["box"]["status"][0] == ("simulated" if released else "waiting")
    assert (state["box"]["position"][0, 0] > 0.1) == released
    assert (state["ball"]["velocity"][0] == near(velocity)) == (start[1] == 1.01)


def test_neither_its_floor_nor_a_resting_load_releases_it(make_scene):
    scene = make_scene([floor(), box(position=[0, 0.5, 0], trigger="collision"), ball(position=[0, 1.5, 0])])
    assert after(scene, 100, "box")["status"][0] == "waiting"


@pytest.mark.parametrize("speed", [3, 200])
def test_the_hit_is_resolved_as_between_free_bodies(make_scene, speed):
    striker = ball("striker", [-3, 0, 0], bounce=1, initial_velocity=[speed, 0, 0])
    scene = make_scene([ball(bounce=1, **ARMED), striker], **WEIGHTLESS)
    state = scene.step(60, state=True)["state"].objects
    assert state["ball"]["velocity"] == near([[speed, 0, 0]])
    assert state["striker"]["velocity"] == within([[0, 0, 0]], speed / 100)
    (event,) = events(scene, "trigger")
    assert (event["other"], event["speed"], event["point"]) == ("striker", near(speed), within([-0.5, 0, 0], 0.03))


@pytest.mark.parametrize("mode", ["animated", "ghost"])
def test_what_follows_a_timeline_can_strike(make_scene, mode):
    hammer = box("hammer", mode=mode, keys={"position": keys((0, [-3, 0, 0]), (1, [0, 0, 0]))})
    state = after(make_scene([hammer, ball(**ARMED)], **WEIGHTLESS), 55, "ball")
    assert state["status"][0] == "simulated"
    assert state["velocity"][0, 0] == near(3 if mode == "animated" else 0)


def test_a_ball_through_a_pane_leaves_the_far_shards(make_scene):
    pane = box("pane", size=[0.2, 0.2, 0.02], clones=grid(15, 15, 1, spacing=0.2), trigger="collision", trigger_speed=8)
    shot = ball(position=[0, 0, 3], radius=0.15, density=8000, initial_velocity=[0, 0, -20])
    scene = make_scene([pane, shot])
    before = scene["pane"].state()["position"]
    state = scene.step(60, state=True)["state"].objects
    far = np.linalg.norm(before, axis=1) > 0.8
    assert state["ball"]["position"][0, 2] < -5
    assert (state["pane"]["status"] != "waiting").sum() >= 4
    assert (state["pane"]["position"][far] == before[far]).all()


def test_one_ball_sets_off_a_field_of_traps(make_scene):
    traps = box("traps", [0, 0.05, 0], [0.25, 0.1, 0.25], clones=grid(10, 1, 10, spacing=0.3), trigger="collision")
    traps |= {"initial_velocity": [0.7, 5, 0.4], "initial_angular_velocity": [9, 2, 5], "bounce": 0.5}
    lid = box("lid", [0, 1.1, 0], [8, 0.2, 8], mode="static")
    scene = make_scene([floor(), lid, traps, ball(position=[-0.75, 0.7, -0.75], radius=0.1)])
    assert (after(scene, 10, "traps")["status"] == "waiting").all()
    assert (after(scene, 400, "traps")["status"] != "waiting").sum() > 50


@pytest.mark.parametrize("trigger", ["command", "collision", "velocity_peak"])
def test_a_command_releases_the_chosen_elements_whatever_their_trigger(make_scene, trigger):
    scene = make_scene([ball(trigger=trigger, clones=grid(3, 1, 1, spacing=2))])
    scene.step(10)
    scene["ball"].trigger(elements=[1])
    state = after(scene, 60, "ball")
    assert list(state["status"]) == ["waiting", "simulated", "waiting"]
    assert state["position"][:, 1] == near([0, -G / 2, 0])


@pytest.mark.parametrize(("space", "direction"), [("world", [1, 0, 0]), ("object", [0, 0, -1])])
def test_initial_velocities_apply_when_triggered(make_scene, space, direction):
    launch = {"initial_velocity": [1, 0, 0], "initial_angular_velocity": [1, 0, 0], "velocity_space": space}
    scene = make_scene([ball(rotation={"degrees": [0, 90, 0]}, trigger_time=0.5, **launch)], **WEIGHTLESS)
    assert after(scene, 20, "ball")["velocity"] == within([[0, 0, 0]], 0)
    state = after(scene, 20, "ball")
    assert (state["velocity"], state["angular_velocity"]) == (within([direction], 1e-5), within([direction], 1e-5))


def test_a_push_on_what_waits_warns(make_scene):
    scene = make_scene([ball(trigger="command")])
    assert "object.trigger" in scene.call("object.push", object="ball", impulse=[1, 0, 0])["warnings"][0]
