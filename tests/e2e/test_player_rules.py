"""What a game's rules can do with players: name their bodies, see them lose the link, ask distances, move vehicles."""

import json

import numpy as np
import pytest
from bodies import WEIGHTLESS, ball, box
from conftest import ROOT
from players import ACTIONS, arena, come_back, enter, spawner
from support import edit, events, eventually, names, refused, rule
from wire import post


def tally(when, counter, name):
    return rule(when, edit("object.count", object="floor", counter=counter, by=1), name=name, once=False)


def counters(scene):
    return scene["floor"].get()["parameters"].get("user") or {}


def comings(scene):
    return [event["type"] for event in events(scene) if "player" in event]


def test_the_documents_rules_name_a_body_that_is_yet_to_join(daemon, make_scene):
    gate = box("gate", (0, 5, 0), mode="ghost")
    entering = {"event": "enter", "object": "gate"}
    rules = [
        tally({**entering, "other": "ann", "player": "ann"}, "named", "named"),
        tally({**entering, "player": "bob"}, "owned by ${player}", "owned"),
        tally(entering, "$player", "anyone"),
        tally({"event": "rule", "object": "named"}, "after ${player}", "after"),
    ]
    scene = make_scene([*arena("ann", "bob"), gate, *rules], **WEIGHTLESS)
    for player in ("ann", "bob", "ann"):
        enter(daemon, scene, player)
        scene[player].place(position=[0, 5, 0])
        scene.step(2)
        scene.remove_player(player)
        eventually(lambda: player not in names(scene))  # noqa: B023
    assert counters(scene) == {"named": 2, "after ann": 2, "owned by bob": 1, "ann": 2, "bob": 1}
    copy = scene.client.scene("copy")
    copy.restore(scene.save())
    assert copy.get() == scene.get()
    with refused("not_found", "gaet"):
        scene.add(rule({"event": "enter", "object": "gaet", "player": "ann"}))


def test_a_rule_stops_one_who_is_away_and_a_replay_does_the_same(daemon, make_scene):
    stop = rule({"event": "away"}, edit("object.place", object="$player", velocity=[0, 0, 0]), once=False)
    scene = make_scene([*arena("ann"), stop, tally({"event": "back", "player": "ann"}, "back", "greet")], **WEIGHTLESS)
    ann = enter(daemon, scene, "ann", linger=1000)
    second = come_back(daemon, ann.token)
    scene["ann"].place(velocity=[3, 0, 0])
    second.client.close()
    scene.step(10)
    assert comings(scene) == ["join"]
    ann.client.close()
    eventually(lambda: comings(scene) == ["join", "away"])
    scene.step(10)
    assert scene["ann"].state()["position"][0][0] == pytest.approx(0.5, abs=0.01)
    come_back(daemon, ann.token)
    assert comings(scene) == ["join", "away", "back"] and counters(scene) == {"back": 1}
    scene.step(5)
    end = scene.hash()
    scene.seek(5)
    scene.step(20)
    assert scene.hash() == end and counters(scene) == {"back": 1}


def test_a_restart_finds_players_away_once(start_daemon, tmp_path):
    daemon = start_daemon("--data", tmp_path)
    scene = daemon.connect().scene("s")
    scene.create({"objects": [*arena("ann"), *(tally({"event": kind}, kind, kind) for kind in ("away", "back"))]})
    token = enter(daemon, scene, "ann", linger=1000).token
    for _ in range(2):
        daemon.kill()
        daemon = start_daemon("--data", tmp_path)
        scene = daemon.connect().scene("s")
        scene.step()
        assert counters(scene) == {"away": 1}
    come_back(daemon, token)
    assert counters(scene) == {"away": 1, "back": 1}


