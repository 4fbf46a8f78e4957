"""A counterexample as a table and as a picture."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from flint import fmpq
from test_export import HOSTILE, certificate, changed

from certify import export
from certify.export import files
from certify.export.interpolant import interpolant
from certify.export.plot import figure
from certify.kernel import functions
from certify.kernel.errors import InputError
from certify.kernel.witness import Witness
from certify.numbers.convert import exact


def test_the_table_of_a_false_claim_can_be_checked_by_hand(command):
    ended = command("prove gradient-descent L=1 gamma=1.9 n=2 --claim 1/(4*n*gamma+2)")
    assert ended.code == 1 and "Counterexample in one dimension" in ended.out
    rows = {name: [*map(exact, rest)] for name, *rest in map(str.split, re.findall(r"^  x_.*", ended.out, re.M))}
    best, start, first, last = (rows[name] for name in ("x_star", "x_0", "x_1", "x_2"))
    assert best[1] == 0 and abs(start[0] - best[0]) <= 1 and last[2] - best[2] > fmpq(5, 86)
    assert [first[0], last[0]] == [x - fmpq(19, 10) * g for x, g, _ in (start, first)]
    assert all(f >= h + s * (x - y) + (g - s) ** 2 / 2 for (x, g, f), (y, s, h) in permutations(rows.values(), 2))


def test_a_counterexample_is_shown_in_place_of_the_witness():
    content = certificate("refuted").theorem.content
    worst = content.witness
    half = Witness(worst.bound / 4, [w / 4 for w in worst.weights], worst.vectors, [f / 4 for f in worst.scalars])
    smaller = changed("refuted", counterexample=half)
    assert f"= {half.bound}, which is above the claim 5/86." in export.counterexample_table(smaller.theorem)
    assert "The counterexample lies in" in smaller.to_latex()


def test_values_that_no_member_has_are_not_shown():
    exported = certificate("restricted secant")
    table, text = export.counterexample_table(exported.theorem), exported.to_latex()
    assert exported.theorem.status == "tight" and table.splitlines()[1].split() == ["f", "point", "gradient"]
    assert (
        r"\text{point}" in text and r"$f(\cdot)$" not in text and "apart from the certificate's values of $f$" in text
    )


def test_a_rounded_number_is_marked():
    content = certificate("descent").theorem.content
    shift = fmpq(1, 3**400)
    witness = replace(content.witness, scalars=[f + shift for f in content.witness.scalars])
    shifted = changed("descent", witness=witness)
    table, text = export.counterexample_table(shifted.theorem), shifted.to_latex().partition("instance lies in")[2]
    assert len(re.findall(r"\d\.\d", text)) == len(re.findall(r"\\approx -?\d+\.\d", text)) > 0
    assert "These numbers are rounded" in text
    assert len(re.findall(r"\d\.\d", table)) == len(re.findall(r"~-?\d+\.\d", table)) == 5
    assert table.endswith("A number after ~ is rounded. The certificate holds all the exact values.")


@pytest.mark.parametrize(
    ("case", "opening"), [("relaxed", "Solution of the relaxation"), ("unbounded", "for every large enough t")]
)
def test_the_table_says_what_it_shows(case, opening):
    assert opening in export.counterexample_table(certificate(case).theorem).splitlines()[0]


def test_without_an_instance_there_is_no_table_and_no_plot(tmp_path):
    theorem = changed("descent", witness=None).theorem
    with pytest.raises(InputError, match="holds no instance"):
        export.counterexample_table(theorem)
    with pytest.raises(InputError, match="holds no instance"):
        export.plot_instance(theorem, tmp_path / "a.png")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "case", ["refuted", "momentum", "unbounded", "range", "hostile", "resolvent", "look-alikes", "restricted secant"]
)
def test_each_kind_of_instance_is_drawn(case, tmp_path):
    export.plot_instance(certificate(case).theorem, tmp_path / "a.png")
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"\x89PNG"]


def test_a_hostile_name_is_drawn_as_text():
    labels = figure(certificate("hostile").theorem).axes[-1].texts
    assert [label.get_parse_math() for label in labels if HOSTILE[1] in label.get_text()] == [False]


def test_the_drawn_function_goes_through_the_drawn_samples():
    lines = {line.get_label(): line.get_xydata() for line in figure(certificate("refuted").theorem).axes[0].lines}
    x, f = lines["samples"].T
    assert len(x) == 4 and np.interp(x, *lines["a member of the class"].T) == pytest.approx(f, abs=1e-12)


def test_a_plot_without_matplotlib_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pep-certify\[plot\]"):
        export.plot_instance(certificate("descent").theorem, tmp_path / "a.png")


def softplus(x):
    return np.log1p(np.exp(4 * x)) / 4, 1 / (1 + np.exp(-4 * x))


@pytest.mark.parametrize(
    ("kind", "low", "high", "function"),
    [
        (functions.SmoothConvexFunction(fmpq(1)), 0, 1, softplus),
        (functions.SmoothFunction(fmpq(1)), -1, 1, lambda x: (np.sin(x), np.cos(x))),
        (
            functions.SmoothStronglyConvexFunction(fmpq(1), fmpq(3)),
            1,
            3,
            lambda x: (x**2 + np.sin(x), 2 * x + np.cos(x)),
        ),
        (functions.SmoothStronglyConvexFunction(fmpq(2), fmpq(2)), 2, 2, lambda x: (x**2, 2 * x)),
        (functions.SmoothStronglyConvexQuadraticFunction(fmpq(1), fmpq(3)), 2, 2, lambda x: (x**2, 2 * x)),
        (functions.StronglyConvexFunction(fmpq(2)), 2, np.inf, lambda x: (x**2 + abs(x), 2 * x + np.sign(x))),
        (functions.ConvexSupportFunction(), 0, np.inf, lambda x: (abs(x), np.sign(x))),
        (functions.ConvexQGFunction(fmpq(3)), 0, np.inf, lambda x: (x**2, 2 * x)),
    ],
)
def test_an_interpolant_has_the_values_the_slopes_and_the_curvature_of_its_class(kind, low, high, function):
    x = np.array([1.5, -2.0, 0.0, 0.7, -0.45])
    f, g = function(x)
    grid, values = interpolant(kind, x, g, f, 0.511)
    at, slopes = np.searchsorted(grid, x), np.diff(values) / np.diff(grid)
    assert values[at] == pytest.approx(f, abs=1e-12)
    around = np.sort([slopes[at - 1], slopes[at]], axis=0)
    assert np.all(around[0] - 1e-2 <= g) and np.all(g <= around[1] + 1e-2)
    curvature = 2 * np.diff(slopes) / (grid[2:] - grid[:-2])
    assert low - 1e-6 <= curvature.min() and curvature.max() <= high + 1e-6
