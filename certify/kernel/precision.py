"""What threads share: Arb's precision, which python-flint keeps for the whole process, and cached values."""

from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar

from flint import ctx

T = TypeVar("T")
_TURN = RLock()


class working_precision:
    """A block in which Arb works with so many bits. Threads take turns, so that none computes at another's."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        _TURN.acquire()
        self.before, ctx.prec = ctx.prec, self.bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self.before
        _TURN.release()


class cached(Generic[T]):
    """A property that is computed once. Python 3.11's `cached_property` holds a lock, which can deadlock with ours."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type) -> T:
        if instance is None:  # looked up on the class, as `help` does
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self.compute.__name__, self.compute(instance))
        return value
