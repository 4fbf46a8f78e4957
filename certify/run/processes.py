"""The worker processes of users' code, played in this one so that their solves are seen.

A worker has its own copy of the user's variables, as a process would. While it works, that copy takes the place of the
variables, and the code that gave it the task waits. Tasks and results are copied too. So workers run one after another,
in the order of their tasks, which is one of the orders that real processes may take.
"""

from __future__ import annotations

import argparse
import io
import multiprocessing
import os
import pickle
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextvars import Context, ContextVar, copy_context
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.pool import ThreadPool
from multiprocessing.process import BaseProcess
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from ..kernel.errors import InputError
from ..model.algebra import Assumption
from ..model.function import Function
from ..model.problem import PEP
from .exact import runtime
from .loader import session

Variables = dict[tuple[Any, str], Any]  # by the module or class that holds each, and its name

# A task that uses next to no processor time for this long is taken to wait for something that cannot run meanwhile.
PATIENCE_SECONDS, _IDLE_SHARE = 10.0, 0.01
_DATA = (list, dict, set, tuple, bytearray, deque, MethodType, SimpleNamespace, argparse.Namespace, random.Random)
_COPIED = (*_DATA, PEP, Function, Assumption, BaseProcess)
_MAIN_PROCESS = threading.Lock()
_one_worker = ContextVar("one_worker", default=_MAIN_PROCESS)  # held while a worker of this process works


def finish(future: Future[Any]) -> None:
    """Waits for a task while nothing else of the user's runs."""
    used = time.process_time()
    while not wait([future], PATIENCE_SECONDS).done:
        before, used = used, time.process_time()
        if used - before < _IDLE_SHARE * PATIENCE_SECONDS:
            raise InputError(
                "a worker waits for another thread or process, and certify runs workers one after another: "
                "give it its work as arguments, or before it starts"
            )


def _fill(future: Future[Any], task: Callable[[], Any]) -> None:
    try:
        future.set_result(task())
    except BaseException as error:
        session().caught()
        future.set_exception(error)


def _modules() -> list[ModuleType]:
    loaded = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    return [*session().namespaces, *(module for module in loaded if vars(module).get("__file__") in session().sources)]


def _variables() -> Variables:
    modules = _modules()
    classes = [x for m in modules for x in vars(m).values() if isinstance(x, type) and x.__module__ == m.__name__]
    found = {(owner, name): x for owner in (*modules, *classes) for name, x in vars(owner).items() if name[:2] != "__"}
    return found | {(session(), "problem"): session().problem}


def _exchange(variables: Variables) -> Variables:
    """Puts these variables in place, and gives those that were. A module that was loaded meanwhile stays as it is."""
    present, owners = _variables(), {owner for owner, _ in variables}
    for owner, name in present.keys() - variables.keys():
        if owner in owners:
            delattr(owner, name)
    for (owner, name), value in variables.items():
        if (owner, name) not in present or present[owner, name] is not value:
            setattr(owner, name, value)
    return present


def _cells(task: partial[Any]) -> list[CellType]:
    """The variables that the task's functions share with the functions around them."""
    found: dict[int, CellType] = {}
    functions = [task.func, *task.args, *(x._target for x in task.args if isinstance(x, BaseProcess))]  # type: ignore[attr-defined]
    for function in functions:
        for cell in function.__closure__ or () if isinstance(function, FunctionType) else ():
            if id(cell) not in found and cell != CellType():
                found[id(cell)] = cell
                functions.append(cell.cell_contents)
    return list(found.values())


def _generators() -> list[tuple[Callable[[Any], None], Any]]:
    """The states of the global random generators, each with the function that sets it."""
    numpy = sys.modules.get("numpy.random")
    return [(random.setstate, random.getstate()), *([(numpy.set_state, numpy.get_state())] if numpy else [])]


def _copy(value: Any) -> Any:
    """A deep copy of data, problems and the user's objects. Code, exact numbers, queues and the like stay shared."""
    shared: list[Any] = []
    libraries = {module.__name__ for module in _modules()} | {"pandas"}

    class Writer(pickle.Pickler):
        def persistent_id(self, x: Any) -> int | None:
            home = type(x).__module__
            is_array = hasattr(type(x), "__array_finalize__") or home.startswith("numpy.random")
            is_users = (home in libraries or home.partition(".")[0] in libraries) and not isinstance(x, BaseException)
            if isinstance(x, _COPIED) or type(x) is partial or ((is_array or is_users) and not isinstance(x, type)):
                return None
            is_pipe = isinstance(x, Connection) and not x.closed  # each process closes its own end
            shared.append(Connection(os.dup(x.fileno()), x.readable, x.writable) if is_pipe else x)
            return len(shared) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return shared[index]

    try:
        Writer(stream := io.BytesIO()).dump(value)
        return Reader(io.BytesIO(stream.getvalue())).load()
    except (pickle.PickleError, TypeError, RecursionError) as error:
        raise InputError(f"the code's data cannot be copied for a worker process: {error}") from error
    finally:
        shared.clear()


def remember_start() -> None:
    """A spawned process has the variables as they are before `if __name__ == "__main__"`."""
    background = session().background
    if background.may_spawn and background.before_main is None:
        background.before_main = _copy(_variables())


