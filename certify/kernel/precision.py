"""Arb's precision, which python-flint shares between all threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from flint import ctx

_TURN = RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Threads take turns inside, so that none computes at another's precision."""
    with _TURN, ctx.workprec(bits):
        yield
