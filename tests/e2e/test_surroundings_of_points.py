"""Fields, wind, fluids and queries on soft bodies, chains and particles."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, after, box, floor, near, within

WATER = {"name": "water", "type": "fluid", "size": [20, 20]}
ROW = [[0, 0.1, 0], [1, 0.1, 0], [2, 0.1, 0]]


def grains(positions, **parameters):
    shape = {"count": len(positions), "radius": 0.1, "place": {"positions": positions}}
    return {"name": "grains", "type": "particles", **shape, **parameters}


def rope(**parameters):
    shape = {"count": 11, "link_length": 0.2, "radius": 0.02, "direction": [0, -1, 0]}
    return {"name": "rope", "type": "chain", "position": [0, 3, 0], **shape, **parameters}


def wind(**parameters):
    return {"name": "wind", "type": "field", "kind": "wind", **parameters}


def cast(scene, start, end, **filters):
    return scene.call("query.ray", rays=[{"from": start, "to": end}], **filters)["hits"][0]


def test_a_free_particle_reaches_the_wind(make_scene):
    scene = make_scene([grains([[0, 0, 0]]), wind(velocity=[3, 0, 1], drag=2)], **WEIGHTLESS)
    assert after(scene, 30, "grains")["velocity"][0] == near(np.array([3, 0, 1]) * (1 - math.exp(-1)), 1e-4)
    assert after(scene, 300, "grains")["velocity"][0] == within([3, 0, 1], 0.01)


def test_a_field_wakes_sleeping_particles_and_takes_only_those_named(make_scene):
    scene = make_scene([floor(), grains(ROW)])
    assert set(after(scene, 180, "grains")["status"]) == {"asleep"}
    scene.add({"name": "lift", "type": "field", "strength": 11.81, "affects": [["grains", 1]]})
    assert after(scene, 60, "grains")["position"][:, 1] == near([0.1, 1.1, 0.1])


def test_a_chain_leans_as_far_as_the_wind_drags_it(make_scene):
    links = after(make_scene([rope(), wind(velocity=[9.81 / 4, 0, 0], drag=2)]), 600, "rope")["position"]
    assert links[-1][0] / (3 - links[-1][1]) == near(0.5)


def test_a_particle_of_half_the_density_floats_half_under(make_scene):
    scene = make_scene([WATER, grains([[0, -1, 0]], mass=500 * 4 / 3 * math.pi * 0.1**3)], allow_sleep=False)
    assert after(scene, 600, "grains")["position"][0][1] == within(0, 0.002)


@pytest.mark.parametrize("accurate", [False, True])
@pytest.mark.parametrize(("density", "height"), [(500, -1), (2000, -5)])
def test_a_chain_under_water_stands_up_if_it_is_light_and_hangs_if_not(make_scene, accurate, density, height):
    mass = density * 4 / 3 * math.pi * 0.05**3
    chain = rope(position=[0, -3, 0], direction=[1, 0, 0], radius=0.05, link_mass=mass, accurate=accurate)
    scene = make_scene([{**WATER, "depth": 10}, chain])
    assert after(scene, 900, "rope")["position"][-1] == within([0, height, 0], 0.05)


def test_the_rest_of_a_light_chain_floats_half_under_and_trails_with_the_flow(make_scene):
    chain = rope(position=[0, 0.3, 0], count=21, radius=0.05, link_mass=500 * 4 / 3 * math.pi * 0.05**3)
    links = after(make_scene([{**WATER, "flow": [0, 0, 1]}, {**chain, "direction": [1, -0.2, 0]}]), 1500, "rope")[
        "position"
    ]
    assert links[12:, 1] == within([0] * 9, 0.005)
    assert links[-1] == within([0, 0, 3.95], 0.1)


def test_queries_find_particles(make_scene):
    scene = make_scene([floor(), grains(ROW), box("zone", (2, 0, 0), mode="ghost")])
    scene.step(10)
    hit = cast(scene, [1, 2, 0], [1, -2, 0])
    assert (hit["object"], hit["element"], hit["point"]) == ("grains", 1, within([1, 0.2, 0], 0.002))
    assert cast(scene, [1, 2, 0], [1, -2, 0], ignore=[["grains", 1]])["object"] == "floor"
    found = scene.overlap({"type": "sphere", "radius": 0.45}, [0.5, 0.1, 0], ignore=["floor"])
    assert [each["element"] for each in found] == [0, 1]
    assert [each["other_element"] for each in scene["zone"].contacts()] == [2]
    assert [each["other_element"] for each in scene["floor"].contacts()] == [0, 1, 2]
    touch = scene["grains"].contacts()[2]
    assert (touch["other"], touch["point"], touch["normal"]) == ("floor", near([2, 0, 0], 1e-3), near([0, 1, 0], 1e-3))


def test_a_ray_hits_a_chain_between_its_links(make_scene):
    hit = cast(make_scene([rope()]), [1, 2.45, 0], [-1, 2.45, 0])
    assert (hit["object"], hit["element"], hit["distance"]) == ("rope", 3, within(0.98, 1e-4))


def sheet(**parameters):
    shape = {"type": "sheet", "size": [1.5, 1], "points": [16, 11]}
    return {"name": "sheet", "type": "soft", "shape": shape, "mass": 0.2, **parameters}


def test_a_ray_hits_a_sheet_between_its_points(make_scene):
    hit = cast(make_scene([sheet()]), [-0.63, 1, -0.48], [-0.63, -1, -0.48])
    assert (hit["element"], hit["distance"], hit["normal"]) == (1, near(1), near([0, 1, 0], 1e-6))


def test_a_flag_flutters(make_scene):
    flag = sheet(rotation={"degrees": [90, 0, 0]}, pinned=list(range(0, 176, 16)))
    scene = make_scene([flag, wind(velocity=[10, 0, 0], turbulence={"strength": 0.2})])
    scene.step(180)
    tips = np.array([after(scene, 2, "sheet")["position"][5 * 16 + 15] for _ in range(120)])
    assert tips[:, 0].mean() > 0.4
    assert 0.03 < tips[:, 2].std() < 0.6
    assert np.count_nonzero(np.diff(np.sign(tips[:, 2] - tips[:, 2].mean()))) >= 4


@pytest.mark.parametrize("lift", [0, 1])
def test_faces_get_drag_and_lift_by_their_area_and_angle(make_scene, lift):
    plate = sheet(rotation={"degrees": [0, 0, -30]}, mass=3)
    scene = make_scene([plate, wind(velocity=[10, 0, 0], drag=0.1, lift=lift)], **WEIGHTLESS)
    pressure = 0.5 * 1.2 * 1.5 * 100 / 3
    expected = [0.1 * 10 + 0.1 * pressure * 0.25, lift * pressure * 0.5 * math.sqrt(0.75), 0]
    assert after(scene, 1, "sheet")["velocity"].mean(axis=0) * 60 == pytest.approx(expected, rel=0.06, abs=1e-3)


def test_a_closed_soft_body_floats_at_its_draught(make_scene):
    shape = {"type": "box", "size": [2, 0.4, 2], "segments": [4, 2, 4]}
    raft = {"name": "raft", "type": "soft", "shape": shape, "mass": 400, "position": [0, 0.3, 0]}
    stiff = {"shape_conservation": {"stiffness": 1e5}, "rotation": {"degrees": [0, 0, 10]}}
    heights = after(make_scene([WATER, {**raft, **stiff}], allow_sleep=False), 600, "raft")["position"][:, 1]
    assert (heights.min(), heights.max()) == (within(-0.1, 0.01), within(0.3, 0.01))
