"""Actions and inputs, timed batches, `relative_to`, and the scene's clock."""

import math

import msgpack
import numpy as np
import pytest
from bodies import WEIGHTLESS, ball, box
from players import ACTIONS, PAINT, arena, avatar, enter, frames_until
from support import edit, events, eventually, names, refused, rule
from wire import Raw, request

import topple


@pytest.fixture
def scene(make_scene):
    return make_scene([avatar("ann", (0, 0, 0)), avatar("bob", (5, 0, 0))], **WEIGHTLESS)


def speed(scene, name="ann"):
    return scene[name].state()["velocity"][0][0]


def test_an_input_runs_before_its_step_and_the_frame_says_so(daemon, scene):
    ann = enter(daemon, scene, "ann")
    with ann.stream(channels=["velocity"]) as stream:
        assert ann.input("shove", way=[2, 0, 0], at=3) == {"sequence": 1, "step": 3, "late": False}
        assert ann.input("shove", way=[1, 0, 0]) == {"sequence": 2, "step": 1, "late": False}
        assert speed(scene) == 0
        scene.step(4)
        seen = [
            (frame.step, frame.sequence, frame.objects["ann"]["velocity"][0][0]) for frame in frames_until(stream, 4)
        ]
    assert seen == [(0, None, 0), (1, 2, 1), (2, 2, 1), (3, 1, 3), (4, 1, 3)]
    assert ann.input("shove", way=[1, 0, 0], at=4) == {"sequence": 3, "step": 5, "late": True}
    scene.step()
    assert speed(scene) == 4


def test_an_action_takes_each_type_and_leaves_the_document_alone(daemon, scene):
    document = scene.get()
    enter(daemon, scene, "ann").input("paint", red=0.25, score=7, ready=True)
    scene.step()
    parameters = scene["ann"].get()["parameters"]
    assert parameters["color"] == [0.25, 0, 0] and parameters["user"] == {"score": 7, "ready": True, "by": "ann"}
    assert scene.get() == document


def test_calls_of_one_step_run_editors_first_then_by_player_and_sequence(daemon, scene):
    add = {
        "add": {
            "arguments": {"n": {"type": "integer"}},
            "do": [edit("object.add", objects=[{"shape": {"type": "box"}, "mode": "ghost", "user": "$n"}])],
        }
    }
    bob, ann = (enter(daemon, scene, name, actions=add) for name in ("bob", "ann"))
    for player, number in [(ann, 4), (bob, 2), (ann, 5), (bob, 3)]:
        player.input("add", n=number, at=2)
    scene.call("scene.batch", at=2, calls=[edit("object.add", objects=[box(user=1, mode="ghost")])])
    scene.step(2)
    assert [scene[name].get()["parameters"]["user"] for name in names(scene)[2:]] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ({"action": "shov", "arguments": {"way": [1, 0, 0]}}, "not_found", 'did you mean "shove"'),
        ({"action": "shove"}, "invalid_argument", 'missing argument "way"'),
        ({"action": "shove", "arguments": [1]}, "invalid_argument", "arguments: must be a map"),
        ({"action": "shove", "arguments": {"way": [4, 4, 0]}}, "invalid_argument", "way: its length must be at most 5"),
        ({"action": "shove", "arguments": {"way": [1e308, 1e308, 0]}}, "invalid_argument", "way"),
        ({"action": "shove", "arguments": {"way": [math.nan, 0, 0]}}, "invalid_argument", "way"),
        ({"action": "shove", "arguments": {"way": "$player"}}, "invalid_argument", "way: must be a list of 3"),
        ({"action": "shove", "arguments": {"way": [1, 0, 0], "player": "bob"}}, "invalid_argument", "unknown argument"),
        ({"action": "shove", "arguments": {"way": [1, 0, 0]}, "at": 121}, "invalid_argument", "more than 2 s ahead"),
        ({"action": "paint", "arguments": {**PAINT, "red": 1.5}}, "invalid_argument", "red"),
        ({"action": "paint", "arguments": {**PAINT, "score": 1.5}}, "invalid_argument", "score"),
        ({"action": "paint", "arguments": {**PAINT, "score": -1}}, "invalid_argument", "score"),
        ({"action": "paint", "arguments": {**PAINT, "ready": 1}}, "invalid_argument", "ready"),
    ],
)
def test_a_wrong_input_is_refused_and_changes_nothing(daemon, scene, call, code, words):
    ann, untouched = enter(daemon, scene, "ann"), scene.fork("untouched")
    with refused(code, words):
        ann.call("player.input", sequence=1, **call)
    assert ann.input("shove", way=[0, 0, 0], at=120)["step"] == 120
    scene.step(125), untouched.step(125)
    assert scene.hash() == untouched.hash() and "color" not in scene["ann"].get()["parameters"]


