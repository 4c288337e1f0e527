"""Regenerates the fixtures of one generation and platform by running R; see live.py for which.

    python -m tests.reference.generate [--overwrite]

Without --overwrite, existing fixtures are only compared with what R gives now.
"""

import argparse
import filecmp
import json
import shutil
import sys
import tempfile
from pathlib import Path

from support.r_session import RError

from . import cases, store
from .arithmetic_cases import arithmetic_cases, standardize_cases
from .compare import uses_splines
from .csv_cases import csv_cases
from .formula_cases import formula_cases
from .live import running_r
from .vocabulary_cases import matrix_cases, update_cases, vocabulary_cases


def answered(r, function, problems):
    for case in problems:
        try:
            yield case._replace(outputs=r.call(function, options=case.options, **case.inputs))
        except RError as error:
            sys.exit(f"{case.name}: {error}")


def data_sets(r):
    """Return the real data. They are stored, so that only the first run needs R's MASS."""
    path = store.FIXTURES / "data-sets.zip"
    if not path.exists():
        data = r.call("data_sets")
        data["log_perm"] = r.call("log_in_r", x=data["rock"][:, 3])
        store.write_cases(path, [cases.Case("data sets", data, {})])
    return store.read_path(path)[0].inputs


def textbook_data(r):
    """Store the rows of a published fit. Only the first run needs R's earth."""
    path = store.FIXTURES / "textbook.zip"
    if not path.exists():
        store.write_cases(path, [cases.Case("ozone", r.call("textbook_data"), {})])


def generate(r, folder):
    data = data_sets(r)
    textbook_data(r)
    suites = {
        "ppr": ("fit_ppr", cases.ppr_cases(data)),
        "supsmu": ("fit_supsmu", cases.supsmu_cases(5)),
        "formula": ("fit_formula", formula_cases()),
        "classify": ("fit_ppr", cases.classification_cases(data)),
        "vocabulary": ("fit_formula", vocabulary_cases()),
        "update": ("formula_matrix", update_cases()),
        "model-matrix": ("plain_matrix", matrix_cases()),
        "csv": ("read_text", csv_cases()),
        "arithmetic": ("evaluate_on", arithmetic_cases(9)),
        "standardize": ("fit_scaled", standardize_cases(10, 4)),
    }
    blas = r.description["blas"]
    if not blas.startswith(("libblas.", "libRblas.")):
        sys.exit(f"R's poly() depends on its BLAS: use the reference one, not {blas}")
    counts = {}
    for name, (function, problems) in suites.items():
        results = list(answered(r, function, (c for c in problems if is_comparable(c, r))))
        store.write_cases(folder / f"{name}.zip", results)
        counts[name] = len(results)
    save_fits(r, folder, "rds", "save_fits", next(formula_cases()))
    if r.platform == "x86-64":  # These are about the files' forms, which are the same everywhere.
        save_fits(r, folder, "files", "save_files", next(vocabulary_cases()))
        r.call("save_tables", folder=str(folder))
    (folder / "manifest.json").write_text(
        json.dumps(r.description | {"cases": counts}, indent=2) + "\n"
    )


def is_comparable(case, r):
    """A fused R's splines are only close to ours, which says nothing of an unstable fit."""
    return r.platform == "x86-64" or not uses_splines(case) or case.name.startswith("stable")


def save_fits(r, folder, name, function, case):
    frames = {part: case.inputs[part] for part in ("data", "kinds", "new")}
    predictions = r.call(function, folder=str(folder), **frames)
    store.write_cases(folder / f"{name}.zip", [cases.Case("saved fits", frames, {}, predictions)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--overwrite", action="store_true", help="replace existing fixtures")
    overwrite = parser.parse_args().overwrite
    with running_r() as r, tempfile.TemporaryDirectory() as scratch:
        generation = "4.6" if tuple(map(int, r.version.split("."))) >= (4, 6) else "4.5"
        folder = store.folder(generation + f"-{r.platform}" * (r.platform != "x86-64"))
        folder.mkdir(parents=True, exist_ok=True)
        generate(r, Path(scratch))
        kept = []
        for fresh in sorted(Path(scratch).iterdir()):
            stored = folder / fresh.name
            if overwrite or not stored.exists():
                shutil.copyfile(fresh, stored)
                print(f"wrote {stored}")
            elif not filecmp.cmp(fresh, stored, shallow=False):
                kept.append(stored.name)
    if kept:
        sys.exit(f"R now gives another {', '.join(kept)}. Pass --overwrite to replace them.")
    print(f"{folder} is what R {r.version} gives")


if __name__ == "__main__":
    main()
