"""How still the pile lies at its end. That is chaotic, so it is run from many starts that differ by a millimetre."""

from __future__ import annotations

import random
import statistics

from bench import quality, scenes
from bench.engines import Task, Topple

STARTS, STEPS, JITTER, STILL = 24, 400, 0.001, 0.1


def jittered_pile(seed: int) -> scenes.Document:
    document, dice = scenes.pile(), random.Random(seed)
    for each in quality.moving(document):
        for position in each["clones"]["positions"]:
            position[0] += dice.uniform(-JITTER, JITTER)
            position[2] += dice.uniform(-JITTER, JITTER)
    return document


def main() -> None:
    documents = map(jittered_pile, range(1, STARTS + 1))
    speeds = sorted(quality.fastest(each, Topple("auto").run(Task(each, 0, STEPS, 1)).end) for each in documents)
    print("the fastest body at the end (m/s):", *(f"{speed:.3f}" for speed in speeds))
    print(f"median {statistics.median(speeds):.3f}; under {STILL} in {sum(s < STILL for s in speeds)} of {STARTS}")


if __name__ == "__main__":
    main()
