"""A mistake is refused in one line, before anything starts."""

import shutil
from pathlib import Path

import pytest
from running import INLINE, SMALL, refusal, run

MISTAKES = {
    "engine.populaton=3": "did you mean 'engine.population'?",
    "population=3": "did you mean 'engine.population'?",
    "problem=quartik": "did you mean 'quartic'?",
    "experiment=dmeo": "did you mean 'demo'?",
    "islands.topology=rng": "did you mean 'ring'?",
    "engine.functions=[add,sinn]": "did you mean 'sin'?",
    "probes=individual": "did you mean 'individuals'?",
    "quartic": "write key=value",
    "problem=quartic problem.bits=3": "problem.bits",
    "problem.path=data.csv": "is for problem=csv",
    "cluster.partition=long": "is for cluster=slurm",
    "tracking.experiment=mine": "is for tracking=mlflow",
    "engine.population=0": "engine.population=0",
    "engine.population=1.5": "engine.population=1.5",
    "engine.population=[1": "engine.population=[1",
    "engine.crossover_rate=1.1": "engine.crossover_rate=1.1",
    "engine.max_depth=false": "write engine.max_depth=null",
    "engine.max_size=None": "write engine.max_size=null",
    "engine.random_constants=[]": "write engine.random_constants=null",
    "budget.generations=true": "should be a number",
    "engine.initial_depth=4": "needs two numbers",
    "engine.crossover=none": "engine.crossover_rate=0",
    "engine.mutation=[]": "engine.mutation_rate=0",
    "budget.seconds=nan": "budget.seconds=nan",
    "budget.generations=-1": "budget.generations=-1",
    "seed=-1": "seed=-1",
    "seed=1,2": "add -m",
    "engine.functions=add,sub": "engine.functions=[add,sub]",
    "problem=csv": "needs problem.path",
    "problem=csv problem.path=absent.csv": "absent.csv",
    "problem=formula problem.formula=log(x)": "problem.range",
    "engine.initial_file=absent.txt": "engine.initial_file=absent.txt",
    "engine.initial_file=a.txt engine.initial_programs=[age]": "not both",
    "engine.initial_programs=[height]": "height",
    "islands.count=2 islands.rate=0.0001": "rounds to nobody",
    "islands.count=2 islands.migrants=501": "more than engine.population",
    "islands.count=2 islands.migrants=1 islands.rate=0.5": "not both",
    "islands.count=2 islands.edges=[[0,1]]": "needs islands.topology=edges",
    "islands.count=9 islands.degree=4": "needs islands.topology=random_regular",
    "islands.count=2 islands.topology=edges": "needs islands.edges",
    "islands.count=2 islands.topology=edges islands.edges=[[0,2]]": "[0, 2]",
    "islands.count=2 islands.topology=edges islands.edges=[[0,1],[0,1]]": "twice",
    "islands.count=2 islands.engines=[{populaton:3}]": "population",
    "islands.count=2 islands.engines=[{initial_file:absent.txt}]": "absent.txt",
    "islands.count=1 islands.engines=[{elites:0},{elites:2}]": "islands.count=1",
    "islands.count=100000 islands.topology=complete": "edges",
    "engine.population=${engine.population}": "derived from itself",
    "engine.population=${seed}": "seed",
    "engine.population=9**9**9*${islands.count}": "too large",
    "engine.population=open(${islands.count})": "not arithmetic",
    "-m engine.population=10,20,0": "(with engine.population=0)",
    "-m problem=quartic,parity engine.functions=[add]": "add",
    "-m seed=range(0,0)": "no values",
    "-m seed=range(0,5,0)": "seed=range(0,5,0)",
    "-m engine.crossover_rate=interval(0,1)": "range(",
    "-m problem=glob(zz*)": "matches nothing",
    "-m repeats=1,2": "cannot be swept",
    "-m engine.elites=1,2 engine.population=10,20,30 zip=[engine.elites,engine.population]": "same number",
    "-m zip=[engine.population]": "swept",
    "-m engine.population=range(2,1000) engine.tournament_size=range(1,1000)": "split",
    "--config-dir absent": "absent",
}
BAD_FILES = {
    "\n": "mine.yaml is empty",
    "engine: [": "line 1",
    "engine:\n\tpopulation: 3": "line 2",
    "engine: {population: 3, population: 4}": "duplicate key population",
    "engine: {populaton: 3}": "did you mean 'engine.population'?",
    "engine:\npopulation: 3": "`engine:` is empty",
    "engine: {population: '${'}": "experiment=mine",
    "engine: {max_depth: off}": "write engine.max_depth=null",
    "engine: {population: ???}": "experiment=mine",
    "- 1": "experiment=mine",
    "1: 2": "unknown setting '1'",
    "hello": "unknown setting 'hello'",
    "problem: parity": "sweep: {problem: NAME}",
    "defaults: [absent]": "absent",
    "sweep: [quartic]": "`sweep:` takes settings",
    "sweep: {1: 2}": "unknown setting '1'",
    "sweep: {engine.population: []}": "no values",
    "seed: !!python/object/apply:os.getpid []": "experiment=mine",
}


@pytest.mark.parametrize("typed", MISTAKES)
def test_a_mistake_on_the_command_line(typed):
    assert MISTAKES[typed] in refusal("run", *INLINE, *typed.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize("text", BAD_FILES)
def test_a_mistake_in_an_experiment_file(text):
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(text)
    assert BAD_FILES[text] in refusal("run", *INLINE, "experiment=mine")
    assert not Path("results").exists()


def test_a_file_is_not_taken_for_the_record():
    Path("notes").write_text("mine")
    assert "name a folder" in refusal("run", *INLINE, "out=notes")
    assert Path("notes").read_text() == "mine"


@pytest.mark.parametrize("arguments", [["status"], ["predict", "new.csv"], ["replay", "abc"]])
def test_a_folder_that_holds_no_record(arguments):
    assert "holds no record" in refusal(arguments[0], ".", *arguments[1:])


def test_a_record_that_was_copied_without_its_models():
    settings = [*SMALL, "budget.generations=0"]
    run("results", *settings)
    shutil.rmtree("results/models")
    assert "models lacks run" in refusal("predict", "results", "new.csv")
    assert run("results", *settings).model().formula