def test_an_action_works_only_from_near(daemon, make_scene):
    parcels = ball("parcels", (9, 0.5, 0), clones={"type": "grid", "count": [3, 1, 1], "spacing": [4] * 3})
    scene = make_scene([*arena("ann"), parcels], **WEIGHTLESS)
    near = edit("object.near", object="$player", other="parcels", max=2)
    ann = enter(
        daemon, scene, "ann", actions={"lift": {"do": [near, edit("object.count", object="floor", counter="n", by=1)]}}
    )
    ann.input("lift")
    scene.step()
    assert not counters(scene) and "5 m" in events(scene, "failed")[0]["error"]
    scene["ann"].place(position=[13, 2, 0])
    ann.input("lift")
    scene.step()
    assert counters(scene) == {"n": 1}
    assert scene["ann"].near("parcels") == {"step": 2, "distance": pytest.approx(1.5), "other_element": 2}
    assert scene["parcels"].near("parcels", element=1)["distance"] == pytest.approx(4)
    assert scene["parcels"].near("parcels", other_element=2, min=7)["distance"] == pytest.approx(8)
    with refused("invalid_argument", "less than 2"):
        scene["ann"].near("parcels", min=2)
    with refused("invalid_argument", "no element 3"):
        scene["ann"].near("parcels", other_element=3)


def hinge(a, b, x):
    return {
        "name": f"{a} {b}",
        "type": "joint",
        "kind": "hinge",
        "a": a,
        "b": b,
        "position": [x, 0, 0],
        "axis": [1, 0, 0],
    }


PARTS = ["body", "left", "right", "rope", "hook"]
QUARTER_TURN = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])


@pytest.fixture
def kart(make_scene):
    rope = {
        "name": "rope",
        "type": "chain",
        "count": 5,
        "link_length": 0.5,
        "position": [0, 0, 0.5],
        "direction": [0, 0, 1],
    }
    rope |= {"start": {"to": "body", "point": [0, 0, 0.5]}, "end": {"to": "hook", "point": [0, 0, -0.5]}}
    parts = [box("body"), ball("left", (-2, 0, 0), initial_angular_velocity=[5, 0, 0]), ball("right", (2, 0, 0))]
    loose = [ball("loose", (0, 3, 0)), {**hinge("body", "loose", 0), "enabled": False}]
    ties = [hinge("body", "left", -2), hinge("right", "body", 2), rope]
    scene = make_scene([*parts, ball("hook", (0, 0, 3)), *ties, *loose], **WEIGHTLESS)
    scene.step()
    return scene


def poses(scene):
    return np.vstack([scene[name].state()["position"] for name in PARTS])


@pytest.mark.parametrize("by", ["body", "right"])
def test_an_assembly_is_placed_as_one_and_its_joints_feel_nothing(kart, by):
    twin, origin = kart.fork("twin"), kart[by].state()["position"][0]
    assert "warnings" not in kart[by].place(assembly=True, position=[50, 7, 0], rotation={"degrees": [0, 90, 0]})
    for steps in (0, 30):
        kart.step(steps), twin.step(steps)
        assert poses(kart) == pytest.approx((poses(twin) - origin) @ QUARTER_TURN.T + [50, 7, 0], abs=0.01)
    spins = [scene["left"].state()["angular_velocity"][0] for scene in (kart, twin)]
    assert spins[0] == pytest.approx(QUARTER_TURN @ spins[1], abs=0.05) and spins[1][0] > 4
    assert kart["loose"].state()["position"][0] == pytest.approx([0, 3, 0])


def test_an_assembly_takes_the_velocities_of_one_body(kart):
    kart["body"].place(assembly=True, velocity=[1, 0, 0], angular_velocity=[0, 2, 0])
    assert kart["left"].state()["velocity"][0] == pytest.approx([1, 0, 4], abs=1e-3)
    assert kart["left"].state()["angular_velocity"][0] == pytest.approx([0, 2, 0])
    with refused("invalid_argument", "single values"):
        kart["body"].place(assembly=True, position=[[0, 0, 0]])
    with refused("invalid_argument", "elements"):
        kart["body"].place(assembly=True, elements=[0])


