"""Adds terms one at a time, and keeps the model with the greatest evidence."""

from __future__ import annotations

from collections.abc import Callable

from ...._base.arrays import Floats
from ..parts.ridge import RidgePart, Space
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome, Patience, settle
from ..solver.step import refit_coefficients
from .directions import best_direction

_STARTING = Patience(steps=20)
_GROWING = Patience(steps=10)
_POLISHING = Patience(steps=20)
_SHARPENING = Patience(steps=10)
_WORTH_GROWING = 1.0  # In log evidence.
_WORTH_KEEPING = 3.0  # The search gains a little even on noise.
_MOST_MISSES = 2


class Pursuit:
    """The search on one sample. `tick` is called after each term that is tried."""

    def __init__(self, sample: Sample, space: Space, tick: Callable[[], object]) -> None:
        self._sample = sample
        self._space = space
        self._tick = tick
        self._tried: list[Floats] = []

    def run(self, start: Iterate, nterms: int | None, max_terms: int) -> Outcome:
        """Add `nterms` terms to a model, or else choose their number."""
        base = settle(self._sample, start, _STARTING)
        if self._space.columns.size == 0 or nterms == 0:
            return base
        best = self._choose(base, max_terms) if nterms is None else self._add(base, nterms)
        if best is base:
            return base
        # Only now, since a sharper prior overstates the evidence and would let noise in as terms.
        parts = [p.sharpened() if isinstance(p, RidgePart) else p for p in best.iterate.parts]
        return settle(self._sample, best.iterate._replace(parts=parts), _SHARPENING)

    def _add(self, base: Outcome, nterms: int) -> Outcome:
        latest = base
        for _ in range(nterms):
            latest = self._with_term(latest.iterate, is_optional=False)
        return settle(self._sample, latest.iterate, _POLISHING)

    def _choose(self, base: Outcome, max_terms: int) -> Outcome:
        best = latest = base
        misses = 0
        for _ in range(max_terms):
            latest = self._with_term(latest.iterate, is_optional=True)
            misses = 0 if latest.cost < best.cost - _WORTH_GROWING else misses + 1
            # The first term is judged once it is polished.
            is_larger = 0 < _count(best) < _count(latest)
            margin = _WORTH_KEEPING if is_larger else 0.0
            if latest.cost < best.cost - margin:
                best = latest
            if misses == _MOST_MISSES:
                break
        if best is base:
            return base
        best = settle(self._sample, best.iterate, _POLISHING)
        return base if best.cost > base.cost - _WORTH_KEEPING else best

    def _with_term(self, iterate: Iterate, is_optional: bool) -> Outcome:
        """Add a flat curve along the most promising direction, and let the model settle."""
        sample = self._sample
        score = iterate.family.derivatives(sample.observed, iterate.eta)[0]
        direction = best_direction(sample, self._space, score, self._tried)
        self._tried.append(direction)
        term = RidgePart.flat(self._space, direction, len(score), iterate.family.scale, is_optional)
        grown = Iterate.of(sample, [*iterate.parts, term], iterate.family)
        outcome = settle(sample, refit_coefficients(sample, grown), _GROWING)
        self._tick()
        return outcome


def _count(outcome: Outcome) -> int:
    return len(outcome.iterate.predictor.terms)
