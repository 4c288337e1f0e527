"""One model on one sample: its quadratic approximation, its steps, and its smoothing parameters."""

from __future__ import annotations

import math

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..families import Fitted
from ..terms.penalty import UNPENALISED
from ..terms.predictor import LinearPredictor
from ..tuning import TUNING
from .compiled import step
from .compiled.smoothing import fellner_schall
from .compiled.workspace import Quadratic
from .flatten import flatten
from .hessian import Cholesky
from .result import MIN_DAMPING, FitResult, Model

_MAX_TRIALS = 12  # Of one step, each with more damping.
_HELD = 1e15  # Curvature, over the data's own, that keeps a parameter where it is.


class Solver:
    """The terms are flattened once. From then on only beta and the smoothing parameters move."""

    def __init__(self, sample: Sample, model: Model) -> None:
        self.sample = sample
        self.start, self.family, self.damping = model
        self._work = flatten(sample, self.start)
        self.quadratic = self._work.quadratic
        self._latest_factor = Cholesky(self._work.factor)  # Each step overwrites it.
        self.smoothing = self._work.penalty.smoothing
        self.log_normaliser = 0.0  # Of the directions' priors, for their constraints.
        self.spans = list(zip(self.start.terms, self.start.spans, strict=True))
        self._constrained = [(term, span) for term, span in self.spans if term.has_constraint]
        self._has_inequalities = any(term.has_inequalities for term in self.start.terms)
        self._n_constraints = self.start.n_constraints
        self._is_unpenalised = 1.0 * (self.smoothing == UNPENALISED)
        self.beta = self.start.beta
        self.eta = np.empty((self.start.nlp, sample.size))
        step.evaluate(self._work, self.beta, self.eta)

    def predictor(self) -> LinearPredictor:
        beta = self.beta
        smoothing = self.smoothing.copy()
        return LinearPredictor([term.with_beta(beta[s], smoothing[s]) for term, s in self.spans])

    def result(self, gain: float) -> FitResult:
        """Return the fit as it stands.

        The result shares the solver's factor of the Hessian, so take no more steps.
        """
        edf = self.edf()  # This also factorises the Hessian.
        model = self.predictor(), self.family, self.damping
        return FitResult(*model, self.eta, self._latest_factor, edf, gain)

    def fitted(self, edf: Floats) -> Fitted:
        """Return what the family needs to know of the fit.

        Every step needs this, so it does not go back to the terms, as a result does.
        """
        total = float(edf.sum()) - self._n_constraints
        return Fitted.using(self.sample.observed, self.eta, total, edf @ self._is_unpenalised)

    # The quadratic approximation

    def approximate(self, weight: Floats | None = None) -> None:
        """Expand the objective about beta. `weight` stands in for the family's W."""
        score, own_weight = self.family.derivatives(self.sample.observed, self.eta)
        derivatives = self._checked(score, own_weight if weight is None else weight)
        self.log_normaliser = step.approximate(self._work, self.beta, *derivatives)
        for term, span in self._constrained:
            information = self.quadratic.information[span, span]
            self.quadratic.constraint[span, span] = term.constraint(information)

    def cross_products(
        self, score: Floats, weight: Floats, of_directions: bool = True
    ) -> Quadratic:
        """Add up J'score and J'WJ alone."""
        ridges = self._work.splines.ridges if of_directions else 0
        step.add_up(self._work, self.beta, *self._checked(score, weight), ridges)
        return self.quadratic

    def _checked(self, score: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """Check the shapes of the score and W, since kernels do not check their indices."""
        if (score.shape, weight.shape) != (self.eta.shape, (len(self.eta), *self.eta.shape)):
            raise ValueError("the score and W do not fit the linear predictor")
        return np.ascontiguousarray(score), np.ascontiguousarray(weight)

    def edf(self) -> Floats:
        """Return the effective degrees of freedom of each parameter."""
        edf = np.empty(self.beta.size)
        step.effective_df(self.quadratic, self.smoothing, self._work.factor, edf)
        return edf

    def hessian(self) -> Cholesky:
        return Cholesky.of_hessian(self.quadratic, self.smoothing)

    # Steps

    def step(self) -> float:
        """Take a Levenberg-Marquardt step on all parameters. Return what the objective gained."""
        observed = self.sample.observed
        inequalities = self._inequalities()
        half_deviance = self.family.half_deviance(observed, self.eta)
        if inequalities is not None and (inequalities @ self.beta).min() < -1e-6:
            half_deviance = math.inf  # New knots can break a shape. Any step that mends it will do.

        eta = np.empty(self.eta.shape)
        damping = self.damping
        for _ in range(_MAX_TRIALS):
            trial, penalty = self._minimum(damping, inequalities)
            if inequalities is not None:
                trial = np.concatenate([term.feasible(trial[span]) for term, span in self.spans])
            new_penalty = step.evaluate(self._work, trial, eta)
            before = half_deviance + penalty
            gain = before - (self.family.half_deviance(observed, eta) + new_penalty)
            rounding = 1e-12 * (1 + abs(before))  # It must not decide at the optimum.
            if gain > -rounding:
                self.beta = trial
                self.eta = eta
                self.damping = max(damping / 5, MIN_DAMPING)
                return gain
            damping = max(8 * damping, 1e-3)
        return 0.0

    def step_with_directions_held(self) -> None:
        """Take a first step, on the parameters in which eta is linear."""
        score, weight = self.family.derivatives(self.sample.observed, self.eta)
        quadratic = self.cross_products(score, weight, of_directions=False)
        held = self._work.splines.directions
        quadratic.constraint[held, held] = _HELD * (1 + quadratic.information.diagonal().max())
        damping = self.damping
        self.damping = MIN_DAMPING
        self.step()
        self.damping = damping

    def _inequalities(self) -> Floats | None:
        if not self._has_inequalities:
            return None
        terms = self.predictor().terms
        return scipy.linalg.block_diag(*(term.inequalities() for term in terms))

    def _minimum(self, damping: float, inequalities: Floats | None) -> tuple[Floats, float]:
        """Return where the quadratic is least, of what is allowed; and the penalty at beta."""
        free = np.empty(self.beta.size)
        penalty = step.newton_step(
            self.quadratic, self.smoothing, self._work.factor, self.beta, damping, free
        )
        if inequalities is None:
            return free, penalty

        # Each inequality that binds has a Lagrange multiplier. They solve a bounded least squares.
        hessian = self._latest_factor
        dense = len(hessian.upper)
        whitened = scipy.linalg.solve_triangular(hessian.upper, inequalities[:, :dense].T, "T")
        lengths = np.linalg.norm(whitened, axis=0)
        multipliers = scipy.optimize.lsq_linear(
            whitened / lengths, -hessian.upper @ free[:dense], (0, np.inf), "bvls", tol=1e-14
        )
        return free + hessian.solve(multipliers.x / lengths @ inequalities), penalty

    # Smoothing parameters

    def update_smoothing(self, beta: Floats, edf: Floats, correction: Floats | None = None) -> None:
        """Make one update of Fellner and Schall, with any `reml.weight_correction`."""
        if correction is not None:
            edf = edf + self.smoothing * beta * correction
        fellner_schall(self._work.penalty, beta, edf, TUNING.max_smoothing_change)

    def iterate_smoothing(self, updates: int, correction: Floats | None = None) -> None:
        """Make several on the quadratic alone, which costs no pass over the rows."""
        inequalities = self._inequalities() if updates else None
        previous = np.zeros(1)
        for _ in range(updates):
            edf = self.edf()
            self.update_smoothing(self._minimum(0.0, inequalities)[0], edf, correction)
            is_reviving = (edf > 1.02 * previous).any()  # A flat curve's edf grows unseen at first.
            if np.abs(edf - previous).sum() < 1e-3 and not is_reviving:
                break
            previous = edf


def quadratic_at(sample: Sample, model: Model, weight: Floats | None = None) -> Quadratic:
    solver = Solver(sample, model)
    solver.approximate(weight)
    return solver.quadratic
