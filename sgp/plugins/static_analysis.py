"""What the text of users' modules says about their data: whether they may read any, and which values are no data.

A date or a host's name stays the same while a fingerprint is taken twice, and yet differs tomorrow or elsewhere. Such
values are known by the calls that they come from, since the values themselves look like any other data.
"""

import ast
import functools
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sgp.plugins.sources import Sources

_COMPUTING_LIBRARIES = {
    *["__future__", "abc", "bisect", "cmath", "collections", "copy", "dataclasses", "enum", "fractions", "functools"],
    *["heapq", "itertools", "math", "numba", "numpy", "operator", "random", "statistics", "typing"],
    *["sgp.plugins", "sgp.programs.words", "sgp.randomness", "sgp.trees.alphabet"],
}
# The ways to read data that Python and those libraries offer, and the methods of a setting that is a path
_INPUT_CALLS = re.compile(
    r"open\w*|load|loadtxt|genfromtxt|fromfile|fromregex|memmap|ctypes\w*|DataSource|input|eval|exec|__import__"
    r"|_?os|_?sys|read_\w+|r?glob|iterdir"
)
_INCIDENTAL_CALLS = re.compile(
    r"(time|monotonic|perf_counter|process_time|thread_time)(_ns)?|now|utcnow|today|strftime|ctime|asctime|localtime"
    r"|gmtime|get[acm]time|getp?pid|getuid|getuser|getlogin|get_ident|get_native_id|current_process|current_thread"
    r"|gethostname|getfqdn|getnode|node|uname|platform|machine|processor|python_version|\w*cpu_count|sched_getaffinity"
    r"|default_timer|id|hash|fileno|getsockname|urandom|SystemRandom|isatty|getloadavg|getrusage|virtual_memory"
)
_INCIDENTAL_ATTRIBUTES = {"argv", "__version__", "version_info", "st_atime", "st_ctime", "st_mtime", "st_mtime_ns"}
# Environment variables, and what pandas and NumPy take for the present
_INCIDENTAL_TEXTS = re.compile(r"(SLURM|RAY|PBS|OMP|CUDA)_[A-Z_]+|HOST(NAME)?|USER|LOGNAME|SHELL|TERM|now|today")
# Arithmetic and square roots give the same bits on every CPU. These functions, and any other library, may not.
_EXACT_LIBRARIES = {*sys.stdlib_module_names, "sgp", "numpy", "pandas", "pyarrow", "h5py", "openpyxl", "yaml"}
_INEXACT_CALLS = re.compile(
    r"(a|arc)?(sin|cos|tan)[hc2]?|exp(2|m1)?|log(2|10|1p|addexp2?)?|(float_)?pow(er)?|cbrt|hypot|angle|(log|geom)space"
    r"|\w*dot|matmul|einsum|inner|linalg|lstsq|solve|p?inv|svd|eigh?|norm|i?r?fft\w*|\w*fit|roots|convolve|corr\w*|cov"
    r"|interp\w*|ewm|rolling|std|var|eval|complex"
)
_ADDITIONS = {"append", "add", "extend", "insert", "setdefault", "write"}
_SEEDINGS = {"seed", "Random", "RandomState", "default_rng", "SeedSequence", "manual_seed"}


class ModuleAnalysis(NamedTuple):
    """What reading some modules' text has shown."""

    may_read_data: bool  # otherwise the text alone decides what the modules do
    names: frozenset[str]  # all variables that the text mentions, unlike the rest of what `import *` brings
    incidental: frozenset[str]  # variables, attributes and keys that come from the clock, the process or the machine
    arbitrary: frozenset[str]  # uninitialised memory, lists in the order of a set, and caches of programs' scores
    has_incidental_seed: bool
    has_sets: bool  # whose order differs between processes
    is_exact: bool  # they compute nothing whose last bits depend on the CPU, so every digit of their data counts


def may_read_data(module: str, sources: Sources) -> bool:
    """Whether a module may read data. An installed one is taken to, unless it is a library of mathematics."""
    if module in sources and sources[module].travels:
        return analysis_of(sources).may_read_data
    return module.partition(".")[0] not in {*_COMPUTING_LIBRARIES, "builtins", "scipy", "sklearn"}


def analysis_of(sources: Sources) -> ModuleAnalysis:
    """Analyses the user's own modules among these."""
    return _analysis(tuple((name, source.text) for name, source in sorted(sources.items()) if source.travels))


@functools.lru_cache(maxsize=64)
def _analysis(texts: tuple[tuple[str, bytes], ...]) -> ModuleAnalysis:
    nodes: list[ast.AST] = []
    for _, text in texts:
        with suppress(SyntaxError, ValueError):  # importing it will say so
            nodes += ast.walk(ast.parse(text))
    own = {name.partition(".")[0] for name, _ in texts}
    libraries = {name for node in nodes for name in _imported(node) if name.partition(".")[0] not in own}
    assignments = [pair for node in nodes for pair in _assignments(node)]
    sets = {name for name, value in assignments if _is_set(value)}

    incidental = _incidental_names(assignments, set())
    seeds = [seed for node in nodes if _called(node) in _SEEDINGS for seed in [*ast.iter_child_nodes(node)][1:]]
    if has_incidental_seed := any(_is_incidental(seed, incidental) for seed in seeds):
        incidental = _incidental_names(assignments, incidental | {"random"})
    may_round_differently = any(map(_is_inexact, nodes)) or any(map(_is_set, nodes))  # a sum depends on its order
    return ModuleAnalysis(
        may_read_data=not _are_among(libraries, _COMPUTING_LIBRARIES) or any(map(_may_take_input, nodes)),
        names=frozenset(node.id for node in nodes if isinstance(node, ast.Name)),
        incidental=frozenset(incidental),
        arbitrary=frozenset(name for name, value in assignments if _is_arbitrary(value, sets)) | _caches(nodes),
        has_incidental_seed=has_incidental_seed,
        has_sets=any(map(_is_set, nodes)),
        is_exact=bool(texts) and _are_among(libraries, _EXACT_LIBRARIES) and not may_round_differently,
    )


