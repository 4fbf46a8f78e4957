"""What a step's condition makes of its point: a minimiser, or only a stationary point or a zero of an operator.

An upper bound holds either way. The printed theorem must say which, and a witness must be a run of the method.
"""

from .classes import Context, Limit
from .numbers import ZERO, bounded, is_nonnegative, total
from .steps import Step


def curvature(step: Step, statement: Context) -> Limit:
    """A lower bound on the curvature of the weighted sum, if there is one."""
    terms = []
    for weight, function, _ in step.terms:
        low, high = statement.functions[function].kind.curvature()
        bound = low if is_nonnegative(weight) else high if is_nonnegative(-weight) else None
        if bound is None:
            return None
        terms.append(bounded(weight * bound))
    return total(terms)


def is_convex(step: Step, statement: Context) -> bool:
    """Whether the step's condition makes x a minimiser."""
    low = curvature(step, statement)
    return low is not None and is_nonnegative(low + (step.pull if step.kind == "argmin" else ZERO))


def is_inclusion(step: Step, statement: Context) -> bool:
    return not all(statement.functions[function].kind.has_values for _, function, _ in step.terms)
