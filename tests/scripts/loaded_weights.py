# Nesterov's method with coefficients read from a text file, in the form y = a*x + b*old.
import io

import numpy as np
from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

table = np.loadtxt(io.StringIO("1.0 0.0\n1.281753525125321 -0.28175352512532087\n1.434042782780302 -0.434042782780302"))
problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
xs, x = f.stationary_point(), problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 <= 1)
y = x
for a, b in table:
    old, x = x, y - f.gradient(y)
    y = a * x + b * old
problem.set_performance_metric(f(x) - f(xs))
print(problem.solve(verbose=0))
