"""Short ways to write calls, and to expect their errors."""

import time
from contextlib import contextmanager

import pytest
from bodies import ball, box, floor

import topple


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


def rule(when, *calls, name="rule", **parameters):
    return {"name": name, "type": "rule", "when": when, "do": list(calls), **parameters}


def events(scene, kind=None):
    return [event for event in scene.events()["events"] if kind in (None, event["type"])]


def names(scene):
    return [each["name"] for each in scene.objects()]


def eventually(condition):
    """Waits for what the daemon does in its own time, such as noticing that a connection has gone."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def heap():
    """A few dozen bodies that tumble onto each other, so that the least difference in a run soon shows."""
    clones = {"type": "grid", "count": [3, 3, 3], "spacing": [1.3] * 3}
    return [
        floor(),
        box(position=(0, 3, 0), rotation={"degrees": [20, 0, 30]}, clones=clones),
        ball(position=(0.1, 7, 0)),
    ]
