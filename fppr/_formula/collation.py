"""The order in which R usually sorts text: Unicode's, with punctuation not ignored."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection
from typing import Any

# Among these characters, Unicode's order is that of the code points once case is set aside.
_SIMPLE = re.compile(r"[ \-./\da-z]*", re.ASCII)


def collated(texts: Collection[str]) -> list[str]:
    lowered = {text.lower() for text in texts}
    if len(lowered) == len(texts) and _SIMPLE.fullmatch("".join(lowered)):
        return sorted(texts, key=str.lower)  # Spares loading Unicode's table.
    return sorted(sorted(texts), key=_collator().sort_key)


@functools.cache
def _collator() -> Any:
    from pyuca import Collator

    return Collator()
