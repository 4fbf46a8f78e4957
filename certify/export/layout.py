"""Breaks formulas into lines. Widths are estimates, in points at a size of 10, that err on the wide side."""

import re
from collections.abc import Iterator, Sequence

from .document import Display

_TOKEN = re.compile(r":=|\\[a-zA-Z]+|\\.|\S")
_MATRIX = re.compile(r"\\begin{(?:pmatrix|cases)}(.*?)\\end{(?:pmatrix|cases)}")
_RELATIONS = {"=", ":=", "<", ">", r"\le", r"\ge", r"\in", r"\approx", r"\mapsto", r"\ne", r"\perp", r"\succeq"}
_OPERATIONS = {"+", "-", r"\cdot", "/"}
_OPENING, _CLOSING = {"(", r"\langle", r"\lVert", r"\lvert"}, {")", r"\rangle", r"\rVert", r"\rvert"}
_WIDTHS = {
    **dict.fromkeys("0123456789", 5.0),
    **dict.fromkeys(_RELATIONS, 13.4),
    **dict.fromkeys(_OPERATIONS, 12.3),
    **dict.fromkeys(("(", ")", r"\langle", r"\rangle", "'", "."), 3.9),
    **dict.fromkeys((r"\lVert", r"\rVert", r"\star", ","), 5.0),
    **dict.fromkeys((r"\bigl", r"\bigr", r"\mathrm", r"\tilde", r"\bar", r"\hat"), 0.7),
    **dict.fromkeys((r"\,", r"\operatorname"), 1.7),
    **dict.fromkeys((r"\min", r"\exp", r"\log", r"\cos", r"\mapsto", ":="), 17.0),
    **dict.fromkeys((r"\sqrt", r"\infty", r"\times", "m", "M", "W"), 10.0),
    r"\nabla": 8.4,
    "w": 7.5,
    **dict.fromkeys((r"\Bigl", r"\Bigr", r"\text"), 2.5),
    **dict.fromkeys((r"\dots", r"\ldots", r"\sum"), 14.0),
    **dict.fromkeys((r"\max", r"\sin", r"\quad"), 18.0),
}
_INDENT, _GAP, _MOST_COLUMNS = 16, 20, 4
_SHORTEST = 7  # characters: ">= 0" gets no line of its own


def width(formula: str) -> float:
    if matrix := _MATRIX.search(formula):
        columns = zip(*(row.split("&") for row in matrix[1].split(r"\\")))
        return width(formula.replace(matrix[0], "")) + 10 + sum(max(map(width, column)) + 10 for column in columns)
    return _group_width(iter(_TOKEN.findall(formula)))


def _group_width(tokens: Iterator[str], small: bool = False) -> float:
    """Reads to the end of the current group. Scripts and the parts of a fraction are always in braces."""

    def argument(small: bool) -> float:
        next(tokens)
        return _group_width(tokens, small)

    total = 0.0
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            total += _group_width(tokens, small)
        elif token in "_^":
            total += 0.5 + argument(True)
        elif token in (r"\frac", r"\tfrac"):
            total += 2.4 + max(argument(small or token == r"\tfrac") for _ in range(2))
        elif small and token in _OPERATIONS:
            total += 6.3
        else:
            total += (0.8 if small else 1) * _WIDTHS.get(token, 8.5 if token.lstrip("\\")[:1].isupper() else 5.8)
    return total


def _breaks(formula: str) -> Iterator[tuple[int, int, str]]:
    """(rank, position, token) wherever a line may start. A lower rank is a better place."""
    braces = brackets = 0
    previous = ""
    for match in _TOKEN.finditer(formula):
        token = match[0]
        braces += (token == "{") - (token == "}")
        brackets += (token in _OPENING) - (token in _CLOSING)
        if not braces and previous and previous not in _RELATIONS | _OPENING:
            if token == r"\quad":
                yield 0, match.start(), token
            elif previous == ",":
                yield 4 * (brackets - (token in _OPENING)), match.start(), token
            elif token in _RELATIONS | {"+", "-"}:
                yield 4 * brackets + 1, match.start(), token
            elif token in (r"\cdot", "/", r"\,"):
                yield 4 * brackets + 2 + (token == r"\,"), match.start(), token
        previous = token


def _parts(formula: str, breaks: Sequence[tuple[int, int, str]], start: int, stop: int, room: float) -> Iterator[str]:
    inside = [place for place in breaks if start < place[1] < min(stop, len(formula) - _SHORTEST)]
    if not inside or width(formula[start:stop]) <= room:
        yield formula[start:stop]
        return
    yield ""  # what has to be cut does not start late in a line
    best = min(inside)[0]
    cuts = [position for rank, position, _ in inside if rank == best]
    for left, right in zip([start, *cuts], [*cuts, stop]):
        yield from _parts(formula, inside, left, right, room)


def _wrapped(formula: str, room: float) -> list[str]:
    lines, used = [""], 0.0
    for part in _parts(formula, list(_breaks(formula)), 0, len(formula), room - _INDENT):
        if lines[-1].removeprefix(r"\quad ") and (used + width(part) > room if part else used > room / 2):
            lines.append(r"\quad ")
            used = _INDENT
        lines[-1] += part
        used += width(part)
    return [line.strip() for line in lines]


def _sides(formula: str) -> tuple[str, str]:
    """What comes before the first relation, and the rest."""
    at = next((position for rank, position, token in _breaks(formula) if rank == 1 and token in _RELATIONS), 0)
    return formula[:at], formula[at:]


def lines(display: Display, room: float) -> list[str]:
    """The lines of an alignment, or a single line with no alignment mark."""
    rows = [row + "," for row in display.rows[:-1]] + [display.rows[-1] + display.end]
    if sum(width(row) + _GAP for row in rows) - _GAP <= room and len(rows) <= _MOST_COLUMNS:
        return [r" \qquad ".join(rows)]
    sides = [_sides(row) for row in rows]
    widths = [(width(before), width(rest)) for before, rest in sides]
    for columns in range(min(_MOST_COLUMNS, len(rows)), 1, -1):
        needed = sum(max(pair[side] for pair in widths[k::columns]) for k in range(columns) for side in (0, 1))
        if needed + _GAP * (columns - 1) <= room:
            cells = ["&".join(side) for side in sides]
            return [" & ".join(cells[k : k + columns]) for k in range(0, len(cells), columns)]
    left, right = map(max, zip(*widths))
    if left + right > room and left > room / 5:
        sides, left = [("", row) for row in rows], 0
    return [
        f"{'' if k else before}&{line}" for before, rest in sides for k, line in enumerate(_wrapped(rest, room - left))
    ]


def is_single(lines: Sequence[str]) -> bool:
    """Whether these lines are one formula that needs no alignment."""
    return len(lines) == 1 and "&" not in _MATRIX.sub("", lines[0])
