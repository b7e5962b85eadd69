"""The first instants of a load on a contact: blows on a stack, a weight that is laid on in motion, and thin cuts."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, near, track


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("size", [0.01, 1])
@pytest.mark.parametrize("ratio", [1, 5, 100])
@pytest.mark.parametrize("pace", [1, 2, 6, 20])
def test_the_top_of_a_stack_that_is_pushed_down_stays_down(make_scene, rate, size, ratio, pace):
    cubes = [
        box(name, (0, at * size, 0), (size,) * 3, mass=mass)
        for name, at, mass in [("low", 0.5, 1), ("top", 1.5, ratio)]
    ]
    scene = make_scene([floor(), *cubes], step_rate=rate)
    scene.step(rate // 2)
    scene["top"].push(impulse=[0, -ratio * pace * math.sqrt(G * size), 0])
    assert track(scene, rate // 2, "top")["position"][:, 1] == pytest.approx(1.5 * size, abs=0.02 * size)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("speed", [5, 10])
def test_a_heavy_block_that_is_laid_on_a_light_plank_slips_by_the_closed_form(make_scene, rate, speed):
    plank = box("plank", (0, 0.05, 0), (8, 0.1, 0.3), mass=1, friction=0.5)
    block = box("block", (0, 0.15, 0), (0.2, 0.1, 0.1), mass=500, friction=0.5, initial_velocity=[speed, 0, 0])
    scene = make_scene([floor(friction=0), plank, block], step_rate=rate)
    slip = after(scene, rate // 4, "block")["position"][0][0] - scene["plank"].state()["position"][0][0]
    assert slip == pytest.approx(speed**2 / (G * 501), abs=0.002)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("degrees", [75, 80, 85])
def test_a_thin_cut_passes_on_only_its_share(make_scene, rate, degrees):
    cut, smooth = math.radians(degrees), {"radius": 0.025, "mass": 1, "friction": 0, "bounce": 0.8}
    striker = ball("striker", (-0.17, 0.05 * math.sin(cut), 0), initial_velocity=[14, 0, 0], **smooth)
    scene = make_scene([striker, ball("struck", (0, 0, 0), **smooth)], step_rate=rate, **WEIGHTLESS)
    assert np.linalg.norm(after(scene, rate // 4, "struck")["velocity"][0]) == near(0.9 * 14 * math.cos(cut), 0.02)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("held_by", ["locks", "sliders"])
@pytest.mark.parametrize("ratio", [10, 100, 900])
def test_a_light_wedge_lifts_a_heavy_load_as_its_friction_says(make_scene, rate, held_by, ratio):
    angle, mass = math.radians(10), 50
    pitch, up = math.tan(angle + math.atan(0.3)), np.array([-math.sin(angle), math.cos(angle), 0])
    force, tilted = 1.3 * mass * G * pitch, {"rotation": {"degrees": [0, 0, 10]}, "friction": 0.3}
    wedge = box("wedge", (-0.015 * up).tolist(), (4, 0.03, 0.2), mass=mass / ratio, **tilted)
    load, joints = box("load", (0.05 * up).tolist(), (0.1, 0.1, 0.1), mass=mass, **tilted), []
    if held_by == "locks":
        wedge |= {"force": [-force, 0, 0], "lock": {"position": ["y", "z"], "rotation": list("xyz")}}
        load |= {"lock": {"position": ["x", "z"], "rotation": list("xyz")}}
    else:
        slider = {"type": "joint", "kind": "slider"}
        joints = [
            {**slider, "name": "rail", "a": "wedge", "axis": [-1, 0, 0], "motor": {"effort": force}},
            {**slider, "name": "guide", "a": "load", "axis": [0, 1, 0]},
        ]
    acceleration = 0.3 * mass * G * pitch / (mass / ratio + mass * math.tan(angle) * pitch)
    scene = make_scene([wedge, load, *joints], step_rate=rate)
    assert after(scene, rate // 3, "wedge")["velocity"][0] == near([-acceleration / 3, 0, 0], 0.03)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [24, 60, 240])
def test_heavy_blocks_lie_still_on_a_light_board(make_scene, rate):
    blocks = [box(name, (x, 0.21, 0), (0.3,) * 3, mass=500, friction=1) for name, x in [("a", -1.2), ("b", 1.2)]]
    scene = make_scene(
        [floor(), box("board", (0, 0.03, 0), (3, 0.06, 0.6), mass=1, friction=1), *blocks], step_rate=rate
    )
    scene.step(10 * rate)
    for block in blocks:
        state = scene[block["name"]].state()
        assert state["position"][0] == pytest.approx(block["position"], abs=0.001)
        assert state["status"][0] == "asleep"


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("gap", [0, 0.001])
def test_a_blow_passes_along_a_row_that_is_long_enough_to_be_a_crowd(make_scene, rate, gap):
    smooth = {"radius": 0.03, "friction": 0, "bounce": 1}
    row = [ball(f"ball {i}", (i * (0.06 + gap), 0.03, 0), **smooth) for i in range(100)]
    striker = ball("striker", (-0.19, 0.03, 0), initial_velocity=[2, 0, 0], **smooth)
    scene = make_scene([floor(friction=0), *row, striker], step_rate=rate)
    assert after(scene, rate // 2, "ball 99")["velocity"][0] == near([2, 0, 0], 0.01)


@pytest.mark.parametrize("rate", [24, 60, 240])
def test_a_pull_just_past_static_friction_breaks_loose_in_time(make_scene, rate):
    rough = {"friction": 0.3, "static_friction": 0.6}
    crate = box("crate", (0, 0.15, 0), (0.3,) * 3, mass=1, force=[0.61 * G, 0, 0], **rough)
    scene = make_scene([floor(**rough), crate], step_rate=rate)
    assert after(scene, rate // 2, "crate")["position"][0][0] == near(0.31 * G / 8, 0.05)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize(("length", "count"), [(1, 4), (0.2, 3), (0.2, 6)])
def test_slabs_that_overhang_nearly_as_far_as_they_can_lie_still(make_scene, rate, length, count):
    ends = np.cumsum(0.9 * length / 2 / np.arange(count, 0, -1))
    size = (length, length / 10, length / 2)
    slabs = [box(f"{i}", (end - length / 2, (i + 0.5) * size[1], 0), size) for i, end in enumerate(ends)]
    table = box("table", (-2 * length, -length / 2, 0), (4 * length, length, length), mode="static")
    state = after(make_scene([table, *slabs], step_rate=rate), 5 * rate, f"{count - 1}")
    assert state["position"][0] == pytest.approx(slabs[-1]["position"], abs=0.02 * size[1])
    assert state["status"][0] == "asleep"
