"""Plain numbers show no cause, so this refits until a model gives them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np

from ..._inputs.model_data import ModelData
from ..._inputs.training_data import near_one
from ..._numerics.fit_options import Options
from ..._numerics.r_build import PLATFORMS, VERSIONS, RBuild
from ..._ppr.fitting import fit_one
from ..._ppr.model import PPRModel
from .comparison import Comparison
from .evidence import CLOSE, Finding, evaluated
from .numbers import Numbers
from .settings import compare_options, other_platform, other_version, single_changes

_NOT_EQUAL = "Not equal to the given numbers."


def search(ours: PPRModel, numbers: Numbers) -> Comparison:
    gap = numbers.gap_to(ours)
    if numbers.has_bits_of(ours):
        opening = "Equal: the gap is 0, and every value has the bits of the given numbers."
        return Comparison(ours, gap, opening, [])
    if numbers.has_digits_of(ours):
        opening = (
            "Every value agrees in all the digits that were written. Bits cannot be compared, so "
            "give check() a tolerance."
        )
        return Comparison(ours, gap, opening, [], is_within_digits=True)
    refit = _best_refit(ours, numbers, gap)
    if refit is None:
        return Comparison(ours, gap, _NOT_EQUAL, _without_refit(ours, numbers))
    findings = _changes(ours._options, refit._options, numbers)
    return Comparison(ours, gap, _NOT_EQUAL, findings, _agreement(refit, numbers), refit)


def _best_refit(ours: PPRModel, numbers: Numbers, gap: float) -> PPRModel | None:
    """Return the first refit that gives the numbers or, failing that, that closes a wide gap."""
    nearly = None
    for options in _candidates(ours._options, numbers, gap):
        with contextlib.suppress(ValueError):  # Not every guess can be fitted.
            refit = _refitted(ours, options)
            if numbers.has_digits_of(refit):
                return refit
            if nearly is None and gap > CLOSE >= numbers.gap_to(refit):
                nearly = refit
    return nearly


def _candidates(options: Options, numbers: Numbers, gap: float) -> Iterator[Options]:
    """Yield the smaller changes first."""
    if numbers.options:
        yield numbers.options
        return
    platforms = dict.fromkeys([options.r_platform, *PLATFORMS])
    versions = dict.fromkeys([options.r_version, *VERSIONS])
    builds = [RBuild(version, name) for name, version in itertools.product(platforms, versions)]
    yield from map(options.following, builds[1:])
    if gap > CLOSE:
        yield from single_changes(options)


def _refitted(fit: PPRModel, options: Options) -> PPRModel:
    data = fit._training
    if data.call and (again := evaluated(data.call._replace(r=options.r))):
        data = again._replace(weights=data.weights, ww=data.ww, ww_rule=data.ww_rule)
    return PPRModel(ModelData.of(data), options, fit_one(data, options))


def _changes(ours: Options, theirs: Options, numbers: Numbers) -> list[Finding]:
    findings = compare_options(ours, theirs)
    if ours.r_version != theirs.r_version:
        findings.append(other_version(ours, theirs))
    if ours.r_platform != theirs.r_platform:
        findings.append(other_platform(ours, theirs, is_guessed=numbers.options is None))
    return findings


def _agreement(refit: PPRModel, numbers: Numbers) -> str:
    if numbers.has_bits_of(refit):
        return "A refit with these changes gives the bits of those numbers."
    if numbers.has_digits_of(refit):
        return "A refit with these changes gives those numbers, in every digit that was written."
    return f"A refit with these changes has a gap of {numbers.gap_to(refit):.2g}."


def _without_refit(ours: PPRModel, numbers: Numbers) -> list[Finding]:
    if numbers.options:
        text = "The other model keeps no rows, so its data cannot be compared. They may differ."
        return [*_changes(ours._options, numbers.options, numbers), Finding("unknown", text)]
    if numbers.new is None and not _keeps_the_mean(ours, numbers):
        text = (
            "Fitted values have the weighted mean of y, and these do not. So the rows, the "
            "response or the weights differ. Save R's fit with saveRDS to see which."
        )
        return [Finding("unknown", text)]
    text = (
        "No other version or platform of R gives them. Plain numbers cannot rule out other "
        "options, rows or columns: to do that, save R's fit with saveRDS, and compare with it."
    )
    return [Finding("unknown", text, is_rounding=True)]


def _keeps_the_mean(ours: PPRModel, numbers: Numbers) -> bool:
    weights = near_one(ours._training.weights)
    shifts = np.average(numbers.values - numbers.counterparts(ours), axis=1, weights=weights)
    return bool((np.abs(shifts) <= numbers.rounding.max(axis=1) + CLOSE * ours.ys).all())
