"""The standard error of any function of a fit. Nothing here knows which table or figure asks."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..._base.arguments import check_level
from ..._base.arrays import Floats
from ..fit.hessian import Cholesky
from ..records import GamFit, HalfSample, Posterior
from ..terms.random import RandomIntercept
from .quantities import Quantity

if TYPE_CHECKING:
    from scipy.sparse import csr_array


MIN_P_VALUE = sys.float_info.min  # No p-value is 0.


class Estimate(NamedTuple):
    value: Floats
    se: Floats
    df: Floats | float  # For Student's t.
    own_se: Floats  # By the fit's own covariance, without the halves.

    def margins(self, level: float) -> Floats:
        """Return the distances to the lower and the upper bound: (2, ...)."""
        margin = scipy.special.stdtrit(self.df, 0.5 + check_level(level) / 2) * self.se
        return np.array([-margin, margin])

    def bounds(self, level: float) -> Floats:
        return self.value + self.margins(level)

    @property
    def p_values(self) -> Floats:
        """Two-sided, against 0."""
        with np.errstate(all="ignore"):
            ratios = np.where(self.value == 0, 0 * self.se, np.abs(self.value) / self.se)
        return np.maximum(2 * scipy.special.stdtr(self.df, -ratios), MIN_P_VALUE)


def interval_table(found: Estimate, bounds: Floats, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each number. The error of an exponential is by the delta method."""
    value = found.value
    se = found.se
    if exponentiate:
        with np.errstate(over="ignore"):
            value = np.exp(value)
            bounds = np.exp(bounds)
            se = se * value
    columns = {"estimate": value, "se": se, "lower": bounds[0], "upper": bounds[1]}
    columns["p_value"] = found.p_values
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def within_sign(bounds: Floats, signs: Floats | int) -> Floats:
    """End intervals at 0, where a constraint allows nothing beyond it."""
    return np.where(bounds * signs < 0, 0.0, bounds)


def estimate(fit: GamFit, quantity: Quantity) -> Estimate:
    """The variance is the fit's own, or the halves' mean squared distance if that is larger."""
    posterior = fit.posterior
    with np.errstate(all="ignore"):  # Rows with a missing value give NaN.
        value = quantity.value(posterior.predictor)
        own, of_components = _own_variance(posterior, quantity)
        variance = own
        if fit.half_samples:
            halves = fit.half_samples.halves
            squares = sum((_in_half(quantity, half, posterior) - value) ** 2 for half in halves)
            variance = np.maximum(own, squares / len(halves))
    df = np.minimum(error_df(fit), of_components)
    return Estimate(value, np.sqrt(variance), df, np.sqrt(own))


def estimate_effect(fit: GamFit, quantity: Quantity) -> Estimate:
    """Also allow for shrinkage: by the error of the fit with free slopes, and the way to it."""
    found = estimate(fit, quantity)
    if fit.unshrunk is None:
        return found
    return _at_least(found, np.hypot(*_error_and_distance(fit.unshrunk, quantity, found.value)))


def estimate_adjusted(fit: GamFit, quantity: Quantity) -> Estimate:
    """For an effect that the ridges adjust, also allow for what smoothing took from them."""
    found = estimate(fit, quantity)
    if fit.undersmoothed is None:
        return found
    return _at_least(found, adjusted_error(fit.undersmoothed, quantity, found.value))


def adjusted_error(undersmoothed: Posterior, quantity: Quantity, value: Floats) -> Floats:
    """Return an error whose 95% interval also holds that of the undersmoothed fit."""
    error, distance = _error_and_distance(undersmoothed, quantity, value)
    return np.maximum(np.hypot(error, distance), error + distance / scipy.special.ndtri(0.975))


def _error_and_distance(
    freer: Posterior, quantity: Quantity, value: Floats
) -> tuple[Floats, Floats]:
    with np.errstate(all="ignore"):
        error = np.sqrt(_own_variance(freer, quantity)[0])
        return error, np.abs(quantity.value(freer.predictor) - value)


def _at_least(found: Estimate, error: Floats) -> Estimate:
    return found._replace(se=np.where(error > found.se, error, found.se))


def estimate_mean(fit: GamFit, quantity: Quantity) -> Estimate:
    """The bands of a fit with terms cover as they are. Without any, the penalty took the slopes."""
    has_found_none = not fit.posterior.predictor.pursuit and fit.options.nterms != 0
    return (estimate_effect if has_found_none else estimate)(fit, quantity)


def error_df(fit: GamFit) -> float:
    """Return the fewest degrees of freedom that the scale, the groups or the halves have."""
    posterior = fit.posterior
    of_scale = posterior.residual_df if fit.family.has_scale else math.inf
    of_groups = posterior.groups - 1 if posterior.groups else math.inf
    of_halves = len(fit.half_samples.halves) if fit.half_samples else math.inf
    return min(of_scale, of_groups, of_halves)


