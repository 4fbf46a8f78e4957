"""What a theorem says, as text and as JSON fields. Nothing here loads SymPy.

What needs more of the kernel than its core is imported late, so that `check` loads only the layers of its file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..kernel.check import Theorem
from ..kernel.numbers import Number, Symbolic, is_parametric

BOUNDS = ("upper", "lower", "relaxation_lower")
_LONGEST_LINE, _STAND_IN_DIGITS, _SHORT_BITS = 240, 220, 4096
STATUSES = {
    "tight": "the upper and the lower bound are equal",
    "bounded": "the upper bound is proved",
    "unbounded": "no finite bound holds",
    "infeasible": "the conditions contradict each other",
    "unknown": "no upper bound was proved",
}
HOLDS = "the inequality holds, and is an equality when everything is zero"  # said in place of "tight" for such a bound
ONLY_RELAXATION = "relaxation_lower bounds what these inequalities can prove; no real instance is known to reach it"
VERDICTS = {
    "tight": "the worst case equals {}",
    "loose": "the worst case is strictly below {}",
    "holds": "the worst case is at most {}, and equality is open",
    "false": "an instance exceeds {}",
    "undecided": "{} was neither proved nor refuted",
}


def printable(text: str, keep: str = "") -> str:
    """Text with its control characters spelt out, so that a terminal does not act on them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def bound_text(theorem: Theorem, key: str) -> str | None:
    """A proved bound for SymPy to parse, in the user's parameters. One that is too long is rounded outwards."""
    x: Number | None = getattr(theorem, key)
    if x is None:
        return None
    if not isinstance(x, Symbolic) and x.height_bits() < _SHORT_BITS:
        return str(x)
    from ..numbers.convert import to_decimal
    from ..numbers.text import factored_text, is_too_long

    if is_too_long(x):
        negative, digits, power = to_decimal(x, _STAND_IN_DIGITS, up=key == "upper").as_tuple()
        return f"{'-' * negative}{''.join(map(str, digits))}*10**({power})"
    return in_parameters(theorem, factored_text(x))


def in_parameters(theorem: Theorem, text: str) -> str:
    span = theorem.content.range
    for name, factor, root in reversed(span.roots if span else ()):
        square = name if factor == "1" else f"{name}/{factor if factor.isidentifier() else f'({factor})'}"
        text = re.sub(rf"\b{root}\b(?:\*\*(\d+))?", partial(_power_of_root, square.replace("^", "**")), text)
    return text


def _power_of_root(square: str, match: re.Match[str]) -> str:
    k, base = int(match[1] or 1), square if square.isidentifier() else f"({square})"
    return f"sqrt({square})" if k == 1 else base if k == 2 else f"{base}**{f'({k}/2)' if k % 2 else k // 2}"


def point(theorem: Theorem | None) -> dict[str, str] | None:
    """The parameters' values, if the theorem is about a single point of a range."""
    span = theorem.content.range if theorem else None
    if not (span and span.only_at_point):
        return None
    from ..kernel.ranges import Facts, enter
    from ..numbers.text import exact_text

    roots = {root for _, _, root in span.roots}
    return {name: exact_text(value) for name, value in enter(span, Facts()).items() if name not in roots}


def fields(theorem: Theorem | None) -> dict[str, Any]:
    """The part of `--json` that the kernel stands behind."""
    if theorem is None:
        return {"status": "unknown", **dict.fromkeys(BOUNDS), "claim": None}
    found = {"status": theorem.status, **{key: bound_text(theorem, key) for key in BOUNDS}, "claim": theorem.verdict}
    return found | ({"at": at} if (at := point(theorem)) else {})


def bounds(theorem: Theorem, digits: int) -> Iterator[tuple[str, str]]:
    from ..numbers.text import decimal, factored_text, is_too_long

    for key in BOUNDS:
        if (x := getattr(theorem, key)) is None:
            continue
        text = None if is_too_long(x) else in_parameters(theorem, factored_text(x))
        if key == "upper":
            short = text is not None and (len(text) <= _LONGEST_LINE or is_parametric(x))
            yield "verified_tau", text if text and short else "too long to show; it is in the certificate"
        if not is_parametric(x):
            yield key, decimal(x, digits, up=key == "upper")
        elif key != "upper" and text:
            yield key, text