def test_a_vector_at_its_most_is_taken_whatever_its_rounding(daemon, scene):
    enter(daemon, scene, "ann").input("shove", way=[5.000001, 0, 0])
    scene.step()
    assert speed(scene) == 5


def test_a_repeated_sequence_is_ignored_also_after_a_reconnect(daemon, scene):
    ann = enter(daemon, scene, "ann")
    call = {"action": "shove", "arguments": {"way": [1, 0, 0]}}
    ann.call("player.input", sequence=7, **call)
    again = daemon.connect(token=ann.token).scene()
    for sequence in (7, 3):
        with refused("already_exists", "ignored", "7"):
            again.call("player.input", sequence=sequence, **call)
    again.input("shove", way=[1, 0, 0])
    scene.step()
    assert speed(scene) == 2 and again.client.sequence == 8


def test_only_an_invitation_has_inputs(scene):
    with refused("unauthorized", "player.invite"):
        scene.input("shove", way=[1, 0, 0])


@pytest.mark.parametrize("rate", [0.5, 4, 7.5])
def test_no_choice_of_steps_beats_the_rate(daemon, scene, rate):
    ann = enter(daemon, scene, "ann", actions={"wave": {"rate": rate, "do": []}})
    random, steps = np.random.default_rng(1), []
    for now in range(0, 600, 20):
        for reply in [ann.send_input("wave", at=now + int(ahead)) for ahead in random.integers(1, 121, 12)]:
            try:
                steps.append(reply.result()["step"])
            except topple.ToppleError as error:
                assert error.code == "busy" and f"{rate:g} times a second" in error.message
        scene.step(20)
    count = max(1, int(rate))
    assert len(steps) >= 4 * rate and min(np.sort(steps)[count:] - np.sort(steps)[:-count]) >= count / rate * 60


def test_an_action_may_run_at_just_its_rate(daemon, scene):
    ann = enter(daemon, scene, "ann", actions={"wave": {"rate": 30, "do": []}})
    for _ in range(70):
        ann.input("wave")
        scene.step(2)


def test_a_cooldown_keeps_runs_apart(daemon, scene):
    ann = enter(daemon, scene, "ann", actions={"wave": {"cooldown": 0.1, "do": []}})
    ann.input("wave", at=10)
    for at in (10, 15, 5):
        with refused("busy", "cooldown of 0.1 s", "step 16"):
            ann.input("wave", at=at)
    assert ann.input("wave", at=16)["step"] == 16


def test_a_choice_is_one_of_its_strings(daemon, scene):
    join = edit("object.set", object="$player", parameters={"layer": "$team"})
    actions = {"join": {"arguments": {"team": {"type": "choice", "values": ["red", "blue"]}}, "do": [join]}}
    ann = enter(daemon, scene, "ann", actions=actions)
    for wrong in ("green", 1):
        with refused("invalid_argument", "team"):
            ann.input("join", team=wrong)
    ann.input("join", team="blue")
    scene.step()
    assert scene["ann"].get()["parameters"]["layer"] == "blue"


def test_two_connections_of_one_invitation_take_turns(daemon, scene):
    first = enter(daemon, scene, "ann")
    second = daemon.connect(token=first.token).scene()
    for each in (first, second) * 3:
        each.input("shove", way=[1, 0, 0])
    scene.step()
    assert speed(scene) == 6


def test_a_flood_is_refused_and_then_cut_off_while_others_play(daemon, scene):
    token, bob = scene.invite("ann", actions=ACTIONS), enter(daemon, scene, "bob")
    shove = {"action": "shove", "arguments": {"way": [0.01, 0, 0]}}
    flood = b"".join(request(1, "player.input", sequence=i, **shove) for i in range(200))
    flood += msgpack.packb([2, "scene.list", []]) * 10**5
    with Raw(daemon) as raw:
        raw.call("server.hello", token=token)
        raw.send(flood)
        errors = [message[2] for message in iter(raw.message, None) if message[2]]
    assert len(errors) == 81 and {code for code, _ in errors} == {"busy"}
    assert "120 times a second" in errors[0][1] and "2000 calls a second" in errors[-1][1]
    bob.input("shove", way=[1, 0, 0])
    scene.step()
    assert speed(scene) == pytest.approx(1.2, abs=1e-4) and speed(scene, "bob") == 1


