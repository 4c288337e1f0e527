"""Unpacks a file that R's saveRDS or save wrote, and finds an object in it."""

from __future__ import annotations

import contextlib
import enum
import io
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.extras import require
from ..._base.limits import check_memory
from ..._base.text import listing
from ..._numerics.r_build import RBuild
from .r_objects import Origin, RObject

_UNPACKERS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_UNPACKERS[b"\x28\xb5\x2f\xfd"] = (
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)
_START = re.compile(rb"(RD[AX][23]\r?\n)?[AX]\r?\n")
_HEXADECIMAL = re.compile(
    rb"^(?P<head>(?P<flags>\d+)\r?\n\d+\r?\n)?(?P<value>-?0x[\da-f.]+p[-+]\d+)(?=\r?$)",
    re.MULTILINE,
)
_TEXT_TYPE = 9  # In the lowest byte of an object's flags, which stand before its length.

# Parsing takes time for each object, and a few packed bytes can stand for millions of them.
_ALWAYS_UNPACKED = 2**21
_MOST_GROWTH = 100
_MEMORY_PER_BYTE = 4
_MOST_TERMS = 2000  # rdata recurses through a formula's terms.

# Types of R's that rdata lacks, each with one that is stored in the same way.
_STORED_LIKE = {
    17: "LIST",  # The arguments in "...".
    248: "NAMESPACE",  # A package.
    250: "BASEENV",  # The namespace of base.
    252: "MISSINGARG",  # The value of an argument that was never used.
}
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
    saved = _parsed(path, content, ".rda" if start[1] else ".rds")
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
    file = Path(path).expanduser()
    what = f"reading {path}"
    size = file.stat().st_size
    check_memory(_MEMORY_PER_BYTE * size, what)
    content = file.read_bytes()
    module = next((m for magic, m in _UNPACKERS.items() if content.startswith(magic)), None)
    if module is None:
        return content
    unpacked = bytearray()
    most = _ALWAYS_UNPACKED + _MOST_GROWTH * size
    with require(module).open(io.BytesIO(content)) as stream:
        while piece := _next_piece(path, stream):
            unpacked += piece
            check_memory(_MEMORY_PER_BYTE * len(unpacked), what)
            if len(unpacked) > most:
                raise ValueError(
                    f"{path} unpacks to over {_MOST_GROWTH} times its size, which is the limit. "
                    "If you trust it, save it again in R with compress = FALSE."
                )
    return bytes(unpacked)


def _next_piece(path: str | os.PathLike[str], stream: Any) -> bytes:
    try:
        return stream.read(2**20)
    except Exception as error:  # Each unpacker has its own kinds.
        raise ValueError(f"{path} is truncated or damaged: {error}") from error


def _parsed(path: str | os.PathLike[str], content: bytes, extension: str) -> RObject:
    parser = require("rdata.parser")
    if content.startswith((b"A", b"RDA")):  # ascii = NA writes doubles in hexadecimal.
        content = _HEXADECIMAL.sub(_in_decimal, content)
    try:
        with _widened(parser.RObjectType):
            parsed = parser.parse_data(content, expand_altrep=False, extension=extension)
    except RecursionError:
        raise ValueError(
            f"{path} is nested too deeply; a formula may have {_MOST_TERMS:,} terms"
        ) from None
    except Exception as error:  # rdata has many kinds.
        raise ValueError(_why_unreadable(path, content, error)) from error
    writer = parsed.versions.serialized
    version = f"{writer >> 16}.{writer >> 8 & 255}"
    return RObject(
        parsed.object, Origin(RBuild(version), _encoding(parsed.extra.encoding), len(content))
    )


def _in_decimal(found: re.Match[bytes]) -> bytes:
    if found["flags"] and int(found["flags"]) % 256 == _TEXT_TYPE:
        return found[0]
    return (found["head"] or b"") + b"%r" % float.fromhex(found["value"].decode())


@contextlib.contextmanager
def _widened(types: type[enum.Enum]) -> Iterator[None]:
    """Let rdata go deeper, and through a function's frame. Both settings are the process's."""
    known = types._value2member_map_
    with _parsing:
        aliases = {code: types[name] for code, name in _STORED_LIKE.items() if code not in known}
        known.update(aliases)
        depth = sys.getrecursionlimit()
        sys.setrecursionlimit(depth + 2 * _MOST_TERMS + 100)
        try:
            yield
        finally:
            sys.setrecursionlimit(depth)
            for code in aliases:
                del known[code]


def _why_unreadable(path: str | os.PathLike[str], content: bytes, error: Exception) -> str:
    is_whole = isinstance(error, NotImplementedError) or content.endswith((b"\0\0\0\xfe", b"254\n"))
    if not is_whole:  # A whole file ends in R's NULL.
        return f"{path} is truncated or damaged"
    return (
        f"{path} holds an object that the rdata package cannot read ({error!r}), probably a "
        "variable that was near what you want. Save that alone; for a fit, run in R: "
        'environment(fit$terms) <- globalenv(); fit$call$data <- NULL; saveRDS(fit, "fit.rds")'
    )


def _encoding(declared: str | None) -> str:
    """R in the C locale declares ASCII, and then passes on the bytes that it read."""
    return "utf-8" if declared in (None, "ANSI_X3.4-1968", "US-ASCII") else str(declared)
