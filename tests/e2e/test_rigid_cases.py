"""The scenes of cases/rigid give the right result with no solver setting touched, at any step rate."""

import math

import numpy as np
import pytest
from bodies import G, about_z
from rigid_cases import (
    OVERLAP,
    SHARE,
    angle_about_z,
    at_each_rate,
    case,  # noqa: F401 - a fixture
    check,
    check_at_most,
    check_equal,
    length,
    tilt_degrees,
)

from bench.overlap import matrices

# ruff: noqa: F811
pytestmark = at_each_rate


# Joints


def test_hinge_motor_offset(case):
    (ball,) = case.until(3, "b")
    check("position", ball["position"], [1, 0, 0], size=0.2)


def test_hinge_limit_offset(case):
    (ball,) = case.until(3, "b")
    check("distance from the pivot", length(ball["position"]), 1, size=0.2)
    check("last angle", angle_about_z(ball["rotation"][-1]), -0.5)


def test_hinge_limit_offset__cone(case):
    case.document["objects"][1] = {"type": "joint", "kind": "ball", "a": "b", "axis": [1, 0, 0], "cone": 0.5}
    case.restart()
    test_hinge_limit_offset(case)


def test_hinge_brake_climbs(case):
    (bar,) = case.until(2, "b")
    check("height of the tip", 0.3 * np.sin(angle_about_z(bar["rotation"])), 0, size=0.05)


def test_placed_hinge_snaps_back(case):
    case.scene["b"].push(angular_impulse=[0, 0, 10])
    check("angle at the stop", angle_about_z(case.at(1.5)["b"]["rotation"]), 2.8)
    position = [0.5 * math.cos(-1), 0.5 * math.sin(-1), 0]
    rotation = about_z(math.degrees(-1))
    case.scene["b"].place(position=position, rotation=rotation, velocity=[0, 0, 0], angular_velocity=[0, 0, 0])
    x, y, _ = case.at(2)["b"]["position"][0]
    check("angle", math.atan2(y, x), -1)


def test_loop_of_joints_stretches(case):
    (load,) = case.until(5, "load")
    check("height of the load", load["position"][..., 1], -3.15, size=0.3)


def test_parked_car_shivers(case):
    case.at(10)
    (body,) = case.until(11, "body")
    check("movement", body["position"] - body["position"][0], 0, size=0)
    check("height", body["position"][..., 1], 0.45, size=0.2, share=OVERLAP)
    check_equal("status", case.at(11)["body"]["status"][0], "asleep")


def test_ragdoll_joint_gap(case):
    joints = [each for each in case.objects.values() if each.get("type") == "joint"]
    names = sorted({joint[side] for joint in joints for side in "ab"})
    tracks = dict(zip(names, case.until(20, *names, channels=("position", "rotation"))))

    def anchor(joint, side):
        track, start = tracks[joint[side]], case.objects[joint[side]]["position"]
        return track["position"] + matrices(track["rotation"]) @ np.subtract(joint["position"], start)

    check_at_most("gap", [length(anchor(joint, "a") - anchor(joint, "b")) for joint in joints], 0.001)


# Events and triggers


def test_trigger_missed(case):
    target = case.at(40 / 60)["t"]
    ball_mass = 1000 * 4 / 3 * math.pi * 0.2**3
    check_equal("status", target["status"][0], "simulated")
    check("velocity", target["velocity"], [6 * ball_mass / (ball_mass + 1000), 0, 0])


def check_one_contact(case, drop):
    speeds = [event["speed"] for event in case.events("contact")]
    check_equal(f"count of contacts {speeds}", len(speeds), 1)
    check("speed", speeds, math.sqrt(2 * G * drop))


def test_contact_event_missed(case):
    case.at(35 / 60)
    check_one_contact(case, 0.8)


def test_contact_event_speed(case):
    case.at(0.5)
    check_one_contact(case, 0.5)


def test_sensor_behind_wall(case):
    check("where the ball stops", case.at(20 / 60)["b"]["position"], [-0.1, 0, 0], size=0.2)
    check_equal("count of enter events", len(case.events("enter")), 0)


# Loads and stacks


def test_overlap_flies_apart(case):
    state = case.at(2)
    check_at_most("speed", length(state["b"]["velocity"]), 0.1)
    check_at_most("overlap", case.overlap(state, "b"), OVERLAP)


def test_loaded_body_gains_mass(case):
    check("velocity", case.at(3)["sheet"]["velocity"], [1, 0, 0])
    # A weight is a rate of momentum, which is kept to 1%.
    check("load on the floor", sum(each["force"] for each in case.scene["floor"].contacts()), 101 * G, share=0.01)


@pytest.mark.heavy
def test_heavy_on_light(case):
    die, weight = (track["position"][..., 1] for track in case.until(2, "die", "weight"))
    check("underside of the die", die - 0.01, 0, size=0.02, share=OVERLAP)
    check("underside of the weight, over the die's", weight - 0.05 - (die - 0.01), 0.02, share=OVERLAP)


