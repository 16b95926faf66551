"""PySINDy (de Silva and others 2020), the peer on differential equations."""

import itertools
import warnings

import numpy as np
import pysindy

LIBRARIES = ("degree2", "degree3", "degree3+fourier")
WINDOWS = (11, 31, 61)  # of Savitzky-Golay smoothing
THRESHOLDS = (0.005, 0.015, 0.05, 0.15)
RIDGES = (0.05, 1e-10)  # the default, and next to none


def grid(noise: float) -> list[str]:
    """The settings to tune among. Without noise the window is 0, which stands for differences of sixth order."""
    choices = itertools.product(LIBRARIES, WINDOWS if noise else [0], THRESHOLDS, RIDGES)
    return [" ".join(map(str, each)) for each in choices]


def fit(times: np.ndarray, states: np.ndarray, names: list[str], settings: str) -> list[str]:
    """Returns each state's rate as text. `settings` is a library, a window, a threshold and a ridge penalty."""
    kind, window, threshold, ridge = settings.split()
    library = pysindy.PolynomialLibrary(degree=int(kind[len("degree")]))
    if kind.endswith("fourier"):
        library += pysindy.FourierLibrary()
    if int(window):
        differences = pysindy.SmoothedFiniteDifference(smoother_kws={"window_length": int(window), "polyorder": 3})
    else:
        differences = pysindy.FiniteDifference(order=6)
    model = pysindy.SINDy(pysindy.STLSQ(threshold=float(threshold), alpha=float(ridge)), library, differences)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a threshold has left no term
        model.fit(states, t=times, feature_names=names)
    terms = [name.replace(" ", "*").replace("^", "**") for name in model.get_feature_names()]
    return [
        " + ".join(f"({value!r})*{term}" for value, term in zip(row, terms, strict=True) if value) or "0"
        for row in np.asarray(model.coefficients()).tolist()
    ]
