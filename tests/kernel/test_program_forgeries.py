"""Programs that a reader would understand in one way and a careless kernel in another."""

import json
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import hostile
import pytest
import second
from forge import about_number, checked, fixture, huber_run, program, upper, witness
from hypothesis import given, settings
from hypothesis import strategies as st

from certify.kernel.errors import InputError, Rejected
from certify.kernel.reader import read
from certify.kernel.syntax import parse_program

START = "f = ConvexFunction(); A = MonotoneOperator(); s = SmoothConvexFunction(L=1); x = vector(); "


def content(text, **parts):
    return read(json.dumps(program(text, **parts)))


def over(*conditions):
    return {"point": {"a": "1"}, "roots": [], "facts": [{"given": condition.split()} for condition in conditions]}


REFUSED = {
    "a = 1 2": "not a line",
    "a = (1; 2)": "not a line",
    "a = .5": "not a line",
    "a = 1_000": "not a line",
    "a = 0x10": "not a line",
    "a = 1j": "not a line",
    "a = 2**3": "not a line",
    "a = '1'": "not a line",
    "a = 1 # 2": "not a line",
    "\u00b5 = 1": "not a line",
    "\u0445 = 1": "not a line",
    "if 0 < 1: a = 1": "not a line",
    "a = b = 1": "not a line",
    "if 0 < 1 < 0:;  a = 1": "not a line",
    "for k in through(0, 1):;  a[k] = 1; else:;  b = 1": "not a line",
    "assume(norm2(x) < 1)": "before it is defined",
    "a = 7//2": "no FloorDiv",
    "a = True": "no Constant",
    "a = 1; a = 2": "defined twice",
    "a[1] = 1; a_1 = 2": "defined twice",
    "a = [1, 2]; b = a[-1]": "before it is defined",
    "a[0] = 1; b = a[1/2]": "whole number",
    "a[0] = [1]": "no formula",
    "k = 5; for k in through(0, 1):;  a[k] = 1": "defined twice",
    "for k in through(0, 1):;  a[k] = sum(k, 0, 1, k)": "defined twice",
    "for k in through(0, 1):;  a[k] = 1; b = k": "before it is defined",
    "a = sum(b[0], 0, 1, 1)": "no operation",
    "y_k = vector(); for k in through(0, 1):;  y[k + 1] = y_k - grad(s, y_k)": "printed like a term",
    "n = 1; y[1] = 2*x; y_n = vector()": "printed like a term",
    "pi = 3": "word of the format",
    "grad = f": "word of the format",
    "a = 1/(1 - 1)": "division by zero",
    "a = 0^-1": "division by zero",
    "a = (-8)^(1/3)": "root",
    "a = mod(1, 0)": "positive",
    "y = x + 1": "do not fit",
    "y = x*x": "do not fit",
    "assume(x == 0)": "not what is needed",
    "a = (f + A)(x)": "no value",
    "a = f(2*x)": "has a name",
    "y = solution(f - f)": "cancel",
    "y = prox(s, -1/2, x)": "positive",
    "y = prox(f, 0, x)": "positive",
    "y = solution(f); g = grad(f, y)": "several answers",
    "y = solution(f + s); g = grad(f, y)": "several answers",
    "y = solution(s + f); g = grad(s + f, y)": "several answers",
    "y = prox(A, 1, x); z = A(y)": "several answers",
    "g = subgradient(f, x); u = grad(f, x)": "several answers",
    "y = solution(f); becomes(grad(f, y), grad(f, y)); potential(norm2(grad(f, y)))": "several answers",
    "y = solution(f); g = subgradient(f, y); potential(0); becomes(grad(f, y), grad(f, y))": "several answers",
    "sample(A, x, x); z = A(x)": "several answers",
    "h = SmoothConvexFunction(L=1, L=2)": "repeated",
    "h = SmoothConvexFunction(mu=1, L=2)": "unknown",
    "h = StronglyConvexFunction()": "missing",
    "h = ConvexFunction(choices=2)": "can only be 1",
    "P = BlockPartition(d=1)": "no partition",
    "claim(1); metric(0)": "before it is defined",
    "claim(0*f(x))": "not a number",
    "assume(norm2(x) <= 1); potential(norm2(x)); becomes(x, x)": "either",
    "metric(0); becomes(x, x)": "either",
    "potential(0); potential(1)": "either",
    "y = 2*x; potential(norm2(x)); becomes(x, y); becomes(x, x)": "a state is made",
    "potential(norm2(x)); becomes(x, 2*x)": "a state is made",
    "potential(norm2(x)); becomes(x, f(x))": "a state is made",
}


