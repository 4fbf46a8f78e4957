"""What a script reads from PEPit's objects, before and after a solve."""

import pickle
from contextlib import nullcontext

import numpy as np
import PEPit
import pytest
from PEPit import Expression, Point
from PEPit.functions import (
    BlockSmoothConvexFunctionCheap,
    ConvexFunction,
    SmoothConvexFunction,
    SmoothQuadraticLojasiewiczFunctionExpensive,
    SmoothStronglyConvexFunction,
    SmoothStronglyConvexQuadraticFunction,
)
from PEPit.operators import LinearOperator, SymmetricLinearOperator
from PEPit.primitive_steps import exact_linesearch_step, proximal_step
from PEPit.tools.expressions_to_matrices import expression_to_matrices, expression_to_sparse_matrices

import certify
from certify.run.runner import run


def descent(kind=SmoothConvexFunction, step=1, count=1, **parameters):
    problem = PEPit.PEP()
    f = problem.declare_function(kind, L=1, **parameters)
    best, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    for _ in range(count):
        x = x - step * f.gradient(x) if step else exact_linesearch_step(x, f, [f.gradient(x)])[0]
    problem.set_performance_metric(f(x) - f(best))
    return problem


def composite():
    problem = PEPit.PEP()
    f, h = problem.declare_function(SmoothConvexFunction, L=1), problem.declare_function(ConvexFunction)
    total, _ = f + h / 2, Point()
    best, x = total.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    x = proximal_step(x - f.gradient(x), h, 0.5)[0]
    problem.set_performance_metric(total(x) - total(best))
    return problem


def linear():
    problem = PEPit.PEP()
    M, S = LinearOperator(2), SymmetricLinearOperator(0.5, 1)
    x = problem.set_initial_point()
    problem.set_initial_condition(x**2 <= 1)
    problem.set_performance_metric(M.T.gradient(M.gradient(S.gradient(x))) ** 2)
    return problem


def blocks():
    problem = PEPit.PEP()
    partition = problem.declare_block_partition(2)
    f = problem.declare_function(BlockSmoothConvexFunctionCheap, partition=partition, L=[1, 2])
    gradient, value = f.oracle(x := problem.set_initial_point())
    problem.set_initial_condition(gradient**2 <= 1)
    problem.set_performance_metric(f(x - 3 * partition.get_block(gradient, 0)) - value)
    return problem


PROBLEMS = {
    "a sum": composite,
    "a line search": lambda: descent(step=None),
    "a quadratic": lambda: descent(SmoothStronglyConvexQuadraticFunction, mu=0.1),
    "linear operators": linear,
    "blocks": blocks,
}


def proved(method):
    seen = []
    certify.prove(lambda: seen.append(method()), verbose=-1, upper_only=True)
    return seen[0]


def in_floats(parts):
    return [np.array(part, dtype=float) for part in parts]


def test_counters_and_matrices_before_a_solve_are_pepits():
    def read():
        problem = composite()
        metric, (f, h) = problem.list_of_performance_metrics[0], problem.list_of_functions
        x, g, value = h.list_of_points[-1]
        counters = [Point.counter, Expression.counter, PEPit.Constraint.counter, PEPit.Function.counter, h.counter]
        counters += [item.counter for triplet in f.list_of_points for item in triplet]
        sparse = expression_to_sparse_matrices(x * g + value + 2)
        dense = [*expression_to_matrices(metric), *expression_to_matrices(x * g + value + 2)]
        entries = [sorted(zip(*sparse[:3])), sorted(zip(*sparse[3:5])), sparse[5]]
        return problem, counters, [*dense, *entries]

    seen = []
    run(lambda: seen.append(read()) or seen[0][0], {}, lambda problem: 0.5)
    (_, our_counters, ours), (_, counters, theirs) = seen[0], read()
    assert our_counters == counters
    for mine, its in zip(in_floats(ours), in_floats(theirs), strict=True):
        assert mine == pytest.approx(its)


@pytest.mark.parametrize("build", PROBLEMS.values(), ids=PROBLEMS)
def test_the_variables_are_feasible_and_the_multipliers_a_proof_in_pepits_own_sdp(build):
    def solved():
        problem = build()
        value = problem.solve()
        return value, problem.wrapper.get_primal_variables(), problem.wrapper.get_dual_variables()

    value, (gram, values), ((_, *duals), residual) = proved(solved)
    problem = build()
    problem._prepare_constraints(verbose=0)

    def row(expression):
        return np.concatenate([np.ravel(part) for part in expression_to_matrices(expression)])

    point = np.concatenate([gram.ravel(), values, [1]])
    left = row(problem.objective) + np.pad(residual.ravel(), (0, len(values) + 1))
    assert row(problem.objective) @ point == pytest.approx(value) and np.linalg.eigvalsh(residual)[0] > -1e-6
    for condition, dual in zip(
        problem._list_of_prepared_constraints + problem._list_of_prepared_psd, duals, strict=True
    ):
        if isinstance(condition, PEPit.Constraint):
            left -= dual * row(condition.expression)
            assert row(condition.expression) @ point < 1e-6
        else:
            rows = np.array([[*map(row, line)] for line in condition.matrix_of_expressions])
            left += np.tensordot(dual, rows)
            assert min(np.linalg.eigvalsh(rows @ point)[0], np.linalg.eigvalsh(dual)[0]) > -1e-6
    assert left == pytest.approx([0] * (len(left) - 1) + [value], abs=1e-5)


