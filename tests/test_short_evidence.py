"""Evidence for people: the proof of a loose claim, simple optimal weights, and small counterexamples."""

import re
from dataclasses import replace

import pytest
from flint import fmpq

import certify
from certify import PEP, functions, operators
from certify.kernel.numbers import is_nonnegative, is_positive
from certify.kernel.printer import Printer
from certify.kernel.proof import check_proof
from certify.kernel.witness import check_witness
from certify.primitive_steps import exact_linesearch_step
from certify.proof.short import short_squares
from certify.proof.squares import rank_one_terms, squares
from certify.search import point
from certify.search.outcome import Options
from certify.search.point.loose import short_proof


@pytest.fixture
def searched(monkeypatch):
    """Proves a target, and gives the outcome of its search."""
    outcomes, search = [], point.search
    monkeypatch.setattr(point, "search", lambda *arguments: outcomes.append(search(*arguments)) or outcomes[-1])
    return lambda *arguments, **named: (certify.prove(*arguments, **named), outcomes[-1])[1]


def digits(numbers):
    return max(map(len, re.findall(r"\d+", " ".join(map(Printer(), numbers)))))


def proof_digits(proof):
    weights = [x for multiplier in proof.multipliers for row in multiplier.weight for x in row]
    return digits([*weights, *(x for weight, u in proof.squares for x in (weight, *u.terms.values()))])


def checked(content, upper):
    *_, last = replace(content, upper=upper, floor=None).obligations()
    check_proof(*last)
    assert upper.proof.null is None
    return upper.proof


def extragradient(n, kind=operators.LipschitzStronglyMonotoneOperatorCheap, **parameters):
    problem = PEP()
    A, x = problem.declare_function(kind, L=1, **parameters), problem.set_initial_point()
    is_linear = issubclass(kind, (operators.SkewSymmetricLinearOperator, operators.SymmetricLinearOperator))
    problem.set_initial_condition((x if is_linear else x - A.stationary_point()) ** 2 <= 1)
    for _ in range(n):
        x = x - A.gradient(x - A.gradient(x) / 2) / 2
    problem.set_performance_metric(A.gradient(x) ** 2)
    return problem


def descent_from_a_copy():
    """That y is x takes a lemma."""
    problem = PEP()
    f = problem.declare_function(functions.SmoothConvexFunction, L=1)
    xs, x, y = f.stationary_point(), problem.set_initial_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    problem.add_constraint((x - y) ** 2 <= 0)
    for _ in range(3):
        y = y - 7 * f.gradient(y) / 4
    problem.set_performance_metric(f(y) - f(xs))
    return problem


def line_searches():
    problem = PEP()
    f = problem.declare_function(functions.SmoothStronglyConvexFunction, mu=1, L=10)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition(f(x) - f(xs) <= 1)
    for _ in range(3):
        x, _, _ = exact_linesearch_step(x, f, [f.gradient(x)])
    problem.set_performance_metric(f(x) - f(xs))
    return problem


def descent_on_a_quadratic():
    problem = PEP()
    f = problem.declare_function(functions.SmoothStronglyConvexQuadraticFunction, mu=1, L=1000)
    xs = f.stationary_point()
    x = before = problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    for _ in range(2):
        x, before = x - f.gradient(x) / 1000 + (x - before) / 10, x
    problem.set_performance_metric(f(x) - f(xs))
    return problem


def test_the_proof_of_extragradient_fits_on_a_page(searched):
    outcome = searched(extragradient(3, mu=0), "4/3")
    proof = checked(outcome.content, outcome.content.short_proof)
    assert outcome.content.short_proof.bound == fmpq(4, 3) and outcome.content.upper.bound < fmpq(57, 100)
    assert len(proof.multipliers) + len(proof.squares) <= 20 and proof_digits(proof) <= 5


