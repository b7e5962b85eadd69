"""Saves resume exactly only in the solver revision that made them, so results must not change unnoticed.

When results have to change, run `scripts/pin`; and raise TP_SOLVER_REVISION if the present one has been released.
"""

import json

import pytest
from pinned import PINS, RUNS, SMALL_RUNS, revision, run_hash

PINNED = json.loads(PINS.read_text())


def test_the_pins_are_of_this_revision_and_of_every_run():
    assert PINNED["revision"] == revision()
    assert list(PINNED["hashes"]) == list(RUNS)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SMALL_RUNS else pytest.mark.heavy) for name in RUNS]
)
def test_a_run_has_its_pinned_hash(client, name):
    assert run_hash(client, name) == PINNED["hashes"][name]
