"""Random tables with awkward text, for R to write and to read back.

python -m tests.reference.written_tables [COUNT]
"""

import contextlib
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import fppr

from .compare import check_csv, quietly
from .live import SEED, running_r

TEXTS = [
    "oak", "red oak", "a, b", "a;b", "rinse; dry\nweigh; label", "tab\there", "x|y", 'the "Elm"',
    '5" pipe', "it's", " padded ", "", "<NA>", "n/a", "größe", "#1", "1,5",
    "C:\\data", "Total", "2020",
]  # fmt: skip
NAMES = ["id", "dose", "my col", "mass, kg", "a;b", "y", "x|z", "größe", "note", "t(0)"]
WRITERS = ["write.csv", "write.csv2", "commas", "semicolons", "tabs"]  # The last use write.table.


def draw_table(rng):
    n = rng.choice([2, 5, 30, 250])
    columns = {}
    for name in rng.choice(NAMES, rng.choice([1, 2, 3, 6]), replace=False).tolist():
        texts = rng.choice(rng.choice(TEXTS, rng.integers(1, 5)), n).tolist()
        numbers = rng.normal(50, 20, n).round(rng.choice([0, 1, 2, 9]))
        numbers[rng.random(n) < rng.choice([0, 0.2])] = np.nan
        columns[name] = texts if rng.random() < 0.4 else numbers
    is_blank = all(cell == "" for column in columns.values() for cell in column)
    return draw_table(rng) if is_blank else columns


def outcomes(r, seed, count):
    """Yield "equal", "refused" or "misread", and the file's text."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rng in np.random.default_rng(seed).spawn(count):
            how = {"writer": str(rng.choice(WRITERS)), "row_names": bool(rng.integers(2))}
            in_r = r.call("write_and_read", columns=draw_table(rng), path=str(path), **how)
            yield _outcome(path, in_r), path.read_text(encoding="utf-8")


def _outcome(path, in_r):
    try:
        ours = quietly(fppr.read_csv, path, strings_as_factors=True)
    except ValueError:
        return "refused"
    for reading in in_r.values():
        with contextlib.suppress(AssertionError):
            check_csv(ours, reading)
            return "equal"
    return "misread"


if __name__ == "__main__":
    with running_r() as r:
        trials = outcomes(r, SEED, int(sys.argv[1]) if sys.argv[1:] else 3000)
        print(f"From seed {SEED}:", dict(Counter(outcome for outcome, _ in trials)))
