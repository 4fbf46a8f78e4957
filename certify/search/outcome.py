"""What the search for a proof is asked for, and what it hands to the kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..kernel.certificate import Content
from ..kernel.errors import InputError

if TYPE_CHECKING:
    from ..sdp.answer import Floats

BUILT_IN = "structured"
SOLVERS = ("auto", BUILT_IN, "clarabel", "scs", "mosek")
MOST_DIGITS = 200


@dataclass(frozen=True)
class Options:
    """`exact` insists on the exact value, `upper_only` stops at an upper bound, and `digits` narrows the enclosure.

    `readable` looks for a short proof. `progress` is called with a line of text at each step of the work, and `trace`
    with a line for each stage of the search: what it tried, and why it stopped.
    """

    solver: str = "auto"
    exact: bool = False
    upper_only: bool = False
    digits: int | None = None
    readable: bool = True
    progress: Callable[[str], None] = lambda text: None
    trace: Callable[[str], None] = lambda text: None

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"the solver {self.solver!r} is unknown: choose one of {', '.join(SOLVERS)}")
        if self.exact and self.upper_only:
            raise InputError("exact and upper-only exclude each other: choose one")
        if self.digits is not None and not 1 <= self.digits <= MOST_DIGITS:
            raise InputError(f"digits must be between 1 and {MOST_DIGITS}")

    @property
    def named_solver(self) -> str | None:
        """The solver that CVXPY is to call, if it is not the built-in one."""
        return None if self.solver in ("auto", BUILT_IN) else self.solver


@dataclass(frozen=True)
class Outcome:
    """`content` is unchecked, and None if nothing was found. `notes` say what a user should know about the search.

    `if_undecided` is one more note, for a claim that turns out to lie between the bounds.
    """

    content: Content | None
    floats: Floats | None
    solver: str
    notes: Sequence[str] = field(default_factory=list)
    if_undecided: str = ""
