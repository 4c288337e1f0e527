"""What a file or a pickle gives away of people's rows."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import fppr
from fppr._gam.terms import ridge
from fppr._gam.tuning import TUNING

from ..reference.compare import assert_same_bits, quietly


def stored_numbers(fit, path):
    fit.save(path, data=False)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in names]
    return np.concatenate([array.ravel() for array in arrays if array.dtype.kind == "f"])


def projections(fit, x):
    """Return each row's, on the scale of the knots, for every curve of the model."""
    if isinstance(fit, fppr.PPRGam):
        scaled = [(fit._fit.posterior.standardised(x), fit._fit.posterior.predictor)]
    elif hasattr(fit._models[0], "members"):
        scaled = [(m.standardised(x), m.predictor) for b in fit._models for m in b.members]
    else:
        return np.concatenate([model.project(x).ravel() for model in fit._models])
    curves = [(t, rows) for rows, p in scaled for t in p.terms if hasattr(t, "project")]
    return np.concatenate([curve.project(rows) for curve, rows in curves])


@pytest.mark.parametrize(
    ("fitter", "formula", "options"),
    [
        (fppr.ppr_gam, "y ~ a + b + c", {}),
        (fppr.ppr_gam, "y ~ c", {"nterms": 1}),
        (fppr.ppr_gam, "y ~ index(a, b) + s(c)", {}),
        (fppr.ppr_ensemble, "y ~ a + b + c", {"repeats": 1}),
        (fppr.ppr_ensemble, "y ~ a + b + c", {"repeats": 1, "folds": 2, "base": "gam"}),
    ],
)
def test_no_stored_number_is_a_row_s_projection(frame, tmp_path, fitter, formula, options):
    fit = quietly(fitter, formula, data=frame, **options)
    numbers = np.unique(stored_numbers(fit, tmp_path / "fit"))
    own = projections(fit, frame[[name for name in "abc" if name in formula[3:]]].to_numpy())
    own = own[own % 2**-20 != 0]  # Normal scores are level beyond a knot, which is a round number.
    nearest = numbers[numbers.searchsorted(own - 1e-13).clip(max=numbers.size - 1)]
    assert own.size > 90
    assert np.abs(nearest - own).min() > 1e-13


@pytest.mark.parametrize(
    "make",
    [
        lambda x, y: fppr.ppr(x, y, nterms=1),
        lambda x, y: fppr.ppr_classify(x, y > 0, nterms=1),
        lambda x, y: fppr.ppr_cv(x, y, max_terms=1),
    ],
)
def test_a_ppr_fit_does_not_promise_a_file_without_rows(xy, tmp_path, make):
    with pytest.raises(ValueError, match=r"a point for each row.*ppr_gam"):
        make(*xy).save(tmp_path / "fit", data=False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "make",
    [
        lambda d: fppr.ppr_gam("y ~ linear(a) + (1 | id)", data=d),
        lambda d: fppr.ppr_gam("y ~ linear(a + id)", data=d),
        lambda d: fppr.ppr_gam("y ~ a", data=d, groups="id", resamples=0),
        lambda d: fppr.ppr_gam("y ~ a", data=d, groups=d.id, offset=d.a, resamples=0),
        lambda d: fppr.ppr_gam("y ~ a", data=d, groups=d.id.array, resamples=0),
        lambda d: fppr.PPRGamRegressor(resamples=0).fit(d[["a"]], d.y, groups=d.id),
        lambda d: fppr.ppr("y ~ a", data=d, weights=d.a**2, subset=d.a < 9, nterms=1),
        lambda d: fppr.ppr_cv(d[["a"]], d.y, groups=d.id, max_terms=1),
        lambda d: fppr.ppr_ensemble(d[["a"]], d.y, groups=d.id, repeats=1),
        lambda d: fppr.ppr(d.set_index("id")[["a"]], d.y.to_numpy(), nterms=1),
    ],
)
def test_a_pickle_has_neither_unused_labels_nor_attrs(make):
    rng = np.random.default_rng(0)
    ids = [f"stayed{k}" for k in range(30)] + [f"WITHDREW{k}" for k in range(5)]
    d = pd.DataFrame({"id": pd.Categorical(np.repeat(ids, 4)), "a": rng.normal(size=140)})
    d = d.assign(y=d.a + rng.normal(size=140))[:120]
    d.attrs["note"] = "SECRET"
    content = pickle.dumps(quietly(make, d))
    assert (b"WITHDREW" in content, b"SECRET" in content) == (False, False)


def test_a_saved_model_s_predictions_depend_on_no_tuning(xy, tmp_path, monkeypatch):
    x, y = xy
    quietly(fppr.ppr_gam, x, y, resamples=0).save(tmp_path / "fit")
    before = fppr.load(tmp_path / "fit").predict(3 * x)
    monkeypatch.setattr(ridge, "TUNING", TUNING._replace(extrapolation_margin=0.5))
    assert_same_bits(fppr.load(tmp_path / "fit").predict(3 * x), before)
