"""Fields and wind on rigid bodies."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, near, speed, track, within

import topple


def field(kind, name="field", **parameters):
    return {"name": name, "type": "field", "kind": kind, **parameters}


def sphere(radius, inner=1):
    return {"shape": {"type": "sphere", "radius": radius}, "inner": inner}


def probes(positions, **parameters):
    """Small bodies that touch nothing."""
    clones = {"type": "list", "positions": np.asarray(positions, dtype=float).tolist()}
    return ball("probes", radius=0.01, clones=clones, collides_with=[], **parameters)


def accelerations(make_scene, source, positions, others=(), **settings):
    scene = make_scene([source, probes(positions), *others], **WEIGHTLESS, **settings)
    return after(scene, 1, "probes")["velocity"] * 60


def winds(make_scene, positions, others=(), **parameters):
    """The air's velocity: so strong a drag hands it over within a step."""
    return accelerations(make_scene, field("wind", drag=1e5, **parameters), positions, others) / 60


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (field("directional", strength=3, direction=[0, 0, 2]), [0, 0, 3]),
        (field("directional", strength=3, rotation={"degrees": [0, 0, 90]}), [-3, 0, 0]),
        (field("directional", strength=3, scale=[1, -2, 1]), [0, -3, 0]),
        (field("radial", strength=-5, position=[-1, -4, 0]), [-3, -4, 0]),
        (field("vortex", strength=2, position=[0, 7, 0]), [0, 0, -2]),
        (field("vortex", strength=2, direction=[0, 0, 1]), [0, 2, 0]),
        (field("directional", strength=3, enabled=False), [0, 0, 0]),
    ],
)
def test_each_kind_accelerates_as_it_says(make_scene, source, expected):
    assert accelerations(make_scene, source, [[2, 0, 0]])[0] == within(expected, 1e-3)


def test_a_field_cancels_gravity_whatever_the_mass(make_scene):
    scene = make_scene([field("directional", strength=G), ball(mass=0.01), box(position=(3, 0, 0), mass=1e4)])
    assert speed(after(scene, 60, "ball")) + speed(after(scene, 1, "box")) < 1e-4


def test_drag_slows_at_its_rate_and_gives_a_terminal_speed(make_scene):
    scene = make_scene([field("drag", strength=2), ball(initial_velocity=[5, 0, 0])])
    assert after(scene, 60, "ball")["velocity"][0][0] == near(5 * math.exp(-2))
    scene["field"].set(drag=500)
    assert after(scene, 10, "ball")["velocity"][0] == near([0, -G / 1000, 0], 1e-6)


@pytest.mark.parametrize("shape", [{"type": "sphere", "radius": 2}, {"type": "box", "size": [4, 1, 1]}])
def test_falloff_is_full_within_inner_and_nothing_at_the_edge(make_scene, shape):
    source = field("directional", falloff={"shape": shape, "inner": 0.5}, scale=2, position=[10, 0, 0])
    found = accelerations(make_scene, source, [[10 + x, 0, 0] for x in (0, -1.99, 3, -3.99, 4.01)])
    assert found[:, 1] == within([1, 1, 0.5, 0, 0], 1e-3)


def test_a_box_reaches_its_corners_and_a_sphere_does_not(make_scene):
    cube = field("directional", falloff={"shape": {"type": "box", "size": [2, 2, 2]}, "inner": 1})
    assert accelerations(make_scene, cube, [[0.9, 0.9, 0.9]])[0][1] == near(1)
    assert not accelerations(make_scene, field("directional", falloff=sphere(1)), [[0.9, 0.9, 0.9]]).any()


def test_affects_names_objects_and_elements(make_scene):
    source = field("directional", affects=["ball", ["probes", 1]])
    scene = make_scene([source, probes([[5, 0, 0], [6, 0, 0]]), ball(), box(position=(2, 0, 0))], **WEIGHTLESS)
    state = scene.step(60, state=True)["state"].objects
    assert np.concatenate([state[name]["velocity"][:, 1] for name in ("ball", "box", "probes")]) == near([1, 0, 0, 1])


