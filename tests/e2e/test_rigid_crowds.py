"""What a crowd spares itself: contacts that follow their bodies, and steps that a passer-by does not take back."""

import math

import numpy as np
import pytest
from bodies import after, body, box, floor, keys, rotate


def block(counts, size, gap, position):
    grid = {"type": "grid", "count": counts, "spacing": [size + gap, size, size + gap]}
    return box("cubes", position, [size] * 3, clones=grid, friction=1)


def turning_heap(size, degrees):
    """A hundred cubes lie on a tray, which tilts and swings round."""
    seconds = 3 * math.sqrt(size / 0.2)
    turn = keys((0, {"degrees": [0, 0, 0]}), (seconds, {"degrees": degrees}), ease="smooth")
    tray = box("tray", (0, -size / 2, 0), (12 * size, size, 12 * size), mode="animated", friction=1)
    tray["keys"] = {"rotation": turn}
    return [tray, block([6, 3, 6], size, 0.01 * size, (0, 1.5 * size, 0))], round(60 * seconds)


@pytest.mark.parametrize("size", [0.05, 0.2, 5])
def test_a_heap_keeps_its_place_on_a_tray_that_turns(make_scene, size):
    objects, steps = turning_heap(size, [0, 60, 8])
    scene = make_scene(objects)
    pivot = np.array(objects[0]["position"])
    start = np.array(after(scene, 1, "cubes")["position"]) - pivot
    end = np.array(after(scene, steps, "cubes")["position"]) - pivot
    turn = after(scene, 1, "tray")["rotation"][0]
    assert np.abs(end - [rotate(turn, place) for place in start]).max() < 0.05 * size


def test_contacts_that_follow_give_the_same_bits_after_a_restore(make_scene):
    objects, steps = turning_heap(0.2, [0, 60, 8])
    whole, resumed = make_scene(objects), make_scene(objects)
    for _ in range(6):
        resumed.restore(resumed.save(), replace=True)
        for scene in (whole, resumed):
            scene.step(steps // 6)
    assert resumed.hash() == whole.hash()


@pytest.mark.parametrize("spin", [12, 20, 30])
def test_a_die_that_tumbles_into_a_crowd_takes_none_of_it_back(make_scene, spin):
    die = box("die", (-1.5, 0.2, 0.05), [0.2] * 3, initial_velocity=[4, 0, 0], initial_angular_velocity=[3, 2, -spin])
    scene = make_scene([floor(), block([5, 4, 5], 0.2, 0, (0, 0.4, 0)), die], allow_sleep=False)
    assert -0.7 < after(scene, 60, "die")["position"][0][0] < -0.5
    assert scene.stats()["guards"]["taken_back"] < 10


@pytest.mark.parametrize(("rate", "spin"), [(24, 4), (60, 1), (60, 5.5)])
def test_a_heap_in_a_tub_on_a_hinge_keeps_its_angular_momentum_and_stays_inside(make_scene, rate, spin):
    size, inertia = 0.05, 0.08
    walls = [((0.39, 0.02, 0.39), (0, -0.01, 0))]
    walls += [((0.02, 0.3, 0.39), (x, 0.15, 0)) for x in (-0.185, 0.185)]
    walls += [((0.35, 0.3, 0.02), (0, 0.15, z)) for z in (-0.185, 0.185)]
    parts = [{"shape": {"type": "box", "size": sides}, "position": place} for sides, place in walls]
    tub = body("tub", {"type": "compound", "parts": parts}, mass=2, center_of_mass="origin")
    tub |= {"inertia": {"moments": [inertia] * 3}, "initial_angular_velocity": [0, spin, 0]}
    cubes = block([6, 2, 6], size, 0.1 * size, (0, size, 0)) | {"mass": 0.2, "friction": 0.5}
    hinge = {"type": "joint", "kind": "hinge", "a": "tub", "axis": [0, 1, 0]}
    for each in (tub, cubes):
        each["initial_angular_velocity"] = [0, spin, 0]
    places = np.array(after(make_scene([tub, cubes, hinge]), 0, "cubes")["position"])
    cubes["initial_state"] = {"velocity": np.cross([0, spin, 0], places).tolist()}
    scene = make_scene([tub, cubes, hinge], step_rate=rate)

    def momentum(steps):
        heap = after(scene, steps, "cubes")
        assert np.min(np.array(heap["position"])[:, 1]) > 0.48 * size
        each = np.cross(heap["position"], heap["velocity"]) + size**2 / 6 * np.array(heap["angular_velocity"])
        return 0.2 * each[:, 1].sum() + inertia * after(scene, 0, "tub")["angular_velocity"][0][1]

    start = momentum(0)
    assert momentum(2 * rate) == pytest.approx(start, rel=0.01)
