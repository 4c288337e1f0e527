"""What every kind of term offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._display.panels import Panel
from ..._numerics.standardising import Scaling
from ..data.formula_terms import FormulaTerms, NamedTerm
from ..data.sample import Sample
from ..families import Family
from .forms import ColumnsForm, ComputedForm, Form
from .jacobian import TermDerivatives
from .penalty import UNPENALISED, PenaltyGroup
from .reporting import Report, SummaryTable

KINDS: dict[str, type[Term]] = {}  # By the word that the formula's parser gives.


class Context(NamedTuple):
    """What a term is told when it is made from the formula."""

    sample: Sample
    scaling: Scaling  # Of x.
    formula_terms: FormulaTerms
    family: Family
    nlp: int
    estimable: Positions  # The columns of linear() that are not aliased.
    only_predicts: bool  # Whether the fit is an ensemble's member, whose effects nobody reads.


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """A function of standardised x, (p, n), with its penalty.

    Fields that can only be given by keyword are for fitting, and files do not hold them.
    """

    coefficients: Floats  # (nlp, size). The term is linear in these.
    smoothing: Floats = field(default_factory=lambda: np.empty(0), kw_only=True)  # For each beta.

    order: ClassVar[int] = 3  # Among the terms of a model.
    n_constraints: ClassVar[int] = 0  # Each takes one from the sum of its parameters' edf.

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            KINDS[kind] = cls

    @classmethod
    def from_formula(cls, named: NamedTerm, context: Context) -> Term | None:
        """Return the term, at 0, unless it has nothing to fit."""
        raise NotImplementedError(f"a formula cannot name a {cls.__name__}")

    # Parameters

    @property
    def nlp(self) -> int:
        return len(self.coefficients)

    @property
    def beta(self) -> Floats:
        """All the parameters, with the coefficients last."""
        return self.coefficients.ravel()

    @property
    def size(self) -> int:
        return self.coefficients.size

    @property
    def is_coefficient(self) -> Mask:
        return np.arange(self.size) >= self.size - self.coefficients.size

    @property
    def is_absorbed(self) -> bool:
        """Whether its parameters are kept out of dense matrices. Only the last term's can be."""
        return False

    def with_beta(self, beta: Floats, smoothing: Floats | None = None) -> Self:
        smoothing = self.smoothing if smoothing is None else smoothing
        coefficients = beta.reshape(self.coefficients.shape)
        return replace(self, coefficients=coefficients, smoothing=smoothing)

    def scaled(self, factor: float) -> Self:
        return replace(self, coefficients=self.coefficients * factor)

    # Basis and derivatives

    @abstractmethod
    def form(self) -> Form:
        """Say what the coefficients multiply, in a way that the compiled step can take too."""

    def design(self, x: Floats) -> Floats:
        """Return that at some rows: (size, n)."""
        form = self.form()
        assert isinstance(form, (ColumnsForm, ComputedForm))  # A spline has its own.
        return form.design(x)

    def values(self, x: Floats) -> Floats:
        """Return what it adds to eta: (nlp, n), or (nlp, 1) if that is the same for every row."""
        return self.coefficients @ self.design(x)

    def derivatives(self, x: Floats) -> TermDerivatives:
        n = x.shape[1]
        return TermDerivatives(self.design(x), np.empty((0, n)), np.zeros((self.nlp, n)))

    # Penalty and constraints

    def with_smoothing(self, value: float = UNPENALISED) -> Self:
        return replace(self, smoothing=np.full(self.size, value))

    def penalty_groups(self) -> list[PenaltyGroup]:
        return []

    @property
    def has_constraint(self) -> bool:
        """Whether it needs one to be identified. The step itself sees to that of a direction."""
        return False

    def constraint(self, information: Floats) -> Floats:
        """Return it as a stiff quadratic, given the term's block of J'WJ."""
        return np.zeros(information.shape)

    @property
    def has_inequalities(self) -> bool:
        return False

    def inequalities(self) -> Floats:
        """Return rows whose products with beta must not be negative."""
        return np.empty((0, self.size))

    def feasible(self, beta: Floats) -> Floats:
        """Return parameters that meet their bounds exactly, and not only to rounding."""
        return beta

    def coefficient_edf(self, edf: Floats) -> float:
        return float(edf[edf.size - self.coefficients.size :].sum())

    def has_vanished(self, edf: Floats) -> bool:
        """Tell whether it should leave the model."""
        return False

    # After the fit

    def finished(self, fitted: Sample, whole: Sample) -> Self:
        """Fill in what it records of the rows that were fitted, which may be half of the whole."""
        return self

    def collapsed(self) -> Self:
        """Return the same function in less space. Its parameters need not keep their meaning."""
        return self

    @property
    def mean(self) -> Floats:
        """Its mean over the training rows, (nlp,), which is shown as a part of the intercept."""
        return np.zeros(self.nlp)

    @abstractmethod
    def check(self, nlp: int, p: int) -> None:
        """Raise ValueError unless a term from a file is sound, for p columns of x."""

    # Table and panel

    @abstractmethod
    def label(self, pursuit: Sequence[Term]) -> str:
        """Return its name in figures and contributions, given the pursuit's ridge terms."""

    @abstractmethod
    def tables(self, report: Report) -> list[SummaryTable]: ...

    @abstractmethod
    def panels(self, report: Report) -> list[Panel]: ...
