"""Checks the arguments of `fppr.ppr_gam`: its data, the family that suits them, its options."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arguments import check_flag, check_whole
from .._base.arrays import Floats, Positions
from .._base.hints import Data, PerRow, Seed
from .._base.tables import Table, as_vector, check_finite, from_other_library
from .._base.text import listing
from .._inputs.class_labels import Classes
from .._inputs.folds import generator
from .._inputs.formula_arguments import FormulaCall
from .._inputs.task import Task, read_task
from .._inputs.training_data import Training, near_one
from .._numerics.r_build import DEFAULT_R
from .families import FAMILIES, class_test, natural_family
from .records import GamOptions


class GamData(NamedTuple):
    data: Training
    classes: Classes | None
    family: str
    offset: Floats  # The formula's and the argument's together.
    groups: Positions | None
    usual_offset: float | None  # The mean of the argument, if it is an array.


def read_options(
    family: str,
    nterms: int | None,
    max_terms: int,
    offset: PerRow | None,
    resamples: int | None,
    robust: bool | None,
    groups: PerRow | None,
    counted: bool | None,
    random_state: Seed,
) -> GamOptions:
    if resamples is not None and check_whole(resamples, "resamples", 0, 100_000) == 1:
        raise ValueError("resamples must be 0 for the quick fit, or at least 2")
    rng = generator(random_state)
    is_seed = isinstance(random_state, (int, np.integer))
    return GamOptions(
        family=family,
        nterms=None if nterms is None else check_whole(nterms, "nterms", 0),
        max_terms=check_whole(max_terms, "max_terms", 0),
        offset=copy.deepcopy(from_other_library(offset)),
        resamples=None if resamples is None else int(resamples),
        robust=None if robust is None else check_flag(robust, "robust"),
        groups=_without_unused(copy.deepcopy(from_other_library(groups))),
        counted=None if counted is None else check_flag(counted, "counted"),
        random_state=int(random_state if is_seed else rng.integers(2**31)),  # type: ignore[arg-type]
    )


def read_data(
    x: Data | FormulaCall,
    y: Data | None,
    family: str | None,
    offset: PerRow | None,
    **about_data: Any,
) -> GamData:
    """Read and check the rows of a call. `about_data` goes to `read_task`."""
    task = read_task(
        x,
        y,
        task="auto",
        r=x.r if isinstance(x, FormulaCall) else DEFAULT_R,
        offset=offset,
        uses_offset=True,
        has_named_terms=True,
        are_classes=class_test(family),
        **about_data,
    )
    family = checked_family(task, family)
    offset_values = None if offset is None else as_vector(task.per_row(offset, "offset"), "offset")
    total = _total_offset(task, offset_values, family)
    usual = None
    if offset_values is not None and not isinstance(offset, str):
        usual = float(np.average(offset_values, weights=near_one(task.data.weights)))
    return GamData(task.data, task.classes, family, total, task.groups, usual)


def checked_family(task: Task, named_family: str | None) -> str:
    if task.classes:
        return _family_of_labels(task.data, named_family)
    family = named_family or natural_family(0)
    _check_numbers(task.data, family)
    return family


def _family_of_labels(data: Training, named_family: str | None) -> str:
    natural = natural_family(len(data.y))
    if named_family is None or named_family == natural:
        return natural
    if (family := FAMILIES[named_family]).takes_numbers:
        raise ValueError(
            f"family={named_family!r} takes {family.support}, but the response has the "
            f"labels {listing(data.responses.names)}. Use family={natural!r}."
        )
    return named_family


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
    if not (family.is_location_scale or y[data.weights > 0].any()):
        raise ValueError(f"{response} is 0 in every row, so family={name!r} has nothing to fit")


def _total_offset(task: Task, argument: Floats | None, family: str) -> Floats:
    total = np.zeros(len(task.data.x)) if task.offset is None else task.offset
    if argument is not None:
        total = total + argument
    check_finite(Table(total[:, None], None, task.data.fitted_labels, True), "the offset")
    if total.any() and not FAMILIES[family].takes_numbers:
        raise ValueError(f"family={family!r} takes no offset, as it would cancel among classes")
    return total


def _without_unused(groups: PerRow | None) -> PerRow | None:
    """Drop unused categories, which may name people who were left out."""
    categories = getattr(groups, "cat", groups)
    is_categorical = isinstance(getattr(groups, "dtype", None), pd.CategoricalDtype)
    return categories.remove_unused_categories() if is_categorical else groups  # type: ignore[union-attr]
