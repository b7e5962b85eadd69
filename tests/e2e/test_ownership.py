"""What goes with a connection: transient objects and grabs."""

import json

import pytest
from bodies import WEIGHTLESS, after, ball, within
from support import edit, eventually, names, refused, rule


def is_falling(scene):
    before = scene["ball"].state()["velocity"][0][1]
    return after(scene, 6, "ball")["velocity"][0][1] - before == pytest.approx(-0.981, rel=0.01)


def grab(scene):
    scene["ball"].grab(point=[0, 0, 0], target=[0, 2, 0])
    scene.step(120)
    assert not is_falling(scene)


def test_transient_objects_go_with_their_connection(make_scene, daemon):
    scene, guest, other = make_scene([ball("kept")]), daemon.connect(), daemon.connect()
    guest.scene(scene.name).add(ball("a"), transient=True)
    guest.scene(scene.name).call("scene.batch", calls=[edit("object.add", objects=[ball("b")], transient=True)])
    guest.scene(scene.name).add(ball("lasting"))
    other.scene(scene.name).add(ball("c"), transient=True)
    scene.add(rule({"event": "sleep", "object": "a"}))
    scene["a"].set(friction=0)
    scene.reset()
    scene["b"].remove()
    scene.add(ball("b"))
    guest.close()
    eventually(lambda: "a" not in names(scene))
    assert names(scene) == ["kept", "lasting", "c", "rule", "b"]
    assert scene.get()["objects"][3] == {**rule({"event": "sleep"}), "armed": False}


def test_what_names_a_transient_object_loses_only_the_name(make_scene, daemon):
    scene, guest = make_scene([ball("kept", (9, 0, 0))]), daemon.connect()
    guest.scene(scene.name).add(ball("t"), transient=True)
    ties = [{"to": "t", "points": [0]}, {"to": "kept", "points": [1]}]
    lasting = [
        {"name": "wind", "type": "field", "affects": ["kept", ["t", 0]]},
        {"name": "only", "type": "field", "affects": ["t"]},
        {"name": "cloth", "type": "soft", "shape": {"type": "sheet"}, "attach": ties},
        {"name": "rope", "type": "chain", "start": {"to": "t", "point": [0, 1, 0]}, "end": {"to": "kept"}},
        ball("sensor", mode="ghost", carried_by="t"),
    ]
    scene.add(*lasting, {"name": "joint", "type": "joint", "kind": "fixed", "a": "t"})
    scene.step(3)
    guest.close()
    eventually(lambda: "t" not in names(scene))
    lasting[0]["affects"], lasting[1]["affects"], lasting[2]["attach"] = ["kept"], [], ties[1:]
    del lasting[3]["start"], lasting[4]["carried_by"]
    assert json.dumps(scene.get()["objects"][1:], sort_keys=True) == json.dumps(lasting, sort_keys=True)
    scene.step(3)
    end = scene.hash()
    scene.seek(1), scene.step(5)
    assert scene.hash() == end


def test_history_shows_transient_objects_but_cannot_keep_them(make_scene, daemon):
    scene, guest = make_scene(**WEIGHTLESS), daemon.connect()
    guest.scene(scene.name).add(ball(), transient=True)
    scene.step(10)
    guest.close()
    eventually(lambda: not names(scene))
    scene.seek(5)
    assert names(scene) == ["ball"]
    scene.set(substeps=2)
    scene.step()
    assert names(scene) == []


@pytest.mark.parametrize("ending", ["edit", "seek"])
def test_what_was_left_behind_goes_with_the_calls_ahead_and_a_restart_changes_nothing(start_daemon, tmp_path, ending):
    daemon = start_daemon("--data", tmp_path)
    client, guest = daemon.connect(), daemon.connect()
    scene = client.scene("a")
    scene.create({"objects": [ball("kept", (9, 0, 0))]})
    guest.scene("a").add(ball(), transient=True)
    scene.step(10), scene.set(substeps=3), scene.seek(5)
    guest.close()
    eventually(lambda: client.call("server.stats")["connections"] == 1)
    assert names(scene) == ["kept", "ball"]
    scene.set(substeps=2) if ending == "edit" else scene.seek(12)
    assert names(scene) == ["kept"]
    before = scene.get(), scene.hash()
    daemon.kill()
    scene = start_daemon("--data", tmp_path).connect().scene("a")
    assert (scene.get(), scene.hash()) == before


def test_copies_of_transient_objects_belong_to_whoever_made_the_copy(make_scene, client, daemon):
    scene, guest = make_scene(), daemon.connect()
    scene.add(ball(), transient=True)
    guest.scene(scene.name).fork("fork")
    guest.scene("restored").restore(scene.save())
    copies = client.scene("fork"), client.scene("restored")
    assert [names(copy) for copy in copies] == [["ball"]] * 2
    guest.close()
    eventually(lambda: not any(names(copy) for copy in copies))
    assert names(scene) == ["ball"]


def test_a_grab_follows_its_target_until_released(make_scene):
    scene = make_scene([ball()])
    with refused("invalid_argument", "nothing is grabbed"):
        scene["ball"].grab(target=[0, 0, 0])
    grab(scene)
    scene.call("object.grab", target=[3, 2, 0])
    assert after(scene, 120, "ball")["position"][0] == within([3, 2, 0], 0.1)
    scene["ball"].release()
    assert is_falling(scene)


def test_a_grab_ends_with_its_connection(make_scene, daemon):
    scene, guest = make_scene([ball()]), daemon.connect()
    grab(guest.scene(scene.name))
    scene["ball"].release()
    assert not is_falling(scene)
    guest.close()
    eventually(lambda: is_falling(scene))


def test_a_grab_ends_at_a_fork_a_restore_and_a_reset(make_scene, client):
    scene = make_scene([ball()])
    grab(scene)
    client.scene("restored").restore(scene.save())
    assert is_falling(client.scene("restored"))
    assert is_falling(scene.fork("fork"))
    assert not is_falling(scene)
    scene.reset()
    assert is_falling(scene)


def test_a_seek_replays_a_grab_as_far_as_it_went(make_scene):
    scene = make_scene([ball()])
    grab(scene)
    end = scene.call("scene.hash")
    scene.seek(50)
    with refused("invalid_argument", "nothing is grabbed"):
        scene["ball"].grab(target=[0, 0, 0])
    scene.step(end["step"] - 50)
    assert scene.hash() == end["hash"]
    assert is_falling(scene)
    scene.seek(50)
    scene.set(substeps=2)
    assert is_falling(scene)


def test_a_seek_that_fails_leaves_a_grab_holding(make_scene, client):
    scene = make_scene([ball()])
    grab(scene)
    seek = client.send("scene.seek", scene=scene.name, step=10**12)
    scene.call("scene.cancel")
    with refused("cancelled", "interrupted at step"):
        seek.result()
    scene["ball"].grab(target=[0, 2, 0])
    assert not is_falling(scene)


@pytest.mark.parametrize("steps, target", [(0, 0), (0, 9), (20, 29)])
def test_a_seek_onward_lets_go_where_it_began(make_scene, steps, target):
    sought, released = scenes = make_scene([ball()]), make_scene([ball()])
    for scene in scenes:
        scene["ball"].grab(point=[0, 0, 0], target=[0, 2, 0])
        scene.step(steps)
    sought.seek(target), sought.step(40 - target)
    released["ball"].release(), released.step(40 - steps)
    assert sought.hash() == released.hash()
    sought.seek(0), sought.step(40)
    assert sought.hash() == released.hash()
