"""A primitive: a scalar function that is compiled into the vector loop.

sgp run problem=sextic 'engine.functions=[add,mul,primitive.softplus,primitive.ramp]'
"""

import math

from sgp.plugins import primitive


def ramp(x):
    return x if x > 0 else 0.1 * x


@primitive(derivative=lambda x: 1 / (1 + math.exp(-x)), inverse=lambda y: math.log(math.exp(y) - 1))
def softplus(x):
    return max(x, 0) + math.log1p(math.exp(-abs(x)))
