"""Short ways to write rigid bodies, and to read what they did."""

import math

import numpy as np
import pytest

from bench import quality

G = 9.81
WEIGHTLESS = {"gravity": [0, 0, 0], "allow_sleep": False}


def body(name, shape, position=(0, 0, 0), **parameters):
    return {"name": name, "shape": shape, "position": list(position), **parameters}


def ball(name="ball", position=(0, 0, 0), radius=0.5, **parameters):
    return body(name, {"type": "sphere", "radius": radius}, position, **parameters)


def box(name="box", position=(0, 0, 0), size=(1, 1, 1), **parameters):
    return body(name, {"type": "box", "size": list(size)}, position, **parameters)


def floor(position=(0, 0, 0), **parameters):
    return body("floor", {"type": "plane"}, position, mode="static", **parameters)


def flat_mesh(half_width, cell):
    """Level triangles around the origin."""
    side = round(2 * half_width / cell) + 1
    corners = [z * side + x for z in range(side - 1) for x in range(side - 1)]
    return {
        "points": [[x * cell - half_width, 0, z * cell - half_width] for z in range(side) for x in range(side)],
        "faces": [face for i in corners for face in ([i, i + side, i + 1], [i + 1, i + side, i + side + 1])],
    }


def after(scene, steps, name):
    """The object's channels, that many steps on."""
    return scene.step(steps, state={"objects": [name]})["state"].objects[name]


def track(scene, steps, name, every=1):
    """The channels of the object's first element, with a row for each step."""
    states = [state.objects[name] for state in scene.step(steps, state={"objects": [name]}, every=every)["states"]]
    return {channel: np.array([state[channel][0] for state in states]) for channel in states[0]}


def near(expected, margin=0):
    """Within 2%, or within the margin."""
    return pytest.approx(np.array(expected, dtype=float), rel=0.02, abs=margin)


def within(expected, margin):
    return pytest.approx(np.array(expected, dtype=float), rel=0, abs=margin)


def speed(state):
    return np.linalg.norm(state["velocity"], axis=-1).max()


def rotate(rotation, vector):
    return quality.rotate(np.atleast_2d(rotation), np.atleast_2d(vector))[0]


def about_z(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


def keys(*pairs, ease="linear"):
    """A track from pairs of a time and a value."""
    return [{"time": time, "value": value, "ease": ease} for time, value in pairs]
