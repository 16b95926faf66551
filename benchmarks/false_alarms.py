"""How often each check's verdict on a true claim is "fails", over disjoint seeds."""

from collections import Counter

from analysis.checks import check_named
from analysis.checks.support.check import MAIN
from analysis.checks.support.samples import samples_of
from analysis.verdicts import overall
from benchmarks.support.clocks import stopwatch
from benchmarks.support.options import Options
from benchmarks.support.ours import scratch
from benchmarks.support.tables import show
from islands.commands.experiments import read_overrides, run_experiment
from islands.progress import Display
from sgp.record.frames import Record

# Fewer runs than by default, to fit in minutes. Intervals are wider for it, so more verdicts are inconclusive.
SCALED_DOWN = {
    "size-evolution": "repeats=2",
    "price": "repeats=2",
    "schema": "engine.population=30000",
    "lagrange": "repeats=10",
    "diffusion": "repeats=5",
    "no-fitness-no-bloat": "repeats=10",
    "crossover-bias": "repeats=4",
    "size-limits": "repeats=6",
    "covariant-parsimony": "repeats=3",
    "takeover": "repeats=2",
}
_SEEDS_APART = 1000


def main(options: Options) -> None:
    trials = options.pick(100, 1)
    show(f"Verdicts in {trials} trials.", [row(name, override, trials) for name, override in SCALED_DOWN.items()])


def row(name: str, override: str, trials: int) -> dict[str, object]:
    with stopwatch() as elapsed:
        counts = Counter(verdict(name, [override, f"seed={(trial + 1) * _SEEDS_APART}"]) for trial in range(trials))
    shares = {kind.capitalize(): counts[kind] for kind in ("holds", "inconclusive", "fails")}
    return {"Check": f"`{name}`", "With": f"`{override}`", **shares, "CPU seconds": elapsed.cpu}


def verdict(name: str, overrides: list[str]) -> str:
    """Returns the check's verdict on the claim alone, without the controls."""
    with scratch() as out:
        check, typed = read_overrides(check_named(name), [*overrides, f"out={out}"], may_sweep=False)
        _, arms = run_experiment(name, {MAIN: check.grids()}, check, typed, Display(is_quiet=True))
        return overall(check.findings(samples_of(Record(out, arms.plans[MAIN]))))
