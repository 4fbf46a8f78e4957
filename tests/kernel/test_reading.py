"""A file gives the same theorem however it was passed on, and a bad one gets a message that names the cause."""

import ast
import json
import re
import sys
import unicodedata
from pathlib import Path

import hostile
import pytest
from forge import FIXTURES, about_number, certificate, checked, fixture, huber_run, member, step, upper, witness
from hypothesis import given, settings
from hypothesis import strategies as st
from test_mutations import NAMES, places, replaced

import certify.kernel
from certify.kernel import limits
from certify.kernel.check import check, check_content
from certify.kernel.errors import InputError, Rejected, TooLarge
from certify.kernel.parser import parse
from certify.numbers import values

ACCENTED = (FIXTURES / "robust_momentum.json").read_text("utf-8").replace("x_t", "d\u00e9part")
ACCENTED = re.sub(r'\bf"', 'co\u00fbt"', ACCENTED)
SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return [*map(backwards, value)] if isinstance(value, list) else value


VARIANTS = {
    "mark in text": lambda text: "\ufeff" + text,
    "mark in bytes": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "reordered": lambda text: json.dumps(backwards(json.loads(text))),
    "reindented": lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "decomposed once": lambda text: text.replace("\u00e9", "e\\u0301", 1),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_that_was_passed_on_proves_the_same(variant):
    assert "'d\u00e9part'" in str(check(ACCENTED))
    assert str(check(VARIANTS[variant](ACCENTED))) == str(check(ACCENTED))


def test_a_parameter_may_have_a_decomposed_accent():
    assert "\u00e9" in str(checked(hostile.over("e\u0301", "e\u0301")))


def test_every_truncation_is_named():
    data = ACCENTED.strip().encode()
    for end in range(0, len(data), 7):
        with pytest.raises(InputError, match="cut short"):
            check(data[:end])


GOOD = json.dumps(about_number("1"))


def with_statement(**parts):
    return json.dumps(certificate(**{"upper": upper(0)} | parts))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD.replace('"version": 1', '"version": 3, "new": 1'), "version 3.*upgrade"),
        (GOOD.replace('"version": 1', '"version": 0'), "no such version"),
        (GOOD.replace('"version": 1', '"version": true'), "expected a whole number"),
        (GOOD.replace('"version": 1', '"version": ' + "1" * 5000), "not JSON"),
        (GOOD.replace('"bound": "1"', '"bound": "-1", "bound": "1"'), "repeats a key"),
        (GOOD.replace('"bound": "1"', '"bound": NaN'), "expected text"),
        (GOOD.replace('"bound": "1"', '"bound": 1.0'), "expected text"),
        (GOOD.replace('"bound": "1"', '"bound": "1_0"'), "not a number"),
        (GOOD.replace('"bound": "1"', '"bound": "1", "trust me": true'), "'trust me' is unknown"),
        (GOOD.replace('"bound": "1", ', ""), "'bound' is missing"),
        ("[]", "not a certificate"),
        ("\ud800", "not JSON"),
        (with_statement(free="x x"), "repeated"),
        (with_statement(free="\u00e9 e\u0301"), "repeated"),
        (with_statement(free="x", scalars="x"), "repeated"),
        (with_statement(free="x\x1b[2J"), "not printable"),
        (with_statement(free="x\u202e"), "not printable"),
        (with_statement(defined={"x": "x"}), "before it is declared"),
        (with_statement(functions=[member("Class", [])]), "unknown"),
        (with_statement(functions=[member("Transpose", [], of="f")]), "before it is declared"),
        (with_statement(free="x", functions=[member("ConvexFunction", ["x x"])]), "a list of 3"),
        (
            with_statement(functions=[member("ConvexFunction", [])], steps=[step("stationary", (1, "f", -1))]),
            "missing sample",
        ),
        (with_statement(steps=[step("jump")]), "unknown"),
        (with_statement(given=[{"semidefinite": []}]), "lower triangle"),
        (with_statement(constants=[["pi", "3"]]), "cannot name"),
        (with_statement(constants=[["t", "3"]], witness=witness("inf", {})), "cannot name"),
        (json.dumps(hostile.over("a", "a") | {"witness": witness("inf", {})}), "over a range"),
        (json.dumps(hostile.over("a", "a")).replace('"<"', '">"'), "relation"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        check(text)
    assert str(refusal.value).isprintable()


def test_a_number_that_may_not_exist_rejects_the_proof():
    with pytest.raises(Rejected, match="root"):
        checked(about_number("sqrt(1 - pi)"))


@pytest.mark.parametrize("name", hostile.QUICK)
def test_hostile_files_are_refused_at_once(name):
    with pytest.raises(TooLarge, match="limit|too deeply"):
        check(hostile.text_of(hostile.QUICK[name]))


@pytest.mark.parametrize(
    "name", ["root of a long integer", "hidden zero", "close roots of a cubic", "inverse in a large field"]
)
def test_files_that_once_ran_for_minutes_get_an_answer(name):
    try:
        assert check(hostile.text_of(hostile.COSTLY[name])).status == "bounded"
    except Rejected as error:
        assert "do not add up" in str(error)


def test_a_quotient_that_would_fill_the_memory_is_left_uncancelled():
    x = parse("(pi^4000 - 1)*(exp(1)^4000 - 1)/((pi - 1)*(exp(1) - 1))")
    assert (len(x.num), len(x.den)) == (4, 4)


def test_a_long_theorem_is_not_printed():
    theorem = checked(hostile.long_theorem(10_000))
    with pytest.raises(TooLarge):
        str(theorem)


def test_the_clock_stops_work_that_the_count_underrates(monkeypatch):
    with limits.budget(timed=True):
        limits.spend(10_000)
        monkeypatch.setattr(limits, "thread_time_ns", lambda: 10**30)
        with pytest.raises(TooLarge):
            limits.spend(10_000)


def test_no_clock_runs_in_a_budget_of_the_search(monkeypatch):
    monkeypatch.setattr(limits, "thread_time_ns", lambda: pytest.fail("the clock was read"))
    with limits.budget(20_000):
        limits.spend(20_000)
        with pytest.raises(TooLarge):
            limits.spend(1)


def test_a_witness_too_large_for_ball_arithmetic_is_checked_exactly():
    assert checked(hostile.long_witness(4000, 2)).lower == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in hostile.COSTLY if name.startswith("honest")])
