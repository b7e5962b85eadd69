"""A body on a round or many-cornered face stands until its weight passes the rim."""

import math

import numpy as np
import pytest
from bodies import G, about_z, after, body, box, flat_mesh, floor, rotate, track
from models import lathe, mesh_shape

each_rate = pytest.mark.parametrize("rate", [24, 60, 240])
CAN, POLE = (0.033, 0.12), (0.02, 1)


def cylinder(radius, length):
    return {"type": "cylinder", "radius": radius, "length": length}


def on_slope(make_scene, shape, length, slope, ground, rate, meshes=None):
    """The degrees by which it has turned from the slope's normal after four seconds."""
    turn = about_z(-math.degrees(math.atan(slope)))
    grounds = {
        "plane": floor(rotation=turn, friction=1),
        "slab": box("floor", rotate(turn, [0, -0.5, 0]).tolist(), (4, 1, 4), mode="static", rotation=turn, friction=1),
        "mesh": body("floor", mesh_shape("ground", "concave"), (0, 0, 0), mode="static", rotation=turn, friction=1),
    }
    standing = body("it", shape, rotate(turn, [0.6, length / 2, 0.2]).tolist(), rotation=turn, friction=1)
    meshes = {"ground": flat_mesh(2, 2), **(meshes or {})}
    scene = make_scene([grounds[ground], standing], meshes=meshes, step_rate=rate)
    up = rotate(after(scene, 4 * rate, "it")["rotation"][0], [0, 1, 0])
    return math.degrees(math.acos(min(1, up @ rotate(turn, [0, 1, 0]))))


@each_rate
@pytest.mark.parametrize("ground", ["plane", "slab", "mesh"])
@pytest.mark.parametrize(("radius", "length"), [CAN, POLE])
def test_a_cylinder_stands_on_a_slope_below_its_diameter_over_its_length(make_scene, radius, length, ground, rate):
    limit = 2 * radius / length
    assert on_slope(make_scene, cylinder(radius, length), length, 0.9 * limit, ground, rate) < 0.2
    assert on_slope(make_scene, cylinder(radius, length), length, 1.03 * limit, ground, rate) > 45


@pytest.mark.parametrize("sides", [6, 8, 64])
def test_a_prism_stands_while_its_weight_is_within_its_inner_circle(make_scene, sides):
    radius, length = POLE
    prism = lathe([(0, -length / 2), (radius, -length / 2), (radius, length / 2), (0, length / 2)], sides)
    slope = 0.9 * 2 * radius * math.cos(math.pi / sides) / length
    assert on_slope(make_scene, mesh_shape("prism", "hull"), length, slope, "plane", 60, {"prism": prism}) < 0.2


@each_rate
def test_a_can_slides_upright_while_friction_is_below_its_diameter_over_its_length(make_scene, rate):
    radius, length = CAN
    friction = 0.9 * 2 * radius / length
    can = body("it", cylinder(radius, length), (0, length / 2, 0), friction=friction, initial_velocity=[3, 0, 0])
    places = track(make_scene([floor(friction=friction), can], step_rate=rate), rate, "it")["position"]
    assert np.ptp(places[:, 1]) < 0.01 * length
    assert places[-1, 0] == pytest.approx(3**2 / (2 * friction * G), rel=0.02)


@pytest.mark.parametrize("count", [7, 8, 9, 10])
def test_a_tall_stack_of_cans_that_stand_askew_falls_asleep(make_scene, count):
    random = np.random.default_rng(count)
    for _ in range(8):
        asides = random.uniform(-0.05, 0.05, (count, 2)).tolist()
        cans = [body(f"can{i}", cylinder(0.5, 1), (x, i + 0.5, z)) for i, (x, z) in enumerate(asides)]
        scene = make_scene([floor(), *cans])
        top = after(scene, 400, cans[-1]["name"])
        assert top["position"][0] == pytest.approx(cans[-1]["position"], abs=0.02)
        assert not top["velocity"].any()


@pytest.mark.parametrize("sides", [6, 16, 24, 32])
def test_slender_prisms_stand_whichever_way_the_ground_slopes(make_scene, sides):
    random = np.random.default_rng(sides)
    for _ in range(10):
        length, rate = 10 ** random.uniform(-1, 0.5), int(random.choice([24, 60, 240]))
        radius, heading = length / 2 / random.uniform(8, 25), random.uniform(0, 2 * math.pi)
        slope = random.uniform(0.7, 0.85) * 2 * radius * math.cos(math.pi / sides) / length
        prism = lathe([(0, -length / 2), (radius, -length / 2), (radius, length / 2), (0, length / 2)], sides)
        pole = body("it", mesh_shape("prism", "hull"), (0, length / 2, 0), friction=1)
        gravity = [G * slope * math.cos(heading), -G, G * slope * math.sin(heading)]
        scene = make_scene([floor(friction=1), pole], meshes={"prism": prism}, gravity=gravity, step_rate=rate)
        assert after(scene, 6 * rate, "it")["position"][0] == pytest.approx(pole["position"], abs=0.05 * radius)
