"""Reading and driving joints: coordinates, servos, efforts, friction and `joint.drive`."""

import contextlib
import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, box, keys, near, within
from joints import AXES, X, Y, Z, cube, joint, rig  # noqa: F401 - a fixture
from support import refused

import topple
from bench import cartpoles

# ruff: noqa: F811
CHANNELS = ["coordinate", "rate"]


def read(scene, steps=0, name="joint"):
    if steps:
        scene.step(steps)
    state = scene.state(objects=[name], channels=CHANNELS).objects[name]
    return [float(state[channel].item()) for channel in CHANNELS]


def test_a_free_hinge_counts_its_turns(rig):
    scene = rig([cube(initial_angular_velocity=[0, 0, -20]), joint("hinge", axis=Z)])
    assert read(scene) == near([0, -20], 1e-6)
    assert read(scene, 120) == within([-40, -20], 0.01)
    assert [scene["joint"].get()[channel] for channel in CHANNELS] == within([-40, -20], 0.01)


def test_coordinates_are_of_a_as_seen_from_b(make_scene):
    both = [cube(initial_velocity=[3, 0, 0]), cube(name="other", position=[-2, 0, 0], initial_velocity=X)]
    joints = [joint("slider", "box", "other", axis=X), joint("distance", "box", "other", name="rope", max=9)]
    scene = make_scene([*both, *joints, joint("generic", name="free")], **WEIGHTLESS)
    assert [read(scene, 60), read(scene, name="rope")] == within([[2, 2], [4, 2]], 1e-4)
    assert scene.state(channels=CHANNELS).objects["free"] == scene.state().objects["rope"] == {}


@pytest.mark.parametrize("encoding", ["plain", "packed", "delta"])
def test_coordinates_are_streamed(make_scene, encoding):
    scene = make_scene([cube(), joint("hinge", axis=Z, motor={"speed": 9})])
    with scene.stream(channels=CHANNELS, encoding=encoding) as stream:
        for _ in range(3):
            scene.step(20)
        state = next(frame for frame in stream if frame.step == 60).objects["joint"]
    assert [state[channel].item() for channel in CHANNELS] == within([9, 9], 0.002)


def test_coordinates_are_baked(make_scene):
    scene = make_scene([cube(), joint("hinge", axis=Z, motor={"speed": 9})])
    scene.bake(60)
    assert scene.cache_state(40, channels=CHANNELS).objects["joint"]["coordinate"] == near([6])


def test_turns_last_through_a_save_and_a_change_but_not_into_new_limits(make_scene, client):
    scene = make_scene([cube(initial_angular_velocity=[0, 0, 13]), joint("hinge", axis=Z)])
    scene.step(60)
    scene["joint"].set(motor={"speed": 0})
    scene.step(1)
    restored = client.scene("restored")
    restored.restore(scene.save())
    assert read(restored, 5) == read(scene, 5) == within([13, 0], 1e-3)
    scene["joint"].set(limits=[-1, 1])
    assert read(scene, 5) == within([13 - 4 * math.pi, 0], 1e-3)


def test_a_placed_hinge_reads_as_it_will_go_on(make_scene):
    scene = make_scene(
        [cube(initial_angular_velocity=[0, 0, 5]), joint("hinge", axis=Z, limits=[-2.8, 2.8], friction=0)]
    )
    scene.step(60)
    scene["box"].place(rotation=about_z(-60))
    assert [read(scene)[0], read(scene, 5)[0]] == near([-math.pi / 3] * 2)


@pytest.mark.parametrize(
    ("motor", "reading"),
    [
        ({"position": 8}, [8, 0]),
        ({"position": 8, "speed": 2}, [2, 2]),
        ({"position": -8, "speed": 2}, [-2, -2]),
        ({"position": 80, "max_torque": 3}, [2.5, 5]),
        ({"position": 1, "stiffness": 400}, [1.005, 0]),
        ({"position": 1, "stiffness": 200, "damping": 25, "effort": 18}, [1.1, 0]),
        ({"position": 1, "stiffness": 200, "damping": 25, "speed": 2}, [1.26, 0]),
        ({"effort": 3}, [2.5, 5]),
        ({"effort": -30, "max_torque": 3}, [-0.5, -1]),
        ({"effort": 58, "damping": 30}, [2 - 2 / 30, 2]),
        ({"effort": 3, "speed": 0}, [0, 0]),
        ({"stiffness": 5, "damping": 1}, [0, 0]),
    ],
)
def test_a_hinge_motor_seeks_a_position_or_gives_an_effort(rig, motor, reading):
    scene = rig([cube(torque=[0, 0, 2]), joint("hinge", axis=Z, motor=motor)])
    assert read(scene, 60) == within(reading, 0.02)


@pytest.mark.parametrize(
    ("motor", "height"),
    [({"position": 0.5}, 0.5), ({"position": 9}, 1), ({"position": 0, "stiffness": 6000}, -G / 1000)],
)
def test_a_slider_servo_bears_a_weight(rig, motor, height):
    assert read(rig([cube(), joint("slider", limits=[-1, 1], motor=motor)]), 60) == near([height, 0], 1e-3)


