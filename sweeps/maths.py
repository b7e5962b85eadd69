"""Vectors, rotations as matrices, and an integrator for the equations that have no solution in elementary functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

G = 9.81
IDENTITY: Array = np.eye(3)
X: Array = IDENTITY[0]
Y: Array = IDENTITY[1]
Z: Array = IDENTITY[2]
ZERO: Array = np.zeros(3)


def vector(x: float, y: float, z: float) -> Array:
    return np.array([x, y, z], float)


def length(vectors: ArrayLike) -> Array:
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def unit(direction: Array) -> Array:
    return np.asarray(direction / length(direction))


def about(axis: Array, angle: ArrayLike) -> Array:
    """The rotation about a unit axis, for one angle or for each of several."""
    x, y, z = axis
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angles = np.asarray(angle)[..., None, None]
    return np.asarray(IDENTITY + np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross))


def with_y_along(axis: Array) -> Array:
    side = unit(np.cross(axis, IDENTITY[np.abs(axis).argmin()]))
    return np.column_stack([side, axis, np.cross(side, axis)])


def quaternion(rotation: Array) -> list[float]:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
    products = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    return list(unit(products[products.diagonal().argmax()]).tolist())


def angle_between(first: Array, second: Array) -> Array:
    """Of the rotation that takes one to the other."""
    return np.asarray(2 * np.arcsin(np.minimum(1, np.sqrt(((first - second) ** 2).sum(axis=(-1, -2)) / 8))))


def parallel_axes(arm: Array) -> Array:
    """The inertia of a unit mass at the end of the arm."""
    return np.asarray(arm @ arm * IDENTITY - np.outer(arm, arm))


def integrate(rates: Callable[..., Sequence[float]], start: Sequence[float], times: Array, longest: float) -> Array:
    """A row of the state for each time, by the classical Runge-Kutta method in steps no longer than `longest`."""
    state, now, rows = [float(value) for value in start], 0.0, []
    for time in times.tolist():
        count = math.ceil((time - now) / longest)
        for _ in range(count):
            h = (time - now) / count
            a = rates(*state)
            b = rates(*[y + h / 2 * k for y, k in zip(state, a)])
            c = rates(*[y + h / 2 * k for y, k in zip(state, b)])
            d = rates(*[y + h * k for y, k in zip(state, c)])
            state = [y + h / 6 * (p + 2 * q + 2 * r + s) for y, p, q, r, s in zip(state, a, b, c, d)]
        now = time
        rows.append(state)
    return np.array(rows)


def swing(frequency: float, start: float, times: Array) -> Array:
    """The angles of θ'' = -frequency² sin θ, from rest."""
    return integrate(lambda at, rate: (rate, -(frequency**2) * math.sin(at)), (start, 0), times, 0.2 / frequency)[:, 0]


def oscillation(frequency: float, damping: float, times: Array) -> Array:
    """x'' + 2 ζ ω x' + ω² x = 0, from rest at 1, for a damping ratio ζ under 1."""
    root = math.sqrt(1 - damping**2)
    phase = frequency * root * times
    return np.asarray(np.exp(-damping * frequency * times) * (np.cos(phase) + damping / root * np.sin(phase)))
