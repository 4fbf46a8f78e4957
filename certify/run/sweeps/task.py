"""What a worker does at one point of a sweep."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import api
from ...kernel.errors import CertifyError
from ...numbers.text import decimal
from ...result import Result
from . import sources
from .parcel import Parcel
from .table import PROVED_COLUMNS, Row

_MOST_NOTE = 500

# The folder, the table of modules and the record of opened files belong to the whole process, so threads take turns.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Task:
    """It takes and gives only text, which any executor can carry.

    The parcel holds the target, the fixed parameters, and those values of each axis that cannot be written as text.
    """

    parcel: Parcel
    script: str | None
    axes: Sequence[str]
    claim: str | None
    effort: Mapping[str, Any]
    folder: str

    def __call__(self, point: Sequence[str]) -> tuple[list[Row], sources.Digests, set[str]]:
        """A row for each problem and for an error, the files that were read, and what the code among them names."""
        rows: list[Row] = []
        folder = self.folder if os.path.isdir(self.folder) else os.curdir  # a cluster's machines may not have it
        with _ONE_AT_A_TIME, chdir(folder), sources.recording() as read:
            try:
                self._prove(point, rows)
            except (Exception, SystemExit) as error:
                rows.append(failure(error))
                for name in self.parcel.left_out:
                    if repr(name) in str(error):
                        rows[-1]["note"] += f"; {name} cannot be sent to worker processes: make it inside the function"
        code = [path for path in read if path.endswith((".py", ".ipynb")) and os.path.isfile(path)]
        return rows, read, sources.named_in("\n".join(Path(path).read_text("utf-8", "replace") for path in code))

    def _prove(self, point: Sequence[str], rows: list[Row]) -> None:
        from threadpoolctl import threadpool_limits

        with self.parcel.opened() as (target, fixed, objects), threadpool_limits(1):
            parameters = fixed | {key: objects[key].get(text, text) for key, text in zip(self.axes, point)}
            target = self.script + target if self.script else target
            result = api.prove(target, self.claim, readable=False, verbose=-1, parameters=parameters, **self.effort)
            rows += map(_row, result.all)


def _row(result: Result) -> Row:
    found = result.to_dict()
    for key in ("upper", "lower"):
        bound = getattr(result.theorem, key, None)
        found[f"{key}_decimal"] = None if bound is None else decimal(bound, 17, up=key == "upper")
    notes = [*result.notes, *(f"{value!r} was read as {text}" for value, text in result.rounded.items())]
    row = {key: str(found[key]) for key in PROVED_COLUMNS if found.get(key) is not None}
    return row | {"note": _note("; ".join(notes))}


def failure(error: BaseException) -> Row:
    cause = str(error) if isinstance(error, CertifyError) else f"{type(error).__name__}: {error}"
    return {"status": "error", "note": _note(cause)}


def _note(text: str) -> str:
    return " ".join(text.split())[:_MOST_NOTE]
