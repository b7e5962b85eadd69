"""Rigid bodies on joints of every kind."""

from __future__ import annotations

import math

import numpy as np

from sweeps import solids
from sweeps.draw import JOINT_RATIO, Draw
from sweeps.families.hits import moment
from sweeps.laws import family
from sweeps.maths import ZERO, Array, G, X, Y, Z, about, angle_between, length, parallel_axes, swing, vector
from sweeps.stage import Body, Stage
from sweeps.trial import SHARE, Trial


def inertia_about_z(body: Body) -> float:
    """About the frame's origin."""
    return float((body.inertia + body.mass * parallel_axes(body.at))[2, 2])


@family("size", "step-rate")
def pendulum(draw: Draw, trial: Trial) -> None:
    """A body swings on a hinge, a ball joint, a rod or a rope, as θ'' = -(m g l / I) sin θ."""
    kind, arm = draw.pick("kind", "hinge", "hinge", "ball", "rod", "rope"), draw.size * draw.uniform(0.5, 4)
    start, stage = draw.uniform(0.2, 1.4 if kind == "rope" else 2), Stage(draw)
    at = about(Z, start) @ (-arm * Y)
    body = stage.body(draw.solid("sphere") if kind == "ball" else draw.solid(), at, draw.rotation())
    if kind in ("rod", "rope"):
        stage.tie(body, None, at, ZERO, **({"max": arm} if kind == "rope" else {}))
        frequency = math.sqrt(G / arm)
    else:
        stage.joint(kind, body, None, ZERO, Z)
        frequency = math.sqrt(body.mass * G * arm / inertia_about_z(body))
    motion = trial.run(stage, draw.duration(2 * math.pi / frequency))
    right = about(Z, swing(frequency, start, motion.times) - start) @ at
    trial.near("way", motion[body].at - at, right - at, draw.size)


@family("size", "step-rate")
def slider(draw: Draw, trial: Trial) -> None:
    """A body runs down a sloping slider, against a brake, and stays at the limit."""
    slope, way, braked = (
        draw.uniform(0.3, 1.5),
        draw.size * draw.uniform(1, 5),
        draw.choice([0, draw.uniform(0.1, 0.6)]),
    )
    stage = Stage(draw, slope=slope)
    body = stage.body(draw.solid(), turn=draw.rotation())
    pull = G * math.sin(slope)
    motor = {"motor": {"speed": 0, "max_force": braked * pull * body.mass}} if braked else {}
    stage.joint("slider", body, None, draw.direction() * draw.size * draw.uniform(0, 2), X, limits=[0, way], **motor)
    gain = pull * (1 - braked)
    motion = trial.run(stage, draw.duration(1.5 * math.sqrt(2 * way / gain)))
    trial.near("way", motion[body].at, np.outer(np.minimum(way, gain * motion.times**2 / 2), X))
    trial.at_most("angle turned", angle_between(motion[body].turn, body.turn), SHARE)


@family("size", "step-rate", "mass")
def motor(draw: Draw, trial: Trial) -> None:
    """A motor of limited torque brings an arm and the load fixed to it up to speed, at τ / I."""
    stage = Stage(draw, weightless=True)
    arm = stage.body(draw.solid(), draw.size * draw.uniform(0, 1) * X, draw.rotation())
    load = stage.body(draw.solid(), arm.at + draw.size * X, draw.rotation(), mass=arm.mass * draw.ratio(JOINT_RATIO))
    speed, rise = draw.uniform(0.3, 1.5) / draw.beat, draw.beat * draw.uniform(1, 3)
    torque = (inertia_about_z(arm) + inertia_about_z(load)) * speed / rise
    if torque > 1e14:  # the most that a motor takes
        rise, torque = rise * torque / 1e14, 1e14
    stage.joint("hinge", arm, None, ZERO, Z, motor={"speed": speed, "max_torque": torque})
    stage.joint("fixed", load, arm, (arm.at + load.at) / 2)
    motion = trial.run(stage, draw.duration(3 * draw.beat))
    rising = np.minimum(motion.times, rise)
    angles = speed * (rising**2 / (2 * rise) + motion.times - rising)
    trial.near("way of the load", motion[load].at - load.at, about(Z, angles) @ load.at - load.at, draw.size)
    trial.near("spin of the load", motion[load].spin, np.outer(speed * rising / rise, Z))


