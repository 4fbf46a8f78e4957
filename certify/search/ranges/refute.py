"""A point of the range at which the claim is false."""

from collections.abc import Iterable
from dataclasses import replace

from ...kernel.certificate import Content
from ...kernel.check import check
from ...kernel.numbers import is_nonnegative
from ...numbers.convert import to_float
from ...proof.writer import write
from .. import point as at_point
from .. import policy
from ..outcome import Outcome
from ..trace import Stage, Trace
from .domain import Domain
from .points import RangePoint


def refutation(domain: Domain, points: Iterable[RangePoint], trace: Trace, suspected: bool) -> Outcome | None:
    """Searches in earnest at points that are `suspected`, and at others only if floating point sees an excess."""
    searches = policy.MOST_REFUTATIONS * (1 + suspected)
    quiet = replace(trace.options, trace=lambda text: None, exact=False)
    for point in points:
        statement, claim = domain.at(point)
        if claim is None or not searches:
            continue
        with trace.stage(Stage.REFUTE) as report:
            rough = at_point.search(statement, None, replace(quiet, upper_only=True, digits=None))
            upper, size = rough.content and rough.content.upper, abs(to_float(claim)) or 1
            holds = upper and (upper.bound is None or is_nonnegative(claim - upper.bound))
            is_near = rough.floats and rough.floats.value - to_float(claim) < policy.CLEAR_EXCESS * size
            if not (holds or (is_near and not suspected)):
                searches -= 1
                outcome = at_point.search(statement, claim, replace(quiet, upper_only=False))
                if (found := outcome.content) and found.witness:
                    # An upper bound at the point would read as one on the range, so only the instances are kept.
                    content = Content(statement, (), None, None, found.witness, claim, domain.only_at(point))
                    content = replace(content, counterexample=found.counterexample)
                    if check(write(content)).verdict == "false":
                        report(f"it is false at {domain.spelt(point)}")
                        return Outcome(content, None, outcome.solver)
            report(f"no counterexample at {domain.spelt(point)}")
    return None
