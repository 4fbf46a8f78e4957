"""Shortens a draft: drops what nothing needs, and makes one sequence of those that only copy each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from .draft import ANSWERS, Line, every, holds
from .modelling import STEPS, declarations, is_free, leaves
from .names import given_index, stem_of
from .potentials import index_potentials
from .terms import SIMPLE, Term, Unknown, Variable, collected, integer, is_whole, number, replaced, rewritten

SHORT_FORMULA = 3  # symbols of a number that a helper is given, for which a name is not worth a line
LONG_FORMULA = 25  # symbols of a helper's formula that keeps its line even if it is used once
_SAMPLING = (*ANSWERS, "ask", "subgradient", "sample")


def tidied(lines: list[Line], drops_unused_subgradients: bool) -> list[Line]:
    _prune(lines)
    index_potentials(lines)
    used = _uses(lines)
    for line in every(lines) if drops_unused_subgradients else ():
        if (
            line.formula.word == "subgradient"
            and line.target
            and (not used[line.target.variable])
            and all(declared.kind.has_values for declared in declarations(line.formula.parts[0]))
        ):
            line.target, line.formula = None, Term("ask", line.formula.parts)
    _keep_only(lines, lambda line: line.formula.word != "keep")
    while _rename_one(lines) or _inline(lines) or _shift_one(lines) or _continue_one(lines):
        pass
    if any(line.formula.word == "ask" for line in every(lines)):
        needed = _needed_questions(lines)
        _keep_only(lines, lambda line: line.formula.word != "ask" or line in needed)
    return _numbers_first(lines)


def _keep_only(lines: list[Line], is_kept: Callable[[Line], bool]) -> None:
    for line in lines:
        _keep_only(line.body, is_kept)
        _keep_only(line.otherwise, is_kept)
    lines[:] = [line for line in lines if (line.body or line.otherwise if line.is_block else is_kept(line))]


def _mentions(line: Line) -> Iterator[Variable]:
    indices = line.target.parts[1:] or filter(None, [line.target.variable.index]) if line.target else ()
    return (part.variable for term in (line.formula, *indices) for part in term.walk() if part.variable)


def _uses(lines: list[Line]) -> Counter[Variable]:
    return Counter(variable for line in every(lines) for variable in _mentions(line))


def _definitions(lines: list[Line]) -> dict[Variable, list[Line]]:
    found = defaultdict(list)
    for line in every(lines):
        if line.target:
            found[line.target.variable].append(line)
    return found


def _prune(lines: list[Line]) -> None:
    """Keeps the lines that state something or take a sample, and those that they need."""
    around = {inner: line for line in every(lines) for inner in line.body + line.otherwise}
    pending = [x for x in every(lines) if not (x.target or x.is_block) or x.formula.word in (*STEPS, "subgradient")]
    pending += [line for line in every(lines) if line.formula.word == "declare" or _is_named_answer(line)]
    definitions, needed = _definitions(lines), set()
    while pending:
        if (line := pending.pop()) not in needed:
            needed.add(line)
            pending += [other for variable in _mentions(line) for other in definitions.pop(variable, ())]
            pending += [around[line]] if line in around else []
    _keep_only(lines, needed.__contains__)
    for line in every(lines):
        if line.formula.word == "unknown":
            raise line.formula.parts[0]


def _is_named_answer(line: Line) -> bool:
    return (
        line.formula.word in ANSWERS
        and line.target is not None
        and line.target.variable.depth < 0
        and line.target.variable.role in SIMPLE
    )


def _substitute(lines: list[Line], rules: dict[Variable, Callable[..., Term]]) -> None:
    def rule(term: Term) -> Term | None:
        return rules[term.variable](*term.parts[1:]) if term.variable in rules else None

    for line in every(lines):
        line.target, line.formula = (
            line.target and rewritten(line.target, rule, rules),
            rewritten(line.formula, rule, rules),
        )
    _keep_only(lines, lambda line: line.target != line.formula)


def _as_function(pattern: Term, formula: Term) -> Callable[..., Term]:
    """The formula for other indices than those of the pattern, which are counters."""
    return lambda *indices: replaced(formula, dict(zip(pattern.parts[1:], indices)))


def _blocks(lines: list[Line]) -> list[list[Line]]:
    return [lines, *(block for line in every(lines) for block in (line.body, line.otherwise) if block)]


def _rename_one(lines: list[Line]) -> bool:
    """After `x[k + 1] = t[k]`, what defined t[k] defines x[k + 1]. Of several copies, one with t's stem is first."""
    choices, uses = [], _uses(lines)
    copies = (x for x in every(lines) if x.target and x.formula.variable and x.formula.variable.role == "carried")
    lagging = {x.target.variable for x in copies if x.target and x.target.varies()}  # as `old` after `old = x`
    for block in _blocks(lines):
        defined = {line.target for line in every(block)}
        for line in block:
            old = line.formula.variable
            if line.target and old and old.role in SIMPLE and line.formula in defined:
                new = line.target.variable
                is_namesake = stem_of(old.name) == stem_of(new.name)
                is_constant = not line.formula.parts[1:] and (old.kind != "vector" or _is_solution(old))
                if old.depth < 0 and not (old.index or line.formula.parts[1:]) and old.kind == "vector":
                    continue  # a name such as "anchor" is not given up
                if is_namesake or not is_constant or (uses[old] == 1 and not _is_solution(old)):
                    choices.append(
                        ((not is_namesake, new.role != "carried", new in lagging), line.formula, line.target)
                    )
    if not choices:
        return False
    _, source, target = min(choices, key=lambda choice: choice[0])
    old, new = source.variable, target.variable
    index = given_index(old) if old.index or old.name.rstrip("_0123456789") == new.name else None
    if index and target.parts[1:] and is_whole(shift := collected(index - target.parts[-1])):
        new.attributes.setdefault("shift", shift)
    if not new.name or (old.depth < 0 <= new.depth and (source.parts[1:] or old.index)):
        new.name, new.depth = stem_of(old.name) if target.parts[1:] else old.name, old.depth
    new.attributes.setdefault("began as", old.name)
    if new.role == "assigned":
        new.formula = old.formula if is_free(old) else new.formula
    _substitute(lines, {old: _as_function(source, target)})
    return True


