"""Streams: frames, changes, filters, windows, and subscribers that fall behind."""

import time

import numpy as np
import pytest
from bodies import floor
from wire import BALL, Raw, crowd, eventually

from topple import ToppleError

BOX = {"name": "box", "shape": {"type": "box", "size": [1, 1, 1]}, "position": [5, 0, 0]}
ENCODINGS = ["plain", "packed", "delta"]


def pending(client, stream):
    """The notifications that have come by the time that a later call is answered."""
    client.call("scene.hash", scene=stream._scene)
    queue = client._notifications[stream.id]
    return [queue.popleft() for _ in range(len(queue))]


def frame_at(stream, step):
    return next(frame for frame in stream if frame.step == step)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_frame_at_once_and_after_each_step_and_edit(make_scene, client, encoding):
    scene = make_scene([BALL, BOX])
    stream = scene.stream(encoding=encoding)
    states = [scene.state(), *scene.step(10, every=1)["states"][-10:]]
    scene["ball"].place(position=[1, 2, 3])
    states.append(scene.state())
    for number, state in enumerate(states, 1):
        frame = next(stream)
        assert (frame.frame, frame.step, frame.time, frame.changes) == (number, state.step, state.time, [])
        for name in ("ball", "box"):
            assert list(frame.objects[name]) == ["position", "rotation"]
            assert frame.objects[name]["position"] == pytest.approx(state.objects[name]["position"], abs=5.1e-4)
    assert pending(client, stream) == []


def test_changes_come_before_the_frame_that_needs_them(make_scene, client):
    scene = make_scene([BALL])
    stream = scene.stream()
    next(stream)

    def change():
        frame = next(stream)
        (found,) = frame.changes
        names = {key: [item["name"] for item in found[key]] for key in ("added", "changed")}
        summary = {key: value for key, value in {**found, **names}.items() if value and key not in ("stream", "step")}
        return summary, found, frame

    scene.add(BOX)
    summary, found, frame = change()
    assert summary == {"added": ["box"]} and "box" in frame.objects
    assert found["added"][0]["shape"]["size"] == [1, 1, 1]
    scene["ball"].set(color=[1, 0, 0])
    summary, found, _ = change()
    assert summary == {"changed": ["ball"]} and found["changed"][0]["color"] == [1, 0, 0]
    scene["box"].set(shape={"size": [1, 2, 3]})
    assert change()[0] == {"changed": ["box"], "geometry": ["box"]}
    scene.set(gravity=[0, -1, 0])
    assert change()[0]["settings"]["gravity"] == [0, -1, 0]
    scene.call("object.remove", object="ball")
    summary, _, frame = change()
    assert summary == {"removed": ["ball"]} and list(frame.objects) == ["box"]
    scene.reset()
    summary = change()[0]
    assert summary["jumped"] and "reordered" not in summary
    scene.add({**BOX, "name": "first"}, places=[0])
    assert change()[0] == {"added": ["first"], "reordered": True}
    scene.call("object.remove", object="first")
    assert change()[0] == {"removed": ["first"]}
    scene.create({"objects": [BALL]}, replace=True)
    summary = change()[0]
    assert (summary["added"], summary["removed"], summary["jumped"]) == (["ball"], ["box"], True)
    scene.delete()
    assert (list(stream), stream.closed) == ([], "the scene was deleted")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_filters_and_changing_them(make_scene, encoding):
    row = {**BOX, "position": [0, 0, 0], "clones": {"type": "grid", "count": [5, 1, 1], "spacing": [2, 2, 2]}}
    scene = make_scene([BALL, row], gravity=[0, 0, 0])
    stream = scene.stream(encoding=encoding, objects=["ball"], channels=["velocity", "status"])
    objects = next(stream).objects
    assert {name: sorted(channels) for name, channels in objects.items()} == {"ball": ["status", "velocity"]}

    stream.set(objects=None, channels=["position"], region={"center": [3, 0, 0], "radius": 1.5})
    frame = next(stream)
    assert [item["name"] for item in frame.changes[0]["added"]] == ["box"]
    assert list(frame.objects) == ["box"] and list(frame.objects["box"]["elements"]) == [3, 4]
    assert frame.objects["box"]["position"] == pytest.approx(np.array([[2, 0, 0], [4, 0, 0]]))
    scene["box"].place(elements=[0, 4], position=[[3, 1, 0], [9, 0, 0]])
    frame = next(stream)
    assert list(frame.objects["box"]["elements"]) == [0, 3]
    assert frame.objects["box"]["position"] == pytest.approx(np.array([[3, 1, 0], [2, 0, 0]]))

    stream.set(region=None)
    frame = next(stream)
    assert (frame.frame, list(frame.objects["box"]), len(frame.objects["box"]["position"])) == (4, ["position"], 5)


