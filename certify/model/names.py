"""Names for a statement: the user's where there are any, and conventional ones elsewhere."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..kernel.functions import BlockPartition
from ..kernel.limits import NAME_LENGTH
from ..kernel.operators import Transpose
from .algebra import Expression, Point
from .function import Member

_PLACEHOLDER = "new_x"  # PEPit's name for the result of every line search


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
    points: Sequence[Point], values: Sequence[Expression], members: Sequence[Member], starts: Sequence[Point]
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
    answers = {point for m in members for call in m.calls for point in call.points[1:] if point is not call.points[0]}
    asked = {call.points[0] for m in members for call in m.calls} | set(starts)
    for point in points:
        if point in asked and (point not in answers or point in starts):
            names.number(point, "x")
    for k, member in enumerate(members):
        letter = "gsuvw"[k] if len(members) <= 5 else f"g{k + 1}"
        for call in member.calls:
            if call.points[0] not in names:
                names.number(call.points[0], "y")
            at = names[call.points[0]]
            tag = at[2:] if at.startswith("x_") else at.replace("_", "")
            for block, point in enumerate(call.points[1:], 1):
                names.give(point, f"{at}^({block})" if member.kind is BlockPartition else f"{letter}_{tag}")
            if call.value in present:
                names.give(call.value, f"{names[member].replace('_', '')}_{tag}")
    for point in points:
        names.number(point, "d" if point.stated is None else "z")
    for value in values:
        names.number(value, "e")
    return names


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
