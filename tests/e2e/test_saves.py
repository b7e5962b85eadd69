"""The bytes of a save: its two layers, saves from earlier versions, and damaged ones."""

import ctypes
import random
from pathlib import Path

import msgpack
import numpy as np
import pytest
from bodies import ball, body, box, floor, within
from joints import machine
from models import mesh_shape, torus
from support import heap, refused

import topple

SIGNATURE = b"TOPPLE\r\n"
FIXTURES = Path(__file__).parent / "fixtures"


def unpack(data):
    frame, plain = data[len(SIGNATURE) :], ctypes.create_string_buffer(1 << 20)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        plain, ctypes.c_size_t(len(plain)), frame, ctypes.c_size_t(len(frame))
    )
    return msgpack.unpackb(plain[:size])


def pack(save, claimed_size=None):
    """A Zstandard frame of uncompressed blocks, without a checksum."""
    plain, block = msgpack.packb(save), 1 << 16
    data = SIGNATURE + b"\x28\xb5\x2f\xfd\xe0" + (claimed_size or len(plain)).to_bytes(8, "little")
    for start in range(0, len(plain), block):
        part = plain[start : start + block]
        data += (len(part) << 3 | (start + block >= len(plain))).to_bytes(3, "little") + part
    return data


@pytest.fixture
def save(make_scene):
    scene = make_scene(heap())
    scene.step(70)
    return scene.save()


def test_another_revision_goes_on_from_the_portable_layer(make_scene, client):
    scene = make_scene(
        [floor(), box(position=(5, 0.5, 0)), ball(position=(0, 200, 0)), ball("waits", trigger="command")]
    )
    scene.step(180)
    restored = client.scene("restored")
    assert "revision 0" in restored.restore(pack({**unpack(scene.save()), "revision": 0}))["warnings"][0]
    for steps in (0, 30):
        states = [each.step(steps, state=True)["state"] for each in (scene, restored)]
        assert states[0].step == states[1].step
        for name, channels in states[0].objects.items():
            assert states[1].objects[name]["position"] == within(channels["position"], 1e-3)
            assert states[1].objects[name]["velocity"] == within(channels["velocity"], 1e-3)
            assert list(states[1].objects[name]["status"]) == list(channels["status"])


def test_the_portable_layer_keeps_what_joints_hold_and_what_happened_to_them(make_scene, client):
    scene = make_scene(machine())
    scene.step(60)
    restored = client.scene("restored")
    restored.restore(pack({**unpack(scene.save()), "revision": 0}))
    ends = [each.step(40, state=True)["state"].objects for each in (scene, restored)]
    for name in ["link 5", *(f"part {i}" for i in range(7))]:
        for channel in ("position", "rotation"):
            assert ends[1][name][channel] == within(ends[0][name][channel], 0.05), name


def test_a_save_of_format_1_opens(client):
    scene = client.scene("old")
    assert scene.restore((FIXTURES / "format1.save").read_bytes())["step"] == 30
    assert [each["name"] for each in scene.get()["objects"]] == ["floor", "ball", "doomed", "rock", "rule"]
    assert [each["name"] for each in scene.objects()] == ["floor", "ball", "rock", "rule", "spawn"]
    assert scene["ball"].get()["parameters"]["bounce"] == 0.5
    scene.step(30)
    assert scene["ball"].state()["position"][0] == within([0, 20 - 4.905, 0], 0.05)


def test_a_save_of_format_1_with_every_type_opens_with_its_damage(client):
    scene = client.scene("old")
    scene.restore((FIXTURES / "format1-every-type.save").read_bytes())
    heights = {"vase": 0.146, "rag": 0.169, "can": 0.405, "net": 0.522, "chain": 1.829, "tower": 0.294, "raft": 1.005}
    assert {name: scene[name].state()["position"][:, 1].mean() for name in heights} == pytest.approx(heights, abs=1e-3)
    scene.set_initial_state()
    states = {each["name"]: each.get("initial_state") for each in scene.get()["objects"]}
    assert [len(states[name]["broken"]) for name in ("vase", "hook", "rag", "net")] == [13, 1, 21, 9]
    assert [
        np.abs(states[name][field]).sum() for name, field in [("can", "dents"), ("net", "dents"), ("tower", "links")]
    ] == within([5.839, 1.374, 2682], 1e-3)


def test_a_save_that_is_cut_altered_or_newer_is_refused(client, save):
    middle = len(save) // 2
    for data, code, message in [
        (b"", "invalid_argument", "not a save"),
        (b'{"objects": []}', "invalid_argument", "not a save"),
        (save[:10], "invalid_argument", "cut off"),
        (save[:-1], "invalid_argument", "cut off"),
        (save + b"\0", "invalid_argument", "damaged"),
        (save[:middle] + bytes([save[middle] ^ 1]) + save[middle + 1 :], "invalid_argument", "damaged"),
        (pack({"format": 3, "novelty": 1}), "invalid_argument", "newer version"),
        (pack({}, claimed_size=1 << 40), "too_large", "--max-memory"),
        (pack({**unpack(save), "objects": unpack(save)["objects"][:2]}), "invalid_argument", "damaged"),
        (pack({**unpack(save), "objects": [{}]}), "invalid_argument", "damaged"),
    ]:
        with refused(code, message):
            client.scene("bad").restore(data)
    assert "bad" not in [each["name"] for each in client.scenes()]


