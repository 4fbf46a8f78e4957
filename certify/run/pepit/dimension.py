"""PEPit's heuristics that look for a worst case of few dimensions, and Clarabel's opinion of a problem.

Among the worst cases within a tolerance of the optimum, they take one whose Gram matrix G has the least trace. The
heuristic "logdetN" instead minimises trace(W G) N times, where W is the inverse of the last G, regularised.
Everything here is in floating point, and none of it is checked.
"""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...kernel.forms import Form, Hypothesis, Vec, constant, scalar, vector
from ...kernel.numbers import ONE
from ...kernel.statement import Statement
from ...numbers.convert import rational
from ...sdp.answer import Floats, floats_of
from ...sdp.arithmetic import DOUBLES
from ...sdp.program import every_key, program_of
from ...sdp.sdp import Sdp

ACCURACY = 1e-8  # Clarabel's default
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


def by_clarabel(statement: Statement) -> tuple[str, Floats | None]:
    """CVXPY's status, and the answer if there is one."""
    from ...sdp.external import CvxpyProblem

    problem = CvxpyProblem(Sdp(program_of(statement, every_key(statement)), {}, DOUBLES), "clarabel")
    answer = problem.solve(ACCURACY)
    return problem.problem.status or "solver_error", floats_of(statement, answer, answer) if answer else None


def free_vectors(statement: Statement, floats: Floats) -> Any:
    return np.array([floats.vectors[index] for index in statement.free], dtype=float, ndmin=2)[: len(statement.free)]


def reduced(statement: Statement, heuristic: Heuristic, leaves: Any, floats: Floats) -> Floats:
    """Another worst case. G is that of PEPit's free points, which the rows of `leaves` give in the statement's."""
    # Each round is a problem of its own, in which a new scalar lies below the metrics and close to the optimum.
    level, least = scalar(len(statement.scalars)), constant(rational(floats.value - heuristic.tolerance))
    near = [Hypothesis([[gap]]) for gap in (level - least, *(metric - level for metric in statement.metrics))]
    statement = replace(statement, scalars=[*statement.scalars, "level"], hypotheses=[*statement.hypotheses, *near])
    identity = np.eye(len(leaves))
    for _ in range(1 if heuristic.name == "trace" else int(heuristic.name.removeprefix("logdet"))):
        points = leaves @ free_vectors(statement, floats)
        gram = numerical_rank(points @ points.T)[2]
        weights = identity if heuristic.name == "trace" else np.linalg.inv(gram + heuristic.regularisation * identity)
        rows = (Vec(dict(zip(statement.free, map(rational, row)))) for row in leaves.T @ weights @ leaves)
        trace = Form(tuple((ONE, vector(index), row) for index, row in zip(statement.free, rows)))
        status, found = by_clarabel(replace(statement, metrics=[-trace]))
        if found is None:
            warnings.warn(f"the dimension reduction ended early: Clarabel's status is {status}", stacklevel=1)
            break
        floats = replace(found, value=found.scalars[-1])
    return floats
