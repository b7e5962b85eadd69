"""What a long cloth costs to export: a minute of a 2,500-point flag, as a ratio to its first 6 s."""

from __future__ import annotations

import functools
import json
from pathlib import Path

import topple
from bench.editing import daemon_seconds

SIDE, SECONDS = 50, 60


def main() -> None:
    document = json.loads((Path(__file__).resolve().parents[1] / "examples/flag.json").read_text())
    [flag] = [each for each in document["objects"] if each["name"] == "flag"]
    flag["shape"]["points"] = [SIDE, SIDE]
    flag["pinned"] = list(range(0, SIDE * SIDE, SIDE))
    with topple.Daemon("--threads", 1) as daemon, daemon.connect(timeout=3600) as client:
        scene = client.scene("flag")
        scene.create(document)
        scene.bake(60 * SECONDS)

        def export(kind: str, end: float, sizes: list[int]) -> None:
            sizes.append(scene.call("cache.export", format=kind, objects=["flag"], end=end)["size"])

        for kind in ("glb", "usdz"):
            sizes: list[int] = []
            ends = (SECONDS / 10, SECONDS)
            short, long = (daemon_seconds(daemon, functools.partial(export, kind, end, sizes)) for end in ends)
            print(f"{kind}: {short:.2f} s, {long:.2f} s, ratio {long / short:.1f}; {sizes[0]} and {sizes[1]} bytes")


if __name__ == "__main__":
    main()
