"""Exact answers: recognised numbers, degenerate problems, verdicts and counterexamples."""

import pytest
import sympy
from flint import fmpq

import certify
from certify import PEP, functions, operators
from certify.kernel.numbers import is_zero
from certify.numbers.convert import enclosure, exact, rational
from certify.numbers.recognise import Field, simplest
from certify.primitive_steps import exact_linesearch_step, inexact_gradient_step, proximal_step

R = sympy.Rational


def started(kind, **parameters):
    problem = PEP()
    f = problem.declare_function(kind, **parameters)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    return problem, f, xs, x


@pytest.mark.parametrize(
    "low, high, expected", [("0.33", "0.34", "1/3"), ("-0.15", "-0.14", "-1/7"), ("-1", "2", "0"), ("2", "2", "2")]
)
def test_the_simplest_fraction_is_found(low, high, expected):
    assert simplest(exact(low), exact(high)) == exact(expected)


@pytest.mark.parametrize(
    "data, text",
    [
        ("1", "355/113"),
        ("sqrt(10)", "2561/2500 - 98*sqrt(10)/625"),
        ("1", "(3 + sqrt(7))/11"),
        ("sqrt(2)", "sqrt(1 + sqrt(2))"),
    ],
)
def test_a_number_is_recognised_from_its_digits(data, text):
    found = Field([exact(data)]).find_or_extend(rational(enclosure(exact(text), 300)), fmpq(1, 10**50))
    assert is_zero(found - exact(text))


def test_pi_is_not_recognised():
    assert Field([]).find_or_extend(rational(enclosure(exact("pi"), 300)), fmpq(1, 10**50)) is None


def test_an_optimum_of_degree_three_is_exact():
    # The worst eigenvalue is where the derivative of t (1 - t)^2 (1 - t/2)^2 (1 - t/3)^2 first vanishes.
    problem, f, xs, x = started(functions.SmoothStronglyConvexQuadraticFunction, mu=0, L=1)
    for step in (1, R(1, 2), R(1, 3)):
        x = x - step * f.gradient(x)
    problem.set_performance_metric(f(x) - f(xs))
    result = certify.prove(problem, exact=True)
    t = sympy.Symbol("t")
    value = t * ((1 - t) * (1 - t / 2) * (1 - t / 3)) ** 2 / 2
    worst = min(sympy.real_roots(value.diff(t)))
    assert result.status == "tight"
    assert abs(sympy.N(result.upper, 60) - value.subs(t, worst.evalf(60))) < 1e-50


def test_an_error_of_size_zero_needs_a_lemma():
    problem, f, xs, x = started(functions.SmoothConvexFunction, L=1)
    x = inexact_gradient_step(x, f, gamma=1, epsilon=0)[0]
    problem.set_performance_metric(f(x) - f(xs))
    result = certify.prove(problem)
    assert (result.status, result.upper, len(result.theorem.content.lemmas)) == ("tight", R(1, 6), 1)


@pytest.mark.parametrize(
    "kind", [functions.SmoothStronglyConvexFunction, functions.SmoothStronglyConvexQuadraticFunction]
)
def test_equal_constants_leave_one_function(kind):
    problem, f, xs, x = started(kind, mu="1/500", L="1/500")
    problem.set_performance_metric((x - 185 * f.gradient(x) - xs) ** 2)
    result = certify.prove(problem)
    assert (result.status, result.upper) == ("tight", R(63, 100) ** 2)


def test_a_zero_of_a_linear_operator_leaves_no_interior():
    problem, A, xs, x = started(operators.SymmetricLinearOperator, mu=0, L=2)
    problem.set_performance_metric(A.gradient(x - A.gradient(x) / 2) ** 2)
    result = certify.prove(problem)
    assert (result.status, result.upper) == ("tight", R(1, 4))


def test_a_line_search_gets_a_real_witness():
    problem, f, xs, x = started(functions.SmoothConvexFunction, L=1)
    problem.set_performance_metric(exact_linesearch_step(x, f, [f.gradient(x)])[2] - f(xs))
    result = certify.prove(problem)
    assert (result.status, result.upper) == ("tight", R(1, 8))


def test_growth_along_a_ray_and_along_a_curve_is_proved():
    ray, A, xs, x = started(operators.MonotoneOperator)
    ray.set_performance_metric(A.gradient(x) ** 2)
    curve, f, xs, x = started(functions.ConvexFunction)
    curve.set_performance_metric(f(x) - f(xs))
    for problem in (ray, curve):
        result = certify.prove(problem, claim="1e9")
        assert (result.status, result.verdict, result.upper, result.pepit_tau) == ("unbounded", "false", None, None)


