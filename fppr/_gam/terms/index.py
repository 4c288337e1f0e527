"""A single-index term: index(a, b, c)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._base.text import printable
from ..._storage.records import register
from ..data.formula_terms import FormulaTerms, NamedTerm
from ..tuning import TUNING
from .basis import Basis
from .penalty import SHARED_BY_DIRECTION, PenaltyGroup
from .reporting import Report, SummaryTable, TableOrder
from .ridge import Ridge
from .ridge_reports import direction_table
from .space import Space
from .term import Context, Term

_FREE_DIRECTION = 1e-7  # A smoothing parameter that only keeps a flat curve's direction defined.


@dataclass(frozen=True, eq=False)
class Index(Ridge, kind="index"):
    """A ridge term that the formula names, and that is always kept.

    With a free null space its direction has no penalty either, so it contains the linear model.
    """

    name: str = ""
    _: KW_ONLY
    signs: tuple[int, ...] = ()  # For each index coefficient: 1, -1, or 0 if it is free.
    shape: int = 0  # 1 for increasing, -1 for decreasing.
    may_grow: bool = False  # Whether its k was left to the fit.

    has_even_knots = True

    @classmethod
    def from_formula(cls, named: NamedTerm, context: Context) -> Index:
        spec = named.spec
        space = Space.of(context.sample, named.columns)
        if space.columns.size == 0:
            raise ValueError(f"every column of {spec.name} is constant. Drop it.")
        signs = tuple(named.signs[named.columns.index(column)] for column in space.columns)
        blank = cls.blank(space, spec.k or TUNING.ridge_knots, context.nlp)
        is_free = not context.only_predicts
        blank = replace(blank, may_grow=spec.k is None)
        return replace(
            blank, name=spec.name, signs=signs, shape=spec.shape, has_free_null_space=is_free
        )

    def started(self, x: Floats, direction: Floats, variance: float) -> Self:
        index = super().started(x, direction, variance)
        if not self.has_free_null_space:
            return index
        index.smoothing[: direction.size] = _FREE_DIRECTION
        return index.with_free_null_space()

    def _direction_groups(self) -> list[PenaltyGroup]:
        if self.has_free_null_space:
            return []
        return [PenaltyGroup(np.arange(self.direction.size), SHARED_BY_DIRECTION)]

    @property
    def has_inequalities(self) -> bool:
        return any(self.signs) or bool(self.shape)

    def inequalities(self) -> Floats:
        if not self.has_inequalities:
            return super().inequalities()
        rows = [np.pad(self._direction_inequalities(), [(0, 0), (0, self.coefficients.size)])]
        if self.shape:
            of_curve = self.shape * self.basis.increasing()
            rows.append(np.pad(of_curve, [(0, 0), (self.direction.size, 0)]))
        return np.vstack(rows)

    def _direction_inequalities(self) -> Floats:
        if any(self.signs):
            return np.diag(np.array(self.signs, float))[np.flatnonzero(self.signs)]
        # A shape refers to the direction whose largest entry is positive. Keep it so.
        sds = self.space.sds
        largest = np.argmax(self.direction * sds)
        rows = np.diag(sds)
        rows[:, largest] = sds[largest]
        return rows

    def feasible(self, beta: Floats) -> Floats:
        beta = beta.copy()
        direction = beta[: len(self.signs)]
        direction[direction * self.signs < 0] = 0
        return beta

    def _oriented(self) -> Self:
        return self if self.has_inequalities else super()._oriented()

    def shown_columns(self, formula_terms: FormulaTerms) -> list[int]:
        return formula_terms.called(self.name).columns

    def label(self, pursuit: Sequence[Term]) -> str:
        return self.name

    def tables(self, report: Report) -> list[SummaryTable]:
        heading = f"Index {printable(self.name)}"
        return [report.test(), direction_table(report, TableOrder.INDICES, heading)]


def _stored(name: str | None, **fields: Floats | Positions | Basis) -> Ridge:
    """Make a stored ridge term, which is an index if it has a name."""
    return (Index if name else Ridge)(name=name, **fields)  # type: ignore[arg-type]


register("ridge", Index, make=_stored)
