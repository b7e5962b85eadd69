"""Runs the scenes of cases/ at several step rates, and compares what they do with what is right."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from bench.overlap import Solids, greatest_overlap

FOLDER = Path(__file__).parent / "cases"
SHARE = 0.05  # of a quantity, or of a body's size
OVERLAP = 0.02  # of the thinner body

OTHER_RATES = [pytest.param(rate, marks=pytest.mark.heavy) for rate in (24, 240)]
at_each_rate = pytest.mark.parametrize("rate", [pytest.param(None, id="default"), *OTHER_RATES])


class Case:
    """A scene whose steps are asked for in seconds, so that one test serves every step rate."""

    def __init__(self, scene, name, rate):
        self.scene = scene
        self.document = json.loads(next(FOLDER.glob(f"*/{name}.json")).read_text())
        settings = self.document.setdefault("settings", {})
        if rate:
            settings["step_rate"] = rate
        self.rate = settings.get("step_rate", 60)
        self.objects = {each["name"]: each for each in self.document["objects"] if "name" in each}
        self.restart()

    def restart(self):
        """Starts again, from `document` as it now is."""
        self.scene.create(self.document, replace=True)
        self.steps = 0

    @property
    def time(self):
        return self.steps / self.rate

    def _steps_to(self, time):
        count = math.ceil(time * self.rate - 1e-6) - self.steps
        self.steps += count
        return count

    def at(self, time):
        """The objects' channels at the first step that is not before the time."""
        return self.scene.step(self._steps_to(time), state=True)["state"].objects

    def until(self, time, *names, channels=("position", "rotation", "velocity")):
        """For each name, its channels up to the time, indexed by step and element."""
        wanted = {"objects": names, "channels": channels, "encoding": "packed"}
        states = self.scene.step(self._steps_to(time), state=wanted, every=1)["states"]
        return [
            {channel: np.array([state.objects[name][channel] for state in states], float) for channel in channels}
            for name in names
        ]

    def events(self, kind):
        return [event for event in self.scene.events()["events"] if event["type"] == kind]

    def overlap(self, state, *names):
        """The greatest among the elements of those objects, as a share of the thinner body."""
        shapes = [self.objects[name]["shape"] for name in names for _ in state[name]["position"]]
        poses = (np.vstack([state[name][channel] for name in names]) for channel in ("position", "rotation"))
        return greatest_overlap(Solids.of(shapes, *poses))


@pytest.fixture
def case(request, client, rate):
    """The scene that the test is named after. What follows `__` in the name tells its variants apart."""
    name = request.node.originalname.removeprefix("test_")
    return Case(client.scene("case"), name.partition("__")[0], rate)


def check(what, measured, right, size=None, share=SHARE):
    """Every measured value is within the share of the right one, or of the size if that is given."""
    measured, right = np.broadcast_arrays(np.asarray(measured, float), np.asarray(right, float))
    allowed = share * (np.abs(right).max() if size is None else size)
    worst = np.abs(measured - right).argmax()
    measured, right = measured.flat[worst], right.flat[worst]
    assert abs(measured - right) <= allowed, f"{what}: measured {measured:.5g}, right {right:.5g} ± {allowed:.2g}"


def check_at_most(what, measured, most):
    assert np.max(measured) <= most, f"{what}: measured {np.max(measured):.5g}, right at most {most:.5g}"


def check_equal(what, measured, right):
    assert measured == right, f"{what}: measured {measured}, right {right}"


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def angle_about_z(rotations):
    return 2 * np.arctan2(rotations[..., 2], rotations[..., 3])


def tilt_degrees(rotations):
    """Of the body's Y axis from the vertical."""
    return np.degrees(2 * np.arcsin(np.minimum(1, np.hypot(rotations[..., 0], rotations[..., 2]))))
