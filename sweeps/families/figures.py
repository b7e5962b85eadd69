"""Limp jointed figures, whose every landing is chaotic."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sweeps import solids
from sweeps.draw import Draw
from sweeps.families.closed_systems import gains_no_energy, keeps_momenta
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import ZERO, Array, G, X, Y, Z, length, unit, with_y_along
from sweeps.motion import Motion
from sweeps.stage import Body, Stage
from sweeps.trial import Trial

# The limb that each hangs from, where it does so, and its far end, in limbs' lengths.
TRUNK = [(-1, -Y, ZERO), (0, ZERO, Y), (1, Y, 1.8 * Y)]
LEG = [(0, 0.35 * X - Y, 0.5 * X - 2 * Y), (3, 0.5 * X - 2 * Y, 0.5 * X - 3 * Y + 0.2 * Z)]
ARM = [(1, 0.35 * X + 0.8 * Y, 1.35 * X + 0.7 * Y), (5, 1.35 * X + 0.7 * Y, 2.3 * X + 0.7 * Y + 0.2 * Z)]
MIRROR = np.array([-1, 1, 1])
LIMBS = (
    TRUNK + LEG + ARM + [(parent + 4 * (parent > 2), near * MIRROR, far * MIRROR) for parent, near, far in LEG + ARM]
)


@dataclass
class Pivot:
    a: Body
    b: Body
    at: Array


def figure(draw: Draw, stage: Stage, centre: Array, velocity: Array, spin: Array, **parameters: Any) -> list[Pivot]:
    """Eleven capsules on ball joints and hinges, which are limited and may rub."""
    turn, pivots = draw.rotation(), []
    rubs = draw.pick("friction", "none", "light", "stiff")
    for index, (parent, near, far) in enumerate(LIMBS):
        radius, along = draw.size * (0.2 if index < 3 else 0.12), turn @ unit(far - near)
        solid = solids.capsule(radius, draw.size * float(length(far - near)) - 2 * radius)
        arm, at = turn @ (near + far) * draw.size / 2, centre + turn @ near * draw.size
        moving: dict[str, Any] = {"velocity": velocity + np.cross(spin, arm), "spin": spin}
        body = stage.body(solid, centre + arm, with_y_along(along), **moving, **parameters)
        if parent < 0:
            continue
        bounds: dict[str, Any] = {"cone": draw.uniform(0.3, 1.2), "twist": [-0.3, 0.4]}
        kind = "hinge" if parent > 2 and draw.random() < 0.5 else "ball"
        if kind == "hinge":
            bounds, along = {"limits": [-0.1, 2]}, unit(np.cross(along, draw.direction()))
        if rubs != "none":
            bounds["friction"] = min(1e14, body.mass * G * draw.size * (0.05 if rubs == "light" else 1))
        ends = (body, stage.bodies[parent])[:: draw.choice([1, -1])]
        stage.joint(kind, ends[0], ends[1], at, along, **bounds)
        pivots.append(Pivot(ends[0], ends[1], at))
    return pivots


def holds_together(draw: Draw, trial: Trial, motion: Motion, pivots: list[Pivot]) -> None:
    gaps = [length(motion[each.a].carried(each.at) - motion[each.b].carried(each.at)) for each in pivots]
    trial.at_most("joint gap", np.max(gaps, axis=0), 0.01 * draw.size)


@family("conservation")
def figure_flies(draw: Draw, trial: Trial) -> None:
    """A limp figure is thrown spinning."""
    stage, spin = Stage(draw, weightless=True), draw.direction() * draw.spread(0.3, 2) / draw.beat
    pivots = figure(draw, stage, ZERO, ZERO, spin, collides_with=[])
    motion = trial.run(stage, draw.duration(10 / float(length(spin))))
    keeps_momenta(trial, motion)
    gains_no_energy(trial, motion)
    holds_together(draw, trial, motion, pivots)


@family("conservation", "size")
def figure_lands(draw: Draw, trial: Trial) -> None:
    """A limp figure is thrown on the ground. It holds together, stays above it, and gains no energy."""
    stage, speed = Stage(draw), draw.pace * draw.uniform(0, 5)
    ground(stage, 60 * draw.size)
    pivots = figure(draw, stage, 3.5 * draw.size * Y, -speed * Y, draw.direction() * draw.random() / draw.beat)
    motion = trial.run(stage, draw.duration(15 * draw.beat))
    weight = G * sum(body.mass for body in stage.bodies)
    gains_no_energy(trial, motion, weight * 3.5 * draw.size + weight / G * speed**2 / 2)
    holds_together(draw, trial, motion, pivots)
    heights = np.array([track.at[:, 1] for track in motion.tracks.values()])
    trial.at_most("depth of a centre", 0.12 * draw.size - heights.min(axis=0), 0.05 * draw.size)
