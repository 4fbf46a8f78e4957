"""Certificates, and the result of a search for one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .export import files, report
from .export.report import printable
from .kernel import check as kernel
from .kernel.check import Theorem
from .kernel.errors import InputError
from .kernel.numbers import is_parametric
from .kernel.precision import cached

if TYPE_CHECKING:
    from .export.evidence import Example, Identity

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

    def to_latex(self, fragment: bool = False, full: bool = False) -> str:
        """A whole document, or with `fragment` a piece to input into one. With `full`, no proof is summarised."""
        from .export.latex import to_latex

        return to_latex(self.theorem, self.data, fragment=fragment, full=full)

    def to_markdown(self, full: bool = False) -> str:
        from .export.markdown import to_markdown

        return to_markdown(self.theorem, self.data, full=full)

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
        from .export.in_sympy import in_sympy

        return in_sympy(bound, theorem.content.range, self.symbols)

    @property
    def proof(self) -> Identity | None:
        """The identity that proves the upper bound, in SymPy."""
        return self._identities.get("upper")

    @property
    def short_proof(self) -> Identity | None:
        """The identity that proves a loose claim with less."""
        return self._identities.get("short_proof")

    @property
    def floor_proof(self) -> Identity | None:
        """The identity that proves the floor of a Lyapunov function."""
        return self._identities.get("floor")

    @property
    def multipliers(self) -> dict[tuple[str, ...], Any] | None:
        """The weights of `proof`, by rule and points: `result.multipliers["interpolation of f", "x_0", "x_1"]`."""
        return self.proof.multipliers if self.proof else None

    @property
    def squares(self) -> list[tuple[Any, Any]] | None:
        """The squares of `proof`, as pairs of a weight and a linear combination of Symbols."""
        return self.proof.squares if self.proof else None

    @cached
    def witness(self) -> Example | None:
        """The coordinates and values, by name, that reach `lower`, or `relaxation_lower` if there is only that."""
        return self._example("witness")

    @cached
    def counterexample(self) -> Example | None:
        """An instance above the claim, if that is false."""
        return (self._example("counterexample") or self.witness) if self.verdict == "false" else None

    @cached
    def _identities(self) -> dict[str, Identity]:
        from .export.evidence import identities

        return identities(self.theorem.content, self.symbols) if self.theorem else {}

    def _example(self, key: str) -> Example | None:
        theorem = self.theorem
        if theorem is None or (witness := getattr(theorem.content, key)) is None:
            return None
        from .export.evidence import example

        return example(theorem.content, witness, key == "counterexample" or theorem.realisable, self.symbols)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_identities"}  # they hold the theorem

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
