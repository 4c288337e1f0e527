"""What only a new process can show: compiling, caching, signals, and missing extras."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fppr

ROOT = Path(__file__).parent.parent
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

# Compiles only two kernels, one of which calls the other in another file.
SMALL_JOB = """
    import numpy as np
    from fppr import smart
    loadings = np.array([[1.0, 2.0], [0.0, 0.0]])
    smart._first_loadings(loadings, 1, np.ones(2))
    print(loadings[1, 0].round(3))
"""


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


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with no compiled code."""
    source = Path(fppr.__file__).parent
    shutil.copytree(source, tmp_path / "fppr", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_with_bounds_checking_and_on_a_generic_processor(tmp_path):
    """The first would find a stray index; the second has no AVX2 and no fused multiply-add."""
    files = [
        "reference/test_fixtures.py",
        "test_kernels.py",
        "test_faults.py",
        "test_properties.py",
    ]
    arguments = ["-q", "-x", "-p", "no:cacheprovider", *(f"tests/{name}" for name in files)]
    code = f"import pytest; raise SystemExit(pytest.main({arguments}))"

    def check(setting):
        return run(code, NUMBA_CACHE_DIR=str(tmp_path / next(iter(setting))), **setting)

    with ThreadPoolExecutor(2) as pool:
        for output in pool.map(check, [{"NUMBA_BOUNDSCHECK": "1"}, {"NUMBA_CPU_NAME": "generic"}]):
            assert " passed" in output


def test_bounds_checking_reaches_linked_kernels(install):
    code = SMALL_JOB.replace("loadings, 1, np.ones(2)", "loadings, 1, np.ones(3)")
    assert "IndexError" in start(code, cwd=install, NUMBA_BOUNDSCHECK="1").communicate()[1]


def test_an_edit_to_a_callee_in_another_file_is_noticed(install):
    before = run(SMALL_JOB, cwd=install)
    callee = install / "fppr/_kernels/vectors.py"
    callee.write_text(callee.read_text().replace("out[i] += factor * vector[i]", "out[i] += 100"))
    assert (before, run(SMALL_JOB, cwd=install)) == ("0.211", "102.0")
    assert len(list(install.rglob("add_multiple*.nbo"))) == 1  # The outdated code is gone.


def test_the_cache_survives_a_race_and_damage(install):
    racers = [start(SMALL_JOB, cwd=install) for _ in range(2)]
    assert [racer.communicate()[0].strip() for racer in racers] == ["0.211"] * 2
    for pattern in ("add_multiple*.nbo", "*first_loadings*.nbc", "*first_loadings*.nbi"):
        (file,) = install.rglob(pattern)
        file.write_bytes(file.read_bytes()[:40])
        assert run(SMALL_JOB, cwd=install) == "0.211"


def test_threads_can_compile_at_once(install):
    code = """
        import numpy as np
        from concurrent.futures import ThreadPoolExecutor
        from fppr import smart
        many = np.tile([[1.0, 2.0], [0.0, 0.0]], (8, 1, 1))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda loadings: smart._first_loadings(loadings, 1, np.ones(2)), many))
        print(*set(many[:, 1, 0].round(3)))
    """
    assert run(code, cwd=install) == "0.211"


def test_an_install_with_nowhere_to_write(install):
    """Files stand where the folders would go, since root could write to read-only ones."""
    for blocked in ("fppr/__pycache__", "fppr/_kernels/__pycache__", "home"):
        (install / blocked).touch()
    home = str(install / "home")
    assert run(SMALL_JOB, cwd=install, HOME=home, XDG_CACHE_HOME=home) == "0.211"
    assert not list(install.rglob("*.nb?"))


@posix_only
def test_a_terminal_is_told_once_why_it_waits(install):
    assert on_a_terminal(SMALL_JOB, cwd=install).count("fppr: compiling") == 1
    assert on_a_terminal(SMALL_JOB, cwd=install) == ""


def test_only_what_is_used_is_compiled_and_only_once():
    code = """
        import sys, numpy as np, pandas as pd, fppr
        from fppr import smart
        from fppr._kernels import evaluation, jit, linking
        loaded, load = [], linking.cached_code
        linking.cached_code = lambda name, make: loaded.append(name) or load(name, make)
        x = np.random.default_rng(0).normal(size=(50, 3))
        for form in (x, np.asfortranarray(x), pd.DataFrame(x), np.broadcast_to(x, x.shape)):
            for options in ({}, {"weights": abs(x[:, 0]), "span": 1, "optlevel": 3, "r_version": "4.2"}):
                fppr.ppr(form, x[:, 0] ** 2, nterms=1, max_terms=2, **options).predict(form)
        kernels = smart._advance, evaluation.project, evaluation.combine
        print([len(jit.dispatcher(k.__wrapped__).signatures) for k in kernels])
        linked = [name.rpartition("_")[0] for name in loaded]
        print(list(map(linked.count, ["_standardise", "_backfit", "fit_spline", "find_ties"])))
        print(len(loaded) == len(set(loaded)))
        print({"sklearn", "matplotlib", "formulaic", "rdata", "joblib"} & set(sys.modules))
    """
    assert run(code).splitlines() == ["[1, 1, 1]", "[1, 1, 0, 0]", "True", "set()"]


def test_a_missing_extra_is_named():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["sklearn", "matplotlib", "formulaic", "rdata"]))
        import fppr
        from fppr import *
        fit = ppr_classify([1, 2, 8, 9], list("aabb"), nterms=1)
        for use in (
            fit.plot, lambda: fppr.PPRRegressor, lambda: read_rds("fit.rds"),
            lambda: ppr("perm ~ area", data=load_rock(), nterms=1),
        ):
            try:
                use()
            except ImportError as error:
                print(str(error).split("fppr[")[1].split("]")[0])
    """
    assert run(code).split() == ["plot", "sklearn", "rds", "formula"]


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "fppr.ppr(x, y, nterms=60, optlevel=3)",
        "fppr.ppr_ensemble(x, y[:, 0], repeats=500, n_jobs=2)",
    ],
)
def test_ctrl_c_stops_a_fit_that_would_take_minutes(call):
    code = f"""
        import signal, threading, numpy as np, fppr
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = np.random.default_rng(0).normal(size=(20_000 if "ensemble" in {call!r} else 100_000, 60))
        y = np.tanh(x)
        before = fppr.ppr(x[:99], y[:99, 0], nterms=1, max_terms=2).gof
        threading.Timer(2, print, ["running"], {{"flush": True}}).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(fppr.ppr(x[:99], y[:99, 0], nterms=1, max_terms=2).gof == before)
    """
    process = start(code)
    try:
        assert process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "True\n"
        assert process.returncode == 0
    finally:
        process.kill()


@posix_only
def test_a_long_run_shows_progress_on_a_terminal_only():
    code = """
        import time
        from fppr._resampling import run_fits
        run_fits(time.sleep, [(0.6,)] * 3, None, None)
    """
    assert "/3" in on_a_terminal(code)
    assert start(code).communicate()[1] == ""
