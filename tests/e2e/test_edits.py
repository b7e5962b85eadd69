"""The calls that change a scene, and those that report on it."""

import math

import numpy as np
import pytest
from bodies import WEIGHTLESS, ball, box, floor
from support import edit, refused, row_of


def test_object_set_merges_maps_and_replaces_the_rest(make_scene):
    shape = {"type": "capsule", "radius": 0.2, "length": 1}
    scene = make_scene([{"name": "a", "shape": shape, "mass": 2, "user": {"x": 1}, "lock": {"position": ["x", "y"]}}])
    scene["a"].set(shape={"radius": 0.3}, user={"y": 2}, lock={"position": ["z"]}, density=500, bounce=0.5)
    assert scene.get()["objects"] == [
        {
            "name": "a",
            "shape": {**shape, "radius": 0.3},
            "user": {"y": 2},
            "lock": {"position": ["z"]},
            "density": 500,
            "bounce": 0.5,
        }
    ]
    scene["a"].set(shape={"type": "sphere"}, bounce=None, lock=None, user=None, mass=3)
    assert scene.get()["objects"] == [{"name": "a", "shape": {"type": "sphere"}, "mass": 3}]
    got = scene["a"].get()
    assert (got["parameters"]["bounce"], got["mass"]) == (0, [3])
    assert "density" not in got["parameters"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"frction": None}, 'did you mean "friction"'),
        ({"shape": {"radius": -1}, "friction": 1}, "shape.radius"),
        ({"shape": {"type": "cone"}}, "shape.type"),
        ({"mass": 1, "density": 2}, "not both"),
        ({"name": "other"}, "name: cannot be changed"),
    ],
)
def test_a_refused_set_changes_nothing(make_scene, parameters, message):
    scene = make_scene([ball()])
    before = scene.get(), scene.hash()
    with refused("invalid_argument", 'object "ball": ', message):
        scene["ball"].set(**parameters)
    assert (scene.get(), scene.hash()) == before


def test_what_object_get_gives_can_be_authored(make_scene):
    parts = [{"shape": {"type": "sphere", "radius": 0.3}, "position": [x, 0, 0]} for x in (-1, 1)]
    scene = make_scene(
        [{"name": "a", "shape": {"type": "compound", "parts": parts}, "clones": row_of(2, 4), "mass": 2}]
    )
    got = scene["a"].get()
    assert (got["element_count"], got["mass"], got["parameters"]["friction"]) == (2, [2, 2], 0.5)
    assert got["volume"] == pytest.approx([2 * 4 / 3 * math.pi * 0.3**3] * 2)
    assert make_scene([got["parameters"]])["a"].get() == got


def test_a_set_in_mid_run_keeps_the_live_state(make_scene):
    scene = make_scene([ball(position=[0, 10, 0])])
    before = scene.step(30, state=True)["state"].objects["ball"]
    assert scene["ball"].set(friction=0.1) == {"step": 30}
    assert "object.place" in scene["ball"].set(position=[5, 5, 5])["warnings"][0]
    for channel in ("position", "velocity"):
        assert scene["ball"].state()[channel] == pytest.approx(before[channel])
    assert scene.reset()["step"] == 0
    assert scene["ball"].state()["position"][0] == pytest.approx([5, 5, 5])


def test_scene_set_merges_and_nil_restores_a_default(make_scene):
    scene = make_scene([ball()], substeps=8)
    scene.set(gravity=[6, 0, 0])
    scene.step(60)
    assert scene["ball"].state()["velocity"][0] == pytest.approx([6, 0, 0], rel=1e-3)
    scene.set(gravity=None)
    settings = scene.get()["settings"]
    assert (settings["gravity"], settings["substeps"]) == ([0, -9.81, 0], 8)
    with refused("invalid_argument", "step_rate"):
        scene.set(step_rate=30)


def test_missing_names_are_made_up_and_never_clash(make_scene):
    unnamed = {"shape": {"type": "sphere"}}
    scene = make_scene([unnamed, ball("rigid-1"), ball("rigid-4")])
    scene["rigid-1"].remove()
    added = scene.add(unnamed, unnamed, ball("mine"))["names"]
    names = [each["name"] for each in scene.objects()]
    assert names[2:] == added
    assert len(set(names)) == 5
    with refused("not_found", 'no object named "mien" (did you mean "mine"?)'):
        scene["mien"].remove()


def test_place_takes_one_value_or_one_for_each_element(make_scene):
    scene = make_scene([ball(clones=row_of(3))], **WEIGHTLESS)
    scene["ball"].place(elements=[0, 2], position=[[0, 5, 0], [0, 9, 0]], velocity=[1, 2, 3])
    scene["ball"].place(elements=[1], rotation={"degrees": [0, 180, 0]}, angular_velocity=np.ones(3, "<f4").tobytes())
    state = scene["ball"].state()
    assert state["position"] == pytest.approx(np.array([[0, 5, 0], [0, 0, 0], [0, 9, 0]]))
    assert state["velocity"] == pytest.approx(np.array([[1, 2, 3], [0, 0, 0], [1, 2, 3]]))
    assert abs(state["rotation"][1]) == pytest.approx([0, 1, 0, 0], abs=1e-6)
    assert state["angular_velocity"][1] == pytest.approx([1, 1, 1], rel=1e-5)
    with refused("invalid_argument", 'object "ball"', "position"):
        scene["ball"].place(position=[[0, 0, 0]] * 2)
    with refused("invalid_argument", "elements"):
        scene["ball"].place(elements=[3], position=[0, 0, 0])


