"""`topple move` between two daemons: it loses nothing, and is safe to run again."""

from types import SimpleNamespace

import pytest

import topple

NAME = "my wall é"
KEY = "my%20wall%20%C3%A9"


@pytest.fixture
def pair(start_daemon, run_program, root, tmp_path):
    source, target = start_daemon(), start_daemon()
    scene = source.connect().load(root / "examples" / "wall.json", NAME)
    scene.step(10)
    routes = tmp_path / "scenes.map"
    routes.write_text(f"other daemon1\n{KEY} daemon1")

    def move(*flags, to=target):
        addresses = ["--server", source.address, "--to", to.address]
        return run_program("topple", "move", NAME, *addresses, "--map", routes, "--as", "daemon2", *flags)

    return SimpleNamespace(old=scene, new=target.connect().scene(NAME), move=move, routes=routes, source=source)


def test_the_scene_arrives_exactly_and_the_map_follows(pair):
    before = pair.old.hash()
    for _ in range(2):
        assert pair.move().returncode == 0
        assert pair.new.hash() == before
        assert pair.old.client.scenes() == []
        assert pair.routes.read_text() == f"other daemon1\n{KEY} daemon2\n"


def test_a_playing_scene_plays_on(pair):
    pair.old.play(speed=0.5)
    assert pair.move().returncode == 0
    [row] = pair.new.client.scenes()
    assert (row["playing"], row["speed"]) == (True, 0.5)


def test_a_second_run_keeps_the_edits_made_since_the_map_changed(pair, tmp_path):
    failed = pair.move("--haproxy", tmp_path / "missing.sock")
    assert failed.returncode == 3 and "run this again" in failed.stderr
    with pytest.raises(topple.ToppleError, match="busy"):
        pair.old.set(substeps=2)
    pair.new.set(substeps=7)
    assert pair.move().returncode == 0
    assert pair.new.get()["settings"]["substeps"] == 7
    assert pair.old.client.scenes() == []


def test_a_copy_from_a_run_cut_short_is_taken_over(pair):
    pair.new.restore(pair.old.save(hold=True))
    assert pair.move().returncode == 0
    assert pair.old.client.scenes() == []


def test_another_scene_of_that_name_is_not_overwritten(pair):
    pair.new.create()
    assert "--replace" in pair.move().stderr
    assert pair.new.objects() == []
    pair.old.step()
    assert pair.move("--replace").returncode == 0
    assert pair.new.state().step == 11


def test_a_move_to_the_same_daemon_deletes_nothing(pair):
    assert pair.move(to=pair.source).returncode == 0
    assert pair.old.step()["step"] == 11
