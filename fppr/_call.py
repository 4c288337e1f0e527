"""Reads the two ways of calling a fit: with arrays, or with a formula and data."""

from __future__ import annotations

from typing import Any

from ._data import Training
from ._formula.call import FormulaCall


def formula_call(
    x: Any,
    y: Any,
    weights: Any,
    data: Any,
    subset: Any,
    na_action: str,
    contrasts: Any,
    r_version: str,
) -> FormulaCall | None:
    """Return the call if `x` is a formula; otherwise see that no formula argument was given."""
    if isinstance(x, str):
        if y is not None and data is not None:
            raise ValueError("with a formula, the response comes from data; do not pass y as well")
        return FormulaCall.capture(
            x, y if data is None else data, weights, subset, na_action, contrasts, r_version
        )
    given = {"data": data, "subset": subset, "contrasts": contrasts}
    given["na_action"] = None if na_action == "omit" else na_action
    for name, value in given.items():
        if value is not None:
            raise ValueError(f"{name} goes with a formula, such as 'y ~ a + b', but x is not one")
    return None


def describe_call(function: str, data: Training, arguments: list[str]) -> str:
    """Return the call as it might have been typed, without its data."""
    head = [repr(data.call.formula)] if data.call else ["x", "y"]
    if (data.weights != 1).any():
        head.append("weights=...")
    return f"{function}({', '.join(head + arguments)})"
