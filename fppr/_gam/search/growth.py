"""Adds terms one at a time, and keeps the model with the greatest evidence that predicts."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..._base.arrays import Floats
from ..blueprint import RIDGE_KNOTS, Blueprint
from ..parts.ridge import RidgePart
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome, Patience, settle
from ..solver.step import refit_coefficients
from .directions import Lead, best_lead
from .guard import held_out_gains, predicts_better
from .knots import MOST_KNOTS, pressing, with_new_knots
from .named import CONVERGING, curve_variance, fit_named
from .plain_lines import line_directions

_TURNING = Patience(steps=4)
_GROWING = Patience(steps=10, least_steps=1, least_gain=0.2)
_POLISHING = Patience(steps=15, least_steps=1, least_gain=0.05)
_SHARPENING = Patience(steps=10, least_steps=2, least_gain=0.01, rounds=2)
_WIDENING = Patience(steps=15, least_steps=2, least_gain=0.1)
_WORTH_GROWING = 1.0  # In log evidence.
_WORTH_KEEPING = 3.0  # The search gains a little even on noise.
_HOPELESS = 0.0  # A term that has lost this much in its first steps gets no more.
_MOST_MISSES = 2
_STRONG = 4.0  # On a long table, only a lead of this strength is followed.
_LONG = 3000  # Rows. A longer table is first searched on a part of them.
_THINNING = 5


class Found(NamedTuple):
    outcome: Outcome
    was_refused: bool  # Whether the evidence was for terms, but held-out rows were not.


def find_model(
    sample: Sample, blueprint: Blueprint, tick: Callable[[], object] = lambda: None
) -> Found:
    """`tick` is called after each term that is tried."""
    base = fit_named(sample, blueprint)
    if blueprint.space.columns.size == 0 or blueprint.nterms == 0:
        return Found(base, False)
    pursuit = _Pursuit(sample, blueprint, tick)
    best = pursuit.run(base)
    if not _terms(best):
        return Found(base, pursuit.was_refused)
    best = _sharpened(sample, best)
    if blueprint.parts or blueprint.indices:
        best = settle(sample, best.iterate, CONVERGING._replace(steps=10))
    return Found(best, False)


def _sharpened(sample: Sample, outcome: Outcome) -> Outcome:
    """Do this last, since a sharper prior overstates the evidence and would let noise in."""
    parts = outcome.iterate.parts
    if all(part.is_sharp for part in parts if isinstance(part, RidgePart)):
        return outcome
    parts = [replace(p, is_sharp=True) if isinstance(p, RidgePart) else p for p in parts]
    return settle(sample, outcome.iterate._replace(parts=parts), _SHARPENING)


class _Pursuit:
    """The search on one sample."""

    def __init__(self, sample: Sample, blueprint: Blueprint, tick: Callable[[], object]) -> None:
        self._sample = sample
        self._blueprint = blueprint
        self._tick = tick
        self._tried: list[Floats] = []
        self.was_refused = False

    def run(self, base: Outcome) -> Outcome:
        latest = self._from_fewer_rows(base) if self._sample.size > _LONG else base
        nterms = self._blueprint.nterms
        if nterms is not None:
            for _ in range(nterms - len(_terms(latest))):
                latest = self._with_term(latest, self._lead(latest))
            return self._polished(latest)
        if latest is not base:  # The guard has passed, and the search has had its second chances.
            best = self._grow(latest, most_misses=1, least_strength=_STRONG)[-1]
            return self._refined(best, True) if best is latest else self._polished(best)

        promising = [o for o in self._grow(base) if o.cost < base.cost - _WORTH_GROWING]
        for outcome in reversed(promising):
            if self._is_exact(outcome) or predicts_better(self._sample, outcome, base):
                best = self._polished(outcome)
                return best if best.cost < base.cost - _WORTH_KEEPING else base
        self.was_refused = any(o.cost < base.cost - _WORTH_KEEPING for o in promising)
        return base

    def _from_fewer_rows(self, base: Outcome) -> Outcome:
        """Add the terms that every few rows reveal."""
        sample = self._sample
        fewer = sample.at(sample.by_response()[_THINNING // 2 :: _THINNING])
        start = Iterate.of(fewer, base.iterate.parts, base.iterate.family)
        found = _Pursuit(fewer, self._blueprint, self._tick).run(settle(fewer, start, _TURNING))
        if not _terms(found):
            return base
        found = _sharpened(fewer, found)
        grown = Iterate.of(sample, found.iterate.parts, found.iterate.family)
        if len(base.iterate.parts) > 1:  # A few rows may lack a level, so named parts start anew.
            terms = [found.iterate.parts[place] for place in _terms(found)]
            parts = [found.iterate.parts[0], *base.iterate.parts[1:], *terms]
            grown = refit_coefficients(sample, Iterate.of(sample, parts, grown.family))
        return settle(sample, with_new_knots(sample, grown), _WIDENING)

    def _grow(
        self, start: Outcome, most_misses: int = _MOST_MISSES, least_strength: float = -math.inf
    ) -> list[Outcome]:
        """Return the models that were the best in their turn."""
        path = [start]
        latest = start
        misses = 0
        for _ in range(self._blueprint.max_terms - len(_terms(start))):
            best = path[-1]
            lead = self._lead(latest)
            if lead.strength < least_strength:
                break
            latest = self._with_term(latest, lead)
            misses = 0 if latest.cost < best.cost - _WORTH_GROWING else misses + 1
            # The first term is judged once it is polished.
            is_larger = 0 < len(_terms(best)) < len(_terms(latest))
            if self._is_better(latest, best, _WORTH_KEEPING if is_larger else 0.0):
                path.append(latest)
            if misses == most_misses:
                break
        return path

    def _lead(self, outcome: Outcome) -> Lead:
        iterate = outcome.iterate
        score = iterate.family.derivatives(self._sample.observed, iterate.eta)[0]
        space = self._blueprint.space
        return best_lead(self._sample, space, score, self._tried, line_directions(iterate, space))

    def _with_term(self, outcome: Outcome, lead: Lead) -> Outcome:
        """Add a flat curve along a direction, and let the model settle."""
        sample = self._sample
        space = self._blueprint.space
        iterate = outcome.iterate
        self._tried.append(lead.direction)
        k = iterate.predictor.k
        variance = curve_variance(iterate)
        term = RidgePart.flat(sample.x, space, lead.direction, RIDGE_KNOTS, k, variance)
        term = replace(term, is_optional=self._blueprint.nterms is None)
        grown = Iterate.of(sample, [*iterate.parts, term], iterate.family)
        turned = settle(sample, refit_coefficients(sample, grown), _TURNING)
        self._tick()
        if term.is_optional and turned.cost > outcome.cost + _HOPELESS:
            return turned
        settled = settle(sample, with_new_knots(sample, turned.iterate), _GROWING)
        return self._refined(settled, False)

    def _polished(self, outcome: Outcome) -> Outcome:
        iterate = with_new_knots(self._sample, outcome.iterate)
        return self._refined(settle(self._sample, iterate, _POLISHING), True)

    def _refined(self, outcome: Outcome, is_last: bool) -> Outcome:
        """Double the knots of the terms that need more, for as long as that helps."""
        sample = self._sample
        while True:
            terms = outcome.iterate.predictor.terms
            may_grow = {j for j, ridge in terms.items() if ridge.basis.knots.size < MOST_KNOTS}
            doubled = may_grow.intersection(pressing(sample, outcome, by_edf=is_last))
            if not doubled:
                return outcome
            finer = settle(sample, with_new_knots(sample, outcome.iterate, doubled), _GROWING)
            if not self._is_better(finer, outcome, 0.0):
                return outcome
            outcome = finer

    def _is_better(self, new: Outcome, old: Outcome, margin: float) -> bool:
        if new.cost >= old.cost - margin:
            return False
        # The evidence takes the rows of a group for independent, and so always asks for more.
        is_doubtful = self._sample.groups is not None and bool(_terms(old))
        return not is_doubtful or held_out_gains(self._sample, new, old)[0].sum() > 0

    def _is_exact(self, outcome: Outcome) -> bool:
        fitted = outcome.iterate.fitted(self._sample, outcome.gamma)
        has_no_spare_rows = fitted.degrees <= 1 or self._sample.groups is not None
        return outcome.iterate.family.is_exact(fitted) and not has_no_spare_rows


def _terms(outcome: Outcome) -> list[int]:
    return list(outcome.iterate.predictor.terms)
