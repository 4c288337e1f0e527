"""Models each column of linear() on the confounders too, after Robinson (1988).

A penalty takes a weak curve out of y's model, and shrinks a strong one. If a treatment follows the
same curve, its coefficient takes up what is left. So the treatment's curve joins y's model without
a penalty: within y's own curves as far as they can hold it, and for the rest as one more column.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._base.blocks import LONG_BLOCK, blocks
from ..data.sample import Sample
from ..families.measurements import Gaussian
from ..families.observations import Observations
from ..fit.hessian import Cholesky
from ..fit.irls import step_with_smoothing_held
from ..fit.result import MIN_DAMPING, FitResult, Model
from ..fit.setup import Request, Setup
from ..fit.solver import Solver
from ..terms.intercept import Intercept
from ..terms.linear import PlainSlopes
from ..terms.predictor import LinearPredictor
from ..terms.random import RandomIntercept
from ..terms.ridge import Ridge
from ..terms.smooth import SmoothTerm
from ..terms.space import Space
from ..terms.spline_term import SplineTerm
from ..terms.term import Term
from ..terms.treatment_curves import TreatmentCurves
from ..tuning import TUNING

_NEARLY_FREE = 0.01  # A smoothing parameter that only keeps like curves' slopes finite.
_LIGHT = 1.0  # One under which even a flat curve of y's can follow a treatment's.

_Search = Callable[[Sample, Setup], FitResult]


class _Treatment(NamedTuple):
    column: int
    values: Floats
    curves: Sequence[Term]  # Of its own model.
    harmless: float  # The variance of a missed curve that is too small to bias it.


def with_treatment_curves(
    sample: Sample, setup: Setup, fit: FitResult, search: _Search
) -> FitResult:
    """Adjust a fit for the treatments' curves. `search` finds a model, as it found y's."""
    if not (treatments := _treatments(sample, setup, fit, search)):
        return fit
    smoother = _Smoother(sample, fit)
    at_risk = [each for each in treatments if _is_biased(each, smoother) or _missed(each, smoother)]
    if not at_risk:
        return fit

    fit = _with_freed_curves(fit, at_risk, smoother)
    if any(term.has_inequalities for term in fit.terms):
        at_risk = _treatments(sample, _unconstrained(setup), fit, search)
    smoother = _Smoother(sample, fit, omits_constrained=True)
    missed = {each.column: curve for each in at_risk if (curve := _missed(each, smoother))}
    terms = list(fit.terms)
    if missed:
        zeros = np.zeros((fit.predictor.nlp, len(missed)))
        term = TreatmentCurves(zeros, np.array(list(missed)), list(missed.values()))
        terms.append(term.with_smoothing(_NEARLY_FREE))
    return _refitted(sample, Model.of(terms, fit.family, MIN_DAMPING))


def _treatments(sample: Sample, setup: Setup, of_y: FitResult, search: _Search) -> list[_Treatment]:
    columns = setup.linear_columns
    if not columns.estimable.size or not (of_treatments := _treatment_setup(sample, setup)):
        return []
    values = np.linalg.solve(columns.orthonormalising, sample.x[columns.estimable])
    pairs = zip(columns.estimable, values, strict=True)
    return [_modelled(*pair, sample, of_y, of_treatments, search) for pair in pairs]


def _unconstrained(setup: Setup) -> Setup:
    """Leave out the terms with a sign or a shape, which a second curve of theirs would break."""
    return setup._replace(
        linear_terms=[term for term in setup.linear_terms if not term.has_inequalities],
        indices=[index for index in setup.indices if not index.has_inequalities],
    )


def _treatment_setup(sample: Sample, setup: Setup) -> Setup | None:
    """Take y's smooths, and a pursuit of its indices' columns and plain terms.

    A smooth whose k is given stays the model that was asked for, as in mgcv. A false curve
    costs little among plain terms, but would blur an index, which is there to be read.
    """
    smooths = [term for term in setup.linear_terms if isinstance(term, SmoothTerm)]
    terms: list[Term] = [term.for_one_response() for term in smooths if term.may_grow]
    searched = [column for index in setup.indices for column in index.columns]
    has_plain_terms = setup.space.columns.size > 0 and setup.request.nterms != 0
    if has_plain_terms:
        searched += list(setup.space.columns)
    if searched:
        terms.append(PlainSlopes.at_zero(searched, 1).with_smoothing(_NEARLY_FREE))
    if not terms:
        return None
    return setup._replace(
        family=Gaussian(),
        request=Request(None, TUNING.treatment_terms, is_lenient=has_plain_terms),
        linear_terms=terms,
        indices=[],
        ridge=Ridge.blank(Space.of(sample, searched), TUNING.ridge_knots, 1),
    )


def _modelled(
    column: int, values: Floats, sample: Sample, of_y: FitResult, setup: Setup, search: _Search
) -> _Treatment:
    """Fit a treatment's own model.

    Only the shape of the curves is wanted, and the search is more powerful without weights.
    """
    unweighted = Observations(values[None], sample.observed.copies, np.ones(sample.size))
    observed = unweighted.as_clustered(_clusterings(values, sample, of_y))
    if abs(values**3 @ sample.shares) > TUNING.lenient_skewness:  # As a rare level's indicator has.
        setup = setup._replace(request=setup.request._replace(is_lenient=False))
    fit = search(sample._replace(observed=observed, offset=0 * values, groups=None), setup)
    share = max(TUNING.missed_share, TUNING.missed_chi_square / observed.nobs)
    curves = list(fit.predictor.of_kind(SplineTerm).values())
    return _Treatment(column, values, curves, share * fit.family.scale)


def _clusterings(values: Floats, sample: Sample, of_y: FitResult) -> list[Positions]:
    """List the sets of rows that may have been treated as one. A search would fit them exactly."""
    randoms = of_y.predictor.of_kind(RandomIntercept).values()
    clusterings = [random.codes(sample.x) for random in randoms]
    clusterings += [] if sample.groups is None else [sample.groups]
    terms = [term for term in of_y.terms if isinstance(term, (PlainSlopes, SplineTerm))]
    confounding = _sum_of(terms, sample).round(12)  # Equal where the confounders are.
    _, first_rows, patterns = np.unique(confounding, return_index=True, return_inverse=True)
    has_one_value_each = np.allclose(values, values[first_rows[patterns]], rtol=0, atol=1e-9)
    return clusterings + [patterns] * has_one_value_each


class _Smoother:
    """Fits y's curves and plain slopes to other values, with their directions and penalties."""

    def __init__(
        self,
        sample: Sample,
        fit: FitResult,
        most_smoothing: float = math.inf,
        omits_constrained: bool = False,
    ) -> None:
        self.sample = sample
        kinds = (Intercept, PlainSlopes, SplineTerm)
        self.terms = {
            place: term
            for place, term in enumerate(fit.terms)
            if isinstance(term, kinds) and not (omits_constrained and term.has_inequalities)
        }
        self.score, weight = fit.derivatives(sample)
        self.weight = np.einsum("aan->n", weight) / fit.predictor.nlp
        penalties = [term.smoothing[-term.coefficients.shape[1] :] for term in self.terms.values()]
        self._ends = np.cumsum(list(map(len, penalties)))[:-1]
        hessian = np.diag(np.minimum(np.concatenate(penalties), most_smoothing))
        for rows, design in self._designs():
            hessian += design * self.weight[rows] @ design.T
        self._hessian = Cholesky.of(hessian)

    def fitted_to(self, values: Floats) -> dict[int, Term]:
        weighted = self.weight * values
        gradient = np.sum([design @ weighted[rows] for rows, design in self._designs()], axis=0)
        parts = zip(
            self.terms.items(), np.split(self._hessian.solve(gradient), self._ends), strict=True
        )
        return {place: replace(term, coefficients=part[None]) for (place, term), part in parts}

    def _designs(self) -> Iterator[tuple[slice, Floats]]:
        for rows in blocks(self.sample.size, LONG_BLOCK):
            x = self.sample.x[:, rows]
            yield rows, np.vstack([term.design(x) for term in self.terms.values()])


