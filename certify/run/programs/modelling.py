"""What the calls of PEPit and of certify's own API add to a program."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...kernel.classes import Class
from ...kernel.functions import ConvexIndicatorFunction, SmoothStronglyConvexQuadraticFunction
from ...kernel.operators import LinearOperator, Transpose
from ...model.build import NEED_MINIMISER
from .draft import ANSWERS, Draft, every, holds
from .lists import Items
from .names import parts_of
from .origin import Origin
from .scopes import INFINITY, Instance, Library
from .terms import SIMPLE, ZERO, Term, Unknown, Variable, as_term, number

STEPS = ("solution", "prox", "argmin", "search")
_NULL = Term("exact", ZERO.parts, "vector")


@dataclass(frozen=True)
class Declared:
    kind: type[Class]
    has_one_answer: bool
    is_told_so: bool  # the class alone would allow several
    keywords: tuple[str, ...]


def declarations(function: Term) -> list[Declared]:
    """Of the terms of a sum of functions."""
    if function.word == "declare":
        return [function.parts[0]]
    parts = [function.variable.formula] if function.variable else function.parts
    return [x for part in parts if isinstance(part, Term) and part.kind == "function" for x in declarations(part)]


def leaves(function: Term) -> list[Term]:
    """The terms of a sum of functions."""
    formula = function.variable.formula if function.variable and not function.parts[1:] else function
    if formula is None or formula.word not in ("+", "-", "*", "/", "negative"):
        return [function]
    return [leaf for part in formula.parts if part.kind == "function" for leaf in leaves(part)]


def unpacked(value: Any) -> list[Any]:
    if isinstance(value, Items):
        return value.values()
    if not isinstance(value, (tuple, dict, str)):
        raise value if isinstance(value, Unknown) else Unknown("this is not a list")
    return list(value)


class Modelling:
    """Each method stands for the call with its name and parameters, apart from `answers` and `complete`."""

    def __init__(self, draft: Draft, origin: Origin) -> None:
        self._draft, self._origin = draft, origin
        self.problem: Instance | None = None

    def answers(self, name: str, owner: Any) -> bool:
        """Whether a call with this name and first argument is one of ours, and not such as `np.gradient`."""
        is_method = isinstance(owner, Term) or (owner is self.problem and name.startswith(("set_", "add_", "declare_")))
        is_function = name in ("PEP", "Point", "Expression") or name.endswith("_step")
        return (
            (is_method or is_function)
            and name not in ("answers", "complete")
            and name[:1] != "_"
            and name in vars(Modelling)
        )

    def PEP(self) -> Instance:
        if any(line.formula.word == "solved" for line in self._draft.blocks[0]):
            raise Unknown("this is a later problem")
        self._draft.keep_only_numbers()  # the rest belongs to an earlier problem
        self.problem = Instance()
        return self.problem

    def declare_function(self, _: Any, function_class: Any, reuse_gradient: Any = None, **given: Any) -> Term:
        name, of_class = given.pop("name", None), function_class.name if isinstance(function_class, Library) else ""
        members = [member for member in self._origin.members if member.kind.__name__ == of_class]
        if not members:
            raise Unknown("a program has only the unchanged classes of PEPit and certify")
        # The class may overrule what is asked for, so the run says which it is.
        member = min(members, key=lambda member: member.reuse_gradient != holds(reuse_gradient))
        kind, is_continuous = member.kind, member.declared(lambda _: 0).is_continuous()
        wanted = [parameter.name for parameter in kind.parameters()]
        values = {key: as_term(given[key]) for key in wanted if given.get(key) not in (None, INFINITY)}
        if kind is ConvexIndicatorFunction and "R" in values and "center" not in values:
            values["center"] = self.Point(name="c")
        declared = Declared(kind, member.reuse_gradient, member.reuse_gradient and not is_continuous, tuple(values))
        f = self._draft.new(Term("declare", (declared, *values.values()), "function"))
        f.variable.attributes |= given
        if kind is LinearOperator and any(other.kind is Transpose for other in self._origin.members):
            transpose = Term("declare", (Declared(Transpose, True, False, ("of",)), f), "function")
            f.variable.attributes["T"] = self._draft.new(transpose)
        if kind is SmoothStronglyConvexQuadraticFunction:
            f.variable.attributes["minimiser"] = self.stationary_point(f)
        return self.named(f, name)  # type: ignore[no-any-return]

    def declare_block_partition(self, *_: Any, **__: Any) -> None:
        raise Unknown("a program has no block partition")

    def complete(self) -> None:
        """Some classes take a minimiser for granted."""
        lines = self._draft.blocks[0]
        solved = [line.formula.parts[0] for line in lines if line.formula.word == "solution"]
        for line in list(lines):
            if (
                line.formula.word == "declare"
                and issubclass(line.formula.parts[0].kind, NEED_MINIMISER)
                and line.target
                and (line.target not in solved)
            ):
                self.stationary_point(line.target)

    def named(self, item: Any, name: Any = None) -> Any:
        """The name is text, or the pieces of an f-string. A function's value needs none: it is f(x)."""
        text, index = (name[0], name[1] if len(name) > 1 else None) if isinstance(name, tuple) else (name, None)
        found = parts_of(text) if isinstance(text, str) else None
        if (
            not (found and isinstance(item, Term))
            or item.word == "exact"
            or (item.word, item.kind) == ("value", "form")
        ):
            return item
        item = item if item.variable else self._draft.define(item)
        if item.variable.depth >= 0 and item.variable.role in SIMPLE:
            variable = item.variable
            (variable.name, variable.letter, written), variable.depth = found, -1
            variable.index = index if isinstance(index, Term) else None if written is None else number(written)
        return item

    set_name = named

    def _point(self, x: Any) -> Term:
        x = as_term(x)
        is_image = x.word in ANSWERS and x.parts[0].variable and x.parts[0].variable.formula.word == "declare"
        return x if x.variable or is_image else self._draft.define(x, role="argument")

    def _value(self, f: Term, x: Term) -> Any:
        has_values = all(declared.kind.has_values for declared in declarations(f))
        return Term("value", (f, x), "form") if has_values else Unknown("an operator has no value")

    def _answer(self, f: Term, x: Term) -> Term:
        return Term("grad" if any(d.kind.has_values for d in declarations(f)) else "value", (f, x), "vector")

    def oracle(self, f: Term, point: Any) -> tuple[Term, Any]:
        x = self._point(point)
        if all(declared.has_one_answer for declared in declarations(f)):
            self._draft.state("ask", f, x)
            return self._answer(f, x), self._value(f, x)
        return self._draft.new(Term("subgradient", (f, x), "vector")), self._value(f, x)

    def gradient(self, f: Term, point: Any, name: Any = None) -> Any:
        return self.named(self.oracle(f, point)[0], name)

    subgradient = gradient

    def value(self, f: Term, point: Any, name: Any = None) -> Any:
        self._draft.state("ask", f, x := self._point(point))
        return self._value(f, x)

    def Point(self, *_: Any, name: Any = None, **__: Any) -> Any:
        return self.named(self._draft.new(Term("vector", (), "vector")), name or next(iter(_), None))

    def Expression(self, *_: Any, **__: Any) -> Term:
        return self._draft.new(Term("scalar", (), "form"))

    def set_initial_point(self, _: Any, name: Any = None) -> Any:
        self._draft.state("keep", x := self.Point(name=name))
        return x

    def _step(self, word: str, *parts: Any) -> Term:
        return self._draft.new(Term(word, tuple(map(as_term, parts)), "vector"))

    def stationary_point(self, f: Term, return_gradient_and_function_value: Any = False, name: Any = None) -> Any:
        x = self.named((f.variable and f.variable.attributes.get("minimiser")) or self._step("solution", f), name)
        return (x, _NULL, self._value(f, x)) if holds(return_gradient_and_function_value) else x

    def fixed_point(self, f: Term, name: Any = None) -> tuple[Any, ...]:
        x = self.Point(name=name)
        return x, *self.place(f, x, x)

    def place(self, f: Term, point: Any, gradient: Any) -> tuple[Term, Any]:
        self._draft.state("sample", f, x := self._point(point), as_term(gradient))
        return gradient, self._value(f, x)

    def add_point(self, f: Term, triplet: Any) -> None:
        """A free number that is given as the value is that value from now on."""
        point, gradient, value = unpacked(triplet)
        if isinstance(actual := self.place(f, point, gradient)[1], Unknown):
            return
        lines = self._draft.blocks[-1]
        if free := [line for line in lines if line.target == value and line.formula.word == "scalar"]:
            lines.remove(free[0])
            self._draft.add(value, actual)
            value.variable.formula = actual
        else:
            self._draft.state("assume", Term("==", (as_term(value), actual), "condition"))

    def proximal_step(self, x0: Any, f: Any, gamma: Any) -> tuple[Any, ...]:
        x = self._step("prox", f, gamma, start := self._point(x0))
        return x, (start - x) / as_term(gamma), self._value(f, x)

    def shifted_optimization_step(self, dir: Any, f: Any) -> tuple[Any, ...]:
        return (x := self._step("argmin", f, dir)), dir, self._value(f, x)

    def linear_optimization_step(self, dir: Any, ind: Any) -> tuple[Any, ...]:
        return self.shifted_optimization_step(-as_term(dir), ind)

    def bregman_gradient_step(self, gx0: Any, sx0: Any, mirror_map: Any, gamma: Any) -> tuple[Any, ...]:
        return self.shifted_optimization_step(as_term(sx0) - as_term(gamma) * gx0, mirror_map)

    def bregman_proximal_step(self, sx0: Any, mirror_map: Any, min_function: Any, gamma: Any) -> tuple[Any, ...]:
        """After a step on a sum, a program cannot name the terms' subgradients. So without gradients it lists them."""
        if all(declared.has_one_answer for declared in declarations(min_function + mirror_map)):
            x = self._step("argmin", as_term(gamma) * min_function + mirror_map, sx0)
            return x, *(part(f, x) for f in (mirror_map, min_function) for part in (self._answer, self._value))
        g, value = self.oracle(min_function, x := self.Point())
        return x, *self.place(mirror_map, x, self._point(as_term(sx0) - as_term(gamma) * g)), g, value

    def exact_linesearch_step(self, x0: Any, f: Any, directions: Any, name: Any = None) -> tuple[Any, ...]:
        x = self.named(self._step("search", f, x0, *unpacked(directions)), name)
        return x, self._answer(f, x), self._value(f, x)

    def add_constraint(self, _: Any, constraint: Any, name: Any = None) -> None:
        relation = as_term(constraint)
        self._draft.state("assume", Term(relation.word.replace("<=", "<").replace("<", "<="), relation.parts))

    def set_initial_condition(self, owner: Any, condition: Any, name: Any = None) -> None:
        self.add_constraint(owner, condition)

    def add_psd_matrix(self, _: Any, matrix_of_expressions: Any, name: Any = None) -> None:
        rows = [list(map(as_term, unpacked(row))) for row in unpacked(matrix_of_expressions)]
        self._draft.state("semidefinite", *(Term("list", tuple(row[: k + 1])) for k, row in enumerate(rows)))
        for a, b in ((row[j], rows[j][i]) for i, row in enumerate(rows) for j in range(i) if row[j] != rows[j][i]):
            self._draft.state("assume", Term("==", (a, b)))

    def set_performance_metric(self, _: Any, expression: Any, name: Any = None) -> None:
        self._draft.state("metric", as_term(expression))

    def set_lyapunov_function(self, _: Any, potential: Any, before: Any, after: Any, floor: Any = None) -> None:
        """The state is all that the potential is made of: each of its points, and each answer of an oracle there."""
        moves = dict(zip(map(self._point, unpacked(before)), map(self._point, unpacked(after))))
        forms = {"potential": as_term(potential)} | ({} if floor is None else {"floor": as_term(floor)})
        formulas = {line.target: line.formula for line in every(self._draft.blocks[0])}
        images: dict[Term, Term] = {}

        def image(term: Any) -> Any:
            if not isinstance(term, Term) or term.kind in ("number", "function") or term in images:
                return images.get(term, term)
            formula = formulas.get(term, term)
            if term in moves and formula.word == "vector":
                return images.setdefault(term, moves[term])
            if formula.word in ("solution", "exact"):
                return images.setdefault(term, term) if term.variable else term
            if formula.word in ("vector", "at"):
                raise Unknown("the potential uses a point that is not in the state `before`")
            moved = Term(formula.word, tuple(map(image, formula.parts)), formula.kind)
            if term.variable and term.kind == "vector":
                return images.setdefault(term, moves.get(term) or self._draft.define(moved))
            return images.setdefault(term, moved) if term.word in ANSWERS else moved

        solutions = [x.target for x in self._draft.blocks[0] if x.target and x.formula.word == "solution"]
        for term in (*moves, *forms.values(), *solutions):
            image(term)
        samples = [term.parts for term in images if term.word in ANSWERS]
        for f, x in samples + [(leaf, xs) for xs in solutions for leaf in leaves(formulas[xs].parts[0])]:
            image(self._value(f, x))
            image(self._answer(f, x))
        for word, form in forms.items():
            self._draft.state(word, form)
        for old, new in images.items():
            self._draft.state("becomes", old, new)


def is_free(variable: Variable) -> bool:
    """Whether its line gives no formula that could stand in its place."""
    word = variable.formula.word if variable.formula else ""
    return word in (*STEPS, "subgradient", "declare", "vector", "scalar", "list")
