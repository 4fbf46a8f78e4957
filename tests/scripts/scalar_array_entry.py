"""Fills an np.zeros grid with the interpolator's values, which are arrays of no dimension, and draws contours."""

import matplotlib

matplotlib.use("Agg")
import matplotlib.pyplot as plt
import numpy as np
from PEPit import PEP
from PEPit.functions import SmoothStronglyConvexFunction

problem = PEP()
f = problem.declare_function(SmoothStronglyConvexFunction, mu=0.5, L=1)
best = f.stationary_point()
start = problem.set_initial_point()
problem.set_initial_condition((start - best) ** 2 <= 1)
problem.set_performance_metric((start - f.gradient(start) - best) ** 2)
problem.solve(verbose=0)
surface = f.get_interpolator()
heights = np.zeros((2, 2))
for i in range(2):
    for j in range(2):
        where = np.zeros(len(start.eval()))
        where[:2] = i, j
        heights[i, j] = surface(where)
plt.contourf(heights)
