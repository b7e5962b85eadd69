"""Rules, the event log, and stepping until something happens."""

import pytest
from bodies import WEIGHTLESS, ball, box, floor
from support import edit, events, names, refused, row_of, rule

ZONE = box("zone", (3, 0, 0), (1, 9, 9), mode="ghost")


def test_a_time_rule_fires_once_after_its_step_and_only_in_the_simulation(make_scene):
    changes = [
        edit("scene.set", settings={"gravity": [6, 0, 0]}),
        edit("object.add", objects=[ball("new", (0, 9, 0))]),
        edit("object.remove", object="old"),
        edit("object.set", object="ball", parameters={"friction": 0.1}),
    ]
    scene = make_scene([ball(), ball("old", (0, 5, 0)), rule({"time": 0.5}, *changes)], **WEIGHTLESS)
    document = scene.get()
    scene.step(90)
    assert [(event["step"], event["object"]) for event in events(scene, "rule")] == [(30, "rule")]
    assert scene["ball"].state()["velocity"][0][0] == pytest.approx(6, rel=1e-4)
    assert names(scene) == ["ball", "rule", "new"]
    assert scene["rule"].get()["parameters"]["armed"] is False
    assert scene.get() == document
    scene["ball"].set(bounce=0.3)
    assert [scene["ball"].get()["parameters"][name] for name in ("friction", "bounce")] == [0.1, 0.3]
    end = scene.hash()
    scene.reset()
    assert [scene["ball"].get()["parameters"][name] for name in ("friction", "bounce")] == [0.5, 0.3]
    scene.step(90)
    assert (len(events(scene, "rule")), scene.hash()) == (2, end)


def test_a_rule_fires_for_each_event_with_its_names_filled_in(make_scene):
    kick = edit("object.push", object="$other", elements=["$other_element"], impulse=[0, 1, 0])
    balls = ball(mass=1, clones=row_of(3, 1.5), initial_velocity=[3, 0, 0], position=(-2, 0, 0))
    scene = make_scene([ZONE, balls, rule({"event": "enter", "object": "zone"}, kick, once=False)], **WEIGHTLESS)
    scene.step(150)
    assert [event["other_element"] for event in events(scene, "enter")] == [2, 1, 0]
    assert [event["step"] for event in events(scene, "rule")] == [event["step"] for event in events(scene, "enter")]
    assert scene["ball"].state()["velocity"][:, 1] == pytest.approx([1, 1, 1])


def test_a_rule_can_wait_for_one_element_and_be_armed_again(make_scene):
    balls = ball(clones=row_of(3), trigger="command")
    any_one, last = (
        rule({"event": "trigger"}, name="any"),
        rule({"event": "trigger", "object": ["ball", 2]}, name="last"),
    )
    scene = make_scene([balls, any_one, last, rule({"time": 0}, name="off", enabled=False)])
    for element in range(3):
        if element == 2:
            scene["any"].set(armed=True)
        scene["ball"].trigger(elements=[element])
        scene.step()
    assert [event["object"] for event in events(scene, "rule")] == ["any", "any", "last"]


def test_a_rule_that_repeats_meets_its_time_once(make_scene):
    scene = make_scene([rule({"time": 0.1}, once=False), rule({"time": 0}, name="zero", once=False)])
    scene.step(30)
    assert [event["step"] for event in events(scene, "rule")] == [1, 6]


def test_a_rule_whose_calls_fail_changes_nothing_and_says_why(make_scene):
    calls = edit("object.push", object="ball", impulse=[9, 0, 0]), edit("object.remove", object="ghost")
    scene = make_scene([ball(), rule({"time": 0}, *calls)], **WEIGHTLESS)
    scene.step(5)
    (event,) = events(scene, "rule")
    assert 'calls[1] object.remove: no object named "ghost"' in event["error"]
    assert scene["ball"].state()["velocity"][0][0] == 0


def test_a_rule_may_add_a_rule(make_scene):
    inner = rule({"event": "trigger"}, edit("object.remove", object="$object"), name="inner")
    scene = make_scene([ball(trigger_time=0.5), rule({"time": 0}, edit("object.add", objects=[inner]))])
    scene.step(40)
    assert names(scene) == ["rule", "inner"]


