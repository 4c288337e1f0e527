"""Solves with a positive definite matrix whose rows differ in scale by many orders."""

from __future__ import annotations

import numpy as np
import scipy

from ..._base.arrays import Floats


class Cholesky:
    def __init__(self, matrix: Floats) -> None:
        for jitter in (0.0, 1e-12, 1e-9, 1e-6, 1e-3):  # Rounding can hide a small eigenvalue.
            raised = matrix + np.diag(jitter * matrix.diagonal()) if jitter else matrix
            self._factor, failed = scipy.linalg.lapack.dpotrf(raised.T, lower=True)
            if not failed and np.isfinite(self._factor.diagonal()).all():
                return
        raise ValueError("the fit overflows: rescale y, the weights or the offset")

    def solve(self, right: Floats) -> Floats:
        return scipy.linalg.lapack.dpotrs(self._factor, right, lower=True)[0]

    def inverse(self) -> Floats:
        root = self._inverse_factor()
        return root.T @ root

    def inverse_diagonal(self) -> Floats:
        root = self._inverse_factor()
        return np.einsum("ij,ij->j", root, root)

    def log_determinant(self) -> float:
        return 2 * float(np.log(self._factor.diagonal()).sum())

    def _inverse_factor(self) -> Floats:
        return scipy.linalg.lapack.dtrtri(self._factor, lower=True)[0]
