"""The translator for some settings and a problem. It is made once, for all the islands and runs of a process."""

import functools
from typing import Any

import numpy as np

from sgp.core.registry import is_plugin
from sgp.engines.grammars import bnf
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.settings import GrammarSettings
from sgp.engines.grammars.translators import Derived, Expressions, Texts, Translator
from sgp.errors import InputError
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.primitives import Domain, Primitive, primitive
from sgp.trees.alphabet import check_constants


def translator_for(settings: GrammarSettings, problem: BaseProblem) -> Translator:
    domain = problem.domain
    if settings.rules is None:
        if domain == "text":
            raise InputError("problem=text needs engine.grammar, the file of a grammar")
        check_constants(domain, settings.constants, settings.random_constants)
        functions = tuple(primitive(domain, name, wide=True) for name in settings.functions)
        constants = np.array(settings.constants, np.float64).tobytes()  # which tell 0 from -0
        return _derived(domain, functions, len(problem.input_names), constants, settings.random_constants)
    functions = tuple(primitive(domain, name) for name in settings.functions if is_plugin(name))
    ranges = tuple((name, _range(name, problem)) for name in bnf.RANGES if name in settings.outline().ranges)
    return _written(settings.rules, settings.dialect, ranges, domain, tuple(problem.input_names), functions)


@functools.lru_cache(16)
def _derived(
    domain: Domain, functions: tuple[Primitive, ...], inputs: int, constants: bytes, random_constants: Any
) -> Translator:
    names = [function.name for function in functions]
    return Derived(domain, names, inputs, np.frombuffer(constants).tolist(), random_constants)


@functools.lru_cache(16)
def _written(
    text: str,
    dialect: bnf.Dialect,
    ranges: tuple[tuple[str, range], ...],
    domain: Domain,
    input_names: tuple[str, ...],
    functions: tuple[Primitive, ...],
) -> Translator:
    grammar = Grammar(bnf.read(text, dialect, dict(ranges).__getitem__))
    names = [function.name for function in functions]
    return Texts(grammar) if domain == "text" else Expressions(grammar, domain, input_names, names)


def _range(name: str, problem: BaseProblem) -> range:
    """The inputs' numbers, or the values that the inputs or the target take."""
    if name == "dataset_n_vars" and problem.input_names:
        return range(len(problem.input_names))
    if isinstance(problem, FiniteValuedProblem):
        return range(problem.first, problem.first + (problem.values if name == "dataset_n_is" else problem.classes))
    if isinstance(problem, SupervisedProblem):
        values = problem.inputs if name == "dataset_n_is" else problem.target
        if (values % 1 == 0).all() and values.min() >= 0:
            return range(int(values.max()) + 1)
    raise InputError(f"engine.grammar has GE_RANGE:{name}, which needs data of whole numbers from 0; write GE_RANGE:n")
