"""`make demo`: the default search finds Poiseuille's law in simulated measurements of the flow through a pipe.

`python -m islands.demo SEED` draws other measurements, and searches with that seed.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from islands import run

LAW = "pi * pressure * radius**4 / (8 * viscosity * length)"
RANGES = {"pressure": (1, 10), "radius": (0.5, 2), "viscosity": (1, 5), "length": (1, 10), "density": (0.7, 1.4)}
ROWS, NOISE = 200, 0.01


def pipes(rng: np.random.Generator) -> pd.DataFrame:
    """Random pipes with their true flow, on which the density has no effect."""
    table = pd.DataFrame({name: rng.uniform(low, high, ROWS) for name, (low, high) in RANGES.items()})
    return table.assign(flow=table.eval(LAW, resolvers=[{"pi": np.pi}]))


def main(seed: int) -> None:
    rng, path = np.random.default_rng(seed), Path("results", "pipes.csv")
    measured = pipes(rng)
    measured["flow"] *= rng.normal(1, NOISE, ROWS)
    path.parent.mkdir(exist_ok=True)
    measured.to_csv(path, index=False, float_format="%.5g")

    settings = ["problem=csv", f"problem.path={path}", "problem.target=flow", f"seed={seed}"]
    print(f"{path} has {ROWS} simulated measurements of the flow through a pipe, with {NOISE:.0%} noise.")
    print("$ sgp run", *settings, flush=True)
    model = run(settings).model()

    # Only the law itself is in constant proportion to the true flow of new pipes.
    new = pipes(rng)
    ratio = model.predict(new) / new["flow"]
    print(f"\nPoiseuille's law: flow = {LAW}")
    print(f"The search found: flow = {model.formula}")
    if ratio.std() < 1e-9:
        print(f"That is the law, with its constant, pi / 8, to within {abs(ratio.mean() - 1):.2%}.")
    else:
        print(f"That is not quite the law: on new pipes it is off by up to {abs(ratio - 1).max():.2%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
