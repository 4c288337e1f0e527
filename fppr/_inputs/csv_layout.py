"""Notices a file that needs an option, and names the option."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._base.text import listing
from .._base.warnings import warn
from .._numerics.decimals import read_number
from .screening import numbers_as_text

_AMBIGUOUS_DATE = r"(0?[1-9]|1[012])[-/.](0?[1-9]|1[012])[-/.]\d\d(\d\d)?\b"


def check_header(file: str, names: list[str], options: Mapping[str, Any]) -> None:
    if not options.keys() & {"sep", "delimiter"}:
        for mark in ";\t|":
            if "".join(names).count(mark) >= len(names):
                decimal = ", and decimal=',' if it has decimal commas" if mark == ";" else ""
                raise ValueError(f"{file} has {mark!r} in its header. Pass sep={mark!r}{decimal}.")
    if "header" not in options and all(read_number(name) is not None for name in names):
        warn(
            f"the first row of {file} holds only numbers ({listing(names, 3)}), but is taken for "
            "names. Pass header=None if it is data, or header=0 if it is not."
        )


def check_layout(
    file: str, top: pd.DataFrame, names: list[Any], has_row_names: bool, options: Mapping[str, Any]
) -> None:
    """Refuse a table whose first rows show that it was cut into cells wrongly."""
    if not names:
        raise ValueError(f"index_col= or usecols= leaves no column of {file}")
    columns = [column.fillna("").str.strip().tolist() for _, column in top.items()]
    if len(top) == 0 and "" in names[1:] + names[-1:]:
        raise ValueError(f"{file} has no cells with text. If it is UTF-16, pass encoding=.")
    if has_row_names and not any(columns[-1]):
        raise ValueError(f"each row of {file} ends in a separator. Pass index_col=False.")
    unnamed = [column for column, name in zip(columns, names, strict=True) if name == ""]
    is_short = has_row_names or any(map(any, unnamed[names[0] == "" :]))
    is_title = is_short and sum(name != "" for name in names) <= max(1, len(names) // 2)
    is_far_short = has_row_names and top.index.nlevels > 1
    if is_far_short or (is_title and any(map(_has_heading, columns))):
        raise ValueError(
            f"the first line of {file} ({listing(filter(None, names), 3) or 'blank'}) does not "
            "name all its columns. If the header is further down, pass skiprows= the number of "
            "lines above it. If numbers have commas, pass sep= and decimal=."
        )
    if len(names) == 1 and len(top) and not options.keys() & {"sep", "delimiter"}:
        first = columns[0][0].split()
        if len(first) >= len(str(names[0]).split()) > 1 and any(map(_is_number, first)):
            raise ValueError(f"spaces seem to part the cells of {file}. Pass sep=r'\\s+'.")


def _is_number(cell: str) -> bool:
    return read_number(cell.replace(",", ".")) is not None


def _has_heading(column: list[str]) -> bool:
    """Tell whether a column starts with text and ends in numbers."""
    filled = [cell for cell in column if cell not in ("", "NA")]
    return bool(filled) and not _is_number(filled[0]) and any(map(_is_number, filled[-3:]))


def warn_of_stray_text(name: Any, column: Any) -> None:
    if isinstance(column, pd.Categorical) and (
        complaint := numbers_as_text(column.categories.tolist(), False)
    ):
        warn(f"column {name!r} {complaint}")


def check_dates(name: Any, cells: pd.Series, dates: pd.Series, options: Mapping[str, Any]) -> None:
    """pandas silently leaves as text what it cannot read, and guesses that months come first."""
    if dates.dtype.kind != "M":
        unread = pd.to_datetime(dates, errors="coerce", utc=True).isna() & dates.notna()
        raise ValueError(
            f"column {name!r} cannot be read as dates of one form and zone, because of "
            f"{dates.iloc[unread.argmax()]!r}. Pass date_format= or na_values=, or mend it."
        )
    known = cells[dates.notna().to_numpy()].astype(str)
    is_told = options.keys() & {"dayfirst", "date_format"}
    if len(known) and not is_told and known.str.match(_AMBIGUOUS_DATE).all():
        warn(
            f"column {name!r} has dates such as {known.iloc[0]!r}, which were read with the month "
            "first. Pass dayfirst=True or dayfirst=False."
        )


def warn_of_total(file: str, last_row: list[Any]) -> None:
    first = next((cell.strip() for cell in last_row if isinstance(cell, str) and cell.strip()), "")
    if re.fullmatch(r"(grand )?totals?:?", first, re.IGNORECASE):
        warn(
            f"the last row of {file} starts with {first!r}. If it is not data, drop it with nrows=."
        )
