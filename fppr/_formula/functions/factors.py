"""Functions that make, change and undo factors."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..._base.arguments import check_whole
from ..._base.arrays import Floats
from ..._base.limits import check_memory
from ..._base.text import listing
from ..._numerics.decimals import read_number
from ..._numerics.r_build import RBuild
from ..arithmetic import plus_product
from ..values import (
    Dates,
    Factor,
    Logical,
    Value,
    Whole,
    as_factor,
    as_numbers,
    conformed,
    from_texts,
    is_missing,
)
from .table import Site, is_true, one_number, one_variable, r_function


def texts_of(value: Value) -> list[str]:
    return np.ravel(as_factor(value).labels()).tolist()


def _without_unused(x: Value) -> Factor:
    factor = as_factor(x)
    is_complete = not isinstance(x, (Factor, Logical))  # Numbers get only the levels they have.
    return factor if is_complete else factor.recoded(factor.used_levels())


def as_factor_proper(x: Value) -> Factor:
    """Do R's ``as.factor``, which keeps a factor's unused levels but gives nothing else any."""
    return x if isinstance(x, Factor) and not x.is_text else _without_unused(x)


def _as_trained(factor: Factor, site: Site, key: str) -> Factor:
    """Give a factor its training levels, where their positions matter."""
    return conformed(factor, site.learn(key, lambda: factor.levels), "it")


def codes_of(x: Value, site: Site, key: str) -> Value:
    """Return a factor's codes, from 1, and anything else as it is."""
    if key not in site.state and not (isinstance(x, Factor) and not x.is_text):
        return x
    codes = _as_trained(as_factor(x), site, key).codes
    return Whole(np.where(codes < 0, np.nan, codes + 1.0))


def _relabelled(factor: Factor, labels: list[str]) -> Factor:
    if len(labels) != len(factor.levels) or None in labels:
        raise ValueError(f"it has {len(factor.levels)} levels, and needs a label for each")
    return factor._replace(levels=labels).recoded(list(dict.fromkeys(labels)))


@r_function("factor")
def _factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    *,
    ordered: Value | None = None,
    site: Site,
) -> Factor:
    factor = with_levels(x, levels)
    if labels is not None and levels is None:
        factor = _as_trained(factor, site, "levels")
    if labels is not None:
        factor = with_labels(factor, labels)
    return factor._replace(ordered=is_true(ordered, factor.ordered))


def with_levels(x: Value, levels: Value | None) -> Factor:
    """Return a factor with the given levels, or else with those that occur."""
    if levels is None:
        return _without_unused(x)
    given = texts_of(levels)
    if len(set(given)) < len(given) or None in given:
        raise ValueError("its levels are repeated or missing")
    if isinstance(x, Whole) and isinstance(levels, np.ndarray):
        x = x.values  # So that 100000 is spelled as in the levels.
    return as_factor(x).recoded(given)


def with_labels(factor: Factor, labels: Value) -> Factor:
    names = texts_of(labels)
    if len(names) == 1 < len(factor.levels):
        names = [f"{names[0]}{k + 1}" for k in range(len(factor.levels))]
    return _relabelled(factor, names)


@r_function("ordered")
def _ordered(
    x: Value, levels: Value | None = None, labels: Value | None = None, *, site: Site
) -> Factor:
    return _factor(x, levels, labels, site=site)._replace(ordered=True)


r_function("as.factor")(as_factor_proper)
r_function("droplevels")(_without_unused)


@r_function("as.ordered")
def _as_ordered(x: Value) -> Factor:
    return x if isinstance(x, Factor) and x.ordered else _without_unused(x)._replace(ordered=True)


@r_function("as.character")
def _as_character(x: Value) -> Factor:
    return from_texts(np.asarray(as_factor(x).labels(), object))


@r_function("as.numeric", "as.double")
def _as_numeric(x: Value, *, site: Site) -> Floats:
    x = codes_of(x, site, "levels")
    if not isinstance(x, Factor):
        return as_numbers(x)
    numbers = [read_number(level, site.r) for level in x.levels]
    return np.array([*numbers, None], np.float64)[x.codes]


@r_function("as.integer")
def _as_integer(x: Value, *, site: Site) -> Whole:
    numbers = np.trunc(_as_numeric(x, site=site)) + 0.0
    return Whole(np.where(np.abs(numbers) < 2**31, numbers, np.nan))


@r_function("relevel")
def _relevel(x: Value, ref: Value, *, site: Site) -> Factor:
    factor = _as_trained(as_factor_proper(x), site, "levels")
    if factor.ordered:
        raise ValueError("an ordered factor has no reference level")
    if isinstance(ref, Factor):
        first = texts_of(ref)[0]
    else:
        first = factor.levels[check_whole(one_number(ref), "ref", 1, len(factor.levels)) - 1]
    if site.is_training and first not in factor.levels:
        raise ValueError(f"{first!r} is not one of its levels, {listing(factor.levels)}")
    return factor.recoded([first, *(level for level in factor.levels if level != first)])


