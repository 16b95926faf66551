"""Whole runs: every method repeats and keeps its budget, and what cannot work is refused."""

import numpy as np
import pandas as pd
import pytest
from evolving import Run
from running import INLINE, refusal, run, sgp, table_of, tables_in

from sgp.semantic.guided.settings import METHODS
from sgp.trees.representation import Trees

# Each is a crossover, a mutation, an initialisation and a library. Together they hold every method.
MIXES = [
    ("agx", "rdo", "ramped", "population"),
    ("lgx", "lti", "driven", "static"),
    ("sdc", "sdm", "behavioural", "population"),
    ("sac", "sam", "competent", "population"),
    ("ssc", "ssm", "ramped", "population"),
    ("mssc", "mssm", "ramped", "population"),
    ("klx", "rdo", "ramped", "static"),
    ("klx_plus", "rdo", "ramped", "population"),
]
KEYS = ["engine.crossover", "engine.mutation", "engine.initialisation", "engine.library"]
POPULATION = 12
COMMON = [f"engine.population={POPULATION}", "engine.max_size=25", "engine.library_size=200", "engine.semantic_tries=4"]
COMMON += ["engine.semantic_rows=10", "islands.count=2", "islands.interval=2", "budget.stop_on_success=false"]
EVALUATIONS = 900


def sweep(out, *overrides, budget=f"evaluations={EVALUATIONS}"):
    values = [
        ",".join(f"[{name}]" if "mutation" in key else name for name in names)
        for key, *names in zip(KEYS, *MIXES, strict=True)
    ]
    mixes = [*map("=".join, zip(KEYS, values, strict=True)), f"zip=[{','.join(KEYS)}]"]
    return run(out, *mixes, *COMMON, "problem=sextic,parity", "probes=[semantics]", f"budget.{budget}", *overrides)


@pytest.fixture(scope="module")
def inline(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("inline"))


@pytest.fixture
def on_ray(tmp_path, shared_ray):
    return sweep(tmp_path, *shared_ray, "cluster.workers=2")


@pytest.fixture
def resumed(tmp_path, monkeypatch):
    sweep(tmp_path, "checkpoint_seconds=0", budget="generations=3")
    first_genomes = Trees.first_genomes

    def only_to_warm_up(trees, count):
        assert count != POPULATION, "a run began again"
        return first_genomes(trees, count)

    monkeypatch.setattr(Trees, "first_genomes", only_to_warm_up)
    return sweep(tmp_path)


def test_the_mixes_hold_every_method():
    assert {name for mix in MIXES for name in mix} >= METHODS


@pytest.mark.parametrize("other", ["on_ray", "resumed"])
def test_every_method_repeats_bit_for_bit(inline, other, request):
    record, run_ids = request.getfixturevalue(other), inline.runs["run_id"]
    assert len(run_ids) == 2 * len(MIXES) and {"retries", "semantics"} <= set(tables_in(inline.out))
    for table in tables_in(inline.out):
        ours = table_of(record.out, table).query("run_id in @run_ids").reset_index(drop=True)
        pd.testing.assert_frame_equal(ours, table_of(inline.out, table), check_exact=True, check_dtype=False, obj=table)


def test_the_probe_changes_nothing(inline, tmp_path):
    assert table_of(sweep(tmp_path, "probes=[]").out, "generations").equals(table_of(inline.out, "generations"))


def test_rejected_candidates_spend_the_budget(inline):
    assert (inline.runs["evaluations"] == EVALUATIONS).all()
    keys = ["run_id", "island", "generation"]
    rows = table_of(inline.out, "generations").merge(table_of(inline.out, "retries"), "left", keys)
    spent = rows.groupby(keys[:2])["evaluations"].diff().fillna(rows["evaluations"])
    is_whole = rows["generation"] < rows.groupby(keys[:2])["generation"].transform("max")
    assert (spent == POPULATION + rows["rejected"].fillna(0))[is_whole].all() and rows["rejected"].sum() > 5000


@pytest.mark.parametrize(
    ("problem", "generations"), [("problem=parity problem.bits=5", 30), ("problem=multiplexer", 15)]
)
def test_the_preset_solves_boolean_problems(problem, generations, tmp_path):
    assert run(tmp_path, "engine=rdo", *problem.split(), f"budget.generations={generations}").runs["solved"].all()


