"""Rigid bodies that should lie still, and fall asleep."""

from __future__ import annotations

import math

import numpy as np

from bench.overlap import Solids, greatest_overlap
from sweeps import solids
from sweeps.draw import CONTACT_RATIO, FLAT, Draw
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import G, X, Y, Z, about, length, quaternion, vector
from sweeps.motion import Motion
from sweeps.stage import Stage
from sweeps.trial import OVERLAP, Trial

SLEEP_TIME = 2  # s


def settle(draw: Draw, trial: Trial, stage: Stage, beats: float = 6) -> Motion:
    motion = trial.run(stage, draw.duration(SLEEP_TIME + 0.5 + beats * draw.beat), samples=8)
    trial.equal("bodies awake", sum(not track.asleep for track in motion.tracks.values()), 0)
    return motion


def stays_put(draw: Draw, trial: Trial, motion: Motion) -> None:
    ways = np.max([length(track.at - track.at[0]) for track in motion.tracks.values()], axis=0)
    trial.near("farthest way", ways, 0, draw.size)


def layers_stay_apart(trial: Trial, motion: Motion) -> None:
    """For bodies that lie level on each other, from the ground up."""
    top, thickness, shares = 0.0, math.inf, []
    for track in motion.tracks.values():
        solid = track.body.solid
        shares.append((top - track.at[-1, 1] + solid.below) / min(thickness, solid.thickness))
        top, thickness = track.at[-1, 1] + solid.above, solid.thickness
    trial.at_most("overlap, of the thinner body", max(shares), OVERLAP)


@family("rest", "resolution")
def lie(draw: Draw, trial: Trial) -> None:
    """A body lies on a slope that its friction holds it on."""
    solid = draw.solid(*FLAT)
    stage = Stage(draw, slope=math.atan(draw.choice([0, 0.8 * draw.random()]) * min(0.5, solid.footing / solid.below)))
    ground(stage, 2 * draw.size)
    stage.body(solid, solid.below * Y, about(Y, draw.uniform(0, 7)))
    motion = settle(draw, trial, stage)
    stays_put(draw, trial, motion)
    layers_stay_apart(trial, motion)


@family("rest", "size", "step-rate")
def stack(draw: Draw, trial: Trial) -> None:
    """A stack of up to ten, each a little askew, stands."""
    solid, stage = draw.solid("box", "plate", "cylinder", "coin", "hull"), Stage(draw)
    ground(stage, 2 * draw.size)
    draw.notes["count"] = count = draw.randint(2, 10)
    askew = draw.choice([0, 0.1]) * solid.footing
    for place in range(count):
        aside = askew * vector(draw.uniform(-1, 1), 0, draw.uniform(-1, 1))
        height = solid.below + place * (solid.below + solid.above)
        stage.body(solid, aside + height * Y, about(Y, draw.uniform(-1, 1) if askew else 0))
    motion = settle(draw, trial, stage, 20)
    stays_put(draw, trial, motion)
    layers_stay_apart(trial, motion)


@family("mass")
def heavy_on_light(draw: Draw, trial: Trial) -> None:
    """One or two light bodies hold up a heavy one, and the ground bears the weight of all."""
    stage, height = Stage(draw), 0.0
    ground(stage, 2 * draw.size)
    light, ratio = draw.solid("box", "plate", "cylinder", "coin", "hull"), draw.ratio(CONTACT_RATIO)
    layers = [(light, 1.0)] * draw.randint(1, 2) + [(draw.solid("box", "cylinder", "hull"), ratio)]
    for solid, share in layers:
        mass = share * draw.density * light.volume
        stage.body(solid, (height + solid.below) * Y, about(Y, draw.uniform(0, 7)), mass=mass)
        height += solid.below + solid.above
    motion = trial.run(stage, draw.duration(10 * draw.beat, 20))
    stays_put(draw, trial, motion)
    layers_stay_apart(trial, motion)
    load = sum(contact["force"] for contact in trial.scene["ground"].contacts())
    trial.near("load on the ground", load, G * sum(body.mass for body in stage.bodies))


