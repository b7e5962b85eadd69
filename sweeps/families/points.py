"""Soft bodies, chains and particles: what they do is the same at any size, step rate and resolution."""

from __future__ import annotations

import math

import numpy as np

from sweeps.draw import Draw
from sweeps.laws import family
from sweeps.maths import Array, G, X, Y, Z, about, length
from sweeps.solids import Document
from sweeps.stage import Stage
from sweeps.trial import CONSERVED, OVERLAP, Trial

DOWN_ALONG_X = about(Z, -math.pi / 2)
PLANE: Document = {"shape": {"type": "plane"}, "mode": "static"}


def soft_size(draw: Draw) -> float:
    """From 2 cm to 20 m."""
    draw.size = min(max(draw.size, 0.02), 20)
    return draw.size


def point_count(draw: Draw, most: int) -> int:
    count = round(draw.spread(50, most if draw.law == "resolution" else 150))
    draw.notes["points"] = count
    return count


def closed_shape(draw: Draw, count: int) -> Document:
    if draw.pick("shape", "box", "sphere") == "box":
        return {"type": "box", "size": draw.size, "segments": round(math.sqrt(count / 6))}
    return {"type": "sphere", "radius": draw.size / 2, "subdivisions": max(2, round(math.log(count / 10, 4)))}


def rows(trial: Trial, stage: Stage, duration: float, name: str) -> Array:
    """The positions by sample and point."""
    return trial.run(stage, draw_duration(stage, duration)).points(name)


def draw_duration(stage: Stage, seconds: float) -> float:
    return stage.draw.duration(seconds, least_steps=24)


@family("stiffness", "size", "step-rate", "resolution")
def hanging_springs(draw: Draw, trial: Trial) -> None:
    """A line stretches by the weight below each spring over its stiffness."""
    size, count, mass = soft_size(draw), point_count(draw, 200) // 2, draw.spread(0.01, 100)
    stretch = size * draw.spread(0.01, 0.2)
    stage = Stage(draw)
    stage.settings["allow_sleep"] = False
    springs = {"stiffness": mass * G * (count - 1) / (2 * stretch), "damping": 1}
    shape = {"type": "line", "length": size, "points": count}
    parts: Document = {"structural": springs, "flexion": {"stiffness": 0}}
    stage.add("line", turn=DOWN_ALONG_X, type="soft", shape=shape, mass=mass, pinned=[0], **parts)
    heights = rows(trial, stage, 25 * draw.beat, "line")[-8:, :, 1]
    trial.near("stretch", np.ptp(heights, axis=1).mean() - size, stretch)


@family("stiffness", "size", "resolution")
def solid_column(draw: Draw, trial: Trial) -> None:
    """It shortens by ρ g L² / 2 E."""
    size, strain = soft_size(draw), draw.spread(0.005, 0.02)
    stage = Stage(draw)
    stage.settings["allow_sleep"] = False
    stage.add("ground", **PLANE)
    solid = {"type": "solid", "density": draw.density, "young_modulus": draw.density * G * size / (2 * strain)}
    solid |= {"poisson_ratio": draw.uniform(0, 0.4), "resolution": draw.choice([2, 4, 8])}
    shape = {"type": "box", "size": [size / 2, size, size / 2], "segments": 4}
    stage.add("column", 0.505 * size * Y, type="soft", shape=shape, material=solid, thickness=size / 100, friction=0)
    heights = rows(trial, stage, 6 * draw.beat, "column")[-8:, :, 1]
    trial.near("shortening", size - np.ptp(heights, axis=1).mean(), strain * size, share=0.1)


@family("size", "resolution", "rest")
def soft_body_stands(draw: Draw, trial: Trial) -> None:
    """With nothing set, a closed mesh keeps its height, and comes to rest."""
    size = soft_size(draw)
    stage = Stage(draw)
    stage.add("ground", **PLANE)
    stage.add("soft", 0.52 * size * Y, type="soft", shape=closed_shape(draw, point_count(draw, 2500)))
    points = rows(trial, stage, 6 * draw.beat, "soft")
    trial.near("height", np.ptp(points[-1, :, 1]), size, share=0.08)
    trial.at_most("movement in the last quarter", length(points[-6:] - points[-1]).max(), OVERLAP * size)


