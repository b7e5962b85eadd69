"""Rigid bodies that meet at edges, corners and rims, or that are very unlike in size."""

from __future__ import annotations

import math

import numpy as np

from bench import scenes
from bench.overlap import Solids, greatest_overlap
from sweeps import solids
from sweeps.draw import FASTEST, FLAT, LARGEST, THINNEST, Draw
from sweeps.families.hits import moment
from sweeps.families.resting import settle, stays_put
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import IDENTITY, ZERO, G, X, Y, Z, about, integrate, length, quaternion, vector, with_y_along
from sweeps.stage import Stage
from sweeps.trial import OVERLAP, Trial


@family("phase", "speed")
def corner_hit(draw: Draw, trial: Trial) -> None:
    """A smooth box lands on a corner, and takes the impulse (1 + e) v / (1/m + (r × n) · I⁻¹ (r × n))."""
    solid, speed, when, share = draw.solid("box", "plate"), draw.speed(), moment(draw), draw.uniform(0.7, 1)
    stage = Stage(draw, weightless=True)
    ground(stage, 10 * draw.size)
    # The corner is nearly under the centre, so that no other follows it.
    corner = solid.parts[0].points[0]
    down = corner / length(corner) + 0.03 * draw.direction() * solid.thickness / draw.size
    turn = with_y_along(-down / length(down)).T
    arm = turn @ corner
    body = stage.body(solid, (speed * when - arm[1]) * Y, turn, velocity=-speed * Y, friction=0, bounce=share)
    track = trial.run(stage, draw.duration(when + 1 / draw.rate))[body]
    lever = np.cross(arm, Y)
    impulse = (1 + share) * speed / (1 / body.mass + lever @ np.linalg.solve(body.inertia, lever))
    trial.near("velocity", track.velocity[-1:], [(impulse / body.mass - speed) * Y], speed)


@family("phase", "step-rate")
def corner_grip(draw: Draw, trial: Trial) -> None:
    """A box lands on a corner that friction can hold, which takes the impulse -K⁻¹ v, with K = 1/m - [r] I⁻¹ [r]."""
    solid, stage = draw.solid("box", "table"), Stage(draw, weightless=True)
    # It is slow enough that no other corner lands by the next step.
    speed, when = min(FASTEST, draw.size * draw.rate * draw.spread(0.005, 0.05)), moment(draw)
    turn = about(Y, draw.uniform(0, 7)) @ about(X, draw.uniform(0.4, 0.9)) @ about(Z, draw.uniform(0.4, 0.9))
    corners = (np.vstack([part.points for part in solid.parts]) - solid.centre) @ turn.T
    arm, velocity = corners[corners[:, 1].argmin()], speed * about(Z, draw.uniform(0, 0.8)) @ -Y
    skew = np.cross(IDENTITY, arm)
    response = IDENTITY - skew @ np.linalg.solve(turn @ solid.gyration @ turn.T, skew)
    change = -np.linalg.solve(response, velocity)
    friction = draw.notes["friction"] = round(draw.uniform(1.3, 2) * float(length(change[::2])) / change[1] + 0.01, 2)
    ground(stage, 4 * draw.size, friction=friction)
    body = stage.body(solid, -arm[1] * Y - velocity * when, turn, velocity=velocity, friction=friction)
    track = trial.run(stage, draw.duration(when + 1 / draw.rate))[body]
    trial.near("velocity", track.velocity[-1:], [velocity + change], speed)


