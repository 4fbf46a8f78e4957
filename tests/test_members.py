"""Real lower bounds and counterexamples for classes whose inequalities are only necessary."""

from pathlib import Path

import pytest
from sympy import Rational

import certify
from certify import functions, operators
from certify.primitive_steps import exact_linesearch_step, inexact_gradient_step, proximal_step

THEOREMS = Path(__file__).parent / "data" / "theorems.py"
MONOTONE = operators.LipschitzStronglyMonotoneOperatorCheap
LOJASIEWICZ = functions.SmoothQuadraticLojasiewiczFunctionCheap


def start(kind, **parameters):
    problem = certify.PEP()
    f = problem.declare_function(kind, **parameters)
    return problem, f, f.stationary_point(), problem.set_initial_point()


def distance(problem, solution, x, last, **options):
    problem.set_initial_condition((x - solution) ** 2 <= 1)
    problem.set_performance_metric((last - solution) ** 2)
    return certify.prove(problem, **options)


def accuracy(problem, f, solution, x, last, **options):
    problem.set_initial_condition(f(x) - f(solution) <= 1)
    problem.set_performance_metric(f(last) - f(solution))
    return certify.prove(problem, **options)


def test_a_rotation_is_the_worst_case_of_a_long_extragradient_step():
    result = certify.prove(f"{THEOREMS}:extragradient", L=1, gamma="3/2", n=2, claim=1)
    assert (result.status, result.verdict, result.lower) == ("tight", "false", Rational(61, 16) ** 2)
    assert result.relaxation_lower is None and "A is a rotation" in str(result.theorem)
    assert len(result.theorem.content.counterexample.weights) == 1
    assert "is a rotation, with the matrix" in result.certificate.to_markdown()


@pytest.mark.parametrize(("claim", "verdict"), [("1/5", "false"), ("3/10", "undecided")])
def test_a_quadratic_below_the_relaxation_leaves_both_bounds(claim, verdict):
    result = certify.prove(f"{THEOREMS}:heavy_ball_lojasiewicz", gamma="1/2", delta="1/4", n=2, claim=claim)
    assert (result.lower, result.verdict) == (Rational(1, 4), verdict)
    assert float(result.relaxation_lower) == pytest.approx(float(result.upper)) != 0.25


@pytest.mark.parametrize("unit", [1, 1000, Rational(1, 1000)])
def test_a_corner_of_the_class_is_attained_in_any_unit(unit):
    problem, A, zero, x = start(MONOTONE, mu=unit, L=2 * unit)
    y = x - A.gradient(x) / (4 * unit)
    result = distance(problem, zero, x, y - A.gradient(y) / (4 * unit))
    assert (result.status, result.lower) == ("tight", Rational(9, 16))


def test_the_worst_rotation_may_be_a_root():
    problem, A, zero, x = start(MONOTONE, mu=0, L=1)
    problem.set_initial_condition((x - zero) ** 2 <= 1)
    for _ in range(3):
        x, residual, _ = proximal_step(x, A, 1)
    problem.set_performance_metric(residual**2)
    assert certify.prove(problem).lower == Rational(4, 27)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("douglas_rachford_splitting", {"L": 1, "mu": 0.1, "alpha": 1.3, "theta": 0.9}),  # an operator with two samples
        ("optimistic_gradient_refined", {"n": 1, "gamma": 0.25, "L": 1}),  # beside a set that is not affine
    ],
)
def test_a_splitting_is_tight(name, parameters):
    target = f"PEPit.examples.monotone_inclusions_variational_inequalities.{name}:wc_{name}"
    assert certify.prove(target, parameters=parameters, verbose=-1).status == "tight"


def test_a_transpose_is_named_with_its_operator():
    problem, A, zero, x = start(MONOTONE, mu=1, L=1)
    K = problem.declare_function(operators.LinearOperator, L=2)
    y = x - A.gradient(x) - K.T.gradient(K.gradient(x - zero))
    result = distance(problem, zero, x, y - A.gradient(y) / 2)
    assert (result.status, result.lower) == ("tight", 4)


def test_a_block_smooth_quadratic_has_an_axis_for_each_block():
    problem = certify.PEP()
    blocks = problem.declare_block_partition(d=2)
    f = problem.declare_function(functions.BlockSmoothConvexFunctionCheap, partition=blocks, L=[1, 2])
    best, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    problem.set_performance_metric(f(x - blocks.get_block(f.gradient(x), 0)) - f(best))
    assert certify.prove(problem, readable=False).lower == 1


def test_an_inexact_gradient_uses_all_of_its_error():
    problem, f, best, x = start(LOJASIEWICZ, mu=0.25, L=1)
    y, _, _ = inexact_gradient_step(x, f, gamma=0.5, epsilon=0.2, notion="relative")
    assert accuracy(problem, f, best, x, y).lower == Rational(81, 100)


@pytest.mark.parametrize(("claim", "verdict"), [("0.35", "false"), ("0.37", "undecided")])
def test_a_line_search_on_a_quadratic_refutes_up_to_its_known_rate(claim, verdict):
    problem, f, best, x = start(LOJASIEWICZ, mu=0.25, L=1)
    y, _, _ = exact_linesearch_step(x, f, [f.gradient(x)])
    assert accuracy(problem, f, best, x, y, claim=claim).verdict == verdict  # ((L - mu) / (L + mu))^2 is 0.36


def test_a_potential_that_grows_on_a_member_is_unbounded():
    problem, A, zero, x = start(MONOTONE, mu=0, L=1)
    y = x - 1.5 * A.gradient(x - 1.5 * A.gradient(x))
    problem.set_performance_metric((y - zero) ** 2 - (x - zero) ** 2)
    result = certify.prove(problem, claim=0)
    assert (result.status, result.verdict) == ("unbounded", "false") and not result.notes


def test_members_are_sought_only_where_they_are_needed(capfd):
    certify.prove("gradient-descent", L=1, gamma=1, n=2, claim="1/11", verbose=2)
    certify.prove(f"{THEOREMS}:extragradient", L=1, gamma="3/2", n=1, upper_only=True, verbose=2)
    assert "named members" not in capfd.readouterr().err
    certify.prove(f"{THEOREMS}:extragradient", L=1, gamma="3/2", n=1, verbose=2)
    assert "named members" in capfd.readouterr().err
