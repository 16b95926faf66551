import numpy as np
import pytest
from semantic_runs import advanced, built, migrate, model_of, vectors

from sgp.engines.geometric.ancestry import FIRST, ID, NOBODY, SECOND
from sgp.engines.geometric.representation import records_of
from sgp.errors import InputError
from sgp.programs.model import Model


def ancestor_ids(engine, records):
    table, found, pending = engine.representation.ancestry.records.tolist(), set(), list(records)
    while pending:
        if (place := pending.pop()) != NOBODY and table[place][ID] not in found:
            found.add(table[place][ID])
            pending += table[place][FIRST : SECOND + 1]
    return found


def test_dead_ancestry_is_freed():
    engine, _ = built("gsgp", "sextic", population=50, crossover_rate=0)
    living = ancestor_ids(advanced(engine, 2000), records_of(engine.population))
    assert len(living) < 3000  # of 100,000 births
    assert len(engine.representation.ancestry) < 2 * len(living) + 1500


def test_a_champion_of_immense_size_saves_and_predicts_its_vector():
    engine, problem = built("gsgp", "sextic", population=8, elites=0, crossover_rate=1, step=0.01)
    model = Model.from_json(model_of(advanced(engine, 1500), 0).to_json())
    assert model.size > 2**1499 and engine.population.mean_size() == np.inf
    assert model.predict(problem.inputs.T).tolist() == vectors(engine)[0].tolist()
    with pytest.raises(InputError, match=r"about 10\^45\d"):
        _ = model.formula


def test_migrants_bring_exactly_the_ancestry_that_is_lacking():
    engines = [advanced(built("gsgp", "sextic", island=at, population=10)[0], 1) for at in range(3)]
    problem, brought, lines = built("gsgp", "sextic")[1], 0, 0
    for epoch in range(60):
        home, *sources = (engines[(epoch + at) % 3] for at in range(3))
        needed = set().union(*(ancestor_ids(source, records_of(source.population)[-1:]) for source in sources))
        lacking = needed - set(home.representation.ancestry.records[:, ID].tolist())
        sent, _ = migrate(home, sources)
        assert sorted(sent) == sorted(lacking)
        for at, source in enumerate(sources):
            assert model_of(home, at).predict(problem.inputs.T).tolist() == vectors(source)[-1].tolist()
        brought, lines = brought + len(sent), lines + len(needed)
        for engine in engines:
            advanced(engine, 3)
    assert 0 < brought < lines / 5


def test_a_long_line_takes_few_rounds():
    home, source = (built("gsgp", "sextic", island=at, population=2, elites=0, crossover_rate=0)[0] for at in (0, 1))
    sent, rounds = migrate(advanced(home, 1), [advanced(source, 3000)])
    assert len(sent) == 3000 and rounds <= 5
