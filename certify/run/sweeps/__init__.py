"""A certified row for each problem at each point of a grid of parameters."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import product
from typing import Any

from ... import api
from ...export import files
from ...kernel.errors import InputError
from ...numbers import values
from .. import defaults, targets
from . import sources, workers
from .grid import MOST_POINTS, axis, portable, varies
from .parcel import Parcel
from .store import Store
from .table import RESULT_COLUMNS, Table, cell, column
from .task import Task, failure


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
    """Proves a bound at each point of a grid, and gives a row for each problem that is solved there.

    An axis is an entry of `grid`, or a parameter given as "START:STOP:COUNT" or as a `range`. The work goes to `jobs`
    local processes, to a `concurrent.futures` executor or a Dask client, or to the Dask scheduler at an address.
    With `output`, each row is saved as it comes, and a later call goes on from the rows that are there.
    """
    if plot is not None:
        plot = os.path.abspath(plot)  # the target may change the folder
        files.require_format(plot)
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
        target, options = targets.normalised(target), api.options(**effort)
        given = api.merged(parameters, grid or {})
        names = [*targets.with_defaults(target, given), *defaults.needed_by(claim, target, given)]
        axes = {key: axis(key, x) for key, x in given.items() if key in (grid or {}) or varies(target, key, x)}
        if not axes:
            raise InputError("a sweep needs a parameter that varies: give one as name=START:STOP:COUNT")
        if math.prod(map(len, axes.values())) > MOST_POINTS:
            raise InputError(f"the grid has more than {MOST_POINTS:,} points: make it coarser")
        fixed = {key: portable(key, given[key]) for key in sorted(given.keys() - axes.keys())}
        claim = None if claim is None else str(portable(targets.CLAIM, claim))
        for word in set(values.mentioned(claim)) - set(names):
            raise InputError(f"the claim mentions {word[:40]!r}, which is not a parameter")
        objects = {key: {text: x for text, x in axes[key].items() if not isinstance(x, str)} for key in sorted(axes)}

        self.points = {tuple(map(cell, point)): point for point in product(*axes.values())}
        self.store = Store(output, [*map(column, given), *RESULT_COLUMNS], [*map(column, axes)])
        script = targets.script_of(target)
        parcel = Parcel((target.removeprefix(script) if script else target, fixed, objects))
        self.task = Task(parcel, script and os.path.abspath(script), [*axes], claim, effort, os.getcwd())
        self.always_used = {"import certify"}
        setup = [parcel.digest, claim, options.solver, options.exact, options.upper_only, options.digits]
        if not targets.is_method(target):
            # The same names may lead to other files from another folder.
            places = [".", script or ".", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
            setup += [self.store.relative(os.path.realpath(place)) for place in places]
            home = [target.partition(":")[0].partition(".")[0]] if isinstance(target, str) and not script else []
            self.always_used |= sources.named_in(
                "".join(f"import {name}\n" for name in ("PEPit", *home, *parcel.libraries))
                + "".join(line for lines in parcel.lines.values() for line in lines)
            )
        self.common = {column(key): str(value) for key, value in fixed.items()} | {"target": targets.label(target)}
        self.store.resume(sources.short_hash(repr(setup).encode()))

    def table(self) -> Table:
        """The rows so far, in the order of the grid."""
        return self.store.table(self.points)

    def run(
        self, jobs: int | None = None, executor: Any = None, scheduler: str | None = None, shows_progress: bool = True
    ) -> None:
        from tqdm import tqdm

        todo = [point for key, point in self.points.items() if not self.store.is_finished(key)]
        if executor is None:
            self.task.parcel.require_portable()
        total = len(self.points)
        with (
            workers.chosen(jobs, executor, scheduler if todo else None) as pool,
            tqdm(
                total=total, initial=total - len(todo), unit="point", file=sys.stderr, disable=not shows_progress
            ) as bar,
            self.store.saving(self.points),
            closing(workers.as_finished(self.task, todo, pool)) as finished,
        ):
            for point, answer in finished:
                rows, read, named = ([failure(answer)], {}, set()) if isinstance(answer, BaseException) else answer
                # A worker's environment is its own, so what the code names is looked up here, as it is on resuming.
                used = read | {name: sources.digest(name) for name in self.always_used | named}
                self.store.add(tuple(map(cell, point)), [self.common | row for row in rows], used)
                bar.update()
