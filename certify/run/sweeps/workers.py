"""Runs a task on many items: in local processes, on an executor, or on a Dask cluster.

Each function yields (index, result) as the items finish. The result is an exception if the item's worker failed.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import as_completed
from multiprocessing.connection import wait
from typing import Any

from ...kernel.errors import InputError

Task = Callable[[Any], Any]
Finished = Generator[tuple[int, Any], None, None]

# Forking lets a notebook's functions be targets, and needs no `if __name__ == "__main__"` in the user's script.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_CONNECT_SECONDS = 10


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(task: Task, items: Sequence[Any], jobs: int) -> Finished:
    """Each process has one item at a time, so a crash costs only that item. A process pool would lose them all."""
    waiting = deque(range(len(items)))
    processes: dict[Any, Any] = {}
    busy: dict[Any, int] = {}

    def assign(pipe: Any) -> None:
        busy[pipe] = waiting.popleft()
        pipe.send(items[busy[pipe]])

    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                pipe, far_end = _CONTEXT.Pipe()
                process = _CONTEXT.Process(target=_serve, args=(task, far_end))
                process.start()
                processes[pipe] = process
                far_end.close()
                assign(pipe)
            ready: Any
            for ready in wait(list(busy)):
                index = busy.pop(ready)
                try:
                    result = ready.recv()
                except (EOFError, ConnectionError):
                    result = ChildProcessError(f"the process ended with code {_stop(ready, processes.pop(ready))}")
                if waiting and ready in processes:
                    assign(ready)
                yield index, result
    finally:
        for pipe, process in processes.items():
            _stop(pipe, process)


def _stop(pipe: Any, process: Any) -> Any:
    process.kill()
    process.join()
    pipe.close()
    return process.exitcode


def _serve(task: Task, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    while wait([pipe, _CONTEXT.parent_process().sentinel]) == [pipe]:
        result = task(pipe.recv())
        sys.stdout.flush()
        pipe.send(result)


def on_executor(task: Task, items: Sequence[Any], executor: Any) -> Finished:
    """On a `concurrent.futures` executor or a Dask client, which stays open."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    futures = {}
    try:
        for index, item in enumerate(items):
            try:
                futures[executor.submit(task, item)] = index
            except RuntimeError as error:  # the executor is broken or shut down
                yield index, error
        for future in as_completed(futures):
            yield (
                futures[future],
                RuntimeError("cancelled") if future.cancelled() else future.exception() or future.result(),
            )
    finally:
        for future in futures:
            future.cancel()


def on_cluster(task: Task, items: Sequence[Any], address: str) -> Finished:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install pep-certify[dask]") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield from on_executor(task, items, client)
