"""Short vectors for kernels, as LLVM vector values.

Automatic vectorisation gives up silently, and never interleaves long dependency chains. These operations always become
vector instructions of whatever width the CPU has, and each lane gets exactly the IEEE result of the scalar operation.
Python's operators work on them, with scalars broadcast. A comparison gives a mask for `where` and `any_lane`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8  # rows are padded to a multiple of this

Vector = Any  # in annotations: lanes inside a kernel
_REALS = {types.float64: ir.DoubleType(), types.float32: ir.FloatType()}
_ELEMENTS = {**_REALS, types.int64: ir.IntType(64), types.int32: ir.IntType(32), types.boolean: ir.IntType(1)}


class Lanes(types.Type):
    """Numba's type for a SIMD vector of `width` elements."""

    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        self.llvm = ir.VectorType(_ELEMENTS[element], width)
        super().__init__(f"Lanes({element}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    first = builder.insert_element(
        lanes.llvm(None), context.cast(builder, value, kind, lanes.element), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.width)(None))


def _lanewise(result: Any, lanes: Lanes, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> tuple[Any, Any]:
    """The signature and code of an operation whose arguments are all broadcast to `lanes`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, *(_broadcast(context, builder, *pair, lanes) for pair in zip(values, kinds, strict=True)))

    return result(*kinds), generate


def _llvm_function(name: str, lanes: Lanes) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(lanes.llvm, [lanes.llvm] * len(values))
        suffix = f"v{lanes.width}{'f' if lanes.element in _REALS else 'i'}{lanes.element.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values)

    return emit


def _define_operator(function: Any, for_reals: str, for_integers: str, is_comparison: bool = False) -> None:
    def result(a: Any, b: Any) -> Any:
        lanes = _first_lanes(a, b)
        if lanes is None or (isinstance(a, Lanes) and isinstance(b, Lanes) and a != b):
            return None
        return Lanes(types.boolean, lanes.width) if is_comparison else lanes

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _first_lanes(*signature.args)
        a, b = (_broadcast(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True))
        is_real = lanes.element in _REALS
        if not is_comparison:
            return getattr(builder, for_reals if is_real else for_integers)(a, b)
        if not is_real:
            return builder.icmp_signed(for_integers, a, b)
        return (builder.fcmp_unordered if for_reals == "!=" else builder.fcmp_ordered)(for_reals, a, b)

    type_callable(function)(lambda _: result)
    for scalar in (types.Number, types.Boolean):
        lower_builtin(function, Lanes, scalar)(generate)
        lower_builtin(function, scalar, Lanes)(generate)
    lower_builtin(function, Lanes, Lanes)(generate)


for _name, _for_reals, _for_integers in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and_", "", "and_"),
    ("or_", "", "or_"),
    ("xor", "", "xor"),
    ("lshift", "", "shl"),
    ("rshift", "", "lshr"),  # fills with zeros: AVX2 has no signed 64-bit shift
]:
    _define_operator(getattr(operator, _name), _for_reals, _for_integers)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator(getattr(operator, _name), _sign, _sign, is_comparison=True)


def _loading(lanes: Lanes, *kinds: Any) -> tuple[Any, Any]:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], lanes.llvm.as_pointer()), align=8, typ=lanes.llvm)

    return lanes(types.int64, *kinds), generate


@intrinsic(prefer_literal=True)
def load(_: Any, address: Any, width: Any) -> Any:
    """Reads `width` (a constant) float64 values from a byte address."""
    return _loading(Lanes(types.float64, width.literal_value), width)


@intrinsic(prefer_literal=True)
def load_as(_: Any, address: Any, width: Any, example: Any) -> Any:
    """As `load`, for values of the same type as the scalar `example`."""
    return _loading(Lanes(example, width.literal_value), width, example)


@intrinsic
def gather(_: Any, table: Any, indices: Any) -> Any:
    """table[index] for each lane, from a contiguous float64 array. Bounds are not checked."""
    lanes = Lanes(types.float64, indices.width)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        result = lanes.llvm(None)
        for position in map(ir.IntType(32), range(lanes.width)):
            address = builder.gep(data, [builder.extract_element(values[1], position)])
            result = builder.insert_element(result, builder.load(address), position)
        return result

    return lanes(table, indices), generate


@intrinsic
def store(_: Any, address: Any, x: Any) -> Any:
    """Writes a vector to a byte address."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[1], builder.inttoptr(values[0], x.llvm.as_pointer()), align=8)

    return types.void(types.int64, x), generate


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, width: Any) -> Any:
    """`width` (a constant) copies of a scalar."""
    lanes = Lanes(types.float64 if isinstance(value, types.Float) else types.int64, width.literal_value)
    return lanes(value, width), lambda context, builder, _, values: _broadcast(
        context, builder, values[0], value, lanes
    )


