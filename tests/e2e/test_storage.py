"""Scenes on disk: restarts, crashes, full disks and damage."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
from bodies import ball, floor, within
from support import edit, eventually, heap, names, refused, rule

import topple

FIXTURES = Path(__file__).parent / "fixtures"


class Site:
    """A data folder, and the daemon that runs on it now."""

    def __init__(self, start_daemon, folder):
        self.start_daemon, self.folder, self.file = start_daemon, folder, folder / "scenes.sqlite"

    def start(self, *flags, **options):
        self.daemon = self.start_daemon("--data", self.folder, *flags, **options)
        self.client = self.daemon.connect()
        return self.client

    def crash(self):
        self.daemon.kill()
        return self.start()

    def listed(self):
        return {scene["name"]: scene for scene in self.client.scenes()}

    def execute(self, statement):
        with closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(statement).fetchall()


@pytest.fixture
def site(start_daemon, tmp_path):
    return Site(start_daemon, tmp_path / "new" / "data")


def create(client, name, objects):
    client.scene(name).create({"objects": objects})
    return client.scene(name)


@pytest.mark.parametrize("crashes", [False, True])
def test_every_kind_of_change_comes_back_exactly(site, crashes):
    client = site.start()
    objects = [*heap(), rule({"time": 0.6}, edit("object.remove", object="ball"))]
    for name in ("edited", "reset", "sought", "replaced", "deleted", "held"):
        scene = create(client, name, objects)
        scene.step(20)
        scene["box"].push(impulse=[9000, 0, 0])
        scene.step(25)
        scene.set(substeps=3)
    client.scene("edited").fork("fork")
    client.scene("edited").fork("transient", transient=True)
    client.scene("restored").restore(client.scene("edited").save())
    client.scene("reset").reset()
    client.scene("sought").seek(10)
    client.scene("sought").step(15)
    client.scene("replaced").create({"objects": [ball()]}, replace=True)
    client.scene("deleted").delete()
    client.scene("held").save(hold=True)

    def survey(client):
        scenes = [client.scene(name) for name in sorted(site.listed()) if name != "transient"]
        return {scene.name: (scene.hash(), scene.get(), scene.events()["next"]) for scene in scenes}

    before = survey(client)
    site.daemon.kill() if crashes else site.daemon.stop()
    client = site.start("--threads", 1)
    assert survey(client) == before
    assert len(site.listed()) == 7
    with refused("busy"):
        client.scene("held").step()
    twin = create(client, "twin", objects)
    twin.step(20), twin["box"].push(impulse=[9000, 0, 0]), twin.step(25), twin.set(substeps=3)
    twin.step(100), client.scene("edited").step(100)
    assert site.crash().scene("edited").hash() == site.client.scene("twin").hash()


def test_kept_edits_that_a_seek_took_back_come_back(site):
    scene = create(site.start(), "s", [ball()])
    scene.step(10)
    scene.call("scene.batch", calls=[edit("object.rename", object="ball", to="stone")], keep=True)
    scene.step(10)
    site.crash()
    scene = site.client.scene("s")
    scene.seek(5)
    expected = scene.hash()
    site.crash()
    scene = site.client.scene("s")
    assert scene.hash() == expected and [each["name"] for each in scene.get()["objects"]] == ["stone"]


def test_the_place_that_an_object_was_given_comes_back(site):
    scene = create(site.start(), "s", [ball("a")])
    scene.step(3)
    scene.add(ball("b", (3, 0, 0)), places=[0])
    assert [each["name"] for each in site.crash().scene("s").get()["objects"]] == ["b", "a"]


def test_a_playing_scene_plays_on_from_about_where_it_was(site):
    scene = create(site.start(), "s", heap())
    scene.play(speed=2)
    eventually(lambda: site.listed()["s"]["step"] > 300)
    site.crash()
    assert site.listed()["s"]["playing"]
    assert site.listed()["s"]["step"] >= 100
    step = site.client.scene("s").pause()["step"]
    site.crash()
    assert (site.listed()["s"]["playing"], site.listed()["s"]["step"]) == (False, step)


def test_what_goes_with_a_connection_does_not_come_back(site):
    scene = create(site.start(), "s", [ball()])
    scene.add(ball("guest", (5, 0, 0)), transient=True)
    scene["ball"].grab(point=[0, 0, 0], target=[0, 0, 0])
    scene.step(60)
    scene = site.crash().scene("s")
    assert names(scene) == ["ball"]
    assert scene["ball"].state()["position"][0] == within([0, 0, 0], 0.2)
    scene.step(60)
    assert scene["ball"].state()["position"][0][1] < -4


@pytest.mark.heavy
def test_100_kills_lose_no_answered_call(site):
    generator, answered, step = random.Random(3), 0, 0
    create(site.start(), "s", [floor(), ball(position=(0, 1, 0), user=0)]).play()
    for _ in range(100):
        killer = threading.Timer(generator.uniform(0.001, 0.012), site.daemon.process.kill)
        killer.start()
        with suppress(topple.ConnectionLost):
            while True:
                counts = range(answered + 1, answered + generator.randint(2, 20))
                calls = [{"scene": "s", "object": "ball", "parameters": {"user": count}} for count in counts]
                for reply in [site.client.send("object.set", **call) for call in calls]:
                    step = reply.result()["step"]
                    answered += 1
        killer.join()
        scene = site.crash().scene("s")
        assert answered <= scene["ball"].get()["parameters"]["user"] < answered + 20
        assert site.listed()["s"]["step"] >= step
        assert site.listed()["s"]["playing"]
        answered = scene["ball"].get()["parameters"]["user"]
    assert answered > 100
    assert "damaged" not in site.daemon.log()


def test_the_journal_is_cut_as_it_grows(site):
    scene = create(site.start(), "s", [ball()])
    for count in range(200):
        scene["ball"].set(user=[count, "x" * 100_000])
    site.daemon.kill()
    assert site.execute("SELECT sum(length(data)) FROM entries")[0][0] < 6_000_000
    assert site.start().scene("s")["ball"].get()["parameters"]["user"][0] == 199


def test_a_full_disk_fails_the_call_and_loses_nothing(site):
    client = site.start(preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    scene = create(client, "s", [ball()])
    scene.play()
    scene["ball"].set(user="kept")
    _, most = resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (200_000, most))
    with refused("storage", "scenes.sqlite"):
        scene["ball"].set(user=os.urandom(400_000))
    with refused("storage"):
        create(client, "new", [ball(user=os.urandom(400_000))])
    assert scene["ball"].get()["parameters"]["user"] == "kept"
    assert {name: each["playing"] for name, each in site.listed().items()} == {"s": False}
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    scene["ball"].set(friction=0)
    parameters = site.crash().scene("s")["ball"].get()["parameters"]
    assert (parameters["user"], parameters["friction"]) == ("kept", 0)


def test_a_scene_that_the_disk_has_no_room_for_leaves_the_room_to_the_others(site):
    client = site.start()
    scene = create(client, "s", [ball()])
    _, most = resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (8 << 20, most))
    with refused("storage", "no such scene"):
        create(client, "large", [ball(user=os.urandom(12 << 20))])
    assert [scene["ball"].count("n", by=1)["value"] for _ in range(1000)][-1] == 1000


def test_a_scene_that_a_full_disk_has_paused_can_be_saved(site):
    scene = create(site.start(), "s", [ball()])
    scene.play()
    _, most = resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (1, most))
    with refused("storage"):
        scene["ball"].set(friction=0)
    save = scene.save()
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    site.client.scene("copy").restore(save)
    assert site.client.scene("copy").hash() == scene.hash()


def fail_writes(site):
    _, most = resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (1, most))


def test_a_failed_write_names_its_cause(site):
    scene = create(site.start(), "s", [ball()])
    fail_writes(site)
    for _ in range(3):
        with refused("storage", "disk I/O error: File too large"):
            scene["ball"].set(friction=0)
    site.daemon.kill()


def test_long_work_that_a_failed_write_ends_fails_with_storage(site):
    scene = create(site.start(), "s", [ball()])
    fail_writes(site)
    with refused("storage", "File too large"):
        scene.step(100_000_000)
    assert scene.state().step == 0
    site.daemon.kill()


@pytest.mark.parametrize("size", [0, 3_000_000])
def test_a_backup_has_the_stored_state_while_writes_fail_and_clients_edit(site, run_program, tmp_path, size):
    scene = create(site.start(), "s", [ball(user={"ballast": random.Random(1).randbytes(size)})])
    scene["ball"].count("n", by=7)
    fail_writes(site)
    done, codes, files = threading.Event(), [], [tmp_path / f"{number}.backup" for number in range(5)]

    def keep_editing(target):
        while not done.is_set():
            try:
                codes.append(target.count("n", by=1))
            except topple.ToppleError as error:
                codes.append(error.code)

    editors = [threading.Thread(target=keep_editing, args=[site.daemon.connect().scene("s")["ball"]]) for _ in "abc"]
    for editor in editors:
        editor.start()
    try:
        eventually(lambda: codes)
        runs = [run_program("topple", "backup", "-o", file, "--server", site.daemon.address) for file in files]
    finally:
        done.set()
        for editor in editors:
            editor.join()
    client = site.crash()
    assert [run.stderr for run in runs if run.returncode] == []
    assert [code for code in codes if code != "storage"] == []
    for file in files:
        assert run_program("topple", "restore", file, "--replace", "--server", site.daemon.address).returncode == 0
        assert client.scene("s")["ball"].count("n", by=1)["value"] == 8


def test_entries_that_take_several_shared_commits_are_all_kept(site):
    client, users = site.start(), [random.Random(number).randbytes(300_000) for number in range(40)]
    for number in range(40):
        create(client, str(number), [ball()])
    for reply in [
        client.send("object.set", scene=str(number), object="ball", parameters={"user": user})
        for number, user in enumerate(users)
    ]:
        reply.result()
    client = site.crash()
    assert [client.scene(str(number))["ball"].get()["parameters"]["user"] for number in range(40)] == users


def test_large_entries_go_in_parts_and_leave_none_behind(site):
    data = [random.Random(seed).randbytes(2_500_000) for seed in range(2)]
    client = site.start(preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    create(client, "gone", [ball(user=data[0])]).delete()
    create(client, "a", [ball(user=data[0])]).reset()
    create(client, "b", [ball()])["ball"].set(user=data[1])
    _, most = resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (12_000_000, most))
    with refused("storage", "scenes.sqlite"):
        client.scene("b")["ball"].set(user=os.urandom(30_000_000))
    resource.prlimit(site.daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert [site.crash().scene(name)["ball"].get()["parameters"]["user"] for name in "ab"] == data[:2]
    site.daemon.kill()
    assert site.execute("SELECT count(*), max(length(data)) FROM parts") == [(6, 1 << 20)]

    site.execute("DELETE FROM parts WHERE number = 1 AND id IN (SELECT data FROM entries WHERE scene = 'b')")
    for first in (True, False):
        users = [site.start().scene("a")["ball"].get(), site.client.scene("b")["ball"].get()]
        assert [each["parameters"].get("user") for each in users] == [data[0], None]
        assert ('scene "b"' in site.daemon.log()) == first
        site.daemon.kill()


@pytest.fixture
def stored(site):
    """Three scenes with a journal of three calls each, and no daemon."""
    client = site.start()
    for name in "abc":
        scene = create(client, name, [ball(user=random.Random(name).randbytes(20_000))])
        for friction in (0.1, 0.2, 0.3):
            scene["ball"].set(friction=friction)
    site.daemon.kill()
    site.execute("PRAGMA wal_checkpoint")
    return site


def test_damaged_entries_are_kept_aside_and_the_rest_loads(stored):
    stored.execute("UPDATE entries SET data = zeroblob(99) WHERE scene || number IN ('a0', 'b2')")
    damaged = stored.file.read_bytes()
    for first in (True, False):
        client = stored.start()
        frictions = {name: client.scene(name)["ball"].get()["parameters"]["friction"] for name in stored.listed()}
        assert frictions == {"b": 0.1, "c": 0.3}
        assert all((words in stored.daemon.log()) == first for words in ('scene "a"', 'scene "b"', "damaged-1"))
        create(client, "a", []).delete()
        stored.daemon.stop()
    assert (stored.folder / "scenes.sqlite.damaged-1").read_bytes() == damaged


@pytest.mark.parametrize(("place", "bit"), [(18, 4), (63, 1), (63, 2), (63, 4), (60, 128)])
def test_a_header_that_forbids_writing_or_names_another_format_is_damage(stored, place, bit):
    data = bytearray(stored.file.read_bytes())
    data[place] ^= bit
    stored.file.write_bytes(data)
    stored.start().scene("a")["ball"].set(friction=0.9)
    assert list(stored.listed()) == list("abc") and "damaged-1" in stored.daemon.log()


def test_a_file_damaged_anywhere_is_kept_and_never_misread(stored):
    sound, page = stored.file.read_bytes(), 4096
    copies = [sound[:at] + b"\xa5" * page + sound[at + page :] for at in range(0, len(sound), page)]
    survivors = []
    for number, damaged in enumerate([*copies, sound[: len(sound) // 2]], 1):
        stored.file.write_bytes(damaged)
        client = stored.start()
        survivors.append(len(stored.listed()))
        for name in stored.listed():
            assert client.scene(name)["ball"].get()["parameters"]["user"] == random.Random(name).randbytes(20_000)
        stored.daemon.stop()
        assert "damaged" in stored.daemon.log()
        assert (stored.folder / f"scenes.sqlite.damaged-{number}").read_bytes() == damaged
    assert survivors.count(2) > len(survivors) / 2


@pytest.mark.parametrize("harm", ["flipped log", "log from its start", "lost log", "empty file", "lost file"])
def test_commits_that_are_missing_are_noticed_and_kept_aside(site, harm):
    scene, log = create(site.start(), "s", []), site.folder / "scenes.sqlite-wal"
    for number in range(10):
        scene.add(ball(str(number)))
    site.daemon.kill()
    content = bytearray(log.read_bytes())
    content[len(content) // 2 if harm == "flipped log" else 40] ^= "log" in harm
    log.write_bytes(content)
    if harm == "empty file":
        site.file.write_bytes(b"")
    if harm.startswith("lost"):
        (log if harm == "lost log" else site.file).unlink()
    site.start()
    assert "is damaged" in site.daemon.log() and "scenes.sqlite.damaged-1" in site.daemon.log()
    if harm != "lost log":
        assert (site.folder / "scenes.sqlite.damaged-1-wal").read_bytes() == content
    if harm == "flipped log":
        assert f"last {10 - len(names(site.client.scene('s')))} of its 11 commits" in site.daemon.log()
    create(site.client, "after", [])
    site.crash()
    assert "after" in site.listed() and "damaged" not in site.daemon.log()


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("stepped", [0, 1, 2, 4])
def test_the_calls_ahead_of_a_seek_are_stored(site, crashes, stepped):
    scene = create(site.start(), "s", heap())
    for name in ("first", "second"):
        scene.step(2)
        scene.add(ball(name, (0, 9, 0)))
    scene.step(2)
    end = scene.hash()
    scene.seek(0)
    scene.step(stepped)
    now = scene.hash()
    site.daemon.kill() if crashes else site.daemon.stop()
    scene = site.start().scene("s")
    assert scene.hash() == now
    scene.step(6 - stepped)
    assert (site.crash().scene("s").hash(), names(site.client.scene("s"))[-2:]) == (end, ["first", "second"])


def test_calls_that_an_edit_has_dropped_stay_dropped(site):
    scene = create(site.start(), "s", [])
    scene.step(2)
    scene.add(ball("a")), scene.add(ball("b"))
    scene.seek(2)
    scene.add(ball("a"))
    scene = site.crash().scene("s")
    scene.step(2)
    assert names(scene) == ["a"]


def test_a_hangup_stops_the_daemon_as_sigterm_does_unless_under_nohup(site):
    def on_hangup(action):
        return {"preexec_fn": lambda: signal.signal(signal.SIGHUP, action)}

    create(site.start(**on_hangup(signal.SIG_IGN)), "s", [ball()]).step(5)
    site.daemon.process.send_signal(signal.SIGHUP)
    assert site.client.scene("s").step(5)["step"] == 10
    site.daemon.kill()
    site.start(**on_hangup(signal.SIG_DFL)).scene("s").step(5)
    assert site.daemon.stop(signal.SIGHUP) == 0
    assert site.execute("SELECT number, step FROM entries") == [(0, 15)]


@pytest.mark.heavy
def test_a_commit_is_synced_to_the_disk_and_needs_no_other_folder(site, binaries, tmp_path):
    trace = tmp_path / "trace"
    watch = ["-D", "-f", "-y", "-e", "trace=fdatasync,pwrite64,openat", "-o", trace, binaries / "toppled"]
    with topple.Daemon(*watch, "--data", site.folder, program="strace") as daemon, daemon.connect() as client:
        start = len(trace.read_text())
        create(client, "s", [ball(user=os.urandom(4 << 20))])["ball"].set(user=os.urandom(4 << 20))
        client.scene("s")["ball"].set(user=1)

        def last_use_of_the_log():
            return [line for line in trace.read_text().splitlines() if "sqlite-wal>" in line][-1]

        eventually(lambda: "fdatasync" in last_use_of_the_log())
        made = [line for line in trace.read_text()[start:].splitlines() if "O_CREAT" in line]
        assert [line for line in made if str(site.folder) not in line] == []


def test_a_daemon_that_cannot_use_the_folder_says_why_and_changes_nothing(stored, run_program):
    def refusal(*flags):
        done = run_program("toppled", "--listen", "127.0.0.1:0", "--data", stored.folder, *flags)
        assert done.returncode != 0
        return done.stderr

    stored.start().scene("a").add(ball("second"))
    assert "another daemon" in refusal()
    stored.daemon.stop()
    stored.execute("PRAGMA user_version = 3")
    stored.execute("PRAGMA application_id = 3")
    assert "newer version" in refusal()
    stored.execute("PRAGMA user_version = 2")
    stored.start()
    assert sorted(stored.listed()) == ["a", "b", "c"]


def test_a_scene_that_cannot_be_brought_back_says_why_and_stays_in_the_store(stored):
    stored.start().scene("a").add(ball("second"))
    stored.daemon.stop()
    client = stored.start("--max-elements", 1)
    with refused("storage", "--max-elements"):
        client.scene("a").state()
    with refused("already_exists"):
        client.scene("a").create()
    assert client.scene("b").step()["step"] == 1
    assert names(stored.crash().scene("a")) == ["ball", "second"]


@pytest.mark.parametrize("flags", [("--max-memory", "1M"), ("--max-scenes", 3, "--example", "arch")])
def test_a_full_daemon_restarts_with_the_flags_that_it_ran_with(site, flags):
    client, count = site.start(*flags), 0
    if "--example" in flags:
        client.scene("arch").delete()
    with refused("too_large", flags[0]):
        while True:
            create(client, str(count), [{}]).step()
            count += 1
    before = {name: client.scene(name).hash() for name in site.listed()}
    assert len(before) >= max(count, 3)
    site.daemon.stop()
    client = site.start(*flags)
    assert {name: client.scene(name).hash() for name in site.listed()} == before
    client.scene("0").restore(client.scene("1").save(), replace=True)
    client.scene("1").delete()


def test_a_store_of_format_1_opens(site):
    site.folder.mkdir(parents=True)
    shutil.copy(FIXTURES / "format1.sqlite", site.file)
    scene = site.start().scene("old")
    assert (scene.state().step, names(scene)) == (60, ["floor", "ball", "rock", "rule", "spawn", "late"])
    assert scene["ball"].state()["position"][0] == within([1, 20 - 4.905, 0], 0.05)
    assert "damaged" not in site.daemon.log()


def test_a_scene_that_comes_back_past_the_budget_leaves_others_their_replies(site):
    client = site.start("--max-memory", "4M")
    create(client, "small", [ball(user=bytes(80_000))])
    large = create(client, "large", [])
    with refused("too_large"):
        for number in range(999):
            large.add(ball(str(number), user=bytes(50_000)))
    for _ in range(5):
        site.daemon.kill()
        small = site.start("--max-memory", "4M").scene("small")
        for _ in range(50):
            assert len(small.get()["objects"]) == 1
