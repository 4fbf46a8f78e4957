"""What a problem can assume."""

from __future__ import annotations

import dis
import sys
from typing import TYPE_CHECKING, Any

from ..kernel.errors import InputError
from .objects import Numbered, latest

if TYPE_CHECKING:
    from .algebra import Expression


class Assumption(Numbered):
    """What a problem can assume. A deactivated condition is left out of the next solve."""

    def __init__(self, name: str | None = None) -> None:
        self.name, self.activated = name, True
        self.dual: Any = None
        self._announce()

    def entries(self) -> list[Expression]:
        raise NotImplementedError

    def activate(self) -> None:
        self.activated = True

    def deactivate(self) -> None:
        self.activated = False

    @property
    def _dual_variable_value(self) -> Any:
        return self.dual  # PEPit's tutorials read it under this name

    def eval_dual(self) -> Any:
        """The solver's multiplier, in floating point."""
        if isinstance(self.dual, str):
            raise InputError(self.dual)  # why there is none
        if self.dual is None:
            raise InputError("a constraint has a multiplier only after its problem is solved")
        return self.dual


class Constraint(Assumption):
    """expression <= 0, or expression = 0."""

    def __init__(self, expression: Expression, equality: bool = False) -> None:
        super().__init__()
        self.expression, self.equality = expression, equality

    @property
    def equality_or_inequality(self) -> str:
        return "equality" if self.equality else "inequality"

    @equality_or_inequality.setter
    def equality_or_inequality(self, word: str) -> None:
        if word not in ("equality", "inequality"):
            raise InputError(f"equality_or_inequality must be 'equality' or 'inequality', not {word!r}")
        self.equality = word == "equality"

    def entries(self) -> list[Expression]:
        return [self.expression]

    def __bool__(self) -> bool:
        """True as in PEPit, for `if constraint:` and a search in a list. Elsewhere that would hide a mistake."""
        frame = sys._getframe(1)  # only the asking instruction tells these uses apart
        done = [x.opname for x in dis.get_instructions(frame.f_code) if x.offset <= frame.f_lasti]
        before, asking = [name for name in done if name != "EXTENDED_ARG"][-2:]
        if asking.endswith("_OR_POP") or before == "COPY":
            raise InputError(
                "a constraint is neither true nor false: add each half of `a <= b <= c` or `and` on its own"
            )
        is_test = "JUMP" in asking or asking in ("TO_BOOL", "UNARY_NOT")
        is_search = self.equality and not is_test and latest.problem() is not None
        if "COMPARE_OP" in (asking, before if is_test else None) or not (is_test or is_search):
            raise InputError("a comparison of unknowns is neither true nor false: a method cannot branch on it")
        return True

    def eval(self) -> float:
        return self.expression.eval()
