"""What a program assumes, line by line, as a paper would say it and in any notation.

Each name is defined once, so a program is a set of conditions. An outermost loop becomes a heading. A line inside a
further loop or branch carries that with it: "... if k < n - 1". Lines that never ran say nothing, and are left out.
"""

import ast
import re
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

_RELATIONS = {ast.Lt: ["<", ">="], ast.LtE: ["<=", ">"], ast.Eq: ["=", "!="]}  # each with its negation
_MIRRORED = str.maketrans("<>", "><")
LET, SUPPOSE, ASSUME = "Let", "Suppose that", "Assume that"
_FREE = {"vector": " is any vector", "scalar": " is any real number"}
_MOST_NAMED = 3  # members of a list


class Guard(NamedTuple):
    """("for", "k = 0, ..., n") or ("if", "k < n")."""

    word: str
    text: str


class Passage(NamedTuple):
    """The formulas that follow a verb, or after `SUPPOSE` the clauses. `loop` is a heading for them."""

    verb: str
    rows: Sequence[str]
    loop: str = ""


class Line(NamedTuple):
    guards: Sequence[Guard]
    verb: str
    text: str


def _together(clauses: Sequence[str]) -> Iterator[str]:
    """With "x is any vector; y is any vector" as one clause."""
    for ending, group in groupby(clauses, lambda clause: next(filter(clause.endswith, _FREE.values()), "")):
        *first, last = group
        if ending and first:
            names = ", ".join(clause.removesuffix(ending) for clause in first)
            yield f"{names} and {last.removesuffix(ending)}{ending.replace(' is ', ' are ')}s"
        else:
            yield from [*first, last]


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
        for loop, group in groupby(self.lines, lambda line: line.guards[:1]):
            lines, heading = list(group), f"For {self.inline(loop[0].text)}" if loop else ""
            if loop:  # what it declares comes first, and then its formulas, together
                formulas = [line for line in lines if line.verb != SUPPOSE]
                if any(line.verb == LET for line in formulas):
                    formulas = [self._among_definitions(line) for line in formulas]
                lines = [line for line in lines if line.verb == SUPPOSE] + formulas
            for verb, alike in groupby(lines, lambda line: line.verb):
                rows = [self._row(line) for line in alike]
                yield Passage(verb, list(_together(rows)) if verb == SUPPOSE else rows, heading)

    def _among_definitions(self, line: Line) -> Line:
        return Line(line.guards, LET, self.fill("assumed", line.text)) if line.verb == ASSUME else line

    def _row(self, line: Line) -> str:
        guards, verb, text = line
        if verb == SUPPOSE:
            return text + "".join(f", {word} {self.inline(condition)}" for word, condition in self._said(guards[1:]))
        return self._guarded(text, guards[1:])

    def _guarded(self, formula: str, guards: Sequence[Guard]) -> str:
        for word, text in self._said(guards):
            formula = self.fill(word, formula, text)
        return formula

    def _said(self, guards: Sequence[Guard]) -> Iterator[Guard]:
        """The innermost first, with nested conditions as one."""
        for word, alike in groupby(reversed(guards), lambda guard: guard.word):
            group = list(alike)
            conditions = self.fill("and").join(guard.text for guard in reversed(group))
            yield from [Guard(word, conditions)] if word == "if" else group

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
            before, after = (self._guarded(self.spell(part), guards) for part in pair)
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
        if spell.selected and self.statement.recurrence:
            yield "In a state, it is the one that a line or an optimality condition gives at that point, if any does."
        if any(function.single_valued and spell.has_several(k) for k, function in enumerate(functions)):
            yield "Where an oracle has a fixed choice, every line and every optimality condition uses it."
        if not any(line.verb == SUPPOSE and not line.guards for line in self.lines):
            yield "The vectors may have any dimension."
        sums = [total.terms for totals in self.program.sums.values() for total in totals]
        if any(
            len(rough & terms.keys()) > 1 or not all(is_nonnegative(terms[k]) for k in rough & terms.keys())
            for terms in sums
        ):
            yield "A subgradient of a sum is here the sum of subgradients of its terms, in optimality conditions too."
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
                case ast.If(ast.Compare() as test, inner, otherwise):
                    yield from self._branches(test, inner, otherwise, guards)
                case ast.Assign([target], formula):
                    yield from (Line(guards, *said) for said in self._assigned(target, formula))
                case ast.Expr(ast.Call(ast.Name(role), arguments)) if role in self.roles:
                    self.roles[role].append((guards, arguments))
                case ast.Expr(ast.Call(ast.Name("semidefinite"), rows)):
                    lower = [[*map(spell, row.elts)] for row in rows if isinstance(row, ast.List)]
                    yield from (Line(guards, ASSUME, row) for row in spell.matrix(lower))
                case ast.Expr(formula):
                    yield Line(guards, ASSUME, self._assumed(formula))
                case _:
                    raise InputError(f"{ast.unparse(line)[:80]!a} cannot be printed")

    def _branches(
        self, test: ast.Compare, inner: Sequence[ast.stmt], otherwise: Sequence[ast.stmt], guards: list[Guard]
    ) -> Iterator[Line]:
        if not guards:  # outside loops, the condition of the branch that ran is simply true
            yield from self._block([*inner, *otherwise], guards)
            return
        sides, signs = [self.spell(test.left), self.spell(test.comparators[0])], _RELATIONS[type(test.ops[0])]
        match test:  # how a program says that two numbers differ
            case ast.Compare(ast.Constant("0"), [ast.Lt()], [ast.Call(ast.Name("abs"), [ast.BinOp(a, ast.Sub(), b)])]):
                sides, signs = [self.spell(b), self.spell(a)], ["!=", "="]
            case ast.Compare(ast.Constant("0"), [ast.Lt()], [ast.Call(ast.Name("abs"), [a])]):
                sides, signs = ["0", self.spell(a)], ["!=", "="]
        if isinstance(test.left, ast.Constant):
            sides, signs = sides[::-1], [sign.translate(_MIRRORED) for sign in signs]
        tests = [Guard("if", self.fill(sign, *sides)) for sign in signs]
        lines = [*self._block(inner, [*guards, tests[0]]), *self._block(otherwise, [*guards, tests[1]])]
        if [(line.verb, line.guards) for line in lines] == [(LET, [*guards, guard]) for guard in tests]:
            (name, _, first), (other, _, second) = (line.text.partition(" = ") for line in lines)
            if name == other and second and (cases := self.spell.cases(first, tests[0].text, second)):
                lines = [Line(guards, LET, f"{name} = {cases}")]
        yield from lines

    def _assumed(self, formula: ast.expr) -> str:
        spell = self.spell
        match formula:
            case ast.Call(ast.Name("assume"), [ast.Compare(a, [relation], [b])]):
                return self.fill(_RELATIONS[type(relation)][0], spell(a), spell(b))
            case ast.Call(ast.Name("sample"), [functions, point, gradient]):
                return self._answers(functions, spell(point), spell(gradient), answer_first=False)
            case ast.Call(functions, [point]) if all(kind.has_values for kind in spell.kinds(functions)):
                spell.evaluated.update(spell.asked(functions))
                return self.fill("finite", spell(functions, ATOM), spell(point))
            case ast.Call(functions, [point]):
                return self.fill("defined", spell(functions, ATOM), spell(point))
        raise InputError(f"{ast.unparse(formula)[:80]!a} cannot be printed")

    def _assigned(self, target: ast.expr, formula: ast.expr) -> Iterator[tuple[str, str]]:
        spell, name = self.spell, self.spell(target)
        match formula:
            case ast.List([]):
                pass
            case ast.List(items):
                members = [spell.indexed(name, [str(k)]) for k in range(len(items))]
                members[1:-1] = members[1:-1] if len(items) <= _MOST_NAMED else [self.fill("dots")]
                sides = (", ".join(side) for side in (members, map(spell, items)))
                yield LET, " = ".join(map(spell.bracketed, sides) if len(items) != 1 else sides)
            case ast.Call(ast.Name("vector" | "scalar" as word), []):
                yield SUPPOSE, self.inline(name) + _FREE[word]
            case ast.Call(ast.Name("solution"), [functions]):
                steps = self._steps(formula)
                role = "minimiser" if self._all_minimise(steps) else "stationary point"
                role = "zero" if any(is_inclusion(step, self.statement) for step in steps) else role
                yield SUPPOSE, f"{self.inline(name)} is a {role} of {self.inline(spell(functions))}"
            case ast.Call(ast.Name("subgradient"), [functions, point]):
                yield LET, self._answers(functions, spell(point), name)
            case ast.Call(ast.Name("prox"), [functions, size, start]):
                yield self._prox(target, functions, size, start, self._steps(formula))
            case ast.Call(ast.Name("argmin"), [functions, tilt]):
                yield self._argmin(name, functions, tilt, self._steps(formula))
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
        text = max((membership(self.statement.functions[k], shown) for k in self.spell.asked(declaration)), key=len)
        return re.sub(r"^a (?=\$?[AEFHILMNORSX]\W)", "an ", text)  # an L-Lipschitz operator

    def _steps(self, formula: ast.expr) -> list[Step]:
        return [self.statement.steps[k] for k in self.program.steps[formula]]

    def _all_minimise(self, steps: Sequence[Step]) -> bool:
        return all(is_convex(step, self.statement) and not is_inclusion(step, self.statement) for step in steps)

    def _is_continuous(self, functions: ast.expr) -> bool:
        return not any(map(self.spell.has_several, self.spell.asked(functions)))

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

    def _implicit(self, functions: ast.expr, x: str, answer: str) -> tuple[str, str]:
        """Introduces a point of which only an optimality condition is known."""
        condition = self._answers(functions, x, answer)
        return (
            SUPPOSE,
            f"{self.inline(x)} {'is such that' if ' is ' in condition else 'satisfies'} {self.inline(condition)}",
        )

    def _prox(
        self, x: ast.expr, functions: ast.expr, size: ast.expr, start: ast.expr, steps: Sequence[Step]
    ) -> tuple[str, str]:
        spell, statement = self.spell, self.statement
        match size:
            case ast.Constant("1"):
                scaled = functions
            case ast.BinOp(ast.Constant("1"), ast.Div(), divisor):
                scaled = ast.BinOp(functions, ast.Div(), divisor)
            case _:
                scaled = ast.BinOp(size, ast.Mult(), functions)
        if any(is_inclusion(step, statement) for step in steps):
            return LET, self.fill("resolvent", spell(x), spell(scaled, QUOTIENT), spell.bracketed(spell(start)))
        # The step's condition gives the proximal point only if the subproblem is strongly convex.
        lows = [(curvature(step, statement), step.pull) for step in steps]
        if all(low is not None and is_positive(pull) and is_positive(low + pull) for low, pull in lows):
            return LET, self.fill("prox", spell(x), spell.script(scaled), spell.bracketed(spell(start)))
        return self._implicit(functions, spell(x), spell(ast.BinOp(ast.BinOp(start, ast.Sub(), x), ast.Div(), size)))

    def _argmin(self, x: str, functions: ast.expr, tilt: ast.expr, steps: Sequence[Step]) -> tuple[str, str]:
        spell, part = self.spell, self.spell.part(tilt)
        if not self._all_minimise(steps):
            return self._implicit(functions, x, str(part))
        linear = spell.applied("inner", [part.text, self.fill("dot")])
        return LET, self.fill(
            "argmin", x, spell.bracketed(f"{spell(functions)} {'+' if part.negative else '-'} {linear}")
        )

    def _search(self, x: ast.expr, functions: ast.expr, start: ast.expr, along: Sequence[ast.expr]) -> Iterator[str]:
        """The orthogonality is all that a proof may use. For a differentiable function, it needs no mention."""
        spell, directions = self.spell, [*map(self.spell, along)]
        has_values = all(kind.has_values for kind in spell.kinds(functions))
        if has_values:
            yield self.fill("search", spell(x), spell(functions, QUOTIENT), spell(start), ", ".join(directions))
        if not (has_values and self._is_continuous(functions)):
            move = spell(ast.BinOp(x, ast.Sub(), start))
            yield self.fill("orthogonal", spell.answer(functions, spell(x)), ", ".join([move, *directions]))
