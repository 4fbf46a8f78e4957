"""Checks given names against those of a function, be it of the catalogue or the user's."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from inspect import Parameter

from ..kernel.errors import InputError

Parameters = Mapping[str, Parameter]


def suggestion(word: str, known: Collection[str]) -> str:
    spelling = {name.lower(): name for name in known}
    close = get_close_matches(word[:60].lower(), spelling, n=1)
    return f" (did you mean {spelling[close[0]]}?)" if close else ""


def usage(wanted: Parameters) -> str:
    """Such as `L n [gamma] [mu=0]`."""
    return " ".join(
        name if p.default is p.empty else f"[{name}]" if p.default is None else f"[{name}={p.default!s:.20}]"
        for name, p in _named(wanted).items()
    )


def takes_any_name(wanted: Parameters) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in wanted.values())


def require_names(title: str, given: Collection[str], wanted: Parameters) -> None:
    named = _named(wanted)
    unknown = [name for name in given if name not in named and not takes_any_name(wanted)]
    missing = [name for name, p in named.items() if p.default is p.empty and name not in given]
    if unknown:
        hint = suggestion(unknown[0], named)
        raise InputError(f"{title} has no parameter {unknown[0][:40]!r}{hint}: it takes {usage(wanted) or 'none'}")
    if missing:
        raise InputError(f"{title} needs a value for {', '.join(missing)}: it takes {usage(wanted)}")


def _named(wanted: Parameters) -> Parameters:
    return {name: p for name, p in wanted.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
