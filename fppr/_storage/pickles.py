"""A pickle holds the schema's records too, so that it names no class of ours."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

import pandas as pd

from .._formula.carried_contrasts import KEY
from . import records
from .schema import VERSION
from .upgrade import rebuilt
from .upgrade.old_classes import take_old_state

Reduced = tuple[Callable[[int, Any], Any], tuple[int, object]]


class Stored:
    """A result that pickles as its record. A copy is whole, though a pickle need not be."""

    def __reduce__(self) -> Reduced:
        return reduced(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Only a pickle from before version 2 has a state."""
        take_old_state(self, state)

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        other = object.__new__(type(self))
        vars(other).update(copy.deepcopy(vars(self), memo))
        return other


def reduced(result: object) -> Reduced:
    return restore, (VERSION, records.encode(result, "pickle", _encode))


def restore(version: int, item: Any) -> Any:
    """Every pickle names this function, so it must keep its name and its module."""
    if version > VERSION:
        raise ValueError("a newer fppr made this pickle: upgrade to read it")
    try:
        return _decode(version, item)
    except records.FromNewerRelease as error:
        raise ValueError(f"this pickle holds {error}. A newer fppr made it: upgrade.") from None


def _encode(value: object) -> object:
    """Return builtin containers in the place of records. Any other value is left to pickle."""
    if records.tag_of(value) and not isinstance(value, Stored):  # Others may share a result.
        return records.encode(value, "pickle", _encode)
    if type(value) is list or type(value) is tuple:
        return type(value)(map(_encode, value))
    if type(value) is dict:
        return {"type": "dict", "items": {key: _encode(part) for key, part in value.items()}}
    if isinstance(value, (pd.Series, pd.DataFrame)) and value.attrs.keys() - {KEY}:
        return _without_notes(value)
    return value


def _without_notes(table: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """pandas hands a frame's attrs on to every part of it, and they may hold anything."""
    bare = table.copy(deep=False)
    bare.attrs = {key: value for key, value in table.attrs.items() if key == KEY}
    return bare


def _decode(version: int, item: Any) -> Any:
    if type(item) is list or type(item) is tuple:
        return type(item)(_decode(version, part) for part in item)
    if type(item) is not dict:
        return item
    if item["type"] == "dict":
        return {key: _decode(version, part) for key, part in item["items"].items()}
    fields = {name: _decode(version, part) for name, part in item.items() if name != "type"}
    return rebuilt(version, item["type"], fields)
