"""Which functions are compiled code. Each way of compiling reads these lists."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Function = Callable[..., Any]
AnyFunction = TypeVar("AnyFunction", bound=Function)

KERNELS: dict[Function, Function] = {}  # From what `kernel` returned to what it was given.
INLINED: set[Function] = set()
CHOICES: dict[Function, Mapping[type, Function]] = {}

# Never fastmath: it reorders sums and fuses operations, and R's bits are lost.
# Kernels allocate nothing, so they do without reference counting, whose atomic operations would
# dominate small fits. numba describes that option under `register_jitable`.
OPTIONS = {"error_model": "numpy", "_nrt": False}


class AcceleratorError(Exception):
    """The accelerator could not set up or compile. Either it or a kernel is at fault."""


def inlined(function: AnyFunction) -> AnyFunction:
    """Compile a few lines into each kernel that uses them."""
    INLINED.add(function)
    return function


def by_type(kernels: Mapping[type, Function]) -> Function:
    """Return a function that calls the kernel for its first argument, a named tuple.

    The choice is made while compiling, so only the kernel in use is ever compiled.
    """

    def call(first: Any, *rest: Any) -> Any:
        return kernels[type(first)](first, *rest)

    CHOICES[call] = kernels
    return call
