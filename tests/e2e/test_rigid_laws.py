"""Closed forms for rolling, rocking, friction and sleep, at the step rates that the laws cover."""

import math

import numpy as np
import pytest
from bodies import G, about_z, ball, body, box, floor, keys, track
from support import events

pytestmark = pytest.mark.parametrize("rate", [24, 60, 240])


def cylinder(radius, length):
    return {"type": "cylinder", "radius": radius, "length": length}


def test_an_unbalanced_wheel_never_lifts_its_weight_above_the_start(make_scene, rate):
    parts = [
        {"shape": cylinder(0.5, 0.3), "density": 100, "rotation": {"degrees": [90, 0, 0]}},
        {"shape": {"type": "sphere", "radius": 0.1}, "position": [0.35, 0, 0], "density": 8000},
    ]
    scene = make_scene([floor(), body("wheel", {"type": "compound", "parts": parts}, (0, 0.5, 0))], step_rate=rate)
    angles = np.degrees(2 * np.arcsin(track(scene, 30 * rate, "wheel")["rotation"][:, 2]))
    assert angles.max() <= 0
    assert angles[-5 * rate :].max() > -20


def test_a_disc_that_spins_on_its_face_stays_and_slows_by_its_whole_area(make_scene, rate):
    disc = body("disc", cylinder(0.1, 0.02), (0, 0.01, 0), initial_angular_velocity=[0, 100, 0])
    path = track(make_scene([floor(), disc], step_rate=rate), rate, "disc")
    assert np.abs(path["position"][:, ::2]).max() < 0.05 * 0.2
    assert 100 - path["angular_velocity"][-1, 1] == pytest.approx(4 / 3 * 0.5 * G / 0.1, rel=0.05)


def test_a_disc_that_spins_slides_farther(make_scene, rate):
    def way(spin):
        motion = {"initial_velocity": [2, 0, 0], "initial_angular_velocity": [0, spin, 0]}
        scene = make_scene([floor(), body("disc", cylinder(0.1, 0.02), (0, 0.01, 0), **motion)], step_rate=rate)
        return track(scene, 2 * rate, "disc")["position"][-1, 0]

    assert way(0) == pytest.approx(2**2 / (2 * 0.5 * G), rel=0.05)
    assert way(40) > 1.5 * way(0)


def test_a_disc_that_spins_fast_and_slides_slowly_stops_where_its_whole_area_says(make_scene, rate):
    motion = {"initial_velocity": [0.3, 0, 0], "initial_angular_velocity": [0, 100, 0]}
    scene = make_scene([floor(), body("disc", cylinder(0.1, 0.02), (0, 0.01, 0), **motion)], step_rate=rate)
    # The force is μ m g v / ω r, so v falls as (1 - t / T) to the power 3/4.
    spinning = 100 * 0.1 / (4 / 3 * 0.5 * G)
    assert track(scene, 2 * rate, "disc")["position"][-1, 0] == pytest.approx(0.3 * spinning / 1.75, rel=0.05)


def test_a_slender_block_rocks_back_as_far_as_housner_says(make_scene, rate):
    slant, tilt, reach = math.atan(0.25), 0.2, math.hypot(0.25, 1)
    pose = {"position": (0, reach * math.cos(slant - tilt), 0), "rotation": about_z(math.degrees(tilt))}
    scene = make_scene([floor(friction=2), box(size=(0.5, 2, 1), friction=2, **pose)], step_rate=rate)
    angles = 2 * np.arcsin(track(scene, 2 * rate, "box")["rotation"][:, 2])
    kept = (1 - 1.5 * math.sin(slant) ** 2) ** 2 * (math.cos(slant - tilt) - math.cos(slant))
    assert -angles.min() == pytest.approx(slant - math.acos(kept + math.cos(slant)), rel=0.05)


def test_a_ball_on_a_turntable_keeps_its_orbit(make_scene, rate):
    turns = [{"time": time, "value": {"degrees": [0, math.degrees(7 * time), 0]}, "ease": "linear"} for time in (0, 30)]
    table = body("table", cylinder(3, 0.2), (0, -0.1, 0), mode="animated", friction=1, keys={"rotation": turns})
    motion = {"initial_velocity": [0, 0, -1], "initial_angular_velocity": [25, 0, 0]}
    rider = body("ball", {"type": "sphere", "radius": 0.1}, (0.5, 0.1, 0), friction=1, **motion)
    places = track(make_scene([table, rider], step_rate=rate), 20 * rate, "ball")["position"]
    assert np.hypot(places[:, 0], places[:, 2]) == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize(("share", "slides"), [(0.96, False), (1.1, True)])
def test_static_friction_holds_a_block_that_is_put_on_a_ramp(make_scene, rate, share, slides):
    angle = math.atan(share * 0.6)
    rough = {"friction": 0.3, "static_friction": 0.6, "rotation": about_z(-math.degrees(angle))}
    block = box(position=(0.05 * math.sin(angle), 0.05 * math.cos(angle), 0), size=(0.2, 0.1, 0.2), **rough)
    places = track(make_scene([floor(**rough), block], step_rate=rate), rate, "box")["position"]
    assert (np.linalg.norm(places[-1] - places[0]) > (1 if slides else 0.002)) == slides


