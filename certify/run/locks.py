"""A lock for each module, so that no thread sees one that another thread is still filling."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ModuleLocks:
    """As in Python, a thread whose wait could never end, in a circular import, goes on with the unfinished module."""

    def __init__(self) -> None:
        self._holders: dict[str, int] = {}
        self._wanted: dict[int, str] = {}  # by each thread that waits
        self._released = threading.Condition()

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        me = threading.get_ident()
        with self._released:
            while name in self._holders and not self._waits_for(name, me):
                self._wanted[me] = name
                try:
                    self._released.wait()
                finally:
                    del self._wanted[me]
            is_first = name not in self._holders
            self._holders.setdefault(name, me)
        try:
            yield
        finally:
            if is_first:
                with self._released:
                    del self._holders[name]
                    self._released.notify_all()

    def _waits_for(self, name: str, thread: int) -> bool:
        holder = self._holders.get(name)
        while holder != thread and holder in self._wanted:
            holder = self._holders.get(self._wanted[holder])
        return holder == thread