@pytest.mark.parametrize("echoes", [1, 8])
def test_rules_that_set_each_other_off_stop_at_a_bound(make_scene, echoes):
    endless = [rule({"event": "rule"}, name=f"echo{i}", once=False) for i in range(echoes)]
    scene = make_scene([rule({"time": 0}), *endless])
    assert scene.step(3)["step"] == 3
    fired = events(scene, "rule")
    assert {event["step"] for event in fired} == {1}
    assert 16 < len(fired) <= 1002
    assert "at most 16 deep, and 1000 times" in fired[-1]["error"]


@pytest.mark.parametrize(
    ("bad", "code", "message"),
    [
        (rule({"event": "enter", "object": "zoen"}), "not_found", '"zoen"'),
        (rule({"event": "entre"}), "invalid_argument", 'did you mean "enter"'),
        (rule({}), "invalid_argument", 'when: needs a "time" or an "event"'),
        (rule({"time": 1, "event": "enter"}), "invalid_argument", "not both"),
        (rule({"time": 1}, edit("scene.reset")), "invalid_argument", "do: calls[0] scene.reset: method: only edits"),
        (rule({"time": 1}, edit("object.push", object="zone", impuls=1)), "invalid_argument", 'did you mean "impulse"'),
        (rule({"time": 1}, edit("object.remove", object="$object")), "invalid_argument", "$object stands for nothing"),
        ({**rule({"time": 1}), "do": {}}, "invalid_argument", "must be a list"),
    ],
)
def test_a_bad_rule_is_refused_however_it_comes(make_scene, bad, code, message):
    scene = make_scene([ZONE, rule({"time": 9}, name="good")])
    with refused(code, '"rule"', message):
        scene.add(bad)
    with refused(code, message):
        make_scene([ZONE, bad])
    with refused(code, message):
        scene["good"].set(when={"time": None, **bad["when"]}, do=bad["do"])


def test_until_stops_at_a_time_an_event_or_sleep(make_scene):
    scene = make_scene([floor(), box(position=(0, 5.405, 0), report_contacts=True)])
    assert scene.step(600, until={"time": 0.25})["step"] == 15
    landed = scene.step(600, until={"event": "contact", "object": "box", "other": "floor"})["step"]
    (contact,) = events(scene, "contact")
    assert landed == contact["step"] == pytest.approx(60, abs=1)
    assert (contact["speed"], contact["point"][1]) == (pytest.approx(9.81, rel=0.03), pytest.approx(0, abs=0.2))
    assert scene.call("scene.step", until="asleep")["step"] == events(scene, "sleep")[0]["step"]
    before = scene.state().step
    assert scene.step(7, until={"event": "wake"})["step"] == before + 7
    with refused("not_found", "until", '"bx"'):
        scene.step(until={"event": "wake", "object": "bx"})


def test_event_numbers_keep_rising_and_old_events_are_counted_as_dropped(make_scene):
    scene = make_scene([rule({"time": 0}), rule({"event": "rule"}, name="a", once=False)])
    scene.step()
    first = scene.events()
    assert [event["sequence"] for event in first["events"]] == list(range(first["next"]))
    assert scene.events(since=first["next"]) == {"events": [], "next": first["next"], "dropped": 0}
    scene.seek(0)
    scene.step()
    assert scene.events(since=first["next"])["events"][0] == {**first["events"][0], "sequence": first["next"]}
    scene["rule"].set(armed=True, do=[edit("object.set", object="rule", parameters={"armed": True})])
    scene.step(2500)
    log = scene.events(since=5)
    assert log["dropped"] > 0
    assert log["events"][0]["sequence"] == 5 + log["dropped"]
    assert log["events"][-1]["sequence"] == log["next"] - 1
    assert len(log["events"]) >= 16384


def test_the_document_cannot_use_a_mesh_that_a_rule_added(make_scene):
    mesh = {"points": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], "faces": [[0, 1, 2]]}
    scene = make_scene([ball(), rule({"time": 0}, edit("mesh.add", name="late", mesh=mesh))])
    scene.step(2)
    with refused("not_found", 'a rule added the mesh "late"'):
        scene["ball"].set(shape={"type": "mesh", "mesh": "late"})
    with refused("not_found", 'a rule added the mesh "late"'):
        scene.call("object.add", objects=[{"render_mesh": "late"}])