@family("conservation")
def soft_body_spins(draw: Draw, trial: Trial) -> None:
    """It keeps its momentum and its angular momentum, also as it inflates."""
    size, mass = soft_size(draw), draw.spread(0.01, 100)
    stage = Stage(draw, weightless=True)
    velocity, spin = draw.direction() * draw.pace, draw.direction() * draw.spread(0.3, 3) / draw.beat
    pressure = {"value": draw.choice([0, 50 * mass * G / size**2])}
    motion: Document = {"initial_velocity": stage.vector(velocity), "initial_angular_velocity": stage.vector(spin)}
    stage.add(
        "soft", type="soft", shape=closed_shape(draw, point_count(draw, 150)), mass=mass, pressure=pressure, **motion
    )
    states = trial.run(stage, draw_duration(stage, 4 * draw.beat)).states
    at, speeds = (np.array([state["soft"][channel] for state in states], float) for channel in ("position", "velocity"))
    momentum = np.cross(at - at.mean(axis=1, keepdims=True), speeds).mean(axis=1)
    trial.near("velocity", speeds.mean(axis=1) @ stage.axes, velocity, draw.pace, CONSERVED)
    trial.near("angular momentum", momentum, momentum[0], share=CONSERVED)


@family("mass", "speed")
def sheet_catches(draw: Draw, trial: Trial) -> None:
    """A ball does not pass through a sheet that is held all round."""
    size, side, mass = soft_size(draw), draw.randint(7, 12), draw.spread(0.01, 10)
    ratio, speed = draw.ratio(1000), draw.speed() if draw.law == "speed" else draw.pace
    stage = Stage(draw, weightless=True)
    rim = [i for i in range(side * side) if {i // side, i % side} & {0, side - 1}]
    # Stiff enough to stop it within about a third of its size.
    springs = {"stiffness": 100 * ratio * mass * (speed / size) ** 2}
    shape = {"type": "sheet", "size": size, "points": side}
    stage.add("sheet", type="soft", shape=shape, mass=mass, pinned=rim, structural=springs, shear=springs)
    start = size * np.array([draw.uniform(-0.1, 0.1), draw.uniform(0.3, 0.6), draw.uniform(-0.1, 0.1)])
    ball = {"type": "sphere", "radius": size * draw.uniform(0.1, 0.2)}
    stage.add("ball", start, shape=ball, mass=ratio * mass, initial_velocity=stage.vector(-speed * Y))
    states = trial.run(stage, draw.duration(3 * size / speed)).states
    trial.at_most("speed onward", -(states[-1]["ball"]["velocity"] @ stage.axes)[0, 1], 0.05 * speed)


@family("size", "step-rate", "mass")
def chain_swings(draw: Draw, trial: Trial) -> None:
    """A heavy load on a chain swings as a pendulum does, and keeps the chain's length."""
    size, count, angle = soft_size(draw), draw.randint(5, 20), 0.2
    way = math.sin(angle) * X - math.cos(angle) * Y
    stage = Stage(draw)
    stage.settings["allow_sleep"] = False
    stage.add("load", size * way, shape={"type": "sphere", "radius": size / 50}, mass=30 * count * draw.ratio(100))
    links = {"count": count, "link_length": size / (count - 1), "link_mass": 1, "direction": way.tolist()}
    stage.add("chain", type="chain", end={"to": "load"}, **links)
    points = rows(trial, stage, 4 * math.pi * draw.beat, "chain")
    swing = size * np.sin(angle * np.cos(trial.times[1:] / draw.beat))
    trial.near("swing", points[:, -1, 0], swing, size)
    trial.near("length", length(np.diff(points, axis=1)).sum(axis=1), size, share=0.005)


@family("rest", "size", "step-rate")
def particles_keep_apart(draw: Draw, trial: Trial) -> None:
    size = draw.size
    stage = Stage(draw)
    stage.add("ground", **PLANE)
    place = {"shape": {"type": "box", "size": [4 * size, 8 * size, 4 * size]}}
    stage.add("grains", 4.5 * size * Y, type="particles", count=60, radius=size / 2, place=place)
    grains = rows(trial, stage, 25 * draw.beat, "grains")[-1]
    distances = length(grains[:, None] - grains) + size * np.eye(len(grains))
    trial.at_most("overlap", 1 - distances.min() / size, OVERLAP)
