"""Finds the reasons not to trust a fit's numbers. Each is a warning, and is in the summary."""

from __future__ import annotations

import numpy as np

from ..._base.text import listing
from ..data.sample import Sample
from ..families import Fitted
from ..fit.linear_columns import LinearColumns
from ..fit.result import FitResult
from ..fit.setup import Setup
from ..fit.solver import quadratic_at
from ..pursuit.knots import growable, named_curves, too_smooth
from ..records import GamFit, Posterior
from ..terms.linear import Slopes
from ..terms.ridge import Ridge
from ..terms.space import Space
from ..tuning import TUNING

_INFINITE = 1e3  # The variance of a coefficient's whole effect on eta.
_UNSORTED = 0.05  # The least share of steps up, and of steps down, in a y that is not sorted.


def diagnose(
    fit: GamFit, in_table_order: Fitted, sample: Sample, setup: Setup, result: FitResult
) -> list[str]:
    """List the reasons to doubt a fit.

    `sample` has the rows as they were fitted, in another order.
    """
    if fit.posterior.is_saturated:
        return [
            "the model has as many coefficients as rows, so nothing shows the size of the noise, "
            "and errors and tests are NaN. Fit fewer terms."
        ]
    is_exact = result.family.is_exact(result.fitted(sample))
    of_directions = _of_directions(sample, setup.space, fit.posterior)
    of_bases = _of_bases(sample, result)
    as_given = in_table_order.with_weight()
    # Along a sorted column, a curve that is too smooth looks like correlation.
    is_explained = is_exact or bool(of_bases and result.predictor.pursuit)
    return [
        *_of_convergence(result, is_exact),
        *_of_family(fit, as_given, sample, result),
        *of_directions,
        *of_bases,
        *_of_infinite_coefficients(sample, setup.linear_columns, result),
        *_of_outlying_response(fit, sample),
        *_of_groups(sample),
        *(_of_full_leverage(fit, sample, setup.linear_columns) if fit.is_robust else []),
        *([] if is_explained else _of_serial_correlation(fit, as_given)),
    ]


def _of_convergence(result: FitResult, is_exact: bool) -> list[str]:
    if is_exact or result.gain < TUNING.unconverged_gain:  # An exact fit gains for ever.
        return []
    return [
        f"the fit did not converge: its last step still gained {result.gain:.2g} in log "
        "likelihood. Do not rely on its standard errors; try fewer terms."
    ]


def _of_family(fit: GamFit, as_given: Fitted, sample: Sample, result: FitResult) -> list[str]:
    # The sample may have split proportions into single trials.
    observed, eta, *_ = as_given if fit.family.has_classes else result.fitted(sample)
    fitted = Fitted(observed, eta, observed.nobs - result.total_edf)
    return result.family.diagnostics(fitted, fit.is_robust)


def _of_directions(sample: Sample, space: Space, posterior: Posterior) -> list[str]:
    pursuit = posterior.predictor.pursuit
    if space.columns.size < 2 or not pursuit:
        return []
    directions = np.array([ridge.direction for ridge in pursuit.values()])
    correlations = np.abs(directions @ space.covariance @ directions.T)
    parallel = np.argwhere(np.triu(correlations, 1) > TUNING.parallel_correlation) + 1
    reasons = [f"terms {one} and {other} are nearly parallel" for one, other in parallel]

    degrees = [_degree(sample, ridge, posterior.edf[j]) for j, ridge in pursuit.items()]
    flat, straight, quadratic = (
        [number for number, degree in enumerate(degrees, 1) if degree == wanted]
        for wanted in (0, 1, 2)
    )
    reasons += [f"term {number} is flat" for number in flat]
    if len(quadratic) > 1:
        reasons.append(f"terms {listing(quadratic)} are nearly quadratic, and so can rotate")
    if straight and len(pursuit) - len(flat) > 1:
        reasons.append(f"term {straight[0]} is nearly straight, and so can absorb others")
    if not reasons:
        return []
    return [
        f"some directions are not identified: {'; '.join(reasons)}. Predictions hold, but do not "
        "interpret those terms' index coefficients. Use partial_dependence or contrast, or try "
        "fewer terms."
    ]


def _degree(sample: Sample, ridge: Ridge, edf: float) -> int | None:
    """Return the degree of the polynomial that a curve nearly is, up to 2."""
    if edf < TUNING.vanished_edf:
        return 0
    root = np.sqrt(sample.robust_shares)
    curve = ridge.values(sample.x)
    curve = (curve - curve @ root[:, None] ** 2) * root
    for degree in (1, 2):
        powers = np.vander(ridge.project(sample.x), degree + 1)
        powers *= root[:, None]
        explained = powers @ np.linalg.lstsq(powers, curve.T)[0]
        if (explained**2).sum() > TUNING.polynomial_share * (curve**2).sum():
            return degree
    return None


