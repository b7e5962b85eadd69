"""What a stage's bodies did, in its frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.overlap import matrices
from sweeps.maths import Array, Y, length
from sweeps.stage import Body, Stage


@dataclass
class Track:
    """A row for each sample, of which the first is the start as it was authored."""

    body: Body
    at: Array  # the centre of mass
    turn: Array
    velocity: Array
    spin: Array
    asleep: bool  # at the end

    @property
    def spin_momentum(self) -> Array:
        inertia = self.turn @ self.body.solid.gyration @ self.turn.transpose(0, 2, 1)
        return np.asarray(self.body.mass * (inertia @ self.spin[..., None])[..., 0])

    @property
    def kinetic(self) -> Array:
        return np.asarray(self.body.mass * length(self.velocity) ** 2 + (self.spin * self.spin_momentum).sum(1)) / 2

    @property
    def bottom(self) -> Array:
        return np.asarray(self.at[:, 1] - self.body.solid.extent(-Y @ self.turn))

    @property
    def top(self) -> Array:
        return np.asarray(self.at[:, 1] + self.body.solid.extent(Y @ self.turn))

    def carried(self, point: Array) -> Array:
        """The way of the body's point that started there."""
        return np.asarray(self.at + self.turn @ ((point - self.body.at) @ self.body.turn))


class Motion:
    """`motion[body]` is a track. `states` has every object's channels in the world, as the daemon gave them."""

    def __init__(self, stage: Stage, times: Array, states: list[dict[str, Any]], events: list[dict[str, Any]]) -> None:
        self.stage, self.times, self.states, self.events = stage, times, states, events
        self.tracks = {body.name: self._track(body) for body in stage.bodies}

    def _track(self, body: Body) -> Track:
        def rows(channel: str) -> Array:
            return np.array([state[body.name][channel][0] for state in self.states], float)

        axes = self.stage.axes
        turn = axes.T @ matrices(rows("rotation"))
        at = (rows("position") - self.stage.origin) @ axes + turn @ body.solid.centre
        return Track(
            body,
            np.vstack([body.at, at]),
            np.concatenate([body.turn[None], turn]),
            np.vstack([body.velocity, rows("velocity") @ axes]),
            np.vstack([body.spin, rows("angular_velocity") @ axes]),
            self.states[-1][body.name]["status"][0] == "asleep",
        )

    def __getitem__(self, body: Body) -> Track:
        return self.tracks[body.name]

    def points(self, name: str) -> Array:
        """The positions of any object's elements in the stage's frame, for each sample but the start."""
        world = np.array([state[name]["position"] for state in self.states])
        return np.asarray((world - self.stage.origin) @ self.stage.axes)

    def raised(self, kind: str) -> list[dict[str, Any]]:
        """The events of a type, each with the `time` at which its step ended."""
        return [event for event in self.events if event["type"] == kind]

    def energy(self) -> Array:
        """Kinetic, and potential from the start."""
        gravity = self.stage.gravity
        each = [track.kinetic - track.body.mass * (track.at - track.at[0]) @ gravity for track in self.tracks.values()]
        return np.asarray(np.sum(each, axis=0))
