"""`ppr_gam`, the penalised fit."""

from __future__ import annotations

from .._base.arguments import given_x
from .._base.hints import Contrasts, Data, Frame, NaAction, PerRow, Seed, Subset
from .arguments import read_data, read_options
from .families import FamilyName
from .model import PPRGam
from .stages import fit_gam


def ppr_gam(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    family: FamilyName | None = None,
    nterms: int | None = None,
    max_terms: int = 8,
    weights: PerRow | None = None,
    offset: PerRow | None = None,
    loss: Data | None = None,
    resamples: int | None = None,
    robust: bool | None = None,
    groups: PerRow | None = None,
    counted: bool | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    data: Frame | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
) -> PPRGam:
    """Fit a penalised projection pursuit model, with standard errors.

    It chooses its own smoothness and number of terms, and does not depend on the order or the
    scale of the rows and columns. R has no counterpart.

    Parameters
    ----------
    x : array_like of shape (n, p), or str
        The predictors, or a formula. Its plain terms are the pursuit's columns. It may also have
        ``linear(a + b)``, ``s(x, k=, bs=, period=, shape=)``, ``(1 | g)`` and
        ``index(a, b, k=, sign=, shape=, name=)``. With any of those, no slope is penalised.
    y : array_like of shape (n,)
        One response: numbers, or class labels.
    family : str, optional
        By default "gaussian" for numbers, and "binomial" or "multinomial" for labels.
        "binomial" also takes 0 and 1, or proportions. "t" and "huber" resist outliers. Counts
        have "poisson", "quasipoisson" and "negbin", and amounts have "gamma" and "tweedie".
    nterms : int, optional
        The number of the pursuit's ridge terms. By default it is chosen, and may be 0.
    max_terms : int, default 8
        The most terms to try when choosing.
    weights : array_like of shape (n,), or str, optional
        See `counted`.
    offset : array_like of shape (n,), or str, optional
        A known part of the linear predictor. With a formula, a column's name will do, and so
        will ``offset(...)`` among its terms.
    loss : array_like or DataFrame of shape (classes, classes), optional
        As for `ppr_classify`. It changes the predicted classes, not the fit.
    resamples : int, optional
        How many halves of the rows are fitted from nothing, so that intervals allow for the
        search. By default 20 if the pursuit has found a curve, for y or for a column of
        ``linear()``, and otherwise 0, which is the quick fit. They are fitted once, at the first
        standard error, summary, file or pickle; predictions need none.
    robust : bool, optional
        Whether errors are sandwich estimates, which do not trust the family's variance. By
        default they are if relative weights differ.
    groups : array_like of shape (n,), or str, optional
        Labels of rows that are not independent, or a column's name. It implies `robust`, and
        whole groups are left out, or put in a half, together.
    counted : bool, optional
        Whether a weight is a number of repeated rows or of trials. If not, it is relative,
        as a survey weight or a precision is, and its scale does not matter. Weights are relative
        by default, except that whole weights on proportions are their trials, and that on labels,
        "poisson" or "negbin" you are asked.
    random_state : int, Generator or None, default 0
        Splits the rows into halves. The estimates do not depend on it.
    n_jobs : int, optional
        How many halves are fitted at once, through joblib. It changes no result.
    progress : bool, optional
        Whether long fits show a progress bar. By default, on a terminal or in a notebook.
    formula, data, subset, na_action, contrasts
        As for `ppr`.

    Returns
    -------
    PPRGam

    Warns
    -----
    PPRWarning
        If there is a reason to doubt the fit. The message names a remedy, and the summary
        repeats it.

    Examples
    --------
    >>> import fppr, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(400, 3))
    >>> fit = fppr.ppr_gam(x, np.sin(2 * x[:, 0] + x[:, 1]) + rng.normal(0, 0.2, 400))
    >>> fit.mu, (fit.alpha[0] / fit.alpha[1]).round().item()
    (1, 2.0)
    """
    gam_data = read_data(
        given_x(x, formula),
        y,
        family,
        offset,
        weights=weights,
        groups=groups,
        loss=loss,
        data=data,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
    )
    options = read_options(
        gam_data.family, nterms, max_terms, offset, resamples, robust, groups, counted, random_state
    )
    return PPRGam(fit_gam(gam_data, options, n_jobs, progress))
