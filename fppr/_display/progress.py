"""Progress bars that appear only in long runs, and leave nothing behind."""

from __future__ import annotations

import sys
from typing import Any

_DELAY = 1  # Seconds.


def progress_bar(total: int, unit: str, wanted: bool | None) -> Any:
    """Return a tqdm bar. By default it shows on a terminal and in a notebook."""
    from tqdm import tqdm

    in_notebook = "ipykernel" in sys.modules
    if wanted is None:
        wanted = in_notebook or bool(sys.stderr and sys.stderr.isatty())
    file = _NotebookLine() if in_notebook else None
    return tqdm(total=total, unit=unit, delay=_DELAY, leave=False, disable=not wanted, file=file)


class _NotebookLine:
    """One output that is rewritten. A notebook would keep what went to standard error."""

    encoding = "utf-8"
    _output: Any = None

    def write(self, text: str) -> None:
        content = {"text/plain": text.strip()}
        if self._output:
            self._output.update(content, raw=True)
        elif text.strip():
            from IPython.display import display

            self._output = display(content, raw=True, display_id=True)

    def flush(self) -> None:
        """Each write is sent at once."""
