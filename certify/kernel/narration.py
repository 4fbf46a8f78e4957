"""What a program assumes, line by line, as a paper would say it and in any notation.

Each name is defined once, so a program is a set of conditions. An outermost loop becomes a heading. A line inside a
further loop or branch carries that with it: "... if k < n - 1". Lines that never ran say nothing, and are left out.
"""

import ast
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .classes import Kind
from .errors import InputError
from .numbers import is_nonnegative, is_positive
from .outline import Outline, membership
from .roles import curvature, is_convex, is_inclusion
from .spelling import ATOM, POWER, QUOTIENT, Spelling
from .steps import Step

_RELATIONS = {ast.Lt: ("<", ">="), ast.LtE: ("<=", ">"), ast.Eq: ("=", "!=")}  # each with its negation
LET, SUPPOSE, ASSUME = "Let", "Suppose that", "Assume that"
_SAID_IN_WORDS = {"vector": "any vector", "scalar": "any real number"}
_MOST_NAMED = 3  # members of a list


class Guard(NamedTuple):
    """("for", "k = 0, ..., n") or ("if", "k < n")."""

    word: str
    text: str


class Passage(NamedTuple):
    """An opening, and the formulas that follow it, or with `in_words` the clauses."""

    opening: str
    rows: Sequence[str]
    in_words: bool = False
    is_loop: bool = False


class Line(NamedTuple):
    guards: Sequence[Guard]
    verb: str
    text: str


