"""Runs an R that rpy2 cannot load, such as an emulated one, through its command line."""

import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
import rdata

from .r_session import RError, scripts_in

_SERVER = Path(__file__).with_name("server.R")
_STARTING_TIME = 300  # Seconds, under an emulator.


class RCommand:
    """Does what `RSession` does. Arguments and results travel as .rds files."""

    def __init__(self, command, folder, time_limit=60):
        self.command = command
        self.scripts = scripts_in(folder)
        self.time_limit = time_limit
        self._process = None

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory()
        self._file = Path(self._scratch.name, "message.rds")
        return self

    def __exit__(self, *exception):
        self.close()
        self._scratch.cleanup()

    def call(self, function, **arguments):
        if self._process is None:
            self._start()
        rdata.write_rds(self._file, _to_r(arguments), compression=None)
        print(function, file=self._process.stdin, flush=True)
        self._wait(self.time_limit)
        return _from_r(rdata.read_rds(self._file))

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _start(self):
        self._process = subprocess.Popen(
            [self.command, "--no-echo", f"--file={_SERVER}", "--args", self._file, *self.scripts],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._wait(_STARTING_TIME)

    def _wait(self, time_limit):
        """R ends at any error, and so does its output."""
        timer = threading.Timer(time_limit, self._process.kill)
        timer.start()
        printed = []
        for line in self._process.stdout:
            if line.strip() == "<ready>":
                timer.cancel()
                return
            printed.append(line)
        timer.cancel()
        self.close()
        raise RError(f"R: {''.join(printed).strip() or 'crashed or timed out'}")


def _to_r(value):
    if isinstance(value, dict):
        return {name: _to_r(item) for name, item in value.items()}
    if value is None:
        return None
    array = np.atleast_1d(value)
    return array if array.dtype.kind in "Ub" else array.astype(float)


def _from_r(value):
    if isinstance(value, dict):
        return {str(name): _from_r(item) for name, item in value.items()}
    if value is None:
        return None
    return np.array(value) if value.dtype.kind == "f" else value.tolist()
