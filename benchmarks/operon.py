"""Whole runs and bare evaluators against pyoperon, on Friedman-1."""

from collections.abc import Sequence
from statistics import mean, median

from benchmarks.support import friedman
from benchmarks.support.avx2 import avx2_process
from benchmarks.support.friedman import ARITHMETIC, ELEMENTARY
from benchmarks.support.operon_evaluators import evaluator_columns
from benchmarks.support.operon_trials import SIZE_GAP, OperonCase, OperonTrial, size_ratio, trials_of
from benchmarks.support.options import Options
from benchmarks.support.peak import Peak, measured_peak
from benchmarks.support.searches import speed_columns
from benchmarks.support.tables import show, times
from sgp.programs.primitives import DIV
from sgp.programs.schedule import LOAD, REPORT

GENERATIONS = {20: 500, 100: 500, 1000: 150, 10_000: 40, 100_000: 10}  # by rows
QUICK_GENERATIONS = {20: 20, 1000: 10}
SETS = [
    ("+ − × ÷", ARITHMETIC, {"float64": 10, "float32": 15}),
    ("+ − × ÷ sin cos exp log", ELEMENTARY, {"float64": 3, "float32": 5}),
]
_OPERATIONS_OF_A_REPORT = 4  # scaling, a difference and its square

Row = dict[str, object]


def main(options: Options) -> None:
    peaks = {precision: measured_peak(precision, options.pick(0.05, 0.005)) for precision in ("float64", "float32")}
    rows = [{"Numbers": key, "+ and ×": peak.sums_and_products, "÷": peak.divisions} for key, peak in peaks.items()]
    show("The arithmetic peak of one core, in operations a second.", rows)
    with avx2_process() as avx2:
        for label, functions, targets in SETS:
            results, evaluators = [], []
            for size in options.pick(GENERATIONS, QUICK_GENERATIONS).items():
                by_precision = trials_of(case := OperonCase(functions, *size), options.seeds, avx2)
                results += [(case, precision, trials) for precision, trials in by_precision.items()]
                evolved = by_precision["float64"][-1].last_population
                columns = evaluator_columns(case.config(), options.seeds[-1], evolved, options)
                evaluators.append({"Rows": case.rows, **columns})
            speeds, errors, work = [], [], []
            for case, precision, trials in sorted(results, key=lambda result: result[1] == "float32"):
                name: Row = {"Rows": case.rows, "Numbers": precision}
                speeds.append(name | speed_row(trials, targets[precision], case.rows))
                errors.append(name | error_row(trials))
                work.append(name | work_row(trials, case.rows, peaks[precision] if functions == ARITHMETIC else None))
            show(f"Whole runs with {label}: sgp / pyoperon.", speeds)
            show(f"Errors and sizes with {label}: sgp / pyoperon.", errors)
            for precision in dict.fromkeys(used for _, used, _ in results):
                gain = median(each.sooner for _, used, trials in results if used == precision for each in trials)
                print(f"\nIn {precision}, the median run has the peer's final error {gain:.1f}x sooner.")
            show(f"The instructions that sgp executed in those runs with {label}.", work)
            show(f"Evaluators alone with {label}, in nodes × rows/s: sgp in float64 / pyoperon.", evaluators)


def speed_row(trials: Sequence[OperonTrial], target: float, rows: int) -> Row:
    row = speed_columns([(each.own, each.peers) for each in trials], target, rows)
    del row["Mean size"]  # the next table has it over all seeds
    narrower = [each.with_avx2.node_rate / each.peers.node_rate for each in trials if each.with_avx2]
    return row | {"With AVX2 alone": times(median(narrower)) if narrower else "not run"}


def error_row(trials: Sequence[OperonTrial]) -> Row:
    pairs = [(each.own, each.peers) for each in trials]
    return {
        **friedman.error_columns(pairs, [each.reached for each in trials]),
        "Sooner, by seed": ", ".join(f"{each.sooner:.1f}x" if each.sooner else "never" for each in trials),
        "Mean size": tuple(mean(run.nodes / run.programs for run in side) for side in zip(*pairs, strict=True)),
        "Our limit": trials[0].config["engine"]["max_size"],
        f"Within {SIZE_GAP:.0%}": abs(size_ratio(trials) - 1) <= SIZE_GAP,
    }


def work_row(trials: Sequence[OperonTrial], rows: int, peak: Peak | None) -> Row:
    """Over all seeds. The peak says nothing of functions that take many operations."""
    seconds, nodes = sum(each.own.seconds for each in trials), sum(each.own.nodes for each in trials)
    counts = sum((each.instructions for each in trials[1:]), trials[0].instructions)
    executed = counts.total()
    row: Row = {"Nodes for each instruction": nodes / executed, "Instructions × rows/s": executed * rows / seconds}
    if peak is None:
        return row
    quick = executed - counts[DIV] - counts[LOAD] + (_OPERATIONS_OF_A_REPORT - 1) * counts[REPORT]
    least_seconds = rows * (quick / peak.sums_and_products + counts[DIV] / peak.divisions)
    return row | {
        "Operations/s": (quick + counts[DIV]) * rows / seconds,
        "Divisions": f"{counts[DIV] / (quick + counts[DIV]):.0%}",
        "Of the peak for that mix": f"{least_seconds / seconds:.1%}",
    }
