"""Rigid bodies in fluids."""

import math

import numpy as np
import pytest
from bodies import G, about_z, after, ball, body, box, floor, near, rotate, speed, track, within
from models import mesh_shape, torus

import topple


def water(**parameters):
    return {"name": "water", "type": "fluid", "size": [20, 20], "depth": 10, **parameters}


def tilt(rotation):
    """In degrees from the nearest flat face, about Z."""
    axis = rotate(rotation, [1, 0, 0])
    return abs((math.degrees(math.atan2(axis[1], axis[0])) + 45) % 90 - 45)


def test_a_slab_floats_level_at_its_draught(make_scene):
    slab = box(position=(0, 0.5, 0), size=(2, 0.2, 2), density=500, rotation=about_z(10))
    state = after(make_scene([water(), slab], allow_sleep=False), 600, "box")
    assert 0.1 - state["position"][0][1] == near(0.1)
    assert tilt(state["rotation"][0]) < 0.1


@pytest.mark.parametrize(("density", "degrees"), [(100, 0), (250, 26.6), (500, 45)])
def test_a_square_bar_floats_at_the_tilt_for_its_density(make_scene, density, degrees):
    bar = box(position=(0, 0.5 - density / 1000, 0), size=(1, 1, 6), density=density, rotation=about_z(5))
    state = after(make_scene([water(), bar], allow_sleep=False), 3600, "box")
    assert tilt(state["rotation"][0]) == within(degrees, 2)


@pytest.mark.parametrize(
    "shape",
    [
        {"type": "sphere", "radius": 0.5},
        {"type": "capsule", "radius": 0.3, "length": 1},
        {"type": "cylinder", "radius": 0.5, "length": 0.3},
    ],
)
def test_half_the_density_floats_half_under(make_scene, shape):
    scene = make_scene([water(), body("body", shape, (0, 1, 0), density=500, rotation=about_z(40))], allow_sleep=False)
    state = after(scene, 900, "body")
    assert state["position"][0][1] == within(0, 0.002)
    assert speed(state) < 0.01


@pytest.mark.parametrize("position", [(10.6, -2, 0), (0, -2, -10.6), (0, -10.6, 0)])
def test_beside_or_below_the_box_a_body_falls_freely(make_scene, position):
    scene = make_scene([water(), box(position=position, density=100)])
    assert after(scene, 60, "box")["velocity"][0] == within([0, -G, 0], 1e-3)


def test_only_the_part_inside_is_lifted_and_at_its_centroid(make_scene):
    scene = make_scene([water(drag=0, angular_drag=0), box(position=(10, 0, 10))])
    state = after(scene, 1, "box")
    assert state["velocity"][0] * 60 == near([0, -G * 7 / 8, 0], 1e-4)
    assert state["angular_velocity"][0] * 60 == near(np.array([1, 0, -1]) * G / 8 * 0.25 * 6, 1e-4)


@pytest.mark.parametrize("turned", [{"rotation": about_z(180)}, {"scale": [1, -1, 1]}])
def test_a_light_ball_rises_through_an_upside_down_fluid(make_scene, turned):
    air = water(density=1.2, **turned)
    scene = make_scene([air, ball(position=(0, 1, 0), density=0.6), ball("under", (3, -1, 0), density=0.6)])
    assert after(scene, 900, "ball")["position"][0][1] == within(10, 0.02)
    assert after(scene, 1, "under")["position"][0][1] < -100


@pytest.mark.parametrize(("keel_density", "upright"), [(7000, True), (200, False)])
def test_a_ballasted_boat_rights_itself(make_scene, keel_density, upright):
    parts = [
        {"shape": {"type": "box", "size": [1, 0.6, 3]}},
        {"shape": {"type": "box", "size": [0.2, 0.2, 2]}, "position": [0, -0.9, 0], "density": keel_density},
    ]
    boat = body("boat", {"type": "compound", "parts": parts}, density=200, rotation=about_z(130))
    state = after(make_scene([water(), boat], allow_sleep=False), 900, "boat")
    assert rotate(state["rotation"][0], [0, 1, 0])[1] == near(1 if upright else -1)


