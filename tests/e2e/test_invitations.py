"""Invitations: what each role may call, how tokens last and end, and the objects that go with a player."""

import json
import subprocess

import pytest
from bodies import ball, floor
from players import ACTIONS, arena, avatar, come_back, enter, is_cut_off, spawner
from support import edit, events, eventually, names, refused, rule
from wire import WebSocket, http_request, post

import topple

FULL = "full-0123456789"

# Whoever opens a method to a role adds it here.
FOR_PLAYERS = {
    *(f"server.{name}" for name in ("hello", "describe")),
    *(f"scene.{name}" for name in ("list", "state", "events", "cancel", "clock")),
    *(f"object.{name}" for name in ("list", "get", "geometry")),
    *(f"query.{name}" for name in ("ray", "sweep", "overlap", "contacts")),
    *(f"stream.{name}" for name in ("open", "ack", "set", "close")),
    *(f"player.{name}" for name in ("input", "list", "set", "send")),
    "joint.read",
}
FOR_VIEWERS = FOR_PLAYERS - {"player.input"} | {
    "scene.get",
    "scene.hash",
    "scene.stats",
    "cache.state",
    "scene.fork",
}
FOR_COPIES = {f"scene.{name}" for name in ("seek", "step", "play", "pause", "reset", "delete")}
NOT_FOR_EDITORS = {"server.stats", "player.invite", "player.remove"}


@pytest.fixture
def guarded(start_daemon, tmp_path):
    (tmp_path / "full").write_text(FULL)
    return lambda *flags: start_daemon("--token-file", tmp_path / "full", *flags)


def game_on(daemon, objects=None, token=None):
    scene = daemon.connect(token=token).scene("game")
    scene.create({"objects": arena("ann", "bob") if objects is None else objects})
    return scene


def open_methods(call, methods, scene):
    """Those that get as far as reading their arguments. Nothing is run, since each has an unknown one."""
    found = set()
    for method, row in methods.items():
        named = {"scene": scene} if "scene" in row["arguments"] else {}
        code, message = call(method, **named, **({"transient": True} if method == "scene.fork" else {}), nonsense=1)
        assert code in ("unauthorized", "invalid_argument", "invalid_request"), (method, message)
        assert "secret" not in message
        if code != "unauthorized":
            found.add(method)
    return found


def over(client):
    def call(method, **arguments):
        with pytest.raises(topple.ToppleError) as caught:
            client.call(method, **arguments)
        return caught.value.code, caught.value.message

    return call


def posted(daemon, token):
    def call(method, **arguments):
        error = post(daemon, method, headers={"Authorization": f"Bearer {token}"}, **arguments)["error"]
        return error["data"]["code"], error["message"]

    return call


@pytest.mark.parametrize("has_tokens", [True, False])
def test_every_method_is_open_to_just_these_roles(guarded, start_daemon, has_tokens):
    daemon = guarded() if has_tokens else start_daemon()
    scene = game_on(daemon, token=FULL)
    scene.client.scene("game-secret").create()
    methods = scene.client.call("server.describe")["methods"]
    sceneless = {name for name, row in methods.items() if "scene" not in row["arguments"]}
    streaming = {name for name in methods if name.startswith("stream.")}
    for role, expected in [("player", FOR_PLAYERS), ("viewer", FOR_VIEWERS), ("editor", {*methods} - NOT_FOR_EDITORS)]:
        own = enter(daemon, scene, role, role=role)
        assert (own.client.hello["role"], own.client.hello["player"], own.name) == (role, role, "game")
        assert open_methods(over(own.client), methods, "game") == expected
        assert open_methods(posted(daemon, own.token), methods, "game") - streaming == expected - streaming - {
            "scene.fork"
        }
        # Another scene, and a name near to one that does not exist, get the same answers.
        for other in ("game-secret", "game-secrez"):
            assert open_methods(over(own.client), methods, other) == expected & sceneless
        assert [each["name"] for each in own.client.scenes()] == ["game"]
        if role != "player":
            own.fork("mine", transient=True)
            on_copy = {
                "viewer": expected | FOR_COPIES,
                "editor": expected - {"scene.create", "scene.import", "scene.restore"},
            }
            assert open_methods(over(own.client), methods, "mine") == on_copy[role]
    assert {each["name"] for each in scene.client.scenes()} == {"game", "game-secret"}


