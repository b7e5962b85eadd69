"""Loads that want far more than --max-memory. Each is refused, leaves its scene whole, and stays within the budget."""

import json
import resource
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from bodies import ball
from support import edit, events, eventually, heap, names, refused, rule
from wire import http_request

import topple
from bench.loads import PILE, sheet

MEGABYTE = 1 << 20


@pytest.fixture
def within(start_daemon, binaries):
    """`with within(megabytes) as daemon:` checks the most that the daemon has had in RAM by the end of the block."""
    is_sanitized = "san.so" in subprocess.check_output(["readelf", "-d", binaries / "toppled"], text=True)

    def peak(daemon):
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) << 10

    @contextmanager
    def check(megabytes, *flags):
        daemon = start_daemon("--max-memory", f"{megabytes}M", *flags)
        daemon.connect()
        empty = peak(daemon)
        yield daemon
        print(f"peak: {(peak(daemon) - empty) / MEGABYTE / megabytes:.2f} of the budget")
        assert is_sanitized or peak(daemon) - empty <= 1.25 * megabytes * MEGABYTE

    return check


@pytest.mark.heavy
def test_steps_that_would_pass_the_budget_leave_their_scenes_whole(within, make_scene):
    twin = make_scene([PILE])
    hashes = [twin.hash(), twin.step() and twin.hash()]
    with within(16) as daemon:
        client, scenes = daemon.connect(), []
        with suppress(topple.ToppleError):
            while len(scenes) < 44:
                scenes.append(make_scene([PILE], on=client))
        assert len(scenes) > 10
        for scene in scenes:
            with suppress(topple.ToppleError):
                scene.step()
            assert scene.hash() == hashes[scene.state(objects=[]).step]
        with refused("too_large", "--max-memory", "stays at step 0"):
            scenes[-1].step()
        for scene in scenes[:-1]:
            scene.delete()
        assert scenes[-1].step() and scenes[-1].hash() == hashes[1]


GRID = {"type": "grid", "count": [1, 1, 1]}
GROWTH = [{"time": 0, "value": [1, 1, 1], "ease": "step"}, {"time": 0.05, "value": [100, 30, 100]}]


@pytest.mark.parametrize("plays", [False, True])
@pytest.mark.parametrize(
    "objects",
    [
        [sheet(30, name, thickness=2, position=[0, height, 0]) for name, height in [("a", 0), ("b", 0.1)]],
        [rule({"time": 0.05}, edit("object.add", objects=[sheet(500)]))],
        [ball(clones=GRID, keys={"clones.count": GROWTH})],
    ],
    ids=["thick sheets", "rule", "key"],
)
def test_a_scene_that_outgrows_the_budget_pauses(within, make_scene, objects, plays):
    with within(16) as daemon:
        client = daemon.connect()
        light, scene = make_scene(heap(), on=client), make_scene(objects, on=client)
        light.play()
        if plays:
            scene.play()
            eventually(lambda: "--max-memory" in daemon.log())
        else:
            with refused("too_large", "--max-memory"):
                scene.step(10)
        twin = make_scene(objects)
        twin.step(scene.state().step)
        assert (scene.hash(), names(scene), events(scene)) == (twin.hash(), names(twin), events(twin))
        assert {row["name"]: row["playing"] for row in client.scenes()} == {light.name: True, scene.name: False}


def test_no_scene_takes_the_room_that_another_needs_to_be_rebuilt(start_daemon, make_scene):
    client = start_daemon("--threads", 1, "--max-memory", "16M").connect()
    light, piles = make_scene([ball()], on=client), [make_scene([PILE], on=client) for _ in range(16)]
    for reply in [client.send("scene.step", scene=pile.name) for pile in piles]:
        with suppress(topple.ToppleError):
            reply.result()
        light.step()
    assert len({pile.hash() for pile in piles}) <= 2
    assert client.call("server.stats")["memory"] <= 17 * MEGABYTE


def test_a_modest_scene_steps_on_when_others_have_taken_all_that_is_left(start_daemon, make_scene):
    client = start_daemon("--max-memory", "32M").connect()
    modest = make_scene([{**PILE, "clones": {**PILE["clones"], "count": [7, 7, 7]}}], on=client)
    save = modest.save()
    with refused("too_large"):
        for number in range(1000):
            client.scene(str(number)).restore(save)
    assert modest.step()["step"] == 1
    assert 32 * MEGABYTE < client.call("server.stats")["memory"] < 36 * MEGABYTE


def test_a_crowd_of_scenes_that_outgrow_the_budget_leaves_room_for_a_smaller_one(start_daemon, make_scene):
    client = start_daemon("--max-memory", "32M").connect()
    small, *crowd = (
        make_scene([{**PILE, "clones": {**PILE["clones"], "count": [side] * 3}}], on=client) for side in [4] + [6] * 120
    )
    with refused("too_large", "for all scenes"):
        for scene in crowd:
            scene.step()
    for scene in crowd:
        with suppress(topple.ToppleError):
            scene.step()
    assert small.step()["step"] == small["pile"].push(impulse=[0, 1, 0])["step"] == 1


