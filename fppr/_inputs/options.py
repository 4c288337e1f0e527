"""Checks the options of a fit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.arguments import check_choice, check_flag, check_number, check_span, check_whole
from .._base.text import listing
from .._numerics.fit_options import Options
from .._numerics.r_build import RBuild
from ..smart import SMOOTHERS


def read_options(given: Mapping[str, Any], base: Options | None = None) -> Options:
    """Return options as plain Python values, or refuse them. `base` has those not given."""
    for name in given:
        if name not in Options._fields:
            known = listing(Options._fields, most=len(Options._fields))
            raise TypeError(f"unexpected argument {name!r}; the options of a fit are {known}")
    options = Options(**given) if base is None else base._replace(**given)
    nterms = check_whole(options.nterms, "nterms", 1)
    max_terms = options.max_terms
    if max_terms is not None:
        max_terms = check_whole(max_terms, "max_terms", 1)
        if max_terms < nterms:
            raise ValueError(f"max_terms ({max_terms}) must be at least nterms ({nterms})")
    if check_number(options.df, "df", 0) == 0:
        raise ValueError("df must be positive, not 0")
    options = options.following(RBuild.read(options.r_version, options.r_platform))
    return options._replace(
        nterms=nterms,
        max_terms=max_terms,
        optlevel=check_whole(options.optlevel, "optlevel", 0, 3),
        sm_method=_smoother_name(options.sm_method),
        bass=check_number(options.bass, "bass", 0, 10),
        span=check_span(options.span),
        df=float(options.df),
        gcvpen=check_number(options.gcvpen, "gcvpen", 0),
        degree=check_whole(options.degree, "degree", 1, 30),
        standardize=check_flag(options.standardize, "standardize"),
    )


def _smoother_name(given: object) -> str:
    """Complete an unambiguous abbreviation, as R does: its own help page writes "gcv"."""
    matches = [name for name in SMOOTHERS if isinstance(given, str) and name.startswith(given)]
    return check_choice(matches[0] if len(matches) == 1 else given, "sm_method", list(SMOOTHERS))
