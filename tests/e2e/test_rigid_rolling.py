"""Round bodies keep their energy in a hollow, as they sway, and as they roll off each other."""

import math

import numpy as np
import pytest
from bodies import G, about_z, after, ball, body, box, floor

pytestmark = pytest.mark.parametrize("rate", [24, 60, 240])


@pytest.mark.parametrize(
    ("shape", "gyration"),
    [({"type": "sphere", "radius": 0.1}, 0.4), ({"type": "cylinder", "radius": 0.1, "length": 0.2}, 0.5)],
)
def test_a_fine_half_pipe_takes_little_of_a_swing(make_scene, rate, shape, gyration):
    angles = np.linspace(-math.pi / 2, math.pi / 2, 513)
    points = [[0.4 * math.sin(angle), -0.4 * math.cos(angle), z] for angle in angles for z in (-0.5, 0.5)]
    faces = [[2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2] for i in range(512)]
    pipe = body("pipe", {"type": "mesh", "mesh": "pipe"}, mode="static", friction=1)
    roller = body(
        "roller", shape, (0.3 * math.sin(1), -0.3 * math.cos(1), 0), rotation={"degrees": [90, 0, 0]}, friction=1
    )
    scene = make_scene([pipe, roller], meshes={"pipe": {"points": points, "faces": faces}}, step_rate=rate)
    state = after(scene, 3 * rate // 2, "roller")
    motion = np.sum(state["velocity"] ** 2) + gyration * 0.1**2 * np.sum(state["angular_velocity"] ** 2)
    assert 0.95 < (motion / 2 + G * (state["position"][0, 1] + 0.3)) / (G * 0.3 * (1 - math.cos(1))) <= 1


@pytest.mark.parametrize("radius", [0.005, 0.1])
@pytest.mark.parametrize("low", [0.375, 0.9])
def test_a_ball_with_a_low_centre_of_mass_keeps_swaying(make_scene, rate, radius, low):
    toy = ball("toy", (0, radius, 0), radius, rotation=about_z(12), center_of_mass=[0, -low * radius, 0], friction=1)
    period = math.tau * math.sqrt(radius * (0.4 + (1 - low) ** 2) / (G * low))
    state = after(make_scene([floor(friction=1), toy], step_rate=rate), round(10 * period * rate), "toy")
    motion = np.sum(state["velocity"] ** 2) + 0.4 * radius**2 * np.sum(state["angular_velocity"] ** 2)
    energy = motion / 2 + G * low * radius * 2 * state["rotation"][0, 2] ** 2
    assert 0.995**10 < math.sqrt(energy / (G * low * radius * (1 - math.cos(math.radians(12))))) <= 1


@pytest.mark.parametrize("radius", [0.005, 0.1])
@pytest.mark.parametrize("mass", [1, 1000])
def test_a_ball_is_squeezed_out_from_under_another_as_their_energy_says(make_scene, rate, radius, mass):
    upper = ball("upper", (2 * radius * math.sin(0.05), radius * (1 + 2 * math.cos(0.05)), 0), radius, mass=mass)
    scene = make_scene(
        [floor(friction=0), ball("lower", (0, radius, 0), radius, mass=1, friction=0), upper], step_rate=rate
    )
    share, cosines = mass / (1 + mass), np.cos(np.linspace(0.05, 1.5, 10000))
    speeds = 2 * share * cosines * np.sqrt(G * radius * (cosines[0] - cosines) / (1 - share * cosines**2))
    state = after(scene, math.ceil(4 * math.sqrt(radius) * rate), "lower")
    assert -state["velocity"][0, 0] == pytest.approx(speeds.max(), rel=0.05)


@pytest.mark.parametrize("start", [0.2, 0.213, 0.255])
@pytest.mark.parametrize("height", [0.02, 0.1, 0.2])
def test_a_ball_that_only_just_climbs_a_kerb_keeps_what_its_hit_leaves(make_scene, rate, start, height):
    kept = 1 - height / 1.4
    speed = 1.1 * math.sqrt(2 * G * height * 0.1 / 1.4) / kept
    kerb = box("kerb", (1 + start, height * 0.05, 0), (2, height * 0.1, 1), mode="static")
    rolling = ball(
        "ball", (0, 0.1, 0), 0.1, initial_velocity=[speed, 0, 0], initial_angular_velocity=[0, 0, -speed / 0.1]
    )
    state = after(make_scene([floor(), kerb, rolling], step_rate=rate), math.ceil(1.6 / speed * rate), "ball")
    assert state["velocity"][0, 0] == pytest.approx(speed * kept * math.sqrt(1 - 1 / 1.1**2), rel=0.05)


@pytest.mark.parametrize(("radius", "width"), [(0.02, 0.12), (0.11, 0.6)])
def test_a_ball_lies_still_on_a_board_on_the_floor(make_scene, rate, radius, width):
    board = box("board", (0, 0.005, 0), (width, 0.01, width), density=600)
    steel = ball("ball", (width / 4, 0.01 + radius, 0), radius, density=7800)
    state = after(make_scene([floor(), board, steel], step_rate=rate), 10 * rate, "ball")
    assert state["position"][0] == pytest.approx(steel["position"], abs=0.01 * radius)
    assert state["status"][0] == "asleep"


def test_a_roller_that_is_hardly_off_balance_stays_awake_where_its_swing_turns(make_scene, rate):
    shape = {"type": "cylinder", "radius": 0.3, "length": 0.3}
    roller = body("roller", shape, (0, 0.3, 0), rotation={"degrees": [90, 0, 0]}, center_of_mass=[0.0003, 0, 0])
    period = 7.416 * math.sqrt(1.5 * 0.3 / (G * 0.001))  # of a pendulum that swings by a right angle
    state = after(make_scene([floor(), roller], step_rate=rate), round(0.75 * period * rate), "roller")
    assert state["position"][0, 0] == pytest.approx(0.3 * math.pi / 2, rel=0.05)


@pytest.mark.parametrize("degrees", [12, 15, 25])
def test_a_ball_rolls_down_a_narrow_groove(make_scene, rate, degrees):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    walls = [
        floor((0, -0.05 * sine, -0.05 * side * cosine), rotation={"degrees": [side * (90 - degrees), 0, 0]})
        | {"name": f"{side}"}
        for side in (1, -1)
    ]
    scene = make_scene(
        [*walls, ball(radius=0.05)], gravity=[G * math.sin(0.15), -G * math.cos(0.15), 0], step_rate=rate
    )
    expected = G * math.sin(0.15) / (1 + 0.4 / sine**2)
    assert after(scene, rate, "ball")["velocity"][0, 0] == pytest.approx(expected, rel=0.05)
