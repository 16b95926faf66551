"""Error functions, of which lower or higher is better.

sgp run problem=diabetes problem.error=error.huber
sgp run problem=formula problem.formula=x*y+x problem.error=error.r2
"""

import numpy as np

from sgp.plugins import error


def huber(actual, predicted, weights=None):
    gaps = np.abs(actual - predicted)
    return np.average(np.where(gaps < 1, gaps**2 / 2, gaps - 0.5), weights=weights)


@error(higher_is_better=True, goal=0.9999)
def r2(actual, predicted):
    return 1 - np.mean((actual - predicted) ** 2) / np.var(actual)
