"""What must hold of any scene under any edits. Set TOPPLE_SEEDS to FIRST:LAST to try others."""

import os
import random

import numpy as np
import pytest
from bodies import floor
from inventor import MESHES, Inventor

import topple

SEEDS = range(*map(int, os.environ.get("TOPPLE_SEEDS", "0:25").split(":")))


def attempt(scene, inventor, call):
    """Makes the call. One that is refused must change nothing."""
    before = scene.hash()
    try:
        scene.call(call["method"], **call["arguments"])
    except topple.ConnectionLost:
        print("the last call:", call)
        raise
    except topple.ToppleError as error:
        assert error.code in ("invalid_argument", "not_found", "already_exists"), error
        assert scene.hash() == before
    else:
        print(scene.state(objects=[]).step, call)
        inventor.objects = {each["name"]: each["type"] for each in scene.objects()} or inventor.objects


@pytest.mark.parametrize("seed", [pytest.param(seed, marks=[pytest.mark.heavy] * (seed >= 4)) for seed in SEEDS])
def test_a_random_scene_stays_finite_and_resumes_exactly(make_scene, client, seed):
    generator = random.Random(seed)
    inventor, scene = Inventor(client.call("server.describe"), generator), make_scene([floor()], meshes=MESHES)
    for _ in range(12):
        attempt(scene, inventor, inventor.addition())
    restored, hashes = client.scene("restored"), {}
    for _ in range(8):
        restored.restore(scene.save(), replace=True)
        count = generator.randint(1, 25)
        state = scene.step(count, state=True)["state"]
        restored.step(count)
        hashes[state.step] = scene.hash()
        assert restored.hash() == hashes[state.step], f"restored at step {state.step - count}"
        for channels in state.objects.values():
            assert all(np.isfinite(values).all() for name, values in channels.items() if name != "status")
        for _ in range(3):
            attempt(scene, inventor, inventor.change())

    restored.create(scene.get(), replace=True)
    fork = scene.fork("fork")
    fork.reset()
    assert restored.step(10)["step"] == fork.step(10)["step"]
    assert restored.hash() == fork.hash(), "a reset is the document anew"
    for step in generator.sample(sorted(hashes), 2):
        scene.seek(step)
        assert scene.hash() == hashes[step], f"sought step {step}"
