"""Compares the SDP that the real PEPit builds for a script with the statement that certify builds. Neither solves."""

import warnings
from pathlib import Path

import numpy as np
import PEPit
from PEPit.tools.expressions_to_matrices import expression_to_matrices

from certify.model.algebra import Expression, Point
from certify.model.build import Model
from certify.numbers.convert import to_float
from certify.run.runner import run

TOLERANCE = 1e-9


def built(path):
    """The script's problem and its model. The script ends before `problem.solve()`."""
    solved = Path(path).with_name("solved.py")
    solved.write_text(Path(path).read_text() + "\nproblem.solve()\n")
    found = []
    run(str(solved), {}, lambda problem: found.append((problem, Model(problem))) or 0.5)
    return found[-1]


def pepits(path):
    """Each metric and constraint as (kind, matrix of (Gram weights, weights of values, constant)), all >= 0 or = 0."""
    variables = {"__name__": "__main__"}
    with warnings.catch_warnings(action="ignore"):
        exec(compile(Path(path).read_text(), path, "exec"), variables)
    problem = variables["problem"]
    if problem.objective is None:
        problem._prepare_constraints(verbose=0)
    blocks = []
    for c in problem._list_of_prepared_constraints:
        if c.activated and problem.objective in c.expression.decomposition_dict:
            blocks.append(("metric", [[expression_to_matrices(problem.objective - c.expression)]]))
        elif c.activated:
            blocks.append((c.equality_or_inequality, [[expression_to_matrices(-c.expression)]]))
    for c in problem._list_of_prepared_psd:
        if c.activated:
            blocks.append(("inequality", [[*map(expression_to_matrices, row)] for row in c.matrix_of_expressions]))
    return blocks, PEPit.Point.counter, PEPit.Expression.counter


def _weights(rows, columns):
    matrix = [[to_float(row[key]) if key in row else 0 for key in columns] for row in rows]
    return np.array(matrix, dtype=float).reshape(len(rows), len(columns))


def _normalised(blocks):
    """Up to the documented differences: a matrix's asymmetry makes equalities, and what is zero says nothing."""
    found = []
    for kind, matrix in blocks:
        if not len(matrix):
            continue
        matrix = np.array(matrix)
        scale = max(1, np.abs(matrix).max())
        parts = [("equality", (matrix[i, j] - matrix[j, i])[None]) for i in range(len(matrix)) for j in range(i)]
        matrix = matrix + matrix.transpose(1, 0, 2)
        used = np.flatnonzero(np.abs(matrix).max(axis=(1, 2)) > TOLERANCE * scale)
        for part_kind, part in [*parts, (kind, matrix[np.ix_(used, used)])]:
            if part.size and np.abs(part).max() > TOLERANCE * scale:
                found.append((part_kind, part.ravel() / (1 if part_kind == "metric" else np.abs(part).max())))
    return found


def _missing(these, those):
    def is_among(kind, row):
        others = np.array([other for its, other in those if (its, len(other)) == (kind, len(row))]).reshape(
            -1, len(row)
        )
        signs = (1, -1) if kind == "equality" else (1,)
        return any((np.abs(others - sign * row).max(axis=1) < TOLERANCE * np.abs(row).max()).any() for sign in signs)

    return [kind for kind, row in these if not is_among(kind, row)]


def differences(path):
    """The kinds of the rows that only PEPit has, and of those that only the statement has."""
    (problem, model), (theirs, point_count, value_count) = built(path), pepits(path)
    statement, points, values = model.statement, problem._numbered[Point], problem._numbered[Expression]
    assert (len(points), len(values)) == (point_count, value_count)
    # PEPit's unknowns in terms of the statement's, which come first, and of those that nothing uses.
    stated, tied = [p.coordinates(as_stated=True) for p in points], [v.resolved().scalars for v in values]
    free = list(dict.fromkeys([*(model.points[k] for k in statement.free), *(p for row in stated for p in row)]))
    numbers = list(dict.fromkeys([*model.values, *(v for row in tied for v in row)]))
    to_free, to_numbers = _weights(stated, free), _weights(tied, numbers)
    # The change of unknowns loses none, but for a point that is stated to be another.
    assert np.linalg.matrix_rank(to_free) == len(points) - len(problem._equated) if points else True
    assert np.linalg.matrix_rank(to_numbers) == len(values)

    def from_pepit(gram, scalars, constant):
        return np.concatenate([(to_free.T @ gram @ to_free).ravel(), scalars @ to_numbers, [constant]])

    basis = {k: _weights([row], statement.free)[0] for k, row in statement.basis().items()}

    def vector(u):
        total = sum((to_float(c) * basis[k] for k, c in u.terms.items()), np.zeros(len(statement.free)))
        return np.pad(total, (0, len(free) - len(total)))

    def from_form(form):
        gram = sum(
            (to_float(c) * np.outer(vector(u), vector(v)) for c, u, v in form.products), np.zeros((len(free),) * 2)
        )
        scalars = _weights([form.scalars], range(len(numbers)))[0]
        return np.concatenate([(gram + gram.T).ravel() / 2, scalars, [to_float(form.constant)]])

    ours = [("metric", [[from_form(metric)]]) for metric in statement.metrics]
    for family in statement.families.values():
        kind = "equality" if family.equality else "inequality"
        ours += [(kind, [[*map(from_form, row)] for row in family.matrix(at)]) for at in family.choices()]
    theirs = [(kind, [[from_pepit(*entry) for entry in row] for row in matrix]) for kind, matrix in theirs]
    # Of a matrix that is not written symmetrically, a hypothesis takes the lower triangle and a class the mean.
    matrices = [c for c in problem._list_of_prepared_psd if c.activated]
    for k, condition in enumerate(matrices, len(theirs) - len(matrices)):
        if condition in model.hypothesis_of:
            rows, places = theirs[k][1], range(len(theirs[k][1]))
            theirs[k] = "inequality", [[rows[max(i, j)][min(i, j)] for j in places] for i in places]
            theirs += [("equality", [[rows[i][j] - rows[j][i]]]) for i in places for j in range(i)]
    ours, theirs = _normalised(ours), _normalised(theirs)
    return _missing(theirs, ours), _missing(ours, theirs)
