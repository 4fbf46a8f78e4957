"""Which parts of the kernel a file needs. docs/trust.md lists the modules of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LAYERS = (
    "core",
    "matrices",
    "formulas",
    "functions",
    "operators",
    "algebraic numbers",
    "witnesses",
    "members",
    "ranges",
    "loops",
    "programs",
)

_used: ContextVar[set[str]] = ContextVar("used")


@contextmanager
def recording() -> Iterator[set[str]]:
    token = _used.set({"core"})
    try:
        yield _used.get()
    finally:
        _used.reset(token)


def note(*layers: str) -> None:
    _used.get(set()).update(layers)
