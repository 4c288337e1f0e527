"""A kernel is compiled when a call first reaches it, which may be in the middle of a fit."""

import numpy as np
import pytest

from fppr._jit.accelerator import linking
from fppr._jit.accelerator.processor import HAS_FMA
from fppr._jit.modes import kernel, mode
from fppr._jit.shortcuts import went_out_of_range

pytestmark = pytest.mark.skipif(mode() != "accelerated", reason="only the accelerator links")


@kernel
def product(left: float, right: float) -> float:
    return left * right


@kernel
def negated(value: float) -> float:
    return -value


@kernel
def doubled(value: float) -> float:
    return 2 * value


@kernel
def doubled_if_positive(value: float) -> float:
    return doubled(value) if value > 0 else value


@kernel
def is_out_of_range(left: float, right: float, then_negate: bool) -> bool:
    went_out_of_range()
    result = product(left, right)
    if then_negate:
        negated(result)
    return went_out_of_range()


def before_linking(monkeypatch, action):
    original = linking.cached_code

    def cached_code(name, make):
        action()
        return original(name, make)

    monkeypatch.setattr(linking, "cached_code", cached_code)


@pytest.mark.parametrize("extreme", [1e-200, 1e200])
def test_underflow_and_overflow_are_noticed(extreme):
    assert is_out_of_range(extreme, extreme, False) == HAS_FMA
    assert not is_out_of_range(extreme, 1 / 3, False)


def test_linking_does_not_hide_an_underflow(monkeypatch):
    sums = []
    before_linking(monkeypatch, lambda: sums.append(np.ones(3) + 1))  # numpy clears the flags.
    assert is_out_of_range(1e-200, 1e-200, True) == HAS_FMA
    assert sums


def test_ctrl_c_while_linking_stops_the_call_and_harms_nothing(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    before_linking(monkeypatch, interrupt)
    assert doubled_if_positive(-1.0) == -1
    with pytest.raises(KeyboardInterrupt):
        doubled_if_positive(1.0)
    monkeypatch.undo()
    assert doubled_if_positive(1.0) == 2
