"""A quantity's variance by a fit's own covariance, and the degrees of freedom that go with it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..._base.arrays import Floats
from ..fit.hessian import Cholesky
from ..records import GamFit, Posterior
from ..terms.random import RandomIntercept
from .quantities import Quantity

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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


def own_variance(posterior: Posterior, quantity: Quantity) -> tuple[Floats, Floats | float]:
    """Return the variances, and the degrees of freedom that any random intercepts leave them."""
    variances = []
    df = []
    for dense, levels, by_sd in quantity.gradients(posterior.predictor):
        dense = conditioned(posterior, dense)
        if levels is not None:
            dense = dense - _by_row(levels @ posterior.loadings, dense)
        of_dense = np.maximum((posterior.covariance @ dense * dense).sum(axis=1), 0)
        of_sds = _of_sds(posterior, dense, by_sd)
        variances.append(np.maximum(of_dense + of_sds, 0) + _of_levels(posterior, dense, levels, 1))
        if posterior.components:
            df.append(_satterthwaite(posterior, dense, levels))
    variance = np.hstack(variances) * (math.nan if posterior.is_saturated else 1)
    return variance, np.hstack(df) if df else math.inf


def _of_sds(posterior: Posterior, dense: Floats, by_sd: Floats | None) -> Floats | float:
    """Return what it adds that the random intercepts' standard deviations are estimates."""
    components = posterior.components
    if by_sd is None or components is None:
        return 0.0
    assert components.sd_variances is not None and components.sd_covariances is not None
    with_dense = components.sd_covariances @ dense
    return (by_sd * (components.sd_variances[:, None] * by_sd + 2 * with_dense)).sum(axis=1)


def _by_row(flat: Floats, like: Floats) -> Floats:
    c, parameters, n = like.shape
    return flat.reshape(c, n, parameters).swapaxes(1, 2)


def _of_levels(posterior: Posterior, dense: Floats, levels: csr_array | None, power: int) -> Floats:
    shape = (len(dense), dense.shape[2])
    if levels is None or posterior.level_variances is None:
        return np.zeros(shape)
    return (levels.power(2) @ posterior.level_variances**power).reshape(shape)


def _satterthwaite(posterior: Posterior, dense: Floats, levels: csr_array | None) -> Floats:
    """Return Satterthwaite's degrees of freedom.

    A variance has a share from each random intercept, and the rest is phi's.
    """
    assert posterior.components is not None
    covariance, uncertainty, *_ = posterior.components
    moves = covariance @ dense
    total = (moves * dense).sum(axis=1) + _of_levels(posterior, dense, levels, 1)
    shares = [(metric @ moves * moves).sum(axis=1) for metric in _random_metrics(posterior)]
    absorbed = posterior.predictor.absorbed
    if absorbed and levels is not None:
        assert posterior.loadings is not None and posterior.level_variances is not None
        scaled_loadings = posterior.level_variances[:, None] * posterior.loadings
        cross = _by_row(levels @ scaled_loadings, dense)
        of_levels = _of_levels(posterior, dense, levels, 2) - 2 * (cross * moves).sum(axis=1)
        shares[-1] += of_levels / absorbed.sd**2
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
