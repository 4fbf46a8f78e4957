"""Lends exact arrays, as arrays of floats, to code that computes in floating point.

The borrower must not be able to tell the copy from the array. So copies overlap where their arrays do, a result that is
a view of a copy becomes the same view of the array, and entries that change on one side are carried to the other for as
long as anyone holds the copy. Lists and dicts are written back when the call ends.
"""

from __future__ import annotations

import functools
import numbers
import threading
import weakref
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...kernel.errors import InputError
from ...numbers.convert import refused
from ...numbers.floats import TRACKED, Operation, SymbolicFloat, SymbolicText, Tracked, as_numpy, float_type
from .operators import library_of

# Their objects hold on to thousands of arrays and write to none, so keeping those up to date would only cost time.
_ONLY_READ = ("cvxpy", "matplotlib")
# The type of an array in which the script itself asked for objects.
OBJECTS = np.dtype(object, metadata={"is_exact": False})


def is_exact_array(value: Any) -> bool:
    """Whether this is an array of objects that stands for one of floats."""
    if not (isinstance(value, np.ndarray) and value.dtype == object and value.dtype.metadata is None):
        return False
    kinds = set(map(type, value.flat))
    return kinds <= TRACKED or (
        all(issubclass(kind, (numbers.Real, SymbolicFloat)) for kind in kinds)
        and any(issubclass(kind, (float, SymbolicFloat)) for kind in kinds)
    )


def _owner(array: Any) -> Any:
    """The array that owns the memory of this one."""
    owner = array
    while (array := getattr(array, "base", None)) is not None:
        owner = array if isinstance(array, np.ndarray) else owner
    return owner


def _like(view: Any, other_owner: Any, is_writable: bool = False) -> Any:
    """The entries of another array that lie where those of the view lie in its owner."""
    if (
        view.base is None
        and view.flags.c_contiguous
        and (is_writable or view.flags.writeable)
        and other_owner.ndim == 1
    ):
        return other_owner.reshape(view.shape)  # the usual case, and several times faster
    start = (view.ctypes.data - _owner(view).ctypes.data) // view.itemsize
    strides = [stride // view.itemsize * other_owner.itemsize for stride in view.strides]
    return as_strided(
        other_owner.ravel("K")[start:], view.shape, strides, writeable=is_writable or view.flags.writeable
    )


class _Loan:
    """An exact array, and the memory that holds its floats."""

    def __init__(self, array: Any, memory: Any) -> None:
        self.array, self.memory, self.agreed = array, weakref.ref(memory), array.astype(float)
        _like(array, memory, is_writable=True)[...] = self.agreed

    def settle(self, memory: Any) -> None:
        floats = _like(self.array, memory, is_writable=True)
        changed = floats.view(np.int64) != self.agreed.view(np.int64)  # bit for bit, since NaN differs from itself
        if changed.any() and self.array.flags.writeable:
            self.array[changed] = [as_numpy(x) for x in floats[changed].tolist()]
        floats[...] = self.agreed = self.array.astype(float)


class _Loans(threading.local):
    def __init__(self) -> None:
        self.open: list[_Loan] = []


_loans = _Loans()


def settle(written: Any = None) -> None:
    """Makes arrays and their copies agree again: all, or those that share memory with an array that was written to."""
    if not _loans.open:
        return
    held = [(loan, memory) for loan in _loans.open if (memory := loan.memory()) is not None]
    _loans.open = [loan for loan, _ in held]
    for loan, memory in held:
        if not isinstance(written, np.ndarray) or any(np.may_share_memory(written, x) for x in (loan.array, memory)):
            loan.settle(memory)


class _Call:
    """What has been lent to one call."""

    def __init__(self) -> None:
        self.lent: dict[int, tuple[Any, Any]] = {}  # by the identity of a copy: the copy and its original
        self.memory: dict[int, tuple[Any, Any]] = {}  # by the identity of an owner: its floats and itself
        self.loans: list[_Loan] = []
        self.containers: list[tuple[Any, list[Any]]] = []  # each copy of a list or a dict, and what it held

    def lend(self, value: Any) -> Any:
        if isinstance(value, (Tracked, SymbolicText)):
            copy: Any = float_type(value)(float(value))
        elif is_exact_array(value):
            owner = _owner(value)
            memory, _ = self.memory.setdefault(id(owner), (np.empty(owner.size), owner))
            self.loans.append(_Loan(value, memory))
            copy = _like(value, memory)
        elif type(value) in (list, tuple, dict):
            new = [_answering_in_floats(x) if callable(x) else self.lend(x) for x in _items(value)]
            if _are_same(new, _items(value)):
                return value
            copy = dict(zip(value, new)) if isinstance(value, dict) else type(value)(new)
            self.containers += [] if isinstance(value, tuple) else [(copy, new)]
        else:
            return value
        self.lent[id(copy)] = copy, value
        return copy

    def original(self, value: Any) -> Any:
        """What the script is to see of a value that the call returned or stored."""
        if id(value) in self.lent:
            return self.lent[id(value)][1]
        if self.lent and type(value) in (list, tuple) and not _are_same(new := [*map(self.original, value)], value):
            return type(value)(new)
        for memory, owner in self.memory.values() if type(value) is np.ndarray else ():
            if _owner(value) is memory:
                if value.dtype != float:
                    raise refused(InputError(f"an exact array cannot be viewed as {value.dtype}: use astype"))
                return _like(value, owner)
        return value

    def write_back(self) -> None:
        for copy, held in self.containers:
            original = self.original(copy)
            if not _are_same(_items(copy), held) or (isinstance(copy, dict) and list(copy) != list(original)):
                original.clear()
                if isinstance(copy, dict):
                    original.update({key: self.original(x) for key, x in copy.items()})
                else:
                    original.extend(map(self.original, copy))
        settle()


def _items(container: Any) -> list[Any]:
    return list(container.values() if isinstance(container, dict) else container)


def _are_same(first: Any, second: Any) -> bool:
    return list(map(id, first)) == list(map(id, second))


def lowered(value: Any) -> Any:
    """The value with plain floats in it."""
    return _Call().lend(value)


def _answering_in_floats(function: Any) -> Any:
    if not isinstance(function, (FunctionType, MethodType)):
        return function

    @functools.wraps(function)
    def answer(*args: Any, **kwargs: Any) -> Any:
        return lowered(function(*args, **kwargs))

    return answer


def in_floats(function: Operation) -> Operation:
    """The function, given floats for exact numbers."""

    def call(*args: Any, **kwargs: Any) -> Any:
        lender = _Call()
        args, kwargs = lender.lend(args), lender.lend(kwargs)
        _loans.open += lender.loans
        try:
            result = function(*args, **kwargs)
        finally:
            lender.write_back()
        if lender.loans and library_of(type(result)) in _ONLY_READ:
            _loans.open = [loan for loan in _loans.open if loan not in lender.loans]
        return lender.original(result)

    return call