@pytest.mark.parametrize("pieces", [{}, {"pieces": {"from": "voronoi", "count": 3}}], ids=["whole", "cut"])
def test_a_save_holds_the_hulls_of_a_concave_mesh_and_they_are_checked(make_scene, start_daemon, pieces):
    def hulls(scene):
        return np.concatenate([mesh["points"] for mesh in scene["it"].geometry(kind="collision")["meshes"]])

    scene = make_scene([body("it", mesh_shape("torus"), **pieces)], meshes={"torus": torus(sides=12)})
    save, copy = unpack(scene.save()), start_daemon().connect().scene("copy")

    def restored(records):
        copy.restore(pack(save | {"decompositions": records}), replace=True)
        return hulls(copy)

    first, *rest = save["decompositions"]
    assert np.array_equal(restored([first, *rest]), hulls(scene))
    assert np.array_equal(restored([]), hulls(scene))
    # A record ends with a vertex.
    assert not np.array_equal(restored([first[:-12] + bytes(12), *rest]), hulls(scene))
    for damaged in (first[:-1], first[:-4] + np.float32(1e9).tobytes()):
        with refused("invalid_argument", "stored hulls are damaged"):
            restored([damaged, *rest])


def test_a_save_is_held_to_the_limit_on_elements(start_daemon, save):
    with refused("too_large", "--max-elements"):
        start_daemon("--max-elements", 20).connect().scene("s").restore(save)


def test_a_wrong_exact_layer_is_refused_or_runs(client, save):
    generator, fields, scene, refusals = random.Random(2), unpack(save), client.scene("altered"), 0
    for _ in range(300):
        exact = bytearray(fields["exact"])
        exact[generator.randrange(len(exact))] = generator.choice([0, 1, 2, 127, 255])
        try:
            scene.restore(pack({**fields, "exact": bytes(exact)}), replace=True)
        except topple.ToppleError as error:
            assert error.code == "invalid_argument"
            refusals += 1
        else:
            assert np.isfinite(scene.step(3, state=True)["state"].objects["box"]["position"]).all()
    assert 0 < refusals < 300


def test_huge_numbers_in_a_soft_bodys_exact_layer_are_refused_or_run(make_scene, client):
    sheet = {"points": [[x, 1, z] for x in (0, 1) for z in (0, 1)], "faces": [[0, 1, 3, 2]]}
    cloth = {"name": "cloth", "type": "soft", "shape": {"type": "mesh", "mesh": "sheet"}, "material": "cotton"}
    original, scene, runs = make_scene([floor(), cloth], meshes={"sheet": sheet}), client.scene("altered"), 0
    original.step(40)
    fields, huge = unpack(original.save()), np.float32(-2.7e36).tobytes()
    exact = fields["exact"]
    for at in range(len(exact) - 3):
        try:
            scene.restore(pack({**fields, "exact": exact[:at] + huge + exact[at + 4 :]}), replace=True)
        except topple.ToppleError as error:
            assert error.code == "invalid_argument"
        else:
            runs += 1
            assert np.isfinite(scene.step(2, state=True)["state"].objects["cloth"]["position"]).all(), at
    assert runs > 50


DENTS = {"stiffness": 1, "elastic_limit": 0.1}


@pytest.mark.parametrize("springs", ["flexion", "structural", "shape_conservation"])
def test_a_body_that_has_blown_up_still_saves_forks_and_seeks(make_scene, client, springs):
    scene = make_scene([{"name": "soft", "type": "soft", "shape": {"type": "sphere"}, springs: DENTS}])
    scene["soft"].push(elements=[0], impulse=[1e15, 0, 0])
    scene.step(2)
    assert np.isfinite(unpack(scene.save())["objects"][0]["state"].get("dents", [])).all()
    copies = [scene.fork("fork"), client.scene("restored")]
    copies[1].restore(scene.save())
    scene.seek(50)
    for copy in copies:
        copy.step(48)
        assert copy.hash() == scene.hash()


def test_a_save_with_numbers_that_are_not_finite_opens(make_scene):
    scene = make_scene([{"name": "soft", "type": "soft", "shape": {"type": "sphere"}, "flexion": DENTS}])
    scene["soft"].push(elements=[0], impulse=[900, 0, 0])
    scene.step(5)
    save = unpack(scene.save())
    save["objects"][0]["state"]["dents"][:2] = [float("nan"), float("-inf")]
    scene.restore(pack({**save, "revision": 1}), replace=True)
    assert np.isfinite(scene.step(5, state=True)["state"].objects["soft"]["position"]).all()
