"""Rigid bodies that fly and spin fast."""

from __future__ import annotations

import math

import numpy as np

from bench.overlap import matrices
from sweeps import solids
from sweeps.draw import FASTEST, Draw
from sweeps.families.hits import moment
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import IDENTITY, G, X, Y, Z, about, angle_between, integrate, length, vector
from sweeps.motion import Track
from sweeps.stage import Stage
from sweeps.trial import SHARE, Trial

WALL_WIDTH = 40  # sizes


def stays_before(trial: Trial, track: Track, wall: Track | None = None) -> None:
    """It may skid off the wall's edge and then drift past its plane, but only at a shallow angle."""
    at, velocity = track.at[-1], track.velocity[-1]
    if wall:
        at, velocity = (at - wall.at[-1]) @ wall.turn[-1], (velocity - wall.velocity[-1]) @ wall.turn[-1]
    steepness = -velocity[1] / max(float(length(velocity)), 1e-30)
    over_it = np.abs(at[::2]).max() < WALL_WIDTH / 2 * track.body.solid.size
    trial.equal("passed through", bool(at[1] < 0 and (over_it or steepness > 0.2)), False)


@family("speed", "resolution")
def bullet(draw: Draw, trial: Trial) -> None:
    """A tumbling body that is shot at a wall stays on its side of it."""
    solid, speed, when = draw.solid(), draw.speed(), moment(draw)
    stage = Stage(draw, weightless=True)
    if draw.law == "speed" and draw.random() < 0.4:
        plate = solids.box(WALL_WIDTH * draw.size, max(0.001, draw.size / 20), WALL_WIDTH * draw.size)
        stage.fixture("plate", plate, -plate.above * Y)
    else:
        ground(stage, WALL_WIDTH / 2 * draw.size)
    velocity = speed * about(Z, draw.uniform(0, 0.8)) @ -Y
    spin = draw.direction() * draw.choice([0, draw.spin(solid.reach)])
    start = solid.reach * Y - velocity * when
    body = stage.body(solid, start, draw.rotation(), velocity=velocity, spin=spin, bounce=draw.choice([0, 0.5]))
    motion = trial.run(stage, draw.duration(when + 3 * draw.size / speed + 2 / draw.rate))
    stays_before(trial, motion[body])
    trial.at_most("energy", motion.energy() / motion.energy()[0], 1.01)


@family("speed")
def loose_board(draw: Draw, trial: Trial) -> None:
    """A body and a heavy loose board fly at each other, and do not pass."""
    solid, speed, when = draw.solid(), draw.speed(), moment(draw)
    board = solids.box(WALL_WIDTH * draw.size, max(0.001, draw.size * draw.spread(0.04, 1)), WALL_WIDTH * draw.size)
    own = speed * draw.choice([0, draw.random(), 1])
    stage = Stage(draw, weightless=True)
    start = (solid.reach + board.above + speed * when) * Y
    body = stage.body(solid, start, draw.rotation(), velocity=(own - speed) * Y)
    wall = stage.body(board, mass=body.mass * draw.spread(10, 1000), velocity=own * Y)
    motion = trial.run(stage, draw.duration(when + 3 * draw.size / speed + 1 / draw.rate))
    stays_before(trial, motion[body], motion[wall])


@family("speed", "step-rate")
def free_spin(draw: Draw, trial: Trial) -> None:
    """A free body turns as Euler's equations say."""
    solid = draw.solid()
    speed, stage = draw.spin(solid.reach), Stage(draw, weightless=True)
    moments, principal = np.linalg.eigh(solid.gyration)
    principal = principal * np.linalg.det(principal)
    own = speed * draw.choice([draw.direction(), draw.direction(), X, Z])
    body = stage.body(solid, turn=principal.T, spin=own)
    motion = trial.run(stage, draw.duration(draw.uniform(3, 8) / speed, 1))
    a, b, c = moments.tolist()

    def rates(p: float, q: float, r: float, x: float, y: float, z: float, w: float) -> tuple[float, ...]:
        turning = (w * p + y * r - z * q, w * q + z * p - x * r, w * r + x * q - y * p, -x * p - y * q - z * r)
        return ((b - c) * q * r / a, (c - a) * r * p / b, (a - b) * p * q / c, *(each / 2 for each in turning))

    right = matrices(integrate(rates, (*own, 0, 0, 0, 1), motion.times, 0.2 / speed)[:, 3:]) @ body.turn
    trial.at_most(
        "angle from the right pose", angle_between(motion[body].turn, right), SHARE * speed * motion.times[-1]
    )


