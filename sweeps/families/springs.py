"""The springs of joints."""

from __future__ import annotations

import math

import numpy as np

from sweeps.draw import Draw
from sweeps.laws import family
from sweeps.maths import ZERO, G, X, Y, Z, oscillation
from sweeps.stage import Stage
from sweeps.trial import SHARE, Trial

NO_ERROR = 0.005  # of a spring's length
STIFFEST = 1e14  # that a joint takes
ALONG_Y = [{"linear": ["x", "z"], "max": 0}, {"angular": ["x", "y", "z"], "max": 0}]
ABOUT_Y = [{"linear": ["x", "y", "z"], "max": 0}, {"angular": ["x", "z"], "max": 0}]


def ringing(draw: Draw, inertia: float) -> tuple[float, float, float]:
    """A frequency in rad/s, of up to one swing in a step; a damping ratio; and the time of a swing or so."""
    quickest = 2 * math.pi * draw.rate * draw.uniform(0.2, 1)
    frequency = min(draw.spread(0.5, 30) / draw.beat, quickest, math.sqrt(STIFFEST / inertia) / 2)
    damping = draw.choice([0, 0.1, draw.uniform(0, 0.9)])
    draw.notes.update({"rad/s": round(frequency, 1), "damping": round(damping, 2)})
    return frequency, damping, draw.duration(2 * math.pi / frequency, 1)


@family("stiffness", "size", "step-rate")
def spring(draw: Draw, trial: Trial) -> None:
    """Two bodies on a stretched spring ring at √(k / μ), and die away as its damping says."""
    rest, strain, stage = draw.size * draw.uniform(2, 5), draw.uniform(0.1, 0.5), Stage(draw, weightless=True)
    first = stage.body(draw.solid(), rest * (1 + strain) * X, draw.rotation())
    second = stage.body(draw.solid(), turn=draw.rotation(), mass=first.mass * draw.ratio(10))
    reduced = 1 / (1 / first.mass + 1 / second.mass)
    frequency, damping, duration = ringing(draw, reduced)
    settings = {"stiffness": reduced * frequency**2, "damping": damping, "rest_length": rest}
    stage.tie(first, second, first.at, second.at, spring=settings)
    motion = trial.run(stage, duration)
    stretch = (motion[first].at - motion[second].at)[:, 0] - rest
    trial.near("stretch", stretch, rest * strain * oscillation(frequency, damping, motion.times))


@family("stiffness", "mass")
def springs_in_series(draw: Draw, trial: Trial) -> None:
    """A load on a line of springs and light beads stretches each by the weight below it over its stiffness."""
    stage, count, rest = Stage(draw), draw.randint(1, 4), 2 * draw.size
    bead = draw.solid("sphere", "box", "hull")
    masses = [draw.density * bead.volume] * count
    masses[-1] *= draw.ratio(1000)
    last, depth, sag = None, 0.0, 0.0
    for place, mass in enumerate(masses):
        weight = G * sum(masses[place:])
        stretch = max(rest * draw.spread(0.002, 0.3), weight / STIFFEST)
        top, depth, sag = -depth * Y, depth + rest + stretch, sag + stretch
        body = stage.body(bead, -depth * Y, mass=mass, collides_with=[])
        stage.tie(body, last, body.at, top, spring={"stiffness": weight / stretch, "rest_length": rest})
        last = body
    motion = trial.run(stage, draw.duration(8 * draw.beat, 10))
    stretches = -motion[stage.bodies[-1]].at[:, 1] - count * rest
    trial.within("stretch", stretches, sag, max(SHARE * sag, NO_ERROR * rest * count))


@family("stiffness")
def suspension(draw: Draw, trial: Trial) -> None:
    """A body that is let go on a generic joint's drive or soft limit rings about m g / k."""
    stage = Stage(draw)
    body = stage.body(draw.solid(), turn=draw.rotation())
    frequency, damping, duration = ringing(draw, body.mass)
    kind = draw.pick("spring", "force", "acceleration", "limit")
    mass = 1 if kind == "acceleration" else body.mass
    gains = {"stiffness": mass * frequency**2, "damping": 2 * damping * mass * frequency}
    if kind == "limit":
        stage.joint("generic", body, None, ZERO, axis_limits=[*ALONG_Y, {"linear": ["y"], "min": 0, "max": 0, **gains}])
    else:
        stage.joint("generic", body, None, ZERO, axis_limits=ALONG_Y, drives=[{"linear": "y", "mode": kind, **gains}])
    motion = trial.run(stage, duration)
    right = G / frequency**2 * (oscillation(frequency, damping, motion.times) - 1)
    trial.near("height", motion[body].at[:, 1], right, max(G / frequency**2, draw.size * NO_ERROR / SHARE))


@family("stiffness")
def torsion(draw: Draw, trial: Trial) -> None:
    """A body off the axis of an angular drive rings about its target at √(k / I)."""
    stage, arm, target = (
        Stage(draw, weightless=True),
        draw.size * draw.choice([0, 2 * draw.random()]),
        draw.uniform(0.1, 1),
    )
    body = stage.body(draw.solid(), arm * X, draw.rotation())
    inertia = body.inertia[1, 1] + body.mass * arm**2
    frequency, damping, duration = ringing(draw, inertia)
    gains = {"stiffness": inertia * frequency**2, "damping": min(STIFFEST, 2 * damping * inertia * frequency)}
    stage.joint(
        "generic", body, None, ZERO, axis_limits=ABOUT_Y, drives=[{"angular": "y", "position": target, **gains}]
    )
    motion = trial.run(stage, duration)
    side = motion[body].turn @ body.turn.T @ X
    # A generic joint measures the world as seen from the body.
    right = target * (1 - oscillation(frequency, gains["damping"] / (2 * inertia * frequency), motion.times))
    trial.near("angle", np.arctan2(side[:, 2], side[:, 0]), right, target)


@family("stiffness")
def strut(draw: Draw, trial: Trial) -> None:
    """A spring near the hinge of a level lever bears its weight, and gives by the moment over the arm and k."""
    stage, arm = Stage(draw), draw.size * draw.uniform(1, 3)
    body = stage.body(draw.solid(), arm * X, draw.rotation())
    near, rest = arm * draw.uniform(0.2, 1), draw.size * draw.uniform(1, 3)
    force = body.mass * G * arm / near
    stretch = rest * draw.spread(0.005, 0.3)
    stage.joint("hinge", body, None, ZERO, Z)
    settings = {"stiffness": force / stretch, "rest_length": rest}
    stage.tie(body, None, near * X, near * X + (rest + stretch) * Y, spring=settings)
    motion = trial.run(stage, draw.duration(8 * draw.beat, 10))
    stretches = stretch - motion[body].carried(near * X)[:, 1]
    trial.within("stretch", stretches, stretch, max(SHARE * stretch, NO_ERROR * rest))
