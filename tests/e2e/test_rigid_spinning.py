"""Closed forms for bodies that precess, wobble, flip or pivot, at the step rates that the laws cover."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, body, box, floor, rotate, track, within
from joints import joint

pytestmark = pytest.mark.parametrize("rate", [24, 60, 240])
UP = np.array([0.0, 1, 0])


def axes_of(motion):
    return np.array([rotate(rotation, UP) for rotation in motion["rotation"]])


@pytest.mark.parametrize(("radius", "thickness", "circle"), [(0.1, 0.01, 0.8), (0.33, 0.03, 4)])
def test_a_leaning_disc_keeps_to_its_circle(make_scene, rate, radius, thickness, circle):
    lean, axial, across = 0.25, radius**2 / 2, radius**2 / 4 + thickness**2 / 12
    axis = np.array([math.cos(lean), math.sin(lean), 0])
    arm = -radius * np.array([-axis[1], axis[0], 0]) - thickness / 2 * axis
    center = np.array([circle, -arm[1], 0])
    # For one radian of the circle in a second; the true pace balances the torques.
    velocity = np.cross(UP, center)
    spin = UP - axis * (velocity + np.cross(UP, arm))[2] / np.cross(axis, arm)[2]
    momentum = across * spin + (axial - across) * (spin @ axis) * axis
    pace = math.sqrt(np.cross(arm, G * UP)[2] / (np.cross(UP, momentum) - np.cross(arm, [-circle, 0, 0]))[2])
    start = {"initial_velocity": list(pace * velocity), "initial_angular_velocity": list(pace * spin)}
    shape = {"type": "cylinder", "radius": radius, "length": thickness}
    disc = body("disc", shape, center, rotation=about_z(math.degrees(lean) - 90), **start)
    motion = track(make_scene([floor(), disc], step_rate=rate), round(2 / pace * rate), "disc")
    assert np.arcsin(axes_of(motion)[:, 1]) == pytest.approx(lean, rel=0.05)
    assert np.hypot(motion["position"][:, 0], motion["position"][:, 2]) == pytest.approx(circle, rel=0.05)


def test_a_top_on_ice_keeps_its_tilt_and_its_spin(make_scene, rate):
    radius, height, tilt, spin = 0.04, 0.04, 0.6, 100
    axial, across = radius**2 / 2, radius**2 / 4 + 0.01**2 / 12
    root = math.sqrt((axial * spin) ** 2 - 4 * across * math.cos(tilt) * G * height)
    precession = (axial * spin - root) / (2 * across * math.cos(tilt))
    axis = np.array([math.sin(tilt), math.cos(tilt), 0])
    parts = [
        {"shape": {"type": "cylinder", "radius": radius, "length": 0.01}, "position": [0, height, 0]},
        {"shape": {"type": "capsule", "radius": 0.001, "length": height}, "position": [0, height / 2, 0], "density": 1},
    ]
    start = list((spin - precession * math.cos(tilt)) * axis + precession * UP)
    top = body("top", {"type": "compound", "parts": parts}, [0, 0.001, 0], friction=0, initial_angular_velocity=start)
    top["rotation"] = about_z(-math.degrees(tilt))
    motion = track(make_scene([floor(friction=0), top], step_rate=rate), 5 * rate, "top")
    axes = axes_of(motion)
    assert np.arccos(axes[:, 1]) == pytest.approx(tilt, rel=0.02)
    assert (motion["angular_velocity"] * axes).sum(axis=1) == pytest.approx(spin, rel=0.01)


@pytest.mark.parametrize("start", [(0.5, 0.5, 20), (0.5, 0, 20)])
def test_a_book_flips_when_eulers_equations_say(make_scene, rate, start):
    size = np.array([0.2, 0.03, 0.12])
    moments = (size**2).sum() - size**2
    book = box("book", size=size.tolist(), initial_angular_velocity=list(start))
    motion = track(make_scene([book], step_rate=rate, **WEIGHTLESS), 3 * rate, "book")
    middle = np.array([rotate(rotation, [0, 0, 1]) for rotation in motion["rotation"]])
    got = (motion["angular_velocity"] * middle).sum(axis=1)

    def change(spin):
        return np.cross(moments * spin, spin) / moments

    spin, seconds, expected = np.array(start, dtype=float), 1 / 2400, []
    for _ in range(3 * 2400):
        spin = spin + seconds * change(spin + seconds / 2 * change(spin))
        expected.append(spin[2])
    flips = np.flatnonzero(np.diff(np.sign(expected))) * seconds
    assert (np.flatnonzero(np.diff(np.sign(got))) + 1.5) / rate == within(flips, 0.05)


@pytest.mark.parametrize(("radius", "thickness"), [(0.012, 0.002), (0.3, 0.02)])
def test_eulers_disc_wobbles_on(make_scene, rate, radius, thickness):
    tilt, axial, across = 0.5, radius**2 / 2, radius**2 / 4 + thickness**2 / 12
    axis, down = np.array([math.sin(tilt), math.cos(tilt), 0]), np.array([math.cos(tilt), -math.sin(tilt), 0])
    arm = radius * down - thickness / 2 * axis
    # For one radian of its wobble in a second: it turns about the line from its centre to the floor.
    spin = -math.sin(tilt) / radius * arm
    momentum = across * spin + (axial - across) * (spin @ axis) * axis
    start = list(math.sqrt(arm[0] * G / np.cross(UP, momentum)[2]) * spin)
    shape = {"type": "cylinder", "radius": radius, "length": thickness}
    disc = body("disc", shape, [0, -arm[1], 0], rotation=about_z(-math.degrees(tilt)), initial_angular_velocity=start)
    motion = track(make_scene([floor(friction=0), disc], step_rate=rate), rate, "disc")
    assert np.arccos(axes_of(motion)[:, 1]) == pytest.approx(tilt, rel=0.05)


@pytest.mark.parametrize("tiles", [[(0, 0)], [(0, 4), (0, -4)], [(4, 4), (4, -4), (-4, 4), (-4, -4)]])
def test_a_slab_stops_turning_as_soon_on_tiles_as_on_one_floor(make_scene, rate, tiles):
    ground = [box(f"tile {x} {z}", (x, -0.5, z), (8, 1, 8), mode="static") for x, z in tiles]
    slab = box("slab", (0, 0.02, 0), (0.4, 0.04, 0.4), initial_angular_velocity=[0, 10, 0])
    rotation = after(make_scene([*ground, slab], step_rate=rate), rate, "slab")["rotation"][0]
    slowing = 0.5 * G * 0.3826 * 0.4 / (0.4**2 / 6)
    assert 2 * math.atan2(rotation[1], rotation[3]) == pytest.approx(10**2 / (2 * slowing), rel=0.06)


@pytest.mark.parametrize(
    "shape", [{"type": "cylinder", "radius": 0.02, "length": 1}, {"type": "box", "size": [0.04, 1, 0.04]}]
)
def test_a_rod_that_spins_flat_is_braked_by_an_even_pressure(make_scene, rate, shape):
    rod = body("rod", shape, (0, 0.02, 0), rotation=about_z(90), initial_angular_velocity=[0, 10, 0])
    spin = after(make_scene([floor(), rod], step_rate=rate), rate // 2, "rod")["angular_velocity"][0][1]
    assert (10 - spin) / 0.5 == pytest.approx(3 * 0.5 * G, rel=0.03)


@pytest.mark.parametrize("frictions", [(0.1, 0.5), (0.6, 0)])
@pytest.mark.parametrize("side", [0, 0.1])
def test_a_slab_on_a_seam_is_braked_by_each_floor_as_it_covers_that(make_scene, rate, frictions, side):
    halves = [
        box(f"floor {z}", (0, -0.5, z), (8, 1, 8), mode="static", friction=each, friction_combine="min")
        for z, each in zip((-4, 4), frictions)
    ]
    motion = {"initial_velocity": [2, 0, 0], "lock": {"rotation": ["y"]}}
    slab = box("slab", (0, 0.01, side), (0.4, 0.02, 0.4), friction=1, **motion)
    way = after(make_scene([*halves, slab], step_rate=rate), 2 * rate, "slab")["position"][0][0]
    mean = np.dot(frictions, [0.5 - side / 0.4, 0.5 + side / 0.4])
    assert way == pytest.approx(2**2 / (2 * mean * G), rel=0.02)


@pytest.mark.parametrize("radius", [0.005, 0.2])
def test_a_weighted_ball_keeps_rocking(make_scene, rate, radius):
    shell = {"shape": {"type": "sphere", "radius": radius}, "density": 500}
    weight = {"shape": {"type": "sphere", "radius": 0.4 * radius}, "position": [0, -radius / 2, 0], "density": 8000}
    toy = body("toy", {"type": "compound", "parts": [shell, weight]}, (0, radius, 0), rotation=about_z(30), friction=1)
    steps = round(40 * math.sqrt(radius) * rate)  # ten periods
    tilts = 2 * np.arcsin(track(make_scene([floor(friction=1), toy], step_rate=rate), steps, "toy")["rotation"][:, 2])
    assert 0.95 < np.abs(tilts[-steps // 4 :]).max() / math.radians(30) < 1.002


def test_a_puck_that_cannot_tip_slides_without_turning(make_scene, rate):
    shape = {"type": "cylinder", "radius": 0.038, "length": 0.025}
    puck = body("puck", shape, (0, 0.0125, 0), initial_velocity=[3, 0, 0], lock={"rotation": ["x", "z"]})
    spins = track(make_scene([floor(), puck], step_rate=rate), rate, "puck")["angular_velocity"]
    assert np.abs(spins).max() < 0.01


@pytest.mark.parametrize("pivot", [0.1, 0.25, 0.4, 0.5])
def test_a_plank_that_pivots_off_its_middle_is_braked_by_an_even_pressure(make_scene, rate, pivot):
    x, z = np.meshgrid(np.linspace(-0.5, 0.5, 801) + pivot, np.linspace(-0.02, 0.02, 9))
    slowing = 0.4 * G * np.hypot(x, z).mean() / (x * x + z * z).mean()
    moving = {"initial_angular_velocity": [0, 4, 0], "initial_velocity": [0, 0, -4 * pivot]}
    plank = box("plank", (pivot, 0.01, 0), (1, 0.02, 0.04), friction=0.4, **moving)
    pin = joint("generic", "plank", position=(0, 0.01, 0), axis_limits=[{"linear": ["x", "z"], "max": 0}])
    x, _, z = after(make_scene([floor(friction=0.4), plank, pin], step_rate=rate), rate, "plank")["position"][0]
    assert math.atan2(-z, x) == pytest.approx(8 / slowing, rel=0.025)


def turn_until_rest(make_scene, rate, shape, height, spin):
    bar = body("bar", shape, (0, height, 0), initial_angular_velocity=[0, spin, 0])
    rotation = after(make_scene([floor(), bar], step_rate=rate), 2 * rate, "bar")["rotation"][0]
    return 2 * math.atan2(rotation[1], rotation[3])


@pytest.mark.parametrize(("length", "width", "parts"), [(2, 0.02, 1), (1, 0.1, 2), (1, 1, 5), (3, 0.1, 30)])
def test_a_bar_that_spins_flat_stops_as_its_area_says(make_scene, rate, length, width, parts):
    part = {"type": "box", "size": [width, 0.02, length / parts]}
    row = [{"shape": part, "position": [0, 0, ((i + 0.5) / parts - 0.5) * length]} for i in range(parts)]
    shape = {"type": "compound", "parts": row} if parts > 1 else part
    x, z = np.meshgrid(*[(np.arange(200) + 0.5) / 200 - 0.5] * 2)
    slowing = 0.5 * G * np.hypot(x * width, z * length).mean() / ((length**2 + width**2) / 12)
    assert turn_until_rest(make_scene, rate, shape, 0.01, 5) == pytest.approx(5**2 / (2 * slowing), rel=0.03)


def test_what_spins_on_feet_is_braked_at_those(make_scene, rate):
    foot = {"type": "box", "size": [0.04, 0.1, 0.04]}
    feet = [{"shape": foot, "position": [x, 0, z]} for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
    slowing = 0.5 * G / math.sqrt(0.5)
    turn = turn_until_rest(make_scene, rate, {"type": "compound", "parts": feet}, 0.05, 5)
    assert turn == pytest.approx(5**2 / (2 * slowing), rel=0.03)


@pytest.mark.parametrize("moments", [[2, 0, 2], [3, 0, 2], [2, 2e4, 2]])
def test_a_huge_moment_leaves_a_spin_across_it_alone(make_scene, rate, moments):
    top = box("top", (0, 0, 0), inertia={"moments": moments}, initial_angular_velocity=[0, 0, 1])
    state = after(make_scene([top], **WEIGHTLESS, step_rate=rate), 3 * rate, "top")
    assert state["angular_velocity"][0] == pytest.approx([0, 0, 1], abs=0.002)


def test_a_reinforcing_bar_rolls_as_any_cylinder(make_scene, rate):
    bar = body("bar", {"type": "cylinder", "radius": 0.01, "length": 6}, (0, 0.01, 0), rotation={"degrees": [90, 0, 0]})
    state = after(make_scene([floor(), bar], gravity=[1, -G, 0], step_rate=rate), rate // 2, "bar")
    assert state["velocity"][0, 0] == pytest.approx(1 / 3, rel=0.01)
