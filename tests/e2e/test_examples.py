"""Every example loads cleanly and runs, and those about direction do what they say."""

import json
from pathlib import Path

import numpy as np
import pytest
from rigid_cases import tilt_degrees

from bench.overlap import Solids, overlaps

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
pytestmark = pytest.mark.heavy


@pytest.fixture
def example(client):
    return lambda name: client.load(EXAMPLES / f"{name}.json")


def count(scene, name, status):
    return np.count_nonzero(scene[name].state()["status"] == status)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_an_example_loads_without_warnings_and_says_what_it_shows(client, path):
    document = json.loads(path.read_text())
    assert any("about" in each.get("user", {}) for each in document["objects"])
    scene = client.scene(path.stem)
    assert scene.create(document).get("warnings", []) == []
    scene.step(150)
    assert not {"unstable", "coarse"} & {event["type"] for event in scene.events()["events"]}


@pytest.mark.parametrize("aside", [0.007, 0.014, 0.028, 0.035])
def test_the_window_gets_the_substeps_that_it_needs_wherever_it_is_hit(client, aside):
    document = json.loads((EXAMPLES / "window.json").read_text())
    document["objects"][3]["position"][0] += aside
    scene = client.scene("window")
    scene.create(document)
    scene.step(45)
    assert scene.stats()["guards"]["coarse"] == 0


def test_waiting_shards_do_not_wedge_the_ball_that_holes_them(client):
    document = json.loads((EXAMPLES / "pane.json").read_text())
    for aim in range(12):
        document["objects"][3]["position"][0] = 0.1 + 0.007 * aim
        scene = client.scene(f"pane {aim}")
        scene.create(document)
        scene.step(64)
        assert scene["ball"].state()["velocity"][0, 2] < -7


def test_the_throw_lets_go_midway_and_hits_the_cans(example):
    scene = example("throw")
    assert 46 <= scene.step(100, until={"event": "trigger", "object": "ball"})["step"] <= 52
    scene.step(180)
    assert scene["cans"].state()["position"][9, 1] < 1


def test_the_pane_is_holed_and_the_rest_stays(example):
    scene = example("pane")
    scene.step(120)
    assert scene["ball"].state()["position"][0, 2] < -1
    assert 300 < count(scene, "glass", "waiting") < 420


@pytest.mark.parametrize(
    ("name", "target", "striker", "steps", "hit", "reach"),
    [("demolition", "wall", "ball", 120, [0, 1.6, 0], 1.5), ("window", "glass", "stone", 60, [0.15, 1.45, 0], 0.5)],
)
def test_glued_pieces_are_knocked_out_only_near_the_hit(example, name, target, striker, steps, hit, reach):
    scene = example(name)
    start = scene[target].state()["position"]
    scene.step(steps)
    loose = np.linalg.norm(scene[target].state()["position"] - start, axis=1) > 0.05
    assert scene[striker].state()["position"][0, 2] < -1
    assert loose.sum() > 15
    assert np.linalg.norm(start[loose] - hit, axis=1).max() < reach


def test_the_mousetraps_set_each_other_off(example):
    scene = example("mousetraps")
    assert count(scene, "traps", "waiting") == 280
    scene.step(420)
    assert count(scene, "traps", "waiting") < 56


def test_one_wall_settles_and_the_other_starts_settled(example):
    scene = example("settle")
    start, end = scene.state(), scene.step(120, state=True)["state"]
    drops = {name: (start.objects[name]["position"] - end.objects[name]["position"])[:, 1] for name in start.objects}
    assert drops["loose"].min() > 0.1
    assert np.abs(drops["settled"]).max() < 0.002


def test_the_clones_scatter_and_fly_home(example):
    scene = example("homing")
    spreads = [
        np.ptp(state.objects["blocks"]["position"][:, 0]) for state in scene.step(420, state=True, every=210)["states"]
    ]
    assert spreads[0] > 4
    assert spreads[1] == pytest.approx(1.5, abs=0.01)


def test_the_ghost_zone_drops_the_crates(example):
    scene = example("tripwire")
    scene.step(60)
    assert count(scene, "crates", "waiting") == 48
    scene.step(120)
    assert count(scene, "crates", "waiting") == 0


def test_the_boat_rights_itself(example):
    x, _, z, _ = example("boat").step(600, state=True)["state"].objects["boat"]["rotation"][0]
    assert 1 - 2 * (x * x + z * z) > 0.98


def test_the_rings_stay_linked(example):
    positions = example("rings").step(300, state=True)["state"].objects["rings"]["position"]
    assert np.linalg.norm(np.diff(positions, axis=0), axis=1).max() < 0.37


def test_the_vase_breaks_on_the_floor_and_not_before(example):
    scene = example("vase")
    assert scene.step(300, until={"event": "break"})["step"] < 300
    assert scene["vase"].state()["position"][:, 1].min() < 0.2


def test_the_sweets_land_in_the_bowl(example):
    sweets = example("sweets").step(300, state=True)["state"].objects["sweets"]
    assert (np.hypot(*sweets["position"][:, ::2].T) < 0.21).mean() > 0.95
    assert 0.012 < np.median(sweets["position"][:, 1]) < 0.12


def test_the_logo_falls_apart_and_comes_together(example):
    scene = example("logo")
    whole = scene["logo"].state()["position"]
    scene.step(230)
    assert np.linalg.norm(scene["logo"].state()["position"] - whole, axis=1).min() > 0.2
    scene.step(160)
    assert np.abs(scene["logo"].state()["position"] - whole).max() < 1e-6


def test_every_domino_falls(example):
    assert example("dominoes").step(660, state=True)["state"].objects["dominoes"]["position"][:, 1].max() < 0.19


