"""`compare`, and what it returns."""

from __future__ import annotations

import os
import textwrap
from typing import get_args

import numpy as np

from ..._base.text import listing
from ..._base.warnings import collect_warnings
from ..._ppr.classification import PPRClassification
from ..._ppr.cross_validation.model import PPRCrossValidation
from ..._ppr.model import PPRModel
from ..._storage.pickles import Stored
from ..._storage.records import register
from ..rds.fits import read_fit
from .diagnosis import diagnose
from .evidence import Cause, Finding, RFit

_LINE_WIDTH = 88


class Comparison(Stored):
    """What `fppr.compare` found. It is true if the fits are equal, and prints as a report.

    Examples
    --------
    >>> import fppr
    >>> data = fppr.read_r_data("examples/warpbreaks.rds")
    >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1, bass=5)
    >>> found = fppr.compare(fit, "examples/warpbreaks-fit.rds")
    >>> found.is_equal, found.causes
    (False, ['options'])
    """

    def __init__(self, verdict: str, findings: list[Finding], remark: str = "") -> None:
        self._verdict = verdict
        self._findings = sorted(findings, key=lambda found: get_args(Cause).index(found.cause))
        self._remark = remark

    @property
    def is_equal(self) -> bool:
        """Whether every number has R's bits."""
        return not self._findings

    @property
    def causes(self) -> list[Cause]:
        """Why the fits differ; empty if they are equal.

        Each is one of "r_version", "options", "rows", "columns", "levels", "contrasts",
        "predictors", "response", "weights" and "unknown".
        """
        return list(dict.fromkeys(found.cause for found in self._findings))

    def check(self) -> None:
        """Raise an `AssertionError` with the report, unless the fits are equal.

        Examples
        --------
        >>> import fppr
        >>> data = fppr.read_r_data("examples/warpbreaks.rds")
        >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1)
        >>> fppr.compare(fit, "examples/warpbreaks-fit.rds").check()
        """
        __tracebackhide__ = True  # pytest then shows the caller's line.
        if not self.is_equal:
            raise AssertionError(repr(self))

    def __bool__(self) -> bool:
        return self.is_equal

    def __repr__(self) -> str:
        parts = [self._verdict, *(f"{cause}: {text}" for cause, text in self._findings)]
        return "\n".join(map(_wrapped, filter(None, [*parts, self._remark])))


def _wrapped(text: str) -> str:
    return textwrap.fill(
        text, _LINE_WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )


def compare(
    fit: PPRModel | PPRClassification | PPRCrossValidation,
    r_fit: str | os.PathLike[str] | PPRModel,
    name: str | None = None,
) -> Comparison:
    """Say whether a fit has the bits of one that R saved and, if not, why. R is not needed.

    Where the remedies can be tried, it refits with them, and says whether R's bits follow.

    Parameters
    ----------
    fit : PPRModel
        From `ppr`, with its training rows. A classifier stands for its regression, and a
        cross-validation for its chosen model.
    r_fit : str, path-like or PPRModel
        A file of R's ``saveRDS`` or ``save``, or a model from `read_rds`.
    name : str, optional
        Which fit, if the file holds several, as for `read_rds`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import fppr
    >>> data = fppr.read_r_data("examples/warpbreaks.rds")
    >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1)
    >>> fppr.compare(fit, "examples/warpbreaks-fit.rds")
    Equal: every number has the bits of the fit from R 4.6.
    """
    ours = _regression(fit)
    theirs = _fit_of_r(r_fit, name)
    origin = f"the fit from R {theirs.options.r_version}"
    differing = theirs.differing_numbers(ours._solution, ours._training.y)
    if not differing:
        return Comparison(f"Equal: every number has the bits of {origin}.", [])

    with collect_warnings(), np.errstate(all="ignore"):  # The fit itself gave any that matter.
        findings, is_complete, remark = diagnose(ours._training, ours._options, theirs)
    if not (findings and is_complete):
        findings.append(Finding("unknown", _without_cause(ours, theirs, bool(findings))))
    shown = ", ".join(differing[:3]) + (" and more" if len(differing) > 3 else "")
    return Comparison(f"Not equal to {origin}, in {shown}.", findings, remark)


def _regression(fit: object) -> PPRModel:
    if isinstance(fit, PPRCrossValidation):
        fit = fit.model
    if isinstance(fit, PPRClassification):
        fit = fit.regression
    if not isinstance(fit, PPRModel):
        raise ValueError(f"fit must come from fppr.ppr, but is a {type(fit).__name__}")
    if not fit._data.keeps_rows:
        raise ValueError(
            "fit has no training rows, since it came from R or was saved without them. Pass a new "
            "fit first, and R's second."
        )
    return fit


def _fit_of_r(given: object, name: str | None) -> RFit:
    if isinstance(given, (str, os.PathLike)):
        given = read_fit(given, name, must_predict=False)
    elif name is not None:
        raise ValueError("name chooses among the fits in a file, so it goes with a path")
    if not (isinstance(given, PPRModel) and given._data.rows and given._data.rows.in_r):
        raise ValueError("r_fit must be the path of R's file, or what fppr.read_rds reads from it")
    return RFit(given._training, given._data.rows.in_r, given._options, given._solution)


def _without_cause(ours: PPRModel, theirs: RFit, has_others: bool) -> str:
    parts = [
        f"No {'other ' * has_others}cause was found. The data may differ in bits that R's file "
        "does not show, or R may have run on another processor or BLAS."
    ]
    if unknown := theirs.data.unknown:
        parts.append(f"R did not keep the value of {listing(unknown)}.")
    return " ".join([*parts, f"sensitivity() says: {ours.sensitivity(progress=False)}"])


register("comparison", Comparison, is_public=True)
register("cause", Finding)
