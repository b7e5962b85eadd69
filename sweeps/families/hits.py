"""Hits between rigid bodies, at any moment within a step, and what reports them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sweeps import solids
from sweeps.draw import CONTACT_RATIO, FLAT, Draw
from sweeps.grounds import ground
from sweeps.laws import family
from sweeps.maths import Array, G, X, Y, about, vector
from sweeps.motion import Motion
from sweeps.stage import Body, Stage
from sweeps.trial import SHARE, Trial

# These meet a plane, or a ball on their axis, with no torque.
SQUARE_ON = ("sphere", "sphere", "box", "plate", "cylinder", "coin", "hull", "capsule")


def moment(draw: Draw) -> float:
    """Anywhere within one of the first few steps."""
    return draw.uniform(0.2, 3.2) / draw.rate


def reported_once(draw: Draw, trial: Trial, motion: Motion, kind: str, when: float, until: float = math.inf) -> None:
    """Events are raised in the step in which they happen, or in the one beside it."""
    events = [event for event in motion.raised(kind) if event["time"] < until]
    trial.equal(f"{kind} events", len(events), 1)
    if events:
        allowed = 1.5 / draw.rate + 0.01 * when
        trial.within(f"time of the {kind} event", events[0]["time"], when + 0.5 / draw.rate, allowed)


def drop(draw: Draw, bounce: float, **parameters: Any) -> tuple[Stage, Body, float]:
    """Gives the time of the fall, which is long enough for the first rebound to last three steps."""
    solid = draw.solid("table", *SQUARE_ON)
    fall = max(draw.beat * draw.uniform(1.5, 4), 1.5 / draw.rate / (bounce or 1)) + draw.random() / draw.rate
    stage = Stage(draw)
    ground(stage, 3 * draw.size)
    start = vector(draw.size * draw.uniform(-1, 1), solid.below + G * fall**2 / 2, draw.size * draw.uniform(-1, 1))
    return stage, stage.body(solid, start, about(Y, draw.uniform(0, 7)), bounce=bounce, **parameters), fall


@family("size", "step-rate", "phase", "resolution")
def bounce(draw: Draw, trial: Trial) -> None:
    """A body that lands square on leaves the ground at that moment, with its `bounce` of its speed."""
    share = draw.uniform(0.3, 1)
    stage, body, fall = drop(draw, share)
    motion = trial.run(stage, math.floor(fall * (1 + 1.7 * share) * draw.rate) / draw.rate)
    after = motion.times - fall
    right = np.where(after < 0, G * (fall**2 - motion.times**2) / 2, share * G * fall * after - G * after**2 / 2)
    trial.near("height", motion[body].at[:, 1] - body.solid.below, right, draw.size)
    trial.near("last velocity", motion[body].velocity[-1:], [(share * fall - after[-1]) * G * Y], G * fall)


@family("phase")
def contact_event(draw: Draw, trial: Trial) -> None:
    """A body that lands raises one `contact`, with the speed of its fall."""
    share = draw.choice([0, draw.uniform(0.3, 0.9)])
    stage, _, fall = drop(draw, share, report_contacts=True)
    motion = trial.run(stage, draw.duration(fall + 1 / draw.rate))
    reported_once(draw, trial, motion, "contact", fall)
    for event in motion.raised("contact")[:1]:
        trial.near("the event's speed", event["speed"], G * fall)


def head_on(draw: Draw, trial: Trial, *, waiting: bool) -> None:
    solid, ball = draw.solid(*SQUARE_ON), solids.sphere(draw.size * draw.uniform(0.5, 1))
    speed, share, when = draw.speed(), draw.choice([0, 1, draw.random()]), moment(draw)
    mass = draw.density * solid.volume
    other = mass * draw.ratio(CONTACT_RATIO) ** draw.choice([-1, 1])
    # A body that stays pressed on a ball rolls off it in the end, so these must part.
    share = share if solid.shape["type"] == "sphere" else max(share, 0.2)
    stage = Stage(draw, weightless=True)
    first = stage.body(solid, (solid.below + ball.above + speed * when) * Y, velocity=-speed * Y, bounce=share)
    trigger: dict[str, Any] = {"trigger": "collision"} if waiting else {}
    second = stage.body(ball, mass=other, bounce=share, **trigger)
    motion = trial.run(stage, draw.duration(when + 1 / draw.rate))
    change = (1 + share) * speed / (mass + other)
    after = motion.times[-1] - when
    for body, right in ((first, change * other - speed), (second, -change * mass)):
        scale = speed if body is first else 0
        trial.near(f"velocity of {body.name}", motion[body].velocity[-1:], [right * Y], scale)
        end = body.at + body.velocity * when + right * after * Y
        trial.within(f"position of {body.name}", motion[body].at[-1:], [end], SHARE * max(draw.size, speed * after))
    if waiting:
        motion.events = [event for event in motion.events if event["object"] == second.name]
        reported_once(draw, trial, motion, "trigger", when)


@family("size", "step-rate", "phase", "mass", "speed")
def collide(draw: Draw, trial: Trial) -> None:
    """A body hits a free ball head on, and they part as Newton's rule says."""
    head_on(draw, trial, waiting=False)


