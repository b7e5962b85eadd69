"""What editing, waiting, saving and storing cost, each as a ratio or a difference from interleaved runs."""

from __future__ import annotations

import socket
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence

import msgpack

import topple
from bench import scenes
from bench.engines import cpu_seconds

ROUNDS = 7
IN_FLIGHT = 100


def medians(trials: Sequence[Callable[[], float]]) -> list[float]:
    rounds = [[trial() for trial in trials] for _ in range(ROUNDS)]
    return [statistics.median(each) for each in zip(*rounds)]


def daemon_seconds(daemon: topple.Daemon, work: Callable[[], object]) -> float:
    start = cpu_seconds(daemon.process.pid)
    work()
    return cpu_seconds(daemon.process.pid) - start


def separate_cubes(count: int, trigger: str) -> list[scenes.Document]:
    """As objects of their own, which costs the server more than clones do."""
    return [
        {
            "name": f"cube {i}",
            "shape": scenes.CUBE,
            "position": [i % 250 * 2, 0.5, 5 + i // 250 * 2],
            "trigger": trigger,
        }
        for i in range(count)
    ]


def pipeline(daemon: topple.Daemon, batches: int, method: str, **arguments: object) -> None:
    """Sends one call over and over, as bytes, so that Python's own speed hardly counts."""
    call = msgpack.packb([0, 1, method, [arguments]])
    with socket.create_connection((daemon.host, daemon.port)) as link:
        link.sendall(call)
        reply = link.recv(4096)
        if msgpack.unpackb(reply)[2]:
            raise RuntimeError(reply)
        for _ in range(batches):
            link.sendall(call * IN_FLIGHT)
            link.recv(len(reply) * IN_FLIGHT, socket.MSG_WAITALL)


def waiting_and_setting() -> None:
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:
        for count in (50, 50_000):
            ball = {"shape": {"type": "sphere"}, "position": [0, 1, 0]}
            client.scene(str(count)).create(scenes.document([scenes.GROUND, ball, *separate_cubes(count, "collision")]))
            client.scene(str(count)).step(10)

        def step(name: str) -> float:
            return daemon_seconds(daemon, lambda: client.scene(name).step(2000)) / 2000

        def set_one(name: str) -> float:
            arguments = {"scene": name, "object": "cube 7", "parameters": {"friction": 0.3}}
            return daemon_seconds(daemon, lambda: pipeline(daemon, 100, "object.set", **arguments)) / 100 / IN_FLIGHT

        few, many = medians([lambda: step("50"), lambda: step("50000")])
        print(f"a step beside 50 waiting bodies: {few * 1e3:.4f} ms; beside 50,000: {many * 1e3:.4f} ms")
        few, many = medians([lambda: set_one("50"), lambda: set_one("50000")])
        print(f"object.set among 50 objects: {few * 1e6:.1f} µs; among 50,000: {many * 1e6:.1f} µs")


def saving() -> None:
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:
        scene = client.scene("pile")
        scene.create(scenes.pile())
        scene.step(300)
        step, save = medians(
            [lambda: daemon_seconds(daemon, lambda: scene.step(5)) / 5, lambda: daemon_seconds(daemon, scene.save)]
        )
        size = len(scene.save()) / 1e6
        print(f"saving the pile: {save * 1e3:.1f} ms, {size:.1f} MB, {save / step:.2f} steps of {step * 1e3:.1f} ms")


def storing() -> None:
    def rate(daemon: topple.Daemon) -> float:
        start = time.perf_counter()
        pipeline(daemon, 500, "object.push", scene="s", object="ball", impulse=[1, 0, 0])
        return 500 * IN_FLIGHT / (time.perf_counter() - start)

    with tempfile.TemporaryDirectory() as folder, topple.Daemon() as plain, topple.Daemon("--data", folder) as durable:
        for daemon in (plain, durable):
            with daemon.connect() as client:
                client.scene("s").create({"objects": [{"name": "ball", "shape": {"type": "sphere"}}]})
                client.scene("s").step()
        without, stored = medians([lambda: rate(plain), lambda: rate(durable)])
        print(f"pipelined object.push: {without:,.0f} a second; with --data {stored / without:.2f} of that")


if __name__ == "__main__":
    waiting_and_setting()
    saving()
    storing()
