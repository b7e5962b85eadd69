"""Many scenes on one daemon: their lives, their clocks, the order of calls, and long work."""

import re
import time

import pytest
from bodies import ball, floor
from support import heap
from wire import BALL, crowd, eventually

from topple import ToppleError

ENDLESS = 10**9


def listed(client, scene):
    return next(row for row in client.scenes() if row["name"] == scene.name)


def start_long_run(daemon, client, scene):
    """Another connection and its reply, once its steps are under way."""
    other = daemon.connect()
    reply = other.send("scene.step", scene=scene.name, count=ENDLESS)
    eventually(lambda: listed(client, scene)["step"] > 0)
    return other, reply


def test_create_list_replace_and_delete(client):
    client.scene("b").create({"objects": [BALL]})
    client.call("scene.create", scene="a")
    client.scene("b").step(2)
    rows = [(row["name"], row["step"], row["playing"], row["element_count"]) for row in client.scenes()]
    assert rows == [("a", 0, False, 0), ("b", 2, False, 1)]
    with pytest.raises(ToppleError, match=r"already_exists.*replace"):
        client.call("scene.create", scene="b")
    with pytest.raises(ToppleError, match="invalid_argument"):
        client.call("scene.create", scene="b", replace=True, document={"objects": [{"nmae": "x"}]})
    assert client.scene("b").state().step == 2
    client.call("scene.create", scene="b", replace=True)
    assert client.scene("b").state().objects == {}
    client.scene("b").delete()
    with pytest.raises(ToppleError, match=r'not_found.*no scene "b"'):
        client.scene("b").state()
    assert [row["name"] for row in client.scenes()] == ["a"]


def test_pipelined_calls_run_in_order_across_a_scenes_lives(client):
    calls = ["scene.create", "scene.step", "scene.step", "scene.delete", "scene.step"] * 300
    replies = [client.send(method, scene="s") for method in calls]
    for at in range(0, len(calls), 5):
        assert [reply.result()["step"] for reply in replies[at : at + 4]] == [0, 1, 2, 2]
        with pytest.raises(ToppleError, match="not_found"):
            replies[at + 4].result()


def test_calls_wait_behind_their_own_long_run(make_scene, client):
    scene = make_scene([BALL], gravity=[0, 0, 0])
    replies = [
        client.send(method, scene=scene.name, **more)
        for method, more in [
            ("scene.step", {"count": 5000}),
            ("scene.pause", {}),
            ("scene.step", {"count": 5000}),
            ("scene.state", {}),
        ]
    ]
    assert [reply.result()["step"] for reply in replies] == [5000, 5000, 10000, 10000]


def test_a_playing_scene_follows_the_clock_and_never_runs_ahead(make_scene, client):
    slow, fast = make_scene([BALL], step_rate=100), make_scene([BALL], step_rate=100)
    start = time.monotonic()
    client.call("scene.play", scene=slow.name, speed=0.5)
    client.call("scene.play", scene=fast.name, speed=10)
    assert (listed(client, fast)["playing"], listed(client, fast)["speed"]) == (True, 10)
    eventually(lambda: listed(client, slow)["step"] >= 5 and listed(client, fast)["step"] >= 100)
    steps = [client.call("scene.pause", scene=scene.name)["step"] for scene in (slow, fast)]
    elapsed = time.monotonic() - start
    assert steps[0] <= 50 * elapsed and steps[1] <= 1000 * elapsed
    assert not listed(client, fast)["playing"]

    stepped = make_scene([BALL], step_rate=100)
    stepped.step(steps[1])
    assert fast.hash() == stepped.hash()


def test_a_scene_that_cannot_keep_up_counts_late_steps_and_lets_others_run(start_daemon):
    client = start_daemon("--threads", 1).connect()
    for name in ("hurried", "other"):
        client.scene(name).create({"objects": [BALL]})
    client.call("scene.play", scene="hurried", speed=1e6)
    eventually(lambda: client.call("scene.stats", scene="hurried")["late_steps"] > 0)
    assert client.scene("other").step(2000)["step"] == 2000
    assert client.call("server.stats")["late_steps"] > 0


