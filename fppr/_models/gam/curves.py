"""The ridge functions of a penalised fit, with their bands."""

from __future__ import annotations

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ..._base.arguments import check_level
from ..._base.arrays import Floats
from ..._numerics.scaling import original_axes
from ...supsmu import Smooth
from .families import Binomial, Multinomial
from .fit import GamFit

_POINTS = 200


def normal_quantiles(fit: GamFit, level: float) -> Floats:
    """Return the two multiples of a standard error: Student's where the scale was estimated."""
    tails = 0.5 + check_level(level) * np.array([-0.5, 0.5])
    if fit.family.has_scale:
        return scipy.special.stdtrit(fit.posterior.degrees, tails)
    return scipy.special.ndtri(tails)


def combinations(fit: GamFit) -> Floats:
    """Return what turns eta into what is shown: itself, or each class's centred log odds."""
    family = fit.family
    if isinstance(family, Multinomial) and not isinstance(family, Binomial):
        return family.contrasts(len(fit.data.y) - 1)
    return np.ones((1, 1))


class Curve(Smooth):
    """A ridge function on the link's scale, with mean 0 over the training rows.

    `x` and `y` sample it evenly over the training projections. A call evaluates the spline itself.
    For "multinomial", values have a column for each class.

    Examples
    --------
    >>> import fppr, numpy as np
    >>> x = np.linspace(-1, 1, 50)
    >>> (curve,) = fppr.ppr_gam(x, 3 * x + np.resize([0.1, -0.1], 50)).ridge_functions
    >>> lower, upper = curve.band([0.5])
    >>> bool(lower[0] < curve(0.5) < upper[0])
    True
    """

    _fit: GamFit
    _term: int

    @classmethod
    def _of(cls, fit: GamFit, term: int) -> Curve:
        _, shift, stretch = original_axes(fit.posterior.terms.directions, fit.posterior.scaling)
        low, high = fit.posterior.ranges[term]
        u = np.linspace(low, high, _POINTS)
        values = fit.posterior.curve(term, u, combinations(fit))[0]
        curve = cls((u + shift[term]) * stretch[term], values[0] if len(values) == 1 else values.T)
        curve._fit, curve._term = fit, term
        return curve

    def __call__(self, x: ArrayLike) -> Floats:
        """Return the curve at projections such as `PPRGam.project` gives."""
        return self._with_errors(x)[0]

    def band(self, x: ArrayLike | None = None, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the lower and upper pointwise bounds at `x`; by default at its own `x`."""
        values, errors = self._with_errors(self.x if x is None else x)
        lower, upper = (values + z * errors for z in normal_quantiles(self._fit, level))
        return lower, upper

    def _with_errors(self, x: ArrayLike) -> Floats:
        posterior, points = self._fit.posterior, np.asarray(x, np.float64)
        _, shift, stretch = original_axes(posterior.terms.directions, posterior.scaling)
        u = points.ravel() / stretch[self._term] - shift[self._term]
        both = np.array(posterior.curve(self._term, u, combinations(self._fit)))
        return both.swapaxes(1, 2).reshape(2, *points.shape, *self.y.shape[1:])
