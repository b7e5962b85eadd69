"""Chains: their length, their ends, their solvers, and what they hit."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, near, rotate, speed, track, within
from support import events, refused


def chain(name="chain", **parameters):
    return {"name": name, "type": "chain", **parameters}


def positions(scene, steps, name="chain", every=1):
    """With a row for each step."""
    states = scene.step(steps, state={"objects": [name], "channels": ["position"]}, every=every)["states"]
    return np.array([state.objects[name]["position"] for state in states])


def spans(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1)


def length_error(points, length):
    return np.abs(spans(points).sum(axis=-1) / length - 1).max()


def whip_error(make_scene, steps=600, **parameters):
    whip = chain(count=100, link_length=0.1, wobble={"amplitude": [0.2, 0, 0], "frequency": 1}, **parameters)
    return length_error(positions(make_scene([whip]), steps, every=5), 9.9)


def test_a_wobbling_chain_keeps_its_length_better_with_more_iterations(make_scene):
    few, usual, many = (whip_error(make_scene, iterations=count) for count in (4, 20, 100))
    assert few > usual > many
    assert usual < 0.01


def test_the_presolve_and_convergence_lessen_the_stretch(make_scene):
    bare = whip_error(make_scene, 90, iterations=4, presolve=False)
    assert whip_error(make_scene, 90, iterations=4) < bare / 2
    assert whip_error(make_scene, 90, iterations=4, presolve=False, convergence=0.3) > 2 * bare


def test_the_presolve_alone_keeps_each_link_within_its_length_of_the_first(make_scene):
    points = positions(make_scene([chain(direction=[1, 0, 0], iterations=0)]), 60)
    assert (np.linalg.norm(points, axis=-1) <= 0.1 * np.arange(20) + 1e-5).all()
    assert points[-1, -1, 1] < -1


def test_links_start_along_the_direction_in_the_objects_axes(make_scene):
    parameters = {"position": [1, 2, 3], "rotation": {"degrees": [0, 0, 90]}, "direction": [2, 0, 0], "scale": 2}
    state = make_scene([chain(count=3, link_length=0.25, **parameters)])["chain"].state()
    assert state["position"] == within([[1, 2, 3], [1, 2.5, 3], [1, 3, 3]], 1e-6)


def test_link_0_follows_the_timeline_and_a_sine_on_each_axis(make_scene):
    keys = {"position": [{"time": 0, "value": [0, 0, 0]}, {"time": 1, "value": [0, 1, 0]}]}
    scene = make_scene([chain(keys=keys, wobble={"amplitude": [0.2, 0, 0.1], "frequency": [1, 1, 3]})])
    time = np.arange(1, 61) / 60
    expected = np.stack([0.2 * np.sin(2 * np.pi * time), time, 0.1 * np.sin(6 * np.pi * time)], axis=1)
    assert positions(scene, 60)[:, 0] == within(expected, 1e-4)


@pytest.mark.parametrize("accurate", [False, True])
@pytest.mark.parametrize(("constraint", "height"), [("rigid", 0.4), ("max", 0.4 - G * 0.2**2 / 2)])
def test_only_a_max_chain_goes_slack(make_scene, accurate, constraint, height):
    upright = chain(
        count=2, link_length=0.4, radius=0.01, direction=[0, 1, 0], constraint=constraint, accurate=accurate
    )
    scene = make_scene([upright])
    assert positions(scene, 12)[-1, 1, 1] == within(height, 0.01)
    assert spans(positions(scene, 60)).max() < 0.401


def test_the_slowest_swing_of_a_hanging_chain(make_scene):
    scene = make_scene([chain(count=51, link_length=0.02, accurate=True)], allow_sleep=False)
    argument = 2.4048 * np.sqrt(np.linspace(1, 0, 51))
    bessel = sum((-(argument**2) / 4) ** k / math.factorial(k) ** 2 for k in range(12))
    scene["chain"].place(velocity=[[0.05 * share, 0, 0] for share in bessel])
    swing = positions(scene, 420)[:, :, 0] @ bessel
    falls = [i + swing[i] / (swing[i] - swing[i + 1]) for i in range(419) if swing[i] > 0 >= swing[i + 1]]
    assert np.diff(falls).mean() / 60 == near(1.668)


@pytest.mark.parametrize("constraint", ["rigid", "max"])
def test_a_chain_between_two_points_sags_as_a_catenary(make_scene, constraint):
    hung = chain(count=51, link_length=0.024, accurate=True, end={"point": [1, 0, 0]}, constraint=constraint)
    points = positions(make_scene([hung], allow_sleep=False), 300, every=10)
    assert -points[-10:, :, 1].min(axis=1) == near([0.292] * 10)
    assert points[-1, -1] == within([1, 0, 0], 1e-5)


@pytest.mark.parametrize(
    ("mass", "degrees", "constraint"), [(100, 30, "rigid"), (100, 30, "max"), (10_000, 90, "rigid")]
)
def test_an_accurate_chain_swings_a_heavy_load(make_scene, mass, degrees, constraint):
    way = np.array([math.sin(math.radians(degrees)), -math.cos(math.radians(degrees)), 0])
    links = chain(
        count=21, link_mass=0.1, direction=list(way), accurate=True, constraint=constraint, end={"to": "ball"}
    )
    scene = make_scene([links, ball(position=2 * way, radius=0.2, mass=mass)], allow_sleep=False)
    points = positions(scene, 300)
    assert length_error(points, 2) < 0.005
    assert points[-1, -1] == within(scene["ball"].state()["position"][0], 0.002)
    assert points[:, -1, 0].min() == pytest.approx(-2 * way[0], rel=0.05)


@pytest.mark.parametrize("accurate", [False, True])
def test_an_end_ties_to_a_point_of_a_body_and_turns_it(make_scene, accurate):
    links = chain(count=6, link_mass=1, accurate=accurate, end={"to": "box", "point": [0.2, 0, 0]})
    scene = make_scene(
        [links, box(position=[-0.2, -0.5, 0], size=[0.4, 0.1, 0.1], linear_damping=2, angular_damping=3)]
    )
    state = after(scene, 400, "box")
    assert state["position"][0] == within([0, -0.7, 0], 0.02)
    assert rotate(state["rotation"][0], [1, 0, 0]) == within([0, 1, 0], 0.05)


@pytest.mark.parametrize("accurate", [False, True])
def test_two_bodies_tied_by_a_chain_share_their_momentum(make_scene, accurate):
    links = chain(count=11, direction=[1, 0, 0], start={"to": "a"}, end={"to": "b"}, accurate=accurate)
    ends = [ball("a", [0, 0, 0], 0.1, mass=2), ball("b", [1, 0, 0], 0.1, mass=2, initial_velocity=[2.55, 0, 0])]
    scene = make_scene([links, *ends], **WEIGHTLESS)
    scene.step(30)
    speeds = {name: np.sum(scene[name].state()["velocity"], axis=0)[0] for name in ("a", "b", "chain")}
    assert 2 * speeds["a"] + 2 * speeds["b"] + 0.1 * speeds["chain"] == near(5.1)
    assert speeds["a"] > 0.9


def test_a_chain_hangs_from_another_and_falls_when_that_is_disabled(make_scene):
    lower = chain("lower", count=5, start={"to": ["upper", 4]})
    scene = make_scene([lower, chain("upper", count=5, position=[3, 0, 0])])
    assert after(scene, 60, "lower")["position"][-1] == within([3, -0.8, 0], 0.005)
    scene["upper"].set(enabled=False)
    assert after(scene, 60, "lower")["position"][-1][1] == near(-0.8 - G / 2)


def test_an_end_without_a_point_stays_where_it_starts(make_scene):
    points = positions(make_scene([chain(count=11, direction=[1, 0, 0], end={})]), 30)
    assert points[-1, -1] == within([1, 0, 0], 1e-5)


def test_untying_drops_the_load(make_scene):
    scene = make_scene([chain(count=11, end={"to": "ball"}), ball(position=[0, -1, 0], radius=0.1, mass=1)])
    assert after(scene, 200, "ball")["status"] == ["asleep"]
    scene["chain"].set(end=None)
    assert after(scene, 60, "ball")["position"][0][1] < -4


@pytest.mark.parametrize(("parameters", "twist"), [({}, math.pi / 2), ({"twist": 0.3}, 0.3)])
def test_links_lie_along_the_chain_and_every_other_is_turned(make_scene, parameters, twist):
    state = after(make_scene([chain(count=8, direction=[1, 0, 0], **parameters)]), 20, "chain")
    points = np.array(state["position"])
    for i in range(1, 7):
        chord = points[i + 1] - points[i - 1]
        assert rotate(state["rotation"][i], [0, 1, 0]) == within(chord / np.linalg.norm(chord), 1e-4)
        assert rotate(state["rotation"][i], [0, 0, 1])[2] == within(math.cos(twist * (i % 2)), 1e-4)
    assert state["angular_velocity"][1][2] < -1


def test_energy_is_each_links_kinetic_energy(make_scene):
    scene = make_scene([chain(direction=[1, 0, 0], link_mass=3)])
    state = scene.step(20, state={"channels": ["velocity", "energy"]})["state"].objects["chain"]
    assert state["energy"] == near(1.5 * np.square(state["velocity"]).sum(axis=1))
    assert max(state["energy"]) > 10


@pytest.mark.parametrize("accurate", [False, True])
def test_a_chain_comes_to_rest_on_the_floor_at_its_radius(make_scene, accurate):
    links = chain(position=[0, 0.5, 0], direction=[1, 0, 0], radius=0.03, accurate=accurate)
    state = after(make_scene([floor(), links]), 600, "chain")
    assert np.array(state["position"])[10:, 1] == within([0.03] * 10, 0.002)
    assert state["status"][-1] == "asleep"


def test_friction_slows_a_chain_that_slides(make_scene):
    def way(friction):
        links = chain(
            count=5, position=[0, 0.04, 0], direction=[1, 0, 0], initial_velocity=[0, 0, 0.5], friction=friction
        )
        return after(make_scene([floor(), links]), 20, "chain")["position"][-1][2]

    assert way(0) > 4 * way(0.5) > 0


def test_a_swinging_chain_knocks_a_box_away(make_scene):
    target = box(position=[0, -1.5, 0], size=[0.3] * 3, mass=0.5, gravity_scale=0)
    assert after(make_scene([chain(direction=[1, 0, 0]), target]), 70, "box")["velocity"][0][0] < -1


def test_chains_collide_with_each_other(make_scene):
    rail = chain(
        "rail", count=41, link_length=0.05, radius=0.05, position=[0.5, -0.5, -1], direction=[0, 0, 1], mode="static"
    )
    points = positions(make_scene([rail, chain(count=31, link_length=0.05, radius=0.05, direction=[1, 0, 0])]), 240)
    assert np.linalg.norm(points[-1, :, :2] - [0.5, -0.5], axis=1).min() == within(0.1, 0.01)


def test_a_chain_waits_until_it_is_hit(make_scene):
    shot = ball(position=[0.5, 0, 2], radius=0.1, initial_velocity=[0, 0, -4], gravity_scale=0)
    scene = make_scene([chain(direction=[1, 0, 0], trigger="collision"), shot])
    assert after(scene, 20, "chain")["status"][-1] == "waiting"
    assert after(scene, 40, "chain")["position"][-1][1] < -0.3
    assert [event["other"] for event in events(scene, "trigger")] == ["ball"]


def test_a_keyed_link_length_winds_the_load_up(make_scene):
    keys = {"link_length": [{"time": 0, "value": 0.1}, {"time": 1, "value": 0.05, "ease": "smooth"}]}
    scene = make_scene(
        [chain(count=11, keys=keys, accurate=True, end={"to": "ball"}), ball(position=[0, -1, 0], radius=0.1)]
    )
    assert after(scene, 120, "ball")["position"][0] == within([0, -0.5, 0], 0.01)


@pytest.mark.parametrize("accurate", [False, True])
def test_ends_that_are_too_far_apart_stretch_it_calmly(make_scene, accurate):
    scene = make_scene([chain(count=11, end={"point": [3, 0, 0]}, accurate=accurate)])
    assert np.abs(positions(scene, 60)[:, :, 1]).max() < 0.2
    assert not events(scene, "unstable")


def test_ends_that_are_too_far_apart_get_a_warning(make_scene):
    scene = make_scene([ball(position=[0, -3, 0], radius=0.1, mode="static")])
    assert "warnings" not in scene.call("object.add", objects=[chain("taut", count=31, end={"to": "ball"})])
    (warning,) = scene.call("object.add", objects=[chain(count=11, end={"to": "ball"})])["warnings"]
    assert '"chain": end: it is tied 3 m from the start, but the chain is only 1 m long' in warning
    scene.step(5)
    assert "warnings" not in scene.call("object.set", object="chain", parameters={"friction": 1})
    (warning,) = scene.call("object.set", object="taut", parameters={"link_length": 0.05})["warnings"]
    assert "only 1.5 m long" in warning


@pytest.mark.parametrize(
    ("parameters", "code", "words"),
    [
        ({"count": 1}, "invalid_argument", ["count"]),
        ({"end": {"to": "nothing"}}, "not_found", ["nothing"]),
        ({"end": {"to": "chain"}}, "invalid_argument", ["end.to", "itself"]),
        ({"start": {"to": "wind"}}, "invalid_argument", ["start.to", "field"]),
        ({"start": {}, "wobble": {"amplitude": 1}}, "invalid_argument", ["wobble", "start"]),
    ],
)
def test_bad_chains_are_refused(make_scene, parameters, code, words):
    with refused(code, *words):
        make_scene([{"name": "wind", "type": "field", "kind": "wind"}, chain(**parameters)])


def test_thin_chains_do_not_slip_through_each_other(make_scene):
    thin = {"type": "chain", "count": 6, "link_length": 0.2, "radius": 0.005, "end": {}}
    rail = {**thin, "name": "rail", "position": [-0.5, 0, 0], "direction": [1, 0, 0]}
    falling = {**thin, "name": "falling", "position": [0.01, 0.1, -0.5], "direction": [0, 0, 1], "end": None}
    scene = make_scene([rail, falling])
    assert positions(scene, 180, "falling")[:, :, 2].max(axis=1).min() > -0.1


@pytest.mark.parametrize("length", [0.02, 1])
def test_a_slight_swing_keeps_it_awake_at_any_size(make_scene, length):
    load = ball("load", [0.03 * length, -length, 0], length / 50, mass=100, sleep={"linear": 1, "angular": 100})
    scene = make_scene([chain(count=5, link_length=length * math.hypot(1, 0.03) / 4, end={"to": "load"}), load])
    scene.step(180)
    assert not events(scene, "sleep")


def over_a_bar(make_scene, loads, link_mass, friction, spans=12, **settings):
    """Taut and just clear of the bar, with a load a metre below on each side."""
    reach = 0.1591 / math.cos(math.pi / 2 / spans)
    length, turns = 2 * reach * math.sin(math.pi / 2 / spans), np.linspace(0, math.pi, spans + 1)
    drops = length * np.arange(1, round(1 / length) + 1)
    arc = [[-reach * math.cos(turn), reach * math.sin(turn), 0] for turn in turns]
    places = [*([-reach, -drop, 0] for drop in drops[::-1]), *arc, *([reach, -drop, 0] for drop in drops)]
    bar = {"name": "bar", "mode": "static", "shape": {"type": "cylinder", "radius": 0.15, "length": 1}}
    bar |= {"rotation": {"degrees": [90, 0, 0]}, "friction": friction}
    rope = chain(count=len(places), link_length=length, radius=0.009, link_mass=link_mass, friction=friction)
    rope |= {"constraint": "max", "position": places[0], "initial_state": {"position": places}}
    rope |= {end: {"to": end, "point": [0, 0.06, 0]} for end in ("start", "end")}
    ends = zip(("start", "end"), (-reach, reach), loads, strict=True)
    hung = [ball(name, [x, -drops[-1] - 0.06, 0], 0.05, mass=mass) for name, x, mass in ends]
    return make_scene([bar, rope, *hung], **settings)


@pytest.mark.parametrize(
    ("heavier", "link_mass", "friction", "spans", "rate"),
    [(10, 0.002, 0, 12, 120), (10, 0.01, 0, 6, 60), (30, 0.1, 0.5, 12, 60), (30, 0.004, 0.5, 12, 24)],
)
def test_loads_that_balance_or_that_friction_holds_stay_on_a_bar(make_scene, heavier, link_mass, friction, spans, rate):
    scene = over_a_bar(make_scene, (10, heavier), link_mass, friction, spans, step_rate=rate)
    start = np.array(scene["end"].state()["position"][0])
    assert positions(scene, 2 * rate, "end", rate // 4)[:, 0] == within(np.tile(start, (8, 1)), 0.01)


def test_a_load_that_friction_cannot_hold_slides_as_on_a_capstan(make_scene):
    held = 10 * math.exp(0.3 * math.pi)
    fall = -after(over_a_bar(make_scene, (10, 60), 0.01, 0.3), 24, "end")["velocity"][0][1]
    assert fall == near(0.4 * G * (60 - held) / (60 + held), 0.1)


@pytest.mark.parametrize(("count", "spacing", "link_mass", "mass"), [(200, 0.1, 0.1, 1e4), (200, 0.005, 2.5e-6, 0.5)])
@pytest.mark.parametrize("angle", [0.2, 1])
def test_a_long_slanted_chain_swings_a_heavy_load_as_a_pendulum(make_scene, count, spacing, link_mass, mass, angle):
    along = np.array([np.sin(angle), -np.cos(angle), 0])
    rope = {"name": "rope", "type": "chain", "count": count, "link_length": spacing, "link_mass": link_mass}
    rope |= {"direction": along.tolist(), "end": {"to": "load", "point": [0, 0, 0]}}
    load = ball("load", (along * (count - 1) * spacing).tolist(), spacing / 4, mass=mass)
    end = after(make_scene([rope, load]), 3, "load")
    assert np.linalg.norm(end["velocity"]) == pytest.approx(G * np.sin(angle) * 3 / 60, rel=0.03)


@pytest.mark.parametrize("rate", [24, 60])
def test_a_bar_rebounds_from_a_slack_chain_alike_at_any_step_rate(make_scene, rate):
    def peak(rate, height):
        rope = chain(count=21, radius=0.01, direction=[1, 0, 0], position=[-1, 0, 0], end={"point": [0.95, 0, 0]})
        bar = {"name": "bar", "shape": {"type": "box", "size": [0.1, 0.1, 1]}, "mass": 1}
        bar |= {"position": [-0.025, height, 0], "initial_velocity": [0, -5, 0]}
        end = after(make_scene([rope, bar], step_rate=rate), rate // 2, "bar")
        return end["position"][0][1] + end["velocity"][0][1] ** 2 / (2 * G)

    low, high = (np.mean([peak(each, height) for height in (0.5, 0.53, 0.56, 0.59)]) for each in (rate, 240))
    assert low == pytest.approx(high, rel=0.05)


@pytest.mark.parametrize("constraint", ["rigid", "max"])
def test_a_straight_chain_that_is_lowered_onto_the_floor_folds(make_scene, constraint):
    lowering = {"position": [{"time": 0, "value": [0, 2, 0]}, {"time": 2, "value": [0, 0.5, 0]}]}
    scene = make_scene([floor(), chain(count=20, position=[0, 2, 0], keys=lowering, constraint=constraint)])
    assert max(speed(after(scene, 3, "chain")) for _ in range(50)) < 4
    links = np.array(scene["chain"].state()["position"])
    assert links[:, 1].min() > 0.03
    assert (links[:, 1] < 0.15).sum() >= 12


@pytest.mark.parametrize("solver", [{}, {"constraint": "max"}, {"iterations": 20}], ids=["rigid", "max", "iterated"])
def test_a_chain_that_starts_stretched_draws_its_bodies_together_gently(make_scene, solver):
    tow = chain(count=20, start={"to": "car"}, end={"to": "box"}, **solver)
    scene = make_scene([box("car", size=[1, 0.2, 1], mass=80), box(position=[2, 0, 0]), tow])
    car = track(scene, 60, "car")
    assert np.abs(car["velocity"][:, 0]).max() < 0.35
    assert scene["box"].state()["position"][0][0] - car["position"][-1, 0] < 1.9


def test_keys_wind_up_a_swinging_load_at_their_own_speed(make_scene):
    winding = {"link_length": [{"time": 0, "value": 0.1}, {"time": 2, "value": 0.05, "ease": "linear"}]}
    load = ball(position=[0.1, -0.995, 0], radius=0.1, mass=50)
    scene = make_scene([chain(count=11, keys=winding, end={"to": "ball"}), load])
    distances = np.linalg.norm(track(scene, 110, "ball")["position"], axis=1)
    assert distances == within(1 - 0.25 * np.arange(1, 111) / 60, 0.01)


@pytest.mark.parametrize("rate", [24, 240])
def test_a_load_that_is_knocked_straight_up_rises(make_scene, rate):
    load = ball(position=[0, -1.9, 0], radius=0.1, mass=500, initial_velocity=[0, 4, 0])
    scene = make_scene([chain(count=20, end={"to": "ball"}), load], step_rate=rate)
    assert track(scene, rate // 2, "ball")["position"][:, 1].max() + 1.9 == near(16 / (2 * G))


@pytest.mark.parametrize("step_rate", [24, 60])
@pytest.mark.parametrize("start", [0, 3], ids=["at once", "from sleep"])
def test_keys_wind_a_chain_on_time(make_scene, step_rate, start):
    keys = {"link_length": [{"time": start, "value": 0.1}, {"time": start + 0.5, "value": 0.025}]}
    winch = chain(count=21, radius=0.01, position=[0, 4, 0], end={"to": "ball"}, keys=keys)
    scene = make_scene([winch, ball("ball", [0, 2, 0], 0.1, mass=5)], step_rate=step_rate)
    heights = track(scene, round((start + 0.5) * step_rate), "ball")["position"][-step_rate // 2 :, 1]
    assert heights == within(2 + 3 * np.arange(1, step_rate // 2 + 1) / step_rate, 0.003)


def test_a_load_that_jerks_it_taut_rebounds_alike_at_any_step_rate(make_scene):
    def rebound(step_rate):
        load = ball("ball", [0.3, -1, 0], 0.03, mass=10)
        scene = make_scene([chain(count=21, end={"to": "ball"}), load], step_rate=step_rate)
        scene.step(step_rate * 2 // 3)
        return track(scene, step_rate // 2, "ball", every=step_rate // 24)["position"][:, 1].max()

    assert rebound(24) == within(rebound(960), 0.05)
