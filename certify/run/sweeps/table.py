"""A sweep's rows, and their CSV file."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence

from ...export import files
from ...kernel.errors import InputError
from ...numbers.text import printable

Row = dict[str, str]

# `setup` is a hash of what the rows of one sweep share. It is last, so a row that has all of it is whole.
RESULT_COLUMNS = (
    "status",
    "claim",
    "upper",
    "lower",
    "relaxation_lower",
    "upper_decimal",
    "lower_decimal",
    "pepit_tau",
    "theoretical_tau",
    "solver",
    "note",
    "target",
    "setup",
)
SETUP_LENGTH = 16
_NEGATIVE_NUMBER = re.compile(r"-(?:[-+*/(). 0-9e]|sqrt|exp|log|cos|pi)*")


def column(parameter: str) -> str:
    return f"parameter {parameter}" if parameter in RESULT_COLUMNS else parameter


def cell(text: str) -> str:
    """Text on one line, which a spreadsheet does not run as a formula."""
    text = printable(text)
    runs = text.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE_NUMBER.fullmatch(text)
    return "'" + text if runs else text


def lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


class Table(list[Row]):
    """A row of text for each point, by column name. `axes` are the columns of the parameters that vary."""

    def __init__(self, columns: Sequence[str], axes: Sequence[str], rows: Iterable[Row]) -> None:
        super().__init__(rows)
        self.columns, self.axes = columns, axes

    def to_csv(self) -> str:
        return lines([self.columns, *([row[name] for name in self.columns] for row in self)])

    def save(self, path: files.Path) -> None:
        files.write(path, self.to_csv())

    def plot(self, path: files.Path) -> None:
        """Draws the proved upper bounds and the closed form along the longest axis."""
        from .plots import plot_table

        plot_table(self, path)


def earlier_rows(path: files.Path, columns: Sequence[str], setup: str) -> list[Row]:
    """The finished rows that this sweep left in the file. A file that holds anything else is refused."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return []
    refusal = InputError(
        f"{os.fspath(path)} is not from a sweep with this target, these fixed parameters and these options: "
        "choose another file, or remove it"
    )
    try:
        with files.explained("read", path), open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.readlines()
        header, *records = (next(csv.reader([line])) for line in text)
    except csv.Error:
        raise refusal from None
    if tuple(header[-len(RESULT_COLUMNS) :]) != RESULT_COLUMNS:
        raise refusal
    if (
        records
        and not text[-1].endswith("\n")
        and (len(records[-1]) < len(header) or len(records[-1][-1]) < SETUP_LENGTH)
    ):
        records.pop()  # cut off by a kill or a full disk
    rows = [dict(zip(header, record)) for record in records if record]
    rows = [row for row in rows if row.get("status") != "error"]
    if any(row.get("setup") != setup or row.keys() != set(columns) for row in rows):
        raise refusal
    return rows
