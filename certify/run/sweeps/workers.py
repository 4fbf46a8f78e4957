"""Runs a task on many items: in local processes, on an executor, or on a Dask cluster.

A local worker is a new interpreter. A fork would inherit the locks of the caller's threads, and `multiprocessing`'s
spawn would run the caller's script again. Each worker has one item at a time, so a crash costs only that item.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from functools import partial
from io import BufferedReader, BufferedWriter
from subprocess import PIPE, Popen
from typing import Any

from ...kernel.errors import InputError

MOST_JOBS = 1024
_CONNECT_SECONDS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# Standard input and output are set aside for the messages before anything can read or print.
_WORKER = f"""
import os, pickle, sys
requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:], sys.argv[:] = pickle.load(requests)
from {__name__} import serve
serve(requests, replies)
"""

# Ends a worker and its children when a line comes, or when the pipe closes because the parent is gone. It is a process
# because a thread of the worker could not run while compiled code holds the interpreter's lock.
_WATCHDOG = """
import os, sys
sys.stdin.readline()
if os.name == "nt":
    os.system(f"taskkill /F /T /PID {sys.argv[1]} >NUL 2>&1")
else:
    try:
        os.killpg(int(sys.argv[1]), 9)
    except (ProcessLookupError, PermissionError):  # they have all ended
        pass
"""


@contextmanager
def chosen(jobs: int | None, executor: Any, scheduler: str | None) -> Iterator[Executor]:
    """The executor that these options ask for. The caller's own executor or Dask client stays open."""
    if sum(choice is not None for choice in (jobs, executor, scheduler)) > 1:
        raise InputError("jobs, executor and scheduler exclude each other: choose one")
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs must be between 1 and {MOST_JOBS}")
    if executor is not None:
        yield executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    elif scheduler is not None:
        with _client(scheduler) as client:
            yield client.get_executor(pure=False)
    else:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        with closing(_LocalWorkers(jobs or cores)) as processes:
            yield processes


def as_finished(task: Callable[[Any], Any], items: Sequence[Any], executor: Executor) -> Generator[Any, None, None]:
    """Each item with its result, or with an exception if its worker failed."""
    futures = {}
    try:
        for item in items:
            try:
                futures[executor.submit(task, item)] = item
            except RuntimeError as error:  # the executor is broken or shut down
                yield item, error
        for done in as_completed(futures):
            yield futures[done], RuntimeError("cancelled") if done.cancelled() else done.exception() or done.result()
    finally:
        for future in futures:
            future.cancel()


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install pep-certify[dask]") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class _LocalWorkers(ThreadPoolExecutor):
    """Each thread starts a worker process when it first needs one, and hands its calls on to it."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self.workers: dict[int, _Worker] = {}  # by thread
        self.is_closed, self.lock = False, threading.Lock()

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, partial(task, *args, **kwargs))

    def _call(self, call: Callable[[], Any]) -> Any:
        request, thread = pickle.dumps(call), threading.get_ident()
        with self.lock:
            if self.is_closed:
                raise RuntimeError("cancelled")
            worker = self.workers[thread] = self.workers.get(thread) or _Worker()
        try:
            return worker.ask(request)
        except (EOFError, OSError, pickle.UnpicklingError):
            with self.lock:
                raise ChildProcessError(f"the process ended with code {self.workers.pop(thread).stop()}") from None

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            for worker in self.workers.values():
                worker.stop()
        self.shutdown(cancel_futures=True)


class _Worker:
    def __init__(self) -> None:
        # In a session of its own, so that one signal reaches it and all its children, and Ctrl-C only the parent.
        program, environment = [sys.executable, "-P", "-c", _WORKER], os.environ | _ONE_THREAD
        self.process: Any = Popen(program, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)
        program = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(self.process.pid)]
        self.watchdog = Popen(program, stdin=PIPE, start_new_session=True)
        self.greeting = pickle.dumps((sys.path, sys.argv))

    def ask(self, request: bytes) -> Any:
        self.process.stdin.write(self.greeting + request)
        self.greeting = b""
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def stop(self) -> int:
        """Ends the worker and its children if they still run, and gives its exit code."""
        if self.watchdog.returncode is None:
            self.watchdog.communicate(b"\n")
        with suppress(OSError):  # a request that it did not read
            self.process.stdin.close()
        self.process.stdout.close()
        return int(self.process.wait())


def serve(requests: BufferedReader, replies: BufferedWriter) -> None:
    """The life of a worker."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    else:  # the parent learns of a crash when this pipe closes, so no child may keep it open
        os.register_at_fork(after_in_child=replies.close)
    while requests.peek(1):
        result = pickle.load(requests)()
        sys.stdout.flush()
        pickle.dump(result, replies)
        replies.flush()
