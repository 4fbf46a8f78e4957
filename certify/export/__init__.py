"""A checked theorem as text, LaTeX, Markdown, a table or a picture. Each is loaded when it is first used."""

from importlib import import_module
from typing import Any

_HOMES = {"counterexample_table": "instance", "plot_instance": "plot", "to_latex": "latex", "to_markdown": "markdown"}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
