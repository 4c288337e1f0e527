"""The arguments of `fppr.ppr` that do not describe data."""

from __future__ import annotations

from typing import Any, NamedTuple

from ._arguments import check_choice, check_flag, check_number, check_span, check_whole, listing
from ._constants import generation
from ._workspace import Settings

_SMOOTHERS = ("supsmu", "spline", "gcvspline", "poly")


class Options(NamedTuple):
    nterms: int
    max_terms: int | None = None  # None follows nterms, also through `update`.
    optlevel: int = 2
    sm_method: str = "supsmu"
    bass: float = 0.0
    span: float = 0.0
    df: float = 5.0
    gcvpen: float = 1.0
    degree: int = 3
    standardize: bool = False
    r_version: str = "4.6"

    def checked(self) -> Options:
        """Return the options as plain Python values, or refuse them."""
        nterms = check_whole(self.nterms, "nterms", 1)
        max_terms = self.max_terms
        if max_terms is not None:
            max_terms = check_whole(max_terms, "max_terms", 1)
            if max_terms < nterms:
                raise ValueError(f"max_terms ({max_terms}) must be at least nterms ({nterms})")
        if check_number(self.df, "df", 0) == 0:
            raise ValueError("df must be positive, not 0")
        generation(self.r_version)
        return Options(
            nterms,
            max_terms,
            check_whole(self.optlevel, "optlevel", 0, 3),
            _smoother_name(self.sm_method),
            check_number(self.bass, "bass", 0, 10),
            check_span(self.span),
            float(self.df),
            check_number(self.gcvpen, "gcvpen", 0),
            check_whole(self.degree, "degree", 1, 30),
            check_flag(self.standardize, "standardize"),
            str(self.r_version),
        )

    def changed(self, changes: dict[str, Any]) -> Options:
        """Return the checked options with some replaced by name."""
        for name in changes:
            if name not in self._fields:
                known = listing(self._fields, most=len(self._fields))
                raise TypeError(f"unexpected argument {name!r}; the options of a fit are {known}")
        return self._replace(**changes).checked()

    def settings(self) -> Settings:
        return Settings(
            self.max_terms or self.nterms,
            self.optlevel,
            self.sm_method,
            self.span,
            self.bass,
            self.df,
            self.gcvpen,
            self.degree,
            generation(self.r_version),
        )

    def as_arguments(self) -> list[str]:
        """Return the options that differ from their defaults, as they would be typed."""
        return [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self._asdict().items()
            if value != self._field_defaults.get(name)
        ]


def _smoother_name(given: Any) -> str:
    """Complete an unambiguous abbreviation, as R does: its own help page writes "gcv"."""
    matches = [name for name in _SMOOTHERS if isinstance(given, str) and name.startswith(given)]
    return check_choice(matches[0] if len(matches) == 1 else given, "sm_method", _SMOOTHERS)
