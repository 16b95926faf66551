"""Works out the experiment from the record: problems are blocks, and the other settings that vary are treatments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import pandas as pd

from analysis.report.conditions import conditions_in, matching
from analysis.report.labels import as_typed, readable, short_labels
from sgp.core.registry import is_plugin
from sgp.differences import Difference, differences
from sgp.errors import InputError
from sgp.record.best_run import RANKING_COLUMNS
from sgp.record.frames import Record
from sgp.record.models import classifier_runs
from sgp.record.plans import distinguishing
from sgp.record.reader import read

_DATA = "data"  # tells apart problems with equal settings
_MOST_EXAMPLES = 4


@dataclass(frozen=True)
class ProblemBlock:
    """Set-ups whose errors may be compared: they have one problem, one error measure and one results version."""

    label: str
    settings: pd.DataFrame  # by setup_id
    runs: pd.DataFrame
    has_labels: bool = False  # its models are classifiers

    @property
    def version(self) -> int:
        return int(self.runs["results_version"].iloc[0])

    @property
    def error(self) -> str | None:
        """The value of problem.error, if the problem has that setting."""
        error = self.settings.get("problem.error", pd.Series([None])).iloc[0]
        return error if pd.notna(error) else None

    @property
    def counts_wrong_labels(self) -> bool:
        """Whether the test error is the share of wrong labels, and so another measure than the training error."""
        return self.has_labels and not is_plugin(self.error or "")


class Design:
    """A record's `problems`, and the `factors` that vary within them. Tables and series here are by setup_id.

    `names` pairs each of the user's names with the conditions that its set-ups or problems meet. The `baseline` is
    given by such a name, by conditions, or by a value of the only factor.
    """

    def __init__(self, record: Record, names: Sequence[Sequence[str]] = (), baseline: str | None = None) -> None:
        self.record = record
        self.settings = settings = record.setups[record.setups.index.isin(record.runs["setup_id"])]
        blocks = settings[[key for key in settings.columns if _defines_the_problem(key)]]
        blocks = blocks.assign(**{_DATA: _editions(record, settings, _groups(blocks))})
        block_of = _groups(blocks)
        self.configs = record.runs.drop_duplicates("setup_id").set_index("setup_id")["config"]
        self.has_changed_data = bool(blocks[_DATA].notna().any())

        own_names, problem_names = _named(settings, names)
        titles = _problem_labels(blocks[~block_of.duplicated()], record.factors, problem_names)
        classifiers = classifier_runs(record.out)
        self.problems = [
            ProblemBlock(
                titles[block],
                settings.loc[runs["setup_id"].unique()],
                runs,
                runs["run_id"].iloc[0] in classifiers,
            )
            for block, runs in record.runs.groupby(record.runs["setup_id"].map(block_of))
        ]
        self.problem_labels = {key: problem.label for problem in self.problems for key in problem.settings.index}

        others = settings.drop(columns=blocks.columns, errors="ignore")
        within = others.groupby(block_of).nunique(dropna=False).gt(1).any()
        self.varying = [key for key in others.columns if within[key]]
        rows = others[self.varying].assign(block=block_of)[["block", *self.varying]].to_dict("records")
        swept = [key for key in record.factors if key in self.varying]
        self.factors = [key for key in distinguishing(rows, ["block", *swept]) if key != "block"]
        self.treatment_of = _groups(settings[self.factors])
        self.islands = settings.get("islands.count", pd.Series(1, settings.index))
        self.short_names = {key: key.removeprefix("engine.") for key in self.factors}
        self._values = pd.DataFrame(
            {self.short_names[key]: readable(settings[key]) for key in self.factors}, settings.index
        )
        self._has_names = bool(own_names)
        self._labels = self._treatment_labels(own_names)
        self.baseline = None if baseline is None else self._treatment(baseline, own_names)

    def differences(self) -> list[Difference]:
        """What else takes effect differently between the set-ups of a problem."""
        configs = {each.label: list(self.configs[each.settings.index]) for each in self.problems}
        return differences(configs, self.factors)

    def best_runs_in(self, table: str) -> pd.DataFrame:
        """The best run of each set-up, by setup_id, if that run has rows in the table."""
        best = self.record.runs.sort_values(RANKING_COLUMNS).drop_duplicates("setup_id").set_index("setup_id")
        best = best.loc[list(self.problem_labels)]
        recorded = read(self.record.out, table, ["run_id"], best["run_id"].tolist())["run_id"].unique().to_pylist()
        return best[best["run_id"].isin(recorded)]

    def columns(self, setup_ids: Any) -> pd.DataFrame:
        """The set-ups' factors, as the first columns of a table."""
        columns = self._values.loc[setup_ids]
        if self._has_names:
            columns.insert(0, "Set-up", [self.label(key) for key in columns.index])
        return columns

    def label(self, setup_id: str) -> str:
        """Tells the set-up from the others of its problem. It is the same on every problem."""
        return self._labels[self.treatment_of[setup_id]]

    def baseline_of(self, problem: ProblemBlock) -> str | None:
        """The baseline's set-up on this problem, if one was chosen and has runs there."""
        return next((key for key in problem.settings.index if self.treatment_of[key] == self.baseline), None)

    def _treatment_labels(self, names: dict[str, pd.Index]) -> list[str]:
        values = self._values.groupby(self.treatment_of).first()
        if values.columns.empty:
            return [next(iter(names), "")]
        labels = dict(enumerate(short_labels(values)))
        labels |= _by_name(values, {name: self.treatment_of[keys].unique() for name, keys in names.items()})
        return list(labels.values())

    def _treatment(self, text: str, names: dict[str, pd.Index]) -> int:
        if text in self._labels:
            return self._labels.index(text)
        if len(self.factors) == 1 and text not in names and not re.search("[=<>]", text):
            text = f"{self.factors[0]}={text}"
        chosen = names[text] if text in names else matching(self.settings, conditions_in(text, self.settings))
        if len(treatments := self.treatment_of[chosen].unique()) != 1:
            examples = "; ".join(self._labels[each] for each in treatments[:_MOST_EXAMPLES])
            raise InputError(
                f"--baseline {text} should pick one set-up, but picks {len(treatments)}"
                + f", such as {examples}" * bool(examples)
            )
        return int(treatments[0])


