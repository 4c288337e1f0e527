"""What smooths and ridge terms share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np

from ..._base.arrays import Floats
from ..._storage.checks import require_finite, require_that
from ..tuning import TUNING
from .basis import Basis
from .penalty import UNPENALISED
from .term import Term


class SplineTerm(Term):
    """A spline of one number for each row, u: ``coefficients @ B(u)``."""

    basis: Basis
    name: str | None  # The pursuit's terms have none.
    free_shapes: int  # So many columns at the start of the penalised space have lost their penalty.

    @property
    @abstractmethod
    def wiggly_columns(self) -> slice:
        """Those of the basis that the penalty on curvature covers."""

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

    def loosened(self, most: float, count: int | None = None) -> Self:
        """Cap the smoothing parameters of the wiggly columns, or of so many of the first."""
        smoothing = self.smoothing.copy()
        of_curve = smoothing[-self.coefficients.size :].reshape(self.coefficients.shape)
        capped = of_curve[:, self.wiggly_columns][:, :count]
        np.minimum(capped, most, out=capped)
        return replace(self, smoothing=smoothing)

    def with_free_shapes(self, shapes: Floats) -> Self:
        """Return the same curve, in a basis that has these shapes first and without a penalty.

        `shapes` are coefficients, (count, size). Rotating the penalised space changes no penalty.
        """
        wiggly = self.wiggly_columns
        rotation = np.linalg.svd(shapes[:, wiggly])[2].T
        table = self.basis.table.copy()
        table[:, :, wiggly] = table[:, :, wiggly] @ rotation
        coefficients = self.coefficients.copy()
        coefficients[:, wiggly] = coefficients[:, wiggly] @ rotation
        count = min(len(shapes), len(rotation), TUNING.most_free_shapes)
        freed = self.loosened(UNPENALISED, count)
        basis = Basis(self.basis.knots, table)
        return replace(freed, coefficients=coefficients, basis=basis, free_shapes=count)  # type: ignore[call-arg]

    def collapsed(self) -> Self:
        curves = self.basis.combined(self.coefficients)
        return replace(self, coefficients=np.eye(curves.size), basis=curves)  # type: ignore[call-arg]

    def check(self, nlp: int, p: int) -> None:
        knots = self.basis.knots.size
        size = self.basis.size
        require_that(knots > 0, "a curve has no knots")
        require_finite(self.basis, knots=(knots,), table=(knots + 1, 4, size))
        require_finite(self, coefficients=(nlp, size))
