"""Lets one kernel call another that has not been compiled yet.

The caller keeps the callee's address in a variable. While that is zero, it asks Python, as a
program asks its dynamic linker. Its machine code holds only the request, so it can be cached.
"""

from __future__ import annotations

import base64
import ctypes
import functools
import pickle
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from .. import cache
from .compiler import compiling
from .processor import keeping_flags


def emit_lookup(context: Any, builder: Any, name: str, make: Callable[[], bytes]) -> Any:
    """Emit code for the address of `name`. `make` is pickled, and returns its object file."""
    module = builder.module
    if f"{name}.address" not in module.globals:
        unlinked = cgutils.add_global_variable(module, cgutils.intp_t, f"{name}.address")
        unlinked.linkage = "internal"
        unlinked.initializer = cgutils.intp_t(0)  # Or llvmlite leaves it undefined.
    variable = module.globals[f"{name}.address"]

    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(variable))):
        python = context.get_python_api(builder)
        shape = ir.FunctionType(python.pyobj, [python.pyobj, python.cstring], var_arg=True)
        call = cgutils.get_or_insert_function(module, shape, "PyObject_CallFunction")
        request = "ssn", name, base64.b64encode(pickle.dumps(make)).decode()
        strings = [context.insert_const_string(module, text) for text in request]
        arguments = [context.get_c_value(builder, python.pyobj.pointee, "fppr_link"), *strings]
        with keeping_flags(builder):
            gil = python.gil_ensure()
            outcome = builder.call(call, [*arguments, builder.ptrtoint(variable, cgutils.intp_t)])
            python.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, outcome)):
            context.call_conv.return_exc(builder)
    return builder.load(variable)


@functools.cache
def _loader() -> Any:
    machine = llvmlite.binding.Target.from_default_triple().create_target_machine(jit=True)
    return llvmlite.binding.create_mcjit_compiler(llvmlite.binding.parse_assembly(""), machine)


def cached_code(name: str, make: Callable[[], bytes]) -> bytes:
    """Return a kernel's object file: far sooner than numba's cache, which restores types too."""
    code = cache.read(name)
    if code is None:
        cache.announce_compilation()
        cache.write(name, code := make())
    return code


def _link(name: str, make: str, variable: int) -> None:
    with global_compiler_lock, compiling():
        loader = _loader()
        if not loader.get_function_address(name):
            code = cached_code(name, lambda: pickle.loads(base64.b64decode(make))())
            loader.add_object_file(llvmlite.binding.ObjectFileRef.from_data(code))
            loader.finalize_object()
        ctypes.c_size_t.from_address(variable).value = loader.get_function_address(name)


llvmlite.binding.add_symbol("fppr_link", id(_link))
