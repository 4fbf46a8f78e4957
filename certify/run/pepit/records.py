"""`pickle.dump` for a script's problems, functions and points.

Their classes live only as long as the run, so what is saved is a record: names, lists, parameters and solved values.
"""

import io
import pickle
from contextlib import suppress
from typing import Any

from ...kernel.errors import InputError
from ...model.algebra import Expression, Point
from ...model.objects import LOADED, Named
from .facade import PEPitProblem
from .written import Owner, adding_to


class Record(Named):
    """A problem, a function or a partition that was pickled."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else InputError(f"{name}: {LOADED}")


def _unknown(kind: type, attributes: dict[str, Any]) -> Any:
    with adding_to(None):
        vars(item := kind()).update(attributes, is_loaded=True)
    return item


class _Recorder(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, (Point, Expression)):
            attributes: dict[str, Any] = {"name": item.name, "_counter": item.counter}
            with suppress(InputError):  # it is not solved
                attributes["solution"] = item.eval()
            return _unknown, (type(item), attributes)
        if isinstance(item, Owner):
            return Record, (), {name: value for name, value in vars(item).items() if not name.startswith("_")}
        if isinstance(item, PEPitProblem):
            lists = [name for name in vars(item) if name.startswith("list_of_")]
            return Record, (), {name: getattr(item, name) for name in (*lists, "objective", "G_value", "F_value")}
        return NotImplemented


def dump(obj: Any, file: Any, protocol: int | None = None, **options: Any) -> None:
    _Recorder(file, protocol, **options).dump(obj)


def dumps(obj: Any, protocol: int | None = None, **options: Any) -> bytes:
    dump(obj, file := io.BytesIO(), protocol, **options)
    return file.getvalue()
