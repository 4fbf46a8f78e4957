"""PEPit's `Function`. PEPit's own classes, and the user's, are loaded as its subclasses.

Its lists are all that it knows, so a script may edit them. `translate` reads them when the problem is solved.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...kernel.errors import InputError
from ...kernel.forms import add_into
from ...kernel.numbers import ONE, Number, inverse
from ...model.algebra import Constraint, Expression, Point, PSDMatrix, null_expression, null_point
from ...model.function import Call, Move, check_room, checked, checked_point
from ...numbers.convert import exact
from ...numbers.floats import Exact
from .steps import Taken
from .written import OfLatest, Owner, adding_to

Triplet = tuple[Point, Point, Expression]
Terms = list[tuple["PEPitFunction", Any]]


class PEPitFunction(Owner):
    counter: int | None = 0  # PEPit's LinearOperator adjusts this count; only those of instances are read
    list_of_functions = OfLatest("_functions")
    _base: type[PEPitFunction]  # each run has a subclass of its own, which its script may patch

    def __init__(
        self,
        is_leaf: bool = True,
        decomposition_dict: dict[Any, Any] | None = None,
        reuse_gradient: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.name, self.reuse_gradient, self._is_leaf = name, reuse_gradient, is_leaf
        self.decomposition_dict: dict[Any, Any] = {self: 1} if is_leaf else decomposition_dict or {}
        self.list_of_points: list[Triplet] = []
        self.list_of_stationary_points: list[Triplet] = []
        self.list_of_constraints: list[Constraint] = []
        self.list_of_psd: list[PSDMatrix] = []
        self._class_lists: list[list[Any]] = [[], []]
        self._tables: dict[str, Any] = {}
        self._steps: list[Taken] = []
        others = self._problem._functions if self._problem else []
        self.counter = sum(f.counter is not None for f in others) if is_leaf else None
        others.append(self)

    def get_is_leaf(self) -> bool:
        return self._is_leaf

    def _terms(self) -> dict[Any, Number]:
        return add_into({}, {term: exact(weight) for term, weight in self.decomposition_dict.items()})

    def _sum(self, terms: dict[Any, Number], other: PEPitFunction) -> PEPitFunction:
        weights = {term: Exact(weight) for term, weight in terms.items()}
        with adding_to(self._problem):
            return self._base(False, weights, self.reuse_gradient and other.reuse_gradient)

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        self.list_of_constraints.append(checked(constraint).named(name))

    def add_psd_matrix(self, matrix_of_expressions: Sequence[Sequence[Any]], name: str | None = None) -> None:
        self.list_of_psd.append(PSDMatrix(matrix_of_expressions, name))

    def _is_already_evaluated_on_point(self, point: Point) -> tuple[Point, Expression] | None:
        checked_point(point)
        return next((triplet[1:] for triplet in self.list_of_points if triplet[0].coincides(point)), None)

    def _separate_leaf_functions_regarding_their_need_on_point(self, point: Point) -> tuple[Terms, Terms, Terms]:
        """The terms that have their answer at the point, those that have its value only, and those that have none."""
        groups: tuple[Terms, Terms, Terms] = [], [], []
        for term, weight in self._terms().items():
            is_known = term._is_already_evaluated_on_point(point)
            groups[2 if not is_known else 0 if term.reuse_gradient else 1].append((term, Exact(weight)))
        if not any(groups):
            raise InputError("the terms of this sum of functions cancel")
        return groups

    def oracle(self, point: Point) -> tuple[Point, Expression]:
        known = self._is_already_evaluated_on_point(point)
        if known and self.reuse_gradient:
            return known
        if self._is_leaf:
            self.add_point(triplet := (point, Point(), known[1] if known else Expression()))
            return triplet[1:]
        ready, valued, unasked = self._separate_leaf_functions_regarding_their_need_on_point(point)
        if known or unasked:
            value = known[1] if known else Expression()
        else:
            value = sum((term.value(point) * weight for term, weight in ready + valued), null_expression)
        waiting = valued + unasked
        gradient = Point() if waiting else sum((term.gradient(point) * weight for term, weight in ready), null_point)
        self.add_point((point, gradient, value))
        if waiting and (samples := waiting[-1][0].list_of_points):
            _exchange(gradient, samples[-1][1])
        return gradient, value

    def add_point(self, triplet: Triplet) -> None:
        point, gradient, value = triplet
        if not isinstance(value, Expression):
            raise InputError(f"a sample's value is an expression, not {type(value).__name__}")
        check_room(self.list_of_points)
        self.list_of_points.append(triplet)
        if checked_point(gradient).coincides(null_point):
            self.list_of_stationary_points.append(triplet)
        if self._is_leaf:
            value.is_value = True
        else:
            self._share_out(point, gradient, value)

    def _share_out(self, point: Point, gradient: Point, value: Expression) -> None:
        """Asks all terms of a sum but one, and gives that one what is left of the sample."""
        ready, valued, unasked = self._separate_leaf_functions_regarding_their_need_on_point(point)
        *others, (last, weight) = ready + valued + unasked
        their_value = null_expression
        for term, share in others:
            its_gradient, its_value = term.oracle(point)
            gradient, their_value = gradient - its_gradient * share, their_value + its_value * share
        gradient, rest = gradient / weight, (value - their_value) / weight
        if not (valued or unasked):
            its_gradient, its_value = last._is_already_evaluated_on_point(point) or last.oracle(point)
            if gradient.coincides(its_gradient) and not (rest - its_value).decomposition_dict:
                return
        is_new = value.is_free and not value.is_value and value.meaning is None
        if (
            is_new
            and (theirs := their_value.resolved())
            and not (theirs.products or theirs.constant or value in theirs.scalars)
        ):
            # The statement has a free number for the value of each term, and none for that of their sum.
            value.meaning = their_value + Expression(is_counted=False) * weight
        last.add_point((point, gradient, rest))

    def gradient(self, point: Point, name: str | None = None) -> Point:
        return self.subgradient(point, name=name)

    def subgradient(self, point: Point, name: str | None = None) -> Point:
        return self.oracle(point)[0].named(name)  # type: ignore[no-any-return]

    def value(self, point: Point, name: str | None = None) -> Expression:
        known = self._is_already_evaluated_on_point(point) or self.oracle(point)
        return known[1].named(name)  # type: ignore[no-any-return]

    def stationary_point(self, return_gradient_and_function_value: bool = False, name: str | None = None) -> Any:
        ((_, _, call),) = self._record(Move("stationary", self._place(Point(name), Point(terms={}))))
        return (*call.points, call.value) if return_gradient_and_function_value else call.points[0]

    def _place(self, point: Point, gradient: Point) -> list[Any]:
        self.add_point((point, gradient, value := Expression()))
        return [(ONE, self, Call((point, gradient), value))]

    def _record(self, move: Move) -> list[Any]:
        self._steps.append(Taken(move, {}))
        return list(move.terms)

    def get_interpolator(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no interpolator")

    def add_class_constraints(self) -> None:
        raise InputError(f"the class {type(self).__name__} must define add_class_constraints")

    def set_class_constraints(self) -> None:
        self._class_lists[0] = []
        self.add_class_constraints()

    def _lists(self) -> list[list[Any]]:
        return self._class_lists

    def _inputs(self) -> tuple[list[Any], list[Any]]:
        public = [x for name, x in vars(self).items() if not name.startswith(("_", "list_of_")) and name != "name"]
        parameters = [y for x in public for y in (x if isinstance(x, list) else [x])]
        if isinstance(transpose := getattr(self, "T", None), PEPitFunction):
            parameters += transpose.list_of_points
        return [*parameters, *self.list_of_stationary_points], list(self.list_of_points)

    def _write(self) -> None:
        self._tables = {}
        if self._is_leaf:
            self.set_class_constraints()

    def _class_list(place: int) -> Any:  # type: ignore[misc]
        def read(self: PEPitFunction) -> list[Any]:
            self._write_out()
            return self._class_lists[place]

        def replace(self: PEPitFunction, conditions: list[Any]) -> None:
            self._write_out()
            self._class_lists[place] = conditions

        return property(read, replace)

    list_of_class_constraints, list_of_class_psd = _class_list(0), _class_list(1)

    @property
    def tables_of_constraints(self) -> dict[str, Any]:
        self._write_out()
        if not self._is_writing:  # pandas is loaded only for a script that looks
            self._tables |= {name: self._frame(*table) for name, table in self._tables.items() if type(table) is tuple}
        return self._tables

    @tables_of_constraints.setter
    def tables_of_constraints(self, tables: dict[str, Any]) -> None:
        self._tables = tables

    def _frame(self, rows: list[list[Any]], down: list[str] | None, across: list[str]) -> Any:
        import pandas as pd

        return pd.DataFrame(rows, index=down, columns=pd.Index(across, name=self._title()), dtype=object)

    def get_class_constraints_duals(self) -> dict[str, Any]:
        import pandas as pd

        return {
            name: pd.DataFrame(table).map(lambda c: c.eval_dual() if isinstance(c, Constraint) else float(c))
            for name, table in self.tables_of_constraints.items()
        }

    def add_constraints_from_one_list_of_points(
        self, list_of_points: Sequence[Triplet], constraint_name: str, set_class_constraint_i: Callable[..., Constraint]
    ) -> None:
        labels = _labels(list_of_points)
        row = [self._state(set_class_constraint_i(*a), constraint_name, i) for i, a in zip(labels, list_of_points)]
        self._tables[constraint_name] = [row], None, labels

    def add_constraints_from_two_lists_of_points(
        self,
        list_of_points_1: Sequence[Triplet],
        list_of_points_2: Sequence[Triplet],
        constraint_name: str,
        set_class_constraint_i_j: Callable[..., Constraint],
        symmetry: bool = False,
    ) -> None:
        down, across = _labels(list_of_points_1), _labels(list_of_points_2)

        def entry(i: int, j: int) -> Constraint | int:
            a, b = list_of_points_1[i], list_of_points_2[j]
            if (symmetry and i > j) or (a[0] is b[0] and a[1] is b[1]):
                return 0
            return self._state(set_class_constraint_i_j(*a, *b), constraint_name, f"{down[i]}, {across[j]}")

        if rows := [[entry(i, j) for j in range(len(across))] for i in range(len(down))]:
            self._tables[constraint_name] = rows, down, across

    def _title(self) -> str:
        return f"IC_{self.name or f'Function_{self.counter}'}"

    def _state(self, constraint: Constraint, name: str, at: str) -> Constraint:
        self._class_lists[0].append(checked(constraint).named(f"{self._title()}_{name}({at})"))
        return constraint


def _labels(triplets: Sequence[Triplet]) -> list[str]:
    return [triplet[0].name or f"Point_{k}" for k, triplet in enumerate(triplets)]


def _exchange(total: Point, rest: Point) -> None:
    """PEPit's unknown is the gradient of a sum. The statement's is that of the last term, which reads better."""
    weights = rest.coordinates()
    if rest is not total and rest.weight is None and total in weights:
        scale = inverse(weights.pop(total))
        total.stated, rest.stated = add_into({rest: scale}, weights, -scale), None
