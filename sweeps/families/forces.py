"""Fluids and fields."""

from __future__ import annotations

import math

import numpy as np

from sweeps import solids
from sweeps.draw import Draw
from sweeps.laws import family
from sweeps.maths import Array, G, X, Y, Z, integrate, oscillation
from sweeps.stage import Stage
from sweeps.trial import Trial

WATER = 1000  # kg/m³


def pond(stage: Stage, drag: float) -> None:
    """With its surface at the origin."""
    width = 100 * stage.draw.size
    stage.add("water", type="fluid", size=[width, width], depth=width, drag=drag)


@family("size", "step-rate")
def bob(draw: Draw, trial: Trial) -> None:
    """A raft that is lifted by a part of its draught bobs at √(g / draught), and settles as its drag says."""
    stage, height, share = Stage(draw), draw.size * draw.uniform(0.2, 0.3), draw.uniform(0.15, 0.85)
    frequency, damping = math.sqrt(G / (share * height)), draw.choice([0, draw.uniform(0.02, 0.3)])
    lift = 0.2 * height * min(share, 1 - share)
    pond(stage, 2 * damping * frequency)
    raft, rest = solids.box(draw.size, height, draw.size), height * (0.5 - share)
    body = stage.body(raft, (rest + lift) * Y, mass=share * WATER * raft.volume)
    motion = trial.run(stage, draw.duration(4 * math.pi / frequency))
    right = lift * oscillation(frequency, damping, motion.times)
    trial.near("height", motion[body].at[:, 1] - rest, right, share * height)


@family("size", "step-rate", "phase")
def leap(draw: Draw, trial: Trial) -> None:
    """A light ball that is let go under water leaps out as its buoyancy and drag say."""
    stage, radius, lightness = Stage(draw), draw.size / 2, draw.spread(2, 50)
    depth, drag = draw.size * draw.uniform(1, 6), draw.spread(0.05, 0.5) / draw.beat
    draw.notes.update({"lightness": round(lightness, 1), "drag": round(drag, 2)})
    pond(stage, drag)
    ball = solids.sphere(radius)
    body = stage.body(ball, -depth * Y, mass=WATER * ball.volume / lightness)

    def rates(height: float, speed: float) -> tuple[float, float]:
        wet = min(max(1 - height / radius, 0), 2)
        return speed, lightness * wet**2 * (3 - wet) / 4 * (G - drag * speed) - G

    rise = depth * drag / (G * (1 - 1 / lightness)) + math.sqrt(2 * depth / (G * (lightness - 1)))
    motion = trial.run(stage, draw.duration(rise + 3 * draw.beat))
    right = integrate(rates, (-depth, 0), motion.times, draw.beat / 200)
    trial.near("height", motion[body].at[:, 1], right[:, 0], draw.size)
    trial.near("speed", motion[body].velocity[:, 1], right[:, 1], math.sqrt(2 * G * depth))


@family("phase", "speed")
def through_a_layer(draw: Draw, trial: Trial) -> None:
    """A body that crosses a layer of fluid or of a drag field loses the drag times the layer's thickness in speed."""
    stage, speed, thickness = Stage(draw, weightless=True), draw.speed(), draw.size * draw.spread(0.3, 10)
    loss = min(draw.uniform(0.05, 0.6) * speed, 500 * thickness)
    gap, width = draw.size + speed * draw.uniform(0, 2) / draw.rate, 10 * draw.size
    if draw.pick("layer", "fluid", "field") == "fluid":
        stage.add("layer", type="fluid", size=[width, width], depth=thickness, drag=loss / thickness)
    else:
        falloff = {"shape": {"type": "box", "size": [width, thickness, width]}, "inner": 1}
        stage.add("layer", -thickness / 2 * Y, type="field", kind="drag", drag=loss / thickness, falloff=falloff)
    solid = draw.solid("sphere", "box", "hull", "capsule")
    body = stage.body(solid, gap * Y, draw.rotation(), mass=WATER * solid.volume, velocity=-speed * Y)
    motion = trial.run(stage, draw.duration(gap / speed + (thickness + 2 * draw.size) / (speed - loss)))
    trial.near("loss of speed", speed + motion[body].velocity[-1, 1], loss)


@family("mass", "step-rate")
def mooring(draw: Draw, trial: Trial) -> None:
    """A buoy under water, or a ball in a strong wind, pulls on its line with all its force."""
    stage, ball, lightness = Stage(draw), solids.sphere(draw.size / 2), draw.spread(2, 50)
    mass, drag = WATER * ball.volume / lightness, draw.spread(0.5, 5)
    if draw.pick("in", "water", "wind") == "water":
        pond(stage, drag)
    else:
        rate = min(drag * lightness, 50)
        stage.add("wind", type="field", kind="wind", drag=rate, velocity=[0, lightness * G / rate, 0])
    body = stage.body(ball, -3 * draw.size * Y, mass=mass)
    line = stage.tie(body, None, body.at, -6 * draw.size * Y, max=3 * draw.size)
    trial.run(stage, draw.duration(4 * draw.beat, 10))
    trial.near("force", trial.scene[line].get()["force"], (lightness - 1) * mass * G, share=0.03)


@family("size", "step-rate")
def orbit(draw: Draw, trial: Trial) -> None:
    """A body in a radial field or a vortex takes the way that its equation gives."""
    stage, distance, strength = Stage(draw, weightless=True), draw.size * draw.uniform(2, 6), G * draw.spread(0.5, 5)
    kind, speed = draw.pick("field", "radial", "vortex"), math.sqrt(strength * distance) * draw.uniform(0.5, 1.3)
    stage.add("field", type="field", kind=kind, strength=-strength if kind == "radial" else strength)
    body = stage.body(draw.solid("sphere", "box"), distance * X, velocity=-speed * Z)

    def rates(x: float, z: float, u: float, w: float) -> tuple[float, ...]:
        scale = strength / math.hypot(x, z)
        return (u, w, -scale * x, -scale * z) if kind == "radial" else (u, w, scale * z, -scale * x)

    beat = math.sqrt(distance / strength)
    motion = trial.run(stage, draw.duration(7 * beat))
    right: Array = integrate(rates, (distance, 0, 0, -speed), motion.times, beat / 30)
    trial.near("place", motion[body].at, np.outer(right[:, 0], X) + np.outer(right[:, 1], Z))
