"""Change every token and line of a program in turn: both checkers refuse it, or unroll it to the same statement."""

import json
import re

import pytest
import second
from forge import checked, fixture, program, upper
from second_syntax import TOKEN
from test_mutations import PROGRAMS, agree

from certify.kernel.certificate import Content
from certify.kernel.errors import InputError, Rejected
from certify.kernel.reader import read
from certify.proof.writer import write

ALIKE = [
    "+ - * / ^ , =",
    "<= == < =",
    "( [",
    ") ]",
    "norm2 abs sqrt metric",
    "inner grad subgradient max mod",
    "min max mod",
    "vector scalar ConvexFunction",
    "solution argmin",
    "prox search sample",
    "metric potential floor claim",
    "if elif",
    "SmoothConvexFunction SmoothFunction LipschitzOperator ConvexQGFunction",
    "ConvexFunction MonotoneOperator UserDefined",
]
# What the fixtures lack. It needs no evidence, for only its statement is compared.
VARIETY = program("""A = LinearOperator(L=pi)
T = Transpose(of=A)
B = CocoerciveOperator(beta=1)
f = ConvexFunction()
h = StronglyConvexFunction(mu=-2^2 + 5e0)
x[-1] = vector()
C = ConvexIndicatorFunction(R=max(1, exp(1), 2), center=x[-1])
g = subgradient(f + 2*h, x[-1])
s = subgradient(f, x[-1])
y = prox(B + f/2, 2, T(A(g)))
z = search(h + C, y, g, s)
sample(h - C, y, 0)
if 2^3^0 == 1:
  assume(0 <= 1)
elif 1 < 2:
  assume(f(z) <= (h + C)(g))
metric(inner(grad(h, z), B(y)))""")


def token_changes(token, names):
    yield from ("", f"{token} {token}")
    if token[0].isdigit():
        yield from (f"({token} + 1)", f"({token} - 1)", f"({token} + 1e-30)", f"-{token}", f"{token}.")
    elif token in names:
        yield from (names[names.index(token) - 1], f"({token} + 1)", f"(2*{token})", "0")
    yield from (other for group in map(str.split, ALIKE) if token in group for other in group)


def mutants(lines):
    names = [*dict.fromkeys(re.findall(r"^ *(?:for )?(\w+)(?:\[.*?\])? (?:=|in) ", "\n".join(lines), re.M))]
    for k, line in enumerate(lines):
        before, after = lines[:k], lines[k + 1 :]
        yield before + after
        yield [*before, line, line, *after]
        yield [*before, *after[:1], line, *after[1:]]
        changed = ["  " + line, line.lstrip()]
        for found in TOKEN.finditer(line):
            changed += [line[: found.start()] + new + line[found.end() :] for new in token_changes(found[0], names)]
        yield from ([*before, new, *after] for new in dict.fromkeys(changed) if new != line)


def meaning(document):
    """A statement and its claim, with numbers for their texts and with each form multiplied out."""
    number, statement = second.numbers(document), document["statement"]
    names = {*(entry["name"] for key in ("vectors", "functions") for entry in statement[key]), *statement["scalars"]}

    def vector(terms):
        return sum((number(c) * second.unit(name) for name, c in terms.items()), second.Sum())

    def form(entry):
        pairs = entry.get("products", [])
        products = (number(p["weight"]) * (vector(p["left"]) @ vector(p.get("right", p["left"]))) for p in pairs)
        return sum(products, vector(entry.get("scalars", {})) + number(entry.get("constant", "0")))

    def plain(value, key=None):
        if isinstance(value, list):
            return [plain(item, key) for item in value]
        if key in ("metrics", "nonnegative", "zero", "semidefinite", "potential", "floor"):
            return form(value)
        if isinstance(value, dict):
            return {name: plain(item, name) for name, item in value.items() if item is not False}
        is_text = isinstance(value, str) and key not in ("class", "kind") and value not in (*names, "inf")
        return number(value) if is_text else value

    return plain(statement), plain(document.get("claim"))


def head(document):
    return {key: document[key] for key in ("format", "version", "range", "program") if key in document}


def kernels_statement(document):
    content = read(json.dumps(head(document)))
    return meaning(json.loads(write(Content(content.statement, claim=content.claim, range=content.range))))


def seconds_statement(document):
    try:
        return meaning(second.written_out(head(document)))
    except second.Invalid:
        return None


def outcome(document):
    """Asserts that the checkers agree. The second knows neither all conditions of classes, nor signs on a range."""
    try:
        statement = kernels_statement(document)
    except InputError as error:
        is_excused = re.search(r"[A-Z]\w+ needs |sign|not known", str(error))
        assert is_excused or seconds_statement(document) is None, (error, document["program"])
        return "malformed"
    except Rejected:  # a potential that looks outside its state
        with pytest.raises((second.Invalid, KeyError)):
            second.summary(document)
        return "rejected"
    assert statement == seconds_statement(document), document["program"]
    try:
        theorem = checked(document)
    except (InputError, Rejected):
        return "rejected"
    assert agree(theorem, document), document["program"]
    return statement, str(theorem)


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * ("loop" in name)) for name in PROGRAMS])
def test_a_changed_program_is_refused_unless_its_evidence_still_holds(name):
    document = fixture(name)
    statement, words = outcome(document)
    outcomes = [outcome(document | {"program": lines}) for lines in mutants(document["program"])]
    accepted = [found for found in outcomes if found not in ("malformed", "rejected")]
    assert all(found == statement for found, text in accepted if text == words)
    assert "rejected" in outcomes and len(outcomes) > 3 * len(accepted) > 0


@pytest.mark.slow
def test_both_checkers_unroll_every_kind_of_line_alike():
    outcomes = [outcome(VARIETY | {"program": lines}) for lines in mutants(VARIETY["program"])]
    assert outcomes.count("rejected") > 100 < outcomes.count("malformed")


def test_both_checkers_unroll_a_varied_program_alike():
    assert kernels_statement(VARIETY) == seconds_statement(VARIETY)


@pytest.mark.slow
def test_whatever_is_accepted_can_be_printed():
    document = VARIETY | {"upper": upper(1, weights=["1"])}
    printed = 0
    for lines in mutants(document["program"][:-1]):
        try:
            theorem = checked(document | {"program": [*lines, "metric(1)"]})
        except (InputError, Rejected):
            continue
        printed += "Then 1 <= 1" in str(theorem)
    assert printed > 100
