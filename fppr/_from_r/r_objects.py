"""Reads the few kinds of R object that a ppr fit holds, from the tree that rdata parses.

rdata's own converter stops at functions in a formula's environment, and loses the constants
that ``poly`` and ``scale`` leave in the calls. This walks only the parts that are needed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._formula.syntax import Node

_LATIN_1 = 1 << 2  # A flag of R's strings.


def resolved(item: Any) -> Any:
    return item.referenced_object or item


def kind(item: Any) -> str:
    return "NILVALUE" if item is None else resolved(item).info.type.name


def _pairs(item: Any) -> Iterator[tuple[str, Any]]:
    while kind(item) in ("LIST", "LANG"):
        cell = resolved(item)
        yield text(cell.tag) if cell.tag else "", resolved(cell.value[0])
        item = cell.value[1]


def attributes(item: Any) -> dict[str, Any]:
    return {} if item is None else dict(_pairs(resolved(item).attributes))


def text(item: Any) -> str:
    item = resolved(item)
    if kind(item) == "SYM":
        return text(item.value)
    return (
        "NA"
        if item.value is None
        else item.value.decode("latin-1" if item.info.gp & _LATIN_1 else "utf-8")
    )


def texts(item: Any) -> list[str]:
    return [text(entry) for entry in resolved(item).value] if kind(item) == "STR" else []


def numbers(item: Any) -> Floats:
    values = np.array(resolved(item).value, np.float64)
    shape = attributes(item).get("dim")
    return values if shape is None else values.reshape(tuple(shape.value), order="F")


def members(item: Any) -> dict[str, Any]:
    """Return a named list's entries."""
    names = texts(attributes(item).get("names"))
    return dict(zip(names, map(resolved, resolved(item).value), strict=True)) if names else {}


def dimension_names(item: Any, axis: int) -> list[str]:
    found = attributes(item)
    if "dimnames" in found:
        return texts(found["dimnames"].value[axis])
    return texts(found.get("names")) if axis == 0 else []


def arguments(call: Any) -> list[tuple[str, Any]]:
    return list(_pairs(call))[1:]


def function_name(call: Any) -> str:
    """Return the name that a call uses, without ``base::`` or ``stats::``."""
    head = next(_pairs(call))[1]
    if kind(head) == "SYM":
        return text(head)
    if kind(head) == "LANG" and function_name(head) == "::":
        package, name = (text(part) for _, part in arguments(head))
        return name if package in ("base", "stats") else f"{package}::{name}"
    raise ValueError("its formula calls a function that has no name")


def expression(item: Any) -> Node:
    """Return R code as the tree that parsing its text would give."""
    if kind(item) == "SYM":
        return Node("name", text(item))
    if kind(item) == "LANG":
        name, parts = function_name(item), arguments(item)
        operands = tuple(expression(part) for _, part in parts)
        if name[0].isalpha() or name[0] == ".":
            return Node("call", name, operands, tuple(key for key, _ in parts))
        return Node("operator", name, operands)
    if kind(item) in ("STR", "REAL", "INT", "LGL") and len(resolved(item).value) == 1:
        if kind(item) == "STR":
            return Node("string", texts(item)[0])
        value = resolved(item).value[0]
        if np.ma.is_masked(value) or np.isnan(value):
            return Node("name", "NA")
        return (
            Node("name", str(bool(value)).upper())
            if kind(item) == "LGL"
            else Node("number", float(value))
        )
    raise ValueError(f"its formula holds an R object of type {kind(item)}")
