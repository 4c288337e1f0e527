"""Spells values and expressions in R. Numbers are exact, and no text can end its own quotes."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..._formula.syntax import RESERVED, Node, in_parentheses

COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
_UNUSABLE_NAME = re.compile(r"|\.\.\.|\.\.[0-9]+")
_UNSAFE = re.compile(r"[^ -~]|[\\\"`]")
_FOREIGN = re.compile("[\0\ud800-\udfff]")
_PER_LINE = 4
_QUOTED_OR_BRACKET = re.compile(r'"[^"]*"|`[^`]*`|[][(){}]')  # Our quotes hold no others.

# The limits of R's parser.
_MOST_BRACKETS = 49
_MOST_NAME_BYTES = 8000
_MOST_ESCAPED_TEXT = 10_000  # Bytes, in a text that has any escape.


def number(value: float) -> str:
    """R rounds some decimal fractions wrongly, but reads hexadecimal ones exactly."""
    if not math.isfinite(value):
        return {math.inf: "Inf", -math.inf: "-Inf"}.get(value, "NA_real_")
    return f"{value:.0f}" if value % 1 == 0 and abs(value) < 1e15 else float(value).hex()


def string(text: object) -> str:
    escaped = _UNSAFE.sub(lambda found: f"\\U{{{ord(found[0]):x}}}", _checked(str(text)))
    if escaped != str(text) and len(str(text).encode()) >= _MOST_ESCAPED_TEXT:
        raise ValueError(
            f"R cannot read a text of {_MOST_ESCAPED_TEXT:,} bytes or more unless it is "
            f"plain ASCII. Shorten the name or level {str(text)[:30]!r}..."
        )
    return f'"{escaped}"'


def symbol(name: str) -> str:
    """Between backticks R takes no Unicode escapes, only those of bytes."""
    if len(_checked(name).encode()) > _MOST_NAME_BYTES:
        raise ValueError(
            f"R cannot read a name of over {_MOST_NAME_BYTES:,} bytes. Shorten {name[:30]!r}..."
        )
    if _PLAIN_NAME.fullmatch(name) and name not in RESERVED:
        return name
    if _UNUSABLE_NAME.fullmatch(name):
        raise ValueError(f"R cannot have a variable named {name!r}; rename the column")
    return f"`{_UNSAFE.sub(_as_bytes, name)}`"


def _as_bytes(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in found[0].encode())


def _checked(text: str) -> str:
    if _FOREIGN.search(text):
        raise ValueError(f"R's text cannot hold {text!r}; rename that column or level")
    return text


def code(node: Node) -> str:
    match node.kind:
        case "number":
            return number(node.value)
        case "string":
            return string(node.value)
    arguments = list(node.arguments)
    if node.is_operator(*COMPARISONS) and arguments[0].is_operator(*COMPARISONS):
        arguments[0] = in_parentheses(arguments[0])  # R has no chains of them.
    return node.written(list(map(code, arguments)), symbol)


def check_nesting(source: str) -> None:
    steps = ((t in "([{") - (t in ")]}") for t in _QUOTED_OR_BRACKET.findall(source))
    if max(itertools.accumulate(steps)) > _MOST_BRACKETS:
        raise ValueError(
            "the formula is nested too deeply for R to read it inside a fit. Make its deepest "
            "expression a column of the data."
        )


def vector(entries: Iterable[str]) -> str:
    listed = list(entries)
    lines = (", ".join(listed[k : k + _PER_LINE]) for k in range(0, len(listed), _PER_LINE))
    return "c(" + ",\n    ".join(lines) + ")"


def numbers(values: ArrayLike) -> str:
    return vector(map(number, np.ravel(np.asarray(values, float), order="F").tolist()))


def strings(texts: Iterable[object]) -> str:
    return vector(map(string, texts))


def matrix(values: ArrayLike, rows: Iterable[object] | None, columns: Iterable[object]) -> str:
    names = f"list({'NULL' if rows is None else strings(rows)}, {strings(columns)})"
    return f"matrix({numbers(values)}, ncol = {np.shape(values)[1]}, dimnames = {names})"


def named(values: ArrayLike, names: Iterable[object] | None) -> str:
    if names is None:
        return numbers(values)
    return f"structure({numbers(values)}, names = {strings(names)})"


def arguments(entries: Mapping[str, str]) -> str:
    return ",\n".join(f"  {name} = {value}" for name, value in entries.items())
