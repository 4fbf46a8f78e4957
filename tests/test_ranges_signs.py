"""The signs that the kernel derives on a range, and the search for their evidence."""

from itertools import product

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from certify.kernel.errors import CertifyError, Rejected
from certify.kernel.numbers import is_nonnegative, is_zero, sign
from certify.kernel.parser import parse
from certify.kernel.ranges import Facts, Range, enter
from certify.numbers.conditions import comparisons
from certify.search.ranges.domain import Domain

POINT = {"x": "1/2", "y": "1/4"}
SQUARE = ["0 <= x <= 1", "0 <= y <= 1"]


def names_on(conditions, sums=()):
    return enter(Range(POINT, (), [*comparisons(conditions), *sums]), Facts())


def known(text, names):
    x = parse(text, names)
    return {1: "positive", -1: "negative"}.get(sign(x)) or ("nonnegative" if is_nonnegative(x) else None)


@pytest.mark.parametrize(
    ("conditions", "sums", "text", "answer"),
    [
        (SQUARE, [], "x*(1 - y)", "nonnegative"),
        (["0 < x", "0 <= y"], [], "x*y", "nonnegative"),
        (["0 < x", "0 <= y"], [], "x + y", None),
        (["0 < x", "0 <= y"], [["x", "y"]], "-(x + y)^3", "negative"),
        (SQUARE, [["x", "y"]], "x + y", "nonnegative"),
        (["0 < x*y"], [], "x", None),
        (["0 <= x", "0 <= x*y"], [], "y", None),
        (["0 < x", "0 <= x*y"], [], "y", "nonnegative"),
        (["0 <= x^2*y"], [], "y", None),
        (["0 < x^2*y"], [], "y", "positive"),
        (SQUARE, [["2*x", "1 - x"]], "1 + x", "nonnegative"),
        (SQUARE, [["x", "1 - x"], ["2*x", "1 - x"]], "1 + x", "positive"),
        (SQUARE, [["x", "1 - x"], ["x*y", "1 - x"]], "1 - x + x*y", "nonnegative"),
        (SQUARE, [["x", "1 - x"], ["x", "1 - y"]], "1 + x - y", "nonnegative"),
        (["0 <= x"], [["1", "4*x^2"]], "sqrt(1 + 4*x^2) - 2*x", "positive"),
        (["0 <= x"], [["1", "4*x^2"]], "sqrt(1 + 4*x^2) - 1", "nonnegative"),
        (["0 <= x"], [["1", "4*x^2"]], "sqrt(1 + 4*x^2) - 3*x", None),
        (SQUARE, [], "x + sqrt(y)", "nonnegative"),
        (["0 < x"], [], "sqrt(4*x^2) - x", "positive"),
    ],
)
def test_sign_is_what_follows_and_no_more(conditions, sums, text, answer):
    assert known(text, names_on(conditions, sums)) == answer


def test_evidence_may_use_only_what_is_known():
    with pytest.raises(Rejected, match="evidence"):
        names_on(["0 <= x"], [["x", "y"]])


FACTORS = ["x", "y", "(1 - x)", "(1 - y)", "(x - y)", "(x + y)", "(1 - x*y)", "(1 + x)", "(1 - sqrt(x^2 + y^2))", "2"]
products = st.lists(st.sampled_from(FACTORS), min_size=1, max_size=3).map("*".join)
GRID = [{"x": fmpq(a, 2), "y": fmpq(b, 2)} for a, b in product(range(-2, 4), repeat=2)]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(products, st.booleans()), min_size=2, max_size=5),
    st.lists(st.lists(products, min_size=2, max_size=3), max_size=6),
)
def test_every_derived_sign_holds_at_every_grid_point_of_the_range(conditions, sums):
    facts = Facts()
    names = enter(Range(POINT, (), ()), facts)
    facts.add([parse("x^2", names), parse("y^2", names)])
    for text, strict in conditions:
        facts.learn(parse(text, names), strict)
    for terms in ([parse(text, names) for text in terms] for terms in sums):
        if all(map(is_nonnegative, terms)):
            facts.add(terms)
    inside = [at for at in GRID if all(sign(parse(text, at)) >= strict for text, strict in conditions)]
    for text in (*FACTORS, *map("+".join, sums)):
        if found := facts.sign(parse(text, names)):
            assert all(found[0] * sign(parse(text, at)) >= found[1] for at in inside), text


@pytest.mark.parametrize(
    ("conditions", "text", "answer"),
    [
        (SQUARE, "1 - x + x^2*y + x^3", "positive"),
        (SQUARE, "x + y - x*y", "nonnegative"),
        (["0 <= x <= 1", "y > 0"], "1/10 + (x - 1/2)^4", "positive"),
        (["x >= 0", "y > 0"], "x^4 - x + 1", "positive"),
        (["0 < y < x"], "x^3 - y^2*x + y^3", "positive"),
        (["0 < y <= 2/(1 + x)", "0 < x < 1"], "1 - x*y", "positive"),
        (["y > 0"], "x^2 - x*y + y^2", "positive"),
        (["x^2 + y^2 < 1"], "2 - x^2 - y^2", "positive"),
        (SQUARE, "(x - 1/3)^2 - 1e-20", None),
        (SQUARE, "x + y - 1e-20", None),
    ],
)
def test_search_finds_evidence_that_the_kernel_follows(conditions, text, answer):
    setting = Domain(None, ["x", "y"], comparisons(conditions), ())
    assert known(text, setting.names) == answer
    replayed = enter(Range(setting.span.point, (), setting.evidence.entries), Facts())
    assert known(text, replayed) == answer


def test_points_reach_into_a_sliver():
    setting = Domain(None, ["x", "y"], comparisons(SQUARE), ())
    doubtful = parse("(x - 1/3)^2 - 1e-20", setting.names)
    with pytest.raises(CertifyError):
        1 / doubtful
    assert {sign(point(doubtful)) for point in setting.doubtful_points()} == {1, -1}


def test_root_of_a_parameter_is_the_substituted_variable():
    names = enter(Range({"L": "1", "s": "1/2"}, [("mu", "L", "s")], comparisons(["L > 0"])), Facts())
    assert is_zero(parse("sqrt(mu/L) - s", names))