@pytest.mark.parametrize("text", REFUSED)
def test_both_checkers_refuse(text):
    with pytest.raises(InputError, match=REFUSED[text]):
        content(START + text)
    with pytest.raises(second.Invalid):
        second.written_out(program(START + text))


@pytest.mark.parametrize(
    ("formula", "value"),
    {
        "-2^2": "-4",
        "2^3^2": "512",
        "2^-1*4": "2",
        "8/4/2": "1",
        "8/4*2": "4",
        "1 - 2 - 3": "-4",
        "0.1 + 0.2 - 3e-1": "0",
        "sum(k, 3, 1, 1/0)": "0",
        "sum(k, -1, 2, k)": "2",
        "mod(-1, 3)": "2",
    }.items(),
)
def test_formulas_read_as_on_paper(formula, value):
    assert str(content(f"claim({formula})").claim) == value
    assert second.written_out(program(f"claim({formula})"))["claim"] == second.number(value)


def test_points_are_told_apart_by_name_and_an_answer_is_asked_for_once():
    text = "u = x + 0*x; y = x/2; z = x/2; metric(norm2(grad(f, x) - grad(f, u) + grad(f, y) - grad(f, z)))"
    assert content(START + text).statement.vectors == ["x", "y", "z", "f'(x)", "f'(y)", "f'(z)"]


def test_two_subgradients_may_differ_unless_the_oracle_has_a_fixed_choice():
    text = "; x = vector(); y = x/2; z = x/2; metric(norm2(grad(f, y) - grad(f, z)))"
    evidence = witness(1, {"x": 0, "f'(y)": 0, "f'(z)": 1}, **{"f(y)": 0, "f(z)": 0})
    assert checked(program("f = ConvexFunction()" + text, witness=evidence)).lower == 1
    assert checked(program("f = ConvexFunction(choices=1)" + text, witness=evidence)).lower is None


def test_the_iterates_of_an_operator_keep_their_names():
    text = "A = NonexpansiveOperator(); x[0] = vector(); for k in through(0, 99):;  x[k + 1] = A(x[k])"
    assert content(text).statement.vectors == [f"x_{k}" for k in range(101)]


def test_what_is_never_run_is_neither_assumed_nor_printed():
    text = "x = vector(); for k in through(2, 1):;  assume(norm2(x) <= 7); if 1 < 0:;  proved(7, 7); metric(norm2(x))"
    theorem = checked(program(text, witness=witness(100, {"x": 10})))
    assert theorem.lower == 100 and "7" not in str(theorem)


@pytest.mark.parametrize(
    "text", ["if a < 2:;  b = 1", "if a == 1:;  b = 1", "b = max(a, 2)", "b = abs(a - 2)", "b = 1/(a - 2)", "b[a] = 1"]
)
def test_a_range_decides_nothing_by_its_one_point(text):
    document = program(f"{text}; metric(0)", range=over("0 < a"), upper=upper(0))
    with pytest.raises((InputError, Rejected)):
        checked(document)
    assert checked(document | {"range": over("0 < a") | {"only_at_point": True}}).upper == 0


def test_a_parameter_cannot_be_defined_again_and_a_constant_is_not_the_programs():
    with pytest.raises(InputError, match="defined twice"):
        content("a = 1", range=over("0 < a"))
    with pytest.raises(InputError, match="before it is defined"):
        content("metric(c)", constants=[["c", "1"]])
    with pytest.raises(Rejected):
        checked(program("c = 2; metric(c)", constants=[["c", "1"]], upper=upper("c")))


def test_there_is_one_statement_and_one_claim():
    document = program("metric(0); claim(1)", upper=upper(0))
    assert checked(document).verdict == "loose"
    for part, why in (({"claim": "1"}, "given twice"), ({"statement": about_number("1")["statement"]}, "unknown")):
        with pytest.raises(InputError, match=why):
            checked(document | part)


