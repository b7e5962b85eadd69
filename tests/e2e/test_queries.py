"""query.ray, query.overlap and query.contacts."""

import numpy as np
import pytest
from bodies import G, about_z, ball, body, box, flat_mesh, floor, near, within

import topple

ROW = {"type": "grid", "count": [5, 1, 1], "spacing": [2, 1, 1]}
SPHERE = {"type": "sphere", "radius": 1.6}


def cast(scene, start, end, **filters):
    return scene.call("query.ray", rays=[{"from": start, "to": end}], **filters)["hits"][0]


def overlap(scene, shape, position, **arguments):
    return [(hit["object"], hit["element"]) for hit in scene.overlap(shape, position, **arguments)]


def contacts(scene, name):
    return scene.call("query.contacts", object=name)["contacts"]


@pytest.fixture
def row(make_scene):
    return make_scene(
        [
            floor(),
            box(position=(0, 0.5, 0), clones=ROW, layer="crates"),
            box("zone", (0, 0.5, 0), (3, 3, 3), mode="ghost"),
            ball("off", (0, 3, 0), enabled=False),
        ]
    )


def test_rays_give_the_first_hit_or_nil(row):
    ends = [([2, 5, 0], [2, -5, 0]), ([9, 0.5, 0], [-9, 0.5, 0]), ([0, 5, 0], [0, 1.1, 0]), ([1, 1, 1], [1, 1, 1])]
    down, along, short, empty = row.call("query.ray", rays=[{"from": a, "to": b} for a, b in ends])["hits"]
    assert down == {
        "object": "box",
        "element": 3,
        "point": within([2, 1, 0], 1e-5),
        "normal": within([0, 1, 0], 1e-5),
        "distance": within(4, 1e-5),
    }
    assert (along["element"], along["normal"], along["distance"]) == (4, near([1, 0, 0]), near(4.5))
    assert (short, empty) == (None, None)


def test_rays_look_past_what_is_filtered_and_what_they_start_in(row):
    ends = [9, 0.5, 0], [-9, 0.5, 0]
    assert cast(row, *ends, ignore=[["box", 4], ["box", 3]])["element"] == 2
    assert cast(row, *ends, ignore=["box"]) is None
    assert cast(row, [0, 5, 0], [0, -5, 0], layers=["default"])["object"] == "floor"
    assert cast(row, [0, 5, 0], [0, -5, 0], layers=["crates"])["object"] == "box"
    assert cast(row, [4, 0.5, 0], ends[1])["element"] == 3


def test_a_long_ray_hits_a_small_far_body_exactly(make_scene):
    scene = make_scene([floor(), ball(position=(10_000, 5, 0), radius=0.01, mode="static")])
    assert cast(scene, [-1e6, 5.006, 0], [1e6, 5.006, 0])["point"] == within([9999.992, 5.006, 0], 1e-6)
    assert cast(scene, [0, 1e6, 0], [4e6, -1e6, 0])["point"] == within([2e6, 0, 0], 1e-5)


def test_rays_hit_a_turned_mesh_from_both_sides(make_scene):
    sheet = body("sheet", {"type": "mesh", "mesh": "flat"}, (1, 0, 0), mode="static", rotation=about_z(90))
    scene = make_scene([sheet], meshes={"flat": flat_mesh(2, 0.5)})
    for side in (-1, 1):
        hit = cast(scene, [5 * side, 1, 1], [-5 * side, 1, 1])
        assert (hit["point"], hit["normal"]) == (near([1, 1, 1]), within([side, 0, 0], 1e-5))


