"""Times the Python and TypeScript decoders on the pile's `delta` frames, beside the steps that made them."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from pathlib import Path

import topple
from topple.delta import DeltaDecoder

from .engines import cpu_seconds
from .scenes import pile

STEPS = 400
ROUNDS = 3

Frames = list[tuple[bool, bytes]]


def record() -> tuple[Frames, float]:
    """The frames, and the processor time of a step on one thread, without the stream."""
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:
        scene = client.scene("pile")
        scene.create(pile())
        before = cpu_seconds(daemon.process.pid)
        scene.step(STEPS)
        step_seconds = (cpu_seconds(daemon.process.pid) - before) / STEPS
        scene.reset()
        stream = scene.call("stream.open", encoding="delta")["stream"]
        frames: Frames = []
        while len(frames) <= STEPS:
            method, message = client.notification(stream)
            if method == "stream.frame":
                frames.append((message["key"], message["data"]))
                scene.step()
        return frames, step_seconds


def two_thread_step() -> float:
    """By the clock, since the threads' processor times add up."""
    with topple.Daemon("--threads", 2) as daemon, daemon.connect() as client:
        scene = client.scene("pile")
        scene.create(pile())
        before = time.perf_counter()
        scene.step(STEPS)
        return (time.perf_counter() - before) / STEPS


def in_python(frames: Frames) -> float:
    decoder = DeltaDecoder()
    before = time.thread_time()
    for key, data in frames:
        decoder.decode(key, data)
    return (time.thread_time() - before) / len(frames)


def in_typescript(frames: Frames) -> float:
    sent = json.dumps([(key, data.hex()) for key, data in frames])
    return float(subprocess.check_output(["node", Path(__file__).with_suffix(".mjs")], input=sent, text=True))


def main() -> None:
    frames, step_seconds = record()
    shared = min(two_thread_step() for _ in range(ROUNDS))
    print(f"a step of the pile: {1000 * step_seconds:.2f} ms on one thread, {1000 * shared:.2f} ms on two")
    for name, decode in (("Python", in_python), ("TypeScript", in_typescript)):
        seconds = statistics.median(decode(frames) for _ in range(ROUNDS))
        shares = f"{seconds / step_seconds:.2f} and {seconds / shared:.2f}"
        print(f"a frame in {name}: {1000 * seconds:.2f} ms, {shares} of those steps")


if __name__ == "__main__":
    main()
