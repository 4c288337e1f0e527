"""What `compare` returns: the gap, the verdict and the causes."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, get_args

from ..._base.arguments import check_number
from ..._ppr.model import PPRModel
from ..._ppr.sensitivity import Sensitivity
from ..._storage.pickles import Stored
from ..._storage.records import register
from .evidence import CLOSE, Cause, Finding

Verdict = Literal["equal", "close", "unstable", "different"]

_LINE_WIDTH = 88
_MARGIN = 2  # Twenty refits do not find the largest move that rounding can cause.


class Comparison(Stored):
    """What `fppr.compare` found. It is true if the fits are equal, and prints as a report.

    Examples
    --------
    >>> import fppr
    >>> data = fppr.read_r_data("examples/warpbreaks.rds")
    >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1, bass=5)
    >>> found = fppr.compare(fit, "examples/warpbreaks-fit.rds")
    >>> found.verdict, found.causes
    ('different', ['options'])
    >>> fppr.compare(found.refit, "examples/warpbreaks-fit.rds").verdict
    'equal'
    """

    def __init__(
        self,
        fit: PPRModel,
        gap: float,
        opening: str,
        findings: list[Finding],
        remark: str = "",
        refit: PPRModel | None = None,
        is_within_digits: bool = False,
    ) -> None:
        self._fit = fit
        self._gap = gap
        self._opening = opening
        self._findings = sorted(findings, key=lambda each: get_args(Cause).index(each.cause))
        self._remark = remark
        self._refit = refit
        self._is_within_digits = is_within_digits

    @property
    def is_equal(self) -> bool:
        """Whether every number has R's bits."""
        return not (self._findings or self._is_within_digits)

    @property
    def gap(self) -> float:
        """The root mean square difference from R's values, over the standard deviation of y.

        It is taken over the rows that both sides have, and is NaN if there are none.
        """
        return self._gap

    @property
    def verdict(self) -> Verdict:
        """One of four words.

        "equal" means R's bits. "close" means that the gap is at most 1e-6, or that plain numbers
        agree in every digit that was written. "unstable" means that the gap is larger, but at
        most twice what `PPRModel.sensitivity` finds, and that no cause was found beyond rounding,
        R's version and its platform. Anything else is "different".
        """
        if self.is_equal:
            return "equal"
        if self._gap <= CLOSE or self._is_within_digits:
            return "close"
        if self._is_only_rounding and self._gap <= self._reach_of_rounding:
            return "unstable"
        return "different"

    @property
    def causes(self) -> list[Cause]:
        """Why the fits differ; empty if they agree in all that R wrote.

        Each is one of "r_version", "r_platform", "options", "rows", "columns", "levels",
        "contrasts", "predictors", "response", "weights" and "unknown".
        """
        return list(dict.fromkeys(finding.cause for finding in self._findings))

    @property
    def refit(self) -> PPRModel | None:
        """The model with the remedies applied; None if none is needed, or none can be applied.

        Its fitted values are in R's order of rows, with your labels. If its columns have R's
        order or signs, then so must the new rows that it predicts.
        """
        return self._refit

    def check(self, tolerance: float | None = None) -> None:
        """Raise an `AssertionError` with the report, unless the fits agree.

        Parameters
        ----------
        tolerance : float, optional
            The largest `gap` that passes. By default, every number must have R's bits. A failure
            also says whether rounding alone can take this fit beyond the tolerance.

        Examples
        --------
        >>> import fppr
        >>> data = fppr.read_r_data("examples/warpbreaks.rds")
        >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1, r_version="4.5")
        >>> fppr.compare(fit, "examples/warpbreaks-fit.rds").check(tolerance=1e-6)
        """
        __tracebackhide__ = True  # pytest then shows the caller's line.
        if tolerance is None:
            if not self.is_equal:
                raise AssertionError(repr(self))
        elif not (self._gap <= check_number(tolerance, "tolerance", 0) or self.is_equal):
            raise AssertionError(f"{self!r}\n{_wrapped(self._about_tolerance(tolerance))}")

    def __bool__(self) -> bool:
        return self.is_equal

    def __repr__(self) -> str:
        return "\n".join(map(_wrapped, filter(None, self._paragraphs())))

    @property
    def _is_only_rounding(self) -> bool:
        return all(finding.is_rounding for finding in self._findings)

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return self._fit.sensitivity(progress=False)

    @property
    def _reach_of_rounding(self) -> float:
        return _MARGIN * self._sensitivity.prediction_spread

    def _paragraphs(self) -> Iterator[str]:
        if math.isfinite(self._gap) and not self.is_equal:
            yield f"{self.verdict.title()}: the gap is {self._gap:.2g} standard deviations of y."
        elif not self.is_equal:
            yield f"{self.verdict.title()}: the gap could not be measured."
        yield self._opening
        for finding in self._findings:
            yield f"{finding.cause}: {finding.text}"
        if self._is_only_rounding and (self._gap > CLOSE or "unknown" in self.causes):
            yield self._about_rounding()
        yield self._remark

    def _about_rounding(self) -> str:
        if self._is_within_digits:
            return ""
        measured = (
            f"In {self._sensitivity.gof.size} refits with X changed in its last bits, the fitted "
            f"values moved by up to {self._sensitivity.prediction_spread:.2g} standard deviations."
        )
        if self.verdict != "unstable":
            return measured
        return (
            f"{measured} So this fit is unstable, and R too would give another model after such "
            "rounding. To keep R's own model, save it there and read it with fppr.read_rds."
        )

    def _about_tolerance(self, tolerance: float) -> str:
        if math.isnan(self._gap):
            return "No tolerance can work until the fits have rows and responses in common."
        parts = [f"The gap is not within the tolerance of {tolerance:g}."]
        if self._is_within_digits:
            parts.append("R's numbers have too few digits for that: write more, or widen it.")
        elif not self._is_only_rounding:
            parts.append("Mend the causes above, since a wider tolerance would hide them.")
        if self._reach_of_rounding <= tolerance:
            parts.append("This fit is stable under rounding, so the tolerance can work for it.")
        elif self._sensitivity.is_stable:
            least = f"{self._reach_of_rounding:.2g}"
            parts.append(f"To allow for rounding, this fit needs a tolerance of at least {least}.")
        else:
            parts.append(
                "No tolerance can work for this fit: it is unstable, and rounding alone moves it "
                f"by {self._sensitivity.prediction_spread:.2g} standard deviations. Test for R's "
                "bits instead, or use R's own model through fppr.read_rds."
            )
        return " ".join(parts)


def _wrapped(text: str) -> str:
    return textwrap.fill(
        text, _LINE_WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )


register("comparison", Comparison, is_public=True, renamed={"verdict": "opening"})
register("cause", Finding)
