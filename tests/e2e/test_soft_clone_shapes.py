"""What holds a body of clones to a shape: flexion, a rest shape, shape conservation, pressure and `accurate`."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, box, flat_mesh, floor, keys, near, rotate, within
from clones import centers, icosahedron, lattice, on_mesh, only
from soft import OFF, distance, span
from support import refused

HARD = {"stiffness": 1e7}
GRAIN = {"type": "sphere", "radius": 0.004}
ROW = [[-1, 0, 0], [0, 0, 0], [1, 0, 0]]


def volume(positions, mesh):
    return np.linalg.det((positions - positions.mean(axis=0))[mesh["faces"]]).sum() / 6


@pytest.mark.parametrize(
    "clones",
    [{"type": "grid", "count": [3, 1, 1]}, {"type": "list", "positions": ROW}, {"type": "mesh", "mesh": "row"}],
    ids=lambda clones: clones["type"],
)
def test_flexion_holds_an_arm_out_by_its_stiffness(make_scene, clones):
    arm = lattice([3, 1, 1], mass=3, pinned=[0, 1], fix_rotation=OFF, flexion={"stiffness": 100, "damping": 1})
    scene = make_scene([arm | {"clones": clones}], meshes={"row": {"points": ROW, "lines": [[0, 1], [1, 2]]}})
    assert centers(scene, 180)[2, 1] == near(-G / 100)


@pytest.mark.parametrize("fold", [0, 1, -1])
def test_flexion_holds_the_angle_between_triangles(make_scene, fold):
    wings = {"points": [[0, 0, -1], [0, 0, 1], [-1, fold, 0], [1, 0, 0]], "faces": [[0, 2, 1], [0, 1, 3]]}
    net = on_mesh(mass=4, pinned=[0, 1, 2], fix_rotation=OFF, flexion={"stiffness": 100, "damping": 1})
    assert centers(make_scene([net], meshes={"mesh": wings}), 180)[3, 1] == near(-G / 100)


@pytest.mark.parametrize(("stiffness", "low", "high"), [(1000, 1.8, 2), (0, 0, 1)])
def test_flexion_keeps_a_standing_ring_round(make_scene, stiffness, low, high):
    ring = lattice([1, 1, 1], position=[0, 1.1, 0], rotation={"degrees": [90, 0, 0]}, fix_rotation=OFF)
    ring |= {"clones": {"type": "radial", "count": 12}, "flexion": {"stiffness": stiffness}}
    assert low < span(centers(make_scene([floor(), ring]), 60))[1] < high


def test_a_bend_past_the_elastic_limit_stays(make_scene):
    flexion = {"stiffness": 100, "damping": 1, "elastic_limit": 0.5}
    scene = make_scene([lattice([3, 1, 1], pinned=[0, 1, 2], fix_rotation=OFF, flexion=flexion)], **WEIGHTLESS)
    scene["net"].set(pinned=[0, 1])
    scene.step(1)
    scene["net"].place(elements=[2], position=[[0, 1, 0]])
    assert centers(scene, 180)[2] == within([np.sin(0.5), np.cos(0.5), 0], 0.01)


def test_flexion_goes_with_a_torn_spring(make_scene):
    torn = {"broken": [1]}
    arm = lattice([3, 1, 1], pinned=[0, 1], flexion=HARD, initial_state=torn)
    assert centers(make_scene([arm]), 60)[2] == near([1, -G / 2, 0], 1e-6)


@pytest.mark.parametrize("substeps", [1, 4])
def test_an_accurate_row_bends_as_a_beam_does(make_scene, substeps):
    rigidity = G / 8
    beam = only(structural=HARD, flexion={"stiffness": rigidity * 48})
    row = lattice([50, 1, 1], 1 / 48, shape=GRAIN, mass=50 / 48, pinned=[0, 1], linear_damping=3, accurate=True, **beam)
    assert centers(make_scene([row], substeps=substeps), 200)[-1, 1] == pytest.approx(-0.64, rel=0.05)


@pytest.mark.parametrize("accurate", [False, True])
def test_a_long_run_is_as_stiff_as_it_is_set(make_scene, accurate):
    rope = lattice([1, 30, 1], mass=30, pinned=[29], accurate=accurate, **only(structural={"stiffness": 1e5}))
    assert span(centers(make_scene([rope], substeps=1), 200))[1] - 29 == near(G * sum(range(30)) / 1e5)


def test_an_accurate_rope_swings_a_heavy_end(make_scene):
    rope = lattice([10, 1, 1], 0.3, pinned=[0], mass_map=[1] * 9 + [1e4], accurate=True, **only(structural=HARD))
    scene = make_scene([rope])
    ends = np.array([centers(scene, 5)[[0, -1]] for _ in range(24)])
    assert np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) == near([2.7] * 24)
    assert ends[:, 1, 0].min() < -2.5


@pytest.mark.parametrize("rest", [[[5, 0, 0], [5, 0, 2], [5, 1, 2]], "corner"])
def test_a_row_springs_into_a_rest_shape_and_its_clones_turn_along(make_scene, rest):
    corner = {"points": [[0, 0, 0], [2, 0, 0], [2, 1, 0]]}
    scene = make_scene([lattice([3, 1, 1], fix_rotation={"damping": 1})], meshes={"corner": corner}, **WEIGHTLESS)
    scene.step(1)
    scene["net"].set(rest=rest)
    state = after(scene, 400, "net")
    at = np.array(state["position"])
    assert [distance(at, 0, 1), distance(at, 1, 2), distance(at, 0, 2)] == near([2, 1, 5**0.5])
    assert rotate(state["rotation"][2], [1, 0, 0]) == within(at[2] - at[1], 0.02)


def test_the_pose_of_a_keyed_rest_shape_does_not_matter(make_scene):
    block = lattice([2, 2, 2], flexion=HARD, shape_conservation={"stiffness": 100})
    start = centers(make_scene([block]))
    moved = np.roll(start, 1, axis=1) + 3
    track = {"rest": keys((0, moved.tolist()), (0.5, moved.tolist()), (1, (2 * moved).tolist()))}
    scene = make_scene([block | {"keys": track}], **WEIGHTLESS)
    assert centers(scene, 29) == within(start, 1e-4)
    assert centers(scene, 120) == within(2 * start, 0.01)


def test_a_flattened_block_springs_back_when_its_shape_is_conserved(make_scene):
    scene = make_scene([lattice([3, 3, 3], self_collision=False, **only())], **WEIGHTLESS)
    start = centers(scene, 1)
    scene["net"].place(position=(start * [1, 0.05, 1]).tolist())
    assert span(centers(scene, 10)) == near([2, 0.1, 2])
    scene["net"].set(shape_conservation={"stiffness": 100, "damping": 1})
    assert centers(scene, 120) == within(start, 0.01)


def test_shape_conservation_pulls_by_its_stiffness_and_map(make_scene):
    pull = {"stiffness": {"value": 100, "map": [1, 1, 1, 1, 1, 1, 1, 0]}, "damping": 1}
    scene = make_scene(
        [lattice([2, 2, 2], pinned=[0, 1, 2, 4], shape_conservation=pull, self_collision=False, **only())]
    )
    sag = (centers(scene) - centers(scene, 120))[:, 1]
    assert G / 100 < sag[3] < 2 * G / 100
    assert sag[7] == near(2 * G)


def test_a_dent_in_a_conserved_shape_stays_and_is_kept_by_an_initial_state(make_scene):
    pull = {"stiffness": 300, "damping": 1, "elastic_limit": 0.05}
    scene = make_scene([lattice([2, 2, 2], shape_conservation=pull, **only())], **WEIGHTLESS)
    scene["net"].place(position=(centers(scene, 1) * [1, 0.5, 1]).tolist())
    assert span(centers(scene, 90)) == near([1, 0.6, 1])
    scene.set_initial_state()
    scene.reset()
    assert span(centers(scene, 90)) == near([1, 0.6, 1])


@pytest.mark.parametrize(("share", "swell", "low", "high"), [(0, 0.1995, 0.05, 1), (1, 0.0669, 0, 0.001)])
def test_volume_takes_the_pulsing_out_of_a_conserved_shape(make_scene, share, swell, low, high):
    """After 0.15 s it has swollen by 0.2 sin(10 t), or critically damped by 2 t exp(-10 t)."""
    pull = {"stiffness": 100, "damping": 0, "volume": share}
    scene = make_scene([lattice([2, 2, 2], shape_conservation=pull, **only())], **WEIGHTLESS)
    scene["net"].place(velocity=(2 * centers(scene, 1)).tolist())
    assert span(centers(scene, 9))[0] - 1 == pytest.approx(swell, rel=0.05)
    assert low <= abs(span(centers(scene, 57))[0] - 1) < high


@pytest.mark.parametrize("part", ["flexion", "shape_conservation"])
@pytest.mark.parametrize("accurate", [False, True])
def test_damping_does_not_slow_a_tumbling_body(make_scene, part, accurate):
    held = {part: {"stiffness": 1e4, "damping": 10}, "fix_rotation": OFF, "angular_damping": 0, "linear_damping": 0}
    scene = make_scene([on_mesh(accurate=accurate, **held)], meshes={"mesh": icosahedron()}, **WEIGHTLESS)
    velocities = np.cross([0.5, 1, 1.5], centers(scene, 1)) + np.array([1, 0, 0])
    scene["net"].place(velocity=velocities.tolist())
    state = after(scene, 120, "net")
    assert np.mean(state["velocity"], axis=0) == within([1, 0, 0], 1e-3)
    assert np.square(state["velocity"]).sum() == near(np.square(velocities).sum())


@pytest.mark.parametrize(("scale", "accurate"), [(1, False), (-1, False), (1, True)])
def test_an_icosahedron_of_clones_inflates_to_its_size(make_scene, scale, accurate):
    mesh = icosahedron()
    ball = on_mesh(mass=1, scale=[scale, 1, 1], accurate=accurate, **only(structural={"stiffness": 100}))
    scene = make_scene([ball], meshes={"mesh": mesh}, **WEIGHTLESS)
    start = centers(scene)
    for value, size in [(100 / abs(volume(start, mesh)), 1.127), (0, 1)]:
        scene["net"].set(pressure={"value": value})
        assert span(centers(scene, 90)) / span(start) == within([size] * 3, 0.003)


@pytest.mark.parametrize(("conservation", "low", "high"), [(1e6, 0.95, 1.02), (0, 0, 0.9)])
def test_a_pressed_ball_of_clones_keeps_its_volume(make_scene, conservation, low, high):
    mesh = icosahedron()
    press = box("press", size=[9, 1, 9], mode="animated", keys={"position": keys((0, [0, 2.4, 0]), (1, [0, 1.7, 0]))})
    ball = on_mesh(
        position=[0, 0.92, 0], pressure={"volume_conservation": conservation}, **only(structural={"stiffness": 1000})
    )
    scene = make_scene([floor(), press, ball], meshes={"mesh": mesh})
    before, pressed = volume(centers(scene), mesh), centers(scene, 120)
    assert span(pressed)[1] < 1.03
    assert scene["net"].get()["volume"] == near([volume(pressed, mesh)])
    assert low < volume(pressed, mesh) / before < high


@pytest.mark.parametrize(("value", "low", "high"), [(-1e4, -0.01, 0.2), (1e12, 8, 1e7)])
def test_extreme_pressures_stay_bounded(make_scene, value, low, high):
    mesh = icosahedron()
    ball = on_mesh(pressure={"value": value}, self_collision=False, **only(structural={"stiffness": 10}))
    scene = make_scene([ball], meshes={"mesh": mesh}, **WEIGHTLESS)
    assert low < volume(centers(scene, 120), mesh) / volume(np.array(mesh["points"]), mesh) < high


def test_pressure_ends_with_a_tear(make_scene):
    ball = on_mesh(pressure={"value": 1000}, initial_state={"broken": [0]})
    scene = make_scene([ball], meshes={"mesh": icosahedron()}, **WEIGHTLESS)
    start = centers(scene)
    assert centers(scene, 30) == within(start, 1e-5)


def test_pressure_needs_a_closed_mesh_without_seams(make_scene):
    with refused("invalid_argument", "pressure", "from point 0"):
        make_scene([on_mesh(pressure={"value": 1})], meshes={"mesh": flat_mesh(1, 1)})
    mesh = icosahedron()
    mesh["points"].append(mesh["points"][3])
    with refused("invalid_argument", "pressure", "3 and 12"):
        make_scene([on_mesh(pressure={"value": 1}, weld=False)], meshes={"mesh": mesh})


def test_an_initial_spin_turns_the_body_as_a_whole(make_scene):
    scene = make_scene([lattice([3, 3, 3], initial_angular_velocity=[0, 2, 0])], **WEIGHTLESS)
    state = scene["net"].state()
    arms = state["position"] - state["position"].mean(axis=0)
    assert state["velocity"] == within(np.cross([0, 2, 0], arms), 1e-5)
    assert state["angular_velocity"] == within(np.tile([0, 2, 0], (27, 1)), 1e-5)


@pytest.mark.parametrize(("setting", "stands"), [({}, True), ({"shape_conservation": OFF}, False)])
def test_clones_on_a_closed_mesh_stand_with_nothing_set(make_scene, data, setting, stands):
    cow = on_mesh(shape={"type": "sphere", "radius": 0.02}, position=[0, 0.79, 0], **setting)
    files = {"spot.obj": (data / "spot" / "spot_control_mesh.obj").read_bytes()}
    scene = make_scene([floor(), cow], meshes={"mesh": {"file": "spot.obj"}}, files=files)
    height = span(centers(scene))[1]
    assert (span(centers(scene, 150))[1] > 0.95 * height) == stands


def test_clones_that_overlap_each_other_leave_their_centre_where_it_is(make_scene, data):
    cow = on_mesh(shape={"type": "sphere", "radius": 0.07})
    files = {"spot.obj": (data / "spot" / "spot_control_mesh.obj").read_bytes()}
    scene = make_scene([cow], meshes={"mesh": {"file": "spot.obj"}}, files=files, **WEIGHTLESS)
    start = centers(scene).mean(axis=0)
    assert centers(scene, 60).mean(axis=0) == within(start, 0.001)


@pytest.mark.parametrize(
    "shape", [{"type": "sphere", "radius": 0.15}, {"type": "box", "size": 0.3}], ids=["ball", "box"]
)
def test_clones_that_are_laid_out_in_each_other_lie_still_and_sleep(make_scene, shape):
    clones = {"type": "grid", "count": [4, 2, 3], "spacing": 0.2}
    scene = make_scene([floor(), lattice([1, 1, 1], position=[0, 0.25, 0]) | {"clones": clones, "shape": shape}])
    start = centers(scene)
    assert centers(scene, 150) == within(start, 0.003)
    assert set(scene["net"].state()["status"]) == {"asleep"}


def test_clones_that_only_touch_as_they_are_laid_out_still_collide(make_scene):
    clones = {"type": "grid", "count": [3, 1, 1], "spacing": 0.2}
    row = lattice([1, 1, 1], rest_length=0.5, structural={"stiffness": 100})
    scene = make_scene([row | {"clones": clones, "shape": {"type": "sphere", "radius": 0.1}}], **WEIGHTLESS)
    assert span(centers(scene, 60))[0] == near(0.4)
