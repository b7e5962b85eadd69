"""Saves resume exactly only in the solver revision that made them, so results must not change unnoticed."""

import re

from bodies import ball, body, box, floor
from menagerie import menagerie

# When these hashes have to change, raise TP_SOLVER_REVISION with them.
PINNED = {1: ["e650202f2b4d55ae04e9a94e26371675", "c7e38ad5709f870950824b9b1830ef08"]}


def test_a_run_has_the_hash_of_its_revision(make_scene, root):
    clones = {"type": "grid", "count": [3, 2, 3], "spacing": 1.3}
    scene = make_scene(
        [
            floor(),
            box(position=[0, 2, 0], rotation={"degrees": [10, 20, 30]}, size=[1, 0.5, 0.8], clones=clones),
            ball(position=[0.3, 5, 0.2], bounce=0.5, clones=clones),
            body("capsule", {"type": "capsule", "radius": 0.2, "length": 0.6}, [0.1, 8, 0.4], clones=clones),
        ]
    )
    scene.step(200)
    others = make_scene(menagerie())
    others.step(90)
    revision = re.search(r"TP_SOLVER_REVISION (\d+)", (root / "solver/scene/snapshot.h").read_text())
    assert {int(revision[1]): [scene.hash(), others.hash()]} == PINNED
