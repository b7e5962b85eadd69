"""Joints that hold a soft body's point or a chain's link."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, box, near, track, within
from joints import Y, joint

import topple

SLACK = {name: {"stiffness": 0} for name in ("structural", "flexion")}


def beads(name="beads", position=(0, 0, 0)):
    """Two loose points of 1 kg, the first at `position`."""
    shape = {"type": "mesh", "mesh": "pair"}
    return {"name": name, "type": "soft", "shape": shape, "position": list(position), "mass": 2, **SLACK}


@pytest.fixture
def make(make_scene):
    meshes = {"pair": {"points": [[0, 0, 0], [0, 0, 5]], "lines": [[0, 1]]}}
    return lambda objects, **settings: make_scene(objects, meshes=meshes, **settings)


@pytest.mark.parametrize(
    ("kind", "parameters", "height"),
    [
        ("fixed", {"position": [3, 3, 3]}, 0),
        ("ball", {}, 0),
        ("distance", {"position": Y}, 0),
        ("distance", {"position": Y, "max": 1.5}, -0.5),
        ("distance", {"position": [0, -2, 0], "min": 1.5}, -0.5),
        ("distance", {"position": Y, "spring": {"stiffness": 100, "damping": 1}}, -0.0981),
    ],
)
def test_a_point_hangs_from_the_world(make, kind, parameters, height):
    scene = make([beads(), joint(kind, ["beads", 0], **parameters)])
    held, loose = after(scene, 60, "beads")["position"]
    assert (held, scene["joint"].get()["force"]) == (within([0, height, 0], 0.003), near(G))
    assert loose[1] < -4


def test_a_point_swings_about_a_ball_joint_that_is_away_from_it(make):
    path = track(make([beads(position=[1, 0, 0]), joint("ball", "beads")]), 60, "beads")["position"]
    assert (np.linalg.norm(path, axis=1), path[:, 1].min()) == (within([1] * 60, 0.003), near(-1))


@pytest.mark.parametrize("ends", [("beads", "box"), ("box", "beads")])
def test_a_body_and_a_point_pull_each_other(make, ends):
    scene = make(
        [beads(position=[-1, 0, 0]), box(mass=3, initial_velocity=[4, 0, 0]), joint("fixed", *ends)], **WEIGHTLESS
    )
    assert after(scene, 30, "beads")["velocity"][0] == near([3, 0, 0], 0.02)
    assert scene["box"].state()["velocity"][0] == near([3, 0, 0], 0.02)


def test_points_of_two_objects_hold_each_other(make):
    scene = make([beads(), beads("upper", Y), joint("ball", "beads", "upper"), joint("fixed", "upper", name="top")])
    assert after(scene, 30, "beads")["position"][0] == within([0, 0, 0], 0.005)
    assert scene["top"].get()["force"] == near(2 * G)


@pytest.mark.parametrize(("strength", "broken"), [(9, True), (11, False)])
def test_a_joint_on_a_point_breaks(make, strength, broken):
    scene = make([beads(), joint("fixed", "beads", break_force=strength)])
    assert (after(scene, 30, "beads")["position"][0][1] < -1, scene["joint"].get()["broken"]) == (broken, broken)


def test_a_spring_on_a_point_yields_and_is_saved(make, client):
    spring = joint("distance", "beads", position=Y, spring={"stiffness": 100, "damping": 1, "elastic_limit": 0.1})
    scene, restored = make([beads(), spring], **WEIGHTLESS), client.scene("restored")
    scene["beads"].place(elements=[0], position=[0, -0.5, 0])
    scene.step(5)
    restored.restore(scene.save())
    for each in (scene, restored):
        assert 1 - after(each, 90, "beads")["position"][0][1] == near(1.364)
    assert restored.hash() == scene.hash()


def test_a_body_hangs_from_a_chains_link_until_either_goes(make):
    rope = {"name": "rope", "type": "chain", "count": 11, "link_length": 0.1, "link_mass": 0.5, "direction": [0, -1, 0]}
    scene = make([rope, box(position=[0, -1.5, 0], mass=1), joint("ball", "box", ["rope", 10], [0, -1, 0])])
    assert after(scene, 60, "box")["position"][0] == within([0, -1.5, 0], 0.02)
    scene["rope"].set(enabled=False)
    assert after(scene, 30, "box")["position"][0][1] < -2.5
    scene["rope"].remove()
    assert [each["name"] for each in scene.objects()] == ["box"]


@pytest.mark.parametrize(
    "parameters", [{"kind": "hinge"}, {"cone": 1}, {"break_torque": 1}, {"anchor_a": Y, "kind": "distance"}]
)
def test_what_a_point_cannot_obey_is_refused(make, parameters):
    with pytest.raises(topple.ToppleError, match=f'{next(iter(parameters))}: the elements of "beads" are points'):
        make([beads(), {**joint("ball", "beads"), **parameters}])


def test_a_rope_on_a_point_has_a_coordinate(make):
    scene = make([beads(), joint("distance", "beads", position=Y, max=20)])
    height = after(scene, 30, "beads")["position"][0][1]
    report = scene["joint"].get()
    assert [report["coordinate"], report["rate"]] == near([1 - height, -scene["beads"].state()["velocity"][0][1]])
    assert height < -1
