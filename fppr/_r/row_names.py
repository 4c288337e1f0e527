"""R's row names, as pandas labels."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pandas as pd

_ROW_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,9}")


def row_labels(names: Sequence[str]) -> pd.Index:
    """Turn R's row names into an index.

    Whole numbers count from 0, whichever they are, so that a part lines up with its table.
    """
    if all(map(_ROW_NUMBER.fullmatch, names)):
        return pd.Index([int(name) - 1 for name in names])
    return pd.Index(names)
