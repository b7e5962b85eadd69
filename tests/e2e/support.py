"""Objects and checks that several test files use."""

from contextlib import contextmanager

import pytest

import topple

FLOOR = {"name": "floor", "mode": "static", "shape": {"type": "plane"}}
NO_GRAVITY = [0, 0, 0]


def ball(name="ball", radius=0.5, **parameters):
    return {"name": name, "shape": {"type": "sphere", "radius": radius}, **parameters}


def cube(name="cube", size=1, **parameters):
    return {"name": name, "shape": {"type": "box", "size": [size] * 3}, **parameters}


def row_of(count, spacing=2):
    return {"type": "grid", "count": [count, 1, 1], "spacing": [spacing] * 3}


def edit(method, **arguments):
    """One call of a batch or a rule."""
    return {"method": method, "arguments": arguments}


@contextmanager
def refused(code, *words):
    """The block must fail with that code, and with a message that holds all the words."""
    with pytest.raises(topple.ToppleError) as caught:
        yield
    assert caught.value.code == code, caught.value
    for word in words:
        assert word in caught.value.message, caught.value
