"""Chooses the names of a program: the user's own, with indices, and never one name for two things."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, count

from ...kernel.unroll import WORDS
from .draft import Line, every
from .terms import ONE, SIMPLE, ZERO, Term, Variable, collected, number, replaced

_AGE = r"new|old|next|nxt|plus|prev|prv|previous|cur|curr|current|last|list|[ktn](?:[pm]1)?"
_DECORATED = re.compile(
    rf"(?:(?:new|old|next|prev|previous)_)?(.+?)(?:_(?:{_AGE})|_?0|(?<=^.)(?:[ktn][pm]1|k|new|old))?"
)
_NUMBERED = re.compile(r"(\D+?)(?<![kt])(?<![ktn][pm])_?(\d+)")  # in xk1 and xkp1, the digit is no index
_GREEK = "αβγδεζηθκλμξρστφχψω"
_SPELT = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega"
_GIVEN = re.compile(
    rf"(?P<stem>[A-Za-z{_GREEK}][A-Za-z0-9_{_GREEK}]*?)(?P<primes>'*)"
    r"(?:[_^]?[{(]?(?P<index>\*|-?\d+|)[})]?|[_^][{(]?(?P<letter>[ijknt])(?P<offset>[-+]\d+|)[})]?)(?P<later>'*)"
)
_STARRED = re.compile(r"([a-z])_?(?:s|star|opt)")
_ALLOWED = re.compile(rf"[^A-Za-z0-9_{_GREEK}]")
_DEFAULTS = {"vector": "uvwpq", "number": "cab", "form": "EV", "function": "FGH"}
_BY_WORD = {"subgradient": "gs", "declare": "fh", "scalar": "e", "vector": "xuvw", "prox": "pq", "solution": ["x_star"]}


def stem_of(name: str) -> str:
    """x for x_new, previous_x or x0."""
    found = _DECORATED.fullmatch(name)
    return found[1] if found else name


def without_tex(name: str) -> str:
    """With words for Greek letters, * for a star, and no spaces around a sign."""
    return re.sub(rf"(?i)\\({_SPELT})| *([-+]) *", r"\1\2", name).replace("\\star", "*")


def parts_of(given: str) -> tuple[str, str, int | None] | None:
    """A name that the user has set: its stem, and the letter and number of its index. None if it cannot be spelt."""
    text = re.sub(r"\^?\{?\+\}?$", "_plus", re.sub(r"[_^]\{([A-Za-z]{2,})\}", r"_\1", without_tex(given)))
    if not (found := _GIVEN.fullmatch(text)):
        return None
    stem = found["stem"] + "_prime" * len(found["primes"] + found["later"]) + "_star" * (found["index"] == "*")
    if found["letter"]:
        return stem, found["letter"], int(found["offset"] or 0)
    return stem, "", int(found["index"]) if found["index"].strip("*") else None


def given_index(variable: Variable) -> Term | None:
    """The index that the user has given it, by `set_name` or by a variable such as x1."""
    numbered = _NUMBERED.fullmatch(variable.name) if variable.kind in ("vector", "form") else None
    return variable.index or (numbered and number(int(numbered[2])))


class Names:
    """Each variable has a stem, and either a shift that is added to its last index, or the place that it gets."""

    def __init__(self, lines: list[Line], reserved: Collection[str]) -> None:
        self.taken = {*WORDS, *keyword.kwlist, *reserved}
        self.stems: dict[Variable, str] = {}
        self.shifts: dict[Variable, Term] = {}
        self.places: dict[Variable, Term] = {}
        self._spans: dict[str, list[Term]] = {}  # the first and the last index of a sequence
        self._lines: dict[Variable, list[Line]] = defaultdict(list)
        for line in every(lines):
            if line.target:
                self._lines[line.target.variable].append(line)
        self._loops = [line.formula.parts for line in every(lines) if line.formula.word == "through"]
        sequences = [v for v, (line, *_) in self._lines.items() if line.target and line.target.parts[1:]]
        lists = [v for v, (line, *_) in self._lines.items() if line.formula.word == "list"]
        plain = [variable for variable in self._lines if variable not in (*sequences, *lists)]
        for variable in plain:
            if variable.role == "parameter":
                self._give(variable, variable.name)
        for variable in lists:
            self._spans[self._give(variable, variable.name)] = [
                ZERO,
                number(len(self._lines[variable][0].formula.parts) - 1),
            ]
        starts = [*(v.name for v in plain), *(v.attributes.get("began as", "") for v in sequences)]
        self._started = {stem_of(name) for name in starts if name.endswith("0")}
        self._started |= {stem_of(variable.name) for variable in sequences if variable.role == "carried"}
        for variable in sorted(
            sequences, key=lambda v: (self._size(v), stem_of(v.name) != v.name, v.role != "carried", v.depth)
        ):
            self._sequence(variable)
        groups = defaultdict(list)
        for variable in plain:
            if variable not in self.stems:
                groups[self._wanted(variable)].append(variable)
        for name in sorted(groups, key=lambda name: (groups[name][0].kind == "form", not _NUMBERED.fullmatch(name))):
            self._group(name, groups[name])
        self._counters(lines, [])

    def _wanted(self, variable: Variable) -> str:
        name, word = variable.name, self._lines[variable][0].formula.word
        if variable.index is not None:  # the user's indices choose their places first
            return f"{name}_{variable.index.parts[0] if variable.index.word == 'exact' else 0}".replace("-", "minus")
        if (
            variable.kind == "vector"
            and (starred := _STARRED.fullmatch(name))
            and (word == "solution" or starred[1] in (*self._spans, "x"))
        ):
            return f"{starred[1]}_star"
        formula = self._lines[variable][0].formula
        if word == "declare" and not name and formula.parts[0].keywords == ("of",):
            return f"{formula.parts[1].variable.name}_T"
        return "x_star" if word == "solution" and name in ("", "star", "opt", "sol", "solution") else name

    def _choices(self, variable: Variable, *wishes: str) -> Iterator[str]:
        names = [name for wish in wishes if (name := _ALLOWED.sub("", wish).strip("_")).isidentifier()]
        word = self._lines[variable][0].formula.word if variable in self._lines else ""
        names = names or [*_BY_WORD.get(word, _DEFAULTS[variable.kind])]
        return chain(names, (f"{names[0]}_{tag}" for tag in "bcdefgh"), (f"{names[0]}_v{k}" for k in count(2)))

    def _give(self, variable: Variable, *wishes: str) -> str:
        def is_free(name: str) -> bool:
            stem, _, index = name.rpartition("_")  # x_n and x_0 would be printed like members of the sequence x
            return name not in self.taken and not (stem in self._spans and (index.isdigit() or index in "ijktnN"))

        self.stems[variable] = name = next(filter(is_free, self._choices(variable, *wishes)))
        self.taken.add(name)
        return name

    def _size(self, variable: Variable) -> int:
        return max(len(line.target.parts) for line in self._lines[variable] if line.target)

    def _sequence(self, variable: Variable) -> None:
        stem, size = stem_of(variable.name), self._size(variable)
        stem = stem[0] if variable.role == "list" and re.fullmatch("[xyzgw]s", stem) else stem  # as in xs.append(x)
        sizes = {self._size(other) for other in self.shifts if self.stems[other] == stem}
        if sizes and size not in sizes:  # x[k, j] can stand beside x[k]
            self.stems[variable], self.shifts[variable] = stem, ZERO
            return
        name = self._give(variable, stem, variable.name)
        indices = [line.target.parts[-1] for line in self._lines[variable] if line.target]
        first, last = (replaced(indices[end], {k: ends[end] for k, *ends in self._loops}) for end in (0, -1))
        shift = variable.attributes.get("shift", ZERO)
        if variable.role in SIMPLE and "shift" not in variable.attributes:
            if variable.index is not None and not collected(variable.index - indices[0]).varies():
                shift = collected(variable.index - indices[0])
            elif first == ZERO and name in self._started:
                shift = ONE  # it follows the point that the user calls x0
        self.shifts[variable] = shift
        self._spans[name] = [collected(first + shift), collected(last + shift)]

    def _group(self, name: str, variables: list[Variable]) -> None:
        """The values that one name has had. Several are numbered, and go on from a sequence of that name."""
        numbered = _NUMBERED.fullmatch(name) if variables[0].kind in ("vector", "form") else None
        for variable in variables:
            stem = variable.name if variable.index else numbered[1] if numbered else stem_of(name)
            index = given_index(variable)
            if not index and name and (len(variables) > 1 or (stem in self._spans and variable.depth >= 0)):
                index = self._implied(variable, stem) if variable.kind != "function" and "_star" not in name else None
            is_known = index and all(x.variable in self._lines for x in index.walk() if x.variable)
            if not (index and is_known and self._place(variable, stem, index)):
                is_free = self._lines[variable][0].formula.word == "vector" and variable.depth >= 0
                is_start = numbered and stem in self._spans and (numbered[2] == "0" or is_free)
                self._give(
                    variable, f"{stem}_init" if is_start else name, *[name.upper()] * (variable.kind == "function")
                )

    def _implied(self, variable: Variable, stem: str) -> Term | None:
        """A function's result has the index of its points. Others come after their namesakes, or just before them."""
        if variable.role == "result":
            points = [x for x in self._lines[variable][0].formula.walk() if x.variable and x.kind == "vector"]
            indices = {self.indices(x)[-1] for x in points if self.indices(x)}
            return indices.pop() if len(indices) == 1 else None
        order = list(self._lines)
        namesakes = [other for other in self.shifts if stem_of(other.name) == stem]
        namesakes += [other for other in self.places if self.stems[other] == stem]
        if all(self.stems[other] == stem and order.index(other) < order.index(variable) for other in namesakes):
            return self._spans[stem][1] + 1 if stem in self._spans else ZERO
        is_first = all(order.index(other) > order.index(variable) for other in namesakes)
        return ZERO if is_first and self._spans.get(stem, [ZERO])[0] == ONE else None

    def indices(self, term: Term) -> list[Term]:
        """Those with which a variable is written."""
        variable, *indices = term.parts
        indices[-1:] = [collected(last + self.shifts.get(variable, ZERO)) for last in indices[-1:]]
        return indices + ([self.places[variable]] if variable in self.places else [])

    def _place(self, variable: Variable, stem: str, index: Term) -> bool:
        """Makes it a member of the sequence with that stem, if that place is empty."""
        index, span = collected(index), self._spans.get(stem)
        if span is None and (stem in self.taken or _ALLOWED.search(stem)):
            return False
        gaps = [collected(span[0] - index), collected(index - span[1])] if span else [ONE, ONE]
        is_outside = [gap.word == "exact" and gap.parts[0] > 0 for gap in gaps]
        own = [self.places[other] for other in self.places if self.stems[other] == stem]
        is_in_gap = own and index not in own and stem not in map(self.stems.get, self.shifts)
        if not (any(is_outside) or is_in_gap):
            return False
        self._spans[stem] = [index if is_outside[end] else span[end] for end in (0, 1)]  # type: ignore[index]
        self.stems[variable], self.places[variable] = stem, index
        self.taken.add(stem)
        return True

    def _counters(self, lines: list[Line], outer: list[str]) -> None:
        """Loops that follow each other may share a letter."""
        for line in lines:
            inner = list(outer)
            for term in (term for term in line.formula.walk() if term.word in ("through", "sum")):
                counter = term.parts[0].variable
                letters = self._choices(counter, counter.name, *("kjil" if term.word == "through" else "ijkl"))
                free = (letter for letter in letters if letter not in self.taken and letter not in inner)
                inner.append(self.stems.setdefault(counter, next(free)))
            self._counters(line.body + line.otherwise, inner)
