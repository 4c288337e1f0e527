"""Takes live objects apart into the schema's records, and builds them again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from .._base.text import listing
from .schema import FIELDS

Fields = dict[str, Any]
Medium = Literal["file", "pickle"]


class FromNewerRelease(Exception):
    """A record has a field that the schema lacks."""


class _Kind(NamedTuple):
    make: Callable[..., Any]
    names: dict[str, str]  # The live name of each stored field.
    prefix: str
    check: Callable[[Any], object] | None
    prepare: dict[Medium, Callable[[Any], object] | None]


_KINDS: dict[str, _Kind] = {}
_TAGS: dict[type, str] = {}
_DEFERRED: list[str] = []


def register(
    tag: str,
    live: type,
    *,
    renamed: Mapping[str, str] | None = None,
    is_public: bool = False,
    make: Callable[..., Any] | None = None,
    check: Callable[[Any], object] | None = None,
    for_file: Callable[[Any], object] | None = None,
    for_pickle: Callable[[Any], object] | None = None,
) -> None:
    """Say which class holds one of the schema's records.

    Each stored field is an attribute and an argument of the class, or of `make`, under its own
    name or that in `renamed`. A dotted name leads into an attribute, and then needs a `make`. In a
    public class the attribute starts with an underscore. `check` raises ValueError for an unsound
    record. `for_file` and `for_pickle` give the one to store.
    """
    names = {field: field for field in FIELDS[tag]} | dict(renamed or {})
    prepare: dict[Medium, Any] = {"file": for_file, "pickle": for_pickle}
    _KINDS[tag] = _Kind(make or live, names, "_" * is_public, check, prepare)
    _TAGS[live] = tag


def defer(*modules: str) -> None:
    """Name modules that register records, and that need importing only when one is read."""
    _DEFERRED.extend(modules)


def import_deferred() -> None:
    for module in _DEFERRED:
        import_module(module)


def tag_of(value: object) -> str | None:
    return _TAGS.get(type(value))


def encode(value: object, medium: Medium, encode_part: Callable[[Any], object]) -> Fields:
    """Return a registered object as a record, with its tag under "type"."""
    tag = _TAGS[type(value)]
    kind = _KINDS[tag]
    if prepare := kind.prepare[medium]:
        value = prepare(value)
    parts = {field: attrgetter(kind.prefix + name)(value) for field, name in kind.names.items()}
    return {"type": tag} | {field: encode_part(part) for field, part in parts.items()}


def build(tag: str, fields: Fields) -> Any:
    if unknown := fields.keys() - FIELDS[tag]:
        raise FromNewerRelease(f"a field that this fppr does not know, {listing(unknown)}")
    if tag not in _KINDS:
        import_deferred()
    kind = _KINDS[tag]
    return kind.make(**{name: fields[field] for field, name in kind.names.items()})


def check_records(*records: object) -> None:
    """Refuse any that is unsound."""
    for record in records:
        if (tag := tag_of(record)) and (check := _KINDS[tag].check):
            check(record)
