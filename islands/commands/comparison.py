"""The summary's lines that put our test score beside those of a linear model and a random forest."""

import math
import statistics
from pathlib import Path
from typing import Any, cast

from analysis.baselines import Baselines, Scores, baselines, can_be_scored, scores_of
from islands.sweep import Sweep
from sgp.problems.classification import wrong_share
from sgp.problems.regression import Regression
from sgp.problems.several_targets import SeveralTargets
from sgp.programs.models.classifier import ClassifierModel
from sgp.record.models import load_model

_MOST_SPLITS, _MOST_TARGETS = 10, 8


class BaselineComparison:
    """Fits the two baselines once for each split of a sweep's tables."""

    def __init__(self, out: Path, sweep: Sweep) -> None:
        self._out, self._sweep = out, sweep
        self._tasks = sweep.tasks()
        self._known: dict[tuple[str, int, int | None], Baselines] = {}

    def lines(self, runs: list[dict[str, Any]]) -> list[str]:
        """Returns the lines for some runs of one set-up, given as rows of `runs`."""
        targets = self._sweep.problem(runs[0]["setup_id"], runs[0]["seed"]).offering(SeveralTargets)
        if not targets:
            return self._lines(runs, None)
        by_target = enumerate(target.target_name for target in targets.targets[:_MOST_TARGETS])
        return [f"{line}  for {name}" for place, name in by_target for line in self._lines(runs, place)]

    def _lines(self, runs: list[dict[str, Any]], target: int | None) -> list[str]:
        """`target` is the place of one among several."""
        ours, wrong, others = list[Scores](), list[Scores](), list[Baselines]()
        for run in sorted(runs, key=lambda run: run["seed"])[:_MOST_SPLITS]:
            split = self._tasks[run["setup_id"]].data, run["seed"], target
            problem, model = self._sweep.problem(run["setup_id"], run["seed"]), load_model(self._out, run["run_id"])
            if target is not None:
                problem, model = cast(SeveralTargets, problem).paired(model)[target]
            if not can_be_scored(data := problem.require(Regression, "a baseline").data):
                break
            if split not in self._known:
                self._known[split] = baselines(data)
            ours.append(scores_of(model, data))
            others.append(self._known[split])
            if isinstance(model, ClassifierModel):
                train = wrong_share(model, data.train_inputs, data.train_target, data.train_weights)
                test = wrong_share(model, data.test_inputs, data.test_target, data.test_weights)
                wrong.append({"train": train, "test": test})
        if not ours:
            return []
        linear, forest = [other.linear for other in others], [other.forest for other in others]
        over = f"; mean of {len(ours)} of the {len(runs)} runs" * (len(runs) > 1)
        lines = []
        if wrong:
            lines.append(f"Wrong labels: {_mean(wrong, 'train')} in training, {_mean(wrong, 'test')} in testing")
        for measure in ours[0]:
            beside = f"(linear model {_mean(linear, measure)}, random forest {_mean(forest, measure)}{over})"
            lines.append(f"{f'Test {measure}:':<12} {_mean(ours, measure)}  {beside}")
            if 0 < len(defined := [scores for scores in ours if scores[measure] != -math.inf]) < len(ours):
                lines.append(
                    f"{'':13}The {len(defined)} defined on all their test rows have {_mean(defined, measure)}."
                )
        return lines + [f"To save time, {'; '.join(savings)}." for savings in [others[0].savings] if savings]


def _mean(scores: list[Scores], measure: str) -> str:
    mean = statistics.fmean(score[measure] for score in scores)
    return "undefined" if mean == -math.inf else f"{mean:.4f}"
