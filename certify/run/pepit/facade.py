"""PEPit's `PEP` and the rest of its core, on top of the model."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ...kernel import operators
from ...kernel.errors import InputError
from ...kernel.forms import add_into
from ...model import problem as model
from ...model import steps
from ...model.algebra import Condition, Constraint, Expression, Point, PSDMatrix, null_expression, null_point
from ...model.build import Model
from ...model.function import checked
from ...numbers.convert import exact
from ..loader import session
from .function import BlockPartition, Function


class PEP(model.PEP):
    def __init__(self) -> None:
        super().__init__()
        self.functions: list[Function] = []  # with sums, and those that were not declared through this problem
        self.partitions: list[BlockPartition] = []
        self.list_of_functions: list[Function] = []
        self.list_of_points: list[Point] = []
        self.list_of_constraints: list[Constraint] = []
        self.list_of_psd: list[PSDMatrix] = []
        self.list_of_performance_metrics: list[Expression] = []
        self._bounds: dict[Expression, Constraint] = {}
        self.is_prepared = False
        self.wrapper_name: str | None = None
        self.wrapper: Any = None
        self.objective = Expression()
        self.G_value: Any = None
        self.F_value: Any = None
        session().problem, session().array_work = self, 0

    def adopt(self, function: Function) -> int | None:
        self.functions.append(function)
        return sum(f.get_is_leaf() for f in self.functions) - 1 if function.get_is_leaf() else None

    def declare_function(self, function_class: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        from ..exact.runtime import see

        function_class, session().problem = see(function_class), self
        if not (isinstance(function_class, type) and issubclass(function_class, Function)):
            raise InputError("declare_function takes a class from PEPit.functions or PEPit.operators, or a subclass")
        self.list_of_functions.append(function_class(is_leaf=True, decomposition_dict=None, **kwargs))
        return self.list_of_functions[-1]

    @staticmethod
    def declare_block_partition(d: int) -> BlockPartition:
        return BlockPartition(d)

    def set_initial_point(self, name: str | None = None) -> Point:
        self.list_of_points.append(super().set_initial_point(name))
        return self.list_of_points[-1]

    def set_initial_condition(self, condition: Constraint, name: str | None = None) -> None:
        self.add_constraint(condition, name or "Initial condition")

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        name = name or checked(constraint).name or f"Constraint {len(self.list_of_constraints)}"
        self.list_of_constraints.append(checked(constraint).named(name))

    def add_psd_matrix(self, matrix_of_expressions: Any, name: str | None = None) -> PSDMatrix:
        self.list_of_psd.append(super().add_psd_matrix(matrix_of_expressions, name))
        return self.list_of_psd[-1]

    def set_performance_metric(self, expression: Expression, name: str | None = None) -> None:
        super().set_performance_metric(expression, name)
        self.list_of_performance_metrics.append(expression)

    def prepare(self) -> None:
        super().prepare()
        self.metrics = [metric for metric in self.list_of_performance_metrics if self._bound(metric).activated]
        self.conditions = [*map(checked, self.list_of_constraints), *self.list_of_psd]
        for function in self.functions:
            self.conditions += function.list_of_psd
            self.conditions += function.hypotheses() if function.get_is_leaf() else function.conditions
        for function in self.functions:
            if function.kind is operators.LinearOperator:
                function.T.kind, vars(function.T)["of"] = operators.Transpose, function
        used = [f for f in self.functions if f.get_is_leaf() and f.kind is not operators.Transpose]
        self.members = [*self.partitions, *used]
        self.is_prepared = True

    def _prepare_constraints(self, verbose: int = 1) -> None:
        self.prepare()

    @property
    def _list_of_prepared_constraints(self) -> list[Condition]:
        owned = [c for f in self.functions for c in (*f.list_of_class_constraints, *f.conditions)]
        return [*map(self._bound, self.list_of_performance_metrics), *self.list_of_constraints, *owned]

    @property
    def _list_of_constraints_sent_to_wrapper(self) -> list[Condition]:
        return [condition for condition in self._list_of_prepared_constraints if condition.activated]

    @property
    def _list_of_prepared_psd(self) -> list[PSDMatrix]:
        return [*self.list_of_psd, *(c for f in self.functions for c in (*f.list_of_class_psd, *f.list_of_psd))]

    def _bound(self, metric: Expression) -> Constraint:
        """PEPit lists each metric as a constraint on the objective."""
        if metric not in self._bounds:
            self._bounds[metric] = (self.objective <= metric).named(f"Performance metric {len(self._bounds) + 1}")
        return self._bounds[metric]

    @property
    def residual(self) -> Any:
        from .readout import residual

        return residual(self.model.statement, self.floats) if self.floats else None

    def solve(self, wrapper: str = "cvxpy", *others: Any, **options: Any) -> float | None:
        """The run decides how to solve, so PEPit's options change nothing."""
        from .readout import metric_weights, read_solution

        self.wrapper_name, self.wrapper = wrapper, SimpleNamespace(solver_name="certify")
        value = super().solve()
        if value is not None and not isinstance(value, float):
            value = value.pepit_tau
        for condition in self.conditions:
            if not condition.activated:
                condition.dual = 0.0
        if self.floats:
            read_solution(self)
            for metric, weight in zip(self.metrics, metric_weights(self.model.statement, self.floats)):
                self._bound(metric).dual = weight
            for function in self.functions:
                function.share_duals()
        return value  # type: ignore[no-any-return]


