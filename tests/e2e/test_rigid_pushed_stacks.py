"""A contact that already bears a load takes a sudden blow as a new one would."""

import math

import pytest
from bodies import G, box, floor, track


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("size", [0.01, 1])
@pytest.mark.parametrize("ratio", [1, 5, 100])
@pytest.mark.parametrize("pace", [1, 2, 6, 20])
def test_the_top_of_a_stack_that_is_pushed_down_stays_down(make_scene, rate, size, ratio, pace):
    cubes = [
        box(name, (0, at * size, 0), (size,) * 3, mass=mass)
        for name, at, mass in [("low", 0.5, 1), ("top", 1.5, ratio)]
    ]
    scene = make_scene([floor(), *cubes], step_rate=rate)
    scene.step(rate // 2)
    scene["top"].push(impulse=[0, -ratio * pace * math.sqrt(G * size), 0])
    assert track(scene, rate // 2, "top")["position"][:, 1] == pytest.approx(1.5 * size, abs=0.02 * size)
