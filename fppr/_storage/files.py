"""Saves and loads fitted models. doc/file-format.md describes the file."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from . import archive, records, values
from .schema import MODELS, VERSION
from .upgrade import rebuilt


def save_model(model: object, path: str | os.PathLike[str]) -> None:
    arrays: archive.Arrays = {}
    document = _encode(arrays, model)
    try:
        _decode(VERSION, arrays, document)
    except Exception as error:  # Better no file than one that will not open.
        raise ValueError(
            f"the model cannot be saved, because of one of its labels: {error}"
        ) from error
    archive.write(path, document, arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that its `save` method wrote. No code from the file is ever run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    PPRModel, PPRGam, PPRClassification, PPRCrossValidation or PPREnsemble
        Whichever was saved. It predicts the same bits.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, of another kind, or from a newer fppr.

    Examples
    --------
    >>> import fppr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rock.fppr")
    ...     fppr.ppr("log(perm) ~ area + peri", data=fppr.load_rock(), nterms=1).save(path)
    ...     fppr.load(path).xnames
    ['area', 'peri']
    """
    version, document, arrays = archive.read(path)
    try:
        model = _decode(version, arrays, document)
        if records.tag_of(model) not in MODELS:
            raise ValueError("it holds no model")
    except records.FromNewerRelease as error:
        raise ValueError(f"{path} holds {error}. A newer fppr wrote it: upgrade.") from None
    except Exception as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    return model


def _encode(arrays: archive.Arrays, value: object) -> object:
    encode_part = partial(_encode, arrays)
    if records.tag_of(value):
        return records.encode(value, "file", encode_part)
    return values.encode(value, arrays, encode_part)


def _decode(version: int, arrays: archive.Arrays, item: Any) -> Any:
    decode_part = partial(_decode, version, arrays)
    if values.is_value(item):
        return values.decode(item, arrays, decode_part)
    fields = {name: decode_part(part) for name, part in item.items() if name != "type"}
    record = rebuilt(version, item["type"], fields)
    records.check_records(record)
    return record
