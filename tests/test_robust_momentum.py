import random
from fractions import Fraction

import pytest
import sympy
from sympy import Rational, sqrt

import certify
from certify.functions import SmoothStronglyConvexFunction

RATE = Rational(2561, 2500) - 98 * sqrt(10) / 625


def rho_squared(mu, L, lam):
    q, lam = Rational(mu) / Rational(L), Rational(lam)
    return (lam * (1 - q) + (1 - lam) * (1 - sqrt(q))) ** 2


def random_parameters(seed):
    draw = random.Random(seed)
    L = Fraction(10) ** (seed * 2 - 6)
    return L * Fraction(draw.randint(1, 999), 1000), L, Fraction(draw.randint(0, 100), 100)


def test_main_command_shows_both_floats_the_exact_value_and_tight(command):
    ended = command("prove robust-momentum mu=0.1 L=1 lam=0.2")
    shown = dict(line.split(None, 1) for line in ended.out.splitlines()[1:])
    assert ended.code == 0
    assert shown["pepit_tau"].split()[0] == shown["theoretical_tau"] == "0.528555"
    assert shown["verified_tau"] == "2561/2500 - 98*sqrt(10)/625"
    assert (shown["lower"], shown["upper"]) == ("0.528554862885", "0.528554862886")
    assert shown["status"].startswith("tight") and shown["claim"].startswith("tight")


def test_result_is_pepits_pair_with_the_exact_value(robust_momentum):
    pepit_tau, theoretical_tau = robust_momentum
    assert robust_momentum.verified_tau == robust_momentum.lower == RATE
    assert theoretical_tau == float(robust_momentum) == pytest.approx(float(RATE), rel=1e-15)
    assert pepit_tau == pytest.approx(theoretical_tau, rel=1e-6)
    assert robust_momentum.parameters == {"mu": "1/10", "L": "1", "lam": "1/5"}


def test_theorem_is_a_rate_with_a_floor(robust_momentum):
    text = str(robust_momentum.theorem)
    assert "V_{k+1} <= rho^2 V_k in every state" in text
    assert robust_momentum.theorem.content.floor is not None
    assert "V_k >= c |z_1 - x_star|^2" in text


@pytest.mark.parametrize(
    "mu, L, lam",
    [
        ("0.1", "1", "0"),
        ("0.1", "1", "1"),
        ("1", "100", "1/2"),
        ("1e-6", "1", "0.2"),
        ("0.999", "1", "0.5"),
        *map(random_parameters, range(7)),
    ],
)
def test_rate_is_exactly_rho_squared(mu, L, lam):
    result = certify.wc_robust_momentum(mu, L, lam)
    assert (result.status, result.verdict) == ("tight", "tight")
    assert sympy.expand(result.verified_tau - rho_squared(mu, L, lam)) == 0
    assert result.theorem.content.floor is not None


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_the_solver_that_is_asked_for_runs(solver):
    result = certify.wc_robust_momentum(0.1, 1, 0.2, solver=solver.upper())
    assert result.solver == solver
    assert RATE <= result.verified_tau < RATE + Rational(1, 1000)


@pytest.mark.parametrize(
    "pairs, cause",
    [
        ("mu=1 L=1 lam=0.2", "0 < mu < L"),
        ("mu=2 L=1 lam=0.2", "0 < mu < L"),
        ("mu=0 L=1 lam=0.2", "0 < mu < L"),
        ("mu=-1 L=1 lam=0.2", "0 < mu < L"),
        ("mu=0.1 L=1 lam=1.01", "0 <= lam <= 1"),
        ("mu=0.1 L=1 lam=-1e-30", "0 <= lam <= 1"),
        ("mu=nan L=1 lam=0.2", "mu: NaN"),
        ("mu=0.1 L=inf lam=0.2", "L must be a finite number"),
        ("mu=0.1 L=1", "needs a value for lam"),
        ("mu=0.1 L=1 lamb=0.2", "did you mean lam?"),
        ("mu=0.1 l=1 lam=0.2", "did you mean L?"),
    ],
)
def test_bad_parameters_get_one_message(command, pairs, cause):
    ended = command(f"prove robust-momentum {pairs}")
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert cause in ended.err


def test_the_step_size_that_pepit_documents_does_not_have_the_rate():
    mu, kappa, lam = Fraction(1, 10), 10, Fraction(1, 5)
    rho = lam * (1 - mu) + (1 - lam) * (1 - certify.sqrt(mu))
    alpha, beta = kappa * (1 - rho**2) * (1 + rho), kappa * rho**3 / (kappa - 1)
    gamma = rho**3 / ((kappa - 1) * (1 - rho) ** 2 * (1 + rho))
    weight = mu**2 * (kappa - kappa * rho**2 - 1) / (2 * rho * (1 - rho))
    problem = certify.PEP()
    f = problem.declare_function(SmoothStronglyConvexFunction, mu=mu, L=1)
    xs, x0, x1 = f.stationary_point(), problem.set_initial_point(), problem.set_initial_point()
    y = x1 + gamma * (x1 - x0)
    x2 = x1 + beta * (x1 - x0) - alpha * f.gradient(y)
    q = (1 - mu) * (f(y) - f(xs) - mu / 2 * (y - xs) ** 2) - (f.gradient(y) - mu * (y - xs)) ** 2 / 2
    problem.set_lyapunov_function(weight * ((x2 - rho**2 * x1) / (1 - rho**2) - xs) ** 2 + q, [x0, x1], [x1, x2])
    assert certify.prove(problem, claim=RATE).verdict == "false"
