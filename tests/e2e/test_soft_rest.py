"""Soft bodies that fall on things, or start in them, stay whole and come to rest."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, ball, body, box, floor, keys, within
from soft import cube, points, sheet, soft, span


def triangles_of(side):
    corners = [z * side + x for z in range(side - 1) for x in range(side - 1)]
    return np.array([face for i in corners for face in ([i, i + side, i + side + 1], [i, i + side + 1, i + 1])])


def crossings(places, triangles):
    """How often an edge passes through a triangle."""
    edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    a, b, c = places[triangles.T]
    normals = np.cross(b - a, c - a)
    start, end = (places @ normals.T - (a * normals).sum(axis=1))[edges.T]
    edge, face = np.nonzero(start * end < 0)
    share = (start[edge, face] / (start[edge, face] - end[edge, face]))[:, None]
    at = places[edges[edge, 0]] * (1 - share) + places[edges[edge, 1]] * share
    inside = ~(triangles[face][:, :, None] == edges[edge][:, None, :]).any(axis=(1, 2))
    for first, second in ((a, b), (b, c), (c, a)):
        inside &= (np.cross((second - first)[face], at - first[face]) * normals[face]).sum(axis=1) > 0
    return int(inside.sum())


def radii(places):
    """They tell a shape, however it is turned."""
    return np.linalg.norm(places - places.mean(axis=0), axis=1)


def sleeps(scene, seconds):
    scene.step(60 * seconds)
    return set(scene["soft"].state()["status"]) == {"asleep"}


@pytest.mark.parametrize("material", [{"material": "cotton"}, {}], ids=["cotton", "default"])
def test_a_cloth_over_a_ball_falls_asleep(make_scene, material):
    globe = ball(position=[0, 0.25, 0], radius=0.25, mode="static")
    assert sleeps(make_scene([floor(), globe, sheet(16, position=[0, 0.55, 0], **material)]), 10)


@pytest.mark.heavy
def test_a_cloth_of_quads_that_crumples_never_crosses_itself(make_scene):
    cloth = sheet(12, 0.5, position=[0, 0.4, 0], rotation={"degrees": [80, 0, 10]}, material="cotton")
    scene = make_scene([floor(), cloth])
    assert [crossings(points(scene, 5), triangles_of(12)) for _ in range(20)] == [0] * 20
    assert sleeps(scene, 8)


@pytest.mark.heavy
def test_two_cloths_of_quads_over_a_box_never_cross(make_scene):
    table = box(position=[0, 0.25, 0], size=[0.5] * 3, mode="static")
    lower = sheet(12, position=[0, 0.55, 0], material="cotton")
    scene = make_scene([floor(), table, lower, lower | {"name": "upper", "position": [0.02, 0.6, 0]}])
    both = np.vstack([triangles_of(12), triangles_of(12) + 144])
    assert [crossings(np.vstack([points(scene, 5), points(scene, 0, "upper")]), both) for _ in range(16)] == [0] * 16


@pytest.mark.parametrize("speed", [15, 30])
def test_a_jelly_that_is_thrown_at_an_edge_of_a_mesh_floor_ends_whole_above_it(make_scene, speed):
    quad = {"points": [[-2, 0, -2], [-2, 0, 2], [2, 0, 2], [2, 0, -2]], "faces": [[0, 1, 2, 3]]}
    ground = body("ground", {"type": "mesh", "mesh": "quad"}, mode="static")
    jelly = cube(6, 0.1, position=[0, 0.5, 0], material="jelly", initial_velocity=[0, -speed, 0])
    scene = make_scene([ground, jelly], meshes={"quad": quad})
    start, places = points(scene), points(scene, 240)
    assert places[:, 1].min() > 0
    assert radii(places) == within(radii(start), 0.005)


@pytest.mark.parametrize("material", [{"material": "foam"}, {}], ids=["foam", "default"])
def test_a_closed_body_that_starts_half_in_a_box_rises_out_of_it_whole(make_scene, material):
    table = box(position=[0, 0.25, 0], size=[0.5] * 3, mode="static")
    scene = make_scene([table, cube(4, 0.3, position=[0.07, 0.5, 0.02], **material)])
    start = points(scene)
    assert points(scene, 90) == within(start + np.array([0, 0.153, 0]), 0.015)


@pytest.mark.parametrize(("width", "across"), [(0.2, 5), (0.05, 2), (0.5, 3)])
def test_a_ribbon_with_nothing_set_stretches_by_about_a_percent(make_scene, width, across):
    shape = {"type": "sheet", "size": [width, 2], "points": [across, 41]}
    ribbon = soft(shape, rotation={"degrees": [90, 0, 0]}, pinned=list(range(across)))
    assert 2.004 < span(points(make_scene([ribbon]), 180))[1] < 2.025


@pytest.mark.heavy
def test_three_cloths_do_not_sink_through_each_other_at_the_corners_of_a_box(make_scene):
    table = box(position=[0, 0.25, 0], size=[0.5] * 3, mode="static")
    cloths = [sheet(20, name=f"c{i}", position=[0.02 * i, 0.55 + 0.04 * i, 0], material="cotton") for i in range(3)]
    scene = make_scene([floor(), table, *cloths])
    scene.step(28)
    places = np.vstack([points(scene, 0, f"c{i}") for i in range(3)])
    assert crossings(places, np.vstack([triangles_of(20) + 400 * i for i in range(3)])) == 0


def test_a_foam_that_is_pressed_flat_springs_back(make_scene):
    heights = keys((0, [0, 0.3, 0]), (0.5, [0, 0.06, 0]), (1, [0, 0.06, 0]), (1.5, [0, 0.6, 0]))
    press = box(size=[1, 0.1, 1], mode="animated", keys={"position": heights})
    scene = make_scene([floor(), press, cube(4, 0.2, position=[0, 0.11, 0], material="foam")])
    start = points(scene)
    assert span(points(scene, 55))[0] > 0.15
    assert radii(points(scene, 125)) == within(radii(start), 0.002)


@pytest.mark.parametrize("material", [{"material": "cotton"}, {}], ids=["cotton", "default"])
def test_an_exactly_upright_cloth_falls_over(make_scene, material):
    places = [[0, i // 10 * 0.1, i % 10 * 0.1] for i in range(100)]
    wall = {"points": places, "faces": triangles_of(10).tolist()}
    cloth = soft({"type": "mesh", "mesh": "wall"}, [0, 0.02, 0], **material)
    assert span(points(make_scene([floor(), cloth], meshes={"wall": wall}), 150))[1] < 0.2


def test_a_cloth_that_is_wrung_and_let_go_does_not_cross_itself(make_scene):
    turns = [{"time": i / 8, "value": {"degrees": [90 * i, 0, 0]}} for i in range(9)]
    hand = ball("hand", [2, 0, 0], 0.01, mode="animated", keys={"rotation": turns})
    cloth = soft({"type": "sheet", "size": [0.6, 0.35], "points": 12}, material="denim", pinned=list(range(0, 144, 12)))
    scene = make_scene([hand, {**cloth, "attach": [{"to": "hand", "points": list(range(11, 144, 12))}]}], **WEIGHTLESS)
    assert crossings(points(scene, 62), triangles_of(12)) == 0
    scene["soft"].set(attach=[], pinned=[])
    assert crossings(points(scene, 2), triangles_of(12)) == 0
