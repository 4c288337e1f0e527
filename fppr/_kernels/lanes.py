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
from itertools import starmap
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from .jit import offer_to_kernels

WIDTH = 4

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


_lanes, _mask = _LanesType("Lanes"), _MaskType("LaneMask")
_number, _index, _nothing = types.float64, types.intp, types.void
Lanes: TypeAlias = Annotated[Any, _lanes]


class _Array:
    """An operand that is an array."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.is_matrix, self._kind = kind.ndim == 2, kind
        self._context, self._builder, self._checks = context, builder, context.enable_boundscheck
        self._view = context.make_array(kind)(context, builder, value)

    def entry(self, *index: Any, checked: bool = True) -> Any:
        array = self._context, self._builder, self._kind, self._view
        return cgutils.get_item_pointer(*array, index, boundscheck=checked and self._checks)

    def entries(self, *index: Any, shape: Any = _DOUBLES) -> Any:
        """Return the address of a vector that starts at an entry."""
        if self._checks:
            self.entry(*index[:-1], self._builder.add(index[-1], cgutils.intp_t(shape.count - 1)))
        return self._as_vector(self.entry(*index), shape)

    def row(self, index: Any, shape: Any = _DOUBLES) -> Any:
        """Return the address of a row that is one vector long, so that the stride is a constant."""
        if self._checks:
            self.entry(index, cgutils.intp_t(shape.count - 1))
        first = self._as_vector(self._view.data, shape)
        return self._builder.gep(first, [index], source_etype=shape)

    def _as_vector(self, address: Any, shape: Any) -> Any:
        if self._kind.layout != "C" or self._kind.dtype != _number:
            raise TypeError(f"lanes need a contiguous array of doubles, not {self._kind}")
        return self._builder.bitcast(address, shape.as_pointer())


def _vector(builder: Any, elements: list[Any]) -> Any:
    vector = _DOUBLES(ir.Undefined)
    for position, element in enumerate(elements):
        vector = builder.insert_element(vector, element, cgutils.int32_t(position))
    return vector


def _shuffle(builder: Any, left: Any, right: Any, *positions: int) -> Any:
    mask = ir.VectorType(cgutils.int32_t, len(positions))(list(positions))
    return builder.shuffle_vector(left, right, mask)


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _converting(emit: Callable[..., Any], *wanted: Any) -> Callable[..., Any]:
    """Wrap ``emit(builder, *operands)`` for numba, with the operands made the `wanted` kinds."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert(value: Any, given: Any, kind: Any) -> Any:
            if kind is _Array:
                return _Array(context, builder, given, value)
            if kind == _lanes and given != _lanes:
                return _vector(builder, [convert(value, given, _number)] * WIDTH)
            return context.cast(builder, value, given, kind)

        return emit(builder, *starmap(convert, zip(values, signature.args, wanted, strict=True)))

    return lower


def _operation(result: Any, *wanted: Any) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function that emits LLVM's code. They leave out its first argument."""

    def define(emit: Callable[..., Any]) -> Any:
        offer_to_kernels(emit, lambda _: result, _converting(emit, *wanted))
        return emit

    return define


def _define_operator(symbol: Any, result: Any, emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda a, b: result if _lanes in (a, b) else None)
    for kinds in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
        lower_builtin(symbol, *kinds)(_converting(emit, _lanes, _lanes))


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
type_callable(abs)(lambda _: lambda value: _lanes if value == _lanes else None)


@lower_builtin(abs, _lanes)
def _abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, "llvm.fabs.v4f64", _DOUBLES, *values)


@_operation(_lanes, _lanes)
def splat(builder: Any, value: Any) -> Any:
    """Return four copies of a number."""
    return value


@_operation(_lanes, *[_number] * WIDTH)
def pack(builder: Any, *numbers: Any) -> Any:
    """Return four numbers as lanes."""
    return _vector(builder, list(numbers))


@_operation(_number, _lanes, _index)
def lane(builder: Any, vector: Any, position: Any) -> Any:
    """Return the number in lane 0, 1, 2 or 3."""
    return builder.extract_element(vector, position)


