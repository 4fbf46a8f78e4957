"""Reads a loop once, with a symbolic counter k, or else pass by pass.

A variable that the loop assigns and that had a value before becomes a sequence: x[k] when a pass begins, and x[k + 1]
when it ends. So does a list that the loop fills. Any other variable of the loop is a formula in k.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from inspect import getmro, isfunction
from typing import Any, cast

from .draft import Line, compared, every, holds, lost
from .expressions import Expressions
from .lists import MOST_ITEMS, Items, moved
from .modelling import unpacked
from .origin import Origin
from .scopes import Closure, Instance, Scope
from .terms import ZERO, Term, Unknown, Variable, as_term, collected, integer, is_whole

# How a block was left: the keyword or "end", and the value of a `return`.
Exit = tuple[Any, Any]
END: Exit = "end", None


@functools.lru_cache(maxsize=256)
def changed(node: ast.AST) -> tuple[list[str], dict[str, bool]]:
    """The names that it assigns, and the lists that it changes, each with whether it appends to it."""
    names, lists = [], dict[str, bool]()
    for part in ast.walk(node):
        match part:
            case ast.Name(name, ast.Store()):
                names.append(name)
            case ast.Subscript(ast.Name(name) | ast.Subscript(ast.Name(name)), _, ast.Store()):
                lists.setdefault(name, False)
            case ast.Attribute(ast.Name(name), "append" | "extend") | ast.AugAssign(ast.Name(name), _, ast.List()):
                lists[name] = True
    return list(dict.fromkeys(names)), lists


class Loops(Expressions):
    """`written_out` tells the loops that are read pass by pass. A subclass reads their statements."""

    def __init__(self, origin: Origin, written_out: Callable[[ast.AST], bool]) -> None:
        super().__init__(origin)
        self.written_out = written_out

    def block(self, nodes: list[ast.stmt]) -> Exit:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Any) -> Any:
        raise NotImplementedError

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def comprehension(self, element: ast.expr, clauses: list[ast.comprehension]) -> Any:
        clause, items = clauses[0], self.value(clauses[0].iter)

        def one() -> Exit:
            if not all(holds(self.value(test)) for test in clause.ifs):
                return "end", ()
            return "end", self.comprehension(element, clauses[1:]) if clauses[1:] else (self.value(element),)

        with self.within(Scope(self.scope.filename, parent=self.scope, depth=self.scope.depth)):
            if clause.ifs or clauses[1:]:
                items = tuple(unpacked(items))
            _, results = self.loop(clause, clause.target, items, one)
        if isinstance(results, Items):
            found = results.view(results.length, lambda get, k: get(k)[0])
            found.first, found.loop, item = results.first, clause, found.get(Variable("number", "counter")())
            found.member = item if isinstance(item, Term) and item.variable else None
            return found
        return Items.of(self.draft, [value for group in results for value in unpacked(group)])

    def loop(self, node: ast.AST, target: ast.expr, items: Any, one: Callable[[], Exit]) -> tuple[Exit, Any]:
        """How it was left, and what each pass gave."""
        if isinstance(items, Items) and not self.written_out(node):
            return END, self._kept(node, target, items, one)
        return self.passes(node, iter(unpacked(items)), lambda item: (self.assign(target, item), one())[1])

    def counted(self, node: Any) -> None:
        """`while k < n` and `while len(x) < n` are loops over a range, if each pass adds 1 on the left."""
        left, is_strict = node.test.left, isinstance(node.test.ops[0], ast.Lt)
        uneven = self.located(Unknown("this loop does not count its passes"), node)
        uneven.loop = node
        target = left if isinstance(left, ast.Name) else ast.copy_location(ast.Name("_"), left)
        start, limit = self.value(left), self.value(node.test.comparators[0])

        def one() -> Exit:
            before, how = self.value(left), self.block(node.body)
            if self.value(left) != collected(as_term(before) + 1) or self.value(node.test.comparators[0]) != limit:
                self.draft.add(None, lost(uneven))
            return how

        start = (
            getattr(start, "variable", None) and start.variable.role == "assigned" and start.variable.formula or start
        )
        try:
            integer(start), integer(limit)
        except Unknown:
            self.draft.add(None, lost(uneven))
        self._kept(node, target, self.functions.range_(start, as_term(limit) + (not is_strict)), one)
        self.scope.variables[target.id] = as_term(limit) + (not is_strict)

    def passes(self, node: ast.AST, items: Iterator[Any], one: Callable[[Any], Exit]) -> tuple[Exit, Any]:
        results, scope, changing = list[Any](), self.scope, self.scope.changing
        scope.changing |= {*changed(node)[0], *changed(node)[1]}
        try:
            for item in items:
                how, result = one(item)
                if how in ("return", "break"):
                    return (how, result) if how == "return" else END, results
                results.append(result)
                if len(results) > MOST_ITEMS:
                    raise Unknown("this loop is too long to write out")
        finally:
            scope.changing = changing
        return END, results

    def _kept(self, node: ast.AST, target: ast.expr, items: Items, one: Callable[[], Exit]) -> Items:
        draft, scope, changing = self.draft, self.scope, self.scope.changing
        if is_whole(size := as_term(items.length)) and integer(size) > MOST_ITEMS:
            raise Unknown("this loop is too long")
        first, last = items.first, collected(items.first + items.length - 1)
        k, length = Variable("number", "counter")(), items.length
        line, (names, filled) = Line(None, Term("through", (k, first, last))), changed(node)
        # With a counter that starts at 1, a pass leads from x[k - 1] to x[k].
        now = k if first == ZERO else k - 1
        stale = self.located(Unknown("it changes from pass to pass, and is no formula"), target)
        stale.loop = node
        lists = {name: x for name in filled if isinstance(x := self.lookup(name), Items) and not x.is_table}
        before = {name: x.open() for name, x in lists.items()}
        for name in filter(filled.get, lists):
            lists[name].length = collected(as_term(before[name].length) + k - first)
        own = [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]
        starts = {
            name: scope.variables[name] for name in names if name in scope.variables and name not in (*own, *lists)
        }
        carried = {
            name: self._carried(name, start, now, compared("==", k, first), stale) for name, start in starts.items()
        }
        scope.variables |= carried
        fields = [(holder, key, holder[key]) for holder, key in self._fields(node)]
        nows = [self._carried(key, start, now, compared("==", k, first), stale) for _, key, start in fields]
        for (holder, key, _), value in zip(fields, nows):
            holder[key] = value
        scope.changing |= {*names, *filled}
        draft.counters.append(k)
        draft.loops.append(node)
        try:
            with draft.inside(line.body):
                self._enter(target, items.get(collected(k - first)), k)
                how, result = one()
                if how not in ("end", "continue"):
                    draft.add(None, lost(stale))
        except Unknown as unknown:
            unknown.loop = node
            raise
        finally:
            draft.counters.pop()
            draft.loops.pop()
            scope.changing = changing
        ends = {name: scope.variables[name] for name in names if name in scope.variables and name not in lists}
        for name, x in lists.items():
            if filled[name] and x.length != collected(before[name].length + k - first + 1):
                x.spoil(stale)
                continue
            x.length = moved(x.length, {k: last})
            x.start(before[name], k, first)
        read = {part for x in every(line.body) for part in x.formula.walk()}
        read |= {
            part
            for end in (*ends.values(), *(h[key] for h, key, _ in fields))
            for x in _leaves(end)
            if isinstance(x, Term)
            for part in x.walk()
        }
        is_taken = not length.varies() and integer(length) > 0
        for name, end in ends.items():
            if name in carried and carried[name] is not stale and not isinstance(carried[name], Unknown):
                scope.variables[name] = self._close(line, carried[name], starts[name], end, read if is_taken else None)
            else:
                scope.variables[name] = moved(end, {k: last})
        for (holder, key, start), value in zip(fields, nows):
            holder[key] = self._close(line, value, start, holder[key], read if is_taken else None)
        draft.blocks[-1].append(line)
        return Items(draft, length, lambda index: moved(result, {k: collected(first + index)}), first=first)

    def _fields(self, loop: ast.AST) -> Iterator[tuple[dict[str, Any], str]]:
        """The attributes of objects and the entries of dictionaries that the loop, or a method of theirs, assigns."""
        names = {part.id for part in ast.walk(loop) if isinstance(part, ast.Name)}
        for owner in {id(x): x for name, x in self.scope.variables.items() if name in names}.values():
            holder, real = (owner.attributes, owner.real) if isinstance(owner, Instance) else (owner, None)
            classes = getmro(cast(type, real)) if issubclass(type(real), type) else ()
            methods = [
                self.lift(x) for c in classes for key, x in vars(c).items() if isfunction(x) and key != "__init__"
            ]
            parts = (x for code in (loop, *(m.node for m in methods if isinstance(m, Closure))) for x in ast.walk(code))
            stored = (
                x for x in parts if isinstance(x, (ast.Attribute, ast.Subscript)) and isinstance(x.ctx, ast.Store)
            )
            keys = {x.attr if isinstance(x, ast.Attribute) else getattr(x.slice, "value", None) for x in stored}
            yield from ((holder, key) for key in (holder if isinstance(holder, dict) else ()) if key in keys)

    def _enter(self, target: ast.expr, item: Any, counter: Term) -> None:
        """The loop's own variables need no lines."""
        if isinstance(target, ast.Name):
            self.scope.variables[target.id] = item
            if item == counter and target.id != "_":
                counter.variable.name = target.id
            elif isinstance(item, Term) and item.variable and item.variable.role == "list":
                item.variable.name = item.variable.name or target.id
        else:
            for part, value in zip(getattr(target, "elts", ()), unpacked(item)):
                self._enter(part, value, counter)

    def _carried(self, name: str, start: Any, now: Term, is_first: Term, stale: Unknown) -> Any:
        if isinstance(start, tuple):
            return tuple(self._carried("", part, now, is_first, stale) for part in start)
        if start is None:  # taken for a point that the first pass sets
            return Variable("vector", "carried", name, self.scope.depth, attributes={"is None": is_first})(
                *self.draft.counters, now
            )
        if not isinstance(start, Term) or start.kind == "condition":
            return stale
        return Variable(start.kind, "carried", name, self.scope.depth, start.variable and start)(
            *self.draft.counters, now
        )

    def _close(self, loop: Line, now: Any, start: Any, end: Any, read: Collection[Term] | None) -> Any:
        """Defines a sequence before the loop and at the end of a pass. Returns its last member."""
        k, first, last = loop.formula.parts
        if isinstance(now, tuple) and isinstance(end, tuple) and len(now) == len(end):
            return tuple(self._close(loop, *parts, read) for parts in zip(now, start, end))
        if not isinstance(now, Term):
            return moved(end, {k: last})
        if end == now:
            loop.body.insert(0, Line(now, start if isinstance(start, Term) else lost(Unknown("it is None"))))
            return start
        if start is not None and (read is None or now in read):
            self.draft.add(moved(now, {k: first}), start)
        if not isinstance(end, (Term, Unknown)):
            end = Unknown("it changes its kind from pass to pass")
        now.variable.kind = end.kind if isinstance(end, Term) and end.kind != "number" else now.kind
        following = now.variable(*now.parts[1:-1], now.parts[-1] + 1)
        loop.body.append(Line(following, end if isinstance(end, Term) else lost(end)))
        return moved(following, {k: last}) if isinstance(end, Term) else end


def _leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in _leaves(part)] if isinstance(value, tuple) else [value]