@family("speed", "phase")
def bat(draw: Draw, trial: Trial) -> None:
    """A turning bat sends a smooth ball off along its normal, at (1 + bounce) times its own speed there."""
    radius, span, share = draw.size / 2, draw.size * draw.uniform(5, 10), draw.uniform(0.6, 1)
    spin = draw.spin(2 * span) if draw.law == "speed" else min(FASTEST, draw.speed() / span)
    half, along, angle = draw.size * draw.uniform(0.1, 0.4), span * draw.uniform(0.75, 0.9), draw.uniform(0.3, 2.5)
    duration = draw.duration((angle + 0.5) / spin)
    stage = Stage(draw, weightless=True)
    stage.axes = IDENTITY
    blade = solids.box(2 * span, 2 * half, 2 * draw.size)
    ball = stage.body(
        solids.sphere(radius), about(Z, angle) @ vector(along, half + radius, 0), friction=0, bounce=share
    )
    if draw.pick("bat", "animated", "motor") == "animated":
        keys = [{"time": time, "value": {"degrees": [0, 0, math.degrees(spin * time)]}} for time in (0, 2 * duration)]
        stage.fixture("bat", blade, 0 * X, mode="animated", keys={"rotation": keys})
    else:
        driven = stage.body(blade, spin=spin * Z)
        stage.joint("hinge", driven, None, driven.at, Z, motor={"speed": spin})
    motion = trial.run(stage, duration)
    trial.near("velocity", motion[ball].velocity[-1:], [(1 + share) * spin * along * about(Z, angle) @ Y])


@family("speed", "size")
def gyroscope(draw: Draw, trial: Trial) -> None:
    """A wheel on a level axle, held at one end, precesses at m g l / I ω."""
    wheel, arm = draw.solid("cylinder", "coin", "wheels", "sphere"), draw.size * draw.uniform(0.3, 1)
    spin = min(FASTEST, draw.uniform(8, 30) / draw.beat)
    precession = G * arm / (wheel.gyration[1, 1] * spin)
    stage = Stage(draw)
    turning = spin * X + precession * Y
    body = stage.body(wheel, arm * X, solids.LYING, velocity=-precession * arm * Z, spin=turning)
    stage.joint("ball", body, None, 0 * X)
    duration = draw.duration(min(1.5 / precession, 100 / spin))
    motion = trial.run(stage, duration)
    right = about(Y, precession * motion.times) @ body.at
    trial.near("position", motion[body].at, right, max(draw.size, arm * precession * duration))


@family("speed")
def whirl(draw: Draw, trial: Trial) -> None:
    """A body that whirls round a hinge keeps its radius and its speed."""
    solid, arm = draw.solid(), draw.size * draw.choice([0, draw.uniform(0.2, 3)])
    spin, stage = draw.spin(arm + solid.reach), Stage(draw, weightless=True)
    body = stage.body(solid, arm * X, draw.rotation(), velocity=spin * arm * Y, spin=spin * Z)
    stage.joint("hinge", body, None, 0 * X, Z)
    motion = trial.run(stage, draw.duration(draw.uniform(4, 10) / spin, 1))
    track = motion[body]
    trial.near("gap at the hinge", length(track.carried(0 * X)), 0, draw.size)
    trial.near("spin", track.spin, body.spin[None])
    right = about(Z, spin * motion.times) @ body.turn
    trial.at_most("angle from the right pose", angle_between(track.turn, right), SHARE * spin * motion.times[-1])
