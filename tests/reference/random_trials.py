"""Counts how often fppr has the bits of a running R, on new random problems.

    python -m tests.reference.random_trials [ROUNDS]

A round has about 400 problems. It fails if any differs that rests on nothing but fppr's own
arithmetic. The others are only counted: those that call the C library, which need not be R's, and
the spline smoothers, which follow R's bits only where it does not fuse.
"""

import argparse
import sys
from collections import Counter

from support.r_session import RError

from . import cases, compare
from .arithmetic_cases import arithmetic_cases, standardize_cases
from .csv_cases import drawn_numbers
from .live import SEED, running_r
from .vocabulary_cases import random_cases


def kinds(seed):
    """Yield the name of each kind of problem, R's function for it, our check, and the cases."""
    fits = [*cases.synthetic_cases(seed, (60, 350)), *cases.large_cases(seed)]
    yield "ppr", "fit_ppr_if_defined", compare.check_ppr, fits
    yield "supsmu", "fit_supsmu", compare.check_supsmu, cases.supsmu_cases(seed)
    yield "standardize", "fit_scaled", compare.check_standardized, standardize_cases(seed, 20)
    yield "formulas", "formula_matrix", compare.check_matrix, random_cases(seed, 100)
    yield "expressions", "evaluate_on", compare.check_expression, arithmetic_cases(seed)
    yield "files of 9,000 numbers", "read_text", compare.check_file, [drawn_numbers(seed, 3000)]


def outcome(r, function, check, case):
    try:
        outputs = r.call(function, options=case.options, **case.inputs)
    except RError:
        outputs = None
    if outputs is None:
        return "unanswered by R"
    try:
        check(case._replace(outputs=outputs), r.build)
    except AssertionError:
        return "unequal"
    return "equal"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=1)
    counts = {}
    missed = []
    with running_r() as r:
        print(f"R {r.version} on {r.platform}, from seed {SEED}")
        for seed in range(SEED, SEED + parser.parse_args().rounds):
            for kind, function, check, problems in kinds(seed):
                for case in problems:
                    result = outcome(r, function, check, case)
                    proviso = ""
                    if compare.uses_splines(case):
                        proviso = ", with splines"
                    elif compare.uses_c_library(case, r.platform):
                        proviso = ", with the C library"
                    counts.setdefault(kind + proviso, Counter())[result] += 1
                    if result == "unequal" and not proviso:
                        missed.append(f"{kind}, seed {seed}: {case.name}")
    for kind, results in sorted(counts.items()):
        print(f"{kind}: " + ", ".join(f"{n} {result}" for result, n in sorted(results.items())))
    if missed:
        sys.exit("\n".join(["These should have had R's bits:", *missed]))


if __name__ == "__main__":
    main()
