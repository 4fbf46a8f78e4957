"""Reads Python's statements, up to the solve and on to the closed form."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping
from typing import Any

from .draft import holds, lost
from .expressions import OPERATORS
from .library import combined
from .lists import Items
from .loops import END, Exit, Loops, changed
from .modelling import unpacked
from .origin import Frame, Origin
from .scopes import Closure, Instance, Scope
from .terms import Term, Unknown

DEEPEST_CALL = 25
_JUMPS = (ast.Return, ast.Continue, ast.Break)


class Reader(Loops):
    def __init__(self, origin: Origin, written_out: Callable[[ast.AST], bool]) -> None:
        super().__init__(origin, written_out)
        self.frames: list[Frame] = []  # the calls that lead to the solve and have not been entered
        self.given: Mapping[str, Any] = {}  # for the variables of a script
        self.solved: int | None = None  # the number of lines at the solve
        self.is_at_call = False

    def finish(self) -> None:
        if self.solved is None:
            self.modelling.complete()
            self.solved = len(self.draft.blocks[0])
            self.draft.state("solved")

    def inline(self, function: Closure, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
        node, wanted = function.node, function.node.args
        if self.scope.depth > DEEPEST_CALL:
            raise Unknown("the calls are nested too deeply")
        if _has(node, ast.Yield):
            raise Unknown("a generator is not read")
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
            kind, name = getattr(result, "kind", ""), getattr(node, "name", function.name)
            if name and (kind == "form" or (kind == "number" and result.variable and not result.variable.name)):
                result = self.bound(result, name)
                if result.variable and result.variable.name == name:
                    result.variable.role = "result"
            return result

    def comprehension(self, element: ast.expr, clauses: list[ast.comprehension]) -> Any:
        """One that solves a problem in each pass is read for the pass that is under way."""
        if not (self.is_at_call and self.frames and self.frames[0].code.co_name in ("<listcomp>", "<genexpr>")):
            return super().comprehension(element, clauses)
        with self.within(Scope(self.scope.filename, self.frames.pop(0).variables, self.scope, self.scope.depth)):
            return self.value(element)

    def body(self, node: ast.FunctionDef | ast.Lambda | ast.Module) -> Any:
        return self.value(node.body) if isinstance(node, ast.Lambda) else self.block(node.body)[1]

    def _leads_to_solve(self, *nodes: Any) -> bool:
        frame = self.scope.frame if self.solved is None else None
        return frame is not None and any(node.lineno <= frame.line <= node.end_lineno for node in nodes)

    def block(self, nodes: list[ast.stmt]) -> Exit:
        for k, node in enumerate(nodes):
            self.scope.position = node.lineno, node.col_offset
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
                left = ("return", unknown) if _has(node, ast.Return) else END
            if left[0] != "end":
                return left
        return END

    def forget(self, node: ast.AST, unknown: Unknown) -> None:
        names, lists = changed(node)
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
                names, lists = changed(node)
                self.scope.variables |= dict.fromkeys([*names, *lists], Unknown("it changes from problem to problem"))
                self.block(body)
                return "return", None
            case ast.For(target, items, body):
                return self.loop(node, target, self.value(items), lambda: self.block(body))[0]
            case ast.While(ast.Compare(_, [ast.Lt() | ast.LtE()], [_])) if not self.written_out(node):
                self.counted(node)
                return END
            case ast.While(test, body):
                return self.passes(node, iter(lambda: holds(self.value(test)), False), lambda _: self.block(body))[0]
            case ast.FunctionDef(name):
                self.scope.variables[name] = self.closure(node)
                return END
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
        return END

    def assign(self, target: ast.expr, value: Any) -> Any:
        match target:
            case ast.Name(name):
                if name in self.given and self.scope.depth == 0:
                    value = self.given[name]
                self.scope.variables[name] = value = self.bound(value, name)
                self.scope.changing |= {name} if self.solved is not None else set()
            case ast.Tuple(targets) | ast.List(targets):
                if isinstance(value, Items) and value.loop and not any(isinstance(x, ast.Starred) for x in targets):
                    unnamed = self.located(Unknown("each item needs a name of its own"), target)
                    unnamed.loop = value.loop
                    self.draft.add(None, lost(unnamed))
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
                    items, key = (items.get(items.position(key[0])), key[1]) if isinstance(key, tuple) else (items, key)
                    items.put(items.position(key), self.bound(value, items.name))
            case ast.Attribute(owner, name):
                if isinstance(instance := self.value(owner), Instance):
                    instance.attributes[name] = self.bound(value, name)
                elif isinstance(instance, Term) and instance.kind == "function":
                    self.draft.add(None, lost(self.located(Unknown(f"{name} is set after the declaration"), target)))
        return value


def _jumps(node: ast.AST) -> bool:
    return _has(node, _JUMPS)


@functools.lru_cache(maxsize=256)
def _has(node: ast.AST, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))
