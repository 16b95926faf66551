"""Built-in primitives as a user would write them."""

import math


def pdiv(a: float, b: float) -> float:
    return a / b if b != 0 else 1.0


def aq(a: float, b: float) -> float:
    return a / math.sqrt(1 + b * b)


def greater(a: float, b: float) -> float:
    return max(a, b)


def sin(x: float) -> float:
    return math.sin(x)


def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def plog(x: float) -> float:
    return math.log(abs(x)) if x else 0.0


def atan(x: float) -> float:
    return math.atan(x)


def erf(x: float) -> float:
    return math.erf(x)


def asinh(x: float) -> float:
    return math.asinh(x)


def mod(a: float, b: float) -> float:
    return a % b if b else 0.0


def caught(a: float, b: float) -> float:
    try:
        return a / b
    except ZeroDivisionError:
        return 1.0
