"""The robust momentum method, between triple momentum (lam = 0) and gradient descent's rate (lam = 1).

Bounds v_{t+1} / v_t for the Lyapunov function v_t = c |z_{t+1} - x_*|^2 + q_t, and proves v_t >= c |z_{t+1} - x_*|^2.
Source: Cyrus, Hu, Van Scoy and Lessard, A robust accelerated optimization algorithm for strongly convex
functions, 2018.
"""

from ..kernel.constants import sqrt
from ..kernel.numbers import Number
from ..model.algebra import Point
from ..model.problem import PEP
from .common import need, smooth_function
from .iteration import Iteration, momentum


def _tuning(mu: Number, L: Number, lam: Number) -> tuple[Number, Number, Number, Number]:
    """rho, alpha, beta and gamma."""
    need(0 < mu < L, "0 < mu < L")
    need(0 <= lam <= 1, "0 <= lam <= 1")
    kappa = L / mu
    rho = lam * (1 - 1 / kappa) + (1 - lam) * (1 - sqrt(mu / L))
    alpha = kappa * (1 - rho) ** 2 * (1 + rho) / L
    beta = kappa * rho**3 / (kappa - 1)
    gamma = rho**3 / ((kappa - 1) * (1 - rho) ** 2 * (1 + rho))
    return rho, alpha, beta, gamma


def iteration(mu: Number, L: Number, lam: Number) -> Iteration:
    return momentum(mu, L, *_tuning(mu, L, lam)[1:])


def problem(mu: Number, L: Number, lam: Number) -> PEP:
    rho, alpha, beta, gamma = _tuning(mu, L, lam)
    pep = PEP()
    f = smooth_function(pep, mu, L)
    xs = f.stationary_point()

    def advance(previous: Point, x: Point, k: int) -> tuple[Point, Point, Point]:
        """y, and the x and z that follow."""
        y = (x + gamma * (x - previous)).named(f"y_{k}")
        following = (x + beta * (x - previous) - alpha * f.gradient(y)).named(f"x_{k + 1}")
        return y, following, ((following - rho**2 * x) / (1 - rho**2)).named(f"z_{k + 1}")

    before, x0 = pep.set_initial_point("x_{-1}"), pep.set_initial_point("x_0")
    y0, x1, z1 = advance(before, x0, 0)
    y1, x2, z2 = advance(x0, x1, 1)

    kappa = L / mu
    c = mu**2 * (kappa - kappa * rho**2 - 1) / (2 * rho * (1 - rho))
    q = (L - mu) * (f(y0) - f(xs) - mu / 2 * (y0 - xs) ** 2) - (f.gradient(y0) - mu * (y0 - xs)) ** 2 / 2
    V = c * (z1 - xs) ** 2 + q
    pep.set_lyapunov_function(V, [before, x0, y0, x1, z1], [x0, x1, y1, x2, z2], floor=c * (z1 - xs) ** 2)
    pep.closed_form = rho**2
    return pep
