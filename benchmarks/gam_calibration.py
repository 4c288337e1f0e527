"""Whether `ppr_gam`'s default intervals and tests keep their level, on random designs.

    python -m benchmarks.gam_calibration [RUNS] [--first SEED] [--keep FILE.csv]

Each run draws its own design. The results are tabulated by each feature and each pair of features,
and the worst cells are shown. With --keep, runs are added to a file, so they can be made in parts.
"""

import argparse
import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd

from support.random_studies import FEATURES, Design, draw_study
from support.repeating import gam, repeated, show, within

# What is recorded, and the most that a cell's mean should be.
TARGETS = {
    "rejects a null treatment": 0.08,
    "rejects a null curve": 0.08,
    "misses the coefficient": 0.09,
    "misses the treatment's contrast": 0.09,
    "misses a confounder's contrast": 0.09,
    "misses an index coefficient": 0.09,
    "width": 1.3,
    "is worse than linear": 0,
    "did not converge": 0,
    "was refused": 0,
}
_RANK_ONE = ("index", "multinomial")  # One direction does not contain their linear model.
_SMALLEST_CELL = 400
_WIDTH_EVERY = 10  # Runs. Only these pay for the halves whatever the quick fit says.


def errors(fit, study):
    """Return each mistake of inference that a fit makes, as true or false."""
    design = study.design
    row = treatment_row(fit)
    is_of_three = design.family == "multinomial"  # Their log odds are centred.
    found = {"misses the coefficient": misses(row, study.effect * (2 / 3 if is_of_three else 1))}
    if design.effect == "none":
        found["rejects a null treatment"] = fit.anova().p_value["t"] < 0.05
    if design.terms == "smooth" or (design.terms, design.curve) == ("index", "absent"):
        name = "mix" if design.terms == "index" else "s(a)" if design.curve == "absent" else "s(b)"
        found["rejects a null curve"] = fit.anova().p_value[name] < 0.05
    seen = study.data.a.quantile([0.45, 0.9], interpolation="nearest")
    changes = {"the treatment's": ("t", 0, 1), "a confounder's": ("a", *seen)}
    for whose, (name, *pair) in changes.items():
        row = fit.contrast({name: pair}).iloc[-1]
        found[f"misses {whose} contrast"] = misses(row, study.true_contrast(name, *pair))
    if design.terms == "index" and design.curve != "absent":
        columns = study.data[list("abc")]
        truth = columns.a.std() / columns.sum(axis=1).std()
        found["misses an index coefficient"] = misses(fit.tidy().iloc[0], truth)
    return found


def treatment_row(fit):
    table = fit.coefficients()
    return table[table.index.get_level_values(-1) == "t"].iloc[-1]


def misses(row, truth):
    return not within(truth, row.lower, row.upper)


def is_worse(fit, linear, study):
    """Judge both by the deviance of the larger model's family, at its own theta and scale."""
    if study.design.clusters == "random intercept":  # Its variance changes what a deviance means.
        return math.nan
    family, observed = fit._fit.family, fit._fit.observed
    ours, of_line = (
        family.half_deviance(observed, family.link.eta(m._fitted)) for m in (fit, linear)
    )
    return ours > 1.001 * of_line


def width_over_oracle(fit, study):
    oracle = gam(study.formula("linear(t + d + of_y + of_t)"), **study.options)
    ours, best = (treatment_row(model) for model in (fit, oracle))
    return (ours.upper - ours.lower) / (best.upper - best.lower)


def measured(study, needs_width):
    fit = gam(study.formula(), resamples=0, **study.options)
    found = errors(fit, study)
    # Halves only widen an interval, so they cannot add a mistake.
    if study.design.terms == "pursuit" and (needs_width or any(found.values())):
        fit = fit.update(resamples=None)
        found = errors(fit, study)
    if needs_width:
        found["width"] = width_over_oracle(fit, study)
    if study.design.terms != "linear" and (study.design.terms, study.design.family) != _RANK_ONE:
        linear = gam(study.formula("linear(t + a + b + c + d)"), **study.options)
        found["is worse than linear"] = is_worse(fit, linear, study)
    found["did not converge"] = any("converge" in text for text in fit._fit.diagnostics)
    return found


def run(seed):
    rng = np.random.default_rng(seed)
    design = Design.drawn(rng)
    try:
        found = measured(draw_study(design, rng), seed % _WIDTH_EVERY == 0)
    except ValueError:
        found = {}
    found["was refused"] = not found
    return {"seed": seed, **design._asdict(), **{name: float(x) for name, x in found.items()}}


def cells(runs, measure):
    """Return the mean and its error in each cell of one feature or two, with the worst first."""
    tables = []
    for names in [*itertools.combinations(FEATURES, 1), *itertools.combinations(FEATURES, 2)]:
        table = runs.groupby(list(names))[measure].agg(["mean", "sem", "count", "size"])
        values = table.index.to_frame().astype(str)
        labels = [
            ", ".join(f"{name} {row[name]}" for name in names) for _, row in values.iterrows()
        ]
        tables.append(table.set_axis(labels))
    table = pd.concat(tables)
    enough = table["size" if measure == "width" else "count"] >= _SMALLEST_CELL
    return table[enough].drop(columns="size").sort_values("mean", ascending=False)


def report(runs):
    print(f"{len(runs):,} designs")
    for measure, target in TARGETS.items():
        table = cells(runs, measure)
        beyond = (table["mean"] - 2 * table["sem"] * bool(target) > target).sum()
        title = f"{measure}: {runs[measure].mean():.4f} overall; {beyond} of {len(table)} cells"
        show(f"{title} are above {target}, beyond simulation error", table[:5])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=20_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    runs = repeated(run, range(given.first, given.first + given.runs))
    if given.keep:
        earlier = [pd.read_csv(given.keep)] if given.keep.exists() else []
        runs = pd.concat([*earlier, runs]).drop_duplicates("seed", keep="last")
        runs.to_csv(given.keep, index=False)
    report(runs)


if __name__ == "__main__":
    main()
