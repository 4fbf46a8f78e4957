import numpy as np
from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

h = np.ones(2)
np.multiply(h, 3, out=h)  # steps 3, 3: gradient descent diverges
problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
xs = f.stationary_point()
x = problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 <= 1)
for step in h:
    x = x - float(step) * f.gradient(x)
problem.set_performance_metric(f(x) - f(xs))
print("steps", [float(s) for s in h], "PEPit:", problem.solve(verbose=0, solver="CLARABEL"))