def _are_among(modules: set[str], libraries: set[str]) -> bool:
    return all(name in libraries or name.partition(".")[0] in libraries for name in modules)


def _is_inexact(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Pow | ast.MatMult):
        exponent = node.right if isinstance(node, ast.BinOp) else node.value
        return not (isinstance(exponent, ast.Constant) and exponent.value in (2, 0.5))
    return bool(_INEXACT_CALLS.fullmatch(node.name if isinstance(node, ast.alias) else _name(node)))


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [] if node.level else [node.module or ""]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def _may_take_input(node: ast.AST) -> bool:
    name = node.name if isinstance(node, ast.alias) else _name(node)
    is_input_of_a_language = isinstance(node, ast.Attribute) and name == "input"
    return bool(name and _INPUT_CALLS.fullmatch(name)) and not is_input_of_a_language


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yields pairs of a name and an expression that it may stand for."""
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                yield from _bound(target, value)
        case ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr() if node.value:
            yield from _bound(node.target, node.value)
        case ast.Call(func=ast.Attribute(value=container, attr=method), args=[*_, added]) if method in _ADDITIONS:
            yield from _bound(container, ast.List([added]))
        case ast.alias(name=name, asname=str(alias)) if _INCIDENTAL_CALLS.fullmatch(name):
            yield alias, ast.Call(ast.Name(name), [], [])
        case ast.FunctionDef():
            returned = [part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value]
            yield from ((node.name, value) for value in returned)


def _bound(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(target, ast.Tuple | ast.List):
        is_paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
        for place, part in enumerate(target.elts):
            yield from _bound(part, value.elts[place] if is_paired else value)  # type: ignore[attr-defined]
    elif isinstance(value, ast.Dict) and all(map(_text, value.keys)):
        yield from ((_text(key), part) for key, part in zip(value.keys, value.values, strict=True))
    elif name := _name(target):
        yield name, value
    elif isinstance(target, ast.Subscript):
        yield from _bound(target.value, ast.List([value]))


def _incidental_names(assignments: list[tuple[str, ast.AST]], found: set[str]) -> set[str]:
    while more := {name for name, value in assignments if name not in found and _is_incidental(value, found)}:
        found = found | more
    return found


def _is_incidental(expression: ast.AST, names: set[str]) -> bool:
    def is_source(node: ast.AST) -> bool:
        if isinstance(node, ast.keyword) and node.arg == "default_factory":
            return bool(_INCIDENTAL_CALLS.fullmatch(_name(node.value)))
        is_unseeded = isinstance(node, ast.Call) and _called(node) in _SEEDINGS and not (node.args or node.keywords)
        is_outside = _INCIDENTAL_CALLS.fullmatch(_called(node)) or _INCIDENTAL_TEXTS.fullmatch(_text(node))
        return bool(is_unseeded or is_outside) or _name(node) in names or _name(node) in _INCIDENTAL_ATTRIBUTES

    return any(map(is_source, ast.walk(expression)))


def _caches(nodes: list[ast.AST]) -> set[str]:
    """Returns the containers that `score` fills under a program's formula. One kept on disk grows with each run."""
    found: set[str] = set()
    for score in [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == "score"]:
        programs, parts = {argument.arg for argument in score.args.args[1:2]}, list(ast.walk(score))
        keys = {name for part in parts for name, value in _assignments(part) if _has_formula(value, programs)}
        stores = [part for part in parts if isinstance(part, ast.Subscript) and isinstance(part.ctx, ast.Store)]
        found |= {_name(at.value) for at in stores if _name(at.slice) in keys or _has_formula(at.slice, programs)}
    return found


def _has_formula(expression: ast.AST, programs: set[str]) -> bool:
    texts = [
        node
        for node in ast.walk(expression)
        if isinstance(node, ast.FormattedValue) or _called(node) in ("str", "repr")
    ]
    return any(_name(part) in programs for text in texts for part in ast.iter_child_nodes(text))


def _is_set(node: ast.AST) -> bool:
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) in ("set", "frozenset")


def _is_arbitrary(value: ast.AST, sets: set[str]) -> bool:
    if isinstance(value, ast.Call) and value.args and _called(value) in ("array", "asarray", "list", "tuple", "join"):
        is_joined_set = _called(value) == "join" and (_is_set(value.args[0]) or _name(value.args[0]) in sets)
        return is_joined_set or _is_arbitrary(value.args[0], sets)
    if isinstance(value, ast.ListComp | ast.GeneratorExp):
        return any(_is_set(loop.iter) or _name(loop.iter) in sets for loop in value.generators)
    return _called(value) in ("empty", "empty_like")


def _name(node: ast.AST) -> str:
    """Returns the name of a variable, an attribute or a key, and otherwise an empty string."""
    if isinstance(node, ast.Subscript):
        return _text(node.slice)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _called(node: ast.AST) -> str:
    return _name(node.func) if isinstance(node, ast.Call) else ""


def _text(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
