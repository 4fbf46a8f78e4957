"""The solver's answer, in the shapes that PEPit gives it. All of it is floating point, and none of it is checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kernel.forms import Form, Terms
from ...kernel.statement import Statement
from ...model.algebra import Constraint, null_point
from ...model.build import Model
from ...model.function import Member
from ...numbers.convert import to_float
from ...sdp.answer import Floats
from ...sdp.program import METRIC

if TYPE_CHECKING:
    from .facade import PEP


def read_solution(problem: PEP) -> None:
    """Turn the worst case so that free point k has only its first k coordinates, and number the unknowns."""
    free = [point for point in problem.model.points if point.terms is None]
    vectors = np.array([point.solution for point in free], dtype=float).reshape(len(free), -1 if free else 0).T
    turned: Any = np.linalg.qr(np.pad(vectors, ((0, len(free)), (0, 0))), mode="r")
    for k, point in enumerate(free):
        point.solution, point.counter = turned[:, k], k
    for point in problem.model.points:
        if point.terms == {} and point is not null_point:
            point.solution = np.zeros(len(free))
    problem.objective.solution = problem.floats.value
    values = [*problem.model.values, problem.objective]
    for k, value in enumerate(values):
        vars(value)["counter"] = k
    problem.G_value, problem.F_value = turned.T @ turned, np.array([value.solution for value in values])


def _combined(terms: Terms, values: Mapping[Any, Any]) -> Any:
    return sum(to_float(c) * values[key] for key, c in terms.items())


def _coordinates(statement: Statement, free: Any) -> dict[int, Any]:
    values = dict(zip(statement.free, free))
    for index, definition in statement.definitions.items():
        values[index] = _combined(definition, values) + 0 * free[0]
    return values


def _weighted_forms(statement: Statement, floats: Floats) -> list[tuple[float, Form]]:
    return [
        (weight, form)
        for (rule, at), weights in floats.multipliers.items()
        if rule in statement.families
        for weight, form in zip(np.ravel(weights), (f for row in statement.families[rule].matrix(at) for f in row))
    ]


def _expanded(statement: Statement, groups: Sequence[Sequence[tuple[float, Form]]]) -> list[tuple[Any, Any]]:
    """Each weighted sum of forms as its matrix over the free vectors and its coefficients of the scalars."""
    size = len(statement.free)
    basis, found = _coordinates(statement, np.eye(size)), []
    for group in groups:
        gram, scalars = np.zeros((size, size)), np.zeros(len(statement.scalars))
        for weight, form in group:
            for c, u, v in form.products:
                gram += weight * to_float(c) * np.outer(_combined(u.terms, basis), _combined(v.terms, basis))
            for key, c in form.scalars.items():
                if key >= 0:
                    scalars[key] += weight * to_float(c)
        found.append(((gram + gram.T) / 2, scalars))
    return found


def metric_weights(statement: Statement, floats: Floats) -> list[float]:
    """The multiplier of each metric."""
    if len(statement.metrics) == 1:
        return [1.0]
    return [float(np.sum(floats.multipliers.get((METRIC, (k,)), 0))) for k in range(len(statement.metrics))]


def residual(statement: Statement, floats: Floats) -> Any:
    """The matrix of the sum of squares that is left when the weighted constraints are added to the metric."""
    forms = [*zip(metric_weights(statement, floats), statement.metrics), *_weighted_forms(statement, floats)]
    return -_expanded(statement, [forms])[0][0]


def share_duals(model: Model, floats: Floats, member: Member, constraints: Sequence[Constraint]) -> None:
    """Give each constraint the multiplier of the kernel's inequality that it is a multiple of.

    Two forms are multiples of each other when their values at three random assignments are.
    """
    statement, random = model.statement, np.random.default_rng(0)
    vectors = _coordinates(statement, random.normal(size=(len(statement.free), 2, 3)))
    scalars = dict(enumerate(random.normal(size=(len(model.values), 3))))
    known: dict[Any, Any] = {**vectors, **{point: vectors[k] for k, point in enumerate(model.points)}}
    numbers: dict[Any, Any] = {**scalars, **dict(zip(model.values, scalars.values()))}

    def vector(terms: Terms) -> Any:
        for point in terms.keys() - known.keys():
            known[point] = random.normal(size=(2, 3)) if point.terms is None else vector(point.terms)
        return _combined(terms, known) + np.zeros((2, 3))

    def values(form: Form) -> Any:
        products = sum(to_float(c) * (vector(u.terms) * vector(v.terms)).sum(0) for c, u, v in form.products)
        return np.zeros(3) + products + _combined(form.scalars, numbers) + to_float(form.constant)

    for constraint in constraints:
        constraint.dual = 0.0
    written = np.array([-values(constraint.expression.resolved()) for constraint in constraints])
    sizes = np.linalg.norm(written, axis=1) + 1e-300
    is_equality = np.array([constraint.equality for constraint in constraints])
    name = statement.functions[model.members.index(member)].name
    for (rule, at), weight in floats.multipliers.items():
        if rule.endswith(f" of {name}") and np.size(weight) == 1:
            cited = values(statement.families[rule].matrix(at)[0][0])
            size, directions = np.linalg.norm(cited) + 1e-300, written / sizes[:, None]
            signs = np.where(is_equality, np.sign(directions @ cited), 1)
            gaps = np.linalg.norm(signs[:, None] * directions - cited / size, axis=1)
            if gaps[k := int(gaps.argmin())] < 1e-8:
                constraints[k].dual += float(np.sum(weight) * signs[k] * size / sizes[k])
