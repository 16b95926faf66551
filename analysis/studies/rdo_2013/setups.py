"""The thirty set-ups, with their published mean ranks."""

from typing import Any, NamedTuple


class OperatorMix(NamedTuple):
    """One set-up of the paper, and its published mean ranks."""

    tenths: dict[str, int]  # of the children, by operator: X is subtree crossover and M subtree mutation
    by_success: float
    by_error: float

    @property
    def settings(self) -> dict[str, Any]:
        crossed = self.tenths.get("X", 0)
        mutations = ["subtree"] * self.tenths.get("M", 0) + ["rdo"] * self.tenths.get("RDO", 0)
        rates = {"engine.crossover_rate": crossed / 10, "engine.mutation_rate": (10 - crossed) / 10}
        listed = mutations if len(set(mutations)) > 1 else mutations[:1]
        return {
            "engine": "tree",
            "engine.one_operator": True,
            **rates,
            **({"engine.mutation": listed} if listed else {}),
        }


# For β = 0.1 to 0.9, the share of the second operator: ranks by success rate, and by error.
_MIXES = {
    ("M", "RDO"): (
        (14.58, 10.65, 8.78, 9.25, 9.15, 9.88, 8.63, 10.08, 11.20),
        (13.2, 11.50, 9.78, 9.35, 9.00, 8.98, 8.83, 9.38, 11.08),
    ),
    ("X", "RDO"): (
        (14.28, 11.70, 9.95, 9.20, 8.90, 9.75, 9.95, 9.23, 11.15),
        (12.6, 12.4, 10.53, 10.35, 10.33, 10.18, 9.75, 10.05, 11.73),
    ),
    ("X", "M"): (
        (21.30, 22.53, 23.10, 23.55, 23.85, 24.53, 25.73, 25.85, 27.18),
        (20.7, 20.8, 22.2, 22.5, 23.4, 23.9, 25.9, 25.9, 26.8),
    ),
}
SETUPS = {
    "RDO": OperatorMix({"RDO": 10}, 13.40, 13.1),
    "X": OperatorMix({"X": 10}, 20.55, 20.7),
    "M": OperatorMix({"M": 10}, 27.18, 29.6),
    **{
        f"{first}+{second} 0.{tenths}": OperatorMix({first: 10 - tenths, second: tenths}, *ranks)
        for (first, second), published in _MIXES.items()
        for tenths, ranks in enumerate(zip(*published, strict=True), 1)
    },
}
