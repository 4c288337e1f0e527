"""The ridge functions of a penalised fit, with their bands."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..._base.arrays import Floats
from ..._display.panels import CURVE_POINTS
from ..._storage.pickles import Reduced, Stored, reduced
from ..._storage.records import register
from ...supsmu import Smooth
from ..inference.extrapolation import are_far, warn_of_distance
from ..inference.quantities import CurveValues
from ..inference.standard_errors import estimate
from ..records import GamFit


def term_curve(fit: GamFit, term: int, u: Floats) -> CurveValues:
    """Return a ridge's curve, counted from 0, at standardised projections."""
    predictor = fit.posterior.predictor
    return CurveValues(list(predictor.ridges)[term], u, fit.shown)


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

    __setstate__ = Stored.__setstate__

    def __reduce__(self) -> Reduced:
        return reduced(self)

    @classmethod
    def _of(cls, fit: GamFit, term: int) -> Curve:
        predictor = fit.posterior.predictor
        _, shift, stretch = fit.posterior.axes
        low, high = list(predictor.ridges.values())[term].extent
        u = np.linspace(low, high, CURVE_POINTS)
        values = term_curve(fit, term, u).value(predictor)
        curve = cls((u + shift[term]) * stretch[term], _shaped(values, u.shape))
        curve._fit = fit
        curve._term = term
        return curve

    def __call__(self, x: ArrayLike) -> Floats:
        """Return the curve at projections such as `PPRGam.project` gives."""
        return _shaped(self._at(x).value(self._fit.posterior.predictor), np.shape(x))

    def band(self, x: ArrayLike | None = None, level: float = 0.95) -> tuple[Floats, Floats]:
        """Return the lower and upper pointwise bounds at `x`; by default at its own `x`."""
        x = self.x if x is None else x
        if are_far(np.asarray(x), self.x[0], self.x[-1]).any():
            warn_of_distance("some points are", "along this curve")
        lower, upper = estimate(self._fit, self._at(x)).bounds(level)
        return _shaped(lower, np.shape(x)), _shaped(upper, np.shape(x))

    def _at(self, x: ArrayLike) -> CurveValues:
        _, shift, stretch = self._fit.posterior.axes
        u = np.asarray(x, np.float64).ravel() / stretch[self._term] - shift[self._term]
        return term_curve(self._fit, self._term, u)


def _shaped(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Give values, (c, n), the shape of the points, and a last axis for several classes."""
    shaped = values[0].reshape(shape) if len(values) == 1 else values.T.reshape(*shape, len(values))
    return shaped[()]  # One point gives a number.


register("curve", Curve, is_public=True, make=Curve._of)
