"""The axes of a sweep, and its values as text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...kernel.errors import InputError
from ...kernel.numbers import Number
from ...kernel.reals import Real
from ...numbers import values
from ...numbers.text import is_too_long
from ..targets import CatalogueMethod, Target

MOST_POINTS = 100_000


def varies(target: Target, key: str, value: Any) -> bool:
    is_list = value.lstrip().startswith("[") if isinstance(value, str) else hasattr(value, "__iter__")
    if is_list and isinstance(target, CatalogueMethod):
        return not target.builder.takes_list(key)
    return isinstance(value, range) or (isinstance(value, str) and ":" in value)


def axis(key: str, spec: Any) -> dict[str, Any]:
    """The distinct values along an axis, by their text."""
    with values.about(key):
        if isinstance(spec, str):
            spec = _evenly_spaced(spec) if ":" in spec else values.read(spec, {})
        if isinstance(spec, str) or not isinstance(spec, Iterable):
            raise InputError("an axis is START:STOP:COUNT, or a list of values")
        items = [item for item, _ in zip(spec, range(MOST_POINTS + 1))]
        if not 1 <= len(items) <= MOST_POINTS:
            raise InputError(f"an axis has 1 to {MOST_POINTS:,} values")
    return {str(value): value for value in (portable(key, item) for item in items)}


def _evenly_spaced(spec: str) -> list[Number]:
    parts = spec.split(":")
    count = values.read(parts[-1], {}) if len(parts) == 3 else None
    if type(count) is not int or not 1 <= count <= MOST_POINTS:
        raise InputError(f"write an axis as START:STOP:COUNT, with a whole COUNT from 1 to {MOST_POINTS:,}")
    start, stop = (values.number(part, {}) for part in parts[:2])
    return [start + (stop - start) * k / max(count - 1, 1) for k in range(count)]


def portable(key: str, value: Any) -> Any:
    """A value as text that reads back to it, the same however it was typed. Other objects stay as they are."""
    if isinstance(value, (list, tuple)):
        items = [portable(key, item) for item in value]
        return f"[{', '.join(items)}]" if all(isinstance(item, str) for item in items) else items
    if values.mentioned(value) and str(value).strip().lower() != "nan":
        return str(value).strip()
    with values.about(key):
        value = values.read(value, {})
    if isinstance(value, list):
        return portable(key, value)
    if isinstance(value, Real) and is_too_long(value):
        raise InputError(f"{key} is too long to write in a table")
    return (
        values.spelt(value)
        if values.numeric({key: value}) or isinstance(value, (bool, float)) or value is None
        else value
    )
