"""Numbers and users' names as text."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable

import numpy as np


def listing(items: Iterable[object], most: int = 8) -> str:
    """Return the first few items, quoted, for a message."""
    shown = [repr(item.item() if isinstance(item, np.generic) else item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def printable(name: object) -> str:
    """Return a name as one line of text, with control characters spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))


def format_numbers(values: Iterable[float], digits: int = 7) -> list[str]:
    """Format numbers alike, with the fewest decimals that show each to `digits` digits."""
    numbers = [float(value) + 0.0 for value in values]
    decimals = mantissa_decimals = 0
    for number in filter(math.isfinite, numbers):
        mantissa, exponent = f"{abs(number):.{digits - 1}e}".split("e")
        needed = len(mantissa.rstrip("0")) - 2
        mantissa_decimals = max(mantissa_decimals, needed)
        decimals = max(decimals, needed - int(exponent))
    fixed = [f"{number:.{decimals}f}" for number in numbers]
    scientific = [f"{number:.{mantissa_decimals}e}" for number in numbers]
    texts = fixed if widest(fixed) <= widest(scientific) else scientific
    width = widest(texts)
    return [text.rjust(width) for text in texts]


def widest(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)


def number_label(number: float) -> str:
    """Write a number as R does, to 15 significant digits."""
    if abs(number) < 1e5 and number == int(number):
        return str(int(number))
    return format_numbers([number], 15)[0].replace("inf", "Inf")


@functools.cache
def unicode_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that may name Unicode's properties."""
    import regex

    return regex.compile(pattern)
