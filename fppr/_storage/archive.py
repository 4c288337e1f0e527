"""The container of a saved model: a zip file of one JSON document and its arrays."""

from __future__ import annotations

import contextlib
import io
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.files import replacing
from .._base.limits import check_memory
from .schema import VERSION

_DOCUMENT = "model.json"
_MEMORY_PER_BYTE_OF_JSON = 30
_FROM_R = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"X\n", b"A\n", b"RDX", b"RDA")

Arrays = dict[str, NDArray[Any]]


def write(path: str | os.PathLike[str], model: Any, arrays: Arrays) -> None:
    document = json.dumps({"format": "fppr", "version": VERSION, "model": model}, allow_nan=False)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(path: str | os.PathLike[str]) -> tuple[int, Any, Arrays]:
    """Return the format's version, the model's document and its arrays."""
    with Path(path).expanduser().open("rb") as file:
        start = file.read(8)
        if not start.startswith(b"PK\x03\x04"):
            hint = " If R saved it, use fppr.read_rds." if start.startswith(_FROM_R) else ""
            raise ValueError(f"{path} is {'not an fppr model file' if start else 'empty'}.{hint}")
        with _blaming(path):
            archive = zipfile.ZipFile(file)
        _check_size(path, archive)
        with _blaming(path):
            names = archive.namelist()
            document: Any = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in names else None
            is_ours = isinstance(document, dict) and document.get("format") == "fppr"
            if is_ours and document["version"] in range(1, VERSION + 1):
                arrays = {name: _array(archive, name) for name in names if name.endswith(".npy")}
                return document["version"], document["model"], arrays
    if not is_ours:
        raise ValueError(f"{path} is a zip file, but not an fppr model file")
    raise ValueError(
        f"{path} has format version {document['version']!r}, and this fppr reads up to "
        f"{VERSION}. A newer fppr wrote it: upgrade to read it."
    )


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)


def _check_size(path: str | os.PathLike[str], archive: zipfile.ZipFile) -> None:
    """Go by the sizes that the file declares, past which zipfile does not unpack."""
    sizes = [
        member.file_size * (_MEMORY_PER_BYTE_OF_JSON if member.filename == _DOCUMENT else 2)
        for member in archive.infolist()
    ]
    check_memory(sum(sizes), f"unpacking {path}")


@contextlib.contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib, json and numpy have a dozen kinds between them.
        raise ValueError(f"{path} is truncated or damaged: {error}") from error
