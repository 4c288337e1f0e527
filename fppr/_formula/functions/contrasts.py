"""``C``, which sets a factor's contrasts, and the functions that make their matrices."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._base.arguments import check_whole
from ..._base.limits import check_memory
from ..contrasts import contrast_matrix, is_contrast_name, polynomial_contrasts
from ..syntax import Node
from ..values import Coding, Factor, Matrix, Value, array_of, as_numbers
from .factors import as_factor_proper, texts_of
from .table import Site, one_number, r_function


@r_function("C")
def _with_contrasts(
    object: Value,
    contr: Node | None = None,
    how_many: Value | None = None,
    *,
    base: Value | None = None,
    site: Site,
) -> Factor:
    factor = as_factor_proper(object)
    if not site.is_training:  # The model has the contrasts, and new rows may lack levels.
        return factor
    contrast = None if contr is None else _read_contrast(contr, site)
    count = None if how_many is None else check_whole(one_number(how_many), "how.many", 1)
    reference = _reference(base)
    if base is not None and not site.r.is_at_least(4, 3):  # It numbered the columns.
        numbered = _numbered(len(factor.levels))
        chosen = "treatment" if contrast is None else contrast
        contrast = _as_frame(contrast_matrix(chosen, numbered, "it", site.r, reference))
    return factor._replace(coding=Coding(contrast, count, reference))


def _read_contrast(contr: Node, site: Site) -> str | pd.DataFrame:
    if contr.kind in ("name", "string") and is_contrast_name(contr.value):
        return str(contr.value)
    given = site.evaluate(contr)
    return _as_frame(given if isinstance(given, Matrix) else Matrix(as_numbers(given), ["1"]))


def _as_frame(matrix: Matrix) -> pd.DataFrame:
    return pd.DataFrame(matrix.values, columns=matrix.names)


def _reference(base: Value | None) -> int:
    return 1 if base is None else check_whole(one_number(base), "base", 1)


def _numbered(count: int) -> list[str]:
    return [str(k + 1) for k in range(count)]


def _levels(n: Value) -> list[str]:
    """Read the levels, or their number."""
    is_count = array_of(n).size == 1
    count = check_whole(one_number(n), "n", 2) if is_count else array_of(n).size
    check_memory(24 * count**2, f"the contrasts of {count:,} levels")
    return _numbered(count) if is_count else texts_of(n)


def _of_levels(name: str) -> None:
    @r_function(name)
    def apply(n: Value, *, site: Site) -> Matrix:
        return contrast_matrix(name, _levels(n), "it", site.r)


_of_levels("contr.sum")
_of_levels("contr.helmert")
_of_levels("contr.SAS")


@r_function("contr.treatment")
def _treatment(n: Value, base: Value | None = None, *, site: Site) -> Matrix:
    return contrast_matrix("treatment", _levels(n), "it", site.r, _reference(base))


@r_function("contr.poly")
def _polynomial(n: Value, scores: Value | None = None, *, site: Site) -> Matrix:
    count = len(_levels(n))
    places = np.arange(1.0, count + 1) if scores is None else np.ravel(as_numbers(scores))
    if places.size != count or np.unique(places[np.isfinite(places)]).size != count:
        raise ValueError(f"it needs {count} scores, all different and finite")
    return polynomial_contrasts(places, "it", site.r)
