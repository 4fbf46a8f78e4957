"""A checked theorem as a document. It says what the kernel proved, and no more."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from ..kernel.check import Theorem
from ..kernel.numbers import Number, is_positive, is_zero
from ..kernel.recurrence import Recurrence
from ..kernel.witness import Witness
from . import argument, instance
from .document import Display, Document, Paragraph, Verbatim, inline
from .files import as_bytes
from .layout import width
from .notation import Notation
from .numerals import bracketed
from .setting import Setting

_VERDICTS = {
    "loose": "The claimed bound ${}$ is therefore true, but not tight.",
    "holds": "The claimed bound ${}$ is therefore true. Whether it is tight is left open.",
    "false": "The claimed bound ${}$ is therefore false.",
    "undecided": "The claimed bound ${}$ is neither proved nor refuted.",
}


def compose(theorem: Theorem, certificate: str | bytes) -> Document:
    """The fullest document that is small enough to read. Each try starts afresh, so that no name is left unused."""
    content, digest = theorem.content, sha256(as_bytes(certificate)).hexdigest()
    parts = argument.readable_parts(content)
    if parts:
        trial = _Composer(theorem)
        trial.statement()
        parts = parts if argument.size(trial.upper_proof(parts)) <= argument.MOST_FORMULAS else None
    composer = _Composer(theorem)
    statement = composer.statement()
    proof = [*composer.upper_proof(parts), *composer.lower_proof()]
    return Document(statement, proof, list(composer.notes(digest)))


class _Composer:
    def __init__(self, theorem: Theorem) -> None:
        self.theorem, self.content, self.notation = theorem, theorem.content, Notation(theorem)
        self.number, self.setting = self.notation.number, Setting(self.notation, theorem.content.range)
        self.known = dict(self.setting.matrices)
        self.recurrence = self.content.statement.recurrence
        if self.recurrence:
            self.known["V"] = self.notation.symbols.fresh("V", "W", r"\mathcal{V}")
            self.known["next V"] = self.notation.symbols.fresh(self.known["V"] + "^{+}")

    def statement(self) -> list[Paragraph]:
        hypotheses = self.setting.paragraph() + (self._state(self.recurrence) if self.recurrence else [])
        metric, naming = self._metric()
        conclusions = [*naming, *self._upper(metric), *self._lower(metric)]
        claim, verdict = self.content.claim, self.theorem.verdict
        if claim is not None and verdict in _VERDICTS:
            conclusions.append(_VERDICTS[verdict].format(self.number.bound(claim, r"\bar{\tau}", up=True)))
        return [[*hypotheses, *conclusions, *self.number.definitions(), *self._rate()]]

    def _state(self, recurrence: Recurrence) -> Paragraph:
        notation = self.notation
        pairs = [
            (names[k], names[image])
            for names, moves, implicit in (
                (notation.vectors, recurrence.vectors, notation.implicit_vectors),
                (notation.scalars, recurrence.scalars, notation.implicit_scalars),
            )
            for k, image in moves.items()
            if not (k in implicit and image in implicit)
        ]
        before, after = (", ".join(pair[side] for pair in pairs) for side in (0, 1))
        moved = Display([rf"({before}) \mapsto ({after})"], ",")
        rows = [
            f"{self.known['V']} := {notation.form(recurrence.potential)}",
            f"{self.known['next V']} := {notation.form(self.content.statement.metrics[0])}",
        ]
        return ["One step maps the state to the next,", moved, "and one potential is taken in both:", Display(rows)]

    def _metric(self) -> tuple[str, Paragraph]:
        """The formula that is bounded. If it is long and comes up again, it gets a name."""
        if self.recurrence:
            return self.known["next V"], []
        metrics = [*map(self.notation.form, self.content.statement.metrics)]
        metric = r"\min" + bracketed(", ".join(metrics)) if metrics[1:] else metrics[0]
        if width(metric) <= 150:
            return metric, []
        name = self.notation.symbols.fresh("E", r"\mathcal{E}")
        return name, ["Write", Display([f"{name} := {metric}"])]

    def _upper(self, metric: str) -> Paragraph:
        upper, recurrence = self.theorem.upper, self.recurrence
        if upper is None:
            return ["These conditions contradict each other."] if self.content.upper else []
        bound = self.number.bound(upper, r"\tau", up=True)
        if not recurrence:
            return ["Then", Display([rf"{metric} \le {bound}"])]
        rows = [rf"{metric} \le {self.number.weighted([(upper, self.known['V'])])}"]
        if self.content.floor and recurrence.floor:
            rows.append(rf"{self.known['V']} \ge {self.notation.form(recurrence.floor)}")
        return ["Then, in every state from which the step is taken,", Display(rows)]

    def _lower(self, metric: str) -> Iterator[str]:
        theorem, witness, example = self.theorem, self.content.witness, self.content.counterexample
        given = rf"${self.known['V']} \le 1$ and " if self.recurrence else ""

        def reaching(x: Number) -> str:
            bound = self.number.bound(x, r"\sigma", up=False)
            return rf"{given}${metric} \ge {bound}$"

        if witness and theorem.status == "tight":
            attained = f"{given}${metric} = {self.number(witness.bound)}$"
            yield f"In some dimension there is an instance with {attained}, so this bound is tight."
        elif witness:
            value = f"{given}${metric}$ as large as one likes" if witness.growing else reaching(witness.bound)
            if not theorem.realisable:
                yield f"The inequalities of the classes allow {value}; no real instance is known to do so."
            elif witness.growing:
                yield f"Then no finite bound holds: in some dimension there are instances with {value}."
            else:
                yield f"In some dimension there is an instance with {value}."
        if example:
            yield f"There is {'also a simple' if witness else 'an'} instance with {reaching(example.bound)}."

    def _rate(self) -> Paragraph:
        upper, recurrence = self.theorem.upper, self.recurrence
        if upper is None or recurrence is None:
            return []
        v, k = self.known["V"], self.notation.symbols.fresh("k", "j", "m", r"\ell")
        factor = self.number.factor(upper)
        decay = f"{bracketed(self.number(upper)) if ' ' in factor or '{' in factor else factor}^{{{k}}} {v}_{{0}}"
        text = rf"Along every run, the potential after ${k}$ steps satisfies ${v}_{{{k}}} \le {decay}$"
        if self.content.floor and recurrence.floor:
            text += f", so the lower bound on ${v}$, taken in that state, is at most ${decay}$"
        converges = is_positive(1 - upper) and not is_zero(upper)
        return [text + (f": a linear rate of ${self.number(upper)}$." if converges else ".")]

    def upper_proof(self, parts: Sequence[argument.Part] | None) -> list[Paragraph]:
        if parts:
            return argument.Argument(self.content, self.notation, self.known, parts).paragraphs()
        return argument.summary(self.content, self.notation) if self.content.upper or self.content.floor else []

    def lower_proof(self) -> Iterator[Paragraph]:
        theorem, witness, example = self.theorem, self.content.witness, self.content.counterexample
        if witness:
            names = {"tight": "The worst-case instance", "unbounded": "The family of instances"}
            name = (
                names.get(theorem.status, "The instance") if theorem.realisable else "The solution of the inequalities"
            )
            refutes = (
                ", which refutes the claim,"
                if theorem.verdict == "false" and theorem.realisable and not example
                else ""
            )
            yield self._witness(name + refutes, witness, theorem.realisable)
        if example:
            yield self._witness("The counterexample", example, True)

    def _witness(self, name: str, witness: Witness, real: bool) -> Paragraph:
        when = f" for every large enough ${self.notation.symbols.parameter('t')}$" if witness.growing else ""
        reached = f" Its metric is then at least ${self.notation.symbols.parameter('t')}$." if witness.growing else ""
        why = ", so members of the classes interpolate them" if real and self.notation.samples else ""
        checked = f"satisfy every hypothesis and every inequality of the classes{when}{why}.{reached}"
        # Rounded data are worth a table only where the instance is the point: a worst case or a counterexample.
        matters = witness is self.content.counterexample or (self.theorem.status == "tight" and not self.recurrence)
        for rounded in (False, True) if matters else (False,):
            fits = instance.tables(Notation(self.theorem), witness, rounded)  # a try, with names of its own
            if fits and (found := instance.tables(self.notation, witness, rounded)):
                data = (
                    "These numbers are rounded. The exact ones are in the certificate, and" if rounded else "These data"
                )
                return [f"{name} lies in {found[0]}:", *found[1], f"{data} {checked}"]
        return [f"{name} is in the certificate, as its exact data are too long to print. They {checked}"]

    def notes(self, digest: str) -> Iterator[tuple[str, Paragraph]]:
        if renamed := self.notation.symbols.renamed:
            names = Paragraph()
            for symbol, name in renamed:
                names += [f"{inline([symbol])} stands for", Verbatim(name, ".")]
            yield "Names", names
        command: Paragraph = ["Verified in exact arithmetic by", Verbatim("certify check")]
        yield "Certificate", [*command, "from the file whose SHA-256 is", Verbatim(digest, ".")]
