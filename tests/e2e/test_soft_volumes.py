"""Pressure and shape conservation."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, after, box, floor, keys, speed, within
from soft import OFF, cube, distance, globe, line, points, run, soft, span, volume

LOOSE = {"structural": OFF, "shear": OFF, "flexion": OFF}


@pytest.mark.parametrize("stiffness", [100, 1000])
def test_an_icosahedron_inflates_to_its_size_every_time(make_scene, stiffness):
    scene = make_scene([globe(0, mass=1, structural={"stiffness": stiffness}, flexion=OFF)], **WEIGHTLESS)
    radius, rest_volume = distance(points(scene), 0, 3), volume(scene)
    edge = 0.5 / math.sin(2 * math.pi / 5)
    for _ in range(10):
        scene["soft"].set(pressure={"value": stiffness * edge**2 / rest_volume})
        assert distance(points(scene, 60), 0, 3) / radius == within(1.127, 0.003)
        scene["soft"].set(pressure={"value": 0})
        assert distance(points(scene, 60), 0, 3) / radius == within(1, 0.003)


@pytest.mark.parametrize("pinned", [[], [0]])
def test_a_balloon_does_not_spin_itself(make_scene, pinned):
    balloon = globe(mass=1, structural={"stiffness": 300}, pressure={"value": 200}, flexion=OFF, pinned=pinned)
    end = after(make_scene([balloon], **WEIGHTLESS), 300, "soft")
    arms = end["position"] - end["position"][0]
    assert np.cross(arms, end["velocity"]).mean(axis=0) == within([0, 0, 0], 1e-3)


@pytest.mark.parametrize(("conservation", "low", "high"), [(1e6, 0.95, 1.02), (0, 0, 0.9)])
def test_a_pressed_ball_keeps_its_volume(make_scene, conservation, low, high):
    press = box("press", size=[4, 1, 4], mode="animated", keys={"position": keys((0, [0, 1.6, 0]), (1, [0, 1.1, 0]))})
    ball = globe(2, position=[0, 0.51, 0], pressure={"volume_conservation": conservation})
    scene = make_scene([floor(), press, ball])
    before = volume(scene)
    assert span(points(scene, 120))[1] == within(0.58, 0.02)
    assert low < volume(scene) / before < high


def test_a_vacuum_empties_a_body_and_high_pressure_stays_bounded(make_scene):
    for pressure, low, high in [(-1e4, -0.01, 0.2), (1e12, 1.5, 10_000)]:
        scene = make_scene([globe(pressure={"value": pressure}, flexion=OFF)], **WEIGHTLESS)
        before = volume(scene)
        assert span(points(scene, 120)).max() < 25
        assert low <= volume(scene) / before < high


def swing(make_scene, **parameters):
    """How much a ball that starts too large still pulses after half a second."""
    scene = make_scene([globe(**LOOSE, **parameters)], **WEIGHTLESS)
    scene["soft"].place(position=(points(scene) * 1.1).tolist())
    return np.ptp(np.linalg.norm(run(scene, 90)["position"][30:], axis=2).mean(axis=1))


def test_pressure_damping_stills_the_pulsing(make_scene):
    assert swing(make_scene, pressure={"volume_conservation": 100, "damping": 0}) > 0.05
    assert swing(make_scene, pressure={"volume_conservation": 100, "damping": 1}) < 0.005


def test_damping_and_volume_still_the_pulsing_of_a_conserved_shape(make_scene):
    held = {"stiffness": 100, "damping": 0}
    assert swing(make_scene, shape_conservation=held) > 0.05
    assert swing(make_scene, shape_conservation={**held, "damping": 1}) < 0.005
    assert swing(make_scene, shape_conservation={**held, "volume": 1}) < 0.005


def test_pressure_ends_with_a_tear(make_scene):
    scene = make_scene([globe(pressure={"value": 2e4}, tear_length=1.05)], **WEIGHTLESS)
    first = np.abs(after(scene, 30, "soft")["velocity"]).max()
    assert volume(scene) == 0
    assert np.abs(after(scene, 60, "soft")["velocity"]).max() <= first * 1.01


def test_a_flattened_body_springs_back(make_scene):
    scene = make_scene([floor(), cube(position=[0, 0.51, 0], **LOOSE)])
    assert span(points(scene, 90))[1] < 0.01
    scene["soft"].set(shape_conservation={"stiffness": 5000})
    end = points(scene, 600)
    assert distance(end, 0, 1) == within(1 / 3, 0.02)
    assert volume(scene) == pytest.approx(1, rel=0.04)


@pytest.mark.parametrize(("limit", "depth"), [(0, 0), (0.05, 0.25)])
def test_a_dent_stays_past_the_elastic_limit(make_scene, limit, depth):
    held = {"stiffness": 1000, "damping": 1, "elastic_limit": limit}
    scene = make_scene([globe(2, shape_conservation=held, **LOOSE)], **WEIGHTLESS)
    scene["soft"].place(elements=[0], position=(points(scene)[0] * 0.4).tolist())
    assert 1 - distance(points(scene, 120), 0, 3) == within(depth, 0.01)


def test_shape_conservation_is_a_spring_for_each_kilogram_where_the_map_says(make_scene):
    held = {"stiffness": {"value": 100, "map": [1, 1, 1, 0.5, 0]}, "damping": 1}
    scene = make_scene([line(5, mass=7, pinned=[0, 1], shape_conservation=held, **LOOSE)])
    end = points(scene, 60)
    assert end[4, 1] < -4
    assert end[3, 1] < end[2, 1] < -0.0981


@pytest.mark.heavy
def test_spot_wobbles_and_comes_to_rest(make_scene, data):
    firm = {"pressure": {"value": 50}, "shape_conservation": {"stiffness": 1000}}
    cow = soft({"type": "mesh", "mesh": "cow"}, [0, 1.5, 0], **firm)
    files = {"spot.obj": (data / "spot" / "spot_quadrangulated.obj").read_bytes()}
    scene = make_scene([floor(), cow], meshes={"cow": {"file": "spot.obj"}}, files=files)
    before = volume(scene)
    heights = np.ptp(run(scene, 60, every=3)["position"][:, :, 1], axis=1)
    assert heights.min() < 0.95 * heights[0]
    assert speed(after(scene, 840, "soft")) < 0.1
    assert volume(scene) == pytest.approx(before, rel=0.2)
