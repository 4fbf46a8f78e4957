"""What LaTeX and Markdown are both made from. A user's text appears only as `Verbatim`, never in a formula."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Verbatim:
    text: str
    end: str = ""


@dataclass(frozen=True)
class Display:
    """Formulas, one below the other. `end` is the punctuation after the last."""

    rows: Sequence[str]
    end: str = "."


@dataclass(frozen=True)
class Table:
    """A heading and rows of formulas."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]


# A string is our own prose, with formulas between dollar signs. Pieces that follow each other are one paragraph.
Piece: TypeAlias = str | Verbatim | Display | Table
Paragraph: TypeAlias = list[Piece]


@dataclass(frozen=True)
class Document:
    theorem: Paragraph
    proof: Sequence[Paragraph]
    notes: Sequence[tuple[str, Paragraph]]


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def inline(formulas: Iterable[str]) -> str:
    return listed(f"${formula}$" for formula in formulas)


def counted(count: int, one: str, many: str = "") -> str:
    return f"one {one}" if count == 1 else f"{count} {many or one + 's'}"
