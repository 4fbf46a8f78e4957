"""PEPit's `PEP` and the rest of its core, on top of the model."""

from __future__ import annotations

import inspect
import re
import time
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from ...kernel.errors import InputError
from ...kernel.numbers import ONE
from ...model import problem as model
from ...model.algebra import Assumption, Constraint, Expression, Point, PSDMatrix, null_expression, null_point
from ...model.function import Member, checked
from ..loader import session
from .function import PEPitFunction
from .partition import PEPitPartition
from .translate import complete, translate
from .written import OfLatest, adding_to, latest_problem, make_latest

# The parts of PEPit's `solve` that ours does not go through.
_NOT_CALLED = ("_solve_with_wrapper", "check_feasibility", "_eval_points_and_function_values", "_reset_classes")


class _Prepared:
    """One of the two lists in which PEPit gathers all constraints. What a script takes out or puts in counts."""

    def __init__(self, gather: Callable[[PEPitProblem], list[Any]]) -> None:
        self.gather = gather

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, problem: PEPitProblem, owner: Any = None) -> list[Any]:
        offered, listed = problem._prepared.get(self.name, ([], []))
        gathered = [] if problem.objective is None else self.gather(problem)
        if gathered != offered:
            known, left_out = set(offered), set(offered) - set(listed)
            listed[:] = [c for c in gathered if c not in left_out] + [c for c in listed if c not in known]
        problem._prepared[self.name] = gathered, listed
        return listed

    def __set__(self, problem: PEPitProblem, conditions: list[Any]) -> None:
        self.__get__(problem)
        problem._prepared[self.name] = problem._prepared[self.name][0], conditions


