"""Dense algebra for kernels. Fortran reads each of these matrices as its transpose."""

from __future__ import annotations

from ...._base.arrays import Floats
from ...._jit.fortran import routine_of
from ...._jit.marks import inlined
from ...._jit.modes import kernel

_AS_IS = ord("N")
_TRANSPOSED = ord("T")
_LOWER = ord("L")
_LEFT = ord("L")
_RIGHT = ord("R")
_SMALL_TRIANGLE = 16
_DOUBLE = 8  # Bytes.

# fmt: off
# mypy: disable-error-code="empty-body"


@routine_of("blas")
def dgemm(
    transa: int, transb: int, m: int, n: int, k: int,
    alpha: float, a: Floats, lda: int, b: Floats, ldb: int, beta: float, c: Floats, ldc: int,
) -> int: ...


@routine_of("blas")
def dtrmm(
    side: int, uplo: int, transa: int, diag: int, m: int, n: int,
    alpha: float, a: Floats, lda: int, b: Floats, ldb: int,
) -> int: ...


@routine_of("lapack")
def dpotrf(uplo: int, n: int, a: Floats, lda: int) -> int: ...


@routine_of("blas")
def dtrsv(
    uplo: int, trans: int, diag: int, n: int, a: Floats, lda: int, x: Floats, incx: int
) -> int: ...


@routine_of("lapack")
def dtrtri(uplo: int, diag: int, n: int, a: Floats, lda: int) -> int: ...


# fmt: on


@inlined
def _in_fortran(matrix: Floats) -> tuple[int, int]:
    """Return how Fortran must read a matrix, and the distance between its rows or columns."""
    rows, columns = matrix.shape
    if matrix.strides[1] == _DOUBLE:
        return _AS_IS, max(matrix.strides[0] // _DOUBLE, columns, 1)
    return _TRANSPOSED, max(matrix.strides[1] // _DOUBLE, rows, 1)


@kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """Put ``left @ right`` in the first rows and columns of `out`.

    Callers slice even a whole matrix, as in ``out[:, 0:]``, so that fewer types are compiled.
    """
    rows, inner = left.shape
    columns = right.shape[1]
    left_way, left_step = _in_fortran(left)
    right_way, right_step = _in_fortran(right)
    step = _in_fortran(out)[1]
    dgemm(
        right_way, left_way, columns, rows, inner,
        1.0, right, right_step, left, left_step, 0.0, out, step,
    )  # fmt: skip


@inlined
def try_cholesky(upper: Floats, size: int) -> bool:
    """Turn the upper triangle of H into R, where R'R = H. Tell whether H is positive definite."""
    return dpotrf(_LOWER, size, upper, upper.shape[1]) == 0


@inlined
def solve_by_cholesky(upper: Floats, vector: Floats) -> None:
    """Multiply the first entries of a vector by the inverse of R'R."""
    size = len(upper)
    dtrsv(_LOWER, _AS_IS, _AS_IS, size, upper, size, vector, 1)
    dtrsv(_LOWER, _TRANSPOSED, _AS_IS, size, upper, size, vector, 1)


@kernel
def invert_triangle(upper: Floats, size: int) -> None:
    """Invert small blocks of the diagonal, and join them in pairs.

    The inverse of [[A, B], [0, C]] has -inv(A) B inv(C) in B's place. This way is over twice as
    quick as OpenBLAS's own.
    """
    step = upper.shape[1]
    width = _SMALL_TRIANGLE
    for first in range(0, size, width):
        dtrtri(_LOWER, _AS_IS, min(width, size - first), upper[first:, first:], step)
    while width < size:
        for first in range(0, size - width, 2 * width):
            second = first + width
            rest = min(width, size - second)
            a = upper[first:, first:]
            b = upper[first:, second:]
            c = upper[second:, second:]
            dtrmm(_RIGHT, _LOWER, _AS_IS, _AS_IS, rest, width, -1.0, a, step, b, step)
            dtrmm(_LEFT, _LOWER, _AS_IS, _AS_IS, rest, width, 1.0, c, step, b, step)
        width *= 2


@kernel
def clear(matrix: Floats, rows: int, columns: int) -> None:
    for r in range(rows):
        for c in range(columns):
            matrix[r, c] = 0.0