def test_a_short_proof_proves_the_claim_beside_an_upper_bound():
    document = fixture("programs/short_proof")
    lines = document["program"][:-1]
    for forged in (
        document | {"program": [*lines, "claim(1/3)"]},
        document | {"program": lines},
        {key: part for key, part in document.items() if key != "upper"},
        document | {"short_proof": document["short_proof"] | {"bound": "1/3"}},
        document | {"short_proof": document["short_proof"] | {"bound": "-inf"}},
        document | {"short_proof": upper(0, weights=["0"])},
    ):
        with pytest.raises(Rejected):
            checked(forged)
        with pytest.raises(second.Invalid):
            second.summary(forged)


def test_a_state_may_hold_the_subgradient_of_a_step_and_the_theorem_says_so():
    text = "f = ConvexFunction(); x = vector(); y = prox(f, 1, x); potential(norm2(grad(f, x)))"
    state = "; becomes(x, y); becomes(f(x), f(y)); becomes(grad(f, x), grad(f, y))"
    both_ways = [("interpolation of f", at, 2) for at in ([0, 1], [1, 0])]
    document = program(text + state, upper=upper(1, *both_ways, squares=[(1, {"f'(x)": 1, "f'(y)": -1})]))
    assert checked(document).upper == 1 and second.summary(document)[1] == 1
    assert "the one that a line or an optimality condition gives" in " ".join(str(checked(document)).split())


def test_a_short_proof_of_a_rate_cannot_use_the_size_of_the_potential():
    document = fixture("programs/recurrence") | {"claim": "1"}
    assert checked(document | {"short_proof": document["upper"]}).verdict == "loose"
    cited = [*document["upper"]["proof"]["multipliers"], {"rule": "hypothesis 0", "at": [], "weight": "0"}]
    short = document["upper"] | {"proof": document["upper"]["proof"] | {"multipliers": cited}}
    with pytest.raises(Rejected, match="V <= 1"):
        checked(document | {"short_proof": short})


@pytest.mark.parametrize(
    "document",
    [
        program("metric(0)", upper=upper(0)),
        about_number("1", claim="2", short_proof=upper(2)),
        huber_run(1) | {"relaxation": huber_run(1)["witness"]},
        fixture("members"),
    ],
    ids=["program", "short_proof", "relaxation", "members"],
)
def test_version_1_has_no_part_of_version_2(document):
    assert checked(document | {"version": 2}).status == second.summary(document | {"version": 2})[0]
    with pytest.raises(InputError, match="version 1 has no such part"):
        checked(document | {"version": 1})
    with pytest.raises(second.Invalid):
        second.summary(document | {"version": 1})


PIECES = (
    "x f s A k a 0 1 2.5 1e3 . + - * / ^ ( ) ( ) [ ] , = == <= < : if else for in through( sum( grad( prox( vector()"
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "a = ", "metric("]), st.lists(st.sampled_from([*PIECES.split(), " ", "; ", ";  "])))
def test_no_text_crashes_the_checker_or_makes_python_warn(opening, pieces):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            text = str(checked(program(f"{START}{opening}{''.join(pieces)}; metric(0)", upper=upper(0))))
        except (InputError, Rejected) as error:
            text = str(error)
    assert not caught and text.replace("\n", "").isprintable()


@pytest.mark.parametrize("name", hostile.MALFORMED)
def test_a_program_past_the_limits_of_pythons_parser_or_of_an_index_is_bad_input(name):
    with pytest.raises(InputError):
        checked(hostile.MALFORMED[name]())


def test_programs_can_be_parsed_in_threads():
    class Garbage:
        """Its collection lets another thread run in the middle of a parse."""

        def __init__(self):
            self.cycle = self

        def __del__(self):
            time.sleep(0)

    def parse(depth):
        if depth:
            return parse(depth - 1)
        return sum(len(Garbage() and parse_program(["a = " + "+".join("b" * 60)] * 3)) for _ in range(60))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [*pool.map(parse, range(4))] == [180] * 4
    finally:
        sys.setswitchinterval(interval)
