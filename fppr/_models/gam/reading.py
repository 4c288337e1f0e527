"""Reads the data of `fppr.ppr_gam`: its response, the family that suits it, and the offset."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.arguments import check_choice
from ..._base.arrays import Floats
from ..._base.hints import Data, PerRow
from ..._base.tables import Table, as_vector, check_finite
from ..._base.text import listing
from ..._inputs.classes import Classes, holds_categories
from ..._inputs.formula_call import FormulaCall
from ..._inputs.task import Task, read_task
from ..._inputs.training import Training
from ..._numerics.options import Options
from .families import FAMILIES, natural_family


class Problem(NamedTuple):
    data: Training
    classes: Classes | None
    family: str
    offset: Floats  # The formula's and the argument's together.


def read_problem(
    x: Data | FormulaCall,
    y: Data | None,
    family: str | None,
    offset: PerRow | None,
    **about_data: Any,
) -> Problem:
    """`about_data` goes to `read_task`."""
    if family is not None:
        check_choice(family, "family", list(FAMILIES))
    task = read_task(
        x,
        y,
        task="auto",
        r_version=x.r_version if isinstance(x, FormulaCall) else Options(1).r_version,
        uses_offset=True,
        are_classes=FAMILIES[family].are_classes if family else holds_categories,
        **about_data,
    )
    if task.classes:
        family = _family_of_labels(task.data, family)
    else:
        family = family or natural_family(0)
        _check_numbers(task.data, family)
    return Problem(task.data, task.classes, family, _total_offset(task, offset, family))


def _family_of_labels(data: Training, given: str | None) -> str:
    natural = natural_family(len(data.y))
    if given is None or given == natural:
        return natural
    if FAMILIES[given].takes_numbers:
        raise ValueError(
            f"family={given!r} takes {FAMILIES[given].support}, but the response has the "
            f"labels {listing(data.responses.names)}. Use family={natural!r}."
        )
    return given


def _check_numbers(data: Training, name: str) -> None:
    family = FAMILIES[name]
    if len(data.y) > 1:
        raise ValueError(
            f"ppr_gam takes one response, not {len(data.y)}. For successes and failures, give the "
            "proportion of successes, with their total as weights."
        )
    (y,) = data.y
    (response,) = data.responses.names
    outside = ~family.allows(y)
    if outside.any():
        row = int(outside.argmax())
        label = row if data.fitted_labels is None else data.fitted_labels.to_list()[row]
        raise ValueError(
            f"family={name!r} takes {family.support}, but {response} is {y[row]:g} in row {label!r}"
        )
    if not (family.has_units or y[data.weights > 0].any()):
        raise ValueError(f"{response} is 0 in every row, so family={name!r} has nothing to fit")


def _total_offset(task: Task, given: PerRow | None, family: str) -> Floats:
    total = np.zeros(len(task.data.x)) if task.offset is None else task.offset
    if given is not None:
        total = total + as_vector(task.per_row(given, "offset"), "offset")
    check_finite(Table(total[:, None], None, task.data.fitted_labels, True), "the offset")
    if total.any() and not FAMILIES[family].takes_numbers:
        raise ValueError(f"family={family!r} takes no offset, as it would cancel among classes")
    return total
