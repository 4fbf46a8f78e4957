"""Keeps every solve of users' code in sight, in whichever thread or process it is meant to happen.

For the length of a run, the standard ways to start other work are replaced. Threads carry the run with them, processes
are played in this one, and what would solve out of sight is refused. Code outside the run meets the originals.
"""

from __future__ import annotations

import _thread
import atexit
import builtins
import contextlib
import functools
import importlib
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from multiprocessing.pool import Pool, ThreadPool
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn

from ..kernel.errors import CertifyError
from ..model.problem import active_solve
from . import processes
from .exact import runtime
from .loader import Session, session
from .pepit.modules import fill

# Over a range the code runs many times, and must solve its problems in the same order each time.
keeps_order = ContextVar("keeps_order", default=False)
is_out_of_order = ContextVar("is_out_of_order", default=False)

_RUNS_PYTHON = re.compile(r"\b(i?python[\d.]*(\.exe)?(?![\w./\\-])|jupyter|papermill)")
_RUNS_NO_SCRIPT = re.compile(r"\S+(?<!\.py) (--version|-VV?)\b|(\S+ -m |(?<![^\s/]))(pip[\d.]*|which) [^;&|`$()\n]*")
# Any other mention of a Python file may run it: a shell only writes to one after `>`, and these tools only handle it.
_NAMES_A_SCRIPT = re.compile(r"\.py\b")
_HANDLES_FILES = re.compile(r">\s*[\w./-]+|\A(cat|cp|diff|git|grep|ls|mv|rm|sha256sum|touch|wc) [^;&|`$(\n]*\Z")
_ITS_OWN_PEPIT = "PEPit itself built this problem, in code that certify did not run: load that code with `import`"


def install(running: Session) -> None:
    """Until the session's cleanup."""

    def replace(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
        original, process = getattr(owner, name, None), os.getpid()
        if original is None or hasattr(original, "is_watched"):
            return

        @functools.wraps(original)
        def either(*args: Any, **kwargs: Any) -> Any:
            is_in_run = active_solve.get() is not None and os.getpid() == process
            return replacement(original, *args, **kwargs) if is_in_run else original(*args, **kwargs)

        either.is_watched = True  # type: ignore[attr-defined]
        setattr(owner, name, either)
        running.cleanup.callback(setattr, owner, name, original)

    def watch_libraries() -> None:
        replace(getattr(sys.modules.get("joblib"), "Parallel", None), "__call__", processes.call_parallel)
        replace(getattr(sys.modules.get("PEPit.pep"), "PEP", None), "solve", _refusing(_ITS_OWN_PEPIT))

    def import_and_watch(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        module = original(*args, **kwargs)
        watch_libraries()
        return module

    for owner, name, replacement in [*_REPLACED, (builtins, "__import__", import_and_watch)]:
        replace(owner, name, replacement)
    watch_libraries()
    running.background.at_main_part = processes.remember_start
    running.fill_pepit = functools.partial(fill, running)


def finish(running: Session) -> None:
    """What Python does when a program ends: it waits for the threads, and calls the exit functions."""
    while left := running.background.unfinished or running.background.exit_functions:
        left.pop()()


def _refusing(reason: str) -> Callable[..., NoReturn]:
    return lambda *args, **kwargs: session().refuse(reason)


def _is_called_by_user() -> bool:
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__") in (__name__, "subprocess", "os"):
        frame = frame.f_back
    return session().is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)


def _in_run(function: Callable[..., Any], is_ordered: bool) -> Callable[..., Any]:
    """The function, for another thread to call as a part of this run."""
    context, function = copy_context(), runtime.callee(runtime.see(function))
    if not is_ordered:
        context.run(is_out_of_order.set, True)

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception:
            session().caught()
            raise

    return lambda *args, **kwargs: context.copy().run(call, *args, **kwargs)


def _start_thread(original: Any, thread: Any) -> None:
    is_for_pool = getattr(getattr(thread, "_target", None), "__module__", None) == "concurrent.futures.thread"
    is_awaited, running = not (thread.daemon or is_for_pool), session()
    work, done = _in_run(thread.run, is_ordered=is_awaited), Future[None]()

    def run() -> None:
        try:
            work()
        except Exception as error:  # Python would only print it, and the thread's solves would be missing
            running.failures.append(error)
            raise
        finally:
            done.set_result(None)

    thread.run = run
    original(thread)
    if is_awaited:
        _await(done)


def _submit(original: Any, executor: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _await(original(executor, _in_run(function, is_ordered=True), *args, **kwargs))


def _await(future: Future[Any]) -> Future[Any]:
    if keeps_order.get():
        processes.finish(future)
    session().background.unfinished.append(lambda: future.cancelled() or future.exception())
    return future


def _give_to_pool(original: Any, pool: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
    """The pool may be older than the run."""
    if not isinstance(pool, ThreadPool):
        session().refuse("this pool's processes were started before certify ran the code: make the pool in that code")
    return original(pool, _in_run(func, is_ordered=False), *args, **kwargs)


def _start_program(original: Any, *args: Any, **kwargs: Any) -> Any:
    parts = [part for part in (*args, kwargs.get("args")) if not isinstance(part, subprocess.Popen | None)]
    command = " ".join(str(word) for part in parts for word in (part if isinstance(part, list | tuple) else [part]))
    command = _RUNS_NO_SCRIPT.sub("", command)
    runs_python = _RUNS_PYTHON.search(command) or _NAMES_A_SCRIPT.search(_HANDLES_FILES.sub("", command))
    if runs_python and _is_called_by_user():
        session().refuse(
            "another Python program would solve where certify cannot see: import it, or use a process pool"
        )
    return original(*args, **kwargs)


def _import_module(original: Any, name: str, package: str | None = None) -> Any:
    name = importlib.util.resolve_name(name, package)
    is_private = _is_called_by_user() and session().is_private(name.partition(".")[0])
    return session().load(name) if is_private else original(name)


def _at_exit(original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if sys._getframe(2).f_builtins is not session().builtins:  # it is not the script that asks
        return original(function, *args, **kwargs)
    session().background.exit_functions.append(functools.partial(function, *args, **kwargs))
    return function


def _suppress(original: Any, manager: Any, kind: Any, *others: Any) -> Any:
    is_expected = kind is None or any(issubclass(each, CertifyError) for each in manager._exceptions)
    if (is_caught := original(manager, kind, *others)) and not is_expected and _is_called_by_user():
        session().caught()
    return is_caught


def _fork(original: Any) -> Any:
    if sys._getframe(2).f_globals.get("__name__") != "multiprocessing.popen_fork":
        session().refuse("a process from os.fork would solve where certify cannot see: use multiprocessing")
    return original()


_REPLACED: list[tuple[Any, str, Callable[..., Any]]] = [
    (threading.Thread, "start", _start_thread),
    (ThreadPoolExecutor, "submit", _submit),
    (ProcessPoolExecutor, "submit", processes.submit),
    (BaseProcess, "start", processes.start_process),
    (Pool, "__init__", processes.start_pool),
    *((Pool, name, _give_to_pool) for name in ("apply_async", "_map_async", "imap", "imap_unordered")),
    (subprocess.Popen, "__init__", _start_program),
    *((os, name, _start_program) for name in ("system", "execv", "execve", "posix_spawn", "posix_spawnp")),
    (os, "fork", _fork),
    (_thread, "start_new_thread", _refusing("_thread would solve where certify cannot see: use threading")),
    (contextlib.suppress, "__exit__", _suppress),
    (os, "_exit", processes.leave),
    (importlib, "import_module", _import_module),
    (atexit, "register", _at_exit),
]
