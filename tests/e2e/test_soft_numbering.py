"""A mesh that is numbered row by row has a faster way through the solver. It must move as in any other order."""

import numpy as np
import pytest
from bodies import ball, box
from soft import points, sheet, soft, span

SIDE = 21
GRID = np.array([[x, 0, z] for z in np.linspace(-0.5, 0.5, SIDE) for x in np.linspace(-0.5, 0.5, SIDE)])
QUADS = np.array([[i, i + SIDE, i + SIDE + 1, i + 1] for i in range(SIDE * (SIDE - 1)) if i % SIDE < SIDE - 1])
CORNERS = [0, SIDE - 1, SIDE * (SIDE - 1), SIDE * SIDE - 1]
RISING = {"position": [{"time": 0, "value": [0, 0, 0]}, {"time": 0.3, "value": [0, 0.2, 0]}]}
WIND = {"name": "wind", "type": "field", "kind": "wind", "velocity": [1, 3, 0]}
CASES = {
    "springs": ({}, []),
    "hinges": ({"triangles": True, "flexion": {"stiffness": 0.02}}, []),
    "wind": ({"material": "cotton"}, [WIND]),
    "ball": ({}, [ball("ball", [0.02, -0.31, 0], 0.3, mode="static")]),
    "load": ({}, [box("box", [0, 0.11, 0], [0.2] * 3, mass=2)]),
    "tie": ({"attach": [220]}, [box("box", [0, -0.2, 0], [0.1] * 3, mass=1)]),
    "dents": ({"structural": {"elastic_limit": 0.01}}, []),
    "softened": ({"structural": {"stiffness": 1e12}, "keys": RISING}, []),
}


@pytest.mark.parametrize("case", CASES)
def test_a_sheet_moves_alike_however_its_points_are_numbered(make_scene, case):
    def end(order):
        number, parameters = np.argsort(order), dict(CASES[case][0])
        faces = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) if parameters.pop("triangles", False) else QUADS
        if "attach" in parameters:
            parameters["attach"] = [{"to": "box", "points": number[parameters["attach"]].tolist()}]
        cloth = soft({"type": "mesh", "mesh": "it"}, pinned=number[CORNERS].tolist(), **parameters)
        mesh = {"points": GRID[order].tolist(), "faces": number[faces].tolist()}
        return points(make_scene([cloth, *CASES[case][1]], meshes={"it": mesh}, max_substeps=128), 15)[number]

    in_rows, shuffled = end(np.arange(SIDE * SIDE)), end(np.random.default_rng(1).permutation(SIDE * SIDE))
    assert span(in_rows)[1] > 0.02
    assert np.abs(in_rows - shuffled).max() < 0.02 * span(in_rows)[1]


def test_a_large_sheet_has_the_same_bits_on_any_path_and_after_a_save(make_scene, start_daemon):
    objects = [sheet(71, pinned=[0, 70], keys=RISING), ball("ball", [0, -0.31, 0], 0.3, mode="static"), WIND]
    wide = make_scene(objects, on=start_daemon("--threads", 4).connect(), max_substeps=16)
    plain = make_scene(objects, on=start_daemon("--threads", 1, "--simd", "baseline").connect(), max_substeps=16)
    for _ in range(2):
        plain.restore(plain.save(), replace=True)
        for each in (wide, plain):
            each.step(8)
    assert wide.hash() == plain.hash()
