"""Checks that includes run one way at every level: a folder uses only itself and those listed before it."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)

# For each part, the other parts that it may use.
PARTS: dict[str, list[str]] = {"solver": [], "protocol": [], "server": ["solver", "protocol"], "clients": ["protocol"]}

# For each folder that has folders, their order. A dot stands for its own files.
ORDERS = {
    "solver": "core linear geometry collision rigid points fracture forces step model direction types scene",
    "solver/rigid": ". contacts joints walking",
    "solver/rigid/joints": "rows direct tree net .",
    "solver/points": ". columns constraints contacts system implicit network",
    "solver/types": "force_volume field fluid rule body_group character point_object rigid chain particles soft "
    "spring_network joint .",
    "protocol": ". delta",
    "server": "memory schema assets document export saves store edits players playback streams host methods net .",
    "clients": "c cli",
}


def fault(source: tuple[str, ...], target: tuple[str, ...]) -> str | None:
    """Compares the two paths in the folder where they part."""
    if target[0] not in PARTS or len(target) < 2:
        return "is not a path from the root into solver, protocol, server or clients"
    if target[0] != source[0]:
        return None if target[0] in PARTS[source[0]] else f"is out of reach for {source[0]}"
    for depth, (own, other) in enumerate(zip((*source[:-1], "."), (*target[:-1], "."))):
        if own == other:
            continue
        folder = "/".join(source[:depth])
        order = ORDERS.get(folder, "").split()
        if own not in order or other not in order:
            return f"crosses between folders of {folder} that have no order"
        return f"comes later in the order of {folder}" if order.index(other) > order.index(own) else None
    return None


def main() -> int:
    faults = [
        f"{file.relative_to(ROOT)}: {name} {reason}"
        for part in PARTS
        for file in sorted((ROOT / part).rglob("*.[ch]"))
        for name in INCLUDE.findall(file.read_text())
        if (reason := fault(file.relative_to(ROOT).parts, Path(name).parts))
    ]
    for line in faults:
        print(line)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