def test_a_crate_that_is_pushed_just_past_its_static_friction_slides_at_once(make_scene, rate):
    rough = {"friction": 0.2, "static_friction": 0.6}
    push = keys((0, [0, 0, 0]), (0.5, [1.03 * 0.6 * 50 * G, 0, 0]), ease="step")
    crate = box(position=(0, 0.25, 0), size=(0.5,) * 3, mass=50, keys={"force": push}, **rough)
    path = track(make_scene([floor(**rough), crate], step_rate=rate), 5 * rate // 2, "box")
    assert path["position"][-1, 0] == pytest.approx((1.03 * 0.6 - 0.2) * G * 2, rel=0.05)


def test_a_spinning_crate_meets_its_sliding_friction(make_scene, rate):
    def spin_left(**rough):
        crate = box(position=(0, 0.5, 0), initial_angular_velocity=[0, 5, 0], **rough)
        return track(make_scene([floor(**rough), crate], step_rate=rate), rate // 2, "box")["angular_velocity"][-1, 1]

    assert spin_left(friction=0.2, static_friction=0.6) == pytest.approx(spin_left(friction=0.2), rel=0.01)


def test_rolling_friction_goes_by_the_radius_of_a_thin_wheel(make_scene, rate):
    motion = {"initial_velocity": [1, 0, 0], "initial_angular_velocity": [0, 0, -1 / 0.3]}
    wheel = body("wheel", cylinder(0.3, 0.05), (0, 0.3, 0), rotation={"degrees": [90, 0, 0]}, **motion)
    path = track(make_scene([floor(rolling_friction=0.02), wheel], step_rate=rate), 2 * rate, "wheel")
    assert (1 - path["velocity"][-1, 0]) / 2 == pytest.approx(0.02 * G / 1.5, rel=0.05)


def test_a_ball_that_starts_to_roll_does_not_fall_asleep(make_scene, rate):
    slope = 0.002
    scene = make_scene([floor(rotation=about_z(-math.degrees(slope))), ball(position=(0, 0.5, 0))], step_rate=rate)
    assert track(scene, 10 * rate, "ball")["position"][-1, 0] == pytest.approx(5 / 7 * G * slope * 50, rel=0.05)


def test_a_marble_rolls_down_a_gentle_groove(make_scene, rate):
    slope, rise = 0.03, 0.01 * math.sqrt(2)
    sides = [floor(rotation={"degrees": [lean, 0, 0]}) | {"name": f"side {lean}"} for lean in (-45, 45)]
    gravity = [G * math.sin(slope), -G * math.cos(slope), 0]
    scene = make_scene([*sides, ball(position=(0, rise, 0), radius=0.01)], step_rate=rate, gravity=gravity)
    # It rolls on the radius r / √2.
    assert track(scene, 2 * rate, "ball")["position"][-1, 0] == pytest.approx(2 * gravity[0] / 1.8, rel=0.1)


def test_a_body_that_creeps_along_does_not_fall_asleep(make_scene, rate):
    scene = make_scene([box(initial_velocity=[0.01, 0, 0])], step_rate=rate, gravity=[0, 0, 0])
    assert track(scene, 10 * rate, "box")["position"][-1, 0] == pytest.approx(0.1, rel=0.01)


def test_a_rebound_through_a_ghost_enters_and_leaves_in_turn(make_scene, rate):
    ghost = box("ghost", position=(0.8, 0, 0), size=(0.01, 1, 1), mode="ghost")
    wall = box("wall", position=(1.5, 0, 0), mode="static")
    shot = ball(radius=0.02, bounce=1, initial_velocity=[50, 0, 0])
    scene = make_scene([ghost, wall, shot], gravity=[0, 0, 0], step_rate=rate)
    scene.step(rate // 4)
    assert [event["type"] for event in scene.events()["events"]] == ["enter", "leave", "enter", "leave"]


def die_under_a_weight():
    return [floor(), box("die", (0, 0.01, 0), (0.02,) * 3), box("weight", (0, 0.07, 0), (0.1,) * 3, density=7800)]


@pytest.mark.heavy
def test_each_island_takes_the_substeps_that_it_needs(make_scene, rate):
    scene = make_scene([*die_under_a_weight(), box("block", (20, 5, 0), (10,) * 3)], step_rate=rate)
    scene.step(rate // 2)
    block, loaded = scene.stats()["divisions"]
    assert block == {"substeps": 4, "passes": 1, "elements": 1}
    assert loaded["elements"] == 2
    assert loaded["substeps"] * rate > 4000
    assert scene.stats()["guards"]["coarse"] == 0
    assert not events(scene, "coarse")


@pytest.mark.parametrize("most", [1, 4])
def test_a_fixed_cost_is_kept_and_reported_once_as_coarse(make_scene, rate, most):
    scene = make_scene(die_under_a_weight(), step_rate=rate, max_substeps=most, allow_sleep=False)
    for _ in range(3):
        scene.step()
        assert {(each["substeps"], each["passes"]) for each in scene.stats()["divisions"]} == {(4, 1)}
    assert sorted(event["object"] for event in events(scene, "coarse")) == ["die", "weight"]
    assert scene.stats()["guards"]["coarse"] >= 2


def test_a_pebble_on_a_crowd_takes_its_passes_alone(make_scene, rate):
    slabs = box("slabs", (0, 2.5, 0), (5,) * 3, clones={"type": "grid", "count": [9, 1, 9], "spacing": 5})
    pebble = ball("pebble", position=(0.1, 5.1, 0), radius=0.0025)
    scene = make_scene([floor(), slabs, pebble], step_rate=rate)
    assert track(scene, rate, "pebble")["position"][-1, 1] == pytest.approx(5.0025, abs=0.001)
    assert {"substeps": 4, "passes": 1, "elements": 81} in scene.stats()["divisions"]
