"""The fitted model with the normal approximation to its posterior, and what follows from that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._numerics.pieces import piece_moments
from ..._numerics.scaling import Scaling
from .basis import SIZE, Basis, mirrored, standard_basis, value_products
from .cholesky import Cholesky
from .sample import Sample, Units
from .step import State, expand, freedoms, residual_degrees, total_freedom
from .terms import LONG_BLOCK, Jacobian, Terms, blocks

_MARGIN = 0.1  # A curve is level from this share of its range beyond the training projections.


class Posterior(NamedTuple):
    """In y's units, for standardised x. Terms fall in importance."""

    terms: Terms
    covariance: Floats  # Of `terms.theta`.
    basis: Basis
    scaling: Scaling
    ranges: Floats  # (m, 2): of the training projections.
    centres: Floats  # (m, SIZE): the mean of B over the training rows.
    edf: Floats  # Of each curve.
    total_edf: float
    scale: float
    degrees: float  # Of freedom, left for the residuals.

    def project(self, x: Floats) -> Floats:
        """Return u, (m, n), from rows of raw x."""
        with np.errstate(all="ignore"):
            return self.terms.directions @ self.scaling.apply(x).T

    def clamped(self, u: Floats, terms: Any = slice(None)) -> Floats:
        low, high = self.ranges[terms].T[:, :, None]
        return np.clip(u, low - _MARGIN * (high - low), high + _MARGIN * (high - low))

    def predictor(self, x: Floats) -> Floats:
        """Return eta, (k, n), without any offset. It is NaN where a row has a missing value."""
        parts = [
            self.terms.predictor(self.basis, self.clamped(self.project(x[rows])))
            for rows in blocks(max(len(x), 1), LONG_BLOCK)
        ]
        return np.where(np.isfinite(x).all(axis=1), np.hstack(parts), np.nan)

    def jacobians(self, x: Floats) -> Iterator[tuple[slice, Jacobian]]:
        for rows in blocks(len(x)):
            u = self.clamped(self.project(x[rows]))
            yield rows, Jacobian.at(self.basis, self.terms, self.scaling.apply(x[rows]).T, u)

    def predictor_covariance(self, x: Floats) -> Floats:
        """Return J V J' for each row: (k, k, n)."""
        k = len(self.terms.coefficients)
        covariance = np.empty((k, k, len(x)))
        for rows, jacobian in self.jacobians(x):
            slopes = np.array([jacobian.times(unit[:, None]) for unit in np.eye(k)])
            covariance[:, :, rows] = np.einsum("adi,bdi->abi", self.covariance @ slopes, slopes)
        return covariance

    def curve(self, j: int, u: Floats, combinations: Floats) -> tuple[Floats, Floats]:
        """Return term j less its training mean, and the standard error of that.

        Each has a row for each combination of the k rows of eta.
        """
        design = self.basis.values(self.clamped(u[None], [j]))[0] - self.centres[j, :, None]
        k, own = combinations.shape[1], self.terms.positions().curves[:, j].ravel()
        block = self.covariance[np.ix_(own, own)].reshape(k, SIZE, k, SIZE)
        combined = np.einsum("ca,asbt,cb->cst", combinations, block, combinations)
        variances = (combined @ design * design).sum(axis=1)
        return combinations @ self.terms.curves[:, j] @ design, np.sqrt(np.maximum(variances, 0))

    @property
    def constant(self) -> Floats:
        """What eta is, (k,), apart from the centred curves."""
        return self.terms.coefficients[:, 0] + (self.terms.curves * self.centres).sum(axis=(1, 2))

    @property
    def direction_errors(self) -> Floats:
        return np.sqrt(self.terms.like(self.covariance.diagonal()).directions)


def infer(sample: Sample, state: State, scaling: Scaling) -> Posterior:
    """Put the terms in order, and take the covariance as the inverse of H."""
    state = _in_order(sample, state)
    weight = sample.family.information(sample.y, state.eta, sample.weights, state.scale)
    factor = Cholesky(expand(sample, state).hessian)
    gamma = freedoms(state, factor.inverse_diagonal())
    if weight is not None:
        factor = Cholesky(expand(sample._replace(row_weight=weight), state).hessian)
    u = state.terms.directions @ sample.x
    return Posterior(
        terms=state.terms,
        covariance=factor.inverse(),
        basis=standard_basis(),
        scaling=scaling,
        ranges=np.column_stack([u.min(axis=1), u.max(axis=1)]),
        centres=basis_moments(sample, state.terms)[0],
        edf=gamma.curves.sum(axis=(0, 2)),
        total_edf=total_freedom(gamma),
        scale=state.scale,
        degrees=residual_degrees(sample, gamma),
    )


def basis_moments(sample: Sample, terms: Terms) -> tuple[Floats, Floats]:
    """Return each term's mean of B over the rows, and its covariance."""
    basis, shares = standard_basis(), sample.weights / sample.weights.sum()
    moments = piece_moments(basis.knots, terms.directions @ sample.x, shares[None])[:, 0]
    means = np.tensordot(moments[..., :4], basis.table)
    return means, np.tensordot(moments, value_products()) - means[:, :, None] * means[:, None]


def _in_order(sample: Sample, state: State) -> State:
    """Sort the terms by the variance of their curves, and make each largest entry positive."""
    curves = state.terms.curves
    sizes = np.einsum("kjs,jst,kjt->j", curves, basis_moments(sample, state.terms)[1], curves)
    order = np.argsort(-sizes, kind="stable")
    terms = state.terms.chosen(order)
    for j, direction in enumerate(terms.directions):
        if direction[np.argmax(np.abs(direction) > 0.999 * np.abs(direction).max())] < 0:
            terms.directions[j], terms.curves[:, j] = -direction, mirrored(terms.curves[:, j])
    return state._replace(terms=terms, precisions=state.precisions.chosen(order))


def in_original_units(found: Posterior, units: Units) -> Posterior:
    """Undo the standardising of y, and give constant columns an entry of 0."""
    _, varies, centre, spread = units
    directions = np.zeros((len(found.edf), varies.size))
    directions[:, varies] = found.terms.directions
    terms = Terms(directions, found.terms.coefficients * spread)
    terms.coefficients[:, 0] += centre
    fitted = Terms(np.broadcast_to(varies, directions.shape), terms.coefficients * 0 + spread).theta
    factors, covariance = fitted[fitted != 0], np.zeros((fitted.size, fitted.size))
    covariance[np.ix_(fitted != 0, fitted != 0)] = found.covariance * factors * factors[:, None]
    return found._replace(terms=terms, covariance=covariance, scale=found.scale * spread**2)
