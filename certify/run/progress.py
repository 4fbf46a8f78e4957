"""Progress on standard error, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..export.report import printable

QUIET_SECONDS = 2.0
_TICK, _REPEAT = 1.0, 10.0


@contextmanager
def progress(first: str, shown: bool = True) -> Iterator[Callable[[str], None]]:
    """Gives a function that takes the current step's description. A thread reports it, so a long step shows too."""
    step, start, stream, done = first, time.monotonic(), sys.stderr, threading.Event()

    def update(text: str) -> None:
        nonlocal step
        step = text

    def watch() -> None:
        last, last_time, width = None, 0.0, 0
        while not done.wait(QUIET_SECONDS if last is None else _TICK):
            elapsed = time.monotonic() - start
            line = f"[{elapsed:.0f} s] {printable(step)}"
            if stream.isatty():
                width = max(width, len(line[:79]))
                stream.write(f"\r{line[:79]:{width}}")
            elif step != last or elapsed - last_time >= _REPEAT:
                stream.write(line + "\n")
                last_time = elapsed
            stream.flush()
            last = step
        if width:
            stream.write(f"\r{'':{width}}\r")
            stream.flush()

    if not shown:
        yield update
        return
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield update
    finally:
        done.set()
        watcher.join()
