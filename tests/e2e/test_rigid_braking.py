"""Dampers, brakes and drags stop a body within the way that their closed forms give, however soon that is."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, body, box, floor, keys, track
from joints import AXES, X, Z, cube, joint

pytestmark = pytest.mark.parametrize("rate", [24, 60, 240])


def stop(make_scene, rate, *objects):
    scene = make_scene(objects, **WEIGHTLESS, step_rate=rate)
    return {channel: values[-1] for channel, values in track(scene, rate, "box").items()}


@pytest.mark.parametrize("decay", [20, 200])
def test_a_damper_stops_a_slider_in_its_way(make_scene, rate, decay):
    locks = [{"linear": ["y", "z"], "max": 0}, {"angular": AXES, "max": 0}]
    damper = joint("generic", axis_limits=locks, drives=[{"linear": "x", "damping": 6 * decay}])
    end = stop(make_scene, rate, cube(initial_velocity=[decay / 4, 0, 0]), damper)
    assert end["position"][0] == pytest.approx(1 / 4, rel=0.05)


@pytest.mark.parametrize("decay", [20, 200])
def test_damping_stops_a_free_body_in_its_way(make_scene, rate, decay):
    motion = {"initial_velocity": [decay / 4, 0, 0], "initial_angular_velocity": [0, 0, decay / 4]}
    end = stop(make_scene, rate, cube(linear_damping=decay, angular_damping=decay, **motion))
    assert end["position"][0] == pytest.approx(1 / 4, rel=0.05)
    assert 2 * math.asin(end["rotation"][2]) == pytest.approx(1 / 4, rel=0.05)


@pytest.mark.parametrize("speed", [5, 40])
def test_a_brake_stops_a_slider_in_its_way(make_scene, rate, speed):
    rail = joint("slider", axis=X, motor={"speed": 0, "max_force": 6 * speed**2 / (2 * 0.2)})
    assert stop(make_scene, rate, cube(initial_velocity=[speed, 0, 0]), rail)["position"][0] == pytest.approx(
        0.2, rel=0.05
    )


@pytest.mark.parametrize("speed", [5, 40])
def test_friction_stops_a_hinge_in_its_angle(make_scene, rate, speed):
    hinge = joint("hinge", axis=Z, friction=speed**2 / (2 * 0.4))
    end = stop(make_scene, rate, cube(initial_angular_velocity=[0, 0, speed]), hinge)
    assert 2 * math.asin(end["rotation"][2]) == pytest.approx(0.4, rel=0.05)


def test_a_mooring_bears_all_the_lift_of_a_light_buoy(make_scene, rate):
    buoy = ball("buoy", (0, -2, 0), 0.1, density=5)
    rope = joint("distance", "buoy", position=(0, -3, 0), max=1)
    scene = make_scene([{"type": "fluid", "name": "sea"}, buoy, rope], step_rate=rate, allow_sleep=False)
    scene.step(rate)
    assert np.linalg.norm(scene["joint"].get()["force"]) == pytest.approx(995 * G * 4 / 3 * math.pi * 1e-3, rel=0.05)


def test_a_limit_stops_a_load_of_any_mass(make_scene, rate):
    block = box(size=(50, 50, 50), density=20000, initial_velocity=[0, -200, 0])
    scene = make_scene([block, joint("slider", limits=[-30, 0])], step_rate=rate)
    assert track(scene, rate, "box")["position"][-1, 1] == pytest.approx(-30, rel=0.01)


def test_a_slow_torsion_spring_swings_on_without_falling_asleep(make_scene, rate):
    locks = [{"linear": AXES, "max": 0}, {"angular": ["x", "y"], "max": 0}]
    spring = joint("generic", axis_limits=locks, drives=[{"angular": "z", "stiffness": 0.04}])
    scene = make_scene([cube(initial_angular_velocity=[0, 0, 0.08]), spring], step_rate=rate)
    angles = 2 * np.arcsin(track(scene, 25 * rate, "box", every=rate)["rotation"][:, 2])
    assert angles == pytest.approx(0.4 * np.sin(0.2 * np.arange(1, 26)), abs=0.02)


def test_static_friction_holds_to_the_last_against_a_pull_that_rises_slowly(make_scene, rate):
    grip = {"friction": 0.5, "static_friction": 0.6}
    pull = {"force": keys((0, [0, 0, 0]), (30, [0.6 * G, 0, 0]))}
    block = box("block", (0, 0.1, 0), (0.2, 0.2, 0.2), mass=1, keys=pull, **grip)
    assert (
        abs(after(make_scene([floor(**grip), block], step_rate=rate), round(29.7 * rate), "block")["position"][0][0])
        < 0.002
    )


@pytest.mark.parametrize("brake", ["none", "torque", "damping", "bearing"])
def test_a_fast_flywheel_feels_a_faint_brake(make_scene, rate, brake):
    brakes = {"torque": {"torque": [0, -0.00135, 0]}, "damping": {"angular_damping": 1e-4}}
    disc = {"type": "cylinder", "radius": 0.3, "length": 0.1}
    wheel = body("wheel", disc, mass=1, initial_angular_velocity=[0, 300, 0], **brakes.get(brake, {}))
    bearing = [joint("hinge", "wheel", axis=[0, 1, 0], friction=0.00135)] if brake == "bearing" else []
    seconds, lost = (300, 0) if brake == "none" else (20, 0.6)
    state = after(make_scene([wheel, *bearing], **WEIGHTLESS, step_rate=rate), seconds * rate, "wheel")
    assert state["angular_velocity"][0, 1] == pytest.approx(300 - lost, abs=0.02)


@pytest.mark.parametrize("damping", [1, 5])
def test_a_drag_takes_nothing_from_the_weight_that_a_joint_bears(make_scene, rate, damping):
    load = box(size=(0.1,) * 3, mass=1, linear_damping=damping)
    scene = make_scene([load, joint("slider", axis=[0, 1, 0], motor={"effort": G})], step_rate=rate, allow_sleep=False)
    assert after(scene, 5 * rate, "box")["position"][0, 1] == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("damping", [30, 500])
def test_a_motor_turns_a_damped_body_at_its_terminal_spin(make_scene, rate, damping):
    rotor = ball("rotor", radius=0.5, mass=10, angular_damping=damping)
    scene = make_scene([rotor, joint("hinge", "rotor", axis=[0, 1, 0], motor={"effort": 5})], step_rate=rate)
    assert after(scene, rate // 2, "rotor")["angular_velocity"][0, 1] == pytest.approx(5 / damping, rel=0.03)


@pytest.mark.parametrize(("size", "mass", "speed", "stiffness"), [(0.2, 1, 1, 1e7), (1, 10, 0.1, 1e5)])
def test_a_stiff_soft_limit_gives_back_the_speed_of_a_small_dent(make_scene, rate, size, mass, speed, stiffness):
    stop = joint("generic", axis_limits=[{"linear": ["x"], "min": -0.033, "max": 50, "stiffness": stiffness}])
    scene = make_scene(
        [box(size=(size,) * 3, mass=mass, initial_velocity=[speed, 0, 0]), stop], step_rate=rate, **WEIGHTLESS
    )
    assert after(scene, rate, "box")["velocity"][0, 0] == pytest.approx(-speed, rel=0.05)


@pytest.mark.parametrize("damping", [50, 300])
def test_angular_damping_holds_a_rolling_ball_to_its_steady_speed(make_scene, rate, damping):
    gravity = [G * np.sin(0.2), -G * np.cos(0.2), 0]
    rolling = ball("ball", (0, 0.5, 0), angular_damping=damping)
    scene = make_scene([floor(), rolling], step_rate=rate, gravity=gravity, allow_sleep=False)
    start, end = (after(scene, rate, "ball")["position"][0, 0] for _ in range(2))
    assert end - start == pytest.approx(gravity[0] / (0.4 * damping), rel=0.03)
