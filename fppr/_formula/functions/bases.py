"""Functions that turn a variable into columns, with constants learnt from the training rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.arguments import check_whole
from ..._base.arrays import Floats
from ..._base.limits import check_memory
from ..._base.warnings import warn
from ..._numerics.r_build import RBuild
from ..arithmetic import column_mean, evenly_spaced, powers, quantiles, root_mean_square
from ..polynomials import orthogonal_polynomials, polynomials_by_recurrence
from ..splines import b_splines, natural_splines
from ..values import Logical, Matrix, Value, array_of, as_numbers
from .summaries import mean_of
from .table import Learnt, Site, is_true, one_number, one_variable, r_function


def _numbered(columns: Floats) -> Matrix:
    return Matrix(columns, [str(k + 1) for k in range(columns.shape[1])])


def _known(numbers: Floats) -> Floats:
    known = numbers[~np.isnan(numbers)]
    if not (known.size and np.isfinite(known).all()):
        raise ValueError("it needs finite values")
    return known


@r_function("poly")
def _poly(
    *values: Value, degree: Value | None = None, raw: Value | None = None, site: Site
) -> Matrix:
    if len(values) == 2 and array_of(values[1]).ndim == 0:
        degree = values[1]
        values = values[:1]
    top = 1 if degree is None else check_whole(one_number(degree), "the degree", 1, 100)
    variables = [x for v in values for x in (v.values.T if isinstance(v, Matrix) else [v])]
    if len(variables) == 1:
        return _numbered(_polynomials(variables[0], top, is_true(raw), site.state, site.r))
    width = math.comb(len(variables) + top, top)
    n = len(one_variable(variables[0]))
    check_memory((16 * n + 200) * width, f"a polynomial of {width:,} columns")
    states: list[Learnt] = site.learn("each", lambda: [{} for _ in variables])
    products: dict[tuple[int, ...], Floats] = {(): np.ones(n)}
    for x, state in zip(variables, states, strict=True):  # The first degree changes fastest.
        factors = [np.ones(n), *_polynomials(x, top, is_true(raw), state, site.r).T]
        products = {
            (*degrees, k): product * factor
            for k, factor in enumerate(factors)
            for degrees, product in products.items()
            if sum(degrees) + k <= top
        }
    names = [".".join(map(str, degrees)) for degrees in products]
    return Matrix(np.column_stack(list(products.values()))[:, 1:], names[1:])


def _polynomials(variable: Value, top: int, raw: bool, state: Learnt, r: RBuild) -> Floats:
    x = one_variable(variable)
    if raw:
        return powers(x, range(1, top + 1), r).T
    if state:
        return polynomials_by_recurrence(x, state["alpha"], state["norm2"])
    known = _known(x)  # R stops at a missing value.
    if np.unique(known).size <= top:
        raise ValueError("it needs more distinct values than the degree")
    columns = np.full((x.size, top), np.nan)
    columns[~np.isnan(x)], state["alpha"], state["norm2"] = orthogonal_polynomials(
        known, mean_of(variable, known, r), top, r
    )
    return columns


@r_function("scale")
def _scale(
    x: Value, center: Value | None = None, scale: Value | None = None, *, site: Site
) -> Value:
    numbers = x.values if isinstance(x, Matrix) else one_variable(x)[:, None]

    def setting(
        given: Value | None, off: float, learn: Callable[[Floats, RBuild], float], data: Floats
    ) -> Any:
        if given is None or (isinstance(given, Logical) and is_true(given)):
            return [learn(_known(column), site.r) for column in data.T]
        if isinstance(given, Logical):
            return off
        if as_numbers(given).size != data.shape[1]:
            raise ValueError("center and scale need a number for each column")
        return as_numbers(given).tolist()

    centred = numbers - site.learn("center", lambda: setting(center, 0.0, column_mean, numbers))
    spread = np.array(site.learn("scale", lambda: setting(scale, 1.0, root_mean_square, centred)))
    if not (np.isfinite(spread) & (spread != 0)).all():
        raise ValueError("the variable is constant, or too large to square")
    return Matrix(centred / spread, x.names) if isinstance(x, Matrix) else (centred / spread)[:, 0]


@r_function("ns")
def _ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
    *,
    site: Site,
) -> Matrix:
    numbers = one_variable(x)
    whole = is_true(intercept)
    inner, ends = _knots(numbers, df, knots, Boundary_knots, 1 + whole, site)
    if (inner >= ends[1]).any():
        raise ValueError("a knot lies on its upper boundary; lower df, or give knots")
    return _spline_columns(numbers, natural_splines(numbers, inner, ends, whole, site.r))


@r_function("bs")
def _bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
    *,
    site: Site,
) -> Matrix:
    numbers = one_variable(x)
    whole = is_true(intercept)
    top = 3 if degree is None else check_whole(one_number(degree), "the degree", 1, 20)
    inner, ends = _knots(numbers, df, knots, Boundary_knots, top + whole, site)
    if ((numbers < ends[0]) | (numbers > ends[1])).any():
        warn(f"{site.node} is unreliable beyond its boundary knots, as here. Consider ns.")
    basis = b_splines(numbers, inner, ends, top, site.r)
    return _spline_columns(numbers, basis if whole else basis[1:])


def _spline_columns(x: Floats, basis: Floats) -> Matrix:
    return _numbered(np.where(np.isnan(x), np.nan, basis).T)


def _knots(
    x: Floats,
    df: Value | None,
    knots: Value | None,
    boundary: Value | None,
    least_df: int,
    site: Site,
) -> tuple[Floats, Floats]:
    """Return the inner and the boundary knots. With no inner ones, there are `least_df` columns."""

    def learn_ends() -> list[float]:
        ends = (
            np.sort(np.ravel(as_numbers(boundary)))
            if boundary is not None
            else quantiles(_known(x), np.array([0, 1]))
        )
        if not (ends.size == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise ValueError("it needs two different boundary knots")
        return ends.tolist()

    def learn_inner() -> list[float]:
        if knots is not None:
            given = np.ravel(as_numbers(knots))
            if not ((given >= ends[0]) & (given <= ends[1])).all():
                raise ValueError("its knots must lie within its boundary knots")
            return given.tolist()
        count = 0 if df is None else check_whole(one_number(df), "df", 1, 10**4) - least_df
        if count < 0:
            warn(f"df is too small in {site.node}, so {least_df} was used. Raise it.")
        inside = _known(np.where((x < ends[0]) | (x > ends[1]), np.nan, x))
        inner = quantiles(inside, evenly_spaced(0, 1, max(count, 0) + 2)[1:-1])
        return _off_the_ends(inner, ends, site).tolist()

    ends = np.array(site.learn("ends", learn_ends))
    inner = np.array(site.learn("knots", learn_inner))
    check_memory(24 * x.size * (inner.size + least_df), f"a spline with {inner.size} knots")
    return inner, ends


def _off_the_ends(inner: Floats, ends: Floats, site: Site) -> Floats:
    """From R 4.3, a knot on a boundary moves an eighth of the way to the nearest other knot."""
    if not np.isin(inner, ends).any():
        return inner
    warn(f"ties put a knot of {site.node} on a boundary. Lower df, or give knots.")
    for end, nearest in zip(ends, (np.min, np.max), strict=True):
        others = inner[inner != end]
        if site.r.is_at_least(4, 3) and others.size:
            inner = np.where(inner == end, end + (nearest(others) - end) / 8, inner)
    return inner
