import inspect
import math
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq
from sympy import Rational

import certify
from certify.export import report
from certify.functions import SmoothConvexFunction
from certify.methods.common import nesterov_sequence
from certify.numbers import values
from certify.numbers.convert import enclosure, sympy_text
from certify.numbers.text import exact_text
from certify.search import point as prover


def descent(gamma=1, n=1):
    problem = certify.PEP()
    f = problem.declare_function(SmoothConvexFunction, L=1)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    for _ in range(n):
        x = x - gamma * f.gradient(x)
    problem.set_performance_metric(f(x) - f(xs))
    return problem


def test_import_loads_nothing_and_every_public_name_exists():
    code = "import sys, certify; print([m for m in sys.modules if m.startswith(('certify.', 'flint', 'numpy'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
    assert all(getattr(certify, name) is not None for name in certify.__all__)
    assert all(callable(getattr(certify, name)) for name in ("prove", "check", "sweep", "lyapunov"))


def test_type_checkers_see_the_public_names():
    assert set(re.findall(r"import \w+ as (\w+)", inspect.getsource(certify))) == set(certify.__all__)


def test_public_classes_and_steps_are_pepits():
    import PEPit.functions
    import PEPit.operators
    import PEPit.primitive_steps

    for ours, theirs in ((certify.functions, PEPit.functions), (certify.operators, PEPit.operators)):
        assert {name for name in dir(theirs) if name[0].isupper()} == set(ours.__all__)
    assert set(PEPit.primitive_steps.__all__) == set(certify.primitive_steps.__all__)


@pytest.mark.parametrize(
    "given, expected",
    [
        ("4", 4),
        ("2**3", 8),
        ("4.0", fmpq(4)),
        ("0.1", fmpq(1, 10)),
        ("1e-6", fmpq(1, 10**6)),
        ("2^-3", fmpq(1, 8)),
        ("sqrt(4/9)", fmpq(2, 3)),
        ("max(1/2, abs(-2/3), min(0.1, 5))", fmpq(2, 3)),
        ("[1, [1/2, None], inf]", [1, [fmpq(1, 2), None], math.inf]),
        ("[]", []),
        ("True", True),
        ("PD_gapII", "PD_gapII"),
        (0.1, fmpq(1, 10)),
        (1 / 3, fmpq(1, 3)),
        (0.1 + 0.2, fmpq(30000000000000004, 10**17)),
        (Fraction(2, 7), fmpq(2, 7)),
        (Rational(2, 7), fmpq(2, 7)),
        (sympy.Integer(3), 3),
        (sympy.oo, math.inf),
        (np.int64(3), 3),
        (np.float32(0.1), fmpq(1, 10)),
        (np.True_, True),
        (np.array([0.5, 2]), [fmpq(1, 2), fmpq(2)]),
    ],
)
def test_value_is_exact_as_given(given, expected):
    value = values.read(given, {})
    assert value == expected and type(value) is type(expected)


def test_values_may_mention_each_other_in_any_order():
    assert values.resolve({"gamma": "1/L", "L": "4"}) == {"gamma": fmpq(1, 4), "L": 4}
    with pytest.raises(certify.InputError, match="depend on each other"):
        values.resolve({"a": "b+1", "b": "2*a"})


def test_a_name_a_function_and_a_problem_give_the_same_bound():
    results = [
        certify.prove("gradient-descent", L=1, gamma=0.5, n=2),
        certify.prove(descent, gamma=0.5, n=2),
        certify.prove(descent(0.5, 2)),
        descent(0.5, 2).solve(),
    ]
    assert [result.verified_tau for result in results] == [Rational(1, 6)] * 4


def test_claim_may_be_sympy_in_the_parameters():
    assert certify.prove(descent, claim=1 / (4 * sympy.Symbol("n") + 2), n=2).verdict == "tight"


def test_parameter_named_like_an_option_can_be_passed():
    def target(digits, claim):
        return descent(claim, digits)

    assert certify.prove(target, parameters={"digits": 2, "claim": 1}).upper == Rational(1, 10)


def test_several_solves_give_the_last_result_with_all():
    def target():
        descent(n=1).solve()
        assert certify.prove(descent(n=2), claim="1/11").verdict == "false"
        descent(n=3).solve()

    result = certify.prove(target)
    assert [(each.upper, each.verdict) for each in result.all] == [
        (Rational(1, 6), None),
        (Rational(1, 10), "false"),
        (Rational(1, 14), None),
    ]
    assert result is result.all[-1]


def test_solved_problem_has_values_and_multipliers():
    problem = descent()
    certify.prove(problem)
    assert problem.metrics[0].eval() == pytest.approx(1 / 6, rel=1e-5)
    assert problem.conditions[0].eval_dual() == pytest.approx(1 / 6, rel=1e-5)


def test_rounded_float_is_listed_and_a_rounded_closed_form_is_not_judged():
    assert certify.prove("gradient-descent", L=1, gamma=1 / 3, n=1).rounded == {1 / 3: "1/3"}
    problem = descent()
    problem.closed_form = 1 / 6
    result = certify.prove(problem)
    assert (result.theoretical_tau, result.verdict) == (1 / 6, None)


def test_result_survives_pickling_and_is_checked_again(robust_momentum):
    copy = pickle.loads(pickle.dumps(robust_momentum))
    assert "theorem" not in vars(copy.certificate)
    assert (copy.to_dict(), repr(copy)) == (robust_momentum.to_dict(), repr(robust_momentum))


def test_check_gives_the_theorem_or_raises(robust_momentum, tmp_path):
    robust_momentum.certificate.save(path := tmp_path / "rmm.json")
    assert str(certify.check(path)) == str(robust_momentum.theorem)
    path.write_text(path.read_text().replace('"bound": "2561/2500', '"bound": "2560/2500', 1))
    with pytest.raises(certify.Rejected):
        certify.check(path)


def test_what_the_kernel_rejects_is_not_reported(monkeypatch):
    honest = prover.search

    def forge(*arguments):
        outcome = honest(*arguments)
        upper = replace(outcome.content.upper, bound=fmpq(1, 7))
        return replace(outcome, content=replace(outcome.content, upper=upper))

    monkeypatch.setattr(prover, "search", forge)
    result = certify.prove(descent(), claim="1/7")
    assert (result.status, result.verdict, result.upper, result.certificate) == ("unknown", "undecided", None, None)
    assert "rejected" in result.notes[-1]
    with pytest.raises(certify.InputError, match="no upper bound"):
        float(result)


def test_deeply_nested_bound_is_rounded_outwards_in_text():
    short, deep = nesterov_sequence(4)[-1], nesterov_sequence(60)[-1] ** 2

    class Bounds:
        upper = lower = deep

    assert exact_text(short) == sympy_text(short)
    lower, upper = (sympy.sympify(report.bound_text(Bounds, key)) for key in ("lower", "upper"))
    ball = enclosure(deep, 1000)
    assert fmpq(lower.p, lower.q) < ball.mid().fmpq() - ball.rad().fmpq()
    assert fmpq(upper.p, upper.q) > ball.mid().fmpq() + ball.rad().fmpq()
    assert upper - lower < Rational(1, 10**200)


def test_only_verbose_prints(capsys):
    certify.prove(descent())
    assert capsys.readouterr().out == ""
    result = certify.prove(descent(), verbose=1)
    assert capsys.readouterr().out == f"{result}\n"
