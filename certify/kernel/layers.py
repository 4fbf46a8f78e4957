"""Which parts of the kernel a file needs. docs/trust.md lists the modules of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, get_args

Layer = Literal["core", "further functions", "operators", "algebraic numbers", "witnesses", "ranges", "loops"]
LAYERS: tuple[Layer, ...] = get_args(Layer)

_used: ContextVar[set[Layer]] = ContextVar("used")


@contextmanager
def recording() -> Iterator[set[Layer]]:
    token = _used.set({"core"})
    try:
        yield _used.get()
    finally:
        _used.reset(token)


def note(*layers: Layer) -> None:
    _used.get(set()).update(layers)
