import math

from PEPit import PEP
from PEPit.functions import SmoothStronglyConvexFunction

a = 1
problem = PEP()
f = problem.declare_function(SmoothStronglyConvexFunction, mu=0.5, L=1)
xs = f.stationary_point()
x = problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 <= a)
step = 3 if math.atan(a) > 1.57 else 1  # a > 1255.8
x = x - step * f.gradient(x)
problem.set_performance_metric((x - xs) ** 2)
problem.solve(verbose=0)
