"""Saves and loads fitted models. doc/file-format.md describes the file."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from .._base.text import listing
from . import archive, values


class _FromNewerRelease(Exception):
    """A record has a field that this release does not know."""


class _Kind(NamedTuple):
    make: type
    fields: list[str]
    is_model: bool
    check: Callable[[Any], object] | None
    prepare: Callable[[Any], object] | None


_KINDS: dict[str, _Kind] = {}
_TAGS: dict[type, str] = {}
_DEFERRED: list[str] = []


def register(
    tag: str,
    make: type,
    *,
    is_model: bool = False,
    check: Callable[[Any], object] | None = None,
    prepare: Callable[[Any], object] | None = None,
) -> None:
    """Let files hold a kind of record, under `tag`.

    Its fields are its constructor's parameters, so files depend on their names. One that a file
    lacks takes its default. A model keeps each in an attribute that starts with an underscore.
    `check` raises ValueError for a record that is unsound, and `prepare` gives the one to store.
    """
    _KINDS[tag] = _Kind(make, list(inspect.signature(make).parameters), is_model, check, prepare)
    _TAGS[make] = tag


def defer(*modules: str) -> None:
    """Name modules that register records, and that need importing only when a file is read."""
    _DEFERRED.extend(modules)


def save_model(model: object, path: str | os.PathLike[str]) -> None:
    arrays: archive.Arrays = {}
    document = _encode(model, arrays)
    try:
        _decode(document, arrays)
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
    document, arrays = archive.read(path)
    for module in _DEFERRED:
        import_module(module)
    try:
        model = _decode(document, arrays)
        if type(model) not in _TAGS or not _KINDS[_TAGS[type(model)]].is_model:
            raise ValueError("it holds no model")
    except _FromNewerRelease as error:
        raise ValueError(f"{path} holds {error}. A newer fppr wrote it: upgrade.") from None
    except Exception as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    return model


def _encode(value: object, arrays: archive.Arrays) -> object:
    tag = _TAGS.get(type(value))
    if tag is None:
        return values.encode(value, arrays, lambda part: _encode(part, arrays))
    kind = _KINDS[tag]
    record = kind.prepare(value) if kind.prepare else value
    prefix = "_" if kind.is_model else ""
    fields = {name: _encode(getattr(record, prefix + name), arrays) for name in kind.fields}
    return {"type": tag} | fields


def _decode(item: Any, arrays: archive.Arrays) -> Any:
    if not (isinstance(item, dict) and item["type"] in _KINDS):
        return values.decode(item, arrays, lambda part: _decode(part, arrays))
    kind = _KINDS[item["type"]]
    if unknown := item.keys() - {"type", *kind.fields}:
        raise _FromNewerRelease(f"a field that this fppr does not know, {listing(unknown)}")
    record = kind.make(
        **{name: _decode(item[name], arrays) for name in kind.fields if name in item}
    )
    if kind.check:
        kind.check(record)
    return record


def check_records(*records: object) -> None:
    """Check records from elsewhere as if they had been loaded."""
    for record in records:
        if check := _KINDS[_TAGS[type(record)]].check:
            check(record)
