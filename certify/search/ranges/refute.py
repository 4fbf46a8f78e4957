"""A point of the range at which the claim is false."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...kernel.check import check
from ...kernel.errors import CertifyError
from ...kernel.numbers import is_nonnegative
from ...numbers.convert import to_float
from ...proof.writer import write
from ..outcome import Options, Outcome
from ..point import search
from .points import Point
from .setting import Setting

_MOST_EXACT_SEARCHES = 3
# A bound that holds only at the point would read as one on the range.
_WITHOUT_PROOFS: dict[str, Any] = {"lemmas": (), "upper": None, "floor": None}


def refutation(setting: Setting, points: Iterable[Point], options: Options, suspected: bool) -> Outcome | None:
    """Searches in earnest at points that are `suspected`, and at others only if floating point sees an excess."""
    searches = 0
    for point in points:
        options.progress(f"testing the claim at {setting.spelt(point)}")
        statement, claim = setting.at(point)
        if claim is None:
            continue
        rough = search(statement, None, Options(upper_only=True))
        upper = rough.content and rough.content.upper
        if upper and (upper.bound is None or is_nonnegative(claim - upper.bound)):
            continue
        if rough.floats and not suspected and rough.floats.value - to_float(claim) < 1e-5 * (abs(to_float(claim)) or 1):
            continue
        outcome = search(statement, claim, replace(options, upper_only=False, exact=False))
        with suppress(CertifyError):
            content = outcome.content and replace(outcome.content, range=setting.only_at(point), **_WITHOUT_PROOFS)
            if content and check(write(content)).verdict == "false":
                return Outcome(content, None, outcome.solver)
        if (searches := searches + 1) == _MOST_EXACT_SEARCHES * (1 + suspected):
            break
    return None
