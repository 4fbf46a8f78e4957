"""PEPit's `Function`, on top of the model. PEPit's own classes, and the user's, are loaded as its subclasses."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...kernel import functions, operators
from ...kernel.classes import CLASSES, Class, UserDefined
from ...kernel.errors import InputError
from ...kernel.numbers import ONE
from ...model import function as model
from ...model.algebra import Condition, Constraint, Expression, Point, PSDMatrix, null_point
from ...numbers.convert import exact, is_number
from ...numbers.floats import Exact
from ..loader import session

Triplet = tuple[Point, Point, Expression]
_STOCK = {name: kind for name, kind in CLASSES.items() if kind.__module__ in (functions.__name__, operators.__name__)}
_UNSOUND = ("LipschitzStronglyMonotoneOperatorExpensive", "CocoerciveStronglyMonotoneOperatorExpensive")


class _Samples(list[Triplet]):
    """A list to which a script may append a sample."""

    def __init__(self, triplets: Iterable[Triplet], add: Callable[[Triplet], None]) -> None:
        super().__init__(triplets)
        self._add = add

    def append(self, triplet: Triplet) -> None:
        self._add(triplet)
        super().append(triplet)


class Function(model.Member):
    """One of PEPit's classes as it stands takes its inequalities from the kernel. Any other states them itself."""

    counter: int | None = 0  # PEPit's LinearOperator adjusts this count; only those of instances are read

    def __init__(
        self,
        is_leaf: bool = True,
        decomposition_dict: dict[Any, Any] | None = None,
        reuse_gradient: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(UserDefined, {}, reuse_gradient, name)
        if not is_leaf:
            self.terms = {term: exact(weight) for term, weight in (decomposition_dict or {}).items()}
        self._is_leaf, self._problem = is_leaf, session().problem
        self._stock = session().stock.get(type(self))
        self._triplets: dict[model.Call, Triplet] = {}
        self._stated: list[Any] = []
        self._stated_for: Any = None
        self._stated_psd: list[PSDMatrix] = []
        self._duals_from: Any = None
        self._tables: dict[str, Any] = {}
        self.list_of_psd: list[PSDMatrix] = []
        self.counter = None
        if self._problem is not None:
            self.counter = self._problem.adopt(self)

    def combination(self, terms: dict[Any, Any]) -> Function:
        return Function(False, terms, all(term.reuse_gradient for term in terms))

    def get_is_leaf(self) -> bool:
        return self._is_leaf

    @property
    def decomposition_dict(self) -> dict[Any, Exact]:
        return {term: Exact(weight) for term, weight in self.terms.items()}

    @property
    def list_of_constraints(self) -> list[Condition]:
        return self.conditions

    def add_psd_matrix(self, matrix_of_expressions: Sequence[Sequence[Any]], name: str | None = None) -> None:
        self.list_of_psd.append(PSDMatrix(matrix_of_expressions, name))

    @property
    def list_of_points(self) -> list[Triplet]:
        found = []
        for call in self._home().calls:
            if call not in self._triplets:
                point = call.points[0]
                # The terms of a sum are sampled at one object, in the same order.
                rank = [c for c in self._home().calls if c.points[0] is point].index(call) if not self._is_leaf else 0
                parts = [(ONE, self, call)] if self._is_leaf else self._parts(point, rank)
                if parts is None:
                    continue
                self._triplets[call] = (point, *model.totals(parts))
            found.append(self._triplets[call])
        return _Samples(found, self.add_point)

    def _parts(self, point: Point, rank: int) -> list[Any] | None:
        there = {term: [call for call in term.calls if call.points[0].coincides(point)] for term in self.terms}
        if not all(there.values()):
            return None
        return [(self.terms[term], term, calls[min(rank, len(calls) - 1)]) for term, calls in there.items()]

    @property
    def list_of_stationary_points(self) -> list[Triplet]:
        return [triplet for triplet in self.list_of_points if triplet[1].coincides(null_point)]

    def _is_already_evaluated_on_point(self, point: Point) -> tuple[Point, Expression] | None:
        return next((triplet[1:] for triplet in self.list_of_points if triplet[0].coincides(point)), None)

    def get_interpolator(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no interpolator")

    def add_class_constraints(self) -> None:
        raise InputError(f"the class {type(self).__name__} must define add_class_constraints")

    def set_class_constraints(self) -> None:
        """Write out the class's inequalities, unless that was done for these samples and parameters."""

        def state() -> Any:
            transposed = getattr(getattr(self, "T", None), "calls", ())
            numbers = [x for x in vars(self).values() if is_number(x) or isinstance(x, Point)]
            return len(self.calls), len(transposed), list(map(id, numbers))

        if self._stated_for in (state(), "now") or not self._is_leaf:
            return
        dropped = {key for key, condition in self._by_name().items() if not condition.activated}
        self._stated, self._stated_psd, self._tables, self._stated_for = [], [], {}, "now"
        try:
            self.add_class_constraints()
        finally:
            self._stated_for = None
        self._stated_for, self._duals_from = state(), None
        for key, condition in self._by_name().items():
            condition.activated &= key not in dropped

    def _by_name(self) -> dict[tuple[str | None, int], Condition]:
        seen: Counter[str | None] = Counter()
        found = {}
        for condition in (*self._stated, *self._stated_psd):
            seen[condition.name] += 1
            found[condition.name, seen[condition.name]] = condition
        return found

    def _written_out(self) -> Function:
        """A stock class writes its n^2 inequalities out only for a script that looks at them."""
        if self._problem is not None and self._problem.is_prepared and self._stated_for != "now":
            self.set_class_constraints()
            self.share_duals()
        return self

    def share_duals(self) -> None:
        """Give the written-out inequalities the multipliers of the kernel's, once for each solve."""
        from .readout import share_duals

        floats = self._problem.floats
        if floats and self._stated and self.kind is not UserDefined and self._duals_from is not floats:
            self._duals_from = floats
            share_duals(self._problem.model, floats, self, self._stated)

    @property
    def list_of_class_constraints(self) -> list[Constraint]:
        return self._written_out()._stated

    @list_of_class_constraints.setter
    def list_of_class_constraints(self, constraints: list[Constraint]) -> None:
        self._stated = constraints

    @property
    def list_of_class_psd(self) -> list[PSDMatrix]:
        return self._written_out()._stated_psd

    @list_of_class_psd.setter
    def list_of_class_psd(self, matrices: list[PSDMatrix]) -> None:
        self._stated_psd = matrices

    @property
    def tables_of_constraints(self) -> dict[str, Any]:
        tables = self._written_out()._tables
        if self._stated_for != "now":
            tables |= {name: table() for name, table in tables.items() if callable(table)}
        return tables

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
        self._tabulate(constraint_name, [row], None, labels)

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
            if (symmetry and i > j) or all(p is q for p, q in zip(a, b)):
                return 0
            return self._state(set_class_constraint_i_j(*a, *b), constraint_name, f"{down[i]}, {across[j]}")

        rows = [[entry(i, j) for j in range(len(across))] for i in range(len(down))]
        self._tabulate(constraint_name, rows, down, across)

    def _title(self) -> str:
        return f"IC_{self.name or f'Function_{self.counter}'}"

    def _state(self, constraint: Constraint, name: str, at: str) -> Constraint:
        self._stated.append(model.checked(constraint).named(f"{self._title()}_{name}({at})"))
        return constraint

    def _tabulate(self, name: str, rows: list[list[Any]], down: list[str] | None, across: list[str]) -> None:
        def table() -> Any:
            import pandas as pd

            return pd.DataFrame(rows, index=down, columns=pd.Index(across, name=self._title()), dtype=object)

        if rows:
            self._tables[name] = table

    def stock_kind(self) -> type[Class] | None:
        """The kernel's class, if this is one of PEPit's and the script has changed none of its inequalities."""
        cls = type(self)
        if self._stock is None or cls.__name__ not in _STOCK:
            return None
        replaced = dict(vars(cls)) != self._stock or any(callable(getattr(cls, key, None)) for key in vars(self))
        if not replaced and all(c.activated for c in (*self._stated, *self._stated_psd)):
            return _STOCK[cls.__name__]
        if cls.__name__ in _UNSOUND:
            raise InputError(f"PEPit's inequalities for {cls.__name__} exclude members, so they cannot be edited")
        return None

    def hypotheses(self) -> list[Condition]:
        """Settle this function's class. Returns the inequalities that the kernel does not supply."""
        self.kind = self.stock_kind() or UserDefined
        if self.kind is not UserDefined:
            return []
        for base in type(self).__mro__:
            if base.__name__ in _UNSOUND and base in session().stock:
                warnings.warn(f"the hypotheses that come from PEPit's {base.__name__} exclude members", stacklevel=1)
        self.set_class_constraints()
        return [*map(model.checked, self._stated), *self._stated_psd]


def _labels(triplets: Sequence[Triplet]) -> list[str]:
    return [triplet[0].name or f"Point_{k}" for k, triplet in enumerate(triplets)]


class BlockPartition(model.BlockPartition):
    def __init__(self, d: int) -> None:
        super().__init__(d)
        self.list_of_constraints = self.conditions
        if session().problem is not None:
            session().problem.partitions.append(self)

    @property
    def blocks_dict(self) -> dict[Point, list[Point]]:
        return {call.points[0]: list(call.points[1:]) for call in self.calls}
