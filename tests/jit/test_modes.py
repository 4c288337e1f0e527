"""Every way of running the kernels gives the same bits, and the accelerator is optional."""

import shutil

import numba
import pytest

from ..processes import SMALL_JOB, run, start

pytestmark = pytest.mark.slow


def pytest_on(*files):
    arguments = ["-q", "-x", "-p", "no:cacheprovider", *(f"tests/{name}" for name in files)]
    return f"import pytest; raise SystemExit(pytest.main({arguments}))"


@pytest.mark.parametrize(
    "setting", [{"NUMBA_BOUNDSCHECK": "1"}, {"NUMBA_CPU_NAME": "generic"}], ids=str
)
def test_with_bounds_checking_and_on_a_generic_processor(tmp_path, setting):
    """The first would find a stray index; the second has no AVX2 and no fused multiply-add."""
    code = pytest_on(
        "reference/test_fixtures.py",
        "numerics/test_kernels.py",
        "jit/test_lanes.py",
        "ppr/test_where_r_fails.py",
        "ppr/test_random_problems.py",
        "gam/test_step.py",
    )
    assert " passed" in run(code, NUMBA_CACHE_DIR=str(tmp_path), **setting)


def test_bounds_checking_reaches_linked_kernels(install):
    code = SMALL_JOB.replace("loadings, 1, np.ones(2)", "loadings, 1, np.ones(3)")
    assert "IndexError" in start(code, cwd=install, NUMBA_BOUNDSCHECK="1").communicate()[1]


@pytest.mark.parametrize("generation", ["4.6", "4.6-arm-linux"])
def test_small_fits_run_as_python(generation):
    code = """
        from fppr._jit.modes import mode
        from tests.reference import compare, store
        for name, check, most in (("ppr", compare.check_ppr, 40), ("supsmu", compare.check_supsmu, 64)):
            cases = [case for case in store.read_cases(GENERATION, name) if len(case.inputs["x"]) <= most]
            for case in cases[::10]:
                check(case, store.build(GENERATION))
            print(len(cases[::10]) > 3)
        for case in store.read_cases(GENERATION, "arithmetic"):
            compare.check_expression(case, store.build(GENERATION))
        print(mode())
    """
    code = code.replace("GENERATION", repr(generation))
    assert run(code, NUMBA_DISABLE_JIT="1").split() == ["True", "True", "python"]


@pytest.mark.parametrize("setting", ["NUMBA_DISABLE_JIT", "FPPR_PLAIN_JIT"])
def test_the_penalised_step_calls_lapack_in_every_mode(setting):
    code = """
        import fppr
        rock = fppr.load_rock().assign(g=list("abcdef") * 8)
        fit = fppr.ppr_gam("log(perm) ~ index(area, peri) + s(shape) + (1 | g)", data=rock)
        print(fit.tidy().se.tolist())
    """
    assert run(code, **{setting: "1"}) == run(code)


WATCH = """
    import warnings, numba.core.codegen, numba.core.registry, fppr
    from fppr._jit.modes import mode
    heard = []
    warnings.simplefilter("always", fppr.PPRWarning)
    warnings.showwarning = lambda message, *_: heard.append(str(message))
"""
REPORT = """
    print(mode(), len(heard), *(text.split("(")[1].split(":")[0] for text in heard))
"""


@pytest.mark.parametrize(
    ("breakage", "outcome"),
    [
        ("pass", "accelerated 0"),
        ("del numba.core.codegen.JITCodeLibrary", "plain 1 AttributeError"),  # In setting up.
        ("del numba.core.registry.cpu_target", "plain 1 AttributeError"),  # In the midst of a call.
    ],
)
def test_a_broken_private_name_costs_only_a_warning(install, breakage, outcome):
    warm_up = "    numba.njit(lambda: 0)()\n"  # numba itself still has to find its parts.
    code = f"{WATCH}{warm_up}    {breakage}{SMALL_JOB * 2}{REPORT}"
    assert run(code, cwd=install).splitlines() == ["0.211", "0.211", outcome]


def test_a_fit_starts_again_if_the_accelerator_fails_half_way():
    code = f"""{WATCH}
    import numpy as np
    from fppr._jit.accelerator import linking
    original = linking.cached_code
    linking.cached_code = lambda name, make: 1 / 0 if fails and "_backfit" in name else original(name, make)
    fails = FAILS
    x = np.random.default_rng(0).normal(size=(30, 3))
    print(fppr.ppr(x, x[:, 0] ** 2 + x[:, 1], nterms=1, max_terms=3, sm_method="poly").gofn.tolist())
    {REPORT}"""
    usual, restarted = (run(code.replace("FAILS", fails)).splitlines() for fails in "01")
    assert (usual[1], restarted[1]) == ("accelerated 0", "plain 1 ZeroDivisionError")
    assert usual[0] == restarted[0]


def test_an_error_in_a_kernel_or_its_input_is_not_the_accelerators(install):
    callee = install / "fppr/_numerics/vectors.py"
    callee.write_text(
        callee.read_text().replace("plus_product(out[i], factor, vector[i])", "out[i].typo")
    )
    code = f"""{WATCH}
    import numpy as np
    for loadings in (np.ones((2, 2)), "text"):
        try:
            fppr.smart._first_loadings(loadings, 1, np.ones(2))
        except numba.TypingError as error:
            print("typo" in str(error))
    {REPORT}"""
    assert run(code, cwd=install).splitlines() == ["True", "False", "accelerated 0"]


def test_plain_mode_never_imports_the_accelerator(install):
    shutil.rmtree(install / "fppr/_jit/accelerator")
    output = run(WATCH + SMALL_JOB + REPORT, cwd=install, FPPR_PLAIN_JIT="1")
    assert output.splitlines() == ["0.211", "plain 0"]


def test_compiling_ahead_leaves_nothing_to_compile(tmp_path):
    report = run(
        "import runpy; runpy.run_module('fppr', run_name='__main__')", NUMBA_CACHE_DIR=str(tmp_path)
    )
    assert f"numba {numba.__version__}" in report
    assert f"mode: accelerated\ncache: {tmp_path}" in report
    before = set(tmp_path.rglob("*.nb?"))
    run(
        pytest_on("reference/test_fixtures.py", "ppr/test_where_r_fails.py"),
        NUMBA_CACHE_DIR=str(tmp_path),
    )
    assert set(tmp_path.rglob("*.nb?")) == before
