"""The springs of soft bodies: stiffness, damping, maps, plastic change and tearing."""

import math
import os
import random

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, box, floor, keys, near, speed, within
from soft import OFF, corners, cube, distance, gain, globe, line, points, run, sheet, soft, span
from support import events, refused

HANGING = {"rotation": {"degrees": [0, 0, -90]}, "mass": 1, "mass_map": [0, 1]}


@pytest.mark.parametrize("accurate", [False, True])
@pytest.mark.parametrize("substeps", [1, 4, 16])
def test_a_spring_sags_by_its_stiffness(make_scene, substeps, accurate):
    spring = line(structural={"stiffness": 100}, accurate=accurate, **HANGING)
    assert distance(points(make_scene([spring], substeps=substeps), 300), 0, 1) - 1 == near(0.0981)


def test_an_undamped_spring_swings_with_its_period(make_scene):
    scene = make_scene([line(structural={"stiffness": 100, "damping": 0}, **HANGING)], allow_sleep=False)
    rate = run(scene, 200)["velocity"][:, 1, 1]
    turns = [i + rate[i] / (rate[i] - rate[i + 1]) for i in range(199) if rate[i] < 0 <= rate[i + 1]]
    assert np.diff(turns).mean() / 60 == near(0.628)


def test_critical_damping_does_not_overshoot(make_scene):
    scene = make_scene([line(structural={"stiffness": 100, "damping": 1}, **HANGING)])
    assert run(scene, 120)["position"][:, 1, 1].min() == within(-0.5981, 0.001)


def test_damping_leaves_the_motion_of_the_whole_alone(make_scene):
    def final_velocities(damping):
        part = {"stiffness": 1000, "damping": damping}
        motion = {"initial_velocity": [3, 0, 0], "initial_angular_velocity": [0, 0, 1]}
        jelly = cube(structural=part, shear=part, flexion=part, shape_conservation=part, **motion)
        return np.array(after(make_scene([jelly], **WEIGHTLESS), 60, "soft")["velocity"])

    damped, free = final_velocities(5) - [3, 0, 0], final_velocities(0) - [3, 0, 0]
    assert damped.mean(axis=0) == within([0, 0, 0], 1e-3)
    assert np.linalg.norm(damped) == near(np.linalg.norm(free))


def test_a_spring_pulled_past_its_elastic_limit_stays_longer(make_scene):
    scene = make_scene([line(structural={"elastic_limit": 0.1}, pinned=[0, 1])], **WEIGHTLESS)
    scene["soft"].place(elements=[1], position=[1, 0, 0])
    scene.step(1)
    scene["soft"].set(pinned=[0])
    assert distance(points(scene, 200), 0, 1) == near(1.364)


def test_rest_length_halves_a_free_line(make_scene):
    assert span(points(make_scene([line(10, rest_length=0.5)], **WEIGHTLESS), 200))[0] == near(0.5)


def test_a_map_confines_rest_length(make_scene):
    factor = {"value": 0.5, "map": {"points": [0, 1]}}
    end = points(make_scene([line(4, 3, rest_length=factor)], **WEIGHTLESS), 200)
    assert np.diff(end[:, 0]) == near([0.5, 0.75, 1])


def test_a_mesh_names_its_maps_and_has_a_base(make_scene):
    rope = {"points": [[0, -i, 0] for i in range(3)], "lines": [[0, 1], [1, 2]], "maps": {"top": [1, 1, 0]}}
    stiffness = {"value": 300, "base": 100, "map": "top"}
    weights = soft({"type": "mesh", "mesh": "rope"}, mass=3, mass_map=[0, 1, 2], structural={"stiffness": stiffness})
    end = points(make_scene([weights], meshes={"rope": rope}), 600)
    assert -np.diff(end[:, 1]) - 1 == near([3 * G / 300, 2 * G / 200])


def hang_by_a_corner(make_scene, **parameters):
    upright = sheet(5, rotation={"degrees": [90, 0, 0]}, pinned=[0], **parameters)
    return points(make_scene([upright]), 600)


def test_without_shear_a_sheet_folds_into_rhombuses(make_scene):
    assert distance(hang_by_a_corner(make_scene, shear=OFF), 0, 24) > 1.9
    assert distance(hang_by_a_corner(make_scene), 0, 24) == pytest.approx(math.sqrt(2), rel=0.03)


def test_without_structural_springs_edges_stretch(make_scene):
    end = hang_by_a_corner(make_scene, structural=OFF, flexion=OFF)
    assert distance(end, 0, 1) > 1


def test_a_map_confines_shear(make_scene):
    end = hang_by_a_corner(make_scene, shear={"stiffness": {"value": 1e4, "map": {"points": [0, 1, 5]}}}, flexion=OFF)
    assert distance(end, 0, 6) == near(0.25 * math.sqrt(2))
    assert distance(end, 18, 24) > 0.45


