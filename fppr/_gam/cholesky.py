"""Solves with a positive definite matrix whose rows differ in scale by many orders."""

from __future__ import annotations

import math

import numpy as np
import scipy

from .._base.arrays import Floats


def triangle_of(columns: Floats) -> Floats:
    """Return R of their QR. It is Cholesky's factor of their products, with twice the digits."""
    return np.asarray(np.linalg.qr(columns, mode="r"))


class Overflow(ValueError):
    """A matrix that should be positive definite is not, even with room for rounding."""


class Cholesky:
    def __init__(self, matrix: Floats, sizes: Floats | None = None) -> None:
        """`sizes` are those of the diagonal before anything was subtracted from it."""
        sizes = matrix.diagonal() if sizes is None else sizes
        for jitter in (0.0, 1e-12, 1e-9, 1e-6, 1e-3):  # Rounding can hide a small eigenvalue.
            raised = matrix + np.diag(jitter * sizes) if jitter else matrix
            self.lower, failed = scipy.linalg.lapack.dpotrf(raised.T, lower=True)
            if not failed and math.isfinite(self.lower.trace()):
                return
        raise Overflow("the fit overflows: rescale y, the weights or the offset")

    @property
    def corner(self) -> Cholesky:
        """See `BorderedCholesky`. Here there is no border."""
        return self

    def solve(self, right: Floats) -> Floats:
        return scipy.linalg.lapack.dpotrs(self.lower, right, lower=True)[0]

    def inverse_root(self) -> Floats:
        """Return R, where R'R is the inverse."""
        return scipy.linalg.lapack.dtrtri(self.lower, lower=True)[0]

    def inverse(self) -> Floats:
        root = self.inverse_root()
        return root.T @ root

    def inverse_diagonal(self) -> Floats:
        root = self.inverse_root()
        return np.einsum("ij,ij->j", root, root)

    def log_determinant(self) -> float:
        return 2 * float(np.log(self.lower.diagonal()).sum())


class BorderedCholesky:
    """The same for a matrix whose last rows, the levels of a factor, do not touch one another.

    Given the other parameters, theta, the levels are independent, with means that fall by
    ``loadings @ theta``. So only the matrix of the others is ever dense.
    """

    def __init__(self, corner: Floats, border: Floats, diagonal: Floats) -> None:
        self.diagonal = diagonal
        self.loadings = border / diagonal[:, None]  # (levels, others)
        self.corner = Cholesky(corner - border.T @ self.loadings, corner.diagonal())

    def solve(self, right: Floats) -> Floats:
        of_others, of_levels = np.split(right, [self.loadings.shape[1]])
        others = self.corner.solve(of_others - of_levels @ self.loadings)
        return np.concatenate([others, of_levels / self.diagonal - self.loadings @ others])

    def inverse_diagonal(self) -> Floats:
        root = self.corner.inverse_root()
        inherited = ((self.loadings @ root.T) ** 2).sum(axis=1)
        return np.concatenate([(root**2).sum(axis=0), 1 / self.diagonal + inherited])

    def log_determinant(self) -> float:
        return self.corner.log_determinant() + float(np.log(self.diagonal).sum())
