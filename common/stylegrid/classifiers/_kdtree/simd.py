"""Numba types for whole numbers that stay in vector registers.

A *vector* has an int32 for each of LANES queries, and a *tile* has a vector for each of a block's
WIDTH slots. LLVM turns each operation into whatever instructions the processor has; Numba's own
vectoriser would send the running sums of the neighbour search through memory.

These functions exist only inside kernels, where `array[i, j]` stands for the last axis of a
C-ordered int32 array: a vector, or a block's slots. Coordinates are int16, so each is in a *pair*.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from stylegrid.classifiers.compiled import LANES

WIDTH = 8

_INT = ir.IntType(32)
_VECTOR, _PAIRS = ir.VectorType(_INT, LANES), ir.VectorType(ir.IntType(16), 2 * LANES)
_TILE = ir.ArrayType(_VECTOR, WIDTH)


class _Registers(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Any) -> None:
        super().__init__(str(layout))
        self.layout = layout


register_model(_Registers)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))
vector, tile = _Registers(_VECTOR), _Registers(_TILE)


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes an intrinsic of `emit(builder, *arguments)`, which gets arrays as their structures."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            arguments = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args[0], values, strict=True)
            ]
            return emit(builder, *arguments)

        def declare(typing_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(declare)

    return decorate


def _address(builder: Any, array: Any, i: Any, j: Any, kind: Any = _VECTOR) -> Any:
    row = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
    return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [row])


def _shuffle(builder: Any, values: Any, indices: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(indices)), list(indices))
    return builder.shuffle_vector(values, values, mask)


def _repeat(builder: Any, number: Any) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, LANES), None)
    return _shuffle(builder, builder.insert_element(empty, number, _INT(0)), [0] * LANES)


def _slot(builder: Any, array: Any, i: Any, j: Any, slot: int) -> Any:
    slots = _address(builder, array, i, j, ir.ArrayType(_INT, WIDTH))
    return _repeat(builder, builder.load(builder.gep(slots, [_INT(0), _INT(slot)])))


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(kind, [kind] * len(values)),
        f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}",
    )
    return builder.call(function, values)


def _add_squares(builder: Any, sums: Any, queries: Any, points: Callable[[int, Any], Any]) -> Any:
    # Slot by slot, or LLVM runs out of registers. It makes one instruction of each pair's squares.
    queries = builder.bitcast(queries, _PAIRS)
    for slot in range(WIDTH):
        gaps = builder.sub(points(slot, queries), queries)
        gaps = builder.sext(gaps, ir.VectorType(_INT, 2 * LANES))
        squares = builder.mul(gaps, gaps)
        both = builder.add(*(_shuffle(builder, squares, range(at, 2 * LANES, 2)) for at in (0, 1)))
        total = builder.add(builder.extract_value(sums, slot), both)
        sums = builder.insert_value(sums, total, slot)
    return sums


@_operation(vector)
def load(builder: Any, array: Any, i: Any, j: Any) -> Any:
    return builder.load(_address(builder, array, i, j), align=4)


@_operation(types.boolean)
def store(builder: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """A tile fills `array[i, j : j + WIDTH]`."""
    address = builder.bitcast(_address(builder, array, i, j), value.type.as_pointer())
    builder.store(value, address, align=4)
    return cgutils.true_bit


@_operation(vector)
def repeat(builder: Any, number: Any) -> Any:
    return _repeat(builder, builder.trunc(number, _INT))


@_operation(tile)
def spread(builder: Any, array: Any, i: Any, j: Any) -> Any:
    """Each slot's value, for every query."""
    return cgutils.pack_array(builder, [_slot(builder, array, i, j, at) for at in range(WIDTH)])


@_operation(tile)
def add_points(builder: Any, sums: Any, queries: Any, array: Any, block: Any, pair: Any) -> Any:
    """Add the squared distances, in one pair of columns, to a block's points."""

    def point(slot: int, _: Any) -> Any:
        return builder.bitcast(_slot(builder, array, block, pair, slot), _PAIRS)

    return _add_squares(builder, sums, queries, point)


@_operation(tile)
def add_boxes(
    builder: Any, sums: Any, queries: Any, array: Any, low: Any, high: Any, pair: Any
) -> Any:
    """The same for the boxes whose corners are the blocks `low` and `high`."""

    def nearest(slot: int, points: Any) -> Any:
        for name, block in (("smax", low), ("smin", high)):
            corner = builder.bitcast(_slot(builder, array, block, pair, slot), _PAIRS)
            points = _call(builder, name, points, corner)
        return points

    return _add_squares(builder, sums, queries, nearest)


@_operation(vector)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "smin", a, b)


@_operation(vector)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "smax", a, b)


@_operation(vector)
def halved(builder: Any, a: Any, times: Any) -> Any:
    return builder.ashr(a, _repeat(builder, builder.trunc(times, _INT)))


@_operation(vector)
def widened(builder: Any, squares: Any, margin: Any) -> Any:
    """(√squares + margin)², for a float32 margin."""
    roots = _call(builder, "sqrt", builder.sitofp(squares, ir.VectorType(margin.type, LANES)))
    roots = builder.fadd(roots, _repeat(builder, margin))
    return builder.fptosi(builder.fmul(roots, roots), _VECTOR)


@_operation(vector)
def lowest(builder: Any, sums: Any) -> Any:
    """Each query's least value in a tile."""
    parts = cgutils.unpack_tuple(builder, sums, WIDTH)
    while len(parts) > 1:
        parts.append(_call(builder, "smin", parts.pop(0), parts.pop(0)))
    return parts[0]


def _bits_below(builder: Any, values: Any, limits: Any) -> Any:
    flags = builder.bitcast(builder.icmp_signed("<", values, limits), ir.IntType(LANES))
    return builder.zext(flags, ir.IntType(64))


@_operation(types.int64)
def below(builder: Any, values: Any, limits: Any) -> Any:
    """A bit for each query whose value is less than its limit."""
    return _bits_below(builder, values, limits)


@_operation(types.int64)
def slots_below(builder: Any, sums: Any, limits: Any) -> Any:
    """A bit for each slot in which some query's value is less than its limit."""
    bits = ir.IntType(64)(0)
    for slot, values in enumerate(cgutils.unpack_tuple(builder, sums)):
        is_below = cgutils.is_true(builder, _bits_below(builder, values, limits))
        bits = builder.or_(bits, builder.shl(builder.zext(is_below, bits.type), bits.type(slot)))
    return bits


@_operation(vector)
def without(builder: Any, values: Any, bits: Any) -> Any:
    """`values`, with 0 for each query whose bit is set."""
    flags = builder.trunc(bits, ir.IntType(LANES))
    flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), LANES))
    return builder.select(flags, ir.Constant(_VECTOR, None), values)


@_operation(types.int64)
def first_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return builder.cttz(bits, cgutils.true_bit)
