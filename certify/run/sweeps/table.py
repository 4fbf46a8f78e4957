"""A sweep's rows, and their text as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from ...export import files
from ...export.report import printable

SweepRow = dict[str, str]

PROVED_COLUMNS = (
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
)
# `setup` is a hash of what the rows of one sweep share. It is last, so a row that has all of it is whole.
RESULT_COLUMNS = (*PROVED_COLUMNS, "note", "target", "problem", "sources", "setup")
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


class SweepTable(list[SweepRow]):
    """A row of text for each problem at each point, by column name. `axes` are the columns that vary."""

    def __init__(self, columns: Sequence[str], axes: Sequence[str], rows: Iterable[SweepRow]) -> None:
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
