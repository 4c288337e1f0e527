"""The Hessian's Cholesky factor, for use outside the step."""

from __future__ import annotations

import numpy as np
import scipy

from ..._base.arrays import Floats
from .compiled.cholesky import decompose, factorise, solve
from .compiled.workspace import HessianFactor, Quadratic

_NO_ROOM = np.empty((0, 0))


def empty_factor(dense: int, levels: int) -> HessianFactor:
    return HessianFactor(
        upper=np.empty((dense, dense)),
        level_diagonal=np.empty(levels),
        loadings=np.empty((levels, dense)),
        square=np.empty((dense, dense)),
        diagonal=np.empty(dense),
        whitened=np.empty((levels, dense)),
    )


class Cholesky:
    """Its matrices are of the dense parameters, with any absorbed levels eliminated."""

    def __init__(self, factor: HessianFactor) -> None:
        self._factor = factor._replace(square=_NO_ROOM, whitened=_NO_ROOM)  # Solving needs none.
        self.upper = factor.upper  # R
        self.loadings = factor.loadings
        self.level_diagonal = factor.level_diagonal

    @classmethod
    def of(cls, matrix: Floats) -> Cholesky:
        factor = empty_factor(len(matrix), 0)
        decompose(np.array(matrix, order="C"), matrix.diagonal().copy(), len(matrix), factor.upper)
        return cls(factor)

    @classmethod
    def of_hessian(cls, quadratic: Quadratic, smoothing: Floats) -> Cholesky:
        levels, dense = quadratic.cross.shape
        if smoothing.shape != (dense + levels,):
            raise ValueError("the smoothing parameters do not fit the quadratic")
        factor = empty_factor(dense, levels)
        factorise(quadratic, smoothing, 0.0, factor)
        return cls(factor)

    def solve(self, vector: Floats) -> Floats:
        """Return H^-1 times a vector with an entry for each parameter and each level."""
        if vector.shape != (sum(self.loadings.shape),):
            raise ValueError("the vector does not fit the matrix")
        solution = np.array(vector, np.float64)
        solve(self._factor, solution)
        return solution

    def inverse_root(self) -> Floats:
        """Return A, where A'A is the inverse."""
        return scipy.linalg.lapack.dtrtri(self.upper.T, lower=True)[0]

    def inverse(self) -> Floats:
        root = self.inverse_root()
        return root.T @ root

    def log_determinant(self) -> float:
        of_levels = np.log(self.level_diagonal).sum()
        return float(2 * np.log(self.upper.diagonal()).sum() + of_levels)
