"""Rigid bodies that slide and roll."""

from __future__ import annotations

import math

import numpy as np

from sweeps import solids
from sweeps.draw import CONTACT_RATIO, FASTEST, FLAT, ROUND, Draw
from sweeps.grounds import ground, surface
from sweeps.laws import family
from sweeps.maths import IDENTITY, Array, G, X, Y, Z, about, length, swing, vector
from sweeps.motion import Track
from sweeps.solids import Solid
from sweeps.stage import Stage
from sweeps.trial import SHARE, Trial

AXLE_ALONG_Z = about(X, math.pi / 2)


def stays_down(trial: Trial, track: Track) -> None:
    solid = track.body.solid
    trial.at_most("depth in the ground", -track.bottom, SHARE * solid.thickness)
    trial.at_most("rise", track.at[:, 1] - track.at[0, 1], SHARE * solid.size)


def slide_solid(draw: Draw, trial: Trial, solid: Solid) -> None:
    friction = draw.uniform(0.05, min(0.8, 0.6 * solid.footing / solid.below))
    slope = draw.choice([0, math.atan(friction * draw.uniform(0, 0.7)), math.atan(friction * draw.uniform(1.5, 3))])
    speed, gain = draw.pace * draw.uniform(0.5, 3), G * (math.sin(slope) - friction * math.cos(slope))
    duration = draw.duration(draw.beat * draw.uniform(2, 4))

    def travel(times: Array | float) -> Array:
        moving = np.minimum(times, speed / -gain if gain < 0 else math.inf)
        return np.asarray(speed * moving + gain * moving**2 / 2)

    way = float(travel(duration))
    stage = Stage(draw, slope=slope)
    ground(stage, 0.6 * way + 2 * draw.size, friction=friction)
    start = vector(-way / 2, solid.below, draw.size * draw.uniform(-0.5, 0.5))
    body = stage.body(
        solid, start, about(Y, draw.choice([0, draw.uniform(0, 7)])), velocity=speed * X, friction=friction
    )
    motion = trial.run(stage, duration)
    trial.near("way", motion[body].at - start, np.outer(travel(motion.times), X), draw.size)
    stays_down(trial, motion[body])


@family("size", "step-rate", "resolution")
def slide(draw: Draw, trial: Trial) -> None:
    """A flat body slides on a slope, and gains g (sin θ - μ cos θ) until it stops."""
    slide_solid(draw, trial, draw.solid(*FLAT))


@family("resolution")
def slide_in_parts(draw: Draw, trial: Trial) -> None:
    """A box slides the same if it is a compound of many, or the hull of a fine mesh."""
    sides = draw.size, draw.size * draw.uniform(0.2, 0.6), draw.size * draw.uniform(0.6, 1)
    if draw.pick("shape", "compound", "fine hull") == "compound":
        solid = solids.diced(*sides, draw.randint(2, 4))
    else:
        solid, steps = solids.box(*sides), np.linspace(-0.5, 0.5, round(math.sqrt(draw.spread(50, 5000) / 6)) + 1)
        grid = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
        solid.shape, solid.meshes = solids.mesh_shape(grid[np.abs(grid).max(axis=1) == 0.5] * sides, "hull")
    slide_solid(draw, trial, solid)


@family("size", "step-rate", "resolution")
def roll(draw: Draw, trial: Trial) -> None:
    """A round body rolls down a slope, and gains g sin θ / (1 + I / m r²)."""
    solid, slope = draw.solid(*ROUND), draw.uniform(0.05, 0.5)
    radius = float(solid.extent(X))
    gain = G * math.sin(slope) / (1 + solid.gyration[1, 1] / radius**2)
    duration = draw.duration(draw.beat * draw.uniform(3, 6))
    way = gain * duration**2 / 2
    stage = Stage(draw, slope=slope)
    ground(stage, 0.6 * way + 2 * draw.size)
    body = stage.body(solid, vector(-way / 2, radius, draw.size * draw.uniform(-0.5, 0.5)), AXLE_ALONG_Z)
    motion = trial.run(stage, duration)
    track = motion[body]
    trial.near("way", track.at - body.at, np.outer(gain * motion.times**2 / 2, X), draw.size)
    trial.near("spin", track.spin, np.outer(gain * motion.times / radius, -Z))
    stays_down(trial, track)


@family("speed", "resolution")
def roll_on(draw: Draw, trial: Trial) -> None:
    """A round body that rolls on level ground keeps its speed, however fast."""
    solid = draw.solid(*ROUND)
    radius = float(solid.extent(X))
    spin = draw.spin(radius) if draw.law == "speed" else min(FASTEST, draw.pace * draw.uniform(0.5, 3) / radius)
    duration = draw.duration(draw.uniform(10, 30) / spin)
    way = spin * radius * duration
    stage = Stage(draw)
    ground(stage, 0.6 * way + 2 * draw.size)
    start = vector(-way / 2, radius, draw.size * draw.uniform(-0.5, 0.5))
    body = stage.body(solid, start, AXLE_ALONG_Z, velocity=spin * radius * X, spin=-spin * Z)
    track = trial.run(stage, duration)[body]
    trial.near("velocity", track.velocity, body.velocity[None])
    stays_down(trial, track)


