"""The structured solver against Clarabel and against exact values, in every precision and at every scale."""

import importlib.util
from fractions import Fraction

import numpy as np
import pytest
import sympy

import certify
from certify import methods
from certify.kernel.errors import InputError
from certify.model.build import Model
from certify.numbers.convert import exact, rational
from certify.numbers.recognise import Field
from certify.proof.reduction import without_symmetries
from certify.sdp import external, newton
from certify.sdp.arithmetic import DOUBLES, Multi
from certify.sdp.effort import Effort
from certify.sdp.program import program_of
from certify.sdp.rows import Pool
from certify.sdp.run import Aim, start_run
from certify.sdp.scaling import natural_sizes
from certify.sdp.sdp import Sdp


def statement_of(name, **parameters):
    return Model(methods.Builder(name)({k: v if k == "n" else exact(v) for k, v in parameters.items()})).statement


def sdp_of(statement, every_row=True):
    pool = Pool(statement)
    keys = pool.first()
    program = program_of(statement, keys + (pool.rest(set(keys)) if every_row else []))
    return without_symmetries(Sdp(program, natural_sizes(program), DOUBLES), Field([]))


def solved(sdp, solver=None):
    return start_run(sdp, Effort(lambda text: None, 100.0, solver), Aim.INTERIOR).advance(1e-10)


@pytest.mark.parametrize(
    "name, parameters",
    [
        ("gradient-descent", {"L": 3, "gamma": "0.57", "n": 4}),
        ("heavy-ball", {"mu": "0.1", "L": 1, "alpha": "0.5", "beta": "0.3", "n": 3}),
        ("fista", {"L": 1, "n": 3}),
        ("halpern", {"n": 5}),
    ],
)
def test_our_solver_and_clarabel_find_the_same_value(name, parameters):
    sdp = sdp_of(statement_of(name, **parameters))
    assert solved(sdp).best.value == pytest.approx(solved(sdp, "clarabel").best.value, rel=1e-6)


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_another_solvers_multipliers_make_the_proof(solver):
    result = certify.prove("gradient-descent", L=1, gamma=1, n=3, solver=solver, upper_only=True)
    assert result.solver == solver and not any("built-in" in note for note in result.notes)
    assert 0 <= result.upper * 14 - 1 < 1e-6


def test_a_tiny_bound_from_another_solver_is_recognised():
    result = certify.prove("gradient-descent-contraction", L=1, mu="9/10", gamma=1, n=6, solver="clarabel")
    assert result.upper == sympy.Rational(1, 10**12)


def test_an_unbounded_problem_survives_a_solver_that_answers_zero():
    problem = certify.PEP()
    f = problem.declare_function(certify.functions.ConvexFunction)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    problem.set_performance_metric(f(x) - f(xs))
    assert certify.prove(problem, solver="scs").status == "unbounded"


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_another_solver_handles_matrix_inequalities(solver):
    target = (
        "PEPit.examples.unconstrained_convex_minimization.gradient_descent_quadratics:wc_gradient_descent_quadratics"
    )
    result = certify.prove(target, mu="1/2", L=1, gamma=1, n=1, solver=solver)
    assert (result.solver, result.upper) == (solver, sympy.Rational(1, 16))
    assert result.pepit_tau == pytest.approx(1 / 16, rel=1e-5)


def mosek_refusal():
    try:
        return external.require_solver("mosek")
    except InputError as error:
        return str(error)


def test_mosek_without_a_licence_says_so():
    assert importlib.util.find_spec("mosek")
    if not mosek_refusal():
        pytest.skip("MOSEK is licensed here")
    with pytest.raises(InputError, match="licence"):
        certify.wc_robust_momentum(0.1, 1, 0.2, solver="mosek")


def test_mosek_with_a_licence_certifies():
    if refusal := mosek_refusal():
        pytest.skip(refusal)
    result = certify.wc_robust_momentum(0.1, 1, 0.2, solver="mosek")
    assert (result.solver, result.status) == ("mosek", "tight")


def test_the_same_iteration_reaches_forty_digits():
    run = solved(sdp_of(statement_of("gradient-descent", L=1, gamma=1, n=2))).advance(1e-42, Multi(512))
    with run.sdp.la.context():
        value = rational((run.sdp.b * run.best.y).sum() * run.sdp.objective_size)
    assert abs(value * 10 - 1) * 10**40 < 1


def test_every_route_solves_the_same_newton_system():
    sdp = sdp_of(statement_of("fista", L=1, n=2))
    random = np.random.default_rng(0)
    diagonal, r, h = random.uniform(1, 2, sdp.m), random.normal(size=sdp.m), random.normal(size=len(sdp.columns))
    arguments = sdp, sdp.U, sdp.V, diagonal
    for solve in (
        newton._over_rows(*arguments, []),
        newton._over_entries(*arguments),
        newton._by_orthogonalising(*arguments),
    ):
        dy, dF = solve(r, h)
        assert sdp.apply(sdp.U, sdp.V, sdp.adjoint(sdp.U, sdp.V, dy)) + diagonal * dy + sdp.B @ dF == pytest.approx(r)
        assert sdp.B.T @ dy == pytest.approx(h)


@pytest.mark.parametrize("L", ["1e-40", "1e-9", "1", "12345.678", "1e40"])
def test_units_do_not_matter(L):
    result = certify.prove("gradient-descent", L=L, gamma=f"1/({L})", n=3)
    assert (result.status, result.upper) == ("tight", sympy.Rational(Fraction(L)) / 14)


def test_rows_are_added_until_the_value_is_the_optimum():
    statement = statement_of("silver-steps", L=1, n=31)
    first = solved(sdp_of(statement, every_row=False))
    upper = certify.prove("silver-steps", L=1, n=31, upper_only=True).upper
    optimum = 1 / (4 * (1 + sympy.sqrt(2)) ** 5 - 2)
    assert first.best.value * first.sdp.objective_size > 2 * optimum
    assert 0 <= upper / optimum - 1 < 1e-6


def test_a_value_far_below_the_rounding_of_doubles_is_found():
    result = certify.prove("gradient-descent-contraction", L=1, mu="0.99", gamma=1, n=5)
    assert result.upper == sympy.Rational(1, 100**10)


@pytest.mark.parametrize("name", ["optimized-gradient", "fista"])
def test_twenty_nested_roots_are_kept_exact(name):
    result = certify.prove(name, L=1, n=20, verbose=-1)
    assert result.certificate.theorem.content.statement.definitions
    assert "sqrt" in str(result.theorem)
    assert 0 < result.upper - result.lower < result.upper / 10**9
    assert result.lower <= result.theoretical_tau


def test_fifty_steps_have_both_bounds():
    result = certify.prove("fast-gradient", L=1, n=50, verbose=-1)
    assert 0 < result.upper - result.lower < result.upper / 10**6


@pytest.mark.parametrize("name", ["triple-momentum", "item"])
def test_fifty_steps_of_linear_convergence_have_a_worst_case_on_a_line(name):
    result = certify.prove(name, L=3, mu="1/4", n=50, verbose=-1)
    assert 0 <= result.upper - result.lower < result.upper / 10**9
    assert len(result.certificate.theorem.content.witness.weights) == 1


def test_a_problem_that_is_too_large_is_refused():
    problem = certify.PEP()
    A = problem.declare_function(certify.operators.SymmetricLinearOperator, mu=0, L=1)
    x = problem.set_initial_point()
    problem.set_initial_condition(x**2 <= 1)
    for _ in range(400):
        x = A.gradient(x)
    problem.set_performance_metric(x**2)
    with pytest.raises(InputError, match="number of rows"):
        certify.prove(problem)
