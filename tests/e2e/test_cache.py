"""Baking a cache, reading it back, and fetching it as a file."""

import pytest
from bodies import ball, floor
from support import edit, heap, refused, rule

ALL = ["position", "rotation", "velocity", "angular_velocity", "status", "energy"]


def baked(scene, step, **arguments):
    state = scene.call("cache.state", step=step, **arguments)
    assert state.pop("stale") is False
    return state


def test_a_bake_is_the_live_run_with_its_calls_and_leaves_it_alone(make_scene):
    scene = make_scene([floor(), rule({"time": 1}, edit("object.remove", object="late"))])
    scene.add(*heap()[1:])
    changes = {
        10: lambda: scene.add(ball("late", (0, 9, 0))),
        20: lambda: scene["ball"].set(shape={"radius": 1}),
        30: lambda: scene["ball"].set(shape={"type": "box"}),
        40: lambda: scene["box"].push(impulse=[9000, 0, 0]),
    }
    live = {}
    for step in range(0, 400, 10):
        live[step] = scene.call("scene.state", channels=ALL)
        changes.get(step, lambda: None)()
        scene.step(10)
    scene.seek(25)
    before = scene.hash()
    assert scene.bake(400)["steps"] == 400
    assert scene.hash() == before
    for step, state in live.items():
        assert baked(scene, step, channels=ALL) == state
    scene.seek(50)
    some = {"objects": ["late", "box"], "encoding": "packed"}
    assert baked(scene, 50, **some) == scene.call("scene.state", **some)
    assert list(baked(scene, 70, **some)["objects"]) == ["box"]
    with refused("invalid_argument", "steps 0 to 400"):
        scene.cache_state(401)
    with refused("not_found", '"lat"'):
        scene.cache_state(0, objects=["lat"])


def test_a_bake_without_replay_is_from_todays_document(make_scene, client):
    scene, restored = make_scene(heap()), client.scene("restored")
    scene.step(10)
    scene.set(gravity=[1, -9, 0])
    scene["ball"].push(impulse=[900, 0, 0])
    restored.restore(scene.save())
    scene.bake(30, replay=False)
    assert "step 0" in restored.bake(30)["warnings"][0]
    states = baked(scene, 30), baked(restored, 30)
    scene.reset()
    assert states == (scene.call("scene.step", count=30, state=True)["state"],) * 2


def test_an_edit_marks_the_cache_stale(make_scene):
    scene = make_scene(heap())
    with refused("not_found", "cache.bake"):
        scene.cache_state(0)
    scene.bake(5)
    scene.step(9)
    scene.reset()
    baked(scene, 5)
    scene["ball"].set(friction=0)
    for reply in (scene.call("cache.state", step=5), scene.call("cache.export", format="csv")):
        assert (reply["stale"], "stale" in reply["warnings"][0]) == (True, True)
    assert scene.bake(5)["stale"] is False
    scene.clear_cache()
    with refused("not_found", "cache.bake"):
        scene.export("csv")


def test_a_bake_reports_progress_lets_the_scene_go_on_and_can_be_cancelled(make_scene):
    scene = make_scene([floor(), ball()])
    reply = scene.client.send("cache.bake", scene=scene.name, steps=10**12)
    method, progress = next(scene.client.notifications_until(reply))
    assert (method, progress["steps"]) == ("cache.progress", 10**12)
    assert scene.step(3)["step"] == 3
    scene.clear_cache()
    with refused("cancelled"):
        reply.result()
    assert scene.stats()["memory"] < 10**6


def test_what_rests_costs_the_cache_nothing(make_scene):
    scene = make_scene([floor(), ball(position=(0, 0.5, 0))])
    assert scene.bake(20000)["memory"] == scene.bake(200)["memory"]


@pytest.mark.parametrize("kind", ["glb", "csv"])
def test_an_export_comes_in_pieces_in_any_order(make_scene, start_daemon, kind):
    whole, pieces = make_scene(heap()), make_scene(heap(), on=start_daemon("--max-message", 16384).connect())
    whole.bake(40), pieces.bake(40)
    file = whole.export(kind)
    assert pieces.call("cache.export", format=kind, byte_offset=100)["data"] == file[100 : 100 + 8192]
    assert pieces.export(kind, objects=["ball"], fps=30) == whole.export(kind, objects=["ball"], fps=30) != file
    assert pieces.export(kind) == file
    with refused("invalid_argument", "byte_offset"):
        pieces.call("cache.export", format=kind, byte_offset=len(file) + 1)
