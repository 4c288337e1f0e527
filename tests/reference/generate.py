"""Regenerates the fixtures of one generation by running R.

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

from support.r_session import RError, RSession

from . import cases, store
from .csv_cases import csv_cases
from .formula_cases import formula_cases
from .vocabulary_cases import update_cases, vocabulary_cases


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


def generate(r, description, folder):
    data = data_sets(r)
    suites = {
        "ppr": ("fit_ppr", cases.ppr_cases(data)),
        "supsmu": ("fit_supsmu", cases.supsmu_cases(5)),
        "formula": ("fit_formula", formula_cases()),
        "classify": ("fit_ppr", cases.classification_cases(data)),
        "vocabulary": ("fit_formula", vocabulary_cases()),
        "update": ("formula_matrix", update_cases()),
        "csv": ("read_text", csv_cases()),
    }
    if not description["blas"].startswith(("libblas.", "libRblas.")):
        sys.exit(
            f"R's poly() depends on its BLAS: use the reference one, not {description['blas']}"
        )
    counts = {}
    for name, (function, problems) in suites.items():
        results = list(answered(r, function, problems))
        store.write_cases(folder / f"{name}.zip", results)
        counts[name] = len(results)
    for name, function, shared in (
        ("rds", "save_fits", next(formula_cases()).inputs),
        ("files", "save_files", next(vocabulary_cases()).inputs),
    ):
        frames = {part: shared[part] for part in ("data", "kinds", "new")}
        predictions = r.call(function, folder=str(folder), **frames)
        store.write_cases(
            folder / f"{name}.zip", [cases.Case("saved fits", frames, {}, predictions)]
        )
    r.call("save_tables", folder=str(folder))
    (folder / "manifest.json").write_text(
        json.dumps(description | {"cases": counts}, indent=2) + "\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--overwrite", action="store_true", help="replace existing fixtures")
    overwrite = parser.parse_args().overwrite
    with RSession(Path(__file__).parent) as r, tempfile.TemporaryDirectory() as scratch:
        description = {name: value for name, (value,) in r.call("describe").items()}
        version = tuple(map(int, description["version"].split(".")))
        folder = store.folder("4.6" if version >= (4, 6) else "4.5")
        folder.mkdir(parents=True, exist_ok=True)
        generate(r, description, Path(scratch))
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
    print(f"{folder} is what R {description['version']} gives")


if __name__ == "__main__":
    main()
