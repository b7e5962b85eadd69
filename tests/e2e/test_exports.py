"""Exports, read back by other people's code."""

import csv
import io
import struct

import numpy as np
import pytest
from bodies import ball, body, box, floor, near, rotate, within
from models import block, mesh_shape

STEPS = 60
NAME = '=1+1, "箱"'
SWELLING = {"points": [{"time": 0, "value": block()["points"]}, {"time": 1, "value": block(size=[3, 1, 1])["points"]}]}
OBJECTS = [
    floor(),
    box(NAME, [0, 2, 0], color=[1, 0.5, 0], initial_angular_velocity=[3, 9, 1]),
    ball("balls", [4, 1, 0], clones={"type": "radial", "count": 3, "radius": 1}, bounce=0.5),
    box("shards", [-4, 1, 0], pieces={"from": "voronoi", "count": 4}),
    body("swelling", mesh_shape("block"), [0, 1, 5], mode="animated", keys=SWELLING),
]


@pytest.fixture
def baked(make_scene):
    """A scene to which `late` is added half-way."""
    scene = make_scene(OBJECTS, meshes={"block": block()})
    scene.step(STEPS // 2)
    scene.add(ball("late", [0, 3, -5]))
    scene.bake(STEPS)
    return scene


@pytest.mark.parametrize("fps", [60, 25])
def test_a_glb_is_valid_and_plays_back_the_poses(baked, play, fps):
    steps = [0, 12, 48, 60]
    for step, nodes in zip(steps, play(baked.export("glb", fps=fps), *(step / 60 for step in steps))):
        state = baked.cache_state(step).objects
        for name, node, element in [(NAME, NAME, 0), ("balls", "balls_2", 2), ("shards", "shards_3", 3)]:
            assert nodes[node]["position"] == within(state[name]["position"][element], 1e-5)
            assert abs(state[name]["rotation"][element] @ nodes[node]["rotation"]) == within(1, 1e-6)
        assert nodes[NAME]["color"] == within([1, 0.5, 0], 1e-3)
        assert nodes["late"]["scale"] == (step > STEPS // 2)
        assert np.max(nodes["swelling"]["points"], axis=0) == within([0.5 + step / 60, 0.5, 0.5], 1e-5)


def test_a_soft_body_becomes_morph_targets(make_scene, play):
    sheet = {
        "name": "sheet",
        "type": "soft",
        "shape": {"type": "sheet", "size": [1, 1], "points": [4, 4]},
        "pinned": [0],
    }
    scene = make_scene([sheet, {"name": "rope", "type": "soft", "shape": {"type": "line", "length": 1, "points": 5}}])
    scene.bake(20)
    [nodes] = play(scene.export("glb"), 0.25)
    assert np.array(nodes["sheet"]["points"]) == within(scene.cache_state(15).objects["sheet"]["position"], 0.005)


def test_a_glb_of_an_empty_scene_is_valid(make_scene, play):
    scene = make_scene()
    scene.bake(1)
    assert len(play(scene.export("glb"), 0)[0]) == 1


def test_a_pc2_holds_every_point_in_the_world(baked):
    data = baked.export("pc2", objects=[NAME], fps=30)
    assert struct.unpack("<12siiffi", data[:32]) == (b"POINTCACHE2\0", 1, 8, 0, 1, 31)
    state = baked.cache_state(20).objects[NAME]
    corners = [
        state["position"][0] + rotate(state["rotation"][0], point)
        for point in baked[NAME].geometry()["meshes"][0]["points"]
    ]
    assert np.frombuffer(data[32:], "<f4").reshape(31, 8, 3)[10] == within(corners, 1e-5)


def test_a_pc2_of_a_soft_body_keeps_the_files_point_order_with_seams_and_unused_points(make_scene):
    text = b"v 0 2 0\nv 9 9 9\nv 1 2 0\nv 1 2 1\nv 0 2 1\nv 1 2 0\nv 2 2 0\nf 5 4 3 1\nf 4 7 6\n"
    cloth = body("cloth", {"type": "mesh", "mesh": "cloth"}, type="soft", pinned=[0, 4])
    scene = make_scene([cloth], meshes={"cloth": {"file": "cloth.obj"}}, files={"cloth.obj": text})
    scene.bake(20)
    frames = np.frombuffer(scene.export("pc2", objects=["cloth"], fps=60)[32:], "<f4").reshape(21, 7, 3)
    assert frames[0] == within([list(map(float, row.split()[1:])) for row in text.splitlines()[:7]], 1e-6)
    assert frames[20] == within(scene.cache_state(20).objects["cloth"]["position"], 1e-5)
    assert frames[20, 6, 1] < 1.6
    assert (frames[:, 2] == frames[:, 5]).all()


def test_a_csv_has_a_row_for_each_element_that_exists(baked):
    rows = list(csv.DictReader(io.StringIO(baked.export("csv", objects=[NAME, "late"], fps=120).decode())))
    spinning = [row for row in rows if row["object"] == "'" + NAME]
    assert (len(spinning), len(rows)) == (121, pytest.approx(181, abs=1))
    between = sum(baked.cache_state(step).objects[NAME]["position"][0, 1] for step in (10, 11)) / 2
    assert [float(spinning[21][key]) for key in ("time", "y", "vy")] == within([0.175, between, -9.81 * 0.175], 1e-5)
    assert float(spinning[0]["wy"]) == near(9)
