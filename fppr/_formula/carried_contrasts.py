"""The contrasts that an R factor carries. A Categorical cannot, so its frame's attrs do."""

from __future__ import annotations

from typing import TypedDict

import pandas as pd

from .values import Coding, Factor

KEY = "contrasts in R"


class Carried(TypedDict):
    """Only plain values, since pandas compares attrs when it joins tables."""

    levels: list[str]
    contrast: str | list[list[float]]  # R's name for them, or a row for each level.
    names: list[str]  # Of the matrix's columns.


def with_carried_contrasts(factor: Factor, column: pd.Series) -> Factor:
    """As in R, they lapse once the levels change."""
    carried: Carried | None = column.attrs.get(KEY, {}).get(column.name)
    if carried is None or factor.is_text or carried["levels"] != factor.levels:
        return factor
    if isinstance(carried["contrast"], str):
        return factor._replace(coding=Coding(carried["contrast"]))
    matrix = pd.DataFrame(carried["contrast"], columns=carried["names"])
    return factor._replace(coding=Coding(matrix, len(carried["names"])))
