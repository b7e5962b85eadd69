"""A private daemon, for scripts and tests that want no server to look after."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from typing import Any

from .client import Client, connect
from .errors import ConnectionLost

READY = "listening on "

# Keeps each daemon's input open until it is stopped, even if nothing else refers to it.
_running: set[Daemon] = set()


class Daemon:
    """Runs `toppled` on a free loopback port until `stop`, the end of a `with` block, or the end of this program.

    `arguments` are its flags and scene files. `program` defaults to `toppled` in $TOPPLE_BIN, else on the PATH.
    Other keywords go to subprocess.Popen.
    """

    def __init__(self, *arguments: object, program: str | os.PathLike[str] | None = None, **options: Any) -> None:
        command = [str(program or os.path.join(os.environ.get("TOPPLE_BIN", ""), "toppled")), *map(str, arguments)]
        if "--listen" not in command:
            command += ["--listen", "127.0.0.1:0"]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        # In a session of its own it is spared the interrupts that are meant for this program. It ends with its input.
        options["env"] = {**(options.get("env") or os.environ), "TOPPLE_STOP_ON_EOF": "1"}
        options.setdefault("start_new_session", True)
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, **options
            )
        except OSError as error:
            raise ConnectionLost(f"cannot start {command[0]}: {error}; install Topple or set TOPPLE_BIN") from error
        _running.add(self)
        assert self.process.stdout
        line = self.process.stdout.readline().decode()
        if not line.startswith(READY):
            status = self.stop()
            raise ConnectionLost(f"toppled ended with status {status}: {self.log().strip()}")
        self.address = line[len(READY) :].strip()
        host, _, port = self.address.rpartition(":")
        self.host, self.port = host.strip("[]"), int(port)
        self.url = f"http://{self.address}"

    def connect(self, **options: Any) -> Client:
        """A new connection, with the options of `topple.connect`."""
        return connect(self.address, **options)

    def log(self) -> str:
        """All that the daemon has written to standard error."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGTERM, timeout: float = 60) -> int:
        """Signals the daemon and returns its exit status. One that outlasts the timeout is killed."""
        self.process.send_signal(how)
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
        assert self.process.stdin and self.process.stdout
        _running.discard(self)
        self.process.stdin.close()
        self.process.stdout.close()
        return self.process.wait()

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
