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


LINE = {"type": "soft", "shape": {"type": "line", "points": 3}, "flexion": {"stiffness": 0}}
BEADS = {"type": "soft", "clones": {"type": "grid", "count": [3, 1, 1], "spacing": 2}}
GLUED = {"pieces": {"from": "voronoi", "count": 2, "glue": {}}}


@pytest.mark.parametrize(
    ("item", "state", "ignored"),
    [
        ({}, {"dents": [1]}, "dents"),
        ({}, {"stretch": 1}, "stretch"),
        (LINE, {"hold": [1]}, "hold"),
        ({}, {"broken": [0]}, "broken[0]"),
        ({"type": "chain"}, {"broken": [0]}, "broken[0]"),
        ({"type": "particles", "count": 2}, {"links": [1, 1]}, "links"),
        (LINE, {"dents": [1] * 99}, "dents"),
        (LINE, {"broken": [1, 2]}, "broken[1]"),
        (LINE, {"broken": [1, 0]}, None),
        (BEADS, {"dents": [0.1] + [0] * 11, "broken": [1]}, None),
        (GLUED, {"broken": [0]}, None),
        (GLUED, {"broken": [1]}, "broken[0]"),
    ],
)
def test_plastic_and_broken_state_that_does_not_fit_draws_a_warning(make_scene, item, state, ignored):
    warnings = (
        make_scene().call("object.add", objects=[{"name": "it", **item, "initial_state": state}]).get("warnings", [])
    )
    assert [each.split(" is ignored")[0] for each in warnings] == [f'object "it": initial_state.{ignored}'] * bool(
        ignored
    )
