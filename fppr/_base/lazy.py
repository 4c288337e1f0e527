"""A result that is worked out when it is first needed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, Self, TypeVar

_Value = TypeVar("_Value")


class Lazy(Generic[_Value]):
    """Threads that ask meanwhile wait for the first. After an error or Ctrl-C, the next tries."""

    _value: _Value

    def __init__(self, work_out: Callable[[], _Value]) -> None:
        self._work_out: Callable[[], _Value] | None = work_out
        self._lock = threading.Lock()

    @classmethod
    def known(cls, value: _Value) -> Lazy[_Value]:
        lazy = cls(lambda: value)
        lazy.get()
        return lazy

    @property
    def is_ready(self) -> bool:
        return self._work_out is None

    def get(self) -> _Value:
        with self._lock:
            if self._work_out is not None:
                self._value = self._work_out()
                self._work_out = None  # This frees what it held.
        return self._value

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """The result never changes, so copies share it, and the work."""
        return self
