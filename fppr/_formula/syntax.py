"""Parses R expressions into trees, and writes them back as R labels them.

Formulas are interpreted from these trees. No text is ever handed to Python's ``eval``.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .._base.text import number_label, unicode_pattern
from .._numerics.decimals import read_number
from .._numerics.r_build import DEFAULT_R, PLATFORMS, RBuild

# R's letters are Unicode's alphabetic characters, vowel signs among them. `re` has no such class.
_NAME = r"(?:[\p{Alphabetic}\p{No}_]|\.(?!\d))[\p{Alphabetic}\p{N}_.]*"
_TOKEN = rf"""(?sx)\s*(?:
        (?P<number>(?:0[xX][\da-fA-F]+(?:\.[\da-f]*p[-+]\d+)?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?)
      | (?P<name>{_NAME}(?:::{_NAME})?) | `(?P<quoted>(?:[^`\\]|\\.)*)`
      | "(?P<double>(?:[^"\\]|\\.)*)" | '(?P<single>(?:[^'\\]|\\.)*)'
      | (?P<symbol>%in%|%%|%/%|\*\*|\[\[|[<>=!]=|[-+*/^:~()<>=!&|,$\[\]])
    )"""
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|(x[\da-fA-F]{1,2}|[uU]\{[\da-fA-F]+\}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8})|(.))",
    re.DOTALL,
)
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_BINARY = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), 5)
_BINARY |= dict.fromkeys(("%in%", "%%", "%/%"), 8)
_UNARY = {"!": 4, "-": 10, "+": 10}
_UNSPACED = ("/", "^", ":", "%%", "%/%")
_MOST_NESTED = 100

KEYWORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
RESERVED = KEYWORDS | {"TRUE", "FALSE", "NULL", "NA", "Inf", "NaN"}
RESERVED |= {f"NA_{kind}_" for kind in ("integer", "real", "character", "complex")}


@dataclass(frozen=True, eq=False)
class Node:
    """A part of an expression.

    ========== ================================================================
    kind       value
    ========== ================================================================
    number     The number, as the default R reads it. "whole" is one that was written with an L.
    string     The text.
    name       The name. "dot" is a bare ".", and "empty" a gap, as in X[, 1].
    call       The function's name.
    operator   The symbol. Parentheses are "(", and indexing is "[" or "[[".
    sum        The signs between its arguments, of which there may be thousands.
    field      The name after the $.
    constant   One of R's own, such as TRUE. Parsing gives a name, which a column may have too.
    ========== ================================================================
    """

    kind: str
    value: Any = None
    arguments: tuple[Node, ...] = ()
    keywords: tuple[str, ...] = ()  # For each argument of a call: its name, or "".
    spelling: str | None = None  # Of a number that was read, and that platforms may read otherwise.

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.arguments))

    @functools.cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "name"))

    @functools.cached_property
    def calls(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "call"))

    @functools.cached_property
    def has_dot(self) -> bool:
        return any(node.kind == "dot" for node in self.walk())

    def is_operator(self, *symbols: str) -> bool:
        return self.kind == "operator" and self.value in symbols

    def number_in(self, r: RBuild) -> float:
        return self.value if self.spelling is None else read_number(self.spelling, r) or 0.0

    def __str__(self) -> str:
        return self.text

    @functools.cached_property
    def text(self) -> str:
        match self.kind:
            case "number":
                label = _exact_label(self.value, DEFAULT_R)
                return label if self.spelling is None else _alike_or_else(label, self.spelling)
            case "string":
                return _quote(self.value, '"')
        return self.written([argument.text for argument in self.arguments], _label)

    def written(self, parts: list[str], label: Callable[[str], str]) -> str:
        """Write all but a number or a string, given its arguments' texts and how to spell names."""
        match self.kind:
            case "whole":
                return f"{self.value:.0f}L"
            case "constant":
                return self.value
            case "name":
                return label(self.value)
            case "dot" | "empty":
                return "." * (self.kind == "dot")
            case "field":
                return f"{parts[0]}${label(self.value)}"
            case "sum":
                rest = (f"{sign} {part}" for sign, part in zip(self.value, parts[1:], strict=True))
                return " ".join([parts[0], *rest])
            case "call":
                named = zip(self.keywords, parts, strict=True)
                return (
                    f"{self.value}({', '.join(f'{label(k)} = {v}' if k else v for k, v in named)})"
                )
        if self.value in ("[", "[["):
            return parts[0] + self.value + ", ".join(parts[1:]) + "]" * len(self.value)
        if len(parts) == 1:
            return f"({parts[0]})" if self.value == "(" else self.value + parts[0]
        return (self.value if self.value in _UNSPACED else f" {self.value} ").join(parts)

    def with_arguments(self, arguments: Iterable[Node]) -> Node:
        return Node(self.kind, self.value, tuple(arguments), self.keywords, self.spelling)


def call_of(name: str, /, *unnamed: Node, **named: Node) -> Node:
    return Node("call", name, (*unnamed, *named.values()), ("",) * len(unnamed) + tuple(named))


def number_of(value: float, r: RBuild) -> Node:
    """Return a number that is not negative, and whose text this R reads as exactly that."""
    return _number(_exact_label(value, r))


def _number(spelling: str) -> Node:
    return Node("number", read_number(spelling), spelling=spelling)


def vector_of(entries: list[Node]) -> Node:
    return entries[0] if len(entries) == 1 else call_of("c", *entries)


def in_parentheses(node: Node) -> Node:
    """Return the node so that it can be an operand."""
    is_whole = node.kind not in ("operator", "sum") or node.is_operator("(", "[", "[[")
    return node if is_whole else Node("operator", "(", (node,))


def _label(name: str) -> str:
    is_plain = unicode_pattern(_NAME).fullmatch(name) and name != "." and name not in KEYWORDS
    return name if is_plain else _quote(name, "`")