def test_queries_follow_moving_and_placed_bodies_and_change_nothing(make_scene):
    objects = [floor(), ball(position=(0, 3, 0), clones=ROW, initial_velocity=[0, 0, 30])]
    scene, untouched = make_scene(objects), make_scene(objects)
    for step in range(20):
        for each in (scene, untouched):
            each.step(3)
            if step == 10:
                each["ball"].place(elements=[1], position=[50, 9, 0])
        for index, centre in enumerate(scene.state().objects["ball"]["position"]):
            assert cast(scene, (centre + np.array([0, 9, 0])).tolist(), centre.tolist())["element"] == index
            assert overlap(scene, {"type": "sphere", "radius": 0.1}, centre.tolist()) == [("ball", index)]
    assert scene.hash() == untouched.hash()


def test_overlap_uses_the_exact_shape_and_the_filters(row):
    assert overlap(row, SPHERE, [0, 1, 0]) == [("floor", 0), ("box", 1), ("box", 2), ("box", 3)]
    assert overlap(row, SPHERE, [0, 2, 0]) == [("box", 2)]
    assert overlap(row, SPHERE, [0, 1, 0], layers=["crates"], ignore=[["box", 2]]) == [("box", 1), ("box", 3)]
    rod = {"type": "capsule", "radius": 0.1, "length": 4}
    assert overlap(row, rod, [3, 0.5, 0], rotation=about_z(90)) == [("box", 3), ("box", 4)]
    assert overlap(row, {"type": "plane"}, [-3, 0, 0], rotation=about_z(-90)) == [("box", 0)]


def test_overlap_takes_a_mesh_of_the_scene(row):
    points = [[0, 0, 0], [3, 0, 0], [0, 1, 0], [0, 0, 1]]
    row.call("mesh.add", name="wedge", mesh={"points": points, "faces": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]})
    assert overlap(row, {"type": "mesh", "mesh": "wedge"}, [0, 0.5, 0]) == [("box", 2), ("box", 3)]
    with pytest.raises(topple.ToppleError, match=r'not_found.*"wedgy"'):
        overlap(row, {"type": "mesh", "mesh": "wedgy"}, [0, 0, 0])


@pytest.mark.parametrize("steps", [60, 200])
def test_contacts_carry_the_weight_awake_or_asleep(make_scene, steps):
    stack = [floor(), box("low", (0, 0.5, 0), mass=3), box("top", (0.2, 1.5, 0), mass=1)]
    scene = make_scene([*stack, box("beside", (-1.01, 0.5, 0))])
    scene.step(steps)
    ground, load = contacts(scene, "low")
    assert (ground["object"], ground["element"], ground["other"], ground["other_element"]) == ("low", 0, "floor", 0)
    assert (ground["force"], ground["normal"]) == (near(4 * G), near([0, 1, 0], 1e-3))
    assert (load["other"], load["force"], load["normal"]) == ("top", near(G), near([0, -1, 0], 1e-3))
    assert load["point"] == within([0.2, 1, 0], 0.02)
    assert [contact["other"] for contact in contacts(scene, "floor")] == ["low", "beside"]


def test_a_ghost_gives_what_is_inside_it(row):
    assert contacts(row, "zone") == [
        {"object": "zone", "element": 0, "other": "box", "other_element": index} for index in (1, 2, 3)
    ]
    row["zone"].set(position=[0, 9, 0])
    assert contacts(row, "zone") == contacts(row, "off") == []


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("query.ray", {"rays": [{"from": [0, 0, 0]}]}, r"rays\[0\].*to"),
        ("query.ray", {"rays": [], "ignore": ["bax"]}, r'ignore\[0\].*"bax"'),
        ("query.ray", {"rays": [], "ignore": [["box", 5]]}, "no element 5"),
        ("query.overlap", {"shape": {"type": "sphere", "radius": -1}, "position": [0, 0, 0]}, "radius"),
        ("query.overlap", {"shape": SPHERE}, "position"),
        ("query.contacts", {"object": "bax"}, '"bax"'),
    ],
)
def test_a_bad_query_is_refused(row, method, arguments, words):
    with pytest.raises(topple.ToppleError, match=words):
        row.call(method, **arguments)
