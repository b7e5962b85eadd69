"""Draws scenes at random, and prints the share in which each law holds and the smallest scene in which it does not."""

from __future__ import annotations

import argparse
import itertools
import json
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import topple
from sweeps.laws import LAWS, Verdict, draws, families_of, judge

LONGEST_CALL = 120  # s


def seed_range(text: str) -> range:
    first, dash, last = text.partition("-")
    return range(int(first), int(last) + 1 if dash and last else sys.maxsize)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/sweep", description=__doc__)
    add = parser.add_argument
    add("laws", nargs="*", metavar="LAW", help=f"of {', '.join(LAWS)}; default: all. Or one draw: LAW/FAMILY/SEED")
    add("--family", metavar="NAME,...", help="only these families")
    add("--seeds", type=seed_range, default="0", metavar="FIRST[-LAST]", help="default: from 0")
    add("--count", type=int, help="draws for each law; default: 100, or with a last seed all")
    add("--daemon", type=Path, metavar="FILE", help="the toppled to run; default: that in $TOPPLE_BIN or build/bin")
    add("--failures", action="store_true", help="list every draw that fails")
    add("--write", type=Path, metavar="FILE", help="write the scene of the one draw, or of the smallest that fails")
    add("--finer", type=int, default=1, metavar="N", help="run at N times the step rate, to check a family's judge")
    add("--size", type=float, metavar="METRES", help="in place of each draw's own")
    add("--list", action="store_true", help="list the families, and run nothing")
    arguments = parser.parse_args()
    for name in arguments.laws:
        law, *rest = name.split("/")
        if law not in LAWS:
            parser.error(f"there is no law {law!r}; they are {', '.join(LAWS)}")
        if rest and (len(rest) != 2 or rest[0] not in families_of(law) or not rest[1].isdigit()):
            parser.error(f"{name!r} is not LAW/FAMILY/SEED with one of {', '.join(families_of(law))}")
    arguments.draws = [name for name in arguments.laws if "/" in name]
    arguments.laws = [name for name in arguments.laws or LAWS if "/" not in name]
    arguments.family = arguments.family.split(",") if arguments.family else []
    for name in set(arguments.family).difference(*map(families_of, arguments.laws)):
        parser.error(f"those laws have no family {name!r}; see --list")
    if arguments.count is None and arguments.seeds.stop == sys.maxsize:
        arguments.count = 100
    if (arguments.count is not None and arguments.count < 1) or arguments.finer < 1 or not arguments.seeds:
        parser.error("--count, --finer and the number of seeds must be at least 1")
    return arguments


def judge_all(names: Iterable[str], arguments: argparse.Namespace) -> Iterator[tuple[Verdict, float]]:
    """With the seconds that each took. A draw that ends or hangs the daemon fails, and the next gets a new one."""
    remaining = list(names)[::-1]
    while remaining:
        daemon = topple.Daemon("--threads", 1, program=arguments.daemon)
        try:
            with daemon.connect(timeout=LONGEST_CALL) as client:
                while remaining:
                    started = time.perf_counter()
                    verdict = judge(client, remaining.pop(), finer=arguments.finer, size=arguments.size)
                    yield verdict, time.perf_counter() - started
                    if verdict.trial.created or daemon.process.poll() is not None:
                        break
        finally:
            daemon.stop(timeout=5)


def print_share(title: str, results: list[tuple[Verdict, float]]) -> None:
    held, coarse = sum(each.holds for each, _ in results), sum(each.trial.coarse for each, _ in results)
    cost = f"{1000 * sum(seconds for _, seconds in results) / len(results):5.0f} ms a draw"
    share = f"{100 * held / len(results):5.1f}% {held:5} of {len(results):<5}"
    print(f"{title:26} {share} {cost}" + (f", {coarse} coarse" if coarse else ""), flush=True)


def smallest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda each: (len(each.trial.document["objects"]), len(json.dumps(each.trial.document))))


def sweep(law: str, names: list[str], arguments: argparse.Namespace) -> list[Verdict]:
    """Gives the draws that fail."""
    results = list(judge_all(itertools.islice(draws(law, names, arguments.seeds), arguments.count), arguments))
    print_share(law, results)
    for name in names[: len(results)]:
        print_share(f"  {name}", [each for each in results if each[0].name.split("/")[1] == name])
    failed = sorted((each for each, _ in results if not each.holds), key=lambda each: each.name.split("/")[1])
    for each in failed if arguments.failures else []:
        print(f"  {each.fault()}")
    if failed and not arguments.failures:
        print(f"  smallest that fails: {smallest(failed).fault()}")
    return failed


def main() -> int:
    arguments = parse_arguments()
    shown: list[Verdict] = []
    for verdict, _ in judge_all(arguments.draws, arguments):
        print(f"{verdict.describe()}; {verdict.trial.steps} steps")
        for check in verdict.trial.checks:
            print(f"  {'holds' if check.holds else 'FAILS'}  {check.text}")
        shown.append(verdict)
    for law in arguments.laws:
        names = [name for name in families_of(law) if name in (arguments.family or [name])]
        if arguments.list:
            print(law, *(f"  {name:20} {families_of(law)[name].judge.__doc__}" for name in names), sep="\n")
        elif names:
            shown += sweep(law, names, arguments)
    if arguments.write and shown:
        arguments.write.write_text(json.dumps(smallest(shown).trial.document) + "\n")
    return int(not all(each.holds for each in shown))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except topple.ConnectionLost as error:
        sys.exit(f"scripts/sweep: {error.message}")