@pytest.mark.parametrize("method", ["scene.step", "scene.reset"])
def test_stepping_and_resetting_pause(make_scene, client, method):
    scene = make_scene([BALL])
    scene.play()
    with pytest.raises(ToppleError):
        scene.call(method, nonsense=1)
    assert listed(client, scene)["playing"]
    scene.call(method)
    assert not listed(client, scene)["playing"]


@pytest.mark.parametrize("method", ["scene.pause", "scene.delete", "scene.play", "scene.reset"])
def test_another_connection_ends_a_long_run(daemon, client, make_scene, method):
    scene = make_scene([BALL])
    _, reply = start_long_run(daemon, client, scene)
    step = scene.call(method)["step"]
    with pytest.raises(ToppleError, match="cancelled") as error:
        reply.result()
    assert method == "scene.reset" or str(step) in re.findall(r"\d+", error.value.message)


def test_a_long_run_blocks_nobody_and_survives_refused_calls(start_daemon):
    daemon = start_daemon("--threads", 1)
    client = daemon.connect()
    scene, beside = client.scene("long"), client.scene("beside")
    scene.create({"objects": [BALL]})
    other, _ = start_long_run(daemon, client, scene)
    beside.create({"objects": [BALL]})
    assert beside.step(100)["step"] == other.scene("beside").state().step == 100
    scene.set(gravity=[0, 0, 0])
    for method, arguments in [("scene.create", {}), ("scene.play", {"speed": -1})]:
        with pytest.raises(ToppleError):
            scene.call(method, **arguments)
    step = scene.state().step
    eventually(lambda: scene.state().step > step)


@pytest.mark.heavy
def test_a_small_call_that_implies_much_work_blocks_nobody(start_daemon):
    client = start_daemon("--threads", 1).connect()
    large, beside = client.scene("large"), client.scene("beside")
    large.create({})
    beside.create({"objects": [BALL]})
    reply = client.send("object.add", scene="large", objects=[crowd(500_000)])
    assert [beside.step(1)["step"] for _ in range(3)] == [1, 2, 3]
    assert listed(client, large)["element_count"] == 0
    assert reply.result()["names"] == ["crowd"]


@pytest.mark.parametrize("backlog", [0, 4000])
def test_a_long_run_ends_when_its_caller_leaves(daemon, client, make_scene, backlog):
    scene = make_scene([BALL])
    other, _ = start_long_run(daemon, client, scene)
    for _ in range(backlog):
        other.notify("scene.step", scene=scene.name, count=ENDLESS)
    other.close()
    # A second long run waits for the first.
    assert scene.step(1)["step"] < ENDLESS


def test_the_daemon_stops_cleanly_in_mid_work(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    scene = client.scene("s")
    scene.create({"objects": [BALL]})
    scene.call("stream.open")
    other, _ = start_long_run(daemon, client, scene)
    other.send("scene.state", scene="s")
    assert daemon.stop() == 0


def test_unlike_scenes_that_play_on_one_thread_get_the_bits_that_they_get_alone(start_daemon, make_scene):
    client = start_daemon("--threads", 1).connect()
    kinds = [heap()[:count] for count in (2, 3)] + [[floor(), ball(position=(0, 0.6, 0), bounce=1)]]
    scenes = [make_scene(objects, on=client, step_rate=30) for objects in kinds]
    for scene in scenes:
        scene.play(speed=4)
    eventually(lambda: all(row["step"] > 60 for row in client.scenes()))
    for scene, objects in zip(scenes, kinds, strict=True):
        twin = make_scene(objects, step_rate=30)
        twin.step(scene.pause()["step"])
        assert scene.hash() == twin.hash()
