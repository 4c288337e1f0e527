"""Coverage, stability, sparsity and outliers for `ppr_gam`, where its model is true.

python -m benchmarks.gam_simulations [RUNS]
"""

import pandas as pd

from support.repeating import repeated, seeds_wanted, show
from support.true_models import SETTINGS, coverage, recovery, stability


def main():
    seeds = seeds_wanted(30)
    covered = pd.DataFrame({name: repeated(coverage, seeds, name).mean() for name in SETTINGS})
    show(f"Coverage of 95% intervals, in {len(seeds)} runs", covered.T)
    print("The most that predictions moved", repeated(stability, seeds).max().to_string(), sep="\n")
    show("R-squared against the truth", repeated(recovery, seeds).mean())


if __name__ == "__main__":
    main()
