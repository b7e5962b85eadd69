"""Bots behind a loopback proxy that delays each way by 50 ± 10 ms: are their inputs on time, and do their shots hit?"""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgpack
import numpy as np

import topple
import topple.aio
from bench.players import ACTIONS
from bench.scenes import Document

DELAY, JITTER = 0.05, 0.01
BOTS, INPUT_RATE, FRAME_RATE, SECONDS = 4, 30, 20, 30
LEG, RUN = 2, 5  # the target runs for so many seconds each way, at so many m/s


class Proxy:
    """Delays each message by itself, and keeps their order. `passed` has when each input went on to the daemon."""

    def __init__(self, daemon: topple.Daemon, seed: int) -> None:
        self.daemon, self.random = daemon, random.Random(seed)
        self.passed: dict[int, float] = {}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(self.daemon.host, self.daemon.port)
        await asyncio.gather(self._relay(reader, far_writer), self._relay(far_reader, writer), return_exceptions=True)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop, unpacker, due = asyncio.get_running_loop(), msgpack.Unpacker(), 0.0
        try:
            while data := await reader.read(1 << 16):
                unpacker.feed(data)
                for message in unpacker:
                    due = max(due + 1e-6, loop.time() + DELAY + self.random.uniform(-JITTER, JITTER))
                    loop.call_at(due, self._pass, writer, message)
        finally:
            writer.close()

    def _pass(self, writer: asyncio.StreamWriter, message: list[Any]) -> None:
        if not writer.is_closing():
            writer.write(msgpack.packb(message))
        if message[0] == 0 and message[2] == "player.input":
            self.passed[message[3][0]["sequence"]] = time.monotonic()


@dataclass
class Input:
    on_time: bool
    lead: float  # steps from when it was made to the one that it asked for
    way: float  # seconds that it took to reach the daemon, which a busy machine lengthens


@dataclass
class Outcome:
    inputs: list[Input] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    hits_without_rewind: list[bool] = field(default_factory=list)


def shooting_range() -> Document:
    keys = [{"time": LEG * i, "value": [RUN * (-1) ** i, 0, 0], "ease": "step"} for i in range(3)]
    target = {"name": "target", "type": "character", "position": [-5, 0, -20], "keys": {"move": keys}, "loop": ["move"]}
    bots = [{"name": f"bot{i}", "type": "character", "position": [3 * i, 0, 0]} for i in range(BOTS)]
    return {"settings": {"rewind": 5}, "objects": [{"mode": "static", "shape": {"type": "plane"}}, target, *bots]}


async def walk(scene: topple.aio.Scene, proxy: Proxy, outcome: Outcome, is_over: Callable[[Outcome], bool]) -> None:
    async def send(way: list[float]) -> None:
        made, now, at = time.monotonic(), clock.step(), clock.input_step()
        sequence = scene.client.sequence + 1
        result = await scene.input("walk", way=way, at=at)
        on_time = result["step"] == at and not result["late"]
        outcome.inputs.append(Input(on_time, at - now, proxy.passed[sequence] - made))

    clock, sent = await scene.clock(), []
    while not is_over(outcome):
        sent.append(asyncio.create_task(send([0, 0, proxy.random.uniform(-1, 1)])))
        await asyncio.sleep(1 / INPUT_RATE)
    await asyncio.gather(*sent)


async def shoot(scene: topple.aio.Scene, name: str, outcome: Outcome, is_over: Callable[[Outcome], bool]) -> None:
    """At the middle of the target, as each frame shows it."""

    async def fire(ray: dict[str, object], tally: list[bool], step: int | None) -> None:
        (hit,) = await scene.ray([ray], ignore=[name], step=step)
        tally.append(hit is not None and hit["object"] == "target")

    fired = []
    async for frame in scene.stream(rate=FRAME_RATE, encoding="delta", changes="none"):
        eye, middle = (frame.objects[each]["position"][0] + [0, 1, 0] for each in (name, "target"))
        ray = {"from": eye, "to": eye + 2 * (middle - eye)}
        fired.append(asyncio.create_task(fire(ray, outcome.hits, frame.step)))
        fired.append(asyncio.create_task(fire(ray, outcome.hits_without_rewind, None)))
        if is_over(outcome):
            break
    await asyncio.gather(*fired)


async def play(daemon: topple.Daemon, world: topple.Scene, is_over: Callable[[Outcome], bool]) -> Outcome:
    async def bot(number: int, token: str) -> None:
        proxy = Proxy(daemon, number)
        async with await asyncio.start_server(proxy.serve, "127.0.0.1", 0) as server:
            address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with await topple.aio.connect(address, token=token) as client:
                scene = client.scene()
                await asyncio.gather(
                    walk(scene, proxy, outcome, is_over), shoot(scene, f"bot{number}", outcome, is_over)
                )

    outcome = Outcome()
    world.create(shooting_range())
    tokens = [world.invite(f"bot{i}", actions=ACTIONS) for i in range(BOTS)]
    world.play()
    await asyncio.gather(*(bot(number, token) for number, token in enumerate(tokens)))
    return outcome


def main() -> None:
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:
        end = time.monotonic() + SECONDS
        outcome = asyncio.run(play(daemon, client.scene("range"), lambda _: time.monotonic() > end))
    inputs, shots = outcome.inputs, outcome.hits
    print(f"{np.mean([each.on_time for each in inputs]):.2%} of {len(inputs)} inputs ran at their step")
    print(f"they asked for {np.mean([each.lead for each in inputs]) / 60 * 1000:.0f} ms ahead")
    print(
        f"{np.mean(shots):.2%} of {len(shots)} shots hit, and {np.mean(outcome.hits_without_rewind):.0%} without `step`"
    )


if __name__ == "__main__":
    main()
