"""Mechanisms without friction keep their motion over hundreds of turns."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, ball, body, box, track
from joints import AXES, X, Y, Z, joint


def energy(scene):
    return sum(each["energy"].sum() for each in scene.state(channels=["energy"]).objects.values() if "energy" in each)


def disc(name, radius, rotation, **more):
    shape = {"type": "cylinder", "radius": radius, "length": radius / 5}
    return body(name, shape, (0, 0, 0), rotation={"degrees": rotation}, **more)


@pytest.mark.parametrize(("rate", "spin"), [(24, 50), (60, 170), (60, 230), (240, 180)])
def test_a_crank_and_piston_coasts(make_scene, rate, spin):
    rod = {"initial_velocity": [0, spin * 0.025, 0], "initial_angular_velocity": [0, 0, -spin / 3]}
    objects = [
        disc("crank", 0.05, [90, 0, 0], mass=0.5, initial_angular_velocity=[0, 0, spin]),
        box("rod", (0.125, 0, 0), (0.15, 0.005, 0.005), mass=0.1, **rod),
        box("piston", (0.2, 0, 0), (0.025, 0.025, 0.025), mass=0.3),
        joint("hinge", "crank", name="shaft", axis=Z),
        joint("hinge", "rod", "crank", (0.05, 0, 0), "big end", axis=Z),
        joint("hinge", "piston", "rod", (0.2, 0, 0), "small end", axis=Z),
        joint("slider", "piston", None, (0.2, 0, 0), "bore", axis=X),
    ]
    scene = make_scene(objects, **WEIGHTLESS, step_rate=rate)
    scene.step(1)
    start = energy(scene)
    scene.step(10 * rate)
    assert 0.98 < energy(scene) / start < 1.003


@pytest.mark.parametrize("gimbal_mass", [0.3, 1])
def test_a_gyroscope_in_gimbals_keeps_its_wobble(make_scene, gimbal_mass):
    gimbals = [ball(name, (0, 0, 0), 0.03, mass=gimbal_mass, initial_angular_velocity=[0, 3, 0]) for name in "io"]
    objects = [
        disc("rotor", 0.03, [0, 0, 90], mass=1, initial_angular_velocity=[300, 3, 0], collides_with=[]),
        *gimbals,
        joint("hinge", "rotor", "i", name="axle", axis=X),
        joint("hinge", "i", "o", name="inner", axis=Z),
        joint("hinge", "o", name="outer", axis=Y),
    ]
    scene = make_scene(objects)
    scene.step(600)
    assert np.abs(track(scene, 120, "o")["angular_velocity"][:, 1]).max() == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("rate", [24, 60, 240])
def test_an_undamped_soft_limit_throws_a_weight_back_up(make_scene, rate):
    cord = joint("generic", "ball", axis_limits=[{"linear": AXES, "max": 1, "stiffness": 3000 * 70 * G}])
    path = track(make_scene([ball("ball", (0, 0, 0), 0.05, mass=70), cord], step_rate=rate), 10 * rate, "ball")
    heights = path["position"][:, 1] + path["velocity"][:, 1] ** 2 / (2 * G)
    assert np.median(heights[-rate:]) == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("rate", [24, 240])
@pytest.mark.parametrize("radius", [0.045, 0.025, 0.005])
def test_a_slender_shaft_coasts_in_its_bearing(make_scene, rate, radius):
    shape = {"type": "cylinder", "radius": radius, "length": 1}
    shaft = body("shaft", shape, (0, 0, 0), rotation={"degrees": [90, 0, 0]}, initial_angular_velocity=[0, 0, 5])
    scene = make_scene([shaft, joint("hinge", "shaft", axis=Z)], **WEIGHTLESS, step_rate=rate)
    start = energy(scene)
    scene.step(20 * rate)
    assert energy(scene) == pytest.approx(start, rel=0.02)


@pytest.mark.parametrize("moments", [[2000, 2000, 2], [0, 0, 2], [2, 0, 2]])
def test_moments_across_a_hinge_do_not_matter(make_scene, moments):
    def swing(moments):
        bob = box("bob", (0.3, -1, 0), mass=1, inertia={"moments": moments})
        scene = make_scene([bob, joint("hinge", "bob", axis=Z)], step_rate=240)
        scene.step(2000)
        return scene["bob"].state()["position"][0]

    assert swing(moments) == pytest.approx(swing([2, 2, 2]), abs=0.002)