@r_function("addNA")
def _add_na(x: Value, ifany: Value | None = None) -> Factor:
    factor = as_factor_proper(x)
    if is_true(ifany) and not is_missing(factor).any():
        return factor
    factor = factor.recoded(list(dict.fromkeys([*factor.levels, "NA"])))
    return factor._replace(
        codes=np.where(factor.codes < 0, factor.levels.index("NA"), factor.codes)
    )


@r_function("interaction")
def _interaction(*values: Value, drop: Value | None = None, sep: Value | None = None) -> Factor:
    """Cross factors, with the first changing fastest."""
    factors = [as_factor_proper(value) for value in values]
    sizes = [len(factor.levels) for factor in factors]
    check_memory(200 * math.prod(sizes), f"an interaction of {math.prod(sizes):,} levels")
    separator = "." if sep is None else texts_of(sep)[0]
    cells = itertools.product(*(factor.levels for factor in reversed(factors)))
    levels = [separator.join(reversed(cell)) for cell in cells]
    codes = sum(factor.codes * math.prod(sizes[:k]) for k, factor in enumerate(factors))
    missing = np.any([is_missing(factor) for factor in factors], axis=0)
    crossed = _relabelled(Factor(np.where(missing, -1, codes), levels), levels)
    return _without_unused(crossed) if is_true(drop) else crossed


@r_function("levels")
def _levels(x: Value, *, site: Site) -> Factor:
    if site.is_training and not (isinstance(x, Factor) and not x.is_text):
        raise ValueError("only a factor has levels; put factor() around it")
    return from_texts(np.array(site.learn("levels", lambda: as_factor(x).levels), object))


@r_function("nlevels")
def _nlevels(x: Value, *, site: Site) -> Whole:
    return Whole(np.array(float(_levels(x, site=site).codes.size)))


@r_function("cut")
def _cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
    *,
    site: Site,
) -> Value:
    if isinstance(x, Dates):
        raise ValueError("it does not take dates; use as.numeric on them")
    numbers = one_variable(x)
    edges = np.sort(np.ravel(as_numbers(breaks)))
    if edges.size == 1:
        count = check_whole(one_number(breaks), "the number of intervals", 2, 10**6)
        edges = np.array(
            site.learn("breaks", lambda: _equal_breaks(numbers, count, site.r).tolist())
        )
    if not (edges.size > 1 and (edges[1:] > edges[:-1]).all()):
        raise ValueError("its breaks are repeated or missing")
    closed_right = is_true(right, True)
    closed_end = is_true(include_lowest)
    codes = np.searchsorted(edges, numbers, "left" if closed_right else "right") - 1
    if closed_end:
        codes[numbers == edges[0 if closed_right else -1]] = 0 if closed_right else edges.size - 2
    codes[codes == edges.size - 1] = -1
    if isinstance(labels, Logical) and labels.values.size == 1 and not is_true(labels):
        return Whole(np.where(codes < 0, np.nan, codes + 1.0))
    digits = 3 if dig_lab is None else check_whole(one_number(dig_lab), "dig.lab", 1, 22)
    names = _interval_names(edges, digits, closed_right, closed_end)
    factor = Factor(codes, names, is_true(ordered_result))
    return factor if labels is None else _relabelled(factor, texts_of(labels))


def _equal_breaks(numbers: Floats, count: int, r: RBuild) -> Floats:
    """Divide the range evenly, and move the two ends out by a thousandth of it."""
    known = numbers[~np.isnan(numbers)]
    if not (known.size and np.isfinite(known).all()):
        raise ValueError("it needs finite values")
    low, high = known.min(), known.max()
    margin = (high - low or abs(low) or 1.0) / 1000
    if low == high:
        inner = _between(low - margin, high + margin, count, r)
    else:
        inner = _between(low, high, count, r)
    return np.array([low - margin, *inner, high + margin])


def _between(low: float, high: float, count: int, r: RBuild) -> Floats:
    """Return the points that cut a range into equal parts, as R's ``seq.int`` has them."""
    steps = np.arange(1, count)
    width = (high - low) / count
    return plus_product(low, steps, width, r) if r.fuses_sequences else low + steps * width


def _interval_names(edges: Floats, digits: int, closed_right: bool, closed_end: bool) -> list[str]:
    """Write the breaks with the fewest digits that tell them apart."""
    infinity = " Inf" if edges[0] == -math.inf else "Inf"  # R pads it to the width of "-Inf".
    spelled = {math.inf: infinity, -math.inf: "-Inf"}
    for tried in range(digits, max(digits, 12) + 1):
        texts = [spelled.get(edge, f"{edge + 0.0:.{tried}g}") for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            opening, closing = "(]" if closed_right else "[)"
            names = [f"{opening}{a},{b}{closing}" for a, b in itertools.pairwise(texts)]
            if closed_end:
                k = 0 if closed_right else -1
                names[k] = f"[{names[k][1:-1]}]"
            return names
    return [f"Range_{k}" for k in range(1, edges.size)]
