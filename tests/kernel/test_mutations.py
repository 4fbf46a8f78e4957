"""Change every field of a certificate in turn: what the kernel still accepts, the second checker must prove too."""

import copy
import json
import re
from fractions import Fraction

import pytest
import second
from forge import FIXTURES, checked, fixture

from certify.kernel.classes import CLASSES
from certify.kernel.errors import InputError, Rejected
from certify.kernel.printer import Printer
from certify.proof.writer import write

PROGRAMS = sorted(f"programs/{path.stem}" for path in FIXTURES.glob("programs/*.json"))
NAMES = sorted(path.stem for path in FIXTURES.glob("*.json")) + PROGRAMS
SLOW = ("auxiliary", "false_claim", "programs/quadratic")
DROP = object()
WORDS = {
    "class": list(CLASSES),
    "kind": ["stationary", "argmin", "line search", "affine", "quadratic", "partition"],
    "bound": ["-inf"],
    "L": ["inf"],
    "rule": ["hypothesis 0", "hypothesis 1", "interpolation of f", "step 1 condition 0"],
}


def places(value, path=()):
    if path:
        yield path, value
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*path, key))


def replaced(document, path, value):
    document = copy.deepcopy(document)
    parent = document
    for key in path[:-1]:
        parent = parent[key]
    if value is DROP:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return document


def other_names(name, statement):
    kinds = [
        [v["name"] for v in statement["vectors"]],
        statement["scalars"],
        [f["name"] for f in statement["functions"]],
    ]
    for names in kinds:
        if name in names:
            return [names[names.index(name) - 1], names[0], "stranger"]
    return []


def replacements(key, value, statement):
    yield from (DROP, None)
    if isinstance(value, list):
        yield from ([], value[::-1], value + value[:1])
    elif isinstance(value, dict):
        yield {}
        for name in value:
            others = [
                *other_names(name, statement)[:1],
                *({"nonnegative": ["zero"], "zero": ["nonnegative"]}.get(name, [])),
            ]
            yield from ({other if k == name else k: item for k, item in value.items()} for other in others)
    elif isinstance(value, int):
        yield from (value + 1, value - 1, -1, True)
    elif names := other_names(value, statement):
        yield from names
    else:
        yield from (f"({value}) + 1e-30", f"({value}) - 1e-30", f"-({value})", "0", *WORDS.get(key, []))


def mutants(document):
    """Changes within a program's lines are in test_program_mutations.py."""
    seen, statement = {json.dumps(document)}, second.written_out(document)["statement"]
    for path, value in places(document):
        for other in replacements(path[-1], value, statement) if path[:-1] != ("program",) else ():
            mutant = replaced(document, path, other)
            if (text := json.dumps(mutant)) not in seen:
                seen.add(text)
                yield path, mutant


def agree(theorem, document):
    """Whether the second checker concludes the same. Over a range, it knows only the bounds at one point."""
    printer = Printer(theorem.content.parameters())
    texts = [None if x is None else printer(x) for x in (theorem.upper, theorem.lower, theorem.relaxation_lower)]
    number = second.numbers(document | {"constants": printer.constants})
    status, *bounds, verdict = second.summary(document)
    are_equal = bounds == [text and number(text) for text in texts]
    return are_equal and ("range" in document or (status, verdict) == (theorem.status, theorem.verdict))


def meaning(theorem):
    """The statement as the writer spells it, less what says nothing."""

    def pruned(value):
        if isinstance(value, list):
            return [pruned(item) for item in value if not (isinstance(item, dict) and item.get("weight") == "0")]
        if isinstance(value, dict):
            return {key: pruned(item) for key, item in value.items() if item not in ("0", {}) or key == "equals"}
        return (
            re.sub("(Cheap|Expensive)$", "", value) if isinstance(value, str) else value
        )  # one class, two sets of rules

    return pruned(json.loads(write(theorem.content))["statement"])


@pytest.mark.parametrize("name", NAMES)
def test_both_checkers_accept_the_original(name):
    assert agree(checked(fixture(name)), fixture(name))


@pytest.mark.parametrize(
    "name",
    [name if name not in SLOW else pytest.param(name, marks=pytest.mark.slow) for name in NAMES],
)
def test_a_changed_certificate_is_rejected_unless_it_is_still_a_proof(name):
    original, outcomes = checked(fixture(name)), []
    for path, mutant in mutants(fixture(name)):
        try:
            theorem = checked(mutant)
        except (InputError, Rejected):
            outcomes.append(False)
            continue
        outcomes.append(True)
        assert agree(theorem, mutant), path
        if path[0] == "statement" and theorem.status != "infeasible" and meaning(theorem) != meaning(original):
            assert str(theorem) != str(original), path
    assert outcomes.count(False) > 3 * outcomes.count(True) > 0


@pytest.mark.parametrize("name", NAMES)
def test_the_second_checker_refuses_a_lower_bound_too(name):
    document = fixture(name)
    bound = document["upper"]["bound"]
    if bound == "-inf":
        forged = replaced(document, ("upper", "proof", "multipliers", 0), DROP)
    else:
        forged = replaced(document, ("upper", "bound"), f"{bound} - {Fraction(1, 1000)}")
    with pytest.raises(second.Invalid):
        second.summary(forged)
    with pytest.raises(Rejected):
        checked(forged)


@pytest.mark.parametrize("name", NAMES)
def test_writing_what_was_read_changes_nothing(name):
    text = write(checked(fixture(name)).content)
    assert json.loads(text) == fixture(name) | {"version": 2}
