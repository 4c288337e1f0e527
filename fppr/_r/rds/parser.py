"""The one place that touches rdata's private parts. tests/r/test_rdata.py fails if they change.

R's files have no index, so to reach a table, the parser must get past every object before it.
This teaches rdata's to pass over those that it cannot read, and to keep to the memory limit.
"""

from __future__ import annotations

from collections.abc import Callable

from rdata.parser import RData, RObject
from rdata.parser._ascii import ParserASCII
from rdata.parser._parser import Parser
from rdata.parser._xdr import ParserXDR

# R's codes for its types, from the manual "R Internals". They are the lowest byte of the flags.
_BYTE_CODE, _WEAK_REFERENCE, _RAW, _NULL = 21, 23, 24, 254
_SHARED_CELL, _SEEN_CELL = 244, 243
_PLAIN_CELLS = (2, 6)
_CELLS_WITH_ATTRIBUTES = (239, 240)
_HAS_ATTRIBUTES = 1 << 9

# Types that rdata lacks, each with one that is stored in the same way.
_STORED_LIKE = {
    17: 2,  # The arguments in "...", like a pairlist.
    248: 249,  # A package, like a namespace.
    250: 241,  # The namespace of base, like its environment.
    252: 251,  # An unbound value, like a missing argument.
}

_References = list[RObject] | None


def parse(body: memoryview, is_text: bool, reserve: Callable[[int], None]) -> RData:
    """Parse what follows the line "A" or "X". `reserve` hears of each list's length in advance."""
    parser = (_Text if is_text else _Binary)(body, expand_altrep=False, altrep_constructor_dict={})
    parser.reserve = reserve
    return parser.parse_all()


class _Tolerant(Parser):
    reserve: Callable[[int], None]
    _flags_to_repeat: int | None = None

    def parse_int(self) -> int:
        flags, self._flags_to_repeat = self._flags_to_repeat, None
        return super().parse_int() if flags is None else flags

    def parse_R_object(
        self,
        reference_list: _References = None,
        bytecode_rep_list: object = None,
        info_int: int | None = None,
    ) -> RObject:
        """Look at an object's flags, and then let rdata read them again, or others instead."""
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        kind = flags & 255
        if kind not in (_BYTE_CODE, _WEAK_REFERENCE, _RAW):
            self._flags_to_repeat = flags - kind + _STORED_LIKE.get(kind, kind)
            return super().parse_R_object(references)

        self._flags_to_repeat = _NULL
        nothing = super().parse_R_object(references)
        if kind == _WEAK_REFERENCE:
            references.append(nothing)
        elif kind == _RAW:
            self._skip_bytes(self.parse_int())
        else:
            self.parse_int()  # The number of shared cells.
            self._skip_byte_code(references)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return nothing

    def _parse_vector_value(self, reference_list: _References, _: object = None) -> list[RObject]:
        length = self.parse_int()
        self.reserve(length)
        return [self.parse_R_object(reference_list) for _ in range(length)]

    def _skip_bytes(self, count: int) -> None:
        self.parse_string(count)

    def _skip_byte_code(self, references: _References) -> None:
        self.parse_R_object(references)  # The instructions.
        for _ in range(self.parse_int()):
            kind = self.parse_int()
            if kind == _BYTE_CODE:
                self._skip_byte_code(references)
            else:
                self._skip_constant(kind, references)

    def _skip_constant(self, kind: int, references: _References) -> None:
        """Read past one constant of compiled R code.

        A call is a chain of cells, which may be shared with other calls.
        """
        while kind in (_SHARED_CELL, *_PLAIN_CELLS, *_CELLS_WITH_ATTRIBUTES):
            if kind == _SHARED_CELL:
                _, kind = self.parse_int(), self.parse_int()
            if kind in _CELLS_WITH_ATTRIBUTES:
                self.parse_R_object(references)
            self.parse_R_object(references)  # The cell's name.
            self._skip_constant(self.parse_int(), references)
            kind = self.parse_int()
        if kind == _SEEN_CELL:
            self.parse_int()
        else:
            self.parse_R_object(references)


class _Binary(_Tolerant, ParserXDR):
    pass


class _Text(_Tolerant, ParserASCII):
    def _skip_bytes(self, count: int) -> None:
        for _ in range(count):
            self._readline()
