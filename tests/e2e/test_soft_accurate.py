"""The accurate solver of soft bodies."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, near, speed, within
from soft import OFF, cube, distance, globe, line, points, span, volume


def hard(stiffness, **parameters):
    part = {"stiffness": stiffness}
    return {"structural": part, "shear": part, "flexion": part, "accurate": True, **parameters}


@pytest.mark.heavy
def test_a_cantilever_droops_as_the_elastica(make_scene):
    bending = {"stiffness": G / 8 * 48}
    beam = line(50, 49 / 48, mass=50 / 48, pinned=[0, 1], accurate=True, flexion=bending)
    beam["structural"] = {"stiffness": 1e6}
    air = {"name": "air", "type": "field", "kind": "drag", "strength": 8}
    assert -points(make_scene([beam, air]), 150)[-1, 1] == pytest.approx(0.64, rel=0.05)


def test_a_hard_damper_creeps_at_its_set_rate(make_scene):
    slow = {"stiffness": 100, "damping": 500}
    spring = line(rotation={"degrees": [0, 0, -90]}, mass=1, mass_map=[0, 1], structural=slow, accurate=True)
    assert after(make_scene([spring]), 30, "soft")["velocity"][1, 1] == near(-G / (2 * 500 * 10))


@pytest.mark.parametrize("substeps", [1, 4])
def test_a_light_body_bears_a_heavy_one_with_its_set_stiffness(make_scene, substeps):
    frame = cube(1, position=[0, 0.51, 0], mass=1, accurate=True, structural={"stiffness": 1e6}, shear=OFF)
    guided = {"position": ["x", "z"], "rotation": ["x", "y", "z"]}
    load = box("load", [0, 1.27, 0], [1.2, 0.5, 1.2], mass=1000, lock=guided)
    scene = make_scene([floor(), frame, load], substeps=substeps, allow_sleep=False)
    assert 1 - span(points(scene, 120))[1] == near(1000 * G / 4e6)
    assert scene["load"].state()["position"][0][1] == within(1.27 - 1000 * G / 4e6, 1e-4)


@pytest.mark.heavy
@pytest.mark.parametrize("substeps", [1, 4])
def test_a_light_line_bears_an_attached_weight(make_scene, substeps):
    rope = line(11, rotation={"degrees": [0, 0, -90]}, mass=0.1, pinned=[0], **hard(1e6))
    rope["attach"] = [{"to": "ball", "points": [10]}]
    scene = make_scene([ball("ball", [0, -0.6, 0], 0.1, mass=100), rope], substeps=substeps, allow_sleep=False)
    assert span(points(scene, 180))[1] - 1 == near(10 * 100 * G / 1e6)


def test_a_hard_body_slides_and_sticks_as_friction_says(make_scene):
    sliding = cube(1, position=[0, 0.51, 0], initial_velocity=[4, 0, 3], **hard(1e7))
    assert np.linalg.norm(points(make_scene([floor(), sliding]), 80).mean(axis=0)[::2]) == near(2.548)
    resting = cube(1, position=[0, 0.51, 0], **hard(1e7))
    assert points(make_scene([floor(), resting], gravity=[3, -9, 0]), 60).mean(axis=0) == within([0, 0.51, 0], 1e-3)


@pytest.mark.parametrize("held", [hard(1e9), hard(0, shape_conservation={"stiffness": 1e9})])
def test_a_hard_body_lands_on_a_corner_and_keeps_its_shape(make_scene, held):
    scene = make_scene([floor(), cube(2, position=[0, 2, 0], rotation={"degrees": [20, 30, 10]}, **held)], substeps=1)
    for _ in range(30):
        scene.step(10)
        assert volume(scene) == within(1, 1e-3)
    assert span(points(scene))[1] == within(1, 1e-3)
    assert speed(after(scene, 1, "soft")) < 0.01


def test_pressure_meets_hard_springs(make_scene):
    scene = make_scene([globe(0, mass=1, accurate=True, structural={"stiffness": 1e5}, flexion=OFF)], **WEIGHTLESS)
    radius, edge = distance(points(scene), 0, 3), 0.5 / math.sin(2 * math.pi / 5)
    scene["soft"].set(pressure={"value": 1e5 * edge**2 / volume(scene)})
    assert distance(points(scene, 30), 0, 3) / radius == within(1.127, 0.003)


def test_a_hard_body_keeps_its_momentum(make_scene):
    motion = {"initial_velocity": [1, 2, 3], "initial_angular_velocity": [0, 1, 0]}
    held = hard(1e9, shape_conservation={"stiffness": 1e6}, pressure={"volume_conservation": 1e9})
    end = after(make_scene([cube(2, **held, **motion)], **WEIGHTLESS), 60, "soft")
    assert end["velocity"].mean(axis=0) == within([1, 2, 3], 1e-3)
    arms = end["position"] - end["position"].mean(axis=0)
    assert np.cross(arms, end["velocity"]).sum(axis=0)[1] == near((arms[:, ::2] ** 2).sum())