@family("size", "step-rate")
def fall_to_limit(draw: Draw, trial: Trial) -> None:
    """A level arm falls to the limit of its hinge or cone, and stays there."""
    kind, arm, limit = draw.pick("kind", "hinge", "ball"), draw.size * draw.uniform(0.5, 4), draw.uniform(0.2, 1.2)
    stage = Stage(draw)
    body = stage.body(draw.solid("sphere") if kind == "ball" else draw.solid(), arm * X, draw.rotation())
    if kind == "hinge":
        stage.joint(kind, body, None, ZERO, Z, limits=[-limit, limit])
    else:
        stage.joint(kind, body, None, ZERO, X, cone=limit)
    frequency = math.sqrt(body.mass * G * arm / inertia_about_z(body))
    motion = trial.run(stage, draw.duration(3 / frequency))
    free = swing(frequency, math.pi / 2, np.minimum(motion.times, 2 / frequency)) - math.pi / 2
    trial.near("way", motion[body].at - body.at, about(Z, np.maximum(free, -limit)) @ body.at - body.at, draw.size)


@family("phase", "mass", "speed")
def snatch(draw: Draw, trial: Trial) -> None:
    """A rope or a slider comes to its end, and both bodies go on at the speed of their centre of mass."""
    speed, when, stage = draw.speed(), moment(draw), Stage(draw, weightless=True)
    first = stage.body(draw.solid(), 2 * draw.size * X, draw.rotation(), velocity=speed * X)
    mass = first.mass * draw.ratio(JOINT_RATIO) ** draw.choice([-1, 1])
    second = stage.body(draw.solid(), turn=draw.rotation(), mass=mass)
    if draw.pick("kind", "rope", "slider") == "rope":
        stage.tie(first, second, first.at, second.at, max=2 * draw.size + speed * when)
    else:
        stage.joint("slider", first, second, first.at, X, limits=[0, speed * when])
    motion = trial.run(stage, draw.duration(when + 1 / draw.rate))
    for body in (first, second):
        right = speed * first.mass / (first.mass + mass) * X
        trial.near(f"velocity of {body.name}", motion[body].velocity[-1:], [right], speed)
    trial.near("distance", (motion[first].at - motion[second].at)[-1, 0], 2 * draw.size + speed * when)


def chain(draw: Draw, stage: Stage, along: Array, ratio: float, *kinds: str) -> list[str]:
    """Light links from the origin, and a ball of `ratio` times one's mass. Gives the joints."""
    link, count, joints = draw.solid("box", "capsule", "cylinder", "hull"), draw.randint(1, 6), []
    last = None
    for place in range(count + 1):
        solid, mass = (link, None) if place < count else (solids.sphere(draw.size / 2), stage.bodies[0].mass * ratio)
        body = stage.body(solid, (place + 0.5) * draw.size * along, mass=mass, collides_with=[])
        kind, at = draw.pick("kind", *kinds), place * draw.size * along
        if kind == "rod":
            joints.append(stage.tie(body, last, at + 0.2 * draw.size * along, at))
        elif kind == "brake":
            joints.append(stage.joint("hinge", body, last, at, Z, motor={"speed": 0}))
        elif kind == "stop":
            joints.append(stage.joint("hinge", body, last, at, Z, limits=[0, 1]))
        else:
            joints.append(stage.joint(kind, body, last, at, Z))
        last = body
    return joints


def holds_still(draw: Draw, trial: Trial, stage: Stage, joint: str) -> None:
    motion = trial.run(stage, draw.duration(8 * draw.beat, 10))
    load = stage.bodies[-1]
    trial.near("way of the load", motion[load].at - load.at, [ZERO], draw.size)
    weight = G * sum(body.mass for body in stage.bodies)
    trial.near("force on the first joint", length(np.atleast_1d(trial.scene[joint].get()["force"])), weight)


@family("mass")
def hang(draw: Draw, trial: Trial) -> None:
    """A chain of light links holds a heavy load, and its top joint bears the weight."""
    stage = Stage(draw)
    joints = chain(draw, stage, -Y, draw.ratio(JOINT_RATIO), "ball", "hinge", "fixed", "rod")
    holds_still(draw, trial, stage, joints[0])


