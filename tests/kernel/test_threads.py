"""Checking, printing and exporting depend neither on other threads nor on the caller's settings."""

import decimal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flint import ctx

from certify.export import counterexample_table, to_latex
from certify.kernel.check import check
from certify.kernel.precision import working_precision

GALLERY = Path(__file__).parents[2] / "proofs"
NAMES = ["robust-momentum", "optimized-gradient", "refuted-claim", "heavy-ball"]


def outputs(name):
    data = (GALLERY / f"{name}.json").read_bytes()
    theorem = check(data)
    return theorem.layers, str(theorem), to_latex(theorem, data), counterexample_table(theorem)


@pytest.fixture(scope="module")
def serial():
    return [*map(outputs, NAMES)]


@pytest.mark.parametrize("bits", [2, 5000])
def test_the_callers_precision_and_decimal_context_change_nothing(serial, bits):
    strict = decimal.Context(prec=2, rounding=decimal.ROUND_UP, Emax=3, Emin=-3, traps=[decimal.Inexact])
    with ctx.workprec(bits), decimal.localcontext(strict):
        assert [*map(outputs, NAMES)] == serial
        assert ctx.prec == bits


def test_threads_give_the_serial_results(serial):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [*pool.map(outputs, NAMES * 2)] == serial * 2
    finally:
        sys.setswitchinterval(interval)


def test_a_precision_is_put_back_after_an_error():
    before = ctx.prec
    with pytest.raises(ZeroDivisionError), working_precision(before + 7):
        raise ZeroDivisionError
    assert ctx.prec == before
