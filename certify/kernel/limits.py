"""Limits on what a certificate may ask of the checker (docs/format.md)."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time_ns

from .errors import TooLarge

FILE_BYTES = 100_000_000
FILE_ITEMS = 5_000_000
NESTING = 100
PROGRAM_LENGTH = 1_000_000
NAME_LENGTH = 200
NUMBER_BITS = 200_000
EXPONENT = 10_000
ROOT_DEGREE = 64
POLYNOMIAL_BITS = 16_384  # the degree of a `rootof` times the bits of its largest coefficient
ATOMS = 100
DEPTH = 100_000
TERMS = 20_000
ZERO_TERMS = 10_000
PRECISION = 16_384
VECTORS = 20_000
FREE_VECTORS = 2_000
ENTRIES = 10_000_000
WORK = 400_000_000  # a unit takes about 0.15 microseconds
NANOSECONDS_PER_UNIT = 450

# The work that is left, and the processor time at which to give up (0 for never).
_allowance: ContextVar[list[int] | None] = ContextVar("allowance", default=None)


@contextmanager
def budget(work: int = WORK, timed: bool = False) -> Iterator[None]:
    """Allows so much work, which is counted alike on every machine.

    With `timed`, a clock catches the few operations that the count underrates. That is only for refusing a file:
    nothing that decides what a certificate holds may depend on a clock.
    """
    token = _allowance.set([work, thread_time_ns() + work * NANOSECONDS_PER_UNIT if timed else 0])
    try:
        yield
    finally:
        _allowance.reset(token)


def spend(work: int) -> None:
    if allowance := _allowance.get():
        before, deadline = allowance
        after = allowance[0] = before - work
        if after < 0 or (deadline and before >> 12 != after >> 12 and thread_time_ns() > deadline):
            raise TooLarge("checking this needs more work than the limit allows")


def at_most(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} is past the limit of {limit:,}")


def hold(entries: int) -> None:
    at_most(entries, ENTRIES, "the number of entries in a matrix")
