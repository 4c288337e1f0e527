"""The order in which R usually sorts text: Unicode's, with punctuation not ignored."""

from __future__ import annotations

import functools
import string
from collections.abc import Callable, Collection

_ASCII_IN_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$" + string.digits + string.ascii_lowercase
_ASCII_RANKS = {ord(character): rank for rank, character in enumerate(_ASCII_IN_ORDER)}


def collated(texts: Collection[str]) -> list[str]:
    together = "".join(texts)
    if together.isascii() and together.isprintable():  # Spares loading Unicode's table.
        return sorted(texts, key=_ascii_key)
    return sorted(sorted(texts), key=_unicode_key())


def _ascii_key(text: str) -> tuple[str, str]:
    """Case only breaks ties, with the small letter first."""
    return text.lower().translate(_ASCII_RANKS), text.swapcase()


@functools.cache
def _unicode_key() -> Callable[[str], tuple[int, ...]]:
    from pyuca import Collator

    return Collator().sort_key
