"""A light scene beside heavy ones, on one thread: its round trip, the daemon's peak memory, and how soon that stops."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import socket
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress

import msgpack
import numpy as np

import topple
from bench.engines import peak_bytes
from bench.loads import PILE, chain, cylinders, rays, sheet, shell
from bench.results import table
from bench.scenes import GROUND

Load = Callable[[topple.Client], None]


def again_and_again(call: Callable[[], object]) -> None:
    while True:
        try:
            call()
        except topple.ConnectionLost:
            return
        except topple.ToppleError:
            continue


def playing(client: topple.Client, name: str, document: dict[str, object]) -> topple.Scene:
    scene = client.scene(name)
    scene.create(document, replace=True)
    scene.play()
    return scene


def chains(client: topple.Client) -> None:
    for number in range(32):
        playing(client, str(number), chain())


def rush(client: topple.Client) -> None:
    for number in range(150):
        client.scene(str(number)).create(chain())
    for number in range(150):
        client.notify("scene.play", scene=str(number))


def crowd_of_piles(client: topple.Client) -> None:
    for number in range(30):
        playing(client, str(number), {"settings": {"allow_sleep": False}, "objects": [GROUND, PILE]})


def describers(client: topple.Client) -> None:
    links = [socket.create_connection(("127.0.0.1", int(client.address.rpartition(":")[2]))) for _ in range(200)]
    with suppress(OSError):
        while True:
            for link in links:
                link.sendall(msgpack.packb([2, "server.describe", [{}]]))
            time.sleep(0.05)


def shells(client: topple.Client) -> None:
    for reply in [client.send("scene.create", scene=str(i), document={"objects": [shell()]}) for i in range(3)]:
        reply.result()


def still_sheet(client: topple.Client) -> topple.Scene:
    return playing(client, "sheet", {"settings": {"gravity": [0, 0, 0]}, "objects": [sheet()]})


def ray_queries(client: topple.Client) -> None:
    scene, many = still_sheet(client), rays()
    again_and_again(lambda: scene.ray(many))


def overlap_queries(client: topple.Client) -> None:
    scene, shape = still_sheet(client), cylinders()
    again_and_again(lambda: scene.overlap(shape, [0, 0, 0]))


def streams(client: topple.Client) -> None:
    playing(client, "sheet", {"objects": [sheet(pinned=[0, 99])]})
    for number in range(256):
        client.notify("stream.open", scene="sheet", encoding="delta", precision=0.001 + number * 1e-5)
    again_and_again(lambda: client.notification(1))


def piles(client: topple.Client) -> None:
    for number in range(44):
        with suppress(topple.ToppleError):
            playing(client, str(number), {"objects": [PILE]})


def thick_sheets(client: topple.Client) -> None:
    scene = client.scene("sheets")
    scene.create({"objects": [sheet(30, name, thickness=2) for name in "ab"]})
    again_and_again(scene.step)


def geometry(client: topple.Client) -> None:
    scene = client.scene("joined")
    scene.create({"objects": [{**PILE, "clones": {"type": "grid", "count": [20] * 3, "individual": False}}]})
    again_and_again(scene["pile"].geometry)


def outgrowing(client: topple.Client, grower: dict[str, object]) -> None:
    scene = client.scene("growing")
    scene.create({"objects": [grower]})
    again_and_again(lambda: scene.step(10))


def adding_rule(client: topple.Client) -> None:
    add = {"method": "object.add", "arguments": {"objects": [sheet(500)]}}
    outgrowing(client, {"type": "rule", "when": {"time": 0.05}, "do": [add]})


def keyed_count(client: topple.Client) -> None:
    counts = [{"time": 0, "value": [1, 1, 1], "ease": "step"}, {"time": 0.05, "value": [100, 30, 100]}]
    outgrowing(client, {"clones": {"type": "grid", "count": [1, 1, 1]}, "keys": {"clones.count": counts}})


def state_batches(client: topple.Client) -> None:
    client.scene("pile").create({"objects": [PILE]})
    calls = json.dumps([{"id": i, "method": "scene.state", "params": {"scene": "pile"}} for i in range(1024)])
    post = urllib.request.Request(f"http://{client.address}/rpc", calls.encode(), {"Content-Type": "application/json"})
    with suppress(OSError):
        again_and_again(lambda: urllib.request.urlopen(post).read())


def large_checkpoints(client: topple.Client) -> None:
    scene = client.scene("large")
    scene.create({"meshes": {"cloud": {"points": np.random.default_rng(1).random((3_000_000, 3), "f4").tobytes()}}})
    again_and_again(scene.reset)


# Each with its --max-memory in MiB.
LOADS: dict[str, tuple[Load, int]] = {
    "nothing": (lambda _: None, 16),
    "32 chains whose steps take minutes": (chains, 64),
    "150 such chains that begin together": (rush, 256),
    "30 playing piles, more than a core can step": (crowd_of_piles, 1024),
    "200 connections that keep calling `server.describe`": (describers, 64),
    "3 creations of 10,000 shell pieces": (shells, 64),
    "10,000 rays on a sheet, again and again": (ray_queries, 64),
    "an overlap of 2,000 cylinders, again and again": (overlap_queries, 64),
    "256 different streams": (streams, 64),
    "44 piles that do not fit": (piles, 16),
    "steps of thick sheets that do not fit": (thick_sheets, 16),
    "a rule that adds a sheet that does not fit": (adding_rule, 16),
    "a key on `clones.count` that does not fit": (keyed_count, 16),
    "geometry that does not fit": (geometry, 64),
    "JSON batches of 1,024 states that do not fit": (state_batches, 64),
    "checkpoints of 3 million points, with `--data`": (large_checkpoints, 1024),
}


def apply(address: str, name: str) -> None:
    os.nice(10)
    with suppress(topple.ToppleError), topple.connect(address, timeout=None) as client:
        LOADS[name][0](client)
        client.notification()


def measure(name: str, seconds: float, folder: str) -> list[str]:
    budget = LOADS[name][1] << 20
    storing = ["--data", folder] if "--data" in name else []
    with topple.Daemon("--threads", 1, "--max-memory", budget, *storing) as daemon, daemon.connect() as client:
        light = client.scene("light")
        light.create({"objects": [{"shape": {"type": "sphere"}}]})
        empty = peak_bytes(daemon.process.pid)
        load = multiprocessing.Process(target=apply, args=(daemon.address, name), daemon=True)
        load.start()
        trips, end = [], time.monotonic() + seconds
        while (start := time.monotonic()) < end:
            light.step(state=True)
            trips.append(1000 * (time.monotonic() - start))
            time.sleep(0.005)
        peak = (peak_bytes(daemon.process.pid) - empty) / budget
        start = time.monotonic()
        daemon.stop()
        stopping = time.monotonic() - start
        load.terminate()
    return [name, *(f"{each:.1f}" for each in np.percentile(trips, [50, 99, 100])), f"{peak:.2f}", f"{stopping:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each load")
    parser.add_argument("--only", default="", help="the loads whose names hold this text")
    arguments = parser.parse_args()
    titles = ["beside", "median, ms", "99th percentile, ms", "worst, ms", "peak memory / budget", "SIGTERM, s"]
    with tempfile.TemporaryDirectory() as folder:
        print(table(titles, (measure(name, arguments.seconds, folder) for name in LOADS if arguments.only in name)))


if __name__ == "__main__":
    main()