def census(owner: Any, name: str) -> Any:
    """`owner.name`, where PEPit's classes count and list the unknowns of the latest problem."""
    if (owner is not Point and owner is not Expression) or session().problem is None:
        return getattr(owner, name)
    problem = session().problem
    built = problem.model or Model(problem)
    leaves = [p for p in built.points if p.terms is None] if owner is Point else [*built.values, problem.objective]
    return len(leaves) if name == "counter" else leaves


def _point(is_leaf: Any = True, decomposition_dict: Any = None, name: str | None = None, **others: Any) -> Point:
    if is_leaf:
        return Point(is_leaf if isinstance(is_leaf, str) else name, **others)
    return Point(name, terms=add_into({}, {point: exact(c) for point, c in decomposition_dict.items()}))


def _expression(is_leaf: Any = True, decomposition_dict: Any = None, name: str | None = None) -> Expression:
    if is_leaf:
        return Expression(is_leaf if isinstance(is_leaf, str) else name)
    terms = ((key[0] * key[1] if isinstance(key, tuple) else key) * c for key, c in decomposition_dict.items())
    return sum(terms, null_expression + 0).named(name)  # type: ignore[no-any-return]


def _constraint(expression: Expression, equality_or_inequality: Any = False, equality: bool = False) -> Constraint:
    return Constraint(expression, equality or equality_or_inequality in ("equality", True))


def _interpolator(func: Function, **parameters: Any) -> Any:
    """PEPit's own, which works in floating point on the solved samples."""
    from importlib import import_module

    from ..exact.arrays import in_floats

    interpolator = import_module("PEPit.interpolators").SmoothStronglyConvexInterpolator
    result = in_floats(interpolator)(func, **parameters)
    result.d = len(func.list_of_points[0][0].eval())
    return result


# The model's classes take other arguments than PEPit's of the same name.
CONSTRUCTORS: dict[type, Callable[..., Any]] = {Point: _point, Expression: _expression, Constraint: _constraint}
_CORE = {
    "PEP": PEP,
    "Point": Point,
    "null_point": null_point,
    "Expression": Expression,
    "null_expression": null_expression,
    "Constraint": Constraint,
    "Function": Function,
    "PSDMatrix": PSDMatrix,
    "BlockPartition": BlockPartition,
}
_STEPS = {name: step for name, step in vars(steps).items() if name.endswith("_step")}
# What stands in for each of PEPit's modules.
REPLACED: dict[str, dict[str, Any]] = {
    **{
        f"PEPit.{name}": _CORE
        for name in ("pep", "point", "expression", "constraint", "function", "psd_matrix", "block_partition")
    },
    **{f"PEPit.primitive_steps.{name}": {name: step} for name, step in _STEPS.items()},
    "PEPit.primitive_steps": _STEPS,
    "PEPit.interpolators": {"SmoothStronglyConvexInterpolator": _interpolator},
}
