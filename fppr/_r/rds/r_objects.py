"""The few kinds of R object that fits and tables hold, over the tree that rdata parses.

rdata's own converter stops at functions in a formula's environment, and loses the constants
that ``poly`` and ``scale`` leave in the calls. This walks only the parts that are needed.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.limits import check_memory
from ..._base.text import number_label
from ..._numerics.r_build import RBuild

_ENCODING_FLAGS = {1 << 2: "ISO-8859-1", 1 << 3: "utf-8"}
# By "latin1" R means Windows-1252, which has signs where ISO 8859-1 has control codes.
_AS_WINDOWS = {k: bytes([k]).decode("cp1252", "ignore") or chr(k) for k in range(128, 160)}
_COMPACT_KINDS = {"deferred_string": "STR", "compact_intseq": "INT", "compact_realseq": "REAL"}
_BYTES_PER_NUMBER = 24
_BYTES_PER_TEXT = 150


class Origin(NamedTuple):
    """What a file says of all its objects."""

    r: RBuild  # The file names its version, but not its platform.
    encoding: str


class RObject:
    """One object, or R's NULL if `item` is None."""

    def __init__(self, item: Any, origin: Origin) -> None:
        self._item = item and (item.referenced_object or item)
        self.origin = origin
        self._stored_kind = self._item.info.type.name if item else "NILVALUE"

    def __bool__(self) -> bool:
        return self._stored_kind != "NILVALUE"

    def _at(self, item: Any) -> RObject:
        return RObject(item, self.origin)

    def from_platform(self, platform: str) -> RObject:
        r = self.origin.r._replace(platform=platform)
        return RObject(self._item, self.origin._replace(r=r))

    @property
    def kind(self) -> str:
        """R's name for the type, such as "REAL", "STR", "VEC" for a list or "LANG" for a call."""
        if self._stored_kind != "ALTREP":
            return self._stored_kind
        rule, state = self._compact
        return state.kind if rule.startswith("wrap_") else _COMPACT_KINDS.get(rule, rule)

    @property
    def _compact(self) -> tuple[str, RObject]:
        """R stores a sequence, or numbers as text, as a rule and what it starts from."""
        rule, state = (self._at(part) for part in self._item.value[:2])
        start = state.pairs()[0][1] if state.kind == "LIST" else state
        return rule.pairs()[0][1].text(), start

    def pairs(self) -> list[tuple[str, RObject]]:
        entries: list[tuple[str, RObject]] = []
        cell = self
        while cell._stored_kind in ("LIST", "LANG"):
            tag = cell._item.tag
            head, rest = cell._item.value
            entries.append((self._at(tag).text() if tag else "", self._at(head)))
            cell = self._at(rest)
        return entries

    def attribute(self, name: str) -> RObject:
        is_compact = self._stored_kind == "ALTREP"
        stored = self._item and (self._item.value[2] if is_compact else self._item.attributes)
        return dict(self._at(stored).pairs()).get(name, self._at(None))

    @property
    def classes(self) -> list[str]:
        return self.attribute("class").texts()

    def text(self) -> str:
        if self.kind == "SYM":
            return self._at(self._item.value).text()
        flagged = (name for flag, name in _ENCODING_FLAGS.items() if self._item.info.gp & flag)
        content = self._item.value
        if content is None:
            return "NA"
        encoding = next(flagged, self.origin.encoding)
        text: str = content.decode(encoding)
        return text.translate(_AS_WINDOWS) if encoding == "ISO-8859-1" else text

    def texts(self) -> list[str]:
        if self.kind != "STR":
            return []
        if self._stored_kind == "STR":
            return [entry.text() for entry in self.entries()]
        source = self._compact[1]
        if source.kind == "STR":
            return source.texts()
        numbers = source.numbers()
        check_memory(_BYTES_PER_TEXT * numbers.size, f"a vector of {numbers.size:,} texts")
        spell = "{:.0f}".format if source.kind == "INT" else number_label
        return ["NA" if x != x else spell(x) for x in numbers.tolist()]

    def are_missing(self) -> list[bool]:
        """Tell R's missing texts from those that are spelled "NA"."""
        if self._stored_kind == "STR":
            return [entry._item.value is None for entry in self.entries()]
        source = self._compact[1]
        if source.kind == "STR":
            return source.are_missing()
        return np.isnan(source.numbers()).tolist()

    def numbers(self) -> Floats:
        if self._stored_kind != "ALTREP":
            values = np.ma.filled(np.ma.array(self._item.value, np.float64), np.nan)
        else:
            rule, source = self._compact
            values = source.numbers()
            if rule.startswith("compact"):
                count, first, step = values
                check_memory(_BYTES_PER_NUMBER * count, f"a sequence of {count:,.0f} numbers")
                values = first + step * np.arange(count)
        shape = self.attribute("dim")
        return values.reshape(shape.numbers().astype(int), order="F") if shape else values

    def flat_numbers(self) -> Floats:
        """Return the numbers column by column, with a plain NaN for NA, which makes numpy warn."""
        numbers = self.numbers().ravel(order="F")
        return np.where(np.isnan(numbers), np.nan, numbers)

    def entries(self) -> list[RObject]:
        if self._stored_kind == "ALTREP":
            return self._compact[1].entries()
        return list(map(self._at, self._item.value)) if self else []

    def members(self) -> dict[str, RObject]:
        """Return a list's entries by name. Those without one are numbered from 1."""
        entries = self.entries()
        names = self.attribute("names").texts() or [""] * len(entries)
        named = enumerate(zip(names, entries, strict=True), 1)
        return {name or str(number): entry for number, (name, entry) in named}

    def dimension_names(self, axis: int) -> list[str]:
        if names := self.attribute("dimnames"):
            return names.entries()[axis].texts()
        return self.attribute("names").texts() if axis == 0 else []

    def arguments(self) -> list[tuple[str, RObject]]:
        return self.pairs()[1:]
