"""Single instructions for the moves of `_jit.loads`. They obey ``NUMBA_BOUNDSCHECK``."""

from __future__ import annotations

from collections.abc import Callable
from itertools import starmap
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from .. import loads
from ..lanes import DOUBLES, LANES, WIDTH, as_vector_code
from ..marks import Function
from .replacements import call_llvm, replaces

_PAIR = ir.VectorType(ir.DoubleType(), 2)


_number, _index, _nothing = types.float64, types.intp, types.void


class _Array:
    """An operand that is an array."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.is_matrix, self._kind = kind.ndim == 2, kind
        self._context, self._builder, self._checks = context, builder, context.enable_boundscheck
        self._view = context.make_array(kind)(context, builder, value)

    def entry(self, *index: Any, checked: bool = True) -> Any:
        array = self._context, self._builder, self._kind, self._view
        return cgutils.get_item_pointer(*array, index, boundscheck=checked and self._checks)

    def entries(self, *index: Any, shape: Any = DOUBLES) -> Any:
        """Return the address of a vector that starts at an entry."""
        if self._checks:
            self.entry(*index[:-1], self._builder.add(index[-1], cgutils.intp_t(shape.count - 1)))
        return self._as_vector(self.entry(*index), shape)

    def row(self, index: Any, shape: Any = DOUBLES) -> Any:
        """Return the address of a row that is one vector long, so that the stride is a constant."""
        if self._checks:
            self.entry(index, cgutils.intp_t(shape.count - 1))
        first = self._as_vector(self._view.data, shape)
        return self._builder.gep(first, [index], source_etype=shape)

    def _as_vector(self, address: Any, shape: Any) -> Any:
        if self._kind.layout != "C" or self._kind.dtype != _number:
            raise TypeError(f"lanes need a contiguous array of doubles, not {self._kind}")
        return self._builder.bitcast(address, shape.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, *positions: int) -> Any:
    mask = ir.VectorType(cgutils.int32_t, len(positions))(list(positions))
    return builder.shuffle_vector(left, right, mask)


def _move(function: Function, result: Any, *wanted: Any) -> Callable[[Function], Function]:
    """Replace `function` with ``emit(builder, *operands)``, its operands of the `wanted` kinds."""

    def define(emit: Function) -> Function:
        @replaces(function, result)
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def convert(value: Any, given: Any, kind: Any) -> Any:
                if kind is _Array:
                    return _Array(context, builder, given, value)
                return context.cast(builder, value, given, kind)

            return emit(
                builder, *starmap(convert, zip(values, signature.args, wanted, strict=True))
            )

        return emit

    return define


@_move(loads.transpose, types.UniTuple(LANES, WIDTH), *[LANES] * WIDTH)
def _transpose(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    upper = [_shuffle(builder, a, b, k, k + 4, k + 2, k + 6) for k in (0, 1)]
    lower = [_shuffle(builder, c, d, k, k + 4, k + 2, k + 6) for k in (0, 1)]
    halves = (0, 1, 4, 5), (2, 3, 6, 7)
    columns = [_shuffle(builder, upper[k], lower[k], *half) for half in halves for k in (0, 1)]
    return cgutils.pack_array(builder, columns)


@_move(loads.load, LANES, _Array, _index, _index)
def _load(builder: Any, matrix: _Array, row: Any, first: Any) -> Any:
    return builder.load(matrix.entries(row, first), align=8)


@_move(loads.store, _nothing, _Array, _index, _index, LANES)
def _store(builder: Any, matrix: _Array, row: Any, first: Any, vector: Any) -> None:
    builder.store(vector, matrix.entries(row, first), align=8)


@_move(loads.load_four, LANES, _Array, _index)
def _load_four(builder: Any, values: _Array, first: Any) -> Any:
    return builder.load(values.entries(first), align=8)


@_move(loads.store_four, _nothing, _Array, _index, LANES)
def _store_four(builder: Any, values: _Array, first: Any, vector: Any) -> None:
    builder.store(vector, values.entries(first), align=8)


@_move(loads.store_half, _nothing, _Array, _index, LANES)
def _store_half(builder: Any, values: _Array, first: Any, vector: Any) -> None:
    half = _shuffle(builder, vector, vector, 0, 1)
    builder.store(half, values.entries(first, shape=_PAIR), align=8)


@_move(loads.load_point, LANES, _Array, _index)
def _load_point(builder: Any, series: _Array, point: Any) -> Any:
    if series.is_matrix:
        return builder.load(series.row(point), align=8)
    return as_vector_code(builder, builder.load(series.entry(point)))


@_move(loads.store_point, _nothing, _Array, _index, LANES)
def _store_point(builder: Any, series: _Array, point: Any, vector: Any) -> None:
    if series.is_matrix:
        builder.store(vector, series.row(point), align=8)
    else:
        builder.store(builder.extract_element(vector, cgutils.int32_t(0)), series.entry(point))


@_move(loads.load_column, LANES, _Array, _index, _index)
def _load_column(builder: Any, matrix: _Array, first: Any, column: Any) -> Any:
    rows = [builder.add(first, cgutils.intp_t(k)) for k in range(WIDTH)]
    return as_vector_code(builder, *[builder.load(matrix.entry(row, column)) for row in rows])


@_move(loads.load_pairs, types.UniTuple(LANES, 2), _Array, _index, _index, _index)
def _load_pairs(builder: Any, pairs: _Array, i: Any, j: Any, k: Any) -> Any:
    a, b, c = (builder.load(pairs.row(row, _PAIR), align=8) for row in (i, j, k))
    outer, inner = _shuffle(builder, a, c, 0, 1, 2, 3), _shuffle(builder, b, b, 0, 1, 2, 3)
    columns = [_shuffle(builder, outer, inner, m, m + 4, m + 2, m + 6) for m in (0, 1)]
    return cgutils.pack_array(builder, columns)


@_move(loads.prefetch, _nothing, _Array, _index, _index)
def _prefetch(builder: Any, matrix: _Array, row: Any, column: Any) -> None:
    address = builder.bitcast(matrix.entry(row, column, checked=False), cgutils.voidptr_t)
    flags = map(cgutils.int32_t, (0, 3, 1))  # To read, and keep, as data.
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *flags)
