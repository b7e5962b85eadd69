"""Glued and waiting pieces, struck at any moment within a step."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.overlap import matrices
from sweeps import solids
from sweeps.draw import Draw
from sweeps.families.hits import moment, reported_once
from sweeps.laws import family
from sweeps.maths import Array, G, X, length, vector
from sweeps.motion import Motion
from sweeps.solids import Document
from sweeps.stage import Body, Stage
from sweeps.trial import CONSERVED, Trial

BLOW = 1 / 60  # s
BOX_FACES = [[4, 6, 7, 5], [0, 1, 3, 2], [2, 3, 7, 6], [0, 4, 5, 1], [1, 5, 7, 3], [0, 2, 6, 4]]


def row(stage: Stage, count: int, mass: float, glue: Document, **parameters: Any) -> None:
    """Glued cubes of that mass each, from the origin along X."""
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    stage.meshes["row"] = {
        "points": [list(stage.draw.size * (corner + i * X)) for i in range(count) for corner in corners],
        "faces": [[8 * i + corner for corner in face] for i in range(count) for face in BOX_FACES],
        "groups": {f"Explode_{i}": list(range(6 * i, 6 * i + 6)) for i in range(count)},
    }
    shape, pieces = {"type": "mesh", "mesh": "row"}, {"from": "groups", "glue": glue}
    stage.add("row", shape=shape, mass=count * mass, pieces=pieces, **parameters)


def strength_share(draw: Draw) -> float:
    """Of the load: 5% to 30% below it, or above."""
    return 1 + {"weaker": -1, "stronger": 1}[draw.pick("glue", "weaker", "stronger")] * draw.uniform(0.05, 0.3)


@family("phase", "step-rate")
def struck_bond(draw: Draw, trial: Trial) -> None:
    """A bond breaks, in the step of the blow, if the impulse that it passes on over 1/60 s is more than it bears."""
    speed, when, share, bounce = draw.speed(), moment(draw), strength_share(draw), draw.choice([0, draw.random()])
    mass, held = draw.density * draw.size**3, draw.pick("far end", "free", "pinned") == "pinned"
    other = mass * draw.spread(0.1, 10)
    impulse = (1 + bounce) * speed / (1 / other + (0 if held else 1 / (2 * mass)))
    stage = Stage(draw, weightless=True)
    glue = {"force": share * impulse / (1 if held else 2) / BLOW}
    row(stage, 2, mass, glue, bounce=bounce, pinned=[1] if held else [])
    ball = solids.sphere(draw.size / 2)
    stage.body(ball, -(draw.size + speed * when) * X, mass=other, velocity=speed * X, bounce=bounce)
    motion = trial.run(stage, draw.duration(when + 2 / draw.rate))
    if share < 1:
        reported_once(draw, trial, motion, "break", when)
    else:
        trial.equal("break events", len(motion.raised("break")), 0)


@family("step-rate")
def loaded_bond(draw: Draw, trial: Trial) -> None:
    """A pinned shelf breaks at its root if its own weight and that of a block on it are more than that bond bears."""
    mass, count, share = draw.density * draw.size**3, draw.randint(2, 5), strength_share(draw)
    load, by = mass * draw.spread(0.3, 10), draw.pick("limit", "force", "torque")
    weight = G * ((count - 1) * mass + load)
    bending = G * draw.size * (mass * (count - 1) ** 2 / 2 + load * (count - 1.5))
    stage = Stage(draw)
    # Its glue weakens from plenty, once the block has settled.
    settled, strength = draw.duration(3 * draw.beat + 3 * BLOW), share * (weight if by == "force" else bending)
    keys = [{"time": settled, "value": 10 * strength}, {"time": settled + 1 / draw.rate, "value": strength}]
    row(stage, count, mass, {by: 10 * strength}, pinned=[0], keys={f"pieces.glue.{by}": keys})
    side = draw.size * draw.uniform(0.5, 0.9)
    stage.body(solids.box(side, side, side), vector((count - 1) * draw.size, (draw.size + side) / 2, 0), mass=load)
    motion = trial.run(stage, settled + 4 / draw.rate)
    first = [(each["element"], each["other_element"]) for each in motion.raised("break")][:1]
    trial.equal("the first bond to break", first, [(0, 1)] if share < 1 else [])


@dataclass
class Shot:
    stage: Stage
    ball: Body
    duration: float


def shot(draw: Draw, heavier: float, when: float, *, glued: bool, **parameters: Any) -> Shot:
    """A ball at a plate of Voronoi pieces, whose glue a far lighter blow would break."""
    speed, thickness, count = draw.speed(), draw.size * draw.spread(0.03, 0.2), draw.randint(10, 40)
    mass, radius = draw.density * thickness * draw.size**2, draw.size * draw.uniform(0.08, 0.2)
    pieces: Document = {"from": "voronoi", "count": count}
    if glued:
        pieces["glue"] = {"force": speed * mass * min(heavier, 1) / count * draw.spread(0.01, 0.3) / BLOW}
    stage = Stage(draw, weightless=True)
    stage.settings["seed"] = draw.randrange(1000)
    shape = {"type": "box", "size": [thickness, draw.size, draw.size]}
    stage.add("plate", shape=shape, mass=mass, pieces=pieces, **parameters)
    start = vector(
        -thickness / 2 - radius - speed * when, draw.size * draw.uniform(0.2, 0.3), draw.size * draw.uniform(-0.2, 0.2)
    )
    ball = stage.body(solids.sphere(radius), start, mass=heavier * mass, velocity=speed * X)
    return Shot(stage, ball, draw.duration(when + 2 * draw.size / speed))


def gyration(mesh: Document) -> Array:
    """The inertia of a kilogram of a closed mesh about its origin, from the tetrahedra under its triangles."""
    triangles = [(face[0], *side) for face in mesh["faces"] for side in zip(face[1:], face[2:])]
    corners = np.array(mesh["points"])[np.array(triangles)]
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(1)
    squares = np.einsum("tki,tkj->tij", corners, corners) + np.einsum("ti,tj->tij", sums, sums)
    covariance = np.einsum("t,tij->ij", volumes, squares) / 20 / volumes.sum()
    return np.asarray(np.trace(covariance) * np.eye(3) - covariance)


def totals(trial: Trial, motion: Motion, ball: Body) -> tuple[Array, Array, Array]:
    """For each sample: the momentum, the angular momentum about the stage's origin, and the energy."""
    plate, axes, track = trial.scene["plate"], motion.stage.axes, motion[ball]
    masses = np.array(plate.get()["mass"])[:, None]
    inertias = masses[..., None] * np.array([gyration(mesh) for mesh in plate.geometry()["meshes"]])
    velocity, spin, rotation = (
        np.array([state["plate"][channel] for state in motion.states], float)
        for channel in ("velocity", "angular_velocity", "rotation")
    )
    turn, velocity, spin = axes.T @ matrices(rotation), velocity @ axes, spin @ axes
    spinning = (turn @ inertias @ turn.swapaxes(-1, -2) @ spin[..., None])[..., 0]
    momentum, energy = ball.mass * track.velocity, track.kinetic
    turning = np.cross(track.at, momentum) + track.spin_momentum
    momentum[1:] += (masses * velocity).sum(1)
    turning[1:] += (np.cross(motion.points("plate"), masses * velocity) + spinning).sum(1)
    energy[1:] += (masses * velocity**2 + spin * spinning).sum((1, 2)) / 2
    return momentum, turning, energy


