"""Figures respect the user's subfigures and settings."""

import matplotlib.pyplot as plt
import pytest
from matplotlib.colors import to_hex

import fppr


@pytest.fixture
def fit(frame):
    return fppr.ppr_gam(frame[["a", "b"]].rename(columns={"a": "US$_1"}), frame.y, resamples=0)


def test_a_title_goes_to_the_subfigure(fit):
    figure = plt.figure()
    figure.suptitle("mine")
    left = figure.subfigures(1, 2)[0]
    fit.plot("effects", ax=left.subplots(1, 2), title="left")
    assert (figure.get_suptitle(), left.get_suptitle()) == ("mine", "left")


def test_whiskers_are_light_on_a_dark_background(fit):
    with plt.style.context("dark_background"):
        assert to_hex(fit.plot().axes[-1].collections[0].get_color()[0]) == "#ffffff"


@pytest.mark.parametrize(
    ("settings", "label"),
    [({}, r"US\$_1"), ({"text.parse_math": False}, "US$_1"), ({"text.usetex": True}, r"US\$\_1")],
)
def test_names_are_escaped_as_the_settings_need(fit, settings, label):
    with plt.rc_context(settings):
        assert fit.plot("effects").axes[0].get_xlabel() == label
