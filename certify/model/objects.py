"""What the model's objects have in common: a name, a number in their problem, and parts that cannot be edited."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NoReturn

from ..kernel.errors import InputError


class _Latest(threading.local):
    """A weak reference to the problem that this thread is building, if that problem numbers its objects."""

    problem: Callable[[], Any] = staticmethod(lambda: None)


latest = _Latest()
LOADED = "what was pickled can be read and evaluated, but cannot enter a problem: build that where it is solved"


class Named:
    name: str | None

    def set_name(self, name: str | None) -> None:
        self.name = name

    def get_name(self) -> str | None:
        return self.name

    def named(self: Any, name: str | None) -> Any:
        """Itself, under this name if one is given."""
        if name is not None:
            self.set_name(name)
        return self


class _Shared(type):
    """A class that all runs share. A script may add a method to it, but not replace one."""

    def __setattr__(cls, name: str, value: Any) -> None:
        known = getattr(cls, name, None)
        if isinstance(known, property) or getattr(known, "__module__", "").startswith(str(__package__)):
            raise InputError(f"{cls.__name__}.{name} cannot be replaced")
        super().__setattr__(name, value)


class Numbered(Named, metaclass=_Shared):
    _counter: int | None = None

    def _announce(self) -> None:
        if (problem := latest.problem()) is not None:
            problem._number(self)

    @property
    def counter(self) -> int | None:
        """Its place among those of its kind, as PEPit counts them."""
        return self._counter


class Decomposition(dict[Any, Any]):
    """The weights of a point or an expression. Others may have been made from it, so it cannot change."""

    def refuse(self, *arguments: Any) -> NoReturn:
        raise InputError("the decomposition_dict of a point or an expression cannot be edited: make a new one")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse  # type: ignore[assignment]

    def __reduce__(self) -> Any:
        return dict, (dict(self),)  # a copy is the script's own


class Unchanging(Numbered):
    is_loaded = False  # from a pickle, which keeps only its name and its value

    def _decomposed(self) -> Decomposition:
        raise NotImplementedError

    @property
    def decomposition_dict(self) -> Decomposition:
        return self._decomposed()

    @decomposition_dict.setter
    def decomposition_dict(self, weights: dict[Any, Any]) -> None:
        if weights != (present := self._decomposed()):
            present.refuse()

    def __deepcopy__(self, memo: Any = None) -> Any:
        return self  # a copy of a free point or number would be another unknown

    __copy__ = __deepcopy__
