"""The functions that `import certify` offers for proving things."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .kernel import constants
from .numbers import values
from .numbers.floats import Exact
from .result import Result
from .run import proving
from .run.attempt import Request, merged, options_of
from .run.targets import target_of


def prove(
    target: Any,
    claim: Any = None,
    *,
    where: Sequence[Any] | str = (),
    multipliers: Any = None,
    solver: str | None = "auto",
    exact: bool = False,
    upper_only: bool = False,
    digits: int | None = None,
    readable: bool = True,
    verbose: int = 0,
    argv: Sequence[Any] = (),
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Bounds the worst case of a target, and judges the claim, or else the target's closed form.

    The target is a method of the catalogue, "script.py", "script.py:function", "module:function", a function or a
    `PEP`. Its parameters are keywords; one that is named like an option goes in `parameters`. `where` leaves the
    parameters that its conditions name symbolic. `verbose` 1 prints the result, 2 also the search's trace, and -1
    hides progress. `argv` is a script's own command line.
    `readable=False` saves the search for a short proof and a simple counterexample.
    If the target solves several problems, this is the last one's result, and `.all` has every one. An exception
    has those that were proved before it in `.results`.
    """
    conditions = list(where) if isinstance(where, (list, tuple)) else [where]
    wanted = options_of(solver, exact, upper_only, digits, readable)
    request = Request(
        target_of(target, argv), merged(parameters, named), claim, wanted, conditions, multipliers, verbose
    )
    return _last(proving.prove(request), verbose)


def lyapunov(
    target: Any,
    *,
    solver: str | None = "auto",
    digits: int | None = None,
    verbose: int = 0,
    argv: Sequence[Any] = (),
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Searches for the Lyapunov function with the best linear rate.

    The target is a method of the catalogue with fixed coefficients, an `Iteration`, or a function that returns one.
    """
    method, wanted = target_of(target, argv, "iteration"), options_of(solver, digits=digits)
    request = Request(method, merged(parameters, named), options=wanted, verbose=verbose, is_lyapunov=True)
    return _last(proving.prove(request), verbose)


def wc_robust_momentum(mu: Any, L: Any, lam: Any, *, solver: str | None = None, verbose: int = 0) -> Result:
    """The rate of the robust momentum method, in place of PEPit's function of this name."""
    return prove("robust-momentum", solver=solver, verbose=verbose, mu=mu, L=L, lam=lam)


def sqrt(x: Any) -> Any:
    """The exact square root, as a float that stays exact under arithmetic."""
    return Exact(constants.sqrt(values.number(x, {})))


def _last(results: list[Result], verbose: int) -> Result:
    if verbose > 0:
        print(*results, sep="\n")
    return results[-1]