@pytest.mark.parametrize("role", ["player", "viewer", "editor"])
def test_every_route_keeps_an_invitation_to_its_scene(guarded, role):
    daemon = guarded()
    scene = game_on(daemon, token=FULL)
    scene.client.scene("secret").create({"objects": [ball("treasure")]})
    bearer = {"Authorization": f"Bearer {scene.invite('ann', role=role)}"}
    for prefix in ("", "/scenes/game", "/scenes/secret", "/scenes/nothing"):
        for path, status in [
            ("/", 200),
            ("/healthz", 200),
            ("/metrics", 403),
            ("/rpc", 405),
            ("/ws", 426),
            ("/x", 404),
        ]:
            answer = http_request(daemon, "GET", prefix + path, **bearer)
            assert answer[0] == status and b"secret" not in answer[2]
        is_own = prefix in ("", "/scenes/game")
        reply = post(daemon, "object.list", prefix + "/rpc", bearer)
        assert ("result" in reply) == is_own and "treasure" not in json.dumps(reply)
        with WebSocket(daemon, prefix + "/ws", **bearer) as socket:
            assert [each["name"] for each in socket.call("scene.list")["scenes"]] == ["game"]
            assert socket.call("server.hello")["player"] == "ann"
    wrong = {"Authorization": bearer["Authorization"][:-1] + "x"}
    assert http_request(daemon, "POST", "/rpc", "{}", **wrong)[0] == 401


def test_a_connection_keeps_its_invitation_and_an_ended_one_opens_nothing(daemon, make_scene):
    scene = make_scene(arena("ann"))
    ann = enter(daemon, scene, "ann")
    with refused("unauthorized", "keeps it"):
        ann.client.call("server.hello", token="anything")
    assert ann.client.call("server.hello", token=ann.token)["role"] == "player"
    scene.remove_player("ann")
    eventually(lambda: is_cut_off(ann))
    client = daemon.connect()
    with refused("unauthorized", "expired or been removed"):
        client.call("server.hello", token=ann.token)
    with refused("unauthorized"):
        client.scenes()


def test_an_invitation_cannot_keep_what_the_connection_had(daemon, make_scene):
    scene, other = make_scene(), make_scene([ball()])
    client = daemon.connect()
    with client.scene(other.name).stream(), refused("unauthorized", "before any stream"):
        client.call("server.hello", token=scene.invite("ann"))


def test_inviting_again_ends_the_old_token_and_keeps_the_body(daemon, make_scene):
    scene = make_scene(arena("ann"))
    old = enter(daemon, scene, "ann")
    new = enter(daemon, scene, "ann")
    eventually(lambda: is_cut_off(old))
    assert old.token != new.token and "ann" in names(scene)
    assert [event["type"] for event in events(scene) if "player" in event] == ["join", "away", "back"]


def test_an_expired_token_ends_its_connection_and_is_refused(daemon, make_scene):
    scene = make_scene([floor(), avatar("ann")])
    token = scene.invite("ann", expires=1.5, linger=0)
    with WebSocket(daemon, Authorization=f"Bearer {token}") as socket:
        assert socket.status == 401 or "expired" in socket.closing()[1]
    with refused("unauthorized", "expired"):
        daemon.connect(token=token)
    eventually(lambda: not scene.players() and names(scene) == ["floor"])


def test_a_fifth_connection_ends_the_oldest(daemon, make_scene):
    scene = make_scene()
    token = scene.invite("ann")
    first, *others = [come_back(daemon, token) for _ in range(5)]
    eventually(lambda: is_cut_off(first))
    assert not any(map(is_cut_off, others))


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"role": "viewer", "view": {"center": [0, 0, 0], "radius": 1}}, "view: only"),
        ({"role": "viewer", "actions": ACTIONS}, "changes nothing"),
        ({"actions": {"a": {"do": [edit("object.remove", object="$playr")]}}}, 'did you mean "player"'),
        ({"actions": {"a": {"do": [edit("scene.later", seconds=1, calls=[edit("object.remov")])]}}}, "remov"),
        ({"actions": {"a": {"do": [], "arguments": {"x": {"type": "choice", "values": []}}}}}, "must not be empty"),
        ({"actions": {"a": {"do": [], "rate": 1, "cooldown": 1}}}, "not both"),
        ({"view": {"radius": 1}}, 'needs a "center"'),
        ({"actions": {"a": {"do": [edit("scene.delete")]}}}, "actions.a: do"),
        ({"actions": {"a": {"do": [edit("object.push", object="x", impuls=[0, 0, 0])]}}}, "impulse"),
        ({"actions": {"a": {"do": [], "arguments": {"x": {"type": "text"}}}}}, "actions.a.arguments.x.type"),
        ({"actions": {"a": {"do": [], "arguments": {"x": {"type": "real", "min": 0, "max": 0}}}}}, "below"),
        ({"actions": {"a": {"do": [], "arguments": {"player": {"type": "real"}}}}}, "another name"),
    ],
)
def test_bad_terms_are_refused(make_scene, terms, words):
    scene = make_scene()
    with refused("invalid_argument", words):
        scene.invite("ann", **terms)
    assert scene.players() == []


