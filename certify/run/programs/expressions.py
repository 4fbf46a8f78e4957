"""Reads Python's expressions. Whatever it does not understand gives an `Unknown`."""

from __future__ import annotations

import ast
import builtins
import dataclasses
import inspect
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from ...numbers.convert import exact
from .draft import ANSWERS, Draft, compared, holds, lost
from .library import Functions, combined, sliced
from .lists import Items
from .modelling import Modelling, unpacked
from .origin import Origin
from .scopes import INFINITY, Bound, Closure, Instance, Library, Lifter, Scope
from .terms import ONE, SIMPLE, ZERO, Term, Unknown, as_term, collected, integer, is_linear, number

OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
_RELATIONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.Gt: "<", ast.GtE: "<="}
_OPPOSITES: dict[type, type] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}


def _varies(value: Any) -> bool:
    return isinstance(value, Term) and value.varies()


def _negated(value: Any) -> Any:
    return compared("not", value) if _varies(value) else not holds(value)


def is_unread(value: Any) -> bool:
    """Whether it is unknown, and would be so even with its loop written out."""
    if isinstance(value, Items):
        return is_unread(value.length) or any(is_unread(item) for _, item in value.cells.values())
    return isinstance(value, Unknown) and value.loop is None


class Expressions:
    """A subclass reads statements, and so the bodies of functions and comprehensions."""

    def __init__(self, origin: Origin) -> None:
        self.origin, self.draft = origin, Draft()
        self.lift, self.functions = Lifter(self.draft), Functions(self.draft)
        self.modelling, self.scope = Modelling(self.draft, origin), Scope("")

    trusts_no_list = False  # for where a library has changed a list in place

    def inline(self, function: Closure, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    def comprehension(self, element: ast.expr, clauses: list[ast.comprehension]) -> Any:
        raise NotImplementedError

    def located(self, unknown: Unknown, node: Any) -> Unknown:
        if not unknown.place:
            unknown.place = f"{self.scope.filename}, line {node.lineno}"
            unknown.loop = unknown.loop or (self.draft.loops[-1] if self.draft.loops else None)
        return unknown

    def value(self, node: ast.expr | None) -> Any:
        self.lift.spend()
        try:
            return None if node is None else self._value(node)
        except Unknown as unknown:
            return self.located(unknown, node)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(x) if type(x) in (int, float) and x != float("inf"):
                return number(exact(Decimal(vars(node).get("typed", repr(x)))))
            case ast.Constant(x):
                return x
            case ast.Name(name):
                return self.lookup(name)
            case ast.BinOp(a, operator, b) if type(operator) in OPERATORS:
                return combined(self.draft, OPERATORS[type(operator)], self.value(a), self.value(b))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, x):
                return -as_term(self.value(x)) if isinstance(sign, ast.USub) else self.value(x)
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.Subscript(owner, index):
                return self._item(self.value(owner), index)
            case ast.Call(function, arguments, keywords):
                callee, values = self.value(function), self._spread(arguments)
                given = [(keyword.arg, self.value(keyword.value)) for keyword in keywords]
                pairs = [pair for key, x in given for pair in ([(key, x)] if key else self._entries(x))]
                return self.call(callee, values, dict(pairs))
            case ast.IfExp(test, then, otherwise):
                return self.draft.choose(self.value(test), lambda: self.value(then), lambda: self.value(otherwise))
            case ast.UnaryOp(ast.Not(), x):
                return _negated(self.value(x))
            case ast.BoolOp(operator, operands):
                return self._logical(isinstance(operator, ast.And), map(self.value, operands))
            case ast.Compare(first, relations, others):
                sides = [self.value(side) for side in (first, *others)]
                return self._logical(True, map(self._compared, map(type, relations), sides, sides[1:]))
        return self._built(node)

    def _built(self, node: ast.expr) -> Any:
        match node:
            case ast.Tuple(items):
                return tuple(self._spread(items))
            case ast.List([*items, ast.Starred(rest)]):
                return Items.of(self.draft, self._spread(items)).joined(self.functions.items(self.value(rest)))
            case ast.List(items):
                return Items.of(self.draft, self._spread(items))
            case ast.Dict(keys, values) if None not in keys:
                entries = dict(zip(map(self.value, keys), map(self.value, values)))
                if entries and all(isinstance(key, str) for key in entries):
                    return {key: self.bound(x, key) for key, x in entries.items()}
                cells = {integer(key): (key, x) for key, x in entries.items()}
                return Items(self.draft, number(len(cells)), cells=cells)
            case ast.ListComp(element, clauses) | ast.GeneratorExp(element, clauses):
                return self.comprehension(element, clauses)
            case ast.Lambda():
                return self.closure(node)
            case ast.JoinedStr(pieces):  # only a name matters: its stem, and perhaps an index
                parts = [self.value(x.value if isinstance(x, ast.FormattedValue) else x) for x in pieces]
                text = next((k for k, part in enumerate(parts) if not isinstance(part, str)), len(parts))
                return ("".join(parts[:text]), *parts[text:]) if parts[text:] else "".join(parts)
        raise Unknown(f"`{ast.unparse(node)[:60]}` is not read")

    def closure(self, node: ast.FunctionDef | ast.Lambda) -> Closure:
        wanted = node.args
        pairs = [*zip(reversed(wanted.posonlyargs + wanted.args), reversed(wanted.defaults))]
        defaults = {a.arg: self.value(x) for a, x in (*pairs, *zip(wanted.kwonlyargs, wanted.kw_defaults)) if x}
        return Closure(node, self.scope, defaults)

    def _entries(self, value: Any) -> Any:
        return value.items() if isinstance(value, dict) else [(key, None) for key in unpacked(value)]

    def _spread(self, nodes: list[ast.expr]) -> list[Any]:
        groups = (unpacked(self.value(x.value)) if isinstance(x, ast.Starred) else [self.value(x)] for x in nodes)
        return [value for group in groups for value in group]

    def _logical(self, is_and: bool, values: Any) -> Any:
        found = next(values)
        while _varies(found) or (following := next(values, self)) is not self:
            if _varies(found):
                for value in values:
                    found = compared("and" if is_and else "or", found, as_term(value))
                break
            if holds(found) != is_and:
                break
            found = following
        return found

    def _compared(self, relation: type, a: Any, b: Any) -> Any:
        if relation in _OPPOSITES:
            return _negated(self._compared(_OPPOSITES[relation], a, b))
        for side in (a, b):
            if isinstance(side, Unknown):
                raise side
        if b is None and isinstance(a, Term) and a.varies() and a.variable:
            return a.variable.attributes.get("is None", False)
        if relation is ast.In:
            return any(holds(self._compared(ast.Eq, a, item)) for item in unpacked(b))
        if relation is ast.Is or (relation is ast.Eq and not all(isinstance(x, (Term, bool)) for x in (a, b))):
            return a == b
        a, b = (b, a) if relation in (ast.Gt, ast.GtE) else (a, b)
        return b == INFINITY if INFINITY in (a, b) else compared(_RELATIONS[relation], as_term(a), as_term(b))

    def lookup(self, name: str) -> Any:
        scope: Scope | None = self.scope
        while scope:
            if name in scope.variables:
                value = scope.variables[name]
                is_doubted = is_unread(value) or (
                    self.trusts_no_list and isinstance(value, Items) and (value.is_table or not value.member)
                )
                if is_doubted and scope.frame and scope.is_final(name):
                    found = self.lift(scope.frame.variables[name], name)
                    scope.variables[name] = value if is_unread(found) else found
                return scope.variables[name]
            if name in scope.existing:
                is_constant = name in ("ZERO", "ONE", "pi")
                found = self.lift(scope.existing[name], "" if is_constant else name)
                return Term("pi") if name == "pi" else scope.variables.setdefault(name, found)
            scope = scope.parent
        return Library(name) if hasattr(builtins, name) else Unknown(f"{name} has no value that can be read")

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Unknown):
            return owner
        if isinstance(owner, Library):
            return Term("pi") if name == "pi" else Library(name)
        if isinstance(owner, Items) and name == "shape":
            return (owner.length, row.length) if isinstance(row := owner.get(ZERO), Items) else (owner.length,)
        known = owner.variable.attributes if isinstance(owner, Term) and owner.variable else {}
        if name in (known := owner.attributes if isinstance(owner, Instance) else known):
            return known[name]
        if isinstance(owner, Instance) and (real := inspect.getattr_static(owner.real, name, self)) is not self:
            if isinstance(real, property):
                return self.call(self.lift(real.fget), [owner], {})
            found = self.lift(real, name)
            of_class = owner.real if issubclass(type(owner.real), type) else type(owner.real)
            if (
                isinstance(found, Closure)
                and type(real) is not staticmethod
                and inspect.getattr_static(of_class, name, None) is real
            ):
                return Bound(found, (owner,))
            return owner.attributes.setdefault(name, found)
        return Bound(Library(name), (owner,))

    def _item(self, owner: Any, index: ast.expr) -> Any:
        if isinstance(index, ast.Slice):
            low, high, step = map(self.value, (index.lower, index.upper, index.step))
            return sliced(self.functions.items(owner), low, high, step)
        key = self.value(index)
        if isinstance(owner, (dict, str)):
            found = owner.get(key, self) if isinstance(owner, dict) else (owner[integer(key) :] or [self])[0]
            return Unknown("this key was never set") if found is self else found
        for part in key if isinstance(key, tuple) else [key]:
            items = self.functions.items(owner)
            owner = items.get(items.position(part))
        return owner

    def call(self, callee: Any, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
        match callee:
            case Bound(function, first, given):
                return self.call(function, [*first, *arguments], {**given, **keywords})
            case Term(kind="function"):
                return self.call(Library("value"), [callee, *arguments], keywords)
            case Closure():
                return self.inline(callee, arguments, keywords)
            case type():
                return self._instance(callee, arguments, keywords)
            case Instance():
                return self.call(self.attribute(callee, "__call__"), arguments, keywords)
            case Library("partial") if arguments:
                return Bound(arguments[0], tuple(arguments[1:]), keywords)
            case Library(name):
                return self._library(name, arguments, keywords)
        raise callee if isinstance(callee, Unknown) else Unknown("this call is not read")

    def _library(self, name: str, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
        name = "place" if name == "_place" else name
        if self.modelling.answers(name, arguments[0] if arguments else None):
            try:
                return _applied(getattr(self.modelling, name), name, arguments, keywords)
            except Unknown as unknown:
                self.draft.add(None, lost(unknown))
                raise
        if name == "append" and len(arguments) == 2 and isinstance(arguments[0], Items):
            arguments[1] = self.bound(arguments[1], arguments[0].name, "argument")
        try:
            return _applied(self.functions.named(name), name, arguments, keywords)
        except Unknown as unknown:
            if name in ("append", "extend", "insert", "pop", "sort") and arguments and isinstance(arguments[0], Items):
                arguments[0].spoil(unknown)
            raise

    def _instance(self, of_class: type, arguments: list[Any], keywords: Mapping[str, Any]) -> Instance:
        made = Instance(of_class)
        if dataclasses.is_dataclass(of_class) or hasattr(of_class, "_fields"):
            names = getattr(of_class, "_fields", None) or [item.name for item in dataclasses.fields(of_class)]
            made.attributes = {
                key: self.bound(x, key, "argument") for key, x in (*zip(names, arguments), *keywords.items())
            }
        else:
            self.call(self.attribute(made, "__init__"), arguments, keywords)
        return made

    def bound(self, value: Any, name: str, role: str = "assigned") -> Any:
        """The value as a name holds it. A formula gets a line, and the name of the outermost call prevails."""
        name = "" if name == "_" else name
        if isinstance(value, Closure):
            return dataclasses.replace(value, name=value.name or name)
        if isinstance(value, Items):
            if name and role == "assigned" and self.scope.depth < value.depth:
                value.name, value.depth = name, self.scope.depth
                if sequence := value.sequence or (value.is_table and value.member.variable):
                    sequence.name = name
            self.bound(value.member, name)
        if not isinstance(value, Term) or value.kind == "condition" or value.word in ANSWERS:
            return value
        if not value.variable:
            is_unit = value in (ZERO, ONE)  # as an argument, it often makes a term vanish
            if value.word == "exact" and (
                (role == "argument" and is_unit) or value.kind != "number" or self.draft.counters
            ):
                return value
            if value.varies() and is_linear(value):  # such as k + 1
                return collected(value)
            value = self.draft.define(value, name, role)
        variable, depth = value.variable, self.scope.depth + (role == "argument")
        if name and depth < variable.depth and variable.role in SIMPLE:
            variable.name, variable.depth = name, depth
            variable.role = variable.role if role == "argument" else "assigned"
        return value


def _applied(function: Callable[..., Any] | None, name: str, arguments: list[Any], keywords: Mapping[str, Any]) -> Any:
    try:
        inspect.signature(function).bind(*arguments, **keywords)  # type: ignore[arg-type]
    except TypeError:
        raise Unknown(f"this call of {name} is not read") from None
    return function(*arguments, **keywords)  # type: ignore[misc]
