"""The printed theorem says what was checked, whatever the names are."""

import json
from itertools import product

import pytest
from forge import certificate, checked, fixture, form, member, square, step, upper, witness
from test_forgeries import shrinking

from certify.kernel.classes import CLASSES, Kind
from certify.kernel.outline import wording

POSITIVE = {"roots": [], "facts": []}


def lines(document):
    return [line.strip() for line in str(checked(document)).splitlines()]


def test_every_definition_sample_and_hypothesis_is_listed():
    assert lines(fixture("gradient_descent")) == [
        "In any dimension, take vectors x_*, x_0, g_0, g_1 and reals f_*, f_0, f_1",
        "such that",
        "f is 1-smooth and convex",
        "g_* = 0",
        "x_1 = x_0 - g_0",
        "g_* is a (sub)gradient of f at x_*, and f_* = f(x_*)",
        "g_0 is a (sub)gradient of f at x_0, and f_0 = f(x_0)",
        "g_1 is a (sub)gradient of f at x_1, and f_1 = f(x_1)",
        "x_* is a minimiser of f: g_* = 0",
        "|x_0 - x_*|^2 <= 1",
        "Then f_1 - f_* <= 1/6.",
        "There is an instance with f_1 - f_* >= 1/6 in some dimension, so this bound is tight.",
        "The claim that the worst case is at most 1/6: tight.",
    ]


def about_scalar(name, **more):
    document = certificate(given=[form(constant=3, **{name: -1})], metric=form(**{name: 1}), **more)
    document["statement"]["scalars"] = [name]
    return document | {"upper": upper(3, ("hypothesis 0", [], 1))}


@pytest.mark.parametrize(
    "name", ["pi", "inf", "sqrt(10)", "4", "a - b", "2*", "*", "a_{1} + b_{2}", "\u0445", "\u03c0\u00b2", "\u03c0"]
)
def test_a_name_cannot_pass_for_a_formula_or_a_constant(name):
    assert f"Then {name!a} <= 3." in lines(about_scalar(name))


MISLEADING = {
    "invisible": "\u1160",
    "invisible after a letter": "c\u3164",
    "variation selector": "c\ufe0f",
    "combining": "c\u0338",
    "right to left": "\u05d0",
    "Cyrillic": "\u0441",
    "Greek omicron": "\u03bf",
    "Greek nu": "\u03bd",
    "micro sign": "\u00b5",
    "full width": "\uff43",
    "mathematical italic": "\U0001d450",
}


def renamed(document, old, new):
    return json.loads(json.dumps(document).replace(json.dumps(old)[1:-1], json.dumps(new)[1:-1]))


@pytest.mark.parametrize("name", MISLEADING.values(), ids=MISLEADING)
def test_a_misleading_name_is_escaped_wherever_it_appears(name):
    shown, document = ascii(name)[1:-1], about_scalar(name)
    assert f"Then '{shown}' <= 3." in lines(document)
    if name not in ("c\ufe0f", "c\u0338"):  # these are no words, so they cannot name a parameter
        text = lines(renamed(fixture("misleading/invisible_parameter"), "\u1160", name))
        assert text[0] == f"For all c, {shown} with 0 < c, {shown}-c <= 0:"
        assert text[-1] == f"Then {shown} |g|^2 <= c."
        # As a root, at a point and in a named constant, beside a scalar of the same name.
        span = {"point": {name: "1"}, "roots": [[name + "2", "1", name]], "facts": []}
        long = f"exp({name}/{'7' * 70})"
        for more in ({}, {"only_at_point": True}):
            text = "\n".join(lines(document | {"range": span | more, "claim": long}))
            assert text.isascii() and f"{shown}2 = (1)*{shown}^2, {shown} > 0" in text and f"Then '{shown}' <=" in text


def test_a_condition_stays_on_its_line():
    facts = [{"given": ["\n0\u2028", "<", "\tL\x1c\r\n-\u00a01\x85"]}]
    document = about_scalar("v", range={"point": {"L": "\n2"}, "roots": [], "facts": facts})
    assert lines(document)[:2] == ["For all L with 0 < L - 1:", "In any dimension, take no free vector and reals v"]
    document["range"]["only_at_point"] = True
    assert lines(document)[0] == "At L = 2, where 0 < L - 1:"


def test_a_name_that_spells_an_escape_is_not_the_escaped_name():
    assert lines(about_scalar("\\u0445"))[-1] != lines(about_scalar("\u0445"))[-1]


@pytest.mark.parametrize("real", [True, False])
def test_an_unbounded_relaxation_is_not_called_an_unbounded_problem(real):
    functions = [member("ConvexFunction" if real else "UserDefined", ["x g v"])]
    theorem = checked(
        certificate("x g", None, "v", functions, metric=form(v=1), witness=witness("inf", {"x": 0, "g": 0}, v="t"))
    )
    assert (theorem.status, theorem.relaxation_is_unbounded) == (("unbounded", False) if real else ("unknown", True))
    assert ("no finite bound holds" in str(theorem), "only the relaxation" in str(theorem)) == (real, not real)