@pytest.mark.parametrize(("heuristic", "dimensions"), [("trace", 1), ("logdet2", 2)])  # as PEPit finds with Clarabel
def test_dimension_reduction_is_honoured_within_its_tolerance(heuristic, dimensions):
    def solved(**options):
        problem = descent(SmoothStronglyConvexFunction, 1.6, 2, mu=0.25)
        f = problem.list_of_functions[0]
        problem.list_of_performance_metrics[0] = gap = (f.list_of_points[-1][0] - f.list_of_points[0][0]) ** 2
        value = problem.solve(**options)
        return value, gap.eval(), problem.get_nb_eigenvalues_and_corrected_matrix(problem.G_value)[0]

    options = {"dimension_reduction_heuristic": heuristic, "tol_dimension_reduction": 1e-3}
    assert proved(lambda: solved(**options)) == pytest.approx((0.1296, 0.1286, dimensions), abs=1e-6)
    assert proved(lambda: solved(**options, return_primal_or_dual="primal"))[0] == pytest.approx(0.1286, abs=1e-6)


def test_the_rank_of_a_matrix_is_pepits():
    matrix = np.diag([2, 1e-2, 1e-4, -1e-6]) + 1e-5 * np.triu(np.ones((4, 4)))
    ours = proved(lambda: (descent().solve(), PEPit.PEP.get_nb_eigenvalues_and_corrected_matrix(matrix)))[1]
    for mine, its in zip(ours, PEPit.PEP.get_nb_eigenvalues_and_corrected_matrix(matrix), strict=True):
        assert mine == pytest.approx(its)


@pytest.mark.parametrize(
    ("change", "status", "value"),
    [
        (lambda problem: None, "optimal", 1 / 6),
        (lambda problem: problem.list_of_functions[0].list_of_points.pop(1), "unbounded", np.inf),
        (lambda problem: problem.add_constraint(Point() ** 2 <= -1), "infeasible", -np.inf),
    ],
)
def test_the_status_is_cvxpys(change, status, value):
    def solved():
        change(problem := descent())
        return problem.solve(), problem.wrapper.prob

    returned, prob = proved(solved)
    assert (prob.status, prob.value, returned is None) == (status, pytest.approx(value), status != "optimal")
    assert isinstance(prob.solver_stats.solve_time, float)


def test_a_later_problem_leaves_the_worst_case_of_an_earlier_one():
    def solved():
        first, second = descent(), descent()
        f = first.list_of_functions[0]
        first.set_performance_metric(length := f.gradient(Point()) ** 2 + 1)
        first.solve()
        before = length.eval()
        second.solve()
        return before, length.eval()

    before, after = proved(solved)
    assert before == after


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda problem: problem.wrapper.prob.constraints, "does not supply 'constraints'"),
        (lambda problem: problem.list_of_functions[0].list_of_class_psd[0].eval_dual(), "Expensive"),
        (lambda problem: problem.solve(dimension_reduction_heuristic="rank"), "'trace', or 'logdet'"),
        (lambda problem: problem.solve(return_primal_or_dual="both"), "'primal' or 'dual'"),
    ],
)
def test_what_is_not_supplied_is_named(read, message):
    def solved():
        problem = descent(SmoothQuadraticLojasiewiczFunctionExpensive, count=0, mu=0.5)
        problem.solve()
        read(problem)

    with pytest.raises(certify.InputError, match=message):
        proved(solved)


def test_a_pickle_can_be_read_but_not_solved():
    def script():
        problem = descent()
        problem.solve(verbose=0)
        assert problem.wrapper.prob.solver_stats.num_iters is None
        loaded = pickle.loads(pickle.dumps(problem))
        (f,), (metric,) = loaded.list_of_functions, loaded.list_of_performance_metrics
        best, start = (sample[0] for sample in f.list_of_points[:2])
        read = [f.L, metric.eval(), ((start - best) ** 2).eval(), loaded.list_of_constraints[0].eval_dual()]
        assert read == pytest.approx([1, 1 / 6, 1, 1 / 6], abs=1e-5) and (loaded.G_value == problem.G_value).all()
        problem.add_constraint(start**2 <= 1)
        problem.solve(verbose=0)

    with pytest.raises(certify.InputError, match="what was pickled .* cannot enter a problem"):
        certify.prove(script, upper_only=True)


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("c = 0 <= a <= 1", "each half"),
        ("c = a == b == 1", "each half"),
        ("c = (a <= 1) and (b <= 1)", "each half"),
        ("if a > b: pass", "cannot branch"),
        ("if a == 0: pass", "cannot branch"),
        ("max(a, b)", "cannot branch"),
        ("found = True if c else False; assert found and not (not c)", None),
        ("assert b in [a, b] and [a, b].index(a) == 0", None),
        ("from PEPit.wrappers import WRAPPERS; assert set(WRAPPERS) == {'cvxpy', 'mosek'}", None),
    ],
)
def test_the_truth_of_a_constraint(tmp_path, code, refusal):
    start = "from PEPit import PEP, Expression\np = PEP(); a, b = Expression(), Expression(); c = a <= 1"
    (script := tmp_path / "script.py").write_text(f"{start}\n{code}\np.set_performance_metric(a); p.solve()\n")
    with pytest.raises(certify.InputError, match=refusal) if refusal else nullcontext():
        assert run(str(script), {}, lambda problem: None).solved