@pytest.mark.parametrize("event", ["join", "shot", None])
def test_a_word_that_stands_for_nothing_in_a_rule_gets_a_warning(make_scene, event):
    calls = [edit("object.set", object=name, parameters={"user": "$5"}) for name in ("$player", "$ohter")]
    warnings = make_scene().call("object.add", objects=[rule({"event": event} if event else {"time": 1}, *calls)])[
        "warnings"
    ]
    assert [each.split('"$')[1].split('"')[0] for each in warnings] == ["player", "ohter"][event is not None :]


def test_owned_objects_go_at_once_on_removal_and_lists_lose_their_names(daemon, make_scene):
    wind = {"name": "wind", "type": "field", "kind": "wind", "affects": ["ann", "kept"]}
    rope = {"name": "rope", "type": "joint", "kind": "ball", "a": "ann", "b": "kept"}
    scene = make_scene(
        [floor(), avatar("ann"), ball("kept", (3, 0.5, 0)), ball("toy", (6, 0.5, 0), owner="ann"), wind, rope]
    )
    scene.invite("ann")
    scene.step(5)
    scene.remove_player("ann")
    assert names(scene) == ["floor", "kept", "wind"] == [each["name"] for each in scene.get()["objects"]]
    assert scene["wind"].get()["parameters"]["affects"] == ["kept"]
    with refused("not_found", "is not invited"):
        scene.remove_player("ann")


def test_a_reconnect_keeps_the_body_and_staying_away_loses_it(daemon, make_scene):
    farewell = rule({"event": "part"}, edit("object.add", relative_to="$player", objects=[ball("hat", (0, 2, 0))]))
    scene = make_scene([*arena("ann", "bob"), farewell])
    ann, bob = enter(daemon, scene, "ann", linger=1000), enter(daemon, scene, "bob", linger=0.05)
    ann.client.close()
    bob.client.close()
    eventually(lambda: "bob" not in names(scene) and not any(each["connected"] for each in scene.players()))
    assert "ann" in names(scene)
    assert scene["hat"].state()["position"][0] == pytest.approx([1.5, 2.5, 0])
    come_back(daemon, ann.token), come_back(daemon, bob.token)
    heard = [(event["type"], event["player"]) for event in events(scene) if event["type"] in ("join", "part")]
    assert heard == [("join", "ann"), ("join", "bob"), ("part", "bob"), ("join", "bob")]


def test_a_reset_and_a_new_branch_have_those_who_are_there_join_again(daemon, make_scene):
    scene = make_scene(arena("ann", "bob"))
    scene.step(5)
    bob = enter(daemon, scene, "bob")
    scene.step(5)
    ann = enter(daemon, scene, "ann")
    scene.remove_player("bob")
    scene.step(5)
    scene.seek(7)
    assert [name for name in names(scene) if name in ("ann", "bob")] == ["bob"]
    scene.set(gravity=[0, -5, 0])
    assert [name for name in names(scene) if name in ("ann", "bob")] == ["ann"]
    scene.reset()
    assert names(scene).count("ann") == 1 and not is_cut_off(ann)
    with refused("unauthorized"):
        daemon.connect(token=bob.token)


def test_forks_and_copies_have_no_invitations_and_keep_the_bodies(daemon, make_scene):
    scene = make_scene(arena("ann"))
    ann = enter(daemon, scene, "ann", linger=0)
    restored = scene.client.scene("restored")
    restored.restore(scene.save())
    for copy in (scene.fork("forked"), restored):
        copy.step(3)
        assert copy.players() == [] and "ann" in names(copy)
        with refused("unauthorized"):
            ann.client.scene(copy.name).objects()
    assert come_back(daemon, ann.token).name == scene.name


def test_replacing_a_scene_keeps_its_invitations_and_brings_back_none(daemon, make_scene):
    scene = make_scene(arena("ann", "bob"))
    ann, bob = enter(daemon, scene, "ann"), enter(daemon, scene, "bob")
    saved = scene.save()
    scene.remove_player("bob")
    scene.restore(saved, replace=True)
    assert [each["name"] for each in scene.players()] == ["ann"] and "bob" not in names(scene)
    with refused("unauthorized"):
        daemon.connect(token=bob.token)
    scene.create({"objects": [spawner()]}, replace=True)
    assert "ann" in names(ann)
    scene.delete()
    eventually(lambda: is_cut_off(ann))


