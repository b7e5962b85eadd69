"""Each setting, and each parameter of a rigid body, has its effect."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, about_z, after, ball, box, floor, near, rotate, speed, track, within


def test_gravity_and_its_scale(make_scene):
    scene = make_scene([ball(gravity_scale=-0.5)], gravity=[2, 0, -4])
    assert after(scene, 60, "ball")["velocity"][0] == near([-1, 0, 2], 1e-6)


def test_step_rate_sets_the_length_of_a_step(make_scene):
    state = make_scene([ball()], step_rate=29.97).step(30, state=True)["state"]
    assert state.time == pytest.approx(30 / 29.97)
    assert state.objects["ball"]["velocity"][0, 1] == pytest.approx(-G * 30 / 29.97, rel=1e-4)


def test_more_substeps_make_a_stack_stiffer(make_scene):
    column = box(position=[0, 5, 0], clones={"type": "grid", "count": [1, 10, 1], "spacing": [1, 1, 1]})
    coarse, fine = (after(make_scene([floor(), column], substeps=count), 60, "box") for count in (1, 16))
    assert abs(fine["position"][-1, 1] - 9.5) < abs(coarse["position"][-1, 1] - 9.5)


def test_a_body_beyond_the_extent_stops(make_scene):
    scene = make_scene([ball()], extent=10)
    state = after(scene, 120, "ball")
    assert state["status"][0] == "out"
    assert -10.5 < state["position"][0, 1] < -9.5
    assert after(scene, 10, "ball")["position"] == within(state["position"], 0)


def test_degrees_turn_about_x_then_y_then_z(make_scene):
    rotation = make_scene([box(rotation={"degrees": [90, 90, 0]})])["box"].state()["rotation"][0]
    assert rotate(rotation, [0, 1, 0]) == within([1, 0, 0], 1e-6)
    assert rotate(rotation, [1, 0, 0]) == within([0, 0, -1], 1e-6)


def test_a_static_body_stays_where_it_is_put(make_scene):
    scene = make_scene([box(mode="static"), ball(position=[0, 3, 0])])
    state = after(scene, 90, "box")
    assert (state["status"][0], list(state["position"][0])) == ("static", [0, 0, 0])
    assert scene["ball"].state()["position"][0] == within([0, 1, 0], 0.01)


def test_a_disabled_object_is_not_there(make_scene):
    others = [floor(), ball(position=[0.1, 3, 0]), box(position=[0, 0.5, 0])]
    with_it = make_scene([box("lid", [0, 2, 0], enabled=False), *others])
    assert after(with_it, 120, "ball")["position"] == within(after(make_scene(others), 120, "ball")["position"], 0)
    assert with_it["lid"].state()["status"][0] == "disabled"


@pytest.mark.parametrize(("parameters", "mass"), [({}, 6000), ({"density": 20}, 120), ({"mass": 7}, 7)])
def test_density_or_mass(make_scene, parameters, mass):
    scene = make_scene([box(size=[1, 2, 3], **parameters)], **WEIGHTLESS)
    scene["box"].push(impulse=[mass, 0, 0])
    assert scene["box"].get()["mass"] == near([mass])
    assert after(scene, 1, "box")["velocity"][0] == near([1, 0, 0], 1e-6)


def test_inertia_scale(make_scene):
    scene = make_scene([box(mass=6, inertia_scale=4)], **WEIGHTLESS)
    scene["box"].push(angular_impulse=[0, 2, 0])
    assert after(scene, 1, "box")["angular_velocity"][0] == near([0, 0.5, 0], 1e-6)


@pytest.mark.parametrize(
    ("combine", "friction"), [(None, 0.4), ("average", 0.5), ("min", 0.2), ("max", 0.8), ("multiply", 0.16)]
)
def test_frictions_combine(make_scene, combine, friction):
    chosen = {"friction_combine": combine} if combine else {}
    slider = box(position=[0, 0.1, 0], size=[1, 0.2, 1], friction=0.2, initial_velocity=[10, 0, 0], **chosen)
    state = after(make_scene([floor(friction=0.8), slider]), 60, "box")
    assert 10 - speed(state) == near(friction * G)


@pytest.mark.parametrize(("start", "end"), [(0, 0), (1, 1 + G * (0.5 - 0.2 * math.cos(math.pi / 6)))])
def test_static_friction_holds_only_what_rests(make_scene, start, end):
    surface = {"friction": 0.2, "static_friction": 0.8, "rotation": about_z(30)}
    downhill = rotate(about_z(30), [-start, 0, 0])
    slab = box(position=rotate(about_z(30), [0, 0.1, 0]), size=[1, 0.2, 1], initial_velocity=downhill, **surface)
    assert speed(after(make_scene([floor(**surface), slab]), 60, "box")) == near(end, 0.005)


@pytest.mark.parametrize(
    ("combine", "bounce"), [(None, 0.8), ("average", 0.6), ("min", 0.4), ("max", 0.8), ("multiply", 0.32)]
)
def test_bounces_combine(make_scene, combine, bounce):
    chosen = {"bounce_combine": combine} if combine else {}
    thrown = ball(position=[0, 1, 0], bounce=0.4, initial_velocity=[0, -7, 0], **chosen)
    state = after(make_scene([floor(bounce=0.8), thrown], **WEIGHTLESS), 20, "ball")
    assert state["velocity"][0, 1] == near(7 * bounce)


def test_nothing_bounces_by_default(make_scene):
    heights = track(make_scene([floor(), ball(position=[0, 5, 0])]), 120, "ball")["position"][:, 1]
    assert heights[65:] == within(np.full(55, 0.5), 0.01)


def test_damping(make_scene):
    moving = ball(linear_damping=1, angular_damping=2, initial_velocity=[1, 0, 0], initial_angular_velocity=[0, 1, 0])
    state = after(make_scene([moving], **WEIGHTLESS), 60, "ball")
    assert state["velocity"][0, 0] == near(math.exp(-1))
    assert state["angular_velocity"][0, 1] == near(math.exp(-2))


def test_rolling_friction_stops_a_ball(make_scene):
    def rolled(friction):
        rolling = {"initial_velocity": [2, 0, 0], "initial_angular_velocity": [0, 0, -4], "rolling_friction": friction}
        return after(make_scene([floor(), ball(position=[0, 0.5, 0], **rolling)]), 600, "ball")

    free, slowed, braked = rolled(0), rolled(0.1), rolled(0.2)
    assert speed(free) == near(2)
    assert speed(slowed) < 0.01
    assert 0 < braked["position"][0, 0] < 0.8 * slowed["position"][0, 0]


@pytest.mark.parametrize(("space", "direction"), [("world", [1, 0, 0]), ("object", [0, 1, 0])])
def test_steady_force_and_torque(make_scene, space, direction):
    driven = box(mass=6, rotation=about_z(90), force=[12, 0, 0], torque=[3, 0, 0], force_space=space)
    state = after(make_scene([driven], **WEIGHTLESS), 60, "box")
    assert state["velocity"][0] == near(2 * np.array(direction), 1e-3)
    assert state["angular_velocity"][0] == near(3 * np.array(direction), 1e-3)


def test_locked_axes(make_scene):
    lock = {"position": ["y"], "rotation": ["x", "z"]}
    locked = box(size=[1, 2, 3], rotation=about_z(20), lock=lock, initial_velocity=[1, 1, 0], torque=[900, 900, 900])
    state = after(make_scene([locked]), 60, "box")
    assert state["position"][0] == near([1, 0, 0], 1e-5)
    assert state["angular_velocity"][0, [0, 2]] == within([0, 0], 1e-5)
    assert state["angular_velocity"][0, 1] > 0.1


def test_a_locked_axis_holds_in_a_collision(make_scene):
    objects = [box(lock={"position": ["x"]}), ball(position=[-2, 0, 0], initial_velocity=[5, 0, 0], bounce=1)]
    end = make_scene(objects, **WEIGHTLESS).step(40, state=True)["state"].objects
    assert end["box"]["position"][0, 0] == within(0, 1e-5)
    assert end["ball"]["velocity"][0, 0] == near(-5)


@pytest.mark.parametrize(
    ("floor_accepts", "ball_accepts", "rests"),
    [
        (["balls"], ["ground"], True),
        (["other"], ["ground"], False),
        (["balls"], ["other"], False),
        (["balls"], [], False),
    ],
)
def test_layers_collide_when_both_sides_agree(make_scene, floor_accepts, ball_accepts, rests):
    ground = floor(layer="ground", collides_with=floor_accepts)
    scene = make_scene([ground, ball(position=[0, 1, 0], layer="balls", collides_with=ball_accepts)])
    assert (after(scene, 60, "ball")["position"][0, 1] > 0) == rests


def test_only_objects_that_ask_report_contacts(make_scene):
    scene = make_scene([floor(), ball("loud", [0, 5.405, 0], report_contacts=True), ball("quiet", [3, 1, 0])])
    scene.step(90)
    [event] = [each for each in scene.events()["events"] if each["type"] == "contact"]
    assert (event["object"], event["other"]) == ("loud", "floor")
    assert event["speed"] == near(G)
    assert event["point"] == within([0, 0, 0], 0.1)


def test_a_change_of_parameter_reaches_a_moving_body(make_scene):
    scene = make_scene([floor(), box(position=[0, 0.5, 0], friction=0, initial_velocity=[5, 0, 0])])
    start = after(scene, 30, "box")["position"][0, 0]
    scene["box"].set(friction=0.5)
    assert start == near(2.5)
    assert after(scene, 90, "box")["position"][0, 0] - start == near(2.548)
