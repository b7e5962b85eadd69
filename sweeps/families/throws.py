"""Throws that have no closed form, held against the same throw at another size or step rate."""

from __future__ import annotations

import math

import numpy as np

from sweeps import solids
from sweeps.draw import Draw
from sweeps.laws import family
from sweeps.maths import Array, G, X, Y, Z, about, length
from sweeps.motion import Motion
from sweeps.solids import Solid
from sweeps.stage import Stage
from sweeps.trial import SHARE, Trial

FINE_RATE = 32 * 60


def scaled(draw: Draw, seed: str, size: float) -> Draw:
    """One that makes the same choices for each seed, at the given size."""
    twin = Draw(seed)
    twin.size, twin.notes = size, draw.notes if size == draw.size else {}
    return twin


def throw(draw: Draw, solid: Solid, count: int, nudge: float = 0) -> Stage:
    """The bodies meet only the ground."""
    stage = Stage(draw)
    stage.add("ground", shape={"type": "plane"}, mode="static", layer="ground")
    bounce = draw.choice([0, 0.3])
    for _ in range(count):
        turn = about(Z, nudge) @ about(X, nudge) @ draw.rotation()
        at = (solid.reach + draw.size * draw.uniform(0.1, 0.5)) * Y
        spin = draw.direction() / draw.beat
        stage.body(solid, at, turn, velocity=draw.pace * X, spin=spin, bounce=bounce, collides_with=["ground"])
    return stage


def compare(draw: Draw, trial: Trial, beats: float, count: int, *nudges: float) -> tuple[list[Motion], float]:
    """The draw's own run; then, for each nudge, that of the reference; and the reference's size."""
    seed, duration = f"{draw.law}/{draw.random()}", draw.duration(beats * draw.beat)
    steps = round(duration * draw.rate)
    samples = next(each for each in range(min(steps, 12), 0, -1) if steps % each == 0)
    size = 1 if draw.law == "size" else draw.size
    stretch = math.sqrt(size / draw.size)
    # 32 times the default rate for a body of 2 cm or less, and as fine for their size for the others.
    finer = max(2, math.ceil(FINE_RATE * min(1, math.sqrt(0.02 / size)) * stretch / draw.rate))

    def stage(size: float, nudge: float) -> Stage:
        twin = scaled(draw, seed, size)
        twin.notes.clear()
        solid = (
            twin.solid("box", "cylinder", "capsule", "hull", "table") if count == 1 else solids.box(size, size, size)
        )
        return throw(twin, solid, count, nudge)

    runs = [trial.run(stage(draw.size, 0), duration, samples=samples)]
    rate = draw.rate * finer / stretch
    runs += [trial.run(stage(size, nudge), duration * stretch, samples=samples, rate=rate) for nudge in nudges]
    return runs, size


@family("size", "step-rate", closed_form=False)
def tumble(draw: Draw, trial: Trial) -> None:
    """A thrown body goes the way of the reference, for as long as a nudge of half a degree does not change that."""
    runs, size = compare(draw, trial, 2.5, 1, 0, 0.007, -0.007)
    got, right, *nudged = (next(iter(run.tracks.values())).at for run in runs)
    steady = np.logical_and.accumulate(np.max([length(each - right) for each in nudged], axis=0) < SHARE / 3 * size)
    right = right * draw.size / size
    trial.near("way", np.where(steady[:, None], got, right) - got[0], right - got[0], draw.size)
    trial.at_most(
        "energy gained", runs[0].energy() - runs[0].energy()[0], 0.01 * runs[0].stage.bodies[0].mass * G * draw.size
    )


@family("size", "step-rate", closed_form=False)
def dice(draw: Draw, trial: Trial) -> None:
    """Eight thrown dice go as far as the reference's in the mean, give or take three standard errors."""
    runs, size = compare(draw, trial, 5, 8, 0)

    def ways(motion: Motion) -> Array:
        return np.array([track.at[-1, 0] for track in motion.tracks.values()])

    got, right = ways(runs[0]), ways(runs[1]) * draw.size / size
    error = float(np.std(got - right, ddof=1)) / math.sqrt(len(got))
    trial.within("mean way", got.mean(), right.mean(), SHARE * max(draw.size, right.mean()) + 3 * error)
