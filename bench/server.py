"""The daemon under load, on loopback: frame sizes, round trips, crowds, many scenes and a stalled subscriber."""

from __future__ import annotations

import argparse
import json
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgpack

import topple
from bench import scenes
from bench.engines import cpu_seconds

Benchmark = Callable[[topple.Daemon, topple.Client, int], str]


def generate(mode: str, *numbers: int) -> Any:
    program = os.path.join(os.environ.get("TOPPLE_BIN", ""), "topple-load")
    return json.loads(subprocess.check_output([program, mode, *map(str, numbers)]))


def on_the_ground(*count: int) -> scenes.Document:
    shapes = scenes.four_shapes(count, [1.2] * 3, 0.6)
    return scenes.document([scenes.GROUND, *shapes], icosahedron=scenes.icosahedron(0.55))


def bouncing(count: int) -> scenes.Document:
    """Cubes that keep bouncing and turning."""
    swarm = scenes.clones("swarm", scenes.CUBE, ([i % 32 * 4, 1 + i * 7 % 5, i // 32 * 4] for i in range(count)))
    return scenes.document([scenes.GROUND, swarm | {"bounce": 1, "initial_angular_velocity": [1, 2, 3]}])


def frame_sizes(client: topple.Client, scene: topple.Scene, count: int) -> list[int]:
    """Of whole `delta` messages, a step apart, after the key frame."""
    stream = scene.stream(encoding="delta")
    sizes = []
    for _ in range(count + 1):
        method, message = client.notification(stream.id)
        sizes.append(len(msgpack.packb([2, method, [message]])))
        scene.step(1)
    stream.close()
    return sizes[1:]


def pile(_: topple.Daemon, client: topple.Client, __: int) -> str:
    scene = client.scene("load")
    scene.create(scenes.pile())
    scene.step(29)
    return f"{statistics.mean(frame_sizes(client, scene, 121)) / 4000:.2f} bytes a body a frame, steps 30 to 150"


def sleepers(daemon: topple.Daemon, client: topple.Client, _: int) -> str:
    scene = client.scene("load")
    scene.create(scenes.sleepers())
    scene.step(200)
    size = max(frame_sizes(client, scene, 10))
    client.notification(scene.call("stream.open", encoding="delta")["stream"])
    start = cpu_seconds(daemon.process.pid)
    scene.step(2000)
    spent = (cpu_seconds(daemon.process.pid) - start) / 2000
    return f"{size} bytes a frame of 50,000; a step and its frame take {1e6 * spent:.1f} µs of CPU"


def calls(daemon: topple.Daemon, client: topple.Client, _: int) -> str:
    client.scene("load").create(on_the_ground(5, 1, 2))
    got = generate("calls", daemon.port)
    return (
        f"a step with packed state {1e6 * got['step_seconds']:.0f} µs, "
        f"{got['step_seconds'] / got['echo_seconds']:.2f} times the echo; "
        f"{got['push_rate']:,.0f} pushes a second, 1/{got['echo_rate'] / got['push_rate']:.1f} of the echo"
    )


def timeliness(daemon: topple.Daemon, client: topple.Client, playing: int, wait: Callable[[], object]) -> str:
    before, start, spent = client.call("server.stats"), time.monotonic(), cpu_seconds(daemon.process.pid)
    wait()
    after, elapsed = client.call("server.stats"), time.monotonic() - start
    steps, late = (after[name] - before[name] for name in ("steps", "late_steps"))
    cores = (cpu_seconds(daemon.process.pid) - spent) / elapsed
    return f"{steps / (60 * playing * elapsed):.1%} of real time, {late / steps:.2%} late steps, {cores:.2f} cores"


def crowd(daemon: topple.Daemon, client: topple.Client, seconds: int) -> str:
    client.scene("load").create(bouncing(1000))
    client.scene("load").play()
    got: dict[str, int] = {}
    pace = timeliness(daemon, client, 1, lambda: got.update(generate("crowd", daemon.port, 1000, seconds)))
    return f"{got['frames'] / got['frames_due']:.1%} of frames reach 1,000 subscribers; {pace}"


def many(daemon: topple.Daemon, client: topple.Client, seconds: int) -> str:
    for number in range(200):
        client.scene(str(number)).create(on_the_ground(5, 1, 4))
        client.scene(str(number)).play()
    return f"200 scenes at {timeliness(daemon, client, 200, lambda: time.sleep(seconds))}"


def kernel_bytes(port: int) -> int:
    """What waits in both ends of the connection from that port."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    ends = [row for row in rows if f"0100007F:{port:04X}" in row[1:3]]
    return sum(int(queue, 16) for row in ends for queue in row[4].split(":"))


def stalled(daemon: topple.Daemon, client: topple.Client, seconds: int) -> str:
    client.scene("load").create(bouncing(1000))
    client.scene("load").play()
    with socket.create_connection((daemon.host, daemon.port)) as link:
        link.sendall(msgpack.packb([2, "stream.open", [{"scene": "load"}]]))
        pace = timeliness(daemon, client, 1, lambda: time.sleep(seconds))
        client.scene("load").pause()
        time.sleep(0.5)
        held = client.call("server.stats")["memory"] + kernel_bytes(link.getsockname()[1])
    time.sleep(0.5)
    held -= client.call("server.stats")["memory"]
    return f"{held / 1e6:.2f} MB held, kernel buffers included; {pace}"


BENCHMARKS: dict[str, Benchmark] = {each.__name__: each for each in (pile, sleepers, calls, crowd, many, stalled)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--seconds", type=int, default=30, help="for each of those that play")
    arguments = parser.parse_args()
    for name in arguments.only:
        with topple.Daemon() as daemon, daemon.connect(timeout=None) as client:
            print(f"{name}: {BENCHMARKS[name](daemon, client, arguments.seconds)}", flush=True)


if __name__ == "__main__":
    main()