def test_what_is_static_stays_behind_with_a_warning(kart):
    kart.add(box("post", (-4, 0, 0), mode="static"), hinge("left", "post", -3))
    assert "left post" in kart["body"].place(assembly=True, position=[0, 1, 0])["warnings"][0]
    assert [kart[name].state()["position"][0][1] for name in ("left", "post")] == pytest.approx([1, 0], abs=1e-4)


def setting(**parameters):
    return edit("object.set", object="$player", parameters=parameters)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (setting(mvoe=[1, 0, 0]), 'object.set: parameters: unknown parameter "mvoe" (did you mean "move"?)'),
        (setting(motor={"sped": 1}), 'motor: unknown parameter "sped" (did you mean "speed"?)'),
        (setting(shape={"type": "box", "radius": 1}), 'shape: unknown parameter "radius"'),
        (
            edit("object.add", objects=[{}, {"name": "b", "move": [1, 0, 0]}]),
            'objects[1] "b": unknown parameter "move"',
        ),
        (edit("object.add", objects=[{"type": "charcter"}]), 'did you mean "character"?'),
        (
            edit("object.add", objects=[{"shape": {"type": "compound", "parts": [{"positon": [0, 0, 0]}]}}]),
            'shape.parts[0]: unknown parameter "positon"',
        ),
        (setting(mode="statc"), 'did you mean "static"?'),
        (setting(move=True), "move: must be a list of 3 numbers"),
        (setting(shape={"type": "spere"}), 'shape: unknown type "spere" (did you mean "sphere"?)'),
        (edit("scene.later", seconds=1, calls=[setting(enabeld=True)]), "scene.later: calls[0] object.set"),
        (edit("object.add", objects=[rule({"time": 1}, setting(colour=[1, 0, 0]))]), 'did you mean "color"?'),
    ],
)
def test_a_misspelt_parameter_is_refused_in_an_action_and_warned_of_in_a_rule(make_scene, call, words):
    scene = make_scene(arena("ann"))
    with refused("invalid_argument", "actions.act: do: calls[0]", words):
        scene.invite("ann", actions={"act": {"do": [call]}})
    assert scene.players() == []
    (warning,) = scene.call("object.add", objects=[rule({"event": "join"}, call)])["warnings"]
    assert words in warning


def test_an_action_may_add_or_set_all_that_the_examples_hold(make_scene):
    scene = make_scene([])
    for path in sorted((ROOT / "examples").glob("*.json")):
        objects = json.loads(path.read_text())["objects"]
        calls = [edit("object.add", objects=objects), *(setting(**each) for each in objects)]
        assert scene.invite("ann", actions={"act": {"do": calls}})
    assert scene.invite("ann", actions={"act": {"do": [setting(position={"y": 1}, user={"any": {"thing": 1}})]}})


def test_a_views_names_are_checked_at_the_invitation(daemon, make_scene):
    serving = rule({"time": 9}, edit("object.add", objects=[ball("ball")]))
    scene = make_scene([*arena("ann"), box("wall", (0, 50, 0)), box("banner", (9, 50, 0)), serving], **WEIGHTLESS)
    for view, code, words in [
        ({"follow": "$plyer"}, "invalid_argument", 'view.follow: "$plyer" stands for nothing'),
        ({"follow": "flor"}, "not_found", 'view.follow: there is no object "flor" (did you mean "floor"?)'),
        ({"follow": "$player", "always": ["wall", "bannre"]}, "not_found", "view.always[1]"),
    ]:
        with refused(code, words):
            scene.invite("ann", view={"radius": 1, **view})
    view = {"follow": "${player} kart", "radius": 1, "always": ["ball", "ann wheel", "trophy"]}
    ann = enter(daemon, scene, "ann", view=view)
    assert scene.invite_warnings == ['view.always[2]: there is no object "trophy" yet']
    scene.add(box("ann kart", (0, 48.5, 0)), box("trophy", (99, 9, 0)))
    assert set(ann.state().objects) == {"ann kart", "wall", "trophy"}


