"""Certificates, and the result of a search for one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .export import files, report
from .export.report import printable
from .kernel import check as kernel
from .kernel.check import Theorem
from .kernel.errors import InputError
from .kernel.numbers import is_parametric
from .kernel.parser import parse
from .kernel.precision import cached

_DIGITS = 12  # of a printed bound


@dataclass(frozen=True, init=False, repr=False)
class Certificate:
    """The bytes of a certificate's file. Its theorem is whatever the kernel derives from them."""

    data: bytes

    def __init__(self, content: str | bytes) -> None:
        object.__setattr__(self, "data", files.as_bytes(content))

    @property
    def text(self) -> str:
        return self.data.decode(json.detect_encoding(self.data))

    @classmethod
    def load(cls, path: files.Path) -> Certificate:
        return cls(files.read(path))

    @cached
    def theorem(self) -> Theorem:
        return kernel.check(self.data)

    def save(self, path: files.Path) -> None:
        files.write(path, self.data)

    def to_latex(self, fragment: bool = False) -> str:
        """A whole document, or with `fragment` a piece to input into one."""
        from .export.latex import to_latex

        return to_latex(self.theorem, self.data, fragment=fragment)

    def to_markdown(self) -> str:
        from .export.markdown import to_markdown

        return to_markdown(self.theorem, self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Certificate, (self.data,)  # a theorem does not travel: it is checked again

    def __repr__(self) -> str:
        return f"<Certificate of {len(self.data):,} bytes>"


def check(certificate: files.Path | Certificate) -> Theorem:
    """The theorem that a certificate or its file proves. Raises `InputError` if malformed, `Rejected` if no proof."""
    return kernel.check(certificate.data if isinstance(certificate, Certificate) else files.read(certificate))


@dataclass(repr=False, eq=False)
class Result:
    """What was proved about one problem. It unpacks as PEPit's pair `pepit_tau, theoretical_tau`.

    The status, the verdict and the bounds come from the certificate alone. `parameters` and the values of `rounded`
    are exact text. `all` has a result for each problem that the target solved, `sources` the SHA-256 of each of the
    user's files that was run, and `trace` what each stage of the search tried.
    """

    target: str
    parameters: Mapping[str, str]
    certificate: Certificate | None
    solver: str
    pepit_tau: float | None = None
    theoretical_tau: float | None = None
    claimed: str | None = None  # what the verdict is about, in words
    where: Sequence[str] = ()
    digits: int | None = None
    rounded: Mapping[float, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    symbols: Sequence[Any] = ()
    all: Sequence[Result] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    trace: list[str] = field(default_factory=list)

    @property
    def theorem(self) -> Theorem | None:
        return self.certificate.theorem if self.certificate else None

    @property
    def status(self) -> str:
        return self.theorem.status if self.theorem else "unknown"

    @property
    def verdict(self) -> str | None:
        return (self.theorem.verdict if self.theorem else None) or ("undecided" if self.claimed else None)

    claim = verdict

    @cached
    def upper(self) -> Any:
        """The proved upper bound in SymPy, or None."""
        return self._in_sympy("upper")

    @cached
    def lower(self) -> Any:
        return self._in_sympy("lower")

    @cached
    def relaxation_lower(self) -> Any:
        return self._in_sympy("relaxation_lower")

    @property
    def verified_tau(self) -> Any:
        return self.upper

    def _in_sympy(self, key: str) -> Any:
        theorem = self.theorem
        if theorem is None or (bound := getattr(theorem, key)) is None:
            return None
        from .kernel.ranges import Facts, enter
        from .numbers.convert import to_sympy

        value, span = to_sympy(bound), theorem.content.range
        if span and is_parametric(bound):
            from sympy import Symbol, sqrt

            names, value = enter(span, Facts()), value.factor()
            for name, factor, root in reversed(span.roots):
                value = value.subs(Symbol(root), sqrt(Symbol(name) / to_sympy(parse(factor, names))))
            value = value.subs({Symbol(symbol.name): symbol for symbol in self.symbols})
        return value

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return report.fields(self.theorem) | {
            "pepit_tau": self.pepit_tau,
            "theoretical_tau": self.theoretical_tau,
            "claim": self.verdict,
            "solver": self.solver,
            "target": self.target,
            "parameters": dict(self.parameters),
            "rounded": {repr(value): reading for value, reading in self.rounded.items()},
            "notes": list(self.notes),
        }

    def __iter__(self) -> Iterator[float | None]:
        return iter((self.pepit_tau, self.theoretical_tau))

    def __getitem__(self, index: int) -> float | None:
        return (self.pepit_tau, self.theoretical_tau)[index]

    def __float__(self) -> float:
        """The float nearest to the proved upper bound."""
        if self.status in ("unbounded", "infeasible"):
            return float("inf" if self.status == "unbounded" else "-inf")
        if self.theorem is None or self.theorem.upper is None or is_parametric(self.theorem.upper):
            raise InputError("this result has no upper bound that is a number: see its status")
        from .numbers.convert import to_float

        return to_float(self.theorem.upper)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key} = {value}" for key, value in self.parameters.items())
        head = self.target + (f" with {settings}" if settings else "")
        head += f" for {', '.join(self.where)}" if self.where else ""
        return "\n".join(map(printable, [head, *(f"  {label:17}{text}" for label, text in self._rows())]))

    def _rows(self) -> Iterator[tuple[str, str]]:
        theorem = self.theorem
        if at := report.point(theorem):
            yield "only at", ", ".join(f"{name} = {value}" for name, value in at.items())
        if self.pepit_tau is not None:
            yield "pepit_tau", f"{self.pepit_tau:.6g} (floating point, from the solver {self.solver})"
        if self.theoretical_tau is not None:
            yield "theoretical_tau", f"{self.theoretical_tau:.6g}"
        if theorem:
            yield from report.bounds(theorem, max(_DIGITS, (self.digits or 0) + 2))
        is_trivial = theorem and theorem.is_trivially_tight
        yield "status", report.HOLDS if is_trivial else f"{self.status}: {report.STATUSES[self.status]}"
        if is_trivial and self.verdict == "tight":
            yield "claim", f"holds: the worst case is at most {self.claimed}"
        elif self.verdict:
            yield "claim", f"{self.verdict}: {report.VERDICTS[self.verdict].format(self.claimed)}"
        for value, reading in self.rounded.items():
            yield "rounded", f"the float {value!r} was read as {reading}"
        if theorem and theorem.relaxation_lower is not None and theorem.lower is None:
            yield "note", report.ONLY_RELAXATION
        yield from (("note", note) for note in self.notes)

    def _repr_markdown_(self) -> str:
        summary = "".join(f"    {line}\n" for line in repr(self).splitlines())
        return summary + ("\n" + self.certificate.to_markdown() if self.certificate else "")
