"""Keyed bodies follow their timelines between steps. sweeps/families/keyed.py draws more of these."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, speed, track, within

each_rate = pytest.mark.parametrize("rate", [24, 30, 60, 240])
BLADE = {"size": (0.4, 0.06, 0.06), "clones": {"type": "list", "positions": [[0.8, 0, 0]]}}


def spinning(spin):
    return {"rotation": keys((0, {"degrees": [0, 0, 0]}), (1, {"degrees": [0, math.degrees(spin), 0]}))}


def on_arc(angle):
    return [0.8 * math.cos(angle), 0, -0.8 * math.sin(angle)]


def jab(start, seconds, way):
    """Out along X and back."""
    return {"position": keys((start, [0, 0, 0]), (start + seconds, [way, 0, 0]), (start + 2 * seconds, [0, 0, 0]))}


@each_rate
@pytest.mark.parametrize("spin", [100, 48 * math.pi, -300])
def test_a_fast_spin_is_reported_and_handed_over_as_it_is(make_scene, spin, rate):
    scene = make_scene([box(**BLADE, keys=spinning(spin), trigger_time=0.5)], step_rate=rate, **WEIGHTLESS)
    for steps, time in ((0, 0), (1, 1 / rate), (rate, 0.5)):
        state = after(scene, steps, "box") if steps else scene["box"].state()
        assert state["angular_velocity"][0] == within([0, spin, 0], 0.01)
        assert state["velocity"][0] == within(np.cross([0, spin, 0], on_arc(spin * time)), 0.03 * 0.8 * abs(spin))


@each_rate
def test_a_body_that_follows_a_fast_spin_keeps_up(make_scene, rate):
    top = ball(keys=spinning(100), follow={"rotation": 2})
    assert after(make_scene([top], step_rate=rate, **WEIGHTLESS), rate // 2, "ball")["angular_velocity"][0, 1] == near(
        100
    )


@each_rate
@pytest.mark.parametrize("trigger", [{}, {"trigger": "collision"}], ids=["free", "waiting"])
@pytest.mark.parametrize("bat", [{"size": (2, 0.06, 0.06)}, BLADE], ids=["whole", "clone"])
@pytest.mark.parametrize("angle", [1, 2.5])
def test_a_bat_at_100_rad_a_second_strikes_at_its_speed(make_scene, angle, bat, trigger, rate):
    target = ball(position=on_arc(angle), radius=0.035, bounce=0.5, friction=0, **trigger)
    scene = make_scene([box(**bat, mode="animated", keys=spinning(100)), target], step_rate=rate, **WEIGHTLESS)
    state = after(scene, math.ceil(0.04 * rate), "ball")
    touch = angle - math.asin(0.065 / 0.8)
    assert state["velocity"][0] == within(1.5 * math.cos(angle - touch) * np.cross([0, 100, 0], on_arc(touch)), 4)


@each_rate
def test_a_flipper_launches_at_the_speed_of_its_stroke(make_scene, rate):
    stroke = {"rotation": keys((0.26, {"degrees": [0, 0, 0]}), (0.29, {"degrees": [0, 0, 40]}))}
    objects = [
        box(size=(0.2, 0.01, 0.05), mode="animated", keys=stroke),
        ball(position=(0.06, 0.0185, 0), radius=0.0135),
    ]
    state = after(make_scene(objects, step_rate=rate), rate // 2, "ball")
    launch = math.sqrt(speed(state) ** 2 + 2 * G * (state["position"][0, 1] - 0.0185))
    assert launch == within(2.25, 0.05 * 2.25)  # as at 2,000 steps a second


@each_rate
@pytest.mark.parametrize("trigger", [{}, {"trigger": "collision", "trigger_speed": 15}], ids=["asleep", "waiting"])
def test_a_jab_that_is_back_before_the_step_ends_still_strikes(make_scene, trigger, rate):
    ram = box(position=(0, 0, 0), size=(0.1, 0.1, 0.1), mode="animated", keys=jab(3.001, 0.0015, 0.03), bounce=0)
    target = ball(position=(0.12, 0, 0), radius=0.05, bounce=0, **trigger)
    scene = make_scene([ram, target], step_rate=rate, gravity=[0, 0, 0])
    assert after(scene, 3 * rate, "ball")["status"][0] in ("asleep", "waiting")
    assert after(scene, 2, "ball")["velocity"][0] == near([20, 0, 0], 0.1)


@each_rate
def test_a_ghost_that_jabs_within_a_step_is_entered(make_scene, rate):
    probe = box(size=(0.1, 0.1, 0.1), mode="ghost", keys=jab(3.001, 0.0015, 0.03))
    scene = make_scene([probe, ball(position=(0.12, 0, 0), radius=0.05)], step_rate=rate, gravity=[0, 0, 0])
    scene.step(4 * rate)
    touches = [event for event in scene.events()["events"] if event["type"] in ("enter", "leave")]
    assert [event["type"] for event in touches] == ["enter", "leave"]
    assert touches[0]["speed"] == near(20)


@each_rate
def test_a_joint_to_a_keyed_body_passes_a_stroke_on(make_scene, rate):
    hand = box(size=(0.1, 0.1, 0.1), mode="animated", keys=jab(0.101, 0.01, 0.05))
    rope = {"name": "rope", "type": "joint", "kind": "distance", "a": "ball", "b": "box", "max": 1}
    scene = make_scene([hand, ball(position=(-1, 0, 0), radius=0.05), rope], step_rate=rate, **WEIGHTLESS)
    assert after(scene, math.ceil(0.13 * rate), "ball")["velocity"][0, 0] == within(5, 0.25)


@each_rate
def test_keys_that_end_between_steps_hand_their_whole_speed_over(make_scene, rate):
    thrown = ball(keys={"position": keys((0, [0, 0, 0]), (0.51, [5.1, 0, 0]))}, trigger_time=0.51)
    assert after(make_scene([thrown], step_rate=rate, **WEIGHTLESS), rate, "ball")["velocity"][0] == near([10, 0, 0])


@pytest.mark.parametrize("limits", [{}, {"max_substeps": 4}], ids=["free", "fixed cost"])
def test_strokes_in_a_crowd_go_on_alike_in_a_fork(make_scene, limits):
    shake = keys((0, [0, 0, 0]), (0.07, [0, 0.03, 0]), (0.14, [0, 0, 0]), ease="smooth")
    tray = floor(keys={"position": shake}, loop=["position"]) | {"mode": "animated"}
    beans = ball(position=(0, 0.15, 0), radius=0.05, clones={"type": "grid", "count": [5, 3, 5], "spacing": [0.1] * 3})
    scene = make_scene([tray, beans], **limits)
    scene.step(7)
    fork = scene.fork(scene.name + " fork")
    fork.step(20)
    assert track(scene, 20, "ball")["position"][:, 1].min() > 0.045
    assert fork.hash() == scene.hash()
