"""Clients that stall, flood, trickle or vanish, each beside a healthy one that must notice nothing."""

import random
import select
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import pytest
from support import names, refused
from wire import BALL, BINARY, PING, Raw, WebSocket, crowd, eventually, frame, http_request, request

from bench.loads import PILE, chain


@contextmanager
def beside_a_healthy_client(daemon):
    """Gives that client, and a function that checks that its next step comes with its frame."""
    client = daemon.connect()
    scene = client.scene("healthy")
    scene.create({"objects": [BALL]})
    stream = scene.stream(encoding="delta")
    next(stream)

    def check():
        assert scene.step(1)["step"] == next(stream).step

    yield client, check
    check()


def send_until_blocked(raw, data, check):
    """Returns how many bytes went before the daemon stopped taking them."""
    sent = 0
    while select.select([], [raw.socket], [], 0.3)[1]:
        sent += raw.socket.send(data[sent % len(data) :][:16384])
        assert sent < 100 << 20
    check()
    return sent


def test_a_client_that_only_sends_is_held_back_and_loses_nothing(start_daemon):
    daemon = start_daemon()
    message = request(1, "scene.state", scene="healthy")
    with beside_a_healthy_client(daemon) as (client, check), Raw(daemon, receive_buffer=4096) as raw:
        count = send_until_blocked(raw, message * 500, check) // len(message)
        assert client.call("server.stats")["memory"] < 8 << 20
        assert all(raw.message()[2] is None for _ in range(min(count, 20_000)))


def test_pings_that_are_never_read_do_not_pile_up(start_daemon):
    daemon = start_daemon()
    with beside_a_healthy_client(daemon) as (client, check), WebSocket(daemon) as socket:
        send_until_blocked(socket, frame(PING, bytes(125)) * 200, check)
        assert client.call("server.stats")["memory"] < 8 << 20


def test_replies_that_pile_up_end_the_connection_with_the_reason(start_daemon):
    daemon = start_daemon("--max-message", "2M")
    with beside_a_healthy_client(daemon) as (client, _), Raw(daemon, receive_buffer=65536) as raw:
        client.scene("large").create({"objects": [{**BALL, "user": bytes(1 << 20)}]})
        raw.send(request(1, "scene.get", scene="large") * 40)
        eventually(lambda: "wait unread" in daemon.log())
        assert list(iter(raw.message, None))[-1][2] == ["too_large", "more than 16777216 bytes of replies wait unread"]


@pytest.mark.heavy
def test_events_that_pile_up_close_the_stream_with_the_reason(start_daemon):
    daemon = start_daemon()
    with beside_a_healthy_client(daemon) as (client, _), Raw(daemon, receive_buffer=65536) as raw:
        scene = client.scene("busy")
        scene.create({"objects": [{**crowd(1000), "name": "x" * 255, "trigger": "command"}]})
        raw.call("stream.open", scene="busy", events=True, objects=[])
        for _ in range(40):
            scene["x" * 255].trigger()
            scene.step(1)
            scene.reset()
        events = []
        while (message := raw.message())[1] != "stream.closed":
            events += message[2][0].get("events", [])
        assert message[2][0]["reason"] == "more than 8 MiB of events and messages wait unread"
        assert len(events) > 20_000 and [event["sequence"] for event in events] == list(range(len(events)))


def test_a_trickle_is_served_if_it_ends_in_time(start_daemon):
    daemon = start_daemon()
    message = request(1, "server.hello")
    with beside_a_healthy_client(daemon) as (_, check), Raw(daemon) as raw:
        raw.send(message[:-1])
        check()
        time.sleep(1)
        raw.send(message[-1:])
        assert raw.message()[3]["protocol"] == 1