@pytest.mark.parametrize("name", ["f_0", "f_*", "f_{t+1}", "\u03b5_1"])
def test_usual_names_are_plain(name):
    assert f"Then {name} <= 3." in lines(about_scalar(name))


def test_a_name_cannot_pass_for_a_parameter_or_a_named_constant():
    assert "Then 'L' <= 3." in lines(about_scalar("L", range={"point": {"L": "1"}} | POSITIVE))
    document = about_scalar("c1") | {"claim": "rootof(0, 1, 0, 0, -2)"}
    assert "c1_ = rootof(0, 1, 0, 0, -2)" in lines(document)


def test_a_parameter_cannot_pass_for_the_potential_or_the_count_of_steps():
    document = shrinking() | {"range": {"point": {"V": "1", "k": "1"}} | POSITIVE}
    assert "so VV_kk <= (9/16)^kk VV_0 along every run." in lines(document)


@pytest.mark.parametrize(
    ("kind", "parameters", "text"),
    [
        ("ConvexIndicatorFunction", {"D": "inf", "R": "inf", "center": None}, "the indicator of a closed convex set"),
        (
            "ConvexIndicatorFunction",
            {"D": "inf", "R": 2, "center": "x"},
            "the indicator of a closed convex set, within distance 2 of x",
        ),
        ("ConvexSupportFunction", {"M": "inf"}, "the support function of a closed convex set"),
        ("SmoothStronglyConvexFunction", {"mu": -1, "L": "inf"}, "closed, proper and (-1)-strongly convex"),
        ("SmoothConvexLipschitzFunction", {"L": "inf", "M": "inf"}, "closed, proper and convex"),
        ("SmoothFunction", {"L": "inf"}, "differentiable"),
        ("LipschitzOperator", {"L": "inf"}, "any set-valued operator"),
        ("NonexpansiveOperator", {"v": None}, "a nonexpansive operator"),
        (
            "SymmetricLinearOperator",
            {"mu": 1, "L": "inf"},
            "a symmetric linear operator with its eigenvalues at or above 1",
        ),
    ],
)
def test_absent_parameters_read_naturally(kind, parameters, text):
    assert f"f is {text}" in lines(certificate("x", functions=[member(kind, [], **parameters)], upper=upper(0)))


@pytest.mark.parametrize("kind", CLASSES.values())
def test_a_wording_names_exactly_the_parameters_that_are_given(kind):
    optional = (Kind.LIMIT, Kind.OPTION, Kind.VECTOR)
    names = [parameter.name for parameter in kind.parameters()]
    for values in product(*([1, None] if parameter.kind in optional else [1] for parameter in kind.parameters())):
        given = {name for name, value in zip(names, values) if value}
        if ("R" in given) != ("center" in given):
            continue
        made = object.__new__(kind)
        vars(made).update(zip(names, values))
        # alpha picks further rules that every member satisfies, so it is no part of the class.
        assert {name for name in names if f"{{{name}}}" in wording(made)} == given - {"alpha"}


@pytest.mark.parametrize(
    ("kind", "parameters", "weight", "role"),
    [
        ("ConvexFunction", {}, 1, "a minimiser of f"),
        ("ConvexFunction", {}, -1, "a stationary point of -f"),
        ("SmoothFunction", {"L": 1}, 1, "a stationary point of f"),
        ("MonotoneOperator", {}, 1, "a zero of f"),
    ],
)
def test_a_stationary_point_is_a_minimiser_only_where_the_class_implies_it(kind, parameters, weight, role):
    functions = [member(kind, ["x g" if "Operator" in kind else "x g v"], **parameters)]
    document = certificate("x", {"g": {}}, "v", functions, [step("stationary", (weight, "f", 0))], upper=upper(0))
    assert any(line.startswith(f"x is {role}: ") for line in lines(document))


def test_blocks_and_ranges_are_spelt_out():
    functions = [
        member("BlockPartition", ["x x"], "P", d=1),
        member("BlockSmoothConvexFunctionCheap", [], partition="P", L=["L"]),
    ]
    span = {
        "point": {"r": "1"},
        "roots": [["L", "2", "r"]],
        "facts": [{"given": ["L", "<=", "3"]}, {"sum": ["L", "1"]}],
    }
    document = certificate(
        "x", functions=functions, metric=form(square("x", "-L")), range=span, upper=upper(0, squares=[("L", "x")])
    )
    text = lines(document)
    assert text[0] == "For all r with L = (2)*r^2, r > 0, L <= 3:"
    assert {"P takes x to x", "f is convex, and smooth along the blocks of P with constants [2*r^2]"} <= set(text)
    document["range"]["only_at_point"] = True
    assert lines(document)[0].startswith("At r = 1, where")
    assert checked(document | {"claim": "0"}).verdict == "undecided"


def test_a_plain_statement_names_successive_potentials_and_wraps_its_lines():
    text = str(checked(fixture("robust_momentum")))
    assert "Then V_{k+1} <= " in text and "V'" not in text
    assert max(map(len, text.splitlines())) <= 140
