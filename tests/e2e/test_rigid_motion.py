"""Rigid bodies against the results of mechanics."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, body, box, flat_mesh, floor, near, rotate, speed, track, within

GROUND_MESH = body("ground", {"type": "mesh", "mesh": "flat"}, mode="static")


def test_a_body_falls_freely(make_scene):
    state = after(make_scene([ball()]), 60, "ball")
    assert state["position"][0] == near([0, -4.905, 0], 1e-6)
    assert state["velocity"][0] == near([0, -G, 0], 1e-6)


@pytest.mark.parametrize(
    ("shape", "acceleration"),
    [({"type": "sphere", "radius": 0.5}, 3.504), ({"type": "cylinder", "radius": 0.5, "length": 1}, 3.27)],
)
def test_round_bodies_roll_down_a_slope(make_scene, shape, acceleration):
    roller = body("roller", shape, rotate(about_z(30), [0, 0.5, 0]), rotation={"degrees": [90, 0, 0]})
    state = after(make_scene([floor(rotation=about_z(30)), roller]), 120, "roller")
    assert speed(state) / 2 == near(acceleration)
    assert state["angular_velocity"][0] == near([0, 0, speed(state) / 0.5], 0.05)


@pytest.mark.parametrize("degrees", [0, 22.5, 45, 100, 233])
def test_a_box_slides_as_far_in_any_direction(make_scene, degrees):
    heading = np.array([math.cos(math.radians(degrees)), 0, math.sin(math.radians(degrees))])
    scene = make_scene([floor(), box(position=[0, 0.5, 0], initial_velocity=5 * heading)])
    assert after(scene, 90, "box")["position"][0] == within(2.548 * heading + [0, 0.5, 0], 0.051)


@pytest.mark.parametrize(("count", "distance"), [(20, 0), (5, 10_000)])
def test_a_column_stands(make_scene, count, distance):
    clones = {"type": "grid", "count": [1, count, 1], "spacing": [1, 1, 1]}
    scene = make_scene([floor(), box(position=[distance, count / 2, distance], clones=clones)], allow_sleep=False)
    state = after(scene, 1800, "box")
    assert state["position"][:, [0, 2]] == within(np.full((count, 2), distance), 0.02)
    assert state["position"][-1, 1] == near(count - 0.5)
    assert speed(state) < 0.01


def test_a_light_cube_carries_a_heavy_one(make_scene):
    cubes = [box("light", [0, 0.5, 0], mass=10), box("heavy", [0, 1.5, 0], mass=1000)]
    path = track(make_scene([floor(), *cubes], allow_sleep=False), 600, "heavy", every=5)["position"]
    assert np.abs(path - [0, 1.5, 0]).max() < 0.05


def test_a_ball_with_bounce_1_keeps_its_height(make_scene):
    path = track(make_scene([floor(), ball(position=[0, 5.5, 0], bounce=1)]), 1400, "ball")
    rising = path["velocity"][:, 1] > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    assert path["position"][peaks[9], 1] - 0.5 == pytest.approx(5, rel=0.03)


def test_flush_cubes_stay_still(make_scene):
    scene = make_scene([box(clones={"type": "grid", "count": [3, 3, 3], "spacing": [1, 1, 1]})], **WEIGHTLESS)
    start = scene["box"].state()["position"]
    state = after(scene, 300, "box")
    assert state["position"] == within(start, 1e-4)
    assert speed(state) < 1e-4


@pytest.mark.parametrize("distance", [0, 0.2, 0.9])
def test_overlapping_spheres_ease_apart(make_scene, distance):
    pair = ball(clones={"type": "list", "positions": [[0, 0, 0], [distance, 0, 0]]})
    state = after(make_scene([pair], **WEIGHTLESS), 180, "ball")
    assert np.linalg.norm(state["position"][0] - state["position"][1]) > 0.98
    assert speed(state) < 0.1


@pytest.mark.parametrize("velocity", [[4, 0, 0], [3, 0, -2.2]])
@pytest.mark.parametrize("mover", [ball("mover"), box("mover", friction=0.02)], ids=["ball", "box"])
def test_bodies_cross_a_flat_mesh_without_a_hop(make_scene, mover, velocity):
    thrown = {**mover, "position": [-4, 0.5, 3], "initial_velocity": velocity}
    path = track(make_scene([GROUND_MESH, thrown], meshes={"flat": flat_mesh(7, 0.7)}), 120, "mover")["position"]
    assert np.ptp(path[:, 1]) < 0.001
    assert path[-1, 0] > 0


TWO_BOXES = {
    "type": "compound",
    "parts": [{"shape": {"type": "box", "size": [0.05, 0.05, 0.05]}, "position": [0, y, 0]} for y in (-0.04, 0.04)],
}


@pytest.mark.parametrize("shape", [{"type": "sphere", "radius": 0.025}, TWO_BOXES], ids=["ball", "compound"])
@pytest.mark.parametrize(
    "wall",
    [
        box("wall", size=[0.02, 20, 20], mode="static"),
        box("wall", size=[0.02, 20, 20], mass=1e6),
        {**GROUND_MESH, "rotation": about_z(90)},
    ],
    ids=["static", "dynamic", "mesh"],
)
@pytest.mark.parametrize("start", [-0.3, -7.3])
def test_fast_bodies_stop_at_a_thin_wall(make_scene, shape, wall, start):
    bullet = body("bullet", shape, [start, 0.3, 0.2], initial_velocity=[300, 0, 0])
    path = track(make_scene([wall, bullet], meshes={"flat": flat_mesh(10, 5)}, **WEIGHTLESS), 10, "bullet")
    assert -0.1 < path["position"][:, 0].max() < 0
    assert abs(path["velocity"][-1, 0]) < 6


def test_a_tumbling_box_keeps_its_angular_momentum(make_scene):
    scene = make_scene([box(size=[1, 2, 3], mass=12, initial_angular_velocity=[0.1, 10, 0])], **WEIGHTLESS)
    path = track(scene, 600, "box", every=5)
    moments = np.array([13, 10, 5])
    spins = [rotate(q * [-1, -1, -1, 1], spin) for q, spin in zip(path["rotation"], path["angular_velocity"])]
    for rotation, spin in zip(path["rotation"], spins):
        assert np.linalg.norm(rotate(rotation, moments * spin) - [1.3, 100, 0]) < 2
        assert spin @ (moments * spin) == near(1000.13)
    assert min(spin[1] for spin in spins) < -9


def test_a_collision_keeps_momentum(make_scene):
    balls = [ball("a", [-2, 0.3, 0], mass=1, initial_velocity=[6, 0, 0], bounce=0.5), ball("b", mass=3)]
    end = make_scene(balls, **WEIGHTLESS).step(60, state=True)["state"].objects
    assert end["a"]["velocity"][0] + 3 * end["b"]["velocity"][0] == within([6, 0, 0], 1e-3)
    assert end["b"]["velocity"][0, 0] > 1.5
