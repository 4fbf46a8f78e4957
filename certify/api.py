"""The functions that `import certify` offers for proving things."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .kernel import constants
from .kernel.errors import InputError
from .model.problem import PEP, active_solve
from .numbers import values
from .numbers.floats import Exact
from .result import Result
from .run import defaults, targets
from .run.attempt import Effort
from .search.outcome import Options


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
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Bounds the worst case of a target, and judges the claim, or else the target's closed form.

    The target is a method of the catalogue, "script.py", "script.py:function", "module:function", a function or a
    `PEP`. Its parameters are keywords; one that is named like an option goes in `parameters`. `where` leaves the
    parameters that its conditions name symbolic. `verbose` 1 prints the result, and -1 hides progress.
    `readable=False` saves the search for a short proof and a simple counterexample.
    If the target solves several problems, this is the last one's result, and `.all` has every one.
    """
    target, given = targets.normalised(target), merged(parameters, named)
    conditions = list(where) if isinstance(where, (list, tuple)) else [where]
    if isinstance(target, PEP) and not (given or conditions) and active_solve.get() and (take := targets.nested.get()):
        return _finished([take(target, claim)], verbose)
    effort = Effort(replace(options(solver, exact, upper_only, digits), readable=readable), verbose >= 0)
    symbols = {str(symbol) for symbol in values.symbols(list(given.values()))}
    given |= defaults.needed_by(claim, target, {*given, *symbols, *values.mentioned(conditions)})
    if conditions or symbols - _fixed(given):
        from .run.symbolic import prove_over_range

        return _finished(prove_over_range(target, given, claim, conditions, multipliers, effort), verbose)
    if multipliers is not None:
        raise InputError("multipliers are for a proof over a range: give `where`, or --for, too")
    return _finished(targets.prove_at(target, given, claim, effort), verbose)


def lyapunov(
    target: Any,
    *,
    solver: str | None = "auto",
    digits: int | None = None,
    verbose: int = 0,
    parameters: Mapping[str, Any] | None = None,
    **named: Any,
) -> Result:
    """Searches for the Lyapunov function with the best linear rate.

    The target is a method of the catalogue with fixed coefficients, an `Iteration`, or a function that returns one.
    """
    effort = Effort(options(solver, digits=digits), verbose >= 0)
    return _finished(targets.find_lyapunov(targets.normalised(target), merged(parameters, named), effort), verbose)


def wc_robust_momentum(mu: Any, L: Any, lam: Any, *, solver: str | None = None, verbose: int = 0) -> Result:
    """The rate of the robust momentum method, in place of PEPit's function of this name."""
    return prove("robust-momentum", solver=solver, verbose=verbose, mu=mu, L=L, lam=lam)


def sqrt(x: Any) -> Any:
    """The exact square root, as a float that stays exact under arithmetic."""
    return Exact(constants.sqrt(values.number(x, {})))


def options(solver: str | None, exact: bool = False, upper_only: bool = False, digits: int | None = None) -> Options:
    return Options(str(solver or "auto").lower(), exact, upper_only, digits)


def merged(parameters: Mapping[str, Any] | None, named: Mapping[str, Any]) -> dict[str, Any]:
    for key in named.keys() & (parameters or {}).keys():
        raise InputError(f"{key} is given twice: keep one value")
    return {**(parameters or {}), **named}


def _fixed(given: Mapping[str, Any]) -> set[str]:
    return {key for key, value in given.items() if key not in map(str, values.symbols(value))}


def _finished(results: list[Result], verbose: int) -> Result:
    for result in results:
        result.all = results
        if verbose > 0:
            print(result)
    return results[-1]