@family("mass")
def cantilever(draw: Draw, trial: Trial) -> None:
    """A level arm of light links, which are fixed, braked or at their limits, holds out a heavy load."""
    stage = Stage(draw)
    joints = chain(draw, stage, X, draw.ratio(JOINT_RATIO), "fixed", "brake", "stop", "slider")
    holds_still(draw, trial, stage, joints[0])


@family("mass")
def wrecking_ball(draw: Draw, trial: Trial) -> None:
    """A ball on a far lighter chain swings as a pendulum."""
    stage, start, ratio = Stage(draw), draw.uniform(0.2, 0.9), draw.spread(100, JOINT_RATIO)
    draw.notes["mass ratio"] = round(ratio)
    chain(draw, stage, about(Z, start) @ -Y, ratio, "ball", "hinge")
    ball = stage.bodies[-1]
    # On a single link the ball's own rocking shifts the period by under 1%.
    weight = G * sum(body.mass * float(length(body.at)) for body in stage.bodies)
    frequency = math.sqrt(weight / sum(map(inertia_about_z, stage.bodies)))
    motion = trial.run(stage, draw.duration(math.pi / frequency))
    right = about(Z, swing(frequency, start, motion.times) - start) @ ball.at
    trial.near("way", motion[ball].at - ball.at, right - ball.at, draw.size)


@family("mass", "size", "step-rate")
def swing_boat(draw: Draw, trial: Trial) -> None:
    """A heavy beam on two or three parallel links, which make loops, swings level as a pendulum."""
    arm, start, stage = draw.size * draw.uniform(1, 3), draw.uniform(0.2, 1.2), Stage(draw)
    link, turn = solids.box(draw.size / 5, arm, draw.size / 5), about(Z, start)
    tops = [x * draw.size * X for x in draw.choice([(-1, 1), (-1, 1), (-1, 0.3, 1)])]
    links = [stage.body(link, top + turn @ (-arm / 2 * Y), turn, collides_with=[]) for top in tops]
    mass = links[0].mass * draw.ratio(JOINT_RATIO)
    beam = stage.body(solids.box(2 * draw.size, draw.size / 2, draw.size), turn @ (-arm * Y), mass=mass)
    for top, body in zip(tops, links):
        stage.joint("hinge", body, None, top, Z)
        stage.joint(draw.pick("kind", "hinge", "hinge", "ball"), body, beam, top + beam.at, Z)
    light = sum(body.mass for body in links)
    inertia = mass * arm**2 + light * (link.gyration[2, 2] + arm**2 / 4)
    frequency = math.sqrt(G * arm * (mass + light / 2) / inertia)
    motion = trial.run(stage, draw.duration(2 * math.pi / frequency))
    right = about(Z, swing(frequency, start, motion.times) - start) @ beam.at
    trial.near("way", motion[beam].at - beam.at, right - beam.at, draw.size)
    trial.at_most("tilt", angle_between(motion[beam].turn, beam.turn), SHARE)


@family("mass")
def truss(draw: Draw, trial: Trial) -> None:
    """A bracket of light pinned bars, in triangles, holds out a heavy load."""
    stage, bays = Stage(draw), draw.randint(1, 3)
    nodes = [vector(i // 2, i % 2, 0) * draw.size for i in range(2 * bays + 1)]
    first_at: dict[int, Body | None] = {0: None, 1: None}
    for end in range(2, len(nodes)):
        for begin in (end - 2, end - 1):
            span = nodes[end] - nodes[begin]
            bar = solids.box(float(length(span)), draw.size / 5, draw.size / 5)
            body = stage.body(bar, nodes[begin] + span / 2, about(Z, math.atan2(span[1], span[0])), collides_with=[])
            for node in (begin, end):
                if first_at.setdefault(node, body) is not body:
                    stage.joint("hinge", body, first_at[node], nodes[node], Z)
    mass = stage.bodies[0].mass * draw.ratio(JOINT_RATIO)
    load = stage.body(solids.sphere(draw.size / 2), nodes[-1] - draw.size / 2 * Y, mass=mass)
    stage.joint("ball", load, stage.bodies[-2], nodes[-1])
    motion = trial.run(stage, draw.duration(8 * draw.beat, 10))
    trial.near("way of the load", motion[load].at - load.at, [ZERO], draw.size)
