"""Takes a CSV file's text from its source, which may be a pipe and so is read only once."""

from __future__ import annotations

from pandas.io.common import get_handle

from .options import CsvOptions, CsvSource

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # How .xlsx and .xls files start.


def read_text(source: CsvSource, file: str, options: CsvOptions) -> str:
    compression = options.get("compression", "infer")
    storage = options.get("storage_options")
    with get_handle(
        source, "rb", is_text=False, compression=compression, storage_options=storage
    ) as opened:
        encoding = options.get("encoding") or "UTF-8"
        try:
            content = opened.handle.read()
            _check_is_no_workbook(content, file)
            errors = options.get("encoding_errors") or "strict"
            text = content if isinstance(content, str) else content.decode(encoding, errors)
        except UnicodeError as error:
            raise ValueError(
                f"{file} is not {encoding} text. Pass its encoding, such as encoding='cp1252' for "
                "Excel's CSV, or encoding='utf-16'."
            ) from error
    if "\0" in text:  # pandas would end the cell there.
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"{file} has a NUL character in line {line}. Remove it or, if the file is UTF-16, "
            "pass encoding='utf-16-le'."
        )
    return text.removeprefix("\ufeff")


def _check_is_no_workbook(content: str | bytes, file: str) -> None:
    if isinstance(content, bytes) and content.startswith(_WORKBOOKS):
        raise ValueError(
            f"{file} is not text, but an Excel workbook (.xlsx or .xls) or another archive. Save "
            "its sheet as CSV, or read it with pandas.read_excel."
        )
