"""Fabrics and solids act as their numbers say, on any mesh."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, body, floor, near, speed, within
from soft import cube, globe, line, points, run, sheet, soft, span, volume
from support import events

import topple

ELASTICA_DROOP = {1: 0.1235, 4: 0.4252}  # of a cantilever's tip over its length, for w L³ / EI


def solid(young_modulus=1e5, poisson_ratio=0.3, **more):
    return {"type": "solid", "density": 1000, "young_modulus": young_modulus, "poisson_ratio": poisson_ratio, **more}


def fabric(**numbers):
    return {"type": "fabric", **numbers}


def bar(size, segments, **parameters):
    return soft({"type": "box", "size": size, "segments": segments}, **parameters)


def pinning(make_scene, thing, where, **more):
    thing["pinned"] = np.flatnonzero(where(points(make_scene([thing], **more)))).tolist()
    return thing


def strip(along, across, length, width, cut):
    """Level, from x = 0 on, of quads or of their halves."""
    places = [[length * i / along, 0, width * j / across] for j in range(across + 1) for i in range(along + 1)]
    quads = [
        [i, i + along + 1, i + along + 2, i + 1] for i in range(len(places) - along - 1) if i % (along + 1) < along
    ]
    halves = [half for a, b, c, d in quads for half in ([a, b, c], [a, c, d])]
    return {"points": places, "faces": halves if cut else quads}


@pytest.mark.parametrize("resolution", [4, 16])
def test_a_column_shortens_under_its_weight(make_scene, resolution):
    column = bar([0.25, 1, 0.25], [4, 8, 4], position=[0, 0.505, 0], thickness=0.01, friction=0)
    column["material"] = solid(2e5, resolution=resolution)
    scene = make_scene([floor(), column], allow_sleep=False)
    scene.step(60)
    shortening = 1 - np.ptp(run(scene, 30)["position"][:, :, 1], axis=1).mean()
    assert shortening == pytest.approx(1000 * G / (2 * 2e5), rel=0.1)


@pytest.mark.parametrize("resolution", [10, 20])
@pytest.mark.parametrize("load", [1, 4])
def test_a_solid_beam_bends_as_the_elastica(make_scene, resolution, load):
    beam = bar([1, 0.1, 0.1], [10, 4, 4], material=solid(12 * 1000 * G / 0.1**2 / load, resolution=resolution))
    pinning(make_scene, beam, lambda at: at[:, 0] < -0.499)
    scene = make_scene([beam, {"name": "air", "type": "field", "kind": "drag", "strength": 12}])
    tip = points(scene)[:, 0] > 0.499
    assert -points(scene, 100)[tip, 1].mean() == pytest.approx(ELASTICA_DROOP[load], rel=0.1)


@pytest.mark.parametrize(("along", "cut"), [(10, False), (30, False), (20, True)])
def test_a_strip_of_fabric_bends_as_the_elastica(make_scene, along, cut):
    # The clamp is in the middle of the first row of faces.
    meshes = {"strip": strip(along, along // 5, 0.1 * along / (along - 0.5), 0.02, cut)}
    cloth = soft({"type": "mesh", "mesh": "strip"}, material=fabric(bend=0.15 * G * 0.1**3 / 4), self_collision=False)
    pinning(make_scene, cloth, lambda at: at[:, 0] < 0.15 / along, meshes=meshes)
    assert -points(make_scene([cloth], meshes=meshes), 120)[:, 1].min() == pytest.approx(
        0.1 * ELASTICA_DROOP[4], rel=0.1
    )


def test_right_triangles_bend_as_their_quads_do(make_scene):
    def droop(cut):
        meshes = {"strip": strip(20, 4, 0.1, 0.02, cut)}
        cloth = soft({"type": "mesh", "mesh": "strip"}, material=fabric(bend=0.15 * G * 0.1**3), self_collision=False)
        pinning(make_scene, cloth, lambda at: at[:, 0] < 0.0075, meshes=meshes)
        return points(make_scene([cloth], meshes=meshes), 120)[20::21, 1].mean()

    assert droop(True) == pytest.approx(droop(False), rel=0.05)


@pytest.mark.parametrize("width", [0.1, 0.2], ids=["squares", "oblongs"])
def test_a_wide_strip_whose_diagonals_run_one_way_does_not_twist(make_scene, width):
    def droops(cut):
        meshes = {"strip": strip(10, 10, 0.1, width, cut)}
        cloth = soft({"type": "mesh", "mesh": "strip"}, material=fabric(bend=0.15 * G * 0.1**3), self_collision=False)
        pinning(make_scene, cloth, lambda at: at[:, 0] < 0.015, meshes=meshes)
        return points(make_scene([cloth], meshes=meshes), 120)[10::11, 1]

    assert droops(True) == pytest.approx(droops(False), rel=0.02)


def test_tears_stay_when_right_triangles_become_a_fabric(make_scene):
    cloth = soft({"type": "mesh", "mesh": "strip"}, tear_length=1.5, pinned=[0, 5])
    cloth["structural"] = {"stiffness": 20}
    scene = make_scene([cloth], meshes={"strip": strip(4, 1, 1, 0.25, True)})
    scene.step(60)
    scene["soft"].set(material="leather", tear_length=0, structural={"stiffness": 1000})
    assert points(scene, 30)[:, 1].min() < -5


@pytest.mark.parametrize("rate", [24, 60])
def test_still_air_takes_no_friction_from_a_sliding_fabric(make_scene, rate):
    cloth = sheet(10, 10, material="silk", position=[0, 0.02, 0], initial_velocity=[5, 0, 0])
    scene = make_scene([floor(), cloth], step_rate=rate)
    assert points(scene, 2 * rate)[:, 0].mean() == pytest.approx(5**2 / (2 * 0.5 * G), rel=0.025)


@pytest.mark.parametrize(("along", "cut"), [(5, False), (20, False), (10, True)])
def test_hanging_fabric_stretches_by_its_numbers(make_scene, along, cut):
    meshes = {"strip": strip(along, along, 1, 1, cut)}
    numbers = fabric(area_density=1, stretch=200, shear=10)
    cloth = soft({"type": "mesh", "mesh": "strip"}, rotation={"degrees": [0, 0, -90]}, material=numbers)
    pinning(make_scene, cloth, lambda at: at[:, 1] > -1e-6, meshes=meshes)
    hem = points(make_scene([cloth], meshes=meshes), 120)[along :: along + 1, 1]
    assert -hem.mean() - 1 == pytest.approx(G / (2 * 200), rel=0.1)


def test_fabric_shears_by_its_number(make_scene):
    meshes = {"strip": strip(2, 40, 0.05, 1, False)}
    cloth = soft({"type": "mesh", "mesh": "strip"}, material=fabric(area_density=1, stretch=1e3, shear=10, bend=1e-2))
    pinning(make_scene, cloth, lambda at: at[:, 0] < 1e-6, meshes=meshes)
    scene = make_scene([cloth], meshes=meshes, gravity=[0, 0, G], allow_sleep=False)
    assert points(scene, 60)[20 * 3 + 2, 2] - 0.5 == pytest.approx(G * 0.05**2 / (2 * 10), rel=0.1)


@pytest.mark.parametrize("air", [False, True])
def test_fabric_feels_still_air(make_scene, air):
    fall = -after(make_scene([sheet(6, material=fabric(air=air))]), 60, "soft")["velocity"][:, 1].mean()
    assert fall == pytest.approx(math.sqrt(2 * 0.15 * G / 1.2) if air else G, rel=0.05)


@pytest.mark.parametrize(
    ("material", "mass"),
    {"silk": 0.36, "cotton": 0.9, "denim": 1.944, "leather": 4.8, "jelly": 1050, "foam": 33, "rubber": 950}.items(),
)
def test_a_material_gives_the_mass_unless_that_is_set(make_scene, material, mass):
    assert make_scene([cube(material=material)])["soft"].get()["mass"][0] == near(mass, 1e-6)
    assert make_scene([cube(material=material, mass=2)])["soft"].get()["mass"][0] == 2


def test_a_stiffness_beside_a_fabric_wins_and_a_map_weighs_its_number(make_scene):
    def stretch(**parameters):
        cloth = sheet(5, rotation={"degrees": [90, 0, 0]}, pinned=list(range(5)), **parameters)
        cloth["material"] = fabric(area_density=1, stretch=400, shear=0)
        return span(points(make_scene([cloth]), 120))[1] - 1

    assert stretch(structural={"stiffness": {"map": [0.5] * 25}}) == pytest.approx(2 * stretch(), rel=0.05)
    assert stretch(structural={"stiffness": 4000}) < stretch() / 5


@pytest.mark.parametrize(("setting", "height"), [({}, 0.004), ({"self_collision": False}, None)])
def test_fabric_collides_with_itself_unless_told_not_to(make_scene, setting, height):
    places = [[0, 0, 0], [0, 0, 1], [1, 0, 0], [0.1, 0.1, 0.1], [0.1, 0.1, 0.4], [0.4, 0.1, 0.1]]
    layers = soft({"type": "mesh", "mesh": "layers"}, pinned=[0, 1, 2], material="denim", **setting)
    top = points(make_scene([layers], meshes={"layers": {"points": places, "faces": [[0, 1, 2], [3, 4, 5]]}}), 60)[
        3:, 1
    ]
    assert top == within([height] * 3, 4e-4) if height else top.max() < -1


@pytest.mark.parametrize("squash", [0.02, -0.5])
def test_a_solid_that_is_crushed_or_inside_out_recovers(make_scene, squash):
    scene = make_scene([cube(4, 0.1, material="jelly")], **WEIGHTLESS)
    scene["soft"].place(position=(points(scene, 1) * [1, squash, 1]).tolist())
    assert volume(scene) == near(squash * 1e-3)
    scene.step(120)
    assert volume(scene) == near(1e-3)


def test_a_solid_keeps_its_momentum_and_spin_and_passes_them_on(make_scene):
    jelly = globe(2, 0.1, material="jelly", initial_velocity=[1, 0, 0], initial_angular_velocity=[5, 0, 0], friction=0)
    scene = make_scene([jelly, ball("ball", [0.4, 0, 0], 0.1, mass=4)], **WEIGHTLESS)
    mass = scene["soft"].get()["mass"][0]
    end = after(scene, 90, "soft")
    kicked = scene["ball"].state()["velocity"][0][0]
    assert kicked > 0.5
    assert mass * end["velocity"][:, 0].mean() + 4 * kicked == near(mass, 0.01)
    arms = end["position"] - end["position"].mean(axis=0)
    assert np.cross(arms, end["velocity"])[:, 0].sum() / (arms[:, 1:] ** 2).sum() == near(5)


def test_a_solid_floats_by_its_density_and_takes_a_push(make_scene):
    raft = bar([0.4, 0.1, 0.4], [4, 2, 4], material=solid(1e6, density=500, resolution=4))
    scene = make_scene([raft, {"name": "water", "type": "fluid"}], allow_sleep=False)
    assert points(scene, 240)[:, 1].min() == within(-0.05, 0.005)
    scene["soft"].push(impulse=[8, 0, 0])
    assert after(scene, 1, "soft")["velocity"][:, 0].mean() == near(1, 0.05)


def test_a_solid_and_a_fabric_go_on_exactly_from_a_save_and_on_any_path(make_scene, start_daemon):
    objects = [
        floor(),
        globe(2, 0.05, position=[0, 0.15, 0], material="jelly"),
        sheet(10, 0.4, name="cloth", position=[0, 0.02, 0], material="cotton", pinned=[0, 9, 90, 99]),
    ]
    scene = make_scene(objects)
    other = make_scene(objects, on=start_daemon("--threads", 1, "--simd", "baseline").connect())
    for each in (scene, other):
        each.step(20)
    other.restore(other.save(), replace=True)
    assert np.array_equal(points(other, 20), points(scene, 20))
    assert points(scene)[:, 1].min() > points(scene, name="cloth")[:, 1].min() > 0


@pytest.mark.heavy
def test_spot_as_jelly_lands_as_a_cow_and_wobbles(make_scene, data):
    cow = soft({"type": "mesh", "mesh": "cow"}, [0, 0.15, 0], scale=0.15 / 1.69, material="jelly")
    files = {"spot.obj": (data / "spot" / "spot_quadrangulated.obj").read_bytes()}
    scene = make_scene([floor(), cow], meshes={"cow": {"file": "spot.obj"}}, files=files)
    rest, before = points(scene), volume(scene)
    heights = []
    for _ in range(40):
        heights.append(span(points(scene, 1))[1])
        assert volume(scene) > 0.95 * before
    assert min(heights) < 0.95 * 0.15
    end = points(scene, 300)
    spreads = [np.linalg.svd(each - each.mean(axis=0), compute_uv=False) for each in (rest, end)]
    assert spreads[1] == near(spreads[0], 0.1)
    assert speed(scene["soft"].state()) < 0.02


@pytest.mark.heavy
def test_a_cotton_tablecloth_hangs_in_folds_and_sleeps(make_scene):
    table = body("table", {"type": "cylinder", "radius": 0.5, "length": 0.04}, [0, 0.73, 0], mode="static")
    scene = make_scene([floor(), table, sheet(40, 1.6, position=[0, 0.85, 0], material="cotton")])
    grid = points(scene, 480).reshape(40, 40, 3)
    assert scene["soft"].state()["status"][0] == "asleep"
    rim = np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
    reach = np.linalg.norm(rim[:, ::2], axis=1)
    assert rim[:, 1].max() < 0.5
    assert np.count_nonzero((reach > np.roll(reach, 1)) & (reach > np.roll(reach, -1)) & (reach > 0.53)) >= 4
    flat = grid.reshape(-1, 3)
    assert (np.linalg.norm(flat[:, None] - flat, axis=-1) + np.eye(1600)).min() > 0.005


def test_a_body_that_cannot_have_its_divisions_says_so(make_scene):
    cloth = sheet(10, mass=1, rotation={"degrees": [90, 0, 0]}, structural={"stiffness": 1e6})
    cloth["attach"] = [{"to": "ball", "points": [95]}, {"to": "hook", "points": [5]}]
    others = [ball("ball", [0, -0.7, 0], 0.1, mass=5), ball("hook", [0, 0.7, 0], 0.1, mode="static")]
    for settings, count in [({}, 0), ({"max_substeps": 4}, 1)]:
        scene = make_scene([*others, cloth], **settings)
        scene.step(20)
        assert (
            len([each for each in scene.events()["events"] if (each["type"], each["object"]) == ("coarse", "soft")])
            == count
        )


@pytest.mark.parametrize(
    ("thing", "words"),
    [
        (sheet(material="jelly"), "material: a solid needs a closed mesh"),
        (line(material="silk"), "material: a fabric needs faces"),
        (cube(material="wool"), "material"),
        (cube(material="foam", pressure={"value": 1}), "pressure: it has no effect on a solid"),
        (cube(material="foam", tear_length=2), "tear_length: it has no effect on a solid"),
        (cube(material=solid(poisson_ratio=0.5)), "material.poisson_ratio"),
    ],
)
def test_a_material_that_does_not_fit_is_refused(make_scene, thing, words):
    with pytest.raises(topple.ToppleError, match=words):
        make_scene([thing])


@pytest.mark.parametrize("segments", [[6, 1, 1], [12, 1, 1]])
def test_a_bar_of_one_layer_of_cells_sags_and_settles_whatever_their_shape(make_scene, segments):
    root = {"shape": {"type": "box", "size": [0.002, 1, 1]}, "position": [-0.12, 0, 0]}
    scene = make_scene([bar([0.24, 0.04, 0.04], segments, material="rubber", pinned=root)])
    tip = points(scene)[:, 0] > 0.119
    sags = -run(scene, 90)["position"][:, tip, 1].mean(axis=1)
    bending, shearing = 1.5 * 0.24**4 / 0.04**2, 1.2 * 1.48 * 0.24**2  # Timoshenko's beam
    assert sags[-30:] == pytest.approx([950 * G / 1.5e6 * (bending + shearing)] * 30, rel=0.1)


@pytest.mark.parametrize(("radius", "pace"), [(0.1, 80), (0.1, 300), (1, 100)])
def test_jelly_that_is_shot_at_the_floor_splats_and_gains_no_energy(make_scene, radius, pace):
    shot = globe(2, radius, position=[0, 3 * radius, 0], material="jelly", initial_velocity=[0, -pace, 0])
    scene = make_scene([floor(), shot], **WEIGHTLESS)
    assert np.square(run(scene, 60, 6)["velocity"]).sum(axis=2).mean(axis=1)[1:].max() < pace**2
    assert span(points(scene)).max() < 8 * radius


@pytest.mark.parametrize("cut", [False, True])
def test_a_weight_stretches_cotton_by_its_number(make_scene, cut):
    cloth = soft({"type": "mesh", "mesh": "strip"}, rotation={"degrees": [0, 0, -90]}, material="cotton")
    cloth |= {"pinned": list(range(0, 121, 11)), "attach": [{"to": "rod", "points": list(range(10, 121, 11))}]}
    rod = body("rod", {"type": "box", "size": [0.02, 0.02, 0.5]}, [0, -0.5, 0.25], mass=1, linear_damping=8)
    scene = make_scene([cloth, rod], meshes={"strip": strip(10, 10, 0.5, 0.5, cut)})
    assert -after(scene, 90, "rod")["position"][0][1] - 0.5 == pytest.approx((1 + 0.15 * 0.25 / 2) * G / 260, rel=0.05)


@pytest.mark.heavy
@pytest.mark.parametrize("spans", [50, 80, 160])
def test_fine_leather_bends_by_its_number(make_scene, spans):
    length = (1e-3 / (0.8 * G)) ** (1 / 3)
    edge, along = length / (spans + 0.5), spans + 2
    shape = {"type": "sheet", "size": [(along - 1) * edge, 2 * edge], "points": [along, 3]}
    scene = make_scene([soft(shape, material="leather", pinned=[i for i in range(3 * along) if i % along < 2])])
    droop = -run(scene, 15)["position"][:, along - 1, 1].mean()
    assert droop == pytest.approx(length * ELASTICA_DROOP[1], rel=0.1)
    assert not events(scene, "coarse")


def test_fine_leather_keeps_to_few_substeps_and_says_that_they_are_not_enough(make_scene):
    scene = make_scene([sheet(10, 0.01, material="leather", pinned=list(range(20)))], max_substeps=8)
    scene.step(5)
    assert len(events(scene, "coarse")) == 1


@pytest.mark.parametrize("substance", [{"material": "rubber"}, {"mass_map": [10, 1, 1, 1, 1]}])
def test_a_spin_gives_an_uneven_body_no_momentum(make_scene, substance):
    places = [[0, 0.3, 0], [-0.1, 0, -0.1], [0.1, 0, -0.1], [0.1, 0, 0.1], [-0.1, 0, 0.1]]
    mesh = {"points": places, "faces": [[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4], [1, 2, 3, 4]]}
    pyramid = soft({"type": "mesh", "mesh": "pyramid"}, initial_angular_velocity=[2 * math.pi, 0, 0], **substance)
    assert points(make_scene([pyramid], meshes={"pyramid": mesh}, **WEIGHTLESS), 60) == within(places, 0.01)


def test_a_spinning_solid_reports_the_energy_of_a_solid(make_scene):
    block = bar([0.3, 0.1, 0.2], 12, material="rubber", initial_angular_velocity=[0, 10, 0])
    scene = make_scene([block], **WEIGHTLESS)
    scene.step(2)
    energy = np.sum(scene.state(channels=["energy"]).objects["soft"]["energy"])
    assert energy == pytest.approx(5.7 * (0.3**2 + 0.2**2) / 12 * 10**2 / 2, rel=0.05)


@pytest.mark.parametrize(("material", "friction", "segments"), [("jelly", 0.5, 6), ("jelly", 1, 3), ("rubber", 1, 3)])
def test_a_solid_slides_smoothly_just_past_its_friction_angle(make_scene, material, friction, segments):
    slope = math.atan(friction) + 0.04
    block = bar([0.2, 0.05, 0.2], segments, position=[0, 0.027, 0], material=material, friction=friction)
    gravity = [G * math.sin(slope), -G * math.cos(slope), 0]
    scene = make_scene([floor(friction=friction), block | {"initial_velocity": [0.5, 0, 0]}], gravity=gravity)
    state = after(scene, 60, "soft")
    gain = gravity[0] + friction * gravity[1]
    assert np.mean(state["position"], axis=0)[0] - 0.5 == near(gain / 2)
    assert np.array(state["velocity"])[:, 0] - 0.5 == near([gain] * len(state["velocity"]))


@pytest.mark.heavy
def test_a_fabric_bends_alike_on_uneven_quads(make_scene):
    x, z = (each.ravel() for each in np.meshgrid(np.arange(21), np.arange(7)))
    even = np.stack([x, 0 * x, z], axis=1) * 0.005
    shifts = np.random.default_rng(1).uniform(-0.001, 0.001, even.shape) * [1, 0, 1]
    inner = ((x > 11) & (x < 20) & (z > 0) & (z < 6))[:, None]
    faces = [[i, i + 21, i + 22, i + 1] for i in np.flatnonzero((x < 20) & (z < 6)).tolist()]
    strip = soft({"type": "mesh", "mesh": "strip"}, material="leather", pinned=np.flatnonzero(x <= 10).tolist())
    droops = [
        points(make_scene([strip], meshes={"strip": {"points": places.tolist(), "faces": faces}}), 60)[
            x == 20, 1
        ].mean()
        for places in (even, even + shifts * inner)
    ]
    assert droops[1] == pytest.approx(droops[0], rel=0.05)
    assert droops[0] == pytest.approx(-0.8 * G * 0.0525**4 / 8e-3, rel=0.05)


def test_a_solid_goes_on_from_its_initial_state_as_it_would_have(make_scene):
    beam = pinning(make_scene, bar([0.2, 0.05, 0.05], [8, 2, 2], material="jelly"), lambda at: at[:, 0] < -0.07)
    scene = make_scene([beam])
    scene.step(120)
    scene.set_initial_state()
    onward = run(scene, 10)["position"]
    scene.reset()
    assert np.abs(run(scene, 10)["position"] - onward).max() < 0.0005


@pytest.mark.parametrize("counts", [[25, 7], [7, 13]], ids=str)
def test_a_fabric_of_oblong_quads_has_its_stretch(make_scene, counts):
    shape = {"type": "sheet", "size": 1, "points": counts}
    hide = soft(shape, rotation={"degrees": [90, 0, 0]}, material=fabric(area_density=8, stretch=1e4, shear=3e3))
    heights = points(make_scene([hide | {"pinned": list(range(counts[0]))}], allow_sleep=False), 120)[:, 1]
    assert heights[0] - heights[-counts[0] :].mean() - 1 == pytest.approx(8 * G / 2e4, rel=0.05)


@pytest.mark.heavy
@pytest.mark.parametrize("skin", [{"material": "cotton"}, {"mass": 0.1}], ids=["cotton", "default"])
def test_a_fine_inflated_skin_swells_as_a_coarse_one(make_scene, skin):
    volumes = []
    for subdivisions in (3, 4):
        scene = make_scene([globe(subdivisions, 0.15, pressure={"value": 300}, **skin)], **WEIGHTLESS)
        scene.step(24)
        volumes.append(volume(scene))
    assert volumes[1] == near(volumes[0])


def test_separate_pieces_of_one_solid_do_not_drag_each_other(make_scene):
    corners = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)]) * 0.1
    faces = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
    places = np.vstack([corners, corners + np.array([0, 0.6, 0])])
    pair = {"points": places.tolist(), "faces": np.vstack([faces, faces + 8]).tolist()}
    sweets = soft({"type": "mesh", "mesh": "pair"}, [0, 0.01, 0], material="foam")
    scene = make_scene([floor(), sweets], meshes={"pair": pair})
    assert points(scene, 18)[8:, 1].mean() - 0.66 == near(-G * 0.3**2 / 2)


@pytest.mark.parametrize("point", [0, 4])
def test_a_push_on_one_point_of_a_solid_gives_its_momentum(make_scene, point):
    scene = make_scene([cube(2, 0.2, material="foam")], **WEIGHTLESS)
    scene["soft"].push(impulse=[0.01, 0, 0], elements=[point])
    assert points(scene, 60)[:, 0].mean() * scene["soft"].get()["mass"][0] == near(0.01)


@pytest.mark.parametrize("segments", [3, 4, 8])
def test_a_solid_cube_has_the_inertia_of_a_rigid_one(make_scene, segments):
    scene = make_scene([cube(segments, 0.2, material="rubber", rotation={"degrees": [20, 0, 35]})], **WEIGHTLESS)
    scene.call("object.push", object="soft", angular_impulse=[0, 2 * 7.6 * 0.2**2 / 6, 0])
    state = after(scene, 3, "soft")
    arms = np.array(state["position"])
    spin = np.cross(arms, state["velocity"])[:, 1].sum() / np.square(arms[:, ::2]).sum()
    assert spin == pytest.approx(2, rel=0.035)


def test_a_solid_as_dense_as_water_stays_flat_in_it(make_scene):
    slab = bar([1, 0.1, 1], 4, position=[0, -2, 0], material=solid(3e4))
    scene = make_scene([slab, {"name": "water", "type": "fluid"}])
    start = points(scene)
    assert points(scene, 120) == within(start, 0.003)


def test_floating_leather_comes_to_rest_at_a_high_step_rate(make_scene):
    hide = sheet(8, 0.5, position=[0, 0.02, 0], material="leather", thickness=0.002)
    scene = make_scene([hide, {"name": "water", "type": "fluid"}], step_rate=240)
    assert np.abs(after(scene, 1440, "soft")["velocity"]).max() < 0.01


def test_a_slender_solid_that_is_held_out_says_when_it_is_too_soft(make_scene):
    rod = bar([0.3, 0.025, 0.025], [24, 2, 2], material=solid(1.25e7, resolution=24))
    scene = make_scene([pinning(make_scene, rod, lambda at: at[:, 0] < -0.149)], max_substeps=256)
    scene.step(2)
    assert events(scene, "coarse")
