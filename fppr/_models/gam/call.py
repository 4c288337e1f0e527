"""`ppr_gam`, the penalised fit."""

from __future__ import annotations

from ..._base.arguments import given_x
from ..._base.hints import Contrasts, Data, Frame, NaAction, PerRow, Subset
from .families import FamilyName
from .fit import fit_gam
from .model import PPRGam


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
        The predictors, or a formula.
    y : array_like of shape (n,)
        One response: numbers, or class labels.
    family : {"gaussian", "binomial", "multinomial", "poisson", "quasipoisson", "t", "huber"}
        By default "gaussian" for numbers, and "binomial" or "multinomial" for labels.
        "binomial" also takes 0 and 1, or proportions. "t" and "huber" resist outliers.
    nterms : int, optional
        The number of terms. By default it is chosen, and may be 0.
    max_terms : int, default 8
        The most terms to try when choosing.
    weights : array_like of shape (n,), or str, optional
        For "binomial", "multinomial" and "poisson", numbers of trials or of repeated rows. For
        the others, relative precisions, whose scale does not matter.
    offset : array_like of shape (n,), or str, optional
        A known part of the linear predictor. With a formula, a column's name will do, and so
        will ``offset(...)`` among its terms.
    loss : array_like or DataFrame of shape (classes, classes), optional
        As for `ppr_classify`. It changes the predicted classes, not the fit.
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
        If the fit did not converge, classes are separated, counts are overdispersed, or some
        directions are not identified.

    Examples
    --------
    >>> import fppr, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(400, 3))
    >>> fit = fppr.ppr_gam(x, np.sin(2 * x[:, 0] + x[:, 1]) + rng.normal(0, 0.2, 400))
    >>> fit.mu, (fit.alpha[0] / fit.alpha[1]).round().item()
    (1, 2.0)
    """
    fit = fit_gam(
        given_x(x, formula),
        y,
        family=family,
        nterms=nterms,
        max_terms=max_terms,
        weights=weights,
        offset=offset,
        loss=loss,
        progress=progress,
        data=data,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
    )
    return PPRGam(fit)
