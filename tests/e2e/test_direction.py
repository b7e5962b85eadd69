"""Direction treats rigid bodies and objects of points alike, at any size and step rate."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, keys, track, within
from support import events

KINDS = {
    "rigid": {"shape": {"type": "box"}, "clones": {"type": "grid", "count": [2, 1, 1], "spacing": 2}},
    "soft": {"type": "soft", "shape": {"type": "box", "segments": 1}},
    "clones": {"type": "soft", "clones": {"type": "grid", "count": [2, 2, 1], "spacing": 2}},
    "chain": {"type": "chain", "count": 4},
    "particles": {"type": "particles", "count": 5, "radius": 0.01},
}
SLIDE = {"position": keys((0, [0, 0, 0]), (4, [4, 0, 0]))}
each_kind = pytest.mark.parametrize("kind", KINDS)
each_rate = pytest.mark.parametrize("rate", [24, 60, 240])


def thing(kind, **parameters):
    return {"name": "it", **KINDS[kind], **parameters}


def turning(radians_a_second):
    return keys((0, {"degrees": [0, 0, 0]}), (20, {"degrees": [0, math.degrees(20 * radians_a_second), 0]}))


@each_rate
@pytest.mark.parametrize(("size", "arm", "spin"), [(0.005, 0.05, 10), (0.005, 3, 3), (1, 0, 10), (50, 500, 0.3)])
def test_a_physical_return_catches_a_turning_timeline_through_wind_and_damping(make_scene, rate, size, arm, spin):
    plank = box("it", size=[size, size / 2, size / 5], transition={"physical": True}, linear_damping=3)
    plank["clones"] = {"type": "list", "positions": [[arm, 0, 0]], "rotations": [{"degrees": [30, 0, 40]}]}
    plank["keys"] = {"mode": keys((0, "dynamic"), (1, "animated")), "rotation": turning(spin)}
    wind = {"name": "wind", "type": "field", "kind": "wind", "velocity": [20, 0, 0], "drag": 5}
    scene = make_scene([plank, wind], step_rate=rate)
    scene.step(3 * rate)
    assert [event["step"] / rate for event in events(scene, "returned")] == within([2.1], 0.11)


@each_rate
@each_kind
def test_every_kind_returns_to_a_turning_timeline(make_scene, kind, rate):
    tracks = {"mode": keys((0, "dynamic"), (0.5, "animated")), "rotation": turning(6)}
    scene = make_scene([thing(kind, keys=tracks, transition={"physical": True})], step_rate=rate)
    assert set(after(scene, round(1.75 * rate), "it")["status"]) == {"animated"}


def test_a_small_body_that_is_held_up_near_its_place_has_not_returned(make_scene):
    bead = ball("it", radius=0.002, transition={"time": 0.5, "physical": True})
    scene = make_scene([bead, box("wall", [0.003, 0, 0], [0.001, 1, 1], mode="static")], **WEIGHTLESS)
    scene.step(1)
    scene["it"].place(position=[0.008, 0, 0])
    scene["it"].set(mode="animated")
    assert after(scene, 120, "it")["status"][0] == "returning"


@each_kind
@pytest.mark.parametrize("time", [0, 0.25])
@pytest.mark.parametrize("trigger", ["immediately", "command"])
def test_what_was_placed_returns_with_one_event(make_scene, kind, time, trigger):
    scene = make_scene([thing(kind, transition={"time": time}, trigger=trigger)], **WEIGHTLESS)
    home = scene["it"].state()["position"]
    scene.step(1)
    scene["it"].place(position=[4, 0, 0])
    scene["it"].set(mode="animated")
    assert after(scene, 20, "it")["position"] == within(home, 1e-6)
    steps = [event["step"] for event in events(scene, "returned")]
    assert steps == [1 + 60 * time] * {"rigid": 2, "clones": 4}.get(kind, 1)


@each_kind
def test_what_never_left_its_timeline_does_not_return(make_scene, kind):
    scene = make_scene([thing(kind, transition={"time": 0}, trigger="command")])
    scene.step(1)
    scene["it"].set(mode="animated")
    scene.step(1)
    assert not events(scene, "returned")


@each_rate
@pytest.mark.parametrize("hertz", [0.5, 2, 30])
def test_a_follower_sags_by_its_load_whatever_the_rate_and_the_order_of_objects(make_scene, rate, hertz):
    wind = {"name": "wind", "type": "field", "kind": "directional", "direction": [1, 0, 0], "strength": G}
    scene = make_scene([box(follow={"position": hertz}), wind], step_rate=rate, allow_sleep=False)
    path = track(scene, 3 * rate, "box")["position"]
    phase = 2 * math.pi * hertz * np.arange(1, 3 * rate + 1) / rate
    sag = G / (2 * math.pi * hertz) ** 2
    settled = slice(0 if hertz < 30 else 5, None)
    right = np.outer(1 - (1 + phase) * np.exp(-phase), [sag, -sag, 0])
    assert path[settled] == within(right[settled], 0.03 * sag)


@each_rate
@pytest.mark.parametrize(("hertz", "load"), [(2, 1), (5, 1), (5, 20), (7, 5)])
def test_a_follower_sags_by_what_lies_on_it(make_scene, rate, hertz, load):
    tray = box("tray", size=(0.6, 0.1, 0.6), mass=1, follow={"position": hertz, "rotation": hertz})
    scene = make_scene([tray, box("load", (0, 0.075, 0), (0.5, 0.05, 0.5), mass=load)], step_rate=rate)
    sag = (1 + load) * G / (2 * math.pi * hertz) ** 2
    assert track(scene, 4 * rate, "tray")["position"][-1, 1] == pytest.approx(-sag, rel=0.02)


@each_kind
@pytest.mark.parametrize(
    "role",
    [{"trigger": "command"}, {"pinned": [0]}, {"follow": {"position": 2, "rotation": 2}}],
    ids=["waiting", "pinned", "following"],
)
def test_an_initial_state_leaves_the_live_scene_and_its_forks_alone(make_scene, client, kind, role):
    tracks = SLIDE | {"mode": keys((0, "dynamic"), (1, "animated"))}
    plain, stated = (make_scene([thing(kind, keys=tracks, **role)]) for _ in range(2))
    plain.step(30)
    present = after(stated, 30, "it")["position"]
    stated.set_initial_state()
    stated.fork("fork")
    for steps in (1, 28, 70):
        right = after(plain, steps, "it")["position"]
        for scene in (stated, client.scene("fork")):
            assert after(scene, steps, "it")["position"] == within(right, 1e-3)
    stated.reset()
    assert stated["it"].state()["position"] == within(present, 1e-6)


@each_kind
def test_clearing_an_initial_state_waits_for_the_reset_but_a_new_pose_does_not(make_scene, client, kind):
    scene = make_scene([thing(kind, trigger="command")])
    authored = scene["it"].state()["position"]
    scene["it"].place(position=[0, 9, 0])
    scene.set_initial_state()
    stated = after(scene, 5, "it")["position"]
    scene.clear_initial_state()
    scene.fork("fork")
    for each in (scene, client.scene("fork")):
        each["it"].set(mode="animated")
        assert after(each, 70, "it")["position"] == within(stated, 1e-6)
    scene["it"].set(position=[1, 0, 0])
    assert scene["it"].state()["position"] == within(authored + np.array([1, 0, 0]), 1e-6)