@pytest.mark.parametrize("keyed", [True, False])
def test_a_small_fast_field_acts_on_all_that_it_passes(make_scene, keyed):
    source = field("directional", strength=6000, falloff=sphere(0.05), position=[-1, 0, 0])
    if keyed:
        source["keys"] = {"position": [{"time": 3, "value": [-1, 0, 0]}, {"time": 3 + 1 / 60, "value": [9, 0, 0]}]}
    row = [[x / 3, 0, 0] for x in range(20)]
    scene = make_scene([source, probes([*row, [4, 0, 0.2]])], gravity=[0, 0, 0])
    assert set(after(scene, 180, "probes")["status"]) == {"asleep"}
    if not keyed:
        scene["field"].set(position=[9, 0, 0])
    state = after(scene, 3, "probes")
    assert state["velocity"][:, 1] == near([1] * 20 + [0])
    assert state["status"][-1] == "asleep"


def test_a_fast_body_feels_a_small_field(make_scene):
    source = field("directional", strength=3000, falloff=sphere(0.05), position=[7.3, 0, 0])
    scene = make_scene([source, ball(initial_velocity=[300, 0, 0])], **WEIGHTLESS)
    assert after(scene, 3, "ball")["velocity"][0][1] == near(1)


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: scene["field"].set(strength=2),
        lambda scene: scene["field"].set(position=[0, 9, 0]),
        lambda scene: scene["field"].set(enabled=False),
        lambda scene: scene.call("object.remove", object="field"),
        lambda scene: scene.add(field("radial", "second", falloff=sphere(2))),
    ],
)
def test_a_change_wakes_only_what_the_field_reaches(make_scene, change):
    objects = [floor(), box(position=(0, 0.5, 0)), box("far", (5, 0.5, 0)), field("directional", falloff=sphere(2))]
    scene = make_scene(objects)
    assert after(scene, 150, "box")["status"][0] == "asleep"
    change(scene)
    state = scene.step(1, state=True)["state"].objects
    assert [state["box"]["status"][0], state["far"]["status"][0]] == ["simulated", "asleep"]


def test_turbulence_has_its_strength_and_no_sources(make_scene):
    points = np.random.default_rng(1).uniform(-40, 40, (300, 3))
    source = field("turbulence", strength=3)
    found = accelerations(make_scene, source, points)
    assert np.sqrt((found**2).sum(axis=1).mean()) == pytest.approx(3, rel=0.1)
    assert np.abs(found.mean(axis=0)).max() < 0.4
    slopes = np.array([accelerations(make_scene, source, points + step) - found for step in 0.01 * np.eye(3)])
    assert np.abs(np.einsum("ipi->p", slopes)).mean() < 0.1 * np.abs(slopes).mean()
    assert np.abs(accelerations(make_scene, source, points, seed=5) - found).mean() > 1


def test_a_free_body_reaches_the_wind_at_the_rate_of_drag(make_scene):
    scene = make_scene([field("wind", velocity=[2, 0, 1], speed_scale=3, drag=2), ball()], **WEIGHTLESS)
    assert after(scene, 30, "ball")["velocity"][0] == near(np.array([6, 0, 3]) * (1 - math.exp(-1)))
    assert after(scene, 300, "ball")["velocity"][0] == within([6, 0, 3], 1e-3)


def test_gusts_follow_their_parameters(make_scene):
    points = np.random.default_rng(2).uniform(-30, 30, (200, 3))

    def gusts(at=points, **turbulence):
        noise = {"strength": 0.5, "scroll": [0, 0, 0], **turbulence}
        return winds(make_scene, at, velocity=[4, 0, 0], turbulence=noise) - [4, 0, 0]

    def roughness(octaves):
        return np.abs(gusts(points + 0.02, octaves=octaves) - gusts(octaves=octaves)).mean()

    plain = gusts()
    assert np.sqrt((plain**2).sum(axis=1).mean()) == pytest.approx(2, rel=0.1)
    assert gusts(relative=False) == within(plain / 4, 0.01)
    assert gusts(points + 1.5, offset=[1.5] * 3) == within(plain, 0.01)
    assert gusts(points / 2, frequency=0.5) == within(plain, 0.01)
    assert gusts(points + np.array([0, 0.5, 0]), scroll=[0, 60, 0]) == within(plain, 0.01)
    assert roughness(5) > 1.5 * roughness(1)