@pytest.mark.parametrize(
    ("target", "claim", "parameters"),
    [
        ("fast-gradient", "1/8", {"L": 1, "n": 3}),
        ("gradient-descent", "0.07", {"L": 1, "gamma": "3/2", "n": 6}),
        ("subgradient", "0.6", {"M": 1, "n": 3, "gamma": "1/3"}),
        ("subgradient", "1/sqrt(3)", {"M": 1, "n": 3, "gamma": "1/3"}),
        (descent_from_a_copy, "1/5", {}),
    ],
)
def test_a_loose_claim_gets_short_numbers(searched, target, claim, parameters):
    outcome = searched(target() if callable(target) else target, claim, **parameters)
    assert proof_digits(checked(outcome.content, outcome.content.short_proof)) <= 5
    assert is_nonnegative(outcome.content.claim - outcome.content.short_proof.bound)
    assert bool(outcome.content.lemmas) == callable(target)


def test_a_claim_can_come_after_the_search(searched):
    outcome = searched("fast-gradient", L=1, n=3, claim="0.06")
    content, claim = outcome.content, fmpq(1, 8)
    assert outcome.content.short_proof is None
    checked(content, short_proof(content, claim, Options()))
    assert short_proof(content, content.upper.bound, Options()) is None
    assert short_proof(content, claim, Options(readable=False)) is None
    assert short_proof(content, claim, Options(upper_only=True)) is None


def test_a_short_best_proof_needs_no_second(searched):
    assert searched("halpern", "1/4", n=4).content.short_proof is None


def test_a_linear_operator_is_used_at_few_vectors(searched):
    outcome = searched(extragradient(1, operators.SkewSymmetricLinearOperator), "5/4")
    matrices = [
        m.weight for m in checked(outcome.content, outcome.content.short_proof).multipliers if len(m.weight) > 1
    ]
    assert [len(rank_one_terms(weight)) for weight in matrices] in ([1], [2])


def test_optimal_weights_are_simple(searched):
    content = searched("proximal-gradient", L=1, mu="1/10", gamma=1, n=5).content
    assert proof_digits(checked(content, content.upper)) <= digits([content.upper.bound])
    content = searched(extragradient(2, operators.SkewSymmetricLinearOperator)).content
    assert proof_digits(checked(content, content.upper)) <= 10


def total(terms, size):
    return [[sum(c * v.get(i, 0) * v.get(j, 0) for c, v in terms) for j in range(size)] for i in range(size)]


def test_a_multiplier_splits_into_as_many_terms_as_its_rank():
    weight = total([(fmpq(2), {0: fmpq(1), 1: fmpq(-1)}), (fmpq(1, 3), {1: fmpq(1), 3: fmpq(2)})], 4)
    terms = rank_one_terms([[fmpq(x) for x in row] for row in weight])
    assert len(terms) == 2 and total(terms, 4) == weight and all(c > 0 for c, _ in terms)


def test_rounded_lines_keep_the_squares_short():
    matrix = [[fmpq(200 + i if i == j else (7 * (i + 1) * (j + 1)) % 41 - 20) for j in range(8)] for i in range(8)]
    exact, short = (
        split({i: dict(enumerate(row)) for i, row in enumerate(matrix)}) for split in (squares, short_squares)
    )
    assert total(short, 8) == matrix and all(c > 0 for c, _ in short)
    assert digits(c for c, _ in short) <= 5 < digits(c for c, _ in exact)


@pytest.mark.parametrize(
    ("target", "claim", "parameters", "dimensions"),
    [
        ("gradient-descent", "0.0587", {"L": 1, "gamma": "1.7", "n": 3}, 1),
        ("robust-momentum", "0.626", {"mu": "1/10", "L": 1, "lam": "1/2"}, 1),
        (line_searches, "0.2996", {}, 2),
        (descent_on_a_quadratic, "35", {}, 1),
    ],
)
def test_a_counterexample_is_small(searched, target, claim, parameters, dimensions):
    content = searched(target() if callable(target) else target, claim, **parameters).content
    found = content.counterexample or content.witness  # the worst case may be the simplest
    assert check_witness(content.statement, found) and is_positive(found.bound - content.claim)
    assert len(found.weights) == dimensions
    assert digits([*found.scalars, *(x for u in found.vectors.values() for x in u)]) <= 7
