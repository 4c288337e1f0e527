"""Four doubles that are computed side by side: the only vector intrinsics in fppr.

Each lane is rounded exactly as the same scalar operation would be, so independent sums and
recurrences can share an instruction without changing a bit. LLVM splits the vectors on a
processor that has no 256-bit registers.

Inside a kernel, ``Lanes`` supports ``+ - * /`` and ``abs``, and ``== < > >=`` give a mask
for `where`. A number stands for four copies of itself. The functions here exist only in
compiled code. Those that touch arrays obey ``NUMBA_BOUNDSCHECK``.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 4

#: Whether `fused_multiply_add` is one instruction. Otherwise it is correct but very slow.
HAS_FMA = bool(
    not numba.config.CPU_NAME
    and numba.config.CPU_FEATURES is None
    and numba.config.ENABLE_AVX
    and llvmlite.binding.get_host_cpu_features().get("fma")
)

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_PAIR = ir.VectorType(ir.DoubleType(), 2)


class _LanesType(types.Type):
    element = ir.DoubleType()


class _MaskType(types.Type):
    element = ir.IntType(1)


@register_model(_LanesType)
@register_model(_MaskType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(kind.element, WIDTH))


_lanes = _LanesType("Lanes")
_mask = _MaskType("LaneMask")
Lanes: TypeAlias = Annotated[Any, _lanes]


def _vector(builder: Any, elements: list[Any]) -> Any:
    vector = _DOUBLES(ir.Undefined)
    for position, element in enumerate(elements):
        vector = builder.insert_element(vector, element, cgutils.int32_t(position))
    return vector


def _vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """Return the operands as vectors, repeating those that are numbers."""
    return [
        value
        if kind == _lanes
        else _vector(builder, [context.cast(builder, value, kind, types.float64)] * WIDTH)
        for kind, value in zip(kinds, values, strict=True)
    ]


def _shuffle(builder: Any, left: Any, right: Any, *positions: int) -> Any:
    return builder.shuffle_vector(
        left, right, ir.VectorType(cgutils.int32_t, len(positions))(list(positions))
    )


def _call(builder: Any, name: str, operands: list[Any]) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(
        context, builder, kind, view, index, boundscheck=context.enable_boundscheck
    )


def _slice_address(
    context: Any, builder: Any, kind: Any, array: Any, index: list[Any], shape: Any = _DOUBLES
) -> Any:
    if context.enable_boundscheck:
        last = builder.add(index[-1], index[-1].type(shape.count - 1))
        _address(context, builder, kind, array, [*index[:-1], last])
    return builder.bitcast(_address(context, builder, kind, array, index), shape.as_pointer())


def _point_address(
    context: Any, builder: Any, kind: Any, array: Any, point: Any, row: Any = _DOUBLES
) -> Any:
    if context.enable_boundscheck:
        _address(context, builder, kind, array, [point, point.type(row.count - 1)])
    data = context.make_array(kind)(context, builder, array).data  # The stride is known.
    return builder.gep(builder.bitcast(data, row.as_pointer()), [point], source_etype=row)


def _holds_doubles(kind: Any, *dimensions: int) -> bool:
    contiguous = isinstance(kind, types.Array) and kind.layout == "C"
    return contiguous and kind.dtype == types.float64 and kind.ndim in dimensions


def _define_operator(symbol: Any, result: Any, emit: Callable[..., Any]) -> None:
    @type_callable(symbol)
    def _(context: Any) -> Any:
        return lambda left, right: result if _lanes in (left, right) else None

    @lower_builtin(symbol, _LanesType, _LanesType)
    @lower_builtin(symbol, _LanesType, types.Number)
    @lower_builtin(symbol, types.Number, _LanesType)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_vectors(context, builder, signature.args, values))


def _comparison(name: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(name, left, right)


_define_operator(operator.add, _lanes, ir.IRBuilder.fadd)
_define_operator(operator.iadd, _lanes, ir.IRBuilder.fadd)
_define_operator(operator.sub, _lanes, ir.IRBuilder.fsub)
_define_operator(operator.mul, _lanes, ir.IRBuilder.fmul)
_define_operator(operator.truediv, _lanes, ir.IRBuilder.fdiv)
_define_operator(operator.eq, _mask, _comparison("=="))
_define_operator(operator.lt, _mask, _comparison("<"))
_define_operator(operator.gt, _mask, _comparison(">"))
_define_operator(operator.ge, _mask, _comparison(">="))


@type_callable(abs)
def _type_abs(context: Any) -> Any:
    return lambda value: _lanes if value == _lanes else None


@lower_builtin(abs, _LanesType)
def _emit_abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, "llvm.fabs.v4f64", list(values))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Return four copies of a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _vectors(context, builder, signature.args, values)[0]

    return _lanes(types.float64), emit


@intrinsic
def pack(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Return four numbers as lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _vector(builder, values)

    return _lanes(*[types.float64] * WIDTH), emit


@intrinsic
def lane(typing: Any, vector: Any, position: Any) -> Any:
    """Return the number in lane 0, 1, 2 or 3."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(_lanes, types.intp), emit