def test_a_servo_follows_keys_and_sleeps_only_once_it_is_there(make_scene):
    scene = make_scene([cube(), joint("hinge", axis=Z, keys={"motor.position": keys((0, 0), (1, 3))})])
    assert read(scene, 30)[0] == within(1.5, 1e-3) and read(scene, 60) == within([3, 0], 1e-3)
    scene = make_scene([cube(), joint("hinge", axis=Z, motor={"position": 0.01, "speed": 0.002})])
    assert after(scene, 500, "box")["status"][0] == "asleep" and read(scene) == near([0.01, 0])


def test_a_speed_that_was_left_out_eases_from_0(make_scene):
    scene = make_scene([cube(), joint("hinge", axis=Z, motor={})])
    scene.call("object.set", object="joint", parameters={"motor": {"speed": 6}}, over=60)
    assert read(scene, 30)[1] == within(3, 0.11)


@pytest.mark.parametrize(("load", "gain"), [(4.9, 0), (9, 4)])
@pytest.mark.parametrize(
    ("kind", "parameters", "way"),
    [
        ("hinge", {"axis": Z}, Z),
        ("ball", {}, Z),
        ("ball", {}, [2 / 3, -1 / 3, 2 / 3]),
        ("generic", {"axis_limits": [{"linear": AXES, "max": 0}]}, [0.6, 0.8, 0]),
    ],
)
def test_friction_resists_a_torque_alike_about_any_axis(rig, kind, parameters, way, load, gain):
    scene = rig([cube(torque=np.multiply(way, load).tolist()), joint(kind, friction=5, **parameters)], **WEIGHTLESS)
    assert after(scene, 60, "box")["angular_velocity"][0] == within(np.multiply(way, gain), 0.05)


@pytest.mark.parametrize(("friction", "gain"), [(60, 0), (30, G - 5)])
@pytest.mark.parametrize(("kind", "parameters"), [("slider", {}), ("distance", {"max": 99}), ("generic", {})])
def test_friction_resists_a_weight(rig, kind, parameters, friction, gain):
    scene = rig([cube(), joint(kind, position=[0, int(kind == "distance"), 0], friction=friction, **parameters)])
    assert after(scene, 60, "box")["velocity"][0] == within([0, -gain, 0], 0.02)


def test_friction_stops_a_swing_by_the_work_that_it_does(make_scene):
    scene = make_scene([ball("box", X, 0.1, mass=1), joint("ball", friction=G * math.sin(2) / 2)])
    angles = [math.atan2(-y, x) for x, y, _ in (after(scene, 2, "box")["position"][0] for _ in range(60))]
    assert max(angles) == pytest.approx(2, abs=0.01)


def arm():
    return [
        *(cube(name=f"link {i}", position=[i + 0.5, 0, 0]) for i in range(3)),
        *(joint("hinge", f"link {i}", i and f"link {i - 1}", [i, 0, 0], f"j{i}", axis=Z, motor={}) for i in range(3)),
        joint("ball", "link 0", name="pivot"),
    ]


@pytest.mark.parametrize("pack", [list, lambda values: np.array(values, "<f4").tobytes()])
def test_one_call_drives_many_joints_and_is_replayed(make_scene, pack):
    scene, names = make_scene(arm()), ["j0", "j1", "j2"]
    scene.step(5)
    scene.drive(names, position=pack([0.5, -0.25, 1]), speed=pack([2, 2, 2]))
    scene.step(60)
    assert [read(scene, name=name)[0] for name in names] == within([0.5, -0.25, 1], 1e-3)
    before = scene.hash()
    scene.seek(2)
    scene.seek(65)
    assert scene.hash() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"joints": ["j0", "j1"], "speed": [1]}, "speed: has 1 values for 2 joints"),
        ({"joints": ["j0"]}, "needs `position`, `speed` or `effort`"),
        ({"joints": ["j0", "link 1"], "effort": [1, 1]}, r'joints\[1\]: "link 1" is a rigid'),
        ({"joints": ["j0", "pivot"], "effort": [1, 1]}, "pivot.*motor: is only for hinge and slider"),
        ({"joints": ["j0", "j7"], "effort": [1, 1]}, 'no object named "j7"'),
        ({"joints": ["j0", "j1"], "speed": [1, 1e9]}, "j1.*motor.speed"),
    ],
)
def test_a_bad_drive_changes_nothing(make_scene, arguments, message):
    scene = make_scene(arm())
    before = scene.get()
    with pytest.raises(topple.ToppleError, match=message):
        scene.call("joint.drive", **arguments)
    assert scene.get() == before


