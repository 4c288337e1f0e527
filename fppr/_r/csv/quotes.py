"""Rewrites the cells whose quotes R reads in another way than pandas."""

from __future__ import annotations

import regex  # Before Python 3.11.5, re mishandles possessive quantifiers.

_QUOTED = r'"(?:[^"]++|"")*+"'
_HEAD = 10_000  # Characters.


def with_plain_quotes(text: str, separator: str, file: str, is_guessed: bool) -> str:
    """Rewrite quotes so that pandas reads them as R does.

    R opens a quote after spaces, which stay in the cell, and drops a pair within a cell.
    """
    ends = regex.escape(separator) + r"\r\n"
    plain_cell = rf"{_QUOTED}(?![^{ends}])"
    spaces = " \t".replace(separator, "")
    odd_cell = rf'(?=[^"{ends}]*+")(?:([{spaces}]*+)({_QUOTED}))?([^{ends}]*+)'
    has_backslash = '\\"' in text
    may_be_spaced = is_guessed and separator not in regex.sub(_QUOTED, "", text[:_HEAD])

    def rewritten(match: regex.Match[str]) -> str:
        indent, quoted, rest = match.groups("")
        if has_backslash:
            raise ValueError(
                f"{file} has backslashes before its quotes, as write.table leaves them. Pass "
                "escapechar='\\\\', or escapechar=None if they are only text."
            )
        if may_be_spaced and quoted and regex.match(r" +\S", rest):
            raise ValueError(f"spaces seem to part the cells of {file}. Pass sep=r'\\s+'.")
        if rest.count('"') % 2:  # As for inches. R would run on into the next cells.
            return match[0]
        unquoted = rest.replace('"', "")
        return f'"{indent}{quoted[1:-1]}{unquoted}"'

    if '"' not in text:
        return text
    return regex.sub(rf"(?<![^{ends}])(?:{plain_cell}(*SKIP)(*FAIL)|{odd_cell})", rewritten, text)
