"""Times Topple beside other engines on the same scenes, in interleaved runs."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import quality, scenes
from bench.engines import Peer, Run, Task, Topple, find_peer
from bench.quality import Outcome
from bench.scenes import Document


@dataclass
class Benchmark:
    build: Callable[[], Document]
    steps: int
    figures: Mapping[str, Callable[[Document, Outcome], float]] = field(default_factory=dict)
    warm_steps: int = 0


PILE_FIGURES = {"{:.0f} escaped": quality.escaped, "fastest {:.3f} m/s": quality.fastest}
BENCHMARKS = {
    "wall": Benchmark(scenes.wall, 300, {"top sinks {:.3f} m": quality.top_sink}),
    "pile": Benchmark(scenes.pile, 400, PILE_FIGURES),
    "terrain": Benchmark(scenes.terrain, 400, {"{:.0f} fell through": quality.fell_through}),
    "net": Benchmark(scenes.net, 300, {"widest gap {:.3f} m": quality.widest_gap}),
    "cloth": Benchmark(scenes.cloth, 300, {"strain {:.2f}%": quality.strain_percent}),
    "sleepers": Benchmark(scenes.sleepers, 300, warm_steps=180),
    "grains": Benchmark(scenes.grains, 180, {"overlap {:.1f}%": quality.overlap_percent}),
    "large-pile": Benchmark(lambda: scenes.pile(side=63), 400, PILE_FIGURES),
}
DEFAULT_SCENES = list(BENCHMARKS)[:7]
COLUMNS = ["scene", "threads", "engine", "ms a step", "÷ Topple", "create ms", "bytes a body", "quality"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(BENCHMARKS)}; default: the first seven"
    )
    parser.add_argument("--engines", default="topple,bullet,jolt", help="default: all that are installed")
    parser.add_argument("--threads", default="1,2", help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown; default: %(default)s")
    parser.add_argument("--steps", type=int, help="instead of each scene's own count")
    parser.add_argument("--cpu", action="store_true", help="CPU time of all threads, which suits a busy machine")
    parser.add_argument("--phases", action="store_true", help="add Topple's milliseconds for each phase of a step")
    parser.add_argument("--simd", choices=["auto", "baseline"], default="auto")
    parser.add_argument("--jolt", type=Path, default=os.environ.get("JOLT_PREFIX"), help="where Jolt is installed")
    arguments = parser.parse_args()
    for name in set(arguments.scenes) - set(BENCHMARKS):
        parser.error(f"there is no scene {name!r}")
    for name in set(arguments.engines.split(",")) - {"topple", "bullet", "jolt"}:
        parser.error(f"there is no engine {name!r}")
    return arguments


def choose_engines(arguments: argparse.Namespace) -> list[Topple | Peer]:
    folder = Path(os.environ.get("TOPPLE_BIN", "build/bin")).parent / "bench"
    engines: list[Topple | Peer] = []
    for name in arguments.engines.split(","):
        engine = Topple(arguments.simd) if name == "topple" else find_peer(name, folder, arguments.jolt)
        if engine:
            engines.append(engine)
        else:
            print(f"{name} is not installed: see docs/performance.md", file=sys.stderr)
    return engines


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cell.ljust(max(len(title), 8)) for cell, title in zip(cells, COLUMNS)), "|", flush=True)


def report(name: str, task: Task, runs: dict[str, list[Run]], arguments: argparse.Namespace) -> None:
    def seconds(run: Run) -> float:
        return run.cpu_seconds if arguments.cpu else run.wall_seconds

    medians = {engine: sorted(each, key=seconds)[(len(each) - 1) // 2] for engine, each in runs.items()}
    for engine, run in medians.items():
        notes = [text.format(figure(task.document, run.end)) for text, figure in BENCHMARKS[name].figures.items()]
        if arguments.phases:
            notes += [f"{phase} {1000 * spent / task.steps:.3f}" for phase, spent in run.phases.items()]
        step = f"{1000 * seconds(run) / task.steps:.3g}"
        ratio = f"{seconds(run) / seconds(medians['topple']):.2f}" if "topple" in medians else ""
        create = f"{1000 * statistics.median(each.create_seconds for each in runs[engine]):.1f}"
        memory = str(run.memory // len(run.end.position))
        print_row([name, str(task.threads), engine, step, ratio, create, memory, ", ".join(notes)])


def main() -> None:
    arguments = parse_arguments()
    engines = choose_engines(arguments)
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for name in arguments.scenes or DEFAULT_SCENES:
        benchmark = BENCHMARKS[name]
        document = benchmark.build()
        for threads in map(int, arguments.threads.split(",")):
            task = Task(document, benchmark.warm_steps, arguments.steps or benchmark.steps, threads)
            runs: dict[str, list[Run]] = {}
            for _ in range(arguments.runs):
                for engine in engines:
                    if engine.supports(task):
                        runs.setdefault(engine.name, []).append(engine.run(task))
            report(name, task, runs, arguments)


if __name__ == "__main__":
    main()
