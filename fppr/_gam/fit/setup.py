"""What is settled before any fitting, and so is the same for the full fit and for its halves."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.blocks import LONG_BLOCK
from ..._base.limits import check_memory
from ..data.formula_terms import FormulaTerms
from ..data.sample import Sample
from ..data.standardising import Standardisation, standardise
from ..families import Family
from ..terms.index import Index
from ..terms.linear import PlainSlopes
from ..terms.predictor import LinearPredictor
from ..terms.ridge import Ridge
from ..terms.space import Space
from ..terms.term import KINDS, Context, Term
from ..tuning import TUNING
from .linear_columns import LinearColumns, prepare_linear_columns

_MOST_DENSE_LEVELS = 2000  # Time grows with their cube.


class Request(NamedTuple):
    """What the caller asks of the model, beyond its formula."""

    nterms: int | None
    max_terms: int
    only_predicts: bool = False  # Then a slope may be penalised, as in an ensemble's member.
    is_additive: bool = False  # Whether each plain column gets a ridge term, with no search.
    is_lenient: bool = False  # Whether ridge terms are kept without the leave-one-out test.


class Setup(NamedTuple):
    family: Family
    request: Request
    linear_terms: list[Term]  # Those in which eta is linear, all at 0.
    indices: list[Index]  # Yet to be started.
    ridge: Ridge  # Likewise: any of the pursuit's.
    standardisation: Standardisation
    linear_columns: LinearColumns

    @property
    def space(self) -> Space:
        """The pursuit's."""
        return self.ridge.space

    @property
    def has_named_terms(self) -> bool:
        return bool(self.linear_terms or self.indices)

    def reported(self, predictor: LinearPredictor) -> LinearPredictor:
        """Return a predictor of the solver's in y's units, and on the standardised columns."""
        _, centre, scale = self.standardisation
        intercept, *others = (term.scaled(scale) for term in predictor.terms)
        shifted = intercept.with_beta(intercept.beta + centre)
        return self.linear_columns.restored(LinearPredictor([shifted, *others]))


def set_up(
    raw: Sample, formula_terms: FormulaTerms, family: Family, request: Request
) -> tuple[Sample, Setup]:
    """Standardise the rows as they were given, and make each term at 0."""
    sample, standardisation = standardise(raw, formula_terms, family)
    nlp = family.link.nlp(len(sample.observed.y))
    _check_size(sample, formula_terms, nlp, request)
    _check_request(formula_terms, nlp, request)
    is_study = bool(formula_terms.named) and not request.only_predicts
    sample, standardisation, columns = prepare_linear_columns(
        sample, standardisation, formula_terms, family, is_study
    )

    scaling = standardisation.scaling
    context = Context(
        sample, scaling, formula_terms, family, nlp, columns.estimable, request.only_predicts
    )
    named = sorted(formula_terms.named, key=lambda term: KINDS[term.spec.kind].order)
    terms = [KINDS[term.spec.kind].from_formula(term, context) for term in named]
    linear_terms = [term for term in terms if term and not isinstance(term, Index)]
    if columns.plain.size:
        linear_terms.append(PlainSlopes.at_zero(columns.plain, nlp).with_smoothing())
        linear_terms.sort(key=lambda term: term.order)
    indices = [term for term in terms if isinstance(term, Index)]
    ridge = Ridge.blank(Space.of(sample, formula_terms.pursuit), TUNING.ridge_knots, nlp)
    return sample, Setup(family, request, linear_terms, indices, ridge, standardisation, columns)


def _check_request(formula_terms: FormulaTerms, nlp: int, request: Request) -> None:
    if request.nterms and not formula_terms.pursuit:
        raise ValueError(
            f"nterms={request.nterms} counts the pursuit's terms: add plain terms to search"
        )
    for spec, *_ in formula_terms.named:
        if spec.shape and nlp > 1:
            raise ValueError(
                f"{spec.name} cannot have a shape with several classes, as some of their curves "
                "must fall where others rise. Drop shape=, or fit two classes."
            )


def _check_size(sample: Sample, formula_terms: FormulaTerms, nlp: int, request: Request) -> None:
    p, n = sample.x.shape
    plain = len(formula_terms.pursuit)
    ridges = request.max_terms if request.nterms is None else request.nterms
    absorbed = formula_terms.largest_random if nlp == 1 else None
    dense = nlp * (1 + plain) + ridges * (plain + nlp * TUNING.ridge_knots)
    levels = 0
    for term in formula_terms.named:
        if term.spec.kind != "random":
            dense += nlp * (len(term.columns) + (term.spec.k or 0))
        elif term is not absorbed:
            levels += nlp * len(term.levels)
    if levels > _MOST_DENSE_LEVELS:
        raise ValueError(
            f"the random intercepts have {levels:,} levels that need dense matrices, and the limit "
            f"is {_MOST_DENSE_LEVELS:,}. Only the factor with the most levels is exempt, and with "
            "several classes none is. Merge levels, or pass that factor as groups= instead."
        )
    dense += levels
    for_rows = n * (3 * p + nlp * nlp + 8 * nlp + 8)
    for_matrices = 10 * dense**2 + (LONG_BLOCK + 8 * p) * p
    for_levels = 4 * dense * len(absorbed.levels) if absorbed else 0
    what = f"a fit with {n:,} rows and up to {dense:,} parameters"
    check_memory(8 * (for_rows + for_matrices + for_levels), what)
