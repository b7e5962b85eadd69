"""What buoyancy costs: 1,000 hulls afloat, as a ratio to the same hulls on a floor, with sleep off."""

from __future__ import annotations

import functools

import topple
from bench import scenes
from bench.editing import daemon_seconds, medians

STEPS = 200
WATER: scenes.Document = {"name": "water", "type": "fluid", "size": [100, 100]}


def hulls(under: scenes.Document) -> scenes.Document:
    positions = ([scenes.centred(x, 40, 1.5), 0.6, scenes.centred(z, 25, 1.5)] for z in range(25) for x in range(40))
    bodies = {**scenes.clones("hulls", scenes.FOUR_SHAPES["hulls"], positions), "density": 500}
    return scenes.document([under, bodies], icosahedron=scenes.icosahedron(0.55))


def main() -> None:
    with topple.Daemon("--threads", 1) as daemon, daemon.connect() as client:

        def run(name: str) -> float:
            client.scene(name).call("scene.reset")
            return daemon_seconds(daemon, lambda: client.scene(name).step(STEPS)) / STEPS

        client.scene("floor").create(hulls(scenes.GROUND))
        client.scene("water").create(hulls(WATER))
        floor, water = medians([functools.partial(run, name) for name in ("floor", "water")])
        print(f"a step on a floor: {floor * 1e3:.3f} ms; afloat: {water * 1e3:.3f} ms; ratio {water / floor:.2f}")


if __name__ == "__main__":
    main()
