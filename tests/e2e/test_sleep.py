"""When bodies fall asleep, and what wakes them."""

import pytest
from bodies import after, ball, box, floor, near, speed, within

RESTING = box(position=[0, 0.5, 0])


def status(scene, steps, name="box"):
    return after(scene, steps, name)["status"][0]


@pytest.fixture
def sleeping_stack(make_scene):
    scene = make_scene([floor(), box("lower", [0, 0.5, 0]), box("upper", [0, 1.5, 0])])
    assert status(scene, 150, "upper") == "asleep"
    return scene


@pytest.mark.parametrize(("parameters", "steps"), [({}, 120), ({"sleep": {"time": 0.5}}, 30)])
def test_a_resting_box_sleeps_on_time(make_scene, parameters, steps):
    scene = make_scene([floor(), {**RESTING, **parameters}])
    assert status(scene, steps - 1) == "simulated"
    state = after(scene, 4, "box")
    assert (state["status"][0], speed(state), scene.stats()["awake"]) == ("asleep", 0, 0)


@pytest.mark.parametrize(
    "parameters", [{"sleep": {"linear": 0}}, {"sleep": {"angular": 0}}, {"force": [1, 0, 0]}, {"torque": [0, 1, 0]}]
)
def test_what_keeps_a_body_and_those_it_touches_awake(make_scene, parameters):
    scene = make_scene([floor(), {**RESTING, **parameters}, box("upper", [0, 1.5, 0]), box("apart", [5, 0.5, 0])])
    end = scene.step(200, state=True)["state"].objects
    assert [end[name]["status"][0] for name in ("box", "upper", "apart")] == ["simulated", "simulated", "asleep"]


@pytest.mark.parametrize(
    ("motion", "threshold"), [("initial_velocity", "linear"), ("initial_angular_velocity", "angular")]
)
@pytest.mark.parametrize(("limit", "expected"), [(0.9, "simulated"), (1.1, "asleep")])
def test_the_thresholds_decide(make_scene, motion, threshold, limit, expected):
    scene = make_scene([box(sleep={threshold: limit}, **{motion: [0, 1, 0]})], gravity=[0, 0, 0])
    assert status(scene, 130) == expected


def test_sleep_can_be_forbidden(sleeping_stack):
    sleeping_stack.set(allow_sleep=False)
    assert status(sleeping_stack, 200, "upper") == "simulated"


@pytest.mark.parametrize(
    "take_away",
    [
        lambda lower: lower.remove(),
        lambda lower: lower.place(position=[5, 0.5, 0]),
        lambda lower: lower.set(enabled=False),
        lambda lower: lower.set(collides_with=[]),
    ],
    ids=["removed", "placed", "disabled", "filtered"],
)
def test_a_sleeper_falls_when_its_support_goes(sleeping_stack, take_away):
    take_away(sleeping_stack["lower"])
    assert after(sleeping_stack, 60, "upper")["position"][0] == within([0, 0.5, 0], 0.02)


def test_sleepers_follow_a_floor_that_is_moved(sleeping_stack):
    sleeping_stack["floor"].set(position=[0, -1, 0])
    assert after(sleeping_stack, 60, "upper")["position"][0, 1] == within(0.5, 0.02)


def test_a_hit_wakes_a_sleeper_in_time_to_share_its_momentum(make_scene):
    scene = make_scene(
        [ball("target"), ball(position=[-13, 0, 0], initial_velocity=[4, 0, 0], bounce=1)], gravity=[0, 0, 0]
    )
    assert status(scene, 150, "target") == "asleep"
    assert after(scene, 60, "target")["velocity"][0, 0] == near(4)


@pytest.mark.parametrize(
    "edit",
    [
        lambda scene: scene["upper"].push(impulse=[0, 9000, 0]),
        lambda scene: scene["upper"].set(gravity_scale=-1),
        lambda scene: scene.set(gravity=[0, 9, 0]),
    ],
    ids=["push", "parameter", "gravity"],
)
def test_an_edit_wakes_a_sleeper(sleeping_stack, edit):
    edit(sleeping_stack)
    assert after(sleeping_stack, 30, "upper")["position"][0, 1] > 2.5
