"""Halpern's iteration on a nonexpansive operator A with a fixed point x_*.

Bounds |x_n - A x_n|^2 for |x_0 - x_*| <= 1.
Source: Lieder, On the convergence rate of the Halpern-iteration, 2021.
"""

from flint import fmpq

from ..kernel.operators import LipschitzOperator
from ..model.problem import PEP


def problem(n: int) -> PEP:
    pep = PEP()
    A = pep.declare_function(LipschitzOperator, L=1)
    xs = A.fixed_point()[0]
    x = anchor = pep.set_initial_point("x_0")
    pep.set_initial_condition((x - xs) ** 2 <= 1)
    for k in range(1, n + 1):
        x = (anchor + k * A.gradient(x)) / (k + 1)
    pep.set_performance_metric((x - A.gradient(x)) ** 2)
    pep.closed_form = fmpq(2, n + 1) ** 2
    return pep
