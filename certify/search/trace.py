"""The stages of a search, and the record of what each tried and why it stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum

from ..kernel.errors import InputError, TooLarge, Undecided
from ..numbers.recognise import NotFound
from .outcome import Options


class Stage(Enum):
    """docs/architecture.md describes each."""

    SYMMETRIES = "symmetries"
    SOLVE = "solve"
    LEMMA = "lemma"
    RECESSION = "recession"
    ROWS = "rows"
    GROWTH = "growing instance"
    RESCALE = "rescale"
    DIGITS = "digits"
    EXACT_UPPER = "exact upper bound"
    UPPER = "upper bound"
    EXACT_WITNESS = "exact witness"
    MEMBERS = "linear members"
    FLAT_WITNESS = "witness on a line"
    WITNESS = "witness"
    SHORT_PROOF = "short proof"
    SIMPLE_WEIGHTS = "simple weights"
    LOOSE_CLAIM = "proof of a loose claim"
    COUNTEREXAMPLE = "simple counterexample"
    NAMED_MEMBERS = "named members"
    FLOOR = "floor"
    # Over a range
    REFUTE = "claim at a point"
    FACE = "face at a generic point"
    CLAIM = "proof of the claim"
    SIGNS = "evidence for signs"
    # For a linear rate
    POTENTIAL = "potential"


class Trace:
    """`failures` holds the reason of each stage whose latest attempt failed."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.failures: dict[Stage, str] = {}

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[Callable[[str], None]]:
        """Gives a function that records what was found. An honest failure ends the stage alone, and a bug surfaces."""
        self.options.progress(stage.value)
        self.failures.pop(stage, None)
        try:
            yield lambda text: self.record(stage, text)
        except (NotFound, Undecided) as failure:
            self.fail(stage, str(failure))
        except TooLarge as failure:
            self.fail(stage, f"the exact numbers grew too long ({failure})")
        except InputError as fault:  # such as the kernel's division by zero; no input is read inside a stage
            raise RuntimeError(f"in the stage {stage.value!r}: {fault}") from fault

    def record(self, stage: Stage, text: str) -> None:
        self.options.trace(f"{stage.value}: {text}")

    def fail(self, stage: Stage, reason: str) -> None:
        self.failures[stage] = reason
        self.record(stage, f"stopped, as {reason}")

    def reason(self, *stages: Stage) -> str:
        """Why these stages failed, of those that did."""
        return "; ".join(self.failures[stage] for stage in stages if stage in self.failures)
