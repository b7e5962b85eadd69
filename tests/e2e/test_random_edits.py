"""Whatever is done to a scene, it stays finite, and a copy of it goes on exactly as it does."""

import contextlib
import random

import numpy as np
import pytest
from bodies import flat_mesh, floor, keys

import topple
from bench.scenes import icosahedron

NAMES = ["a", "b", "c", "d", "e"]
MODES = ["dynamic", "dynamic", "animated", "static", "ghost"]


def vector(dice, size):
    return [dice.uniform(-size, size) for _ in range(3)]


def place(dice):
    return [dice.uniform(-1.5, 1.5), dice.uniform(0, 3), dice.uniform(-1.5, 1.5)]


def shape(dice):
    size = dice.uniform(0.1, 0.6)
    simple = [
        {"type": "sphere", "radius": size},
        {"type": "box", "size": [size, 0.5, 1]},
        {"type": "capsule", "radius": size / 2, "length": 0.7},
        {"type": "cylinder", "radius": size, "length": 0.3},
        {"type": "mesh", "mesh": "gem"},
    ]
    parts = [{"shape": dice.choice(simple), "position": vector(dice, 0.4)} for _ in range(2)]
    return dice.choice([*simple, {"type": "compound", "parts": parts}, {"type": "mesh", "mesh": "flat"}])


def some_keys(dice):
    tracks = {
        "position": keys((0.2, place(dice)), (1.5, place(dice)), ease=dice.choice(["linear", "smooth", "step"])),
        "rotation": keys((0, {"degrees": [0, 0, 0]}), (2, {"degrees": vector(dice, 300)})),
        "mode": keys((0, dice.choice(MODES)), (dice.uniform(0.1, 3), dice.choice(MODES))),
        "enabled": keys((0, True), (1, False), (1.3, True)),
        "scale": keys((0.5, 1), (1.5, 1.4)),
    }
    return dict(dice.sample(sorted(tracks.items()), dice.randint(0, 2)))


def parameters(dice, count):
    choices = {
        "shape": shape(dice),
        "position": place(dice),
        "rotation": {"degrees": vector(dice, 180)},
        "scale": dice.choice([1, 0.5, [1, -1.5, 1]]),
        "clones": {"type": "grid", "count": [dice.randint(1, 3), 2, 1], "individual": dice.random() < 0.8},
        "mode": dice.choice(MODES),
        "trigger": dice.choice(["immediately", "collision", "velocity_peak", "command"]),
        "trigger_time": dice.uniform(0, 2),
        "transition": {"time": dice.choice([0, 0.3]), "physical": dice.random() < 0.5},
        "follow": {"position": dice.choice([0, 2])},
        "pinned": dice.choice([[], [0]]),
        "enabled": dice.random() < 0.7,
        "sleep": {"time": 0.1, "linear": 0.5, "angular": 2},
        "mass": 10 ** dice.uniform(-2, 4),
        "bounce": dice.random(),
        "rolling_friction": 0.1,
        "lock": {"position": dice.sample("xyz", 1), "rotation": dice.sample("xyz", dice.randint(0, 3))},
        "collides_with": dice.choice([None, [], ["default"]]),
        "report_contacts": True,
        "initial_velocity": vector(dice, 10),
        "keys": some_keys(dice),
    }
    return dict(dice.sample(sorted(choices.items()), count))


def joint(dice):
    bounds, axes = sorted(vector(dice, 1)[:2]), dice.sample("xyz", dice.randint(1, 3))
    limit = {
        dice.choice(["linear", "angular"]): axes,
        "max": dice.choice([0, 0.3]),
        "stiffness": dice.choice([None, 1e4]),
    }
    own = {
        "fixed": {},
        "ball": {"cone": dice.random(), "twist": bounds},
        "hinge": {
            "limits": bounds,
            "motor": {"speed": 5, "max_torque": 1e3},
            "keys": {"collide": keys((0, True), (2, False))},
        },
        "slider": {"limits": bounds, "keys": {"motor.speed": keys((0, 1), (3, -1))}},
        "distance": {"max": 2, "spring": {"stiffness": 1e4, "elastic_limit": 0.1}},
        "generic": {"axis_limits": [limit], "drives": [{"angular": axes[0], "velocity": 2, "damping": 50}]},
    }
    kind, (a, b) = dice.choice(sorted(own)), dice.sample(NAMES, 2)
    chosen = {name: value for name, value in own[kind].items() if dice.random() < 0.6}
    ends = {"a": a, "b": dice.choice([b, b, "floor", None]), "break_force": dice.choice([None, 1e4])}
    return {"type": "joint", "kind": kind, "position": place(dice), **ends, **chosen}


def joint_edit(dice):
    name = f"joint {dice.randrange(8)}"
    changes = [
        {"enabled": dice.random() < 0.7},
        {"position": place(dice)},
        {"collide": True},
        {"a": dice.choice(NAMES)},
    ]
    addition = {"method": "object.add", "arguments": {"objects": [{"name": name, **joint(dice)}]}}
    change = {"method": "object.set", "arguments": {"object": name, "parameters": dice.choice(changes)}}
    return dice.choice([addition, addition, change])


def random_edit(dice):
    name = dice.choice(NAMES)
    method, arguments = dice.choice(
        [
            ("object.add", {"objects": [{"name": name, "position": place(dice), **parameters(dice, 6)}]}),
            ("object.add", {"objects": [{"name": name, "position": place(dice), "shape": shape(dice)}]}),
            ("object.set", {"object": name, "parameters": parameters(dice, 2)}),
            ("object.set", {"object": name, "parameters": parameters(dice, 2), "over": 20}),
            ("object.set", {"object": name, "parameters": {"mode": dice.choice(MODES)}}),
            ("object.place", {"object": name, "position": place(dice), "velocity": vector(dice, 30)}),
            ("object.push", {"object": name, "impulse": vector(dice, 500), "point": place(dice)}),
            ("object.trigger", {"object": name, "elements": [0]}),
            ("object.remove", {"object": name}),
            ("scene.set", {"settings": {"gravity": [dice.uniform(-1, 1), -9, 0], "extent": 30}}),
        ]
    )
    return {"method": method, "arguments": arguments}


@pytest.mark.parametrize(
    ("seed", "joints"), [*((seed, 0) for seed in [*range(4), 10, 83, 257]), *((seed, 1) for seed in range(3))]
)
def test_a_copy_goes_on_exactly_through_random_edits(make_scene, seed, joints):
    dice = random.Random(seed)
    scene = make_scene([floor()], meshes={"gem": icosahedron(0.4), "flat": flat_mesh(1, 1)})
    copy = None
    for turn in range(120):
        if turn % 15 == 0:
            copy = scene.fork(f"{scene.name} {turn}")
        calls, steps = [random_edit(dice) for _ in range(dice.randint(1, 2))], dice.randint(0, 6)
        if joints and turn % 2:
            calls = [joint_edit(dice)]
        for each in (scene, copy):
            before = each.hash()
            with contextlib.suppress(topple.ToppleError):
                each.call("scene.batch", calls=calls)
                before = None
            assert before in (None, each.hash()), "a failed batch changed the scene"
            each.step(steps)
        assert copy.hash() == scene.hash(), (turn, calls)
    for channels in scene.state().objects.values():
        assert all(np.isfinite(values).all() for name, values in channels.items() if name != "status")
