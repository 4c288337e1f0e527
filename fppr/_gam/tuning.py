"""The constants that were chosen by trial. Tolerances for rounding stay where they are used."""

from __future__ import annotations

from typing import NamedTuple


class Control(NamedTuple):
    """When penalised IRLS stops, and how it updates the smoothing parameters."""

    max_steps: int
    min_steps: int = 4  # The smoothing parameters need a few to find their level.
    tolerance: float = 0.001  # A step that gains less log likelihood is the last.
    inner_updates: int = 0  # Of the smoothing parameters, before each step.
    is_exact_reml: bool = False  # Whether the updates allow for the change in W.


class Tuning(NamedTuple):
    # Outliers, in robust standard deviations from the median.
    downweighted_from: float = 8.0  # Such an x counts for less in means and covariances.
    ramp_from: float = 20.0  # Such an x in a smooth gets a basis function of its own.

    # Bases.
    smooth_knots: int = 10
    max_smooth_knots: int = 289  # Five doublings.
    wide_piece: float = 0.5  # Of a smooth's range. With a wider one, other knots are tried too,
    bent_edf: float = 2.0  # if the curve has more edf than this,
    gain_of_tails: float = 0.25  # and are kept if the REML score gains so much.
    rows_per_knot: int = 5  # The fewest, for a named curve to get more knots.
    smoothing_of_new_knots: float = 0.01  # The most with which it then starts.
    ridge_knots: int = 15
    max_ridge_knots: int = 57
    additive_knots: int = 8
    extrapolation_margin: float = 0.1  # A ridge is level from this share of its range beyond it,
    max_extrapolated_rise: float = 0.5  # or once it has risen by this share of its height.

    # Penalised IRLS.
    first_damping: float = 0.01
    max_smoothing_change: float = 5.0  # In one update, as a factor.
    vanished_edf: float = 0.05  # A curve with less is flat.

    # Its control in each stage of the search.
    named_terms: Control = Control(60, 2, 1e-4, inner_updates=40, is_exact_reml=True)
    unpenalised: Control = Control(60, 2, 1e-8, inner_updates=40, is_exact_reml=True)
    index_start: Control = Control(6)
    best_index_start: Control = Control(20, 2, 0.01, inner_updates=2)
    new_term: Control = Control(4)
    new_knots: Control = Control(10, 1, 0.2)
    all_rows: Control = Control(15, 2, 0.1)
    chosen_terms: Control = Control(15, 1, 0.05)
    sparse_directions: Control = Control(10, 2, 0.01, inner_updates=2)
    named_with_pursuit: Control = Control(10, 2, 1e-4, inner_updates=40, is_exact_reml=True)
    additive: Control = Control(4)  # Twice as many steps predict about as well.

    # The pursuit. Gains are in the REML score.
    gain_to_continue: float = 1.0
    gain_to_keep: float = 3.0  # The search gains a little even on noise.
    max_failures: int = 2  # Terms in a row that gain too little to continue.
    starting_pairs: int = 10  # Pairs of columns whose sum and difference are tried as a start.
    long_table: int = 3000  # Rows. A longer one is first searched on a subsample,
    thinning: int = 5  # of one row in so many,
    strong_start: float = 4.0  # and then only from starts so many standard deviations above noise.
    max_additive_columns: int = 30

    # The leave-one-out test.
    confidence: float = 0.95
    confidence_with_groups: float = 0.99  # One step cannot undo a search that a group has steered.
    gain_per_edf: float = 1.5  # Akaike's criterion asks 1, and knows no search.

    # The treatments' models.
    treatment_terms: int = 4
    weakest_start: float = 1.0  # Standard deviations above noise, for a start to be tried.
    lenient_skewness: float = 2.5  # With more, REML alone finds too many curves in noise.
    missed_share: float = 0.01  # Of a treatment's residual variance. Less cannot bias it by much,
    missed_chi_square: float = 3.0  # and nor can what chance would give.
    smoothing_bias: float = 0.2  # In standard errors. Less raises a level of 5% to under 5.5%.
    most_free_shapes: int = 3  # In one curve.

    # The basis check.
    full_basis: float = 0.85  # The share of its dimension that a curve's edf must reach.
    missed_variance: float = 0.002  # Of a pattern in the residuals, over the curve's variance.

    # Standard errors.
    half_samples: int = 20
    min_half_information: float = 0.02  # About a slope, over the full fit's. It is usually 0.5.
    weak_index_level: float = 0.002  # With a larger p-value, an index's coefficients have errors
    most_widening: float = 3.0  # so many times their usual size.
    clear_chi_square: float = 25.0  # Of an index's curve that is surely not flat.

    # Diagnostics.
    unconverged_gain: float = 1.0  # In log likelihood, at the last step.
    overdispersion: float = 1.3
    parallel_correlation: float = 0.95  # Of two projections.
    polynomial_share: float = 0.98  # Of a curve's variance, that a line or a parabola explains.
    serial_correlation: float = 0.1  # This makes a variance a fifth too small.
    few_groups: int = 20
    far_outside: float = 0.5  # Of the training rows' range, beyond its end.


TUNING = Tuning()
