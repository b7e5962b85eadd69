"""Events, ghosts, layers and `query.contacts` for soft bodies, chains and particles."""

import numpy as np
import pytest
from bodies import WEIGHTLESS, G, after, ball, box, floor, keys, near, within
from soft import cube, globe, sheet
from support import edit, events, rule

KINDS = ["soft", "chain", "particles"]
every_kind = pytest.mark.parametrize("kind", KINDS)


def thing(kind, position=(0, 0, 0), name="thing", **parameters):
    """It is level, within 0.25 m of its position in x and z, and 0.05 m from there to its underside."""
    x, y, z = position
    if kind == "soft":
        return sheet(3, 0.4, name=name, position=position, thickness=0.1, **parameters)
    if kind == "particles":
        return {"name": name, "type": kind, "position": [x, y, z], "place": {"positions": [[0, 0, 0]]}, **parameters}
    loose = {"start": {"to": "gone"}, "direction": [1, 0, 0], "count": 5, "radius": 0.05}
    return {"name": name, "type": kind, "position": [x - 0.2, y, z], **loose, **parameters}


@pytest.fixture
def stage(make_scene):
    """Scenes with a disabled object, to which a chain is tied to be free at both ends."""
    return lambda objects, **options: make_scene([*objects, ball("gone", enabled=False)], **options)


def touches(scene):
    kinds = ("contact", "enter", "leave")
    return [(each["type"], each["object"], each["other"]) for each in events(scene) if each["type"] in kinds]


def height(scene, steps):
    return np.mean(after(scene, steps, "thing")["position"], axis=0)[1]


@every_kind
@pytest.mark.parametrize("reporter", ["thing", "floor"])
def test_a_landing_is_reported_once_with_its_speed_also_across_sleep(stage, kind, reporter):
    objects = [
        floor(report_contacts=reporter == "floor"),
        thing(kind, (0, 1.05, 0), report_contacts=reporter == "thing"),
    ]
    scene = stage(objects)
    assert set(after(scene, 240, "thing")["status"]) == {"asleep"}
    scene["thing"].push(impulse=[0.01, 0, 0])
    scene.step(10)
    (hit,) = events(scene, "contact")
    assert (hit["object"], hit["other"]) == (reporter, "floor" if reporter == "thing" else "thing")
    assert (hit["speed"], hit["point"][1]) == (within(np.sqrt(2 * G), 0.2), within(0, 0.01))
    scene["thing"].place(velocity=[0, 2, 0])
    scene.step(60)
    assert len(events(scene, "contact")) == 2


@every_kind
@pytest.mark.parametrize("lower", KINDS)
def test_they_report_and_list_each_other(stage, kind, lower):
    under = thing(lower, name="under", mode="static")
    scene = stage([under, thing(kind, (0, 0.3, 0), report_contacts=True)])
    scene.step(14)
    assert touches(scene) == [("contact", "thing", "under")]
    assert events(scene, "contact")[0]["speed"] == within(np.sqrt(2 * G * 0.2), 0.2)
    own, other = scene["thing"].contacts(), scene["under"].contacts()
    assert {each["other"] for each in own} == {"under"}
    assert sorted((each["other_element"], each["element"]) for each in own) == [
        (each["element"], each["other_element"]) for each in other
    ]
    top = max(own, key=lambda each: each["normal"][1])
    assert (top["normal"], top["point"][1]) == (near([0, 1, 0], 0.01), within(0.05, 0.002))


def test_each_particle_reports_for_itself(make_scene):
    places = {"positions": [[0, 0.05, 0], [0, 0.5, 0], [1, 1, 0]]}
    scene = make_scene([floor(), {"name": "sand", "type": "particles", "place": places, "report_contacts": True}])
    scene.step(30)
    hits = [(each["element"], each["other"], each["other_element"]) for each in events(scene, "contact")]
    assert hits == [(0, "floor", 0), (0, "sand", 1), (1, "sand", 0), (2, "floor", 0)]
    assert [(each["element"], each["other"]) for each in scene["sand"].contacts()] == [
        (0, "floor"),
        (0, "sand"),
        (1, "sand"),
        (2, "floor"),
    ]


def test_a_ball_between_a_sheets_points_is_reported_and_listed(make_scene):
    cloth = sheet(2, 2, pinned=[0, 1, 2, 3], thickness=0.02, mode="static")
    scene = make_scene([cloth, ball(position=(0.6, 0.3, 0.5), radius=0.1, report_contacts=True)])
    scene.step(40)
    assert touches(scene) == [("contact", "ball", "soft")]
    (touch,) = scene["ball"].contacts()
    assert (touch["other_element"], touch["normal"]) == (3, near([0, 1, 0], 1e-3))
    assert touch["point"] == within([0.6, 0.01, 0.5], 0.005)


def test_a_chain_does_not_report_what_it_is_tied_to(make_scene):
    chain = {"name": "chain", "type": "chain", "end": {"to": "ball"}, "report_contacts": True, "accurate": True}
    scene = make_scene([chain, ball(position=(0, -1.9, 0), radius=0.2)])
    scene.step(20)
    assert touches(scene) == scene["chain"].contacts() == []


