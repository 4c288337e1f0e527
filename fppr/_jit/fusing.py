"""Compiles a kernel's one source for either arithmetic: see `products.py`."""

from __future__ import annotations

import functools
import threading
from types import FunctionType
from typing import cast

from .marks import CHOICES, INLINED, KERNELS, AnyFunction, Function, by_type, inlined
from .modes import kernel_like
from .products import FUSED

_copying = threading.Lock()


def fused_if(is_fused: bool, function: AnyFunction) -> AnyFunction:
    """Return a kernel as it is, or else its copy in which a product and its sum round once."""
    if not is_fused:
        return function
    with _copying:  # A kernel must have only one copy, since that is found by its name.
        return cast(AnyFunction, _fused(function))


@functools.cache
def _fused(function: Function) -> Function:
    """The copy has the same code, whose global names lead to the other copies."""
    if function in FUSED:
        return FUSED[function]
    if function in CHOICES:
        return by_type({kind: _fused(choice) for kind, choice in CHOICES[function].items()})
    if function not in KERNELS and function not in INLINED:
        return function

    source = KERNELS.get(function, function)
    names = source.__globals__
    callees = [name for name in source.__code__.co_names if type(names.get(name)) is FunctionType]
    namespace = names | {name: _fused(names[name]) for name in callees}
    if all(namespace[name] is names[name] for name in callees):  # As for a sort: one will do.
        return function

    copy = FunctionType(source.__code__, namespace)
    copy.__annotations__ = source.__annotations__
    copy.__qualname__ = f"{source.__qualname__}.fused"
    marked = kernel_like(function, copy) if function in KERNELS else inlined(copy)
    vars(function)["fused"] = marked  # Where pickle looks for that name.
    return marked
