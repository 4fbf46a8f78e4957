"""Linear programs, by HiGHS. SciPy has it too, but loading `scipy.optimize` takes as long as a small proof."""

import numpy as np

from .arithmetic import Array


def vertex(costs: Array, matrix: Array, target: Array) -> Array | None:
    """A cheapest vertex of the y >= 0 with matrix @ y = target, if there is one."""
    from highspy import Highs, HighsModelStatus

    highs = Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("solver", "simplex")
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix)))
    highs.addCols(len(costs), costs, np.zeros(len(costs)), np.full(len(costs), np.inf), 0, [], [], [])
    highs.addRows(len(matrix), target, target, len(rows), starts, columns, matrix[rows, columns])
    highs.run()
    return np.array(highs.getSolution().col_value) if highs.getModelStatus() == HighsModelStatus.kOptimal else None
