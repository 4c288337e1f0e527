"""Finds the reasons not to trust a fit's numbers. Each is a warning, and is in the summary."""

from __future__ import annotations

import numpy as np

from .._base.text import listing
from .blueprint import Blueprint
from .contributions import contributors
from .families import Fitted
from .lines import Lines
from .parts.ridge import FADED
from .parts.space import Space
from .rows import training_fit
from .sample import Sample
from .search.knots import MOST_KNOTS, too_smooth
from .solver.quadratic import expand
from .solver.settle import Outcome
from .stored.records import GamFit, Posterior
from .stored.summands import Ridge, Slopes

_UNSETTLED = 1.0  # Log likelihood gained in the last step.
_PARALLEL = 0.95  # The correlation of two projections.
_POLYNOMIAL = 0.98  # The share of a curve's variance that a line or a parabola explains.
_FEW_GROUPS = 20
_INFINITE = 1e3  # The variance of a coefficient's whole effect on eta.
_SERIAL = 0.1  # A correlation that makes a variance a fifth too small.
_UNSORTED = (
    0.05  # The least share of steps up, and of steps down, in a response that is not sorted.
)


def cautions(fit: GamFit, sample: Sample, blueprint: Blueprint, outcome: Outcome) -> list[str]:
    if fit.posterior.is_saturated:
        return [
            "the model has as many coefficients as rows, so nothing shows the size of the noise, "
            "and errors and tests are NaN. Fit fewer terms."
        ]
    iterate = outcome.iterate
    is_exact = iterate.family.is_exact(iterate.fitted(sample, outcome.gamma))
    of_knots = _of_knots(fit, sample, outcome)
    # Along a sorted column, a term's missing bends look like correlation.
    is_explained = is_exact or bool(of_knots and fit.posterior.predictor.terms)
    return [
        *_of_convergence(outcome, is_exact),
        *_of_family(fit, sample, outcome, fit.is_robust),
        *_of_directions(sample, blueprint.space, fit.posterior),
        *of_knots,
        *_of_infinite_coefficients(fit, sample, blueprint.lines, outcome),
        *_of_wild_response(fit, sample),
        *_of_groups(sample),
        *(_of_lone_units(fit, sample, blueprint.lines) if fit.is_robust else []),
        *([] if is_explained else _of_serial_correlation(fit)),
    ]


def _of_convergence(outcome: Outcome, is_exact: bool) -> list[str]:
    if is_exact or outcome.gain < _UNSETTLED:  # An exact fit gains for ever.
        return []
    return [
        f"the fit did not converge: its last step still gained {outcome.gain:.2g} in log "
        "likelihood. Do not rely on its standard errors; try fewer terms."
    ]


def _of_family(fit: GamFit, sample: Sample, outcome: Outcome, robust: bool) -> list[str]:
    posterior = fit.posterior
    observed = sample.observed
    eta = outcome.iterate.eta
    if fit.family.has_classes:  # The sample may have parted proportions into single trials.
        observed = fit.observed
        eta = posterior.predictor.eta(posterior.standardised(fit.data.training.x)) + fit.offset
    fitted = Fitted(observed, eta, observed.rows - posterior.total_edf)
    return outcome.iterate.family.cautions(fitted.with_weight(), robust)


def _of_directions(sample: Sample, space: Space, posterior: Posterior) -> list[str]:
    terms = posterior.predictor.terms
    if space.columns.size < 2 or not terms:
        return []
    directions = np.array([ridge.direction for ridge in terms.values()])
    correlations = np.abs(directions @ space.covariance @ directions.T)
    parallel = np.argwhere(np.triu(correlations, 1) > _PARALLEL) + 1
    reasons = [f"terms {one} and {other} are nearly parallel" for one, other in parallel]

    degrees = [_degree(sample, ridge, posterior.edf[j]) for j, ridge in terms.items()]
    flat, straight, quadratic = (
        [number for number, degree in enumerate(degrees, 1) if degree == wanted]
        for wanted in (0, 1, 2)
    )
    reasons += [f"term {number} is flat" for number in flat]
    if len(quadratic) > 1:
        reasons.append(f"terms {listing(quadratic)} are nearly quadratic, and so can rotate")
    if straight and len(terms) - len(flat) > 1:
        reasons.append(f"term {straight[0]} is nearly straight, and so can absorb others")
    if not reasons:
        return []
    return [
        f"some directions are not identified: {'; '.join(reasons)}. Predictions hold, but do not "
        "interpret those terms' entries. Use partial_dependence or contrast, or try fewer terms."
    ]


def _degree(sample: Sample, ridge: Ridge, edf: float) -> int | None:
    """Return the degree of the polynomial that a curve nearly is, up to 2."""
    if edf < FADED:
        return 0
    shares = sample.tempered_shares
    root = np.sqrt(shares)
    curve = ridge.values(sample.x)
    curve = (curve - curve @ shares[:, None]) * root
    for degree in (1, 2):
        powers = np.vander(ridge.project(sample.x), degree + 1) * root[:, None]
        explained = powers @ np.linalg.lstsq(powers, curve.T)[0]
        if (explained**2).sum() > _POLYNOMIAL * (curve**2).sum():
            return degree
    return None


