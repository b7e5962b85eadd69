"""The scenes of cases/soft give the right result with no solver setting touched, at any step rate."""

import math

import numpy as np
import pytest
from bodies import G
from rigid_cases import (
    OVERLAP,
    at_each_rate,
    case,  # noqa: F401 - a fixture
    check,
    check_at_most,
    check_equal,
    length,
)
from soft import span

# ruff: noqa: F811
pytestmark = at_each_rate


def positions(case, time, name="s"):
    return np.array(case.at(time)[name]["position"], float)


def mean_positions(case, start, end, name="s"):
    case.at(start)
    return case.until(end, name, channels=("position",))[0]["position"].mean(axis=0)


def volume(case, name="s"):
    return case.scene[name].get()["volume"][0]


def strains(points, across, spacing):
    """Of the edges of a sheet that has so many points along X, and that spacing along X and Z."""
    grid = points.reshape(-1, across, 3)
    return np.concatenate([length(np.diff(grid, axis=1 - axis)).ravel() / spacing[axis] - 1 for axis in (0, 1)])


# Stiffness and pressure


def test_hanging_line_too_soft(case):
    check("stretch", span(positions(case, 400 / 60))[1] - 1, 0.0486)


@pytest.mark.heavy
def test_cantilever_droops(case):
    check("droop of the tip", -mean_positions(case, 10, 12)[-1, 1], 0.114)


def test_trampoline_sags(case):
    # The implicit solver, which shares no step with this one, finds the same.
    check("sag", -mean_positions(case, 5, 7)[:, 1].min(), 0.2)


@pytest.mark.heavy
def test_pressure_ceiling(case):
    volumes = []
    for value in (300, 2000, 100_000):
        case.objects["s"]["pressure"]["value"] = value
        case.restart()
        case.at(2)
        volumes.append(volume(case))
    assert 1.5 * volumes[0] < volumes[1] < volumes[2] / 1.5


def test_pressure_propels(case):
    check("centre", positions(case, 10).mean(axis=0), 0, size=5, share=0.001)


def test_collapsed_ball_stays_crumpled(case):
    case.at(10)
    check("volume", volume(case), 0.74)


def test_rest_turns_inside_out(case):
    check("size", span(positions(case, 3)), 0.3)
    check("volume", volume(case), 0.3**3)


def test_rest_length_folds_a_sheet(case):
    points = positions(case, 5)
    check("size", span(points), [2, 0, 2])
    check("strain", strains(points, 10, [2 / 9] * 2), 0, size=1)


def test_accurate_loses_spin(case):
    (body,) = case.until(181 / 60, "s", channels=("position", "velocity"))
    momentum = np.cross(body["position"], body["velocity"]).sum(axis=1)[:, 1]
    check("angular momentum", momentum, 12 * 9, share=0.01)


def test_accurate_loses_spin__hard(case):
    case.objects["s"] |= {part: {"stiffness": 1e12} for part in ("structural", "shear", "flexion")}
    case.restart()
    test_accurate_loses_spin(case)


# Defaults


def check_stands(case, time, name):
    rest = volume(case, name)
    points = positions(case, time, name)
    check("volume", volume(case, name), rest)
    return points


def test_small_soft_ball(case):
    check("height", span(check_stands(case, 3, "s"))[1], 0.02, share=0.1)


def test_fine_ball_collapses(case):
    check("height", span(check_stands(case, 3, "s"))[1], 0.3, share=0.1)


@pytest.mark.heavy
def test_dense_soft_ball_collapses(case):
    check("height", span(check_stands(case, 1.5, "b"))[1], 0.3, share=0.1)


@pytest.mark.heavy
def test_dense_jelly_becomes_bag(case):
    check("size", span(check_stands(case, 2, "b")), 0.2)


@pytest.mark.heavy
def test_tablecloth_default_rubber(case):
    cloth = case.at(8)["cloth"]
    rim = np.array(cloth["position"]).reshape(30, 30, 3)
    rim = np.concatenate([rim[0], rim[-1], rim[:, 0], rim[:, -1]])
    check_at_most("height of the rim", rim[:, 1], 0.75 - 0.25)
    check_at_most("mean reach of the rim", length(rim[:, ::2]).mean(), 0.6)
    check_equal("status", cloth["status"][0], "asleep")


# Contacts


def test_ball_through_cloth(case):
    cloth, ball = case.until(2, "cloth", "b", channels=("position",))
    over = ball["position"][:, 0, 1] - cloth["position"][..., 1].min(axis=1)
    check_at_most("depth of the ball's centre under the sheet", -over, -0.09)


def test_spline_through_a_rod(case):
    points = positions(case, 1)
    check("height of the top", points[:, 1].max(), 0.025, size=2)
    assert points[1, 0] < 0 < points[3, 0]


def test_cloth_snags_in_closed_mesh(case):
    points = positions(case, 3, "c")
    check_at_most("strain", strains(points, 21, [0.02, 0.02]), 0.05)
    check_at_most("distance from where it hung", np.abs(points[:, 2]), 0.25)


def test_chain_over_pulley(case):
    links = positions(case, 3, "c")
    check("length", length(np.diff(links, axis=0)).sum(), 1.177, share=0.005)
    check("nearest to the axle", length(links[:, :2]).min(), 0.12, size=0.04)


def test_chain_swing_dies(case):
    case.at(9)
    (chain,) = case.until(10.1, "s", channels=("position",))
    check("amplitude", np.abs(chain["position"][:, 1, 0]).max(), 0.25 * 0.2955, share=0.1)


def test_small_grains_merge(case):
    grains = positions(case, 5)
    distances = length(grains[:, None] - grains) + np.eye(len(grains))
    check_at_most("overlap", 1 - distances.min() / 0.01, OVERLAP)


# Air and water


def test_light_soft_body_floats_deep(case):
    points = mean_positions(case, 5, 6)
    check("draught", -np.sort(points[:, 1])[:25].mean(), 0.002, share=0.25)


def test_coarse_cloth_sinks(case):
    check("height", positions(case, 2)[:, 1], 0, size=1, share=0.02)


def test_light_sheet_falls_fast(case):
    (sheet,) = case.until(0.75, "s", channels=("velocity",))
    speeds = -sheet["velocity"][..., 1].mean(axis=1)
    terminal = math.sqrt(2 * 0.01 * G / 1.2)
    check_at_most("speed", speeds, 1.01 * terminal)
    check("last speed", speeds[-1], terminal)
