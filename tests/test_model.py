"""The modelling API builds the statement that was written down."""

import math

import pytest
from flint import fmpq

from certify.kernel import functions, operators
from certify.kernel.errors import InputError
from certify.kernel.numbers import is_zero
from certify.model import steps
from certify.model.algebra import Expression, Point
from certify.model.build import Model
from certify.model.problem import PEP
from certify.numbers.convert import exact, noting_rounded


def started(kind=functions.ConvexFunction, **parameters):
    problem = PEP()
    return problem, problem.declare_function(kind, **parameters), problem.set_initial_point()


def stated(problem, metric):
    problem.set_performance_metric(metric)
    return Model(problem).statement


@pytest.mark.parametrize(
    ("value", "meant"),
    [(0.1, "1/10"), (1 / 3, "1/3"), (1e-6, "10^-6"), (math.pi, "3.141592653589793"), ("sqrt(8)", "2*sqrt(2)")],
)
def test_a_float_means_its_short_decimal_or_else_a_simple_fraction(value, meant):
    assert is_zero(exact(value) - exact(meant))


def test_a_problem_remembers_the_rounded_floats_that_went_into_it():
    problem, f, x = started()
    problem.set_performance_metric(f(x * (1 / 3)) + f(x * 0.1))
    with noting_rounded() as rounded:
        Model(problem)
    assert rounded == {1 / 3: fmpq(1, 3)}


def test_equal_points_share_a_value_and_only_with_reuse_gradient_a_subgradient():
    for reuse in (False, True):
        _, f, x = started(reuse_gradient=reuse)
        (g, value), (h, again) = f.oracle(x * 0.1 + x * 0.2), f.oracle(x * 0.3)
        assert value is again and (g is h) == reuse


def test_points_that_differ_only_slightly_are_two_points():
    _, f, x = started(functions.SmoothConvexFunction, L=1)
    assert f.gradient(x) is not f.gradient(x + Point() * fmpq(1, 10**80))


def test_subgradients_cancel_at_a_stationary_point_of_a_sum():
    problem, f, _ = started()
    h = problem.declare_function(functions.SmoothConvexFunction, L=1)
    statement = stated(problem, f((f + 3 * h).stationary_point()))
    (a,), (b,) = (function.samples for function in statement.functions)
    assert statement.vanishes(a.g + fmpq(3) * b.g) and not statement.vanishes(a.g)


def test_a_proximal_step_is_recorded_with_its_length():
    problem, f, x = started()
    (step,) = stated(problem, steps.proximal_step(x, f, "1/3")[2]).steps
    assert (step.kind, step.pull) == ("argmin", 3)


def test_a_deactivated_constraint_is_no_hypothesis():
    problem, f, x = started()
    problem.add_constraint(kept := x**2 == 2)
    problem.add_constraint(dropped := x**2 <= 1)
    dropped.deactivate()
    problem.set_performance_metric(f(x))
    model = Model(problem)
    assert model.hypothesis_of == {kept: 0}
    assert [(h.equality, h.matrix[0][0].constant) for h in model.statement.hypotheses] == [(True, 2)]


def test_a_matrix_that_is_not_written_symmetrically_adds_an_equality():
    problem, _, x = started()
    t = Expression()
    problem.add_psd_matrix([[1, t], [x**2, 1]])
    assert [(len(h.matrix), h.equality) for h in stated(problem, t).hypotheses] == [(2, False), (1, True)]


def test_names_are_kept_and_made_distinct():
    problem, A, _ = started(operators.MonotoneOperator, name="T")
    statement = stated(problem, A.gradient(Point("y")) * Point("y"))
    assert statement.functions[0].name == "T"
    assert {"y", "y'"} <= set(statement.vectors) and len(set(statement.vectors)) == len(statement.vectors)


def test_two_problems_do_not_disturb_each_other():
    (one, f, x), (other, h, y) = started(), started()
    h.gradient(y - h.gradient(y))
    assert (len(stated(one, f(x)).free), len(stated(other, h(y)).free)) == (2, 3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda problem, f, x: x**3, "power 2"),
        (lambda problem, f, x: f(x) * f(x), "linear"),
        (lambda problem, f, x: 0 <= f(x) <= 1, "each half"),
        (lambda problem, f, x: f(1), "takes a point"),
        (lambda problem, f, x: x * math.nan, "finite"),
        (lambda problem, f, x: x.eval(), "only after"),
        (lambda problem, f, x: problem.set_performance_metric(x), "a metric is an expression"),
        (lambda problem, f, x: problem.add_psd_matrix([[1, 2]]), "square"),
        (lambda problem, f, x: problem.declare_function(functions.SmoothFunction), "needs the parameter L"),
        (lambda problem, f, x: problem.declare_function(functions.SmoothFunction, L=-1), "L >= 0"),
        (lambda problem, f, x: Model(problem), "no metric"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(*started())


def test_the_last_iterate_of_a_distance_is_named_and_a_residual_is_not():
    problem, f, x = started(functions.SmoothConvexFunction, L=1)
    xs, g = f.stationary_point(), f.gradient(x)
    problem.set_performance_metric((x - g / 2 - xs) ** 2)
    statement = stated(problem, (g + 2 * Point() - g / 3) ** 2)
    assert statement.vectors == ["x_0", "x_*", "g_*", "g_0", "x_1", "d_0"]
    assert statement.definitions[4] == {0: 1, 3: fmpq(-1, 2)}
