"""Runs R through rpy2 in a child process, because R can hang or crash on odd input."""

import multiprocessing
import os
from pathlib import Path

import numpy as np


class RError(RuntimeError):
    """R raised an error, crashed or ran out of time."""


def scripts_in(folder):
    return [Path(__file__).with_name("common.R"), *Path(folder).glob("*.R")]


class RSession:
    """Calls the functions of the .R files in a folder, in the R that `R_HOME` or `PATH` names.

    An error leaves R's ppr in a corrupt state, so any failure starts a new process.
    """

    def __init__(self, folder, time_limit=60):
        self.scripts = scripts_in(folder)
        self.time_limit = time_limit
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def call(self, function, **arguments):
        if self._process is None:
            self._start()
        self._pipe.send((function, arguments))
        return self._receive(self.time_limit)

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, child_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(child_end, self.scripts), daemon=True)
        self._process.start()
        child_end.close()
        self._receive(60)

    def _receive(self, time_limit):
        try:
            ok, result = self._pipe.recv() if self._pipe.poll(time_limit) else (False, "timed out")
        except (EOFError, ConnectionError):
            ok, result = False, "crashed"
        if not ok:
            self.close()
            raise RError(f"R: {result}")
        return result


def _serve(pipe, scripts):
    try:
        os.environ.setdefault("RPY2_CFFI_MODE", "ABI")  # One rpy2 build then serves any R.
        from rpy2 import rinterface

        rinterface.initr()
        for script in scripts:
            rinterface.baseenv["source"](str(script))
        pipe.send((True, None))
        while True:
            function, arguments = pipe.recv()
            converted = {name: _to_r(value, rinterface) for name, value in arguments.items()}
            pipe.send((True, _from_r(rinterface.globalenv[function](**converted), rinterface)))
    except Exception as error:
        pipe.send((False, str(error).strip()))


def _to_r(value, r):
    if value is None:
        return r.NULL
    if isinstance(value, dict):
        named = {name: _to_r(item, r) for name, item in value.items()}
        return r.baseenv["list"](**named)
    array = np.atleast_1d(value)
    if array.dtype.kind == "U":
        return r.StrSexpVector(array.tolist())
    if array.dtype.kind == "b":
        return r.BoolSexpVector(array.tolist())
    flat = np.ascontiguousarray(array.ravel(order="F"), dtype=float)
    vector = r.FloatSexpVector.from_memoryview(memoryview(flat))
    if array.ndim == 2:
        vector.do_slot_assign("dim", r.IntSexpVector(array.shape))
    return vector


def _from_r(value, r):
    if value.typeof == r.RTYPES.NILSXP:
        return None
    if value.typeof == r.RTYPES.VECSXP:
        return {name: _from_r(item, r) for name, item in zip(value.names, value, strict=True)}
    if value.typeof == r.RTYPES.STRSXP:
        return list(value)
    doubles = r.baseenv["as.double"](value)
    shape = tuple(value.do_slot("dim")) if "dim" in value.list_attrs() else (len(value),)
    return np.array(doubles.memoryview(), dtype=float).reshape(shape, order="F")
