"""The search for Lyapunov functions."""

import json
from fractions import Fraction

import pytest
from sympy import Rational, sqrt

import certify
from certify import Iteration, functions, operators
from certify.kernel.errors import InputError, Rejected
from certify.primitive_steps import exact_linesearch_step, proximal_step

SMOOTH = functions.SmoothStronglyConvexFunction, {"mu": 0.1, "L": 1}
EXPENSIVE = operators.LipschitzStronglyMonotoneOperatorExpensive, {"mu": 0.5, "L": 1}
MONOTONE = operators.LipschitzStronglyMonotoneOperatorCheap, {"mu": 0.1, "L": 1}
QUADRATIC = functions.SmoothStronglyConvexQuadraticFunction, {"mu": 0.1, "L": 1}


def assert_rate(result, known, digits=6):
    theorem = certify.check(result.certificate)
    assert (theorem.status, theorem.content.witness, result.notes) == ("bounded", None, [])
    assert theorem.content.floor is not None
    assert known <= result.upper <= known + Rational(1, 10**digits)


@pytest.mark.parametrize("mu", [Rational(1, 10), Rational(1, 1000)])
@pytest.mark.parametrize(
    ("method", "given", "lam"),
    [
        ("gradient-descent", {"gamma": 1}, 1),
        ("robust-momentum", {"lam": 0.2}, Rational(1, 5)),
        ("triple-momentum", {}, 0),
    ],
)
def test_known_rates(method, given, lam, mu):
    assert_rate(certify.lyapunov(method, mu=mu, L=1, **given), (lam * (1 - mu) + (1 - lam) * (1 - sqrt(mu))) ** 2)


@pytest.mark.parametrize("L", [Rational(1, 10**6), Rational(10**6)])
def test_rate_does_not_depend_on_units(L):
    assert_rate(certify.lyapunov("triple-momentum", mu=L / 100, L=L), Rational(81, 100))


def test_digits_narrow_the_rate():
    result = certify.lyapunov("triple-momentum", mu=0.01, L=1, digits=10)
    assert_rate(result, Rational(81, 100), digits=9)
    assert "precision" in certify.lyapunov("triple-momentum", mu=0.01, L=1, digits=30).notes[0]


def test_command_saves_a_theorem_about_every_state(command):
    ended = command("lyapunov gradient-descent mu=0.1 L=1 gamma=1 --json -o rate.json")
    assert (ended.code, ended.record["status"], ended.record["lower"]) == (0, "bounded", None)
    assert 0 <= Fraction(ended.record["upper"]) - Fraction(81, 100) <= Fraction(1, 10**6)
    assert "V_k >= |x_k - x_*|^2" in command("check rate.json").out


@pytest.mark.parametrize(
    "line",
    [
        "heavy-ball mu=1 L=25 alpha=1/9 beta=4/9",
        "gradient-descent mu=0 L=1 gamma=1",
        "gradient-descent mu=0.1 L=1 gamma=2",
    ],
)
def test_no_factor_below_one_is_unknown(command, line):
    ended = command(f"lyapunov {line} --json")
    assert (ended.code, ended.record["status"], ended.record["upper"]) == (3, "unknown", None)
    assert "no proof of divergence" in ended.record["notes"][0]


def descend(f, x, length):
    return x - length * f.gradient(x)


@pytest.mark.parametrize(
    ("kind", "step", "known"),
    [
        ((functions.StronglyConvexFunction, {"mu": 1}), lambda f, x: proximal_step(x, f, 1)[0], Rational(1, 4)),
        (MONOTONE, lambda f, x: descend(f, x, 0.1), Rational(99, 100)),
        (EXPENSIVE, lambda f, x: descend(f, x, 0.5), Rational(3, 4)),
        (QUADRATIC, lambda f, x: descend(f, x, 1), Rational(81, 100)),
        (SMOOTH, lambda f, x: descend(f, descend(f, x, 1.4), 2), Rational(86 * 80, 100**2) ** 2),
    ],
)
def test_other_classes_and_steps(kind, step, known):
    assert_rate(certify.lyapunov(Iteration(*kind, 1, lambda f, state: (step(f, *state),))), known)


@pytest.mark.parametrize(
    ("size", "step"),
    [
        (1, lambda f, s: (s[0] - f.gradient(descend(f, s[0], 0.25)) / 4,)),
        (2, lambda f, s: (s[1], s[1] - f.gradient(s[1]) / 2 + f.gradient(s[0]) / 4)),
    ],
    ids=["extragradient", "optimistic"],
)
def test_steps_with_two_answers(size, step):
    # No rate is below that on the operator x / 10.
    known = Rational(1561, 1600) ** 2 if size == 1 else ((Rational(19, 20) + sqrt(Rational(401, 400))) / 2) ** 2
    assert_rate(certify.lyapunov(Iteration(*MONOTONE, size, step)), known, digits=4)


@pytest.mark.parametrize(
    ("size", "step", "message"),
    [
        (1, lambda f, s: (s[0] / 2 - f.gradient(s[0]),), "add up to 1"),
        (2, lambda f, s: (s[1],), "tuple of 2 points"),
        (1, lambda f, s: (exact_linesearch_step(s[0], f, [f.gradient(s[0])])[0],), "line search"),
    ],
)
def test_step_that_is_no_recurrence_is_refused(size, step, message):
    with pytest.raises(InputError, match=message):
        certify.lyapunov(Iteration(*SMOOTH, size, step))


@pytest.mark.parametrize("part", ["rate", "floor"])
def test_forged_rate_or_floor_is_rejected(part):
    document = json.loads(certify.lyapunov("triple-momentum", mu=0.01, L=1).certificate.text)
    if part == "rate":
        document["upper"]["bound"] = "0.8099999"
    else:
        document["statement"]["recurrence"]["floor"]["products"][0]["weight"] = "100"
    with pytest.raises(Rejected):
        certify.check(certify.Certificate(json.dumps(document)))