def test_bad_stream_calls(daemon, make_scene):
    scene = make_scene([BALL])
    stream = scene.stream()
    for method, arguments, cause in [
        ("stream.open", {"objects": ["bal"]}, 'not_found.*did you mean "ball"'),
        ("stream.open", {"rate": 0}, "invalid_argument.*rate"),
        ("stream.open", {"channels": ["colour"]}, "invalid_argument.*channels"),
        ("stream.open", {"region": {"radius": 1}}, "invalid_argument.*center"),
        ("stream.ack", {"stream": stream.id, "frame": 9}, "invalid_argument.*not been sent"),
        ("stream.set", {"stream": stream.id + 1}, "not_found.*stream"),
    ]:
        with pytest.raises(ToppleError, match=cause):
            scene.call(method, **arguments)
    with pytest.raises(ToppleError, match="not_found"):
        daemon.connect().call("stream.close", scene=scene.name, stream=stream.id)
    with pytest.raises(ToppleError, match=r"too_large.*256 streams"):
        for _ in range(256):
            scene.call("stream.open")


def test_nothing_follows_a_close(make_scene, client):
    scene = make_scene([BALL])
    stream = scene.stream()
    stream.close()
    scene.step(3)
    assert pending(client, stream) == []


def test_a_rate_thins_frames_and_the_last_one_arrives(make_scene):
    scene = make_scene([BALL], gravity=[0, 0, 0])
    start = time.monotonic()
    stream = scene.stream(rate=10)
    scene.step(3000)
    assert frame_at(stream, 3000).frame <= 2 + 10 * (time.monotonic() - start)
    scene.step(1)
    assert next(scene.stream(rate=10)).step == 3001


def test_a_window_holds_frames_back_and_changes_coalesce(make_scene, client):
    scene = make_scene([BALL])
    stream = scene.stream(window=2)
    scene.step(5)
    scene.add(BOX, {**BOX, "name": "brief", "position": [9, 0, 0]})
    scene["box"].set(friction=0.25)
    scene.call("object.remove", object="brief")
    assert [(frame["frame"], frame["step"]) for _, frame in pending(client, stream)] == [(1, 0), (2, 1)]
    scene.call("stream.ack", stream=stream.id, frame=1)
    (_, change), (_, frame) = pending(client, stream)
    assert [(item["name"], item["friction"]) for item in change["added"]] == [("box", 0.25)]
    assert (change["removed"], change["changed"], frame["frame"], frame["step"]) == ([], [], 9, 5)


def test_acknowledgements_overtake_a_long_run(make_scene, client):
    scene = make_scene([BALL])
    stream = scene.stream(window=1)
    client.send("scene.step", scene=scene.name, count=10**9)
    steps = [next(stream).step for _ in range(20)]
    assert steps == sorted(set(steps))


