"""Rigid bodies that cross the seams between flush bodies."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sweeps import solids
from sweeps.draw import FLAT, ROUND, Draw
from sweeps.families.sliding import AXLE_ALONG_Z, stays_down
from sweeps.grounds import ground, surface
from sweeps.laws import family
from sweeps.maths import G, X, Y, Z, about, vector
from sweeps.stage import Stage
from sweeps.trial import Trial


def planks(draw: Draw, stage: Stage, way: float, friction: float) -> None:
    """A road along X, of planks that are narrower or wider than what crosses them. One seam lies at the start."""
    kind = draw.pick("planks", "static", "waiting", "loose", "meshes", "mixed")
    width, depth = max(way / 8, draw.size * draw.spread(0.3, 3)), draw.size * draw.uniform(0.2, 0.5)
    plank, front = solids.box(width, depth, 4 * draw.size), draw.size / 2
    if kind == "loose":
        stage.fixture("bed", solids.box(4 * way + 8 * width, depth, 6 * draw.size), -1.5 * depth * Y, friction=10)
    for place in range(-math.ceil(1.5 * draw.size / width), math.ceil((way + draw.size) / width)):
        name, at = f"plank{place}", vector(front + (place + 0.5) * width, -depth / 2, 0)
        if kind == "meshes" or (kind == "mixed" and place % 2):
            x, z = np.meshgrid(at[0] + width * np.array([-0.5, 0.5]), draw.size * np.array([-2, 2]), indexing="ij")
            surface(stage, np.stack([x, 0 * x, z], axis=-1), name, friction=friction)
        elif kind == "loose":
            stage.fixture(name, plank, at, mode="dynamic", density=5 * draw.density, friction=friction)
        else:
            waits: dict[str, Any] = {"mode": "dynamic", "trigger": "command"} if kind == "waiting" else {}
            stage.fixture(name, plank, at, friction=friction, **waits)


@family("resolution")
def slide_over_planks(draw: Draw, trial: Trial) -> None:
    """A flat body slides down a road of planks, from rest or at speed, as it would down one slab."""
    solid, speed = draw.solid(*FLAT), draw.pace * draw.choice([0, draw.spread(0.3, 5)])
    friction = draw.uniform(0.02, 0.1)
    slope, duration = math.atan(2 * friction), draw.duration(4 * draw.beat)
    gain = G * (math.sin(slope) - friction * math.cos(slope))
    stage = Stage(draw, slope=slope)
    planks(draw, stage, speed * duration + gain * duration**2, friction)
    turn = about(Y, draw.choice([0, draw.uniform(0, 7)]))
    body = stage.body(solid, solid.below * Y, turn, velocity=speed * X, friction=friction)
    motion = trial.run(stage, duration)
    right = speed * motion.times + gain * motion.times**2 / 2
    trial.near("way", motion[body].at - body.at, np.outer(right, X), draw.size)
    stays_down(trial, motion[body])


@family("resolution")
def roll_over_planks(draw: Draw, trial: Trial) -> None:
    """A round body keeps its speed along a road of planks."""
    solid, speed, stage = draw.solid(*ROUND), draw.pace * draw.spread(0.3, 3), Stage(draw)
    radius, duration = float(solid.extent(X)), draw.duration(4 * draw.size / speed)
    planks(draw, stage, speed * duration, 0.5)
    body = stage.body(solid, radius * Y, AXLE_ALONG_Z, velocity=speed * X, spin=-speed / radius * Z)
    track = trial.run(stage, duration)[body]
    trial.near("velocity", track.velocity, body.velocity[None])
    stays_down(trial, track)


@family("resolution")
def skip(draw: Draw, trial: Trial) -> None:
    """A smooth body that lands at a slant on divided ground keeps its speed along it."""
    solid, speed = draw.solid("sphere", "box", "hull", "cylinder"), draw.pace * draw.spread(1, 10)
    slant, when = draw.uniform(0.1, 1), draw.uniform(0.2, 1.2) / draw.rate
    stage, duration = Stage(draw, weightless=True), draw.duration(when + draw.size / speed)
    ground(stage, speed * duration + 3 * draw.size)
    velocity = speed * about(Y, draw.choice([0, draw.uniform(0, 7)])) @ vector(math.cos(slant), -math.sin(slant), 0)
    landing = vector(draw.choice([0, draw.uniform(-1, 1)]) * draw.size, solid.below, 0)
    body = stage.body(solid, landing - velocity * when, velocity=velocity, friction=0)
    trial.near("last velocity", trial.run(stage, duration)[body].velocity[-1:], [velocity * [1, 0, 1]], speed)


@family("resolution")
def kerb(draw: Draw, trial: Trial) -> None:
    """A tile that stands out of the floor by more than shows is still an edge, and stops a smooth slab."""
    slab, speed = solids.box(draw.size, draw.size / 5, draw.size), draw.pace * draw.spread(0.05, 0.3)
    stage, rise = Stage(draw), slab.thickness * draw.uniform(0.05, 0.5)
    tile = solids.box(4 * draw.size, draw.size, 4 * draw.size)
    stage.fixture("low", tile, vector(-2 * draw.size, -draw.size / 2, 0))
    stage.fixture("high", tile, vector(2 * draw.size, rise - draw.size / 2, 0))
    body = stage.body(slab, vector(-0.7 * draw.size, slab.below, 0), velocity=speed * X, friction=0)
    motion = trial.run(stage, draw.duration(0.5 * draw.size / speed))
    trial.at_most("way past the kerb", motion[body].at[:, 0] + draw.size / 2, 0.02 * draw.size)
