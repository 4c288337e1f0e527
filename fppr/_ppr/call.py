"""`ppr`, the central call."""

from __future__ import annotations

from .._base.arguments import check_flag, given_x
from .._base.hints import (
    Contrasts,
    Data,
    Frame,
    NaAction,
    OptLevel,
    PerRow,
    ResponseWeights,
    SmootherName,
    Span,
    Subset,
)
from .._inputs.model_data import ModelData
from .._inputs.options import read_options
from .._inputs.task import read_task
from .fitting import fit_one
from .model import PPRModel


def ppr(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    nterms: int,
    max_terms: int | None = None,
    weights: PerRow | None = None,
    ww: ResponseWeights | None = None,
    optlevel: OptLevel = 2,
    sm_method: SmootherName = "supsmu",
    bass: float = 0,
    span: Span = 0,
    df: float = 5,
    gcvpen: float = 1,
    degree: int = 3,
    standardize: bool = False,
    trace: bool = False,
    r_version: str = "4.6",
    r_platform: str = "x86-64",
    data: Frame | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
) -> PPRModel:
    """Fit a projection pursuit regression, with the same result as R's ``stats::ppr``.

    The model is a sum of `nterms` smooth functions, each of one linear combination of the
    predictors. Up to `max_terms` are grown, and the least important are then pruned.

    Parameters
    ----------
    x : array_like of shape (n, p) or (n,), or str
        The predictors, or a formula in R's spelling such as ``"log(y) ~ a + b"``.
    y : array_like of shape (n,) or (n, q)
        The responses. A pandas object is paired with a pandas `x` by its index.
    formula : str, optional
        R's name for a formula as `x`.
    nterms : int
        The number of terms in the final model.
    max_terms : int, default `nterms`
        The number of terms to grow before pruning.
    weights : array_like of shape (n,), or str, optional
        Non-negative case weights. With a formula, a column's name will do.
    ww : array_like of shape (q,), or "inverse-variance", optional
        Non-negative response weights. "inverse-variance" puts responses of different
        scales on an equal footing, and gives a constant one 0.
    optlevel : {0, 1, 2, 3}, default 2
        How much is refitted: 0 nothing, and nothing is pruned; 1 the ridge functions;
        2 also one step of each direction; 3 the directions until they converge.
    sm_method : {"supsmu", "spline", "gcvspline", "poly"}, default "supsmu"
        The smoother: Friedman's supersmoother, a spline with `df` degrees of freedom, a
        spline tuned by generalised cross-validation, or a polynomial (not in R). A unique
        prefix will do.
    bass : float, default 0
        For "supsmu": from 0 to 10, where larger is smoother.
    span : float, default 0
        For "supsmu": the share of the points in each running line, or 0 to cross-validate.
    df : float, default 5
        For "spline": the degrees of freedom of each ridge function, from 2 to 15.
    gcvpen : float, default 1
        For "gcvspline": the cost of a degree of freedom.
    degree : int, default 3
        For "poly": the degree of each ridge function, from 1 to 30.
    standardize : bool, default False
        Whether to centre and scale the predictors inside the model. Without weights, this is
        R's ``ppr(scale(x), y)``. The model still takes, and reports its directions in, the
        original units.
    trace : bool, default False
        Whether to print a line as each term is added or dropped.
    r_version : str, default "4.6"
        The version of R whose results to reproduce, such as "4.4.1" or all of R's
        ``R.version.string``. They changed in R 4.3 and 4.6. The default will not change.
    r_platform : {"x86-64", "apple-silicon", "arm-linux", "windows"}, default "x86-64"
        Where that R runs, since its rounding, and so its model, depends on the platform. R's
        ``R.version$platform`` will do too. "x86-64" stands for Linux and Intel Macs, and is the
        default on every machine.
    data : DataFrame or dict, optional
        The variables of a formula.
    subset : array_like or str, optional
        With a formula, the rows to use: a mask, positions from 0, or a condition in R's
        spelling.
    na_action : {"omit", "exclude", "fail"}, default "omit"
        With a formula, what to do with incomplete rows. "exclude" omits them too, but gives
        them NaN among the fitted values and residuals.
    contrasts : dict, optional
        With a formula, the coding of some factors: a name such as ``"contr.sum"``, or a matrix.

    Returns
    -------
    PPRModel

    Raises
    ------
    ValueError
        If an argument cannot be used. The message names it and the cause.

    Warns
    -----
    PPRWarning
        If the result is valid but probably not what was wanted.

    References
    ----------
    Friedman, J. H. and Stuetzle, W. (1981). Projection pursuit regression. Journal of the
    American Statistical Association, 76, 817-823.

    Friedman, J. H. (1984). SMART user's guide. Technical Report 1, Laboratory for
    Computational Statistics, Stanford University.

    Examples
    --------
    >>> import fppr
    >>> rock = fppr.load_rock()
    >>> formula = "log(perm) ~ I(area/10000) + I(peri/10000) + shape"
    >>> fit = fppr.ppr(formula, data=rock, nterms=2, max_terms=5)
    >>> fit.gofn[1:].round(6)
    array([8.737805, 5.289516, 4.745798, 4.490377])
    """
    options = read_options(
        {
            "nterms": nterms, "max_terms": max_terms, "optlevel": optlevel, "sm_method": sm_method,
            "bass": bass, "span": span, "df": df, "gcvpen": gcvpen, "degree": degree,
            "standardize": standardize, "r_version": r_version, "r_platform": r_platform,
        }
    )  # fmt: skip
    training = read_task(
        given_x(x, formula), y, weights=weights, ww=ww,
        task="regression", r=options.r,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    ).data  # fmt: skip
    solution = fit_one(training, options, check_flag(trace, "trace"))
    return PPRModel(ModelData.of(training), options, solution)