def test_infeasible_is_told_from_unbounded():
    problem, f, xs, x = started(functions.SmoothConvexFunction, L=1)
    problem.add_constraint(f(x) - f(xs) >= 1)
    problem.set_performance_metric(x**2)
    assert certify.prove(problem).status == "infeasible"


def test_the_minimum_of_several_metrics_is_bounded():
    problem, f, xs, x = started(functions.ConvexFunction)
    y = proximal_step(x, f, 1)[0]
    problem.set_performance_metric((y - xs) ** 2)
    problem.set_performance_metric((y - x) ** 2)
    result = certify.prove(problem)
    assert (result.status, result.upper) == ("tight", R(1, 2))


def test_transcendental_data_are_kept():
    result = certify.prove("gradient-descent", L=1, gamma="pi/4", n=2, digits=30)
    assert result.lower <= 1 / (2 * sympy.pi + 2) <= result.upper < result.lower + R(1, 10**30)


def test_a_claim_near_an_inexact_value_is_still_decided():
    for shift, verdict in (("+ 1e-20", "loose"), ("- 1e-20", "false")):
        assert (
            certify.prove("gradient-descent", L=1, gamma="pi/4", n=2, claim=f"1/(2*pi + 2) {shift}").verdict == verdict
        )


def test_a_counterexample_is_flat_and_short():
    content = certify.prove("fast-gradient", L=1, n=4, claim="1/40").theorem.content
    example = content.counterexample
    assert len(example.weights) == 1
    assert max(x.height_bits() for u in example.vectors.values() for x in u) < 12


def test_the_documented_step_of_robust_momentum_does_not_have_its_rate():
    mu, L, lam = R(1, 10), 1, R(1, 5)
    kappa = L / mu
    rho = lam * (1 - 1 / kappa) + (1 - lam) * (1 - 1 / sympy.sqrt(kappa))
    alpha, beta = kappa * (1 - rho**2) * (1 + rho) / L, kappa * rho**3 / (kappa - 1)
    gamma = rho**3 / ((kappa - 1) * (1 - rho) ** 2 * (1 + rho))
    weight = mu**2 * (kappa - kappa * rho**2 - 1) / (2 * rho * (1 - rho))
    problem = PEP()
    f = problem.declare_function(functions.SmoothStronglyConvexFunction, mu=mu, L=L)
    xs, before, x = f.stationary_point(), problem.set_initial_point(), problem.set_initial_point()
    y = x + (x - before) * gamma
    g = f.gradient(y)
    after = x + (x - before) * beta - g * alpha
    z = (after - x * rho**2) / (1 - rho**2)
    q = (f(y) - f(xs) - (y - xs) ** 2 * mu / 2) * (L - mu) - (g - (y - xs) * mu) ** 2 / 2
    problem.set_lyapunov_function((z - xs) ** 2 * weight + q, [before, x], [x, after])
    assert certify.prove(problem, claim=rho**2).verdict == "false"


@pytest.mark.parametrize("n", [1, 4, 8])
def test_gradient_descent_needs_few_inequalities(n):
    proof = certify.prove("gradient-descent", L=1, gamma=1, n=n).theorem.content.upper.proof
    assert sum(len(multiplier.at) == 2 for multiplier in proof.multipliers) <= 2 * n + 1
    assert proof.null is None


FIVE_STEPS = {
    "gradient-descent": {"L": 1, "gamma": "1.3"},
    "gradient-descent-contraction": {"L": 1, "mu": "0.1", "gamma": 1},
    "heavy-ball": {"mu": "0.1", "L": 1, "alpha": "0.5", "beta": "0.4"},
    "fast-gradient": {"L": 1},
    "optimized-gradient": {"L": 1},
    "triple-momentum": {"mu": "0.1", "L": 1},
    "item": {"mu": "0.1", "L": 1},
    "proximal-point": {"gamma": 1},
    "proximal-gradient": {"L": 1, "mu": "0.1", "gamma": 1},
    "fista": {"L": 1},
    "douglas-rachford": {"L": 1, "alpha": 1, "theta": 1},
    "halpern": {},
    "subgradient": {"M": 1, "gamma": "0.3"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FIVE_STEPS)
def test_fifty_digits_at_five_steps(name):
    result = certify.prove(name, n=5, digits=50, verbose=-1, **FIVE_STEPS[name])
    assert result.status == "tight" or 0 < sympy.N(1 - result.lower / result.upper, 80) < 1e-50
