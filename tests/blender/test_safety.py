"""The artist's work is never lost."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from looking import contents, differences, place, points

from bench.blender_studio import ADDON, add, floor, key, module, vertex_group

pytestmark = pytest.mark.usefixtures("scene")


def curves(obj):
    return {(each.data_path, each.array_index): each for each in module("actions").editable_curves(obj)}


@pytest.fixture
def busy(scene):
    """A scene with much that a bake must step around."""
    floor()
    keyed = add("cube", "Keyed", "RIGID", location=(0, 0, 3))
    key(keyed, "rotation_euler", {1: (0, 0, 0), 9: (1, 2, 3)})
    key(keyed, "color", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)})
    twin = add("cube", "Twin", "RIGID", location=(4, 0, 3))
    twin.animation_data_create().action = keyed.animation_data.action
    held = add("cube", "Held", "RIGID", location=(-4, 0, 3), rotation=(0.3, 0.2, 0.1))
    held.rotation_mode, held.delta_scale = "AXIS_ANGLE", (1, 1, 2)
    held.constraints.new("LIMIT_LOCATION")
    held.driver_add("location", 1).driver.expression = "frame / 9"
    sheared = add("cube", "Sheared", "RIGID", location=(0, 2, 3), rotation=(0, 0, 0.6))
    sheared.parent = add("empty", "Stretcher")
    sheared.parent.scale.y = 3
    layered = add("cube", "Layered", "RIGID", location=(0, -4, 3))
    key(layered, "location", {1: (0, -4, 3), 9: (0, -4, 4)})
    layered.animation_data.nla_tracks.new().strips.new("Rise", 1, layered.animation_data.action)
    layered.animation_data.action = None
    vase = add("cube", "Vase", "RIGID", location=(8, 0, 3))
    vase.topple.rigid.pieces.count = 3
    key(vase, "hide_render", {1: False, 20: True})
    cloth = add("grid", "Cloth", "CLOTH", x_subdivisions=2, y_subdivisions=2, location=(-8, 0, 3))
    cloth.modifiers.new("Thick", "SOLIDIFY")
    cloth.topple.simulate_before = "Thick"
    cloth.topple.soft.pinned = vertex_group(cloth, "Edge", lambda co: co.x > 0.9)
    return contents()


def test_clear_bake_restores_everything_also_after_a_second_bake_and_a_reopening(busy, tmp_path):
    bpy.ops.topple.bake()
    first = contents()
    assert all(
        points(bpy.data.objects[name], 24)[:, 2].min() < 0.05 for name in ("Keyed", "Held", "Sheared", "Layered")
    )
    bpy.ops.topple.bake()
    assert differences(first, contents()) == []
    bpy.ops.outliner.orphans_purge(do_recursive=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.topple.clear_bake()
    assert differences(busy, contents()) == []


def test_a_bake_keeps_the_other_channels_playing(busy, scene):
    bpy.ops.topple.bake()
    scene.frame_set(9)
    assert tuple(bpy.data.objects["Keyed"].color) == (0, 1, 0, 1)
    assert bpy.data.objects["Vase"].hide_render


def test_bake_and_clear_bake_can_be_undone(busy):
    bpy.ops.ed.undo_push()
    bpy.ops.topple.bake("EXEC_DEFAULT", True)
    baked = contents()
    bpy.ops.topple.clear_bake("EXEC_DEFAULT", True)
    for step, expected in ((bpy.ops.ed.undo, baked), (bpy.ops.ed.undo, busy), (bpy.ops.ed.redo, baked)):
        step()
        assert differences(expected, contents()) == []
    bpy.ops.topple.clear_bake()
    assert differences(busy, contents()) == []


def test_what_the_artist_does_after_a_bake_outlasts_it(busy):
    bpy.ops.topple.bake()
    keyed, sheared = bpy.data.objects["Keyed"], bpy.data.objects["Sheared"]
    key(keyed, "color", {20: (0, 0, 1, 1)})
    key(sheared.topple.rigid, "gravity_scale", {1: 0, 5: 0})
    own = add("cube", "Own")
    bpy.data.collections["Vase pieces"].objects.link(own)
    bpy.context.scene.collection.objects.unlink(own)
    souvenir = bpy.data.objects["Vase piece 0"].copy()
    bpy.context.scene.collection.objects.link(souvenir)
    bpy.data.objects["Cloth"].modifiers["Topple"].name = "Renamed"
    bpy.data.objects["Vase"].name = "Urn"
    bpy.ops.topple.bake()
    assert place(sheared, 24)[2] == pytest.approx(3)
    bpy.ops.topple.clear_bake()
    assert [point.co.x for point in curves(keyed)["color", 2].keyframe_points] == [1, 9, 20]
    assert list(curves(sheared)) == [("topple.rigid.gravity_scale", 0)]
    assert own.name in bpy.context.scene.objects and souvenir.data.polygons and souvenir.animation_data.action
    assert [each.name for each in bpy.data.objects["Cloth"].modifiers] == ["Thick"]
    assert not bpy.data.objects["Urn"].hide_viewport


def test_a_scale_that_is_changed_or_applied_after_a_bake_stays():
    floor()
    cube = add("cube", "Cube", "RIGID", size=1, location=(0, 0, 2))
    bpy.ops.topple.bake()
    cube.scale, cube.delta_location = (2, 2, 2), (3, 0, 0)
    bpy.ops.topple.bake()
    np.testing.assert_allclose(place(cube, 24), (3, 0, 1), atol=0.005)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    bpy.ops.topple.bake()
    assert place(cube, 24)[2] == pytest.approx(1, abs=0.005)
    key(cube, "scale", {1: (1, 1, 1), 9: (1, 1, 3)})
    bpy.ops.topple.clear_bake()
    assert np.ptp(points(cube, 9), axis=0) == pytest.approx((2, 2, 6))


def test_a_change_without_a_key_outlasts_the_reading_of_the_animation(scene, live):
    paddle = add("cube", "Paddle", "COLLIDER", location=(5, 0, 0))
    key(paddle, "location", {1: (5, 0, 0), 9: (9, 0, 0)})
    add("cube", "Cube", "RIGID")
    scene.frame_set(5)
    paddle.location.y = 7
    bpy.context.view_layer.update()
    live.state.live.advance(scene, wait=True)
    bpy.ops.topple.bake()
    assert paddle.location.y == 7 and scene.frame_current == 5


def refused(message):
    before = contents()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.topple.bake()
    assert differences(before, contents()) == []


def test_a_missing_daemon_leaves_an_earlier_bake(busy, preferences, tmp_path):
    bpy.ops.topple.bake()
    preferences.program = str(tmp_path / "nothing")
    refused("There is no program at .*nothing. Install it")


def test_a_daemon_that_has_gone_or_wants_a_token(busy, preferences, tmp_path):
    import topple

    (tmp_path / "token").write_text("a-secret-of-some-length")
    with topple.Daemon("--token-file", tmp_path / "token") as daemon:
        preferences.address = daemon.url
        refused("wants its full token")
        preferences.token = "another"
        refused("token")
        preferences.token = "a-secret-of-some-length"
        bpy.ops.topple.bake()
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), compress=False)
        assert b"a-secret" not in (tmp_path / "shot.blend").read_bytes()
    refused("The daemon cannot be reached")


def test_a_refusal_leaves_an_earlier_bake(busy):
    bpy.ops.topple.bake()
    bpy.data.objects["Twin"].topple.rigid.mass = 0
    refused("Twin: mass: must be above 0")


def test_a_shot_that_is_too_large_says_so(preferences):
    import topple

    add("grid", "Ground", "RIGID", x_subdivisions=200, y_subdivisions=200)
    with topple.Daemon("--max-message", "1M") as daemon:
        preferences.address = daemon.address
        with pytest.raises(RuntimeError, match="--max-message is 1 MiB"):
            bpy.ops.topple.bake()


def test_a_daemon_elsewhere_needs_online_access(busy, preferences, monkeypatch):
    asked = []
    monkeypatch.setattr(module("link.daemon").topple, "connect", lambda *given, **_: asked.append(given))
    assert not bpy.app.online_access
    preferences.address = "render-box.invalid:7420"
    refused("turn on Allow Online Access")
    assert not asked


class Window:
    """Plays the part of Blender's event loop for the Bake operator."""

    def __init__(self):
        operator = module("interface.operators").Bake
        self.reports = []
        self.operator = type("Bake", (module("interface.jobs").Job,), {"work": operator.work})()
        self.operator.report = lambda _, text: self.reports.append(text)
        nothing = lambda *_, **__: None  # noqa: E731
        manager = SimpleNamespace(event_timer_add=nothing, event_timer_remove=nothing, modal_handler_add=nothing)
        workspace = SimpleNamespace(status_text_set=nothing)
        self.context = SimpleNamespace(
            scene=bpy.context.scene, window_manager=manager, window=None, workspace=workspace
        )
        self.progress = module("interface.jobs").progress
        assert self.operator.invoke(self.context, None) == {"RUNNING_MODAL"}

    def send(self, event):
        return self.operator.modal(self.context, SimpleNamespace(type=event))

    def run_until(self, label, share=0):
        while self.progress.label != label or self.progress.share < share:
            assert self.send("TIMER") == {"RUNNING_MODAL"}

    def run_out(self):
        while (outcome := self.send("TIMER")) == {"RUNNING_MODAL"}:
            pass
        return outcome


