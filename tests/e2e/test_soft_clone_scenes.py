"""Bodies of clones among other objects, in saves, and under random settings."""

import contextlib
import itertools
import random

import numpy as np
import pytest
from bodies import G, after, body, box, flat_mesh, floor, keys, within
from clones import centers, icosahedron, lattice, on_mesh, only
from soft import corners, distance, line, points, sheet
from support import edit, events

import topple


@pytest.mark.parametrize(("self_collision", "gap"), [(True, 0.2), (False, 0.05)])
def test_clones_collide_with_each_other_unless_told_not_to(make_scene, self_collision, gap):
    pair = lattice([2, 1, 1], position=[0, 0.1, 0], rest_length=0.05, structural={"stiffness": 300, "damping": 1})
    scene = make_scene([floor(friction=0), pair | {"self_collision": not self_collision}], allow_sleep=False)
    scene.step(1)
    scene["net"].set(self_collision=self_collision)
    at = centers(scene, 120)
    assert (distance(at, 0, 1), at[0, 1]) == (within(gap, 0.005), within(0.1, 0.005))


@pytest.mark.parametrize(("tie", "sag"), [({}, 0), ({"stiffness": 100}, G / 100)])
def test_a_clone_hangs_within_what_it_is_attached_to(make_scene, tie, sag):
    bead = lattice([1, 1, 1], mass=1, position=[0.3, 0, 0], attach=[{"to": "box", "points": [0], **tie}])
    assert centers(make_scene([box(mode="static"), bead]), 120)[0] == within([0.3, -sag, 0], 0.002)


def test_attached_clones_carry_a_body_and_wake_with_it(make_scene):
    spring = {"stiffness": 200, "damping": 1}
    rope = lattice([1, 2, 1], mass=2, pinned=[1], structural=spring, attach=[{"to": "box", "points": [0]}])
    scene = make_scene([box(position=[0, -1, 0], mass=3), rope])
    assert after(scene, 300, "box")["position"][0] == within([0, -1 - 4 * G / 200, 0], 0.005)
    assert after(scene, 1, "net")["status"][0] == "asleep"
    scene["box"].place(velocity=[[0, -3, 0]])
    assert centers(scene, 5)[0, 1] < -0.78
    scene["net"].set(attach=[])
    assert after(scene, 60, "box")["position"][0][1] < -4


def test_clones_follow_a_deforming_mesh(make_scene):
    mesh = flat_mesh(1, 1)
    raised = [[x, 1 + x / 10, z] for x, _, z in mesh["points"]]
    track = {"points": keys((0, mesh["points"]), (2, mesh["points"]), (3, raised))}
    figure = body("figure", {"type": "mesh", "mesh": "skin"}, mode="animated", keys=track)
    cape = lattice([2, 1, 1], position=[0, -0.1, 0.3], attach=[{"to": "figure", "points": [0, 1]}])
    scene = make_scene([figure, cape], meshes={"skin": mesh})
    assert centers(scene, 150)[:, 1] == within([0.375, 0.425], 0.005)
    assert centers(scene, 60)[:, 1] == within([0.85, 0.95], 0.005)


def test_clones_hang_from_a_soft_mesh(make_scene):
    cloth = sheet(5, pinned=corners(5), mass=1)
    bare = points(make_scene([cloth]), 200)[12, 1]
    rope = lattice([1, 2, 1], position=[0, -0.7, 0], mass=5, attach=[{"to": "soft", "points": [1]}])
    scene = make_scene([cloth, rope])
    middle = points(scene, 200)[12]
    assert middle[1] < bare - 0.02
    assert np.linalg.norm(centers(scene)[1] - middle) == within(0.2, 0.01)


def test_a_soft_mesh_and_other_clones_hang_from_a_clone(make_scene):
    spring = lattice([1, 2, 1], mass=2, pinned=[1], structural={"stiffness": 300})
    tie = [{"to": ["net", 0], "points": [0]}]
    rope = line(2, position=[0, -1, 0], rotation={"degrees": [0, 0, -90]}, mass=1, attach=tie)
    bead = lattice([1, 1, 1], name="bead", position=[0, -0.5, 0], mass=1, attach=tie)
    assert centers(make_scene([spring, rope, bead], allow_sleep=False), 300)[0, 1] == within(-0.5 - 3 * G / 300, 0.005)


