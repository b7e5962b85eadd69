"""Checks that includes run one way: a folder uses only itself and those before it."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)

# For each part: the other parts that it may use, and its own folders in order.
PARTS: dict[str, tuple[list[str], list[str]]] = {
    "solver": ([], ["core", "geometry", "collision", "rigid", "points", "forces", "step", "objects", "scene"]),
    "protocol": ([], []),
    "server": (["solver", "protocol"], ["formats", "store", "edits", "playback", "streams", "host", "methods", "net"]),
    "clients": (["protocol"], ["c", "cli"]),
}


def rank(path: tuple[str, ...]) -> int:
    """A folder's place in its part. Files at the top of a part come last."""
    folders = PARTS[path[0]][1]
    return folders.index(path[1]) if path[1] in folders else len(folders)


def fault(source: tuple[str, ...], target: tuple[str, ...]) -> str | None:
    if target[0] not in PARTS or len(target) < 2:
        return "is not a path from the root into solver, protocol, server or clients"
    if target[0] != source[0]:
        return None if target[0] in PARTS[source[0]][0] else f"is out of reach for {source[0]}"
    return "comes later in the order of folders" if rank(target) > rank(source) else None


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
