"""Turns a penalised fit of version 1 into today's. What it did not store is worked out anew."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base.arguments import is_per_row
from .._base.tables import as_vector
from .._base.text import listing
from .._storage.records import Fields, build
from .._storage.upgrade.added import ADDED
from .._storage.upgrade.version_1 import STEPS
from .families import Observations
from .inference.rows import training_fit
from .records import FitStatistics, GamFit
from .report.statistics import fit_statistics
from .saving import check_fit


def _gam_fit(fields: Fields) -> GamFit:
    is_first = fields.pop("edition", 1) == 1
    digest = fields.pop("digest", None)
    remarks = list(fields.get("remarks", ()))
    if (collinear := fields.pop("collinear")) and fields["posterior"].predictor.pursuit:
        remarks.insert(0, f"Columns {listing(collinear)} are collinear, and share their effect.")
    lacking = dict.fromkeys(("groups", "resampling", "usual_offset", "unshrunk", "undersmoothed"))
    free = np.zeros(len(fields["data"].predictors.names))
    lacking |= {"signs": free, "shapes": free, "mean_weight": 1.0, "is_sandwich": False}
    stored = digest and build("gam-statistics", digest | {"tests": None})
    fit = build("gam-fit", lacking | fields | {"remarks": remarks, "statistics": stored})
    check_fit(fit)
    fit = _with_its_arguments(fit)
    return fit if stored else fit._replace(statistics=_statistics(fit, is_first))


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
    statistics = fit_statistics(fit.data.training, fit.classes, family, fit.posterior, fitted)
    return statistics._replace(residual_summary=summary)


def _shared_basis_posterior(fields: Fields) -> Any:
    """Convert the posterior of release 0.2.

    Release 0.2 had one basis for all terms, and listed all directions before the curves.
    """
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
        span = slice(1 + j * basis.size, 1 + (j + 1) * basis.size)
        ridge = {"coefficients": coefficients[:, span].copy(), "basis": basis, "name": None}
        ridge |= {"columns": np.arange(p), "direction": direction}
        terms.append(
            build("ridge", ADDED["ridge"] | ridge | {"extent": ranges[j], "centres": centres[j]})
        )
        order += [j * p + np.arange(p), places[:, span].ravel()]
    positions = np.concatenate(order)
    fields["predictor"] = build("predictor", {"summands": terms})
    fields["covariance"] = fields["covariance"][np.ix_(positions, positions)]
    fields["edf"] = np.append(float(k), fields["edf"])
    fields["spread"] = np.zeros((p, p))  # Its directions are shown as they are.
    lacking = dict.fromkeys(("shape", "loadings", "level_variances", "groups"))
    return build("gam-posterior", ADDED["gam-posterior"] | lacking | fields)


STEPS["gam-fit"] = _gam_fit
STEPS["posterior"] = _shared_basis_posterior
STEPS["gam-digest"] = STEPS["terms"] = dict  # These two go whole into the record that holds them.
