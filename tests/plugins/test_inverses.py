"""Users' functions under semantic backpropagation."""

from running import INLINE, refusal, run

FUNCTIONS = """
    from sgp.plugins import primitive

    @primitive(inverse=lambda y: y / 3)
    def triple(a):
        return 3 * a

    def cube(a):
        return a * a * a
"""
RDO = ["engine=rdo", "problem=formula", "problem.formula=3*(x + 0.123456)", "problem.scaling=false"]


def test_a_function_without_an_inverse_is_named_before_the_run(write):
    write(FUNCTIONS)
    assert "rdo needs an inverse of mine.cube;" in refusal("run", *INLINE, *RDO, "engine.functions=[add,mine.cube]")


def test_a_users_inverse_carries_the_target_down(write, folder):
    write(FUNCTIONS)
    start = ["engine.functions=[add,mine.triple]", "engine.initial_programs=['mine.triple(x + 1)']"]
    small = ["engine.population=100", "engine.mutation_rate=1", "budget.generations=1"]
    assert run(folder / "out", *RDO, *start, *small).runs["best_error"][0] < 1e-12
