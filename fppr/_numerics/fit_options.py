"""The arguments of `fppr.ppr` that do not describe data."""

from __future__ import annotations

from typing import Any, NamedTuple

from .constants import Generation, generation
from .r_build import DEFAULT_R, RBuild


class Options(NamedTuple):
    """The arguments of `fppr.ppr` that do not describe data."""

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
    r_version: str = DEFAULT_R.version
    r_platform: str = DEFAULT_R.platform

    @property
    def most_terms(self) -> int:
        return self.max_terms or self.nterms

    @property
    def r(self) -> RBuild:
        return RBuild(self.r_version, self.r_platform)

    @property
    def constants(self) -> Generation:
        return generation(self.r)

    def following(self, r: RBuild) -> Options:
        return self._replace(r_version=r.version, r_platform=r.platform)

    def changed(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        return {k: v for k, v in self._asdict().items() if v != self._field_defaults.get(k)}

    def as_arguments(self) -> list[str]:
        """Return those options as they would be typed."""
        return [
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self.changed().items()
        ]
