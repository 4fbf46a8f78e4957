"""A certified row for each point of a grid of parameters."""

from __future__ import annotations

import hashlib
import inspect
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from ... import api, methods
from ...export import files
from ...export.files import require_format
from ...kernel.errors import CertifyError, InputError
from ...kernel.numbers import Number
from ...kernel.reals import Real
from ...numbers import values
from ...numbers.text import decimal, is_too_long
from .. import defaults, targets
from . import workers
from .table import RESULT_COLUMNS, SETUP_LENGTH, Row, Table, cell, column, earlier_rows, lines

MOST_POINTS, MOST_JOBS = 100_000, 1024
_MOST_NOTE = 500

# Arb's precision and a script's patches belong to the whole process, so the threads of an executor take turns.
_ONE_AT_A_TIME = threading.RLock()


def sweep(
    target: Any,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    claim: Any = None,
    solver: str | None = "auto",
    exact: bool = False,
    upper_only: bool = False,
    digits: int | None = None,
    jobs: int | None = None,
    executor: Any = None,
    scheduler: str | None = None,
    output: files.Path | None = None,
    plot: files.Path | None = None,
    verbose: int = 0,
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Table:
    """Proves a bound at each point of a grid, and gives a row for each.

    An axis is an entry of `grid`, or a parameter given as "START:STOP:COUNT" or as a `range`. The work goes to `jobs`
    local processes, to a `concurrent.futures` executor or a Dask client, or to the Dask scheduler at an address.
    With `output`, each row is saved as it comes, and a later call goes on from the rows that are there.
    """
    if plot is not None:
        require_format(plot)
        files.require_writable(plot)
    settings: dict[str, Any] = {"claim": claim, "solver": solver, "exact": exact, "upper_only": upper_only}
    job = Sweep(target, api.merged(parameters, named), grid=grid, output=output, digits=digits, **settings)
    job.run(jobs, executor, scheduler, shows_progress=verbose >= 0)
    if plot is not None:
        job.table().plot(plot)
    return job.table()


class Sweep:
    """The points to do, and the rows that are done."""

    def __init__(
        self,
        target: Any,
        parameters: Mapping[str, Any],
        grid: Mapping[str, Iterable[Any]] | None = None,
        output: files.Path | None = None,
        claim: Any = None,
        **effort: Any,
    ) -> None:
        target, self.output = targets.normalised(target), output
        options = api.options(**effort)
        given = api.merged(parameters, grid or {})
        names = [*targets.with_defaults(target, given), *defaults.needed_by(claim, target, given)]
        axes = {
            key: _axis(key, value) for key, value in given.items() if key in (grid or {}) or _varies(target, key, value)
        }
        if not axes:
            raise InputError("a sweep needs a parameter that varies: give one as name=START:STOP:COUNT")
        if math.prod(map(len, axes.values())) > MOST_POINTS:
            raise InputError(f"the grid has more than {MOST_POINTS:,} points: make it coarser")
        fixed = {key: _portable(key, value) for key, value in given.items() if key not in axes}
        claim = None if claim is None else str(_portable(targets.CLAIM, claim))
        for word in set(values.mentioned(claim)) - set(names):
            raise InputError(f"the claim mentions {word[:40]!r}, which is not a parameter")
        shared = [_identity(target), sorted(axes), sorted(fixed.items()), claim, options.solver]
        shared += [options.exact, options.upper_only, options.digits]
        setup = "s" + hashlib.sha256(repr(shared).encode()).hexdigest()[: SETUP_LENGTH - 1]

        self.task = _Task(_absolute(target), fixed, [*axes], claim, effort)
        self.points = list(product(*axes.values()))
        self.axes = [*map(column, axes)]
        self.columns = [*map(column, given), *RESULT_COLUMNS]
        self.common = dict.fromkeys(self.columns, "") | {column(key): str(value) for key, value in fixed.items()}
        self.common |= {"target": targets.label(target), "setup": setup}
        if output is not None:
            files.require_writable(output)
        earlier = [] if output is None else earlier_rows(output, self.columns, setup)
        self.rows = {tuple(row[axis] for axis in self.axes): row for row in earlier}

    def table(self) -> Table:
        """The finished rows, in the order of the grid."""
        return Table(self.columns, self.axes, (self.rows[key] for key in map(_key, self.points) if key in self.rows))

    def run(
        self, jobs: int | None = None, executor: Any = None, scheduler: str | None = None, shows_progress: bool = True
    ) -> None:
        from tqdm import tqdm

        if sum(choice is not None for choice in (jobs, executor, scheduler)) > 1:
            raise InputError("jobs, executor and scheduler exclude each other: choose one")
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise InputError(f"jobs must be between 1 and {MOST_JOBS}")
        todo = [point for point in self.points if _key(point) not in self.rows]
        if executor is not None:
            finished = workers.on_executor(self.task, todo, executor)
        elif scheduler is not None and todo:
            finished = workers.on_cluster(self.task, todo, scheduler)
        else:
            finished = workers.in_processes(self.task, todo, jobs or workers.cores())
        done = len(self.points) - len(todo)
        bar = tqdm(total=len(self.points), initial=done, unit="point", file=sys.stderr, disable=not shows_progress)
        with bar, self._saving() as save, closing(finished):
            for index, answer in finished:
                found = _failure(answer) if isinstance(answer, BaseException) else answer
                key = _key(todo[index])
                self.rows[key] = row = self.common | found | dict(zip(self.axes, key))
                save(row)
                bar.update()

    @contextmanager
    def _saving(self) -> Iterator[Callable[[Row], None]]:
        """Appends each row as it comes, so that a kill loses none, and puts the file in order at the end."""
        path = self.output
        if path is None:
            yield lambda row: None
            return

        def append(row: Row) -> None:
            if appends:
                with files.explained("write", path), open(path, "a", encoding="utf-8", newline="") as file:
                    file.write(lines([[row[name] for name in self.columns]]))

        def rewrite() -> None:
            order = dict.fromkeys([*map(_key, self.points), *self.rows])  # rows of an earlier, other grid stay
            Table(self.columns, self.axes, (self.rows[key] for key in order if key in self.rows)).save(path)

        if appends := not files.is_special(path):
            rewrite()
        try:
            yield append
        finally:
            rewrite()


@dataclass(frozen=True)
class _Task:
    """What a worker does at a point. It takes and gives only text, which any executor can carry."""

    target: Any
    fixed: Mapping[str, Any]
    axes: Sequence[str]
    claim: str | None
    effort: Mapping[str, Any]

    def __call__(self, point: Sequence[Any]) -> Row:
        from threadpoolctl import threadpool_limits

        parameters = {**self.fixed, **dict(zip(self.axes, point))}
        try:
            with _ONE_AT_A_TIME, threadpool_limits(1):
                result = api.prove(
                    self.target, self.claim, readable=False, verbose=-1, parameters=parameters, **self.effort
                )
                found = result.to_dict()
                for key in ("upper", "lower"):
                    bound = getattr(result.theorem, key, None)
                    found[f"{key}_decimal"] = None if bound is None else decimal(bound, 17, up=key == "upper")
        except (Exception, SystemExit) as error:
            return _failure(error)
        notes = [*result.notes, *(f"{value!r} was read as {text}" for value, text in result.rounded.items())]
        notes += [f"the last of {len(result.all)} problems"] * (len(result.all) > 1)
        row = {key: "" if found.get(key) is None else str(found[key]) for key in RESULT_COLUMNS[:-2]}
        return row | {"note": _note("; ".join(notes))}


def _failure(error: BaseException) -> Row:
    cause = str(error) if isinstance(error, CertifyError) else f"{type(error).__name__}: {error}"
    return {"status": "error", "note": _note(cause)}


def _note(text: str) -> str:
    return " ".join(text.split())[:_MOST_NOTE]


def _key(point: Sequence[Any]) -> tuple[str, ...]:
    return tuple(cell(str(value)) for value in point)


def _varies(target: Any, key: str, value: Any) -> bool:
    is_list = value.lstrip().startswith("[") if isinstance(value, str) else hasattr(value, "__iter__")
    if is_list and targets.is_method(target):
        return not methods.Builder(target).takes_list(key)
    return isinstance(value, range) or (isinstance(value, str) and ":" in value)


def _axis(key: str, spec: Any) -> list[Any]:
    """The distinct values along an axis."""
    with values.about(key):
        if isinstance(spec, str):
            spec = _evenly_spaced(spec) if ":" in spec else values.read(spec, {})
        if isinstance(spec, str) or not isinstance(spec, Iterable):
            raise InputError("an axis is START:STOP:COUNT, or a list of values")
        items = [item for item, _ in zip(spec, range(MOST_POINTS + 1))]
        if not 1 <= len(items) <= MOST_POINTS:
            raise InputError(f"an axis has 1 to {MOST_POINTS:,} values")
    return list({str(value): value for value in (_portable(key, item) for item in items)}.values())


def _evenly_spaced(spec: str) -> list[Number]:
    parts = spec.split(":")
    count = values.read(parts[-1], {}) if len(parts) == 3 else None
    if type(count) is not int or not 1 <= count <= MOST_POINTS:
        raise InputError(f"write an axis as START:STOP:COUNT, with a whole COUNT from 1 to {MOST_POINTS:,}")
    start, stop = (values.number(part, {}) for part in parts[:2])
    return [start + (stop - start) * k / max(count - 1, 1) for k in range(count)]


def _portable(key: str, value: Any) -> Any:
    """A value as text that reads back to it, the same however it was typed. Other objects stay as they are."""
    if isinstance(value, (list, tuple)):
        items = [_portable(key, item) for item in value]
        return f"[{', '.join(items)}]" if all(isinstance(item, str) for item in items) else items
    if values.mentioned(value) and str(value).strip().lower() != "nan":
        return str(value).strip()
    with values.about(key):
        value = values.read(value, {})
    if isinstance(value, list):
        return _portable(key, value)
    if isinstance(value, Real) and is_too_long(value):
        raise InputError(f"{key} is too long to write in a table")
    return (
        values.spelt(value)
        if values.numeric({key: value}) or isinstance(value, (bool, float)) or value is None
        else value
    )


def _absolute(target: Any) -> Any:
    """A script's path for workers in another directory."""
    return os.path.abspath(target) if targets.script_of(target) else target


def _identity(target: Any) -> list[str]:
    """The target's name and, where it can be had, its source: an edited script is another target."""
    if isinstance(target, str):
        path = targets.script_of(target)
        return [target] if path is None else [target.removeprefix(path), files.read(path).hex()]
    source = [targets.label(target) if inspect.isfunction(target) else repr(target)]
    with suppress(OSError, TypeError):
        source.append(inspect.getsource(target))
    cells = getattr(target, "__closure__", None) or ()
    return [*source, repr([getattr(target, "__defaults__", None), *(cell.cell_contents for cell in cells)])]
