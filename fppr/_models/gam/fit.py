"""From the arguments of `fppr.ppr_gam` to a checked sample, and from that to a fit."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.arguments import check_choice, check_whole
from ..._base.arrays import Floats
from ..._base.limits import check_memory
from ..._base.tables import Table, as_vector, check_finite, from_other_library
from ..._base.text import listing
from ..._base.threads import one_blas_thread
from ..._base.warnings import warn
from ..._display.progress import progress_bar
from ..._inputs.classes import Classes, holds_categories
from ..._inputs.formula_call import FormulaCall
from ..._inputs.task import Task, read_task
from ..._inputs.training import Training
from ..._numerics.options import Options
from .basis import SIZE
from .cautions import cautions, collinear_columns
from .families import FAMILIES, Family
from .growth import grow
from .inference import Posterior, in_original_units, infer
from .sample import as_family_takes, effective_weights, standardise
from .terms import LONG_BLOCK


class GamOptions(NamedTuple):
    family: Any  # A name, once the data have been read.
    nterms: int | None = None
    max_terms: int = 8
    offset: Any = None  # As it was given, apart from those in a formula.


class GamFit(NamedTuple):
    data: Training
    classes: Classes | None
    options: GamOptions
    offset: Floats  # The whole offset of each fitted row.
    posterior: Posterior
    cautions: list[str]
    collinear: list[Hashable]
    counted: bool  # Whether a weight is a number of repeats, not a relative precision.

    @property
    def family(self) -> Family:
        return FAMILIES[self.options.family]

    @property
    def y(self) -> Floats:
        return as_family_takes(self.data.y, self.family)

    @property
    def weights(self) -> Floats:
        return effective_weights(self.data.weights, self.counted)


def fit_gam(
    x: Any,
    y: Any = None,
    *,
    family: str | None = None,
    nterms: int | None = None,
    max_terms: int = 8,
    offset: Any = None,
    progress: bool | None = None,
    counted: bool = False,
    **about_data: Any,
) -> GamFit:
    nterms = None if nterms is None else check_whole(nterms, "nterms", 0)
    max_terms = check_whole(max_terms, "max_terms", 0)
    task, family = _read(x, y, family, about_data)
    options = GamOptions(family, nterms, max_terms, copy.deepcopy(from_other_library(offset)))
    data, chosen = task.data, FAMILIES[family]
    total_offset, counted = _offset(task, offset, family), counted or not chosen.has_scale
    most_terms = max_terms if nterms is None else nterms
    _check_size(data, most_terms)

    y, weights = as_family_takes(data.y, chosen), effective_weights(data.weights, counted)
    with one_blas_thread(), progress_bar(most_terms, "term", progress) as bar:
        sample, units = standardise(data.x, y, weights, total_offset, chosen)
        outcome = grow(sample, nterms, max_terms, bar.update)
        posterior = infer(sample, outcome.state, units.scaling)
        found, collinear = cautions(sample, outcome, posterior), collinear_columns(sample)
    for caution in found:
        warn(caution)
    names = list(itertools.compress(data.predictors.names, units.varies))
    return GamFit(
        data=data,
        classes=task.classes,
        options=options,
        offset=total_offset,
        posterior=in_original_units(posterior, units),
        cautions=found,
        collinear=list(itertools.compress(names, collinear)),
        counted=counted,
    )


def _read(x: Any, y: Any, family: str | None, about_data: dict[str, Any]) -> tuple[Task, str]:
    """Read the data, choose a family if there is none, and refuse a response outside it."""
    if family is not None:
        check_choice(family, "family", list(FAMILIES))

    def are_classes(labels: pd.Series) -> bool:
        is_binary = family == "binomial" and labels.isin([0, 1]).all()
        return family == "multinomial" or is_binary or holds_categories(labels)

    r_version = x.r_version if isinstance(x, FormulaCall) else Options._field_defaults["r_version"]
    task = read_task(
        x, y, task="auto", r_version=r_version, uses_offset=True, are_classes=are_classes,
        **about_data,
    )  # fmt: skip
    values, names = task.data.y, task.data.responses.names
    if task.classes:
        natural = "binomial" if len(values) == 2 else "multinomial"
        if family not in (None, natural, "multinomial"):
            raise ValueError(
                f"family={family!r} takes {FAMILIES[family].support}, but the response has the "
                f"labels {listing(names)}. Use family={natural!r}."
            )
        return task, family or natural
    family = family or "gaussian"
    if len(values) > 1:
        raise ValueError(
            f"ppr_gam takes one response, not {len(values)}. For successes and failures, give the "
            "proportion of successes, with their total as weights."
        )
    if (outside := ~FAMILIES[family].allows(values[0])).any():
        row, labels = int(outside.argmax()), task.data.fitted_labels
        raise ValueError(
            f"family={family!r} takes {FAMILIES[family].support}, but {names[0]} is "
            f"{values[0, row]:g} in row {row if labels is None else labels.to_list()[row]!r}"
        )
    if not FAMILIES[family].is_located and not values[0] @ (task.data.weights > 0):
        raise ValueError(f"{names[0]} is 0 in every row, so family={family!r} has nothing to fit")
    return task, family


def _offset(task: Task, given: Any, family: str) -> Floats:
    total = np.zeros(len(task.data.x)) if task.offset is None else task.offset
    if given is not None:
        total = total + as_vector(task.per_row(given, "offset"), "offset")
    check_finite(Table(total[:, None], None, task.data.fitted_labels, True), "the offset")
    if family == "multinomial" and total.any():
        raise ValueError("family='multinomial' takes no offset, as it would cancel among classes")
    return total


def _check_size(data: Training, terms: int) -> None:
    (n, p), k = data.x.shape, max(1, len(data.y) - 1)
    parameters = terms * (p + SIZE * k) + k
    doubles = n * (3 * p + 2 * terms + 8 * k + 8) + 8 * parameters**2 + (LONG_BLOCK + 8 * p) * p
    check_memory(8 * doubles, f"a fit with {n} rows, {p} columns and up to {terms} terms")
