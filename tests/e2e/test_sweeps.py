"""A quick sample of each law's sweep, and the program that runs more."""

import json
import subprocess

import numpy as np
import pytest

from sweeps.draw import ANY, ROUND, Draw
from sweeps.laws import LAWS, draws, families_of, judge

SEEDS = range(3)
NAMES = [f"{law}/{name}" for law in LAWS for name in families_of(law)]


def check(client, name, seeds):
    law, family = name.split("/")
    verdicts = [judge(client, each) for each in draws(law, [family], seeds)]
    faults = [each.fault() for each in verdicts if not each.holds]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", NAMES)
def test_the_law_holds(client, name):
    check(client, name, SEEDS)


@pytest.mark.parametrize(
    ("family", "seeds"),
    [
        ("particles_are_shot", [7000097, 8000295, 8002876]),
        ("chain_stops_a_bar", [8000009, 8000099, 8001009]),
        ("clones_are_hit", [8000074, 8000099]),
    ],
)
def test_the_hardest_draws_of_fast_points_hold(client, family, seeds):
    for seed in seeds:
        check(client, f"speed/{family}", range(seed, seed + 1))


@pytest.mark.parametrize("seed", [17800191, 17600200, 17700118])
def test_large_bodies_that_start_inside_each_other_keep_no_speed_at_short_steps(client, seed):
    check(client, "conservation/overlap", range(seed, seed + 1))


def test_a_small_figure_that_falls_far_within_a_step_lands_whole(client):
    for seed in (18204391, 18205454):
        check(client, "conservation/figure_lands", range(seed, seed + 1))


def test_a_box_that_is_wedged_in_a_heap_falls_asleep(client):
    check(client, "rest/heap", [18310054, 18310222])


@pytest.mark.heavy
def test_a_heavy_body_on_two_light_ones_comes_to_rest_at_thousands_of_substeps(client):
    check(client, "mass/heavy_on_light", [18300023, 18310201])


def test_bricks_that_lean_far_out_fall_asleep(client):
    check(client, "rest/overhang", [18300054, 18400125])


def test_a_small_figure_that_flings_out_its_limbs_within_a_step_holds_together(client):
    check(client, "conservation/figure_flies", [18220032])


def test_a_cylinder_that_lands_flat_on_a_fine_mesh_bounces_straight_up(client):
    for seed in (17600031, 17600036, 17600095, 17600156):
        check(client, "resolution/bounce", range(seed, seed + 1))


@pytest.mark.parametrize("family", ["slide_over_planks", "roll_over_planks", "slide_in_parts", "kerb"])
def test_seams_are_smooth_and_steps_are_not(client, family):
    check(client, f"resolution/{family}", range(3, 30))


@pytest.mark.parametrize("seed", range(8))
def test_seams_give_the_same_bits_after_a_restore(client, seed):
    trial = judge(client, f"resolution/slide_over_planks/{seed}").trial
    whole, resumed = client.scene("whole"), client.scene("resumed")
    for scene in (whole, resumed):
        scene.create(trial.document)
    for _ in range(8):
        resumed.restore(resumed.save(), replace=True)
        for scene in (whole, resumed):
            scene.step(trial.steps // 8 + 1)
    assert resumed.hash() == whole.hash()


@pytest.mark.parametrize("law", LAWS)
def test_at_least_half_of_the_draws_have_closed_forms(law):
    assert np.mean([each.closed_form for each in families_of(law).values()]) >= 0.5


@pytest.mark.parametrize("kind", sorted({*ANY, *ROUND}))
def test_the_judges_and_the_daemon_agree_on_mass_properties(make_scene, kind):
    draw = Draw(f"size/{kind}/0")
    solid, spin = draw.solid(kind), draw.direction()
    body = {"name": "body", "shape": solid.shape, "density": 1, "initial_angular_velocity": spin}
    measured = make_scene([body], meshes=solid.meshes)["body"]
    assert measured.get()["mass"][0] == pytest.approx(solid.volume, rel=1e-4)
    assert measured.get()["center_of_mass"][0] == pytest.approx(solid.centre, abs=1e-5 * draw.size)
    energy = solid.volume * spin @ solid.gyration @ spin / 2
    assert measured.state("energy")["energy"][0] == pytest.approx(energy, rel=1e-4)


def test_the_program_prints_shares_and_writes_a_draw(root, client, tmp_path):
    def sweep(*arguments):
        return subprocess.run([root / "scripts/sweep", *arguments], capture_output=True, text=True, check=False)

    shares = sweep("size", "--family", "roll,slide", "--seeds", "5-7").stdout.splitlines()
    assert [line.split()[0] for line in shares[:3]] == ["size", "roll", "slide"]
    assert " of 6 " in shares[0]
    told = sweep("size/roll/5", "--write", tmp_path / "scene.json").stdout
    assert "way at " in told and "expected" in told
    scene = client.scene("drawn")
    scene.create(json.loads((tmp_path / "scene.json").read_text()))
    assert [each["name"] for each in scene.objects()] == ["ground", "body0"]
    assert "there is no law 'sise'" in sweep("sise").stderr
