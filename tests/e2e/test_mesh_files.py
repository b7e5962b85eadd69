"""OBJ and STL files as people have them."""

import codecs
import json
import struct

import numpy as np
import pytest
from bodies import after, body, floor, near, speed
from models import mesh_shape
from support import refused

OBJ = "v 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 -2\no Stück eins\nf 1 2 3 4\nl 1 3 2\n"
POINTS = [[0, 0, 0], [1.5, 0, 0], [1.5, 1, 0], [0, 1, -2]]
FACET = "facet normal 0 0 1\n outer loop\n  vertex 0 0 0\n  vertex 1.5 0 0\n  vertex 1.5 1 0\n endloop\nendfacet\n"
STL = f"solid one\n{FACET}endsolid one\n"
RECORD = struct.pack("<12fH", 0, 0, 1, *np.ravel(POINTS[:3]), 0)


def binary_stl(header=b"", count=1, records=RECORD):
    return header.ljust(80, b"\0") + struct.pack("<I", count) + records


@pytest.fixture
def load(client):
    """Gives the mesh that a file holds, and the warnings."""

    def read(name, contents, **options):
        scene = client.scene("mesh")
        files = {name: contents if isinstance(contents, bytes) else contents.encode()}
        created = scene.create({"meshes": {"it": {"file": name, **options}}}, files=files, replace=True)
        return scene.get()["meshes"]["it"], created.get("warnings", [])

    return read


@pytest.mark.parametrize(
    "contents",
    [
        OBJ,
        OBJ.replace("\n", "\r\n"),
        OBJ.replace("\n", "\r").rstrip(),
        codecs.BOM_UTF8 + OBJ.encode(),
        OBJ.encode("utf-16"),
        codecs.BOM_UTF16_BE + OBJ.encode("utf-16-be"),
        b"# Caf\xe9\n" + OBJ.encode(),
        OBJ.replace("v ", "  V\t").replace("\n", " # note\n\n") + "\x1a",
        OBJ.replace("1.5 ", "+15e-1 \\\n "),
        OBJ.replace("f 1 2 3 4", "f -4 -3 -2 -1"),
        "".join(sorted(OBJ.splitlines(keepends=True), key=lambda line: line[0] == "v")),
    ],
    ids=range(11),
)
def test_every_spelling_of_an_obj_gives_one_mesh(load, contents):
    expected = {"points": POINTS, "faces": [[0, 1, 2, 3]], "lines": [[0, 2], [2, 1]], "groups": {"Stück eins": [0]}}
    assert load("Model.OBJ", contents) == (expected, [])


def test_a_patchy_look_leaves_the_mesh_as_it_is(load):
    patchy = "mtllib gone.mtl\nusemtl red\nvt 0 0\nvn 0 0 1\ns off\nf 1/1 2//1 3/1/1 4//"
    mesh, [warning] = load("a.obj", OBJ.replace("f 1 2 3 4", patchy))
    assert mesh.items() >= load("a.obj", OBJ)[0].items()
    assert 'the material file "gone.mtl" is missing' in warning


@pytest.mark.parametrize(
    "contents",
    [
        STL,
        STL.upper().replace("\n", "\r\n"),
        STL.replace("end", "end "),
        STL.encode("utf-16"),
        binary_stl(),
        binary_stl(b"solid one"),
        binary_stl(count=0),
        binary_stl(b"solid") + b"\n",
    ],
    ids=range(8),
)
def test_every_spelling_of_an_stl_gives_one_mesh(load, contents):
    mesh, warnings = load("part.Stl", contents)
    assert (mesh["points"], mesh["faces"], warnings) == (POINTS[:3], [[0, 1, 2]], [])


def test_objects_groups_and_solids_become_groups(load):
    mesh, _ = load("a.obj", OBJ + "g a b\nf 1 2 3\no other\ng a\nf 1 2 4\ng unused\n")
    assert mesh["groups"] == {"Stück eins": [0, 1], "a": [1, 2], "b": [1], "other": [2]}
    assert load("a.stl", STL + STL.replace("one", "two"))[0]["groups"] == {"one": [0], "two": [1]}