@every_kind
@pytest.mark.parametrize("pace", [2, 200])
def test_passing_through_a_ghost_raises_enter_and_leave(stage, kind, pace):
    zone, start = box("zone", size=(1, 0.1, 1), mode="ghost"), {"initial_velocity": [0, -pace, 0]}
    miss = thing(kind, (0.8, 1, 0), name="miss", **start)
    scene = stage([zone, thing(kind, (0, 1, 0), **start), miss], **WEIGHTLESS)
    assert height(scene, 60) == near(1 - pace)
    assert touches(scene) == [("enter", "zone", "thing"), ("leave", "zone", "thing")]
    enter, leave = events(scene)
    assert (enter["step"], leave["step"]) == (within(54 / pace, 1.1), within(66 / pace + 1.5, 1.5))
    assert (enter["speed"], enter["other_element"]) == (near(pace), leave["other_element"])


@every_kind
def test_what_sleeps_in_a_ghost_stays_in_it_until_an_edit_parts_them(stage, kind):
    scene = stage([floor(), box("zone", mode="ghost"), thing(kind, (0, 0.05, 0))])
    assert set(after(scene, 200, "thing")["status"]) == {"asleep"}
    assert {each["other_element"] for each in scene["zone"].contacts()} == set(
        range(len(scene["thing"].state()["status"]))
    )
    changes = [
        lambda: scene["zone"].set(position=[5, 0, 0]),
        lambda: scene["zone"].set(position=[0, 0, 0]),
        lambda: scene["zone"].set(collides_with=[]),
        lambda: scene["zone"].set(collides_with=["default"]),
        lambda: scene["thing"].set(enabled=False),
        lambda: scene["thing"].set(enabled=True),
        scene["thing"].remove,
    ]
    for done, change in enumerate(changes):
        assert [each[0] for each in touches(scene)] == (["enter", "leave"] * 4)[: done + 1]
        change()
        scene.step(3)
    assert touches(scene) == [("enter", "zone", "thing"), ("leave", "zone", "thing")] * 4


@every_kind
def test_a_ghost_does_not_notice_what_is_static(stage, kind):
    scene = stage([box("zone", mode="ghost"), thing(kind, mode="static")])
    scene.step(3)
    assert touches(scene) == scene["zone"].contacts() == []


@every_kind
@pytest.mark.parametrize("ghost", ["rigid", *KINDS])
@pytest.mark.parametrize("pace", [1, 3])
def test_a_ghost_triggers_them_if_it_is_fast_enough(stage, kind, ghost, pace):
    way = {"name": "wand", "mode": "ghost"}
    wand = ball(radius=0.05, **way) if ghost == "rigid" else thing(ghost, **way)
    x = wand["position"][0]
    wand["keys"] = {"position": keys((0, [x, 0.5, 0]), (1, [x, 0.5 - pace, 0]))}
    scene = stage([wand, thing(kind, trigger="collision", trigger_speed=2)], **WEIGHTLESS)
    assert height(scene, 60) == within(0, 1e-6)
    assert touches(scene) == [("enter", "wand", "thing"), ("leave", "wand", "thing")]
    assert [(each["other"], each["speed"]) for each in events(scene, "trigger")] == [("wand", near(3))] * (pace == 3)


@every_kind
@pytest.mark.parametrize("mode", ["ghost", "animated"])
def test_they_trigger_a_body_and_its_event_names_them(stage, kind, mode):
    wand = thing(kind, mode=mode)
    x = wand["position"][0]
    wand["keys"] = {"position": keys((0, [x, 1, 0]), (1, [x, 0, 0]))}
    scene = stage([wand, box(trigger="collision")], **WEIGHTLESS)
    assert (after(scene, 40, "box")["position"][0][1] < -0.1) == (mode == "animated")
    assert [(each["object"], each["other"]) for each in events(scene, "trigger")] == [("box", "thing")]


def test_a_ghost_loosens_the_supported_particles_that_it_touches(make_scene):
    row = {"place": {"positions": [[0, 0, 0], [1, 0, 0]]}, "support": {"roots": [0, 1]}}
    wand = ball("wand", radius=0.1, mode="ghost", keys={"position": keys((0, [1, 1, 0]), (0.5, [1, -1, 0]))})
    scene = make_scene([{"name": "sand", "type": "particles", **row}, wand])
    assert after(scene, 30, "sand")["status"].tolist() == ["supported", "simulated"]


def test_a_thin_ghost_between_a_sheets_points_is_entered(make_scene):
    scene = make_scene([ball("zone", (0.3, -0.5, 0.1), 0.05, mode="ghost"), sheet(2, 2)])
    scene.step(40)
    assert touches(scene) == [("enter", "zone", "soft"), ("leave", "zone", "soft")]


