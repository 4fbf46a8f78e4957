"""Names for a statement: the user's where there are any, and conventional ones elsewhere.

A name such as x_2 says that the point is two steps from the start x_0. So it is given only where all that is made from
a start forms one plain sequence. Other points are p_0, p_1 and so on, which says only in what order they were made.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..kernel.functions import BlockPartition
from ..kernel.limits import NAME_LENGTH
from ..kernel.operators import Transpose
from .algebra import Expression, Point
from .function import Member

_PLACEHOLDER = "new_x"  # PEPit's name for the result of every line search
Sources = Mapping[Point, Sequence[Point]]  # the statement's points in order, each with those that define it


class _Names(dict[Any, str]):
    """An item keeps the first name that it is given."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self.counts: Counter[str] = Counter()

    def give(self, item: Any, wish: str) -> None:
        if item not in self:
            name = "".join(c if c.isprintable() else " " for c in wish)[: NAME_LENGTH - 20].strip() or "u"
            stem, k = name, 0
            while name in self.used:
                k += 1
                name = stem + "'" * k if k < 3 else f"{stem}({k})"
            self[item] = name
            self.used.add(name)

    def number(self, item: Any, letter: str) -> None:
        while item not in self:
            if f"{letter}_{self.counts[letter]}" not in self.used:
                self.give(item, f"{letter}_{self.counts[letter]}")
            self.counts[letter] += 1


def choose_names(
    points: Sources, values: Sequence[Expression], members: Sequence[Member], starts: Sequence[Point]
) -> dict[Any, str]:
    """A distinct name for each point, value and member."""
    names = _Names()
    for item in (*members, *points, *values):
        if item.name not in (None, _PLACEHOLDER):
            names.give(item, str(item.name))
    _name_members(members, names)
    present = {*points, *values}
    solutions = [move.terms[0][2].points[0] for m in members for move in m.moves if move.kind == "stationary"]
    solutions += [call.points[0] for m in members for call in m.calls if call.points[0] is call.points[1]]
    for point in [point for point in solutions if point in present and point.stated is None][:1]:
        names.give(point, "x_*")
    run = _Run(points, members, starts, solutions)
    for start, letter in zip(run.starts, "xy"):
        _name_sequence(run.sequence(start), letter, names)
    for point in points:
        if point not in run.answers and (point in run.askers or point.stated is not None):
            names.number(point, "p")
    for k, member in enumerate(members):
        letter = "gsuvw"[k] if len(members) <= 5 else f"g{k + 1}"
        for call in member.calls:
            if call.points[0] not in names:
                names.number(call.points[0], "p")
            at = names[call.points[0]]
            tag = at[2:] if at.startswith("x_") else at.replace("_", "")
            for block, point in enumerate(call.points[1:], 1):
                names.give(point, f"{at}^({block})" if member.kind is BlockPartition else f"{letter}_{tag}")
            if call.value in present:
                names.give(call.value, f"{names[member].replace('_', '')}_{tag}")
    for point in points:
        names.number(point, "d")
    for value in values:
        names.number(value, "e")
    return names


class _Run:
    """Which points are made from which, by combinations, oracles and line searches."""

    def __init__(self, points: Sources, members: Sequence[Member], starts: Sequence[Point], solutions: list[Point]):
        self.solutions = set(solutions)
        self.askers: dict[Point, set[Member]] = {}
        self.answers: dict[Point, Point] = {}  # each with the point at which it was given
        for member in members:
            for at, *given in (call.points for call in member.calls):
                self.askers.setdefault(at, set()).add(member)
                self.answers |= {point: at for point in given if point not in self.solutions}
        moves = {move.terms[0][2].points[0]: move for member in members for move in member.moves}
        self.searches = {p: [move.start] for p, move in moves.items() if move.kind == "line search" and move.start}
        self.sources = {p: self.searches.get(p, points[p]) for p in points if p in self.askers or p not in self.answers}
        placed = {*solutions, *self.answers, *moves}
        first_free = [point for point in points if point not in placed and not points[point]][:1]
        self.starts = [point for point in starts if point not in self.solutions] or first_free

    def sequence(self, start: Point) -> list[Point]:
        """The start and its iterates. Only the start, if what is made from it is not one plain sequence."""
        sequence, made = [start], {start}
        directions: dict[Point, set[Point]] = {}  # such as a velocity, each with what it is made from
        for point, parts in self.sources.items():
            used = {*parts, *(self.answers[p] for p in (point, *parts) if p in self.answers)} - {point}
            used = {source for part in used for source in directions.get(part, [part])}
            if used.isdisjoint(made):
                continue
            if point not in self.askers and (point.coordinates().get(start) != 1 or used & self.solutions):
                directions[point] = used
                continue
            made.add(point)
            if point not in self.searches and point not in self.answers and used <= made | self.solutions:
                continue  # an average, and no step
            latest = next((p for p in reversed(sequence) if p in parts), start)
            is_mixed = point in self.answers or used & {*self.starts, *made} - {*sequence}
            if is_mixed or sequence[-1] not in used or latest not in (start, sequence[-1]):
                return [start]
            sequence.append(point)
        # Points that go to different oracles, or on the way to none, are the halves of a step.
        askers = [self.askers.get(p, set()) for p in sequence[1:] if p in self.askers or p is not sequence[-1]]
        return sequence if not askers or set.intersection(*askers) else [start]


def _name_sequence(sequence: list[Point], letter: str, names: _Names) -> None:
    """Numbers the points from 0, unless the user's names count otherwise."""
    if given := re.fullmatch(r"([xyz])_?0", names.get(sequence[0], "")):
        letter = given[1]
    place = {point: f"{letter}{k}" for k, point in enumerate(sequence)}
    for item, name in names.items():
        name = re.sub(r"[_{}]", "", name)
        is_counted = re.search(r"\d", name) or (item is sequence[0] and re.fullmatch(r"[xyz][kt]", name))
        if name != place.get(item) and (name in place.values() or (item in place and is_counted)):
            return
    for k, point in enumerate(sequence):
        names.give(point, f"{letter}_{k}")


def _name_members(members: Sequence[Member], names: _Names) -> None:
    functions = [member for member in members if member.kind.has_values]
    maps = [
        member for member in members if not member.kind.has_values and member.kind not in (BlockPartition, Transpose)
    ]
    for group, letters in ((functions, "fhr"), (maps, "ABC")):
        for k, member in enumerate(group):
            names.give(member, letters[k] if len(group) <= len(letters) else f"{letters[0]}_{k + 1}")
    for member in members:
        names.give(member, f"{names[vars(member)['of']]}^T" if member.kind is Transpose else "P")