@family("phase")
def trigger(draw: Draw, trial: Trial) -> None:
    """A ball that waits for a collision takes it as a free one would."""
    head_on(draw, trial, waiting=True)


@family("phase", "speed")
def glance(draw: Draw, trial: Trial) -> None:
    """A smooth ball hits another off centre and sends it along the line of their centres, or just misses it."""
    ball, speed, share, when = solids.sphere(draw.size / 2), draw.speed(), draw.random(), moment(draw)
    aside = draw.choice([draw.uniform(0.1, 0.9), draw.uniform(0.1, 0.9), draw.uniform(1.05, 1.5)])
    normal = vector(math.sqrt(max(0, 1 - aside**2)), aside, 0)
    stage = Stage(draw, weightless=True)
    first = stage.body(ball, -draw.size * normal - speed * when * X, velocity=speed * X, friction=0, bounce=share)
    second = stage.body(ball)
    motion = trial.run(stage, draw.duration(when + 1 / draw.rate))
    given: Array = (1 + share) / 2 * speed * normal[0] * normal
    trial.near("velocity of the striker", motion[first].velocity[-1:], [speed * X - given], speed)
    trial.near("velocity of the struck", motion[second].velocity[-1:], [given], speed)


@family("phase", "size")
def cradle(draw: Draw, trial: Trial) -> None:
    """A hit passes along a row of touching elastic balls, and only the last moves on."""
    ball, speed, when = solids.sphere(draw.size / 2), draw.speed(), moment(draw)
    stage = Stage(draw, weightless=True)
    stage.body(ball, -(draw.size + speed * when) * X, velocity=speed * X, bounce=1)
    for place in range(draw.randint(2, 5)):
        stage.body(ball, place * draw.size * X, bounce=1)
    motion = trial.run(stage, draw.duration(when + 1 / draw.rate))
    right = [0] * (len(stage.bodies) - 1) + [speed]
    trial.near("speeds", [[motion[body].velocity[-1, 0] for body in stage.bodies]], [right])


@family("phase", "speed")
def sensor(draw: Draw, trial: Trial) -> None:
    """A body raises one `enter` and one `leave` in a thin ghost, and none if a wall before the ghost stops it."""
    solid, speed, when = draw.solid("sphere", *FLAT), draw.speed(), moment(draw)
    walled, depth = draw.pick("wall", "none", "before it") != "none", draw.size * draw.uniform(0.2, 1)
    stage = Stage(draw, weightless=True)
    pane = solids.box(6 * draw.size, depth, 6 * draw.size)
    stage.fixture("sensor", pane, -depth / 2 * Y, mode="ghost")
    if walled:
        stage.fixture("wall", pane, 0.7 * depth * Y)
    stage.body(solid, (solid.below + speed * when + 1.2 * depth * walled) * Y, velocity=-speed * Y)
    leaves = when + (depth + solid.below + solid.above) / speed
    motion = trial.run(stage, draw.duration(leaves + 2 / draw.rate), samples=1)
    if walled:
        trial.equal("enter events", len(motion.raised("enter")), 0)
    else:
        reported_once(draw, trial, motion, "enter", when)
        reported_once(draw, trial, motion, "leave", leaves)


@family("phase", "step-rate")
def break_joint(draw: Draw, trial: Trial) -> None:
    """A blow breaks a joint if its impulse, spread over 1/60 s, is more than the `break_force`."""
    ball, speed, when = solids.sphere(draw.size / 2), draw.speed(), moment(draw)
    breaks = draw.pick("joint", "weak", "strong") == "weak"
    stage = Stage(draw, weightless=True)
    striker = stage.body(ball, -(draw.size + speed * when) * X, velocity=speed * X)
    held = stage.body(ball)
    force = striker.mass * speed * 60 * (draw.uniform(0.3, 0.7) if breaks else draw.uniform(1.4, 3))
    stage.joint(draw.pick("kind", "fixed", "ball", "hinge", "slider"), held, None, held.at, break_force=force)
    motion = trial.run(stage, draw.duration(when + 0.05), samples=1)
    trial.equal("break events", len(motion.raised("break")), int(breaks))
