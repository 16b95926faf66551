"""A Python script that builds a SymPy expression."""

from importlib import resources

from sgp.errors import InputError
from sgp.exports.notation import ARITHMETIC, ATOM, LOGIC, POWER, Form, Notation, Text, calls, infix, listing, signed
from sgp.exports.saved import Saved
from sgp.exports.source import VARIABLE, identifiers, render, with_constant_divisions
from sgp.exports.steps import Step, Steps, expand, meanings_for

LARGEST, DEEPEST = 20_000, 50  # SymPy recurses over an expression as a tree
FUNCTIONS = {
    **{name: name for name in ("sin", "cos", "tanh", "exp", "log", "sqrt")},
    **{name: name.capitalize() for name in ("abs", "min", "max", "pow", "and", "or", "xor", "not")},
    **{"equal": "Eq", "greater": "Gt", "logical_where": "ITE"},
}
BRANCHES = {"equal": "if_zero", "greater": "if_positive"}
_FORMS = {
    **ARITHMETIC,
    **calls(" ".join(FUNCTIONS), lambda name: f"sympy.{FUNCTIONS[name]}"),
    **calls(" ".join(BRANCHES.values()), str),
    "constant_div": ARITHMETIC["div"]._replace(pattern="sympy.S({0}) / {1}"),
    "square": Form("{0}**2", POWER, (ATOM,)),
    "where": Form("sympy.Piecewise(({1}, {0}), ({2}, True))"),
    "and": infix("&", LOGIC),
    "or": infix("|", LOGIC),
}
_FLATTENED = {"add": "add", "sub": "add", "mul": "mul", "and": "and", "or": "or", "xor": "xor"}
# In one condition each, which is all that `if_zero` and `if_positive` can take.
_DISCRETE = {"and": "(1 if b > 0 else 0) if a > 0 else 0"}


def write(model: Saved) -> str:
    program = with_constant_divisions(steps_of(model))
    reserved = ["sympy", "numpy", "inputs", "expression", "scores", *BRANCHES.values()]
    names = identifiers(model.inputs, reserved)
    notation = Notation(_FORMS, lambda value: signed(repr(number(value))), lambda index: Text(names[index]))
    has_branches = any(step.operation in BRANCHES.values() for step in program.steps)
    branches = resources.files(__package__).joinpath("sympy_branches.py").read_text("utf-8") if has_branches else ""
    code = listing(program, notation, VARIABLE)
    return render("sympy.jinja", model=model, names=names, code=code, branches=branches.partition("\n\n")[2])


def number(value: float) -> float:
    """Whole numbers are exact in SymPy."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def steps_of(model: Saved) -> Steps:
    meanings = meanings_for(model) | (_DISCRETE if model.domain == "discrete" else {})
    program = expand(model, "sympy", meanings)
    _check_limits(program)
    if model.domain != "boolean":
        return _without_nested_conditions(program)
    steps = [step._replace(operation="logical_where") if step.operation == "where" else step for step in program.steps]
    return Steps(steps, program.roots)


def _without_nested_conditions(program: Steps) -> Steps:
    """SymPy multiplies out the cases within a Piecewise's condition, in exponential time. Our own functions do not."""
    steps, moved, has_cases = list[Step](), list[int](), list[bool]()
    for step in program.steps:
        has_cases.append(step.operation == "where" or any(has_cases[operand] for operand in step.operands))
        operands = tuple(moved[operand] for operand in step.operands)
        if step.operation == "where" and has_cases[step.operands[0]]:
            test = steps[operands[0]]
            left, right = test.operands
            if steps[right] != Step("number", (), 0.0):
                steps.append(Step("sub", test.operands))
                left = len(steps) - 1
            steps[operands[0]] = Step("number", (), 0.0)  # the condition had no other use
            step, operands = Step(BRANCHES[test.operation]), (left, *operands[1:])
        steps.append(step._replace(operands=operands))
        moved.append(len(steps) - 1)
    return Steps(steps, [moved[root] for root in program.roots])


def _check_limits(program: Steps) -> None:
    sizes, depths = list[int](), list[int]()
    for step in program.steps:
        family = _FLATTENED.get(step.operation, "none")
        below = (depths[at] + (_FLATTENED.get(program.steps[at].operation) != family) for at in step.operands)
        sizes.append(1 + sum(sizes[operand] for operand in step.operands))
        depths.append(max(below, default=0))
        if sizes[-1] > LARGEST or depths[-1] > DEEPEST:
            excess = f"{LARGEST:,} nodes" if sizes[-1] > LARGEST else f"{DEEPEST} levels"
            raise InputError(f"written out, this model has more than {excess}, too many for sympy; export it as python")
