"""The glued and waiting pieces of cases/breaking break as they should, at any step rate."""

import numpy as np
import pytest
from rigid_cases import (  # noqa: F401 - `case` is a fixture
    at_each_rate,
    case,
    check,
    check_at_most,
    check_equal,
    length,
)

# ruff: noqa: F811
HIT = [0, 1.5, 0]  # on the wall


def broken_pairs(case):
    return np.array([(each["element"], each["other_element"]) for each in case.events("break")], int).reshape(-1, 2)


def restart_with(case, name, **changes):
    case.objects[name].update(changes)
    case.restart()


def with_glue(case, force):
    pieces = {**case.objects["wall"]["pieces"], "glue": {"force": force, "torque": force / 5}}
    restart_with(case, "wall", pieces=pieces)


def moves_as_its_velocity_says(case, track):
    """Each step's way is that of a speed between those at its ends."""
    speeds, mean = track["velocity"][:, 0, 2], np.diff(track["position"][:, 0, 2]) * case.rate
    between = np.clip(mean, np.minimum(speeds[:-1], speeds[1:]), np.maximum(speeds[:-1], speeds[1:]))
    check("mean speed over a step", mean, between, size=np.abs(speeds).max(), share=0.02)


@at_each_rate
def test_glue_stalls_ball(case):
    start = case.scene["wall"].state()["position"]
    (ball,) = case.until(0.4, "ball")
    moves_as_its_velocity_says(case, ball)
    check_at_most("the ball's place", ball["position"][-1, 0, 2], -0.6)
    # Sharing its momentum with the 900 kg that it knocks out would leave it 5.2 m/s, if it carried all that along.
    check("the ball's speed", ball["velocity"][-1, 0, 2], -5.6, share=0.15)
    check_at_most("distance of a crack", np.percentile(length(start[broken_pairs(case)] - HIT).min(1), 95), 1.2)
    moved = length(case.scene["wall"].state()["position"] - start) > 0.01
    check_at_most("distance of a loose piece", length(start[moved] - HIT), 1.2)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [None])
def test_glue_stalls_ball__stronger_glue_takes_less_damage(case):
    counts, speeds = [], []
    for force in (2e4, 6e4, 1.2e5, 2.5e5, 5e5):
        with_glue(case, force)
        speeds.append(case.at(0.25)["ball"]["velocity"][0, 2])
        counts.append(len(broken_pairs(case)))
    assert counts == sorted(counts, reverse=True)
    assert counts[2] > 100 > counts[3] >= counts[4] == 0
    assert speeds[0] < speeds[1] < speeds[2]
    check("speed after the strongest", speeds[4], 0, size=7.6)


@pytest.mark.parametrize("rate", [None, 240], ids=["default", "240"])
def test_glue_throws_ball_back(case):
    (ball,) = case.until(0.4, "ball")
    moves_as_its_velocity_says(case, ball)
    check_at_most("the ball's velocity", ball["velocity"][:, 0, 2], -1.5)
    case.document["settings"]["step_rate"], broken = 60, len(broken_pairs(case))
    case.rate = 60
    case.restart()
    # The rubble is chaotic, so this is no closer.
    check("velocity beside that at 60 Hz", ball["velocity"][-1, 0, 2], case.at(0.4)["ball"]["velocity"][0, 2], 7.6, 0.2)
    check("broken bonds beside those at 60 Hz", broken, len(broken_pairs(case)), share=0.15)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [None])
def test_glue_throws_ball_back__alike_at_each_rate(case):
    """This glue all but stops the ball. Aims a centimetre apart decide whether it sticks, so their means are judged."""
    aims, means = np.random.default_rng(1).uniform(-0.01, 0.01, (8, 2)), []
    for case.rate in (24, 60, 240):
        case.document["settings"]["step_rate"], ends = case.rate, []
        for x, y in aims:
            restart_with(case, "ball", position=[x, 1.5 + y, 1])
            ball = case.at(0.25)["ball"]
            ends.append([ball["position"][0, 2], ball["velocity"][0, 2], len(broken_pairs(case))])
        check_at_most("the ball's velocity", np.array(ends)[:, 1], 1)
        means.append(np.mean(ends, axis=0))
    for place, velocity, broken in means:
        check("mean place beside that at 60 Hz", place, means[1][0], size=0.9, share=0.1)
        check("mean velocity beside that at 60 Hz", velocity, means[1][1], size=7.6, share=0.1)
        check("mean of broken bonds beside that at 60 Hz", broken, means[1][2], share=0.1)


@at_each_rate
def test_vase_hangs_on_impact(case):
    masses = np.array(case.scene["vase"].get()["mass"])
    (vase,) = case.until(1, "vase")
    heights = vase["position"][..., 1] @ masses / masses.sum()
    first = min(each["step"] for each in case.events("break"))
    # Three steps of 1/60 s after it first cracks, it has mostly come apart, and down.
    burst = first + int(np.ceil(case.rate / 20))
    early = sum(each["step"] <= burst for each in case.events("break"))
    assert early > 0.7 * len(case.events("break")) > 80
    check_at_most("height of its centre", heights[burst:], 0.07)


@at_each_rate
def test_shatter_momentum(case):
    for seed in range(12):
        case.document["settings"]["seed"] = seed
        case.restart()
        masses = {name: np.array(case.scene[name].get()["mass"]) for name in "ab"}
        state = case.at(0.5)
        momentum = sum(masses[name] @ state[name]["velocity"] for name in "ab")
        check("momentum", momentum, [20, 0, 0], share=0.01)
        check_at_most("energy", sum(case.scene[name].state("energy")["energy"].sum() for name in "ab"), 100)
        assert case.events("break")


@pytest.mark.parametrize(("force", "breaks"), [(180, 1), (285, 1), (315, 0)])
@at_each_rate
def test_glue_misses_a_blow(case, force, breaks):
    for offset in np.arange(20) / 20 * 5 / case.rate:
        pieces = {"from": "groups", "glue": {"force": force}}
        restart_with(case, "s", position=[0, 0.278 + offset, 0], pieces=pieces)
        case.at(0.2)
        check_equal(f"break events from {offset:.3f} m higher", len(case.events("break")), breaks)


@at_each_rate
def test_glued_wall_breaks_itself(case):
    start = case.scene["wall"].state()["position"]
    check("places", case.at(1.2)["wall"]["position"], start, size=0.02)
    check_equal("break events", case.events("break"), [])


@at_each_rate
def test_trigger_stops_heavy_ball(case):
    start = case.scene["slab"].state()["position"]
    state = case.at(0.5)
    check_at_most("the ball's velocity", state["ball"]["velocity"][0, 2], -7)
    waits, aside = state["slab"]["status"] == "waiting", length(start[:, :2])
    assert not waits[aside < 0.15].any()
    assert waits[aside > 0.45].all()
    check_at_most("the fastest piece", length(state["slab"]["velocity"]), 16)
