"""The solver's answer, in the shapes that PEPit gives it. All of it is floating point, and none of it is checked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kernel.forms import Form, Terms
from ...kernel.statement import Rule
from ...model.algebra import Expression, Point, null_point
from ...numbers.convert import to_float
from ...sdp.arithmetic import DOUBLES
from ...sdp.program import METRIC
from ...sdp.sdp import coordinates
from .dimension import Heuristic, by_clarabel, free_vectors, reduced

if TYPE_CHECKING:
    from .facade import PEPitProblem

_NO_MULTIPLIER = "the Expensive classes have other matrix inequalities here, so PEPit's have no multipliers"


class _Partial:
    """Stands for an object of PEPit's or of CVXPY's, and has only some of its attributes."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"certify solves the problem itself, and problem.wrapper does not supply {name!r}")

    def __deepcopy__(self, memo: Any) -> Any:
        return self


class Wrapper(_Partial):
    """What one solve found. The worst case is worked out when a script first reads it."""

    solver_name = "certify"

    def __init__(self, problem: PEPitProblem, value: float | None, seconds: float, heuristic: Heuristic | None) -> None:
        self._problem, self._value, self._seconds, self._heuristic = problem, value, seconds, heuristic
        self._model, self._floats, self._members = problem.model, problem.floats, problem._members
        self._objective = problem.objective
        self._shared: dict[Any, Any] = {}
        if self._floats:
            self._leave_solutions(problem)
            self._leave_duals(problem)

    def _leave_solutions(self, problem: PEPitProblem) -> None:
        model = self._model
        self._free = [model.points[index] for index in model.statement.free]
        unknowns = [leaf for point in self._free for leaf in point.coordinates()]
        known = {item for items in problem._numbered.values() for item in items}
        for leaf in dict.fromkeys(leaf for leaf in unknowns if leaf not in known):
            problem._number(leaf)  # it was made before the problem
        self._leaves, self._numbers = list(problem._numbered[Point]), list(problem._numbered[Expression])
        self._stated = [leaf.coordinates(as_stated=True) for leaf in self._leaves]
        gradients = [triplet[1] for function in problem._functions for triplet in function.list_of_points]
        zeros = [point for point in (*model.points, *gradients) if point.terms == {} and point is not null_point]
        unused = [point for terms in self._stated for point in terms]
        unused += [key for number in self._numbers for key in number.resolved().scalars]
        # What nothing uses is zero, unless it is a part of another problem that was built meanwhile.
        problem._solved |= {*self._free, *model.values, *zeros, *(x for x in unused if x.solution is None)}
        for unknown in problem._solved:
            unknown.solution = partial(self._solution, unknown)

    def _solution(self, unknown: Point | Expression) -> Any:
        return self._worst_case.get(unknown, np.zeros(len(self._leaves)) if isinstance(unknown, Point) else 0.0)

    @staticmethod
    def _matrix(rows: Sequence[Terms], columns: Sequence[Point]) -> Any:
        matrix = [[to_float(row[point]) if point in row else 0.0 for point in columns] for row in rows]
        return np.array(matrix).reshape(len(rows), len(columns))

    @cached_property
    def _worst_case(self) -> dict[Any, Any]:
        statement, floats, leaves = self._model.statement, self._floats, self._matrix(self._stated, self._free)
        if self._heuristic and self._free:
            floats = reduced(statement, self._heuristic, leaves, floats)
        # As in PEPit, the worst case is turned so that free point k has only its first k coordinates.
        vectors = np.pad(free_vectors(statement, floats), ((0, 0), (0, len(leaves))))
        turned = vectors @ np.linalg.qr((leaves @ vectors).T)[0]
        numbers = dict(zip(self._model.values, map(float, floats.scalars)))
        return {**dict(zip(self._free, turned)), **numbers, self._objective: float(floats.value)}

    @cached_property
    def optimal_G(self) -> Any:
        if not self._floats:
            return None
        free = np.reshape([*map(self._solution, self._free)], (len(self._free), len(self._leaves)))
        vectors = self._matrix(self._stated, self._free) @ free
        return vectors @ vectors.T

    @cached_property
    def optimal_F(self) -> Any:
        if not self._floats:
            return None
        values = defaultdict(float, self._worst_case)
        return np.array([combined(number.resolved().scalars, values) for number in self._numbers], dtype=float)

    def get_primal_variables(self) -> tuple[Any, Any]:
        return self.optimal_G, self.optimal_F

    @cached_property
    def prob(self) -> Any:
        status, value = "optimal", self._value
        if value is None:  # as in PEPit, the reason is the opinion of a floating-point solver
            status = by_clarabel(self._model.statement)[0].partition("_")[0]
            value = {"infeasible": -math.inf, "unbounded": math.inf}.get(status)
            status = status if value else "solver_error"
        unreported = dict.fromkeys(("num_iters", "setup_time", "extra_stats"))  # CVXPY has None for these too
        statistics = _Partial(solve_time=self._seconds, solver_name=self.solver_name, **unreported)
        return _Partial(status=status, value=value, solver_stats=statistics)

    def _metric_weights(self) -> list[float]:
        count = len(self._model.statement.metrics)
        weights = [float(np.sum(self._floats.multipliers.get((METRIC, (k,)), 0))) for k in range(count)]
        return weights if count > 1 else [1.0]

    @cached_property
    def residual(self) -> Any:
        """The matrix of the sum of squares that is left when the weighted constraints are added to the metric."""
        if not self._floats:
            return None
        statement, size = self._model.statement, len(self._leaves)
        forms = list(zip(self._metric_weights(), statement.metrics))
        for (rule, at), weights in self._floats.multipliers.items():
            if rule in statement.families:
                forms += zip(np.ravel(weights), (form for row in statement.families[rule].matrix(at) for form in row))
        free = self._matrix([point.coordinates() for point in self._free], self._leaves)
        basis, total = coordinates(DOUBLES, statement, free), np.zeros((size, size))
        for weight, form in forms:
            for c, u, v in form.products:
                total -= weight * to_float(c) * np.outer(combined(u.terms, basis), combined(v.terms, basis))
        return (total + total.T) / 2

    @property
    def dual_values(self) -> list[Any]:
        sent = [*self._problem._list_of_constraints_sent_to_wrapper, *self._problem._list_of_psd_sent_to_wrapper]
        return [self.residual, *(condition.eval_dual() for condition in sent)] if self._floats else []

    def get_dual_variables(self) -> tuple[list[Any], Any]:
        return self.dual_values, self.residual

    def _leave_duals(self, problem: PEPitProblem) -> None:
        """The hypotheses have theirs. A condition that was left out has none, and the rest are the kernel's."""
        others = [
            *problem.list_of_constraints,
            *problem.list_of_psd,
            *map(problem._bound, problem.list_of_performance_metrics),
        ]
        others += [c for f in problem._functions for c in (*f.list_of_constraints, *f.list_of_psd)]
        others += [c for owner in (*problem._functions, *problem._partitions) for c in owner._listed()]
        for condition in others:
            if condition not in self._model.hypothesis_of:
                condition.dual = _zero(condition)
        for metric, weight in zip(problem.metrics, self._metric_weights()):
            problem._bound(metric).dual += weight
        stepped = [c for f in problem._functions for step in f._steps for c in step.conditions if c.activated]
        self._match([c for c in stepped if c not in self._model.hypothesis_of], lambda rule: rule.source == "step")
        for owner in self._members:
            self._share_duals(owner)

    def _share_duals(self, owner: Any) -> None:
        """Gives the constraints that a class has written out the multipliers of the kernel's, once."""
        if not (self._floats and owner in self._members) or self._shared.get(owner) is owner._written:
            return
        self._shared[owner] = owner._written
        written = [c for c in owner._written if c.activated and c not in self._model.hypothesis_of]
        names = []
        for member in (self._members[owner], self._members.get(getattr(owner, "T", None))):
            if member in self._model.members:
                names.append(self._model.statement.functions[self._model.members.index(member)].name)
        self._match(written, lambda rule: rule.source == "class" and rule.owner in names)
        if self._members[owner].kind.__name__.endswith("Expensive"):
            for condition in written:
                condition.dual = _NO_MULTIPLIER if hasattr(condition, "rows") else condition.dual

    def _match(self, conditions: list[Any], is_wanted: Callable[[Rule], bool]) -> None:
        """Each multiplier of a wanted rule of the kernel goes to a condition that is a multiple of its own.

        Two matrices of forms are multiples of each other when their values at three random assignments are.
        """
        if not conditions:
            return
        statement, probe = self._model.statement, _Probe(self._model)
        by_size: dict[int, list[Any]] = defaultdict(list)
        for condition in conditions:
            condition.dual = _zero(condition) if condition.dual is None else condition.dual
            rows = condition.rows if hasattr(condition, "rows") else [[-condition.expression]]
            used, direction, size = probe.direction([[entry.resolved() for entry in row] for row in rows])
            by_size[len(used)].append((direction, size, used, condition))
        directions = {count: np.array([item[0] for item in items]) for count, items in by_size.items()}
        for (rule, at), weight in self._floats.multipliers.items():
            if not is_wanted(rule):
                continue
            cited, direction, length = probe.direction(statement.families[rule].matrix(at))
            if not len(cited) or len(cited) not in by_size:
                continue
            cosines = directions[len(cited)] @ direction
            likeness = np.round(np.abs(cosines) if statement.families[rule].equality else cosines, 12)
            if likeness[best := likeness.argmax()] == 1:
                _, size, used, condition = by_size[len(cited)][best]
                share = np.atleast_2d(weight)[np.ix_(cited, cited)] * np.sign(cosines[best]) * length / size
                if hasattr(condition, "rows"):
                    condition.dual[np.ix_(used, used)] += share
                else:
                    condition.dual += share.item()


