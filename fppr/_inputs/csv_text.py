"""Takes a CSV file's text from its source, which may be a pipe and so is read only once."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from typing import Any

from pandas.io.common import get_handle

ABOUT_SOURCE = ("encoding", "encoding_errors", "compression", "storage_options", "memory_map")
_ABOUT_QUOTES = {"skipinitialspace", "escapechar", "dialect", "doublequote"}


def read_text(source: Any, name: str, options: Mapping[str, Any]) -> str:
    try:
        with get_handle(
            source,
            "r",
            encoding=options.get("encoding"),
            errors=options.get("encoding_errors"),
            compression=options.get("compression", "infer"),
            storage_options=options.get("storage_options"),
        ) as opened:
            return _with_quotes_first(opened.handle.read(), options)
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {options.get('encoding') or 'UTF-8'} text. Pass its "
            "encoding, such as encoding='cp1252' for Excel's CSV, or encoding='utf-16'."
        ) from error


def _with_quotes_first(text: str, options: Mapping[str, Any]) -> str:
    """Move the spaces before a cell's quote inside it. R opens a quote there; pandas does not."""
    separator = options.get("delimiter") or options.get("sep") or ","
    mark = options.get("quotechar") or '"'
    is_left_to_pandas = options.keys() & _ABOUT_QUOTES or options.get("quoting") == csv.QUOTE_NONE
    spaces = " \t".replace(separator, "")
    if is_left_to_pandas or len(separator) > 1 or not any(s + mark in text for s in spaces):
        return text
    quote = re.escape(mark)
    cell_start = rf"(?<![^{re.escape(separator)}\r\n\ufeff])"
    quoted = rf"{cell_start}([{spaces}]*+){quote}((?:[^{quote}]++|{quote}{quote})*+{quote})"
    return re.sub(quoted, lambda cell: mark + cell[1] + cell[2], text)