@_operation(types.UniTuple(_lanes, WIDTH), *[_lanes] * WIDTH)
def transpose(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the four columns of four rows."""
    upper = [_shuffle(builder, a, b, k, k + 4, k + 2, k + 6) for k in (0, 1)]
    lower = [_shuffle(builder, c, d, k, k + 4, k + 2, k + 6) for k in (0, 1)]
    halves = (0, 1, 4, 5), (2, 3, 6, 7)
    columns = [_shuffle(builder, upper[k], lower[k], *half) for half in halves for k in (0, 1)]
    return cgutils.pack_array(builder, columns)


@_operation(_lanes, _mask, _lanes, _lanes)
def where(builder: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane, without a branch."""
    return builder.select(mask, chosen, otherwise)


@_operation(_lanes, _lanes, _lanes, _lanes)
def fused_multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return ``left * right + addend``, rounded once."""
    return _call(builder, "llvm.fma.v4f64", _DOUBLES, left, right, addend)


@_operation(_lanes, _Array, _index, _index)
def load(builder: Any, matrix: _Array, row: Any, first: Any) -> Any:
    """Return ``matrix[row, first : first + 4]``."""
    return builder.load(matrix.entries(row, first), align=8)


@_operation(_nothing, _Array, _index, _index, _lanes)
def store(builder: Any, matrix: _Array, row: Any, first: Any, vector: Any) -> None:
    """Set ``matrix[row, first : first + 4]``."""
    builder.store(vector, matrix.entries(row, first), align=8)


@_operation(_lanes, _Array, _index)
def load_four(builder: Any, values: _Array, first: Any) -> Any:
    """Return ``values[first : first + 4]``."""
    return builder.load(values.entries(first), align=8)


@_operation(_nothing, _Array, _index, _lanes)
def store_four(builder: Any, values: _Array, first: Any, vector: Any) -> None:
    """Set ``values[first : first + 4]``."""
    builder.store(vector, values.entries(first), align=8)


@_operation(_nothing, _Array, _index, _lanes)
def store_half(builder: Any, values: _Array, first: Any, vector: Any) -> None:
    """Set ``values[first : first + 2]`` to the first two lanes."""
    half = _shuffle(builder, vector, vector, 0, 1)
    builder.store(half, values.entries(first, shape=_PAIR), align=8)


@_operation(_lanes, _Array, _index)
def load_point(builder: Any, series: _Array, point: Any) -> Any:
    """Return ``series[point]``: a row of an (n, 4) array, or four copies of a vector's entry."""
    if series.is_matrix:
        return builder.load(series.row(point), align=8)
    return _vector(builder, [builder.load(series.entry(point))] * WIDTH)


@_operation(_nothing, _Array, _index, _lanes)
def store_point(builder: Any, series: _Array, point: Any, vector: Any) -> None:
    """Set ``series[point]``: a row of an (n, 4) array, or a vector's entry from the first lane."""
    if series.is_matrix:
        builder.store(vector, series.row(point), align=8)
    else:
        builder.store(builder.extract_element(vector, cgutils.int32_t(0)), series.entry(point))


@_operation(_lanes, _Array, _index, _index)
def load_column(builder: Any, matrix: _Array, first: Any, column: Any) -> Any:
    """Return ``matrix[first : first + 4, column]``."""
    rows = [builder.add(first, cgutils.intp_t(k)) for k in range(WIDTH)]
    return _vector(builder, [builder.load(matrix.entry(row, column)) for row in rows])


@_operation(types.UniTuple(_lanes, 2), _Array, _index, _index, _index)
def load_pairs(builder: Any, pairs: _Array, i: Any, j: Any, k: Any) -> Any:
    """Return the two columns of ``pairs[[i, j, k, j]]``, from an (n, 2) array."""
    a, b, c = (builder.load(pairs.row(row, _PAIR), align=8) for row in (i, j, k))
    outer, inner = _shuffle(builder, a, c, 0, 1, 2, 3), _shuffle(builder, b, b, 0, 1, 2, 3)
    columns = [_shuffle(builder, outer, inner, m, m + 4, m + 2, m + 6) for m in (0, 1)]
    return cgutils.pack_array(builder, columns)


@_operation(_nothing, _Array, _index, _index)
def prefetch(builder: Any, matrix: _Array, row: Any, column: Any) -> None:
    """Start fetching ``matrix[row, column]`` into the cache. Any index is harmless."""
    address = matrix.entry(row, column, checked=False)
    flags = map(cgutils.int32_t, (0, 3, 1))  # To read, and keep, as data.
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *flags)
