"""Joints' loads and breaking, and how they take edits, sleep, saves and bad input."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, box, floor, near, speed, within
from joints import AXES, X, Y, Z, angle, chain, cube, joint, machine, tangle

import topple
from bench import scenes

WEIGHT = box(mass=10)


def breaks(scene):
    return [event for event in scene.events()["events"] if event["type"] == "break"]


def positions(scene):
    return np.vstack([each["position"] for each in scene.state().objects.values() if "position" in each])


@pytest.mark.parametrize("kind", ["fixed", "ball", "hinge", "distance"])
@pytest.mark.parametrize(("strength", "broken"), [(90, True), (110, False)])
def test_a_joint_reports_its_load_and_breaks_past_it(make_scene, kind, strength, broken):
    scene = make_scene([WEIGHT, joint(kind, position=Y, break_force=strength)])
    fallen = -after(scene, 30, "box")["position"][0][1]
    report = scene["joint"].get()
    assert (report["broken"], fallen > 1) == (broken, broken)
    assert [report["force"], report["torque"]] == near([0 if broken else 98.1, 0], 0.01)
    assert [(each["step"], each["object"], each["other"]) for each in breaks(scene)] == [(1, "joint", "box")] * broken


@pytest.mark.parametrize(("strength", "broken"), [(180, True), (220, False)])
def test_a_joint_breaks_past_its_torque(make_scene, strength, broken):
    scene = make_scene([WEIGHT, joint("fixed", position=[2, 0, 0], break_torque=strength)])
    scene.step(30)
    report = scene["joint"].get()
    assert (report["broken"], report["torque"]) == (broken, near(0 if broken else 196.2))


def test_each_joint_of_a_chain_bears_what_hangs_below(make_scene):
    scene = make_scene(chain(5, 100))
    scene.step(20)
    assert [scene[f"joint {i}"].get()["force"] for i in range(5)] == near([(104 - i) * G for i in range(5)])


@pytest.mark.parametrize(("parameters", "height"), [({}, -1), ({"collide": True}, 0.5), ({"break_force": 0}, 0.5)])
def test_joined_elements_collide_only_if_asked_or_broken_apart(make_scene, parameters, height):
    pair = box(clones={"type": "list", "positions": [[0, 1, 0], [3, 1, 0]]}, force=[1, 0, 0])
    scene = make_scene([floor(), pair, joint("slider", ["box", 0], "floor", limits=[-2, 2], **parameters)])
    assert after(scene, 90, "box")["position"][:, 1] == within([height, 0.5], 0.01)


@pytest.mark.parametrize(("pace", "status"), [(0, "asleep"), (0.001, "simulated")])
def test_a_running_motor_keeps_its_bodies_awake(make_scene, pace, status):
    scene = make_scene([cube(), joint("hinge", motor={"speed": pace})])
    assert after(scene, 200, "box")["status"][0] == status
    scene["joint"].set(motor={"speed": 2})
    assert after(scene, 5, "box")["angular_velocity"][0] == near([0, 2, 0], 1e-3)


def test_joined_bodies_sleep_and_wake_together(make_scene):
    scene = make_scene(chain(3, 1))
    scene.step(150)
    assert (scene.stats()["awake"], scene["joint 0"].get()["force"]) == (0, near(3 * G))
    scene["link 2"].push(impulse=X)
    assert scene.stats()["awake"] == 3


@pytest.mark.parametrize(
    "cut",
    [
        lambda scene: scene["joint"].remove(),
        lambda scene: scene["joint"].set(enabled=False),
        lambda scene: scene["joint"].set(break_force=1),
        lambda scene: scene["post"].remove(),
        lambda scene: scene["post"].set(enabled=False),
    ],
)
def test_a_sleeping_body_falls_when_its_joint_goes(make_scene, cut):
    scene = make_scene([WEIGHT, box("post", [0, 2, 0], mode="static"), joint("ball", "box", "post", Y)])
    assert after(scene, 150, "box")["status"][0] == "asleep"
    cut(scene)
    assert after(scene, 30, "box")["position"][0][1] < -1


def test_joints_go_with_their_objects(make_scene):
    scene = make_scene(chain(2, 1))
    scene["link 1"].remove()
    assert [each["name"] for each in scene.get()["objects"]] == ["link 0", "joint 0"]


def test_a_scene_with_a_disabled_object_moves_as_without_it_and_its_joints(make_scene):
    objects = chain(4, 5, 60)
    without = make_scene(objects[:-2])
    disabled = make_scene([*objects[:-2], {**objects[-2], "enabled": False}, objects[-1]])
    assert np.array_equal(*(after(scene, 60, "link 2")["position"] for scene in (without, disabled)))


def test_an_animated_body_carries_what_is_joined_to_it(make_scene):
    keys = {"position": [{"time": 3, "value": [0, 2, 0]}, {"time": 4, "value": [3, 2, 0]}]}
    scene = make_scene([WEIGHT, box("hand", mode="animated", keys=keys), joint("fixed", "box", "hand", Y)])
    assert after(scene, 170, "box")["status"][0] == "asleep"
    state = after(scene, 40, "box")
    assert [state["position"][0], state["velocity"][0]] == within([[1.5, 0, 0], [3, 0, 0]], 0.02)


def test_at_step_0_moving_a_body_is_as_having_authored_it(make_scene):
    moved, authored = (make_scene([cube(position=start), joint("ball")]) for start in (X, [0, 0, 2]))
    moved["box"].set(position=[0, 0, 2])
    assert np.array_equal(*(after(scene, 30, "box")["position"] for scene in (moved, authored)))


def test_changing_a_joint_keeps_its_hold_and_its_angle(make_scene):
    scene = make_scene([cube(), joint("hinge", axis=Z, motor={"speed": 1})])
    scene.step(30)
    scene["joint"].set(limits=[-1, 1])
    scene["box"].set(center_of_mass=[0.2, 0, 0], scale=2)
    state = after(scene, 60, "box")
    assert (angle(state), state["position"][0]) == (near([1]), within([0, 0, 0], 1e-3))


@pytest.mark.parametrize("how", ["added", "moved"])
def test_a_joint_made_in_mid_run_is_the_same_joint_in_the_document(make_scene, how):
    spring = joint("distance", position=[9, 9, 9], spring={"stiffness": 0})
    scene = make_scene([cube(initial_velocity=[2, 0, 0], linear_damping=1), *[spring] * (how == "moved")], **WEIGHTLESS)
    here = after(scene, 600, "box")["position"][0]
    top = (here + Y).tolist()
    if how == "added":
        scene.add(joint("fixed", position=top))
    else:
        scene["joint"].set(kind="fixed", position=top, spring=None)
    scene["box"].push(impulse=[9, 9, 9])
    assert after(scene, 30, "box")["position"][0] == within(here, 1e-3)
    copy = make_scene(scene.get()["objects"], **WEIGHTLESS)
    scene.reset()
    for each in (scene, copy):
        assert after(each, 60, "box")["position"][0] == within(here, 1e-3)


def test_hold_places_a_joint_in_its_elements_own_frames(make_scene):
    hold = {"a": {"position": X, "rotation": about_z(90)}, "b": {"position": [0, 3, 0]}}
    state = after(make_scene([cube(), joint("fixed", hold=hold)]), 60, "box")
    assert (state["position"][0], angle(state)) == (within([0, 4, 0], 0.01), near([-np.pi / 2]))


@pytest.mark.parametrize("chosen", [{}, {"objects": ["link 0", "link 1"]}])
def test_an_initial_state_keeps_the_joints_where_they_hold(make_scene, chosen):
    scene = make_scene(chain(2, 1, 90))
    scene.step(20)
    scene.set_initial_state(**chosen)
    expected = after(scene, 20, "link 1")["position"]
    scene.reset()
    for each in (scene, make_scene(scene.get()["objects"])):
        assert after(each, 20, "link 1")["position"] == within(expected, 0.005)


def test_an_initial_state_keeps_what_broke_yielded_and_wound_up(make_scene):
    scene = make_scene(machine())
    scene.step(60)
    scene.set_initial_state()
    scene.step(40)
    expected, wound = positions(scene), scene["part 6"].state()["rotation"]
    scene.reset()
    assert scene["weak"].get()["broken"]
    scene.step(40)
    assert positions(scene) == within(expected, 0.05)
    assert np.abs(scene["part 6"].state()["rotation"]) == within(np.abs(wound), 0.01)
    scene.clear_initial_state()
    scene.reset()
    assert not scene["weak"].get()["broken"]


def test_users_may_write_a_joints_initial_state(make_scene):
    spring = joint("distance", spring={"stiffness": 600, "damping": 1}, initial_state={"stretch": 0.5})
    broken = joint("fixed", name="broken", initial_state={"broken": [0]})
    scene = make_scene([cube(position=X), spring, broken], **WEIGHTLESS)
    assert after(scene, 90, "box")["position"][0] == near([1.5, 0, 0], 1e-6)


@pytest.mark.parametrize("steps", [0, 1, 45, 400])
def test_a_save_goes_on_exactly(make_scene, client, steps):
    hanger = [box("post", [0, 9, 0], mode="static"), box(position=[0, 7, 0]), joint("ball", "box", "post", [0, 8, 0])]
    scene = make_scene([*machine(), *hanger, joint("fixed", "part 5", "post", name="frail", break_force=1)])
    if steps:
        scene.step(steps)
    restored = client.scene("restored")
    restored.restore(scene.save())
    for each in (scene, restored):
        each.step(20)
        each["winder"].set(motor={"max_torque": 50})
        each.step(40)
    assert restored.hash() == scene.hash()
    assert restored["hinge"].get() == scene["hinge"].get()


def glued_beam(force):
    pieces = {"from": "voronoi", "count": 6, "glue": {"force": force}}
    return box("beam", [0, 3, 0], [2, 0.4, 0.4], pieces=pieces, mass=10)


def test_a_joint_holds_glued_pieces_as_one(make_scene):
    scene = make_scene([glued_beam(1e5), joint("fixed", ["beam", 4], position=[0, 4, 0])])
    start = positions(scene)
    scene.step(60)
    assert (positions(scene), scene["joint"].get()["force"]) == (within(start, 0.005), near(98.1))


def test_a_joint_tears_its_piece_from_weak_glue_and_keeps_it_across_a_save(make_scene, client):
    scene = make_scene([glued_beam(2)])
    start = positions(scene)
    scene.add(joint("fixed", ["beam", 4], position=start[4].tolist()))
    scene.step(20)
    restored = client.scene("restored")
    restored.restore(scene.save())
    for each in (scene, restored):
        each.step(60)
    assert positions(scene)[4] == within(start[4], 0.005)
    assert positions(scene)[:, 1].min() < 0
    assert restored.hash() == scene.hash()


def test_joints_give_the_same_bits_on_every_path_and_with_any_body_ids(start_daemon):
    net = scenes.net(20)
    copies = [
        {**each, **{key: f"{each[key]} {i}" for key in ("name", "a", "b") if key in each}, "collides_with": []}
        for i in range(12)
        for each in machine()
    ]
    copies = [{k: v for k, v in each.items() if k != "collides_with" or "shape" in each} for each in copies]
    hashes = set()
    for flags, litter in [(("--threads", 1), 0), (("--threads", 4), 0), (("--threads", 2, "--simd", "baseline"), 9)]:
        scene = start_daemon(*flags).connect(timeout=600).scene("joints")
        scene.create({"objects": [ball(f"litter {i}") for i in range(litter)]})
        for i in range(litter):
            scene[f"litter {i}"].remove()
        scene.add(*net["objects"], *copies)
        scene.step(40)
        hashes.add(scene.hash())
    assert len(hashes) == 1


@pytest.mark.parametrize("reach", [1.01, 3])
def test_rods_that_are_too_short_leave_a_body_at_rest(make_scene, reach):
    rods = [joint("distance", position=[x, 0, 0], name=f"rod {x}", min=1, max=1) for x in (-reach, reach)]
    assert speed(after(make_scene([cube(), *rods]), 300, "box")) < 0.05


def test_a_body_takes_more_joints_than_there_are_colours(make_scene):
    ropes = [joint("distance", "box", "other", name=f"rod {i}") for i in range(80)]
    scene = make_scene([cube(), cube(name="other", position=[0, 2, 0]), joint("fixed", "other"), *ropes])
    assert after(scene, 60, "box")["position"][0] == within([0, 0, 0], 0.01)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"a": "nothing"}, 'a: there is no object "nothing"'),
        ({"b": ["box", 3]}, "has no element 3"),
        ({"b": ["box", 0]}, "to itself"),
        ({"a": "joint"}, 'a: "joint" is a joint'),
        ({"a": None}, "a"),
        ({"kind": "ball", "motor": {"speed": 1}}, "motor: is only for hinge and slider"),
        ({"motor": {"max_force": 1}}, "motor.max_force: is only for slider"),
        ({"keys": {"cone": [{"time": 0, "value": 1}]}}, "cone: is only for ball"),
        ({"limits": [1, 0]}, "limits: the least"),
        ({"axis": [0, 0, 0]}, "axis"),
        ({"scale": 2}, "scale: a joint has no size"),
        ({"keys": {"position": [{"time": 0, "value": X}]}}, "keys: a joint moves with its elements"),
        ({"kind": "distance", "min": 2, "max": 1}, "min: the least"),
        ({"kind": "generic", "axis_limits": [{"max": 1}]}, r"axis_limits\[0\]: needs axes"),
        ({"kind": "generic", "axis_limits": [{"linear": AXES, "max": -1}]}, "at least 0"),
        ({"kind": "generic", "axis_limits": [{"linear": AXES, "max": 0}] * 5}, "15 constraints"),
        ({"kind": "generic", "drives": [{"linear": "x", "angular": "x"}]}, r"drives\[0\]"),
        ({"initial_state": {"hold": [0] * 15}}, "initial_state: hold"),
    ],
)
def test_a_bad_joint_is_refused_with_its_cause(make_scene, parameters, message):
    scene = make_scene([cube()])
    with pytest.raises(topple.ToppleError, match=message):
        scene.add({**joint("hinge"), **parameters})
    assert len(scene.objects()) == 1


def test_a_joint_that_is_moved_with_over_is_the_one_in_the_document(make_scene):
    pivot = {"name": "pivot", "type": "joint", "kind": "ball", "a": "ball", "position": [1, 0, 0]}
    documents = []
    for over in (0, 20):
        scene = make_scene([ball(radius=0.1), pivot])
        scene.step(10)
        scene.call("object.set", object="pivot", parameters={"position": [2, 1, 0]}, over=over)
        scene.step(30)
        documents.append((scene.get(), scene.hash()))
    assert documents[0] == documents[1]


def test_a_jointed_group_leaves_the_extent_as_one(make_scene):
    cars = [box(f"car {i}", (-2 * i, 0, 0), initial_velocity=[10, 0, 0]) for i in range(4)]
    couplings = [joint("ball", f"car {i}", f"car {i + 1}", (-2 * i - 1, 0, 0), f"coupling {i}") for i in range(3)]
    scene = make_scene([*cars, *couplings], extent=7.9, **WEIGHTLESS)
    scene.step(120)
    for i in range(4):
        state = scene[f"car {i}"].state()
        assert state["status"][0] == "out"
        assert state["position"][0] == within([8 - 2 * i, 0, 0], 1e-4)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("kind", ["ball", "fixed"])
def test_a_joint_of_a_large_net_passes_on_only_as_much_of_a_blow_as_it_could_bear(make_scene, rate, kind):
    objects = [box(mass=1, initial_velocity=[10, 0, 0]), joint(kind, break_force=120), *tangle("box")]
    scene = make_scene(objects, step_rate=rate, **WEIGHTLESS)
    assert after(scene, rate // 4, "box")["velocity"][0] == within([10 - 120 / 60, 0, 0], 0.01)
    assert scene["joint"].get()["broken"]
