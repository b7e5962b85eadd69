"""Loads go through light skins to what is behind them, and rigid bodies on soft ones come to rest."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, body, box, floor, near, speed, track, within
from soft import cube, globe, points, run, sheet, soft, span

THICKNESS = 0.002


def cloth(side=12, layer=0, **parameters):
    position = [0.003 * layer, (layer + 0.5) * THICKNESS, 0.002 * layer]
    parameters = {"name": f"cloth{layer}", "material": "cotton", "thickness": THICKNESS, **parameters}
    return sheet(side, 0.5, position=position, **parameters)


def rim(side):
    return [i for i in range(side * side) if {i // side, i % side} & {0, side - 1}]


LOADS = {"jelly": cube(6, 0.15, material="jelly"), "box": cube(3, 0.2, mass=50), "ball": globe(2, 0.1, mass=500)}


def dropped(name):
    return {**LOADS[name], "position": [0.01, 0.3, 0.003], "thickness": THICKNESS}


@pytest.mark.parametrize("load", LOADS)
def test_a_heavy_soft_body_lands_on_light_cloth_on_a_floor(make_scene, load):
    lowest = run(make_scene([floor(), cloth(), dropped(load)]), 20)["position"][:, :, 1].min()
    assert lowest == within(1.5 * THICKNESS, 0.4 * THICKNESS)


@pytest.mark.heavy
@pytest.mark.parametrize("load", LOADS)
def test_its_blow_squeezes_layers_of_cloth_and_leaves_them_in_order(make_scene, load):
    scene = make_scene([floor(), *(cloth(layer=i) for i in range(3)), dropped(load)])
    for _ in range(20):
        lowest = [
            points(scene, 1, "cloth0")[:, 1].min(),
            *(points(scene, 0, n)[:, 1].min() for n in ("cloth1", "cloth2", "soft")),
        ]
        assert min(np.diff([0, *lowest])) > 0
    assert lowest[:3] == within(THICKNESS * np.array([0.5, 1.5, 2.5]), 0.05 * THICKNESS)


@pytest.mark.parametrize("shot", [ball("shot", radius=0.1, mass=5), globe(1, 0.1, name="shot", mass=5)])
def test_what_hits_a_cloth_does_not_push_it_through_a_thin_wall_behind(make_scene, shot):
    wall = box("wall", [0, -0.03, 0], [2, 0.002, 2], mode="static")
    scene = make_scene(
        [wall, cloth(), {**shot, "position": [0, 0.11, 0], "initial_velocity": [0, -5, 0]}], gravity=[0, 0, 0]
    )
    assert min(points(scene, 1, "cloth0")[:, 1].min() for _ in range(4)) > -0.03


@pytest.mark.heavy
@pytest.mark.parametrize("mass", [0.01, 100])
@pytest.mark.parametrize("table", [floor(), box("table", [0, -0.05, 0], [0.6, 0.1, 0.6], mass=50)])
def test_a_box_on_cloth_stays_on_a_slope(make_scene, mass, table):
    ground = {**floor([0, -0.1, 0]), "name": "ground"}
    load = box("load", [0.01, 0.05 + THICKNESS, 0], [0.1] * 3, mass=mass)
    scene = make_scene([ground, table, cloth(), load], gravity=[2.5, -9.5, 0])
    assert after(scene, 30, "load")["position"][0] == within(load["position"], 0.25 * THICKNESS)


@pytest.mark.heavy
@pytest.mark.parametrize("mass", [0.1, 100])
def test_a_box_slides_over_cloth_by_their_friction(make_scene, mass):
    load = box(
        "load", [-0.15, 0.02 + THICKNESS, 0], [0.1, 0.04, 0.1], mass=mass, friction=0.3, initial_velocity=[1, 0, 0]
    )
    scene = make_scene([floor(friction=2), cloth(friction=0.3), load])
    assert after(scene, 30, "load")["position"][0][0] + 0.15 == pytest.approx(1 / (2 * 0.3 * G), rel=0.05)


@pytest.mark.parametrize("stays", [False, True])
def test_a_weight_keeps_a_cloth_from_sliding_off_a_table(make_scene, stays):
    table = box("table", [-0.35, -0.05, 0], [0.5, 0.1, 1], mode="static")
    weight = box("weight", [-0.19, 0.02 + THICKNESS, 0], [0.06, 0.04, 0.1], mass=2, enabled=stays)
    scene = make_scene([table, cloth(), weight])
    assert (points(scene, 70, "cloth0")[:, 1].max() > 0) == stays


@pytest.mark.parametrize(
    ("shape", "height"),
    [
        ({"type": "box", "size": 0.006}, 0.003),
        ({"type": "cylinder", "radius": 0.008, "length": 0.003}, 0.0015),
        ({"type": "capsule", "radius": 0.004, "length": 0.016}, 0.004),
    ],
)
def test_a_body_smaller_than_a_face_comes_to_rest_on_it(make_scene, shape, height):
    thing = body("thing", shape, [0.02, 0.05, 0.03], rotation={"degrees": [20, 30, 40]})
    end = after(make_scene([floor(), cloth(6), thing]), 120, "thing")
    assert end["position"][0][1] == within(THICKNESS + height, 0.02 * 2 * height)
    assert speed(end) < 0.001


@pytest.mark.parametrize("count", [2, 5])
def test_dice_stand_in_a_stack_on_cloth(make_scene, count):
    dice = [box(f"die{i}", [0.02, THICKNESS + 0.016 * (i + 0.5), 0.03], [0.016] * 3) for i in range(count)]
    end = after(make_scene([floor(), cloth(6), *dice]), 150, dice[-1]["name"])
    assert end["position"][0] == within(dice[-1]["position"], 0.05 * 0.016)
    assert end["status"][0] == "asleep"


@pytest.mark.parametrize("rate", [24, 60])
def test_a_heavy_box_on_a_soft_one_falls_asleep(make_scene, rate):
    cushion = soft({"type": "box", "size": [1, 0.5, 1]}, [0, 0.26, 0], mass=100)
    scene = make_scene([floor(), cushion, box("load", [0.03, 0.72, 0], [0.4] * 3, mass=300)], step_rate=rate)
    assert after(scene, 12 * rate, "soft")["status"][0] == "asleep"


def test_silk_that_is_stretched_into_a_bag_holds_a_ball(make_scene):
    heavy = ball("ball", [0.013, 0.15, 0.021], 0.1, mass=10.5, initial_velocity=[0, -5, 0])
    scene = make_scene([sheet(15, pinned=rim(15), material="silk"), heavy])
    assert after(scene, 30, "ball")["velocity"][0][1] > 2


@pytest.mark.heavy
@pytest.mark.parametrize("segments", [1, 4, 12])
def test_a_solid_bears_a_plate_alike_on_any_mesh(make_scene, segments):
    foam = cube(segments, 0.5, position=[0, 0.255, 0], material="foam", thickness=0.01, friction=0.02)
    scene = make_scene([floor(), foam, box("plate", [0, 0.535, 0], [0.6, 0.05, 0.6], mass=60)])
    heights = track(scene, 150, "plate")["position"][:, 1]
    assert np.ptp(heights[-30:]) < 0.05 * np.ptp(heights[:30])
    assert 0.5 - span(points(scene))[1] == pytest.approx((60 + 4.125 / 2) * G / (1.3e5 * 0.5), rel=0.1)


@pytest.mark.parametrize("material", ["foam", "jelly", "rubber"])
def test_a_solid_that_is_dropped_settles(make_scene, material):
    scene = make_scene([floor(), cube(4, 0.1, position=[0, 0.3, 0], material=material)])
    heights = run(scene, 180, 2)["position"][:, :, 1].min(axis=1)
    assert heights[8:].max() < 0.75 * 0.25
    assert heights[-15:] == near([0.001] * 15, 5e-4)


@pytest.mark.parametrize("material", ["foam", "jelly", "rubber"])
def test_a_solid_stays_on_a_slope(make_scene, material):
    slab = soft({"type": "box", "size": [0.1, 0.03, 0.1]}, [0, 0.016, 0], material=material)
    scene = make_scene([floor(), slab], gravity=[G * np.sin(0.35), -G * np.cos(0.35), 0])
    assert points(scene, 60)[:, 0].mean() == within(0, 0.001)


@pytest.mark.parametrize("mass", [0.1, 1])
def test_a_box_is_not_thrown_off_a_cloth_on_a_loose_table(make_scene, mass):
    table, load = box("table", [0, -0.05, 0], [0.6, 0.1, 0.6], mass=50), box("load", [0.01, 0.052, 0], [0.1] * 3)
    scene = make_scene([floor([0, -0.1, 0]), table, cloth(), {**load, "mass": mass}])
    for _ in range(4):
        assert after(scene, 1, "load")["position"][0] == within(load["position"], 0.1 * THICKNESS)


@pytest.mark.heavy
@pytest.mark.parametrize("across", [10, 14, 30], ids=["2202 points", "4314 points", "19802 points"])
def test_a_tall_fine_mesh_stands_on_its_narrow_end_with_nothing_set(make_scene, across):
    shape = {"type": "box", "size": [0.04, 0.2, 0.04], "segments": [across, 5 * across, across]}
    scene = make_scene([floor(), soft(shape, [0, 0.103, 0], rotation={"degrees": [0, 0, 2]})])
    assert span(points(scene, 50)) == within([0.04, 0.2, 0.04], 0.012)


@pytest.mark.parametrize("material", ["cotton", "leather"])
def test_a_ball_that_is_pushed_from_rest_on_a_cloth_rolls_off(make_scene, material):
    under = sheet(25, material=material, position=[0, 0.002, 0])
    scene = make_scene([floor(), under, ball("ball", [-0.15, 0.037, 0], 0.028, mass=0.17)])
    scene.step(30)
    scene["ball"].push(impulse=[0.17, 0, 0])
    assert after(scene, 24, "ball")["velocity"][0] == within([5 / 7, 0, 0], 0.03)


@pytest.mark.parametrize("height", [1, 1.02, 1.05])
@pytest.mark.parametrize("skin", [{}, {"structural": {"stiffness": 30}, "pressure": {"value": 100}}], ids=["", "gas"])
def test_a_ball_that_squeezes_a_light_skin_against_the_floor_gains_no_energy(make_scene, skin, height):
    shot = ball("ball", [0.01, height, 0], 0.03, mass=1, initial_velocity=[0, -3, 0])
    scene = make_scene([floor(), globe(2, 0.15, position=[0, 0.16, 0], mass=0.01, **skin), shot], step_rate=240)
    end = after(scene, 80, "ball")
    assert np.square(end["velocity"]).sum() / 2 + G * end["position"][0][1] < 3**2 / 2 + G * height


TARGETS = {
    "sheet": (sheet(12), 0),
    "leather": (sheet(12, material="leather", pinned=rim(12)), 0),
    "box": (soft({"type": "box"}), 0.5),
    "foam": (soft({"type": "box"}, material="foam"), 0.5),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("fast", "mass", "radius"), [(100, 0.0005, 0.003), (300, 0.01, 0.005), (300, 0.1, 0.02)])
def test_a_bullet_stays_on_its_side(make_scene, target, fast, mass, radius):
    thing, top = TARGETS[target]
    for start in [0.03, 1.37, 0.02], [0.11, 1.9, -0.07], [-0.2, 2.3, 0.16]:
        scene = make_scene(
            [thing, ball("ball", start, radius, mass=mass, initial_velocity=[0, -fast, 0])], **WEIGHTLESS
        )
        x, y, z = after(scene, 10, "ball")["position"][0]
        if target == "sheet":
            # It may go along in the pocket that it has made, which hangs below the middle.
            assert scene.call("query.ray", rays=[{"from": [x, y, z], "to": [x, y - 9, z]}])["hits"][0] or (
                y > points(scene)[:, 1].max()
            )
        else:
            assert y - points(scene)[:, 1].mean() > top


@pytest.mark.heavy
def test_spot_with_nothing_set_stands_a_drop_that_it_stands_when_rigid(make_scene, data):
    files = {"spot.obj": (data / "spot" / "spot_quadrangulated.obj").read_bytes()}
    cow = soft({"type": "mesh", "mesh": "cow"}, [0, 0.837, 0])
    scene = make_scene([floor(), cow], meshes={"cow": {"file": "spot.obj"}}, files=files)
    start = points(scene)
    end = points(scene, 150)
    assert span(end)[1] == pytest.approx(span(start)[1], rel=0.05)
    assert end.mean(axis=0)[2] == pytest.approx(start.mean(axis=0)[2], abs=0.15)


@pytest.mark.parametrize("aside", [0, 0.0007, 0.0013])
def test_a_tiny_hard_sheet_stops_a_heavy_bullet(make_scene, aside):
    springs = {"stiffness": 8e9}
    net = sheet(9, 0.02, mass=0.054, pinned=rim(9), structural=springs, shear=springs)
    shot = ball("ball", [aside, 0.009, 0.001], 0.00256, mass=0.52, initial_velocity=[0, -250, 0])
    assert after(make_scene([net, shot], **WEIGHTLESS), 2, "ball")["velocity"][0][1] > 0


@pytest.mark.parametrize(("seed", "speed"), [(0, 15), (5, 15), (2, 30)])
def test_steel_pellets_are_thrown_back_by_a_cloth(make_scene, seed, speed):
    rim = [i for i in range(225) if {i // 15, i % 15} & {0, 14}]
    cloth = sheet(15, 0.5, material="denim", pinned=rim, self_collision=False)
    pellets = {"name": "pellets", "type": "particles", "count": 60, "radius": 0.008, "mass": 1 / 60}
    pellets |= {"position": [0, 0.1, 0], "initial_velocity": [0, -speed, 0]}
    scene = make_scene([cloth, {**pellets, "place": {"shape": {"type": "box", "size": 0.1}}}], seed=seed)
    velocities = np.array(after(scene, 7, "pellets")["velocity"])
    assert velocities[:, 1].min() > 0
    assert np.square(velocities).sum(axis=1).mean() < speed**2


@pytest.mark.parametrize(("speed", "step_rate"), [(258, 24), (295, 30)])
def test_a_bullet_does_not_pass_a_tiny_sheet(make_scene, speed, step_rate):
    rim = [i for i in range(64) if {i // 8, i % 8} & {0, 7}]
    springs = {"stiffness": 3e9}
    net = sheet(8, 0.02, mass=0.024, pinned=rim, structural=springs, shear=springs)
    bullet = ball("bullet", [0.001, 0.009, -0.0015], 0.003, mass=0.19, initial_velocity=[0, -speed, 0])
    scene = make_scene([net, bullet], step_rate=step_rate, **WEIGHTLESS)
    assert after(scene, 1, "bullet")["velocity"][0][1] > 0


@pytest.mark.parametrize("made", [{"material": "foam"}, {"mass": 0.26}], ids=["foam", "default"])
def test_a_small_knob_that_is_tied_to_many_points_rests_on_them(make_scene, made):
    block = cube(4, 0.2, position=[0, 0.102, 0], **made)
    top = np.flatnonzero(points(make_scene([block]))[:, 1] > 0.2).tolist()
    knob = box("knob", [0, 0.227, 0], [0.05] * 3, mass=0.05)
    scene = make_scene([floor(), {**block, "attach": [{"to": "knob", "points": top}]}, knob])
    assert after(scene, 60, "knob")["position"][0] == within([0, 0.227, 0], 0.003)


def test_a_rod_that_lies_flat_on_a_face_never_loses_it(make_scene):
    for height in 0.05, 0.056, 0.067, 0.072:
        shape = {"type": "capsule", "radius": 0.004, "length": 0.016}
        rod = body("rod", shape, [0.02, height, 0.03], rotation={"degrees": [20, 30, 40]})
        scene = make_scene([floor(), cloth(6), rod])
        scene.step(60)
        assert track(scene, 60, "rod")["position"][:, 1] == within([THICKNESS + 0.004] * 60, 2e-4)