@family("phase", "speed")
def strike_a_bar(draw: Draw, trial: Trial) -> None:
    """A light smooth ball hits a free bar off centre, and the bar gets the impulse and its moment."""
    width = max(THINNEST, draw.size * draw.spread(0.02, 0.2))
    kind, speed, when = draw.pick("bar", "box", "capsule", "cylinder"), draw.speed(), moment(draw)
    bar = solids.box(width, draw.size, width) if kind == "box" else getattr(solids, kind)(width / 2, draw.size)
    ball, along, share = solids.sphere(draw.size / 2), draw.size * draw.uniform(0.1, 0.4), draw.uniform(0.7, 1)
    stage = Stage(draw, weightless=True)
    struck = stage.body(bar)
    start = vector(-(width + draw.size) / 2 - speed * when, along, 0)
    striker = stage.body(
        ball, start, mass=struck.mass * draw.uniform(0.01, 0.05), velocity=speed * X, friction=0, bounce=share
    )
    track = trial.run(stage, draw.duration(when + 1 / draw.rate))[struck]
    impulse = (1 + share) * speed / (1 / striker.mass + 1 / struck.mass + along**2 / struck.inertia[2, 2])
    trial.near("velocity", track.velocity[-1:], [impulse / struck.mass * X])
    trial.near("spin", track.spin[-1:], [-impulse * along / struck.inertia[2, 2] * Z])


@family("speed")
def crossed_rods(draw: Draw, trial: Trial) -> None:
    """Two thin rods meet crosswise at their middles, and part as two balls would."""
    width, speed, when = max(THINNEST, draw.size * draw.spread(0.005, 0.1)), draw.speed(), moment(draw)
    kinds = [draw.pick("rod", "box", "capsule", "cylinder") for _ in range(2)]
    rods = [
        solids.box(width, draw.size, width) if kind == "box" else getattr(solids, kind)(width / 2, draw.size)
        for kind in kinds
    ]
    stage, share, mass = Stage(draw, weightless=True), draw.uniform(0.2, 1), draw.density * rods[0].volume
    first = stage.body(rods[0], -(width + speed * when) * X, mass=mass, velocity=speed * X, bounce=share)
    second = stage.body(rods[1], ZERO, about(X, draw.uniform(0.3, 2.8)), mass=mass)
    motion = trial.run(stage, draw.duration(when + 1 / draw.rate))
    for body, sign in ((first, -1), (second, 1)):
        trial.near(f"velocity of {body.name}", motion[body].velocity[-1:], [(1 + sign * share) / 2 * speed * X], speed)


@family("size", "step-rate")
def topple(draw: Draw, trial: Trial) -> None:
    """A domino that is tipped past its balance turns about its edge as an inverted pendulum, and ends lying flat."""
    solid = solids.box(draw.size * draw.uniform(0.2, 0.3), draw.size, draw.size / 2)
    half, lean, stage = solid.parts[0].points[-1] * [1, 1, 0], draw.uniform(0.02, 0.1), Stage(draw)
    arm = float(length(half))
    ground(stage, 4 * draw.size, friction=1)
    body = stage.body(solid, about(Z, -lean) @ (arm * Y), about(Z, -lean - math.atan2(half[0], half[1])), friction=1)
    squared = G * arm / (solid.gyration[2, 2] + arm**2)
    motion = trial.run(stage, draw.duration(8 * draw.beat), samples=48)
    leans = integrate(lambda at, rate: (rate, squared * math.sin(at)), (lean, 0), motion.times, draw.beat / 5)[:, 0]
    gripping = np.logical_and.accumulate(leans < 0.8)
    right = about(Z, -leans) @ (arm * Y)
    trial.near("position", np.where(gripping[:, None], motion[body].at, right), right, draw.size)
    trial.near("last height", motion[body].at[-1, 1], half[0], draw.size)


@family("rest")
def groove(draw: Draw, trial: Trial) -> None:
    """A smooth round body lies in a groove between two slabs."""
    solid, slope, stage = draw.solid("sphere", "capsule", "cylinder"), draw.uniform(0.2, 1.1), Stage(draw)
    slab, radius = solids.box(4 * draw.size, draw.size, 4 * draw.size), float(solid.extent(X))
    sides = [(slab, about(Z, angle) @ (-draw.size / 2 * Y), about(Z, angle)) for angle in (-slope, slope)]
    if draw.pick("slabs", "bodies", "parts") == "parts":
        whole = solids.compound(sides)
        stage.fixture("groove", whole, whole.centre)
    else:
        for number, side in enumerate(sides):
            stage.fixture(f"slab{number}", *side)
    body = stage.body(solid, radius / math.cos(slope) * Y, about(X, math.pi / 2), friction=draw.choice([0, 0.5]))
    motion = settle(draw, trial, stage)
    stays_put(draw, trial, motion)
    trial.at_most("depth", (body.at[1] - motion[body].at[-1, 1]) * math.cos(slope), OVERLAP * solid.thickness)


