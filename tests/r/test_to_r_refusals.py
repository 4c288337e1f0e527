"""What `to_r` refuses. tests/reference/test_to_r.py gives its files to R."""

import numpy as np
import pytest

import fppr

REFUSED = {
    "ppr_gam": lambda d: fppr.ppr_gam("y ~ s(a)", data=d),
    "an ensemble": lambda d: fppr.ppr_ensemble("y ~ a", data=d, repeats=1),
    "function np.cbrt": lambda d: fppr.ppr("y ~ np.cbrt(a)", data=d, nterms=1),
    "function np.square": lambda d: fppr.ppr("np.square(y) ~ a", data=d, nterms=1),
    "function squash": lambda d: fppr.ppr("y ~ squash(a)", data=d, nterms=1),
    "standardize=True": lambda d: fppr.ppr("y ~ a", data=d, nterms=1, standardize=True),
    "named '...'": lambda d: fppr.ppr("y ~ .", data=d.rename(columns={"a": "..."}), nterms=1),
    "cannot hold": lambda d: fppr.ppr("y ~ .", data=d.rename(columns={"a": "a\0"}), nterms=1),
}
squash = np.tanh


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause_and_leaves_the_old_file(frame, tmp_path, cause):
    path = tmp_path / "fit.R"
    path.write_text("old")
    with pytest.raises(ValueError, match=cause):
        REFUSED[cause](frame).to_r(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_no_file(xy, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("no space")

    fit = fppr.ppr(*xy, nterms=1)
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="no space"):
        fit.to_r(tmp_path / "fit.R")
    assert list(tmp_path.iterdir()) == []
