"""That a potential lies above its floor is one more upper bound: on the floor less the potential, by zero."""

from collections.abc import Callable
from dataclasses import replace

from ..kernel.certificate import Upper
from ..kernel.numbers import is_nonnegative
from ..kernel.proof import Proof
from ..kernel.statement import Statement
from ..numbers.recognise import NotFound
from .trace import Stage, Trace


def floor_problem(statement: Statement) -> Statement:
    recurrence = statement.recurrence
    metrics = [recurrence.floor - recurrence.potential] if recurrence and recurrence.floor else []
    return replace(statement, hypotheses=[], metrics=metrics, recurrence=None)


def prove_floor(
    statement: Statement, find: Callable[[Statement], Upper | None], trace: Trace, notes: list[str]
) -> Proof | None:
    """`find` searches for an upper bound on a problem. Nothing is done for a statement that has no floor."""
    if not (problem := floor_problem(statement)).metrics:
        return None
    with trace.stage(Stage.FLOOR) as report:
        upper = find(problem)
        if upper is None or upper.bound is None or not is_nonnegative(-upper.bound):
            raise NotFound("no sum of constraints and squares equals the potential less its floor")
        report("the potential lies above it")
        return upper.proof
    notes.append(f"the potential was not proved to lie above its floor: {trace.reason(Stage.FLOOR)}")
    return None