def test_500_steps_are_within_the_limits(name):
    assert check(hostile.text_of(hostile.COSTLY[name])).lower > 0


def test_the_work_of_a_witness_leaves_room_for_500_steps():
    content = checked(huber_run(25)).content
    with limits.budget(limits.WORK // 20**2 // 2):
        assert check_content(content)


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["x_0", "f", "1", "inf"]),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.sampled_from(["x_0", "name", "weight", ""]), items),
    max_leaves=5,
)


@SEEDED
@given(st.sampled_from(NAMES), st.data())
def test_no_json_in_any_place_crashes_the_checker(name, data):
    document = fixture(name)
    found = list(places(document))
    path, value = data.draw(st.sampled_from(found))[0], data.draw(json_values | st.sampled_from([v for _, v in found]))
    try:
        assert all(map(str.isprintable, str(checked(replaced(document, path, value))).split("\n")))
    except (InputError, Rejected) as error:
        assert str(error).isprintable()


WORDS = "0 1 2 10 0.5 1e9 1e-9 . e - + * / ^ ** ( ) ( ) [ ] , sqrt( exp( log( cos( rootof( max( abs( pi inf None x"


@SEEDED
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map("".join) | st.text(max_size=8))
def test_no_text_crashes_the_parsers(text):
    try:
        expected = parse(text)
    except InputError:
        expected = None
    try:
        found = values.number(text, {})
        values.read(text, {})
    except InputError:
        found = None
    assert expected is None or values.spelt(found) == values.spelt(expected)


@pytest.mark.parametrize("path", sorted(Path(certify.kernel.__file__).parent.glob("*.py")), ids=lambda path: path.name)
def test_the_kernel_has_no_other_library_no_float_no_assert_and_no_eval(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            assert node.level == 1
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            modules = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            allowed = {"flint", *sys.stdlib_module_names} - {"pickle", "importlib", "marshal", "os", "subprocess"}
            assert {module.split(".")[0] for module in modules} <= allowed
        assert not isinstance(node, ast.Assert)
        assert not (isinstance(node, ast.Constant) and isinstance(node.value, (float, complex)))
        assert not (isinstance(node, ast.Name) and node.id in ("float", "eval", "exec", "compile", "__import__"))
