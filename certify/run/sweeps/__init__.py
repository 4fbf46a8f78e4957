"""A certified row for each problem at each point of a grid of parameters."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import chain, product
from typing import Any

from ...export import files
from ...kernel.errors import InputError
from ...numbers import values
from ..attempt import CLAIM, merged, options_of
from ..targets import ModuleFunction, Script, ScriptFunction, is_array_or_tuple, target_of
from . import digests, workers
from .grid import MOST_POINTS, axis, portable, varies
from .parcel import Parcel
from .store import Key, Store
from .table import RESULT_COLUMNS, SweepRow, SweepTable, cell, column
from .task import PointTask, failure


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
    argv: Sequence[Any] = (),
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> SweepTable:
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
    job = Sweep(target, merged(parameters, named), grid, output, argv=argv, digits=digits, **settings)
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
        argv: Sequence[Any] = (),
        **effort: Any,
    ) -> None:
        found, options = target_of(target, argv), options_of(**effort)
        given, listed = found.spelt(merged(parameters, grid or {})), found.spelt(grid or {})
        axes = {key: axis(key, x) for key, x in given.items() if key in listed or varies(found, key, x)}
        fixed = {key: portable(key, given[key]) for key in sorted(given.keys() - axes.keys())}
        names = found.completed(fixed | {key: next(iter(axes[key].values())) for key in axes}, claim)
        if not axes:
            raise InputError("a sweep needs a parameter that varies: give one as name=START:STOP:COUNT")
        if math.prod(map(len, axes.values())) > MOST_POINTS:
            raise InputError(f"the grid has more than {MOST_POINTS:,} points: make it coarser")
        claim = None if claim is None else str(portable(CLAIM, claim))
        for word in values.mentioned(claim):
            if values.matching_name(word, names) not in names:
                raise InputError(f"the claim mentions {word[:40]!r}, which is not a parameter")

        self.points = {tuple(map(cell, point)): point for point in product(*axes.values())}
        self.store = Store(output, [*map(column, given), *RESULT_COLUMNS], [*map(column, axes)])
        self.common = {column(key): str(value) for key, value in fixed.items()} | {"target": found.label}

        script = None
        if type(found) in (Script, ScriptFunction):  # its path is kept apart, since a project may be moved
            script, target = found.file, f":{found.name}" if isinstance(found, ScriptFunction) else ""
        objects = {key: {text: x for text, x in axes[key].items() if not isinstance(x, str)} for key in sorted(axes)}
        parcel = Parcel((target, [*map(str, argv)], fixed, objects))
        examples: dict[str, Any] = given | {key: next(iter(given[key]), []) for key in axes}
        kinds = {key: x[:0] for key, x in examples.items() if is_array_or_tuple(x)}
        self.task = PointTask(parcel, script, [*axes], claim, effort, os.getcwd(), kinds)
        self.always_used: set[str] = set()
        setup = [parcel.digest, claim, options.solver, options.exact, options.upper_only, options.digits]
        if found.is_users_code:
            setup += sorted(f"{key}: {type(x).__name__}" for key, x in kinds.items())
            # The same names may lead to other files from another folder.
            places = [".", found.file or ".", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
            setup += [self.store.relative(os.path.realpath(place)) for place in places]
            home = [found.argv[0]] if isinstance(found, ModuleFunction) else []
            code = [f"import {name}\n" for name in ("PEPit", *home, *parcel.libraries)]
            self.always_used = digests.named_in("".join(chain(code, *parcel.lines.values())))
        self.store.resume(digests.short_hash(repr(setup).encode()))

    def table(self) -> SweepTable:
        """The rows so far, in the order of the grid."""
        return self.store.table(self.points)

    def run(
        self, jobs: int | None = None, executor: Any = None, scheduler: str | None = None, shows_progress: bool = True
    ) -> None:
        from tqdm import tqdm

        todo = [point for key, point in self.points.items() if not self.store.is_finished(key)]
        if executor is None:
            self.task.parcel.require_portable()
        total, self.version = len(self.points), {"import certify": digests.digest("import certify")}
        doubted = self.store.doubted()
        with (
            workers.chosen(jobs, executor, scheduler if todo or doubted else None) as pool,
            tqdm(
                total=total, initial=total - len(todo), unit="point", file=sys.stderr, disable=not shows_progress
            ) as bar,
        ):
            self._confirm(doubted, pool)
            with self.store.saving(self.points), closing(self._done(todo, pool)) as finished:
                for key, rows, used in finished:
                    self.store.add(key, rows, used)
                    bar.update()
                doubted = self.store.doubted()
                try:
                    self._confirm(doubted, pool)
                except InputError:
                    for key in {tuple(map(cell, point)) for point in todo} - doubted.keys():
                        del self.store.rows[key]  # it may have come after the change
                    raise

    def _confirm(self, doubted: Mapping[Key, str], pool: Any) -> None:
        """Does these points again, since what they looked at has changed, and requires the results that they had."""
        with closing(self._done([self.points.get(key, key) for key in doubted], pool)) as finished:
            for key, rows, used in finished:
                self.store.confirm(key, rows, used, doubted[key])

    def _done(
        self, points: Sequence[Key], pool: Any
    ) -> Generator[tuple[Key, list[SweepRow], digests.Digests], None, None]:
        with closing(workers.as_finished(self.task, points, pool)) as finished:
            for point, answer in finished:
                is_lost = isinstance(answer, BaseException)
                rows, read, written, named = ([failure(answer)], {}, set(), set()) if is_lost else answer
                self.store.written |= written
                # A worker's environment is its own, so what the code names is looked up here, as it is on resuming.
                used = read | {x: digests.digest(x) for x in (self.always_used | named) - self.version.keys()}
                yield tuple(map(cell, point)), [self.common | row for row in rows], used | self.version