def test_an_editor_cannot_invite_by_way_of_a_save(start_daemon):
    here, there = start_daemon(), start_daemon()
    forged = game_on(there)
    token = forged.invite("mallory", role="editor")
    scene = game_on(here)
    editor = enter(here, scene, "ed", role="editor")
    editor.restore(forged.save(), replace=True)
    assert [each["name"] for each in scene.players()] == ["ed"]
    with refused("unauthorized"):
        here.connect(token=token)
    forged.restore(editor.save(), replace=True)
    assert [each["name"] for each in forged.players()] == ["mallory"]


def test_tokens_survive_a_kill_and_a_move_and_are_written_nowhere(guarded, run_program, tmp_path):
    flags = ("--log-level", "debug", "--data")
    first = guarded(*flags, tmp_path / "data")
    scene = game_on(first, token=FULL)
    ann, bob = enter(first, scene, "ann", linger=1000), enter(first, scene, "bob")
    scene.remove_player("bob")
    with refused("invalid_argument"):
        ann.client.call("server.hello", token=ann.token, nonsense=ann.token)
    ann.input("shove", way=[1, 0, 0])
    saved = scene.save()
    first.kill()

    second, third = guarded(*flags, tmp_path / "data"), guarded(*flags, tmp_path / "other")
    assert come_back(second, ann.token).client.hello["sequence"] == 1
    route = ["--server", second.address, "--to", third.address, "--token-file", tmp_path / "full"]
    assert run_program("topple", "move", "game", *route).returncode == 0
    moved = come_back(third, ann.token)
    assert names(moved).count("ann") == 1 and moved.input("shove", way=[1, 0, 0])["step"] == 1
    for daemon, token in [(second, ann.token), (second, bob.token), (third, bob.token)]:
        with refused("unauthorized"):
            daemon.connect(token=token)

    unpacked = subprocess.run(["zstd", "-d"], input=saved[8:], stdout=subprocess.PIPE, check=True).stdout
    assert b"digest" in unpacked
    stored = [path.read_bytes() for path in tmp_path.glob("*/*")]
    for text in (unpacked, *stored, *(each.log().encode() for each in (first, second, third))):
        for secret in (ann.token[7:], bob.token[7:]):
            assert secret.encode() not in text and bytes.fromhex(secret) not in text


def test_after_a_restart_the_absent_part_when_their_linger_is_over(start_daemon, tmp_path):
    first = start_daemon("--data", tmp_path)
    scene = game_on(first)
    enter(first, scene, "ann", linger=0.05), enter(first, scene, "bob", linger=1000)
    scene.step(2)
    first.kill()
    scene = start_daemon("--data", tmp_path).connect().scene("game")
    eventually(lambda: "ann" not in names(scene))
    assert "bob" in names(scene)


def test_a_held_scene_takes_no_change_to_its_players(daemon, make_scene):
    scene = make_scene(arena("ann"))
    ann = enter(daemon, scene, "ann")
    scene.save(hold=True)
    for call in (
        lambda: scene.invite("bob"),
        lambda: scene.remove_player("ann"),
        lambda: ann.input("shove", way=[1, 0, 0]),
    ):
        with refused("busy", "held"):
            call()


def test_a_viewer_scrubs_a_private_copy_while_the_scene_goes_on(daemon, make_scene):
    scene, other = make_scene([floor(), ball(position=(0, 9, 0))]), make_scene()
    hashes = {scene.step()["step"]: scene.hash() for _ in range(20)}
    eve, joe = (enter(daemon, scene, name, role="viewer") for name in ("eve", "joe"))
    with refused("unauthorized", "private copy"):
        eve.seek(5)
    with refused("unauthorized", "transient"):
        eve.fork("lasting")
    # Its name is its own, whoever else has a scene of that name.
    copy = eve.fork(other.name, transient=True, past=True)
    assert joe.fork(other.name, transient=True).hash() == hashes[20]
    copy.seek(5)
    assert copy.hash() == hashes[5] and copy.step(3)["step"] == 8 and copy.hash() == hashes[8]
    assert scene.hash() == hashes[20] and other.objects() == []
    with refused("invalid_argument", "no longer reachable"):
        joe.client.scene(other.name).seek(5)
    with refused("unauthorized"):
        copy["ball"].remove()
    for name in "abc":
        eve.fork(name, transient=True)
    with refused("too_large", "4 private copies"):
        come_back(daemon, eve.token).fork("d", transient=True)
    copy.delete()
    eve.fork("d", transient=True)
    assert [each["name"] for each in eve.client.scenes()] == [scene.name, *"abcd"]
    assert {each["name"] for each in scene.client.scenes()} == {scene.name, other.name}
    eve.client.close()
    joe.client.close()
    eventually(lambda: scene.client.call("server.stats")["scenes"] == 2)