@pytest.mark.parametrize(("stiffness", "low", "high"), [(0, 0.25, 0.4), (1000, 0, 0.04)])
def test_flexion_keeps_a_sheet_from_hanging_off_a_ledge(make_scene, stiffness, low, high):
    ledge = box("ledge", [-0.35, -0.51, 0], [1, 1, 2], mode="static")
    cloth = sheet(7, flexion={"stiffness": stiffness}, pinned=[0, 42])
    assert low <= -points(make_scene([ledge, cloth]), 240)[:, 1].min() < high


@pytest.mark.parametrize("faces", [None, [[0, 1, 2], [1, 0, 3]]])
def test_an_angular_spring_holds_its_torque(make_scene, faces):
    mesh = {"points": [[0, 0, 0], [0, 0, 1], [-1, 0, 0.5], [1, 0, 0.5]], "faces": faces}
    if not faces:
        mesh = {"points": [[-2, 0, 0], [-1, 0, 0], [0, 0, 0], [1, 0, 0]], "lines": [[1, 2], [2, 3]]}
    flap = soft({"type": "mesh", "mesh": "flap"}, mass=1, mass_map=[0, 0, 0, 1], flexion={"stiffness": 100})
    flap["structural"] = {"stiffness": 1e5}
    assert points(make_scene([flap], meshes={"flap": mesh}), 400)[3, 1] == near(-G / 100)


def test_flexion_past_its_elastic_limit_stays_bent(make_scene):
    rod = line(3, 2, flexion={"stiffness": 100, "elastic_limit": 0.2}, pinned=[0, 1, 2])
    scene = make_scene([rod], **WEIGHTLESS)
    scene["soft"].place(elements=[2], position=[math.cos(1), math.sin(1), 0])
    scene.step(1)
    scene["soft"].set(pinned=[0, 1])
    x, y, _ = points(scene, 400)[2]
    assert math.atan2(y, x) == near(0.8)


@pytest.mark.parametrize(("limit", "tears"), [(1.09, True), (1.2, False)])
def test_a_spring_tears_at_its_length(make_scene, limit, tears):
    scene = make_scene([line(structural={"stiffness": 100, "damping": 1}, tear_length=limit, **HANGING)])
    assert (distance(points(scene, 120), 0, 1) > 2) == tears
    assert len(events(scene, "break")) == tears
    assert scene["soft"].get()["springs"] == (not tears)


def test_a_sheet_tears_only_where_the_map_allows_and_stays_torn(make_scene):
    seam = {"value": 1.001, "map": {"points": list(range(10, 15))}}
    cloth = sheet(5, rotation={"degrees": [90, 0, 0]}, pinned=list(range(5)), tear_length=seam)
    scene = make_scene([cloth])
    end = points(scene, 60)
    assert end[:10, 1].min() > 0.2
    assert end[15:, 1].max() < -2
    assert distance(end, 15, 24) == near(math.hypot(1, 0.25))
    faces = scene["soft"].geometry()["meshes"][0]
    assert repr(faces) != repr(make_scene([cloth])["soft"].geometry()["meshes"][0])
    scene.set_initial_state()
    scene.reset()
    assert repr(scene["soft"].geometry()["meshes"][0]) == repr(faces)
    assert scene.get()["objects"][0]["initial_state"]["broken"]


def test_a_keyed_rest_shape_morphs_the_body(make_scene):
    start = points(make_scene([cube(2)]))
    wide = (start * [2, 1, 0.5] + 7).tolist()
    scene = make_scene([cube(2, keys={"rest": keys((0, start.tolist()), (1, wide))})], **WEIGHTLESS)
    assert span(points(scene, 240)) == near([2, 1, 0.5])


def test_another_mesh_serves_as_the_rest_shape(make_scene):
    scene = make_scene([line()], meshes={"long": {"points": [[0, 5, 0], [0, 8, 0]]}}, **WEIGHTLESS)
    scene.step(1)
    scene["soft"].set(rest="long")
    assert span(points(scene, 200)) == near([3, 0, 0])


@pytest.mark.parametrize("warp", [0, 0.3])
def test_a_mesh_of_very_uneven_edges_stays_still(make_scene, warp):
    steps = np.cumsum(np.geomspace(0.001, 0.1, 8))
    mesh = {
        "points": [[x, warp * x * z, z] for z in steps for x in steps],
        "faces": [[i, i + 8, i + 9, i + 1] for i in range(55) if i % 8 < 7],
    }
    uneven = soft({"type": "mesh", "mesh": "uneven"}, [3, 4, 5], rotation={"degrees": [10, 20, 30]})
    scene = make_scene([uneven], meshes={"uneven": mesh}, **WEIGHTLESS)
    start = points(scene)
    assert points(scene, 300) == within(start, 1e-6)


@pytest.mark.heavy
def test_a_light_fine_sheet_gains_no_energy(make_scene):
    assert gain(make_scene([sheet(50, mass=0.01, pinned=corners(50)[:2])]), 180, every=6) < 0.01 * G