def test_an_actions_objects_are_checked_and_invited_players_are_known(make_scene):
    scene = make_scene([*arena("ann"), box("bot", (0, 50, 0))])
    with refused("not_found", 'actions.act: do: calls[0]: there is no object "flor" (did you mean "floor"?)'):
        scene.invite("ann", actions={"act": {"do": [edit("object.near", object="$player", other="flor", max=1)]}})
    with refused("invalid_argument", "write ${player}"):
        scene.invite("ann", actions={"act": {"do": [edit("object.trigger", object="$player wheel")]}})
    scene.invite("bob", actions={"act": {"do": [edit("object.add", objects=[ball("bat")])]}})
    tidy = {"act": {"do": [edit("object.remove", object="bit", if_present=True)]}}
    scene.invite("ann", actions=tidy, view={"follow": "$player", "radius": 1, "always": ["bob", "bob wheel", "bat"]})
    assert scene.invite_warnings == []


@pytest.mark.parametrize(
    ("when", "code", "words"),
    [
        ({"event": "enter", "other": "bannre", "player": "ann"}, "not_found", "bannre"),
        ({"event": "away", "object": "floor"}, "invalid_argument", "has no object"),
        ({"event": "join", "player": "$player"}, "invalid_argument", "leave it out"),
    ],
)
def test_a_rule_that_could_never_fire_is_refused(make_scene, when, code, words):
    with refused(code, words):
        make_scene(arena()).add(rule(when))


def test_one_rule_serves_every_player_and_fails_for_what_nobody_owns(make_scene):
    gate, entering = box("gate", (0, 5, 0), mode="ghost", owner="eve"), {"event": "enter", "object": "gate"}
    rules = [
        tally({**entering, "other": "$player"}, "body of ${player}", "body"),
        tally({**entering, "other": "${player} hat"}, "hat of ${player}", "hat"),
    ]
    things = {"ann": "ann", "bob": "bob", "bob hat": "bob", "ann hat": "bob", "rock": None}
    bodies = [ball(name, (9 + 3 * i, 5, 0), owner=owner) for i, (name, owner) in enumerate(things.items())]
    scene = make_scene([*arena(), gate, *rules, *bodies], **WEIGHTLESS)
    for name in things:
        scene[name].place(position=[0, 5, 0])
        scene.step(2)
        scene[name].remove()
    assert counters(scene) == {"body of ann": 1, "body of bob": 1, "hat of bob": 1}
    scene["gate"].set(owner=None)
    scene.add(tally(entering, "${player} score", "anyone"), ball("stone", (0, 5, 0)))
    scene.step(2)
    assert "no player owns" in events(scene, "rule")[-1]["error"] and len(counters(scene)) == 3


@pytest.mark.parametrize("returns", [False, True])
def test_away_follows_the_inputs_that_were_waiting(daemon, make_scene, returns):
    stop = rule({"event": "away"}, edit("object.place", object="$player", velocity=[0, 0, 0]), once=False)
    scene = make_scene([*arena("ann"), stop], **WEIGHTLESS)
    ann = enter(daemon, scene, "ann", linger=1000)
    for at in (3, 5):
        ann.input("shove", way=[3, 0, 0], at=at)
    ann.client.close()
    eventually(lambda: not scene.players()[0]["connected"])
    if returns:
        ann = come_back(daemon, ann.token)
    scene.step(10)
    assert [event["step"] for event in events(scene, "away")] == ([] if returns else [4])
    assert scene["ann"].state()["velocity"][0][0] == pytest.approx(6 if returns else 0, abs=0.05)
    end = scene.hash()
    scene.seek(2)
    scene.step(8)
    assert scene.hash() == end


