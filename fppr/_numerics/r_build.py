"""Which R a result follows: its version and its platform, and what those do to its arithmetic."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from .._base.text import listing

_AS_PRINTED = r'\s*(\[1\] )?"?'
_BEFORE_NUMBER = _AS_PRINTED + r"((R|Rscript \(R\)) (version )?)?"
_VERSION = re.compile(_BEFORE_NUMBER + r'(?P<number>\d+\.\d+(\.\d+)?)([\s"].*)?', re.DOTALL)


class _Platform(NamedTuple):
    in_r: str  # A pattern for ``R.version$platform``.
    is_fused: bool
    long_double_bits: int


PLATFORMS = {
    "x86-64": _Platform(r"x86_64-\w+-(linux|darwin)[-\w.]*", False, 64),
    "windows": _Platform(r"x86_64-w64-mingw32(/x64)?", False, 64),
    "apple-silicon": _Platform(r"aarch64-apple-darwin[\d.]*", True, 53),
    "arm-linux": _Platform(r"aarch64-(unknown-)?linux-gnu", True, 113),
}

VERSIONS = ("4.6", "4.5", "4.2")  # Every other version computes as one of these does.


class RBuild(NamedTuple):
    """One version of R, on one platform. The defaults are those of every public function."""

    version: str = "4.6"
    platform: str = "x86-64"

    @classmethod
    def read(cls, r_version: object, r_platform: object) -> RBuild:
        """Check a user's two arguments, and spell them one way."""
        return cls(_version_number(r_version), platform_name(r_platform))

    def is_at_least(self, major: int, minor: int) -> bool:
        return _major_and_minor(self.version) >= (major, minor)

    @property
    def is_fused(self) -> bool:
        """Whether R's compiled code rounds a product, and the sum that takes it, only once."""
        return PLATFORMS[self.platform].is_fused

    @property
    def long_double_bits(self) -> int:
        """The length of the significand in which R adds up columns and reads numbers."""
        return PLATFORMS[self.platform].long_double_bits

    @property
    def fuses_long_doubles(self) -> bool:
        """No processor can, unless they are plain doubles."""
        return self.is_fused and self.long_double_bits == 53

    @property
    def fuses_sequences(self) -> bool:
        """Whether ``seq.int`` is fused too, which clang does and gcc does not."""
        return self.platform == "apple-silicon"

    @property
    def squares_for_whole_powers(self) -> bool:
        """Whether the C library's ``pow`` squares repeatedly, as mingw-w64's does up to 11."""
        return self.platform == "windows"


DEFAULT_R = RBuild()


def _version_number(r_version: object) -> str:
    """Return "4.4.1", from that or from a line such as "R version 4.4.1 (2024-06-14)"."""
    found = _VERSION.fullmatch(r_version) if isinstance(r_version, str) else None
    if not found:
        raise ValueError(
            'r_version must be a string such as "4.6", "4.4.3" or what R.version.string holds, '
            f"not {r_version!r}"
        )
    return found["number"]


def platform_name(r_platform: object) -> str:
    """Return "apple-silicon", from that or from R's "aarch64-apple-darwin20"."""
    if isinstance(r_platform, str):
        if r_platform in PLATFORMS:
            return r_platform
        for name, platform in PLATFORMS.items():
            if re.fullmatch(rf'{_AS_PRINTED}{platform.in_r}( \(64-bit\))?"?\s*', r_platform):
                return name
    raise ValueError(
        f"r_platform must be one of {listing(PLATFORMS)}, or what R.version$platform holds on one "
        f"of those, not {r_platform!r}"
    )


@functools.lru_cache
def _major_and_minor(number: str) -> tuple[int, ...]:
    return tuple(map(int, number.split(".")[:2]))