def random_body(rng):
    def extreme():
        return rng.choice([0, 1e-3, 1, 1e3, 1e6, 1e12])

    def part(**more):
        return {"stiffness": extreme(), "damping": rng.choice([0, 0.1, 1, 1000]), **more}

    count = rng.randint(4, 24)
    mesh = {
        "points": [[rng.uniform(-0.5, 0.5) * rng.choice([1, 1, 0.01]) for _ in range(3)] for _ in range(count)],
        "faces": [rng.sample(range(count), rng.choice([3, 3, 4])) for _ in range(count)],
        "lines": [rng.sample(range(count), 2) for _ in range(count // 3)],
    }
    return mesh, soft(
        {"type": "mesh", "mesh": "random"},
        [0, 1, 0],
        mass=rng.choice([1e-3, 1, 1e4]),
        structural=part(elastic_limit=rng.choice([0, 0.01])),
        shear=part(),
        flexion=part(elastic_limit=rng.choice([0, 0.1])),
        shape_conservation=part(volume=rng.choice([0, 1])),
        tear_length=rng.choice([0, 0, 1.1]),
        accurate=rng.random() < 0.2,
        pinned=rng.sample(range(count), rng.randint(0, 2)),
    )


WILD_BODIES = int(os.environ.get("TOPPLE_BODIES", 16))


# The listed seeds have hard flexion or heavy damping on weak edges, which is the hardest case.
@pytest.mark.parametrize(
    "seeds", [[44, 45, 61, 90, 141, 173, 197, 304], pytest.param(range(WILD_BODIES), marks=pytest.mark.heavy)]
)
def test_no_setting_gains_energy(make_scene, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        mesh, wild = random_body(rng)
        scene = make_scene([floor(), wild], meshes={"random": mesh}, substeps=rng.choice([1, 4, 8]))
        assert gain(scene, 90) < 0.01 * G, seed
        assert not events(scene, "unstable"), seed


def test_points_along_a_seam_act_as_one(make_scene):
    mesh = {"points": [[0, 0, 0], [0, -1, 0], [0, -1, 0], [0, -2, 0]], "lines": [[0, 1], [2, 3]]}
    scene = make_scene([soft({"type": "mesh", "mesh": "seam"}, pinned=[0])], meshes={"seam": mesh})
    end = points(scene, 300)
    assert (end[1] == end[2]).all()
    assert -2.3 < end[3, 1] < -2
    assert speed(after(scene, 1, "soft")) < 0.01


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"mass_map": [1, 2]}, ["mass_map", "2 weights", "9 points"]),
        ({"shear": {"damping": {"value": 1, "map": [1]}}}, ["shear.damping.map", "1 weights", "9 points"]),
        ({"tear_length": {"value": 2, "map": "worn"}}, ["tear_length.map", "worn"]),
        ({"rest_length": {"value": 2, "map": {"points": [9]}}}, ["rest_length.map", "no point 9"]),
        ({"rest": [[0, 0, 0]]}, ["rest", "1 points", "9"]),
        ({"tear_length": 0.5}, ["tear_length", "at least 1"]),
        ({"pressure": {"value": 1}}, ["pressure", "closed", "point 0 to point 3"]),
        ({"attach": [{"to": "soft", "points": [0]}]}, ["attach", "itself"]),
    ],
)
def test_parameters_that_do_not_fit_the_mesh_are_refused(make_scene, parameters, words):
    with refused("invalid_argument", *words):
        make_scene([sheet(3, **parameters)])


def test_a_limit_takes_no_base(make_scene):
    with refused("invalid_argument", "structural.elastic_limit.base"):
        make_scene([line(structural={"elastic_limit": {"value": 0.1, "map": [1, 0], "base": 0.5}})])


@pytest.mark.parametrize(("angular", "status"), [(0.1, "asleep"), (0, "simulated")])
def test_an_angular_threshold_of_0_keeps_points_awake(make_scene, angular, status):
    scene = make_scene([line(sleep={"angular": angular})], gravity=[0, 0, 0])
    assert set(after(scene, 130, "soft")["status"]) == {status}


def test_a_balloon_bursts_alike_at_any_step_rate(make_scene):
    balloon = globe(2, 0.2, mass=0.1, structural={"stiffness": 300}, pressure={"value": 3000}, tear_length=1.3)
    slow, fast = (span(points(make_scene([balloon], step_rate=rate), rate // 4)) for rate in (24, 240))
    assert slow == pytest.approx(fast, rel=0.05)


def test_a_sheet_rips_off_its_pins_alike_at_any_step_rate(make_scene):
    numbers = {"type": "fabric", "area_density": 1, "stretch": 200, "shear": 30}
    cloth = sheet(12, rotation={"degrees": [90, 0, 0]}, pinned=[0, 11], tear_length=1.12, material=numbers)
    for rate in (24, 240):
        scene = make_scene([cloth], step_rate=rate)
        scene.step(rate // 2)
        assert len(events(scene, "break")) == 4