def test_without_drag_a_float_keeps_its_period_and_its_swing(make_scene):
    slab = box(position=(0, 0.1, 0), size=(3, 1, 3), density=500)
    heights = track(make_scene([water(drag=0), slab], allow_sleep=False), 1200, "box")["position"][:, 1]
    downward = np.flatnonzero((heights[:-1] > 0) & (heights[1:] <= 0))
    assert np.diff(downward).mean() / 60 == near(2 * math.pi * math.sqrt(0.5 / G))
    assert heights[-100:].max() == near(0.1)


def test_drag_and_flow_act_at_their_rates(make_scene):
    diver = ball(position=(0, -5, 0), initial_angular_velocity=[0, 4, 0])
    state = after(make_scene([water(drag=1, angular_drag=0.5, flow=[0, 0, 2]), diver]), 60, "ball")
    assert state["velocity"][0] == near([0, 0, 2 * (1 - math.exp(-1))], 1e-3)
    assert state["angular_velocity"][0] == near([0, 4 * math.exp(-0.5), 0], 1e-3)


@pytest.mark.parametrize("size", [(1, 0.01, 1), (0.01, 0.01, 0.01), (1, 1, 1)])
@pytest.mark.parametrize("density", [1, 30])
def test_very_light_bodies_come_to_rest_on_the_surface(make_scene, size, density):
    scene = make_scene([water(), box(position=(0, 1.5, 0), size=size, density=density, rotation=about_z(20))])
    state = after(scene, 900, "box")
    assert state["status"][0] == "asleep"
    assert state["position"][0][1] == within(size[1] * (0.5 - density / 1000), 0.002)


each_rate = pytest.mark.parametrize("rate", [24, 60, 240])


@each_rate
@pytest.mark.parametrize("size", [0.005, 0.05, 1, 50])
def test_a_float_of_any_size_bobs_and_settles_as_its_drag_says(make_scene, size, rate):
    root = math.sqrt(size)
    slab = box(position=(0, 0.1 * size, 0), size=(3 * size, size, 3 * size), density=500)
    pond = water(size=[9 * size] * 2, depth=9 * size, drag=0.5 / root)
    scene = make_scene([pond, slab], allow_sleep=False, step_rate=rate)
    heights = track(scene, round(2 * root * rate), "box")["position"][:, 1]
    times = np.arange(1, len(heights) + 1) / rate / root
    phases = math.sqrt(2 * G - 0.25**2) * times
    right = 0.1 * np.exp(-0.25 * times) * (np.cos(phases) + 0.25 / math.sqrt(2 * G) * np.sin(phases))
    assert heights / size == within(right, 0.015)


@each_rate
@pytest.mark.parametrize("limits", [{}, {"max_substeps": 4}], ids=["free", "fixed cost"])
@pytest.mark.parametrize(("width", "density"), [(0.005, 500), (0.1, 30), (0.1, 900), (2, 100)])
def test_a_plate_of_1_mm_that_is_thrown_in_comes_to_lie_at_its_draught(make_scene, width, density, limits, rate):
    plate = box(position=(0, width, 0), size=(width, 0.001, width), density=density, rotation={"degrees": [25, 10, 15]})
    state = after(make_scene([water(), plate], step_rate=rate, **limits), 20 * rate, "box")
    assert state["status"][0] == "asleep"
    assert state["position"][0, 1] == within(0.001 * (0.5 - density / 1000), 0.05 * 0.001)
    assert np.hypot(*rotate(state["rotation"][0], [0, 1, 0])[::2]) * width < 0.1 * 0.001


