"""What the Python package adds to the protocol."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import eventually

import topple
from topple.delta import DeltaDecoder

BALL = {"name": "ball", "shape": {"type": "sphere"}, "position": [0, 10, 0]}


def test_numpy_values_are_taken_and_given(make_scene):
    positions = np.arange(12, dtype=np.float32).reshape(4, 3) * 2
    scene = make_scene([{"name": "a", "shape": {"type": "box"}, "clones": {"type": "list", "positions": positions}}])
    scene["a"].set(friction=np.float32(0.25))
    for encoding in ("plain", "packed"):
        state = scene.state(encoding=encoding).objects["a"]
        assert np.allclose(state["position"], positions)
        assert state["rotation"].shape == (4, 4)
        assert set(state["status"]) <= set(topple.STATUSES)


def test_a_batch_is_applied_whole_or_not_at_all(make_scene):
    scene = make_scene()
    with pytest.raises(topple.ToppleError) as refused, scene.batch():
        scene.add(BALL)
        scene["ball"].set(frction=1)
    assert refused.value.code == "invalid_argument" and "frction" in refused.value.message
    with pytest.raises(ZeroDivisionError), scene.batch():
        scene.add(BALL)
        scene["ball"].set(friction=1 / 0)
    assert scene.objects() == []

    with scene.batch() as batch:
        scene.add(BALL)
        scene["ball"].set(friction=1)
    assert batch.results[0]["names"] == ["ball"]
    assert scene["ball"].get()["parameters"]["friction"] == 1


def test_replies_can_be_collected_in_any_order(make_scene, client):
    scene = make_scene()
    replies = [client.send("scene.step", scene=scene.name) for _ in range(20)]
    assert [reply.result()["step"] for reply in reversed(replies)] == list(range(20, 0, -1))


def test_a_timeout_leaves_the_connection_usable(make_scene):
    scene = make_scene([BALL])
    with scene.stream() as stream:
        assert next(stream).step == 0
        with pytest.raises(topple.CallTimeout):
            stream.next_frame(timeout=0.02)
        scene.step()
        assert next(stream).step == 1
        scene.delete()
        assert list(stream) == [] and stream.closed


def test_a_missing_or_silent_daemon_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(topple.CallTimeout):
            topple.connect(address, timeout=0.05)
        with socket.socket() as deaf, pytest.raises(topple.ConnectionLost, match="cannot connect"):
            deaf.bind(("127.0.0.1", 0))
            topple.connect(f"127.0.0.1:{deaf.getsockname()[1]}")
    with pytest.raises(topple.ToppleError, match="is not HOST:PORT"):
        topple.connect("ftp://127.0.0.1")


def test_a_private_daemon_that_cannot_start_says_why():
    with pytest.raises(topple.ConnectionLost, match="no-such-flag"):
        topple.Daemon("--no-such-flag")


def test_the_delta_vectors_decode(root):
    for case in json.loads((root / "tests" / "protocol" / "delta_vectors.json").read_text()):
        decoder = DeltaDecoder()
        for frame in case["frames"]:
            if frame.get("refused"):
                with pytest.raises(topple.ToppleError):
                    decoder.decode(frame["key"], bytes.fromhex(frame["data"]))
                continue
            objects = decoder.decode(frame["key"], bytes.fromhex(frame["data"]))
            assert {name: set(each) for name, each in objects.items()} == {
                name: set(each) for name, each in frame["objects"].items()
            }
            for name, channels in frame["objects"].items():
                for channel, expected in channels.items():
                    if channel == "status":
                        assert list(objects[name][channel]) == [topple.STATUSES[index] for index in expected]
                    else:
                        np.testing.assert_allclose(objects[name][channel], expected, rtol=1e-6, err_msg=case["name"])


def test_a_step_with_a_goal_runs_until_then(make_scene):
    scene = make_scene([BALL])
    assert [scene.step(**arguments)["step"] for arguments in ({}, {"until": {"time": 0.5}})] == [1, 30]


def test_leaving_a_loop_closes_its_stream(start_daemon, make_scene):
    client = start_daemon().connect()
    scene = make_scene([BALL], on=client)
    for frame in scene.stream():
        scene.step()
        if frame.step == 3:
            break
    scene.step(50), scene.step()
    assert client.call("server.stats")["streams"] == 0
    assert not any(client._notifications.values())


def interrupt_after(seconds):
    threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.fixture
def interruptible():
    """Tests that run in the background of a script start with interrupts ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("scheme", ["", "ws://"])
def test_an_interrupt_never_breaks_the_next_call(daemon, client, interruptible, scheme):
    with topple.connect(scheme + daemon.address) as own:
        scene, note = own.scene("s"), bytes(300_000)
        scene.create({"objects": [{**BALL, "user": note}]})
        for number in range(150):
            with pytest.raises(KeyboardInterrupt):
                interrupt_after(0.001 + number % 7 / 5000)
                while True:
                    scene.create(scene.get(), replace=True)
            assert scene["ball"].get()["parameters"]["user"] == note


@pytest.mark.parametrize("long_call", [lambda scene: scene.step(10**12), lambda scene: scene.bake(10**12)])
def test_an_interrupt_ends_a_long_call(make_scene, client, interruptible, long_call):
    scene = make_scene()
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(0.1)
        long_call(scene)
    assert scene.state().step == scene.state().step
    eventually(lambda: scene.state() and not client._waiting)


def test_a_private_daemon_outlasts_an_interrupt_but_not_its_program(root):
    script = """if True:
        import os, signal, time, topple
        signal.signal(signal.SIGINT, signal.default_int_handler)
        daemon = topple.Daemon()
        try:
            os.killpg(0, signal.SIGINT), time.sleep(60)
        except KeyboardInterrupt:
            time.sleep(0.1)
        print(daemon.connect().scenes(), daemon.port, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)"""
    environment = os.environ | {"PYTHONPATH": str(root / "clients" / "python")}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=environment, start_new_session=True, capture_output=True, check=False)
    scenes, port = done.stdout.split()
    assert scenes == b"[]"

    def has_ended():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(port))) != 0

    eventually(has_ended)


def test_the_reason_for_a_websockets_close_is_reported(start_daemon):
    client = topple.connect("ws://" + start_daemon("--max-message", "2K").address)
    with client, pytest.raises(topple.ConnectionLost, match="--max-message"):
        client.scene("s").create({"objects": [{"user": bytes(9000)}]})