@pytest.mark.heavy
def test_time_outs_end_the_silent_and_the_trickling_but_not_the_idle(start_daemon):
    daemon = start_daemon("--timeout", 1.5)
    with beside_a_healthy_client(daemon) as (_, check), Raw(daemon) as silent, Raw(daemon) as web, Raw(daemon) as raw:
        with WebSocket(daemon) as socket:
            web.send(b"GET / HTTP/1.1\r\nHost: local")
            for byte in request(1, "server.hello"):
                raw.send(bytes([byte]))
                socket.send(frame(0 if byte != 0x94 else BINARY, b"", final=False))
                check()
                if select.select([raw.socket], [], [], 1)[0]:
                    break
            assert socket.closing()[0] == 1008
        assert "cut off" in raw.message()[2][1]
        assert web.rest().startswith(b"HTTP/1.1 408")
        assert silent.rest() == b""


@pytest.mark.heavy
def test_half_open_connections_are_ended_but_not_one_that_never_reads(start_daemon):
    daemon = start_daemon("--timeout", 0.5)
    with (
        beside_a_healthy_client(daemon) as (client, _),
        Raw(daemon) as idle,
        Raw(daemon) as watching,
        Raw(daemon, receive_buffer=4096) as stalled,
    ):
        scene = client.scene("s")
        scene.create({"settings": {"gravity": [0, 0, 0]}, "objects": [crowd(100)]})
        for name, raw in [("idle", idle), ("watching", watching), ("stalled", stalled)]:
            raw.call("object.add", scene="s", objects=[{"name": name, "type": "field"}], transient=True)
        for raw in (watching, stalled):
            raw.call("stream.open", scene="s")
        idle.vanish()
        watching.vanish()
        scene.play()
        eventually(lambda: names(scene) == ["crowd", "stalled"])
        assert client.call("server.stats")["connections"] == 2


def test_resets_in_mid_message_leave_nothing_behind(start_daemon):
    daemon = start_daemon()
    message = request(1, "object.add", scene="healthy", objects=[{**BALL, "name": "late", "user": bytes(300_000)}])
    post = b"POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
    with beside_a_healthy_client(daemon) as (client, check):
        for cut in (1, 20, 100_000, len(message) - 1):
            for data in (message[:cut], post[:cut], request(1, "stream.open", scene="healthy") + message[:cut]):
                raw = Raw(daemon)
                raw.send(data)
                raw.reset()
            with WebSocket(daemon) as socket:
                socket.send(frame(BINARY, message[: min(cut, 500)], length=len(message)))
                socket.reset()
            check()
        eventually(lambda: [client.call("server.stats")[name] for name in ("connections", "streams")] == [1, 1])
        assert list(client.scene("healthy").state().objects) == ["ball"]


def test_connections_past_the_limit_are_told_so(start_daemon):
    daemon = start_daemon("--max-connections", 2)
    with beside_a_healthy_client(daemon) as (client, _):
        second = daemon.connect()
        with refused("busy", "--max-connections"):
            daemon.connect()
        assert http_request(daemon, "GET", "/healthz")[0] == 503
        second.close()
        assert eventually(lambda: client.call("server.stats")["connections"] == 1)
        assert daemon.connect().call("server.stats")["connections_refused"] == 2


def test_a_message_that_the_memory_budget_has_no_room_for_is_refused(start_daemon):
    daemon = start_daemon("--max-memory", "4M")
    with beside_a_healthy_client(daemon), Raw(daemon) as raw:
        with suppress(ConnectionError):
            raw.send(request(1, "scene.create", scene="s", document={"objects": [{**BALL, "user": bytes(20 << 20)}]}))
        _, _, (code, message), _ = raw.message()
        assert code == "busy" and "--max-memory" in message


def test_many_unfinished_messages_leave_room_for_steps(start_daemon):
    daemon = start_daemon("--max-memory", "16M")
    message = request(1, "scene.create", scene="s", document={"objects": [{**BALL, "user": bytes(500_000)}]})
    with ExitStack() as stack, beside_a_healthy_client(daemon) as (client, check):
        senders = [stack.enter_context(Raw(daemon)) for _ in range(60)]
        for raw in senders:
            raw.send(message[:-1])
            check()
        eventually(lambda: client.call("server.stats")["bytes_received"] > len(senders) * len(message))
        assert client.call("server.stats")["memory"] < 12 << 20
        eventually(lambda: select.select([raw.socket for raw in senders], [], [], 0)[0])
        _, _, (code, text), _ = next(raw for raw in senders if select.select([raw.socket], [], [], 0)[0]).message()
        assert code == "busy" and "unfinished messages" in text