@family("size", "step-rate")
def skid(draw: Draw, trial: Trial) -> None:
    """A round body that is thrown without spin skids, until it rolls at v / (1 + I / m r²)."""
    solid, friction, speed = draw.solid(*ROUND), draw.uniform(0.2, 0.8), draw.pace * draw.uniform(0.5, 3)
    radius = float(solid.extent(X))
    rolling = speed / (1 + solid.gyration[1, 1] / radius**2)
    duration = draw.duration(1.5 * (speed - rolling) / (friction * G))
    stage = Stage(draw)
    ground(stage, speed * duration + 2 * draw.size, friction=friction)
    body = stage.body(solid, radius * Y, AXLE_ALONG_Z, velocity=speed * X, friction=friction)
    motion = trial.run(stage, duration)
    trial.near("velocity", motion[body].velocity, np.outer(np.maximum(rolling, speed - friction * G * motion.times), X))
    stays_down(trial, motion[body])


@family("resolution")
def trough(draw: Draw, trial: Trial) -> None:
    """A ball rolls across a round trough of many triangles, as a pendulum of 7/5 its arm."""
    radius, arm, start = draw.size / 2, draw.size * draw.uniform(2, 6), draw.uniform(0.2, 0.5)
    # Each crease takes its angle squared of the energy, so under 2% goes in all.
    angles, across = np.meshgrid(
        np.linspace(-0.7, 0.7, round(draw.spread(100, 600))),
        np.linspace(-1, 1, round(draw.spread(2, 12))) * draw.size,
        indexing="ij",
    )
    draw.notes["points"] = angles.size
    stage = Stage(draw)
    surface(stage, np.stack([(arm + radius) * np.sin(angles), -(arm + radius) * np.cos(angles), across], axis=-1))
    ball = stage.body(solids.sphere(radius), about(Z, start) @ (-arm * Y) + 0.1 * draw.size * Z)
    frequency = math.sqrt(G / (1.4 * arm))
    motion = trial.run(stage, draw.duration(math.pi / frequency))
    right = about(Z, swing(frequency, start, motion.times) - start) @ ball.at
    trial.near("way", motion[ball].at - ball.at, right - ball.at, draw.size)


@family("size", "step-rate")
def turntable(draw: Draw, trial: Trial) -> None:
    """A body that needs under half of its friction to go round with a turntable stays where it is on it."""
    solid, arm = draw.solid(*FLAT), draw.size * draw.uniform(1, 4)
    spin = math.sqrt(G * min(0.5, solid.footing / solid.below) * draw.uniform(0.1, 0.4) / arm)
    duration = draw.duration(draw.uniform(3, 6) / spin)
    stage = Stage(draw)
    stage.axes = IDENTITY
    keys = [{"time": time, "value": {"degrees": [0, math.degrees(spin * time), 0]}} for time in (0, 2 * duration)]
    table = solids.cylinder(arm + 2 * draw.size, draw.size)
    stage.fixture("table", table, -draw.size / 2 * Y, mode="animated", keys={"rotation": keys})
    body = stage.body(solid, arm * X + solid.below * Y, velocity=-spin * arm * Z, spin=spin * Y)
    motion = trial.run(stage, duration)
    trial.near("radius", length(motion[body].at[:, ::2]), arm)
    trial.near("position", motion[body].at, about(Y, spin * motion.times) @ body.at, arm * spin * duration)


@family("mass")
def push(draw: Draw, trial: Trial) -> None:
    """A force on a light box drives a heavy one before it, on ice, at F / (m + M)."""
    light, heavy = draw.solid("box"), solids.box(draw.size, draw.size, draw.size)
    mass = draw.density * light.volume
    load, gain = mass * draw.ratio(CONTACT_RATIO), G * draw.uniform(0.05, 0.3)
    duration = draw.duration(4 * draw.beat)
    stage = Stage(draw)
    ground(stage, gain * duration**2 + 3 * draw.size, friction=0)
    pusher = stage.body(light, vector(-draw.size / 2, light.below, 0), force=stage.vector((mass + load) * gain * X))
    pushed = stage.body(heavy, vector(draw.size / 2, heavy.below, 0), mass=load)
    motion = trial.run(stage, duration)
    for body in (pusher, pushed):
        trial.near(f"way of {body.name}", motion[body].at - body.at, np.outer(gain * motion.times**2 / 2, X), draw.size)
    trial.at_most("overlap", draw.size - (motion[pushed].at - motion[pusher].at)[:, 0], SHARE * light.thickness)


@family("mass")
def pull_from_under(draw: Draw, trial: Trial) -> None:
    """A slippery slab under a heavy load gains F / m, as if the load were not there."""
    slab, load = solids.box(3 * draw.size, draw.size * draw.uniform(0.2, 0.5), 2 * draw.size), draw.solid(*FLAT)
    mass, duration = draw.density * slab.volume, draw.duration(draw.beat * draw.uniform(1, 4))
    gain = 2 * draw.size * draw.uniform(0.4, 0.8) / duration**2
    stage = Stage(draw)
    ground(stage, 4 * draw.size)
    under = stage.body(slab, slab.below * Y, friction=0, force=stage.vector(mass * gain * X))
    stage.body(load, (2 * slab.below + load.below) * Y, mass=mass * draw.ratio(CONTACT_RATIO))
    motion = trial.run(stage, duration)
    trial.near("velocity", motion[under].velocity[:, 0], gain * motion.times)
