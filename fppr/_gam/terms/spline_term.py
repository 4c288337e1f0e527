"""What smooths and ridge terms share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from ..._base.arrays import Floats
from ..._storage.checks import require_finite, require_that
from .basis import Basis
from .term import Term


class SplineTerm(Term):
    """A spline of one number for each row, u: ``coefficients @ B(u)``."""

    basis: Basis
    name: str | None  # The pursuit's terms have none.

    @abstractmethod
    def project(self, x: Floats) -> Floats:
        """Return u."""

    @abstractmethod
    def within_range(self, u: Floats) -> Floats:
        """Return the points at which the basis stands for u."""

    @abstractmethod
    def reference_df(self, edf: float) -> float:
        """Return the degrees of freedom of its test: those that it had to fit noise with."""

    def centred_basis(self, u: Floats) -> Floats:
        """Return B(u), less its mean over the training rows."""
        return self.basis.values(self.within_range(u))

    def design(self, x: Floats) -> Floats:
        return self.basis.values(self.within_range(self.project(x)))

    def values(self, x: Floats) -> Floats:
        return self.basis.combined(self.coefficients).values(self.within_range(self.project(x)))

    def collapsed(self) -> Self:
        curves = self.basis.combined(self.coefficients)
        return replace(self, coefficients=np.eye(curves.size), basis=curves)  # type: ignore[call-arg]

    def check(self, nlp: int, p: int) -> None:
        knots = self.basis.knots.size
        size = self.basis.size
        require_that(knots > 0, "a curve has no knots")
        require_finite(self.basis, knots=(knots,), table=(knots + 1, 4, size))
        require_finite(self, coefficients=(nlp, size))