def test_turbulence_repeats_after_its_period(make_scene):
    wind = field("wind", drag=1e5, turbulence={"strength": 1, "period": 1.5, "scroll": [3, 1, 0]})
    scene = make_scene([wind, ball()], **WEIGHTLESS)
    samples = []
    for _ in range(120):
        scene["ball"].place(position=[0, 0, 0], velocity=[0, 0, 0])
        samples.append(after(scene, 1, "ball")["velocity"][0])
    samples = np.array(samples)
    assert samples[90:] == within(samples[:30], 0.01)
    assert np.abs(samples[30:60] - samples[:30]).mean() > 1
    assert np.abs(np.diff(samples, axis=0)).max() < 1.5


@pytest.mark.parametrize(("period", "rate"), [(1, 60), (1, 24), (0.25, 240), (8, 60)])
def test_looped_gusts_keep_their_strength_and_keep_moving(make_scene, period, rate):
    dust = {"name": "dust", "type": "particles", "count": 400, "radius": 0.001}
    dust["place"] = {"shape": {"type": "box", "size": 60}}
    wind = field("wind", velocity=[1, 0, 0], drag=500, turbulence={"strength": 0.5, "period": period})
    scene = make_scene([dust, wind], step_rate=rate, **WEIGHTLESS)
    gusts = np.array([after(scene, round(period * rate / 4), "dust")["velocity"] for _ in range(4)]) - [1, 0, 0]
    assert np.sqrt((gusts**2).sum(axis=2).mean(axis=1)) == within([0.5] * 4, 0.025)
    assert np.abs(gusts[2] - gusts[0]).mean() > 0.03


def test_aligned_wind_blows_along_a_wall(make_scene):
    wall = box("wall", (0.5, 0, 0), (1, 20, 20), mode="static")
    points = [[-0.4, 0, 0], [-1.25, 0, 0], [-2.1, 0, 0]]
    found = winds(make_scene, points, [wall], velocity=[3, 0, 4], alignment={"start": 0.5, "end": 2, "friction": 0.2})
    assert found == within([[0, 0, 4], [1.5, 0, 4], [3, 0, 4]], 0.01)


def test_strength_takes_keys(make_scene):
    keys = {"strength": [{"time": 0, "value": 0}, {"time": 2, "value": 4}]}
    scene = make_scene([field("directional", keys=keys), ball()], **WEIGHTLESS)
    assert track(scene, 180, "ball", every=60)["velocity"][:, 1] == near([1, 4, 8])


def test_a_fork_goes_on_exactly_after_a_field_was_moved(make_scene):
    wind = field("wind", falloff=sphere(2, 0.3), turbulence={"strength": 1})
    scene = make_scene([floor(), wind, probes([[x, 1, 0] for x in range(9)], gravity_scale=0)])
    scene.step(30)
    scene["field"].set(position=[6, 0, 0])
    copy = scene.fork(f"{scene.name}-fork", transient=True)
    for each in (scene, copy):
        each.step(30)
    assert copy.hash() == scene.hash()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (field("magnet"), "kind"),
        (field("vortex", direction=[0, 0, 0]), "direction"),
        (field("radial", affects=["bal"]), '"bal"'),
        (field("radial", falloff={"shape": {"type": "capsule"}}), "falloff.shape"),
        (field("radial", falloff={"inner": 2}), "falloff.inner"),
        (field("drag", strength=-1), "strength"),
        (field("wind", alignment={"start": 2, "end": 1}), "alignment.start"),
    ],
)
def test_a_bad_field_is_refused(make_scene, source, words):
    with pytest.raises(topple.ToppleError, match=words):
        make_scene([ball(), source])


def test_a_parameter_of_another_kind_gets_a_warning(make_scene):
    scene = make_scene([])
    assert "velocity" in scene.call("object.add", objects=[field("radial", velocity=[1, 0, 0])])["warnings"][0]
    assert "warnings" not in scene.call("object.add", objects=[field("wind", "wind", velocity=[1, 0, 0])])


@pytest.mark.parametrize("rate", [24, 60, 240])
def test_a_damped_body_hangs_with_its_whole_weight(make_scene, rate):
    line = {"name": "line", "type": "joint", "kind": "ball", "a": "ball", "position": [0, 1, 0]}
    scene = make_scene([ball(mass=1, linear_damping=30), line], step_rate=rate, allow_sleep=False)
    scene.step(rate)
    assert scene["line"].get()["force"] == within(G, 0.03 * G)
