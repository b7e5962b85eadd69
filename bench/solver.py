"""Times Topple beside other engines on the same scenes, in interleaved runs."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench import chart, quality, scenes, shaped_scenes
from bench.engines import PEER_NAMES, Peer, Run, Task, Topple, find_peer
from bench.quality import Outcome
from bench.results import Result, number, tables
from bench.scenes import Document


@dataclass
class Benchmark:
    build: Callable[[], Document]
    steps: int
    figures: Mapping[str, Callable[[Document, Outcome], float]] = field(default_factory=dict)
    warm_steps: int = 0
    peer_scale: float = 1
    stacks: int = 0  # that are dropped again as they come to rest
    matched: Callable[[Document, Outcome], float] | None = None  # peers take the step rate at which this is as low


PILE_FIGURES = {"bodies that escaped": quality.escaped, "fastest body (m/s)": quality.fastest}
DEMOLITION_FIGURES = {"pieces knocked out (%)": quality.knocked_out_percent}
LOG_FIGURES = {"deepest corner under the ground (m)": quality.deepest_corner}
OVERLAP_FIGURES = {"worst 1% of overlaps (% of the thinner)": quality.worst_overlaps_percent}
GAP_FIGURES = {"widest joint gap (m)": quality.widest_gap}
BENCHMARKS = {
    "wall": Benchmark(scenes.wall, 300, {"the top sinks (m)": quality.top_sink}),
    "pile": Benchmark(scenes.pile, 400, PILE_FIGURES),
    "terrain": Benchmark(scenes.terrain, 400, {"bodies that fell through": quality.fell_through}),
    "net": Benchmark(scenes.net, 300, GAP_FIGURES),
    "cloth": Benchmark(scenes.cloth, 300, {"mean strain of the edges (%)": quality.strain_percent}),
    "tablecloth": Benchmark(scenes.tablecloth, 240),
    "jelly": Benchmark(scenes.jelly, 120),
    "sleepers": Benchmark(scenes.sleepers, 300, warm_steps=180),
    "grains": Benchmark(scenes.grains, 180, {"mean overlap (% of a radius)": quality.overlap_percent}),
    "large-pile": Benchmark(lambda: scenes.pile(side=63), 400, PILE_FIGURES),
    "gravel": Benchmark(scenes.gravel, 400, {**PILE_FIGURES, "pebbles inside a body": quality.buried}),
    "demolition": Benchmark(scenes.demolition, 180, DEMOLITION_FIGURES),
    "large-demolition": Benchmark(lambda: scenes.demolition(5000), 180, DEMOLITION_FIGURES),
    "logs": Benchmark(shaped_scenes.logs, 400, LOG_FIGURES),
    "fine-logs": Benchmark(lambda: shaped_scenes.logs(1_000_000), 400, LOG_FIGURES),
    "drum": Benchmark(shaped_scenes.drum, 240, {"bodies that escaped": quality.outside_drum, **OVERLAP_FIGURES}),
    "rocks": Benchmark(
        shaped_scenes.rocks,
        300,
        {**PILE_FIGURES, "worst 1% of depths in the ground (mm)": quality.deepest_rock_corners},
    ),
    "ragdolls": Benchmark(
        shaped_scenes.ragdolls, 420, {"bodies that fell through": quality.fell_through, **GAP_FIGURES}, stacks=100
    ),
    "sweets": Benchmark(
        scenes.sweets,
        120,
        {
            "bodies outside the bowl": quality.spilt,
            **OVERLAP_FIGURES,
            "fastest body (m/s)": quality.fastest,
        },
        peer_scale=50,
        matched=quality.worst_overlaps_percent,
    ),
}
MOST_DIVISIONS = 32
DEFAULT_SCENES = list(BENCHMARKS)[:7]
COLUMNS = ["scene", "threads", "engine", "ms a step", "÷ Topple", "create ms", "bytes a body", "quality"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(BENCHMARKS)}; default: the first seven"
    )
    parser.add_argument("--engines", help="default: all that are installed")
    parser.add_argument("--against", type=Path, metavar="FILE", help="time this toppled in place of the other engines")
    parser.add_argument("--threads", help="default: 1,2, or with --against 1")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown; default: %(default)s")
    parser.add_argument("--steps", type=int, help="instead of each scene's own count")
    parser.add_argument("--cpu", action="store_true", help="CPU time of all threads, which suits a busy machine")
    parser.add_argument("--phases", action="store_true", help="add Topple's milliseconds for each phase of a step")
    parser.add_argument("--tables", action="store_true", help="end with the tables of docs/performance.md")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the times as an SVG file")
    parser.add_argument("--simd", choices=["auto", "baseline"], default="auto")
    parser.add_argument(
        "--peers", "--jolt", type=Path, default=os.environ.get("JOLT_PREFIX"), help="where Jolt and Box3D are installed"
    )
    arguments = parser.parse_args()
    if arguments.against and not arguments.against.is_file():
        parser.error(f"--against takes another build's bin/toppled, and there is no file {arguments.against}")
    arguments.engines = arguments.engines or ("topple" if arguments.against else ",".join(["topple", *PEER_NAMES]))
    arguments.threads = arguments.threads or ("1" if arguments.against else "1,2")
    arguments.cpu |= bool(arguments.against)
    for name in set(arguments.scenes) - set(BENCHMARKS):
        parser.error(f"there is no scene {name!r}")
    for name in set(arguments.engines.split(",")) - {"topple", *PEER_NAMES}:
        parser.error(f"there is no engine {name!r}")
    return arguments


def choose_engines(arguments: argparse.Namespace) -> list[Topple | Peer]:
    folder = Path(os.environ.get("TOPPLE_BIN", "build/bin")).parent / "peers"
    engines: list[Topple | Peer] = []
    for name in arguments.engines.split(","):
        engine = Topple(arguments.simd) if name == "topple" else find_peer(name, folder, arguments.peers)
        if engine:
            engines.append(engine)
        else:
            print(f"{name} is not installed: see docs/performance.md", file=sys.stderr)
    if arguments.against:
        engines.append(Topple(arguments.simd, "other", arguments.against))
    return engines


def match_step_rates(benchmark: Benchmark, task: Task, engines: list[Topple | Peer]) -> None:
    """Doubles each peer's rate until its quality is as good as Topple's, or the rate is MOST_DIVISIONS times ours."""
    peers = [each for each in engines if isinstance(each, Peer) and each.supports(task)]
    for peer in peers:
        peer.divisions = 1
    if not benchmark.matched or not peers:
        return
    ours = benchmark.matched(task.document, Topple("auto").run(task).end)
    for peer in peers:
        while peer.divisions < MOST_DIVISIONS and benchmark.matched(task.document, peer.run(task).end) > ours:
            peer.divisions *= 2
        print(f"{peer.name} takes {60 * peer.divisions} steps a second", file=sys.stderr)


def ratio_to_other(name: str, runs: dict[str, list[Run]]) -> str:
    """Each run is held against the one beside it, which met the same load on the machine."""
    ratios = sorted(ours.cpu_seconds / other.cpu_seconds for ours, other in zip(runs["topple"], runs["other"]))
    return f"{name}: {statistics.median(ratios):.2f} times the other build's time ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cell.ljust(max(len(title), 8)) for cell, title in zip(cells, COLUMNS)), "|", flush=True)


def summarise(name: str, task: Task, runs: dict[str, list[Run]], *, cpu: bool) -> Iterator[Result]:
    def seconds(run: Run) -> float:
        return run.cpu_seconds if cpu else run.wall_seconds

    for engine, own in runs.items():
        run = sorted(own, key=seconds)[(len(own) - 1) // 2]
        figures = {title: figure(task.document, run.end) for title, figure in BENCHMARKS[name].figures.items()}
        yield Result(
            name,
            task.threads,
            engine,
            step=1000 * seconds(run) / task.steps,
            create=1000 * statistics.median_low(each.create_seconds for each in own),
            bytes_a_body=run.memory // len(run.end.position),
            figures=figures | ({"stacks dropped again": run.renewed} if task.stacks else {}),
            phases={phase: 1000 * spent / task.steps for phase, spent in run.phases.items()},
        )


def report(results: list[Result], *, phases: bool) -> None:
    ours = next((each.step for each in results if each.engine == "topple"), None)
    for each in results:
        notes = [f"{title}: {number(value)}" for title, value in each.figures.items()]
        notes += [f"{phase} {spent:.3f}" for phase, spent in each.phases.items() if phases]
        ratio = f"{each.step / ours:.2f}" if ours else ""
        costs = [number(each.step), ratio, f"{each.create:.1f}", str(each.bytes_a_body)]
        print_row([each.scene, str(each.threads), each.engine, *costs, ", ".join(notes)])


def main() -> None:
    arguments = parse_arguments()
    engines = choose_engines(arguments)
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    results: list[Result] = []
    ratios: list[str] = []
    for name in arguments.scenes or DEFAULT_SCENES:
        benchmark = BENCHMARKS[name]
        document = benchmark.build()
        for threads in map(int, arguments.threads.split(",")):
            task = Task(
                document,
                benchmark.warm_steps,
                arguments.steps or benchmark.steps,
                threads,
                benchmark.peer_scale,
                benchmark.stacks,
            )
            match_step_rates(benchmark, task, engines)
            runs: dict[str, list[Run]] = {}
            for _ in range(arguments.runs):
                for engine in engines:
                    if engine.supports(task):
                        runs.setdefault(engine.name, []).append(engine.run(task))
            found = list(summarise(name, task, runs, cpu=arguments.cpu))
            report(found, phases=arguments.phases)
            results += found
            if {"topple", "other"} <= set(runs):
                ratios.append(ratio_to_other(name, runs))
    if ratios:
        print("", *ratios, sep="\n")
    if results and arguments.tables:
        print(f"\n{tables(results)}")
    if results and arguments.chart:
        arguments.chart.write_text(chart.draw(results))


if __name__ == "__main__":
    main()
