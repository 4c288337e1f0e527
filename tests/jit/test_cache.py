"""Compiled code is kept, and is never used when it is stale or damaged."""

import pytest

from ..processes import SMALL_JOB, on_a_terminal, posix_only, run, start

pytestmark = pytest.mark.slow
both_compilers = pytest.mark.parametrize("plain", ["0", "1"])


@both_compilers
def test_an_edit_to_a_callee_in_another_file_is_noticed(install, plain):
    before = run(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain)
    files = set(install.rglob("*.nb?"))
    callee = install / "fppr/_numerics/vectors.py"
    callee.write_text(
        callee.read_text().replace("plus_product(out[i], factor, vector[i])", "out[i] + 100")
    )
    assert (before, run(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain)) == ("0.211", "102.0")
    assert files
    assert not files & set(install.rglob("*.nb?"))  # The outdated code is gone.


def test_the_key_finds_new_kernels_and_what_they_import(install):
    code = "from fppr._jit.sources import compiled_sources; print(*compiled_sources())"
    (install / "fppr/_display/more.py").write_text("\nfrom . import (\n  sizes,\n)\n@kernel\n")
    (install / "fppr/_display/sizes.py").write_text("SIZE = 3")
    found = set(run(code, cwd=install).split())
    assert {"fppr._display.more", "fppr._display.sizes", "fppr._numerics.constants"} <= found
    assert {"fppr.smart", "fppr._numerics.workspace", "fppr._jit.accelerator.loads"} <= found
    assert "fppr._display.plots" not in found


def truncated(content):
    return content[:8]


def with_zeros(content):
    first = content.find(b"\x7fELF") + 64  # In the machine code, which unpickling does not check.
    return content[:first] + bytes(len(content[first : first + 4096])) + content[first + 4096 :]


@both_compilers
def test_the_cache_survives_a_race_and_damage(install, plain):
    racers = [start(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain) for _ in range(2)]
    assert [racer.communicate()[0].strip() for racer in racers] == ["0.211"] * 2
    harms = [
        ("*.nbc", with_zeros),
        ("*.nbc", truncated),
        ("*.nbi", truncated),
        ("*.nbd", truncated),
    ]
    for pattern, harm in harms + [("*.nbo", with_zeros)] * (plain == "0"):
        (file,) = install.rglob(pattern)
        file.write_bytes(harm(file.read_bytes()))
        assert run(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain) == "0.211"
    assert max(len(file.name) for file in install.rglob("*.nb?")) <= 60


@posix_only
@both_compilers
def test_an_install_with_nowhere_to_write(install, plain):
    """Files stand where the folders would go, since root could write to read-only ones."""
    for blocked in ("fppr/_jit/__pycache__", "home"):
        (install / blocked).touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(install / "home"))
    assert run(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain, **home) == "0.211"
    assert not list(install.rglob("*.nb?"))


@posix_only
@both_compilers
def test_a_terminal_is_told_once_why_it_waits(install, plain):
    assert on_a_terminal(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain).count("fppr: compiling") == 1
    assert on_a_terminal(SMALL_JOB, cwd=install, FPPR_PLAIN_JIT=plain) == ""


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


def test_only_what_is_used_is_compiled_and_only_once():
    code = """
        import sys, numpy as np, pandas as pd, fppr
        from fppr import smart
        from fppr._jit.accelerator import calls, linking
        from fppr._numerics import evaluation
        loaded, load = [], linking.cached_code
        linking.cached_code = lambda name, make: loaded.append(name) or load(name, make)
        x = np.random.default_rng(0).normal(size=(50, 3))
        for form in (x, np.asfortranarray(x), pd.DataFrame(x), np.broadcast_to(x, x.shape)):
            for options in ({}, {"weights": abs(x[:, 0]), "span": 1, "optlevel": 3, "r_version": "4.2"}):
                fppr.ppr(form, x[:, 0] ** 2, nterms=1, max_terms=2, **options).predict(form)
        kernels = smart._advance, evaluation.project, evaluation.combine
        print([len(calls.dispatcher(k.__wrapped__).signatures) for k in kernels])
        linked = [name.partition(".")[0] for name in loaded]
        print(list(map(linked.count, ["_standardise", "_backfit", "fit_spline", "find_ties"])))
        print(len(loaded) == len(set(loaded)))
        print({"sklearn", "matplotlib", "formulaic", "rdata", "joblib"} & set(sys.modules))
    """
    assert run(code).splitlines() == ["[1, 1, 1]", "[1, 1, 0, 0]", "True", "set()"]
