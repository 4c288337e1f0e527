"""Progress bars that appear only in long runs."""

from __future__ import annotations

import sys
import warnings
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm

_DELAY = 1  # Seconds.


def progress_bar(total: int, unit: str, wanted: bool | None) -> tqdm:
    """By default it shows on a terminal and in a notebook."""
    from tqdm import tqdm

    if wanted is None:
        wanted = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not wanted:
        return tqdm(disable=True)  # This spares the import of asyncio that tqdm.auto makes.
    return _bar_class()(total=total, unit=unit, delay=_DELAY, leave=False)


@cache
def _bar_class() -> type[tqdm]:
    from tqdm import TqdmWarning

    # In a notebook without ipywidgets it warns, and then draws with text, which will do.
    with warnings.catch_warnings(action="ignore", category=TqdmWarning):
        from tqdm.auto import tqdm
    return tqdm
