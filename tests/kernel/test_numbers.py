"""Signs and zeros are proved or left open, and never wrong."""

from itertools import pairwise

import mpmath
import pytest
import sympy
from flint import ctx, fmpq, fmpz_poly
from hostile import close_roots, hidden_zero
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from certify.kernel import constants, limits
from certify.kernel.errors import InputError, Undecided
from certify.kernel.numbers import ball, is_nonnegative, is_zero, sign
from certify.kernel.parser import parse
from certify.kernel.printer import Printer
from certify.kernel.ranges import Eventually
from certify.kernel.reals import Real

SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)
NESTED = "sqrt(1 + sqrt(2 + sqrt(3 + sqrt(5 + sqrt(7 + sqrt(11 + sqrt(13)))))))"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", "1/10"),
        (".5e+1 + 5.", "10"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2**-3", "1/8"),
        ("1 - 2 - 3", "-4"),
        ("12/2/3*5", "10"),
        ("0^0 + 0^pi", "1"),
        ("(8/27)^(2/3)", "4/9"),
        ("sqrt(1009^2*1013^2*(10^40 + 121)^2)/1009/1013", "10000000000000000000000000000000000000121"),
        ("sqrt(10^3000)/10^1500", "1"),
        ("exp(0) + log(1)", "1"),
        ("cos(pi) + sin(pi/6) + cos(-7*pi/3) + cos(pi/2) + cos(pi/4)^2", "1/2"),
    ],
)
def test_rational_values(text, value):
    assert str(parse(text)) == value


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(2)*sqrt(3) - sqrt(6)",
        "sqrt(3 - 2*sqrt(2)) - sqrt(2) + 1",
        "sqrt((1 - sqrt(2))^2) + 1 - sqrt(2)",
        "1/(sqrt(6) + sqrt(2)*sqrt(3)) - 1/(2*sqrt(6))",
        "(sqrt(2) - 1)^(1/3)*(sqrt(2) - 1)^(2/3) - sqrt(2) + 1",
        "rootof(0, 1, 0, 0, -2)^3 - 2",
        f"(({NESTED}^2 - 1)^2 - 2)^2 - 3 - sqrt(5 + sqrt(7 + sqrt(11 + sqrt(13))))",
        f"{NESTED}/(1 + {NESTED}) + 1/(1 + {NESTED}) - 1",
        "(pi + exp(1))^2 - pi^2 - 2*pi*exp(1) - exp(1)^2",
        hidden_zero(3),
    ],
)
def test_zeros_are_proved_and_their_neighbours_are_not(text):
    assert [sign(parse(f"{text} + {gap}")) for gap in ("0", "1e-1000", "-1e-1000")] == [0, 1, -1]


@pytest.mark.parametrize("text", ["sqrt(2)*sqrt(3) + sqrt(6)", "sqrt(3 - 2*sqrt(2)) + sqrt(2) - 1"])
def test_the_conjugate_of_a_zero_is_not_zero(text):
    assert not is_zero(parse(f"({text})/10^1000"))
    assert not is_zero(parse(f"({text}) - 2*sqrt(6) + 10^-1000"))
    with pytest.raises(InputError, match="division by zero"):
        parse("1/(sqrt(2)*sqrt(3) - sqrt(6))")


def test_what_cannot_be_decided_is_said_so():
    hard = parse("log(6) - log(2) - log(3)")
    assert (sign(hard), is_zero(hard), is_nonnegative(hard)) == (None, False, False)
    for use in (lambda: 1 / hard, lambda: hard >= 0, lambda: hard == 0, lambda: constants.sqrt(hard)):
        with pytest.raises(Undecided):
            use()


def test_a_number_is_not_zero_because_its_norm_is():
    assert not is_zero(parse("(sqrt(2)*sqrt(3) + sqrt(6))*(log(6) - log(2) - log(3) + 10^-1000)"))


def test_a_root_that_balls_cannot_tell_from_zero_is_not_zero():
    assert not is_zero(parse("sqrt(sqrt(2)*sqrt(3) - sqrt(6) + 3*10^-1000)"))


def test_the_test_for_zero_gives_up_before_it_grows():
    hard = parse(hidden_zero(12))
    with limits.budget(5_000_000):
        assert not is_zero(hard)


@pytest.mark.parametrize(
    "text", ["sqrt(-1)", "(-8)^(1/3)", "sqrt(1 - sqrt(2))", "log(0)", "log(3 - pi)", "(-1)^pi", "0*sqrt(-1)"]
)
def test_radicands_are_checked_as_written(text):
    with pytest.raises(Undecided):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 +",
        "(1",
        "1)",
        "1 2",
        "1_0",
        "True",
        "nan",
        "inf",
        "0x10",
        "\u0661",
        "x",
        "sqrt 2",
        "sqrt(1, 2)",
        "1/0",
        "0^-1",
    ]
    + [
        "__import__('os')",
        "rootof(0, 1, -2)",
        "rootof(0, 1, 0, 0, -8)",
        "rootof(1, 1, 0, 0, -2)",
        "rootof(-1, 1, 0, 0, -2)",
    ]
    + ["rootof(0)", "rootof(0, 1/2, 0, 0, 1)", "rootof(0, 1, 0, 0, pi)", "rootof(0, 1, 0, -4, 0, 4)"],
)
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


