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


def choose_names(
    points: Sequence[Point], values: Sequence[Expression], members: Sequence[Member], starts: Sequence[Point]
) -> dict[Any, str]:
    """A distinct name for each point, value and member."""
    names: dict[Any, str] = {}
    used: set[str] = set()
    counts: Counter[str] = Counter()

    def give(item: Any, wish: str) -> None:
        if item not in names:
            name = "".join(c if c.isprintable() else " " for c in wish)[: NAME_LENGTH - 20].strip() or "u"
            stem, k = name, 0
            while name in used:
                k += 1
                name = stem + "'" * k if k < 3 else f"{stem}({k})"
            names[item] = name
            used.add(name)

    def numbered(item: Any, letter: str) -> None:
        while item not in names:
            if f"{letter}_{counts[letter]}" not in used:
                give(item, f"{letter}_{counts[letter]}")
            counts[letter] += 1

    for item in (*members, *points, *values):
        if item.name not in (None, _PLACEHOLDER):
            give(item, str(item.name))
    _name_members(members, names, give)
    present = {*points, *values}
    solutions = [move.terms[0][2].points[0] for m in members for move in m.moves if move.kind == "stationary"]
    solutions += [call.points[0] for m in members for call in m.calls if call.points[0] is call.points[1]]
    for point in [point for point in solutions if point in present and point.stated is None][:1]:
        give(point, "x_*")
    answers = {point for m in members for call in m.calls for point in call.points[1:] if point is not call.points[0]}
    asked = {call.points[0] for m in members for call in m.calls} | set(starts)
    for point in points:
        if point in asked and (point not in answers or point in starts):
            numbered(point, "x")
    for k, member in enumerate(members):
        letter = "gsuvw"[k] if len(members) <= 5 else f"g{k + 1}"
        for call in member.calls:
            if call.points[0] not in names:
                numbered(call.points[0], "y")
            at = names[call.points[0]]
            tag = at[2:] if at.startswith("x_") else at.replace("_", "")
            for block, point in enumerate(call.points[1:], 1):
                give(point, f"{at}^({block})" if member.kind is BlockPartition else f"{letter}_{tag}")
            if call.value in present:
                give(call.value, f"{names[member].replace('_', '')}_{tag}")
    for point in points:
        numbered(point, "d" if point.stated is None else "z")
    for value in values:
        numbered(value, "e")
    return names


def _name_members(members: Sequence[Member], names: dict[Any, str], give: Any) -> None:
    functions = [member for member in members if member.kind.has_values]
    maps = [
        member for member in members if not member.kind.has_values and member.kind not in (BlockPartition, Transpose)
    ]
    for group, letters in ((functions, "fhr"), (maps, "ABC")):
        for k, member in enumerate(group):
            give(member, letters[k] if len(group) <= len(letters) else f"{letters[0]}_{k + 1}")
    for member in members:
        give(member, f"{names[vars(member)['of']]}^T" if member.kind is Transpose else "P")