def test_push_is_shared_by_mass_and_turns_about_the_centre(make_scene):
    scene = make_scene([ball(mass=2, clones=row_of(2)), box(mass=6, position=[0, 9, 0])], **WEIGHTLESS)
    scene["ball"].push(impulse=[0, 0, 8])
    scene["box"].push(impulse=[0, 0, 6], point=[0, 9.5, 0], angular_impulse=[0, 2, 0])
    assert scene["ball"].state()["velocity"] == pytest.approx(np.array([[0, 0, 2]] * 2))
    assert scene["box"].state()["angular_velocity"][0] == pytest.approx([3, 2, 0], rel=1e-5)


def test_a_batch_sees_its_earlier_calls(make_scene):
    scene = make_scene([ball("old")], **WEIGHTLESS)
    points = [[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    calls = [
        edit("mesh.add", name="cloud", mesh={"points": points}),
        edit("object.remove", object="old"),
        edit("object.add", objects=[{"name": "old", "shape": {"type": "mesh", "mesh": "cloud"}}]),
        edit("object.set", object="old", parameters={"mass": 4}),
        edit("object.push", object="old", impulse=[4, 0, 0]),
    ]
    result = scene.call("scene.batch", calls=calls)
    assert (result["step"], len(result["results"]), result["results"][2]["names"]) == (0, 5, ["old"])
    assert scene["old"].state()["velocity"][0] == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(
    ("last", "code", "message"),
    [
        (edit("object.push", object="ball"), "not_found", 'calls[4] object.push: no object named "ball"'),
        (edit("object.push", object="box", impuls=[1, 0, 0]), "invalid_argument", 'did you mean "impulse"'),
        (edit("scene.step"), "invalid_argument", "only edits"),
        (edit("scene.batch", calls=[]), "invalid_argument", "only edits"),
        (edit("scene.set", scene="another", settings={}), "invalid_argument", "its own scene"),
        ({"arguments": {}}, "invalid_argument", 'calls[4]: missing argument "method"'),
    ],
)
def test_a_batch_is_all_or_none(make_scene, last, code, message):
    scene, twin = (make_scene([floor(), ball(position=[0, 1, 0])]) for _ in range(2))
    scene.step(30)
    calls = [
        edit("scene.set", settings={"gravity": [0, 0, 0]}),
        edit("object.add", objects=[box()]),
        edit("object.push", object="ball", impulse=[9, 0, 0]),
        edit("object.remove", object="ball"),
        last,
    ]
    with refused(code, message):
        scene.call("scene.batch", calls=calls)
    scene.step(30), twin.step(60)
    assert (scene.get(), scene.hash()) == (twin.get(), twin.hash())


def test_state_is_filtered_and_packed(make_scene):
    scene = make_scene([floor(), ball(mass=2, position=[0, 9, 0], clones=row_of(300))])
    scene.step(30)
    plain = scene.call("scene.state")
    assert (plain["step"], plain["time"]) == (30, 0.5)
    assert list(plain["objects"]["ball"]) == ["position", "rotation", "velocity", "angular_velocity", "status"]
    assert plain["objects"]["floor"]["status"] == ["static"]
    channels = ["position", "status", "energy", "parent"]
    packed = scene.call("scene.state", objects=["ball"], channels=channels, encoding="packed")["objects"]
    assert {name: list(each) for name, each in packed.items()} == {"ball": channels[:3]}
    assert packed["ball"]["position"] == np.array(plain["objects"]["ball"]["position"], "<f4").tobytes()
    assert packed["ball"]["status"] == np.ones(300, "<i4").tobytes()
    assert np.frombuffer(packed["ball"]["energy"], "<f4") == pytest.approx(4.905**2, rel=1e-3)
    with refused("not_found", '"bal"'):
        scene.state(objects=["bal"])
    with refused("invalid_argument", "twice"):
        scene.state(objects=["ball", "ball"])


def test_step_gives_states_along_the_way(make_scene):
    scene = make_scene([ball()])
    assert scene.call("scene.step") == {"step": 1}
    assert scene.step(0) == {"step": 1}
    result = scene.step(10, every=4, state={"channels": ["position"]})
    assert [state.step for state in [*result["states"], result["state"]]] == [5, 9, 11]
    assert list(result["states"][0].objects["ball"]) == ["position"]
    with refused("too_large", "--max-message"):
        scene.step(10**9, every=1)
    assert scene.state().step == 11


def test_reset_runs_the_same_again(make_scene):
    scene = make_scene([floor(), box(position=[0, 2, 0], rotation={"degrees": [20, 0, 30]}, clones=row_of(3, 1.1))])
    start = scene.hash()
    scene.step(90)
    end = scene.hash()
    stats = scene.stats()
    assert stats["step_seconds"] >= sum(stats["phases"].values()) > 0
    assert (stats["awake"], stats["contacts"] >= 3) == (3, True)
    scene["box"].push(impulse=[100, 0, 0])
    scene.reset()
    assert scene.hash() == start != end
    scene.step(90)
    assert scene.hash() == end


def test_geometry_gives_meshes_and_their_elements(make_scene):
    scene = make_scene([box(size=[2, 2, 2], scale=[1, 2, 1], clones=row_of(3, 4))])
    for kind in ("render", "collision"):
        geometry = scene["box"].geometry(kind)
        assert geometry["mesh_indices"] == [0, 0, 0]
        assert np.max(geometry["meshes"][0]["points"], axis=0) == pytest.approx([1, 2, 1])
        assert len(geometry["meshes"][0]["faces"]) == 6
    assert scene.objects() == [{"name": "box", "type": "rigid", "element_count": 3}]