def test_gripper_sinks(case):
    state = case.at(1)
    left, block, right = (state[name]["position"][0] for name in ("left", "b", "right"))
    check("gap between the fingers", right[0] - left[0] - 0.02, 0.04, share=OVERLAP)
    check("position of the block", block, 0, size=0.04)


def check_stack(case, thickness):
    state = case.at(10)
    heights = state["b"]["position"][:, 1]
    check("height", heights.max() + thickness / 2, 10 * thickness)
    check("from one layer to the next", np.diff(heights, prepend=-thickness / 2), thickness, share=OVERLAP)
    check_equal("statuses", set(state["b"]["status"]), {"asleep"})


def test_coin_stack(case):
    check_stack(case, 0.002)


def test_dice_tower(case):
    check_stack(case, 0.016)


def test_overhang_bricks(case):
    (bricks,) = case.until(3, "b")
    check("positions", bricks["position"], case.objects["b"]["clones"]["positions"], size=0.065)


@pytest.mark.heavy
def test_pour_overlap(case):
    falling, resting = (case.overlap(case.at(step / 60), "dice", "coins", "ducks") for step in (20, 175))
    check_at_most("overlap at rest", resting, OVERLAP)
    check_at_most("overlap while falling", falling, OVERLAP)


def test_ring_chain_parts(case):
    (rings,) = case.until(2, "s")
    hole_diagonal = math.hypot(0.035, 0.015)
    check_at_most("from one ring to the next", length(np.diff(rings["position"], axis=1)), hole_diagonal * (1 + SHARE))


# Sliding and hitting


def test_tile_seam(case):
    (box,) = case.until(20 / 60, "b")
    check("height", box["position"][..., 1], 0.25)
    check("velocity", box["velocity"][-1], [5 - 0.5 * G * case.time, 0, 0])


def test_turntable_drift(case):
    (box,) = case.until(6, "b")
    check("radius", length(box["position"][..., ::2]), 0.1)


def test_cradle_row(case):
    state = case.at(1)
    check("velocities", np.vstack([state["a"]["velocity"], state["row"]["velocity"]])[:, 0], [0, 0, 0, 0, 2])


def test_stick_through_board(case):
    stick, board = case.until(0.5, "b", "board")
    up = matrices(board["rotation"])[..., 1]
    half_height = np.abs(np.einsum("sei,seij->sej", up, matrices(stick["rotation"]))) @ [0.01, 0.05, 0.01]
    clearance = np.sum((stick["position"] - board["position"]) * up, axis=-1) - half_height - 0.015
    over_the_board = length(stick["position"] - board["position"]) < 1
    check_at_most("depth under the board's top", -clearance[over_the_board], OVERLAP * 0.02)


def test_flipper_direction(case):
    direction = math.radians(145)
    right = [3.02 * math.cos(direction), 3.02 * math.sin(direction), 0]
    check("velocity", case.at(8 / 60)["b"]["velocity"], right, size=3.02)


# Spinning


def test_disc_spin_pose(case):
    _, y, _, w = case.at(1 / 60)["b"]["rotation"][0]
    right = 150 * case.time
    check("angle", right + math.remainder(2 * math.atan2(y, w) - right, math.tau), right, size=2.5)


def test_free_spin_gains_energy(case):
    (box,) = case.until(1, "b", channels=("energy",))
    check("energy", box["energy"], (0.2**2 + 0.1**2) / 12 * 200**2 / 2)


def test_fast_top_falls(case):
    (top,) = case.until(2, "b")
    # Friction on the round tip makes it nod by a degree or two, and slowly rise.
    check("tilt in degrees", tilt_degrees(top["rotation"]), 10, share=0.3)


def test_gyroscope_rate(case):
    (disc,) = case.until(3, "b")
    x, _, z = disc["position"][:, 0].T
    check("precession", np.unwrap(np.arctan2(-z, x))[-1] / case.time, G * 0.04 / (0.05**2 / 2 * 150))


def test_rocking_gains_energy(case):
    (toy,) = case.until(20, "s")
    check_at_most("tilt in degrees", tilt_degrees(toy["rotation"]), 60 * (1 + SHARE))


# Floating and directing


def test_flake_bobs(case):
    case.at(10)
    (flake,) = case.until(11, "b")
    check("speed", length(flake["velocity"]), 0, size=0.02)
    check("height", flake["position"][..., 1], 0.0001 - 0.00002, size=0.02)


def test_return_to_a_turning_timeline(case):
    for time in (2.25, 10):
        check_equal(f"status at {time} s", case.at(time)["s"]["status"][0], "animated")
    check_equal("count of returned events", len(case.events("returned")), 1)


def test_return_to_a_turning_timeline__at_once(case):
    case.objects["s"]["transition"] = {"time": 0}
    case.restart()
    check_equal("status", case.at(1.25)["s"]["status"][0], "animated")
    check_equal("count of returned events", len(case.events("returned")), 1)


def test_initial_state_moves_the_live_scene(case):
    case.at(1)
    case.scene.set_initial_state()
    check("position", case.at(1 + 1 / 60)["s"]["position"], [case.time, 0, 0])