@pytest.mark.parametrize("method", ["scene.get", "scene.save"])
def test_many_unread_replies_leave_room_for_steps(start_daemon, method):
    daemon = start_daemon("--max-memory", "16M")
    with ExitStack() as stack, beside_a_healthy_client(daemon) as (client, check):
        client.scene("large").create({"objects": [{**BALL, "user": random.Random(1).randbytes(400_000)}]})
        for _ in range(60):
            raw = stack.enter_context(Raw(daemon, receive_buffer=4096))
            raw.send(request(1, method, scene="large"))
            raw.socket.recv(1)
            check()
        eventually(lambda: "unread replies hold too much" in daemon.log())
        assert client.call("server.stats")["memory"] < 14 << 20


@pytest.mark.parametrize("holds", ["message", "scene.get", "scene.save"])
def test_one_stalled_connection_takes_no_room_from_scenes_and_is_ended_past_the_budget(start_daemon, holds):
    daemon = start_daemon("--max-memory", "32M")
    client, user = daemon.connect(), random.Random(1).randbytes(6_000_000)
    client.scene("large").create({"objects": [{**BALL, "user": user}]})

    def piles_that_fit():
        scenes = []
        with refused("too_large"):
            while True:
                scenes.append(client.scene(str(len(scenes))))
                scenes[-1].create({"objects": [PILE]}, replace=True)
                scenes[-1].step()
        return len(scenes)

    alone = piles_that_fit()
    for row in client.scenes()[:-1]:
        client.scene(row["name"]).delete()
    with Raw(daemon, receive_buffer=4096) as raw:
        if holds == "message":
            raw.send(request(1, "scene.create", scene="s", document={"objects": [{**BALL, "user": user}]})[:-1])
        else:
            raw.send(request(1, holds, scene="large"))
            raw.socket.recv(1)
        assert piles_that_fit() == alone > 2
        if holds != "scene.save":
            eventually(lambda: "it has stalled" in daemon.log())


def test_calls_that_wait_for_a_busy_scene_are_bounded_together(start_daemon):
    daemon = start_daemon("--max-memory", "16M")
    with ExitStack() as stack, beside_a_healthy_client(daemon) as (client, check):
        client.scene("busy").create(chain(1000))
        senders = [stack.enter_context(Raw(daemon)) for _ in range(100)]
        for raw in senders:
            raw.send(request(1, "scene.step", scene="busy", count=1000))
            raw.send(request(2, "object.add", scene="busy", objects=[{"user": bytes(200_000)}]))
            check()
        assert client.call("server.stats")["memory"] < 8 << 20
        _, number, (code, text), _ = senders[-1].message()
        assert (number, code) == (2, "busy") and "--max-memory" in text


def test_a_log_that_is_not_read_holds_up_nothing(binaries):
    command = [binaries / "toppled", "--listen", "127.0.0.1:0", "--log-level", "debug"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Raw(SimpleNamespace(host="127.0.0.1", port=int(process.stdout.readline().split(":")[1]))) as raw:
                for _ in range(60):
                    raw.send(request(1, "scene.hash", scene="x" * 255) * 100)
                    assert all(raw.message()[2][0] == "not_found" for _ in range(100))
                for _ in range(2000):
                    process.stderr.readline()
        finally:
            process.terminate()
        assert "lines are left out" in process.stderr.read()


def test_streams_count_against_the_memory_budget(start_daemon):
    daemon = start_daemon("--max-memory", "16M")
    with beside_a_healthy_client(daemon) as (client, _):
        client.scene("s").create({"objects": [crowd(3000)]})
        greedy = daemon.connect()
        with refused("too_large", "--max-memory"):
            for rate in range(1, 200):
                greedy.call("stream.open", scene="s", encoding="delta", rate=rate)
        greedy.close()
        eventually(lambda: client.call("server.stats")["memory"] < 8 << 20)
