"""Short ways to write soft bodies, and to measure their shapes."""

import numpy as np
from bodies import G, after, body

OFF = {"stiffness": 0}


def soft(shape, position=(0, 0, 0), name="soft", **parameters):
    return body(name, shape, position, type="soft", **parameters)


def line(points=2, length=1, **parameters):
    return soft({"type": "line", "length": length, "points": points}, **parameters)


def sheet(side=10, size=1, **parameters):
    return soft({"type": "sheet", "size": [size, size], "points": [side, side]}, **parameters)


def cube(segments=3, size=1, **parameters):
    return soft({"type": "box", "size": [size] * 3, "segments": segments}, **parameters)


def globe(subdivisions=1, radius=0.5, **parameters):
    return soft({"type": "sphere", "radius": radius, "subdivisions": subdivisions}, **parameters)


def corners(side):
    return [0, side - 1, side * (side - 1), side * side - 1]


def points(scene, steps=0, name="soft"):
    return np.array((after(scene, steps, name) if steps else scene[name].state())["position"])


def span(positions):
    return np.ptp(positions, axis=0)


def distance(positions, a, b):
    return np.linalg.norm(positions[a] - positions[b])


def volume(scene):
    return scene["soft"].get()["volume"][0]


def run(scene, steps, every=1):
    """The soft body's channels, with a row for each state."""
    states = [each.objects["soft"] for each in scene.step(steps, state={"objects": ["soft"]}, every=every)["states"]]
    return {channel: np.array([state[channel] for state in states]) for channel in ("position", "velocity")}


def gain(scene, steps, every=1):
    """The most that kinetic plus gravitational energy ever rose, for each kilogram of equal points."""
    start = points(scene)[:, 1].mean()
    states = run(scene, steps, every)
    return ((states["velocity"] ** 2).sum(axis=2) / 2 + G * (states["position"][:, :, 1] - start)).mean(axis=1).max()
