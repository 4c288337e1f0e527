"""Tells decimal commas from decimal points."""

from __future__ import annotations

import re

from ..._base.text import listing
from .checks import is_word
from .columns import Column

_NOT_THOUSANDS = r"(?![1-9]\d{0,2}[.,]\d{3} *$)"


def find_decimal(file: str, columns: list[Column], separator: str, is_strict: bool) -> str:
    """Return the decimal mark, in a file whose cells commas do not part.

    ``1,234`` and ``1.234`` could be thousands, so other cells must decide, or else the custom
    that semicolons go with decimal commas. Unless `is_strict`, doubt gives the point.
    """
    numeric = [c for c in columns if 2 * sum(map(is_word, c.top)) < len(c.top)]
    text = "\n".join("\n".join(column.cells) for column in numeric)
    comma, point = (_example(text, mark, "") for mark in ",.")
    sure_comma, sure_point = (_example(text, mark, _NOT_THOUSANDS) for mark in ",.")
    if comma and not point and (sure_comma or separator == ";"):
        return ","
    if not comma and (sure_point or not point or separator != ";"):
        return "."
    if is_strict:
        examples = listing(filter(None, [sure_comma or comma, sure_point or point]))
        raise ValueError(
            f"the decimal mark of {file} is not clear from numbers such as {examples}. Pass "
            "decimal=, and thousands= if the other mark parts those."
        )
    return "."


def check_commas_are_not_text(file: str, text: str, separator: str) -> None:
    """Refuse a file whose quotes leave its separator in doubt.

    R quotes only text. Some programs quote every cell, and part them by semicolons.
    """
    start = rf"(?m)(?:^|{re.escape(separator)}) *[-+]?"
    quotes_everything = separator == ";" and not re.search(rf"{start}\d", text)
    if not (quotes_everything or re.search(rf"{start}[\d.]*,\d", text)):
        raise ValueError(
            f"{file} has decimal commas only within quotes, so they may be text. Pass decimal=',' "
            "for numbers, or decimal='.' for text."
        )


def _example(text: str, mark: str, condition: str) -> str | None:
    """Return a cell that is a number with this mark last."""
    if mark not in text:
        return None
    other = ",.".replace(mark, "")
    whole = rf"(\d*|\d{{1,3}}([{other}]\d{{3}})+)"
    match = re.search(rf"(?m)^ *[-+]?{condition}{whole}[{mark}]\d+([eE][-+]?\d+)? *$", text)
    return match[0] if match else None
