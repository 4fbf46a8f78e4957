"""What to tell the user when a search at a point falls short: the reason from its trace, and what to try."""

from ...proof.primal import is_real
from ...sdp.effort import Effort
from .. import policy
from ..outcome import Options
from ..trace import Stage
from .bounds import Bounds

UNBOUNDED_RELAXATION = (
    "the relaxation is unbounded: these inequalities prove no finite bound, though one may hold for real members. "
    "Check the metric and the initial condition, or use a class with more inequalities"
)
_SIMPLER = "try fewer steps, or coefficients with fewer digits and roots"


def on_missing_bounds(bounds: Bounds, options: Options) -> list[str]:
    reason = bounds.trace.reason
    if not bounds.upper and (why := reason(Stage.GROWTH)):
        return [f"the problem seems unbounded, but {why}: check the metric and the initial condition"]
    if not bounds.upper:
        return [
            f"no upper bound was proved: {reason(Stage.LEMMA, Stage.RECESSION, Stage.UPPER, Stage.DIGITS)}; {_SIMPLER}"
        ]
    if not (bounds.witness or options.upper_only):
        remedy = _SIMPLER if options.exact or options.digits else "try --digits 6, which allows more work"
        why = reason(Stage.ROWS, Stage.EXACT_WITNESS, Stage.WITNESS, Stage.DIGITS)
        return [f"no lower bound was proved: {why}; {remedy}"]
    return []


def on_open_claim(bounds: Bounds, options: Options) -> str:
    if not bounds.upper:
        return ""  # there is a note on that already
    if options.upper_only:
        return "the claim is below the upper bound, which is rounded up: leave out --upper-only to judge it"
    if bounds.width() < policy.POOR_WIDTH and not is_real(bounds.solves.statement, bounds.witness):
        return "the inequalities allow more than the claim, but no member that was tried does: try a class with more"
    why = bounds.trace.reason(Stage.EXACT_UPPER, Stage.EXACT_WITNESS, Stage.DIGITS)
    why = why or "by default, it is not sought in a problem of this size"
    remedy = _SIMPLER if options.exact else "try --exact, or --digits if the claim may only be close"
    return f"the claim lies between the bounds, and the exact value was not proved: {why}; {remedy}"


def on_solver(effort: Effort) -> list[str]:
    if not (effort.solver and effort.own_steps):
        return []
    return [f"the built-in solver took {effort.own_steps} steps from {effort.solver}'s answers, for more digits"]
