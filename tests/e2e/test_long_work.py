"""Steps and calls that would take minutes or hours. None may hold up anything else, and giving one up changes no bit.

No clock is read here: work that was not given up would outlast the client's timeout.
"""

import json
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from bodies import ball, box, floor
from support import edit, events, eventually, heap, names, refused, rule
from wire import Raw, http_request, request

from bench.loads import PILE, chain, cylinders, rays, sheet, shell
from topple import ToppleError

ENDLESS = chain(100_000)
GUSTS = {"turbulence": {"strength": 1, "octaves": 8}}
SLOW = {"iterations": 10000, "convergence": 0}


def listed(client):
    return {row["name"]: row for row in client.scenes()}


def ticks(daemon):
    """Its processor time so far, in hundredths of a second."""
    with open(f"/proc/{daemon.process.pid}/stat") as file:
        return sum(map(int, file.read().rpartition(")")[2].split()[11:13]))


def wait_until_busy(daemon, more=10):
    start = ticks(daemon)
    eventually(lambda: ticks(daemon) > start + more)


def start(daemon, how):
    """Has the scene "s" begin endless work. Gives the connection that asked, and its reply if there is to be one."""
    caller = daemon.connect()
    if how != "scene.create":
        caller.scene("s").create({} if how == "object.add" else ENDLESS)
    arguments = {
        "scene.create": {"document": {"objects": [shell()] + [{**shell(), "name": str(i)} for i in range(20)]}},
        "object.add": {"objects": [{**shell(), "name": str(i)} for i in range(20)]},
        "scene.seek": {"step": 5},
        "cache.bake": {"steps": 5},
    }
    reply = caller.send(how, scene="s", **arguments.get(how, {}))
    if how == "scene.play":
        reply.result()
    wait_until_busy(daemon)
    return caller, None if how == "scene.play" else reply


@pytest.mark.parametrize("how", ["scene.step", "scene.play", "scene.seek", "cache.bake", "object.add", "scene.create"])
@pytest.mark.parametrize("end", ["scene.pause", "scene.delete", "scene.cancel", "leaving", "SIGTERM"])
def test_endless_work_can_be_ended(start_daemon, tmp_path, how, end):
    if how == "scene.play" and end in ("scene.cancel", "leaving"):
        end = "replacing"
    daemon = start_daemon("--threads", 1, "--data", tmp_path)
    caller, reply = start(daemon, how)
    client = daemon.connect()
    if end == "SIGTERM":
        assert daemon.stop(signal.SIGTERM) == 0
        client = start_daemon("--data", tmp_path).connect()
    elif end == "leaving":
        caller.close()
    elif end == "replacing":
        client.scene("s").create(ENDLESS, replace=True)
    else:
        ending = (caller if end == "scene.cancel" else client).send(end, scene="s")
        assert how == "scene.create" or ending.result()["step"] == 0
        if reply:
            with refused("cancelled"):
                reply.result()
    if how == "scene.create" or end == "scene.delete":
        client.scene("s").create()
        return
    if (how, end) == ("scene.play", "SIGTERM"):
        assert listed(client)["s"]["playing"]
        client.scene("s").pause()
    assert names(client.scene("s")) == ([] if how == "object.add" else ["chain"])
    assert client.scene("s").state(objects=[]).step == 0


@pytest.mark.parametrize("how", ["scene.step", "scene.play"])
@pytest.mark.parametrize("hold", [False, True])
def test_a_scene_is_saved_amid_an_endless_step(start_daemon, how, hold):
    daemon = start_daemon("--threads", 1)
    _, reply = start(daemon, how)
    client = daemon.connect()
    assert client.call("scene.save", scene="s", hold=hold)["step"] == 0
    if not hold:
        wait_until_busy(daemon)
    elif reply:
        with refused("cancelled"):
            reply.result()


def test_a_backup_passes_over_a_scene_that_does_not_answer(start_daemon, run_program, tmp_path):
    daemon = start_daemon("--threads", 1)
    daemon.connect().scene("then").create()
    start(daemon, "object.add")
    done = run_program("topple", "backup", "-o", tmp_path / "all", "--server", daemon.address, "--timeout", 3)
    assert done.returncode == 1 and "s: busy" in done.stderr
    assert b'"name":"then"' in (tmp_path / "all").read_bytes()