@family("rest")
def overhang(draw: Draw, trial: Trial) -> None:
    """Bricks that lean out by up to 90% of the harmonic limit stand."""
    brick = solids.box(draw.size, draw.size * draw.uniform(0.2, 0.4), draw.size / 2)
    count, share, stage = draw.randint(2, 6), draw.uniform(0.5, 0.9), Stage(draw)
    draw.notes.update(count=count, share=round(share, 2))
    ground(stage, 3 * draw.size)
    out = 0.0
    for place in range(count):
        stage.body(brick, vector(out, (2 * place + 1) * brick.below, 0))
        out += share * draw.size / (2 * max(1, count - 1 - place))
    motion = settle(draw, trial, stage, 20)
    stays_put(draw, trial, motion)
    layers_stay_apart(trial, motion)


@family("rest")
def ladder(draw: Draw, trial: Trial) -> None:
    """A plank leans on a wall, at an angle that needs at most 70% of the ground's friction."""
    plank = solids.box(max(0.001, draw.size / 20), draw.size, draw.size / 3)
    turn, stage = about(Z, -math.atan(draw.uniform(0.35, 0.7))), Stage(draw)
    ground(stage, 2 * draw.size)
    stage.fixture("wall", solids.box(draw.size, 2 * draw.size, draw.size), vector(draw.size / 2, draw.size, 0))
    body = stage.body(plank, vector(-float(plank.extent(X @ turn)), float(plank.extent(-Y @ turn)), 0), turn)
    motion = settle(draw, trial, stage)
    stays_put(draw, trial, motion)
    trial.at_most("depth in the ground", -motion[body].bottom[-1], OVERLAP * plank.thickness)


@family("rest", "size")
def land(draw: Draw, trial: Trial) -> None:
    """A body with flat sides is dropped at any angle, and comes to rest on the ground."""
    solid, stage = draw.solid("box", "plate", "table", "hammer"), Stage(draw)
    ground(stage, 12 * draw.size)
    body = stage.body(solid, (solid.reach + draw.size * draw.uniform(0, 2)) * Y, draw.rotation())
    motion = settle(draw, trial, stage, 40)
    trial.within("height of its lowest point", motion[body].bottom[-1], 0, OVERLAP * solid.thickness)


@family("rest")
def heap(draw: Draw, trial: Trial) -> None:
    """Boxes that are dropped on each other in a pit come to rest, and do not overlap."""
    stage, half = Stage(draw), 1.1 * draw.size
    ground(stage, 3 * draw.size)
    for side in range(4):
        turn, wall = about(Y, side * math.pi / 2), solids.box(draw.size, 12 * draw.size, 5 * draw.size)
        stage.fixture(f"wall{side}", wall, turn @ vector(half + draw.size / 2, 6 * draw.size, 0), turn)
    for place in range(draw.randint(3, 5)):
        stage.body(draw.solid("box"), draw.size * ((1 + 1.8 * place) * Y + 0.1 * draw.direction()), draw.rotation())
    tracks = settle(draw, trial, stage, 40).tracks.values()
    poses = np.array([track.at[-1] for track in tracks]), np.array([quaternion(track.turn[-1]) for track in tracks])
    between = greatest_overlap(Solids.of([track.body.solid.shape for track in tracks], *poses))
    sunk = max(-track.bottom[-1] / track.body.solid.thickness for track in tracks)
    trial.at_most("overlap, of the thinner body", max(between, sunk), OVERLAP)


@family("rest", "mass")
def parked(draw: Draw, trial: Trial) -> None:
    """A cart with braked wheels stands on a slope."""
    stage, radius = Stage(draw, slope=draw.uniform(0, 0.3)), draw.size / 2
    ground(stage, 5 * draw.size)
    wheel = solids.cylinder(radius, radius) if draw.random() < 0.7 else solids.sphere(radius)
    mass = draw.density * wheel.volume * draw.ratio(CONTACT_RATIO)
    cart = stage.body(solids.box(4 * draw.size, radius, 2 * draw.size), 1.2 * radius * Y, mass=mass)
    for x, z in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        body = stage.body(wheel, vector(3 * x, 1, 3 * z) * radius, about(X, math.pi / 2))
        stage.joint("hinge", body, cart, body.at, Z, motor={"speed": 0})
    motion = settle(draw, trial, stage, 10)
    stays_put(draw, trial, motion)
    depths = [-motion[body].bottom[-1] for body in stage.bodies[1:]]
    trial.at_most("depth in the ground", max(depths), OVERLAP * wheel.thickness)