@intrinsic
def like(_: Any, x: Any, value: Any) -> Any:
    """Copies of a scalar, in lanes of the same kind as x."""
    return x(x, value), lambda context, builder, _, values: _broadcast(context, builder, values[1], value, x)


@intrinsic
def lane(_: Any, x: Any, index: Any) -> Any:
    """The element of a vector at that index."""
    return x.element(x, types.int64), lambda _context, builder, _signature, values: builder.extract_element(*values)


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """For each lane, a if the mask holds, and otherwise b."""
    lanes = _first_lanes(a, b) or Lanes(types.float64, mask.width)
    return _lanewise(lanes, lanes, (mask, a, b), lambda builder, *values: builder.select(*values))


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    """Whether the mask holds in any lane."""
    packed = ir.IntType(mask.width)
    return _lanewise(
        types.boolean,
        mask,
        (mask,),
        lambda builder, x: builder.icmp_unsigned("!=", builder.bitcast(x, packed), packed(0)),
    )


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding, on every CPU."""
    lanes = _first_lanes(a, b, c)
    return _lanewise(lanes, lanes, (a, b, c), _llvm_function("fma", lanes))


@intrinsic
def absolute(_: Any, x: Any) -> Any:
    """|x| in each lane."""
    return _lanewise(x, x, (x,), _llvm_function("fabs", x))


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    """The square root of each lane."""
    return _lanewise(x, x, (x,), _llvm_function("sqrt", x))


@intrinsic
def count_ones(_: Any, x: Any) -> Any:
    """The number of set bits in each lane of integers."""
    return _lanewise(x, x, (x,), _llvm_function("ctpop", x))


def _reinterpret(x: Any, source: str, target: str) -> Any:
    if isinstance(x, Lanes):
        result, argument = Lanes(getattr(types, f"{target}{x.element.bitwidth}"), x.width), x
    else:
        result, argument = getattr(types, f"{target}64"), getattr(types, f"{source}64")
    return result(argument), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(result)
    )


@intrinsic
def to_bits(_: Any, x: Any) -> Any:
    """The integers with the same bits, of lanes or of a float64."""
    return _reinterpret(x, "float", "int")


@intrinsic
def from_bits(_: Any, x: Any) -> Any:
    """The inverse of `to_bits`."""
    return _reinterpret(x, "int", "float")


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Any:
    """memcpy between byte addresses. Assigning to a slice is several times slower on short ones."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2]]
        cgutils.raw_memcpy(builder, *pointers, values[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def call(_: Any, function: Any, target: Any, a: Any, b: Any, c: Any, size: Any) -> Any:
    """Run the tile loop that was compiled at the address `function`."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        signature = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 5)
        builder.call(builder.inttoptr(values[0], signature.as_pointer()), values[1:])

    return types.void(*[types.int64] * 6), generate


TILE_LOOP = types.void(*[types.int64] * 5)  # addresses of the target and of three operands, then their size in bytes
