"""PySINDy (de Silva and others 2020), the peer on differential equations."""

import itertools
import warnings

import numpy as np
import pysindy

LIBRARIES = ("degree2", "degree3", "degree3+fourier")
WINDOWS = (0, 11, 31, 61)  # of Savitzky-Golay smoothing; without it, differences are of sixth order
THRESHOLDS = (0.003, 0.01, 0.03, 0.1, 0.3)
SETTINGS = [" ".join(map(str, choice)) for choice in itertools.product(LIBRARIES, WINDOWS, THRESHOLDS)]


def fit(times: np.ndarray, states: np.ndarray, names: list[str], settings: str) -> list[str]:
    """Returns each state's rate as SymPy reads it. `settings` is a library, a window and a threshold."""
    kind, window, threshold = settings.split()
    library = pysindy.PolynomialLibrary(degree=int(kind[len("degree")]))
    if kind.endswith("fourier"):
        library += pysindy.FourierLibrary()
    if int(window):
        differences = pysindy.SmoothedFiniteDifference(smoother_kws={"window_length": int(window), "polyorder": 3})
    else:
        differences = pysindy.FiniteDifference(order=6)
    model = pysindy.SINDy(pysindy.STLSQ(threshold=float(threshold)), library, differences)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a threshold has left no term
        model.fit(states, t=times, feature_names=names)
    terms = [name.replace(" ", "*").replace("^", "**") for name in model.get_feature_names()]
    return [
        " + ".join(f"({value!r})*{term}" for value, term in zip(row, terms, strict=True) if value) or "0"
        for row in np.asarray(model.coefficients()).tolist()
    ]
