"""The measure of overlap that tests and benchmarks rely on, against depths that are known."""

import math

import numpy as np
import pytest
from bodies import about_z

from bench.overlap import Solids, depths

CUBE = {"type": "box", "size": 2}
DRUM = {"type": "cylinder", "radius": 1, "length": 2}
BALL = {"type": "sphere", "radius": 1}


@pytest.mark.parametrize(
    ("first", "second", "position", "degrees", "depth"),
    [
        (CUBE, CUBE, [0.3, 1.9, 0.2], 0, 0.1),
        (CUBE, CUBE, [0, 2.3, 0], 45, 1 + math.sqrt(2) - 2.3),
        (CUBE, BALL, [1.5, 1.5, 1.5], 10, 1 - math.sqrt(0.75)),
        (DRUM, DRUM, [1.2, 0.1, 1.5], 0, 2 - math.hypot(1.2, 1.5)),
        (DRUM, BALL, [0.9, 1.6, 1.2], 0, 1 - math.hypot(0.5, 0.6)),
        (CUBE, DRUM, [0, 2.5, 0], 90, -0.5),
    ],
)
def test_depths(first, second, position, degrees, depth):
    a = Solids.of([first], np.zeros((1, 3)), np.array([about_z(0)]))
    b = Solids.of([second], np.array([position]), np.array([about_z(degrees)]))
    assert depths(a, b)[0] == pytest.approx(depth, abs=1e-4)
