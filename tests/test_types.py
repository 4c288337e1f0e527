"""A type checker accepts the documented calls, and finds the mistakes in others."""

import inspect
import re
from pathlib import Path
from typing import get_args

import pytest
from mypy import api

import fppr
from fppr._base.hints import SmootherName
from fppr.smart import SMOOTHERS

ROOT = Path(__file__).parent.parent
START = """\
import fppr, numpy as np
rock = fppr.load_rock()
x = np.ones((9, 2))
y = [1.0] * 9
fit = fppr.ppr(x, y, nterms=1)
gam = fppr.ppr_gam(x, y)
"""
RIGHT = [
    "fppr.ppr(formula='y ~ a', data=rock, nterms=2, sm_method='spline', subset='a > 1')",
    "fppr.ppr('y ~ a', rock, nterms=2, weights='w', contrasts={'g': 'contr.sum'})",
    "fppr.ppr([[1, 2], [3, 4]], range(2), nterms=1, span='cv', ww='inverse-variance')",
    "fit.predict(newdata={'a': [1]})",
    "fit.update(nterms=2, bass=3).plot('gofn')",
    "fppr.ppr_gam(formula='y ~ a', data=rock, family='poisson', offset='t')",
    "gam.confidence_interval(newdata=x, level=0.9)",
    "gam.update(family='t').tidy()",
    "fppr.ppr_classify(x, ['a'] * 9, nterms=1, bass=2).predict(x, 'argmax')",
    "fppr.ppr_cv(x, y, folds=3, choose='one_se', optlevel=3).predict(newdata=x)",
    "fppr.ppr_ensemble(x, y, task='regression', n_jobs=2).predict_interval(newdata=x)",
    "fppr.read_csv('a.csv', sep=';', decimal=',')",
    "fppr.supsmu(y, y, span='cv')",
    "fppr.PPRGamRegressor(family='huber').fit(x, y).predict(x)",
]
WRONG = [
    "fppr.ppr_gam(x, y, family='poison')",
    "fppr.ppr_gams(x, y)",
    "fppr.ppr(x, y, nterms=1, sm_method='splines')",
    "fppr.ppr(x, y, nterms=1, optlevel=4)",
    "fppr.ppr(x, y, nterms='2')",
    "fppr.ppr(x, y, nterms=1, na_action='drop')",
    "fppr.ppr_classify(x, y, nterms=1, bas=2)",
    "fppr.ppr_cv(x, y, optlvl=2)",
    "fppr.ppr_cv(x, y, choose='one-se')",
    "fppr.ppr_ensemble(x, y, task='classes')",
    "fit.update(n_terms=2)",
    "fit.predict(new_data=x)",
    "fit.plot('residual')",
    "gam.update(family='normal')",
    "gam.predict(x, 'largest')",
    "fppr.read_csv('a.csv', seperator=';')",
    "fppr.PPRRegressor(sm_method='loess')",
]


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """The calls that mypy finds fault with."""
    folder = tmp_path_factory.mktemp("types")
    lines = [*START.splitlines(), *RIGHT, *WRONG]
    (folder / "calls.py").write_text("\n".join(lines))
    settings = ["--config-file", str(ROOT / "pyproject.toml"), "--follow-imports=silent"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MYPYPATH", str(ROOT))
        report = api.run([*settings, "--cache-dir", str(folder), str(folder / "calls.py")])[0]
    return {lines[int(number) - 1] for number in re.findall(r"calls\.py:(\d+): error", report)}


@pytest.mark.slow
@pytest.mark.parametrize("call", RIGHT)
def test_a_right_call_passes(refused, call):
    assert call not in refused


@pytest.mark.slow
@pytest.mark.parametrize("call", WRONG)
def test_a_wrong_call_is_found(refused, call):
    assert call in refused


def test_a_type_checker_knows_every_smoother():
    assert set(SMOOTHERS) <= set(get_args(SmootherName))


@pytest.mark.parametrize("name", fppr.__all__)
def test_no_public_parameter_is_untyped(name):
    public = getattr(fppr, name)
    methods = [f for key, f in inspect.getmembers(public, inspect.isfunction) if key[0] != "_"]
    untyped = [
        (function.__name__, parameter.name)
        for function in ([public] if inspect.isfunction(public) else methods)
        if function.__module__.startswith("fppr")
        for parameter in inspect.signature(function).parameters.values()
        if parameter.annotation == "Any"
    ]
    assert untyped == []
