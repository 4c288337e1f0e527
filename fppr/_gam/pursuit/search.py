"""From the rows to a model: the named terms, the pursuit, and then the treatments' curves."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..data.sample import Sample
from ..fit.irls import penalised_irls
from ..fit.result import FitResult
from ..fit.setup import Setup
from ..tuning import TUNING
from .additive import with_additive_terms
from .growth import Pursuit, with_sparse_directions
from .named_terms import fit_named_terms
from .treatments import with_treatment_curves


class Choice(NamedTuple):
    result: FitResult
    was_refused: bool = False  # Whether REML was for ridge terms, but held-out rows were not.


def find_model(sample: Sample, setup: Setup, tick: Callable[[], object] = lambda: None) -> Choice:
    """Choose and fit a model. `tick` is called after each ridge term that is tried."""
    choice = _search(sample, setup, tick)
    if setup.request.only_predicts:
        return choice
    adjusted = with_treatment_curves(sample, setup, choice.result, _search_for_treatment)
    return choice._replace(result=adjusted)


def _search(sample: Sample, setup: Setup, tick: Callable[[], object]) -> Choice:
    base = fit_named_terms(sample, setup)
    if setup.space.columns.size == 0 or setup.request.nterms == 0:
        return Choice(base)
    if setup.request.is_additive:
        return Choice(with_additive_terms(sample, setup, base))
    pursuit = Pursuit(sample, setup, tick)
    best = pursuit.run(base)
    if not best.predictor.pursuit:
        return Choice(base, pursuit.was_refused)
    best = _no_worse(with_sparse_directions(sample, best), best)
    if setup.has_named_terms:
        polished = penalised_irls(sample, best.model, TUNING.named_with_pursuit)
        best = _no_worse(polished, best)
    return Choice(best if best.predictor.pursuit else base)


def _no_worse(new: FitResult, old: FitResult) -> FitResult:
    """Undo a stage that has gone astray, as when a direction jumps among tied projections."""
    has_failed = new.reml_score > old.reml_score + TUNING.gain_to_keep
    return old if has_failed else new


def _search_for_treatment(sample: Sample, setup: Setup) -> FitResult:
    base = fit_named_terms(sample, setup)
    if setup.space.columns.size == 0:
        return base
    return Pursuit(sample, setup, lambda: None).run_briefly(base)
