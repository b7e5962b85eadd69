"""Bodies that keys move hit and carry soft bodies, chains and particles as moving ones would."""

import numpy as np
import pytest
from bodies import after, body, box, within
from soft import line, points, sheet, soft


def bar(start, speed):
    keys = [{"time": 0, "value": [0, 0, start]}, {"time": 2, "value": [0, 0, start - 2 * speed]}]
    return box("bar", size=[1.2, 0.1, 0.02], mode="animated", keys={"position": keys})


@pytest.mark.parametrize("start", [0.5, 0.6, 0.7])
def test_a_bar_neither_stretches_nor_flings_a_chain(make_scene, start):
    chain = {"name": "soft", "type": "chain", "count": 10, "link_length": 0.03, "position": [0, 0.15, 0]}
    scene = make_scene([chain, bar(start, 8)], step_rate=24)
    for _ in range(5):
        assert np.linalg.norm(np.diff(points(scene, 1), axis=0), axis=1).sum() == within(0.27, 0.005)
    assert 0.05 * np.square(scene["soft"].state()["velocity"]).sum() < 70  # 28 to 38 J behind a heavy, free bar


@pytest.mark.parametrize(
    ("material", "speed", "start"), [("leather", 8, 0.55), ("leather", 8, 0.7), ("denim", 15, 0.6)]
)
def test_a_flap_slips_off_a_bar(make_scene, material, speed, start):
    flap = sheet(10, 0.27, material=material, rotation={"degrees": [90, 0, 0]}, pinned=list(range(10)))
    scene = make_scene([{**flap, "position": [0, 0.015, 0]}, bar(start, speed)], step_rate=24)
    assert np.abs(points(scene, 5)[:, 2]).max() < 0.3


RIDERS = {
    "jelly": soft({"type": "box", "size": [0.04, 0.02, 0.04], "segments": 2}, [0.1, 0.0105, 0], material="jelly"),
    "line": line(6, 0.06, position=[0.1, 0.001, 0]),
    "particle": {"name": "soft", "type": "particles", "radius": 0.01, "place": {"positions": [[0.1, 0.01, 0]]}},
}


@pytest.mark.parametrize("rider", RIDERS)
def test_nothing_creeps_outward_on_a_turntable(make_scene, rider):
    angles = [(time, 270 * (time**2 / 4 if time < 2 else time - 1)) for time in [*np.linspace(0, 2, 25), 6]]
    keys = {"rotation": [{"time": time, "value": {"degrees": [0, angle, 0]}} for time, angle in angles]}
    disc = body("disc", {"type": "cylinder", "radius": 0.3, "length": 0.04}, [0, -0.02, 0], mode="animated", keys=keys)
    x, _, z = np.mean(after(make_scene([disc, RIDERS[rider]], step_rate=24), 120, "soft")["position"], axis=0)
    assert np.hypot(x, z) == within(0.1, 0.001)