class Narration:
    """`roles` has the formulas of the lines metric, potential, floor and becomes, each with its guards."""

    def __init__(self, outline: Outline, spelling: Spelling) -> None:
        self.statement, self.inline = outline.content.statement, outline.notation.inline
        self.spell, self.fill, self.program = spelling, spelling.fill, spelling.program
        self.roles: dict[str, list[tuple[Sequence[Guard], list[ast.expr]]]] = {
            role: [] for role in ("metric", "potential", "floor", "becomes")
        }
        self.lines = list(self._block(self.program.body, []))

    def passages(self) -> Iterator[Passage]:
        def heading(line: Line) -> tuple[Sequence[Guard], str]:
            return line.guards[:1], LET if line.guards and line.verb == ASSUME else line.verb

        for (loop, verb), lines in groupby(self.lines, heading):
            rows = [self._row(line) for line in lines]
            opening = f"For {self.inline(loop[0].text)}" if loop else verb
            yield Passage(opening, rows, verb == SUPPOSE, bool(loop))

    def _row(self, line: Line) -> str:
        guards, verb, text = line
        if verb == SUPPOSE:
            return text + "".join(f", {word} {self.inline(condition)}" for word, condition in reversed(guards[1:]))
        return self.guarded(self.fill("assumed", text) if guards and verb == ASSUME else text, guards[1:])

    def guarded(self, formula: str, guards: Sequence[Guard]) -> str:
        for word, text in reversed(guards):
            formula = self.fill(word, formula, text)
        return formula

    def formulas(self, role: str) -> Iterator[str]:
        """Those of the metrics, the potential or the floor. One that is inside a loop is a minimum over the loop."""
        for guards, [form] in self.roles[role]:
            over = "; ".join(text for _, text in guards)
            yield self.fill("least", over, self.spell(form, POWER)) if guards else self.spell(form)

    def state(self) -> Iterator[tuple[str, str]]:
        """Each part of the state with what it becomes, but for values and gradients that follow their points."""
        moves = {(*guards, *map(ast.dump, pair)) for guards, pair in self.roles["becomes"]}
        for guards, pair in self.roles["becomes"]:
            match pair:
                case [ast.Call(ast.Name("grad"), [f, x]), ast.Call(ast.Name("grad"), [g, y])] | [
                    ast.Call(f, [x]),
                    ast.Call(g, [y]),
                ] if f in self.program.sums and ast.dump(f) == ast.dump(g) and self._is_continuous(f):
                    if (*guards, ast.dump(x), ast.dump(y)) in moves:
                        continue
            before, after = (self.guarded(self.spell(part), guards) for part in pair)
            yield before, after

    def conventions(self) -> Iterator[str]:
        """What the formulas leave unsaid where a function has several answers at a point, or none."""
        spell, functions = self.spell, self.statement.functions
        rough = {k for k, function in enumerate(functions) if function.kind.has_values and spell.has_several(k)}
        if rough & spell.evaluated:
            yield "A function is evaluated only where it has a subgradient."
        for chosen, form, what in (
            (spell.selected & rough, "one subgradient", "(sub)gradient"),
            (spell.selected - rough, "one image", "image"),
        ):
            if chosen:
                example = self.inline(self.fill(form, self._named(min(chosen)), self.fill("dot")))
                yield f"In a formula, {example} is any one {what}, chosen once for each point that is named."
        sums = [total.terms for totals in self.program.sums.values() for total in totals]
        if any(
            len(rough & terms.keys()) > 1 or not all(is_nonnegative(terms[k]) for k in rough & terms.keys())
            for terms in sums
        ):
            yield "In steps and optimality conditions, a subgradient of a sum is the sum of subgradients of its terms."
        if any(len({functions[k].kind.has_values for k in terms}) > 1 for terms in sums):
            yield "In a sum with operators, a function stands for its (sub)gradients."

    def _named(self, function: int) -> str:
        """A function as its declaration names it."""
        return next(
            self.spell(line.targets[0])
            for tree in self.program.body
            for line in ast.walk(tree)
            if isinstance(line, ast.Assign) and line.value in self.program.sums
            if function in self.spell.asked(line.value)
        )

    def _block(self, body: Sequence[ast.stmt], guards: list[Guard]) -> Iterator[Line]:
        spell = self.spell
        for line in (line for line in body if line in self.program.reached):
            match line:
                case ast.For(counter, ast.Call(_, [first, last]), inner):
                    ends = spell(first), spell(last)
                    are_adjacent = all(map(str.isdigit, ends)) and int(ends[0]) + 1 == int(ends[1])
                    span = f"{spell(counter)} = " + (", " if are_adjacent else f", {self.fill('dots')}, ").join(ends)
                    yield from self._block(inner, [*guards, Guard("for", span)])
                case ast.If(ast.Compare(a, [relation], [b]), inner, otherwise):
                    for branch, sign in zip((inner, otherwise), _RELATIONS[type(relation)]):
                        # Outside loops, the condition of a branch that ran is simply true.
                        test = Guard("if", self.fill(sign, spell(a), spell(b)))
                        yield from self._block(branch, guards and [*guards, test])
                case ast.Assign([target], formula):
                    yield from (Line(guards, *said) for said in self._assigned(target, formula, bool(guards)))
                case ast.Expr(ast.Call(ast.Name(role), arguments)) if role in self.roles:
                    self.roles[role].append((guards, arguments))
                case ast.Expr(formula):
                    yield Line(guards, ASSUME, self._assumed(formula))
                case _:
                    raise InputError(f"{ast.unparse(line)[:80]!a} cannot be printed")

    def _assumed(self, formula: ast.expr) -> str:
        spell = self.spell
        match formula:
            case ast.Call(ast.Name("assume"), [ast.Compare(a, [relation], [b])]):
                return self.fill(_RELATIONS[type(relation)][0], spell(a), spell(b))
            case ast.Call(ast.Name("semidefinite"), rows):
                return spell.matrix([[*map(spell, row.elts)] for row in rows if isinstance(row, ast.List)])
            case ast.Call(ast.Name("sample"), [functions, point, gradient]):
                return self._answers(functions, spell(point), spell(gradient), answer_first=False)
            case ast.Call(functions, [point]) if all(kind.has_values for kind in spell.kinds(functions)):
                spell.evaluated.update(spell.asked(functions))
                return self.fill("finite", spell(functions, ATOM), spell(point))
            case ast.Call(functions, [point]):
                return self.fill("defined", spell(functions, ATOM), spell(point))
        raise InputError(f"{ast.unparse(formula)[:80]!a} cannot be printed")

    def _assigned(self, target: ast.expr, formula: ast.expr, in_loop: bool) -> Iterator[tuple[str, str]]:
        spell, name = self.spell, self.spell(target)
        match formula:
            case ast.List(items):
                members = [spell.indexed(name, [str(k)]) for k in range(len(items))]
                members[1:-1] = members[1:-1] if len(items) <= _MOST_NAMED else [self.fill("dots")]
                sides = (", ".join(side) for side in (members, map(spell, items)))
                yield LET, " = ".join(map(spell.bracketed, sides) if len(items) != 1 else sides)
            case ast.Call(ast.Name("vector" | "scalar" as word), []):
                in_words = SUPPOSE, f"{self.inline(name)} is {_SAID_IN_WORDS[word]}"
                yield (LET, self.fill(word, name)) if in_loop else in_words
            case ast.Call(ast.Name("solution"), [functions]):
                steps = self._steps(formula)
                role = "minimiser" if self._all_minimise(steps) else "stationary point"
                role = "zero" if any(is_inclusion(step, self.statement) for step in steps) else role
                yield SUPPOSE, f"{self.inline(name)} is a {role} of {self.inline(spell(functions))}"
            case ast.Call(ast.Name("subgradient"), [functions, point]):
                yield LET, self._answers(functions, spell(point), name)
            case ast.Call(ast.Name("prox"), [functions, size, start]):
                yield LET, self._prox(target, functions, size, start, self._steps(formula))
            case ast.Call(ast.Name("argmin"), [functions, tilt]):
                yield LET, self._argmin(name, functions, tilt, self._steps(formula))
            case ast.Call(ast.Name("search"), [functions, start, *directions]):
                yield from ((LET, row) for row in self._search(target, functions, start, directions))
            case ast.Call(ast.Name(), [], given):
                yield SUPPOSE, f"{self.inline(name)} is {self._membership(formula, given)}"
            case _:
                yield LET, f"{name} = {spell(formula)}"

    def _membership(self, declaration: ast.expr, given: Sequence[ast.keyword]) -> str:
        formulas = {keyword.arg: keyword.value for keyword in given}

        def shown(name: str, kind: Kind, value: object) -> str:
            return self.inline(self.spell(formulas[name], POWER))

        # In a loop, only some of the functions may have a choice to make. The longest wording says so.
        return max((membership(self.statement.functions[k], shown) for k in self.spell.asked(declaration)), key=len)

    def _steps(self, formula: ast.expr) -> list[Step]:
        return [self.statement.steps[k] for k in self.program.steps[formula]]

    def _all_minimise(self, steps: Sequence[Step]) -> bool:
        return all(is_convex(step, self.statement) and not is_inclusion(step, self.statement) for step in steps)

    def _is_continuous(self, functions: ast.expr) -> bool:
        return all(kind.is_continuous() for kind in self.spell.kinds(functions))

    def _answers(self, functions: ast.expr, point: str, answer: str, answer_first: bool = True) -> str:
        """That the functions have this answer at the point."""
        spell, kinds = self.spell, self.spell.kinds(functions)
        if self._is_continuous(functions):
            return " = ".join([answer, spell.answer(functions, point)][:: 1 if answer_first else -1])
        lows = [kind.curvature()[0] for kind in kinds if not kind.is_continuous()]
        form = "subgradient" if all(low is not None and is_nonnegative(low) for low in lows) else "answer"
        return self.fill(
            form if all(kind.has_values for kind in kinds) else "image", answer, spell(functions, ATOM), point
        )

    def _prox(self, x: ast.expr, functions: ast.expr, size: ast.expr, start: ast.expr, steps: Sequence[Step]) -> str:
        spell, statement = self.spell, self.statement
        match size:
            case ast.Constant("1"):
                scaled = functions
            case ast.BinOp(ast.Constant("1"), ast.Div(), divisor):
                scaled = ast.BinOp(functions, ast.Div(), divisor)
            case _:
                scaled = ast.BinOp(size, ast.Mult(), functions)
        if any(is_inclusion(step, statement) for step in steps):
            return self.fill("resolvent", spell(x), spell(scaled, QUOTIENT), spell.bracketed(spell(start)))
        # The step's condition gives the proximal point only if the subproblem is strongly convex.
        lows = [(curvature(step, statement), step.pull) for step in steps]
        if all(low is not None and is_positive(pull) and is_positive(low + pull) for low, pull in lows):
            return self.fill("prox", spell(x), spell.script(scaled), spell.bracketed(spell(start)))
        return self._answers(functions, spell(x), spell(ast.BinOp(ast.BinOp(start, ast.Sub(), x), ast.Div(), size)))

    def _argmin(self, x: str, functions: ast.expr, tilt: ast.expr, steps: Sequence[Step]) -> str:
        spell, part = self.spell, self.spell.part(tilt)
        if not self._all_minimise(steps):
            return self._answers(functions, x, str(part))
        linear = spell.applied("inner", [part.text, self.fill("dot")])
        return self.fill("argmin", x, spell.bracketed(f"{spell(functions)} {'+' if part.negative else '-'} {linear}"))

    def _search(self, x: ast.expr, functions: ast.expr, start: ast.expr, along: Sequence[ast.expr]) -> Iterator[str]:
        """The orthogonality is all that a proof may use. For a differentiable function, it needs no mention."""
        spell, directions = self.spell, [*map(self.spell, along)]
        has_values = all(kind.has_values for kind in spell.kinds(functions))
        if has_values:
            yield self.fill("search", spell(x), spell(functions, QUOTIENT), spell(start), ", ".join(directions))
        if not (has_values and self._is_continuous(functions)):
            move = spell(ast.BinOp(x, ast.Sub(), start))
            yield self.fill("orthogonal", spell.answer(functions, spell(x)), ", ".join([move, *directions]))
