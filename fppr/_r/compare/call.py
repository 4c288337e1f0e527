"""`compare`, which takes R's side as a saved fit or as plain numbers."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base.hints import Data, NewRows
from ..._base.warnings import collect_warnings
from ..._inputs.model_frame import fitted_rows
from ..._ppr.classification import PPRClassification
from ..._ppr.cross_validation.model import PPRCrossValidation
from ..._ppr.model import PPRModel
from ..._results.result import Result
from ..._storage.files import load
from ..csv.call import read_csv
from ..rds.files import find_object
from ..rds.fits import FIT, fit_from
from ..rds.tables import NUMBERS, table_from
from .comparison import Comparison
from .diagnosis import diagnose, gap_to
from .evidence import RFit
from .numbers import Numbers
from .search import search

_Fit = PPRModel | PPRClassification | PPRCrossValidation
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def compare(
    fit: _Fit,
    r_fit: str | os.PathLike[str] | _Fit | Data,
    name: str | None = None,
    *,
    new: NewRows | None = None,
) -> Comparison:
    """Say how far a fit is from R's, and why. R is not needed.

    Where the remedies can be tried, it refits with them, and says whether R's result follows.
    That can take up to 60 refits.

    Parameters
    ----------
    fit : PPRModel
        From `ppr`, with its training rows. A classifier stands for its regression, and a
        cross-validation for its chosen model.
    r_fit : str, path-like, PPRModel or array_like
        A fit that R's ``saveRDS`` or ``save`` wrote, which tells the most. Or R's fitted values,
        with any number of digits: an array, a Series, a DataFrame, a saved vector or a CSV file.
        Or a model from `read_rds` or `ppr`, or the file that such a model saved.
    name : str, optional
        Which object, if R's file holds several, as for `read_rds`.
    new : array_like or DataFrame, optional
        Compare the predictions for these rows, and not the fitted values.

    Returns
    -------
    Comparison

    Raises
    ------
    ValueError
        If plain numbers do not have the length or the labels of the rows.

    Examples
    --------
    >>> import fppr
    >>> data = fppr.read_r_data("examples/warpbreaks.rds")
    >>> fit = fppr.ppr("breaks ~ wool * tension", data=data, nterms=1)
    >>> fppr.compare(fit, "examples/warpbreaks-fit.rds")
    Equal: the gap is 0, and every number has the bits of the fit from R 4.6.
    >>> fppr.compare(fit, [44.54982, 24.24589], new=data.iloc[[0, 9]]).verdict
    'close'
    """
    ours = _regression(fit, "fit")
    if not ours._data.keeps_rows:
        raise ValueError(
            "fit has no training rows, since it came from R or was saved without them. Pass a new "
            "fit first, and R's second."
        )
    theirs = _opened(r_fit, name, must_predict=new is not None)
    with collect_warnings(), np.errstate(all="ignore"):  # The fit itself gave any that matter.
        if not isinstance(theirs, Result):
            return search(ours, Numbers.read(theirs, ours, new))
        model = _regression(theirs, "r_fit")
        if model._data.rows:
            return _with_saved_fit(ours, model, new)
        rows = _training_rows(ours) if new is None else new
        return search(ours, Numbers.predicted_by(model, ours, rows))


def _regression(fit: object, name: str) -> PPRModel:
    if isinstance(fit, PPRCrossValidation):
        fit = fit.model
    if isinstance(fit, PPRClassification):
        fit = fit.regression
    if not isinstance(fit, PPRModel):
        raise ValueError(f"{name} must come from fppr.ppr, but is a {type(fit).__name__}")
    return fit


def _opened(source: object, name: str | None, must_predict: bool) -> object:
    """Return the model or the numbers that a file holds, and anything else as it is."""
    if isinstance(source, (str, os.PathLike)):
        path = Path(source).expanduser()
        if zipfile.is_zipfile(path):
            source = load(path)
        elif path.suffix.lower() in _TEXT_SUFFIXES:
            source = read_csv(path)
        else:
            saved = find_object(path, name, FIT, NUMBERS)
            is_fit = FIT.matches(saved)
            return fit_from(saved, path, must_predict) if is_fit else table_from(saved, path)
    if name is not None:
        raise ValueError("name chooses among the objects in R's file, so it goes with such a path")
    return source


def _with_saved_fit(ours: PPRModel, model: PPRModel, new: NewRows | None) -> Comparison:
    theirs = RFit.of(model)
    differing = theirs.differing_numbers(ours)
    on_new_rows = None if new is None else Numbers.predicted_by(model, ours, new)
    if not differing and (on_new_rows is None or on_new_rows.has_bits_of(ours)):
        opening = f"Equal: the gap is 0, and every number has the bits of {theirs.origin}."
        return Comparison(ours, 0.0, opening, [])
    if on_new_rows and not differing:
        return search(ours, on_new_rows)
    gap = gap_to(ours, theirs) if on_new_rows is None else on_new_rows.gap_to(ours)
    shown = ", ".join(differing[:3]) + (" and more" if len(differing) > 3 else "")
    findings, remark, refit, _ = diagnose(ours, theirs)
    opening = f"Not equal to {theirs.origin}, in {shown}."
    return Comparison(ours, gap, opening, findings, remark, refit)


def _training_rows(fit: PPRModel) -> NewRows:
    call = fit._data.call
    if call is None:
        return fit.model_matrix
    if call.data is None:
        raise ValueError("neither model keeps its data frame, so pass the rows to compare as new=")
    rows: pd.DataFrame = call.frame.iloc[fitted_rows(call)]
    return rows