def _is_solution(variable: Variable) -> bool:
    return variable.formula is not None and variable.formula.word == "solution"


def _inline(lines: list[Line]) -> bool:
    """Writes the formula in place of a name that says little. The point of a sample keeps its name."""
    uses, rules = _uses(lines), dict[Variable, Callable[..., Term]]()
    inside: set[Variable] = set()  # of the formulas that are moved. Their turn comes in the next round.
    terms = [part for line in every(lines) for part in line.formula.walk()]
    points = {term.parts[1].variable for term in terms if term.word in _SAMPLING}
    points |= {part.variable for term in terms if term.word == "becomes" for part in term.parts}
    counts = {part.variable for term in terms if term.word == "through" for part in term.walk()}
    claims = [term.parts[0] for term in terms if term.word == "claim"]
    claimed = {x.variable for c in claims for x in c.walk() if x.variable and (x is c or x.variable.role == "argument")}
    revised = {
        v
        for x in lines
        if x.target and not x.target.parts[1:]
        for v in _mentions(x)
        if v.name == x.target.variable.name
    }
    for variable, (line, *others) in _definitions(lines).items():
        if others or not line.target or variable.role not in SIMPLE or is_free(variable):
            continue
        size, is_once = sum(1 for part in line.formula.walk() if part.kind == variable.kind), uses[variable] == 1
        if variable.kind == "number":
            is_minor = (variable.role == "argument" and size <= SHORT_FORMULA) or (is_once and variable in claimed)
            is_minor |= is_once and (not variable.name or (variable.depth > 0 and bool(line.target.parts[1:])))
            is_minor |= is_once and variable in revised and size <= SHORT_FORMULA  # as in h = 1; h = h/L
            is_minor &= not (variable in counts and line.formula.word == "exact")
        else:
            is_minor = is_once and variable.depth > 0 and variable not in points and variable.role != "result"
            is_minor &= sum(1 for _ in line.formula.walk()) <= LONG_FORMULA
        is_trivial = line.formula.word in ("at", *ANSWERS) and variable not in points and variable.depth >= 0
        if (
            (is_minor or is_trivial)
            and (not any(other in rules for other in _mentions(line)))
            and (variable not in inside)
        ):
            inside.update(_mentions(line))
            rules[variable] = _as_function(line.target, line.formula)
    _substitute(lines, rules)
    return bool(rules)


def _shift_one(lines: list[Line]) -> bool:
    """With `old[k + 1] = x[k]`, old[k] is x[k - 1]. With `g[k + 1] = grad(f, x[k + 1])`, g[k] is grad(f, x[k])."""
    definitions = _definitions(lines)
    for loop in (line for line in every(lines) if line.formula.word == "through"):
        k = loop.formula.parts[0]
        for line in loop.body:
            if not line.target or line.formula.word not in ("at", *ANSWERS) or _is_named_answer(line):
                continue
            variable, *outer, index = line.target.parts
            offset = collected(index - k)
            if offset.varies() or any(part.variable is variable for part in line.formula.walk()):
                continue

            def member(
                *at: Term, line: Line = line, k: Term = k, offset: Term = offset, outer: list[Term] = outer
            ) -> Term:
                return replaced(line.formula, {**dict(zip(outer, at)), k: collected(at[-1] - offset)})

            starts = [other for other in definitions[variable] if other is not line]
            repeated = [other for other in starts if _repeats(other, member, lines)]
            if all(other in repeated or _extends(other, member, lines) for other in starts):
                _keep_only(lines, lambda other: other not in repeated)  # noqa: B023
                formula = line.formula
                _substitute(lines, {variable: lambda *at: member(*at, line=Line(None, formula))})  # noqa: B023
                return True
    return False


