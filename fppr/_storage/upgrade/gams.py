"""A penalised fit of version 1. Its statistics are worked out by the rules that made it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._base.arguments import is_per_row
from ..._base.arrays import Floats
from ..._base.tables import as_vector
from ..._base.text import listing
from ..._gam.families import Fitted, Observations
from ..._gam.fit.hessian import Cholesky
from ..._gam.inference import anova
from ..._gam.inference.quantities import Combinations, CurveValues, Quantity
from ..._gam.inference.rows import training_fit
from ..._gam.inference.standard_errors import estimate
from ..._gam.inference.variances import error_df
from ..._gam.records import PENDING, FitStatistics, GamFit
from ..._gam.report import statistics
from ..._gam.saving import check_fit
from ..._gam.terms.linear import Linear
from ..._gam.terms.predictor import Tested
from ..records import Fields, build
from .added import ADDED

_SHARED_BY_PENALTY = "the penalty, not the data, divides their effect among them"
_SHARED_EVENLY = (
    "they share their effect.\nOf the entries that fit alike, those with the least sum of squares "
    "are shown"
)


def gam_fit(fields: Fields) -> GamFit:
    is_first = fields.pop("edition", 1) == 1  # Of release 0.2.
    digest = fields.pop("digest", None)
    remarks = list(fields.get("remarks", ()))
    if (collinear := fields.pop("collinear")) and fields["posterior"].predictor.pursuit:
        shared = _SHARED_BY_PENALTY if is_first else _SHARED_EVENLY
        remarks.insert(0, f"Columns {listing(collinear)} are collinear, so {shared}.")

    lacking = dict.fromkeys(("groups", "resampling", "usual_offset", "unshrunk", "undersmoothed"))
    free = np.zeros(len(fields["data"].predictors.names))  # No interval ended at a constraint.
    lacking |= {"signs": free, "shapes": free, "mean_weight": 1.0, "is_sandwich": False}
    lacking |= ADDED["gam-fit"]
    fit = build("gam-fit", lacking | fields | {"remarks": remarks, "statistics": PENDING})
    check_fit(fit)  # Kernels are about to read it.
    fit = _with_its_arguments(fit)
    if digest:
        return fit._replace(statistics=build("gam-statistics", digest | {"tests": _tests(fit)}))
    return fit._replace(statistics=_statistics(fit, is_first))


def _with_its_arguments(fit: GamFit) -> GamFit:
    """Spell out what a refit would now be asked, or would read in another way."""
    data = fit.data
    if data.call:
        fit = fit._replace(data=data._replace(call=data.call._replace(has_named_terms=True)))
    if data.is_weighted and (fit.counted or not fit.family.has_scale):
        fit = fit._replace(options=fit.options._replace(counted=fit.counted))
    if fit.usual_offset is None and is_per_row(fit.options.offset):
        fit = fit._replace(usual_offset=float(np.nanmean(as_vector(fit.options.offset, "offset"))))
    return fit


def _statistics(fit: GamFit, is_first: bool) -> FitStatistics:
    family = fit.family
    fitted = training_fit(fit)
    if is_first and family.is_robust:  # It took precisions for counts.
        y, weights = fitted.observed.y, fitted.observed.weights
        fitted = fitted._replace(observed=Observations(y, weights, np.ones(weights.size)))
    summary = family.residual_summary(fitted.with_weight())
    if not is_first:
        summary = summary.on_a_grid()
    elif family.has_classes:
        summary = summary._replace(widest_error=math.inf)
    found = statistics.fit_statistics(fit, fitted)
    return found._replace(aic=_aic(fit, fitted), residual_summary=summary, tests=_tests(fit))


def _aic(fit: GamFit, fitted: Fitted) -> float:
    """It took the scale of every family as if y had units."""
    fitted = fitted.with_weight()
    return statistics.aic_at(fit, fitted, fitted.residual_df / fitted.observed.nobs)


def _tests(fit: GamFit) -> Floats:
    """It tested each term without the interactions that contain it."""
    return np.reshape(
        [_test(fit, *pair) for pair in fit.posterior.predictor.tested.items()], (-1, 3)
    )


def _test(fit: GamFit, place: int, term: Tested) -> list[float]:
    posterior = fit.posterior
    beta = term.coefficients.ravel()
    own = posterior.predictor.coefficient_span(place)
    covariance = posterior.covariance[own, own] + 1e-300 * np.eye(beta.size)
    chi_square = float(beta @ Cholesky.of(covariance).solve(beta)) / _inflation(fit, place, term)
    edf = float(posterior.edf[place])
    rank = beta.size if isinstance(term, Linear) else term.reference_df(edf)
    return [edf, *anova.statistic_and_p_value(fit, chi_square, rank, error_df(fit))]


def _inflation(fit: GamFit, place: int, term: Tested) -> float:
    quantity: Quantity
    if isinstance(term, Linear):
        quantity = Combinations(place, np.eye(term.columns.size), fit.shown)
    else:
        quantity = CurveValues(place, term.basis.knots, fit.shown)
    return anova.variance_ratio(estimate(fit, quantity))


def shared_basis_posterior(fields: Fields) -> Any:
    """Release 0.2 had one basis for all terms, and listed all directions before the curves."""
    stored, basis, ranges, centres = map(fields.pop, ("terms", "basis", "ranges", "centres"))
    directions, coefficients = stored["directions"], stored["coefficients"]
    m, p = directions.shape
    k = len(coefficients)
    places = m * p + np.arange(k * (1 + m * basis.size)).reshape(k, -1)
    if (coefficients.shape, fields["covariance"].shape) != (places.shape, (places.max() + 1,) * 2):
        raise ValueError("its array covariance does not fit the others")

    terms = [build("intercept", {"coefficients": coefficients[:, :1].copy()})]
    order = [places[:, 0]]
    for j, direction in enumerate(directions):
        own = slice(1 + j * basis.size, 1 + (j + 1) * basis.size)
        ridge = {"coefficients": coefficients[:, own].copy(), "basis": basis, "name": None}
        ridge |= {"columns": np.arange(p), "direction": direction}
        terms.append(build("ridge", ridge | {"extent": ranges[j], "centres": centres[j]}))
        order += [j * p + np.arange(p), places[:, own].ravel()]
    positions = np.concatenate(order)
    fields["predictor"] = build("predictor", {"summands": terms})
    fields["covariance"] = fields["covariance"][np.ix_(positions, positions)]
    fields["edf"] = np.append(float(k), fields["edf"])
    fields["spread"] = np.zeros((p, p))  # Its directions are shown as they are.
    lacking = dict.fromkeys(("shape", "loadings", "level_variances", "groups"))
    return build("gam-posterior", ADDED["gam-posterior"] | lacking | fields)
