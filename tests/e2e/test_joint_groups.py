"""Jointed groups as wholes: loops, heavy loads, blows, and fixed costs."""

import itertools
import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, box, near, track, within
from joints import X, Z, chain, joint

from bench import quality, scenes

at_each_rate = pytest.mark.parametrize("rate", [24, 60, 240])
DOOR_INERTIA = 30 * (1 / 3 + 0.04**2 / 12)


def door(lean=0, **parameters):
    """30 kg and 1 m wide, on two hinges 1.6 m apart. The upper one's axis leans by that angle."""
    return [
        box("door", [0.5, 0, 0], [1, 2, 0.04], mass=30, **parameters),
        joint("hinge", "door", None, [0, 0.8, 0], "upper", axis=[lean, 1, 0]),
        joint("hinge", "door", None, [0, -0.8, 0], "lower"),
    ]


def test_two_hinges_share_the_weight_of_a_door(make_scene):
    scene = make_scene(door())
    scene.step(10)
    upper, lower = (scene[name].get()["force"] for name in ("upper", "lower"))
    assert upper == near(lower) and 15 * G < upper < math.hypot(15 * G, 30 * G * 0.5 / 1.6)


@at_each_rate
def test_a_door_swings_on_hinges_that_are_not_quite_in_line(make_scene, rate):
    scene = make_scene(door(1e-4, initial_angular_velocity=[0, 2, 0], initial_velocity=[0, 0, -1]), step_rate=rate)
    assert after(scene, 3 * rate, "door")["angular_velocity"][0] == near([0, 2, 0], 0.01)


@at_each_rate
def test_a_ball_bounces_off_a_door_as_its_hinges_say(make_scene, rate):
    thrown = ball("ball", [0.8, 0, 1.003], 0.05, mass=1, initial_velocity=[0, 0, -20], bounce=0.8, friction=0)
    scene = make_scene([*door(), thrown], step_rate=rate, **WEIGHTLESS)
    impulse = 1.8 * 20 / (1 + 0.8**2 / DOOR_INERTIA)
    assert after(scene, math.ceil(0.06 * rate), "ball")["velocity"][0] == near([0, 0, impulse - 20], 0.01)
    assert scene["door"].state()["angular_velocity"][0] == near([0, impulse * 0.8 / DOOR_INERTIA, 0], 0.01)