def _continue_one(lines: list[Line]) -> bool:
    """A second loop that starts where the first has ended goes on with its sequence."""
    ends: dict[Variable, Term] = {}
    for line in lines:
        if line.formula.word == "through":
            k, _, last = line.formula.parts
            ends |= {x.target.variable: replaced(x.target, {k: last}) for x in every(line.body) if x.target}
        elif line.target and (old := line.formula.variable) and ends.get(old) == line.formula:
            new, index = line.target.variable, line.target.parts[-1]
            if old.role == new.role == "carried" and old.name == new.name:
                offset = line.formula.parts[-1] - index
                _substitute(lines, {new: lambda at: old(at + offset)})  # noqa: B023
                return True
    return False


def _repeats(start: Line, member: Callable[..., Term], lines: list[Line]) -> bool:
    """Whether the start of a sequence is what its formula gives there anyway."""
    assert start.target
    copies = {x.target: x.formula for x in every(lines) if x.target and x is not start and not x.formula.varies()}
    copies = {target: formula for target, formula in copies.items() if formula.variable or formula.word == "exact"}
    return replaced(member(*start.target.parts[1:]), copies) == replaced(start.formula, copies)


def _extends(start: Line, member: Callable[..., Term], lines: list[Line]) -> bool:
    """Whether it can be a member of the other sequence, just before that one's first."""
    assert start.target
    place = member(*start.target.parts[1:])
    if not place.variable or place.variable.role != "carried" or start.formula.word in (*STEPS, "vector"):
        return False
    firsts = [x.target.parts[-1] for x in _definitions(lines)[place.variable] if x.target]
    return any(collected(first - place.parts[-1]) == number(1) for first in firsts) and place.parts[-1] not in firsts


def _samples(lines: list[Line], at: dict[Term, Term], is_outer: bool) -> Iterator[tuple[Line, str, Term, Term, bool]]:
    """The samples in the first and the last passes of each loop: line, word, function, point, and whether the passes
    before and after it are looked at too. A copy is given as the word "at", with the copy and the original.
    """
    for line in lines:
        formula = replaced(line.formula, at)
        with suppress(Unknown):  # without its samples, a question is kept that might have been dropped
            if formula.word == "through":
                passes = range(integer(formula.parts[1]), integer(formula.parts[2]) + 1)
                for k in sorted({*passes[:3], *passes[-3:]}):
                    is_edge = k in passes[:2] or k in passes[-2:]
                    yield from _samples(line.body, at | {formula.parts[0]: number(k)}, is_outer and is_edge)
            elif line.is_block:
                yield from _samples(line.body if holds(formula) else line.otherwise, at, is_outer)
            elif line.target and formula.word in (*STEPS, "at"):
                source = formula if formula.word == "at" else formula.parts[0]
                yield line, formula.word, source, replaced(line.target, at), is_outer
            for term in () if line.is_block else formula.walk():
                if term.word == "sum" and not term.varies():
                    yield from _samples(
                        [Line(None, Term("through", term.parts[:3]), [Line(None, term.parts[3])])], {}, False
                    )
                if term.word in _SAMPLING and not term.varies():
                    yield line, term.word, term.parts[0], term.parts[1], is_outer


def _needed_questions(lines: list[Line]) -> set[Line]:
    """The lines `f(x)` whose sample no other line takes, or that come before a further subgradient at that point."""
    copies: dict[Term, Term] = {}
    events = defaultdict(list)

    def concrete(term: Term) -> Term:
        with suppress(Unknown):
            term = term.variable(*(number(integer(index)) for index in term.parts[1:])) if term.variable else term
        return copies.get(term, term)

    for line, word, function, point, is_outer in _samples(lines, {}, True):
        if word == "at":
            copies[concrete(point)] = concrete(function)
        for leaf in leaves(function) if word != "at" else ():
            has_one_answer = all(declared.has_one_answer for declared in declarations(leaf))
            events[concrete(leaf), concrete(point)].append(
                (line, "grad" if has_one_answer and word == "subgradient" else word, is_outer)
            )
    seen = {line for group in events.values() for line, _, _ in group}
    needed = {line for line in every(lines) if line not in seen}
    for (line, word, is_outer), *later in events.values():
        words = {word for _, word, _ in later} - {"ask"}
        if word == "ask" and is_outer and (not words or words - set(ANSWERS)):
            needed.add(line)
    return needed


def _numbers_first(lines: list[Line]) -> list[Line]:
    """The parameters, then the numbers that are defined from them, then the rest."""
    numbers = {x.target.variable: x for x in lines if x.target and x.target.kind == "number" and not x.target.parts[1:]}
    early = {variable: line for variable, line in numbers.items() if not any(_mentions(line))}
    while ready := next((v for v, x in numbers.items() if v not in early and early.keys() >= {*_mentions(x)}), None):
        early[ready] = numbers[ready]
    return [*early.values(), *(line for line in lines if line not in early.values())]
