"""Nets that are too large to be solved directly, under loads and blows."""

import itertools

import pytest
from bodies import WEIGHTLESS, after, ball, track
from joints import joint

RATES = (24, 60, 240)


def spanned(kind="ball", side=18, scale=1, **parameters):
    """Knots of 1 kg, half a metre apart about the origin, with the rim held."""
    cells = list(itertools.product(range(side), repeat=2))
    places = [[(x - (side - 1) / 2) * scale / 2, 0, (z - (side - 1) / 2) * scale / 2] for x, z in cells]
    objects = [ball("knots", radius=0.22 * scale, mass=1, clones={"type": "list", "positions": places})]
    for i, (x, z) in enumerate(cells):
        for other in [i + side] * (x + 1 < side) + [i + 1] * (z + 1 < side):
            middle = [(p + q) / 2 for p, q in zip(places[i], places[other])]
            objects.append(joint(kind, ["knots", i], ["knots", other], middle, f"{i} {other}", **parameters))
        if {x, z} & {0, side - 1}:
            objects.append(joint("ball", ["knots", i], None, places[i], f"rim {i}"))
    return objects


def striker(scale=1, **parameters):
    """100 kg, at 15 m/s for a scale of 1."""
    velocity = [0, -15 * scale**0.5, 0]
    return ball("ball", [0, 1.5 * scale, 0], scale, mass=100, initial_velocity=velocity, **parameters)


def rebound(scene, steps):
    return after(scene, steps, "ball")["velocity"][0][1]


@pytest.mark.parametrize(("rate", "scale"), [(24, 1), (60, 1), (240, 1), (60, 0.04), (24, 16)])
def test_a_net_stops_a_heavy_ball_as_rigid_joints_do(make_scene, rate, scale):
    scene = make_scene([striker(scale), *spanned(scale=scale)], step_rate=rate, **WEIGHTLESS)
    assert 0 <= rebound(scene, round(rate * scale**0.5 / 2)) < 0.1 * 15 * scale**0.5


@pytest.mark.parametrize("rate", RATES)
def test_a_net_stops_a_heavy_load_that_is_tied_to_it(make_scene, rate):
    rope = joint("distance", "ball", ["knots", 171], max=2.5)
    scene = make_scene([striker(collides_with=[]), rope, *spanned()], step_rate=rate, **WEIGHTLESS)
    assert 0 <= rebound(scene, rate // 2) < 0.1 * 15


def test_a_net_of_ropes_throws_a_ball_back_alike_at_each_rate(make_scene):
    objects = [striker(), *spanned("distance", max=0.505)]
    speeds = [rebound(make_scene(objects, step_rate=rate, **WEIGHTLESS), rate // 2) for rate in RATES]
    assert max(speeds) - min(speeds) < 0.05 * 15 < min(speeds) < max(speeds) < 0.5 * 15


def test_a_net_near_its_strength_tears_alike_at_each_rate(make_scene):
    objects = [striker(), *spanned(break_force=10000)]
    speeds = [rebound(make_scene(objects, step_rate=rate, **WEIGHTLESS), rate // 4) for rate in RATES]
    assert max(speeds) - min(speeds) < 0.05 * 15
    assert max(speeds) < -10


@pytest.mark.parametrize("mass", [20, 1000])
def test_a_ball_that_is_laid_on_a_net_sinks_alike_at_each_rate_and_is_not_thrown(make_scene, mass):
    objects = [ball("ball", [0, 1.3, 0], 1, mass=mass), *spanned()]
    paths = [track(make_scene(objects, step_rate=rate), 2 * rate, "ball")["position"][:, 1] for rate in (24, 60)]
    assert max(path.max() for path in paths) < 1.3
    assert paths[0].min() == pytest.approx(paths[1].min(), abs=0.05)
    assert paths[0].min() > 0.7


def test_a_fork_goes_on_with_a_blow_on_a_net(make_scene):
    scene = make_scene([striker(), *spanned()])
    scene.step(8)
    copy = scene.fork("copy")
    for each in (scene, copy):
        each.step(8)
    assert copy.hash() == scene.hash()