@pytest.mark.parametrize("label", ["Reading the animation", "Simulating", "Writing keys"])
def test_esc_cancels_a_bake_and_leaves_the_earlier_one(busy, label):
    bpy.ops.topple.bake()
    before = contents()
    window = Window()
    window.run_until(label)
    assert window.send("G") == {"RUNNING_MODAL"}
    assert window.send("ESC") == {"CANCELLED"} and not window.progress.label
    assert differences(before, contents()) == []
    assert Window().run_out() == {"FINISHED"}


def test_a_daemon_that_is_still_dying_is_started_again(scene, monkeypatch):
    link = module("link.daemon")
    target = link.Target("", "", "", online=False)
    link.connect(target).close()
    (private,) = link._private.values()
    private.process.kill()
    private.process.wait()
    answers = iter([None])
    monkeypatch.setattr(private.process, "poll", lambda: next(answers, private.process.returncode))
    link.connect(target).close()
    assert list(link._private.values()) != [private]


def test_a_daemon_that_dies_in_a_bake_is_started_again_for_the_next(scene):
    scene.frame_end = 100_000
    cube = add("cube", "Cube", "RIGID")
    before = contents()
    window = Window()
    window.run_until("Simulating", 1e-4)
    (private,) = module("link.daemon")._private.values()
    private.process.kill()
    assert window.run_out() == {"CANCELLED"} and "The daemon has stopped answering" in window.reports[0]
    assert differences(before, contents()) == []
    scene.frame_end = 24
    bpy.ops.topple.bake()
    assert place(cube, 24)[2] < -4


