"""Python's lists, ranges and arrays, with a length and indices that may be formulas."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .draft import Draft, Line, compared, lost
from .terms import ONE, UNNAMED, ZERO, Term, Unknown, Variable, as_term, collected, integer, number, replaced

MOST_ITEMS = 5000  # that are gone through one by one


@dataclass(eq=False)
class Items:
    """An item is in `cells` with its index, or else given by `rule`. A kept loop writes to `sequence` instead."""

    draft: Draft
    length: Any
    rule: Callable[[Term], Any] | None = None
    cells: dict[int, tuple[Term, Any]] = field(default_factory=dict)
    sequence: Variable | None = None
    outer: tuple[Term, ...] = ()  # the indices of `sequence` before the item's own
    written: list[Term] = field(default_factory=list)  # the indices at which `sequence` is defined
    first: Term = ZERO  # where the counter of a loop over it starts
    name: str = ""
    depth: int = UNNAMED  # of the call whose name it has
    is_array: bool = False
    member: Any = None  # the variable that a comprehension has made for its items, or that holds a matrix
    loop: ast.AST | None = None  # of the comprehension that has made it

    @classmethod
    def of(cls, draft: Draft, values: Iterable[Any]) -> Items:
        cells = {k: (number(k), value) for k, value in enumerate(values)}
        return cls(draft, number(len(cells)), cells=cells)

    def __bool__(self) -> bool:
        return integer(self.length) > 0

    def copy(self) -> Items:
        return replace(self, cells=dict(self.cells))

    def view(self, length: Any, rule: Callable[[Callable[[Term], Any], Term], Any]) -> Items:
        """Another list, whose rule reads this one as it is now."""
        source = self.copy()
        return Items(self.draft, length, lambda k: rule(source.get, collected(k)), is_array=self.is_array)

    def reversed(self) -> Items:
        last = as_term(self.length) - 1
        return self.view(self.length, lambda get, k: get(last - k))

    def joined(self, other: Items) -> Items:
        if self.is_literal() and other.is_literal():
            return Items.of(self.draft, [*self.values(), *other.values()])
        size, rest = as_term(self.length), other.copy()
        return self.view(
            collected(size + other.length),
            lambda get, k: self.draft.choose(compared("<", k, size), lambda: get(k), lambda: rest.get(k - size)),
        )

    @property
    def is_table(self) -> bool:
        return (
            self.member is not None
            and self.member.variable.role == "list"
            and len(self.member.parts) == 3
            and self.is_array
        )

    def is_literal(self) -> bool:
        return self.rule is None and self.sequence is None

    def values(self) -> list[Any]:
        if (size := integer(self.length)) > MOST_ITEMS:
            raise Unknown("this list or loop is too long to write out")
        return [self.get(number(k)) for k in range(size)]

    def spoil(self, unknown: Unknown) -> None:
        self.length, self.rule, self.cells, self.sequence = unknown, lambda _: unknown, {}, None

    def position(self, index: Any) -> Term:
        index = collected(as_term(index))
        is_negative = not index.varies() and integer(index) < 0
        return collected(as_term(self.length) + index) if is_negative else index

    def get(self, index: Term) -> Any:
        if self.sequence:
            return self.sequence(*self.outer, index)
        if not index.varies() and integer(index) in self.cells:
            return self.cells[integer(index)][1]
        if self.rule is None:
            if not index.varies():
                raise Unknown("this item of the list was never set")
            key = tuple(value if isinstance(value, Term) else id(value) for value in self.values())
            if key not in self.draft.tables:
                self.draft.tables[key] = self._tabulated()
            return self.draft.tables[key](index)
        if index.varies() and self.cells:
            rest = self.copy()
            at, value = rest.cells.popitem()[1]
            return self.draft.choose(compared("==", index, at), lambda: value, lambda: rest.get(index))
        return self.rule(index)

    def _tabulated(self) -> Callable[[Term], Any]:
        """Writes the items into the program, before the loop that reads them."""
        values, table = self.values(), Variable("number", "list", self.name, 0)
        if values and all(isinstance(row, Items) for row in values):
            entries = [((i, j), x) for i, row in enumerate(values) for j, x in enumerate(row.values())]
            if all(x == ZERO for (i, j), x in entries if j > i):  # the steps of a method use no later gradient
                entries = [(at, x) for at, x in entries if at[1] <= at[0]]
            width = values[0].length if len({row.length for row in values}) == 1 else Unknown("rows differ in length")
        else:
            entries, width = [((i,), x) for i, x in enumerate(values)], None  # type: ignore[misc]
        lines = [Line(table(*map(number, at)), as_term(x)) for at, x in entries]
        if not lines or any(line.formula.varies() for line in lines):
            raise Unknown("this list is made anew in each pass")
        table.kind, table.formula = lines[-1].formula.kind, lines[-1].formula.variable and lines[-1].formula
        if width is None and table.kind == "number":
            lines = [Line(table(), Term("list", tuple(line.formula for line in lines)))]
        self.draft.blocks[0] += lines
        return table if width is None else lambda i: Items(self.draft, width, lambda j: table(i, j))

    def put(self, index: Term, value: Any) -> None:
        if self.sequence:
            value = value if isinstance(value, (Term, Unknown)) else Unknown("a list holds more than formulas")
            if isinstance(value, Unknown) and not value.place and self.draft.loops:
                value.loop = self.draft.loops[-1]
            formula = lost(value) if isinstance(value, Unknown) else value
            self.sequence.kind = formula.kind if formula.kind != "number" else self.sequence.kind
            self.sequence.formula = self.sequence.formula or formula
            self.written.append(index)
            self.draft.add(self.get(index), formula)
        else:
            self.cells[integer(index)] = index, value

    def append(self, value: Any) -> None:
        self.put(as_term(self.length), value)
        self.length = collected(self.length + ONE)

    def open(self) -> Items:
        """Makes it a sequence, for a loop that writes to it. Returns the list as it was."""
        before = self.copy()
        if not self.sequence:
            known = [x for _, x in self.cells.values()] or [self.rule(ZERO) if self.rule else None]
            start = known[0] if isinstance(known[0], Term) else ZERO
            self.sequence, self.outer = Variable(start.kind, "list", self.name, 0), tuple(self.draft.counters)
        self.written = []
        return before

    def start(self, before: Items, counter: Term, first: Term) -> None:
        """Defines the items that the loop has left as they were: those set before, and those below its first."""
        if before.sequence or not self.sequence:
            return
        starts = [replaced(index, {counter: first}) for index in self.written]
        below = min((integer(index) for index in starts if not index.varies()), default=0)
        rises = all(collected(index - counter).varies() is False for index in self.written)
        kept = {k: (number(k), before.get(number(k))) for k in range(below if rises and before.rule else 0)}
        if before.rule and self.written and not collected(self.written[0] + counter).varies():  # filled from its end
            above = collected(starts[0] + 1)
            kept = {integer(above): (above, before.get(above))}
        for _, (index, value) in sorted((kept | before.cells).items()):
            if value is not None and not (rises and self.written and integer(index) >= below):
                self.put(index, value)


def moved(value: Any, values: dict[Term, Term]) -> Any:
    """The value in another pass of its loop."""
    if isinstance(value, tuple):
        return tuple(moved(item, values) for item in value)
    if isinstance(value, Items) and value.is_literal():
        return Items.of(value.draft, [moved(item, values) for item in value.values()])
    if isinstance(value, Items):
        own = Variable("number", "counter")()
        return value.view(moved(value.length, values), lambda get, k: moved(get(own), values | {own: k}))
    return replaced(value, values) if isinstance(value, Term) else value