def own_covariance(posterior: Posterior, slopes: Floats) -> Floats:
    """Return that of some functions of the dense parameters, with slopes (parameters, n)."""
    slopes = conditioned(posterior, slopes)
    return slopes.T @ posterior.covariance @ slopes


def conditioned(posterior: Posterior, slopes: Floats) -> Floats:
    """Turn derivatives by the predictor's parameters into those by the covariance's."""
    matrix = posterior.reparameterisation
    return slopes if matrix is None else matrix.T @ slopes


def joint_df(fit: GamFit, slopes: Floats) -> float:
    """Return the denominator's degrees of freedom for an F test, after Fai and Cornelius (1996).

    Their directions are those that separate the random intercepts' share from the rest, so that the
    coding of factors changes nothing.
    """
    posterior = fit.posterior
    if posterior.components is None:
        return error_df(fit)
    dense = conditioned(posterior, slopes)
    moves = posterior.components.covariance @ dense
    of_randoms = sum(moves.T @ metric @ moves for metric in _random_metrics(posterior))
    whitening = Cholesky.of(dense.T @ moves).inverse_root()
    axes = whitening.T @ np.linalg.eigh(whitening @ of_randoms @ whitening.T)[1]
    each = _satterthwaite(posterior, (dense @ axes)[None], None)[0]
    joint = each.min() if each.min() <= 2 else 2 + 1 / np.mean(1 / (each - 2))
    return min(float(joint), error_df(fit))


def _own_variance(posterior: Posterior, quantity: Quantity) -> tuple[Floats, Floats | float]:
    """Return the variances, and the degrees of freedom that any random intercepts leave them."""
    variances = []
    df = []
    for dense, levels in quantity.gradients(posterior.predictor):
        dense = conditioned(posterior, dense)
        if levels is not None:
            dense = dense - _by_row(levels @ posterior.loadings, dense)
        of_dense = np.maximum((posterior.covariance @ dense * dense).sum(axis=1), 0)
        variances.append(of_dense + _of_levels(posterior, dense, levels, 1))
        if posterior.components:
            df.append(_satterthwaite(posterior, dense, levels))
    variance = np.hstack(variances) * (math.nan if posterior.is_saturated else 1)
    return variance, np.hstack(df) if df else math.inf


def _by_row(flat: Floats, like: Floats) -> Floats:
    c, parameters, n = like.shape
    return flat.reshape(c, n, parameters).swapaxes(1, 2)


def _of_levels(posterior: Posterior, dense: Floats, levels: csr_array | None, power: int) -> Floats:
    shape = (len(dense), dense.shape[2])
    if levels is None or posterior.level_variances is None:
        return np.zeros(shape)
    return (levels.power(2) @ posterior.level_variances**power).reshape(shape)


def _satterthwaite(posterior: Posterior, dense: Floats, levels: csr_array | None) -> Floats:
    """A variance has a share from each random intercept, and the rest is phi's."""
    assert posterior.components is not None
    covariance, uncertainty, _ = posterior.components
    moves = covariance @ dense
    total = (moves * dense).sum(axis=1) + _of_levels(posterior, dense, levels, 1)
    shares = [(metric @ moves * moves).sum(axis=1) for metric in _random_metrics(posterior)]
    absorbed = posterior.predictor.absorbed
    if absorbed and levels is not None:
        assert posterior.loadings is not None and posterior.level_variances is not None
        scaled_loadings = posterior.level_variances[:, None] * posterior.loadings
        cross = _by_row(levels @ scaled_loadings, dense)
        own = _of_levels(posterior, dense, levels, 2) - 2 * (cross * moves).sum(axis=1)
        shares[-1] += own / absorbed.sd**2
    relative = np.array([*shares, total - sum(shares)]) / np.maximum(total, 1e-300)
    relative_variance = np.einsum("acn,ab,bcn->cn", relative, uncertainty, relative)
    return np.fmax(2 / np.fmax(relative_variance, 1e-12), 1)


def _random_metrics(posterior: Posterior) -> Iterator[Floats]:
    """Yield matrices whose quadratic forms in a move of beta give each prior's penalty for it."""
    predictor = posterior.predictor
    for place, random in predictor.of_kind(RandomIntercept).items():
        if posterior.loadings is not None and random.is_absorbed:
            metric = posterior.loadings.T @ posterior.loadings
        else:
            is_own = np.zeros(predictor.dense_size)
            is_own[predictor.spans[place]] = 1
            metric = np.diag(is_own)
        yield metric / random.sd**2


def _in_half(quantity: Quantity, half: HalfSample, posterior: Posterior) -> Floats:
    is_by_place = quantity.is_of_one_term
    return quantity.value(half.aligned(posterior.predictor) if is_by_place else half.predictor)