@pytest.mark.parametrize("colors", ["1 0 0.2", "255 0 51"])
def test_points_keep_their_colours(load, colors):
    assert np.array(load("a.obj", f"v 0 0 0 {colors}\nv 1 0 0\n")[0]["colors"]) == near([[1, 0, 0.2], [1, 1, 1]])


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.obj", OBJ.replace("1.5", "1,5"), ["line 2", "decimal"]),
        ("a.obj", OBJ.encode("latin-1"), ["line 5", "spoil a name", "save the file as UTF-8"]),
        ("a.obj", b"v 0 0 0\nv\xa01.5 0\xa00\n", ["line 2", "read as spaces", "save the file as UTF-8"]),
        ("a.obj", OBJ.encode() + b"g " + b"\xe9" * 200, ["line 8", "spoil a name"]),
        ("a.stl", STL.replace("one", "é").encode("latin-1"), ["line 1", "spoil a name"]),
        ("a.obj", OBJ + "surf 0 1 0 1 1 2 3 4\n", ["line 8", "polygons"]),
        ("a.obj", "Exported by me\n" + OBJ, ["line 1", "Exported"]),
        ("a.obj", OBJ + "v 0 1800 0\n", ["millimetres", "scale"]),
        ("a.stl", STL.replace("endsolid one", ""), ["cut off"]),
    ],
)
def test_what_is_doubtful_draws_a_warning(load, name, contents, words):
    mesh, [warning] = load(name, contents)
    assert mesh["points"][1] == POINTS[1]
    assert all(word in warning for word in [name, *words])


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.obj", OBJ + "f 1 2 9\n", ["line 8", "point 9"]),
        ("a.obj", OBJ + "f 0 1 2\n", ["line 8", "from 1"]),
        ("a.obj", OBJ + "f 1 2 -5\n", ["line 8", "-5"]),
        ("a.obj", OBJ + "f 1 2", ["line 8", "cut off"]),
        ("a.obj", OBJ + "v 1 2", ["line 8", "2 numbers"]),
        ("a.obj", OBJ + "v 1 nan 2", ["line 8", "nan"]),
        ("a.obj", OBJ + "v 1, 2, 3", ["line 8", "not a number"]),
        ("a.obj", OBJ + "v1 2 3", ["line 8", "v1"]),
        ("a.obj", "", ["empty"]),
        ("a.obj", "# nothing\n", ["no points"]),
        ("a.obj", binary_stl(), ["not text"]),
        ("a.obj", "version https://git-lfs.github.com/spec/v1\n", ["LFS"]),
        ("a.fbx", OBJ, [".obj"]),
        ("a.stl", STL[:70], ["line 5"]),
        ("a.stl", OBJ, ["line 1", "solid"]),
        ("a.stl", binary_stl(b"solid", count=2), ["2 triangles", "cut off"]),
        ("a.stl", binary_stl(records=b"\xff" * 50), ["triangle 1", "finite"]),
    ],
    ids=range(17),
)
def test_a_bad_file_is_refused_with_its_place(load, name, contents, words):
    with refused("invalid_argument", name, *words):
        load(name, contents)


def real_meshes(data):
    facts = json.loads((data / "facts.json").read_text())["meshes"]
    return [(name, (data / name).read_bytes(), each) for name, each in facts.items()]


def test_real_files_load_with_their_counts(load, data):
    for name, contents, facts in real_meshes(data):
        if "number tokens a strict parser rejects" in facts["quirks"]:
            with refused("invalid_argument", name, "line 11", "3.1+e2"):
                load(name, contents)
            continue
        mesh, _ = load(name, contents)
        assert (len(mesh["points"]), len(mesh["faces"])) == (facts["vertices_in_file"], facts["faces_in_file"]), name


def test_real_meshes_have_their_hull_volumes_and_come_to_rest(make_scene, data):
    for name, contents, facts in real_meshes(data):
        if "hull_volume" not in facts:
            continue
        low, high = np.array(facts["bbox_min"]), np.array(facts["bbox_max"])
        scale = 1 / np.max(high - low)
        dropped = body("it", mesh_shape("it", "hull"), [0, 1.5, 0] - scale * (low + high) / 2, scale=scale)
        scene = make_scene([floor(), dropped], meshes={"it": {"file": name}}, files={name: contents})
        if facts["hull_volume"]:
            assert scene["it"].get()["volume"] == near([facts["hull_volume"] * scale**3]), name
        state = after(scene, 1800, "it")
        assert (state["status"][0], speed(state)) == ("asleep", 0), name
