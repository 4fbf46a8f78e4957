"""Rounded weights are read so that their sum is kept."""

import numpy as np
import pytest
from flint import fmpq
from sdp_comparison import built

from certify.kernel import functions
from certify.model.build import Model
from certify.model.problem import PEP
from certify.numbers.convert import exact, noting_rounded

RANDOM = np.random.default_rng(0)
PRINTERS = {
    **{f"{digits} digits": lambda w, digits=digits: float(f"{w:.{digits}g}") for digits in (13, 14, 15, 16, 17)},
    "float32": np.float32,
    "float32 as a float": lambda w: float(np.float32(w)),
}


def shares(count):
    weights = RANDOM.uniform(-0.2, 1, count)
    return weights / weights.sum()


def mixed(weights, items):
    return sum(item * weight for weight, item in zip(weights, items))


def total(combine, count):
    """The sum of the weights of the starts in the sampled point, and the readings that are listed."""
    problem = PEP()
    f = problem.declare_function(functions.ConvexFunction)
    starts = [problem.set_initial_point() for _ in range(count)]
    problem.set_performance_metric(f(point := combine(starts)))
    with noting_rounded() as listed:
        model = Model(problem)
    return sum(model.statement.basis()[model.index(point)].values()), listed


@pytest.mark.parametrize("printer", PRINTERS.values(), ids=PRINTERS)
@pytest.mark.parametrize("count", [2, 3, 12])
def test_a_sum_is_kept_within_the_rounding_error_and_listed(printer, count):
    for _ in range(5):
        a, b = ([*map(printer, shares(count))] for _ in range(2))
        found, listed = total(lambda xs, a=a: mixed(a, xs), count)
        assert found == 1 == sum(listed.get(float(w), exact(w)) for w in a)
        error = 1e-6 if printer in (np.float32, PRINTERS["float32 as a float"]) else 2e-12
        assert all(abs(float(number) - value) < error for value, number in listed.items())
        assert total(lambda xs, a=a, b=b: xs[0] + (mixed(a, xs) - mixed(b, xs)) * 0.3, count)[0] == 1
        assert total(lambda xs, a=a, b=b: mixed(a, [mixed(b, xs), *xs[1:]]), count)[0] == 1


def test_sums_of_zero_products_and_repeated_weights():
    a, b, third = 0.7182818284590, 1.414213562373, 0.3333333333333
    assert total(lambda xs: mixed([1.234567890123457, -0.2, -1.034567890123456], xs), 3)[0] == 0
    assert total(lambda xs: a * (b * xs[0] + xs[1]) + float(f"{1 - a * (b + 1):.13g}") * xs[2], 3)[0] == 1
    found, listed = total(lambda xs: mixed([third] * 3, [third * xs[0] + 0.6666666666667 * xs[1], *xs[1:]]), 3)
    assert (found, listed[third], listed[0.6666666666667]) == (1, fmpq(1, 3), fmpq(2, 3))


@pytest.mark.parametrize(
    "weights",
    [(0.333333, 0.666666), (0.999999999999, 1e-13), (1.281753525125321, -0.281753525115321), (1.2345678901234e-17, 0)],
)
def test_short_decimals_and_real_gaps_are_left_alone(weights):
    assert total(lambda xs: mixed(weights, xs), 2)[0] == sum(map(exact, weights))


def test_weights_of_values_are_kept_too():
    problem, weights = PEP(), [PRINTERS["13 digits"](w) for w in shares(4)]
    f = problem.declare_function(functions.ConvexFunction)
    values = [f(problem.set_initial_point()) for _ in weights]
    problem.set_performance_metric(2 * (mixed(weights, values) - f(f.stationary_point())))
    assert sum(map(exact, weights)) != 1 and sum(Model(problem).statement.metrics[0].scalars.values()) == 0


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("1.281753525125321, -0.28175352512532087", "1"),
        ("map(float, '1.281753525125321 -0.28175352512532087'.split())", "1"),
        ("np.loadtxt(['1.281753525125 -0.2817535251253'])", "1"),
        ("-np.loadtxt(['-1.281753525125 0.2817535251253'])", "1"),
        ("np.loadtxt(['1.281753525125 -0.2817535251253'], dtype=np.float32)", "1"),
        ("np.loadtxt(['1.281753525125 -0.2817535251253']).astype(np.float32)", "1"),
        ("np.array([1.281753525125, -0.2817535251253], dtype=np.float32)", "1"),
        ("1 - 1e-14, 0", "1 - 10^-14"),
        ("0.5 + 1e-13, 0.5", "1 + 10^-13"),
    ],
)
def test_in_a_script(tmp_path, weights, expected):
    (tmp_path / "script.py").write_text(f"""
import numpy as np, PEPit
problem = PEPit.PEP()
a, b = {weights}
f, x = problem.declare_function(PEPit.functions.ConvexFunction), problem.set_initial_point()
problem.set_performance_metric(f(a * (x - f.gradient(x)) + b * x))
""")
    statement = built(tmp_path / "script.py")[1].statement
    assert statement.basis()[statement.functions[0].samples[1].vectors[0]][0] == exact(expected)


@pytest.mark.parametrize("printer", PRINTERS.values(), ids=PRINTERS)
def test_a_sum_that_is_divided_by_its_total_is_left_alone(printer):
    for _ in range(5):
        weights = [*map(printer, shares(3))]
        assert total(lambda xs, w=weights: mixed(w, xs) / sum(map(exact, w)), 3)[0] == 1


@pytest.mark.parametrize(
    ("weight", "share", "note"),
    [("0.3333333333", 1, "points in p_0 add up to 1 - 1e-10"), ("1/3", "1.00001", "0 + 1e-05"), ("1/3", 1, None)],
)
def test_a_sum_that_just_misses_is_named(weight, share, note):
    problem = PEP()
    f = problem.declare_function(functions.ConvexFunction)
    best, starts = f.stationary_point(), [problem.set_initial_point() for _ in range(3)]
    problem.set_performance_metric(f(mixed([exact(weight)] * 3, starts)) * exact(share) - f(best))
    found = Model(problem).missed_sum()
    assert note in found if note else found is None
