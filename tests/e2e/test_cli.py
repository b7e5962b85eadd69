"""The command-line client, and how it and the Python package gather a scene's files."""

import json
import os
import re
import shlex
import socket
import struct

import pytest
from players import ACTIONS, avatar

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture
def cli(run_program, daemon, client, root, tmp_path):
    """Runs a command line in a folder that has the examples, and checks its exit status."""
    (tmp_path / "examples").symlink_to(root / "examples")

    def run(line, status=0, server=daemon.address):
        done = run_program("topple", *shlex.split(line), cwd=tmp_path, env=os.environ | {"TOPPLE_SERVER": server})
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_the_examples_in_the_help_work(cli, tmp_path):
    (tmp_path / "actions.json").write_text(json.dumps({"walk": ACTIONS["shove"]}))
    commands = re.findall(r"^  (\w+) ", cli("--help").split("Options:")[0], re.MULTILINE)
    for command in commands:
        example = cli(f"{command} --help").split("Example:\n  topple ")[1]
        # Moving needs a second daemon, and has its own tests.
        output = cli(example) if command != "move" else None
        if command == "invite":
            (tmp_path / "ann.token").write_text(output)
    assert len(commands) > 15


def test_tables_and_json_show_the_scene(cli, client):
    cli("load examples/wall.json --name 'mur été'")
    assert cli("step 'mur été' 3") == "mur été: step 3\n"
    assert cli("ls") == "NAME     STATE      ELEMENTS       STEP\nmur été  paused          205          3\n"
    assert re.search(r"ball +rigid +1\n", cli("ls 'mur été'"))
    state = json.loads(cli("state 'mur été' ball --json"))
    assert state == client.call("scene.state", scene="mur été", objects=["ball"])
    row = cli("state 'mur été' ball").splitlines()[2].split()
    assert row[:3] == ["ball", "0", "simulated"]
    assert [float(cell) for cell in row[3:6]] == pytest.approx(state["objects"]["ball"]["position"][0], abs=1e-3)


def test_set_reads_paths_lists_and_text(cli, client):
    cli("load examples/wall.json")
    cli("set wall gravity=0,-1.6,0 allow_sleep=false")
    cli("set wall ball sleep.time=5 mode=static sleep.linear=0.5 'user={\"a\": [1]}'")
    scene = client.scene("wall")
    assert scene.get()["settings"]["gravity"] == [0, -1.6, 0]
    ball = scene["ball"].get()["parameters"]
    assert (ball["sleep"]["time"], ball["sleep"]["linear"], ball["mode"], ball["user"]) == (
        5,
        0.5,
        "static",
        {"a": [1]},
    )


def test_a_player_is_invited_plays_and_is_removed(cli, make_scene, tmp_path):
    scene = make_scene([avatar("ann")], gravity=[0, 0, 0])
    (tmp_path / "actions.json").write_text(json.dumps(ACTIONS))
    (tmp_path / "token").write_text(cli(f"invite {scene.name} ann --actions actions.json linger=1000"))
    for flags, answer in (("", "input 1 runs before step 1"), ("--at 3", "input 2 runs before step 3")):
        assert answer in cli(f"input {scene.name} shove way=2,0,0 --token-file token {flags}")
    assert "at most 5" in cli(f"input {scene.name} shove way=9,0,0 --token-file token", 1)
    speeds = [scene.step(state=True)["state"].objects["ann"]["velocity"][0][0] for _ in range(3)]
    assert speeds == pytest.approx([2, 2, 4], abs=0.01) and json.loads(cli(f"clock {scene.name}"))["step"] == 3
    assert re.search(r"ann +player +", cli(f"players {scene.name}"))
    with scene.stream(presence=True) as stream:
        assert "1 stream\n" in cli(f"send {scene.name} hello --token-file token")
        assert stream.next_message() == {"from": "ann", "data": "hello"}
    assert "cannot read" in cli(f"invite {scene.name} bob --actions missing.json", 4)
    cli(f"uninvite {scene.name} ann")
    assert "unauthorized" in cli(f"clock {scene.name} --token-file token", 1) and scene.objects() == []


def test_watch_prints_rising_frames(cli):
    cli("load examples/wall.json --play")
    lines = [json.loads(line) for line in cli("watch wall ball --rate 60 --frames 3 --json").splitlines()]
    steps = [line["step"] for line in lines if "frame" in line]
    assert len(steps) == 3 and steps[0] < steps[2]


