"""A penalised fit of version 1. Its statistics are worked out by the rules that made it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._base.tables import as_vector
from ..._base.text import listing
from ..._gam import anova, statistics
from ..._gam.cholesky import Cholesky
from ..._gam.families import Fitted, Observations
from ..._gam.quantities import Combinations, CurveValues, Quantity
from ..._gam.rows import is_array, training_fit
from ..._gam.stored.predictor import Tested
from ..._gam.stored.records import PENDING, GamFit, Statistics
from ..._gam.stored.registry import check_fit
from ..._gam.stored.summands import Linear
from ..._gam.tables import shown_rows
from ..._gam.uncertainty import error_degrees, estimate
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
    if (collinear := fields.pop("collinear")) and fields["posterior"].predictor.terms:
        shared = _SHARED_BY_PENALTY if is_first else _SHARED_EVENLY
        remarks.insert(0, f"Columns {listing(collinear)} are collinear, so {shared}.")

    lacking = dict.fromkeys(("groups", "resampling", "usual_offset", "unshrunk", "undersmoothed"))
    free = np.zeros(len(fields["data"].predictors.names))  # No interval ended at a constraint.
    lacking |= {"signs": free, "shapes": free, "mean_weight": 1.0, "is_sandwich": False}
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
        fit = fit._replace(data=data._replace(call=data.call._replace(has_parts=True)))
    if data.is_weighted and (fit.counted or not fit.family.has_scale):
        fit = fit._replace(options=fit.options._replace(counted=fit.counted))
    if fit.usual_offset is None and is_array(fit.options.offset):
        fit = fit._replace(usual_offset=float(np.nanmean(as_vector(fit.options.offset, "offset"))))
    return fit


def _statistics(fit: GamFit, is_first: bool) -> Statistics:
    family = fit.family
    fitted = training_fit(fit)
    if is_first and family.is_robust:  # It took precisions for counts.
        y, weights = fitted.observed.y, fitted.observed.weights
        fitted = fitted._replace(observed=Observations(y, weights, np.ones(weights.size)))
    experience = family.experience(fitted.with_weight())
    if not is_first:
        experience = experience.on_a_grid()
    elif family.has_classes:
        experience = experience._replace(widest_error=math.inf)
    found = statistics.work_out(fit, fitted)
    return found._replace(aic=_aic(fit, fitted), experience=experience, tests=_tests(fit))


def _aic(fit: GamFit, fitted: Fitted) -> float:
    """It took the scale of every family as if y had units."""
    fitted = fitted.with_weight()
    return statistics.aic_at(fit, fitted, fitted.degrees / fitted.observed.rows)


def _tests(fit: GamFit) -> Floats:
    """It tested each part without the interactions that contain it."""
    return np.reshape(
        [_test(fit, *pair) for pair in fit.posterior.predictor.tested.items()], (-1, 3)
    )


def _test(fit: GamFit, place: int, summand: Tested) -> list[float]:
    posterior = fit.posterior
    theta = summand.coefficients.ravel()
    end = posterior.predictor.spans[place].stop
    own = slice(end - theta.size, end)
    covariance = posterior.covariance[own, own] + 1e-300 * np.eye(theta.size)
    chi_square = float(theta @ Cholesky(covariance).solve(theta)) / _inflation(fit, place, summand)
    edf = float(posterior.edf[place])
    rank = theta.size if isinstance(summand, Linear) else anova.reference_rank(summand, edf)
    return [edf, *anova.statistic_and_p_value(fit, chi_square, rank, error_degrees(fit))]


def _inflation(fit: GamFit, place: int, summand: Tested) -> float:
    quantity: Quantity
    if isinstance(summand, Linear):
        quantity = Combinations(place, np.eye(summand.columns.size), shown_rows(fit))
    else:
        quantity = CurveValues(place, summand.basis.knots, shown_rows(fit))
    return anova.variance_ratio(estimate(fit, quantity))


def shared_basis_posterior(fields: Fields) -> Any:
    """Release 0.2 had one basis for all terms, and listed all directions before the curves."""
    terms, basis, ranges, centres = map(fields.pop, ("terms", "basis", "ranges", "centres"))
    directions, coefficients = terms["directions"], terms["coefficients"]
    m, p = directions.shape
    k = len(coefficients)
    places = m * p + np.arange(k * (1 + m * basis.size)).reshape(k, -1)
    if (coefficients.shape, fields["covariance"].shape) != (places.shape, (places.max() + 1,) * 2):
        raise ValueError("its array covariance does not fit the others")

    summands = [build("intercept", {"coefficients": coefficients[:, :1].copy()})]
    order = [places[:, 0]]
    for j, direction in enumerate(directions):
        own = slice(1 + j * basis.size, 1 + (j + 1) * basis.size)
        ridge = {"coefficients": coefficients[:, own].copy(), "basis": basis, "name": None}
        ridge |= {"columns": np.arange(p), "direction": direction}
        summands.append(build("ridge", ridge | {"extent": ranges[j], "centres": centres[j]}))
        order += [j * p + np.arange(p), places[:, own].ravel()]
    positions = np.concatenate(order)
    fields["predictor"] = build("predictor", {"summands": summands})
    fields["covariance"] = fields["covariance"][np.ix_(positions, positions)]
    fields["edf"] = np.append(float(k), fields["edf"])
    fields["spread"] = np.zeros((p, p))  # Its directions are shown as they are.
    lacking = dict.fromkeys(("shape", "loadings", "level_variances", "groups"))
    return build("gam-posterior", ADDED["gam-posterior"] | lacking | fields)
