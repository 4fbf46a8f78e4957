"""Certificates that would prove something false if one of the kernel's conditions were missing."""

import dataclasses
import json
from fractions import Fraction as F

import members
import pytest
from forge import (
    about_number,
    certificate,
    checked,
    fixture,
    form,
    huber_run,
    inner,
    member,
    proof,
    square,
    step,
    upper,
    witness,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from certify.kernel.check import Theorem
from certify.kernel.errors import Rejected
from certify.kernel.ranges import Facts
from certify.kernel.reader import read
from certify.proof.writer import write
from certify.search.outcome import Options
from certify.search.point import search

AT_MOST_ONE = form(square("x", -1), constant=1)


def rejected(document, why):
    with pytest.raises(Rejected, match=why):
        checked(document)


def about_x(metric=None, given=(AT_MOST_ONE,), **evidence):
    return certificate("x y", given=given, metric=metric or form(square("x")), **evidence)


def test_a_theorem_comes_only_from_check():
    theorem = checked(about_number("1"))
    for forge in (lambda: Theorem(theorem.content, True), lambda: dataclasses.replace(theorem, realisable=True)):
        with pytest.raises((Rejected, ValueError)):
            forge()
    assert repr(theorem) == "<Theorem: bounded>"


def test_an_empty_proof_proves_nothing():
    rejected(about_x(), "neither a proof nor a witness")
    rejected(about_x(upper=upper(1)), "inner products do not cancel")
    rejected(about_x(upper=upper(1, null={})), "not positive definite")
    rejected(about_x(upper=upper("-inf")), "constants do not add up")
    document = about_x(upper=upper(0, weights=[]))
    document["statement"]["metrics"] = []
    rejected(document, "no metric")


def test_a_hole_anywhere_rejects_the_whole_file():
    good = upper(1, ("hypothesis 0", [], 1))
    assert checked(about_x(upper=good)).upper == 1
    rejected(about_x(upper=good, lemmas=[{"vanishing": {"y": {}}, "proof": proof()}]), "inner products")
    rejected(about_x(upper=good, witness=witness(2, {"x": 1, "y": 0})), "does not reach")
    rejected(about_x(upper=good, floor=proof()), "no floor")


@pytest.mark.parametrize("broken", range(3))
def test_every_constraint_of_a_witness_is_checked(broken):
    given = [form(square("x", -1), constant=1 - F(k == broken, 10**200)) for k in range(3)]
    rejected(about_x(given=given, witness=witness(1, {"x": 1, "y": 0})), f"hypothesis {broken}")


@pytest.mark.parametrize("k", range(4))
def test_every_pair_of_samples_is_checked(k):
    document = huber_run(3)
    assert checked(document).lower == checked(about_number("1/14")).upper
    document["witness"]["scalars"][f"f{k}"] += " + 1e-200"
    rejected(document, "breaks 'interpolation of f' at samples")


def test_a_witness_has_no_axis_of_negative_length():
    rejected(about_x(form(square("x", -1)), witness=witness(1, {"x": 1, "y": 0}, ["-1"])), "axis")
    rejected(about_x(witness=witness(0, {"x": 1})), "each free vector")
    rejected(about_x(witness=witness(0, {"x": [1, 0], "y": [0]})), "coordinates are missing")


def test_a_lemma_cannot_use_itself_or_a_later_one():
    nothing = {"vanishing": {"y": {}}, "proof": proof()}
    rejected(about_x(form(square("y")), upper=upper(0), lemmas=[nothing, nothing]), "inner products")
    given = [form(square({"x": 1, "y": -1}, -1))]
    circular = {"vanishing": {"x": {"y": "1"}, "y": {"x": "1"}}, "proof": proof(("hypothesis 0", [], 2))}
    rejected(about_x(given=given, upper=upper(0), lemmas=[circular]), "echelon")


def test_a_lemma_does_not_change_the_witnesses_problem():
    lemma = {"vanishing": {"x": {}}, "proof": proof(("hypothesis 0", [], 1))}
    given = [form(square("x", -1))]
    assert checked(about_x(given=given, lemmas=[lemma], upper=upper(0))).upper == 0
    rejected(about_x(given=given, lemmas=[lemma], witness=witness(0, {"x": 1, "y": 0})), "hypothesis 0")


def test_a_negative_index_does_not_wrap():
    document = fixture("gradient_descent")
    document["upper"]["proof"]["multipliers"][2]["at"] = [0, -1]
    rejected(document, "missing sample")


def test_pivots_that_are_positive_after_a_swap_prove_nothing():
    """[[0, 1], [1, 0]] has the pivots 1 and 1 once its rows are swapped."""
    rejected(about_x(form(inner("x", "y", -2)), upper=upper(0, null={})), "not positive definite")
    matrix = {"semidefinite": [[form(constant=1)], [form(inner("x", "y", -1)), form(constant=1)]]}
    forged = upper(0, ("hypothesis 0", [], [["0", "1"], ["1", "0"]]))
    rejected(about_x(form(inner("x", "y", 2)), [matrix], upper=forged), "not known to be nonnegative")


def test_a_negative_multiplier_does_not_turn_a_hypothesis_round():
    forged = upper(-1, ("hypothesis 0", [], -1))
    rejected(about_x(form(square("x", -1)), upper=forged), "not known to be nonnegative")


@pytest.mark.parametrize(
    ("weight", "why"), [([["1", "0"], ["-10", "1"]], "not symmetric"), ([["2", "-5"], ["-5"]], "not square")]
)
def test_a_multiplier_hides_nothing_outside_a_symmetric_matrix(weight, why):
    """Either would turn |<x, y>| <= 1 into 10 <x, y> <= 2."""
    matrix = {"semidefinite": [[form(constant=1)], [form(inner("x", "y")), form(constant=1)]]}
    rejected(about_x(form(inner("x", "y", 10)), [matrix], upper=upper(2, ("hypothesis 0", [], weight))), why)


def test_a_semidefinite_rest_is_not_taken_for_a_definite_one():
    rejected(about_x(form(square({"x": "1/3", "y": "sqrt(2)"}, -1)), upper=upper(0, null={})), "not positive definite")


def test_directions_must_be_independent():
    metric = form(square({"x": 1, "y": -1}))
    rejected(about_x(metric, upper=upper(0, null={"x": {"y": "1"}, "y": {"x": "1"}})), "echelon")


def test_auxiliary_variables_cannot_cancel_between_constraints():
    document = fixture("auxiliary")
    weight = [["1" if i == j == 3 else "0" for j in range(4)] for i in range(4)]
    document["upper"]["proof"]["multipliers"].append({"rule": "strengthened of f", "at": [1, 2], "weight": weight})
    rejected(document, "auxiliary variables do not cancel")


def test_the_metrics_weights_are_an_average():
    for weights in (["0"], ["1", "0"]):
        rejected(about_x(upper=upper(0, weights=weights)), "no average")


def test_a_counterexample_is_real_and_above_the_claim():
    example = witness(1, {"x": 1, "y": 0})
    theorem = checked(about_x(claim="1/2", counterexample=example))
    assert (theorem.status, theorem.lower, theorem.verdict) == ("unknown", None, "false")
    assert "There is an instance with |x|^2 >= 1 in some dimension." in str(theorem)
    rejected(about_x(claim="1", counterexample=example), "not above the claim")
    rejected(about_x(counterexample=example), "not above the claim")
    functions = [member("UserDefined", [])]
    rejected(about_x(claim="1/2", counterexample=example, functions=functions), "not real")


@pytest.mark.parametrize(
    ("claim", "high", "low", "verdict"),
    [
        ("1", 1, 1, "tight"),
        ("1", 1, "1/2", "holds"),
        ("1 + 1e-30", 1, 1, "loose"),
        ("1 - 1e-30", 1, 1, "false"),
        ("1", 2, 1, "undecided"),
        ("1", None, 1, "undecided"),
    ],
)
def test_verdicts(claim, high, low, verdict):
    proved = {"upper": upper(high, ("hypothesis 0", [], 1))} if high else {}
    theorem = checked(about_x(claim=claim, witness=witness(low, {"x": 1, "y": 0}), **proved))
    assert theorem.verdict == verdict
    assert "the worst case is at most " in str(theorem).splitlines()[-1]


def test_a_growing_witness_must_grow_and_stay_feasible():
    growing = witness("inf", {"x": 0, "y": "t - 100"})
    theorem = checked(about_x(form(square("y")), witness=growing, claim="1e9"))
    assert (theorem.status, theorem.lower, theorem.verdict) == ("unbounded", None, "false")
    assert "|y|^2 as large as one likes" in str(theorem)
    rejected(about_x(form(square("y")), witness=witness("inf", {"x": 0, "y": "1 - 1/t"})), "does not reach")
    rejected(about_x(witness=witness("inf", {"x": "t/10^100", "y": 0})), "hypothesis 0")
    rejected(about_x(form(square("y")), witness=witness("inf", {"x": 0, "y": "t + sqrt(9 - t)"})), "root")
    rejected(about_x(form(square("y")), witness=witness("inf", {"x": 0, "y": "exp(-t)"})), "does not reach")
    rejected(about_x(form(square("y")), claim="0", counterexample=growing), "counterexample")
    unreal = checked(about_x(form(square("y")), witness=growing, functions=[member("UserDefined", [])], claim="0"))
    assert (unreal.status, unreal.verdict) == ("unknown", "undecided")


def test_a_step_holds_at_one_point_by_the_definitions():
    def document(*cited, functions=None):
        functions = functions or [member("ConvexFunction", ["x g a", "y h b"])]
        return certificate("x y g", {"h": {"g": -1}}, "a b", functions, [step("stationary", *cited)], upper=upper(0))

    rejected(document((1, "f", 0)), "optimality condition")
    rejected(document((1, "f", 0), (1, "f", 1)), "one point")
    rejected(document(), "one point")
    rejected(document((1, "f", 0), functions=[member("BlockPartition", ["g g g"], d=2)]), "sum of its blocks")
    partition = [member("BlockPartition", ["x x g h"], d=3)]
    rejected(document((1, "f", 0), functions=partition), "needs functions or operators")


def test_classes_need_the_samples_that_they_speak_of():
    def document(*functions):
        return certificate("x g", None, "v", functions, upper=upper(0))

    rejected(document(member("ConvexQGFunction", ["x g v"], L=1)), "no sample with gradient zero")
    blocks = member("BlockSmoothConvexFunctionCheap", ["x g v"], L=["1"], partition="P")
    rejected(document(member("BlockPartition", [], "P", d=1), blocks), "not split")
    rejected(document(member("LipschitzOperator", [], "A", L=1), member("Transpose", [], of="A")), "LinearOperator")
    twins = [member("Transpose", [], name, of="A") for name in "BC"]
    rejected(document(member("LinearOperator", [], "A", L=1), *twins), "of its own")


def recurrence(free, defined, samples, image, potential, rate, *multipliers, steps=(), scalars=None, **kind):
    functions = [member(**{"kind": "MonotoneOperator", "samples": samples} | kind)]
    document = certificate(free, defined, " ".join(scalars or ()), functions, steps, upper=upper(rate, *multipliers))
    del document["statement"]["hypotheses"], document["statement"]["metrics"]
    document["statement"]["recurrence"] = {"vectors": image, "scalars": {}, "potential": potential}
    return document


def shrinking(rate="9/16", *multipliers, free="x", defined=None, samples=(), image=None, **more):
    defined = {"y": {"x": "3/4"}} | (defined or {})
    return recurrence(free, defined, samples, image or {"x": "y"}, form(square("x")), rate, *multipliers, **more)


def test_a_rate_is_printed_with_its_brackets():
    assert "so V_k <= (9/16)^k V_0 along every run." in str(checked(shrinking()))


def test_a_rate_rests_on_no_hypothesis_about_the_state():
    rejected(shrinking(0, ("hypothesis 0", [], "9/16")), "without the hypothesis")
    rejected(shrinking(samples=["x x"]), "lacks a sample")
    rejected(shrinking(samples=["x zero"], defined={"zero": {}}), "hypothesis on the state")
    rejected(shrinking(free="x g", samples=["x g", "y g"]), "hypothesis on the state")
    rejected(shrinking(free="x g", samples=["g g"]), "hypothesis on the state")
    rejected(shrinking(free="x g h", samples=["h g", "g h"]), "hypothesis on the state")
    rejected(shrinking(free="x g"), "neither from the state nor from an oracle")
    rejected(
        shrinking(free="x g", samples=["x g"], steps=[step("line search", (1, "f", 0), start={}, directions=[])]),
        "line",
    )
    rejected(shrinking(kind="NonexpansiveOperator", v="x"), "not fixed")
    rejected(shrinking(image={"x": "y", "y": "y"}), "breaks a definition")
    rejected(shrinking(image={"y": "y"}), "looks outside")
    rejected(shrinking(free="x g", defined={"z": "g"}, image={"x": "y", "z": "z"}), "defined outside")


def test_a_negative_rate_is_no_rate():
    rejected(recurrence("x", {"y": {}}, [], {"x": "y"}, form(square("x", -1)), -1), "nonnegative")


@st.composite
def runs(draw):
    """Gradient descent on a real function, as a statement, with the value that the run attains."""
    L, x = draw(members.scales), members.np.array([F(1), F(0)])
    f = draw(
        st.just(members.huber(0, L, draw(members.shares)))
        | members.shares.map(lambda s: members.huber(s * L, s * L, 0))
    )
    sizes = draw(st.lists(st.fractions(F(1, 4), 3, max_denominator=4), min_size=1, max_size=2))
    for size in sizes:
        x = x - size / L * f(x)[0]
    document, n = huber_run(len(sizes)), len(sizes)
    del document["witness"]
    document["statement"]["functions"][0]["parameters"]["L"] = str(L)
    for k, (size, entry) in enumerate(zip(sizes, document["statement"]["vectors"][-n:])):
        entry["equals"][f"g{k}"] = str(-size / L)
    return document, n + 2, f(x)[1], L


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(runs(), st.data())
def test_no_bound_below_a_real_value_is_accepted(run, data):
    """The forger makes the values cancel and the constants add up, so that only signs and squares stand in its way."""
    document, count, attained, L = run
    bound = attained - data.draw(st.sampled_from([F(1, 10**40), F(1, 100)])) * L
    pairs = [(a, b) for a in range(count) for b in range(1, count) if a != b]
    weights = {
        pair: data.draw(st.fractions(data.draw(st.sampled_from([0, 0, -1])), 2, max_denominator=4)) for pair in pairs
    }
    for k in range(1, count):
        inflow = sum(w * ((b == k) - (a == k)) for (a, b), w in weights.items())
        weights[k, 0] = inflow - (k == count - 1)
        weights[0, k] += max(0, -weights[k, 0])
        weights[k, 0] = max(0, weights[k, 0])
    multipliers = [("hypothesis 0", [], bound), *(("interpolation of f", list(at), w) for at, w in weights.items())]
    null = data.draw(st.sampled_from([{}, {"null": {}}, {"null": {"s": {"x0": "1"}}}, {"null": {"s": {"x0": "1"}}}]))
    rejected(
        document | {"upper": upper(bound, *multipliers, **null)}, "nonnegative|inner products|not positive definite"
    )


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(runs())
def test_the_best_proof_cannot_be_bent_below_a_real_value(run):
    document, _, attained, L = run
    statement = read(json.dumps(document), Facts()).statement
    honest = json.loads(write(search(statement, None, Options(upper_only=True)).content))
    assert F(str(checked(honest).upper)) >= attained
    honest["upper"]["bound"] = bound = str(attained - L / 10**40)
    rejected(honest, "constants do not add up")
    for multiplier in honest["upper"]["proof"]["multipliers"]:
        if multiplier["rule"] == "hypothesis 0":
            multiplier["weight"] = bound
    rejected(honest, "nonnegative|inner products|not positive definite")
    honest["upper"]["proof"] |= {"squares": [], "null": {"s": {"x0": "1"}}}
    rejected(honest, "nonnegative|not positive definite")
