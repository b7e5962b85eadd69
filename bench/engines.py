"""Runs one scene once in one engine, each in a fresh process."""

from __future__ import annotations

import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import topple
from bench.quality import Outcome, moving, read_outcome
from bench.scenes import Document, poses

PEERS = Path(__file__).parent / "peers"
SETTLING_SECONDS = 0.3  # a daemon gives freed memory back within this
RENEWAL_STEPS, RESTING_SPEED = 15, 0.1  # as in the peers' programs
PEER_NAMES = ["box3d", "jolt", "rapier", "bullet"]


@dataclass
class Task:
    document: Document
    warm_steps: int
    steps: int
    threads: int
    peer_scale: float = 1  # on a peer's lengths and gravity, as its tolerances are made for metres
    stacks: int = 0  # see `renew`


@dataclass
class Run:
    create_seconds: float
    wall_seconds: float
    cpu_seconds: float
    memory: int
    end: Outcome
    renewed: int = 0
    phases: dict[str, float] = field(default_factory=dict)


def peak_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def cpu_seconds(pid: int) -> float:
    return sum(int(thread.read_text().split()[0]) for thread in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def renew(scene: topple.Scene, document: Document, stacks: int) -> int:
    """The moving bodies belong to the stacks in turn. Puts those that rest back at their start, and counts them."""
    speeds = np.linalg.norm(read_outcome(scene, document).velocity, axis=1)
    rests = speeds.reshape(-1, stacks).mean(axis=0) < RESTING_SPEED
    for each in moving(document) if rests.any() else []:
        chosen = [(i, *pose) for i, pose in enumerate(poses(each)) if rests[i % stacks]]
        elements, position, rotation = zip(*chosen)
        still = {"velocity": [0, 0, 0], "angular_velocity": [0, 0, 0]}
        scene[each["name"]].place(elements=elements, position=position, rotation=rotation, **still)
    return int(rests.sum())


class Topple:
    """A daemon, called as any client would call it."""

    def __init__(self, simd: str, name: str = "topple", program: Path | None = None) -> None:
        self.simd, self.name, self.program = simd, name, program

    def supports(self, task: Task) -> bool:
        return True

    def run(self, task: Task) -> Run:
        with (
            topple.Daemon("--threads", task.threads, "--simd", self.simd, program=self.program) as daemon,
            daemon.connect(timeout=3600) as client,
        ):
            pid, scene = daemon.process.pid, client.scene("bench")
            empty, started = resident_bytes(pid), cpu_seconds(pid)
            scene.create(task.document)
            created = cpu_seconds(pid) - started
            if task.warm_steps:
                scene.step(task.warm_steps)
            before = scene.stats()["phases"]
            wall, cpu, renewed, count = 0.0, 0.0, 0, RENEWAL_STEPS if task.stacks else task.steps
            for done in range(0, task.steps, count):
                renewed += renew(scene, task.document, task.stacks) if done else 0
                wall, cpu = wall - time.perf_counter(), cpu - cpu_seconds(pid)
                scene.step(min(count, task.steps - done))
                wall, cpu = wall + time.perf_counter(), cpu + cpu_seconds(pid)
            time.sleep(SETTLING_SECONDS)
            memory = resident_bytes(pid) - empty
            phases = {name: seconds - before[name] for name, seconds in scene.stats()["phases"].items()}
            return Run(created, wall, cpu, memory, read_outcome(scene, task.document), renewed, phases)


def describe_poses(placed: Document, scale: float) -> Iterator[object]:
    for position, rotation in poses(placed):
        yield from (*(scale * number for number in position), *rotation)


def describe_part(part: Document, meshes: Document, scale: float) -> Iterator[object]:
    shape = part["shape"]
    mesh = meshes.get(shape.get("mesh", ""), {})
    yield shape.get("fit", shape["type"])
    yield from (
        scale * size for size in (*shape.get("size", [0, 0, 0]), shape.get("radius", 0), shape.get("length", 0))
    )
    for rows, factor in ((mesh.get("points", []), scale), (mesh.get("faces", []), 1)):
        yield len(rows)
        yield from (factor * number for row in rows for number in row)
    yield from describe_poses(part, scale)


def describe_bodies(bodies: Document, meshes: Document, scale: float) -> Iterator[object]:
    """An animated body can only turn steadily, from no rotation to that of its last key."""
    if bodies["shape"]["type"] == "plane":
        bodies = bodies | {"shape": {"type": "box", "size": [600, 2, 600]}, "position": [0, -1, 0]}
    key = bodies["keys"]["rotation"][-1] if "keys" in bodies else {"time": 1, "value": {"degrees": [0, 0, 0]}}
    parts = bodies["shape"].get("parts", [{"shape": bodies["shape"]}])
    yield from ("bodies", bodies.get("mode", "dynamic"))
    yield from (math.radians(angle) / key["time"] for angle in key["value"]["degrees"])
    yield len(parts)
    for part in parts:
        yield from describe_part(part, meshes, scale)
    yield len(poses(bodies))
    yield from describe_poses(bodies, scale)


def describe(document: Document, scale: float) -> Iterator[object]:
    """The scene as the words that peers/peer.hpp reads. Only bodies can be scaled."""
    first_bodies: dict[str, int] = {}
    count = 0
    for each in document["objects"]:
        shape, position = each.get("shape", {}), each.get("position", [0, 0, 0])
        if each.get("type") == "joint":
            yield from ("joint", *(first_bodies[each[side][0]] + each[side][1] for side in "ab"), *position)
            yield from (*each.get("axis", [0, 1, 0]), each.get("cone", 0), each.get("twist", [0, 0])[1])
            yield each.get("friction", 0)
        elif each.get("type") == "soft":
            yield from (
                "cloth",
                shape["points"][0],
                shape["size"][0],
                position[1],
                each["mass"],
                each["structural"]["stiffness"],
            )
        else:
            first_bodies[each["name"]], count = count, count + len(poses(each))
            yield from describe_bodies(each, document["meshes"], scale)


class Peer:
    """Another engine, behind a small program from peers/."""

    def __init__(self, name: str, program: Path) -> None:
        self.name, self.program = name, program
        self.divisions = 1  # its steps for each of the scene's

    def supports(self, task: Task) -> bool:
        kinds = {each.get("type") for each in task.document["objects"]}
        only_ours = any("material" in each or "pieces" in each for each in task.document["objects"])
        lacks = {"particles", "fluid"} | (set() if self.name in ("jolt", "bullet") else {"soft"})
        return (self.name != "bullet" or task.threads == 1) and not kinds & lacks and not only_ours

    def run(self, task: Task) -> Run:
        sleep = int(task.document["settings"]["allow_sleep"])
        words: list[object] = [task.threads, sleep, task.warm_steps, task.steps, self.divisions, task.peer_scale]
        words.append(task.stacks)
        words += describe(task.document, task.peer_scale)
        done = subprocess.run(
            [self.program], input=" ".join(map(str, words)), stdout=subprocess.PIPE, text=True, check=True
        )
        figures, *rows = done.stdout.splitlines()
        state = np.loadtxt(rows)
        end = Outcome(state[:, :3] / task.peer_scale, state[:, 3:7], state[:, 7:] / task.peer_scale)
        return Run(**json.loads(figures), end=end)


def find_peer(name: str, folder: Path, prefix: Path | None) -> Peer | None:
    """Builds its program in `folder`. None if the engine, or its compiler, is not installed."""
    if not shutil.which("cargo" if name == "rapier" else "c++"):
        return None
    if name == "rapier":
        cargo = ["cargo", "build", "--quiet", "--release", "--target-dir", str(folder.resolve() / "cargo")]
        subprocess.run(cargo, cwd=PEERS / name, env=os.environ | {"RUSTFLAGS": "-C target-cpu=native"}, check=True)
        return Peer(name, folder / "cargo/release" / name)
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={prefix.resolve() if prefix else ''}"]
    subprocess.run(["cmake", "-S", PEERS, "-B", folder, *options], stdout=subprocess.DEVNULL, check=True)
    if not (folder / f"CMakeFiles/{name}.dir").is_dir():
        return None
    subprocess.run(["cmake", "--build", folder, "--target", name], stdout=subprocess.DEVNULL, check=True)
    return Peer(name, folder / name)
