"""Ordinary inputs on which it is easy to prove another problem, or to lose a result, each with its right answer."""

import decimal
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import certify

SCRIPTS = Path(__file__).parent / "scripts"
# `run` follows `certify prove`. `values` are the worst cases in any order; a decimal is right to eight digits.
# Each value must be proved from both sides, and exactly unless the case has `may_enclose`.
CASES = json.loads((Path(__file__).parent / "data" / "faults.json").read_text())


@pytest.fixture(autouse=True)
def beside_the_scripts(tmp_path, monkeypatch):
    shutil.copytree(SCRIPTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def proves(record, value, may_enclose):
    if value == "unbounded":
        return record["status"] == "unbounded"
    if None in (record["lower"], record["upper"]):
        return False
    bounds, true = [sympy.sympify(record[side]) for side in ("lower", "upper")], sympy.sympify(value)
    if true.is_Float:
        return all(abs(bound - true) < true / 10**8 for bound in bounds)
    if may_enclose:
        return true * (1 - 1e-8) < bounds[0] <= true <= bounds[1] < true * (1 + 1e-8)
    return bounds == [true, true]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["run"][0])
def test_each_case_gets_its_true_values(command, case):
    ended = command("prove --json", *case["run"])
    if case.get("or_refused") and ended.code == 2:
        assert not ended.out and case["run"][0] in ended.err and "line" in ended.err
        return
    assert (ended.code, len(ended.records)) == (case.get("exit", 0), len(case["values"])), ended.err
    for value in case["values"]:
        assert any(proves(record, value, case.get("may_enclose")) for record in ended.records), ended.out
    assert case.get("prints", "") in ended.err


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_an_equation_as_initial_condition_keeps_the_sign_of_the_value(command, solver):
    record = command("prove equality_start.py --json --upper-only --solver", solver).record
    assert record["pepit_tau"] == pytest.approx(1 / 6, rel=1e-3)
    assert 0 <= Fraction(record["upper"]) - Fraction(1, 6) < 1e-4


def test_a_refused_solve_that_the_script_catches_shows_between_the_others(command):
    ended = command("prove swallow.py --json")
    assert (ended.code, [record["upper"] for record in ended.records]) == (2, ["1/10", "1/5"])
    assert "gdlib.py" in ended.err


def test_a_false_claim_about_the_first_of_two_problems_fails_a_sweep(command):
    assert command("sweep two_problems.py n=2:2:1 --claim 0.2 --jobs 1").code == 1


def test_a_value_and_a_condition_may_hold_a_product_without_a_sign(command):
    line = "prove gradient-descent-contraction gamma=1/L n=1 --json --for"
    assert command(line, "L>0", "mu=0.2L").record["upper"] == "16/25"
    assert command(line, "0<mu<=0.2L", "--claim", "0.64").record["claim"] == "false"
    assert command(line, "0<0.2L<=mu<L", "--claim", "0.64").code == 0


@pytest.mark.parametrize("value", ["10**5000", "sqrt(1e700)"])
def test_a_value_past_doubles_gets_a_message(command, value):
    ended = command(f"prove gradient-descent L={value} gamma=1/L n=1")
    assert ended.code == 2 and "Traceback" not in ended.err and len(ended.err) < 500


def built(step):
    problem = certify.PEP()
    f = problem.declare_function(certify.functions.SmoothConvexFunction, L=1)
    best, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    problem.set_performance_metric(f(x - step * f.gradient(x)) - f(best))
    return problem


CALLS = [
    lambda: certify.prove("robust-momentum", mu=0.1, L=1, lam=0.2),
    lambda: certify.prove("gradient-descent", L=1, gamma="sqrt(2)", n=1, digits=40),
    lambda: certify.prove(built(certify.sqrt(3))),
    lambda: certify.prove(built(Fraction(1, 3)), claim=0.1),
    lambda: certify.prove("script_options.py", argv=["--steps", 1]),
    lambda: certify.prove("script_options.py", argv=["--steps", 2]),
    lambda: certify.prove("gdlib.py:wc", gamma="2/3", n=1),
]


def everything_shown(call):
    result = call()
    return result.certificate.data, str(result), str(result.theorem), result.certificate.to_latex()


@pytest.fixture
def serial():
    return [everything_shown(call) for call in CALLS]


def test_concurrent_calls_give_the_serial_certificates_and_restore_the_interpreter(serial):
    before = list(sys.path), list(sys.argv)
    with ThreadPoolExecutor(len(CALLS)) as pool:
        assert list(pool.map(everything_shown, CALLS)) == serial
    assert (sys.path, sys.argv) == before


def test_the_callers_decimal_context_changes_no_certificate_and_no_text(serial):
    hostile = decimal.Context(
        prec=2, rounding=decimal.ROUND_UP, Emax=3, Emin=-3, traps=list(decimal.getcontext().traps)
    )
    with decimal.localcontext(hostile):
        assert [everything_shown(call) for call in CALLS] == serial
