"""A smooth of one column: s(x)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

import numpy as np

from ..._base.arrays import Floats
from ..._base.warnings import warn
from ..._display.panels import CURVE_POINTS, Panel
from ..._storage.checks import require_that
from ..._storage.records import register
from ..data.formula_terms import NamedTerm
from ..data.sample import Sample
from ..tuning import TUNING
from .basis import Basis
from .forms import SplineForm
from .linear import PlainSlopes
from .penalty import UNPENALISED, PenaltyGroup
from .reporting import Report, SummaryTable
from .spline_term import SplineTerm
from .splines import basis_with_ramps, coarse_basis
from .term import Context, Term

_RAMP_SMOOTHING = 0.01  # It lets an outlying row go its own way, but not to infinity.


@dataclass(frozen=True, eq=False)
class SmoothTerm(SplineTerm, kind="smooth"):
    """A cubic regression spline, with mean 0 over the training rows. Beyond them it is straight.

    Its basis has the null space, which is a line unless it is cyclic; the penalised space; and
    then any ramps.
    """

    column: int
    name: str
    basis: Basis
    is_cyclic: bool
    _: KW_ONLY
    shape: int = 0  # 1 for increasing, -1 for decreasing.
    ramps: int = 0
    free_shapes: int = 0
    k: int = 0
    values_for_knots: Floats = field(default_factory=lambda: np.empty(0))
    may_grow: bool = False  # Whether its k was left to the fit.

    @classmethod
    def from_formula(cls, named: NamedTerm, context: Context) -> Term:
        spec = named.spec
        (column,) = named.columns
        u = context.sample.x[column]
        if context.only_predicts and np.unique(u).size < 4:  # A fold may lack some values.
            return PlainSlopes.at_zero([column], context.nlp).with_smoothing(1.0)
        values = _values_for_knots(named, context)
        _check_period(named, context)
        zeros = np.zeros((context.nlp, 0))
        blank = cls(zeros, column, spec.name, coarse_basis(), spec.is_cyclic, shape=spec.shape)
        blank = replace(blank, values_for_knots=values, may_grow=spec.k is None)
        return blank.with_knots(context.sample, spec.k or TUNING.smooth_knots)

    def with_knots(self, sample: Sample, k: int) -> Self:
        """Return the term at 0, in a basis of k knots."""
        basis, ramps = basis_with_ramps(self.values_for_knots, k, self.is_cyclic)
        zeros = np.zeros((self.nlp, basis.size))
        smoothing = np.ones(zeros.shape)
        if not self.is_cyclic:
            smoothing[:, 0] = UNPENALISED
        smoothing[:, basis.size - ramps :] = _RAMP_SMOOTHING
        term = replace(self, coefficients=zeros, basis=basis, ramps=ramps, k=k)
        basis.table[:, 0] -= basis.means(term.within_range(term.project(sample.x)), sample.shares)
        return replace(term, smoothing=smoothing.ravel())

    @property
    def has_wide_piece(self) -> bool:
        """Knots at quantiles leave a skewed column's tail to one cubic, which may not follow it."""
        widths = np.diff(self.basis.knots)
        is_wide = bool(widths.max() > TUNING.wide_piece * widths.sum())
        return is_wide and not (self.ramps or self.is_cyclic)

    def with_even_knots_too(self, sample: Sample) -> Self:
        """Return the term at 0 with twice the pieces, of which half go by width and not by rows."""
        values = self.values_for_knots
        even = np.linspace(values[0], values[-1], values.size)[1:-1]
        term = replace(self, values_for_knots=np.union1d(values, even))
        return term.with_knots(sample, 2 * self.k - 1)

    def for_one_response(self) -> Self:
        """Return a term that has yet to be fitted, for a model of something else."""
        smoothing = self.smoothing[: self.basis.size]
        return replace(self, coefficients=self.coefficients[:1], smoothing=smoothing, shape=0)

    @property
    def extent(self) -> Floats:
        return self.basis.knots[[0, -1]]

    def project(self, x: Floats) -> Floats:
        return x[self.column]

    def within_range(self, u: Floats) -> Floats:
        if not self.is_cyclic:
            return u
        low, high = self.extent
        return low + (u - low) % (high - low)

    def form(self) -> SplineForm:
        return SplineForm(self.basis, np.array([self.column]), self.is_cyclic)

    @property
    def wiggly_columns(self) -> slice:
        first = 0 if self.is_cyclic else 1
        return slice(first + self.free_shapes, self.basis.size - self.ramps)

    def penalty_groups(self) -> list[PenaltyGroup]:
        parameters = np.arange(self.size).reshape(self.coefficients.shape)
        return [PenaltyGroup(parameters[:, self.wiggly_columns].ravel())]

    @property
    def has_inequalities(self) -> bool:
        return bool(self.shape)

    def inequalities(self) -> Floats:
        return self.shape * self.basis.increasing() if self.shape else super().inequalities()

    def reference_df(self, edf: float) -> float:
        df = max(edf, self.nlp)
        return df + min(df - self.nlp, 1)  # Choosing the smoothing parameter uses one too.

    def check(self, nlp: int, p: int) -> None:
        require_that(0 <= self.column < p, "a smooth has no column")
        super().check(nlp, p)

    def label(self, pursuit: Sequence[Term]) -> str:
        return self.name

    def tables(self, report: Report) -> list[SummaryTable]:
        return [report.test()]

    def panels(self, report: Report) -> list[Panel]:
        low, high = self.extent
        u = np.linspace(low, high, max(CURVE_POINTS, 5 * self.basis.knots.size))
        return [report.curve_panel(self.column, u)]


def _values_for_knots(named: NamedTerm, context: Context) -> Floats:
    spec = named.spec
    (column,) = named.columns
    scale = context.scaling.scale[column]
    values = np.unique(context.sample.x[column])
    if spec.period is not None:
        values = _in_one_period(values, spec.period / scale)
    if values.size < 3 + spec.is_cyclic:
        raise ValueError(
            f"{spec.name} has only {values.size} distinct values, too few for a curve. "
            "Put its column in linear()."
        )
    if spec.k and spec.k > values.size:
        warn(
            f"{spec.name} has only {values.size} distinct values, so it gets that many knots, "
            f"not k={spec.k}. Lower k."
        )
    return values


def _in_one_period(values: Floats, period: float) -> Floats:
    """Return the distinct values within a period of the least, and that period's end."""
    turns = np.sort((values - values[0]) / period % 1)
    turns = turns[np.append(True, np.diff(turns) > 1e-8) & (turns < 1 - 1e-8)]
    return values[0] + period * np.append(turns, 1)


def _check_period(named: NamedTerm, context: Context) -> None:
    """Ask for the period of a cyclic smooth of equally spaced values.

    The ends of equally spaced values may be the same point, or else a step apart.
    """
    spec = named.spec
    (column,) = named.columns
    if not spec.is_cyclic or spec.period is not None:
        return
    steps = context.scaling.scale[column] * np.diff(np.unique(context.sample.x[column]))
    if np.allclose(steps, steps[0], atol=0):
        raise ValueError(
            f"{spec.name} needs its period, since its values are equally spaced. If the greatest "
            "is a step before the least, as December is before January, pass "
            f"period={steps[0] * (steps.size + 1):g}. If those two are the same point, pass "
            f"period={steps[0] * steps.size:g}."
        )


register("smooth", SmoothTerm)
