"""The random choices of one draw, over the ranges in which the laws hold."""

from __future__ import annotations

import math
import random
from collections.abc import Callable

import numpy as np

from bench.overlap import matrices
from sweeps import solids
from sweeps.maths import Array, G, unit
from sweeps.solids import Solid

SMALLEST, LARGEST = 0.005, 50  # m
THINNEST = 0.001  # m
FLATTEST = 1000  # a plate's width over its thickness
FASTEST = 300  # m/s, and rad/s
RATES = (24, 30, 60, 240)
CONTACT_RATIO, JOINT_RATIO = 1000, 10_000

FLAT = ("box", "plate", "cylinder", "coin", "hull", "table")
ROUND = ("sphere", "cylinder", "capsule", "wheels")
ANY = ("box", "plate", "sphere", "capsule", "cylinder", "coin", "hull", "table", "dumbbell", "hammer")


class Draw(random.Random):
    """Every draw has a `size` and a step `rate`. Its law decides what else goes to the end of its range."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.law = name.partition("/")[0]
        self.size = self.spread(SMALLEST, LARGEST)
        self.rate = self.choice({"size": (60,), "step-rate": RATES}.get(self.law, (60, 60, *RATES)))
        self.density = self.spread(100, 10_000)
        self.notes: dict[str, object] = {}

    @property
    def beat(self) -> float:
        """The time that is natural to things of this size under gravity, √(size / g)."""
        return math.sqrt(self.size / G)

    @property
    def pace(self) -> float:
        """The speed that is, √(size g)."""
        return math.sqrt(self.size * G)

    def duration(self, seconds: float, least_steps: int = 2) -> float:
        """Rounded up to whole steps."""
        return max(least_steps, math.ceil(seconds * self.rate)) / self.rate

    def spread(self, least: float, most: float) -> float:
        """With the same chance for each factor of ten."""
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def pick(self, what: str, *options: str) -> str:
        """One of the options, which is noted in the draw's report."""
        option = self.choice(options)
        self.notes[what] = f"{self.notes[what]}+{option}" if what in self.notes else option
        return option

    def ratio(self, most: float) -> float:
        """Of two masses."""
        ratio = self.spread(3, most) if self.law == "mass" else self.spread(1, 10)
        self.notes["mass ratio"] = round(ratio, 1)
        return ratio

    def speed(self) -> float:
        speed = self.spread(max(10, self.pace), FASTEST) if self.law == "speed" else self.pace * self.spread(1, 8)
        self.notes["speed"] = round(speed, 2)
        return speed

    def spin(self, reach: float) -> float:
        """At which a point that far out is not too fast."""
        most = min(FASTEST, FASTEST / reach)
        spin = most * self.spread(0.03, 1)
        self.notes["spin"] = round(spin, 2)
        return spin

    def direction(self) -> Array:
        return unit(np.array([self.gauss(0, 1) for _ in range(3)]))

    def rotation(self) -> Array:
        return matrices(np.array([self.gauss(0, 1) for _ in range(4)]))

    def solid(self, *kinds: str) -> Solid:
        """About `size` across. Those of FLAT have a flat base and top; those of ROUND roll about their Y."""
        kind, size = self.pick("shape", *(kinds or ANY)), self.size
        first, second = size * self.uniform(0.4, 1), size * self.uniform(0.4, 1)
        thin = self.spread(max(THINNEST, size / FLATTEST), max(THINNEST, size / 8))
        makers: dict[str, Callable[[], Solid]] = {
            "box": lambda: solids.box(size, first, second),
            "plate": lambda: solids.box(size, thin, second),
            "sphere": lambda: solids.sphere(size / 2),
            "capsule": lambda: solids.capsule(first / 3, size - first * 2 / 3),
            "cylinder": lambda: solids.cylinder(size / 2, first),
            "coin": lambda: solids.cylinder(size / 2, max(thin, size / 30)),
            "hull": lambda: solids.frustum(size / 2, first, self.randint(4, 12), self.uniform(0.7, 1)),
            "table": lambda: solids.table(size, first),
            "wheels": lambda: solids.dumbbell(solids.cylinder(first / 2, size / 5), size),
            "dumbbell": lambda: solids.dumbbell(solids.sphere(size / 5), size),
            "hammer": lambda: solids.hammer(size),
        }
        solid = makers[kind]()
        if kind in ("plate", "coin"):
            self.notes["thickness"] = float(f"{solid.thickness:.2g}")
        return solid
