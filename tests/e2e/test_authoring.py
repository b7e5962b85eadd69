"""What an editor needs of the daemon: renaming, edits of one number, parts of the document, and edits that are kept."""

import contextlib
import json
import os
import random

import numpy as np
import pytest
from bodies import ball, box, floor
from inventor import MESHES, Inventor
from players import ACTIONS, enter
from support import edit, events, names, refused, rule

import topple

EXAMPLES = ["demolition", "flag", "wrecking_ball", "cart", "tripwire", "sweets", "cape", "lift"]


def written(scene, name):
    return next(each for each in scene.get()["objects"] if each["name"] == name)


def poses(scene):
    state = scene.state()
    return [
        np.array([channels.get("position", []), channels.get("velocity", [])]) for channels in state.objects.values()
    ]


def assert_alike(scene, other):
    for ours, theirs in zip(poses(scene), poses(other), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def batch(scene, calls, **arguments):
    return scene.client.call("scene.batch", scene=scene.name, calls=calls, **arguments)


def rename_all(scene):
    batch(scene, [edit("object.rename", object=name, to=f"new {name}") for name in names(scene)])


@pytest.mark.heavy
@pytest.mark.parametrize("example", EXAMPLES)
def test_renaming_everything_changes_no_motion(make_scene, root, example):
    document = json.loads((root / "examples" / f"{example}.json").read_text())
    scene, other = make_scene([]), make_scene([])
    for each in (scene, other):
        each.create(document, replace=True)
        each.step(5)
    old = names(scene)
    rename_all(scene)
    assert names(scene) == [f"new {name}" for name in old]
    for each in (scene, other):
        each.step(10)
    assert_alike(scene, other)
    scene.create(scene.get(), replace=True)
    scene.step(15)
    assert_alike(scene, other)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TOPPLE_RENAMES", 4))))
def test_a_random_scene_goes_on_alike_under_other_names(client, make_scene, seed):
    inventor = Inventor(client.call("server.describe"), random.Random(seed))
    scene = make_scene([floor()], meshes=MESHES)
    for _ in range(12):
        with contextlib.suppress(topple.ToppleError):
            batch(scene, [inventor.addition()])
        inventor.objects = {each["name"]: each["type"] for each in scene.objects()}
    scene.step(4)
    other = scene.fork("other")
    rename_all(scene)
    copy = scene.fork("copy")
    for each in (scene, other, copy):
        each.step(6)
    assert_alike(scene, other)
    assert copy.hash() == scene.hash()


def test_random_choices_follow_the_seed_name(make_scene):
    grains = {"name": "grains", "type": "particles", "count": 30, "position": [5, 1, 0]}
    spray = ball("spray", position=(-5, 1, 0), clones={"type": "emitter", "count": 3, "rate": 60, "spin": 3})
    gusts = {"name": "gusts", "type": "field", "kind": "turbulence", "strength": 9}
    objects = [box("wall", pieces={"from": "voronoi", "count": 6}), grains, spray, gusts]
    scene, other = make_scene(objects), make_scene(objects)
    rename_all(scene)
    scene.reset()
    for each in (scene, other):
        each.step(6)
    assert_alike(scene, other)
    scene["new wall"].set(seed_name=None)
    assert scene["new wall"].geometry()["meshes"] != other["wall"].geometry()["meshes"]


def test_a_rename_reaches_all_that_names_the_object(make_scene):
    push = edit("object.push", object="ball", impulse=[0, 0, 1e4])
    tie = edit("object.add", objects=[{"name": "tie", "type": "joint", "a": ["ball", 0], "user": {"object": "ball"}}])
    scene = make_scene(
        [
            ball(layer="ball"),
            box(position=(9, 0, 0), hierarchy=["ball"]),
            {"name": "wind", "type": "field", "affects": ["box", ["ball", 0]]},
            rule({"time": 0.05}, push),
            rule({"event": "sleep", "object": "ball"}, tie, name="later"),
        ]
    )
    handle = scene["ball"]
    handle.rename("stone")
    assert handle.get()["parameters"]["layer"] == "ball"
    assert written(scene, "box")["hierarchy"] == ["stone"]
    assert written(scene, "wind")["affects"] == ["box", ["stone", 0]]
    later = written(scene, "later")
    assert later["when"]["object"] == "stone"
    added = later["do"][0]["arguments"]["objects"][0]
    assert added["a"] == ["stone", 0] and added["user"] == {"object": "ball"}
    scene.step(6)
    assert "error" not in events(scene, "rule")[0] and handle.state()["velocity"][0][2] > 1
    handle.rename("ball")
    assert "seed_name" not in written(scene, "ball")


def test_a_rename_is_all_or_none_and_is_replayed(make_scene):
    scene = make_scene([ball(), box(position=(3, 0, 0)), {"name": "rod", "type": "joint", "a": "ball", "b": "box"}])
    with refused("already_exists", '"box"'):
        scene["ball"].rename("box")
    with refused("not_found", "bal"):
        scene["bal"].rename("x")
    swap = [edit("object.rename", object=a, to=b) for a, b in [("ball", "t"), ("box", "ball"), ("t", "box")]]
    with refused("not_found"):
        batch(scene, [*swap, edit("object.add", objects=[ball("t")]), edit("object.remove", object="nothing")])
    assert names(scene) == ["ball", "box", "rod"] and scene["box"].get()["parameters"]["shape"]["type"] == "box"
    scene.step(3)
    batch(scene, [*swap, edit("object.push", object="box", impulse=[0, 99, 0])])
    assert names(scene) == ["box", "ball", "rod"] and written(scene, "rod")["a"] == "box"
    scene.step(3)
    end = scene.hash()
    scene.seek(1)
    assert names(scene) == ["ball", "box", "rod"]
    scene.step(5)
    assert scene.hash() == end
    scene.restore(scene.save(), replace=True)
    assert scene.hash() == end


def test_a_bake_has_one_track_under_the_last_name(make_scene):
    scene = make_scene([ball(), box(position=(3, 0, 0))])
    scene.step(2)
    scene["ball"].rename("stone")
    scene.bake(4)
    rows = [line.split(",") for line in scene.export("csv").decode().splitlines()[1:]]
    assert [row[2] for row in rows] == ["stone", "box"] * 5


def test_a_rule_cannot_rename(make_scene):
    scene = make_scene([ball(), rule({"time": 0}, edit("object.rename", object="ball", to="x"))])
    scene.step()
    assert "only a client" in events(scene, "rule")[0]["error"] and "ball" in names(scene)


def test_one_number_of_a_vector_is_set(make_scene):
    scene = make_scene([{"name": "box", "position": [1, 2, 3], "scale": 2, "shape": {"type": "box"}}])
    scene["box"].set(position={"y": 9}, scale={"z": 3}, shape={"size": {"x": 4}}, rotation={"degrees": {"x": 10}})
    scene["box"].set(rotation={"degrees": {"z": 30}})
    now = written(scene, "box")
    assert (now["position"], now["scale"], now["shape"]["size"]) == ([1, 9, 3], [2, 2, 3], [4, 1, 1])
    assert now["rotation"] == {"degrees": [10, 0, 30]}
    for wrong in ({"w": 1}, {"x": "far"}, {}):
        with refused("invalid_argument", "position"):
            scene["box"].set(position=wrong)
    scene["box"].set(rotation=[0, 1, 0, 0])
    with refused("invalid_argument", "rotation"):
        scene["box"].set(rotation={"degrees": {"x": 1}})


def test_part_of_the_document(client, make_scene):
    scene = make_scene([floor(), ball(), box()])
    scene.add_mesh("shard", {"points": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "faces": [[0, 1, 2]]})
    part = client.call("scene.get", scene=scene.name, objects=["box", "nothing"])
    assert part["document"]["objects"] == [written(scene, "box")] and part["mesh_names"] == ["shard"]
    assert part["document"]["settings"] == scene.get()["settings"] and "meshes" not in part["document"]


def test_a_seek_takes_kept_edits_back_with_it(make_scene):
    scene = make_scene([ball()])
    scene.step(10)
    kept = [edit("object.set", object="ball", parameters={"mass": 7})]
    kept.append(edit("object.add", objects=[box(position=[5, 0, 0])]))
    with refused("invalid_argument", "keep"):
        batch(scene, kept, keep=True, at=11)
    batch(scene, kept, keep=True)
    scene["ball"].push(impulse=[70, 0, 0])
    scene.step(10)
    assert "dropped_calls" not in scene.seek(15)
    assert scene.seek(5)["dropped_calls"] == 1
    assert names(scene) == ["ball", "box"]
    scene.step(10)
    assert scene["ball"].state()["velocity"][0][0] == 0
    scene.seek(0)
    assert "dropped_calls" not in scene.reset()
    assert names(scene) == ["ball", "box"] and written(scene, "ball")["mass"] == 7


def test_a_seek_to_before_a_kept_edit_shows_the_document_from_the_start(make_scene):
    scene = make_scene([floor()])
    scene.add(ball())
    scene.step(3)
    batch(scene, [edit("object.set", object="ball", parameters={"position": [0, 3, 0]})], keep=True)
    scene.step(17)
    scene.add(box(position=[5, 2, 0]))
    batch(scene, [edit("object.set", object="box", parameters={"initial_velocity": [2, 0, 0]})], keep=True)
    scene.step(10)
    typed = scene.get()
    assert "started_over" not in scene.seek(25)
    assert scene.seek(10) == {"step": 10, "started_over": True}
    fresh = make_scene(typed["objects"])
    for step in (10, 40, 2, 25):
        assert scene.seek(step) == fresh.seek(step) == {"step": step}
        assert scene.hash() == fresh.hash() and scene.get() == typed


@pytest.mark.parametrize("pushed_at", [0, 3])
def test_a_seek_to_before_a_kept_edit_keeps_what_was_done_earlier(make_scene, pushed_at):
    scene = make_scene([ball(mass=1)])
    scene.seek(pushed_at)
    scene["ball"].push(impulse=[2, 0, 0])
    scene.seek(10)
    batch(scene, [edit("object.set", object="ball", parameters={"bounce": 0.9})], keep=True)
    assert scene.seek(5) == {"step": 5}
    assert scene["ball"].state()["velocity"][0][0] > 1.9 and written(scene, "ball")["bounce"] == 0.9


@pytest.mark.parametrize("is_awaited", [False, True])
def test_a_guest_is_part_of_the_run_only_if_a_rule_awaits_one(daemon, make_scene, is_awaited):
    greeting = rule({"event": "join"}, edit("object.add", objects=[box(position=[5, 0, 0])]))
    scene = make_scene([ball(), *[greeting] * is_awaited])
    scene.step(3)
    enter(daemon, scene, "ann", role="editor", actions=ACTIONS).step(7)
    assert [each["step"] for each in events(scene, "join")] == [3]
    batch(scene, [edit("object.set", object="ball", parameters={"mass": 7})], keep=True)
    assert ("started_over" in scene.seek(5)) != is_awaited


def test_a_joint_of_a_kept_edit_ties_its_elements_as_they_start(make_scene):
    rod = {"name": "rod", "type": "joint", "a": "box", "b": "ball", "position": [1, 0, 0]}
    scene = make_scene([box(position=[0, 0, 0]), ball(position=[2, 0, 0], initial_velocity=[4, 0, 0])])
    scene.step(30)
    batch(scene, [edit("object.add", objects=[rod])], keep=True)
    assert written(scene, "rod") == rod
    scene["rod"].set(position=[3, 0, 0])
    assert "hold" in written(scene, "rod")
    batch(scene, [edit("object.set", object="rod", parameters={"position": [1, 0, 0]})], keep=True)
    assert written(scene, "rod") == rod
    scene.step(10)
    expected = scene.hash()
    scene.seek(35)
    scene.step(5)
    assert scene.hash() == expected


def test_a_kept_edit_that_has_nothing_to_act_on_is_a_warning(make_scene):
    scene = make_scene([ball()])
    scene["ball"].push(impulse=[1, 0, 0])
    scene.step(10)
    scene.add(box())
    batch(scene, [edit("object.remove", object="box")], keep=True)
    scene.step()
    assert "could not be kept" in scene.seek(5)["warnings"][0]
    scene.step(6)
    assert names(scene) == ["ball"]


def test_objects_come_back_to_their_old_places(client, make_scene):
    pile = [box(name=f"box {i}", position=[0.3 * (i % 2), 0.6 + 1.1 * i, 0.1 * i]) for i in range(4)]
    spawner = rule({"time": 0}, edit("object.add", objects=[ball(position=[9, 1, 0])]))
    scene, other = make_scene([floor(), *pile, spawner]), make_scene([floor(), *pile, spawner])
    gone = ["box 0", "box 2"]
    places = client.call("scene.get", scene=scene.name, objects=gone)["places"]
    assert places == [1, 3]
    for name in gone:
        scene[name].remove()
    scene.step(3)
    with refused("invalid_argument", "places", "2, not 1"):
        scene.add(pile[2], pile[0], places=[3])
    scene.add(pile[2], pile[0], places=places[::-1])
    scene.step(2)
    assert names(scene) == ["floor", *(each["name"] for each in pile), spawner["name"], "ball"]
    assert client.call("scene.get", scene=scene.name, objects=gone)["places"] == places
    data = client.call("scene.save", scene=scene.name)["data"]
    client.call("scene.restore", scene=f"{scene.name} restored", data=data)
    copies = [scene.fork(f"{scene.name} fork"), client.scene(f"{scene.name} restored")]
    scene.seek(4)
    other.step(90)
    for each in (scene, *copies):
        assert each.get() == other.get()
        each.reset()
        each.step(90)
        assert each.hash() == other.hash()


def test_places_are_those_that_the_whole_batch_leaves(make_scene):
    a, b, c, d, e, f, g = (ball(name, (3 * i, 0, 0)) for i, name in enumerate("abcdefg"))
    scene = make_scene([a, b])
    calls = [edit("object.add", objects=[c, d], places=[99, 1]), edit("object.add", objects=[e])]
    batch(scene, [*calls, edit("object.remove", object="a")])
    assert names(scene) == list("bdec")
    scene.add(f)
    with refused("not_found"):
        batch(scene, [edit("object.add", objects=[g], places=[0]), edit("object.remove", object="a")])
    assert names(scene) == list("bdecf")
    scene.add(g, places=[0])
    scene.add(a)
    scene.reset()
    assert names(scene) == list("gbdecfa")
