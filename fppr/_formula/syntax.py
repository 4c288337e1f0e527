"""Parses R expressions into trees, and writes them back as R labels them.

Formulas are interpreted from these trees. No text is ever handed to Python's ``eval``.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._base.text import format_numbers

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?
      | (?P<name>{_NAME}) | `(?P<quoted>(?:[^`\\]|\\.)+)`
      | "(?P<double>(?:[^"\\]|\\.)*)" | '(?P<single>(?:[^'\\]|\\.)*)'
      | (?P<symbol>%in%|%%|%/%|\*\*|[<>=!]=|[-+*/^:~()<>=!&|,])
    )""",
    re.VERBOSE | re.DOTALL,
)
_BINARY = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), 5)
_BINARY |= dict.fromkeys(("%in%", "%%", "%/%"), 8)
_UNARY = {"!": 4, "-": 10, "+": 10}
_UNSPACED = ("/", "^", ":", "%%", "%/%")
_MOST_NESTED = 100


class Node(NamedTuple):
    """A number, string, name, call or operator. Parentheses are the operator "("."""

    kind: str
    value: Any
    arguments: tuple[Node, ...] = ()
    keywords: tuple[str, ...] = ()  # For each argument of a call: its name, or "".

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.arguments))

    def names(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "name"))

    def chain(self) -> tuple[Node, list[tuple[str, Node]]]:
        """Unroll ``a + b - c ...``, which can be too long to recurse into."""
        first, rest = self, []
        while first.kind == "operator" and first.value in "+-" and len(first.arguments) == 2:
            rest.append((first.value, first.arguments[1]))
            first = first.arguments[0]
        return first, rest[::-1]

    def __str__(self) -> str:
        first, rest = self.chain()
        if rest:
            return " ".join([str(first), *(f"{sign} {term}" for sign, term in rest)])
        if self.kind == "number":
            return number_label(self.value)
        if self.kind == "string":
            return _quote(self.value, '"')
        if self.kind == "name":
            return self.value if re.fullmatch(_NAME, self.value) else _quote(self.value, "`")
        parts = [str(argument) for argument in self.arguments]
        if self.kind == "call":
            named = (f"{k} = {v}" if k else v for k, v in zip(self.keywords, parts, strict=True))
            return f"{self.value}({', '.join(named)})"
        if len(parts) == 1:
            return f"({parts[0]})" if self.value == "(" else self.value + parts[0]
        return (self.value if self.value in _UNSPACED else f" {self.value} ").join(parts)


def number_label(number: float) -> str:
    """Write a number as R does, or with more digits if 15 would change it."""
    label = format_numbers([number], 15)[0]
    return label if float(label) == number else repr(float(number))


def _quote(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def parse(text: str) -> Node:
    parser = _Parser(text)
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.tokens: list[tuple[str, str, int]] = []
        position = 0
        while position < len(self.text):
            match = _TOKEN.match(self.text, position)
            if not match or not match.lastgroup:
                raise self.error(position)
            kind, content = match.lastgroup, match[match.lastgroup]
            if kind in ("quoted", "double", "single"):
                kind = "name" if kind == "quoted" else "string"
                content = re.sub(r"\\(.)", r"\1", content, flags=re.DOTALL)
            self.tokens.append((kind, "^" if match["symbol"] == "**" else content, position))
            position = match.end()
        self.tokens += [("symbol", "", position)] * 2
        self.tokens.reverse()

    def error(self, position: int) -> ValueError:
        rest = self.text[position:].strip()
        place = f"at {rest[:20]!r}" if rest else "to its end: it is incomplete"
        return ValueError(
            f"the formula {self.text!r} cannot be read {place}. Formulas are spelled as in R; "
            "put unusual column names in backticks."
        )

    def symbol(self, ahead: int = 0) -> str | None:
        kind, content, _ = self.tokens[-1 - ahead]
        return content if kind == "symbol" else None

    def expect(self, symbol: str) -> None:
        if self.symbol() != symbol:
            raise self.error(self.tokens[-1][2])
        self.tokens.pop()

    def expression(self, floor: int, depth: int) -> Node:
        """Read operands joined by operators that bind more tightly than `floor`."""
        left = self.operand(depth + 1)
        while (power := _BINARY.get(self.symbol() or "", 0)) > floor:
            symbol = self.tokens.pop()[1]
            depth += symbol not in "+-"
            right = self.expression(power - (symbol == "^"), depth + 1)  # ^ groups to the right.
            left = Node("operator", symbol, (left, right))
        return left

    def operand(self, depth: int) -> Node:
        if depth > _MOST_NESTED:
            raise ValueError("the formula is nested too deeply")
        kind, content, position = self.tokens.pop()
        if kind == "name" and self.symbol() == "(":
            return self.call(content, depth)
        if kind != "symbol":
            return Node(kind, float(content) if kind == "number" else content)
        if content in _UNARY:
            return Node("operator", content, (self.expression(_UNARY[content], depth),))
        if content != "(":
            raise self.error(position)
        inner = self.expression(0, depth)
        self.expect(")")
        return Node("operator", "(", (inner,))

    def call(self, function: str, depth: int) -> Node:
        self.expect("(")
        arguments: list[Node] = []
        keywords = []
        while self.symbol() != ")":
            if arguments:
                self.expect(",")
            named = self.tokens[-1][0] == "name" and self.symbol(1) == "="
            keywords.append(self.tokens.pop()[1] if named else "")
            if named:
                self.expect("=")
            arguments.append(self.expression(0, depth))
        self.expect(")")
        return Node("call", function, tuple(arguments), tuple(keywords))
