"""Eight islands on two Ray workers against one."""

from statistics import median

import islands
from benchmarks.support import friedman, ours
from benchmarks.support.bare import bare_rate
from benchmarks.support.options import Options
from benchmarks.support.tables import show, times
from islands.clusters.session import ray_session
from islands.clusters.settings import Local

TARGET = 1.8


def main(options: Options) -> None:
    single = friedman.config(1000, friedman.ARITHMETIC, options.pick(150, 10))
    config = ours.changed(single, islands={"count": 8, "topology": "ring", "interval": 10})
    ours.warm_up(single)
    ones, twos, ceilings = [], [], []
    with ray_session(Local(workers=2), 2):
        for seed in options.seeds:
            (one, error), (two, same_error) = (search(config, seed, workers) for workers in (1, 2))
            if error != same_error:
                raise RuntimeError("the number of workers changed the result")
            ones.append(one)
            twos.append(two)
            work = range(seed, seed + 1)
            ceilings.append(bare_rate(single, [work, work]) / bare_rate(single, [work]))
    ratios = [one / two for one, two in zip(ones, twos, strict=True)]
    row = {
        "1 worker, s": median(ones),
        "2 workers, s": median(twos),
        "Ratio (range)": f"{times(median(ratios))} ({min(ratios):.2f}–{max(ratios):.2f})",
        "Target": f"{TARGET}x",
        "Met": median(ratios) >= TARGET,
        "2 bare processes against 1": times(median(ceilings)),
    }
    show("8 islands of 1,000 on 1,000 rows: the search by the wall clock, without the start of Ray.", [row])


def search(config: ours.Config, seed: int, workers: int) -> tuple[float, float]:
    """Returns a run's seconds and its error."""
    with ours.scratch() as out:
        cluster = {"name": "local", "workers": workers}
        run = islands.run(config, seed=seed, out=str(out), cluster=cluster, tracking="off", quiet=True).runs.iloc[0]
    return float(run["seconds"]), float(run["best_error"])