@pytest.mark.parametrize("accurate", [False, True])
def test_a_copy_of_a_dented_body_goes_on_exactly(make_scene, accurate):
    dented = {"stiffness": 50, "elastic_limit": 0.01}
    mesh = icosahedron()
    ties = [{"to": "box", "points": [5], "stiffness": 30}, {"to": "soft", "points": [7]}]
    ball = on_mesh(position=[0, 2, 0], accurate=accurate, pressure={"value": 5}, attach=ties, self_collision=False)
    ball |= only(structural=dented, flexion=dented, shape_conservation=dented | {"volume": 0.5})
    ball |= {"rest": (np.array(mesh["points"]) * [1, 1.2, 0.9]).tolist()}
    scene = make_scene([floor(), ball, box(position=[2, 3, 0]), sheet(3, position=[0, 3.5, 0])], meshes={"mesh": mesh})
    scene.step(45)
    twin = scene.fork(to=f"{scene.name}-twin")
    for name in ("net", "box", "soft"):
        assert np.array_equal(points(twin, 15, name), points(scene, 15, name))


def random_edit(rng):
    name, other = rng.sample(["net", "other"], 2)
    part = {"stiffness": rng.choice([0, 30, 1e5]), "elastic_limit": rng.choice([0, 0.02])}
    tie = {"to": rng.choice(["box", "floor", "soft", [other, 1]]), "points": rng.sample(range(4), 2)}
    changes = {
        "clones": rng.choice([{"type": "mesh", "mesh": "mesh"}, {"type": "grid", "count": [3, 2, rng.randint(1, 2)]}]),
        "flexion": part,
        "shape_conservation": part | {"volume": rng.random()},
        "pressure": {"value": rng.choice([0, 50])},
        "rest": rng.choice([None, "mesh"]),
        "attach": rng.choice([[], [tie], [tie, tie | {"stiffness": 100}]]),
        "tear_length": rng.choice([0, 1.1]),
        "pinned": rng.choice([[], [1]]),
        "sleep": {"time": 0.05, "linear": 5, "angular": 50},
        **{switch: rng.random() < 0.6 for switch in ("accurate", "self_collision", "enabled")},
    }
    target = rng.choice([box(position=[2, 2, 0]), sheet(rng.randint(2, 4), position=[0, 3.5, 0])])
    return rng.choice(
        [
            *[edit("object.set", object=name, parameters=dict(rng.sample(sorted(changes.items()), 3)))] * 5,
            edit(
                "object.set",
                object=target["name"],
                parameters={"shape": target["shape"], "enabled": rng.random() < 0.7},
            ),
            edit("object.remove", object=rng.choice([name, target["name"]])),
            edit("object.add", objects=[target]),
            edit("object.add", objects=[on_mesh(name=name, position=[rng.uniform(-2, 2), 2, 0])]),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_copy_goes_on_exactly_through_random_edits(make_scene, seed):
    rng = random.Random(seed)
    scene = make_scene(
        [floor(), on_mesh(position=[0, 2, 0]), box(position=[2, 2, 0]), sheet(3, position=[0, 3.5, 0])],
        meshes={"mesh": icosahedron()},
    )
    for turn in range(80):
        if turn % 8 == 0:
            copy = scene.fork(f"{scene.name} {turn}")
        call, steps = random_edit(rng), rng.randint(0, 4)
        for each in (scene, copy):
            with contextlib.suppress(topple.ToppleError):
                each.call("scene.batch", calls=[call])
            each.step(steps)
        assert copy.hash() == scene.hash(), (turn, call)


def random_layout(rng):
    kind, size = rng.choice(["grid", "radial", "list", "mesh", "closed"]), rng.choice([0.1, 1])
    count = rng.randint(4, 16)
    cloud = [[rng.uniform(-0.5, 0.5) * size * rng.choice([1, 1, 0.01]) for _ in range(3)] for _ in range(count)]
    if kind == "grid":
        counts = [rng.randint(1, 4), rng.randint(1, 3), rng.randint(1, 3)]
        return {"type": kind, "count": counts, "spacing": [size / 3] * 3}, {}
    if kind == "radial":
        return {"type": kind, "count": count, "radius": size / 2}, {}
    if kind == "list":
        return {"type": kind, "positions": cloud}, {}
    faces = [rng.sample(range(count), rng.choice([3, 3, 4])) for _ in range(count)]
    mesh = icosahedron() if kind == "closed" else {"points": cloud, "faces": faces}
    return {"type": "mesh", "mesh": kind}, {kind: mesh}


def random_lattice(rng):
    def extreme():
        return rng.choice([0, 1e-3, 1, 1e3, 1e6, 1e12])

    def part(**more):
        return {"stiffness": extreme(), "damping": rng.choice([0, 0.1, 1, 1000]), **more}

    clones, meshes = random_layout(rng)
    size = rng.choice([0.004, 0.02])
    return meshes, lattice(
        [1, 1, 1],
        clones=clones,
        shape=rng.choice([{"type": "sphere", "radius": size}, {"type": "box", "size": [size, 2 * size, size / 2]}]),
        position=[0, 1.2, 0],
        rotation={"degrees": [rng.choice([0, rng.uniform(0, 360)]) for _ in range(3)]},
        mass=rng.choice([1e-3, 1, 1e4]),
        structural=part(elastic_limit=rng.choice([0, 0.01])),
        shear=part(),
        flexion=part(elastic_limit=rng.choice([0, 0.1])),
        fix_rotation=part(),
        shape_conservation=part(volume=rng.choice([0, 0.5, 1]), elastic_limit=rng.choice([0, 0, 0.01])),
        pressure={"volume_conservation": extreme() * ("closed" in meshes), "damping": rng.choice([0, 1])},
        tear_length=rng.choice([0, 0, 1.1]),
        accurate=rng.random() < 0.25,
    )


def gain_of_random_lattice(make_scene, seed):
    """The most that kinetic plus gravitational energy ever rose, in metres of lift."""
    rng = random.Random(seed)
    meshes, wild = random_lattice(rng)
    post = box("post", position=[9, 9, 9], mode="static")
    scene = make_scene([floor(), post, wild], meshes=meshes, substeps=rng.choice([1, 4, 8]))
    start = centers(scene)
    held = rng.sample(range(len(start)), min(rng.randint(0, 2), len(start)))
    scene["net"].set(
        **rng.choice([{"pinned": held}, {"attach": [{"to": "post", "points": held}]}]),
        # Clones that start within each other would be pushed apart.
        self_collision=all(np.linalg.norm(a - b) > 0.05 for a, b in itertools.combinations(start, 2)),
    )
    states = [
        each.objects["net"]
        for each in scene.step(90, state={"objects": ["net"], "channels": ["position", "energy"]}, every=1)["states"]
    ]
    heights = np.array([state["position"] for state in states])[:, :, 1].mean(axis=1) - start[:, 1].mean()
    kinetic = np.array([np.sum(state["energy"]) for state in states])
    assert not events(scene, "unstable")
    return (heights + kinetic / (wild["mass"] * G)).max()


HARD_SEEDS = [50, 122, 181, 267, 294, 331, 368, 432, 461, 487, 933, 1049, 1092, 1178, 1229, 831, 1780, 2836, 5331]


@pytest.mark.parametrize("seed", [*range(14), *HARD_SEEDS])
def test_extreme_settings_gain_no_energy(make_scene, seed):
    assert gain_of_random_lattice(make_scene, seed) < 0.01


@pytest.mark.parametrize("rate", [24, 120])
def test_a_grab_lifts_a_mat_of_clones_by_its_corner(make_scene, rate):
    grid = {"type": "grid", "count": [8, 1, 8], "spacing": 0.05}
    mat = body("mat", {"type": "sphere", "radius": 0.02}, (0, 0.02, 0), type="soft", clones=grid)
    scene = make_scene([floor(), mat], step_rate=rate)
    corner = np.array(after(scene, 1, "mat")["position"][0])
    target = corner + np.array([0, 1, 0])
    scene["mat"].grab(element=0, point=corner, target=target)
    assert after(scene, 2 * rate, "mat")["position"][0] == within(target, 0.03)
