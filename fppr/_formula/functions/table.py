"""How a function enters the table that formulas know, and how R matches its arguments."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._numerics.r_build import RBuild
from ..syntax import Node
from ..values import Logical, Matrix, Value, as_numbers

Learnt = dict[str, Any]  # What one call learnt from the training rows, as plain lists and numbers.

_Value = TypeVar("_Value")
_Apply = TypeVar("_Apply", bound=Callable[..., Any])


class Site(NamedTuple):
    """Where a function is called. A function that needs this has a keyword ``site``."""

    node: Node
    state: Learnt
    r: RBuild
    is_training: bool
    evaluate: Callable[[Node], Any]

    def learn(self, key: str, compute: Callable[[], _Value]) -> _Value:
        """Compute a value on the training rows, and recall it for new ones."""
        if key not in self.state:
            self.state[key] = compute()
        return self.state[key]


class RFunction:
    """A Python function whose parameters have the names of R's, with "_" for ".".

    ``*values`` is R's ``...``. A parameter that is annotated as a `Node` is not evaluated.
    """

    def __init__(self, apply: Callable[..., Any]) -> None:
        self.apply = apply
        parameters = dict(inspect.signature(apply).parameters)
        self.takes_site = parameters.pop("site", None) is not None
        self.quoted = {name for name, p in parameters.items() if "Node" in str(p.annotation)}
        self._takes_any = any(p.kind == p.VAR_POSITIONAL for p in parameters.values())
        self._ordered = [
            name for name, p in parameters.items() if p.kind == p.POSITIONAL_OR_KEYWORD
        ]
        self._names = [name for name, p in parameters.items() if p.kind != p.VAR_POSITIONAL]
        self._needed = [
            name for name in self._names if parameters[name].default is inspect.Parameter.empty
        ]

    def match(self, node: Node) -> tuple[list[Node], dict[str, Node]]:
        """Pair arguments with parameters: by name or its start, and the rest by position."""
        named: dict[str, Node] = {}
        rest = []
        for key, argument in itertools.zip_longest(node.keywords, node.arguments):
            name = self._parameter(key) if key else None
            if name in named:
                raise ValueError(f"it has two arguments for {key}")
            if name:
                named[name] = argument
            elif key and not (self._takes_any and not self._names):
                known = listing(map(name_in_r, self._names))
                raise ValueError(f"it has no argument {key!r} in fppr, only {known}")
            else:
                rest.append(argument)
        free = [name for name in self._ordered if name not in named]
        named |= zip(free, rest, strict=False)
        if len(rest) > len(free) and not self._takes_any:
            raise ValueError(f"it takes at most {len(self._ordered)} arguments without a name")
        if absent := [name for name in self._needed if name not in named]:
            raise ValueError(f"it lacks the argument {absent[0]}")
        return rest[len(free) :], named

    def _parameter(self, key: str) -> str | None:
        spelled = key.replace(".", "_")
        starts = [name for name in self._names if name.startswith(spelled)]
        return spelled if spelled in starts else starts[0] if len(starts) == 1 else None

    def call(self, values: list[Any], named: dict[str, Any]) -> Any:
        if any(value is None for value in (*values, *map(named.get, self._needed))):
            raise ValueError("it cannot take NULL there")
        return self.apply(*values, **named)


FUNCTIONS: dict[str, RFunction] = {}


def r_function(*names: str) -> Callable[[_Apply], _Apply]:
    """Enter a function in the table, under R's names for it."""

    def enter(apply: _Apply) -> _Apply:
        FUNCTIONS.update(dict.fromkeys(names, RFunction(apply)))
        return apply

    return enter


def name_in_r(parameter: str) -> str:
    return parameter if parameter == "ordered_result" else parameter.strip("_").replace("_", ".")


def one_number(value: Value) -> float:
    if as_numbers(value).size != 1:
        raise ValueError("an argument that must be one number is not")
    return float(as_numbers(value).item())


def is_true(value: Value | None, default: bool = False) -> bool:
    return default if value is None else bool(one_number(value))


def one_variable(x: Value) -> Floats:
    numbers = as_numbers(x)
    if numbers.ndim == 0 or numbers.size != len(numbers):
        raise ValueError("it takes one variable")
    return numbers.ravel()


def elementwise(function: Callable[..., Any], *values: Value) -> Value:
    """Apply a function of arrays. If an operand is a matrix, so is the result."""
    matrices = [value for value in values if isinstance(value, Matrix)]
    arrays = [as_numbers(value) for value in values]
    if matrices:
        arrays = [array[:, None] if array.ndim == 1 else array for array in arrays]
    result = np.asarray(function(*arrays), np.float64)
    return Matrix(result, matrices[0].names) if matrices else result


def logical(truth: Any, unknown: Any = False) -> Logical:
    return Logical(np.where(unknown, np.nan, truth))
