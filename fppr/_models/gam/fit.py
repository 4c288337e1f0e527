"""The stages of a fit, from the arguments of `fppr.ppr_gam` to the record of its result."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ..._base.arguments import check_whole
from ..._base.hints import Data, PerRow
from ..._base.limits import check_memory
from ..._base.tables import from_other_library
from ..._base.threads import one_blas_thread
from ..._base.warnings import warn
from ..._display.progress import progress_bar
from ..._inputs.formula_call import FormulaCall
from ..._inputs.training import Training
from .basis import standard_basis
from .blocks import LONG_BLOCK
from .cautions import cautions, collinear_columns
from .families import FAMILIES, Family, Observations
from .families.family import relative_weights
from .parts.part import intercept_part
from .parts.ridge import Space
from .posterior import infer
from .reading import read_problem
from .sample import Sample, standardise
from .search.growth import Pursuit
from .solver.iterate import Iterate
from .solver.step import LEAST_DAMPING
from .stored.records import GamFit, GamOptions  # Pickles of release 0.2 look for these here.


def fit_gam(
    x: Data | FormulaCall,
    y: Data | None = None,
    *,
    family: str | None = None,
    nterms: int | None = None,
    max_terms: int = 8,
    offset: PerRow | None = None,
    progress: bool | None = None,
    counted: bool = False,
    **about_data: Any,
) -> GamFit:
    nterms = None if nterms is None else check_whole(nterms, "nterms", 0)
    max_terms = check_whole(max_terms, "max_terms", 0)
    most_terms = max_terms if nterms is None else nterms
    problem = read_problem(x, y, family, offset, **about_data)
    data = problem.data
    _check_size(data, most_terms)

    chosen = FAMILIES[problem.family]()
    counted = counted or not chosen.has_scale
    weights = data.weights if counted else relative_weights(data.weights)
    observed = Observations(chosen.as_response(data.y), weights)
    with one_blas_thread(), progress_bar(most_terms, "term", progress) as bar:
        sample, units = standardise(data.x, observed, problem.offset, chosen)
        space = Space.of(sample)
        outcome = Pursuit(sample, space, bar.update).run(_start(sample, chosen), nterms, max_terms)
        posterior = infer(sample, outcome.iterate, units)
        found = cautions(sample, space, outcome, posterior)
    for caution in found:
        warn(caution)

    given_offset = copy.deepcopy(from_other_library(offset))
    return GamFit(
        data=data,
        classes=problem.classes,
        options=GamOptions(problem.family, nterms, max_terms, given_offset),
        offset=problem.offset,
        posterior=posterior,
        cautions=found,
        collinear=[data.predictors.names[column] for column in collinear_columns(space)],
        counted=counted,
    )


def _start(sample: Sample, family: Family) -> Iterate:
    """Return the model that has only an intercept."""
    mean = np.average(sample.observed.y, axis=1, weights=sample.weights, keepdims=True)
    intercept = family.link.eta(mean) - np.average(sample.offset, weights=sample.weights)
    return Iterate.of(sample, [intercept_part(intercept)], family, LEAST_DAMPING)


def _check_size(data: Training, terms: int) -> None:
    n, p = data.x.shape
    k = max(1, len(data.y) - 1)
    parameters = terms * (p + standard_basis().size * k) + k
    for_rows = n * (3 * p + k * k + 8 * k + 8)
    for_matrices = 8 * parameters**2 + (LONG_BLOCK + 8 * p) * p
    what = f"a fit with {n} rows, {p} columns and up to {terms} terms"
    check_memory(8 * (for_rows + for_matrices), what)
