"""Runs code in a new process."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import joblib
import pytest

ROOT = Path(__file__).parent.parent


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def start(code, cwd=ROOT, stderr=subprocess.PIPE, **environment):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name != "NUMBA_CACHE_DIR" or cwd == ROOT
    }
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=cwd, env=inherited | environment, stdout=subprocess.PIPE, stderr=stderr, text=True,
    )  # fmt: skip


def run(code, **options):
    process = start(code, **options)
    output, errors = process.communicate(timeout=900)
    assert process.returncode == 0, f"{output}\n{errors}"
    return output.strip()


def on_a_terminal(code, **options):
    """Return what the code writes to standard error when that is a terminal."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    run(code, stderr=theirs, **options)
    os.write(theirs, b".")
    written = os.read(ours, 1 << 16).decode()[:-1]
    os.close(ours)
    os.close(theirs)
    return written


@contextmanager
def dask_cluster():
    """Send joblib's work to two workers. Yield a function that counts each one's tasks."""
    from dask.distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        yield lambda: [*client.run(lambda dask_worker: dask_worker.state.executed_count).values()]


# Compiles only two kernels, one of which calls the other in another file.
SMALL_JOB = """
    import numpy as np
    from fppr import smart
    loadings = np.array([[1.0, 2.0], [0.0, 0.0]])
    smart._first_loadings(loadings, 1, np.ones(2))
    print(loadings[1, 0].round(3))
"""
