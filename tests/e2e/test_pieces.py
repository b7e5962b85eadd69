"""Objects in pieces, and the glue between them."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, body, box, floor, keys, near, speed, within
from models import block, grouped, mesh_shape, ring, vase

from bench.scenes import demolition

VASE_GLUE = {"force": 150, "torque": 15}
BEAM = grouped(**{f"Explode_{i}": block([i, 0, 0]) for i in range(4)})
MESHES = {"vase": vase(), "beam": BEAM, "ring": ring()}


def glued_vase(height=0, glue=VASE_GLUE, **parameters):
    pieces = {"from": "voronoi", "count": 40, "thickness": 0.015, **({"glue": glue} if glue else {})}
    return body("it", mesh_shape("vase"), [0, height, 0], pieces=pieces, mass=4, **parameters)


def beam(glue, **parameters):
    return body("it", mesh_shape("beam"), pieces={"from": "groups", "glue": glue}, mass=40, **parameters)


def breaks(scene):
    return [(each["element"], each["other_element"]) for each in scene.events()["events"] if each["type"] == "break"]


def distances(scene):
    positions = scene["it"].state()["position"]
    return np.linalg.norm(positions[:, None] - positions[None], axis=2)


def test_each_group_is_a_piece_around_its_centroid(make_scene):
    clones = {"type": "list", "positions": [[0, 0, 0], [0, 5, 0]]}
    scene = make_scene(
        [
            body(
                "it",
                mesh_shape("beam"),
                pieces={"from": "groups"},
                group_density={"Explode_3": 5000},
                mass=16,
                clones=clones,
            )
        ],
        meshes=MESHES,
    )
    assert scene["it"].state()["position"] == within([[x, y, 0] for y in (0, 5) for x in range(4)], 1e-6)
    assert scene["it"].get()["mass"] == near([2, 2, 2, 10] * 2)
    shown = scene["it"].geometry()
    assert list(shown["mesh_indices"]) == [0, 1, 2, 3] * 2
    assert np.abs(shown["meshes"][3]["points"]) == within(np.full((8, 3), 0.5), 1e-6)


@pytest.mark.parametrize(
    "shape",
    [
        {"type": "box", "size": [2, 1, 0.1]},
        {"type": "sphere"},
        {"type": "cylinder"},
        mesh_shape("ring"),
        mesh_shape("vase"),
    ],
)
def test_voronoi_pieces_add_up_and_stay_still(make_scene, shape):
    objects = [body("it", shape, pieces={"from": "voronoi", "count": 30}), body("whole", shape, [9, 0, 0])]
    scene = make_scene(objects, meshes=MESHES, **WEIGHTLESS)
    volumes, start = scene["it"].get()["volume"], scene["it"].state()["position"]
    assert (len(volumes), sum(volumes)) == (30, pytest.approx(scene["whole"].get()["volume"][0], rel=1e-3))
    assert after(scene, 120, "it")["position"] == within(start, 1e-3)


def test_the_seed_decides_the_cuts(make_scene):
    volumes = [
        make_scene([box(pieces={"from": "voronoi", "count": 5})], seed=seed)["box"].get()["volume"]
        for seed in (1, 1, 2)
    ]
    assert volumes[0] == volumes[1] != volumes[2]


def test_a_shell_is_hollow_and_stays_still(make_scene):
    scene = make_scene(
        [box("it", pieces={"from": "voronoi", "count": 30, "thickness": 0.05}), ball(radius=0.3)], **WEIGHTLESS
    )
    assert sum(scene["it"].get()["volume"]) == pytest.approx(1 - 0.9**3, rel=0.1)
    assert speed(after(scene, 60, "it")) < 1e-3


def test_a_glued_vase_stands_and_survives_a_tap(make_scene):
    scene = make_scene([floor(), glued_vase()], meshes=MESHES, allow_sleep=False)
    start, shape = scene["it"].state()["position"], distances(scene)
    assert after(scene, 1800, "it")["position"] == within(start, 0.005)
    scene.add(ball(position=[-0.3, 0.3, 0], radius=0.03, mass=0.1, initial_velocity=[2, 0, 0]))
    assert after(scene, 10, "ball")["velocity"][0, 0] < 0.5
    scene["it"].push(impulse=[0.5, 0, 0], point=[-0.1, 0.55, 0])
    assert speed(scene["it"].state()) > 0.1
    scene.step(60)
    assert not breaks(scene)
    assert distances(scene) == within(shape, 1e-5)


@pytest.mark.parametrize(("height", "glue"), [(2, VASE_GLUE), (0, None)], ids=["dropped", "unglued"])
def test_a_vase_goes_to_pieces(make_scene, height, glue):
    scene = make_scene([floor(), glued_vase(height, glue)], meshes=MESHES)
    shape = distances(scene)
    state = after(scene, 300, "it")
    assert np.mean(np.abs(distances(scene) - shape) > 0.01) > 0.7
    # Whole, its pieces are 0.28 m high on average when it stands, and 0.2 m when it lies.
    assert 0 < state["position"][:, 1].min() < state["position"][:, 1].mean() < 0.12
    assert bool(breaks(scene)) == bool(glue)


@pytest.mark.parametrize(
    ("glue", "broken"),
    [
        ({"force": 31 * G}, []),
        ({"force": 29 * G}, [(0, 1)]),
        ({"torque": 46 * G}, []),
        ({"torque": 44 * G}, [(0, 1)]),
        ({}, []),
    ],
)
def test_a_pinned_beam_breaks_at_the_load_that_statics_gives(make_scene, glue, broken):
    scene = make_scene([beam(glue, pinned=[0])], meshes=MESHES)
    heights = after(scene, 60, "it")["position"][:, 1]
    assert breaks(scene) == broken
    assert (heights[3] < -1) == bool(broken)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize(("force", "broken"), [(31 * 60, []), (29 * 60, [(0, 1)])])
def test_a_push_loads_a_bond_by_its_impulse_over_a_sixtieth_of_a_second(make_scene, force, broken, rate):
    scene = make_scene([beam({"force": force})], meshes=MESHES, step_rate=rate, **WEIGHTLESS)
    scene["it"].push(elements=[0], impulse=[-40, 0, 0])
    assert after(scene, 1, "it")["velocity"][:, 0] == near([-4, 0, 0, 0] if broken else [-1] * 4, 1e-5)
    assert breaks(scene) == broken


@pytest.mark.parametrize("force", [1000, 4000])
def test_a_ball_goes_through_a_glued_pane_and_breaks_it_near_the_blow(make_scene, force):
    pane = box(
        "it", size=[3, 3, 0.05], pieces={"from": "voronoi", "count": 150, "glue": {"force": force}}, density=2500
    )
    scene = make_scene(
        [pane, ball(position=[0, 0, 1], radius=0.1, mass=20, initial_velocity=[0, 0, -20])], **WEIGHTLESS
    )
    start = scene["it"].state()["position"]
    assert after(scene, 30, "ball")["position"][0, 2] < -2
    reach = [np.linalg.norm(start[list(pair)], axis=1).min() for pair in breaks(scene)]
    assert 0 < len(reach) < 150
    assert np.median(reach) < 0.6


def test_stronger_glue_keeps_more_of_a_dropped_vase(make_scene):
    counts = []
    for force in (150, 400, 2000):
        scene = make_scene([floor(), glued_vase(2, {"force": force, "torque": force / 10})], meshes=MESHES)
        heights = scene["it"].state()["position"][:, 1] - 2
        scene.step(60)
        counts.append(len(breaks(scene)))
        if force == 400:
            assert np.median([heights[list(pair)].min() for pair in breaks(scene)]) < 0.15
    assert counts[0] > counts[1] > 10 > counts[2] == 0


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize(("force", "broken"), [(315, []), (285, [(0, 1)])])
def test_a_push_in_each_step_counts_as_its_force(make_scene, force, broken, rate):
    scene = make_scene([beam({"force": force})], meshes=MESHES, step_rate=rate, **WEIGHTLESS)
    for _ in range(12):
        scene["it"].push(elements=[0], impulse=[-400 / rate, 0, 0])
        scene.step()
    assert breaks(scene) == broken


def struck_beam(force, offset):
    """The ball stops at 2 m/s with the beam, whose first bond then passes on 60 N·s."""
    striker = ball(position=[-1.1 - offset, 0, 0], mass=40, initial_velocity=[4, 0, 0])
    return [beam({"force": force}), striker]


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize("company", ["crowd", "chain"])
@pytest.mark.parametrize(("share", "broken"), [(1.1, []), (0.9, [(0, 1)])])
def test_a_blow_counts_the_same_where_hits_are_not_timed(make_scene, company, share, broken, rate):
    grid = {"type": "grid", "count": [9, 1, 9], "spacing": 0.1}
    crowd = box("crowd", size=[0.1] * 3, position=[2, 0.55, 0], mass=0.02, friction=0, clones=grid)
    for offset in np.arange(4) / rate:
        chain = {"name": "chain", "type": "chain", "count": 5, "link_mass": 1e-3, "initial_velocity": [4, 0, 0]}
        chain |= {
            "position": [-1.1 - offset, 0.6, 0],
            "direction": [0, 1, 0],
            "start": {"to": "ball", "point": [0, 0.6, 0]},
        }
        objects = [*struck_beam(share * 60 * 60, offset), crowd if company == "crowd" else chain]
        scene = make_scene(objects, meshes=MESHES, step_rate=rate, **WEIGHTLESS)
        scene.step(rate // 6)
        assert breaks(scene)[:1] == broken
        momentum = 40 * scene["ball"].state()["velocity"][0, 0] + 10 * scene["it"].state()["velocity"][:, 0].sum()
        assert momentum == pytest.approx(160, rel=0.02)


def test_a_moving_pinned_cluster_stays_on_its_timeline_as_it_splits(make_scene):
    keys = {"position": [{"time": 0, "value": [0, 0, 0]}, {"time": 1, "value": [0, 0, -6], "ease": "linear"}]}
    keys["position"][0]["ease"] = "linear"
    objects = [beam({"force": 100}, pinned=[0, 1], keys=keys), ball(position=[3, 0, -1.25], radius=0.3, mass=100)]
    scene = make_scene(objects, meshes=MESHES, **WEIGHTLESS)
    state = after(scene, 30, "it")
    assert (2, 3) in breaks(scene) or (1, 2) in breaks(scene)
    assert state["position"][:2] == within([[0, 0, -3], [1, 0, -3]], 1e-5)
    assert state["position"][3, 2] > -2


@pytest.mark.parametrize("pieces", [{"glue": {"force": 20}}, {}], ids=["glued", "waiting"])
def test_a_save_as_a_ball_goes_through_resumes_exactly(make_scene, start_daemon, pieces):
    held = {"pinned": {"shape": {"type": "plane"}, "position": [0, -0.4, 0]}} if pieces else {"trigger": "collision"}
    slab = box("it", size=[1, 1, 0.2], density=100, pieces={"from": "voronoi", "count": 60, **pieces}, **held)
    striker = ball(position=[0, 0.1, 0.3], radius=0.15, mass=20, initial_velocity=[0, 0, -5])
    scene = make_scene([slab, striker], step_rate=240)
    copy = start_daemon("--threads", 1, "--simd", "baseline").connect().scene("copy")
    for _ in range(6):
        scene.step(3)
        copy.restore(scene.save(), replace=True)
        for each in (scene, copy):
            each.step(3)
        assert scene.hash() == copy.hash()
    assert scene["ball"].state()["position"][0, 2] < -0.3


def test_bonded_pieces_are_triggered_placed_and_grabbed_as_one(make_scene):
    scene = make_scene([beam({}, trigger="command", initial_angular_velocity=[0, 1, 0])], meshes=MESHES, **WEIGHTLESS)
    shape = distances(scene)
    scene["it"].trigger(elements=[2])
    state = scene["it"].state()
    assert list(state["status"]) == ["simulated"] * 4
    assert state["velocity"][:, 2] == near([1.5, 0.5, -0.5, -1.5])
    scene["it"].place(elements=[3], position=[3, 5, 0], velocity=[0, 0, 0], angular_velocity=[0, 0, 0])
    assert scene["it"].state()["position"] == within([[x, 5, 0] for x in range(4)], 1e-5)
    scene["it"].grab(element=3, point=[3, 5, 0], target=[4, 5, 0])
    assert after(scene, 90, "it")["position"][3] == within([4, 5, 0], 0.02)
    assert distances(scene) == within(shape, 1e-5)


def test_a_hit_releases_the_whole_cluster(make_scene):
    objects = [beam({}, trigger="collision"), ball(position=[5, 0, 0], mass=40, initial_velocity=[-4, 0, 0])]
    assert after(make_scene(objects, meshes=MESHES, **WEIGHTLESS), 30, "it")["velocity"][:, 0] == near([-2] * 4)


def test_broken_bonds_last_through_edits_and_into_the_initial_state(make_scene):
    scene = make_scene([beam({"force": 100})], meshes=MESHES, **WEIGHTLESS)
    scene.step()
    scene["it"].push(elements=[0], impulse=[-40, 0, 0])
    scene["it"].place(velocity=[0, 0, 0])
    scene["it"].set(pieces={"glue": {"force": 1e9}}, friction=0.1)
    scene.set_initial_state()
    scene.reset()
    scene["it"].push(elements=[0], impulse=[-10, 0, 0])
    assert after(scene, 1, "it")["velocity"][:, 0] == near([-1, 0, 0, 0], 1e-5)
    scene["it"].set(pieces={"glue": None})
    scene["it"].push(elements=[3], impulse=[10, 0, 0])
    assert after(scene, 1, "it")["velocity"][:, 0] == near([-1, 0, 0, 1], 1e-5)


@pytest.mark.heavy  # the arm may jam a shard against the floor, which takes the most substeps
@pytest.mark.parametrize("step", [10, 29, 33])
def test_a_save_amid_the_breaking_resumes_exactly(make_scene, start_daemon, step):
    arm = {
        "points": [
            {"time": 0, "value": block([-1, 0.2, 0], [0.3] * 3)["points"]},
            {"time": 2, "value": block([1, 0.2, 0], [0.4] * 3)["points"]},
        ]
    }
    objects = [floor(), glued_vase(1), body("arm", mesh_shape("block"), mode="animated", keys=arm)]
    scene = make_scene(objects, meshes={**MESHES, "block": block()})
    scene.step(step)
    copy = start_daemon("--threads", 1, "--simd", "baseline").connect().scene("copy")
    copy.restore(scene.save())
    for each in (scene, copy):
        each.step(90)
    assert scene.hash() == copy.hash()


def test_a_cluster_leaves_the_extent_and_comes_back_as_one(make_scene):
    scene = make_scene([beam({})], meshes=MESHES, extent=5)
    assert list(after(scene, 90, "it")["status"]) == ["out"] * 4
    scene["it"].place(elements=[2], position=[2, 0, 0])
    state = after(scene, 30, "it")
    assert (list(state["status"]), state["position"][:, 1]) == (["simulated"] * 4, near([-G / 8] * 4, 0.05))


@pytest.mark.parametrize(("force", "holds"), [(40 * G, True), (29 * G, False)])
def test_a_joint_loads_the_bonds(make_scene, force, holds):
    hook = {"name": "hook", "type": "joint", "kind": "ball", "a": ["it", 0], "position": [0, 0, 0]}
    scene = make_scene([beam({"force": force}, rotation={"degrees": [0, 0, -90]}), hook], meshes=MESHES)
    heights = after(scene, 60, "it")["position"][:, 1]
    assert (heights[0], heights[3] > -3.1) == (within(0, 0.01), holds)


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize(("share", "broken"), [(1.1, []), (0.9, [(0, 1)])])
def test_keys_that_stop_a_pinned_cluster_load_its_bonds(make_scene, share, broken, rate):
    """30 kg hang on the first bond, and are stopped from 2 m/s."""
    path = {"position": keys((-1, [-2, 0, 0]), (0.11, [0.22, 0, 0]))}
    it = beam({"force": share * 30 * 2 * 60}, pinned=[0], keys=path)
    scene = make_scene([it], meshes=MESHES, step_rate=rate, **WEIGHTLESS)
    assert after(scene, rate // 4, "it")["velocity"][3, 0] == near(2 if broken else 0, 1e-3)
    assert breaks(scene) == broken


@pytest.mark.parametrize("glue", [{"force": 1e6}, {}])
def test_a_keyed_body_breaks_through_a_pinned_wall(make_scene, glue):
    pieces = {"from": "voronoi", "count": 60, "glue": glue}
    wall = box("it", size=[3, 3, 0.2], pieces=pieces, pinned={"shape": {"type": "plane"}, "position": [0, -1.1, 0]})
    ram = ball(radius=0.3, mode="animated", keys={"position": keys((0, [0, 0, 1]), (1, [0, 0, -3]))})
    scene = make_scene([wall, ram], **WEIGHTLESS)
    start = scene["it"].state()["position"]
    moved = np.linalg.norm(after(scene, 40, "it")["position"] - start, axis=1) > 0.05
    aside = np.linalg.norm(start[:, :2], axis=1)
    assert moved[aside.argmin()]
    assert not moved[aside > 1.2].any()


def test_no_blow_breaks_glue_without_a_strength(make_scene):
    shot = ball(position=[3, 2, 0], mass=1e6, initial_velocity=[0, -300, 0])
    scene = make_scene([beam({}, pinned=[0]), shot], meshes=MESHES, **WEIGHTLESS)
    assert after(scene, 3, "ball")["velocity"][0, 1] >= -0.01
    assert breaks(scene) == []


@pytest.mark.heavy
def test_a_wall_of_fine_pieces_gets_a_hole_of_about_the_balls_size(make_scene):
    pieces = {"from": "voronoi", "count": 1000, "glue": {"force": 5000, "torque": 500}}
    edge = {"shape": {"type": "plane"}, "position": [0, -1, 0]}
    wall = box("it", size=[2.4, 2.4, 0.2], pieces=pieces, pinned=edge, density=2200)
    scene = make_scene(
        [wall, ball(position=[0, 0, 0.6], radius=0.4, mass=1500, initial_velocity=[0, 0, -8])], **WEIGHTLESS
    )
    start, masses = scene["it"].state()["position"], np.array(scene["it"].get()["mass"])
    state, aside = after(scene, 15, "it"), np.linalg.norm(start[:, :2], axis=1)
    moved, velocity = np.linalg.norm(state["position"] - start, axis=1) > 0.01, scene["ball"].state()["velocity"][0]
    assert moved[aside < 0.4].all()
    assert not moved[aside > 0.8].any()
    # It carries the middle of the plug along, and only glances off the rest.
    assert 8 * 1500 / (1500 + masses[moved].sum()) < -velocity[2] < 8 * 1500 / (1500 + masses[aside < 0.28].sum())
    assert 1500 * velocity @ velocity + masses @ (state["velocity"] ** 2).sum(1) < 1500 * 8**2


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(4))
def test_a_wall_stands_round_its_hole_however_it_is_cut(make_scene, seed):
    scene = make_scene(demolition()["objects"], seed=seed)
    start = scene["wall"].state()["position"]
    moved = np.linalg.norm(after(scene, 20, "wall")["position"] - start, axis=1) > 0.05
    assert 0.05 < moved.mean() < 0.2


@pytest.mark.parametrize("rate", [24, 60, 240])
@pytest.mark.parametrize(("share", "breaks_more"), [(0, False), (10, True)])
def test_a_piece_that_sticks_in_a_hole_loads_it_only_by_what_pushes_it(make_scene, share, breaks_more, rate):
    """The middle one of nine blocks is loose, and 0.8% too wide."""
    places = [(0, 0)] + [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    blocks = {f"Explode_{i}": block([x, y, 0], [1 if i else 1.008, 1, 1]) for i, (x, y) in enumerate(places)}
    loose = {"broken": [0, 1, 2, 3]}
    pieces = {"from": "groups", "glue": {"force": 1000}}
    frame = body("it", mesh_shape("it"), pieces=pieces, mass=90, pinned=[4], initial_state=loose)
    scene = make_scene([frame], meshes={"it": grouped(**blocks)}, step_rate=rate, **WEIGHTLESS)
    for _ in range(rate // 4):
        scene["it"].push(impulse=[share * 1000 / rate, 0, 0], elements=[0])
        scene.step()
    assert bool(breaks(scene)) == breaks_more