@at_each_rate
@pytest.mark.parametrize(("strength", "speed"), [(600, 90 / 11), (5700, 5 / 11), (6300, 0)])
def test_a_joint_passes_on_only_what_it_can_bear_of_a_blow(make_scene, rate, strength, speed):
    thrown = ball("ball", [-1.507, 0, 0], mass=10, initial_velocity=[10, 0, 0])
    scene = make_scene([box(mass=1), joint("fixed", break_force=strength), thrown], step_rate=rate, **WEIGHTLESS)
    assert after(scene, rate // 4, "ball")["velocity"][0] == near([speed, 0, 0], 0.02)
    assert scene["joint"].get()["broken"] == (speed > 0)


def energy_and_reach(scene, objects):
    """Of a chain, with its energy over its weight, and its length along the links."""
    state, links = scene.state().objects, [each for each in objects if "mass" in each]
    masses = np.array([each["mass"] for each in links])
    at, velocity, spin = (
        np.vstack([state[each["name"]][channel] for each in links])
        for channel in ("position", "velocity", "angular_velocity")
    )
    heights = at[:, 1] + ((velocity**2).sum(1) / 2 + 0.2 * 0.08**2 * (spin**2).sum(1)) / G
    return masses @ heights / masses.sum(), np.linalg.norm(np.diff([[0, 0, 0], *at], axis=0), axis=1).sum()


@pytest.mark.parametrize("most", [2048, 4])
@pytest.mark.parametrize(("degrees", "load"), [(60, 10000), (150, 1000), (153, 1000), (146, 1000)])
def test_a_heavy_load_neither_stretches_its_chain_nor_gains_energy(make_scene, most, degrees, load):
    objects = chain(8, load, degrees)
    scene = make_scene(objects, max_substeps=most)
    energies, reaches = np.transpose([energy_and_reach(scene, objects) for _ in range(60) if scene.step(3)])
    assert reaches.max() < 1.5 * 1.001
    assert (energies - np.minimum.accumulate(energies)).max() < 0.003
    if degrees == 60:
        assert energies[-1] == within(energies[0], 0.003 if most > 4 else 0.1)


@at_each_rate
def test_a_ring_that_spins_at_300_radians_a_second_keeps_its_size_and_speed(make_scene, rate):
    turns = [about_z(90 * i) for i in range(4)]
    places = [[0.1, 0, 0], [0, 0.1, 0], [-0.1, 0, 0], [0, -0.1, 0]]
    bars = [
        box(f"bar {i}", at, [0.02, 0.2, 0.02], rotation=turn, initial_angular_velocity=[0, 0, 300])
        | {"initial_velocity": np.cross([0, 0, 300], at).tolist()}
        for i, (at, turn) in enumerate(zip(places, turns))
    ]
    corners = np.add(places, np.roll(places, 1, axis=0)).tolist()
    pins = [joint("hinge", f"bar {i}", f"bar {(i - 1) % 4}", corners[i], f"pin {i}", axis=Z) for i in range(4)]
    scene = make_scene([*bars, *pins], step_rate=rate, **WEIGHTLESS)
    scene.step(rate // 12)
    assert scene["pin 0"].get()["force"] == near(0.08 * 300**2 * 0.1 / math.sqrt(2))
    path = track(scene, rate, "bar 0")
    assert np.linalg.norm(path["position"], axis=1) == within([0.1] * rate, 2e-4)
    assert path["angular_velocity"][-1] == near([0, 0, 300], 0.1)


def test_a_body_with_locked_axes_swings_on_its_hinge(make_scene):
    paths = [
        track(make_scene([ball("box", X, 0.1, **locks), joint("hinge", axis=Z)]), 60, "box")["position"]
        for locks in ({}, {"lock": {"position": ["z"], "rotation": ["x", "y"]}})
    ]
    assert paths[1] == within(paths[0], 0.002)


def test_a_large_net_takes_the_substeps_that_its_load_needs(make_scene):
    document = scenes.net(20)
    load = [
        box("weight", [0.5, 80, 11], mass=20000, collides_with=[]),
        joint("ball", "weight", ["knots", 370], [0.5, 80, 10]),
    ]
    gaps = {}
    for most in (4, 2048):
        scene = make_scene([*document["objects"], *load], max_substeps=most)
        scene.step(75)
        gaps[most] = np.median(
            [quality.widest_gap(document, quality.read_outcome(scene, document)) for _ in range(15) if scene.step(5)]
        )
    assert gaps[2048] < 0.1 < gaps[4] / 2


@pytest.mark.heavy
@pytest.mark.parametrize("spacing", [0.02, 0.2])
def test_a_load_of_10000_knots_swings_on_a_large_net_as_a_pendulum(make_scene, spacing):
    count, length = 20, 20 * spacing
    rate = math.sqrt(9.81 / length)
    speed, free = 0.2 * rate * length, {"collides_with": [], "linear_damping": 0, "angular_damping": 0}
    objects = [box("bar", [0, -length, length / 2], [0.4 * spacing, 0.4 * spacing, length], mass=10000, **free)]
    objects[0]["initial_velocity"] = [speed, 0, 0]
    for row, column in itertools.product(range(count), repeat=2):
        name, y, z = f"{row} {column}", -row * spacing, (column + 0.5) * spacing
        objects.append(ball(name, [0, y, z], spacing / 5, mass=1, initial_velocity=[speed * row / count, 0, 0], **free))
        below = f"{row + 1} {column}" if row + 1 < count else "bar"
        objects.append(joint("ball", name, below, [0, y - spacing / 2, z], f"under {name}"))
        if column:
            objects.append(joint("ball", name, f"{row} {column - 1}", [0, y, z - spacing / 2], f"beside {name}"))
        if not row:
            objects.append(joint("ball", name, None, [0, y, z], f"hook {name}"))
    steps = round(60 * 2 * math.pi / rate)
    path = track(make_scene(objects), steps, "bar")["position"]
    times = np.arange(1, steps + 1) / 60
    assert path[:, 0] == within(speed / rate * np.sin(rate * times), 0.1 * speed / rate)
    assert -path[:, 1].min() < 1.03 * length


@at_each_rate
@pytest.mark.parametrize("mass", [150, 1000])
def test_a_heavy_load_whips_its_light_trolley_and_swings_on(make_scene, rate, mass):
    start = [3 * math.sin(0.5), -3 * math.cos(0.5), 0]
    objects = [box("trolley", size=[0.15] * 3, mass=1), joint("slider", "trolley", name="rail", axis=X)]
    objects += [ball("load", start, 0.15, mass=mass), joint("distance", "load", "trolley")]
    states = make_scene(objects, step_rate=rate).step(3 * rate, state=True, every=1)["states"]
    load, trolley = ([state.objects[name] for state in states] for name in ("load", "trolley"))
    speeds = [np.array([each["velocity"][0] for each in body]) for body in (load, trolley)]
    energy = G * (np.array([each["position"][0][1] for each in load]) + 3)
    energy += ((speeds[0] ** 2).sum(axis=1) + (speeds[1] ** 2).sum(axis=1) / mass) / 2
    assert energy == pytest.approx(G * (3 + start[1]), rel=0.05)
    assert np.abs(mass * speeds[0][:, 0] + speeds[1][:, 0]).max() < 0.01


@at_each_rate
@pytest.mark.parametrize("fall", [1, 1.03, 1.06])
def test_a_brake_slips_as_far_wherever_in_a_step_the_rope_snaps_taut(make_scene, rate, fall):
    speed = 80 * math.sqrt(2 * G * fall) / 82
    objects = [box("brake", size=[0.1] * 3, mass=2), ball("climber", [0, -0.2, 0], 0.05, mass=80)]
    objects.append(joint("slider", "brake", name="rail", axis=[0, 1, 0], friction=82 * (G + speed**2 / 2 / 0.06)))
    objects.append(joint("distance", "climber", "brake", max=0.2 + fall))
    assert after(make_scene(objects, step_rate=rate), rate, "brake")["position"][0][1] == pytest.approx(-0.06, rel=0.03)


def test_a_slow_swing_does_not_fall_asleep_where_it_turns(make_scene):
    pace = math.sqrt(G * 0.1**2 / 4 / (2**2 + 0.2**2) * 12)
    objects = [box("beam", size=[2, 0.2, 0.2], initial_angular_velocity=[0, 0.4 * pace, 0])]
    for x in (-0.1, 0.1):
        ends = {"anchor_a": [x, 0.1, 0], "anchor_b": [x, 4.1, 0]}
        objects.append({"name": f"rope {x}", "type": "joint", "kind": "distance", "a": "beam", **ends})
    spins = track(make_scene(objects), round(60 * 2 * math.pi / pace), "beam")["angular_velocity"][:, 1]
    assert spins[-1] == near(0.4 * pace)


@at_each_rate
@pytest.mark.parametrize(("mass", "speed", "gap"), [(100, 7, 0.02), (1000, 7, 0.133), (100, 20, 0.05)])
def test_a_light_buffer_on_a_brake_stops_a_heavy_block(make_scene, rate, mass, speed, gap):
    force = mass**2 / (mass + 1) * speed**2 / 2 / 0.087
    objects = [box("buffer", size=[0.1] * 3, mass=1), joint("slider", "buffer", axis=X, friction=force)]
    objects.append(box("block", [-0.1 - gap, 0, 0], [0.1] * 3, mass=mass, initial_velocity=[speed, 0, 0]))
    scene = make_scene(objects, step_rate=rate, **WEIGHTLESS)
    assert after(scene, rate // 4, "buffer")["position"][0][0] == within(0.087, 0.005)
    assert abs(scene["block"].state()["velocity"][0][0]) < 0.07 * speed


@at_each_rate
def test_a_spring_yields_as_far_at_any_step_rate(make_scene, rate):
    spring = {"stiffness": 11690, "damping": 0, "elastic_limit": 0.02}
    objects = [ball("bob", X, 0.1, mass=1, initial_velocity=[10.2, 0, 0]), joint("distance", "bob", spring=spring)]
    lengths = track(make_scene(objects, step_rate=rate, **WEIGHTLESS), rate, "bob")["position"][:, 0]
    # It yields with the force 0.02 k L, until that and the spring have taken the energy.
    rest = math.sqrt((10.2**2 / 11690 + 0.02 * 1.02) / (0.02 * 1.02 + 0.02**2))
    assert lengths[rate // 4 :].mean() == within(rest, 0.01)
