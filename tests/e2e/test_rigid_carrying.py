"""What a turning or an accelerating body carries stays in its place, and presses on it as its acceleration says."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, ball, body, box, keys, near, track
from joints import joint

each_rate = pytest.mark.parametrize("rate", [24, 60, 240])
Z = [0, 0, 1]


def load_on(scene, name):
    return sum(each["force"] for each in scene.call("query.contacts", object=name)["contacts"])


def slabs(*parts):
    return {
        "type": "compound",
        "parts": [
            {"shape": {"type": "box", "size": size}, "position": place, "rotation": about_z(degrees)}
            for size, place, degrees in parts
        ],
    }


def rotor(shape, spin, drive):
    if drive == "keys":
        turns = keys((0, {"degrees": [0, 0, 0]}), (10, {"degrees": [0, 0, math.degrees(10 * spin)]}))
        return [body("rotor", shape, mode="animated", keys={"rotation": turns})]
    turning = body("rotor", shape, initial_angular_velocity=[0, 0, spin])
    return [turning, joint("hinge", "rotor", axis=Z, motor={"speed": spin})] if drive == "motor" else [turning]


def seen_from_rotor(position, angle):
    return (position[..., 0] + 1j * position[..., 1]) * np.exp(-1j * angle)


@each_rate
@pytest.mark.parametrize("spin", [8, 60])
@pytest.mark.parametrize(("drive", "sides"), [("keys", [1]), ("keys", [-1, 1]), ("motor", [-1, 1]), ("free", [-1, 1])])
def test_a_block_on_the_wall_of_a_rotor_stays_and_bears_its_centripetal_load(make_scene, rate, spin, drive, sides):
    walls = slabs(*[([0.04, 0.4, 0.3], [0.52 * side, 0, 0], 0) for side in sides])
    moving = {"initial_velocity": [0, 0.49 * spin, 0], "initial_angular_velocity": [0, 0, spin]}
    block = box("block", (0.49, 0, 0), (0.02, 0.05, 0.05), mass=0.01, **moving)
    scene = make_scene([*rotor(walls, spin, drive), block], step_rate=rate, **WEIGHTLESS)
    scene.step(rate)
    centre, (*_, sine, cosine) = (scene["rotor"].state()[each][0] for each in ("position", "rotation"))
    place = seen_from_rotor(scene["block"].state()["position"][0] - centre, 2 * math.atan2(sine, cosine))
    assert abs(place - 0.49) < 0.02 * 0.02
    assert load_on(scene, "block") == near(0.01 * spin**2 * 0.49)


@each_rate
def test_a_vane_presses_on_a_block_that_slides_out_along_it(make_scene, rate):
    moving = {"initial_velocity": [-0.15, 0.6, 0], "initial_angular_velocity": [0, 0, 2]}
    block = box("block", (0.3, 0.075, 0), (0.05,) * 3, mass=1, friction=0, **moving)
    scene = make_scene([*rotor(slabs(([6, 0.1, 0.5], [0, 0, 0], 0)), 2, "keys"), block], step_rate=rate, **WEIGHTLESS)
    scene.step(rate)
    assert seen_from_rotor(scene["block"].state()["position"][0], 2).real == near(0.3 * math.cosh(2))
    assert load_on(scene, "block") == near(4 * (2 * 0.3 * math.sinh(2) - 0.075))


def test_a_crowd_stays_in_a_centrifuge(make_scene):
    def around(radius, angle):
        return [radius * math.cos(angle), radius * math.sin(angle), 0]

    sides = [([0.04, 0.22, 0.2], around(0.52, i * math.pi / 8), i * 22.5) for i in range(16)]
    lids = [([1.1, 1.1, 0.04], [0, 0, z], 0) for z in (-0.032, 0.032)]
    places = [around(0.488 - 0.0205 * (i % 3), i // 3 * 0.046) for i in range(90)]
    balls = [ball(f"{i}", place, 0.01, initial_velocity=np.cross(Z, place) * 30) for i, place in enumerate(places)]
    scene = make_scene([*rotor(slabs(*sides, *lids), 30, "keys"), *balls])
    scene.step(20)
    assert (
        max(np.linalg.norm(scene[f"{i}"].state()["position"]) for i in range(90))
        < 0.49 / math.cos(math.pi / 16) + 0.002
    )


def keyed_bed(way):
    path = keys((0, [0, -0.1, 0]), (2, np.add([0, -0.1, 0], way).tolist()), ease="smooth")
    return box("bed", (0, -0.1, 0), (2, 0.2, 2), mode="animated", keys={"position": path})


@each_rate
def test_cargo_that_friction_can_hold_does_not_slip_on_a_keyed_truck(make_scene, rate):
    scene = make_scene([keyed_bed([3, 0, 0]), box("cargo", (0, 0.005, 0), (0.02, 0.01, 0.02))], step_rate=rate)
    share = np.arange(1, rate + 1) / (2 * rate)
    ways = track(scene, rate, "cargo")["position"][-rate:, 0]
    assert ways == pytest.approx(3 * share**2 * (3 - 2 * share), abs=0.02 * 0.02)


@each_rate
def test_a_load_weighs_more_and_then_less_in_a_keyed_lift(make_scene, rate):
    scene = make_scene([keyed_bed([0, 3, 0]), box("load", (0, 0.25, 0), (0.5,) * 3, mass=1)], step_rate=rate)
    for time in (0.5, 1, 1.5):
        scene.step(rate // 2)
        assert load_on(scene, "load") == near(G + 4.5 * (1 - time))
