"""Which columns of the model matrix belong to the pursuit, and which to each named part."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._formula.model_matrix import Design, Variable
from .._formula.named_parts import Declared
from .._inputs.training_data import Predictors
from .sample import Roles


class Named(NamedTuple):
    declared: Declared
    columns: list[int]
    signs: list[int]  # For each column of an index.
    variables: list[Variable]

    @property
    def expressions(self) -> set[str]:
        return {variable.expression for variable in self.variables}


class Layout(NamedTuple):
    pursuit: list[int]
    parts: list[Named]

    @classmethod
    def of(cls, predictors: Predictors) -> Layout:
        parts = []
        if isinstance(predictors, Design):
            spans = predictors.spans
            parts = [_named(predictors, spans, declared) for declared in predictors.parts]
        taken = {column for part in parts for column in part.columns}
        return cls([c for c in range(len(predictors.names)) if c not in taken], parts)

    @property
    def constraints(self) -> Floats:
        """For each column, the sign of its entry and that of its curve's slope, or 0: (2, p)."""
        found = np.zeros((2, len(self.pursuit) + sum(len(part.columns) for part in self.parts)))
        for part in self.parts:
            found[0, part.columns] = part.signs or 0
            found[1, part.columns] = part.declared.shape
        return found

    def of_kind(self, kind: str) -> list[Named]:
        return [part for part in self.parts if part.declared.kind == kind]

    def columns(self, kind: str) -> list[int]:
        return [column for part in self.of_kind(kind) for column in part.columns]

    def part(self, name: str) -> Named:
        return next(part for part in self.parts if part.declared.name == name)

    @property
    def roles(self) -> Roles:
        return Roles(self.pursuit + self.columns("index"), self.columns("random"))


def _named(design: Design, spans: list[range], declared: Declared) -> Named:
    columns = [column for term in declared.terms for column in spans[term]]
    signed = zip(declared.terms, declared.signs, strict=False)
    signs = [sign for term, sign in signed for _ in spans[term]]
    variables = [design.variables[v] for term in declared.terms for v, _ in design.terms[term]]
    return Named(declared, columns, signs, variables)
