"""Finds one potential at two states, and gives both and their points indices: V[k] and V[k + 1], x[k] and x[k + 1].

Two forms are one potential if their formulas differ only in numbers and in points. The points that stand in the same
place are a pair, and the state whose points are computed later is the next. Only names depend on this.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, product

from .draft import Line, every
from .names import given_index, stem_of
from .terms import SIMPLE, ZERO, Term, Unknown, Variable, collected, is_whole, number

MOST_PAIRS = 100  # of forms that are compared. The nearest to the metric come first.
_AT_STEP = re.compile(r"([^\W\d_])(?:_?[kntij])?")  # a letter, perhaps with that of the step: y, yk or y_n


def index_potentials(lines: list[Line]) -> None:
    for variable in [x.target.variable for x in lines if x.target and x.target.variable.letter]:
        variable.index = collected(_step_index(lines, variable.letter) + variable.index)
    formulas = {x.target.variable: x.formula for x in lines if x.target and x.target.variable.role in SIMPLE}
    measured, assumed = (
        [v for x in lines if x.formula.word == word for v in _variables(x.formula, formulas) if v.kind == "form"]
        for word in ("metric", "assume")
    )
    order = list(formulas)
    for new, old in islice(product(measured, measured + assumed), MOST_PAIRS):
        try:
            pairs = dict(_pairs(old(), new(), formulas))
        except Unknown:
            continue
        points = [(a, b) for a, b in pairs.items() if a.kind == "vector"]
        if points and all(order.index(a) < order.index(b) for a, b in points) and _are_one_step(points, formulas):
            _index(pairs, lines, formulas)
            first, last = ([x.target for x in lines].index(form()) for form in (new, old))
            if first < last and not any(new() in x.formula.walk() for x in every(lines[: last + 1])):
                lines.insert(last, lines.pop(first))
            return


def _variables(term: Term, formulas: dict[Variable, Term]) -> list[Variable]:
    """Those that it is made of, the nearest first."""
    found = list(dict.fromkeys(part.variable for part in term.walk() if part.variable in formulas))
    for variable in found:
        found += {
            x.variable: 0 for x in formulas[variable].walk() if x.variable in formulas and x.variable not in found
        }
    return found


def _pairs(a: Term, b: Term, formulas: dict[Variable, Term]) -> Iterator[tuple[Variable, Variable]]:
    """The variables that differ. Raises `Unknown` if more than those and numbers do."""
    while a.word in ("*", "/") or b.word in ("*", "/"):
        a, b = (next((p for p in x.parts if p.kind == x.kind), x) if x.word in ("*", "/") else x for x in (a, b))
        if "number" in (a.kind, b.kind):
            break
    if a == b or a.kind == b.kind == "number":
        return
    if a.variable in formulas and b.variable in formulas and a.kind == b.kind != "function":
        yield a.variable, b.variable
        if a.kind == "form" or formulas[a.variable].word == formulas[b.variable].word == "grad":
            yield from _pairs(formulas[a.variable], formulas[b.variable], formulas)
    elif a.word == b.word and a.word not in ("at", "exact") and len(a.parts) == len(b.parts):
        for parts in zip(a.parts, b.parts):
            yield from _pairs(*parts, formulas)
    elif not (a.kind == "vector" and a.variable):  # the next point may have no name
        raise Unknown("the forms differ")


def _are_one_step(points: list[tuple[Variable, Variable]], formulas: dict[Variable, Term]) -> bool:
    """Each point follows from its partner, and no namesake lies between them. The user's own indices say the rest."""
    paired = {point for pair in points for point in pair}
    stems = {_stem(point) for point in paired}
    between = (v for v in formulas if v.kind == "vector" and v not in paired and formulas[v].word != "solution")
    is_computed = any(a in _variables(b(), formulas) for a, b in points)
    return is_computed and not any(_stem(v) in stems - {""} and given_index(v) is None for v in between)


def _stem(variable: Variable) -> str:
    found = _AT_STEP.fullmatch(stem := stem_of(variable.name))
    return found[1] if found else stem


def _index(pairs: dict[Variable, Variable], lines: list[Line], formulas: dict[Variable, Term]) -> None:
    old, new = next(iter(pairs.items()))
    if any(v.depth < 0 and not v.index for pair in pairs.items() for v in pair):
        return  # the user has set names without indices
    counted = [pair for pair in pairs.items() if any(v.index or (v.kind == "vector" and given_index(v)) for v in pair)]
    is_named = min(old.depth, new.depth) < 0 or (counted and given_index(old) and given_index(new))
    if not is_named and (_stem(old) != _stem(new) or len(_stem(old)) > len("Lyap")):
        old.name = new.name = "V"
    named = (x.variable.name for x in formulas[old].walk() if x.variable)
    letter = next((name for name in named if name in ("k", "n", "t", "i")), "")
    if counted:  # the potential takes the user's indices, if those leave no doubt
        indices = [(given_index(a), given_index(b)) for a, b in counted]
        k = _step_index(lines, letter) if letter else ZERO
        used = [x for v in (new, *_variables(new(), formulas)) if v.kind != "vector" for x in formulas[v].walk()]
        if not is_named and k != ZERO and k + 1 in used:  # its weights say which step it is
            old.name = new.name = _stem(old)
            old.index, new.index = k, k + 1
        elif not is_named and all(i and j and collected(j - i) == number(1) for i, j in indices):
            old.name = new.name = _stem(old)
            old.index, new.index = next((pair for pair in indices if pair[0] == ZERO), indices[0])
        elif not is_named:
            old.role = new.role = "result"
        return
    k = _step_index(lines, letter or "k")
    for last in (b for b in pairs.values() if b not in pairs):  # of a chain such as x_prev, x, x_new
        chain = [last]
        while before := [a for a, b in pairs.items() if b is chain[-1]]:
            chain.append(before[0])
        stem = _stem(chain[1]) or _stem(last) or "x"
        for back, variable in enumerate(chain):
            variable.name, variable.index, variable.depth = stem, collected(k + 1 - back), -1
    stems = [_stem(v) for v in formulas]
    for v in _variables(new(), formulas):
        is_on_the_way = v.kind == "vector" and not v.index and any(a in _variables(v(), formulas) for a in pairs)
        if is_on_the_way and v.depth >= 0 and _AT_STEP.fullmatch(v.name) and stems.count(_stem(v)) == 1:
            v.name, v.index = _stem(v), k


def _step_index(lines: list[Line], letter: str) -> Term:
    """The whole number of that name. If the name is free, it is defined as 0."""
    for line in every(lines):
        if line.target and line.target.variable.name == letter:
            return line.target if is_whole(line.target) else ZERO
    lines.append(Line(k := Variable("number", "parameter", letter, -1, ZERO)(), ZERO))
    return k
