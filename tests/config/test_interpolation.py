"""`${...}` and `~key`. The oracle is OmegaConf itself, on the settings that the run really has."""

import itertools
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import yaml
from omegaconf import OmegaConf
from running import refusal, sgp

from islands.config import grid


def configs(*arguments):
    reply = sgp("run", *arguments, "--cfg", "job")
    assert reply.status == 0, reply.err
    return list(yaml.safe_load_all(reply.out))


def write_experiment(text):
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(text)


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("SEVEN", "7")
    monkeypatch.setenv("WHICH", "population")
    monkeypatch.setenv("ODD", "a${b}")
    monkeypatch.delenv("UNSET", raising=False)


@pytest.mark.parametrize("others", ["problem=diabetes", "-m problem=quartic,parity engine.population=30,40"])
@pytest.mark.parametrize(
    "text",
    [
        "${oc.select:engine.population,5}",
        "${oc.select:engine.no_such_setting,5}",
        "${oc.select:problem.bits,${engine.population}}",
        "${oc.select:budget.generations,5}",
        "${engine.${oc.env:WHICH}}",
        "${oc.env:UNSET,${oc.env:SEVEN}}",
        "${oc.env:UNSET,${engine.population}}",
        "${oc.decode:${oc.env:SEVEN}}",
        "${engine.initial_depth[1]}",
        "${engine.initial_depth.1}",
        "${.count}",
        "${..engine.population}",
    ],
)
def test_a_value_is_what_omegaconf_makes_of_the_runs_own_settings(text, others):
    for config in configs(*others.split(), f"islands.interval={text}"):
        oracle = OmegaConf.create(config | {"islands": config["islands"] | {"interval": text}})
        assert config["islands"]["interval"] == int(oracle.islands.interval)


def test_a_default_that_depends_on_other_settings_is_the_one_that_the_run_gets():
    typed = ["-m", "problem=lid", "problem.depth=5,400", "islands.interval=${engine.max_depth}"]
    derived = ["problem=lid", "problem.depth=${oc.env:SEVEN}*60", "islands.interval=${engine.max_depth}"]
    shallow, deep, deeper = configs(*typed, "problem.leaves=8,500", "zip=[problem.depth,problem.leaves]") + configs(
        *derived, "problem.leaves=500"
    )
    assert shallow["islands"]["interval"] == shallow["engine"]["max_depth"]
    assert (deep["islands"]["interval"], deeper["islands"]["interval"]) == (800, 840)


def test_arithmetic_takes_each_interpolation_as_one_number():
    (config,) = configs(
        "engine.population=10+${oc.env:SEVEN}",
        "budget.evaluations=${oc.select:engine.population,5}*2",
        "islands.interval=${oc.env:UNSET,-3}**2",
    )
    assert (config["budget"]["evaluations"], config["islands"]["interval"]) == (34, 9)


def test_an_islands_engine_may_be_derived():
    typed = ["islands.count=2", "engine.population=30", "islands.engines=[{elites:0},{elites:${oc.env:SEVEN}}]"]
    write_experiment("islands: {count: 2, engines: [{elites: 0}, {elites: '${engine.population}//10'}]}")
    assert int(configs(*typed)[0]["islands"]["engines"][1]["elites"]) == 7
    assert configs("experiment=mine", "engine.population=30")[0]["islands"]["engines"][1]["elites"] == 3


def test_now_is_one_time_for_the_whole_command(monkeypatch):
    class Clock:
        now = (datetime(2030, 1, 1, 23, 59, 59) + timedelta(seconds) for seconds in itertools.count()).__next__

    monkeypatch.setattr(grid, "datetime", Clock)
    found = configs("-m", "engine.elites=0,1", "out=runs/${now:%Y-%m-%d}/${now:%H-%M-%S}", "islands.interval=${now:%d}")
    assert [(config["out"], config["islands"]["interval"]) for config in found] == [("runs/2030-01-01/23-59-59", 1)] * 2


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("a${b", "a${b"),
        (r"a\${b}", "a${b}"),
        (r"${\rm{x}}$", r"${\rm{x}}$"),
        ("${oc.env:ODD}", "a${b}"),
        ("${oc.env:SEVEN}/a${b", "7/a${b"),
        ("${problem}-${islands.count}", "diabetes-1"),
    ],
)
def test_text_stays_text_also_where_another_setting_takes_it(typed, text):
    (config,) = configs(f"out={typed}", "tracking.experiment=${oc.select:out}")
    assert config["out"] == config["tracking"]["experiment"] == text


def test_text_in_a_list_stays_text():
    (config,) = configs("cluster=slurm", r"cluster.setup=[cd \${HOME}]", "out=${cluster.setup[0]}")
    assert config["cluster"]["setup"] == [config["out"]] == ["cd ${HOME}"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("engine.elites=${engine.populaton}", "did you mean 'engine.population'?"),
        ("engine.elites=${oc.select:seed,1}", "from the seed"),
        ("engine.elites=${oc.select:engine.elites,1}", "derived from itself"),
        ("engine.elites=${oc.env:UNSET}", "'UNSET' not found"),
        ("engine.elites=${budget.seconds}", "give budget.seconds one"),
        ("budget.evaluations=${budget.generations}*500", "give budget.generations one"),
        ("out=${oc.env:UNSET,${oc.env:SEVEN}", "cannot work out out="),
        ("out=${no_such_resolver:1}", "no_such_resolver"),
        ("out=${hydra:runtime.cwd}", "cannot work out out="),
        ("out=${islands}", "whole group"),
        ("-m engine.population=10,20 out=runs/${engine.population}", "cannot be derived from a swept setting"),
        ("~engine.max_size", "write engine.max_size=null"),
        ("~engine", "choose with engine=NAME"),
        ("~population", "did you mean 'engine.population'?"),
        ("~engine.elites engine.elites=2", "both given and deleted"),
    ],
)
def test_what_cannot_be_resolved_is_refused(typed, message):
    assert message in refusal("run", "--dry-run", *typed.split())


def test_a_deleted_setting_takes_its_default():
    write_experiment("engine: {population: 33}\nsweep: {engine.elites: [2, 3]}")
    assert configs("experiment=mine", "~engine.population", "~engine.elites") == configs()
    assert configs("experiment=mine", "~engine.population=33") == configs("-m", "engine.elites=2,3")
    assert "as 33" in refusal("run", "--dry-run", "experiment=mine", "~engine.population=34")


def test_a_sweep_without_interpolation_never_reaches_the_resolver(monkeypatch):
    monkeypatch.delattr(grid, "with_derived_values")
    assert len(configs("-m", "engine.elites=0,1")) == 2
