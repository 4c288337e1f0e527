"""A ridge term: a spline along a direction that is fitted with it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._display.panels import Panel
from ..._numerics.blurring import rounded_outwards
from ..._results.with_terms import term_names
from ..._storage.checks import require_finite, require_positions
from ..._storage.records import register
from ..data.formula_terms import FormulaTerms
from ..data.sample import Sample
from ..tuning import TUNING
from .basis import Basis
from .forms import SplineForm
from .jacobian import TermDerivatives
from .penalty import MAX_SMOOTHING, MIN_SMOOTHING, SEPARATE, SPARSE, UNPENALISED, PenaltyGroup
from .reporting import Report, SummaryTable, TableOrder
from .ridge_reports import direction_table, ridge_panels
from .space import NO_SPACE, Space
from .spline_term import SplineTerm
from .splines import coarse_basis, ridge_basis
from .term import Term

_UNBOUNDED = np.array([-math.inf, math.inf])


@dataclass(frozen=True, eq=False)
class Ridge(SplineTerm):
    """``coefficients @ B(direction @ x[columns])``, where the projection has variance 1.

    B has the null space, which is a line; the penalised space; and then any ramps. Each of the
    three has a smoothing parameter, and so has each index coefficient: each entry of `direction`.
    """

    columns: Positions
    direction: Floats
    basis: Basis
    extent: Floats  # The least and the greatest training projection, rounded outwards.
    centres: Floats  # The mean of B over the training rows.
    name: str | None = None
    margin: float = TUNING.extrapolation_margin  # Stored, so tuning moves no saved model.
    _: KW_ONLY
    space: Space = NO_SPACE
    k: int = 0  # The number of knots, without those of ramps.
    is_optional: bool = False  # Whether it leaves the model if its curve becomes flat.
    is_sparse: bool = False  # Whether small index coefficients are shrunk harder, if most are.
    has_extra_penalty: bool = True  # Whether a steep curve pays for an uncertain direction.
    has_free_null_space: bool = False
    free_shapes: int = 0

    order = 5
    n_constraints = 1  # The direction's length is fixed.
    has_even_knots: ClassVar[bool] = False

    @classmethod
    def blank(cls, space: Space, k: int, nlp: int) -> Self:
        """Return a term that has yet to be started."""
        basis = coarse_basis()
        zeros = np.zeros((nlp, basis.size))
        direction = np.zeros(space.columns.size)
        return cls(zeros, space.columns, direction, basis, _UNBOUNDED, zeros[0], space=space, k=k)

    def started(self, x: Floats, direction: Floats, variance: float) -> Self:
        """Return a flat curve along a direction. It may grow to about this variance."""
        basis = ridge_basis(direction @ self.inputs(x), self.k, self.has_even_knots).basis
        zeros = np.zeros((self.nlp, basis.size))
        of_direction = np.full(direction.size, direction.size / (direction @ direction))
        of_curve = np.full(zeros.size, min(1 / variance, MAX_SMOOTHING))
        return replace(
            self,
            coefficients=zeros,
            direction=direction,
            basis=basis,
            centres=zeros[0],
            smoothing=np.concatenate([of_direction, of_curve]),
        )

    # Parameters

    @property
    def beta(self) -> Floats:
        return np.concatenate([self.direction, self.coefficients.ravel()])

    @property
    def size(self) -> int:
        return self.direction.size + self.coefficients.size

    def with_beta(self, beta: Floats, smoothing: Floats | None = None) -> Self:
        p = self.direction.size
        smoothing = self.smoothing if smoothing is None else smoothing
        coefficients = beta[p:].reshape(self.coefficients.shape)
        return replace(self, direction=beta[:p], coefficients=coefficients, smoothing=smoothing)

    # Basis and derivatives

    @property
    def has_ramps(self) -> bool:
        return self.basis.size >= self.k

    def inputs(self, x: Floats) -> Floats:
        return x if self.columns.size == len(x) else x[self.columns]

    def project(self, x: Floats) -> Floats:
        return self.direction @ self.inputs(x)

    def within_range(self, u: Floats) -> Floats:
        low, high = self.extent.tolist()
        if high == math.inf:  # It is still being fitted.
            return u
        margin = self.margin * (high - low)
        return np.minimum(np.maximum(u, low - margin), high + margin)

    def centred_basis(self, u: Floats) -> Floats:
        return super().centred_basis(u) - self.centres[:, None]

    def form(self) -> SplineForm:
        covariance = self.space.covariance
        return SplineForm(self.basis, self.columns, False, covariance, self.has_extra_penalty)

    def derivatives(self, x: Floats) -> TermDerivatives:
        inputs = self.inputs(x)
        u = self.within_range(self.direction @ inputs)
        slopes = self.basis.combined(self.coefficients).derivative().values(u)
        return TermDerivatives(self.basis.values(u), inputs, slopes)

    def mirrored(self) -> Self:
        """Return the same function, along the opposite direction."""
        basis = self.basis.mirrored()
        return replace(self, direction=-self.direction, basis=basis, extent=-self.extent[::-1])

    def with_new_knots(self, x: Floats, k: int) -> tuple[Self, Floats]:
        """Carry the curve over to knots that suit its projections.

        Also return a constant, (nlp,). No basis has one, so the intercept must take it.
        """
        basis, ramps, anchors = ridge_basis(self.project(x), k, self.has_even_knots)
        values = self.basis.combined(self.coefficients).values(anchors)
        design = np.ones((anchors.size, 1 + basis.size))
        design[:, 1:] = basis.values(anchors).T
        solved = np.linalg.solve(design, values.T)
        curve = np.array(solved[1:].T, np.float64, order="C")

        p = self.direction.size
        of_curve = np.empty(curve.shape)
        # New knots move a little of the curve from one space to the other.
        of_curve[:, 0] = min(self.smoothing[p], _tightest_smoothing(curve[:, 0]))
        of_curve[:, 1:] = min(self.smoothing[p + 1], _tightest_smoothing(curve[:, 1:]))
        if ramps:
            rises = curve[:, -ramps:]
            of_curve[:, -ramps:] = max(1 / (1 + np.mean(rises**2)), MIN_SMOOTHING)
        smoothing = np.concatenate([self.smoothing[:p], of_curve.ravel()])
        centres = np.zeros(basis.size)
        moved = replace(
            self, coefficients=curve, basis=basis, centres=centres, smoothing=smoothing, k=k
        )
        return moved, solved[0]

    # Penalty

    @property
    def null_space(self) -> Positions:
        """Where its coefficients stand in beta."""
        return self._curve_parameters[:, 0]

    @property
    def wiggly_columns(self) -> slice:
        return slice(1 + self.free_shapes, self.k - 1)

    @property
    def _curve_parameters(self) -> Positions:
        return np.arange(self.direction.size, self.size).reshape(self.coefficients.shape)

    def with_free_null_space(self) -> Self:
        smoothing = self.smoothing.copy()
        smoothing[self.null_space] = UNPENALISED
        return replace(self, smoothing=smoothing, has_free_null_space=True)

    def penalty_groups(self) -> list[PenaltyGroup]:
        curve = self._curve_parameters
        groups = [*self._direction_groups(), PenaltyGroup(curve[:, self.wiggly_columns])]
        if not self.has_free_null_space:
            groups.append(PenaltyGroup(curve[:, 0]))
        if self.has_ramps:
            groups.append(PenaltyGroup(curve[:, self.k - 1 :]))
        return groups

    def _direction_groups(self) -> list[PenaltyGroup]:
        rule = SPARSE if self.is_sparse else SEPARATE
        return [PenaltyGroup(np.arange(self.direction.size), rule)]

    def has_vanished(self, edf: Floats) -> bool:
        return self.is_optional and self.coefficient_edf(edf) < TUNING.vanished_edf

    def reference_df(self, edf: float) -> float:
        df = max(edf, self.nlp)
        for_choices = 2 * min(df - self.nlp, 1)  # Of a bend's smoothing, and of where it lies.
        return df + for_choices + self.direction.size - 1

    # After the fit

    def finished(self, fitted: Sample, whole: Sample) -> Self:
        ridge = self._oriented()
        u = ridge.project(fitted.x)
        ridge = replace(ridge, extent=rounded_outwards(np.array([u.min(), u.max()])))
        height = float(np.linalg.norm(np.ptp(ridge.values(fitted.x), axis=1)))
        max_rise = TUNING.max_extrapolated_rise * height
        basis = ridge.basis
        if (low := ridge._levelling_point(-1, max_rise)) is not None:
            basis = basis.mirrored().levelled(-low).mirrored()
        if (high := ridge._levelling_point(1, max_rise)) is not None:
            basis = basis.levelled(high)
        centres = basis.means(ridge.within_range(ridge.project(whole.x)), whole.shares)
        return replace(ridge, basis=basis, centres=centres)

    def _oriented(self) -> Self:
        """Of the directions that fit alike, take the shortest, with its largest entry positive."""
        ridge = replace(self, direction=self.space.identifying @ self.direction)
        return ridge if self.space.orientation(ridge.direction) > 0 else ridge.mirrored()

    def _levelling_point(self, side: int, max_rise: float) -> float | None:
        """Return where the curve has risen so far beyond the training rows, if within its margin.

        `side` is -1 or 1. Where the rows crowd at an edge so do the knots, and the last slope can
        be very steep.
        """
        knots, table = self.basis
        end = 0 if side < 0 else -1
        slope = float(np.linalg.norm(self.coefficients @ table[end, 1]))
        edge = max(side * knots[end], side * self.extent[end])
        margin = side * self.within_range(np.array(side * np.inf)) - edge
        return side * (edge + max_rise / slope) if 0 < max_rise < slope * margin else None

    def collapsed(self) -> Self:
        return replace(super().collapsed(), centres=self.mean)

    @property
    def mean(self) -> Floats:
        return self.coefficients @ self.centres

    def check(self, nlp: int, p: int) -> None:
        super().check(nlp, p)
        require_positions(self.columns, self.direction.shape, p, "columns")
        require_finite(self, direction=(self.columns.size,))
        require_finite(self, extent=(2,), centres=(self.basis.size,))

    # Table and panel

    def shown_columns(self, formula_terms: FormulaTerms) -> list[int]:
        """Return its columns, with the constant ones that its direction lacks."""
        return formula_terms.pursuit

    def label(self, pursuit: Sequence[Term]) -> str:
        return term_names(pursuit.index(self) + 1)[-1]

    def tables(self, report: Report) -> list[SummaryTable]:
        if report.doubt:  # The summary says so. `tidy` still has the direction.
            return []
        return [direction_table(report, TableOrder.PURSUIT, report.label.capitalize())]

    def panels(self, report: Report) -> list[Panel]:
        return ridge_panels(report, self.shown_columns(report.formula_terms))


def _tightest_smoothing(coefficients: Floats) -> float:
    """Return what the update of Fellner and Schall gives if each coefficient has an edf of 1."""
    squares = max(float(np.vdot(coefficients, coefficients)), 1e-100)
    return min(max(coefficients.size / squares, MIN_SMOOTHING), MAX_SMOOTHING)


register("ridge", Ridge)