@pytest.mark.parametrize("classes", [False, True])
def test_the_preset_fits_a_table_larger_than_its_sample(classes, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (3000, 3)), columns=["a", "b", "c"])
    target = 1e6 + 1e3 * (frame["a"] * frame["b"] + frame["c"])
    frame.assign(y=pd.qcut(target, 3, ["low", "mid", "high"]) if classes else target).to_csv(
        tmp_path / "t.csv", index=False
    )
    table = ["problem=csv", f"problem.path={tmp_path / 't.csv'}", "problem.target=y"]
    record = run(tmp_path / "out", "engine=rdo", *table, "engine.population=100", "budget.generations=10")
    predictions, truth = record.model().predict(frame), pd.read_csv(tmp_path / "t.csv")["y"]
    assert np.mean(predictions == truth if classes else np.isclose(predictions, truth, 0, 1e-6)) > 0.9
    reply = sgp("run", *INLINE, "engine=rdo", *table, "budget.generations=0", f"out={tmp_path}/told")
    assert "look at 256 of the 2,250 training rows" in reply.out + reply.err


def test_one_rate_of_the_preset_leaves_the_rest_to_the_other(tmp_path):
    record = run(
        tmp_path, "engine=rdo", "problem=parity", "engine.mutation_rate=0.8", "budget.generations=2", "probes=[births]"
    )
    births = record.births.query("operator != 'elite'")
    assert ((births["operator"] == "subtree") != (births["mutation"] == "rdo")).all()
    assert 0.75 < (births["mutation"] == "rdo").mean() < 0.85


@pytest.mark.parametrize(
    "others",
    [
        {"replacement": "steady_state"},
        {"replacement": "plus", "population": 1, "crossover_rate": 0, "mutation_rate": 1, "mutation": ["lti"]},
        {"equalisation": "dynamic"},
        {"selection": "lexicase", "introns": 1},
        {"mutation_rate": 1e-9, "crossover_rate": 1e-9},
        {"crossover": "sdc", "crossover_rate": 1e-9, "tables": ["semantics"]},
    ],
    ids=lambda others: " ".join(others),
)
def test_they_combine_with_other_settings(others):
    search = Run(**{"crossover": "agx", "mutation": ["rdo", "sdm"], "max_size": 20, **others})
    search.advance(5)
    assert search.engine.population.sizes.max() <= 20
    assert search.engine.population.errors.tolist() == search.problem.errors(search.engine.population.programs).tolist()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("problem=ant engine.crossover=sac", "sac needs rows of inputs"),
        ("problem=classifier engine=rdo", "rdo needs real or boolean programs"),
        ("problem=friedman1 engine=rdo engine.library_size=1000000", "engine.library_size to 262,144"),
        ("problem=friedman1 engine.initialisation=competent engine.population=300000", "engine.population to"),
        ("problem=sextic engine.semantic_distance=[1,0.5]", "must be [low,high]"),
        ("problem=sextic engine=rdo engine.crossover_rate=0.9 engine.mutation_rate=0.9", "engine.one_operator=false"),
        ("problem=sextic engine.mutation=[rod]", "did you mean 'rdo'"),
    ],
)
def test_refusals(settings, cause, tmp_path):
    assert cause in refusal("run", *INLINE, *settings.split(), f"out={tmp_path}/out")
    assert not (tmp_path / "out" / "generations").exists() or not tables_in(tmp_path / "out")


def test_an_island_keeps_no_library_between_generations():
    search = Run(mutation=["rdo"])
    search.advance(2)
    assert "library" not in vars(search.engine.representation.variation.guide)


def test_a_population_of_constants_leaves_a_library_empty():
    search = Run(mutation=["rdo"], mutation_rate=1, crossover_rate=0, initial_programs=["0.9"])
    search.advance(2)
    assert search.engine.best_error() < search.errors[0]


def test_filters_work_on_symbols():
    search = Run("classifier", crossover="klx", mutation=["sdm", "sam"], initialisation="competent")
    search.advance(3)
    assert search.scorer.totals.evaluations > 5 * len(search.errors)
