"""The plot of a sweep."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...export import files
from ...kernel.errors import InputError
from ...numbers.convert import exact, to_float

if TYPE_CHECKING:
    from .table import SweepRow, SweepTable

_MOST_LABELS = 10


def plot_table(table: SweepTable, path: files.Path) -> None:
    files.require_format(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    along = max(table.axes, key=lambda axis: len({row[axis] for row in table}))
    curves: dict[str, list[SweepRow]] = {}
    for row in table:
        rest = "".join(f", {axis} = {row[axis]}" for axis in table.axes if axis != along)
        curves.setdefault(rest + (row["problem"] and f", problem {row['problem'].split()[0]}"), []).append(row)
    with rc_context({"text.parse_math": False, "text.usetex": False}):
        figure = Figure(layout="constrained")
        axes = figure.subplots()
        for k, (rest, rows) in enumerate(curves.items()):
            xs = _positions([row[along] for row in rows])
            for key, style, name in (
                ("upper_decimal", "o", "proved upper bound"),
                ("theoretical_tau", "-", "closed form"),
            ):
                if any(row[key] for row in rows):
                    xy = sorted(zip(xs, (float(row[key] or math.nan) for row in rows)))
                    axes.plot(*zip(*xy), style, color=f"C{k}", label=name + rest, markersize=4)
        axes.set(xlabel=along, ylabel="worst case", title=table[0]["target"] if table else "")
        heights = [float(row["upper_decimal"]) for row in table if row["upper_decimal"]]
        if heights and 0 < 100 * min(heights) < max(heights):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        if 0 < len(axes.lines) <= _MOST_LABELS:
            axes.legend()
        with files.replacing(path) as draft:
            figure.savefig(draft)


def _positions(texts: list[str]) -> list[float] | list[str]:
    """Numbers along a numeric axis, and otherwise the words themselves."""
    try:
        return [to_float(exact(text)) for text in texts]
    except InputError:
        return texts
