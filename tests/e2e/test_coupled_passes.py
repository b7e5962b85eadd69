"""A body that a chain or a cloth acts on takes the passes that it needs against other bodies."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, after, ball, box, track

pytestmark = pytest.mark.parametrize("rate", [24, 60, 240])


def cord(**more):
    end = {"to": "bar", "point": [0, 0.01, 0]}
    return {"name": "cord", "type": "chain", "count": 11, "link_length": 0.1, "radius": 0.005, "end": end, **more}


def propeller(spin):
    bar = box("bar", (0, 0, 0), (1, 0.02, 0.02), mass=1, initial_angular_velocity=[0, spin, 0], friction=0)
    return [bar, cord(position=[0, 1.01, 0], direction=[0, -1, 0], link_mass=0.01)]


@pytest.mark.parametrize("spin", [30, 200])
@pytest.mark.parametrize("angle", [0.9, 2.2])
def test_a_bar_that_spins_on_a_cord_strikes_a_ball(make_scene, rate, spin, angle):
    target = ball("ball", (0.4 * np.cos(angle), 0, -0.4 * np.sin(angle)), 0.02, mass=0.01, friction=0)
    scene = make_scene([*propeller(spin), target], **WEIGHTLESS, step_rate=rate)
    velocity = after(scene, rate // 6, "ball")["velocity"][0]
    # The bar goes on pushing it outward until it leaves the tip, at the speed of that and ω √(L² − r²) along the bar.
    assert np.linalg.norm(velocity) == pytest.approx(0.96 * spin * np.hypot(0.5, 0.3), rel=0.05)
    assert scene.stats()["guards"]["coarse"] == 0


def test_a_cord_holds_a_bar_up_that_takes_many_passes(make_scene, rate):
    table = box("table", (0, -0.035, 0), (2, 0.02, 2), mode="static")
    scene = make_scene([*propeller(100), table], step_rate=rate)
    heights = track(scene, rate // 2, "bar")["position"][:, 1]
    assert max(each["passes"] for each in scene.stats()["divisions"]) > 1
    assert np.abs(heights).max() < 0.005
    copy = scene.fork("copy")
    scene.step(5)
    copy.step(5)
    assert copy.hash() == scene.hash()
