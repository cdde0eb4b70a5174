"""A Numba type for VECTOR_SIZE float32 values that stay in vector registers.

LLVM splits each operation into whatever vectors the processor has. Numba's own vectoriser would
send the running sums of the neighbour search through memory. These functions exist only inside
kernels, where `array[i, j]` stands for the VECTOR_SIZE values on the last axis of a C-ordered
array.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

VECTOR_SIZE = 32

_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_SIZE)
_INDEX = ir.IntType(32)


class FloatVector(types.Type):  # type: ignore[misc]
    pass


float_vector = FloatVector("float_vector")
register_model(FloatVector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    """An intrinsic whose code is `emit(builder, *arguments)`, with arrays as their structures."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(
                signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
            )
        ]
        return emit(builder, *arguments)

    def declare(typing_context: Any, *arguments: Any) -> Any:
        return result(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(declare)


def _address(builder: Any, array: Any, i: Any, j: Any) -> Any:
    row = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
    vector = ir.VectorType(array.data.type.pointee, VECTOR_SIZE)
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [row])


def _load(builder: Any, array: Any, i: Any, j: Any) -> Any:
    return builder.load(_address(builder, array, i, j), align=4)


def _store(builder: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    builder.store(value, _address(builder, array, i, j), align=4)
    return value


def _shuffle(builder: Any, vector: Any, indices: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INDEX, len(indices)), list(indices))
    return builder.shuffle_vector(vector, vector, mask)


def _repeat(builder: Any, number: Any, count: int = VECTOR_SIZE) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, VECTOR_SIZE), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, number, _INDEX(0)), [0] * count)


def _load_scaled(builder: Any, array: Any, i: Any, j: Any, centre: Any, scale: Any) -> Any:
    centred = builder.fsub(_load(builder, array, i, j), _repeat(builder, centre))
    return builder.fptrunc(builder.fmul(centred, _repeat(builder, scale)), _VECTOR)


def _add_square(builder: Any, total: Any, a: Any, b: Any) -> Any:
    gap = builder.fsub(a, b)
    return builder.fadd(total, builder.fmul(gap, gap, flags=["contract"]), flags=["contract"])


def _choose(builder: Any, extreme: str, a: Any, b: Any) -> Any:
    # Not a comparison and a select, which LLVM may turn into a masked store: slow on AMD.
    name = f"llvm.{extreme}num.v{a.type.count}f32"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(a.type, [a.type] * 2), name
    )
    return builder.call(function, [a, b], fastmath=["nnan", "nsz"])


def _fold(builder: Any, extreme: str, vector: Any, count: int) -> Any:
    """Halve a vector down to `count` values, keeping the extreme of each two."""
    while (half := vector.type.count // 2) >= count:
        lower, upper = (_shuffle(builder, vector, range(at, at + half)) for at in (0, half))
        vector = _choose(builder, extreme, lower, upper)
    return vector


def _extreme(builder: Any, extreme: str, vector: Any) -> Any:
    return builder.extract_element(_fold(builder, extreme, vector, 1), _INDEX(0))


def _bits(builder: Any, comparison: str, vector: Any, number: Any) -> Any:
    count = vector.type.count
    flags = builder.fcmp_ordered(comparison, vector, _repeat(builder, number, count))
    return builder.zext(builder.bitcast(flags, ir.IntType(count)), ir.IntType(64))


def _any_below(builder: Any, vector: Any, number: Any) -> Any:
    return _bits(builder, "<", _fold(builder, "min", vector, 8), number)


load = _operation(float_vector, _load)
"""load(array, i, j)"""
load_scaled = _operation(float_vector, _load_scaled)
"""load_scaled(array, i, j, centre, scale): (float64 values - centre) * scale, rounded last."""
store = _operation(float_vector, _store)
"""store(array, i, j, value)"""
repeat = _operation(float_vector, _repeat)
"""repeat(number): a float32 in every slot."""
add = _operation(float_vector, lambda builder, a, b: builder.fadd(a, b))
subtract = _operation(float_vector, lambda builder, a, b: builder.fsub(a, b))
add_square = _operation(float_vector, _add_square)
"""add_square(total, a, b): total + (a - b)²"""
minimum = _operation(float_vector, lambda builder, a, b: _choose(builder, "min", a, b))
maximum = _operation(float_vector, lambda builder, a, b: _choose(builder, "max", a, b))
least = _operation(types.float32, lambda builder, a: _extreme(builder, "min", a))
greatest = _operation(types.float32, lambda builder, a: _extreme(builder, "max", a))
below = _operation(types.int64, lambda builder, a, number: _bits(builder, "<", a, number))
"""below(a, number): a bit for each slot that is less than the float32."""
any_below = _operation(types.int64, _any_below)
"""any_below(a, number): not 0 if `below` is not, and quicker."""
equal = _operation(types.int64, lambda builder, a, number: _bits(builder, "==", a, number))
first_bit = _operation(types.int64, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)))
"""first_bit(bits): the position of the lowest bit that is set."""
