"""Two runs of gradient descent on a smooth strongly convex function.

Bounds |x_n - y_n|^2 for |x_0 - y_0| <= 1.
Source: Ryu and Boyd, A primer on monotone operator methods, 2016.
"""

from ..kernel.numbers import Number
from ..model.problem import PEP
from .common import gradient_contraction, smooth_function, where_known


def problem(L: Number, mu: Number, gamma: Number, n: int) -> PEP:
    pep = PEP()
    f = smooth_function(pep, mu, L)
    x, y = pep.set_initial_point("x_0"), pep.set_initial_point("y_0")
    pep.set_initial_condition((x - y) ** 2 <= 1)
    for k in range(1, n + 1):
        x = (x - gamma * f.gradient(x)).named(f"x_{k}")
        y = (y - gamma * f.gradient(y)).named(f"y_{k}")
    pep.set_performance_metric((x - y) ** 2)
    with where_known:
        pep.closed_form = gradient_contraction(mu, L, gamma, n)
    return pep