def test_a_bake_leaves_no_scene_on_a_shared_daemon(busy, daemon):
    bpy.ops.topple.bake()
    with daemon.connect() as client:
        deadline = time.monotonic() + 20
        while client.scenes():
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_private_daemon_ends_with_a_blender_that_is_killed(tmp_path):
    bpy.ops.wm.save_userpref()
    shutil.copytree(os.environ["BLENDER_USER_RESOURCES"], tmp_path / "user")
    script = f"""
import bpy, os, sys
bpy.ops.preferences.addon_enable(module="{ADDON}")
bpy.ops.topple.connect()
print("daemon", *(each.process.pid for each in sys.modules["{ADDON}.link.daemon"]._private.values()), flush=True)
os.kill(os.getpid(), 9)
"""
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    printed = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True).stdout
    status, deadline = Path(f"/proc/{int(printed.rpartition('daemon')[2])}/stat"), time.monotonic() + 20
    while status.exists() and ") Z " not in status.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_linked_body_is_refused(scene, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {add("cube", "Prop", "RIGID")})
    bpy.data.objects.remove(bpy.data.objects["Prop"])
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Prop"]
    scene.collection.objects.link(wanted.objects[0])
    refused("Prop: it is linked from another file")
    np.testing.assert_array_equal(place(wanted.objects[0], 24), 0)
