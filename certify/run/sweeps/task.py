"""What a worker does at one point of a sweep."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...kernel.errors import CertifyError
from ...numbers.text import decimal
from ...result import Result
from ..attempt import Request, options_of
from ..loader import turn
from ..proving import prove
from ..sources import SUFFIXES
from ..targets import target_of
from . import digests
from .parcel import Parcel
from .table import PROVED_COLUMNS, SweepRow

_MOST_NOTE = 500


@dataclass(frozen=True)
class PointTask:
    """It takes and gives only text, which any executor can carry.

    The parcel holds the target, its arguments, the fixed parameters, and the values of the axes that are not text.
    For a script, `script` is its path and the target is what follows that.
    """

    parcel: Parcel
    script: str | None
    axes: Sequence[str]
    claim: str | None
    effort: Mapping[str, Any]
    folder: str
    kinds: Mapping[str, Any]  # see `Target.kinds`

    def __call__(self, point: Sequence[str]) -> tuple[list[SweepRow], digests.Digests, set[str], set[str]]:
        """A row for each problem and for an error, the files read and written, and what their code names."""
        from threadpoolctl import threadpool_limits

        folder = self.folder if os.path.isdir(self.folder) else os.curdir  # a cluster's machines may not have it
        with turn(), chdir(folder), threadpool_limits(1), digests.recording() as (read, written):
            try:
                rows = [*map(_row, self._results(point))]
            except (Exception, SystemExit) as error:
                rows = [*map(_row, getattr(error, "results", ())), failure(error)]
                for name in self.parcel.left_out:
                    if repr(name) in str(error):
                        rows[-1]["note"] += f"; {name} cannot be sent to worker processes: make it inside the function"
        read.pop(self.parcel.main_file, None)  # what counts of it is in the parcel, so its grid may be edited
        code = [path for path in read if path.endswith(SUFFIXES) and os.path.isfile(path)]
        return (
            rows,
            read,
            written,
            digests.named_in("\n".join(Path(path).read_text("utf-8", "replace") for path in code)),
        )

    def _results(self, point: Sequence[str]) -> list[Result]:
        with self.parcel.opened() as (target, argv, fixed, objects):
            parameters = fixed | {key: objects[key].get(text, text) for key, text in zip(self.axes, point)}
            target = target_of(self.script + target if self.script else target, argv)
            target.kinds |= self.kinds
            return prove(Request(target, parameters, self.claim, options_of(readable=False, **self.effort), verbose=-1))


def _row(result: Result) -> SweepRow:
    found = result.to_dict()
    for key in ("upper", "lower"):
        bound = getattr(result.theorem, key, None)
        found[f"{key}_decimal"] = None if bound is None else decimal(bound, 17, up=key == "upper")
    notes = [*result.notes, *(f"{value!r} was read as {text}" for value, text in result.rounded.items())]
    row = {key: str(found[key]) for key in PROVED_COLUMNS if found.get(key) is not None}
    return row | {"note": _note("; ".join(notes))}


def failure(error: BaseException) -> SweepRow:
    cause = str(error) if isinstance(error, CertifyError) else f"{type(error).__name__}: {error}"
    return {"status": "error", "note": _note(cause)}


def _note(text: str) -> str:
    return " ".join(text.split())[:_MOST_NOTE]