class PEPitProblem(model.PEP):
    counter = 0

    def __init__(self) -> None:
        super().__init__()
        self.list_of_functions: list[PEPitFunction] = []
        self.list_of_points: list[Point] = []
        self.list_of_constraints: list[Constraint] = []
        self.list_of_psd: list[PSDMatrix] = []
        self.list_of_performance_metrics: list[Expression] = []
        self.wrapper_name: str | None = None
        self.wrapper: Any = None
        self.objective: Any = None  # until the problem is prepared
        self._functions: list[PEPitFunction] = []  # with sums, and those that were not declared through this problem
        self._partitions: list[Any] = []
        self._numbered: dict[type, list[Any]] = {Point: [], Expression: [], Constraint: [], PSDMatrix: []}
        self._members: dict[Any, Member] = {}
        self._bounds: dict[Expression, tuple[Constraint, Expression]] = {}
        self._prepared: dict[str, tuple[list[Any], list[Any]]] = {}
        self._ties: dict[Expression, tuple[Expression, Constraint]] = {}
        self._equated: list[Point] = []
        self._solved: set[Point | Expression] = set()
        self._session = weakref.ref(session())
        session().array_work = 0
        make_latest(self)

    def _number(self, item: Any) -> None:
        others = next(items for kind, items in self._numbered.items() if isinstance(item, kind))
        item._counter = len(others)
        others.append(item)
        if isinstance(item, Constraint):
            item.name = f"Constraint {item.counter}"

    def _equate(self, free: Point, same: Point) -> None:
        """States a free point as another one, until the problem is next read."""
        if free is not same:
            free.stated = {same: ONE}
            self._equated.append(free)

    def declare_function(self, function_class: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        from ..exact.runtime import see

        function_class = see(function_class)
        if not (isinstance(function_class, type) and issubclass(function_class, PEPitFunction)):
            raise InputError("declare_function takes a class from PEPit.functions or PEPit.operators, or a subclass")
        make_latest(self)
        self.list_of_functions.append(function_class(is_leaf=True, decomposition_dict=None, **kwargs))
        return self.list_of_functions[-1]

    @staticmethod
    def declare_block_partition(d: int) -> Any:
        return session().load("PEPit.block_partition").BlockPartition(d)

    def set_initial_point(self, name: str | None = None) -> Point:
        make_latest(self)
        self.list_of_points.append(super().set_initial_point(name))
        return self.list_of_points[-1]

    def set_initial_condition(self, condition: Constraint, name: str | None = None) -> None:
        self.add_constraint(checked(condition).named(name or "Initial condition"))

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        self.list_of_constraints.append(checked(constraint).named(name))

    def add_psd_matrix(self, matrix_of_expressions: Any, name: str | None = None) -> PSDMatrix:
        self.list_of_psd.append(super().add_psd_matrix(matrix_of_expressions, name))
        return self.list_of_psd[-1]

    def set_performance_metric(self, expression: Expression, name: str | None = None) -> None:
        super().set_performance_metric(expression, name)
        self.list_of_performance_metrics.append(expression)

    def _prepare_constraints(self, verbose: int = 1) -> None:
        """Starts afresh: each class will write its constraints again."""
        for owner in (*self._functions, *self._partitions):
            owner._forget()
        for function in self._functions:
            if function._class_lists[0]:
                warnings.warn("as in PEPit, preparing a problem empties list_of_class_constraints", stacklevel=1)
            function._class_lists[0] = []
        self._bounds, self._prepared = {}, {}
        with adding_to(self):
            complete(self._functions)
            self.objective = self._level = Expression()

    def prepare(self) -> None:
        if self.objective is None:
            self._prepare_constraints(verbose=0)
        while self._equated:
            self._equated.pop().stated = None
        with adding_to(self):
            complete(self._functions)
        bounds, left_out = [*map(self._bound, self.list_of_performance_metrics)], self._left_out()
        self.metrics = [
            m for m, c in zip(self.list_of_performance_metrics, bounds) if c.activated and c not in left_out
        ]
        self._members, self.conditions = translate(self)
        self.members = list(self._members.values())
        self._refuse_what_would_be_lost()
        super().prepare()

    def _refuse_what_would_be_lost(self) -> None:
        for name in _NOT_CALLED:
            if hasattr(self, name):
                raise InputError(f"certify solves the problem itself, so PEP.{name} cannot be replaced")
        for owner in (*self._functions, *self._partitions):
            name = "list_of_functions" if isinstance(owner, PEPitFunction) else "list_of_partitions"
            if not isinstance(inspect.getattr_static(type(owner), name), OfLatest):
                raise InputError(f"{name} of PEPit's classes can be edited in place, but not replaced")
        expressions = [*self.metrics, *(entry for condition in self.conditions for entry in condition.entries())]
        is_used = self.objective is not self._level or any(self._level in e.form.scalars for e in expressions)
        if is_used or any(bound.equality or bound.expression is not gap for bound, gap in self._bounds.values()):
            raise InputError("problem.objective and its constraints cannot be edited: use set_performance_metric")

    def _left_out(self) -> set[Assumption]:
        return {c for offered, listed in self._prepared.values() for c in set(offered) - set(listed)}

    def _as_prepared(self, conditions: list[Assumption]) -> list[Assumption]:
        """Those of the conditions that count, and those that the script has added to the prepared lists."""
        for offered, listed in self._prepared.values():
            known = set(offered)
            conditions += [c for c in listed if c not in known]
        left_out = self._left_out()
        conditions = [c if isinstance(c, PSDMatrix) else checked(c) for c in conditions]
        return [c for c in conditions if c.activated and c not in left_out]

    def _bound(self, metric: Expression) -> Constraint:
        """PEPit lists each metric as a constraint on the objective."""
        if metric not in self._bounds:
            bound = (self._level <= metric).named(f"Performance metric {len(self._bounds) + 1}")
            self._bounds[metric] = bound, bound.expression
        return self._bounds[metric][0]

    @_Prepared
    def _list_of_prepared_constraints(self) -> list[Constraint]:
        found = [*map(self._bound, self.list_of_performance_metrics), *self.list_of_constraints]
        found += [c for function in self._functions for c in function.list_of_class_constraints]
        return found + [c for owner in (*self._functions, *self._partitions) for c in owner.list_of_constraints]

    @_Prepared
    def _list_of_prepared_psd(self) -> list[PSDMatrix]:
        found = [*self.list_of_psd, *(c for function in self._functions for c in function.list_of_class_psd)]
        return found + [c for function in self._functions for c in function.list_of_psd]

    @property
    def _list_of_constraints_sent_to_wrapper(self) -> list[Constraint]:
        return [condition for condition in self._list_of_prepared_constraints if condition.activated]

    @property
    def _list_of_psd_sent_to_wrapper(self) -> list[PSDMatrix]:
        return [condition for condition in self._list_of_prepared_psd if condition.activated]

    G_value = property(lambda self: self.wrapper and self.wrapper.optimal_G)
    F_value = property(lambda self: self.wrapper and self.wrapper.optimal_F)
    residual = property(lambda self: self.wrapper and self.wrapper.residual)

    @staticmethod
    def get_nb_eigenvalues_and_corrected_matrix(M: Any) -> tuple[int, float, Any]:
        from .dimension import numerical_rank

        return numerical_rank(M)

    def solve(
        self,
        wrapper: str = "cvxpy",
        return_primal_or_dual: str = "dual",
        safe_mode: bool = True,
        verbose: int = 1,
        dimension_reduction_heuristic: str | None = None,
        eig_regularization: float = 1e-3,
        tol_dimension_reduction: float = 1e-4,
        **solver_options: Any,
    ) -> float | None:
        """The run decides which solver is used, and how."""
        from .dimension import Heuristic
        from .readout import Wrapper

        if return_primal_or_dual not in ("primal", "dual"):
            raise InputError(f"return_primal_or_dual must be 'primal' or 'dual', not {return_primal_or_dual!r}")
        if (name := dimension_reduction_heuristic) and not re.fullmatch(r"trace|logdet\d+", name):
            raise InputError(f"dimension_reduction_heuristic must be 'trace', or 'logdet' and a count, not {name!r}")
        if type(self).prepare is not PEPitProblem.prepare:
            raise InputError("certify's PEP has a method `prepare` of its own: give yours another name")
        heuristic = Heuristic(name, float(eig_regularization), float(tol_dimension_reduction)) if name else None
        self.wrapper_name, self.wrapper, start = wrapper.lower(), None, time.perf_counter()
        value = super().solve()
        if value is not None and not isinstance(value, float):
            value = value.pepit_tau
        self.wrapper = Wrapper(self, value, time.perf_counter() - start, heuristic)
        return self.objective.eval() if self.floats and return_primal_or_dual == "primal" else value  # type: ignore[no-any-return]


def census(owner: Any, name: str) -> Any:
    """`owner.name`, where PEPit's classes count and list the objects of the latest problem."""
    problem = latest_problem()
    if issubclass(owner, (PEPitFunction, PEPitPartition)) and name == "counter":
        listed = owner.list_of_functions if issubclass(owner, PEPitFunction) else owner.list_of_partitions
        return sum(item.counter is not None for item in listed)
    if owner not in (Point, Expression, Constraint, PSDMatrix):
        return getattr(owner, name)
    items = problem._numbered[owner] if problem else []
    return len(items) if name == "counter" else list(items)


def _point(is_leaf: Any = True, decomposition_dict: Any = None, name: str | None = None, **others: Any) -> Point:
    if is_leaf:
        return Point(is_leaf if isinstance(is_leaf, str) else name, **others)
    return sum((point * c for point, c in decomposition_dict.items()), Point(terms={})).named(name)  # type: ignore[no-any-return]


def _expression(is_leaf: Any = True, decomposition_dict: Any = None, name: str | None = None) -> Expression:
    if is_leaf:
        return Expression(is_leaf if isinstance(is_leaf, str) else name)
    terms = ((key[0] * key[1] if isinstance(key, tuple) else key) * c for key, c in decomposition_dict.items())
    return sum(terms, null_expression + 0).named(name)  # type: ignore[no-any-return]


def _constraint(expression: Expression, equality_or_inequality: Any = False, equality: bool = False) -> Constraint:
    constraint = Constraint(expression, equality or equality_or_inequality is True)
    if isinstance(equality_or_inequality, str):
        constraint.equality_or_inequality = equality_or_inequality
    return constraint


def interpolator(func: PEPitFunction, *others: Any, **parameters: Any) -> Any:
    """PEPit's own, which works in floating point on the solved samples."""
    from importlib import import_module

    from ..exact.lending import in_floats

    result = in_floats(import_module("PEPit.interpolators").SmoothStronglyConvexInterpolator)(
        func, *others, **parameters
    )
    result.d = len(func.list_of_points[0][0].eval())
    return result


# The model's classes take other arguments than PEPit's of the same name.
CONSTRUCTORS: dict[type, Callable[..., Any]] = {Point: _point, Expression: _expression, Constraint: _constraint}


def core() -> dict[str, Any]:
    """The names in PEPit's core modules, for one run. What its script patches in these classes stays in that run."""
    ours = {"PEP": PEPitProblem, "Function": PEPitFunction, "BlockPartition": PEPitPartition}
    own: Any = {name: type(name, (cls,), {"__module__": __name__}) for name, cls in ours.items()}
    own["Function"]._base = own["Function"]
    shared = {cls.__name__: cls for cls in (Point, Expression, Constraint, PSDMatrix)}
    return {**own, **shared, "null_point": null_point, "null_expression": null_expression}
