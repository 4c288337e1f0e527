"""What an expression takes from the variables of the code that called fppr."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._base.tables import align
from .._base.warnings import calling_frame
from .._formula.expressions import Evaluator
from .._formula.functions import DOCUMENTED, NAMED_TERMS
from .._formula.source import Source
from .._formula.syntax import RESERVED, Node
from .._numerics.r_build import RBuild

_ARRAYS = (list, tuple, np.ndarray, pd.Series, pd.Categorical, pd.DataFrame)
_OWN_FUNCTIONS = {*DOCUMENTED, *NAMED_TERMS}


def outside_values(trees: list[Node], source: Source, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """Return copies of what the trees name and the data lack, over those of an earlier call."""
    found = {**earlier, **_look_outside(trees, source), **copy.deepcopy(source.tables)}
    return {name: value for name, value in found.items() if _is_usable(name, value, source)}


def evaluator_of(data: pd.DataFrame, outside: Mapping[str, Any], r: RBuild) -> Evaluator:
    """Treat what is outside, with a value for each row, as data, which new rows must have."""
    vectors = {}
    tables = {}
    constants = {}
    for name, value in outside.items():
        is_single = callable(value) or np.ndim(value) == 0
        if is_single or len(value) != len(data):
            constants[name] = value
        elif np.ndim(value) == 1:
            vectors[name] = pd.Series(align(value, name, data)).array
        else:
            tables[name] = align(value, name, data)
    return Evaluator(Source(data, vectors, tables), constants, r)


def _is_usable(name: str, value: object, source: Source) -> bool:
    """No caller's name hides a documented function, a column, or a word that R reserves."""
    if callable(value):
        return name not in _OWN_FUNCTIONS
    return name not in source and name not in RESERVED


def _look_outside(trees: list[Node], source: Source) -> dict[str, Any]:
    """Find, among the caller's variables, the functions and values that the trees name."""
    functions = {name for tree in trees for name in tree.calls} - _OWN_FUNCTIONS
    names = {name for tree in trees for name in tree.names if name not in source}
    frame = calling_frame()[0] if functions or names else None
    scope = {**frame.f_globals, **frame.f_locals} if frame else {}
    found = {}
    for name in functions | names:
        head, *attributes = name.split(".")
        value = scope.get(head)
        for attribute in attributes:
            value = getattr(value, attribute, None)
        is_data = np.isscalar(value) or isinstance(value, _ARRAYS)
        if name in functions and callable(value):
            found[name] = value
        elif name in names and is_data:
            found[name] = copy.deepcopy(value)
    return dict(sorted(found.items()))
