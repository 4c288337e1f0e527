"""How a summary shows the call that gave a model."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .._inputs.class_labels import Classes
from .._inputs.model_data import ModelData
from .._inputs.training_data import Training

_LONGEST_VALUE = 200  # Characters.


def describe_call(function: str, data: Training | ModelData, arguments: list[str]) -> str:
    """Return the call as it might have been typed, without its data."""
    call = data.call
    head = [repr(call.formula)] if call else ["x", "y"]
    given: dict[str, object] = {"weights": ...} if data.is_weighted else {}
    given |= dict.fromkeys(data.unknown or (), ...)
    if call:
        of_rows = {"weights": call.weights, "subset": call.subset, "contrasts": call.contrasts}
        given |= {name: value for name, value in of_rows.items() if value is not None}
    if call and call.na_action != "omit":
        given["na_action"] = call.na_action
    shown = {argument.partition("=")[0] for argument in arguments}
    head += as_arguments({name: value for name, value in given.items() if name not in shown})
    return f"{function}({', '.join(head + arguments)})"


def response_arguments(data: Training | ModelData, classes: Classes | None) -> list[str]:
    """Return the arguments that weigh the responses, or the classes."""
    given: dict[str, object] = {}
    if classes is None and (data.ww_rule or (data.ww != 1).any()):
        given["ww"] = data.ww_rule or ...
    if classes and not classes.has_default_loss:
        given["loss"] = ...
    if classes and classes.weighting != "corrected":
        given["weighting"] = classes.weighting
    return as_arguments(given)


def as_arguments(
    given: Mapping[str, object], defaults: Mapping[str, object] | None = None
) -> list[str]:
    """Spell the arguments that are not at their defaults."""
    usual = {name: _spelled(value) for name, value in (defaults or {}).items()}
    spelled = {name: _spelled(value) for name, value in given.items()}
    return [f"{name}={text}" for name, text in spelled.items() if text != usual.get(name)]


def _spelled(value: object) -> str:
    """Three dots stand for what has a value for each row, or is too long to read."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, (str, int, float, slice)):
        return repr(value)
    if isinstance(value, Mapping):
        entries = (f"{key!r}: {_spelled_entry(entry)}" for key, entry in value.items())
        return "{" + ", ".join(entries) + "}"
    is_of_mappings = isinstance(value, (list, tuple)) and value and isinstance(value[0], Mapping)
    return _spelled_entry(value) if is_of_mappings else "..."


def _spelled_entry(value: object) -> str:
    if not isinstance(value, (list, tuple)):
        return _spelled(value)
    text = f"[{', '.join(map(_spelled, value))}]"
    return text if len(text) <= _LONGEST_VALUE else "..."
