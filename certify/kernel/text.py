"""Pieces of printed formulas, and names that cannot mislead."""

import re
from collections.abc import Container, Iterable
from textwrap import wrap

from . import limits
from .numbers import RESERVED

WIDTH = 140  # of the lines of a theorem
_GREEK = "αβγδεζηθκλμξρστφχψωΓΔΘΛΞΣΦΨΩ"  # but for pi, and those that can pass for Latin letters
_PLAIN = re.compile(rf"[A-Za-z{_GREEK}][A-Za-z0-9_]*(_\*|_\{{[A-Za-z0-9+-]+\}})?")  # as in x0, f_* and g_{t+1}
# A character outside these may be invisible, look like another, sit on its neighbour or turn the line round.
_DOUBTFUL = re.compile(f"[^ -~À-ÏÑ-ÖØ-Þà-öø-ÿ{_GREEK}]")


def escaped(text: str) -> str:
    """Text in which each character shows, and shows as what it is."""
    return _DOUBTFUL.sub(lambda match: ascii(match[0])[1:-1], text)


def quoted(name: str, taken: Container[str] = ()) -> str:
    """A name that cannot pass for part of a formula, for another name, or for one of those `taken`."""
    return name if _PLAIN.fullmatch(name) and name not in RESERVED and name not in taken else escaped(repr(name))


def charged(text: str) -> str:
    limits.spend(20 + 4 * len(text))
    return text


def wrapped(text: str, indent: str = "") -> list[str]:
    if text and len(indent + text) <= WIDTH:  # a statement may have thousands of lines, and `wrap` is slow
        return [indent + text]
    further = indent + "    "
    return wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=further, break_long_words=False, break_on_hyphens=False
    )


def signed_sum(terms: Iterable[tuple[bool, str]]) -> str:
    """Joins (negative, text) pairs."""
    text = "".join(f" {'-' if negative else '+'} {term}" for negative, term in terms)
    return "0" if not text else text[3:] if text[1] == "+" else "-" + text[3:]