def test_a_players_messages_are_small_and_its_questions_take_a_share_of_the_time(daemon, make_scene):
    scene = make_scene([ball("crowd", clones={"type": "grid", "count": [100, 1, 100], "spacing": [2, 2, 2]})])
    ann = enter(daemon, scene, "ann")
    assert ann.client.hello["max_message"] == 64 << 10
    with refused("busy", "5% of the scene's time"):
        for _ in range(50):
            for _ in range(100):
                ann.client.notify("scene.state")
            ann.players()
    assert ann.input("shove", way=[1, 0, 0])["step"] == 1
    with refused("too_large", "64 KiB"):
        ann.set_user("x" * 70000)


def test_an_input_that_fails_at_its_step_raises_an_event_and_replays_as_nothing(daemon, make_scene):
    scene = make_scene([ball("anna", (50, 0, 0)), avatar("bob")], **WEIGHTLESS)
    ann = enter(daemon, scene, "ann", view={"center": [0, 0, 0], "radius": 5})
    bob = enter(daemon, scene, "bob")
    ann.input("shove", way=[1, 0, 0])
    scene.step(2)
    (failure,) = events(scene, "failed")
    assert (failure["player"], failure["action"], failure["input"], failure["step"]) == ("ann", "shove", 1, 1)
    assert "anna" in failure["error"] and "anna" not in str(events(ann, "failed")[0])
    assert events(bob, "failed") == []
    before = scene.hash()
    scene.seek(0)
    assert "warnings" not in scene.step(2) and scene.hash() == before


def test_a_player_cannot_drop_the_calls_that_lie_ahead(daemon, scene):
    ann = enter(daemon, scene, "ann")
    ann.input("shove", way=[1, 0, 0], at=5)
    ann.input("shove", way=[1, 0, 0], at=12)
    scene.step(10)
    scene.seek(2)
    with refused("busy", "sought back"):
        ann.input("shove", way=[3, 0, 0])
    scene.step(10)
    assert speed(scene) == 2
    ann.input("shove", way=[1, 0, 0], at=20)
    scene.seek(2)
    scene.set(allow_sleep=True)
    scene.step(30)
    assert speed(scene) == 0


def test_a_reset_drops_the_inputs_that_wait(daemon, scene):
    ann = enter(daemon, scene, "ann")
    ann.input("shove", way=[1, 0, 0], at=5)
    scene.reset()
    scene.step(10)
    assert speed(scene) == 0


def test_a_timed_batch_waits_for_its_step_and_changes_the_document(scene):
    with scene.batch(at=4) as batch:
        scene["ann"].set(bounce=0.75)
    assert (batch.step, batch.late) == (4, False)
    copy = scene.fork("copy")
    for each in (scene, copy):
        each.step(3)
        assert "bounce" not in each.get()["objects"][0]
        each.step()
        assert each.get()["objects"][0]["bounce"] == 0.75
    assert scene.call("scene.batch", at=1, calls=[edit("object.remove", object="nobody")]) == {"step": 5, "late": True}
    scene.step()
    assert "nobody" in events(scene, "failed")[0]["error"]
    for call, words in [
        (edit("object.remov"), "calls[0]"),
        (edit("object.add", objects=[], transient=True), "transient"),
    ]:
        with refused("invalid_argument", words):
            scene.call("scene.batch", at=9, calls=[call])


@pytest.mark.parametrize("space", ["world", "object"])
def test_relative_to_gives_poses_and_velocities_in_a_moving_frame(make_scene, space):
    turned = {"rotation": {"degrees": [0, 90, 0]}, "initial_velocity": [1, 0, 0], "initial_angular_velocity": [0, 2, 0]}
    scene = make_scene([ball("hand", (10, 0, 0), **turned)], **WEIGHTLESS)
    thrown = ball("stone", (0, 0, -3), rotation={"degrees": [0, 90, 0]}, velocity_space=space)
    scene.add({**thrown, "initial_velocity": [0, 0, -5] if space == "world" else [5, 0, 0]}, relative_to=["hand", 0])
    state = scene["stone"].state()
    assert state["position"][0] == pytest.approx([7, 0, 0], abs=1e-5)
    assert abs(state["rotation"][0]) == pytest.approx([0, 1, 0, 0], abs=1e-6)
    assert state["velocity"][0] == pytest.approx([1 - 5, 0, 6], abs=1e-5)
    assert state["angular_velocity"][0] == pytest.approx([0, 2, 0], abs=1e-5)