@pytest.mark.parametrize("has_other", [False, True])
def test_a_backup_that_lacks_a_scene_leaves_the_earlier_file(start_daemon, run_program, tmp_path, has_other):
    daemon, file = start_daemon("--threads", 1), tmp_path / "all"
    file.write_bytes(b"earlier")
    if has_other:
        daemon.connect().scene("then").create()
    start(daemon, "object.add")
    done = run_program("topple", "backup", "-o", file, "--server", daemon.address, "--timeout", 3)
    assert done.returncode == 1 and file.read_bytes() == b"earlier"
    assert ("all.incomplete" if has_other else "no backup was made") in done.stderr
    assert [b'"name":"then"' in other.read_bytes() for other in tmp_path.glob("all.*")] == [True] * has_other


def test_others_are_heard_within_a_batch_that_needs_no_scene(start_daemon):
    daemon = start_daemon()
    client = daemon.connect()
    calls = [{"method": "server.describe"}] * 400 + [{"id": 1, "method": "server.stats"}]
    with ThreadPoolExecutor() as pool:
        posted, counts = pool.submit(http_request, daemon, "POST", "/rpc", json.dumps(calls)), [0]
        while not posted.done():
            counts.append(client.call("server.stats")["calls"])
    assert posted.result()[0] == 200 and np.diff(counts).max() < 200


def test_cancel_also_ends_the_long_calls_that_wait_and_no_others(client, make_scene):
    scene = make_scene([ball()])
    runs = [client.send("scene.step", scene=scene.name, count=10**12) for _ in range(2)]
    added = client.send("object.add", scene=scene.name, objects=[ball("late")])
    scene.cancel()
    for run in runs:
        with refused("cancelled"):
            run.result()
    assert added.result()["names"] == ["late"]


def test_a_step_that_is_given_up_changes_no_bit_of_what_follows(daemon, client, make_scene):
    objects = [*heap(), rule({"time": 0.2}, edit("object.remove", object="ball"))]
    scene, twin = make_scene(objects), make_scene(objects)
    for each in (scene, twin):
        each.step(20)
        each["box"].push(impulse=[900, 0, 0])
        each["box"].grab(element=0, point=[0, 2, 0], target=[0, 5, 0])
        each.step(7)
        each.add({"name": "chain", "type": "chain", "count": 20000, "position": [0, 99, 0], **SLOW})
        each.set(substeps=256)
    stream = scene.stream(encoding="delta", objects=["box"])
    reply = daemon.connect().send("scene.step", scene=scene.name)
    wait_until_busy(daemon)
    assert scene.pause()["step"] == 27
    with refused("cancelled", "step 27"):
        reply.result()
    assert scene.hash() == twin.hash()
    for each in (scene, twin):
        each["chain"].remove()
        each.set(substeps=4)
        each.step(30)
    assert (scene.hash(), events(scene)) == (twin.hash(), events(twin))
    last = next(frame for frame in stream if frame.step == 57)
    assert np.allclose(last.objects["box"]["position"], twin["box"].state()["position"], atol=1e-3)
    scene.seek(10), twin.seek(10)
    assert scene.hash() == twin.hash()


def test_a_step_amid_breaking_glue_can_be_given_up(daemon, client, make_scene):
    pieces = {"from": "voronoi", "count": 400, "glue": {"force": 10}}
    clones = {"type": "grid", "count": [6, 1, 6], "spacing": [2, 2, 2]}
    blocks = box(position=(0, 0.51, 0), pieces=pieces, clones=clones, initial_velocity=[0, -30, 0])
    scene = make_scene([floor(), blocks])
    before, reply = scene.hash(), daemon.connect().send("scene.step", scene=scene.name)
    wait_until_busy(daemon)
    assert scene.pause()["step"] == 0
    with refused("cancelled"):
        reply.result()
    assert scene.hash() == before


def test_calls_before_an_endless_step_are_answered_and_kept(start_daemon, tmp_path):
    daemon = start_daemon("--data", tmp_path)
    client = daemon.connect()
    client.scene("s").create(ENDLESS)
    added = client.send("object.add", scene="s", objects=[ball()])
    client.send("scene.step", scene="s")
    added.result()
    daemon.kill()
    assert names(start_daemon("--data", tmp_path).connect().scene("s")) == ["chain", "ball"]