def test_a_tiny_scene_steps_and_takes_edits_beside_stored_ones_that_are_far_past_the_budget(start_daemon, tmp_path):
    daemon = start_daemon("--data", tmp_path)
    client = daemon.connect()
    for name, each in [("large", ball(user=bytes(9 * MEGABYTE))), ("tiny", ball())]:
        client.scene(name).create({"objects": [each]})
        client.scene(name).step()
    daemon.stop()
    client = start_daemon("--data", tmp_path, "--max-memory", "4M").connect()
    client.scene("large").hash()
    tiny = client.scene("tiny")
    tiny["ball"].set(color=[1, 0, 0])
    tiny["ball"].push(impulse=[0, 1, 0])
    assert tiny.step(5)["step"] == 6
    with refused("too_large"):
        for number in range(100):
            tiny.add(ball(str(number), user=bytes(10_000)))


def test_replies_stay_within_the_budget(within, make_scene):
    with within(64) as daemon:
        client = daemon.connect()
        joined = make_scene([ball(clones={"type": "grid", "count": [20] * 3, "individual": False})], on=client)
        with refused("too_large", "--max-memory"):
            joined["ball"].geometry()
        pile = make_scene([PILE], on=client)
        pile.step()
        calls = [{"id": i, "method": "scene.state", "params": {"scene": pile.name}} for i in range(1024)]
        status, _, body = http_request(daemon, "POST", "/rpc", json.dumps(calls))
        replies = json.loads(body)
        assert status == 200 and len(replies) == 1024 and "result" in replies[0]
        assert "share of --max-memory" in replies[-1]["error"]["message"]


def test_a_batch_that_needs_no_scene_stays_within_the_budget(within):
    with within(16) as daemon:
        calls = [{"id": i, "method": "server.describe"} for i in range(1024)]
        assert http_request(daemon, "POST", "/rpc", json.dumps(calls))[0] == 413


def test_one_connections_streams_leave_room_for_others(within, make_scene):
    with within(16) as daemon:
        client, viewer = daemon.connect(), daemon.connect()
        scene = make_scene([sheet(50)], on=client)
        with refused("too_large", "share of --max-memory"):
            for number in range(256):
                viewer.call("stream.open", scene=scene.name, encoding="delta", precision=0.001 + number * 1e-5)
        scene.step(3)
        assert next(scene.stream(encoding="delta")).step == 3
        make_scene([PILE], on=client)


def test_history_gives_way_to_a_call_that_needs_its_room(within, make_scene):
    with within(32) as daemon:
        client = daemon.connect()
        old = make_scene([ball()], on=client)
        for count in range(60):
            old["ball"].set(user=[count, "x" * 100_000])
            old.step()
        old.seek(1), old.seek(60)
        with refused("too_large"):
            for _ in range(99):
                make_scene([sheet(100)], on=client)
        with refused("invalid_argument", "no longer reachable"):
            old.seek(1)
        assert old["ball"].get()["parameters"]["user"][0] == 59


def test_a_scene_that_fills_the_budget_still_resets_seeks_and_saves(start_daemon, make_scene):
    client = start_daemon("--max-memory", "16M").connect()
    scene = make_scene(on=client, gravity=[0, 0, 0])
    while scene.stats()["memory"] < 9 * MEGABYTE:
        scene.add(sheet(40, str(len(names(scene))), position=[3 * len(names(scene)), 0, 0]))
        scene.step()
    end = scene.hash()
    scene.seek(len(names(scene)))
    scene.restore(scene.save(), replace=True)
    assert scene.hash() == end
    assert scene.reset()["step"] == 0


@pytest.mark.parametrize("steps", [0, 3])
def test_the_save_of_a_scene_that_filled_one_daemon_restores_on_its_like(start_daemon, make_scene, steps):
    scene = make_scene([], on=start_daemon("--max-memory", "16M").connect())
    with refused("too_large"):
        for number in range(999):
            scene.add(ball(str(number), [0, 0, 2 * number], clones={**GRID, "count": [300, 1, 1], "spacing": 2}))
            scene.step(steps)
    copy = start_daemon("--max-memory", "16M").connect().scene("copy")
    copy.restore(scene.save())
    assert copy.hash() == scene.hash()


def test_all_memory_comes_back(start_daemon, make_scene):
    daemon = start_daemon()
    client = daemon.connect()
    before, other = client.call("server.stats")["memory"], daemon.connect()
    scene = make_scene([PILE, sheet(30)], on=other)
    scene.call("stream.open", encoding="delta"), scene.step(3), scene.bake(2), scene.fork("fork", transient=True)
    assert MEGABYTE < scene.stats()["memory"] < client.call("server.stats")["memory"] - before
    scene.delete()
    other.close()
    eventually(lambda: abs(client.call("server.stats")["memory"] - before) < 50_000)


def test_connections_past_the_limit_on_open_files_are_told_so_and_counted(start_daemon):
    daemon = start_daemon(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    client = daemon.connect()
    with refused("busy", "open files"):
        for _ in range(64):
            daemon.connect()
    assert client.call("server.stats")["connections_refused"] == 1