def test_relative_to_names_what_is_wrong(scene):
    keyed = ball(keys={"position": [{"time": 0, "value": [0, 0, 0]}]})
    for frame, thing, code, words in [
        ("anm", ball(), "not_found", 'relative_to: no object named "anm"'),
        (["ann", 1], ball(), "invalid_argument", "has no element 1"),
        ("ann", keyed, "invalid_argument", "keys.position"),
        ("ann", {**ball(), "position": 1}, "invalid_argument", 'objects[0] "ball": position'),
    ]:
        with refused(code, words):
            scene.add(thing, relative_to=frame)


def test_the_clock_tells_the_step_and_passes_a_long_call(make_scene):
    scene = make_scene(arena(), step_rate=50)
    scene.step(7)
    assert scene.call("scene.clock") == {"step": 7, "fraction": 0, "step_rate": 50, "speed": 0, "playing": False}
    long = scene.client.send("scene.step", scene=scene.name, count=10**11)
    assert scene.call("scene.clock")["step"] >= 7 and not long.done
    scene.cancel()
    scene.play(speed=0.001)
    first = scene.call("scene.clock")
    eventually(lambda: scene.call("scene.clock")["fraction"] > first["fraction"])
    assert (first["speed"], first["playing"]) == (0.001, True)


def test_the_clients_estimate_follows_a_seek_and_a_change_of_speed(daemon, scene):
    ann = enter(daemon, scene, "ann")
    scene.step(30)
    clock = ann.clock()
    assert (clock.step(), clock.input_step(), clock.playing) == (30, 31, False)
    assert 0 < scene.players()[0]["round_trip"] < 60
    scene.seek(10)
    eventually(lambda: ann.call("scene.clock") and clock.step() == 10)
    scene.play(speed=0.01)
    eventually(lambda: ann.call("scene.clock") and clock.playing)
    before, estimate, after = scene.call("scene.clock"), clock.step(), scene.call("scene.clock")
    slack = 0.6 * 2 * max(reading.received - reading.sent for reading in clock._readings)
    assert before["step"] + before["fraction"] - slack <= estimate <= after["step"] + after["fraction"] + slack


def test_an_input_with_a_step_does_not_overtake_one_that_waits(daemon, scene):
    ann, bob = (enter(daemon, scene, name) for name in ("ann", "bob"))
    ann.input("paint", **PAINT | {"score": 1}, at=25)
    assert ann.input("paint", **PAINT | {"score": 2}, at=3) == {"sequence": 2, "step": 25, "late": True}
    assert bob.input("paint", **PAINT, at=3) == {"sequence": 1, "step": 3, "late": False}
    scene.step(30)
    assert scene["ann"].get()["parameters"]["user"]["score"] == 2


def test_the_clock_drops_its_readings_when_a_stream_tells_of_a_reset(daemon, scene):
    ann = enter(daemon, scene, "ann")
    scene.step(600)
    with ann.stream() as stream:
        frames_until(stream, 600)
        clock = ann.clock()
        scene.reset()
        assert next(frame for frame in stream if frame.step < 600).step == 0
        assert ann.input("shove", way=[1, 0, 0], at=clock.input_step())["step"] == 1
        assert clock.input_step() == 1


def test_a_real_at_its_bound_is_taken_whatever_its_rounding(daemon, scene):
    steer = {"arguments": {"by": {"type": "real", "min": -0.6, "max": 0.6}}}
    ann = enter(
        daemon,
        scene,
        "ann",
        actions={"steer": steer | {"do": [edit("object.set", object="ann", parameters={"user": "$by"})]}},
    )
    for bound in (-0.6, 0.6):
        ann.input("steer", by=float(np.float32(bound)))
        scene.step()
        assert scene["ann"].get()["parameters"]["user"] == bound
    with refused("invalid_argument", "by"):
        ann.input("steer", by=0.6001)


