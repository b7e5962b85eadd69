"""Keys on a joint's bound or target move its bodies as a winch does."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, keys, near, track
from joints import X, Y, joint, tangle

from topple import ToppleError

each_rate = pytest.mark.parametrize("rate", [24, 60, 240])


def hoist(kind, ease="linear"):
    platform = box("platform", (0, -5, 0), (1, 0.02, 1), mass=20)
    if kind == "rope":
        return [platform, joint("distance", "platform", max=5, keys={"max": keys((0, 5), (1, 2), ease=ease)})]
    lifting = {"limits.min": keys((0, 0), (1, 3), ease=ease)}
    return [platform, joint("slider", "platform", axis=Y, limits={"min": 0}, keys=lifting)]


@each_rate
@pytest.mark.parametrize("kind", ["rope", "slider"])
def test_a_hoist_carries_its_load_and_throws_it_on_as_it_stops(make_scene, rate, kind):
    scene = make_scene([*hoist(kind), box("crate", (0, -4.89, 0), (0.2,) * 3, mass=5)], step_rate=rate)
    state = after(scene, rate // 2, "crate")
    assert state["position"][0, 1] == pytest.approx(-3.39, abs=0.001)
    assert state["velocity"][0, 1] == near(3)
    assert after(scene, 3 * rate // 4, "crate")["velocity"][0, 1] == pytest.approx(3 - G / 4, abs=0.1)


@each_rate
@pytest.mark.parametrize(("motor", "lag"), [({}, 0), ({"max_force": 100}, 0), ({"stiffness": 1e4}, 0.0211)])
def test_a_servo_follows_a_keyed_target_without_jerks(make_scene, rate, motor, lag):
    lift = joint("slider", axis=Y, motor={"position": 0, **motor}, keys={"motor.position": keys((0, 0), (2, 2))})
    objects = [box(size=(0.2,) * 3, mass=1), lift, box("crate", (0, 0.15, 0), (0.1,) * 3, mass=0.1)]
    scene = make_scene(objects, step_rate=rate)
    scene.step(rate // 2)
    state = track(scene, rate // 2, "crate")
    heights = 0.65 - lag + np.arange(1, rate // 2 + 1) / rate
    assert state["position"][:, 1] == pytest.approx(heights, abs=0.0005)
    assert state["velocity"][:, 1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rate", [24, 60])
@pytest.mark.parametrize(("drive", "lag"), [("limit", 0), ("lock", 0), ("servo", 0), ("spring", 0.0211)])
def test_keys_lift_a_body_of_a_large_net_as_steadily(make_scene, rate, drive, lag):
    rise = keys((0, 0), (2, 2))
    lift = {
        "limit": {"limits": {"min": 0}, "keys": {"limits.min": rise}},
        "lock": {"limits": {"min": 0, "max": 0}, "keys": {"limits.min": rise, "limits.max": rise}},
        "servo": {"motor": {"position": 0}, "keys": {"motor.position": rise}},
        "spring": {"motor": {"position": 0, "stiffness": 1e4}, "keys": {"motor.position": rise}},
    }[drive]
    objects = [box(size=(0.2,) * 3, mass=1.1), joint("slider", axis=Y, **lift), *tangle("box")]
    scene = make_scene(objects, step_rate=rate)
    scene.step(rate // 2)
    state = track(scene, rate // 2, "box")
    assert state["position"][:, 1] == pytest.approx(0.5 - lag + np.arange(1, rate // 2 + 1) / rate, abs=0.002)
    assert state["velocity"][:, 1] == pytest.approx(1, abs=0.01)


def test_a_servo_keeps_to_its_speed_behind_a_faster_target(make_scene):
    motor = {"position": 0, "speed": 0.5, "max_force": 100}
    lift = joint("slider", axis=Y, motor=motor, keys={"motor.position": keys((0, 0), (2, 2))})
    assert track(make_scene([box(mass=1), lift]), 60, "box")["velocity"][:, 1].max() == near(0.5)


def test_a_bound_that_jumps_leaves_no_speed(make_scene):
    scene = make_scene(hoist("rope", "step"))
    heights = [after(scene, 5, "platform")["position"][0, 1] for _ in range(60)]
    assert max(heights) == pytest.approx(-2, abs=0.01)


@each_rate
@pytest.mark.parametrize("kind", ["rope", "slider"])
def test_balls_that_are_reeled_in_keep_their_angular_momentum(make_scene, rate, kind):
    balls = [
        ball(name, (side, 0, 0), 0.05, mass=1, initial_velocity=[0, 0, 2 * side], initial_angular_velocity=[0, -2, 0])
        for name, side in [("a", 1), ("b", -1)]
    ]
    if kind == "rope":
        tie = {"name": "tie", "type": "joint", "kind": "distance", "a": "a", "b": "b", "max": 2}
        tie["keys"] = {"max": keys((0, 2), (2, 1))}
    else:
        tie = joint("slider", "a", "b", axis=X, limits={"max": 0}, keys={"limits.max": keys((0, 0), (2, -1))})
    state = after(make_scene([*balls, tie], step_rate=rate, **WEIGHTLESS), 2 * rate, "a")
    assert np.cross(state["position"][0], state["velocity"][0])[1] == pytest.approx(-2, rel=0.01)


def test_a_save_amid_the_winding_resumes_exactly(make_scene, client):
    scene = make_scene([*hoist("rope", "smooth"), ball("load", (0.1, -4.89, 0), 0.1)])
    scene.step(20)
    copy = client.scene("copy")
    copy.restore(scene.save())
    for each in (scene, copy):
        each.step(60)
    assert scene.hash() == copy.hash()


def test_keys_on_a_limit_that_is_written_as_a_pair_say_what_to_do(make_scene):
    slider = joint("slider", limits=[0, 9], keys={"limits.min": keys((0, 0), (1, 1))})
    with pytest.raises(ToppleError, match='give "limits" as an object'):
        make_scene([box(), slider])