class PlayedProcess:
    """`context` is multiprocessing's. After `life` tasks, a fresh process takes its place."""

    def __init__(self, context: Any = None, initializer: Any = None, arguments: Any = (), life: Any = None) -> None:
        method = getattr(context, "_name", None) or multiprocessing.get_start_method(allow_none=True)
        is_forked = (method or multiprocessing.get_all_start_methods()[0]) == "fork"
        with _one_worker.get():
            variables = _variables() | ({} if is_forked else session().background.before_main or {})
            self.start = _copy((variables, initializer and partial(initializer, *arguments)))
        self.life, self.tasks_done = life, 0

    def do(self, task: partial[Any]) -> Future[Any]:
        """The finished task."""
        if self.tasks_done % (self.life or sys.maxsize) == 0:
            (self.variables, self.initializer), self.generators = _copy(self.start), _generators()
        self.tasks_done += 1
        future: Future[Any] = Future()
        with _one_worker.get():
            cells = _cells(task)
            contents = [cell.cell_contents for cell in cells]
            task, copies = _copy((task, contents))
            work = partial(copy_context().run, _fill, future, partial(self._work, task))
            outer, generators = _exchange(self.variables), _generators()
            try:
                for cell, value in zip(cells, copies):
                    cell.cell_contents = value
                # In a thread, so that a task that never ends can be refused.
                Context().run(threading.Thread(target=work, daemon=True).start)
                finish(future)
            finally:
                self.variables, self.generators = _exchange(outer), _generators()
                for cell, value in zip(cells, contents):
                    cell.cell_contents = value
                for set_state, state in generators:
                    set_state(state)
        return future

    def _work(self, task: Callable[[], Any]) -> Any:
        _one_worker.set(threading.Lock())  # for its own workers
        for set_state, state in self.generators:
            set_state(state)
        if self.initializer:
            runtime.see(self.initializer)()
            self.initializer = None
        return _copy(runtime.see(task)())


def submit(original: Any, executor: Any, function: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
    """For `ProcessPoolExecutor`, which starts no process before its first task."""
    if "worker" not in vars(executor):
        settings = executor._mp_context, executor._initializer, executor._initargs, executor._max_tasks_per_child
        executor.worker = PlayedProcess(*settings)
    return executor.worker.do(partial(function, *args, **kwargs))  # type: ignore[no-any-return]


class _Pool(ThreadPool):
    """For `multiprocessing.Pool`. Its thread only hands on what the worker has done."""

    worker: PlayedProcess

    def apply_async(self, func: Any, args: Any = (), kwds: Any = None, *others: Any, **callbacks: Any) -> Any:
        done = self.worker.do(partial(func, *args, **kwds or {}))
        (result := super().apply_async(done.result, (), {}, *others, **callbacks)).wait()  # for the callbacks
        return result

    def _map_async(self, *args: Any, **kwargs: Any) -> Any:
        (result := super()._map_async(*args, **kwargs)).wait()  # type: ignore[misc]
        return result

    def _guarded_task_generation(self, job: int, function: Any, items: Iterable[Any]) -> Any:
        done = [self.worker.do(partial(function, item)) for item in items]
        return super()._guarded_task_generation(job, Future.result, done)  # type: ignore[misc]


def start_pool(original: Any, pool: Any, *args: Any, **kwargs: Any) -> None:
    def worker(
        processes: Any = None,
        initializer: Any = None,
        initargs: Any = (),
        maxtasksperchild: Any = None,
        context: Any = None,
    ) -> PlayedProcess:
        return PlayedProcess(context, initializer, initargs, maxtasksperchild)

    if not isinstance(pool, ThreadPool):
        pool.__class__, pool.worker = _Pool, worker(*args, **kwargs)
        args, kwargs = (1,), {}
    original(pool, *args, **kwargs)
    if isinstance(pool, _Pool):
        session().cleanup.callback(pool.terminate)


def start_process(original: Any, process: Any) -> None:
    if getattr(process._target, "__module__", None) == "multiprocessing.managers":  # which only holds shared data
        original(process)
        return
    worker = PlayedProcess(multiprocessing.get_context(getattr(process, "_start_method", None)))
    error: Any = worker.do(partial(type(process).run, process)).exception()
    code = (error.code or 0) if isinstance(error, SystemExit) else int(error is not None)
    if isinstance(error, Exception):
        session().failures.append(error)

    def ended(*timeout: Any) -> Any:
        return code

    process._sentinel = None
    process._popen = SimpleNamespace(pid=0, **dict.fromkeys(("wait", "poll", "terminate", "kill", "close"), ended))


def leave(original: Any, code: int) -> None:
    """For `os._exit`, which in a worker ends only the worker."""
    (original if _one_worker.get() is _MAIN_PROCESS else sys.exit)(code)


def call_parallel(original: Any, parallel: Any, tasks: Iterable[Any]) -> Any:
    """For joblib's `Parallel`, whose workers are given the variables as they are."""
    if parallel.n_jobs == 1 or getattr(parallel._backend, "uses_threads", False):
        return original(parallel, tasks)
    options = parallel._backend_kwargs | getattr(parallel._backend, "backend_kwargs", {})
    worker = PlayedProcess(SimpleNamespace(_name="fork"), options.get("initializer"), options.get("initargs", ()))
    results = [worker.do(partial(function, *args, **kwargs)).result() for function, args, kwargs in tasks]
    return iter(results) if parallel.return_generator else results
