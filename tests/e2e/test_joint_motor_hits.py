"""Motors, servos and brakes that hit things, and that are hit."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, body, box, floor, near, track, within
from joints import X, Y, joint

at_each_rate = pytest.mark.parametrize("rate", [24, 60, 240])
SMOOTH = {"friction": 0}


def bounded(motor, force):
    return motor | ({"max_force": force} if force else {})


@at_each_rate
@pytest.mark.parametrize("force", [None, 20, 200, 2e4])
@pytest.mark.parametrize(("radius", "mass", "speed"), [(0.0135, 0.08, 2), (0.11, 0.002, 25)])
def test_a_thin_kicker_that_starts_from_rest_kicks_the_ball(make_scene, rate, force, radius, mass, speed):
    at = [-1.3 * radius, radius, 0]
    objects = [
        floor(**SMOOTH),
        box("plate", at, [radius / 5, radius, 2 * radius], mass=mass, **SMOOTH),
        joint("slider", "plate", position=at, axis=X, limits=[0, 4 * radius]),
        ball("ball", [0, radius, 0], radius, mass=mass, **SMOOTH),
    ]
    scene = make_scene(objects, step_rate=rate)
    scene.step(rate // 4)
    scene["joint"].set(motor=bounded({"speed": speed}, force))
    assert after(scene, rate // 4, "ball")["velocity"][0][0] == pytest.approx(speed, rel=0.03)


@at_each_rate
@pytest.mark.parametrize("force", [None, 2e4])
@pytest.mark.parametrize("left", [0.01, 0.03])
@pytest.mark.parametrize("gap", [0.05, 0.11, 0.17, 0.31, 0.5])
def test_a_ram_that_hits_just_before_its_limit_gives_its_whole_speed(make_scene, rate, force, left, gap):
    at = [-0.22 - gap, 0.11, 0]
    objects = [
        floor(**SMOOTH),
        box("ram", at, [0.22, 0.11, 0.22], mass=0.5, **SMOOTH),
        joint("slider", "ram", position=at, axis=X, limits=[0, gap + left], motor=bounded({"speed": 8}, force)),
        ball("ball", [0, 0.11, 0], 0.11, mass=0.43, **SMOOTH),
    ]
    assert after(make_scene(objects, step_rate=rate), rate // 4, "ball")["velocity"][0][0] == near(8)


@at_each_rate
@pytest.mark.parametrize("angle", [0.29, 0.41, 0.7])
def test_a_flipper_from_rest_sends_the_ball_off_with_its_bounce(make_scene, rate, angle):
    sine, cosine = math.sin(angle), math.cos(angle)
    at = [0.06 * cosine - 0.0185 * sine, 0.0135, -0.06 * sine - 0.0185 * cosine]
    objects = [
        floor(**SMOOTH),
        box("flipper", [0.04, 0.0135, 0], [0.08, 0.02, 0.01], mass=0.03, **SMOOTH),
        joint("hinge", "flipper", position=[0, 0.0135, 0], axis=Y, motor={"speed": 40}, limits=[0, angle + 0.05]),
        ball("ball", at, 0.0135, mass=0.08, bounce=0.6, **SMOOTH),
    ]
    velocity = after(make_scene(objects, step_rate=rate), rate // 8, "ball")["velocity"][0]
    assert np.linalg.norm(velocity) == near(1.6 * 40 * 0.06)


@at_each_rate
@pytest.mark.parametrize("gap", [0, 0.233])
@pytest.mark.parametrize("force", [100, 200, 500, 2e3, 2e4, 1e14, None])
def test_a_pusher_throws_nothing_faster_than_itself(make_scene, rate, gap, force):
    at = [-0.225 - gap, 0.2, 0]
    objects = [
        floor(**SMOOTH),
        box("pusher", at, [0.05, 0.2, 0.4], mass=2, **SMOOTH),
        joint("slider", "pusher", position=at, axis=X, motor=bounded({"speed": 0.5}, force)),
        box("crate", [0, 0.2, 0], [0.4] * 3, mass=20, **SMOOTH),
    ]
    speeds = track(make_scene(objects, step_rate=rate), rate, "crate")["velocity"][:, 0]
    assert speeds.max() == pytest.approx(0.5, rel=0.03)


def flap(hold, bounce):
    return [
        box("flap", [0.15, 0, 0], [0.3, 0.3, 0.01], mass=0.2, **SMOOTH),
        joint("hinge", "flap", axis=Y, **hold),
        ball("ball", [0.2, 0, 0.333], 0.05, mass=1, bounce=bounce, initial_velocity=[0, 0, -4], **SMOOTH),
    ]


def holds(torque):
    return [{"friction": torque}, *({"motor": {aim: 0, "max_torque": torque}} for aim in ("speed", "position"))]


@at_each_rate
@pytest.mark.parametrize("hold", [*holds(1e4), *holds(1e14)])
def test_a_ball_bounces_off_a_flap_that_a_strong_brake_holds(make_scene, rate, hold):
    scene = make_scene(flap(hold, 0.8), step_rate=rate, **WEIGHTLESS)
    assert after(scene, rate // 4, "ball")["velocity"][0] == near([0, 0, 3.2], 0.01)
    assert scene["joint"].get()["coordinate"] == within(0, 1e-4)


@at_each_rate
@pytest.mark.parametrize("torque", [100, 1000])
def test_a_weaker_brake_slips_by_the_energy_that_is_left_over_its_torque(make_scene, rate, torque):
    scene = make_scene(flap({"friction": torque}, 0), step_rate=rate, **WEIGHTLESS)
    scene.step(rate // 4)
    energy = 8 * 0.2**2 / (0.2**2 + 0.2 * 0.3**2 / 3)
    assert scene["joint"].get()["coordinate"] == pytest.approx(energy / torque, rel=0.05, abs=0.002)


@at_each_rate
def test_a_strong_ram_stalls_on_a_crate_at_a_wall_with_its_own_force(make_scene, rate):
    objects = [
        box("ram", [-0.4, 0, 0], [0.2] * 3, mass=2),
        joint("slider", "ram", position=[-0.4, 0, 0], axis=X, motor={"speed": 0.5, "max_force": 5000}),
        box("crate", [0, 0, 0], [0.4] * 3, mass=20),
        box("wall", [0.7, 0, 0], mode="static"),
    ]
    scene = make_scene(objects, step_rate=rate, **WEIGHTLESS)
    scene.step(rate)
    assert [scene["joint"].get()[name] for name in ("coordinate", "force")] == near([0.1, 5000], 0.004)
    assert scene["crate"].state()["position"][0] == within([0, 0, 0], 0.004)


@at_each_rate
@pytest.mark.parametrize(("wheel_mass", "speed"), [(20, 0.1), (2, 0.1), (2, 0.5), (2, 3)])
def test_light_wheels_bring_a_car_to_their_speed_and_no_more(make_scene, rate, wheel_mass, speed):
    objects = [floor(friction=1), box("car", (0, 0.3, 0), (2, 0.2, 1), mass=1000)]
    tyre = {"type": "cylinder", "radius": 0.3, "length": 0.2}
    for i, at in enumerate([x, 0.3, z] for x in (-0.9, 0.9) for z in (-0.7, 0.7)):
        objects.append(body(f"wheel {i}", tyre, at, rotation={"degrees": [90, 0, 0]}, mass=wheel_mass, friction=1))
        axle = {"a": "car", "b": f"wheel {i}", "position": at, "axis": [0, 0, 1], "motor": {"speed": speed / 0.3}}
        objects.append({"name": f"axle {i}", "type": "joint", "kind": "hinge", **axle})
    speeds = track(make_scene(objects, step_rate=rate), rate, "car")["velocity"][:, 0]
    assert speeds == pytest.approx(np.minimum(G * np.arange(1, rate + 1) / rate, speed), abs=0.05 * speed)


@at_each_rate
@pytest.mark.parametrize("drive", ["effort", "spring", "force"])
@pytest.mark.parametrize("stroke", [0.003, 0.055, 0.115, 0.22])
def test_a_ram_that_gains_speed_strikes_just_before_its_stop(make_scene, rate, drive, stroke):
    motor = {"effort": {"effort": 100}, "spring": {"position": 1, "stiffness": 100, "damping": 0}}.get(drive)
    rail = joint(
        "slider", a="ram", axis=X, limits={"min": -1, "max": stroke + 0.002}, **({"motor": motor} if motor else {})
    )
    ram = box("ram", (0, 0, 0), (0.1, 0.1, 0.1), mass=1, bounce=0.5, force=[0 if motor else 100, 0, 0])
    block = box("block", (0.1 + stroke, 0, 0), (0.1, 0.1, 0.1), mass=1)
    scene = make_scene([ram, block, rail], **WEIGHTLESS, step_rate=rate)
    work = 100 * stroke * (1 - stroke / 2 * (drive == "spring"))
    speed = after(scene, rate // 6, "block")["velocity"][0][0]
    # After so short a stroke the ram catches the block up again.
    assert speed == pytest.approx(0.75 * math.sqrt(2 * work), rel=0.03 if stroke > 0.01 else 0.1)


@at_each_rate
@pytest.mark.parametrize("height", [0.014, 0.026, 0.036, 0.05])
def test_a_small_foot_that_is_welded_to_a_block_lands_dead(make_scene, rate, height):
    foot = ball("foot", (0, 0.003 + height, 0), 0.003, mass=0.0025)
    block = box("block", (0, 0.08 + height, 0), (0.02, 0.02, 0.02), mass=0.05)
    weld = joint("fixed", a="block", b="foot", position=[0, 0.05 + height, 0])
    heights = track(make_scene([floor(), foot, block, weld], step_rate=rate), rate // 4, "block")["position"][:, 1]
    landed = math.ceil(math.sqrt(2 * height / G) * rate)
    assert heights[landed:] == pytest.approx(0.08, abs=0.0003)


@at_each_rate
@pytest.mark.parametrize("size", [0.2, 1.67, 10])
def test_a_car_that_is_braked_on_light_wheels_stays_on_a_slope(make_scene, rate, size):
    objects = [floor(friction=1), box("car", (0, size / 2, 0), (4 * size, size / 2, 2 * size), mass=470)]
    for i, at in enumerate([x * size, size / 2, z * size] for x in (-1.5, 1.5) for z in (-1.5, 1.5)):
        objects.append(ball(f"wheel {i}", at, size / 2, mass=1, friction=1))
        axle = {"a": "car", "b": f"wheel {i}", "position": at, "axis": [0, 0, 1], "motor": {"speed": 0}}
        objects.append({"name": f"axle {i}", "type": "joint", "kind": "hinge", **axle})
    scene = make_scene(objects, step_rate=rate, gravity=[G * math.sin(0.27), -G * math.cos(0.27), 0])
    places = track(scene, rate, "car")["position"]
    assert np.abs(places - [0, size / 2, 0]).max() < 0.01 * size


@at_each_rate
@pytest.mark.parametrize("depth", [0.0018, 0.006, 0.02])
def test_a_hammer_drives_a_stake_as_deep_as_its_energy_says(make_scene, rate, depth):
    energy = 5**2 * G * 1.8 / 6
    stake = [box(size=(0.05, 0.6, 0.05), mass=1), joint("slider", axis=Y, friction=energy / depth + 6 * G)]
    scene = make_scene([*stake, box("hammer", (0, 2.15, 0), (0.1, 0.1, 0.1), mass=5)], step_rate=rate)
    heights = track(scene, rate, "hammer")["position"][:, 1]
    assert scene["joint"].get()["coordinate"] == near(-depth, 0.05)
    assert (heights - np.minimum.accumulate(heights)).max() < 0.001


@at_each_rate
def test_a_light_hammer_drives_a_heavy_stake_by_the_little_energy_that_is_left(make_scene, rate):
    stake = [box(size=(0.05, 0.5, 0.05), mass=5), joint("slider", axis=Y, friction=G / 6 / 0.0015 + 6 * G)]
    scene = make_scene([*stake, box("hammer", (0, 1.3, 0), (0.1, 0.1, 0.1), mass=1)], step_rate=rate)
    scene.step(rate // 2)
    assert scene["joint"].get()["coordinate"] == pytest.approx(-0.0015, rel=0.04)


@at_each_rate
@pytest.mark.parametrize("gap", [0.15, 0.261])
@pytest.mark.parametrize("mass", [20, 100, 900])
def test_a_light_ram_does_not_throw_a_heavy_crate(make_scene, rate, gap, mass):
    ram = [
        box(position=(0, 0.18, 0), size=(0.3, 0.3, 0.6), mass=1),
        joint("slider", position=[0, 0.18, 0], axis=X, motor={"speed": 1}),
    ]
    crate = box("crate", (0.45 + gap, 0.15, 0), (0.6, 0.3, 0.3), mass=mass)
    speeds = track(make_scene([floor(), *ram, crate], step_rate=rate), rate, "crate")["velocity"][:, 0]
    assert [speeds.max(), speeds[-1]] == near([1, 1], 0.05)


@at_each_rate
@pytest.mark.parametrize("stop", ["limit", "floor"])
@pytest.mark.parametrize("mass", [3, 10, 100])
def test_a_weight_that_drives_a_plate_to_its_stop_stays_down(make_scene, rate, stop, mass):
    plate = box(size=(0.6, 0.1, 0.6), mass=1, gravity_scale=0)
    end = joint("slider", axis=Y, limits=[-0.5, 0]) if stop == "limit" else floor(position=[0, -0.55, 0])
    scene = make_scene([plate, end, box("weight", (0, 2.15, 0), (0.2, 0.2, 0.2), mass=mass)], step_rate=rate)
    heights = track(scene, 2 * rate, "weight")["position"][:, 1]
    assert heights[-1] == pytest.approx(-0.35, abs=0.004)
    assert (heights - np.minimum.accumulate(heights)).max() < 0.01


@at_each_rate
@pytest.mark.parametrize("mass", [10, 100])
def test_a_crank_takes_a_yoke_along_from_dead_centre(make_scene, rate, mass):
    pin = body(
        "pin",
        {"type": "cylinder", "radius": 0.075, "length": 0.3},
        (0.6, 0, 0),
        rotation={"degrees": [90, 0, 0]},
        mass=1,
        friction=0.1,
    )
    walls = [{"shape": {"type": "box", "size": [0.075, 1.8, 0.3]}, "position": [x, 0, 0]} for x in (-0.114, 0.114)]
    yoke = body("yoke", {"type": "compound", "parts": walls}, (0.6, 0, 0), mass=mass, friction=0.1)
    crank = {"name": "crank", "type": "joint", "kind": "hinge", "a": "pin", "axis": [0, 0, 1], "motor": {"speed": 23}}
    rail = {"name": "rail", "type": "joint", "kind": "slider", "a": "yoke", "position": [0.6, 0, 0], "axis": X}
    scene = make_scene([pin, yoke, crank, rail], step_rate=rate)
    places = []
    for _ in range(rate // 3):
        places.append(after(scene, 1, "yoke")["position"][0, 0])
        assert scene["crank"].get()["rate"] == pytest.approx(23, rel=0.02)
    assert places == pytest.approx(0.6 * np.cos(23 * np.arange(1, rate // 3 + 1) / rate), abs=0.005)


@at_each_rate
@pytest.mark.parametrize("mass", [1, 20, 900])
@pytest.mark.parametrize("size", [0.25, 20])
@pytest.mark.parametrize(("margin", "holds"), [(1.05, True), (0.95, False)])
def test_a_load_that_is_laid_on_a_light_shelf_weighs_just_its_weight(make_scene, rate, mass, size, margin, holds):
    shelf = box("shelf", (size / 2, 0, 0), (size, 0.05 * size, 0.2 * size), mass=1)
    load = box("load", (0.9 * size, 0.075 * size, 0), (0.1 * size,) * 3, mass=mass)
    weld = joint("fixed", "shelf", break_torque=margin * G * size * (0.5 + 0.9 * mass))
    scene = make_scene([shelf, load, weld], step_rate=rate)
    scene.step(round(rate * math.sqrt(size) / 2))
    assert (scene["load"].state()["position"][0, 1] > 0.07 * size) == holds


@at_each_rate
def test_heavy_blocks_lie_still_on_a_light_balance(make_scene, rate):
    blocks = [box(name, (x, 0.18, 0), (0.3,) * 3, mass=500, friction=1) for name, x in [("a", -1.2), ("b", 1.2)]]
    beam = box("beam", size=(3, 0.06, 0.6), mass=1, friction=1)
    scene = make_scene([beam, joint("hinge", "beam", position=(0, 0.48, 0), axis=[0, 0, 1]), *blocks], step_rate=rate)
    scene.step(10 * rate)
    for block in blocks:
        state = scene[block["name"]].state()
        assert state["position"][0] == within(block["position"], 0.002)
        assert state["status"][0] == "asleep"


@at_each_rate
@pytest.mark.parametrize("through", ["rope", "contact"])
@pytest.mark.parametrize(("mass", "stiffness", "height"), [(50, 1e7, 1), (5, 1e7, 1), (5, 1e6, 0.1)])
def test_a_stiff_spring_gives_back_a_blow_that_it_gets_through_a_light_part(
    make_scene, rate, through, mass, stiffness, height
):
    spring = joint("distance", "part", position=(0, -0.225, 0), spring={"stiffness": stiffness, "damping": 0})
    objects = [box("part", (0, -0.025, 0), (0.3, 0.05, 0.3), mass=0.05, gravity_scale=0), spring]
    objects.append(joint("slider", "part", name="guide", axis=Y))
    lowest = -2.025 if through == "rope" else 0.1
    objects.append(ball("weight", (0, lowest + height, 0), 0.1, mass=mass))
    if through == "rope":
        objects.append({"name": "rope", "type": "joint", "kind": "distance", "a": "weight", "b": "part", "max": 2})
    state = after(make_scene(objects, step_rate=rate), math.ceil(1.5 * math.sqrt(2 * height / G) * rate), "weight")
    reach = state["position"][0, 1] - lowest + state["velocity"][0, 1] ** 2 / (2 * G)
    assert reach == pytest.approx(height * (mass / (mass + 0.05)) ** 2, rel=0.02, abs=0.05 * 0.2)


@at_each_rate
@pytest.mark.parametrize("grip", [0.8, 0.97, 1.1])
def test_light_jaws_that_grip_at_their_tips_let_a_block_slip_straight_or_not_at_all(make_scene, rate, grip):
    objects = [box("block", size=(0.1,) * 3, mass=7.8)]
    for side in (-1, 1):
        at, effort = (0.06 * side, -0.4, 0), {"effort": grip * 7.8 * G}
        objects.append(box(f"jaw {side}", at, (0.02, 1, 0.4), mass=0.2))
        objects.append(joint("slider", f"jaw {side}", None, at, f"slider {side}", axis=[-side, 0, 0], motor=effort))
    state = after(make_scene(objects, step_rate=rate), rate // 2, "block")
    assert state["velocity"][0] == within([0, -max(1 - grip, 0) * G / 2, 0], 0.005)
    assert state["angular_velocity"][0] == within([0, 0, 0], 0.05)


@pytest.mark.heavy
@at_each_rate
def test_a_light_sheet_stays_under_a_heavy_roped_block_while_friction_can_hold_it(make_scene, rate):
    sheet = box("sheet", (0, 0.01, 0), (2, 0.02, 0.3), mass=1, friction=0.3, force=[0.6 * 0.3 * 2001 * G, 0, 0])
    block = box("block", (0, 0.07, 0), (0.3, 0.1, 0.3), mass=1000, friction=0.3)
    rope = joint("distance", "block", position=(-2, 0.07, 0), max=2)
    scene = make_scene([floor(friction=0.3), sheet, block, rope], step_rate=rate)
    assert after(scene, rate // 2, "sheet")["position"][0, 0] == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("start", [0, 0.011, 0.02])
def test_a_ram_that_stalls_at_a_wall_does_not_break_a_joint_four_times_as_strong(make_scene, start):
    ram = joint("slider", "ram", axis=X, motor={"speed": 0.5, "max_force": 5000}, break_force=20000)
    objects = [box("ram", [-0.4 - start, 0, 0], [0.2] * 3, mass=2), ram, box("crate", size=[0.4] * 3, mass=20)]
    scene = make_scene([*objects, box("wall", [0.7, 0, 0], mode="static")], step_rate=240, **WEIGHTLESS)
    scene.step(120)
    assert not scene["joint"].get()["broken"]


@at_each_rate
@pytest.mark.parametrize("gap", [0.004, 0.0148, 0.03])
def test_a_hammer_drives_a_nail_as_deep_wherever_in_a_step_it_hits(make_scene, rate, gap):
    nail = body("nail", {"type": "cylinder", "radius": 0.0025, "length": 0.1}, mass=0.015)
    friction = (0.5 * 5) ** 2 / (2 * 0.515) / 0.003 + 0.515 * G
    falling = [0, -math.sqrt(25 - 2 * G * gap), 0]
    hammer = box("hammer", (0, 0.07 + gap, 0), (0.04,) * 3, mass=0.5, initial_velocity=falling)
    scene = make_scene([nail, joint("slider", "nail", axis=Y, friction=friction), hammer], step_rate=rate)
    assert after(scene, rate // 4, "nail")["position"][0, 1] == pytest.approx(-0.003, rel=0.05)


@pytest.mark.parametrize(("rate", "speed"), [(24, 5), (60, 20), (240, 100)])
@pytest.mark.parametrize("stop", ["limit", "friction"])
def test_a_ball_does_not_pass_a_plate_that_gives_way_and_then_stops(make_scene, rate, speed, stop):
    stops = {"limit": {"limits": [-0.03, 0]}, "friction": {"friction": (0.75 * speed) ** 2 / 0.06}}
    plate = [box("plate", size=(0.01, 0.3, 0.3), mass=1), joint("slider", "plate", axis=X, **stops[stop])]
    for phase in range(12):
        start = (0.3 + speed / rate * phase / 12, 0, 0)
        shot = ball("ball", start, 0.02, mass=1, bounce=0.5, initial_velocity=[-speed, 0, 0])
        state = after(make_scene([*plate, shot], step_rate=rate, **WEIGHTLESS), rate // 3, "ball")
        assert state["position"][0, 0] > -0.01
        assert stop != "limit" or state["velocity"][0, 0] == pytest.approx(speed / 8, rel=0.02)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [24, 30])
def test_a_bouncing_hammer_drives_a_pile_in_proportion_to_its_fall(make_scene, rate):
    def depth(fall, steps_a_second):
        pile = [box("pile", size=(0.1, 0.5, 0.1), mass=1), joint("slider", "pile", axis=Y, friction=157)]
        hammer = box("hammer", (0, fall + 0.3, 0), (0.2, 0.1, 0.2), mass=1, bounce=0.5)
        guide = {**joint("slider", "hammer", axis=Y), "name": "guide"}
        scene = make_scene([*pile, hammer, guide], step_rate=steps_a_second)
        return after(scene, 2 * steps_a_second, "pile")["position"][0, 1]

    for fall in np.arange(0.9, 1.31, 0.05).tolist():
        assert depth(fall, rate) == pytest.approx(fall * depth(1, 240), rel=0.05)
