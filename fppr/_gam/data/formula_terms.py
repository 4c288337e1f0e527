"""Which columns of the model matrix belong to the pursuit, and which to each named term."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._formula.model_matrix import Design, Variable
from ..._formula.named_terms import TermSpec
from ..._inputs.training_data import Predictors


class NamedTerm(NamedTuple):
    """A term that the formula names, such as s(x), with its columns."""

    spec: TermSpec
    columns: list[int]
    signs: list[int]  # For each column of an index.
    variables: list[Variable]

    @property
    def expressions(self) -> set[str]:
        return {variable.expression for variable in self.variables}

    @property
    def levels(self) -> list[Hashable]:
        """Those of its factor."""
        return list(self.variables[0].levels or [])


class FormulaTerms(NamedTuple):
    names: list[Hashable]  # Of all the columns.
    pursuit: list[int]  # The columns of the plain terms.
    named: list[NamedTerm]

    @classmethod
    def of(cls, predictors: Predictors) -> FormulaTerms:
        names = predictors.names
        named = []
        if isinstance(predictors, Design):
            spans = predictors.spans
            named = [_with_columns(predictors, spans, spec) for spec in predictors.named_terms]
        taken = {column for term in named for column in term.columns}
        return cls(names, [c for c in range(len(names)) if c not in taken], named)

    @property
    def constraints(self) -> Floats:
        """For each column, the sign of its index coefficient and of its slope, or 0: (2, p)."""
        signs = np.zeros((2, len(self.names)))
        for term in self.named:
            signs[0, term.columns] = term.signs or 0
            signs[1, term.columns] = term.spec.shape
        return signs

    @property
    def projected(self) -> list[int]:
        """The columns that directions combine."""
        return self.pursuit + self.columns("index")

    @property
    def largest_random(self) -> NamedTerm | None:
        """The random intercept with most levels."""
        return max(self.of_kind("random"), key=lambda term: len(term.levels), default=None)

    def has_curves(self, nterms: int | None) -> bool:
        is_searched = bool(self.pursuit) and nterms != 0
        return is_searched or bool(self.of_kind("smooth") or self.of_kind("index"))

    def of_kind(self, kind: str) -> list[NamedTerm]:
        return [term for term in self.named if term.spec.kind == kind]

    def columns(self, kind: str) -> list[int]:
        return [column for term in self.of_kind(kind) for column in term.columns]

    def called(self, name: str) -> NamedTerm:
        return next(term for term in self.named if term.spec.name == name)


def _with_columns(design: Design, spans: list[range], spec: TermSpec) -> NamedTerm:
    columns = [column for term in spec.terms for column in spans[term]]
    signed = zip(spec.terms, spec.signs, strict=False)
    signs = [sign for term, sign in signed for _ in spans[term]]
    variables = [design.variables[v] for term in spec.terms for v, _ in design.terms[term]]
    return NamedTerm(spec, columns, signs, variables)