@family("conservation")
def shatter(draw: Draw, trial: Trial) -> None:
    """A ball shatters a free glued plate, which may have waited for it. Momenta are kept, and no energy is gained."""
    waits = {"trigger": "collision"} if draw.pick("plate", "free", "waiting") == "waiting" else {}
    hit = shot(draw, draw.spread(0.1, 10), moment(draw), glued=True, bounce=draw.choice([0, draw.random()]), **waits)
    motion = trial.run(hit.stage, hit.duration)
    momentum, turning, energy = totals(trial, motion, hit.ball)
    trial.equal("it breaks", bool(motion.raised("break")), True)
    trial.near("momentum", momentum, momentum[:1], share=CONSERVED)
    trial.near("angular momentum", turning, turning[:1], float(length(momentum[0])) * draw.size / 2, CONSERVED)
    trial.at_most("energy gained", energy - np.minimum.accumulate(energy), CONSERVED * energy[0])


@family("phase", "step-rate", "conservation")
def hole(draw: Draw, trial: Trial) -> None:
    """A heavy ball goes through glued or waiting pieces with next to no loss, and no energy is gained."""
    glued, heavier = draw.pick("pieces", "glued", "waiting") == "glued", draw.spread(50, 1000)
    edge: Any = {"shape": {"type": "plane"}, "position": [0, -0.35 * draw.size, 0]}
    hit = shot(draw, heavier, moment(draw), glued=glued, **({"pinned": edge} if glued else {"trigger": "collision"}))
    motion = trial.run(hit.stage, hit.duration)
    track, energy = motion[hit.ball], totals(trial, motion, hit.ball)[2]
    trial.near("the ball's velocity", track.velocity, track.velocity[:1])
    trial.near("the ball's way", track.at - track.at[0], motion.times[:, None] * track.velocity[0], draw.size)
    trial.at_most("energy gained", energy - np.minimum.accumulate(energy), CONSERVED * energy[0])
