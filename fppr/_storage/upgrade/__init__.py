"""Turns what any release saved into today's form.

added           the value of each field that an older record may lack
version_1       the records of version 1 that changed; `formulas` has the long step
old_modules     the hook by which pickles from before version 2 find `old_classes`
"""

from __future__ import annotations

from typing import Any

from ..records import Fields, build, import_deferred
from .added import ADDED
from .version_1 import STEPS


def rebuilt(version: int, tag: str, fields: Fields) -> Any:
    """Return the live object for a stored record, whose fields have been rebuilt already."""
    fields = ADDED.get(tag, {}) | fields
    if version == 1:
        import_deferred()  # They bring the steps for their own records.
    if version == 1 and tag in STEPS:
        return STEPS[tag](fields)
    return build(tag, fields)