@pytest.mark.parametrize("kind", ["rigid", "particles"])
def test_what_is_wholly_inside_a_closed_ghost_has_not_left_it(stage, kind):
    start = {"name": "thing", "position": [0, 2, 0], "initial_velocity": [0, -4, 0]}
    shot = {**(ball(radius=0.05) if kind == "rigid" else thing(kind)), **start}
    scene = stage([globe(radius=1, mode="ghost"), shot], **WEIGHTLESS)
    scene.step(30)
    assert [each["other"] for each in scene["soft"].contacts()] == ["thing"]
    scene.step(30)
    assert touches(scene) == [("enter", "soft", "thing"), ("leave", "soft", "thing")]


def test_a_rule_pushes_each_particle_that_enters(make_scene):
    push = edit("object.push", object="$other", elements=["$other_element"], impulse=[2, 0, 0])
    sand = {"name": "sand", "type": "particles", "mass": 1, "place": {"positions": [[0, 1, 0], [3, 1, 0], [0, 2, 0]]}}
    scene = make_scene([box("fan", mode="ghost"), sand, rule({"event": "enter", "object": "fan"}, push, once=False)])
    assert [each[0] for each in after(scene, 60, "sand")["velocity"]] == near([2, 0, 2], 1e-3)


@every_kind
@pytest.mark.parametrize("lower", ["rigid", *KINDS])
@pytest.mark.parametrize(
    ("own", "other", "meets"),
    [
        ({"collides_with": ["ground"]}, {"layer": "ground"}, True),
        ({"collides_with": ["default"]}, {"layer": "ground"}, False),
        ({"layer": "dust"}, {"collides_with": ["default"]}, False),
    ],
)
def test_both_sides_layers_must_agree(stage, kind, lower, own, other, meets):
    under = floor(**other) if lower == "rigid" else thing(lower, name="under", mode="static", **other)
    scene = stage([under, thing(kind, (0, 0.15, 0), report_contacts=True, **own)])
    assert (height(scene, 15) > 0) == meets == bool(touches(scene))


@every_kind
def test_a_sleeper_falls_when_its_floor_changes_layer(stage, kind):
    scene = stage([floor(), thing(kind, (0, 0.05, 0), layer="dust")])
    assert set(after(scene, 200, "thing")["status"]) == {"asleep"}
    assert scene.overlap({"type": "sphere"}, [0, 0, 0], layers=["dust"])[0]["object"] == "thing"
    scene["floor"].set(collides_with=["default"])
    assert height(scene, 30) < -1


def test_particles_pass_through_each_other_unless_their_own_layer_is_listed(make_scene):
    places = {"positions": [[0, 0.05, 0], [0, 0.3, 0]]}
    sand = {"name": "sand", "type": "particles", "place": places, "layer": "dust", "collides_with": ["default"]}
    assert after(make_scene([floor(), sand]), 30, "sand")["position"] == within([[0, 0.05, 0]] * 2, 1e-3)


def busy(stage, *, reports):
    sand = {"name": "sand", "type": "particles", "count": 60, "position": [0, 1.6, 0], "report_contacts": reports}
    things = [cube(2, 0.5, position=(0, 0.6, 0), report_contacts=reports), thing("chain", (0, 1, 0)), sand]
    return stage([floor(), *things, box("zone", (0, 0.3, 0), (3, 0.4, 3), mode="ghost", enabled=reports)])


def test_watching_and_asking_change_nothing(stage):
    watched, plain = busy(stage, reports=True), busy(stage, reports=False)
    for _ in range(10):
        watched.step(5)
        watched["sand"].contacts()
    plain.step(50)
    for name in ("soft", "thing", "sand"):
        assert (watched[name].state()["position"] == plain[name].state()["position"]).all()


@pytest.mark.parametrize("steps", [1, 35])
def test_a_save_raises_the_same_events(stage, client, steps):
    scene, restored = busy(stage, reports=True), client.scene("restored")
    scene.step(steps)
    restored.restore(scene.save())

    def later(each):
        since = each.events()["next"]
        each.step(30)
        return [{**event, "sequence": 0} for event in each.events(since=since)["events"]]

    expected = later(scene)
    assert {"contact", "enter"} <= {each["type"] for each in expected}
    assert later(restored) == expected


@pytest.mark.heavy
def test_things_that_collide_with_themselves_run_the_same_on_any_threads_and_path(stage, start_daemon):
    upright = {"rotation": {"degrees": [80, 0, 10]}, "report_contacts": True}
    rope = thing("chain", (0, 1.5, 0), count=60, direction=[0.02, 1, 0.01], radius=0.04)
    objects = [floor(), sheet(20, position=(0, 0.55, 0), mass=0.3, self_collision=True, **upright), rope]
    options = [("--threads", 1, "--simd", "baseline"), ("--threads", 3)]
    scenes = [stage(objects, on=start_daemon(*each).connect()) for each in options]
    passing = stage([objects[0], {**objects[1], "self_collision": False}, rope])
    for scene in (*scenes, passing):
        scene.step(60)
    assert scenes[0].hash() == scenes[1].hash() != passing.hash()
    assert events(scenes[0]) == events(scenes[1])
