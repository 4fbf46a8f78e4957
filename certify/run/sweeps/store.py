"""Keeps the rows of a sweep, in memory and in its file, and lets in only those that are about one model."""

from __future__ import annotations

import csv
import functools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ...export import files
from ...kernel.errors import InputError
from ..sources import SUFFIXES
from . import digests
from .table import PROVED_COLUMNS, RESULT_COLUMNS, SweepRow, SweepTable, cell, lines

Key = tuple[str, ...]  # a point's cells along the axes
_FINDINGS = ("status", "claim", "upper", "lower", "relaxation_lower")


class Store:
    def __init__(self, path: files.Path | None, columns: Sequence[str], axes: Sequence[str]) -> None:
        self.columns, self.axes, self.setup = columns, axes, ""
        self.path = None if path is None else os.path.join(os.getcwd(), path)  # the target may change the folder
        self.folder = os.path.realpath(os.path.dirname(self.path) if self.path else os.curdir)
        self.rows: dict[Key, list[SweepRow]] = {}
        self.used: digests.Digests = {}
        self.written: set[str] = set()  # by the sweep and its points, since it last started
        if path is not None:
            files.require_writable(path)

    def relative(self, source: str) -> str:
        """Paths are saved as seen from the table, so that a project can be moved."""
        with suppress(ValueError):  # it is on another drive
            return os.path.relpath(source, self.folder) if os.path.isabs(source) else source
        return source

    def table(self, order: Iterable[Key]) -> SweepTable:
        return SweepTable(self.columns, self.axes, (row for key in order for row in self.rows.get(key, ())))

    def is_finished(self, key: Key) -> bool:
        rows = self.rows.get(key)
        if not rows or any(row["status"] == "error" for row in rows):
            return False
        return rows[-1]["problem"] == _place(len(rows), len(rows))  # a kill may have come between two rows

    def add(self, key: Key, rows: Sequence[SweepRow], used: digests.Digests) -> None:
        saved = self._noted(used)
        shared = dict(zip(self.axes, key)) | {"sources": saved, "setup": self.setup}
        self.rows[key] = [
            dict.fromkeys(self.columns, "") | row | shared | {"problem": _place(k, len(rows))}
            for k, row in enumerate(rows, 1)
        ]
        if self.path and not files.is_special(self.path):
            with files.explained("write", self.path), open(self.path, "a", encoding="utf-8", newline="") as file:
                file.write(lines([row[name] for name in self.columns] for row in self.rows[key]))

    def _noted(self, used: digests.Digests) -> str:
        """The text of a row's `sources`."""
        used = {self.relative(source): digest for source, digest in sorted(used.items())}
        for source, digest in used.items():
            if digest.startswith(digests.MAYBE):
                continue
            if digest == digests.CHANGED or self.used.setdefault(source, digest) != digest:
                raise InputError(
                    f"{digests.described(source)} changed during the sweep, which stops so as not to mix two models: "
                    "undo the change to resume, or start another file"
                )
        return json.dumps({name: digest for name, digest in used.items() if digest != digests.NOT_INSTALLED})

    def doubted(self) -> dict[Key, str]:
        """The finished points of which a source has changed that may be only output, each with that source."""
        written = {*self.written, *(os.path.join(os.path.dirname(path), "*") for path in self.written)}
        own = {self.relative(path) for path in written}
        now = functools.cache(lambda source: digests.MAYBE + digests.digest(source, self.folder))
        return {
            key: source
            for key in filter(self.is_finished, self.rows)
            for source, digest in json.loads(self.rows[key][0]["sources"]).items()
            if digest.startswith(digests.MAYBE) and source.rstrip("?") not in own and now(source) != digest
        }

    def confirm(self, key: Key, rows: Sequence[SweepRow], used: digests.Digests, source: str) -> None:
        """`rows` are those of a doubted point as the model is now."""
        before, now = ([[cell(row.get(name, "")) for name in _FINDINGS] for row in x] for x in (self.rows[key], rows))
        if before != now:
            raise self._refusal(f"was begun before {digests.described(source)} changed, and a saved result with it")
        sources = self._noted(used)
        self.rows[key] = [row | {"sources": sources} for row in self.rows[key]]

    @contextmanager
    def saving(self, order: Iterable[Key]) -> Iterator[None]:
        """Meanwhile `add` appends to the file, so that a kill loses nothing. At the end the file is put in order."""
        self.written |= {self.path} if self.path else set()
        if self.path and not files.is_special(self.path):
            self.table(dict.fromkeys([*order, *self.rows])).save(self.path)
        try:
            yield
        finally:
            if self.path:
                self.table(dict.fromkeys([*order, *self.rows])).save(self.path)  # rows of another grid stay

    def resume(self, setup: str) -> None:
        """Takes over the rows that this sweep left in the file. A file that holds any other result is refused."""
        self.setup = setup
        for row in self._saved_rows():
            key = tuple(row.get(axis, "") for axis in self.axes)
            continues = key in self.rows and row["problem"].partition(" ")[0] not in ("", "1")
            self.rows[key] = [*self.rows[key], row] if continues else [row]
        now: digests.Digests = {}
        for key, rows in list(self.rows.items()):
            used, difference = self._compared(rows[0], now)
            if difference and any(row["status"] != "error" for row in rows):
                raise self._refusal(difference)
            if difference:
                del self.rows[key]  # nothing was proved there, and the model may have been mended since
            else:
                self.used |= used

    def _compared(self, row: SweepRow, now: digests.Digests) -> tuple[digests.Digests, str | None]:
        """The row's sources, and how its model differs from the present one. `now` gathers the present digests."""
        if row["setup"] != self.setup or row.keys() != set(self.columns):
            return {}, "is not from a sweep with this target, folder, fixed parameters and options"
        try:
            used = dict(json.loads(row["sources"]))
        except (ValueError, TypeError):
            return {}, "has a damaged column `sources`"
        used = {source: digest for source, digest in used.items() if not str(digest).startswith(digests.MAYBE)}
        for source, digest in used.items():
            if source not in now:
                now[source] = digests.digest(source, self.folder)
            if now[source] != digest:
                return {}, f"was made before {digests.described(source)} changed"
        return used, None

    def _saved_rows(self) -> list[SweepRow]:
        if self.path and self.path.endswith(SUFFIXES):
            raise InputError(f"{self.path} is a name for code, not for a table: choose another file")
        if not (self.path and os.path.isfile(self.path) and os.path.getsize(self.path)):
            return []
        with files.explained("read", self.path), open(self.path, encoding="utf-8-sig", errors="replace") as file:
            text = file.readlines()
        try:
            header, *records = (next(csv.reader([line])) for line in text)
        except (csv.Error, ValueError):
            raise self._refusal("is not the table of a sweep") from None
        if tuple(header[-len(RESULT_COLUMNS) :]) != RESULT_COLUMNS:
            if "sources" in header and "setup" in header:
                raise self._refusal("has had its columns added to, removed or moved, and a sweep would undo that")
            older = "is from another version of certify, so its rows cannot be matched with this model"
            raise self._refusal(older if set(PROVED_COLUMNS) < set(header) else "is not the table of a sweep")
        is_cut = records and (len(records[-1]) < len(header) or len(records[-1][-1]) < len(self.setup))
        if is_cut and not text[-1].endswith("\n"):
            records.pop()  # by a kill or a full disk
        if any(len(record) != len(header) for record in records if record):
            raise self._refusal("has a damaged row")
        return [dict(zip(header, record)) for record in records if record]

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.path} {reason}: choose another file, or remove it")


def _place(k: int, count: int) -> str:
    return f"{k} of {count}" if count > 1 else ""
