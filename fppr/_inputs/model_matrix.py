"""R's ``model.matrix``, with which scripts build the X of ``ppr(X, y)``."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base.hints import Contrasts, Frame
from .._formula.terms import has_intercept, sides
from .._numerics.r_build import RBuild
from .formula_arguments import FormulaCall
from .model_frame import coded_columns


def model_matrix(
    formula: str,
    data: Frame | None = None,
    contrasts: Contrasts | None = None,
    r_version: str = "4.6",
    r_platform: str = "x86-64",
) -> pd.DataFrame:
    """Return the matrix that R's ``model.matrix`` makes, with its names and its bits.

    Parameters
    ----------
    formula : str
        With or without a response. There is an "(Intercept)" column unless it has ``- 1`` or
        ``+ 0``. R's ``[, -1]`` is ``.iloc[:, 1:]``.
    data : DataFrame or dict, optional
        Its columns. Any other name is looked up among your variables.
    contrasts : dict, optional
        As for `ppr`. This is R's ``contrasts.arg``.
    r_version, r_platform : str, default "4.6" and "x86-64"
        As for `ppr`.

    Returns
    -------
    DataFrame
        As in R, rows with a missing value are left out. The others keep their labels, so
        ``data.loc[X.index, "y"]`` is the response that goes with them.

    Examples
    --------
    >>> import fppr
    >>> fppr.model_matrix("~ a + g", {"a": [1.5, 2, 4], "g": ["u", "v", "w"]})
       (Intercept)    a   gv   gw
    0          1.0  1.5  0.0  0.0
    1          1.0  2.0  1.0  0.0
    2          1.0  4.0  0.0  1.0
    """
    r = RBuild.read(r_version, r_platform)
    has_response = not (isinstance(formula, str) and formula.lstrip().startswith("~"))
    whole = formula if has_response else f"NULL {formula}"
    call = FormulaCall.capture(whole, data, None, None, "omit", contrasts, r)
    intercept = has_intercept(sides(whole)[1])
    columns = coded_columns(call, has_response, intercept)
    matrix = pd.DataFrame(columns.values, columns.labels, columns.names)
    if intercept:
        matrix.insert(0, "(Intercept)", np.ones(len(matrix)), allow_duplicates=True)
    return matrix
