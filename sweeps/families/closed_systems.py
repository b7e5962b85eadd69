"""Rigid bodies that keep their momentum and gain no energy, however chaotic their motion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sweeps.draw import Draw
from sweeps.families.hits import moment
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import Array, G, X, Y, Z, about, length, unit
from sweeps.motion import Motion
from sweeps.stage import Body, Stage
from sweeps.trial import CONSERVED, Trial


def keeps_momenta(trial: Trial, motion: Motion) -> None:
    """To a share of the sum of the bodies' own, as seen from their centre of mass, since the total may be nothing."""
    tracks = list(motion.tracks.values())
    masses = np.array([track.body.mass for track in tracks])[:, None, None]
    at, velocity = np.array([track.at for track in tracks]), np.array([track.velocity for track in tracks])
    momenta = masses * velocity
    arms = at - (masses * at).sum(0) / masses.sum()
    own = masses * (velocity - momenta.sum(0) / masses.sum())
    spins = np.array([track.spin_momentum for track in tracks])
    if length(momenta).max() > 0:
        trial.near("momentum", momenta.sum(0), momenta.sum(0)[:1], length(momenta).sum(0).max(), CONSERVED)
    turning = (np.cross(arms, own) + spins).sum(0)
    sizes = np.array([track.body.solid.reach for track in tracks])[:, None]
    scale = (length(np.cross(arms, own)) + length(spins) + sizes * length(own)).sum(0).max()
    trial.near("angular momentum", turning, turning[:1], scale, CONSERVED)


def gains_no_energy(trial: Trial, motion: Motion, scale: float = 0) -> None:
    energy = motion.energy()
    trial.at_most("energy gained", energy - np.minimum.accumulate(energy), CONSERVED * (scale or energy[0]))


@family("conservation")
def tumble_freely(draw: Draw, trial: Trial) -> None:
    """A free body keeps its angular momentum and its energy."""
    solid, stage = draw.solid(), Stage(draw, weightless=True)
    spin = draw.spin(solid.reach)
    stage.body(solid, turn=draw.rotation(), spin=spin * draw.direction())
    motion = trial.run(stage, draw.duration(min(100 / spin, 4), 10))
    keeps_momenta(trial, motion)
    trial.near("energy", motion.energy(), motion.energy()[0], share=CONSERVED)


@family("conservation")
def crash(draw: Draw, trial: Trial) -> None:
    """Two to four tumbling bodies fly into each other."""
    speed, when, stage = draw.speed(), moment(draw), Stage(draw, weightless=True)
    bounce, friction = draw.choice([0, 1, draw.random()]), draw.choice([0, 0.5, 1])
    draw.notes.update(bounce=round(bounce, 2), friction=friction)
    for side in [X, -X, Y, Z][: draw.randint(2, 4)]:
        solid = draw.solid()
        stage.body(
            solid,
            side * (1.6 * draw.size + speed * when) + 0.2 * draw.size * draw.direction(),
            draw.rotation(),
            mass=draw.density * draw.size**3 / draw.spread(1, 30),
            velocity=-speed * side,
            spin=min(300, speed / draw.size) * draw.random() * draw.direction(),
            bounce=bounce,
            friction=friction,
        )
    motion = trial.run(stage, draw.duration(when + 5 * draw.size / speed))
    keeps_momenta(trial, motion)
    gains_no_energy(trial, motion)


def any_joint(draw: Draw, stage: Stage, a: Body, b: Body | None, at: Array) -> None:
    kind = draw.pick("kind", "fixed", "ball", "cone", "hinge", "limited hinge", "brake", "slider", "rod", "rope")
    turn, way = draw.uniform(0.2, 1), draw.size * draw.uniform(0.1, 0.5)
    variants: dict[str, tuple[str, dict[str, Any]]] = {
        "cone": ("ball", {"cone": turn, "twist": [-turn, turn]}),
        "limited hinge": ("hinge", {"limits": [-turn, turn]}),
        "brake": ("hinge", {"motor": {"speed": 0, "max_torque": min(1e14, 0.1 * a.mass * G * draw.size)}}),
        "slider": ("slider", {"limits": [-way, way]}),
    }
    if kind in ("rod", "rope"):
        stage.tie(a, b, at + way * unit(a.at - at), at, **({"max": 1.5 * way} if kind == "rope" else {}))
    else:
        kind, parameters = variants.get(kind, (kind, {}))
        stage.joint(kind, a, b, at, draw.direction(), **parameters)


