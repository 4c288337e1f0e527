"""Unpacks a file that R's saveRDS or save wrote, and finds an object in it."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..._base.extras import require
from ..._base.limits import MemoryLimitError, check_memory
from ..._base.text import listing
from ..._numerics.r_build import RBuild
from .r_objects import Origin, RObject

_UNPACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_UNPACKERS[b"\x28\xb5\x2f\xfd"] = (
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)
_START = re.compile(rb"(RD[AX][23]\r?\n)?(?P<format>[AX])\r?\n")
_HEXADECIMAL = re.compile(
    rb"^(?P<head>(?P<flags>\d+)\r?\n\d+\r?\n)?(?P<value>-?0x[\da-f.]+p[-+]\d+)(?=\r?$)",
    re.MULTILINE,
)
_TEXT_TYPE = 9  # In the lowest byte of an object's flags, which stand before its length.

_BYTES_PER_BYTE = 4  # Of memory, for each unpacked byte.
_BYTES_PER_OBJECT = 400  # Every text is an object, and so is every entry of a list.
_MOST_TERMS = 2000
_FRAMES_PER_TERM = 4  # rdata recurses through a formula's terms, and through a file's objects.
_parsing = threading.Lock()


class Wanted(NamedTuple):
    """A kind of object to find in a file."""

    noun: str  # As in "holds one fit".
    description: str  # As in "not a ppr fit".
    matches: Callable[[RObject], bool]
    may_hold: Callable[[RObject], bool]  # Whether to look inside a list.


def find_object(path: str | os.PathLike[str], name: str | None, *kinds: Wanted) -> RObject:
    """Find an object of the first of these kinds that the file has under that name."""
    require("rdata")
    content = _unpacked(path)
    start = _START.match(content)
    if not start:
        hint = " If fppr saved it, use fppr.load." if content.startswith(b"PK") else ""
        raise ValueError(f"{path} is truncated, or is not a file that saveRDS or save wrote.{hint}")
    saved = _parsed(path, content, start)
    alone = [] if start[1] else [kind for kind in kinds if kind.matches(saved)]
    if alone and name is not None:
        raise ValueError(f"{path} holds one {alone[0].noun}, which has no name; leave name out")
    if alone:
        return saved
    held = {
        kind.noun: dict(_among(dict(saved.pairs()) if start[1] else _members(saved, kind), kind))
        for kind in kinds
    }
    chosen = next(filter(None, (_named(objects, name) for objects in held.values())), [])
    if len(chosen) == 1:
        return chosen[0]
    if listed := [f"the {noun}s {listing(objects)}" for noun, objects in held.items() if objects]:
        raise ValueError(f"{path} holds {' and '.join(listed)}. Pass one of those as name.")
    what = f"an object of class {listing(saved.classes)}" if saved.classes else "something else"
    raise ValueError(f"{path} holds {what}, not {' or '.join(kind.description for kind in kinds)}")


def _named(objects: dict[str, RObject], name: str | None) -> list[RObject]:
    if str(name) in objects:
        return [objects[str(name)]]
    return [each for key, each in objects.items() if name is None or key.endswith(f"${name}")]


def _members(candidate: RObject, wanted: Wanted) -> dict[str, RObject]:
    return candidate.members() if candidate.kind == "VEC" and wanted.may_hold(candidate) else {}


def _among(
    objects: dict[str, RObject], wanted: Wanted, prefix: str = ""
) -> Iterator[tuple[str, RObject]]:
    for name, candidate in objects.items():
        if wanted.matches(candidate):
            yield prefix + name, candidate
        else:
            yield from _among(_members(candidate, wanted), wanted, f"{prefix}{name}$")


def _unpacked(path: str | os.PathLike[str]) -> bytes:
    """Measure before keeping anything, so that a refusal takes no memory."""
    file = Path(path).expanduser()
    with file.open("rb") as stream:
        head = stream.read(8)
    module = next((m for magic, m in _UNPACKERS.items() if head.startswith(magic)), "builtins")
    with require(module).open(file, "rb") as stream:
        size = 0
        while piece := _read(path, stream, 2**20):
            size += len(piece)
            check_memory(_BYTES_PER_BYTE * size, f"unpacking {path}, as far as it went,")
        stream.seek(0)
        return _read(path, stream, size)


def _read(path: str | os.PathLike[str], stream: BinaryIO, size: int) -> bytes:
    try:
        return stream.read(size)
    except Exception as error:  # Each unpacker has its own kinds.
        raise ValueError(f"{path} is truncated or damaged: {error}") from error


def _parsed(path: str | os.PathLike[str], content: bytes, start: re.Match[bytes]) -> RObject:
    from .parser import parse  # It needs the rds extra.

    needed = _BYTES_PER_BYTE * len(content)

    def reserve(objects: int) -> None:
        nonlocal needed
        if not 0 <= objects <= len(content):
            raise EOFError("a list is longer than the file")
        needed += _BYTES_PER_OBJECT * objects
        check_memory(needed, f"reading {path}")

    is_text = start["format"] == b"A"
    if is_text:  # ascii = NA writes doubles in hexadecimal.
        content = _HEXADECIMAL.sub(_in_decimal, content)
    try:
        with _deep_recursion():
            parsed = parse(memoryview(content)[start.end() :], is_text, reserve)
    except MemoryLimitError:
        raise
    except RecursionError:
        raise ValueError(
            f"{path} is nested too deeply; a formula may have {_MOST_TERMS:,} terms, and a "
            "file as many objects"
        ) from None
    except Exception as error:  # rdata has many kinds.
        raise ValueError(f"{path} is truncated or damaged ({error!r})") from error
    writer = parsed.versions.serialized
    version = f"{writer >> 16}.{writer >> 8 & 255}"
    return RObject(parsed.object, Origin(RBuild(version), _encoding(parsed.extra.encoding)))


def _in_decimal(match: re.Match[bytes]) -> bytes:
    if match["flags"] and int(match["flags"]) % 256 == _TEXT_TYPE:
        return match[0]
    return (match["head"] or b"") + b"%r" % float.fromhex(match["value"].decode())


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    with _parsing:  # The limit is the whole process's.
        depth = sys.getrecursionlimit()
        sys.setrecursionlimit(depth + _FRAMES_PER_TERM * _MOST_TERMS + 100)
        try:
            yield
        finally:
            sys.setrecursionlimit(depth)


def _encoding(declared: str | None) -> str:
    """Return the encoding of a file's unmarked text.

    R in the C locale declares ASCII, and then passes on the bytes that it read.
    """
    return "utf-8" if declared in (None, "ANSI_X3.4-1968", "US-ASCII") else str(declared)