def _of_bases(sample: Sample, result: FitResult) -> list[str]:
    """Warn of bases that are too small and may not grow.

    Of a basis that could still grow, more knots were tried and did not help.
    """
    predictor = result.predictor
    at_their_limit = named_curves(result).keys() - set(growable(sample, result))
    remedies = dict.fromkeys(at_their_limit, "Raise its k, and see whether the results move")
    for place, ridge in predictor.pursuit.items():
        if ridge.basis.knots.size >= TUNING.max_ridge_knots:
            remedies[place] = "Name its columns in index() or s(), with a large k"
    return [
        f"the basis of {predictor.labels[place]} is too small for the data, so its curve may be "
        f"too smooth and its band too narrow. {remedies[place]}."
        for place in too_smooth(sample, result, sorted(remedies))
    ]


def _of_infinite_coefficients(
    sample: Sample, columns: LinearColumns, result: FitResult
) -> list[str]:
    """Warn of linear coefficients that are infinite.

    Such a coefficient takes some rows' weight W to 0, and so loses its own information.
    """
    predictor = result.predictor
    if result.family.is_location_scale or not predictor.of_kind(Slopes):
        return []
    weight = result.derivatives(sample)[1] / sample.weights
    least = np.linalg.eigvalsh(weight.T)[:, 0] if len(weight) > 1 else weight[0, 0]
    if least.min() > 1e-3 * np.einsum("aan->n", weight).mean():
        return []

    covariance = result.with_hessian_of(quadratic_at(sample, result.model)).hessian.inverse()
    ranges = np.zeros(len(covariance))
    for place, term in predictor.of_kind(Slopes).items():
        ranges[predictor.spans[place]] = np.tile(np.ptp(term.design(sample.x), axis=1), term.nlp)
    if (covariance.diagonal() * ranges**2).max() < _INFINITE:
        return []
    if (matrix := columns.reparameterisation(predictor)) is not None:
        covariance = matrix @ covariance @ matrix.T
    is_infinite = covariance.diagonal() * ranges**2 >= _INFINITE
    spans = predictor.spans
    names = [name for place, name in predictor.labels.items() if is_infinite[spans[place]].any()]
    if not names:
        return []
    return [
        f"the rows that {listing(names)} singles out are all 0, or lack a class, so its "
        "coefficient is infinite and its error and test mean nothing. Merge levels, or use (1 | g)."
    ]


def _of_outlying_response(fit: GamFit, sample: Sample) -> list[str]:
    family = fit.family
    observed = sample.observed
    if not family.is_location_scale or family.is_robust or fit.posterior.predictor.pursuit:
        return []
    squares = observed.prior_weights * observed.y[0] ** 2
    if observed.nobs < 30 or squares.max() <= 0.8 * observed.frequencies @ squares:
        return []
    return [
        "one row holds most of the response's variance, and may hide what the others show. Check "
        "that row, or use family='t'."
    ]


def _of_groups(sample: Sample) -> list[str]:
    if sample.groups is None or sample.n_units >= TUNING.few_groups:
        return []
    return [
        f"there are only {sample.n_units:.0f} groups, and the errors rest on how those few differ, "
        "so they are rough. Use finer groups if those are independent, or a random intercept."
    ]


def _of_full_leverage(fit: GamFit, sample: Sample, columns: LinearColumns) -> list[str]:
    """Warn of a row or group that alone decides a coefficient.

    A sandwich cannot see the noise of a row or group that some coefficients fit exactly.
    """
    design = np.vstack([np.ones(sample.size), sample.x[columns.estimable]])
    design *= np.sqrt(sample.robust_shares)
    units = np.arange(sample.size) if sample.groups is None else sample.groups
    leverages = (design**2).sum(axis=0) / (sample.observed.copies if sample.groups is None else 1)
    are_decided = np.zeros(columns.estimable.size, bool)
    for unit in np.flatnonzero(np.bincount(units, leverages) > 1 - 1e-6):
        axes, sizes, _ = np.linalg.svd(design[:, units == unit], full_matrices=False)
        slopes = axes[1:, sizes > 1 - 1e-8].T @ columns.orthonormalising
        are_decided |= (np.abs(slopes) > 1e-6 * np.abs(slopes).max(initial=0)).any(axis=0)
    names = [fit.data.predictors.names[column] for column in columns.estimable[are_decided]]
    if not names:
        return []
    return [
        f"one row or group alone decides {listing(names)}, so the robust errors of those "
        "coefficients are too small. Do not report them, or merge levels."
    ]


def _of_serial_correlation(fit: GamFit, as_given: Fitted) -> list[str]:
    """Look at neighbours in the table's own order, unless that is the order of the response."""
    if fit.groups is not None or fit.posterior.predictor.nlp > 1:
        return []
    steps = np.diff(as_given.observed.y[-1])
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    if turns < _UNSORTED * steps.size:
        return []
    score = fit.family.derivatives(as_given.observed, as_given.eta)[0][0]
    score = score / (np.abs(score).max() or 1.0)
    products = score[1:] * score[:-1]
    correlation = products.sum() / max(score @ score, 1e-300)
    if correlation < TUNING.serial_correlation or products.sum() < 4 * np.linalg.norm(products):
        return []
    return [
        f"the residuals of neighbouring rows correlate at {correlation:.2f}, so the rows are not "
        "independent and the intervals are too narrow. If they are in the order of time or place, "
        "pass long blocks of them as groups=; if in clusters, those."
    ]