def test_the_cart_crosses_the_hump_and_brakes(example):
    body = example("cart").step(420, state=True)["state"].objects["body"]
    assert body["position"][0, 0] > 2.5 and np.abs(body["velocity"]).max() < 0.1


def test_the_lift_raises_a_tonne_level_and_with_the_force_that_its_levers_ask(example):
    scene = example("lift")
    start = scene["tonne"].state()["position"][0]
    top = scene.step(400, state=True)["state"].objects
    # Between arms at the angle θ the ram is √(1.69 + 9.2 sin² θ) long, and each of three stages is 2 sin θ high.
    first = np.sin(np.radians(12))
    length = np.sqrt(1.69 + 9.2 * first**2) + 0.22 * 4.8
    sine = np.sqrt((length**2 - 1.69) / 9.2)
    assert top["tonne"]["position"][0] - start == pytest.approx([0, 6 * (sine - first), 0], abs=0.01)
    assert top["deck"]["rotation"][0][:3] == pytest.approx([0, 0, 0], abs=0.002)
    raised = 6 * (1000 + 120) + 80 * (1 + 3 + 5) + 30 * 1.6
    assert scene["ram"].get()["force"] == pytest.approx(9.81 * raised * length / (9.2 * sine), rel=0.02)
    assert scene.step(400, state=True)["state"].objects["tonne"]["position"][0] == pytest.approx(start, abs=0.01)


def test_the_cradle_sends_one_ball_at_a_time(example):
    states = example("cradle").step(300, state=True, every=1)["states"]
    ways = np.abs([state.objects["balls"]["position"][:, 0] - 0.022 * np.arange(-2, 3) for state in states])
    assert ways[:30, 4].max() == pytest.approx(ways[0, 0], rel=0.03)
    assert ways[:, 1:4].max() < 0.005 and ways[-45:, [0, 4]].max(0).min() > 0.05


def test_the_loose_balloons_reach_the_ceiling(example):
    objects = example("balloons").step(480, state=True)["state"].objects
    assert [objects[f"balloon {i}"]["position"][0, 1] > 3.5 for i in range(6)] == [True, False] * 3


def test_the_tyre_goes_flat(example):
    states = example("tyre").step(360, state=True, every=5)["states"]
    heights = [state.objects["rim"]["position"][0, 1] for state in states]
    # The rim's radius is 0.32 m and the tyre's 0.67 m. It bounces while it is firm.
    assert np.mean(heights[12:24]) > 0.6 and heights[-1] < 0.4


def test_the_dent_stays_in_the_can(example):
    scene = example("can")
    before = scene["can"].state()["position"]
    scene.step(240)
    assert np.linalg.norm(scene["can"].state()["position"] - before, axis=1).max() > 0.1


def test_the_cloth_catches_most_of_the_balls(example):
    heights = example("cloth").step(240, state=True)["state"].objects["balls"]["position"][:, 1]
    assert np.count_nonzero(heights > 1) >= 6


def test_the_arch_falls_a_half_at_a_time(example):
    scene = example("arch")
    scene.step(150)
    assert 500 < count(scene, "arch", "supported") < 1000
    scene.step(150)
    assert count(scene, "arch", "supported") < 100


def test_the_letters_hang_whole_and_then_shatter(example):
    scene = example("letters")
    names = ["T", "O", "P", "second P", "L", "E"]
    assert scene.call("query.ray", rays=[{"from": [-1.21, 2.3, 2], "to": [-1.21, 2.3, -2]}])["hits"] == [None]
    scene.step(300)
    for name in names:
        heights = scene[name].state()["position"][:, 1]
        assert (len(heights), heights.min() > 0, heights.mean() < 0.2) == (24, True, True), name


def test_the_tops_stand_while_they_are_fast_and_the_fastest_falls_last(example):
    scene = example("top")

    def standing(seconds):
        objects = scene.step(60 * seconds, state=True)["state"].objects
        return [tilt_degrees(objects[name]["rotation"][0]) < 28 for name in ("slow", "quick", "fast")]

    assert [standing(3), standing(6), standing(8)] == [[True] * 3, [False, False, True], [False] * 3]


def test_the_dice_and_coins_lie_in_the_bowl_and_hardly_overlap(example):
    scene = example("bowl")
    objects = scene.step(180, state=True)["state"].objects
    shapes = [scene[name].get()["parameters"]["shape"] for name in ("dice", "coins") for _ in objects[name]["position"]]
    position, rotation = (np.vstack([objects["dice"][key], objects["coins"][key]]) for key in ("position", "rotation"))
    assert np.hypot(position[:, 0], position[:, 2]).max() < 0.1 and position[:, 1].min() > 0.006
    assert np.quantile(overlaps(Solids.of(shapes, position, rotation)), 0.95) < 0.02


def test_the_trampoline_throws_the_ball_back(example):
    scene = example("trampoline")
    heights = [state.objects["ball"]["position"][0, 1] for state in scene.step(80, state=True, every=1)["states"]]
    assert 0.45 < min(heights) < 0.8
    assert 1.5 < max(heights[40:]) < 2


def test_the_rope_lifts_the_lighter_weight_as_atwood_says(example):
    scene = example("pulley")
    state = scene.step(30, state=True)["state"].objects
    rope = 0.02 * len(state["rope"]["position"])
    assert state["light"]["velocity"][0, 1] == pytest.approx(0.5 * 9.81 * 2 / (22 + 0.5 + rope), rel=0.1)


def test_the_jelly_pig_lands_on_its_feet(example):
    scene = example("jelly_pig")
    start = scene["pig"].state()["position"]
    end = scene.step(180, state=True)["state"].objects["pig"]["position"]
    assert end - end.mean(axis=0) == pytest.approx(start - start.mean(axis=0), abs=0.02)
