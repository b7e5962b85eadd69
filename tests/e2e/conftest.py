"""Fixtures that run real daemons. One that crashes, trips a sanitizer or exits non-zero fails the run."""

import itertools
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import topple

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.setdefault("TOPPLE_BIN", str(ROOT / "build" / "bin"))).resolve()
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|runtime error:")
scene_numbers = itertools.count()


class CheckedDaemon(topple.Daemon):
    """A daemon whose end is checked, unless the test ended it with `kill`."""

    killed = False

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, program=BIN / "toppled", **options)
        self.clients = []

    def connect(self, **options):
        self.clients.append(super().connect(**options))
        return self.clients[-1]

    def kill(self):
        self.killed = self.stop(signal.SIGKILL) == -signal.SIGKILL

    def finish(self):
        status = self.stop()
        for client in self.clients:
            client.close()
        log = self.log()
        assert not SANITIZER_REPORT.search(log), log[-8000:]
        assert status == 0 or self.killed, f"toppled ended with status {status}:\n{log[-8000:]}"


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def binaries():
    """The folder with `toppled` and `topple`."""
    return BIN


@pytest.fixture(scope="session")
def data():
    """The folder of third-party test data. Tests that use it are skipped without it."""
    folder = Path(os.environ.get("TOPPLE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no third-party test data: set TOPPLE_DATA")
    return folder


@pytest.fixture(scope="session")
def shared_daemon():
    """Holds the daemon that tests share, so that one can be started again after a crash."""
    holder = [CheckedDaemon("--threads", 2)]
    yield holder
    holder[0].finish()


@pytest.fixture
def daemon(shared_daemon):
    """The shared daemon. The test that brings it down fails, and the next gets a new one."""
    current = shared_daemon[0]
    yield current
    while current.clients:
        current.clients.pop().close()
    if current.process.poll() is not None:
        shared_daemon[0] = CheckedDaemon("--threads", 2)
        current.finish()
        pytest.fail("the shared daemon ended")


@pytest.fixture
def client(daemon):
    """A new connection to the shared daemon. Scenes that the test leaves there are deleted."""
    yield daemon.connect()
    try:
        cleaner = daemon.connect()
        for scene in cleaner.scenes():
            cleaner.scene(scene["name"]).delete()
    except topple.ConnectionLost:
        daemon.process.wait(60)


@pytest.fixture
def make_scene(client):
    """`make_scene(objects, meshes=, files=, on=another_client, **settings)` gives a paused scene at step 0."""

    def make(objects=(), *, meshes=None, files=None, on=None, **settings):
        scene = (on or client).scene(f"scene{next(scene_numbers)}")
        document = {"settings": settings, "meshes": meshes or {}, "objects": list(objects)}
        scene.create(document, **({"files": files} if files else {}))
        return scene

    return make


@pytest.fixture
def start_daemon():
    """`start_daemon(*flags, **popen_options)` gives a daemon of the test's own."""
    started = []

    def start(*arguments, **options):
        started.append(CheckedDaemon(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop()
    for each in started:
        each.finish()


@pytest.fixture
def run_program():
    """`run_program("topple", *arguments)` runs one of our programs to its end, and gives the CompletedProcess."""

    def run(program, *arguments, **options):
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
        assert done.returncode >= 0, done.stderr
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        return done

    return run


@pytest.fixture
def play():
    """`play(glb, *times)` checks a GLB with glTF's validator, and gives its nodes as three.js has them at each time."""

    def run(glb, *times, check=True):
        if not (ROOT / "node_modules/gltf-validator").is_dir():
            pytest.skip("the npm packages are not installed")
        command = ["node", ROOT / "tests/e2e/play_glb.mjs", *map(str, times)]
        result = json.loads(subprocess.run(command, input=glb, stdout=subprocess.PIPE, check=True).stdout)
        # Renderers derive the tangents that a file leaves out, and a user's image is passed on as it is.
        harmless = ("MESH_PRIMITIVE_GENERATED_TANGENT_SPACE", "IMAGE_FEATURES_UNSUPPORTED")
        assert [each for each in result["problems"] if check and each["code"] not in harmless] == []
        return result["frames"]

    return run


@pytest.fixture
def open_usd(tmp_path):
    """`open_usd(data, "usdz")` checks a file with all of usd-core's validators, and gives its stage."""
    pytest.importorskip("pxr", reason="usd-core is not installed: run scripts/setup test")
    from pxr import Usd, UsdValidation

    def run(data, extension):
        path = tmp_path / f"{next(scene_numbers)}.{extension}"
        path.write_bytes(data)
        stage = Usd.Stage.Open(str(path))
        checker = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
        faults = [each.GetErrorAsString() for each in checker.Validate(stage)]
        assert faults == []
        return stage

    return run
