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


def _call(builder: Any, name: str, operands: list[Any]) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(operands))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(
        context, builder, kind, view, index, boundscheck=context.enable_boundscheck
    )


def _row_address(context: Any, builder: Any, kind: Any, array: Any, row: Any, first: Any) -> Any:
    if context.enable_boundscheck:
        _address(context, builder, kind, array, [row, builder.add(first, first.type(WIDTH - 1))])
    address = _address(context, builder, kind, array, [row, first])
    return builder.bitcast(address, _DOUBLES.as_pointer())


def _column_addresses(context: Any, builder: Any, kind: Any, array: Any, column: Any) -> list[Any]:
    height = builder.extract_value(context.make_array(kind)(context, builder, array).shape, 0)
    last = builder.sub(height, height.type(1))
    rows = [height.type(row) for row in range(WIDTH)]
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    return [_address(context, builder, kind, array, [row, column]) for row in rows]


def _point_address(context: Any, builder: Any, kind: Any, array: Any, point: Any) -> Any:
    if context.enable_boundscheck:
        return _row_address(context, builder, kind, array, point, point.type(0))
    data = context.make_array(kind)(context, builder, array).data  # The stride is known.
    return builder.gep(builder.bitcast(data, _DOUBLES.as_pointer()), [point], source_etype=_DOUBLES)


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
        return builder.load(_row_address(context, builder, matrix, *values), align=8)

    return (_lanes(matrix, types.intp, types.intp), emit) if _holds_doubles(matrix, 2) else None


@intrinsic
def store(typing: Any, matrix: Any, row: Any, first: Any, vector: Any) -> Any:
    """Set ``matrix[row, first : first + 4]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _row_address(context, builder, matrix, *values[:3]), align=8)

    return (
        (types.void(matrix, types.intp, types.intp, _lanes), emit)
        if _holds_doubles(matrix, 2)
        else None
    )


@intrinsic
def load_column(typing: Any, matrix: Any, column: Any) -> Any:
    """Return ``matrix[:4, column]``, repeating the last row if there are fewer than four."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _column_addresses(context, builder, matrix, *values)
        return _vector(builder, [builder.load(address) for address in addresses])

    return (_lanes(matrix, types.intp), emit) if _holds_doubles(matrix, 2) else None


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