def test_save_and_restore_resume_exactly(cli, client):
    for line in ("load examples/wall.json", "step wall 20", "save wall -o twin.topple", "restore twin.topple"):
        cli(line)
    assert client.scene("twin").hash() == client.scene("wall").hash()
    assert "already_exists" in cli("restore twin.topple", status=1)


def test_bake_starts_its_own_daemon(cli, tmp_path):
    assert "30 steps" in cli("bake examples/wall.json --seconds 0.5 -o wall.glb", server="")
    data = (tmp_path / "wall.glb").read_bytes()
    assert struct.unpack("<4sII", data[:12]) == (b"glTF", 2, len(data))


def test_a_failed_bake_keeps_the_earlier_file_and_leaves_nothing(cli, client, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    assert "nobody" in cli("bake examples/wall.json nobody --seconds 0.1 -o out.csv", status=1)
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["examples", "out.csv"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "a command is needed"),
        ("fly", 2, 'unknown command "fly"'),
        ("step", 2, "step takes SCENE [COUNT]"),
        ("step a ten", 2, 'must be a number, not "ten"'),
        ("ls --play", 2, "ls does not take --play"),
        ("ls --colour", 2, "unknown option --colour"),
        ("ls --se 1", 2, "--se is ambiguous: write one of --server, --seconds"),
        ("ls --json=1", 2, "--json takes no value"),
        ("save a", 2, "save needs --output"),
        ("set a b c", 2, '"c" is not PATH=VALUE'),
        ("call scene.list '{'", 2, "must be a JSON object"),
        ("bake a.json --seconds 1 -o a.txt", 2, ".glb, .pc2 or .csv"),
        ("play nothing", 1, "not_found"),
        ("call scene.fly", 1, "unknown_method"),
        ("ls --server http://127.0.0.1", 1, "is not HOST:PORT"),
        ("load missing.json", 4, "cannot read missing.json: No such file"),
        ("bake examples/wall.json --seconds 1 -o missing/a.glb", 4, "cannot write missing/a.glb"),
    ],
)
def test_failures_name_their_cause(cli, line, status, message):
    assert message in cli(line, status)


def test_a_missing_or_silent_daemon_has_its_own_status(cli):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{listener.getsockname()[1]}"
        assert "cannot connect" in cli("ls", status=3, server=server)
        listener.listen()
        assert "timed out" in cli("ls --timeout 0.05", status=3, server=server)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_meshes_are_found_beside_the_scene_file(cli, client, tmp_path, encoding):
    (tmp_path / "shot" / "my models").mkdir(parents=True)
    (tmp_path / "shot" / "my models" / "pyramid é.OBJ").write_text(TETRAHEDRON)
    text = """{ // an odd " quote, and "file": "not this.obj"
      "meshes": {"m": {"file": "my models\\\\pyramid é.OBJ"},},
      "objects": [{"name": "a", "shape": {"type": "mesh", "mesh": "m"}}]}"""
    (tmp_path / "shot" / "one.json").write_bytes(("\ufeff" * encoding.endswith("be") + text).encode(encoding))
    cli("load shot/one.json")
    for scene in (client.scene("one"), client.load(tmp_path / "shot" / "one.json", "two")):
        assert scene["a"].get()["volume"] == pytest.approx([1 / 6])


def test_a_gltf_meshs_buffer_is_found_beside_it(cli, client, tmp_path):
    (tmp_path / "models").mkdir()
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    data = b"".join(struct.pack("<3f", *corners[int(corner)]) for corner in "021013032123")
    (tmp_path / "models" / "the points.bin").write_bytes(data)
    gltf = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"uri": "the%20points.bin", "byteLength": len(data)}],
    }
    (tmp_path / "models" / "m.gltf").write_text(json.dumps(gltf))
    objects = [{"name": "a", "shape": {"type": "mesh", "mesh": "m"}}]
    (tmp_path / "one.json").write_text(json.dumps({"meshes": {"m": {"file": "models/m.gltf"}}, "objects": objects}))
    cli("load one.json")
    for scene in (client.scene("one"), client.load(tmp_path / "one.json", "two")):
        assert scene["a"].get()["volume"] == pytest.approx([1 / 6])

    (tmp_path / "models" / "m.gltf").unlink()
    assert "models/m.gltf" in cli("load one.json --replace", status=1)


def test_step_runs_until_a_goal(cli, client):
    client.scene("s").create({"objects": [{"shape": {"type": "plane"}, "mode": "static"}, {"position": [0, 1, 0]}]})
    assert cli("""step s --until '{"time": 0.25}'""") == "s: step 15\n"
    assert cli("step s 2 --until asleep") == "s: step 17\n"
    assert 17 < json.loads(cli("step s --until asleep --json"))["step"] < 200