@family("rest")
def bowl(draw: Draw, trial: Trial) -> None:
    """A few dice, coins and pills are dropped into a bowl of triangles, and neither leave it nor overlap."""
    stage, radius, mesh = Stage(draw), 2.5 * draw.size, scenes.bowl(2.5 * draw.size, 6, 16)
    shape, meshes = solids.mesh_shape(np.array(mesh["points"]), "surface", np.array(mesh["faces"]))
    stage.meshes.update(meshes)
    stage.add("bowl", shape=shape, mode="static")
    for place in range(draw.randint(2, 4)):
        at = draw.size * ((1.8 * place - 1.3) * Y + 0.05 * draw.direction())
        solid, mass = draw.solid("box", "coin", "coin", "capsule"), draw.density * draw.size**3 / draw.spread(1, 10)
        stage.body(solid, at, draw.rotation(), mass=mass)
    tracks = trial.run(stage, draw.duration(25 * draw.beat), samples=1).tracks.values()
    poses = np.array([track.at[-1] for track in tracks]), np.array([quaternion(track.turn[-1]) for track in tracks])
    trial.at_most("distance from the bowl's centre", max(length(poses[0])), radius)
    between = greatest_overlap(Solids.of([track.body.solid.shape for track in tracks], *poses))
    trial.at_most("overlap, of the thinner body", between, OVERLAP)


@family("rest")
def crumb(draw: Draw, trial: Trial) -> None:
    """A small body is dropped on a loose block up to 50 m across, far from its middle, and lies on it."""
    solid, width, stage = draw.solid(*FLAT), max(4 * draw.size, draw.spread(1, LARGEST)), Stage(draw)
    block = solids.box(width, width / 5, width)
    ground(stage, width, "plane")
    under = stage.body(block, block.below * Y)
    place = vector(
        draw.uniform(-0.3, 0.3) * width, width / 5 + solid.below + 0.3 * draw.size, draw.uniform(-0.3, 0.3) * width
    )
    body = stage.body(solid, place, about(Y, draw.uniform(0, 7)))
    motion = trial.run(stage, draw.duration(2.5 + 10 * math.sqrt(width / G)), samples=1)
    way = (motion[body].at[-1] - motion[under].at[-1]) @ motion[under].turn[-1]
    trial.within("height over the block", way[1] - block.above, solid.below, OVERLAP * solid.thickness)
    trial.near("way aside", length(way[::2] - place[::2]), 0, draw.size)
    trial.equal("asleep", motion[body].asleep, True)


@family("size", "step-rate")
def lift(draw: Draw, trial: Trial) -> None:
    """A body rides an animated platform that rises and moves aside, more gently than its friction allows."""
    solid, stage, duration = draw.solid(*FLAT), Stage(draw), draw.duration(6 * draw.beat, 6)
    # A smooth key's greatest acceleration is six times its way over the square of its time.
    gain = G * vector(min(0.5, solid.footing / solid.below) * draw.uniform(0, 0.3), draw.uniform(-0.4, 0.4), 0)
    way, platform = gain * duration**2 / 6, solids.box(3 * draw.size, draw.size / 2, 3 * draw.size)
    ends = [(0, -platform.above * Y), (duration, way - platform.above * Y)]
    keys = [{"time": time, "value": stage.point(at), "ease": "smooth"} for time, at in ends]
    stage.fixture("platform", platform, ends[0][1], IDENTITY, mode="animated", keys={"position": keys})
    body = stage.body(solid, solid.below * Y)
    motion = trial.run(stage, duration)
    share = motion.times / duration
    trial.near("way", motion[body].at - body.at, np.outer(3 * share**2 - 2 * share**3, way), draw.size)
