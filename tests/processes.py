"""Real processes on loopback, for the slow tests."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Process:
    """A Python module in a process group of its own, with its output in files."""

    def __init__(self, module, *words, env=None, prefix=(), **options):
        self._logs = tempfile.TemporaryDirectory()
        self._out, self._err = (Path(self._logs.name) / name for name in ("out", "err"))
        with self._out.open("w") as out, self._err.open("w") as err:
            self.popen = subprocess.Popen(
                [*prefix, sys.executable, "-P", "-m", module, *map(str, words)],
                stdout=out,
                stderr=err,
                env=os.environ | (env or {}),
                start_new_session=True,
                **options,
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    @property
    def status(self):
        status = self.popen.wait(120)
        assert "Traceback" not in self.err, self.err
        return status

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def says(self, pattern):
        def found():
            ended = self.popen.poll() is not None
            match = re.search(pattern, self.out + self.err)
            assert match or not ended, self.out + self.err
            return match

        return until(found)[0]

    def group(self):
        members = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                alive = process.status() != psutil.STATUS_ZOMBIE
                members += [process] * (alive and os.getpgid(process.pid) == self.popen.pid)
        return members

    def sockets(self):
        """Where the group listens."""
        sockets = (one for process in self.group() for one in process.net_connections())
        return {one.laddr for one in sockets if one.status == psutil.CONN_LISTEN}

    def addresses(self):
        return {socket.ip for socket in self.sockets()}

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