@intrinsic
def transpose(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Return the four columns of four rows."""

    def emit(context: Any, builder: Any, signature: Any, rows: Any) -> Any:
        columns = [
            _shuffle(
                builder,
                _shuffle(builder, rows[0], rows[1], odd, odd + 4, odd + 2, odd + 6),
                _shuffle(builder, rows[2], rows[3], odd, odd + 4, odd + 2, odd + 6),
                *(half, half + 1, half + 4, half + 5),
            )
            for half in (0, 2)
            for odd in (0, 1)
        ]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_lanes, WIDTH)(*[_lanes] * WIDTH), emit


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = _vectors(context, builder, signature.args[1:], values[1:])
        return builder.select(values[0], *options)

    return _lanes(_mask, chosen, otherwise), emit


@intrinsic
def fused_multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return ``left * right + addend``, rounded once."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "llvm.fma.v4f64", _vectors(context, builder, signature.args, values))

    return _lanes(left, right, addend), emit


@intrinsic
def load(typing: Any, matrix: Any, row: Any, first: Any) -> Any:
    """Return ``matrix[row, first : first + 4]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_slice_address(context, builder, matrix, values[0], values[1:]), align=8)

    return (_lanes(matrix, types.intp, types.intp), emit) if _holds_doubles(matrix, 2) else None


@intrinsic
def store(typing: Any, matrix: Any, row: Any, first: Any, vector: Any) -> Any:
    """Set ``matrix[row, first : first + 4]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _slice_address(context, builder, matrix, values[0], values[1:3])
        builder.store(values[3], address, align=8)

    return (
        (types.void(matrix, types.intp, types.intp, _lanes), emit)
        if _holds_doubles(matrix, 2)
        else None
    )


@intrinsic
def load_column(typing: Any, matrix: Any, first: Any, column: Any) -> Any:
    """Return ``matrix[first : first + 4, column]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, top, position = values
        rows = [builder.add(top, top.type(row)) for row in range(WIDTH)]
        addresses = [_address(context, builder, matrix, array, [row, position]) for row in rows]
        return _vector(builder, [builder.load(address) for address in addresses])

    return (_lanes(matrix, types.intp, types.intp), emit) if _holds_doubles(matrix, 2) else None


@intrinsic
def load_point(typing: Any, series: Any, point: Any) -> Any:
    """Return ``series[point]``: a row of an (n, 4) array, or four copies of a vector's entry."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if series.ndim == 2:
            return builder.load(_point_address(context, builder, series, *values), align=8)
        address = _address(context, builder, series, values[0], [values[1]])
        return _vector(builder, [builder.load(address)] * WIDTH)

    return (_lanes(series, types.intp), emit) if _holds_doubles(series, 1, 2) else None


@intrinsic
def load_pairs(typing: Any, pairs: Any, first: Any, second: Any, third: Any) -> Any:
    """Return the two columns of ``pairs[[first, second, third, second]]``, from an (n, 2) array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c = (
            builder.load(_point_address(context, builder, pairs, values[0], row, _PAIR), align=8)
            for row in values[1:]
        )
        outer, inner = _shuffle(builder, a, c, 0, 1, 2, 3), _shuffle(builder, b, b, 0, 1, 2, 3)
        columns = [_shuffle(builder, outer, inner, k, k + 4, k + 2, k + 6) for k in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    signature = types.UniTuple(_lanes, 2)(pairs, *[types.intp] * 3)
    return (signature, emit) if _holds_doubles(pairs, 2) else None


@intrinsic
def load_four(typing: Any, values: Any, first: Any) -> Any:
    """Return ``values[first : first + 4]``."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _slice_address(context, builder, values, operands[0], operands[1:])
        return builder.load(address, align=8)

    return (_lanes(values, types.intp), emit) if _holds_doubles(values, 1) else None


@intrinsic
def store_four(typing: Any, values: Any, first: Any, vector: Any) -> Any:
    """Set ``values[first : first + 4]``."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        array, index, lanes = operands
        builder.store(lanes, _slice_address(context, builder, values, array, [index]), align=8)

    return (types.void(values, types.intp, _lanes), emit) if _holds_doubles(values, 1) else None


@intrinsic
def load_half(typing: Any, values: Any, first: Any) -> Any:
    """Return ``values[first : first + 2]``, twice over."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _slice_address(context, builder, values, operands[0], operands[1:], _PAIR)
        half = builder.load(address, align=8)
        return _shuffle(builder, half, half, 0, 1, 0, 1)

    return (_lanes(values, types.intp), emit) if _holds_doubles(values, 1) else None


@intrinsic
def store_half(typing: Any, values: Any, first: Any, vector: Any) -> Any:
    """Set ``values[first : first + 2]`` to the first two lanes."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        array, index, lanes = operands
        address = _slice_address(context, builder, values, array, [index], _PAIR)
        builder.store(_shuffle(builder, lanes, lanes, 0, 1), address, align=8)

    return (types.void(values, types.intp, _lanes), emit) if _holds_doubles(values, 1) else None


@intrinsic
def store_point(typing: Any, series: Any, point: Any, vector: Any) -> Any:
    """Set ``series[point]``: a row of an (n, 4) array, or a vector's entry from the first lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if series.ndim == 2:
            builder.store(values[2], _point_address(context, builder, series, *values[:2]), align=8)
        else:
            address = _address(context, builder, series, values[0], [values[1]])
            builder.store(builder.extract_element(values[2], cgutils.int32_t(0)), address)

    return (types.void(series, types.intp, _lanes), emit) if _holds_doubles(series, 1, 2) else None


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start fetching ``matrix[row, column]`` into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        view = context.make_array(matrix)(context, builder, values[0])
        address = cgutils.get_item_pointer(context, builder, matrix, view, values[1:])
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # To read, and keep, as data.
        kind = ir.FunctionType(ir.VoidType(), [address.type] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return (types.void(matrix, types.intp, types.intp), emit) if _holds_doubles(matrix, 2) else None
