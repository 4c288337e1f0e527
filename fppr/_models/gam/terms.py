"""The parameters of the model, its linear predictor, and that predictor's derivatives."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from .basis import SIZE, Basis


class Terms(NamedTuple):
    """``eta = b + sum_j B(a_j @ x) @ c_j``. The same record holds each parameter's precision."""

    directions: Floats  # (m, p)
    coefficients: Floats  # (k, 1 + m * SIZE): b, and then each c_j.

    @property
    def curves(self) -> Floats:
        """A view of the c_j: (k, m, SIZE)."""
        return self.coefficients[:, 1:].reshape(len(self.coefficients), len(self.directions), SIZE)

    @property
    def theta(self) -> Floats:
        return np.concatenate([self.directions.ravel(), self.coefficients.ravel()])

    def like(self, theta: Any) -> Terms:
        """Cut a vector, with an entry for each parameter, into this model's shapes."""
        split = self.directions.size
        return Terms(
            theta[:split].reshape(self.directions.shape),
            theta[split:].reshape(self.coefficients.shape),
        )

    def positions(self) -> Any:
        """Return where each parameter stands in `theta`."""
        return self.like(np.arange(self.directions.size + self.coefficients.size))

    def chosen(self, terms: Any) -> Terms:
        curves = self.curves[:, terms].reshape(len(self.coefficients), -1)
        return Terms(self.directions[terms], np.hstack([self.coefficients[:, :1], curves]))

    def with_term(self, direction: Floats, coefficient: float) -> Terms:
        curve = np.full((len(self.coefficients), SIZE), coefficient)
        return Terms(np.vstack([self.directions, direction]), np.hstack([self.coefficients, curve]))

    def predictor(self, basis: Basis, u: Floats) -> Floats:
        return self.coefficients[:, :1] + basis.curves(u, self.curves).sum(axis=0)


class Jacobian(NamedTuple):
    """The derivatives of eta at some rows, in the factors that they are products of."""

    x: Floats  # (p, n)
    slopes: Floats  # (m, k, n). By a_j, eta has the derivative f_j'(u_j) x.
    design: Floats  # (1 + m * SIZE, n). By its own coefficients, each row of eta has 1 and B(u_j).

    @classmethod
    def at(cls, basis: Basis, terms: Terms, x: Floats, u: Floats) -> Jacobian:
        design = np.concatenate([np.ones((1, x.shape[1])), *basis.values(u)])
        return cls(x, basis.slopes(u, terms.curves), design)

    def by_directions(self, slopes: Floats) -> Floats:
        """Multiply slopes, (m, n), by x: (m * p, n)."""
        return (slopes[:, None] * self.x).reshape(-1, self.x.shape[1])

    def times(self, factors: Floats) -> Floats:
        """Return, (parameters, n), the derivative of ``(factors * eta).sum(axis=0)``."""
        by_coefficients = (factors[:, None] * self.design).reshape(-1, self.x.shape[1])
        return np.vstack([self.by_directions((self.slopes * factors).sum(axis=1)), by_coefficients])

    def add_products(self, score: Floats, weight: Floats, gradient: Floats, gram: Floats) -> None:
        """Add J'score to `gradient`, and the upper blocks of J'WJ to `gram`, for W (k, k, n).

        J is never formed: with k rows of eta, all but a k-th of its columns for c are zero.
        """
        split, width = len(self.slopes) * len(self.x), len(self.design)
        own = [slice(split + a * width, split + (a + 1) * width) for a in range(len(score))]
        gradient[:split] += ((self.slopes * score).sum(axis=1) @ self.x.T).ravel()
        gradient[split:] += (score @ self.design.T).ravel()
        for a, row in enumerate(weight):
            weighted = self.by_directions((self.slopes * row).sum(axis=1))
            gram[:split, :split] += weighted @ self.by_directions(self.slopes[:, a]).T
            gram[:split, own[a]] += weighted @ self.design.T
            for b in range(a, len(score)):
                gram[own[a], own[b]] += (self.design * row[b]) @ self.design.T


BLOCK_ROWS = 500  # So that a block's derivatives stay in the processor's cache.
LONG_BLOCK = 5000  # For passes that hold only a few numbers for each row.


def blocks(n: int, rows: int = BLOCK_ROWS) -> list[slice]:
    return [slice(first, first + rows) for first in range(0, n, rows)]
