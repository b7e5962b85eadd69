"""Short ways to write joints and the things that they hold."""

import itertools
import math

import numpy as np
import pytest
from bodies import ball, box

X, Y, Z = [1, 0, 0], [0, 1, 0], [0, 0, 1]
AXES = ["x", "y", "z"]
KICK = {"initial_velocity": [1, 2, 3], "initial_angular_velocity": [0.4, 0.5, 0.6]}


def joint(kind, a="box", b=None, position=(0, 0, 0), name="joint", **parameters):
    ends = {"a": a, "b": b} if b else {"a": a}
    return {"name": name, "type": "joint", "kind": kind, **ends, "position": list(position), **parameters}


def cube(**parameters):
    """6 kg, so that its inertia is 1 kg·m² about every axis."""
    return box(mass=6, **parameters)


def angle(state, axis=2):
    """How far the elements have turned about a world axis."""
    rotation = np.asarray(state["rotation"])
    return 2 * np.arctan2(rotation[:, axis], rotation[:, 3])


def period(values):
    """In seconds, of a swing about 0 that has a value for each step."""
    (rising,) = np.nonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = rising + values[rising] / (values[rising] - values[rising + 1])
    return np.diff(crossings).mean() / 60


def chain(count, load, degrees=0, kind="ball", **parameters):
    """Links of 1 kg, 0.2 m apart, that hang from the origin at that angle; the last weighs `load` kg."""
    step = 0.2 * np.array([math.sin(math.radians(degrees)), -math.cos(math.radians(degrees)), 0])
    objects = []
    for i in range(count):
        objects.append(ball(f"link {i}", (step * (i + 0.5)).tolist(), 0.08, mass=load if i == count - 1 else 1))
        objects.append(joint(kind, f"link {i}", i and f"link {i - 1}", (step * i).tolist(), f"joint {i}", **parameters))
    return objects


def tangle(name):
    """Specks on slack ropes. They do nothing to the body, but make its group too dense to be solved directly."""
    places = {"type": "list", "positions": [[i, 50, 0] for i in range(32)]}
    specks = ball("specks", radius=0.1, clones=places, collides_with=[], gravity_scale=0)
    ends = [(name, ["specks", 0]), *itertools.combinations((["specks", i] for i in range(32)), 2)]
    return [specks, *(joint("distance", a, b, name=f"slack {i}", max=1e4) for i, (a, b) in enumerate(ends))]


@pytest.fixture(params=["alone", "in a tree", "in a loop", "in a net"])
def rig(request, make_scene):
    """Makes a scene whose joint takes each of the solver's ways, by joining specks to the body "box"."""

    def make(objects, **settings):
        position = objects[0]["position"]
        if request.param == "in a net":
            return make_scene([*objects, *tangle("box")], **{"allow_sleep": False, **settings})
        count = ["alone", "in a tree", "in a loop"].index(request.param)
        speck = [ball("speck", position, 0.3, mass=1e-3, collides_with=[], **kick(objects[0]))] * (count > 0)
        welds = [joint("fixed", "speck", "box", position, f"weld {i}") for i in range(count)]
        return make_scene([*objects, *speck, *welds], **{"allow_sleep": False, **settings})

    def kick(body):
        return {name: body[name] for name in KICK if name in body}

    return make


def machine():
    """Every kind of joint, in a loop, in a tree and alone; one yields and one breaks within a second."""
    swing = [{"linear": AXES, "min": 0, "max": 0}, {"angular": ["x", "z"], "max": 0.3, "stiffness": 200, "damping": 5}]
    drive = {"angular": "y", "velocity": 2, "damping": 3}
    spring = {"stiffness": 100, "elastic_limit": 0.1}
    return [
        *chain(6, 20, 60, cone=1),
        *(box(f"part {i}", [3 + 2 * i, 0, 0], mass=6) for i in range(7)),
        joint("hinge", "part 0", None, [2, 0, 0], "hinge", axis=Z, limits=[-1, 1]),
        joint("slider", "part 1", "part 0", [4, 0, 0], "slider", axis=X, motor={"speed": 0.2, "max_force": 500}),
        joint("distance", "part 2", "part 1", name="rod"),
        joint("distance", "part 2", "part 0", name="rope", max=4.1),
        joint("generic", "part 3", None, [9.2, 1, 0], "generic", axis_limits=swing, drives=[drive]),
        joint("distance", "part 4", None, [11, 1, 0], "spring", spring=spring),
        joint("fixed", "part 5", None, [13, 0, 0], "weak", break_force=10),
        joint("hinge", "part 6", None, [15, 0, 0], "winder", limits=[0, 12], motor={"speed": 9}),
    ]
