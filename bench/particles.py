"""Times the three stages of particles at several sizes, in CPU time on one thread."""

from __future__ import annotations

import argparse
import math

from bench import scenes
from bench.engines import Task, Topple

FILLING = 0.5
HEIGHT = 1.0


def slab(count: int, **parameters: object) -> scenes.Document:
    """Particles scattered through half the volume of a square slab on the ground."""
    side = math.sqrt(count * 4 / 3 * math.pi * scenes.GRAIN_RADIUS**3 / FILLING / HEIGHT)
    place = {"shape": {"type": "box", "size": [side, HEIGHT, side]}}
    sand = {"name": "grains", "type": "particles", "position": [0, HEIGHT / 2, 0], "count": count, "place": place}
    return scenes.document([scenes.GROUND, {**sand, "radius": scenes.GRAIN_RADIUS, **parameters}])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.particles", description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100_000, 999_000])
    parser.add_argument("--steps", type=int, default=30, help="of the loose particles; default: %(default)s")
    arguments = parser.parse_args()
    engine = Topple("auto")
    print("| particles | placed and linked, ms | a supported step, ms | a loose step, ms |\n|---|---|---|---|")
    for count in arguments.counts:
        frozen = Task(slab(count, support={"reach": 5 * scenes.GRAIN_RADIUS}), 2, 200, 1)
        supported, loose = engine.run(frozen), engine.run(Task(slab(count), 1, arguments.steps, 1))
        seconds = [supported.create_seconds, supported.cpu_seconds / frozen.steps, loose.cpu_seconds / arguments.steps]
        print(f"| {count:,} |", " | ".join(f"{1000 * each:.4g}" for each in seconds), "|", flush=True)


if __name__ == "__main__":
    main()