def combined(terms: Terms, values: Any) -> Any:
    return sum(to_float(c) * values[key] for key, c in terms.items())


def _zero(condition: Any) -> Any:
    return np.zeros(condition.shape) if hasattr(condition, "rows") else 0.0


class _Probe:
    """Three random assignments of the unknowns. The keys of a form are the model's objects, or their indices."""

    def __init__(self, model: Any) -> None:
        self.random = np.random.default_rng(0)
        free = self.random.normal(size=(len(model.statement.free), 6))
        vectors = coordinates(DOUBLES, model.statement, free).reshape(-1, 2, 3)
        self.vectors: dict[Any, Any] = dict([*enumerate(vectors), *zip(model.points, vectors)])
        self.numbers: dict[Any, Any] = defaultdict(lambda: self.random.normal(size=3))
        self.numbers |= {value: self.numbers[k] for k, value in enumerate(model.values)}

    def vector(self, terms: Terms) -> Any:
        for point in [point for point in terms if point not in self.vectors]:
            self.vectors[point] = self.random.normal(size=(2, 3)) if point.stated is None else self.vector(point.stated)
        return combined(terms, self.vectors) + np.zeros((2, 3))

    def values(self, form: Form) -> Any:
        products = (to_float(c) * (self.vector(u.terms) * self.vector(v.terms)).sum(0) for c, u, v in form.products)
        return sum(products, np.zeros(3)) + combined(form.scalars, self.numbers) + to_float(form.constant)

    def direction(self, matrix: list[list[Form]]) -> tuple[Any, Any, float]:
        """The rows of the symmetrised matrix that are not zero, and its values there: a unit vector and a length."""
        values = np.array([[self.values(form) for form in row] for row in matrix]).reshape(len(matrix), len(matrix), 3)
        values = values + values.transpose(1, 0, 2)
        sizes = np.abs(values).sum(axis=(1, 2))
        used = np.flatnonzero(sizes > 1e-12 * sizes.max(initial=0))
        length = float(np.linalg.norm(values))
        return used, values[np.ix_(used, used)].ravel() / (length or 1), length
