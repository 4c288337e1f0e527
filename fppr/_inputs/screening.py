"""Notices tables that R would fit without a word, though they may not be what was meant.

What cannot be meant is refused. Each message names the column, shows a cell and says what to do.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Sequence

import pandas as pd

from .._base.text import listing
from .._base.warnings import warn
from .._formula.values import Factor

_MANY = 20  # Levels. Fewer, even if they are digits, make an ordinary factor.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_DRESSED_NUMBER = re.compile(r"[-+\u2212(]?[$€£]? ?-?\d[\d,.' \xa0\u202f]*[%$€£)]?")
_DATE = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d|\d{1,2}[- ][a-z]{3,9}[- ]\d{2,4}"
    r"|[a-z]{3,9} \d{1,2},? \d{4})([ T]\d.*)?",
    re.IGNORECASE,
)
NO_VALUE = re.compile(r"[-\u2013\u2014?.*]*|#.*|n/?a|n\.a\.|nan|null|missing", re.IGNORECASE)


def screen_factor(name: str, factor: Factor) -> None:
    """Refuse or warn of a predictor whose levels do not look like categories."""
    levels = factor.used_levels()
    if factor.is_text:  # Otherwise somebody said that these are the levels.
        dates = _dates_as_text(levels)
        identifier = _identifier(levels, factor.codes.size)
        if fault := numbers_as_text(levels, True) or (identifier and (dates or identifier)):
            raise ValueError(
                f"{name} {fault} If the levels are meant, as R would take them, write "
                f"factor({name}) or make it a Categorical."
            )
        if dates:
            warn(f"{name} {dates}")
    if complaint := _spelling(levels):
        warn(f"{name} {complaint}")


def screen_classes(name: str, labels: pd.Index, n: int) -> None:
    """Refuse or warn of a response whose values do not look like classes."""
    levels = [str(label) for label in labels]
    are_many = len(labels) >= _MANY
    if are_many and labels.dtype.kind == "f" and (labels % 1 != 0).any():
        fault: str | None = (
            f"holds measurements, such as {levels[0]}. Fit a regression, or cut them into classes."
        )
    else:
        fault = numbers_as_text(levels, labels.inferred_type == "string")
    if are_many and 2 * len(labels) > n:
        usual = "If it is a measurement, make it numeric and fit a regression."
        raise ValueError(
            f"{name} would give {len(labels)} classes for {n} rows, such as {levels[0]!r}. "
            + (f"It {fault}" if fault else usual)
        )
    if fault and not isinstance(labels, pd.CategoricalIndex):
        raise ValueError(f"{name} {fault} If the classes are meant, make it a Categorical.")
    if complaint := _spelling(levels):
        warn(f"{name} {complaint}")


def warn_of_width(n: int, names: Sequence[Hashable]) -> None:
    warn(
        f"there are {len(names)} columns ({listing(names, 3)}) for only {n} rows, so a fit can "
        "be exact and yet predict nothing. Use fewer columns, or check it on held-out rows."
    )


def numbers_as_text(levels: Sequence[str], is_text: bool) -> str | None:
    """Describe what keeps a column that is mostly numbers from being numbers, if it is one."""
    are_few_codes = len(levels) < _MANY and all(map(str.isdecimal, levels))
    if are_few_codes and not is_text:
        return None  # The usual factor(k).
    texts = [level.strip() for level in levels]
    others = [
        level for level, text in zip(levels, texts, strict=True) if not _NUMBER.fullmatch(text)
    ]
    plain = len(levels) - len(others)
    blanks = [level for level in others if NO_VALUE.fullmatch(level.strip())]
    dressed = [
        level
        for level in others
        if _DRESSED_NUMBER.fullmatch(level.strip()) and not _DATE.fullmatch(level)
    ]
    strays = len(others) - len(blanks) - len(dressed)
    numeric = plain + len(dressed)
    strays_are_rare = numeric >= _MANY / 2 and strays <= numeric / 4
    if numeric < 2 or (strays and not strays_are_rare):
        return None
    opening = f"is taken for categories, with {len(levels)} levels, though it holds numbers"
    has_commas = any(re.fullmatch(r"-?\d+,\d+", text) for text in dressed)
    is_convincing = numeric >= _MANY / 2 or plain > 1 or has_commas  # "1." and "2." may be labels.
    if dressed and is_convincing:
        return (
            f"{opening} such as {dressed[0]!r}. Pass decimal=',' or thousands= to read_csv, or "
            "strip the other marks."
        )
    if len(others) > len(dressed):
        cell = next(level for level in others if level not in dressed)
        return f"{opening}, because of {cell!r}. {_if_missing(cell)}"
    if is_text and plain >= _MANY:
        return f"{opening} such as {levels[0]!r}. Use as.numeric."
    return None


def _if_missing(cell: str) -> str:
    return f"Mend that cell or, if it means missing, pass na_values=[{cell!r}] to read_csv."


def _dates_as_text(levels: list[str]) -> str | None:
    if len(levels) < _MANY:
        return None
    dates = [level for level in levels if _DATE.fullmatch(level)]
    if 2 * len(dates) < len(levels):
        return None
    return (
        f"holds dates as text, such as {levels[-1]!r}, so each of its {len(levels)} gets a column. "
        "Pass parse_dates= to read_csv, or leave it out."
    )


def _identifier(levels: list[str], n: int) -> str | None:
    if len(levels) < _MANY / 2 or 2 * len(levels) <= n:
        return None
    return (
        f"has {len(levels)} levels in {n} rows, such as {levels[0]!r}, so it looks like an "
        "identifier, which fits these rows and predicts no others. Leave it out."
    )


def _spelling(levels: list[str]) -> str | None:
    seen: dict[str, str] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", " ".join(level.split())).casefold()
        if not key:
            return f"has the empty level {level!r}. {_if_missing(level)}"
        if seen.get(key, level) != level:
            return f"has both {seen[key]!r} and {level!r} as levels. If they are one, mend them."
        seen[key] = level
    return None
