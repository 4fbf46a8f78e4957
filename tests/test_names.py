"""An automatic name x_k is only ever the k-th iterate."""

import pytest

from certify.kernel import functions
from certify.model.algebra import Point
from certify.model.build import Model
from certify.model.problem import PEP


def descent(f, x, steps=2):
    return [x, *(x := x - f.gradient(x) for _ in range(steps))]


def fixed_steps(f, x):
    y = x - f.gradient(x)
    return [x, y, x - 2 * f.gradient(x) - f.gradient(y)]


def extragradient(f, x):
    return [x, *(x := x - f.gradient(x - f.gradient(x)) for _ in range(2))]


def accelerated(f, x):
    points, y = [x], x
    for _ in range(3):
        points.append(y - f.gradient(y))
        y = points[-1] + (points[-1] - points[-2]) / 2
    return [x, points[-1]]


def with_velocity(f, x):
    points, velocity = [x], 0
    for _ in range(3):
        velocity = f.gradient(points[-1]) + (velocity and velocity / 2)
        points.append(points[-1] - velocity)
    return points


def averaged(f, x):
    return [*(points := descent(f, x)), sum(points) / 3]


@pytest.mark.parametrize(
    ("method", "start", "expected"),
    [
        (descent, None, "x_0 x_1 x_2"),
        (descent, "x0", "x0 x_1 x_2"),
        (descent, "start", "start x_1 x_2"),
        (descent, "z_0", "z_0 z_1 z_2"),
        (descent, "x_1", "x_1 p p"),
        (descent, "x_k", "x_k p p"),
        (fixed_steps, None, "x_0 x_1 x_2"),
        (with_velocity, None, "x_0 x_1 x_2 x_3"),
        (averaged, None, "x_0 x_1 x_2 p"),
        (extragradient, None, "x_0 p p"),
        (accelerated, None, "x_0 p"),
        (lambda f, x: [*descent(f, x, 1), x - 2 * f.gradient(x)], None, "x_0 p p"),
        (lambda f, x: descent(f, Point()), None, "p p p"),
    ],
)
def test_names_of_iterates(method, start, expected):
    problem = PEP()
    f = problem.declare_function(functions.SmoothConvexFunction, L=1)
    assert named(problem, f, method(f, problem.set_initial_point(start))) == expected


def test_each_start_has_its_own_sequence():
    problem = PEP()
    f = problem.declare_function(functions.SmoothConvexFunction, L=1)
    x, y = problem.set_initial_point(), problem.set_initial_point()
    assert named(problem, f, descent(f, y, 1) + descent(f, x, 1)) == "y_0 y_1 x_0 x_1"


def named(problem, f, points):
    problem.set_performance_metric(sum(map(f, points)) - f(f.stationary_point()))
    model = Model(problem)
    names = [model.statement.vectors[model.index(point)] for point in points]
    return " ".join("p" if name.startswith("p_") else name for name in names)