@each_rate
@pytest.mark.parametrize("limits", [{}, {"max_substeps": 4}], ids=["free", "fixed cost"])
def test_a_thin_floater_drifts_and_turns_only_as_the_drags_say(make_scene, limits, rate):
    leaf = box(position=(0, 0.0004, 0), size=(0.05, 0.001, 0.05), density=100, initial_angular_velocity=[0, 3, 0])
    state = after(make_scene([water(flow=[1, 0, 0]), leaf], step_rate=rate, **limits), rate // 2, "box")
    assert (state["velocity"][0, 0], state["angular_velocity"][0, 1]) == (near(1 - 1 / math.e), near(3 / math.e))


@each_rate
@pytest.mark.parametrize(("width", "thickness"), [(1, 0.1), (0.2, 0.004)])
def test_a_light_raft_sinks_by_the_weight_of_its_load(make_scene, width, thickness, rate):
    load = 500 * width**2 * thickness
    raft = box("raft", (0, 0, 0), (width, thickness, width), density=30)
    cargo = box("cargo", (0, thickness, 0), (width / 2, thickness, width / 2), mass=load)
    state = after(make_scene([water(), raft, cargo], step_rate=rate), 8 * rate, "raft")
    assert state["position"][0, 1] == within(-0.03 * thickness, 0.02 * thickness)


@each_rate
def test_foam_under_water_pulls_with_its_whole_buoyancy(make_scene, rate):
    foam = ball(position=(0, -3, 0), radius=0.2, density=20)
    line = {"name": "line", "type": "joint", "kind": "ball", "a": "ball", "position": [0, -3.5, 0]}
    scene = make_scene([water(), foam, line], step_rate=rate, allow_sleep=False)
    scene.step(rate)
    assert np.linalg.norm(scene["line"].get()["force"]) == near(980 * G * 4 / 3 * math.pi * 0.2**3)


def test_a_concave_body_displaces_its_true_volume(make_scene):
    ring = body("ring", mesh_shape("torus") | {"tolerance": 0.05}, (0, -5, 0))
    assert speed(after(make_scene([water(), ring], meshes={"torus": torus()}), 30, "ring")) < 0.005


def test_a_sleeping_floater_that_is_hit_within_a_step_stays_afloat(make_scene):
    shot = ball(position=(-3.1, 0, 0), radius=0.05, density=500, trigger_time=3, initial_velocity=[200, 0, 0], bounce=1)
    scene = make_scene(
        [water(), ball("other", (-2, 0, 0), 0.05, density=500), ball("last", radius=0.05, density=500, bounce=1), shot]
    )
    state = after(scene, 182, "last")
    assert (state["velocity"][0, 0] > 100, state["velocity"][0, 1]) == (True, within(0, 0.02))


def test_a_rising_tide_wakes_what_it_reaches(make_scene):
    keys = {"position": [{"time": 3, "value": [0, -1, 0]}, {"time": 6, "value": [0, 2, 0]}]}
    dry = box("dry", (12, 0.5, 0), density=500)
    scene = make_scene([floor(), water(keys=keys), ball(position=(0, 0.5, 0), density=500), dry])
    assert after(scene, 230, "ball")["status"][0] == "asleep"
    assert after(scene, 60, "dry")["status"][0] == "asleep"
    state = after(scene, 900, "ball")
    assert (state["status"][0], state["position"][0][1]) == ("asleep", near(2))
    scene.call("object.remove", object="water")
    assert after(scene, 120, "ball")["position"][0][1] == near(0.5)


@pytest.mark.parametrize("bad", [{"depth": 0}, {"size": [1, -1]}, {"size": [1, 1, 1]}, {"density": -1}, {"drag": -1}])
def test_a_bad_fluid_is_refused(make_scene, bad):
    with pytest.raises(topple.ToppleError, match=next(iter(bad))):
        make_scene([water(**bad)])


@each_rate
def test_a_light_ball_leaps_as_high_at_any_step_rate(make_scene, rate):
    scene = make_scene([water(), ball(position=(0, -1, 0), radius=0.1, density=100)], step_rate=rate)
    assert track(scene, rate, "ball")["position"][:, 1].max() == near(0.99)


@each_rate
@pytest.mark.parametrize("start", [0, -0.4, -0.9])
@pytest.mark.parametrize("knocked", [False, True])
def test_a_thin_layer_slows_a_fast_ball_by_its_drag_times_its_thickness(make_scene, knocked, start, rate):
    layer = water(position=[1, 1, 0], size=[0.5, 2], depth=2, drag=20)
    shot = ball(position=(start, 0, 0), radius=0.02, bounce=1, initial_velocity=[0 if knocked else 30, 0, 0])
    cue = ball("cue", (start - 0.05, 0, 0), 0.02, initial_velocity=[30 if knocked else 0, 0, 0], bounce=1)
    scene = make_scene([layer, shot, cue], step_rate=rate, gravity=[0, 0, 0])
    assert after(scene, rate // 2, "ball")["velocity"][0, 0] == near(20)
