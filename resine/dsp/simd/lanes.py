"""Eight float32 values that a kernel computes with as one, in the processor's vector registers.

Numba vectorises only the simplest loops by itself. `Lanes` take + - * / with each other and with
numbers. LLVM maps them to whatever vectors the machine has.

Arrays are contiguous. An index names every axis, or else a row of a [rows, LANES] array. Only
`neighbours` checks bounds, so a caller leaves room for whole vectors: see `padded`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import (
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

LANES = 8
Lanes = Any  # for annotations; the values exist in compiled code only

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_PAIRS = ir.VectorType(ir.FloatType(), 2 * LANES)


class _LanesType(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"Lanes{count}")
        self.vector = ir.VectorType(ir.FloatType(), count)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


_TYPE, _WIDE_TYPE = _LanesType(LANES), _LanesType(2 * LANES)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's decorator, whose own type hints count the typing context as an argument."""
    return extending.intrinsic(definition)


@register_jitable
def padded(count: int) -> int:
    """`count` rounded up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _repeat(builder: Any, number: Any, count: int = LANES) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, count)(None), number, _INT(0))
    return _shuffle(builder, one, one, [0] * count)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _LanesType):
        return value
    return _repeat(builder, context.cast(builder, value, kind, types.float32))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """The lowering of an operation whose arguments are lanes or numbers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    return lower


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def _(context: Any) -> Any:
        return lambda left, right: _TYPE if _TYPE in (left, right) else None

    # Of the fast-math liberties only fused multiply-add: the others would approximate division.
    lower = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for kinds in ((_TYPE, _TYPE), (_TYPE, types.Number), (types.Number, _TYPE)):
        lower_builtin(operation, *kinds)(lower)


for _name, _code in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(getattr(operator, _name), _code)
    _define_operator(getattr(operator, f"i{_name}"), _code)


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _TYPE(number), _lanewise(lambda builder, value: value)


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, ... 7."""
    return _TYPE(), _lanewise(lambda builder: _VECTOR([float(lane) for lane in range(LANES)]))


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return _TYPE(value), _lanewise(_call("sqrt"))


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return _TYPE(value), _lanewise(_call("floor"))


@intrinsic
def absolute(_: Any, value: Any) -> Any:
    return _TYPE(value), _lanewise(_call("fabs"))


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(left < right, then, otherwise)`."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _TYPE(left, right, then, otherwise), _lanewise(emit)


def _holds(array: Any, dtype: Any = types.float32) -> bool:
    return array.dtype == dtype and array.layout == "C"


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, to: Any = _VECTOR) -> Any:
    """From the arguments (array, index)."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    if isinstance(kinds[1], types.Integer):
        index = context.cast(builder, values[1], kinds[1], types.intp)
        start = array.data
        if kinds[0].ndim > 1:
            start = builder.bitcast(start, _VECTOR.as_pointer())
        item = builder.gep(start, [index], inbounds=True)
    else:
        pairs = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
        indices = [context.cast(builder, *pair, types.intp) for pair in pairs]
        item = cgutils.get_item_pointer(context, builder, kinds[0], array, indices)
    return builder.bitcast(item, to.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight values from `array[index]` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature.args, values), align=4)

    return (_TYPE(array, index), lower) if _holds(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Overwrite the eight values from `array[index]` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _as_lanes(context, builder, values[2], signature.args[2])
        builder.store(
            lanes, _pointer(context, builder, signature.args, values, lanes.type), align=4
        )

    return (types.void(array, index, value), lower) if _holds(array) else None


@intrinsic
def load_wide(_: Any, array: Any, index: Any) -> Any:
    """Sixteen values, for `add_scaled` and `store`: one register of AVX-512, or two of AVX2."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature.args, values, _PAIRS), align=4)

    return (_WIDE_TYPE(array, index), lower) if _holds(array) else None


@intrinsic
def add_scaled(_: Any, sums: Any, row: Any, factor: Any) -> Any:
    """`sums + row * factor`, of wide values and a float32."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(
            values[1], _repeat(builder, values[2], 2 * LANES), flags=["contract"]
        )
        return builder.fadd(values[0], product, flags=["contract"])

    return _WIDE_TYPE(_WIDE_TYPE, _WIDE_TYPE, types.float32), lower


