"""Modes, returns to the timeline, following, pins and `enabled`."""

import math

import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, track, within
from support import events

WALL = box("wall", [2, 0, 0], [0.2, 10, 10], mode="static")


def strayed(make_scene, *others, **parameters):
    """A scene with a ball that has come 4 m from its timeline, and is told to return."""
    scene = make_scene([ball(**parameters), *others], **WEIGHTLESS)
    scene.step(1)
    scene["ball"].place(position=[4, 0, 0], rotation={"degrees": [0, 0, 90]})
    scene["ball"].set(mode="animated")
    return scene


def test_an_interpolated_return_ends_on_time_through_a_wall(make_scene):
    scene = strayed(make_scene, WALL, transition={"time": 0.5})
    path = track(scene, 31, "ball")
    assert list(path["status"][28:]) == ["returning", "animated", "animated"]
    assert path["position"][[14, 29], 0] == within([2, 0], 1e-6)
    assert path["rotation"][29] == within([0, 0, 0, 1], 1e-6)
    assert [event["step"] for event in events(scene, "returned")] == [31]


def test_a_physical_return_stops_at_a_wall_until_it_is_removed(make_scene):
    scene = strayed(make_scene, WALL, transition={"time": 0.5, "physical": True})
    state = after(scene, 200, "ball")
    assert (state["status"][0], state["position"][0, 0]) == ("returning", near(2.6))
    scene.call("object.remove", object="wall")
    state = after(scene, 90, "ball")
    assert (state["status"][0], state["position"]) == ("animated", within([[0, 0, 0]], 1e-9))


@pytest.mark.parametrize("physical", [False, True])
def test_a_return_meets_a_moving_timeline_under_gravity(make_scene, physical):
    tracks = {"position": keys((0, [0, 5, 0]), (10, [20, 5, 0])), "mode": keys((0, "dynamic"), (2, "animated"))}
    scene = make_scene([floor(), box(keys=tracks, transition={"time": 1, "physical": physical})])
    state = after(scene, 186, "box")
    assert (state["position"], state["velocity"]) == (within([[6.2, 5, 0]], 1e-6), near([[2, 0, 0]]))
    assert 180 <= events(scene, "returned")[0]["step"] <= 186


def test_a_body_that_turns_dynamic_on_its_way_back_flies_on(make_scene):
    scene = strayed(make_scene, trigger="immediately")
    velocity = after(scene, 30, "ball")["velocity"]
    scene["ball"].set(mode="dynamic", trigger="command")
    state = after(scene, 10, "ball")
    assert velocity[0, 0] < -5
    assert (state["status"][0], state["velocity"]) == ("simulated", near(velocity))


def test_turning_dynamic_arms_the_trigger_again(make_scene):
    scene = strayed(make_scene, transition={"time": 0})
    scene["ball"].set(mode="dynamic", trigger="command")
    state = after(scene, 5, "ball")
    assert (state["status"][0], state["position"]) == ("waiting", within([[0, 0, 0]], 0))


def test_a_body_that_turns_static_stays_where_it_is(make_scene):
    scene = make_scene([ball()])
    position = after(scene, 30, "ball")["position"]
    scene["ball"].set(mode="static")
    assert after(scene, 30, "ball")["position"] == within(position, 0)


def test_follow_is_a_critically_damped_spring(make_scene):
    scene = make_scene([box(follow={"position": 1, "rotation": 1})], allow_sleep=False)
    scene["box"].place(position=[1, 0, 0], rotation={"degrees": [0, 60, 0]})
    path = track(scene, 240, "box")
    assert path["position"][29, 0] == within((1 + math.pi) * math.exp(-math.pi), 0.03)
    assert path["position"][:, 0].min() > -1e-4
    assert path["position"][-1] == within([0, -G / (2 * math.pi) ** 2, 0], 0.005)
    assert path["rotation"][-1] == within([0, 0, 0, 1], 1e-3)


def test_a_follower_keeps_up_with_its_timeline(make_scene):
    follower = ball(follow={"position": 3}, keys={"position": keys((1, [0, 0, 0]), (9, [8, 0, 0]))}, gravity_scale=0)
    assert after(make_scene([follower]), 300, "ball")["position"] == within([[4, 0, 0]], 0.02)


