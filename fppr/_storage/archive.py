"""The container of a saved model: a zip file of one JSON document and its arrays."""

from __future__ import annotations

import contextlib
import io
import json
import os
import secrets
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 1
_DOCUMENT = "model.json"

Arrays = dict[str, NDArray[Any]]


def write(path: str | os.PathLike[str], model: Any, arrays: Arrays) -> None:
    """Write beside the target and rename, so that a failure leaves the old file as it was."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {path}: the folder {target.parent} does not exist")
    document = json.dumps({"format": "fppr", "version": VERSION, "model": model}, allow_nan=False)
    draft = target.with_name(f".fppr-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, zipfile.ZIP_DEFLATED)
                for name, array in arrays.items():
                    with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> tuple[Any, Arrays]:
    content = Path(path).expanduser().read_bytes()
    if not content.startswith(b"PK\x03\x04"):
        from_r = content.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"X\n"))
        hint = " If R saved it, use fppr.read_rds." if from_r else ""
        raise ValueError(f"{path} is {'not an fppr model file' if content else 'empty'}.{hint}")
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        document: Any = (
            json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in archive.namelist() else None
        )
        is_ours = isinstance(document, dict) and document.get("format") == "fppr"
        if is_ours and document["version"] == VERSION:
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {
                name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names
            }
            return document["model"], arrays
    except Exception as error:  # zipfile, zlib, json and numpy have a dozen kinds between them.
        raise ValueError(f"{path} is truncated or damaged: {error}") from error
    if not is_ours:
        raise ValueError(f"{path} is a zip file, but not an fppr model file")
    raise ValueError(
        f"{path} has format version {document['version']!r}, and this fppr reads version "
        f"{VERSION}. A newer fppr wrote it: upgrade to read it."
    )
