"""Whether targets with a common part are solved more often together than apart."""

from collections.abc import Callable

import numpy as np
import yaml

from benchmarks.support.options import Options
from benchmarks.support.tables import show
from islands.estimators.symbolic import SymbolicRegressor

Function = Callable[..., np.ndarray]

_COMMON_PARTS: dict[str, Function] = {
    "sin(a b) / (c + 1.3)": lambda a, b, c, d: np.sin(a * b) / (c + 1.3),
    "a exp(-b / c)": lambda a, b, c, d: a * np.exp(-b / c),
    "a b / (c + a²)": lambda a, b, c, d: a * b / (c + a * a),
    "log(a + b c)": lambda a, b, c, d: np.log(a + b * c),
    "cos(a + 2 b) √c": lambda a, b, c, d: np.cos(a + 2 * b) * np.sqrt(c),
    "sin(a b + c) / (a + √b)": lambda a, b, c, d: np.sin(a * b + c) / (a + np.sqrt(b)),
    "exp(-a / (b + c)) + log(a + c)": lambda a, b, c, d: np.exp(-a / (b + c)) + np.log(a + c),
    "√(a² + b c) + cos(b / a)": lambda a, b, c, d: np.sqrt(a * a + b * c) + np.cos(b / a),
}
# Each makes a target of a part g, on a scale of its own.
_USES: list[Function] = [
    lambda g, a, b, c, d: 1e3 * (g + d),
    lambda g, a, b, c, d: g * d - a * c,
    lambda g, a, b, c, d: 1e-3 * (g * g / d + b),
]


def main(options: Options) -> None:
    parts = list(_COMMON_PARTS.values())
    families = {name: [part] * len(_USES) for name, part in _COMMON_PARTS.items()}
    families["none: a different part in each"] = parts[: len(_USES)]
    rows = [{"Common part": name, **_compared(own, options)} for name, own in families.items()]
    show("Targets solved, and thousands of evaluations, with the same generations for each target", rows)


def _compared(parts: list[Function], options: Options) -> dict[str, object]:
    solved, spent, seeds = {"together": 0, "apart": 0}, {"together": 0, "apart": 0}, range(options.pick(2, 1))
    given = (override.split("=", 1) for override in options.overrides)
    settings = {"budget.generations": options.pick(12, 1)} | {key: yaml.safe_load(value) for key, value in given}
    for seed in seeds:
        train, test = np.random.default_rng(seed).uniform(1, 3, (2, 4, 200))
        targets, truths = (
            np.array([use(part(*rows), *rows) for use, part in zip(_USES, parts, strict=True)])
            for rows in (train, test)
        )
        places = list(range(len(targets)))
        for way, groups in {"together": [places], "apart": [[place] for place in places]}.items():
            for group in groups:
                fit = SymbolicRegressor(settings=settings, random_state=seed)
                fit.fit(train.T, targets[group].T)
                misses = np.abs(fit.model_.predict(test.T).T - truths[group]).max(axis=-1)
                solved[way] += int(np.sum(misses < 1e-6 * truths[group].std(axis=-1)))
                spent[way] += fit.run_["evaluations"]
    counts = {f"Solved {way}, of {len(seeds) * len(_USES)}": count for way, count in solved.items()}
    return counts | {f"Evaluations {way}": round(count / 1000) for way, count in spent.items()}
