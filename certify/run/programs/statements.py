"""Reads Python's statements, up to the solve and on to the closed form.

A loop is read once, with a symbolic counter k. A variable that the loop assigns and that had a value before becomes a
sequence: x[k] when a pass begins, and x[k + 1] when it ends. So does a list that the loop fills.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .draft import Line, every, holds, lost
from .expressions import OPERATORS, Expressions
from .library import combined
from .lists import MOST_ITEMS, Items, moved
from .modelling import unpacked
from .origin import Frame, Origin
from .scopes import Closure, Instance, Scope
from .terms import ZERO, Term, Unknown, Variable, as_term, collected, integer

DEEPEST_CALL = 25
# How a block was left: the keyword or "end", and the value of a `return`.
Exit = tuple[Any, Any]
_END: Exit = "end", None
_JUMPS = (ast.Return, ast.Continue, ast.Break)


@functools.lru_cache(maxsize=256)
def _changed(node: ast.AST) -> tuple[list[str], dict[str, bool]]:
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


class Reader(Expressions):
    """`written_out` tells the loops that are read pass by pass."""

    def __init__(self, origin: Origin, written_out: Callable[[ast.AST], bool]) -> None:
        super().__init__(origin)
        self.written_out = written_out
        self.frames: list[Frame] = []  # the calls that lead to the solve and have not been entered
        self.given: Mapping[str, Any] = {}  # for the variables of a script
        self.solved: int | None = None  # the number of lines at the solve
        self.is_at_call = False

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def finish(self) -> None:
        if self.solved is None:
            self.modelling._complete()
            self.solved = len(self.draft.blocks[0])
            self.draft.state("solved")

    def inline(self, function: Closure, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
        node, wanted = function.node, function.node.args
        if self.scope.depth > DEEPEST_CALL:
            raise Unknown("the calls are nested too deeply")
        names = [a.arg for a in (*wanted.posonlyargs, *wanted.args)]
        known = [*names, *(a.arg for a in wanted.kwonlyargs)]
        given = {**function.defaults, **dict(zip(names, arguments)), **keywords}
        scope = Scope(function.scope.filename, parent=function.scope, depth=self.scope.depth + 1)
        if self.is_at_call and self.frames and self.frames[0].code.co_name == getattr(node, "name", "<lambda>"):
            scope.frame = self.frames.pop(0)
        with self.within(scope):
            scope.variables = {key: self.bound(x, key, "argument") for key, x in given.items() if key in known}
            if wanted.vararg:
                scope.variables[wanted.vararg.arg] = tuple(arguments[len(names) :])
            if wanted.kwarg:
                scope.variables[wanted.kwarg.arg] = {key: x for key, x in keywords.items() if key not in known}
            result = self.body(node)
            if isinstance(result, Term) and isinstance(node, ast.FunctionDef):
                if result.kind == "form" or (result.kind == "number" and result.variable and not result.variable.name):
                    result = self.bound(result, node.name)
                    if result.variable and result.variable.name == node.name:
                        result.variable.role = "result"
            return result

    def body(self, node: ast.FunctionDef | ast.Lambda | ast.Module) -> Any:
        return self.value(node.body) if isinstance(node, ast.Lambda) else self.block(node.body)[1]

    def _leads_to_solve(self, *nodes: Any) -> bool:
        frame = self.scope.frame if self.solved is None else None
        return frame is not None and any(node.lineno <= frame.line <= node.end_lineno for node in nodes)

    def block(self, nodes: list[ast.stmt]) -> Exit:
        for k, node in enumerate(nodes):
            try:
                if isinstance(node, ast.If) and not self._leads_to_solve(node):
                    test = self.value(node.test)
                    if isinstance(test, Term) and test.varies() and _jumps(node):  # the rest is part of each branch
                        return self.branch(test, node.body + nodes[k + 1 :], node.orelse + nodes[k + 1 :])
                    left = self.branch(test, node.body, node.orelse)
                else:
                    left = self.statement(node)
            except Unknown as unknown:
                self.forget(node, self.located(unknown, node))
                left = ("return", unknown) if any(isinstance(x, ast.Return) for x in ast.walk(node)) else _END
            if left[0] != "end":
                return left
        return _END

    def forget(self, node: ast.AST, unknown: Unknown) -> None:
        names, lists = _changed(node)
        self.scope.variables |= dict.fromkeys([*names, *lists], unknown)
        calls = (part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute))
        if any(name.startswith(("set_", "add_")) and hasattr(self.modelling, name) for name in calls):
            self.draft.add(None, lost(unknown))

    def branch(self, test: Any, then: list[ast.stmt], otherwise: list[ast.stmt]) -> Exit:
        if not (isinstance(test, Term) and test.varies()):
            return self.block(then if holds(test) else otherwise)
        before = self.scope.variables
        lengths = {x: x.length for x in before.values() if isinstance(x, Items)}

        def taken(nodes: list[ast.stmt]) -> tuple[Any, ...]:
            self.scope.variables = dict(before)
            for items, length in lengths.items():
                items.length = length
            how, result = self.block(nodes)
            return how.replace("continue", "end"), result, self.scope.variables, {x: x.length for x in lengths}

        how, result, after, ends = self.draft.choose(test, lambda: taken(then), lambda: taken(otherwise))
        self.scope.variables = before
        before |= {name: x if x is before.get(name) else self.bound(x, name) for name, x in after.items()}
        for items, length in ends.items():
            items.length = length
        if isinstance(how, Unknown):
            self.draft.add(None, lost(how))
        return ("end" if isinstance(how, Unknown) else how), result

    def statement(self, node: ast.stmt) -> Exit:
        is_on_the_way = self._leads_to_solve(node)
        match node:
            case ast.With(_, body) | ast.Try(body):
                return self.block(body + getattr(node, "orelse", []) + getattr(node, "finalbody", []))
            case ast.If(_, then, otherwise) if self._leads_to_solve(*then, *otherwise):
                return self.block(then if self._leads_to_solve(*then) else otherwise)
            case ast.For(body=body) | ast.While(body=body) if is_on_the_way:  # over several problems
                names, lists = _changed(node)
                self.scope.variables |= dict.fromkeys([*names, *lists], Unknown("it changes from problem to problem"))
                self.block(body)
                return "return", None
            case ast.For(target, items, body):
                return self.loop(node, target, self.value(items), lambda: self.block(body))[0]
            case ast.While(ast.Compare(_, [ast.Lt() | ast.LtE()], [_])) if not self.written_out(node):
                self._counted(node)
                return _END
            case ast.While(test, body):
                return self._passes(node, iter(lambda: holds(self.value(test)), False), lambda _: self.block(body))[0]
            case ast.FunctionDef(name):
                self.scope.variables[name] = self.closure(node)
                return _END
        was_at_call, self.is_at_call = self.is_at_call, is_on_the_way
        left = self._simple(node)
        self.is_at_call = was_at_call
        if is_on_the_way and not self.frames:
            self.finish()
        return left

    def _simple(self, node: ast.stmt) -> Exit:
        match node:
            case ast.Assign(targets, formula):
                value = self.value(formula)
                for target in targets:
                    value = self.assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as formula):
                self.assign(target, self.value(formula))
            case ast.AugAssign(target, operator, formula):
                old, new = self.value(target), self.value(formula)
                if isinstance(old, Items) and not old.is_array and isinstance(formula, ast.List):
                    self.functions.extend_(old, new)
                else:
                    self.assign(target, combined(self.draft, OPERATORS.get(type(operator), ""), old, new))
            case ast.Expr(ast.Call(ast.Name("print"))) if "solve" not in ast.dump(node):
                pass
            case ast.Expr(formula):
                self.value(formula)
            case ast.Return(formula):
                return "return", self.value(formula)
            case ast.Raise():
                return "return", Unknown("an exception is raised")
            case ast.Continue() | ast.Break():
                return type(node).__name__.lower(), None
            case ast.Import() | ast.ImportFrom() if self.scope.frame:
                names = [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
                self.scope.variables |= dict.fromkeys(names, Unknown("it is imported"))
            case ast.Match():
                raise Unknown("a `match` is not read")
        return _END

    def assign(self, target: ast.expr, value: Any) -> Any:
        match target:
            case ast.Name(name):
                if name in self.given and self.scope.depth == 0:
                    value = self.given[name]
                self.scope.variables[name] = value = self.bound(value, name)
                self.scope.changing |= {name} if self.solved is not None else set()
            case ast.Tuple(targets) | ast.List(targets):
                values = [value] * len(targets) if isinstance(value, Unknown) else unpacked(value)
                for k in (k for k, part in enumerate(targets) if isinstance(part, ast.Starred)):
                    rest = slice(k, len(values) - len(targets) + k + 1)
                    values[rest] = [tuple(values[rest])]
                return tuple(
                    self.assign(getattr(x, "value", x) if isinstance(x, ast.Starred) else x, v)
                    for x, v in zip(targets, values)
                )
            case ast.Subscript(owner, index):
                items, key = self.value(owner), self.value(index)
                if isinstance(items, dict):
                    items[key] = self.bound(value, key if isinstance(key, str) else "")
                elif isinstance(items, Items):
                    items.put(items.position(key), self.bound(value, items.name))
            case ast.Attribute(owner, name):
                if isinstance(instance := self.value(owner), Instance):
                    instance.attributes[name] = self.bound(value, name)
                elif isinstance(instance, Term) and instance.kind == "function":
                    self.draft.add(None, lost(self.located(Unknown(f"{name} is set after the declaration"), target)))
        return value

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
            found.first, item = results.first, found.get(Variable("number", "counter")())
            found.member = item if isinstance(item, Term) and item.variable else None
            return found
        return Items.of(self.draft, [value for group in results for value in unpacked(group)])

    def loop(self, node: ast.AST, target: ast.expr, items: Any, one: Callable[[], Exit]) -> tuple[Exit, Any]:
        """How it was left, and what each pass gave."""
        if isinstance(items, Items) and not self.written_out(node):
            return _END, self._kept(node, target, items, one)
        return self._passes(node, iter(unpacked(items)), lambda item: (self.assign(target, item), one())[1])

    def _counted(self, node: Any) -> None:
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

    def _passes(self, node: ast.AST, items: Iterator[Any], one: Callable[[Any], Exit]) -> tuple[Exit, Any]:
        results, scope, changing = list[Any](), self.scope, self.scope.changing
        scope.changing |= {*_changed(node)[0], *_changed(node)[1]}
        try:
            for item in items:
                how, result = one(item)
                if how in ("return", "break"):
                    return (how, result) if how == "return" else _END, results
                results.append(result)
                if len(results) > MOST_ITEMS:
                    raise Unknown("this loop is too long to write out")
        finally:
            scope.changing = changing
        return _END, results

    def _kept(self, node: ast.AST, target: ast.expr, items: Items, one: Callable[[], Exit]) -> Items:
        draft, scope, changing = self.draft, self.scope, self.scope.changing
        first, last = items.first, collected(items.first + items.length - 1)
        k, length = Variable("number", "counter")(), items.length
        line, (names, filled) = Line(None, Term("through", (k, first, last))), _changed(node)
        # With a counter that starts at 1, a pass leads from x[k - 1] to x[k].
        now = k if first == ZERO else k - 1
        stale = self.located(Unknown("it changes from pass to pass, and is no formula"), target)
        stale.loop = node
        lists = {name: x for name in filled if isinstance(x := self.lookup(name), Items)}
        before = {name: x.open() for name, x in lists.items()}
        for name in filter(filled.get, lists):
            lists[name].length = collected(as_term(before[name].length) + k - first)
        own = [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]
        starts = {
            name: scope.variables[name] for name in names if name in scope.variables and name not in (*own, *lists)
        }
        carried = {name: self._carried(name, start, now, stale) for name, start in starts.items()}
        scope.variables |= carried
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
        read |= {part for end in ends.values() for x in _leaves(end) if isinstance(x, Term) for part in x.walk()}
        is_taken = not length.varies() and integer(length) > 0
        for name, end in ends.items():
            if name in carried and carried[name] is not stale and not isinstance(carried[name], Unknown):
                scope.variables[name] = self._close(line, carried[name], starts[name], end, read if is_taken else None)
            else:
                scope.variables[name] = moved(end, {k: last})
        draft.blocks[-1].append(line)
        return Items(draft, length, lambda index: moved(result, {k: collected(first + index)}), first=first)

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

    def _carried(self, name: str, start: Any, now: Term, stale: Unknown) -> Any:
        if isinstance(start, tuple):
            return tuple(self._carried("", part, now, stale) for part in start)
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
            loop.body.insert(0, Line(now, start))
            return start
        if read is None or now in read:
            self.draft.add(moved(now, {k: first}), start)
        if not isinstance(end, (Term, Unknown)):
            end = Unknown("it changes its kind from pass to pass")
        now.variable.kind = end.kind if isinstance(end, Term) and end.kind != "number" else now.kind
        following = now.variable(*now.parts[1:-1], now.parts[-1] + 1)
        loop.body.append(Line(following, end if isinstance(end, Term) else lost(end)))
        return moved(following, {k: last}) if isinstance(end, Term) else end


def _jumps(node: ast.AST) -> bool:
    return any(isinstance(part, _JUMPS) for part in ast.walk(node))


def _leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in _leaves(part)] if isinstance(value, tuple) else [value]