@pytest.mark.parametrize("ending", ["kill", "stop", "restore"])
def test_rates_and_cooldowns_last_through_a_restart_but_not_a_reset(start_daemon, tmp_path, ending):
    daemon = start_daemon("--data", tmp_path)
    scene = daemon.connect().scene("game")
    scene.create({"objects": arena("ann")})
    token = scene.invite("ann", actions={"bonus": {"cooldown": 600, "do": []}, "wave": {"rate": 3, "do": []}})
    ann = daemon.connect(token=token).scene()
    ann.input("bonus"), ann.input("wave"), ann.input("wave", at=9)
    scene.step(5)
    if ending == "restore":
        saved, daemon = scene.save(), start_daemon()
        daemon.connect().scene("game").restore(saved)
    else:
        getattr(daemon, ending)()
        daemon = start_daemon("--data", tmp_path)
    ann = daemon.connect(token=token).scene()
    ann.input("wave")
    for action, words in [("bonus", "step 36001"), ("wave", "step 61")]:
        with refused("busy", words):
            ann.input(action)
    daemon.connect().scene("game").reset()
    assert ann.input("bonus")["step"] == 1


def test_relative_to_takes_along_what_joints_chains_and_characters_have_in_the_world(make_scene):
    scene = make_scene([ball("pad", (5, 0, 0), rotation={"degrees": [0, 90, 0]}), ball("hub", (9, 9, 9))], **WEIGHTLESS)
    tie = {"type": "joint", "a": "hub"}
    scene.add(
        {"name": "hinge", **tie, "kind": "hinge", "axis": [1, 0, 0]},
        {"name": "rod", **tie, "kind": "distance", "anchor_a": [0, 1, -3], "anchor_b": [1, 0, 0]},
        {"name": "free", **tie, "kind": "generic", "frame_b": {"position": [0, 0, 2]}},
        {
            "name": "rope",
            "type": "chain",
            "position": [0, 3, 0],
            "start": {"point": [1, 3, 0]},
            "end": {"to": "hub", "point": [1, 0, 0]},
        },
        {"name": "walker", "type": "character", "position": [0, -9, 0], "move": [0, 0, 2]},
        relative_to="pad",
    )
    hinge, rod, free, rope, walker = (scene[name].get()["parameters"] for name in names(scene)[2:])
    found = [
        hinge["axis"],
        rod["anchor_a"],
        rod["anchor_b"],
        free["frame_b"]["position"],
        rope["start"]["point"],
        rope["end"]["point"],
        walker["move"],
    ]
    assert np.array(found) == pytest.approx(
        np.array([[0, 0, -1], [2, 1, 0], [5, 0, -1], [7, 0, 0], [5, 3, -1], [1, 0, 0], [2, 0, 0]]), abs=1e-5
    )
    assert free["frame_b"]["rotation"] == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5], abs=1e-6)


def test_a_word_in_braces_is_part_of_a_name(daemon, make_scene):
    spawn = edit(
        "object.add", objects=[ball("${player} wheel 1", owner="$player", mode="ghost", user="${} and ${ stay")]
    )
    scene = make_scene([rule({"event": "join"}, spawn, once=False)], **WEIGHTLESS)
    spin = {
        "arguments": {"n": {"type": "integer"}},
        "do": [edit("object.set", object="${player} wheel ${n}", parameters={"user": "spun"})],
    }
    ann, _ = (enter(daemon, scene, name, actions={"spin": spin}) for name in ("ann", "bob"))
    ann.input("spin", n=1)
    scene.step()
    assert scene["ann wheel 1"].get()["parameters"]["user"] == "spun"
    assert scene["bob wheel 1"].get()["parameters"]["user"] == "${} and ${ stay"
    for arguments, words in [({"n": {"type": "real"}}, "cannot be part of a text"), ({}, '"$n" is no argument')]:
        with refused("invalid_argument", words):
            scene.invite("cy", actions={"spin": spin | {"arguments": arguments}})


def test_a_player_reads_the_joints_that_it_sees(daemon, make_scene):
    rails = [
        {"name": f"rail {x}", "type": "joint", "kind": "slider", "a": f"cart {x}", "position": [x, 0, 0]}
        for x in (0, 50)
    ]
    scene = make_scene([ball("cart 0"), ball("cart 50", (50, 0, 0)), *rails])
    ann = enter(daemon, scene, "ann", view={"center": [0, 0, 0], "radius": 5})
    scene.step(6)
    assert ann.read_joints(["rail 0"])["rate"] == pytest.approx([-0.981], abs=1e-3)
    with refused("not_found", "is in view"):
        ann.read_joints(["rail 50"])