def _exact_label(number: float, r: RBuild) -> str:
    """Write a number as R does, or with more digits if 15 would change it."""
    spellings = number_label(number), repr(number), f"{number:.17g}"
    return next((text for text in spellings if read_number(text, r) == number), number.hex())


def _alike_or_else(label: str, spelling: str) -> str:
    """Return a number's label, unless some platform would read it otherwise than its spelling."""
    builds = (RBuild(platform=name) for name in PLATFORMS)
    is_alike = label == spelling or all(
        read_number(label, r) == read_number(spelling, r) for r in builds
    )
    return label if is_alike else spelling


def _quote(text: str, mark: str) -> str:
    text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    return mark + text.translate({ord(c): "\\" + letter for letter, c in _CONTROLS.items()}) + mark


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    return chr(int(octal, 8) if octal else int(hexadecimal[1:].strip("{}"), 16))


@functools.lru_cache(maxsize=256)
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
            match = unicode_pattern(_TOKEN).match(self.text, position)
            if not match or not match.lastgroup:
                raise self.error(position)
            kind = match.lastgroup
            content = match[match.lastgroup]
            if kind in ("quoted", "double", "single"):
                kind = "name" if kind == "quoted" else "string"
                content = _ESCAPE.sub(_unescaped, content)
            elif content == ".":
                kind = "dot"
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
        left = self.operand(depth)
        while (power := _BINARY.get(self.symbol() or "", 0)) > floor:
            depth += 1
            if self.symbol() in ("+", "-"):
                left = self.sum(left, depth)
                continue
            symbol = self.tokens.pop()[1]
            right = self.expression(power - (symbol == "^"), depth)  # ^ groups to the right.
            left = Node("operator", symbol, (left, right))
        return left

    def sum(self, first: Node, depth: int) -> Node:
        signs = []
        parts = [first]
        while self.symbol() in ("+", "-"):
            signs.append(self.tokens.pop()[1])
            parts.append(self.expression(_BINARY["+"], depth))
        return Node("sum", "".join(signs), tuple(parts))

    def operand(self, depth: int) -> Node:
        node = self.primary(depth)
        while (symbol := self.symbol()) in ("$", "[", "[["):
            self.tokens.pop()
            depth = _deeper(depth)
            if symbol != "$":
                node = Node("operator", symbol, (node, *self.arguments("]", depth)[0]))
                if symbol == "[[":
                    self.expect("]")
            elif self.tokens[-1][0] in ("name", "string"):
                node = Node("field", self.tokens.pop()[1], (node,))
            else:
                raise self.error(self.tokens[-1][2])
        return node

    def primary(self, depth: int) -> Node:
        depth = _deeper(depth)
        kind, content, position = self.tokens.pop()
        if kind == "name" and self.symbol() == "(":
            self.tokens.pop()
            return Node("call", content, *self.arguments(")", depth))
        if kind == "number":
            number = _number(content.removesuffix("L"))
            if number.value is None:  # Digits of another script.
                raise self.error(position)
            is_whole = content.endswith("L") and number.value.is_integer()
            return Node("whole", number.value) if is_whole else number
        if kind != "symbol":
            return Node(kind, content)
        if content in _UNARY:
            return Node("operator", content, (self.expression(_UNARY[content], depth),))
        if content != "(":
            raise self.error(position)
        inner = self.expression(0, depth)
        self.expect(")")
        return Node("operator", "(", (inner,))

    def arguments(self, closing: str, depth: int) -> tuple[tuple[Node, ...], tuple[str, ...]]:
        arguments: list[Node] = []
        keywords = []
        while self.symbol() != closing:
            if arguments:
                self.expect(",")
            named = self.tokens[-1][0] in ("name", "string") and self.symbol(1) == "="
            keywords.append(self.tokens.pop()[1] if named else "")
            if named:
                self.expect("=")
            is_gap = closing == "]" and self.symbol() in (",", "]")
            arguments.append(Node("empty") if is_gap else self.expression(0, depth))
        self.expect(closing)
        return tuple(arguments), tuple(keywords)


def _deeper(depth: int) -> int:
    if depth > _MOST_NESTED:
        raise ValueError(f"the formula is nested too deeply; the limit is {_MOST_NESTED} levels")
    return depth + 1
