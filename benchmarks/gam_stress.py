"""`ppr_gam` where its model is false or its input awkward: noise, clusters and skewed columns.

python -m benchmarks.gam_stress [RUNS]
"""

import pandas as pd

from support.false_models import AWKWARD, NOISES, awkward, false_model, finds_a_term
from support.repeating import repeated, seeds_wanted, show


def main():
    seeds = seeds_wanted(20)
    many = range(5 * len(seeds))
    found = pd.concat([repeated(finds_a_term, many, kind).mean() for kind in NOISES])
    show(f"Runs that find a term, of {len(many)}", found)
    false = ("noise that grows with a column", "50 clusters of 8", "no sum of ridges")
    for measure, kinds in ((false_model, false), (awkward, AWKWARD)):
        table = pd.DataFrame({kind: repeated(measure, seeds, kind).mean() for kind in kinds})
        show(f"95% bands for the mean, in {len(seeds)} runs", table.T)


if __name__ == "__main__":
    main()