@family("conservation")
def flail(draw: Draw, trial: Trial) -> None:
    """A line or a ring of bodies on joints of any kind is thrown spinning."""
    count, ring, stage = draw.randint(2, 5), draw.random() < 0.4, Stage(draw, weightless=True)
    spin = draw.direction() * draw.spread(0.5, 3) / draw.beat
    places = [about(Z, 2 * math.pi * place / (count + 0.5)) @ X * draw.size * count / 4 for place in range(count)]
    for at in places:
        mass = draw.density * draw.size**3 / draw.spread(1, 30)
        stage.body(
            draw.solid(), at, draw.rotation(), mass=mass, velocity=np.cross(spin, at), spin=spin, collides_with=[]
        )
    for place in range(0 if ring and count > 2 else 1, count):
        a, b = stage.bodies[place], stage.bodies[place - 1]
        any_joint(draw, stage, a, b, (a.at + b.at) / 2)
    motion = trial.run(stage, draw.duration(6 / float(length(spin))))
    keeps_momenta(trial, motion)
    gains_no_energy(trial, motion)


@family("conservation")
def reaction_wheel(draw: Draw, trial: Trial) -> None:
    """A motor between two free bodies gives them no momentum, and no more energy than its work."""
    stage, axis = Stage(draw, weightless=True), draw.direction()
    first = stage.body(draw.solid(), turn=draw.rotation())
    second = stage.body(draw.solid(), draw.size * draw.random() * X, draw.rotation(), mass=first.mass * draw.ratio(10))
    duration, speed = draw.duration(4 * draw.beat), draw.spread(1, 5) / draw.beat
    torque = min(1e14, float(axis @ first.inertia @ axis) * speed / duration * draw.uniform(1, 3))
    stage.joint("hinge", first, second, second.at / 2, axis, motor={"speed": speed, "max_torque": torque})
    motion = trial.run(stage, duration)
    keeps_momenta(trial, motion)
    trial.at_most("energy", motion.energy(), (1 + CONSERVED) * torque * speed * duration)


@family("conservation")
def dangle(draw: Draw, trial: Trial) -> None:
    """A level line of bodies on joints of any kind falls and swings."""
    stage, count, last = Stage(draw), draw.randint(2, 4), None
    for place in range(count):
        mass = draw.density * draw.size**3 / draw.spread(1, 30)
        body = stage.body(draw.solid(), (place + 0.5) * draw.size * X, draw.rotation(), mass=mass, collides_with=[])
        any_joint(draw, stage, body, last, place * draw.size * X)
        last = body
    motion = trial.run(stage, draw.duration(10 * draw.beat))
    gains_no_energy(trial, motion, G * sum(body.mass * body.at[0] for body in stage.bodies))


@family("conservation")
def clatter(draw: Draw, trial: Trial) -> None:
    """A body rocks, tumbles or bounces on the ground."""
    solid, turn, stage = draw.solid(), draw.rotation(), Stage(draw)
    duration = draw.duration(10 * draw.beat)
    ground(stage, 4 * draw.size + 3 * draw.pace * duration)
    height = float(solid.extent(-Y @ turn)) + draw.size * draw.choice([0, draw.uniform(0, 2)])
    bounce = draw.notes["bounce"] = draw.choice([0, 0, 0.5, 0.9])
    body = stage.body(solid, height * Y, turn, bounce=bounce, friction=draw.choice([0, 0.5, 2]))
    gains_no_energy(trial, trial.run(stage, duration), body.mass * G * max(height, draw.size))


@family("conservation")
def overlap(draw: Draw, trial: Trial) -> None:
    """Bodies that start inside each other keep none of the speed that parts them."""
    stage = Stage(draw, weightless=True)
    for place in range(draw.randint(2, 4)):
        solid = draw.solid("box", "sphere", "capsule", "cylinder", "hull")
        stage.body(solid, draw.size * (0.35 * place * X + 0.1 * draw.direction()), draw.rotation())
    motion = trial.run(stage, draw.duration(6 * draw.beat, 10))
    mass = sum(body.mass for body in stage.bodies)
    trial.at_most("energy at the end", motion.energy()[-1], CONSERVED * mass * G * draw.size / 10)