def test_light_scenes_are_served_beside_any_number_of_heavy_ones(start_daemon):
    daemon = start_daemon("--threads", 1)
    client, heavy = daemon.connect(), daemon.connect()
    for number in range(24):
        heavy.scene(f"chain{number}").create(chain(2000))
        heavy.send(
            ["scene.step", "scene.play", "cache.bake"][number % 3],
            scene=f"chain{number}",
            **({"steps": 9} if number % 3 == 2 else {}),
        )
    for number in range(4):
        heavy.send("scene.create", scene=f"shell{number}", document={"objects": [shell()]})
    light = client.scene("light")
    light.create({"objects": heap()})
    assert [light.step(2)["step"] for _ in range(20)][-1] == 40
    assert light.bake(10)["steps"] == 10
    replies = [client.send("scene.delete", scene=f"chain{number}") for number in range(24)]
    assert [reply.result()["step"] for reply in replies] == [0] * 24


def test_a_light_scene_passes_a_crowd_of_steps_that_begin_together(start_daemon):
    with Raw(start_daemon("--threads", 1)) as raw:
        crowd = [str(number) for number in range(80)]
        for name, objects in [("light", [ball()]), *((name, [PILE]) for name in crowd)]:
            raw.call("scene.create", scene=name, document={"objects": objects})
        raw.call("scene.step", scene="light")
        order = [*crowd[:40], "light", *crowd[40:]]
        raw.send(b"".join(request(number, "scene.step", scene=name) for number, name in enumerate(order)))
        assert [order[raw.message()[1]] for _ in order].index("light") < 20


def test_a_light_scene_gets_more_than_a_turn_a_round_beside_a_crowd_that_the_core_cannot_carry(start_daemon):
    client = start_daemon("--threads", 1).connect()
    pile = {**PILE, "clones": {**PILE["clones"], "count": [5] * 3}}
    crowd = [client.scene(str(number)) for number in range(150)]
    for scene in crowd:
        scene.create({"settings": {"allow_sleep": False}, "objects": [floor(), {**pile, "position": [0, 2.5, 0]}]})
    light = client.scene("light")
    light.create({"objects": [ball()]})
    for reply in [client.send("scene.play", scene=scene.name, speed=1000) for scene in crowd]:
        reply.result()
    eventually(lambda: all(row["step"] > 2 for row in client.scenes()[:-1]))
    before = client.call("server.stats")["steps"]
    for _ in range(100):
        light["ball"].count("n", by=1)
    assert client.call("server.stats")["steps"] - before < 100 * len(crowd) / 2


def test_a_light_call_passes_a_crowd_of_costly_ones_on_other_connections(start_daemon):
    daemon = start_daemon("--threads", 1)
    scene = daemon.connect().scene("light")
    scene.create({"objects": [ball()]})
    with ExitStack() as stack:
        crowd = [stack.enter_context(Raw(daemon)) for _ in range(300)]
        for raw in crowd:
            raw.call("server.hello")
        daemon.process.send_signal(signal.SIGSTOP)
        for raw in crowd:
            raw.send(request(1, "server.describe"))
        daemon.process.send_signal(signal.SIGCONT)
        scene.step()
        daemon.process.send_signal(signal.SIGSTOP)
        answered = select.select([raw.socket for raw in crowd], [], [], 0)[0]
        daemon.process.send_signal(signal.SIGCONT)
        assert len(answered) < len(crowd)
        assert all("methods" in raw.message()[3] for raw in crowd[::50])


@pytest.mark.heavy
def test_heavy_scenes_share_the_threads(start_daemon):
    daemon = start_daemon("--threads", 1)
    client = daemon.connect()
    start(daemon, "scene.play")
    client.scene("slow").create(chain(8))
    assert client.scene("slow").step(3)["step"] == 3


@pytest.mark.heavy
def test_the_daemon_listens_while_stored_scenes_are_rebuilt(start_daemon, tmp_path):
    daemon = start_daemon("--data", tmp_path)
    client = daemon.connect()
    client.scene("light").create({"objects": [ball()]})
    client.scene("slow").create({"objects": [shell(400)]})
    client.scene("slow").step(2)
    end = client.scene("slow").hash()
    daemon.kill()
    client = start_daemon("--data", tmp_path, "--threads", 1).connect()
    assert listed(client)["slow"]["step"] == 2
    waiting = client.send("scene.hash", scene="slow")
    assert client.scene("light").step()["step"] == 1
    assert not waiting.done
    assert waiting.result()["hash"] == end