def label(settings: Mapping[Any, Any]) -> str:
    """Returns KEY=VALUE, ... without the problem's null settings, which mostly belong to another problem."""
    shown = [key for key, value in settings.items() if not (_defines_the_problem(key) and value is None)]
    return ", ".join(f"{key}={as_typed(settings[key])}" for key in shown)


def _named(settings: pd.DataFrame, names: Sequence[Sequence[str]]) -> tuple[dict[str, pd.Index], dict[str, pd.Index]]:
    """Returns the set-ups that bear each name: first for names of set-ups, and then for names of problems."""
    of_setups: dict[str, pd.Index] = {}
    of_problems: dict[str, pd.Index] = {}
    for name, text in names:
        conditions = conditions_in(text, settings)
        if not name.strip() or name in of_setups | of_problems:
            raise InputError(f"--name {name!r} is refused: each name must be new, and not empty")
        if (chosen := matching(settings, conditions)).empty:
            raise InputError(f"--name {name} is refused: no set-up has {text}")
        (of_problems if all(_defines_the_problem(each.key) for each in conditions) else of_setups)[name] = chosen
    return of_setups, of_problems


def _by_name(values: pd.DataFrame, rows_of: Mapping[str, Any]) -> dict[Any, str]:
    """Labels the named rows. Where several share a name, the values that tell them apart follow it."""
    labels: dict[Any, str] = {}
    for name, rows in rows_of.items():
        if taken := [labels[row] for row in rows if row in labels]:
            raise InputError(f"--name {name} is refused: it picks what is already named {taken[0]}")
        varying = values.loc[rows].loc[:, lambda own: own.nunique() > 1]
        endings = [f", {text}" for text in short_labels(varying)] if len(rows) > 1 else [""]
        labels |= {row: name + ending for row, ending in zip(rows, endings, strict=True)}
    return labels


def _problem_labels(examples: pd.DataFrame, swept: list[str], names: dict[str, pd.Index]) -> list[str]:
    """Labels problems, given one set-up of each. A table goes by its file's name, unless two files share that."""
    rows = examples.to_dict("records")
    keys = dict.fromkeys(["problem", "problem.path", *distinguishing(rows, swept)])
    paths = {row["problem.path"] for row in rows if row.get("problem.path")}
    are_distinct = len({PurePath(path).name for path in paths}) == len(paths)
    labels = {}
    for setup_id, row in zip(examples.index, rows, strict=True):
        shown = {key: row.get(key) for key in keys}
        if shown["problem"] in ("csv", "ode") and (path := shown.pop("problem.path")):
            shown["problem"] = PurePath(path).name if are_distinct else path
        labels[setup_id] = label(shown).removeprefix("problem=")
    values = examples.astype(object).map(as_typed)[[key for key in keys if key in examples]]
    labels |= _by_name(values, {name: examples.index.intersection(chosen) for name, chosen in names.items()})
    return list(labels.values())


def _defines_the_problem(key: str) -> bool:
    return key.partition(".")[0] in ("problem", "results_version", _DATA)


def _groups(frame: pd.DataFrame) -> pd.Series:
    """Equal rows get equal numbers, in the order of their first appearance."""
    if frame.columns.empty:
        return pd.Series(0, frame.index)
    return frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup()


def _editions(record: Record, settings: pd.DataFrame, block_of: pd.Series) -> pd.Series:
    """Numbers the versions of a data file, for problems whose file has changed between commands."""
    data = record.runs.groupby("setup_id")["data_id"].first().loc[settings.index]
    states = _groups(data.to_frame()).groupby(block_of)
    return states.rank(method="dense").where(states.transform("nunique") > 1).astype("Int64")