def test_those_who_only_look_on_or_edit_get_no_body(daemon, make_scene):
    scene = make_scene([*arena(), spawner()])
    guests = [enter(daemon, scene, role, role=role, linger=0) for role in ("viewer", "editor")]
    guests[1].add(ball("draft", (5, 1, 0), owner="editor"))
    assert comings(scene) == [] and names(scene) == ["floor", "spawn None", "draft"]
    guests[1].client.close()
    eventually(lambda: "draft" not in names(scene))
    umpire = enter(daemon, scene, "umpire", role="editor", actions=ACTIONS)
    assert comings(scene) == ["join"] and "umpire" in names(umpire)


def placing(name, **arguments):
    return edit("object.place", object=name, **arguments)


@pytest.mark.parametrize(
    "calls",
    [
        [placing("body", assembly=True, position=[0, 0, 10]), placing("body", assembly=True, velocity=[0, 0, 0])],
        [placing("left", assembly=True, position=[9, 0, 0]), placing("body", assembly=True, rotation=[0, 1, 0, 0])],
        [
            edit("object.remove", object="body left"),
            placing("left", position=[30, 0, 0]),
            placing("body", assembly=True, position=[0, 5, 0]),
        ],
        [
            edit("object.set", object="body left", parameters={"enabled": False}),
            placing("body", assembly=True, position=[0, 5, 0]),
        ],
        [
            edit("object.set", object="body left", parameters={"a": "loose"}),
            placing("body", assembly=True, position=[0, 5, 0]),
        ],
        [
            edit("object.set", object="left", parameters={"mode": "static"}),
            placing("body", assembly=True, position=[0, 5, 0]),
        ],
        [edit("object.push", object="hook", impulse=[0, 9, 0]), placing("body", assembly=True, position=[0, 5, 0])],
        [edit("object.add", objects=[hinge("left", "loose", -2)]), placing("body", assembly=True, position=[0, 5, 0])],
        [
            edit("object.add", objects=[ball("new", (-4, 0, 0)), hinge("left", "new", -3)]),
            placing("new", assembly=True, position=[0, 5, 0]),
        ],
    ],
)
def test_an_assembly_in_a_batch_is_placed_as_by_single_calls(kart, calls):
    twin = kart.fork("twin")
    kart.call("scene.batch", calls=calls)
    for call in calls:
        twin.call(call["method"], **call["arguments"])
    batched, single = kart.state().objects, twin.state().objects
    for name in (*PARTS, "loose"):
        for channel in ("position", "velocity"):
            assert batched[name][channel] == pytest.approx(single[name][channel], abs=1e-4), (name, channel)


def test_an_assembly_is_placed_on_a_marker(kart):
    kart.add(box("start", (20, 1, 0), mode="ghost", rotation={"degrees": [0, 90, 0]}))
    before = poses(kart) - kart["body"].state()["position"][0]
    kart["body"].place(assembly=True, relative_to="start", position=[0, 0, 2], velocity=[0, 0, 3])
    assert poses(kart) == pytest.approx(before @ QUARTER_TURN.T + [22, 1, 0], abs=0.01)
    assert kart["left"].state()["velocity"][0] == pytest.approx([3, 0, 0], abs=1e-3)
    kart["loose"].place(relative_to="body", velocity=[0, 1, 0])
    assert kart["loose"].state()["position"][0] == pytest.approx([22, 1, 0], abs=1e-3)
    assert kart["loose"].state()["velocity"][0] == pytest.approx([3, 1, 0], abs=1e-3)


def test_what_is_disabled_is_near_nothing_and_cannot_shoot(make_scene):
    scene = make_scene([ball("ann"), ball("flag", (1.5, 0, 0), enabled=False)])
    for one, other in (("ann", "flag"), ("flag", "ann")):
        with refused("invalid_argument", '"flag" is disabled'):
            scene[one].near(other, max=2)
        assert scene[one].near(other, min=5)["distance"] is scene[one].near(other)["distance"] is None
    with refused("invalid_argument", "cannot shoot"):
        scene["flag"].shoot()


