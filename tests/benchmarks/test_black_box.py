"""The black-box benchmark, on a made-up suite."""

import json

import numpy as np
import pandas as pd

from benchmarks import black_box
from benchmarks.support.options import Options


def published(**scores):
    rows = [
        (name, method, r2) for name, pair in scores.items() for method, r2 in zip(("Linear", "XGB"), pair, strict=True)
    ]
    return pd.DataFrame(rows, columns=["dataset", "algorithm", "r2_test"])


def test_tables_are_counted_by_their_medians_over_seeds():
    scores = {"near": [-np.inf, 0.895, 0.99], "behind": [0.5, 0.54, 0.9], "between": [0.58, 0.58, 0.58]}
    rows = [
        {"kind": "other", "role": "tuning", "name": name, "r2": r2, "size": 9, "seconds": 1.0}
        for name, each in scores.items()
        for r2 in each
    ]
    tables = black_box.beside_published(rows, published(near=(0.2, 0.9), behind=(0.6, 0.1), between=(0.6, 0.7)))
    assert dict(zip(tables.name, tables.method, strict=True)) == {"near": "XGB", "behind": "Linear", "between": "XGB"}
    summary = black_box.summary(tables)
    assert summary["Median R²"] == "0.580"
    assert (summary["Within 0.01 of the best"], summary["Over 0.05 behind linear"]) == (1, 1)


def test_the_tuning_part_runs_without_the_other_tables(tmp_path, capsys):
    (tmp_path / "pmlb").mkdir()
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 40))
    pd.DataFrame({"a (m)": a, "target": a * b, "b": b}).to_csv(tmp_path / "pmlb/area.tsv.gz", sep="\t", index=False)
    (tmp_path / "pmlb.csv").write_text("dataset,friedman,role\nabsent,True,judging\narea,False,tuning\n")
    published(area=(0.9, 0.95)).to_csv(tmp_path / "pmlb_published.csv")
    black_box.main(Options(quick=True, data=tmp_path, results=tmp_path, tuning=True))
    assert "| area | 1.000 | 0.950 (XGB) | 0.900 | 3 |" in capsys.readouterr().out
    assert json.loads((tmp_path / "black_box.jsonl").read_text())["formula"] == "x1 * x2"
