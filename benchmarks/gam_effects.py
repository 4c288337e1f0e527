"""Coverage and tests for an index, a smooth and a confounded treatment.

python -m benchmarks.gam_effects [RUNS]
"""

import pandas as pd

from support.confounded_study import SETTINGS, study
from support.repeating import repeated, seeds_wanted, show


def main():
    seeds = seeds_wanted(300)
    table = pd.DataFrame({name: repeated(study, seeds, name).mean() for name in SETTINGS})
    show(f"95% intervals, and 5% tests of true nulls, in {len(seeds)} runs", table.T)


if __name__ == "__main__":
    main()
