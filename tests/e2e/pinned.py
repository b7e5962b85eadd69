"""The runs whose hashes are pinned. Run as a program, it pins what the built daemon gives now."""

import json
import re
from pathlib import Path

from bodies import ball, body, box, floor
from menagerie import menagerie

import topple
from bench import scenes

ROOT = Path(__file__).resolve().parents[2]
PINS = ROOT / "tests/e2e/hashes.json"
BENCHMARKS = ("wall", "pile", "terrain", "net", "cloth", "sleepers", "grains")


def heap():
    clones = {"type": "grid", "count": [3, 2, 3], "spacing": 1.3}
    return [
        floor(),
        box(position=[0, 2, 0], rotation={"degrees": [10, 20, 30]}, size=[1, 0.5, 0.8], clones=clones),
        ball(position=[0.3, 5, 0.2], bounce=0.5, clones=clones),
        body("capsule", {"type": "capsule", "radius": 0.2, "length": 0.6}, [0.1, 8, 0.4], clones=clones),
    ]


# By name: what makes the document, and how many steps it takes.
SMALL_RUNS = {"heap": (lambda: {"objects": heap()}, 200), "menagerie": (lambda: {"objects": menagerie()}, 90)}
RUNS = {
    **SMALL_RUNS,
    **{
        f"examples/{path.stem}": (lambda path=path: json.loads(path.read_text()), 150)
        for path in sorted((ROOT / "examples").glob("*.json"))
    },
    **{f"bench/{name}": (getattr(scenes, name), 10 if name == "grains" else 70) for name in BENCHMARKS},
}


def revision():
    return int(re.search(r"TP_SOLVER_REVISION (\d+)", (ROOT / "solver/scene/snapshot.h").read_text())[1])


def run_hash(client, name):
    make, steps = RUNS[name]
    scene = client.scene("pinned")
    scene.create(make())
    scene.step(steps)
    digest = scene.hash()
    scene.delete()
    return digest


if __name__ == "__main__":
    with topple.Daemon(program=ROOT / "build/bin/toppled") as daemon:
        connection = daemon.connect(timeout=600)
        hashes = {name: run_hash(connection, name) for name in RUNS}
    PINS.write_text(json.dumps({"revision": revision(), "hashes": hashes}, indent=2) + "\n")