def _of_knots(fit: GamFit, sample: Sample, outcome: Outcome) -> list[str]:
    terms = outcome.iterate.predictor.terms
    names = {place: name for name, place in contributors(fit).items()}
    found = []
    for place in too_smooth(sample, outcome):
        remedy = "Raise its k, and see whether the results move"
        if place in terms:
            if terms[place].basis.knots.size < MOST_KNOTS:  # More were tried, and did not help.
                continue
            remedy = "Name its columns in index() or s(), with a large k"
        found.append(
            f"the curve of {names[place]} presses on the limit of its basis, so it may be too "
            f"smooth and its band too narrow. {remedy}."
        )
    return found


def _of_infinite_coefficients(
    fit: GamFit, sample: Sample, lines: Lines, outcome: Outcome
) -> list[str]:
    """Such a coefficient takes some rows' weight W to 0, and so loses its own information."""
    iterate = outcome.iterate
    predictor = iterate.predictor
    if iterate.family.has_units or not predictor.of_kind(Slopes):
        return []
    weight = iterate.family.derivatives(sample.observed, iterate.eta)[1] / sample.weights
    least = np.linalg.eigvalsh(weight.T)[:, 0] if len(weight) > 1 else weight[0, 0]
    if least.min() > 1e-3 * np.einsum("aan->n", weight).mean():
        return []

    covariance = expand(sample, iterate).factorised(iterate.precisions).corner.inverse()
    reaches = np.zeros(len(covariance))
    for place, summand in predictor.of_kind(Slopes).items():
        reaches[predictor.spans[place]] = np.tile(
            np.ptp(summand.design(sample.x), axis=1), predictor.k
        )
    if (covariance.diagonal() * reaches**2).max() < _INFINITE:
        return []
    if (mixing := lines.slopes_of_restoring(predictor)) is not None:
        covariance = mixing @ covariance @ mixing.T
    is_infinite = covariance.diagonal() * reaches**2 >= _INFINITE
    places = {name: predictor.spans[place] for name, place in contributors(fit).items()}
    names = [name for name, span in places.items() if is_infinite[span].any()]
    if not names:
        return []
    return [
        f"the rows that {listing(names)} singles out are all 0, or lack a class, so its "
        "coefficient is infinite and its error and test mean nothing. Merge levels, or use (1 | g)."
    ]


def _of_wild_response(fit: GamFit, sample: Sample) -> list[str]:
    family = fit.family
    if not family.has_units or family.is_robust or fit.posterior.predictor.terms:
        return []
    squares = sample.observed.precisions * sample.observed.y[0] ** 2
    if sample.observed.rows < 30 or squares.max() <= 0.8 * sample.observed.counts @ squares:
        return []
    return [
        "one row holds most of the response's variance, and may hide what the others show. Check "
        "that row, or use family='t'."
    ]


def _of_groups(sample: Sample) -> list[str]:
    if sample.groups is None or sample.units >= _FEW_GROUPS:
        return []
    return [
        f"there are only {sample.units:.0f} groups, and the errors rest on how those few differ, "
        "so they are rough. Use finer groups if those are independent, or a random intercept."
    ]


def _of_lone_units(fit: GamFit, sample: Sample, lines: Lines) -> list[str]:
    """A sandwich cannot see the noise of a row or group that some coefficients fit exactly."""
    design = np.vstack([np.ones(sample.size), sample.x[lines.linear]]) * np.sqrt(
        sample.tempered_shares
    )
    units = np.arange(sample.size) if sample.groups is None else sample.groups
    leverages = (design**2).sum(axis=0) / (sample.observed.copies if sample.groups is None else 1)
    are_decided = np.zeros(lines.linear.size, bool)
    for unit in np.flatnonzero(np.bincount(units, leverages) > 1 - 1e-6):
        axes, sizes, _ = np.linalg.svd(design[:, units == unit], full_matrices=False)
        slopes = axes[1:, sizes > 1 - 1e-8].T @ lines.mixing
        are_decided |= (np.abs(slopes) > 1e-6 * np.abs(slopes).max(initial=0)).any(axis=0)
    names = [fit.data.predictors.names[column] for column in lines.linear[are_decided]]
    if not names:
        return []
    return [
        f"one row or group alone decides {listing(names)}, so the robust errors of those "
        "coefficients are too small. Do not report them, or merge levels."
    ]


def _of_serial_correlation(fit: GamFit) -> list[str]:
    """Look at neighbours in the table's own order, unless that is the order of the response."""
    if fit.groups is not None or fit.posterior.predictor.k > 1:
        return []
    fitted = training_fit(fit).with_weight()
    steps = np.diff(fitted.observed.y[-1])
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    if turns < _UNSORTED * steps.size:
        return []
    score = fit.family.derivatives(fitted.observed, fitted.eta)[0][0]
    score = score / (np.abs(score).max() or 1.0)
    products = score[1:] * score[:-1]
    correlation = products.sum() / max(score @ score, 1e-300)
    if correlation < _SERIAL or products.sum() < 4 * np.linalg.norm(products):
        return []
    return [
        f"the residuals of neighbouring rows correlate at {correlation:.2f}, so the rows are not "
        "independent and the intervals are too narrow. If they are in the order of time or place, "
        "pass long blocks of them as groups=; if in clusters, those."
    ]