def test_an_object_is_removed_if_it_is_present(make_scene):
    scene = make_scene([ball("hook"), rule({"time": 0}, *[edit("object.remove", object="hook", if_present=True)] * 2)])
    scene.step()
    assert "error" not in events(scene, "rule")[0] and names(scene) == ["rule"]


def test_away_comes_also_if_the_input_that_it_waited_for_is_dropped(daemon, make_scene):
    scene = make_scene(arena("ann"))
    ann = enter(daemon, scene, "ann", linger=1000)
    scene.step(30)
    ann.input("shove", way=[3, 0, 0], at=60)
    ann.client.close()
    eventually(lambda: not scene.players()[0]["connected"])
    scene.seek(25)
    scene["floor"].set(friction=1)
    scene.step(2)
    assert [event["step"] for event in events(scene, "away")] == [25]


def test_parting_drops_the_inputs_that_wait_for_good(start_daemon, tmp_path):
    daemon = start_daemon("--data", tmp_path)
    scene = daemon.connect().scene("s")
    scene.create({"objects": arena("ann")})
    plant = {"plant": {"do": [edit("object.add", objects=[ball("flag", (3, 1, 0), owner="$player")])]}}
    ann = enter(daemon, scene, "ann", linger=0, actions=plant)
    ann.input("plant", at=20)
    ann.client.close()
    eventually(lambda: "ann" not in names(scene))
    scene.step()
    daemon.kill()
    scene = start_daemon("--data", tmp_path).connect().scene("s")
    scene.step(30)
    assert names(scene) == ["floor", "spawn ann"]


def test_one_who_parts_in_a_zone_leaves_it(daemon, make_scene):
    leaving = {"event": "leave", "object": "pad"}
    rules = [
        tally({**leaving, "other": "$player"}, "$player", "own"),
        tally({**leaving, "layer": "default"}, "any", "any"),
    ]
    scene = make_scene([*arena("ann"), box("pad", (0, 0.6, 0), mode="ghost"), *rules])
    enter(daemon, scene, "ann")
    scene.step(2)
    scene.remove_player("ann")
    scene.step(2)
    assert counters(scene) == {"ann": 1, "any": 1}


def test_a_viewer_who_is_made_a_player_joins_with_the_new_token(daemon, make_scene):
    scene = make_scene(arena("ann"))
    enter(daemon, scene, "ann", role="viewer")
    token = scene.invite("ann")
    scene.step()
    assert comings(scene) == []
    come_back(daemon, token)
    assert comings(scene) == ["join"]


def test_a_part_that_is_freed_in_the_batch_moves_with_its_assembly(kart):
    kart["left"].set(mode="static")
    freeing = edit("object.set", object="left", parameters={"mode": "dynamic"})
    kart.call("scene.batch", calls=[freeing, placing("body", assembly=True, position=[0, 5, 0])])
    assert kart["left"].state()["position"][0][1] == pytest.approx(5, abs=1e-3)


def test_stepping_waits_for_any_players_body_as_a_rule_does(make_scene):
    falling = [ball("stone", (0, 7, 0)), ball("ann", (0, 12, 0), owner="ann")]
    scene = make_scene([*arena(), box("gate", (0, 5, 0), mode="ghost"), *falling])
    scene.step(until={"event": "enter", "object": "gate", "other": "$player"})
    assert scene["ann"].state()["position"][0][1] == pytest.approx(6, abs=0.6)


def test_one_who_only_posts_is_away_only_when_parting(daemon, make_scene):
    scene = make_scene(arena("ann", "bob"))
    for player, linger in (("ann", 1000), ("bob", 0.05)):
        bearer = {"Authorization": f"Bearer {scene.invite(player, linger=linger)}"}
        assert "result" in post(daemon, "object.list", headers=bearer)
    eventually(lambda: comings(scene) == ["join", "join", "away", "part"])