def test_a_clone_pinned_in_mid_run_keeps_its_offset(make_scene):
    pair = ball(
        clones={"type": "grid", "count": [2, 1, 1], "spacing": 3},
        keys={"position": keys((1, [0, 0, 0]), (2, [0, 0, 5]))},
    )
    scene = make_scene([pair])
    fallen = after(scene, 30, "ball")["position"][0]
    scene["ball"].set(pinned=[0])
    state = after(scene, 90, "ball")
    assert list(state["status"]) == ["animated", "simulated"]
    assert state["position"][0] == within([fallen[0], fallen[1], 5], 1e-5)
    scene["ball"].set(pinned=[])
    assert after(scene, 30, "ball")["position"][0, 1] < fallen[1] - 1


def test_things_pass_through_a_ghost_with_events(make_scene):
    scene = make_scene([box("zone", mode="ghost"), ball(position=[-3, 0, 0], initial_velocity=[6, 0, 0])], **WEIGHTLESS)
    assert after(scene, 60, "ball")["position"] == near([[3, 0, 0]])
    passage = [(event["type"], event["object"], event["other"], event["step"]) for event in events(scene)]
    assert passage == [("enter", "zone", "ball", within(20, 1)), ("leave", "zone", "ball", within(41, 1))]


def test_a_bullet_is_not_too_fast_for_a_ghost(make_scene):
    shot = ball(position=[-7, 0, 0], radius=0.02, initial_velocity=[300, 0, 0])
    scene = make_scene([box("zone", size=[0.1, 1, 1], mode="ghost"), shot], **WEIGHTLESS)
    scene.step(5)
    assert [event["type"] for event in events(scene)] == ["enter", "leave"]


def test_a_moving_ghost_meets_a_sleeper_and_lets_it_sleep(make_scene):
    zone = box("zone", mode="ghost", keys={"position": keys((3, [-3, 1.2, 0]), (4, [3, 1.2, 0]))})
    scene = make_scene([floor(), zone, box(position=[0, 0.5, 0])])
    scene.step(250)
    assert [event["type"] for event in events(scene)] == ["sleep", "enter", "leave"]


def test_an_animated_support_wakes_and_carries_a_sleeper(make_scene):
    lift = box("lift", mode="animated", keys={"position": keys((3, [0, 0, 0]), (5, [0, 2, 0]), ease="smooth")})
    scene = make_scene([lift, box(position=[0, 1, 0])])
    assert after(scene, 170, "box")["status"][0] == "asleep"
    state = after(scene, 300, "box")
    assert (state["status"][0], state["position"]) == ("asleep", within([[0, 3, 0]], 0.01))


def test_a_disabled_object_is_as_if_it_were_not_there(make_scene):
    heap = box(position=[0, 3, 0], rotation={"degrees": [20, 30, 0]}, clones={"type": "grid", "count": [3, 3, 3]})
    without = make_scene([floor(), heap])
    disabled = make_scene([floor(), ball(position=[0, 0.5, 0], enabled=False), heap])
    assert (after(disabled, 200, "box")["position"] == after(without, 200, "box")["position"]).all()
    assert disabled["ball"].state()["status"][0] == "disabled"


def test_an_object_goes_on_where_it_was_when_enabled_again(make_scene):
    scene = make_scene([ball()])
    scene.step(30)
    scene["ball"].set(enabled=False)
    scene.step(100)
    scene["ball"].set(enabled=True)
    assert after(scene, 30, "ball")["position"][0, 1] == near(-G / 2)


def test_at_step_0_setting_is_the_same_as_authoring(make_scene):
    final = {"position": [0, 2, 0], "clones": {"type": "grid", "count": [2, 3, 2]}, "initial_velocity": [1, 0, 0]}
    edited = make_scene([box(mode="static", clones={"type": "radial", "count": 20}), floor()])
    edited["box"].set(mode="dynamic", **final)
    authored = make_scene([{**box(), **final}, floor()])
    for scene in (edited, authored):
        scene.step(100)
    assert edited.hash() == authored.hash()
