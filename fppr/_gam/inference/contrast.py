"""The change in the average prediction when some variables are set to other values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import scipy

from ..._base.arguments import check_choice, check_level, check_number
from ..._base.arrays import Floats
from ..._base.hints import ContrastScale, NewRows
from ..._base.text import listing
from ..._base.warnings import collect_warnings
from ..._inputs.background import Background, read_background
from ..families.links import Identity
from ..records import GamFit
from ..terms.random import RandomIntercept
from ..terms.smooth import SmoothTerm
from ..terms.spline_term import SplineTerm
from . import indices
from .extrapolation import warn_if_far
from .index_strength import IndexStrength
from .quantities import Average, Contrast
from .rows import background_offset, read_rows, why_not_estimable
from .standard_errors import Estimate, estimate, interval_table, within_sign

Changes = Mapping[Hashable, Sequence[object]]


def contrast(
    fit: GamFit, changes: Changes, scale: ContrastScale, data: NewRows | None, level: float
) -> pd.DataFrame:
    check_choice(scale, "scale", get_args(ContrastScale))
    if scale == "odds" and not fit.family.has_classes:
        raise ValueError(f"family={fit.options.family!r} has no odds. Use scale='ratio'.")
    _check_pairs(changes)
    background = read_background(fit.data.predictors, fit.data, data)
    of_indices = _indices_among(changes, fit, background)
    pairs = {name: _pair(fit, background, name, changes[name], of_indices) for name in changes}
    before, after = (
        average_at(fit, background, {name: pair[side] for name, pair in pairs.items()})
        for side in (0, 1)
    )
    _refuse_unseen(fit, before.x, after.x)
    warn_if_far(fit, np.hstack([before.x, after.x]))
    predictor = fit.posterior.predictor
    if scale == "ratio" and min(before.value(predictor).min(), after.value(predictor).min()) <= 0:
        raise ValueError("a ratio needs two positive means. Use scale='difference'.")

    change = estimate(fit, Contrast(over_levels(fit, before), over_levels(fit, after), scale))
    strengths = [IndexStrength.of(fit, place) for place in of_indices.values()]
    bounds = _bounds(change, strengths, 1 - check_level(level))
    if fit.family.takes_numbers:
        bounds[:, -1] = within_sign(bounds[:, -1], _known_sign(fit, before.x, after.x, of_indices))
    table = interval_table(change, bounds, scale != "difference")
    if strengths:
        table["p_value"] = [_p_value(change, strengths, row) for row in range(len(table))]
    if not fit.family.takes_numbers:
        return table.set_axis(pd.Index(fit.data.responses.names, name="class"))
    label = ", ".join(_label(name, pairs[name]) for name in pairs)
    return table[-1:].set_axis([label])


def _check_pairs(changes: object) -> None:
    if not (isinstance(changes, Mapping) and changes):
        raise ValueError("a contrast needs a dict of two values for each variable: {'a': (0, 1)}")
    for name, pair in changes.items():
        is_ordered = pd.api.types.is_list_like(pair, allow_sets=False)
        if not (len(pair) == 2 if is_ordered else isinstance(pair, str) and pair == "iqr"):
            raise ValueError(
                f"a contrast needs two values of {name}, from and to, or 'iqr', not {pair!r}"
            )


def _indices_among(
    names: Collection[Hashable], fit: GamFit, background: Background
) -> dict[Hashable, int]:
    """Return the places of those that name an index. A variable of the same name comes first."""
    return {
        name: place
        for name, place in indices.named_indices(fit).items()
        if name in names and name not in background.variables
    }


def _pair(
    fit: GamFit,
    background: Background,
    name: Hashable,
    spec: Sequence[object],
    of_indices: Mapping[Hashable, int],
) -> Sequence[object]:
    if not isinstance(spec, str):
        return list(spec)
    if name in of_indices:
        place = of_indices[name]
        u = fit.posterior.predictor.ridges[place].project(average_at(fit, background, {}).x)
        return indices.quartiles(indices.in_own_units(fit, place, u), background.weights)
    background.check_name(name)
    if background.is_factor(name) or background.frame[name].dtype.kind not in "fiu":
        raise ValueError(
            f"{name} has no quartiles, since it is not a measurement. Give two values."
        )
    return indices.quartiles(background.frame[name].to_numpy(float), background.weights)


def _label(name: Hashable, pair: Sequence[object]) -> str:
    first, second = (_rounded(value, pair) for value in pair)
    return f"{name}: {first} to {second}"


def _rounded(value: object, pair: Sequence[object]) -> str:
    """Keep four digits of a fraction, or as many as tell the pair apart."""
    if not isinstance(value, (float, np.floating)) or value % 1 == 0:
        return str(value)
    digits = next((k for k in range(4, 17) if len({format(v, f".{k}g") for v in pair}) > 1), 4)
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def over_levels(fit: GamFit, average: Average) -> Average:
    """Average over each random intercept's distribution too, unless all rows are of one level.

    The fitted intercepts are shrunk, so under a curved link their own spread would not do.
    """
    if fit.is_earlier or isinstance(fit.family.link, Identity):
        return average
    x = average.x.copy()
    integrated = []
    for random in fit.posterior.predictor.of_kind(RandomIntercept).values():
        codes = random.codes(x)
        if np.ptp(codes) > 0 or codes[0] == random.levels:
            x[random.column] = random.levels
            integrated.append(random.name)
    return replace(average, x=x, integrated=integrated)


def average_at(fit: GamFit, background: Background, values: Mapping[Hashable, object]) -> Average:
    """Set some variables, or named indices, to one value in every row."""
    places = _indices_among(values, fit, background)
    of_columns = {name: value for name, value in values.items() if name not in places}
    for name, value in of_columns.items():
        background.check_value(name, value)
    with collect_warnings():  # Those that matter become errors here.
        rows = read_rows(
            fit, background.with_values(of_columns), background_offset(fit, background)
        )
    if cause := why_not_estimable(fit, rows.x):
        raise ValueError(
            f"the rows at {dict(values)} have no prediction, since {cause}. Pass as data= only "
            "rows that have one."
        )
    if np.isnan(rows.eta).any():
        raise ValueError(f"the formula is undefined for some rows at {dict(values)}")

    x = rows.x
    for name in places:
        ridge = fit.posterior.predictor.ridges[places[name]]
        inside = dict(fit.data.predictors.groups)
        if shared := [n for n in of_columns if np.isin(inside[n], ridge.columns).any()]:
            raise ValueError(f"{name} cannot be set together with its own column {listing(shared)}")
        value = check_number(values[name], f"the value of {name}", -math.inf)
        x = indices.with_projection(fit, ridge, x, indices.standardised(fit, places[name], value))
    return Average(x, rows.offset, fit.family.link, background.weights)


def _refuse_unseen(fit: GamFit, before: Floats, after: Floats) -> None:
    """Refuse a change to or from what no training row had."""
    names = fit.data.predictors.names
    changes = (before != after).any(axis=1)
    for random in fit.posterior.predictor.of_kind(RandomIntercept).values():
        is_new = any((random.codes(x) == random.levels).any() for x in (before, after))
        if changes[random.column] and is_new:
            levels = fit.formula_terms.called(random.name).levels
            raise ValueError(
                f"{random.name} is set to a level that training did not have, whose effect cannot "
                f"be estimated. The model knows {listing(levels)}."
            )
    if (constant := changes & (np.ptp(fit.statistics.ranges, axis=0) == 0)).any():
        raise ValueError(
            f"the contrast changes {listing(itertools.compress(names, constant))}, which was the "
            "same in every training row, so its effect cannot be estimated"
        )


def _bounds(change: Estimate, strengths: list[IndexStrength], alpha: float) -> Floats:
    margin = -scipy.special.stdtrit(change.df, alpha / 2) * change.se
    inwards = sum(strength.kept(alpha) - 1 for strength in strengths) * change.value
    return change.value + np.array(
        [np.minimum(inwards, 0) - margin, np.maximum(inwards, 0) + margin]
    )


def _p_value(change: Estimate, strengths: list[IndexStrength], row: int) -> float:
    """Return the least alpha at which the interval leaves out 0."""

    def clearance(log_alpha: float) -> float:
        lower, upper = _bounds(change, strengths, math.exp(log_alpha))[:, row, 0]
        return float(max(lower, -upper))

    least = math.log(change.p_values[row, 0])
    if not clearance(0.0) > 0:
        return 1.0 if np.isfinite(least) else math.nan
    if clearance(least) >= 0:
        return math.exp(least)
    return math.exp(scipy.optimize.bisect(clearance, least, 0.0, xtol=1e-9))


def _known_sign(
    fit: GamFit, before: Floats, after: Floats, of_indices: Mapping[Hashable, int]
) -> int:
    """Return 1 or -1 if shapes and signs let the change go only one way, and otherwise 0."""
    formula_terms = fit.formula_terms
    moves = after - before
    unexplained = set(np.flatnonzero(moves.any(axis=1)).tolist())
    ways: set[float] = set()
    for place, curve in enumerate(fit.posterior.predictor.terms):
        if not (isinstance(curve, SplineTerm) and curve.name):
            continue
        named = formula_terms.called(curve.name)
        shape = fit.shapes[named.columns[0]]
        moved = [column for column in named.columns if column in unexplained]
        if moved and (place in of_indices.values() or isinstance(curve, SmoothTerm)):
            ways.update(shape * np.unique(np.sign(curve.project(moves))))
        elif moved:
            signs = fit.signs[moved, None]
            ways.update(shape * np.unique(signs * np.sign(moves[moved])))
        unexplained -= set(moved)
    return int(ways.pop()) if len(ways) == 1 and not unexplained else 0
