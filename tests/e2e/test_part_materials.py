"""The friction and bounce of the parts of a compound."""

import pytest
from bodies import G, after, ball, body, box, floor, near, track
from support import refused

SLAB = {"type": "box", "size": [2, 0.2, 2]}


def compound(name, parts, position=(0, 0, 0), **parameters):
    return body(name, {"type": "compound", "parts": parts}, position, **parameters)


def test_runners_side_by_side_each_have_their_own_friction(make_scene):
    parts = [
        {"shape": SLAB, "position": [0, 0, z], **own}
        for z, own in [(-2, {"friction": 0}), (0, {}), (2, {"friction": 0})]
    ]
    sledge = compound("sledge", parts, (0, 0.1, 0), friction=0.6, friction_combine="min", initial_velocity=[5, 0, 0])
    slowing = 5 - after(make_scene([floor(friction=1), sledge]), 30, "sledge")["velocity"][0][0]
    assert 0.15 < slowing / (0.6 * G / 2) < 0.6


@pytest.mark.parametrize(
    "slider",
    [
        box("it", size=(0.2,) * 3),
        {"name": "it", "type": "particles", "place": {"positions": [[0, 0, 0]]}, "radius": 0.1},
    ],
)
def test_what_slides_from_one_part_to_the_next_meets_its_friction(make_scene, slider):
    ice = {"shape": {"type": "compound", "parts": [{"shape": SLAB}]}, "friction": 0}
    ground = compound("ground", [ice, {"shape": SLAB, "position": [2, 0, 0]}], (0, -0.1, 0), mode="static")
    scene = make_scene([ground, {**slider, "position": [0, 0.1, 0], "initial_velocity": [2, 0, 0]}])
    speeds = track(scene, 90, "it")["velocity"][:, 0]
    assert (speeds[20], speeds[-1]) == (near(2), near(0, 0.01))


@pytest.mark.parametrize(
    ("own", "moves"), [({}, True), ({"static_friction": 2}, False), ({"friction_combine": "max"}, False)]
)
def test_static_friction_and_its_rule(make_scene, own, moves):
    block = compound("it", [{"shape": SLAB, "friction": 0.01, **own}], (0, 0.1, 0))
    scene = make_scene([floor(friction=0.8), block], gravity=[3, -G, 0])
    assert (after(scene, 30, "it")["velocity"][0][0] > 0.1) == moves


@pytest.mark.parametrize(("x", "height"), [(-2, 0), (0, 1.25), (2, 0)])
def test_bounce_and_its_rule(make_scene, x, height):
    own = {-2: {}, 0: {"bounce": 0.5}, 2: {"bounce": 0.5, "bounce_combine": "min"}}
    parts = [{"shape": SLAB, "position": [at, -0.1, 0], **more} for at, more in own.items()]
    scene = make_scene([compound("ground", parts, mode="static"), ball(position=(x, 5.5, 0))])
    assert track(scene, 120, "ball")["position"][65:, 1].max() - 0.5 == near(height, 0.01)


def test_pieces_refuse_them(make_scene):
    with refused("invalid_argument", "shape.parts", "pieces"):
        make_scene([compound("it", [{"shape": SLAB, "bounce": 1}], pieces={"from": "voronoi"})])
