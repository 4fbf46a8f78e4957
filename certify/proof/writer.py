"""A certificate's content as JSON text (docs/format.md). The kernel's reader is its inverse."""

import json
from collections.abc import Mapping
from typing import Any

from ..kernel.certificate import FORMAT, VERSION, Content, Upper
from ..kernel.classes import Function, Kind
from ..kernel.forms import Form, Hypothesis, Terms
from ..kernel.members import Member, Partition
from ..kernel.printer import Printer
from ..kernel.proof import Proof
from ..kernel.ranges import Condition, Range
from ..kernel.steps import Step
from ..kernel.witness import Witness

_WIDTH = 120


def write(content: Content) -> str:
    return _layout(_Writer(content).document(), "") + "\n"


def _layout(value: Any, indent: str) -> str:
    """JSON with one line for each short item, so that a person can read and compare it."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= _WIDTH or len(indent) > 3 or not isinstance(value, (dict, list)):
        return text
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    items = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


def _range(span: Range) -> dict[str, Any]:
    facts = [
        {"given": [f.left, "<" if f.strict else "<=", f.right]} if isinstance(f, Condition) else {"sum": list(f)}
        for f in span.facts
    ]
    flag = {"only_at_point": True} if span.only_at_point else {}
    return {"point": span.point, "roots": [list(root) for root in span.roots], "facts": facts, **flag}


class _Writer:
    def __init__(self, content: Content) -> None:
        self.content, self.statement = content, content.statement
        self.number = Printer(content.parameters(), flat=True)

    def document(self) -> dict[str, Any]:
        content, program = self.content, self.content.program
        parts: dict[str, Any] = {} if program else {"statement": self.problem()}
        if content.claim is not None and not (program and program.claim):
            parts["claim"] = self.number(content.claim)
        if content.lemmas:
            parts["lemmas"] = [
                {"vanishing": self.rows(lemma.vanishing), "proof": self.proof(lemma.proof)} for lemma in content.lemmas
            ]
        if content.upper:
            parts["upper"] = self.upper(content.upper)
        if content.short_proof:
            parts["short_proof"] = self.upper(content.short_proof)
        if content.floor:
            parts["floor"] = self.proof(content.floor)
        if content.witness:
            parts["witness"] = self.witness(content.witness)
        if content.relaxation:
            parts["relaxation"] = self.witness(content.relaxation)
        if content.counterexample:
            parts["counterexample"] = self.witness(content.counterexample)
        head: dict[str, Any] = {"format": FORMAT, "version": VERSION}
        if content.range:
            head["range"] = _range(content.range)
        if program:
            head["program"] = list(program.lines)
        if self.number.constants:
            head["constants"] = [list(constant) for constant in self.number.constants]
        return head | parts

    def terms(self, terms: Terms) -> dict[str, str]:
        return {self.statement.vectors[index]: self.number(terms[index]) for index in sorted(terms)}

    def rows(self, rows: Mapping[int, Terms]) -> dict[str, Any]:
        return {self.statement.vectors[index]: self.terms(rows[index]) for index in sorted(rows)}

    def form(self, form: Form) -> dict[str, Any]:
        products = [
            {"weight": self.number(c), "left": self.terms(u.terms)} | ({} if u is v else {"right": self.terms(v.terms)})
            for c, u, v in form.products
        ]
        scalars = {self.statement.scalars[index]: self.number(form.scalars[index]) for index in sorted(form.scalars)}
        parts = {"products": products, "scalars": scalars, "constant": self.number(form.constant)}
        return {key: part for key, part in parts.items() if part and part != "0"}

    def problem(self) -> dict[str, Any]:
        statement, recurrence = self.statement, self.statement.recurrence
        vectors, scalars = statement.vectors, statement.scalars
        parts: dict[str, Any] = {
            "vectors": [
                {"name": name}
                | ({"equals": self.terms(statement.definitions[k])} if k in statement.definitions else {})
                for k, name in enumerate(vectors)
            ],
            "scalars": list(scalars),
            "functions": [*map(self.function, statement.functions)],
            "steps": [*map(self.step, statement.steps)],
        }
        if not recurrence:
            hypotheses = [*map(self.hypothesis, statement.hypotheses)]
            return parts | {"hypotheses": hypotheses, "metrics": [*map(self.form, statement.metrics)]}
        parts["recurrence"] = {
            "vectors": {vectors[k]: vectors[image] for k, image in sorted(recurrence.vectors.items())},
            "scalars": {scalars[k]: scalars[image] for k, image in sorted(recurrence.scalars.items())},
            "potential": self.form(recurrence.potential),
        } | ({"floor": self.form(recurrence.floor)} if recurrence.floor else {})
        return parts

    def function(self, function: Function) -> dict[str, Any]:
        statement = self.statement

        def parameter(kind: Kind, value: Any) -> Any:
            if value is None:
                return "inf" if kind is Kind.LIMIT else None
            if kind is Kind.VECTOR:
                return statement.vectors[value]
            if kind is Kind.FUNCTION:
                return statement.functions[value].name
            return [*map(self.number, value)] if kind is Kind.NUMBERS else self.number(value)

        return {
            "name": function.name,
            "class": type(function.kind).__name__,
            "parameters": {name: parameter(kind, value) for name, kind, value in function.kind.arguments()},
            "samples": [
                [*(statement.vectors[k] for k in a.vectors), *([] if a.value is None else [statement.scalars[a.value]])]
                for a in function.samples
            ],
        } | ({"single_valued": True} if function.single_valued else {})

    def step(self, step: Step) -> dict[str, Any]:
        names = [function.name for function in self.statement.functions]
        terms = [{"weight": self.number(w), "function": names[f], "sample": k} for w, f, k in step.terms]
        record: dict[str, Any] = {"kind": step.kind, "terms": terms}
        if step.kind != "stationary":
            record["start"] = self.terms(step.start.terms if step.start else {})
            record["directions"] = [self.terms(direction.terms) for direction in step.directions]
        return record | ({"pull": self.number(step.pull)} if step.kind == "argmin" else {})

    def hypothesis(self, hypothesis: Hypothesis) -> dict[str, Any]:
        if len(hypothesis.matrix) == 1:
            return {"zero" if hypothesis.equality else "nonnegative": self.form(hypothesis.matrix[0][0])}
        return {"semidefinite": [[*map(self.form, row[: k + 1])] for k, row in enumerate(hypothesis.matrix)]}

    def upper(self, upper: Upper) -> dict[str, Any]:
        bound = "-inf" if upper.bound is None else self.number(upper.bound)
        return {"bound": bound, "weights": [*map(self.number, upper.weights)], "proof": self.proof(upper.proof)}

    def proof(self, proof: Proof) -> dict[str, Any]:
        multipliers = []
        for multiplier in proof.multipliers:
            weight = [[*map(self.number, row)] for row in multiplier.weight]
            entry = {"rule": str(multiplier.rule), "at": list(multiplier.at)}
            multipliers.append(entry | {"weight": weight if len(weight) > 1 else weight[0][0]})
        squares = [{"weight": self.number(weight), "vector": self.terms(u.terms)} for weight, u in proof.squares]
        null = {} if proof.null is None else {"null": self.rows(proof.null)}
        return {"multipliers": multipliers, "squares": squares, **null}

    def witness(self, witness: Witness) -> dict[str, Any]:
        statement = self.statement
        auxiliary = [
            {"rule": str(rule), "at": list(at), "values": [*map(self.number, values)]}
            for (rule, at), values in witness.auxiliary.items()
        ]
        members = {statement.functions[k].name: self.member(member) for k, member in sorted(witness.members.items())}
        return {
            "bound": "inf" if witness.growing else self.number(witness.bound),
            "weights": [*map(self.number, witness.weights)],
            "vectors": {statement.vectors[k]: [*map(self.number, u)] for k, u in sorted(witness.vectors.items())},
            "scalars": dict(zip(statement.scalars, map(self.number, witness.scalars))),
        } | {key: part for key, part in (("auxiliary", auxiliary), ("members", members)) if part}

    def member(self, member: Member) -> dict[str, Any]:
        if isinstance(member, Partition):
            return {"kind": "partition", "blocks": [*map(list, member.blocks)]}
        *matrix, offset = ([*map(self.number, row)] for row in (*member.matrix, member.offset))
        if member.constant is None:
            return {"kind": "affine", "matrix": matrix, "offset": offset}
        return {"kind": "quadratic", "matrix": matrix, "offset": offset, "constant": self.number(member.constant)}
