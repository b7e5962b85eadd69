"""Seams that must not trip a body, misses that must not touch it, and round shapes that must settle."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, after, ball, body, box, flat_mesh, floor, keys, track, within

TILES = {"type": "grid", "count": [12, 1, 1], "spacing": [1, 1, 1]}
T_JUNCTION = {
    "points": [[-9, 0, -2], [-9, 0, 2], [0, 0, 2], [0, 0, -2], [0, 0, 0.3], [9, 0, 0.3], [9, 0, -2], [9, 0, 2]],
    "faces": [[0, 1, 2, 3], [3, 4, 5, 6], [4, 2, 7, 5]],
}
SURFACE = body("floor", {"type": "mesh", "mesh": "ground"}, mode="static")
SEAMS = {
    "tiles": box("floor", (0, -0.5, 0), (1, 1, 3), mode="static", clones=TILES),
    "parts": box("floor", (0, -0.5, 0), (1, 1, 3), mode="static", clones={**TILES, "individual": False}),
    "mesh": SURFACE,
}
ROLLING = {"initial_angular_velocity": [0, 0, -12]}
MOVERS = {
    "ball": {"shape": {"type": "sphere", "radius": 0.5}, **ROLLING},
    "wheel": {
        "shape": {"type": "cylinder", "radius": 0.5, "length": 0.4},
        "rotation": {"degrees": [90, 0, 0]},
        **ROLLING,
    },
    "box": {"shape": {"type": "box", "size": [1, 1, 1]}, "friction": 0},
}


@pytest.mark.parametrize("ground", SEAMS)
@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("start", [-5, -5.037])
def test_flush_seams_give_no_bump(make_scene, ground, mover, start):
    moving = {"name": "mover", "position": [start, 0.5, 0], "initial_velocity": [6, 0, 0], **MOVERS[mover]}
    path = track(make_scene([SEAMS[ground], moving], meshes={"ground": T_JUNCTION}), 90, "mover")
    assert np.ptp(path["position"][:, 1]) < 0.001
    assert path["velocity"][-1] == within([6, 0, 0], 0.02)


@pytest.mark.parametrize("radius", [0.1, 0.5])
@pytest.mark.parametrize("degrees", [0.3, 2, 20])
def test_a_rocking_body_gains_no_swing(make_scene, radius, degrees):
    shape, tilt = {"type": "sphere", "radius": radius}, {"degrees": [degrees, 0, 0]}
    toy = body("toy", shape, (0, radius, 0), center_of_mass=[0, -radius / 2, 0], rotation=tilt)
    swing = np.abs(track(make_scene([floor(), toy], allow_sleep=False), 420, "toy")["rotation"][:, 0])
    assert 0.5 * swing[0] < swing[-60:].max() < swing[0]


@pytest.mark.parametrize("friction", [0, 0.5])
def test_friction_slows_a_ball_that_spins_in_place(make_scene, friction):
    spinner = ball(position=(0, 0.5, 0), initial_angular_velocity=[0, 5, 0], friction=friction)
    lost = 0.05 * friction * 9.81 / (0.4 * 0.5)
    assert after(make_scene([floor(), spinner]), 60, "ball")["angular_velocity"][0] == within([0, 5 - lost, 0], 0.03)


@pytest.mark.parametrize("how", ["keyed", "set"])
def test_a_plane_that_comes_from_afar_meets_a_body_at_rest(make_scene, how):
    rising = {"position": keys((0.2, [0, -20, 0]), (0.7, [0, -1, 0]), (1.7, [0, 0, 0]))} if how == "keyed" else {}
    plane = body("floor", {"type": "plane"}, (0, -20, 0), mode="animated", keys=rising)
    scene = make_scene([plane, ball()], **WEIGHTLESS)
    scene.step(10)
    if how == "set":
        scene["floor"].set(position=[0, -0.3, 0])
    assert after(scene, 92, "ball")["position"][0][1] > (0.48 if how == "keyed" else 0.18)


@pytest.mark.parametrize("turn", [{"rotation": {"degrees": [180, 0, 0]}}, {"scale": [1, -1, 1]}])
def test_a_far_plane_stops_a_body_on_the_side_that_it_faces(make_scene, turn):
    scene = make_scene([floor((0, 30, 0), **turn), ball(initial_velocity=[0, 70, 0])], **WEIGHTLESS)
    assert after(scene, 40, "ball")["position"][0] == within([0, 29.5, 0], 0.02)


def test_a_low_step_is_still_a_step(make_scene):
    step = box("step", (2, 0.01, 0), (1, 0.02, 3), mode="static")
    scene = make_scene([floor(), step, box(position=(0, 0.5, 0), initial_velocity=[2, 0, 0], friction=0)])
    assert after(scene, 40, "box")["velocity"][0][0] < 1.5


@pytest.mark.parametrize("speed", [2, 20, 100])
def test_a_miss_by_a_centimetre_leaves_the_velocity_alone(make_scene, speed):
    starts = [[-3 - speed / 600 * i, 0, 0] for i in range(10)]
    shots = ball(clones={"type": "list", "positions": starts}, initial_velocity=[speed, 0, 0], collides_with=["post"])
    scene = make_scene([ball("post", (0, 1.01, 0), mode="static", layer="post"), shots], **WEIGHTLESS)
    assert after(scene, 300 // speed + 2, "ball")["velocity"] == within([[speed, 0, 0]] * 10, 1e-3)


@pytest.mark.parametrize("ground", [floor(), SURFACE])
@pytest.mark.parametrize("size", [0.5, 0.01])
def test_pebbles_and_coins_fall_asleep(make_scene, ground, size):
    dice = np.random.default_rng(1)
    directions = dice.normal(size=(200, 3))
    pebble = directions / np.linalg.norm(directions, axis=1, keepdims=True) * [1, 0.6, 0.8] * size
    shapes = [{"type": "mesh", "mesh": "pebble"}, {"type": "cylinder", "radius": size, "length": 0.7 * size}]
    objects = [
        body(
            f"body {i}",
            shapes[i % 2],
            ((i % 3 - 1) * 4 * size, 3 * size, (i // 3 - 1) * 4 * size),
            rotation={"degrees": dice.uniform(0, 360, 3).tolist()},
            rolling_friction=0.05,
        )
        for i in range(9)
    ]
    meshes = {"pebble": {"points": pebble.tolist()}, "ground": flat_mesh(24 * size, size)}
    state = make_scene([ground, *objects], meshes=meshes).step(900, state=True)["state"].objects
    assert {state[each["name"]]["status"][0] for each in objects} == {"asleep"}
