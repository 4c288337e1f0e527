"""Lets one kernel call another that has not been compiled yet.

The caller keeps the callee's address in a variable. While that is zero, it asks Python, as a
program asks its dynamic linker. Its machine code holds only the request, so it can be cached.
"""

from __future__ import annotations

import base64
import ctypes
import pickle
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils

from .cache import digest
from .processor import keeping_flags


def emit_lookup(context: Any, builder: Any, request: Callable[[], int]) -> Any:
    """Emit code for the address that `request` returns. It is pickled, and called only once."""
    module, text = builder.module, base64.b64encode(pickle.dumps(request))
    name = f"callee_{digest(text)}"
    if name not in module.globals:
        cgutils.add_global_variable(module, cgutils.intp_t, name).linkage = "internal"
    variable = module.globals[name]

    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(variable))):
        python = context.get_python_api(builder)
        shape = ir.FunctionType(python.pyobj, [python.pyobj, python.cstring], var_arg=True)
        call = cgutils.get_or_insert_function(module, shape, "PyObject_CallFunction")
        strings = [context.insert_const_string(module, s) for s in ("yn", text.decode())]
        arguments = [context.get_c_value(builder, python.pyobj.pointee, "fppr_link"), *strings]
        with keeping_flags(builder):
            gil = python.gil_ensure()
            outcome = builder.call(call, [*arguments, builder.ptrtoint(variable, cgutils.intp_t)])
            python.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, outcome)):
            context.call_conv.return_exc(builder)
    return builder.load(variable)


def _link(request: bytes, variable: int) -> None:
    ctypes.c_size_t.from_address(variable).value = pickle.loads(base64.b64decode(request))()


llvmlite.binding.add_symbol("fppr_link", id(_link))