def _sum_of(terms: Iterable[Term], sample: Sample) -> Floats:
    return np.sum([term.values(sample.x)[0] + np.zeros(sample.size) for term in terms], axis=0)


def _is_biased(treatment: _Treatment, smoother: _Smoother) -> bool:
    """Tell whether a treatment follows the residuals that the penalties leave along y's curves."""
    terms = smoother.fitted_to(treatment.values).values()
    smooth = _sum_of(terms, smoother.sample)
    information = (smoother.weight * treatment.values) @ (treatment.values - smooth)
    pull = np.abs(smoother.score @ smooth).max()
    return bool(pull > TUNING.smoothing_bias * math.sqrt(max(information, 0)))


def _missed(treatment: _Treatment, smoother: _Smoother) -> LinearPredictor | None:
    """Return what y's terms would leave of a treatment's curves, standardised, if it matters."""
    sample = smoother.sample
    if not treatment.curves:
        return None
    held = smoother.fitted_to(_sum_of(treatment.curves, sample)).values()
    terms = [*(term.scaled(-1) for term in held), *treatment.curves]
    values = _sum_of(terms, sample)
    mean = values @ sample.shares
    variance = float((values - mean) ** 2 @ sample.shares)
    if variance < treatment.harmless:
        return None
    terms[0] = terms[0].with_beta(terms[0].beta - mean)
    standardised = LinearPredictor([term.scaled(variance**-0.5) for term in terms])
    return standardised.for_prediction(sample, sample)


def _with_freed_curves(fit: FitResult, treatments: list[_Treatment], usual: _Smoother) -> FitResult:
    """In each of y's curves, take the penalty off the shape that each treatment has there."""
    sample = usual.sample
    light = _Smoother(sample, fit, _LIGHT)
    shapes = [
        light.fitted_to(_sum_of(each.curves, sample))
        if each.curves
        else usual.fitted_to(each.values)
        for each in treatments
    ]
    freed = {
        place: curve.with_free_shapes(np.vstack([shape[place].coefficients for shape in shapes]))
        for place, curve in fit.predictor.of_kind(SplineTerm).items()
        if not isinstance(curve, SmoothTerm) or curve.may_grow
    }
    return fit._replace(predictor=fit.predictor.with_terms(freed))


def _refitted(sample: Sample, model: Model) -> FitResult:
    """Hold the smoothing parameters: the freed shapes would otherwise make the rest look flat."""
    solver = Solver(sample, model)
    solver.step_with_directions_held()
    solver.approximate()
    control = TUNING.chosen_terms
    gain = step_with_smoothing_held(solver, control.tolerance, control.max_steps)
    solver.family = solver.family.reestimated(solver.fitted(solver.edf()))
    solver.approximate()
    return solver.result(gain)