@intrinsic
def load_complex(_: Any, array: Any, index: Any) -> Any:
    """The real and the imaginary parts of eight values of a complex64 array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, signature.args, values, _PAIRS)
        pairs = builder.load(pointer, align=4)
        parts = [_shuffle(builder, pairs, pairs, list(range(i, 2 * LANES, 2))) for i in (0, 1)]
        return context.make_tuple(builder, signature.return_type, parts)

    signature = types.UniTuple(_TYPE, 2)(array, index)
    return (signature, lower) if _holds(array, types.complex64) else None


@intrinsic
def store_complex(_: Any, array: Any, index: Any, real: Any, imaginary: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        order = [lane + part for lane in range(LANES) for part in (0, LANES)]
        pairs = _shuffle(builder, values[2], values[3], order)
        builder.store(pairs, _pointer(context, builder, signature.args, values, _PAIRS), align=4)

    signature = types.void(array, index, _TYPE, _TYPE)
    return (signature, lower) if _holds(array, types.complex64) else None


def _transpose_quads(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose the 4 x 4 block in each half of four vectors."""
    low, high = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    for _ in range(2):
        rows = [_shuffle(builder, rows[i], rows[i + 2], o) for i in (0, 1) for o in (low, high)]
    return rows


def _load_quads(builder: Any, pointers: list[Any]) -> list[Any]:
    """Four values from each of eight places; a place becomes a lane."""
    quad = ir.VectorType(ir.FloatType(), 4).as_pointer()
    quads = [builder.load(builder.bitcast(pointer, quad), align=4) for pointer in pointers]
    rows = [_shuffle(builder, quads[i], quads[i + 4], list(range(LANES))) for i in range(4)]
    return _transpose_quads(builder, rows)


@intrinsic
def load_columns(_: Any, array: Any, index: Any) -> Any:
    """The four columns of `array[row : row + 8, column : column + 4]`, given (row, column)."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        corner = _pointer(context, builder, signature.args, values, ir.FloatType())
        shape = context.make_array(array)(context, builder, values[0]).shape
        width = builder.extract_value(shape, array.ndim - 1)
        rows = [builder.gep(corner, [builder.mul(width, width.type(i))]) for i in range(LANES)]
        return context.make_tuple(builder, signature.return_type, _load_quads(builder, rows))

    return (types.UniTuple(_TYPE, 4)(array, index), lower) if _holds(array) else None


@intrinsic
def neighbours(_: Any, array: Any, start: Any, places: Any) -> Any:
    """`array[start + places + i]` for i from 0 to 3, held inside a one-dimensional array.

    `places` are whole numbers, not negative.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _pointer(context, builder, signature.args, values, ir.FloatType())
        size = context.make_array(array)(context, builder, values[0]).nitems
        room = builder.sub(size, builder.add(values[1], size.type(4)))
        last = _repeat(builder, builder.trunc(room, _INT))
        top = _VECTOR([2.0**30] * LANES)  # Also catches NaN, whose conversion is undefined.
        finite = builder.select(builder.fcmp_ordered("<", values[2], top), values[2], top)
        offsets = builder.fptosi(finite, last.type)
        offsets = builder.select(builder.icmp_unsigned("<", offsets, last), offsets, last)
        each = [builder.extract_element(offsets, _INT(lane)) for lane in range(LANES)]
        pointers = [builder.gep(first, [builder.zext(offset, size.type)]) for offset in each]
        return context.make_tuple(builder, signature.return_type, _load_quads(builder, pointers))

    signature = types.UniTuple(_TYPE, 4)(array, types.intp, places)
    return (signature, lower) if _holds(array) and array.ndim == 1 else None
