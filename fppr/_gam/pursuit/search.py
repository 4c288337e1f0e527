"""From a setup to a fitted model."""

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


class Found(NamedTuple):
    result: FitResult
    was_refused: bool = False  # Whether REML was for ridge terms, but held-out rows were not.


def find_model(sample: Sample, setup: Setup, tick: Callable[[], object] = lambda: None) -> Found:
    """`tick` is called after each ridge term that is tried."""
    base = fit_named_terms(sample, setup)
    if setup.space.columns.size == 0 or setup.request.nterms == 0:
        return Found(base)
    if setup.request.is_additive:
        return Found(with_additive_terms(sample, setup, base))

    pursuit = Pursuit(sample, setup, tick)
    best = pursuit.run(base)
    if not best.predictor.pursuit:
        return Found(base, pursuit.was_refused)
    best = with_sparse_directions(sample, best)
    if setup.has_named_terms:
        best = penalised_irls(sample, best.model, TUNING.named_with_pursuit)
    return Found(best)
