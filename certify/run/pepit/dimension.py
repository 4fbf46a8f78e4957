"""The statement as a problem of CVXPY, for PEPit's heuristics that look for a worst case of few dimensions.

Among the worst cases within a tolerance of the optimum, they take one whose Gram matrix G has the least trace. The
heuristic "logdetN" instead minimises trace(W G) N times, where W is the inverse of the last G, regularised.
Everything here is in floating point, and none of it is checked.
"""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...kernel.forms import Form, Terms
from ...kernel.statement import Statement
from ...numbers.convert import to_float

NEGLIGIBLE = 1e-3  # as in PEPit, an eigenvalue below this share of the largest counts as zero


class Heuristic(NamedTuple):
    name: str
    regularisation: float
    tolerance: float


def numerical_rank(matrix: Any) -> tuple[int, float, Any]:
    """The number of eigenvalues that count, the largest of the others, and the matrix without those."""
    matrix = np.asarray(matrix, dtype=float)
    sizes, axes = np.linalg.eigh((matrix + matrix.T) / 2)
    counts = sizes >= max(NEGLIGIBLE * sizes[-1], -2 * sizes[0])
    return int(counts.sum()), float(sizes[~counts].max(initial=0)), (axes * (sizes * counts)) @ axes.T


def combined(terms: Terms, values: Any) -> Any:
    return sum(to_float(c) * values[key] for key, c in terms.items())


def coordinates(statement: Statement, free: Any) -> dict[int, Any]:
    """The values of all vectors, from those of the free ones."""
    values = dict(zip(statement.free, free))
    for index, definition in statement.definitions.items():
        values[index] = combined(definition, values) + np.zeros(free.shape[1:])
    return values


def gram_weights(form: Form, basis: Mapping[int, Any], size: int) -> Any:
    """The symmetric matrix that multiplies the Gram matrix of the free vectors."""
    products = (to_float(c) * np.outer(combined(u.terms, basis), combined(v.terms, basis)) for c, u, v in form.products)
    weights = sum(products, np.zeros((size, size)))
    return (weights + weights.T) / 2


class FloatProblem:
    def __init__(self, statement: Statement) -> None:
        import cvxpy
        from scipy import sparse

        size = len(statement.free)
        basis = coordinates(statement, np.eye(size))
        blocks = [(f.matrix(at), f.equality) for f in statement.families.values() for at in f.choices()]
        columns: dict[Any, int] = defaultdict(lambda: len(columns), {k: k for k in range(len(statement.scalars))})
        forms = [(-1, metric) for metric in statement.metrics]
        forms += [(k, form) for k, (matrix, _) in enumerate(blocks) for row in matrix for form in row]
        # A negative key is an auxiliary variable of its block.
        places = [{columns[key if key >= 0 else (k, key)]: c for key, c in form.scalars.items()} for k, form in forms]
        linear = sparse.dok_array((len(forms), len(columns) + 1))
        for row, weights in enumerate(places):
            linear[row, list(weights)] = [*map(to_float, weights.values())]
        quadratic = sparse.vstack([sparse.csr_array(gram_weights(f, basis, size).reshape(1, -1)) for _, f in forms])
        self.gram, self.scalars = cvxpy.Variable((size, size), PSD=True), cvxpy.Variable(len(columns) + 1)
        self.level = self.scalars[-1]
        rows = quadratic @ cvxpy.vec(self.gram, order="C") + linear.tocsr() @ self.scalars
        rows += np.array([to_float(form.constant) for _, form in forms])
        start = len(statement.metrics)
        self.constraints, single = [rows[:start] >= self.level], {False: list[int](), True: list[int]()}
        for matrix, is_equality in blocks:
            if (n := len(matrix)) == 1:
                single[is_equality].append(start)
            else:
                self.constraints.append(cvxpy.reshape(rows[start : start + n * n], (n, n), order="C") >> 0)
            start += n * n
        self.constraints += [rows[at] == 0 if equal else rows[at] >= 0 for equal, at in single.items() if at]

    def minimise(self, objective: Any, *others: Any) -> str:
        """Returns CVXPY's status."""
        import cvxpy

        problem = cvxpy.Problem(cvxpy.Minimize(objective), [*self.constraints, *others])
        try:
            with warnings.catch_warnings(action="ignore"):  # the status says the same
                problem.solve(solver=cvxpy.CLARABEL)
        except cvxpy.SolverError:
            return "solver_error"
        return str(problem.status)


def reduced(statement: Statement, heuristic: Heuristic, leaves: Any, vectors: Any, scalars: Any, value: float) -> Any:
    """The rows of the free vectors, the scalars and the value of another worst case.

    The rows of `leaves` give PEPit's free points, whose Gram matrix is meant, in the statement's.
    """
    import cvxpy

    problem, identity = FloatProblem(statement), np.eye(len(leaves))
    least = value - heuristic.tolerance
    for _ in range(1 if heuristic.name == "trace" else int(heuristic.name.removeprefix("logdet"))):
        gram = numerical_rank(leaves @ vectors @ vectors.T @ leaves.T)[2]
        weights = identity if heuristic.name == "trace" else np.linalg.inv(gram + heuristic.regularisation * identity)
        status = problem.minimise(cvxpy.trace(leaves.T @ weights @ leaves @ problem.gram), problem.level >= least)
        if not status.startswith("optimal"):
            warnings.warn(f"the dimension reduction ended early: Clarabel's status is {status}", stacklevel=1)
            break
        sizes, axes = np.linalg.eigh(problem.gram.value)
        vectors, scalars = axes * np.sqrt(sizes.clip(0)), problem.scalars.value[: len(scalars)]
        value = float(problem.level.value)
    return vectors, scalars, value
