"""Particles: placing them, linking them, and how they come loose and collide."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, speed, within
from soft import sheet
from support import events, refused
from test_saves import pack, unpack

CHANNELS = ["position", "velocity", "status", "parent", "candidates"]
UNBREAKABLE = {"trigger_speed": 1e6}


def particles(name="sand", **parameters):
    return {"name": name, "type": "particles", **parameters}


def listed(*positions, **parameters):
    return particles(place={"positions": [list(each) for each in positions]}, **parameters)


def block(size=(1, 1, 1), **parameters):
    """It stands on y = 0."""
    return particles(position=[0, size[1] / 2, 0], place={"shape": {"type": "box", "size": list(size)}}, **parameters)


def column(count, **parameters):
    return listed(*([0, 0.05 + 0.1 * i, 0] for i in range(count)), **parameters)


def read(scene, name="sand"):
    state = scene.state(objects=[name], channels=CHANNELS).objects[name]
    return {channel: np.array(values) for channel, values in state.items()}


def present(state):
    return state["position"][state["status"] != "out"]


def least_distance(points, within_reach=0.1):
    points, least = points[np.argsort(points[:, 0])], within_reach
    for shift in range(1, len(points)):
        between = points[shift:] - points[:-shift]
        if between[:, 0].min() > within_reach:
            break
        least = min(least, np.sqrt(np.einsum("ij,ij->i", between, between).min()))
    return least


def generations(parents):
    """How many parents lie between each particle and its root; -1 for a loose one. It fails on a loop."""
    counts = np.where(parents == -1, 0, -1)
    for generation in range(1, len(parents) + 1):
        children = (counts == -1) & (parents >= 0) & (counts[parents] == generation - 1)
        if not children.any():
            break
        counts[children] = generation
    assert (parents[counts == -1] == np.flatnonzero(counts == -1)).all()
    return counts


def test_ten_thousand_are_placed_apart_and_linked_to_roots(make_scene):
    state = read(make_scene([floor(), block([4, 1.5, 2], count=10_000, support={"reach": 0.2})]))
    points, counts = state["position"], generations(state["parent"])
    assert (state["status"] == "supported").all()
    assert least_distance(points) > 0.1 - 0.02 * 0.05
    assert (np.abs(points - [0, 0.75, 0]) <= np.array([2, 0.75, 1]) + 1e-4).all()
    assert points[:, 1].min() > 0.049
    assert ((points[:, 1] < 0.055) == (counts == 0)).all()
    children, ranks = np.nonzero(state["candidates"] >= 0)
    candidates = state["candidates"][children, ranks]
    assert (counts[candidates] < counts[children]).all()
    assert np.linalg.norm(points[candidates] - points[children], axis=1).max() < 0.2001
    assert (state["parent"] == state["candidates"][:, 0]).all()


@pytest.mark.parametrize(
    ("shape", "distance"),
    [
        ({"type": "sphere", "radius": 0.6}, lambda p: np.linalg.norm(p, axis=1) - 0.6),
        ({"type": "cylinder"}, lambda p: np.maximum(np.hypot(p[:, 0], p[:, 2]), np.abs(p[:, 1])) - 0.5),
        ({"type": "mesh", "mesh": "diamond"}, lambda p: np.abs(p).sum(axis=1) - 1),
    ],
)
@pytest.mark.parametrize("on", ["volume", "surface"])
def test_they_fill_or_cover_a_shape(make_scene, shape, distance, on):
    corners = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
    diamond = {"points": corners, "faces": [[x, y, z] for x in (0, 1) for y in (2, 3) for z in (4, 5)]}
    scene = make_scene([particles(count=300, place={"shape": shape, "on": on})], meshes={"diamond": diamond})
    points = present(read(scene))
    assert len(points) == 300
    assert least_distance(points) > 0.099
    assert distance(points).max() < 1e-4
    assert (distance(points).min() > -1e-4) == (on == "surface")
    assert points.mean(axis=0) == within([0, 0, 0], 0.08)


def test_they_fill_the_parts_of_a_compound_by_volume(make_scene):
    parts = [
        {"shape": {"type": "box", "size": [1, 1, depth]}, "position": [x, 0, 0]} for x, depth in [(-50, 1), (50, 3)]
    ]
    points = read(make_scene([particles(count=800, place={"shape": {"type": "compound", "parts": parts}})]))["position"]
    assert (np.abs(np.abs(points[:, 0]) - 50) < 0.501).all()
    assert (points[:, 0] > 0).mean() == within(0.75, 0.05)


def test_too_many_get_a_warning_that_says_how_many_fit(client):
    scene = client.scene("crowd")
    (warning,) = scene.create({"settings": WEIGHTLESS, "objects": [particles(count=20_000)]})["warnings"]
    points = present(read(scene))
    assert f"only {len(points)} of the 20000" in warning
    assert len(points) > 1000
    assert least_distance(points) > 0.099
    assert speed(after(scene, 10, "sand")) < 0.3


def test_colliders_push_them_out_whenever_they_are_added(make_scene):
    rock, sand = ball(position=[0, 0.5, 0], radius=0.3, mode="static"), block(count=600, support={})
    scene = make_scene([sand])
    scene.add(floor())
    scene.add(rock)
    state = read(scene)
    assert np.linalg.norm(state["position"] - [0, 0.5, 0], axis=1).min() > 0.349
    assert least_distance(state["position"]) > 0.099
    assert (state["status"] == "supported").all()
    assert (state["position"] == read(make_scene([floor(), rock, sand]))["position"]).all()


@pytest.mark.parametrize("floor_comes", ["first", "later"])
def test_those_that_colliders_leave_no_room_for_are_out_with_a_warning(client, floor_comes):
    scene, ground = client.scene(f"crowded_{floor_comes}"), floor([0, 0.7, 0])
    reply = scene.create({"objects": [ground] * (floor_comes == "first") + [block(count=1000)]})
    if floor_comes == "later":
        assert "warnings" not in reply
        reply = scene.call("object.add", objects=[ground])
    state, (warning,) = read(scene), reply["warnings"]
    assert f'"sand": count: only {len(present(state))} of the 1000' in warning
    assert "warnings" not in scene.call("object.set", object="sand", parameters={"friction": 1})
    assert "warnings" not in scene.call("scene.reset")
    assert 250 < len(present(state)) < 550
    assert present(state)[:, 1].min() > 0.749
    assert least_distance(present(state)) > 0.099


def test_a_call_may_warn_of_both_the_shape_and_the_colliders(make_scene):
    scene = make_scene([floor([0, 0.7, 0])])
    shape, colliders = scene.call("object.add", objects=[block(count=3000)])["warnings"]
    assert "fit the shape" in shape
    assert f"only {len(present(read(scene)))} of the 3000 particles fit beside" in colliders


def test_the_seed_and_the_name_decide_the_places(make_scene):
    def places(name, seed):
        return read(make_scene([particles(name, count=50)], seed=seed), name)["position"].tolist()

    assert places("a", 1) == places("a", 1)
    assert places("a", 2) != places("a", 1) != places("b", 1)


def test_listed_places_are_in_the_objects_space_and_far_ones_are_out(make_scene):
    state = read(make_scene([listed([1, 0, 0], [0, 2, 0], position=[5, 0, 0], scale=2, max_distance=3)]))
    assert state["position"].tolist() == [[7, 0, 0], [5, 4, 0]]
    assert state["status"].tolist() == ["simulated", "out"]


def test_a_copy_takes_the_particles_as_they_stand(make_scene):
    scene = make_scene([floor(), block(count=100)])
    scene.step(30)
    scene.add(particles("copy", place={"from": "sand"}, position=[5, 0, 0], support={}))
    copy = read(scene, "copy")
    assert copy["position"] == within(read(scene)["position"] + [5, 0, 0], 1e-9)
    assert (copy["status"] == "supported").sum() > 50
    scene["copy"].set(color=[1, 0, 0])
    scene.step(5)
    assert (read(scene, "copy")["position"] == copy["position"])[copy["status"] == "supported"].all()


def test_a_copy_may_come_first_and_follows_its_originals_count(make_scene):
    scene = make_scene([particles("copy", place={"from": "sand"}), particles(count=40, enabled=False)])
    assert (read(scene, "copy")["position"] == read(scene)["position"]).all()
    scene["sand"].set(count=70)
    assert read(scene, "copy")["position"].tolist() == read(scene)["position"].tolist()
    with refused("invalid_argument", "copy of itself"):
        scene["sand"].set(place={"from": "copy"})


@pytest.mark.parametrize(("direction", "ranking"), [([0, -1, 0], [1, 2, 3]), ([1, 0, 0], [3, 2, 1])])
def test_candidates_are_ranked_by_direction_and_closeness(make_scene, direction, ranking):
    places = [[0, 0, 0], [0, -0.3, 0], [0.3, -0.3, 0], [0.3, 0, 0], [-0.35, 0.35, 0], [0, -0.6, 0], [9, 0, 0]]
    support = {"direction": direction, "reach": 0.5, "roots": [1, 2, 3, 4, 5]}
    state = read(make_scene([listed(*places, support=support)]))
    assert state["candidates"].tolist() == [ranking] + [[-1, -1, -1]] * 6
    assert state["parent"].tolist() == [ranking[0], -1, -1, -1, -1, -1, 6]
    assert state["status"][6] == "simulated"


def test_the_nearer_of_two_in_line_is_the_better(make_scene):
    scene = make_scene([listed([0, 0, 0], [0, -0.4, 0], [0, -0.2, 0], support={"reach": 0.5, "roots": [1, 2]})])
    assert read(scene)["candidates"][0].tolist() == [2, 1, -1]


def test_a_random_choice_takes_each_candidate_as_often(make_scene):
    state = read(make_scene([floor(), block(count=900, support={"choice": "random", "reach": 0.25})]))
    full = state["candidates"][:, 2] >= 0
    assert (state["candidates"] == state["parent"][:, None])[full].mean(axis=0) == within([1 / 3] * 3, 0.07)
    assert (generations(state["parent"]) >= 0).all()


def test_loosening_one_loosens_its_descendants_a_generation_a_step(make_scene):
    scene = make_scene([floor(), block([1, 1.5, 1], count=1200, support={}, **UNBREAKABLE)])
    scene.step(3)
    start = read(scene)
    roots = np.arange(1200)
    while (start["parent"][roots] >= 0).any():
        roots = np.where(start["parent"][roots] >= 0, start["parent"][roots], roots)
    root, counts = np.bincount(roots).argmax(), generations(start["parent"])
    scene["sand"].trigger(elements=[int(root)])
    for step in range(counts.max() + 20):
        state, loose = read(scene), (roots == root) & (counts <= step)
        assert ((state["status"] == "simulated") == loose).all()
        assert ((state["parent"] == np.arange(1200)) == loose).all()
        assert (state["position"] == start["position"])[~loose].all()
        scene.step(1)
    assert sorted(event["element"] for event in events(scene, "detach")) == np.flatnonzero(roots == root).tolist()
    assert (state["position"] != start["position"]).any()


@pytest.mark.parametrize("by", ["ball", "particle"])
@pytest.mark.parametrize(("pace", "loose"), [(1.5, 0), (2.5, 2), (40, 2)])
def test_a_hit_loosens_only_if_it_is_fast_enough(make_scene, by, pace, loose):
    start = {"name": "shot", "position": [-0.3, 0.35, 0], "initial_velocity": [pace, 0, 0]}
    shot = {**(ball(radius=0.04) if by == "ball" else listed([0, 0, 0], radius=0.04)), **start}
    scene = make_scene([column(5, support={"roots": [0], "reach": 0.11}, trigger_speed=2), shot], **WEIGHTLESS)
    scene.step(20)
    assert read(scene)["status"].tolist() == ["supported"] * (5 - loose) + ["simulated"] * loose
    assert (scene["shot"].state()["velocity"][0][0] > 0.3) == bool(loose)
    if loose:
        hit = events(scene, "detach")[0]
        assert (hit["element"], hit["other"], hit["speed"]) == (3, "shot", near(pace))


def test_a_falling_particle_loosens_one_of_its_own(make_scene):
    scene = make_scene([listed([0, 0, 0], [0, 1, 0], support={"roots": [0]}, trigger_speed=2)])
    assert after(scene, 40, "sand")["position"][0][1] < -0.2


def test_they_come_loose_by_chance_once_each(make_scene):
    scene = make_scene(
        [particles(count=1000, scale=3, support={"roots": list(range(1000)), "detach_rate": 0.7})], **WEIGHTLESS
    )
    scene.step(60)
    loosened = [event["element"] for event in events(scene, "detach")]
    assert len(loosened) == len(set(loosened)) == (read(scene)["status"] == "simulated").sum()
    assert len(loosened) / 1000 == within(1 - np.exp(-0.7), 0.05)


@pytest.mark.parametrize("blend_time", [0, 0.5, 1])
def test_a_loose_particle_blends_into_its_fall(make_scene, blend_time):
    scene = make_scene([column(1, support={"roots": [0], "blend_time": blend_time})])
    scene["sand"].trigger()
    assert after(scene, 60, "sand")["velocity"][0][1] == near(-G * (1 - blend_time / 2))


def test_a_loosened_particle_takes_the_initial_velocity(make_scene):
    scene = make_scene([column(2, support={"roots": [0]}, initial_velocity=[3, 0, 0])], **WEIGHTLESS)
    scene.step(5)
    scene["sand"].trigger(elements=[1])
    assert after(scene, 60, "sand")["position"] == within([[0, 0.05, 0], [3, 0.15, 0]], 1e-3)


def test_supported_particles_are_not_awake_and_hold_a_body_up(make_scene):
    slab = listed(*([0.1 * x, 0.05, 0.1 * z] for x in range(-4, 5) for z in range(-4, 5)), support={}, **UNBREAKABLE)
    scene = make_scene([floor(), slab, box(position=[0, 0.5, 0], size=[0.5] * 3)])
    assert after(scene, 200, "box")["position"][0][1] == within(0.35, 0.005)
    assert scene.stats()["awake"] == 0


def test_giving_support_in_mid_run_freezes_them_and_taking_it_frees_them(make_scene):
    scene = make_scene([column(3)])
    scene.step(10)
    scene["sand"].set(support={"roots": [0]})
    frozen = read(scene)["position"]
    assert after(scene, 10, "sand")["position"] == within(frozen, 0)
    scene["sand"].set(support=None)
    assert after(scene, 10, "sand")["position"][0][1] < frozen[0][1] - 0.1


@pytest.mark.parametrize("pace", [1, 30])
def test_particles_of_two_objects_share_their_momentum(make_scene, pace):
    heavy = {**listed([-0.5, 0, 0], mass=3, radius=0.1, initial_velocity=[pace, 0, 0]), "name": "heavy"}
    scene = make_scene([heavy, listed([0, 0, 0], mass=1, radius=0.02)], **WEIGHTLESS)
    assert after(scene, 40, "sand")["velocity"][0] == near([0.75 * pace, 0, 0], 1e-3)
    assert scene["heavy"].state()["velocity"][0] == near([0.75 * pace, 0, 0], 1e-3)


def test_particles_and_a_body_push_each_other(make_scene):
    scene = make_scene([box(mass=3), listed([-1, 0, 0], mass=1, initial_velocity=[4, 0, 0])], **WEIGHTLESS)
    assert after(scene, 30, "box")["velocity"][0] == near([1, 0, 0], 1e-3)


def test_particles_on_one_spot_ease_apart(make_scene):
    scene = make_scene([listed(*[[0, 0, 0]] * 80)], **WEIGHTLESS)
    assert speed(after(scene, 2, "sand")) < 20
    assert least_distance(np.array(after(scene, 120, "sand")["position"])) > 0.09


def test_friction_keeps_a_heap_up_and_it_falls_asleep(make_scene):
    def heap(friction):
        return after(
            make_scene([floor(), block([0.6, 1, 0.6], count=350, friction=friction)]), 1200 if friction else 200, "sand"
        )

    rough, smooth = heap(0.5), heap(0)
    assert np.array(rough["position"])[:, 1].max() > 0.25
    assert np.array(smooth["position"])[:, 1].max() < 0.06
    assert set(rough["status"]) == {"asleep"}
    assert least_distance(np.array(rough["position"])) > 0.095


def test_a_falling_particle_wakes_a_sleeping_one(make_scene):
    drop = {**listed([0.03, 1, 0], trigger_time=2.5), "name": "drop"}
    scene = make_scene([floor(), listed([0, 0.05, 0], friction=0), drop])
    assert after(scene, 150, "sand")["status"] == ["asleep"]
    assert after(scene, 60, "sand")["position"][0][0] < -0.05


@pytest.mark.parametrize(
    ("parameters", "code", "words"),
    [
        ({"place": {"positions": [[0, 0, 0]], "shape": {"type": "box"}}}, "invalid_argument", ["place", "only one"]),
        ({"place": {"positions": [[0, 0, 0]]}, "count": 2}, "invalid_argument", ["count", "lists 1"]),
        ({"place": {"positions": []}}, "invalid_argument", ["empty"]),
        ({"place": {"shape": {"type": "plane"}}}, "invalid_argument", ["place", "plane"]),
        ({"place": {"from": "floor"}}, "invalid_argument", ["place.from", "rigid"]),
        ({"place": {"from": "nothing"}}, "not_found", ["nothing"]),
        ({"count": 5, "support": {"roots": [5]}}, "invalid_argument", ["support.roots[0]", "has 5"]),
        ({"keys": {"scale": [{"time": 0, "value": 1}]}}, "invalid_argument", ["scale", "placed only once"]),
        ({"count": 2_000_000}, "too_large", ["count"]),
    ],
)
def test_bad_particles_are_refused(make_scene, parameters, code, words):
    with refused(code, *words):
        make_scene([floor(), particles(**parameters)])


def test_a_slow_belt_carries_a_heap(make_scene):
    way = {"position": keys((0, [0, -0.5, 0]), (10, [0.05, -0.5, 0]))}
    row = listed(*([0, 0.05, 0.1 * z] for z in range(3)))
    assert after(make_scene([box(mode="animated", keys=way), row]), 120, "sand")["position"][1][0] == near(0.01)


def test_a_particle_slides_down_a_slope_as_its_friction_says(make_scene):
    scene = make_scene([floor(), column(1)], gravity=[G * np.sin(0.55), -G * np.cos(0.55), 0])
    assert after(scene, 60, "sand")["velocity"][0][0] == near(G * (np.sin(0.55) - 0.5 * np.cos(0.55)))


def raft(**parameters):
    """Two layers, of which the upper lies in the hollows of the lower."""
    lower = [[0.1 * x, 0.05, 0.1 * z] for x in range(4) for z in range(4)]
    upper = [[0.1 * x + 0.05, 0.1207, 0.1 * z + 0.05] for x in range(3) for z in range(3)]
    return listed(*lower, *upper, **parameters)


@pytest.mark.parametrize("angle", [0.4, 0.5])
def test_a_heap_slides_down_a_slope_as_its_friction_says(make_scene, angle):
    scene = make_scene([floor(), raft()], gravity=[G * np.sin(angle), -G * np.cos(angle), 0])
    expected = max(0, G * (np.sin(angle) - 0.5 * np.cos(angle)))
    assert after(scene, 60, "sand")["velocity"].mean(axis=0)[0] == within(expected, 0.03)


def test_a_slow_heap_glides_on_ice(make_scene):
    row = listed(*([0, 0.05, 0.1 * z] for z in range(3)), initial_velocity=[0.005, 0, 0])
    scene = make_scene([floor(friction=0), row], allow_sleep=False)
    assert after(scene, 120, "sand")["position"][:, 0] == near([0.01] * 3)


def test_a_slow_sheet_carries_a_heap(make_scene):
    way = {"position": keys((0, [0, -0.01, 0]), (10, [0.05, -0.01, 0]))}
    row = listed(*([0, 0.05, 0.1 * z] for z in range(3)))
    scene = make_scene([sheet(2, 2, mode="animated", keys=way), row])
    assert after(scene, 120, "sand")["position"][1][0] == near(0.01)


@pytest.fixture
def napping(make_scene):
    """Two rows of three that have fallen asleep, while a last particle glides away."""
    rows = [[0.1 * x, 0.05, z] for z in (0, 1) for x in range(3)]
    scene = make_scene([floor(friction=0), listed(*rows, [0, 0.05, 2], mass=1)])
    scene["sand"].push(elements=[6], impulse=[0, 0, 1])
    assert "asleep" not in after(scene, 115, "sand")["status"]
    assert after(scene, 25, "sand")["status"].tolist() == ["asleep"] * 6 + ["simulated"]
    assert scene.stats()["awake"] == 1
    return scene


def shoot(scene, shot):
    scene.add({**shot, "name": "shot", "position": [-0.5, 0.05, 0], "mass": 1, "initial_velocity": [2, 0, 0]})


@pytest.mark.parametrize(
    "disturb",
    [
        lambda scene: scene["sand"].push(elements=[0], impulse=[2, 0, 0]),
        lambda scene: scene["sand"].place(elements=[6], position=[-0.5, 0.05, 0], velocity=[2, 0, 0]),
        lambda scene: shoot(scene, ball(radius=0.05)),
        lambda scene: shoot(scene, listed([0, 0, 0])),
    ],
)
def test_only_the_group_that_is_hit_wakes_and_it_takes_the_hit_together(napping, disturb):
    disturb(napping)
    state = after(napping, 15, "sand")
    assert state["status"].tolist()[:6] == ["simulated"] * 3 + ["asleep"] * 3
    assert state["velocity"][2][0] >= 0.45


@pytest.mark.parametrize(
    "disturb",
    [
        lambda scene: scene["floor"].remove(),
        lambda scene: scene.add({"name": "lift", "type": "field", "strength": 20}),
        lambda scene: scene.call("scene.set", settings={"gravity": [0, 9, 0]}),
        lambda scene: scene.add({"name": "chain", "type": "chain", "position": [0, 3, 0], "end": {"to": ["sand", 0]}}),
    ],
)
def test_a_sleeping_group_wakes_when_what_holds_it_changes(napping, disturb):
    disturb(napping)
    assert abs(after(napping, 30, "sand")["position"][0][1]) > 0.5


def test_sleeping_groups_are_saved_exactly_after_a_removal(make_scene, client):
    scene = make_scene([ball(position=[9, 9, 9]), floor(friction=0), listed([0, 0.05, 0], [0, 0.05, 1], [0, 0.05, 3])])
    scene["ball"].remove()
    scene["sand"].push(elements=[2], impulse=[0, 0, -0.3])
    assert after(scene, 140, "sand")["status"].tolist() == ["asleep", "asleep", "simulated"]
    restored = client.scene("napping")
    restored.restore(scene.save())
    for steps in (1, 120):
        for each in (scene, restored):
            each.step(steps)
        assert restored.hash() == scene.hash()


def test_rubble_that_sleeps_on_a_supported_particle_falls_with_it(make_scene):
    sand = listed([0, 0, 0], [0, 0.1, 0], [5, 0, 0], support={"roots": [0], "reach": 0.01}, **UNBREAKABLE)
    scene = make_scene([sand])
    assert after(scene, 150, "sand")["status"].tolist() == ["supported", "asleep", "simulated"]
    scene["sand"].trigger(elements=[0])
    assert after(scene, 30, "sand")["position"][1][1] < -0.5


def crumbling(make_scene, **options):
    """Enough particles for several threads, a copy, and a chain that hangs from one of them."""
    objects = [
        floor(),
        block([2, 1.5, 2], count=5000, support={"detach_rate": 0.2, "choice": "random"}, trigger_speed=1),
        particles("copy", place={"from": "sand"}, position=[5, 0, 0], support={}),
        {"name": "chain", "type": "chain", "accurate": True, "start": {"to": ["sand", 0]}, "direction": [0, 1, 0]},
    ]
    scene = make_scene(objects, **options)
    scene.step(12)
    return scene


@pytest.mark.heavy
def test_a_run_is_the_same_on_any_threads_and_path_and_from_a_save(make_scene, start_daemon):
    other = start_daemon("--threads", 1, "--simd", "baseline").connect()
    scene, restored = crumbling(make_scene), other.scene("restored")
    assert crumbling(make_scene, on=other).hash() == scene.hash()
    restored.restore(scene.save())
    for each in (scene, restored):
        each.step(12)
    assert restored.hash() == scene.hash()
    assert (read(restored)["parent"] == read(scene)["parent"]).all()


def test_links_and_statuses_outlast_a_portable_save_and_an_initial_state(make_scene, client):
    scene = make_scene([floor(), block(count=400, support={"detach_rate": 1}, max_distance=0.7, **UNBREAKABLE)])
    scene.step(10)
    scene["sand"].set(support={"detach_rate": 0})
    state, restored = read(scene), client.scene("restored")
    assert set(state["status"]) == {"supported", "simulated", "out"}
    restored.restore(pack({**unpack(scene.save()), "revision": 0}))
    scene.set_initial_state()
    scene.reset()
    for each in (restored, scene):
        for channel in ("parent", "candidates", "status"):
            assert (read(each)[channel] == state[channel]).all()
        assert read(each)["position"] == within(state["position"], 1e-6)


def test_particles_and_chains_export(make_scene):
    scene = make_scene([column(3), {"name": "chain", "type": "chain", "count": 4, "position": [1, 0, 0]}])
    scene.bake(5)
    assert scene.export("glb")[:4] == b"glTF"
    rows = scene.export("csv").decode().splitlines()
    assert (sum("sand" in row for row in rows), sum("chain" in row for row in rows)) == (18, 24)


@pytest.mark.parametrize("start", [0.3, 0.37, 0.41])
def test_a_fast_glancing_hit_is_the_same_wherever_in_a_step_it_falls(make_scene, start):
    shot = listed([0, 0, 0], name="shot", radius=0.005, friction=0, initial_velocity=[30, 0, 0])
    scene = make_scene([shot, listed([start, 0.005, 0], radius=0.005, friction=0)], step_rate=24, **WEIGHTLESS)
    assert after(scene, 2, "sand")["velocity"][0] == within(15 * np.array([0.75, 0.75**0.5 / 2, 0]), 0.3)


@pytest.mark.heavy
def test_small_beads_fill_a_jar_without_overlap(make_scene):
    walls = [
        box(
            f"wall{i}",
            [0.0175 * x, 0.125, 0.0175 * z],
            [0.06 - 0.055 * abs(x), 0.25, 0.06 - 0.055 * abs(z)],
            mode="static",
        )
        for i, (x, z) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)])
    ]
    scene = make_scene([floor(), *walls, block([0.025, 0.2, 0.025], radius=0.0025, count=600)])
    beads = np.array(after(scene, 90, "sand")["position"])
    assert (np.linalg.norm(beads[:, None] - beads, axis=2) + np.eye(600)).min() > 0.98 * 0.005


@pytest.mark.parametrize("start", [1, 1.07, 1.15])
def test_a_heavy_ball_ploughs_through_supported_particles(make_scene, start):
    wall = block([1, 1, 0.5], radius=0.05, count=450, support={}, trigger_speed=2)
    shot = ball("shot", [0, 0.5, start], 0.3, mass=2000, initial_velocity=[0, 0, -14])
    scene = make_scene([floor(), wall, shot])
    assert after(scene, 9, "shot")["velocity"][0][2] < -11
    assert np.percentile(np.linalg.norm(scene["sand"].state()["velocity"], axis=1), 99) < 1.5 * 14


def test_particles_that_overlap_part_without_gaining_speed(make_scene):
    scene = make_scene([listed([0, 0, 0], [0.085, 0, 0], radius=0.05)], **WEIGHTLESS)
    end = after(scene, 30, "sand")
    assert end["position"][1][0] - end["position"][0][0] == pytest.approx(0.1, rel=0.05)
    assert speed(end) < 0.01


@pytest.mark.parametrize(("size", "count"), [([2, 0.001, 2], 300), ([5, 0.02, 0.02], 35)], ids=["layer", "row"])
def test_a_shape_that_is_thinner_than_the_particles_takes_a_layer_or_a_row(make_scene, size, count):
    thin = {"name": "thin", "type": "particles", "count": count, "place": {"shape": {"type": "box", "size": size}}}
    state = make_scene([thin])["thin"].state()
    assert "out" not in state["status"]
    assert (np.abs(state["position"]) <= np.array(size) / 2 + 1e-4).all()


@pytest.mark.parametrize("step_rate", [24, 60])
def test_a_particle_keeps_its_orbit_in_a_field(make_scene, step_rate):
    grain = listed([0.5, 0, 0], radius=0.01, initial_velocity=[0, 0, 10**0.5])
    well = {"name": "well", "type": "field", "kind": "radial", "strength": -20}
    scene = make_scene([grain, well], step_rate=step_rate, **WEIGHTLESS)
    assert np.linalg.norm(after(scene, 10 * step_rate, "sand")["position"][0]) == pytest.approx(0.5, rel=0.05)