def test_more_digits_than_pythons_int_accepts():
    assert parse("1" + "0" * 5000) == parse("1" + "0" * 12_000 + "/10^7000") == fmpq(10) ** 5000


def test_arithmetic_and_comparisons():
    r = parse("sqrt(2)")
    assert 1 < r < fmpq(3, 2) and r > 1 and r <= r and r >= r and r == 2 / r and r and abs(1 - r) == r - 1
    assert r**-2 == fmpq(1, 2) and r != "sqrt(2)"
    for wrong in (lambda: r + 0.5, lambda: r / 0.5):
        with pytest.raises(TypeError):
            wrong()


def test_roots_of_expressions_in_a_parameter():
    t = Eventually().t
    assert is_zero(constants.sqrt((1 - t) ** 2 / 4) - (t - 1) / 2)
    assert is_zero(constants.root((1 - t) ** 4 * t**3, 3) ** 3 - (t - 1) ** 4 * t**3)
    assert not is_zero(constants.sqrt(t) - t)
    with pytest.raises(Undecided, match="no single value"):
        ball(t)


def test_a_large_reduction_goes_one_round_at_a_time():
    t = Eventually().t
    inside = sum((t**k for k in range(1, 300)), fmpq(2))
    r = constants.sqrt(inside)
    assert is_zero((inside * (r + 1)) ** 2 - inside**2 * (inside + 2 * r + 1))


@SEEDED
@given(st.lists(st.integers(-9, 9), min_size=4, max_size=8))
def test_rootof_counts_real_roots_from_the_lowest(coefficients):
    poly = fmpz_poly(coefficients[::-1])
    assume(poly.degree() >= 3 and [k for _, k in poly.factor()[1]] == [1])
    with ctx.workprec(300):
        roots = sorted(z.real for z, _ in poly.complex_roots() if z.imag.is_zero())
        for rank, root in enumerate(roots):
            ours = ball(constants.root_of(rank, [*map(fmpq, coefficients)]))
            assert ours.overlaps(root) and ours.rel_accuracy_bits() > 290
    with pytest.raises(InputError, match="rank"):
        constants.root_of(len(roots), [*map(fmpq, coefficients)])


def test_close_roots_are_told_apart():
    first, second = (close_roots(3, 700).replace("(1", f"({rank}") for rank in (0, 1))
    assert sign(parse(f"{second} - {first}")) == 1


expressions = st.recursive(
    st.sampled_from(["1", "2", "3", "5", "6", "(1/2)", "(-1)", "pi", "sqrt(2)", "sqrt(3)", "sqrt(6)", "2^(1/3)"]),
    lambda parts: (
        st.tuples(parts, st.sampled_from("+-*/"), parts).map(lambda p: f"(({p[0]}) {p[1]} ({p[2]}))")
        | st.tuples(
            st.sampled_from(["sqrt({})", "sqrt(({})^2)", "({})^3", "({})^(1/3)", "log({})", "sin({})"]), parts
        ).map(lambda p: p[0].format(p[1]))
    ),
    max_leaves=10,
)


@SEEDED
@given(expressions, st.booleans())
def test_values_agree_with_mpmath_and_survive_printing(text, flat):
    try:
        x = parse(text)
    except InputError:
        assume(False)
    with mpmath.workdps(150), ctx.workprec(500):
        expected = sympy.lambdify([], sympy.sympify(text.replace("^", "**")) + sympy.Float(0, 150), "mpmath")()
        assert abs(mpmath.mpf(ball(x).mid().str(140, radius=False)) - expected) < 1e-20 * (1 + abs(expected))
        assert sign(x) == (mpmath.sign(mpmath.re(expected)) if abs(expected) > 1e-20 else sign(x) and "zero")
    printer, names = Printer(flat=flat), {}
    printed = printer(x)
    for name, definition in printer.constants:
        names[name] = parse(definition, names)
    with ctx.workprec(500):
        assert ball(parse(printed, names)).overlaps(ball(x))
    assert isinstance(x, Real) or printed == str(x)


def nested_roots(n):
    """The optimized gradient method's sequence, in which b^2 - b = a^2 for each term b after a."""
    terms = [fmpq(1)]
    for _ in range(n):
        terms.append((1 + constants.sqrt(4 * terms[-1] ** 2 + 1)) / 2)
    return terms


def test_roots_nest_more_deeply_than_a_number_may_hold_atoms():
    terms = nested_roots(limits.ATOMS + 50)
    assert is_zero(sum(terms) - terms[-1] ** 2)


def test_many_rationals_in_disguise_add_up():
    assert is_zero(sum((b * b - b) / (a * a) for a, b in pairwise(nested_roots(20))) - 20)