@pytest.mark.heavy
def test_a_long_query_leaves_the_scene_to_go_on(daemon, client, make_scene):
    scene, viewer = make_scene([sheet(60, pinned=[0])], gravity=[0, 0, 0]), daemon.connect()
    question = {"scene": scene.name, "shape": cylinders(), "position": [0, 0, 0]}
    reply, later = viewer.send("query.overlap", **question), viewer.send("scene.hash", scene=scene.name)
    wait_until_busy(daemon)
    scene["sheet"].remove()
    assert later.result()["hash"] == scene.hash() and reply.done
    assert len(reply.result()["hits"]) > 2000


def test_many_rays_find_what_single_ones_do(make_scene):
    rope = {"name": "rope", "type": "chain", "count": 30, "position": [0, 0.3, 0]}
    scene = make_scene([sheet(20, pinned=[0, 19]), rope])
    scene.step(10)
    many = rays()[::37] + [{"from": [x, y, 5], "to": [x, y, -5]} for x in (0, 0.1) for y in np.linspace(-1, 0.3, 40)]
    hits = scene.ray(many)
    assert {hit["object"] for hit in hits if hit} == {"sheet", "rope"}
    assert hits == [scene.ray([ray])[0] for ray in many]


def test_connections_take_turns_at_a_scene(daemon, make_scene):
    scene, flood = make_scene([sheet()]), daemon.connect()
    replies = [flood.send("scene.hash", scene=scene.name) for _ in range(1000)]
    before = scene.hash()
    scene["sheet"].remove()
    assert sum(reply.result()["hash"] == before for reply in replies) < 900


@pytest.mark.heavy
def test_one_connections_many_streams_skip_frames_rather_than_slow_the_steps(daemon, client, make_scene):
    scene, viewer = make_scene([sheet(30)], allow_sleep=False), daemon.connect()
    streams = [viewer.scene(scene.name).stream(encoding="delta", precision=0.001 + i * 1e-5) for i in range(200)]
    own, sent = scene.stream(encoding="delta"), client.call("server.stats")["frames_sent"]
    for step in range(5):
        assert next(own).step == step
        scene.step()
    scene.step(100)
    assert client.call("server.stats")["frames_sent"] - sent < 200 * 100 / 2
    assert all(any(frame.step == 105 for frame in stream) for stream in streams[::50])


def crowd(count, spacing, **parameters):
    return {"clones": {"type": "grid", "count": [count, 1, 1], "spacing": spacing}, **parameters}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "objects",
    [
        [crowd(200_000, 0, shape={"type": "sphere"})],
        [crowd(5000, 1e-4, mode="ghost"), sheet(200)],
        [{"name": "a"}, {"name": "b", "position": [2, 0, 0]}]
        + [{"type": "joint", "kind": "ball", "a": "a", "b": "b"}] * 30000,
        [crowd(100_000, 2)] + [{"type": "field"}] * 5000,
        [{"type": "particles", "count": 50_000, "radius": 0.01}] + [{"type": "field", "kind": "wind", **GUSTS}] * 1000,
        [{"type": "particles", "count": 200_000, "radius": 0.005}],
        [{"type": "soft", "shape": {"type": "sheet", "points": 300}, "material": "leather", "pinned": [0]}],
        [{"type": "soft", "shape": {"type": "sphere", "subdivisions": 6}, "material": "rubber"}] * 2,
    ],
    ids=["bodies at one place", "ghosts", "joints", "fields", "particles in winds", "particles", "cloth", "solids"],
)
def test_other_kinds_of_long_work_end_without_much_more_of_it(start_daemon, objects):
    daemon = start_daemon("--threads", 1)
    client, caller = daemon.connect(), daemon.connect()
    caller.send("scene.create", scene="s", document={"settings": {"substeps": 256}, "objects": objects})
    caller.send("scene.step", scene="s", count=10**9)
    wait_until_busy(daemon, 60)
    before = ticks(daemon)
    with suppress(ToppleError):  # it may not have been made yet
        client.scene("s").delete()
    assert ticks(daemon) < before + 200
