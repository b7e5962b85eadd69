"""A daemon that is killed again and again, against a model: a second daemon that gets the same calls and never dies.

TOPPLE_KILLS sets the number of rounds, and TOPPLE_SEED the seed.
"""

import io
import itertools
import json
import os
import random
import re
import shutil
import threading
from collections import Counter, defaultdict

import msgpack
import pytest
from bodies import ball, box, floor
from support import edit, eventually, refused, rule
from test_saves import unpack

import topple

pytestmark = pytest.mark.heavy
ROUNDS = int(os.environ.get("TOPPLE_KILLS", 40))
SCENES = ("a", "b", "c")
LEAVE = "connection.leave"
UNRECORDED = {f"scene.{name}" for name in ("create", "import", "restore", "fork", "delete", "reset", "seek", "step")}
OBJECTS = [f"o{number}" for number in range(5)]
TETRAHEDRON = {
    "points": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "faces": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]],
}


DOOR = [box("door", [5, 2, 0]), {"name": "hinge", "type": "joint", "kind": "hinge", "a": "door"}]


def invent_object(chance, name):
    place = [chance.uniform(-1, 1), chance.uniform(1, 4), chance.uniform(-1, 1)]
    cloth = {"name": name, "type": "soft", "shape": {"type": "sheet", "points": [4, 4]}, "position": place}
    spawn = edit("object.add", objects=[ball(f"{name} spawn", place)])
    return chance.choice(
        [
            ball(name, place),
            box(name, place, trigger="command"),
            cloth,
            rule({"time": chance.random()}, spawn, name=name),
        ]
    )


def invent_edit(chance):
    name = chance.choice(OBJECTS)
    vector = [chance.uniform(-2, 2) for _ in range(3)]
    return chance.choice(
        [
            ("object.add", {"objects": [invent_object(chance, name)]}),
            ("object.add", {"objects": [invent_object(chance, name)]}),
            ("object.remove", {"object": name}),
            ("object.set", {"object": name, "parameters": {"user": chance.randbytes(chance.choice([9, 40_000]))}}),
            ("object.push", {"object": name, "impulse": vector}),
            ("object.place", {"object": name, "velocity": vector}),
            ("object.trigger", {"object": name}),
            ("joint.drive", {"joints": ["hinge"], "speed": vector[:1]}),
            ("object.rename", {"object": name, "to": chance.choice(OBJECTS)}),
            ("object.count", {"object": "door", "counter": "hits", "by": 1}),
            ("object.shoot", {"object": "door", "toward": [0, 0.5, 0], "impulse": 1}),
            ("scene.later", {"seconds": 0.1, "calls": [edit("object.push", object="door", impulse=vector)]}),
            ("scene.set", {"settings": {"gravity": [0, -9 + vector[0], 0]}}),
            ("mesh.add", {"name": name, "mesh": TETRAHEDRON}),
            ("scene.set_initial_state", {}),
            ("scene.clear_initial_state", {}),
        ]
    )


def invent_call(chance, model, edited):
    scene, other = chance.sample(SCENES, 2)
    steps = {row["name"]: row["step"] for row in model.scenes()}
    if scene not in steps and other in steps and chance.random() < 0.3:
        edited[scene] |= edited[other]
        return "scene.fork", {"scene": other, "to": scene}
    if scene not in steps:
        document = {"objects": [floor(), *DOOR, invent_object(chance, "o0")]}
        if chance.random() < 0.5:
            return "scene.import", {"scene": scene, "file": "a.json", "files": {"a.json": json.dumps(document)}}
        return "scene.create", {"scene": scene, "document": document}
    # After a restart the history may begin among the calls of a step, and a seek to that one would find some made.
    near = range(max(steps[scene] - 12, 0), steps[scene] + 5)
    target = chance.choice([0] + [step for step in near if step not in edited[scene]])
    guest = rule({"time": 1e6}, name=f"guest {chance.random()}")
    choices = [
        (12, invent_edit(chance)),
        (6, ("scene.step", {"count": chance.randint(1, 9)})),
        (1, ("scene.batch", {"calls": [edit(method, **given) for method, given in map(invent_edit, [chance] * 2)]})),
        (2, ("scene.seek", {"step": target})),
        (0.5, ("scene.reset", {})),
        (0.5, ("scene.fork", {"to": other})),
        (0.2, ("scene.create", {"replace": True})),
        (0.4, ("scene.delete", {})),
        (0.3, ("scene.restore", {"replace": True})),
        (1, ("object.grab", {"object": "door", "point": [5.5, 2.5, 0.5], "target": [5, 3, chance.random()]})),
        (0.5, ("object.release", {})),
        (1, ("object.add", {"objects": [guest], "transient": True})),
    ]
    method, arguments = chance.choices([call for _, call in choices], [weight for weight, _ in choices])[0]
    if method == "scene.restore":
        source = other if other in steps else scene
        arguments["data"] = model.scene(source).save()
        edited[scene] |= edited[source] | {steps[source]}
    elif method == "scene.fork":
        edited[other] |= edited[scene]
    elif method not in ("scene.step", "scene.seek"):
        edited[scene].add(steps[scene])
    return method, {"scene": scene, **arguments}


def calls_ahead(scene):
    """Without the numbers of connections, which differ between daemons."""
    ahead = msgpack.Unpacker(io.BytesIO(unpack(scene.save()).get("ahead", b"")))
    return [(step, method, None if method == LEAVE else arguments) for step, _, method, arguments in ahead]


