"""Making the present the start."""

import pytest
from bodies import WEIGHTLESS, ball, box, floor, within
from support import edit, refused

WALL = box("wall", (0, 2.5, 0), clones={"type": "grid", "count": [3, 3, 1], "spacing": [1.1, 1.3, 1]})


def test_a_settled_wall_starts_settled_until_that_is_cleared(make_scene, client):
    scene = make_scene([floor(), WALL])
    authored = scene["wall"].state()["position"]
    scene.step(600, until="asleep")
    settled = scene["wall"].state()["position"]
    assert settled[:, 1].max() < authored[:, 1].max() - 1
    scene.set_initial_state()
    scene.reset()
    copy = client.scene("copy")
    copy.create(scene.get())
    for each in (scene, copy):
        assert each["wall"].state()["position"] == within(settled, 1e-6)
        each.step(30)
        assert each["wall"].state()["position"] == within(settled, 0.01)
    scene.clear_initial_state()
    assert scene["wall"].state()["position"] == within(settled, 0.01)
    scene.reset()
    assert scene["wall"].state()["position"] == within(authored, 0)
    assert scene.get()["objects"] == [floor(), WALL]


def test_it_keeps_velocities_for_the_chosen_objects_only(make_scene):
    scene = make_scene([ball("a"), ball("b", (5, 0, 0))])
    scene.step(30)
    scene.set_initial_state(objects=["a"])
    scene.reset()
    scene.step(30)
    assert [scene[name].state()["position"][0][1] for name in "ab"] == pytest.approx([-4.905, -1.226], rel=0.02)
    with refused("not_found", '"c"'):
        scene.set_initial_state(objects=["c"])


def test_setting_the_authored_pose_clears_it_with_a_warning(make_scene):
    scene = make_scene([ball(initial_state={"position": [[1, 2, 3]]})])
    assert "warnings" not in scene["ball"].set(friction=0)
    assert scene["ball"].state()["position"][0] == within([1, 2, 3], 0)
    assert "initial state" in scene["ball"].set(position=[0, 7, 0])["warnings"][0]
    assert scene["ball"].state()["position"][0] == within([0, 7, 0], 0)


def test_in_a_batch_it_sees_the_calls_before_it(make_scene):
    scene = make_scene([ball("a")], **WEIGHTLESS)
    scene.step()
    calls = [edit("object.add", objects=[ball("b")])]
    calls += [edit("object.place", object=name, position=[x, 1, 0]) for name, x in (("a", 2), ("b", 4))]
    scene.call("scene.batch", calls=[*calls, edit("scene.set_initial_state")])
    scene.reset()
    assert [list(scene[name].state()["position"][0]) for name in "ab"] == [[2, 1, 0], [4, 1, 0]]
    with refused("invalid_argument", "calls[5]", "only 4"):
        scene.call("scene.batch", calls=[edit("scene.set_initial_state")] * 99)
