"""Runs many fits through joblib, and sums up their warnings."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .._base.arguments import check_whole
from .._base.warnings import collect_warnings, warn
from .._display.progress import progress_bar
from .._inputs.training_data import Columns, Training

_Result = TypeVar("_Result")


def portable(data: Training) -> Training:
    """Return the data without what a worker does not need, and might fail to unpickle."""
    return data._replace(predictors=Columns(data.predictors.names, True), labels=None, call=None)


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and check_whole(n_jobs, "n_jobs", -(2**16)) == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one fit at a time, or -1 for every core")


def run_fits(
    fit: Callable[..., _Result],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: bool | None,
) -> list[_Result]:
    """Call `fit` on each job's arguments, and return the results in order.

    A job that needs chance brings its own seed, so the results do not depend on where it runs.
    """
    from joblib import Parallel, delayed, effective_n_jobs

    check_jobs(n_jobs)
    if n_jobs is None:  # With a preference for threads, joblib would drop a configured number.
        n_jobs = effective_n_jobs(None)
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # A backend that hands over its results only at the end.
        parallel = Parallel(n_jobs)
    outcomes = []
    with progress_bar(len(jobs), "fit", progress) as bar:
        for outcome in parallel(delayed(_with_warnings)(fit, *job) for job in jobs):
            outcomes.append(outcome)
            bar.update()
    results, messages = zip(*outcomes, strict=True)
    _summarise(messages)
    return list(results)


def _with_warnings(fit: Callable[..., _Result], *arguments: Any) -> tuple[_Result, list[str]]:
    with collect_warnings() as messages:
        return fit(*arguments), messages


def _summarise(messages: Sequence[list[str]]) -> None:
    """Warn once, counting together the messages that differ only in their numbers."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for message in (message for of_one_fit in messages for message in of_one_fit):
        counts[examples.setdefault(re.sub(r"\d[\d.e+-]*", "", message), message)] += 1
    if counts:
        warn(
            "\n".join(
                f"In {count} of {len(messages)} fits: {text}" for text, count in counts.items()
            )
        )
