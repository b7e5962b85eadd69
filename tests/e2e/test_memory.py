"""Memory over long runs."""

import os
from pathlib import Path

import pytest
from bodies import ball
from support import heap, refused

pytestmark = pytest.mark.heavy
MEGABYTE = 1 << 20


def resident(daemon):
    return int(Path(f"/proc/{daemon.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_memory_is_flat_over_1000_lives_of_a_scene(start_daemon):
    daemon = start_daemon()
    scene, sizes = daemon.connect().scene("s"), []
    for _ in range(1100):
        scene.create({"objects": heap()})
        scene.step(5)
        scene["ball"].set(friction=0)
        scene.reset()
        scene.delete()
        sizes.append(resident(daemon))
    assert sizes[-1] < sizes[100] + MEGABYTE


def test_history_is_thinned_to_stay_inside_max_memory(start_daemon, make_scene):
    daemon = start_daemon("--max-memory", 16 * MEGABYTE)
    scene, start = make_scene([*heap(), ball("note", (9, 1, 0))], on=daemon.connect()), resident(daemon)
    for count in range(1000):
        scene["note"].set(user=[count, "x" * 100_000])
        scene.step(10)
    assert scene.stats()["memory"] < 16 * MEGABYTE
    assert resident(daemon) < start + 48 * MEGABYTE
    with refused("invalid_argument", "no longer reachable", "to 10000"):
        scene.seek(0)
    end = scene.hash()
    scene.seek(10000)
    assert scene.hash() == end


def test_a_bake_that_would_not_fit_is_refused(start_daemon, make_scene):
    scene = make_scene(heap(), on=start_daemon("--max-memory", 16 * MEGABYTE).connect(), allow_sleep=False)
    with refused("too_large", "--max-memory"):
        scene.bake(10**6)
    assert scene.bake(10)["steps"] == 10


def test_elements_that_would_not_fit_are_refused_before_they_are_built(start_daemon, make_scene):
    small = start_daemon("--max-memory", 16 * MEGABYTE).connect()
    scene, crowd = make_scene([ball()], on=small), {"type": "grid", "count": [100, 1, 100]}
    crowds = [ball(name, clones=crowd) for name in "ab"]
    for attempt in (
        lambda: scene.add(*crowds),
        lambda: scene["ball"].set(clones={**crowd, "count": [100, 50, 100]}),
        lambda: make_scene(crowds, on=small),
        # A save is not judged by an estimate, since whatever fits must restore.
        lambda: small.scene("restored").restore(make_scene([ball(clones={**crowd, "count": [100, 5, 100]})]).save()),
    ):
        with refused("too_large", "--max-memory"):
            attempt()
    scene.add(crowds[0])


def test_bodies_at_one_place_cannot_take_all_memory(start_daemon, make_scene):
    small = start_daemon("--max-memory", 16 * MEGABYTE).connect()
    scene = make_scene([ball(clones={"type": "grid", "count": [1000, 1, 1], "spacing": 0})], on=small)
    for _ in range(2):
        with refused("too_large", "pairs of bodies", "--max-memory"):
            scene.step(5)
    assert small.call("server.stats")["memory"] < 16 * MEGABYTE
    scene["ball"].set(clones={"spacing": 0.9})
    scene.reset()
    scene.step(1)
    assert scene.stats()["contacts"] == 999
