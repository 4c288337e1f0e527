"""What only a new process can show: signals, terminals and missing extras."""

import signal

import pytest

from .processes import on_a_terminal, posix_only, run, start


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
    assert run(code).split() == ["plot", "sklearn", "rds"]


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "fppr.ppr(x, y, nterms=60, optlevel=3)",
        "fppr.ppr_ensemble(x, y[:, 0], repeats=500, n_jobs=2)",
        "fppr.ppr_gam(x, y.sum(axis=1), nterms=30)",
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
@pytest.mark.slow
def test_a_long_run_shows_progress_on_a_terminal_only():
    code = """
        import time
        from fppr._results.parallel import run_fits
        run_fits(time.sleep, [(0.6,)] * 3, None, None)
    """
    assert "/3" in on_a_terminal(code)
    assert start(code).communicate()[1] == ""


@posix_only
def test_ctrl_c_stops_a_kernel_in_plain_mode():
    code = """
        import signal, threading, numpy as np
        from fppr._jit.interrupts import count_work
        from fppr._jit.modes import kernel
        @kernel
        def spin(tally, turns) -> None:
            for _ in range(turns):
                count_work(tally, 100)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        spin(np.zeros(1), 10**7)
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        try:
            spin(np.zeros(1), 10**11)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run(code, FPPR_PLAIN_JIT="1") == "stopped"


def test_ppr_alone_does_not_import_the_penalised_fit():
    code = "import sys, fppr; fppr.ppr([1, 2, 3], [2, 4, 7], nterms=1); print(*sys.modules)"
    assert "fppr._gam" not in run(code).split()


@pytest.mark.parametrize("name", ["gam-ensemble", "gam-parts-without-rows"])
def test_a_new_process_loads_what_it_has_not_imported(name):
    path = f"tests/saved/version-1-db2feaf/{name}.fppr"
    assert run(f"import fppr; print(fppr.load({path!r}).nobs)") == "120"


@pytest.mark.parametrize("name", ["gam-ensemble", "formula-without-rows"])
def test_a_new_process_saves_what_it_unpickled(name, tmp_path):
    code = f"""
        import pickle
        with open("tests/saved/pickles-db2feaf/{name}.pickle", "rb") as file:
            pickle.load(file).save({str(tmp_path / "fit")!r})
    """
    run(code)
    assert (tmp_path / "fit").exists()
