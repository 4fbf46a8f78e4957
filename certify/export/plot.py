"""A picture of an instance: its iterates and, in one dimension, a member of each class that interpolates it."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

from ..kernel.certificate import Content
from ..kernel.check import Theorem, check
from ..kernel.errors import InputError, Rejected
from ..kernel.statement import Statement
from ..kernel.text import escaped
from ..numbers.convert import to_float
from ..proof.writer import write
from ..sdp.program import solutions
from . import files
from .files import require_format
from .instance import Coordinates, simplest
from .symbols import as_maths

_MOST_LABELS, _MOST_PANELS = 12, 4
_DRAWING = Lock()  # matplotlib's settings are shared between threads


def plot_instance(theorem: Theorem, path: files.Path) -> None:
    """Draws the counterexample, or else the witness. The name of the file sets its format."""
    require_format(path)
    from matplotlib import rc_context

    with _DRAWING, rc_context({"text.usetex": False}):
        picture = figure(theorem)
        with files.replacing(path) as draft:
            picture.savefig(draft)


def figure(theorem: Theorem) -> Any:
    import numpy as np
    from matplotlib.figure import Figure

    title, found = _in_numbers(theorem)
    statement = found.statement
    if not statement.vectors:
        raise InputError("this instance has no point to draw")
    lengths = np.sqrt([max(to_float(weight), 0.0) for weight in found.weights])
    vectors = {index: lengths * [*map(to_float, u)] for index, u in found.vectors.items()}
    drawn = [
        k for k, f in enumerate(statement.functions) if f.samples and f.kind.sample_size() == 2 and len(lengths) == 1
    ]
    picture = Figure(figsize=(6.4, 4.8 + 2.4 * len(drawn[:_MOST_PANELS])), layout="constrained")
    *panels, last = picture.subplots(1 + len(drawn[:_MOST_PANELS]), squeeze=False)[:, 0]
    for axes, k in zip(panels, drawn):
        _draw_function(axes, found, k, vectors)
    _draw_iterates(last, statement, vectors)
    picture.suptitle(escaped(title), parse_math=False)
    return picture


def _in_numbers(theorem: Theorem) -> tuple[str, Coordinates]:
    """The instance at one value of its parameters, and a title that says which."""
    (title, found), span = simplest(theorem), theorem.content.range
    if not (span or found.witness.growing):
        return title, found
    at_point = span and replace(span, only_at_point=True)
    document = json.loads(write(Content(found.statement, witness=found.witness, range=at_point)))
    title += (
        " at " + ", ".join(f"{name} = {''.join(text.split())}" for name, text in span.point.items()) if span else ""
    )
    if not found.witness.growing:
        return title, simplest(check(json.dumps(document)))[1]
    document["witness"]["bound"], constants = "t", document.get("constants", [])
    for t in (f"1e{1 << k}" for k in range(8)):
        with suppress(InputError, Rejected):  # the witness holds only from some t on
            member = check(json.dumps(document | {"constants": [["t", t], *constants]}))
            return f"{title} with t = {t}", simplest(member)[1]
    raise InputError("the instances of this family are too large to draw: read them in the table")


def _label(name: str) -> dict[str, Any]:
    symbol = as_maths(name)
    return (
        {"text": f"${symbol}$".replace(r"\star", r"\ast")}
        if symbol
        else {"text": ascii(name[:24])[1:-1], "parse_math": False}
    )


def _annotate(axes: Any, names: list[str], places: Any) -> None:
    """Names the first and the last points. Names of points that coincide are stacked."""
    seen: list[tuple[str, ...]] = []
    for k, (name, place) in enumerate(zip(names, places)):
        if k < _MOST_LABELS - 1 or k == len(names) - 1:
            key = tuple(f"{x:.4g}" for x in place)
            axes.annotate(xy=place, xytext=(4, 6 + 11 * seen.count(key)), textcoords="offset points", **_label(name))
            seen.append(key)
    axes.margins(0.1, 0.15)


def _draw_function(axes: Any, found: Coordinates, k: int, vectors: Any) -> None:
    import numpy as np

    from .interpolant import interpolant

    statement, function = found.statement, found.statement.functions[k]
    scalars: Any = [*map(to_float, found.witness.scalars)]
    x, g = (np.array([vectors[a.vectors[j]][0] for a in function.samples]) for j in (0, 1))
    heights = np.array([scalars[a.value] for a in function.samples]) if found.has_values[k] else g
    margin = (np.ptp(x) or 1.0) / 8
    if found.is_real and (curve := interpolant(function.kind, x, g, heights, margin)):
        axes.plot(*curve, color="C0", label="a member of the class")
    if found.has_values[k]:
        ends = np.array([[-margin], [margin]]) / 3
        axes.plot(x + ends, heights + g * ends, color="C1", linewidth=0.8)
    axes.plot(x, heights, "o", color="C1", label="samples")
    _annotate(axes, [statement.vectors[a.vectors[0]] for a in function.samples], zip(x, heights))
    label = _label(function.name)
    axes.set_ylabel(
        "gradient of " * (function.kind.has_values and not found.has_values[k]) + label.pop("text"), **label
    )
    axes.set_xlabel("point")
    axes.legend()


def _draw_iterates(axes: Any, statement: Statement, vectors: Any) -> None:
    import numpy as np
    from matplotlib.ticker import MaxNLocator

    sampled = {a.vectors[0] for f in statement.functions if f.kind.sample_size() == 2 for a in f.samples}
    answers = {index for f in statement.functions for a in f.samples for index in a.vectors[1:]}
    points = sorted(sampled | (set(range(len(statement.vectors))) - answers))
    resting = solutions(statement)
    resting |= {a.vectors[0] for f in statement.functions for a in f.samples if a.vectors[0] == a.vectors[1]}
    moving = np.array([index not in resting for index in points], dtype=bool)
    places = np.array([vectors[index] for index in points])
    dimension = places.shape[1]
    if dimension == 1:
        places = np.column_stack([places, np.cumsum(moving) * moving])
        axes.set(xlabel="point", ylabel="order of the iterates")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        if dimension > 2:
            plane = np.linalg.svd(places - places.mean(axis=0))[2][:2]
            places = places @ plane.T
            axes.set_title(f"projected from {dimension} dimensions on the plane that fits best", fontsize="medium")
        axes.set_aspect("equal", adjustable="datalim")
    axes.plot(*places[moving].T, "o-", color="C1", linewidth=0.8)
    axes.plot(*places[~moving].T, "*", color="C3", markersize=11)
    _annotate(axes, [statement.vectors[index] for index in points], places)