@pytest.mark.parametrize("encoding", ["plain", "packed"])
def test_a_subscriber_that_never_reads_skips_to_the_present(start_daemon, encoding):
    daemon = start_daemon()
    client = daemon.connect()
    scene = client.scene("s")
    scene.create({"objects": [crowd(500)]})
    scene.step(1)
    with Raw(daemon, receive_buffer=4096) as stalled:
        stalled.call("stream.open", scene="s", encoding=encoding)
        healthy = scene.stream(encoding="packed", channels=["status"])
        assert next(healthy).step == 1
        for step in range(2, 121):
            scene.step(1)
            assert next(healthy).step == step
        stats = client.call("server.stats")
        steps = []
        while steps[-1:] != [120]:
            steps.append(stalled.message()[2][0]["step"])
    assert steps == sorted(set(steps)) and len(steps) < 40
    assert stats["bytes_sent"] < 1 << 20
    assert client.call("server.stats")["frames_skipped"] == 120 - len(steps)
    eventually(lambda: client.call("server.stats")["streams"] == 1)


def test_events_come_whatever_the_rate_and_only_on_request(make_scene, client):
    scene = make_scene([{**BALL, "trigger": "command"}])
    loud, quiet = scene.stream(events=True, rate=0.01), scene.stream(rate=0.01)
    scene["ball"].trigger()
    scene.step(2)
    (_, _), (method, message) = pending(client, loud)
    assert (method, message["events"]) == ("stream.events", scene.call("scene.events")["events"])
    assert [method for method, _ in pending(client, quiet)] == ["stream.frame"]


@pytest.mark.parametrize("precision", [0.001, 0.1])
def test_delta_follows_the_scene_through_skips_edits_and_jumps(make_scene, precision):
    tumbling = {**crowd(50), "position": [0, 1, 0], "initial_angular_velocity": [3, 1, 2]}
    scene = make_scene([floor(), tumbling])
    options = {"encoding": "delta", "precision": precision}
    steady, skipping = scene.stream(**options), scene.stream(**options, window=1)
    actions = [lambda: scene.add(BOX), lambda: scene["crowd"].set(clones={"count": [2, 2, 2]}), scene.reset]
    worst = 0
    for turn in range(30):
        if turn % 10 == 5:
            actions.pop(0)()
        state = scene.step(7, state=True)["state"]
        for stream in (steady, skipping):
            objects = frame_at(stream, state.step).objects
            assert objects.keys() == state.objects.keys()
            for name, truth in state.objects.items():
                worst = max(worst, np.abs(objects[name]["position"] - truth["position"]).max())
                assert (objects[name]["rotation"] * truth["rotation"]).sum(1).min() > np.cos(np.radians(0.05))
    assert precision / 4 < worst <= precision / 2 + 1e-6


def test_equal_subscribers_share_a_chain_that_a_late_one_enters_by_a_key_frame(make_scene, client):
    scene = make_scene([crowd(100)])
    early = scene.stream(encoding="delta")
    scene.step(3)
    late, other = scene.stream(encoding="delta"), scene.stream(encoding="delta")
    scene.step(3)
    frames = [[(frame["key"], frame["data"]) for _, frame in pending(client, each)] for each in (early, late, other)]
    assert [key for key, _ in frames[0]] == [True] + [False] * 6
    assert frames[1] == frames[2] and frames[1][0][0] and frames[1][1:] == frames[0][4:]


def test_a_delta_frame_of_a_scene_at_rest_is_tiny(make_scene, client):
    scene = make_scene([{**crowd(2000), "trigger": "command"}])
    stream = scene.stream(encoding="delta")
    scene.step(3)
    assert len(pending(client, stream)[-1][1]["data"]) <= 8


def test_one_who_joins_between_the_frames_of_a_rate_gets_the_present(make_scene):
    scene = make_scene([BALL])
    earlier = scene.stream(encoding="delta", rate=5)
    next(earlier)
    scene.step(10)
    stream = scene.stream(encoding="delta", rate=5)
    assert next(stream).step == 10
    state = scene.step(10, state=True)["state"]
    assert frame_at(stream, 20).objects["ball"]["position"] == pytest.approx(
        state.objects["ball"]["position"], abs=6e-4
    )