def drive_a_while(scene, setting, steps=range(12), *, in_batch=False):
    for step in steps:
        values = {setting: [math.sin(step), 0, step // 3]}
        with scene.batch() if in_batch else contextlib.nullcontext():
            scene.drive(["j0", "j1", "j2"], **values)
        scene.step()


@pytest.mark.parametrize("setting", ["position", "speed", "effort"])
def test_driving_in_each_step_is_the_same_as_setting_the_joints(client, make_scene, setting):
    """In a batch it makes new definitions, and alone it writes into those that nothing shares."""
    scene = make_scene(arm())
    other = scene.fork("other")
    drive_a_while(scene, setting)
    drive_a_while(other, setting, in_batch=True)
    assert (scene.hash(), scene.get(), scene["j2"].get()) == (other.hash(), other.get(), other["j2"].get())
    assert scene["j2"].get()["parameters"]["motor"][setting] == 3
    scene.seek(5)
    scene.seek(12)
    assert scene.hash() == other.hash()


def test_driving_leaves_forks_and_the_past_alone_and_reaches_streams(make_scene):
    scene = make_scene(arm())
    drive_a_while(scene, "effort", range(5))
    fork = scene.fork("fork")
    before = fork.get()
    drive_a_while(scene, "effort", range(5, 12))
    assert fork.get() == before != scene.get()
    fork.delete()
    with scene.stream() as stream:
        stream.next_frame()
        scene.drive(["j1"], effort=[7])
        method, change = next(
            each for each in iter(lambda: scene.client.notification(stream.id), None) if "changed" in each[1]
        )
    assert change["changed"][0]["motor"]["effort"] == 7, method
    scene.seek(4)
    assert scene["j0"].get()["parameters"]["motor"]["effort"] in (math.sin(3), math.sin(4))


def test_a_drive_that_is_out_of_range_changes_no_joint_of_a_running_loop(make_scene):
    scene = make_scene(arm())
    drive_a_while(scene, "speed")
    before = scene.get()
    with refused("invalid_argument", "j1", "motor.speed"):
        scene.drive(["j0", "j1"], speed=[1, 1e9])
    assert scene.get() == before


def test_control_drives_steps_and_reads(make_scene):
    scene = make_scene(arm())
    other = scene.fork("other")
    read = scene.control(["j0", "j2"], position=[0.5, -0.25], steps=60)
    other.drive(["j0", "j2"], position=[0.5, -0.25])
    other.step(60)
    assert scene.hash() == other.hash() and read["coordinate"] == within([0.5, -0.25], 1e-3)
    assert len(scene.control(["j0"], effort=[0], read=["j0", "j1", "j2"])["rate"]) == 3
    with refused("not_found", "j7"):
        scene.control(["j7"], effort=[0], read=["j0"])
    with refused("invalid_argument", "batch"), scene.batch():
        scene.control(["j0"], effort=[0])


@pytest.mark.parametrize(("kind", "message"), [("fixed", "friction: is only for"), ("distance", "a rod has none")])
def test_friction_needs_something_to_resist(make_scene, kind, message):
    with pytest.raises(topple.ToppleError, match=message):
        make_scene([box(), joint(kind, position=Y, friction=1)])


def test_a_controller_balances_cart_poles_and_reads_them_in_one_call(client):
    states = cartpoles.balance(cartpoles.start_topple(client), 480)
    assert np.abs(states[-1]).max() < 0.01 < np.abs(states[30]).max()
    scene, joints = client.scene("cartpoles"), ["hinge3", "rail60", "hinge3"]
    read, state = scene.call("joint.read", joints=joints), scene.state(channels=["coordinate", "rate"]).objects
    for channel in "coordinate", "rate":
        assert read[channel] == [state[name][channel][0] for name in joints]
    with refused("invalid_argument", "joints[1]", "cart0"):
        scene.read_joints(["rail0", "cart0"])


@pytest.mark.parametrize("rate", [24, 240])
@pytest.mark.parametrize(("torque", "load"), [(1, 0), (20, 0), (20, 30)])
def test_a_servo_with_a_bounded_torque_brakes_in_time(make_scene, rate, torque, load):
    motor = {"position": 1, "max_torque": torque}
    objects = [box("arm", [0.25, 0, 0], [0.5, 0.05, 0.05], mass=2), joint("hinge", "arm", axis=Y, motor=motor)]
    if load:
        objects += [ball("load", [0.6, 0, 0], 0.05, mass=load), joint("fixed", "load", "arm", [0.5, 0, 0], "grip")]
    scene = make_scene(objects, step_rate=rate)
    least = 2 * math.sqrt((2 * 0.5**2 / 3 + load * 0.6**2) / torque)
    angles = [read(scene, 1)[0] for _ in range(round((1.25 * least + 0.15) * rate))]
    assert max(angles) < 1.01 and angles[-1] > 0.99


@pytest.mark.parametrize("share", [0.3, 0.65, 0.9])
def test_a_servo_lowers_a_heavy_load_without_overshoot(make_scene, share):
    motor = {"position": -2, "max_force": 10 * G / share}
    scene = make_scene([box(mass=10), joint("slider", axis=Y, motor=motor)])
    offsets = [read(scene, 2)[0] for _ in range(120)]
    assert min(offsets) > -2.02 and offsets[-1] < -1.98