def survey(client):
    """Each scene's state, its document without the transient objects, and the calls ahead of it."""
    found = {}
    for scene in (client.scene(row["name"]) for row in client.scenes() if row["name"] in SCENES):
        document = scene.get()
        document["objects"] = [each for each in document["objects"] if not each["name"].startswith("guest")]
        found[scene.name] = scene.hash(), document, calls_ahead(scene)
    return found


def documents(client):
    return {row["name"]: client.scene(row["name"]).get() for row in client.scenes() if row["name"] in SCENES}


def latest_calls(client, name):
    """The clients' calls at the scene's present step, or None if no seek can put them ahead."""
    copy = client.scene(name).fork("copy")
    try:
        copy.seek(copy.state().step)
        return [call for call in calls_ahead(copy) if call[1] != LEAVE]
    except topple.ToppleError as error:
        if "no longer reachable" not in error.message:
            raise
        return None
    finally:
        copy.delete()


def follow_unseen_edit(model, witness, method, arguments):
    """An unanswered edit may have been recorded and yet show nowhere, as a grab does that the restart has ended."""
    recorded = latest_calls(witness, arguments["scene"])
    if recorded is not None and recorded != latest_calls(model, arguments["scene"]):
        model.call(method, **arguments)
        assert recorded == latest_calls(model, arguments["scene"])


def fill(client):
    """Takes all the room that calls may, with transient objects in a scene of its own."""
    with refused("too_large"):
        client.scene("ballast").create(replace=True)
        for number in range(999):
            client.scene("ballast").add(ball(str(number), user=bytes(50_000)), transient=True)


def step_to(scene, step):
    assert step >= scene.state().step
    scene.step(step - scene.state().step)


@pytest.mark.parametrize("is_made", [False, True])
def test_the_model_follows_a_grab_that_only_a_seek_shows(start_daemon, tmp_path, is_made):
    daemon, model = start_daemon("--data", tmp_path), start_daemon().connect()
    client, grab = daemon.connect(), {"scene": "a", "object": "door", "point": [5.5, 2.5, 0.5], "target": [5, 3, 0]}
    for each in (client, model):
        each.scene("a").create({"objects": DOOR})
        each.scene("a").step(5)
    if is_made:
        client.call("object.grab", **grab)
    daemon.kill()
    client = start_daemon("--data", tmp_path).connect()
    assert survey(client) == survey(model)
    follow_unseen_edit(model, client, "object.grab", grab)
    for each in (client, model):
        each.scene("a").seek(2)
    assert survey(client) == survey(model)
    assert [call[1] for call in survey(model)["a"][2]] == ["object.grab", LEAVE] * is_made


def test_kills_lose_no_answered_call(start_daemon, tmp_path, tmp_path_factory):
    spare = tmp_path_factory.mktemp("spare") / "data"
    chance, flags = random.Random(int(os.environ.get("TOPPLE_SEED", 1))), ("--data", tmp_path, "--max-memory", "4M")
    keeper, daemon, edited, outcomes = start_daemon(), start_daemon(*flags), defaultdict(set), Counter()
    model, client = keeper.connect(), daemon.connect()
    for number in range(ROUNDS):
        if number % 4 == 3:
            fill(client)
        # The kill comes within a call's time of a chosen call, so that a slow machine tests as much as a fast one.
        killer, last = threading.Timer(chance.uniform(0, 0.002), daemon.process.kill), chance.randint(5, 40)
        for count in itertools.count():
            method, arguments = invent_call(chance, model, edited)
            if count == last:
                killer.start()
            try:
                client.call(method, **arguments)
            except topple.ConnectionLost:
                break
            except topple.ToppleError as error:
                outcomes[error.code] += 1
                if stop := re.search(r"stays at step (\d+)", error.message):
                    step_to(model.scene(arguments["scene"]), int(stop[1]))
            else:
                model.call(method, **arguments)
                outcomes[method] += 1
                if method in ("scene.create", "scene.import", "scene.reset"):
                    edited[arguments["scene"]].clear()
        killer.join()
        daemon.kill()
        client.close()
        shutil.copytree(tmp_path, spare)
        daemon = start_daemon(*flags)
        client = daemon.connect()
        found = survey(client)
        # The last call was not answered, and so may have been made; a run of steps, in part.
        if found != survey(model) and method == "scene.step":
            step = client.scene(arguments["scene"]).state().step
            assert step <= model.scene(arguments["scene"]).state().step + arguments["count"]
            step_to(model.scene(arguments["scene"]), step)
        elif found != survey(model):
            model.call(method, **arguments)
        elif method not in UNRECORDED:
            # A daemon on a copy of the folder has the room to look, and leaves the tested one as it is.
            witness = start_daemon("--data", spare)
            with witness.connect() as connection:
                follow_unseen_edit(model, connection, method, arguments)
            witness.kill()
        shutil.rmtree(spare)
        assert found == survey(model), (number, method)
        assert "damaged" not in daemon.log()
        model.close()
        model = keeper.connect()
        eventually(lambda model=model: model.call("server.stats")["connections"] == 1)
        eventually(lambda model=model, client=client: documents(model) == documents(client))
    print(outcomes)
    assert len([method for method in outcomes if "." in method]) >= 24 and outcomes["too_large"]
