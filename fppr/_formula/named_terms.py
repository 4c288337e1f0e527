"""Reads the named terms of a formula of `ppr_gam`: linear(), s(), index() and (1 | g)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.arguments import check_choice, check_number, check_whole
from .._base.text import listing
from .expressions import Evaluator
from .functions import NAMED_TERMS
from .syntax import Node, in_parentheses, parse
from .terms import Expansion, expand, idle_removals, sides, substituted, updated
from .values import Factor, Logical, Matrix, array_of

_SHAPES = {"increasing": 1, "decreasing": -1}
_SIGNS = {"+": 1, "-": -1, "": 0}
_MOST_KNOTS = 2000


class TermSpec(NamedTuple):
    """What the formula says of a named term. Each term inside linear() is one."""

    kind: str  # "linear", "smooth", "index" or "random".
    name: str
    terms: Sequence[int] = ()  # Among those of the design.
    k: int | None = None
    is_cyclic: bool = False
    shape: int = 0  # 1 for increasing, -1 for decreasing.
    signs: Sequence[int] = ()  # Of an index: 1, -1 or 0 for each term.
    period: float | None = None  # Of a cyclic smooth. By default, its column's range.


class TermList(NamedTuple):
    """The plain terms come first. No two named terms share a variable's number."""

    variables: list[Node]
    sets: list[frozenset[int]]
    named: list[TermSpec]

    def with_terms(self, more: Expansion) -> tuple[TermList, range]:
        """Also return the numbers of the new terms."""
        shift = len(self.variables)
        sets = self.sets + [frozenset(v + shift for v in term) for term in more.sets]
        longer = TermList(self.variables + more.variables, sets, self.named)
        return longer, range(len(self.sets), len(sets))

    def without(self, plain: frozenset[int]) -> TermList:
        """Drop one of the plain terms."""
        named = [spec._replace(terms=[term - 1 for term in spec.terms]) for spec in self.named]
        return TermList(self.variables, [term for term in self.sets if term != plain], named)

    def label(self, term: int) -> str:
        return ":".join(self.variables[v].text for v in sorted(self.sets[term]))


def is_random_intercept(node: Node) -> bool:
    return node.is_operator("|") and node.arguments[0].text in ("1", "1L")


def is_named_term(node: Node) -> bool:
    return node.value in NAMED_TERMS if node.kind == "call" else is_random_intercept(node)


def is_random_effect(node: Node, evaluator: Evaluator) -> bool:
    """Tell a bar as lme4 writes it from a logical or, which stands between two conditions."""
    if not node.is_operator("|"):
        return False
    left, right = node.arguments
    if left.kind in ("sum", "number", "whole") or right.is_operator(":", "/"):
        return True
    values = [evaluator.evaluate(left), evaluator.evaluate(right)]
    if any(isinstance(value, Factor) for value in values):
        return True
    return not all(np.isin(np.nan_to_num(array_of(value)), (0, 1)).all() for value in values)


def columns_of_named_terms(right: Node) -> set[str]:
    """Return the names that a dot leaves out."""
    calls = filter(is_named_term, right.walk())
    return {name for call in calls for node in _subjects(call) for name in node.names}


def read_named_terms(left: Node, right: Node, evaluator: Evaluator) -> TermList:
    taken = columns_of_named_terms(right)
    free = [name for name in evaluator.source.names() if name not in taken]
    plain, calls = _separated(expand(left, right, free), evaluator)
    refuse_idle_removals(left, right, free)
    layout = TermList(*plain, [])

    named = {name for node in plain.variables for name in node.names}
    free = [name for name in free if name not in named]
    linear = [call for call in calls if call.value == "linear"]
    if linear:
        _refuse_dropped_intercept(right)
        for call in linear:
            _options(call, evaluator, ())
        inside = _sum([node for call in linear for node in _subjects(call)])
        layout, terms = layout.with_terms(expand(left, inside, free))
        layout.named.extend(TermSpec("linear", layout.label(term), [term]) for term in terms)

    for call in calls:
        if call.value == "index":
            inside = _sum(_subjects(call))
            own = expand(left, inside, free)
            layout, terms = layout.with_terms(own)
            arguments = _argument_of_each(own, [expand(left, a, free) for a in _subjects(call)])
            layout.named.append(_index(call, evaluator, list(terms), arguments))
        elif call.value != "linear":
            spec = _smooth(call, evaluator) if call.value == "s" else _random(call)
            layout, terms = layout.with_terms(Expansion(_subjects(call), [frozenset([0])]))
            layout.named.append(spec._replace(terms=list(terms)))
    _refuse_repeats(left, layout)
    return layout


def refuse_idle_removals(left: Node, right: Node, columns: Sequence[str]) -> None:
    """A minus sign that removes nothing from a named term, or no such term, is a mistake."""
    for node in right.walk():
        if is_named_term(node) and node.value in ("linear", "index"):
            for subject in _subjects(node):
                for item in idle_removals(left, subject, columns):
                    if not (subject.has_dot or item.text in ("0", "1")):
                        raise ValueError(
                            f"the minus before {item} in {node} removes nothing. For arithmetic "
                            f"write I({subject}), and for the sign of an entry use sign=."
                        )
    for item in idle_removals(left, right, columns):
        if any(map(is_named_term, item.walk())):
            raise ValueError(f"{item} cannot be removed, since the formula has no such term")


def updated_with_named_terms(old: str, new: str, columns: Sequence[str]) -> str:
    """Do `updated`, in which ``- linear(a)`` also takes a out of ``linear(a + b)``."""
    new = "." + new if isinstance(new, str) and new.lstrip().startswith("~") else new
    (left, before), (new_left, after) = sides(old), sides(new)
    removed = idle_removals(left, substituted(after, before), columns)
    if any(node.kind == "call" and node.value == "linear" for n in removed for node in n.walk()):
        plain = {
            name
            for node in expand(left, before, ()).variables
            if not is_named_term(node)
            for name in node.names
        }
        free = [name for name in columns if name not in plain]
        before, after = (_one_term_each(left, side, free) for side in (before, after))
        removed = idle_removals(left, substituted(after, before), columns)
    for item in removed:
        if any(map(is_named_term, item.walk())) or set(item.names) & columns_of_named_terms(before):
            raise ValueError(
                f"{item} is not a term of {old!r}, so it cannot be removed. Remove a term as it is "
                "written there, or one of linear()'s terms as in '- linear(a)'."
            )
    return updated(f"{left} ~ {before}", f"{new_left} ~ {after}", columns)


def _one_term_each(left: Node, node: Node, columns: Sequence[str]) -> Node:
    if not (node.kind == "call" and node.value == "linear" and _subjects(node)):
        return node.with_arguments(_one_term_each(left, own, columns) for own in node.arguments)
    terms = expand(left, _sum(_subjects(node)), columns).texts
    calls = [parse(f"linear({':'.join(map(_operand, sorted(term)))})") for term in terms]
    return in_parentheses(_sum(calls)) if calls else node


def _operand(text: str) -> str:
    return in_parentheses(parse(text)).text


def _separated(whole: Expansion, evaluator: Evaluator) -> tuple[Expansion, list[Node]]:
    """Return the plain terms, and the calls of the named ones."""
    are_named = list(map(is_named_term, whole.variables))
    plain = [v for v, flag in enumerate(are_named) if not flag]
    numbers = {v: number for number, v in enumerate(plain)}
    for v in plain:
        _refuse_random_slope(whole.variables[v], evaluator)
    sets = []
    calls = []
    for term in whole.sets:
        named = [whole.variables[v] for v in term if are_named[v]]
        if not named:
            sets.append(frozenset(numbers[v] for v in term))
        elif len(term) == 1:
            calls += named
        else:
            raise ValueError(
                f"{named[0]} cannot be in an interaction. Add it as a term by itself, and write "
                "interactions inside linear(), or as plain terms."
            )
    return Expansion([whole.variables[v] for v in plain], sets), calls


def _subjects(call: Node) -> list[Node]:
    """Return the arguments that are not options."""
    if call.kind == "operator":
        return [call.arguments[1]]
    return [node for key, node in zip(call.keywords, call.arguments, strict=True) if not key]


def _sum(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Node("sum", "+" * (len(nodes) - 1), tuple(nodes))


def _options(call: Node, evaluator: Evaluator, known: Sequence[str]) -> dict[str, object]:
    """Evaluate the named arguments, to numbers, texts, or lists of those."""
    if not _subjects(call):
        raise ValueError(f"{call} names no column")
    options: dict[str, object] = {}
    for key, node in zip(call.keywords, call.arguments, strict=True):
        if key == "by":
            raise ValueError(
                f"by= in {call} is not supported. Fit each group with subset=, write the "
                "interaction inside linear(), or leave both columns to the pursuit as plain terms."
            )
        if key and (key not in known or key in options):
            takes = f"takes {listing(known)}, once each" if known else "takes no options"
            raise ValueError(f"{call} cannot have the option {key}=; {call.value}() {takes}")
        value = evaluator.evaluate(node) if key else None
        if value is not None:
            values = value.labels() if isinstance(value, Factor) else array_of(value)
            options[key] = np.asarray(values).tolist()
    return options


def _smooth(call: Node, evaluator: Evaluator) -> TermSpec:
    subjects = _subjects(call)
    if len(subjects) > 1:
        raise ValueError(
            f"{call} has several columns, but s() takes one, with its options named. Use an s() "
            "for each, or index() for one curve of their weighted sum, or plain terms."
        )
    options = _options(call, evaluator, ("k", "bs", "shape", "period"))
    (subject,) = subjects
    if options.get("bs") == "re":
        raise ValueError(f"{call} is a random intercept: write it as (1 | {subject})")
    is_cyclic = check_choice(options.get("bs", "cr"), f"bs in {call}", ("cr", "cc")) == "cc"
    if is_cyclic and "shape" in options:
        raise ValueError(f"{call} cannot be both cyclic and monotone; drop bs= or shape=")
    value = evaluator.variable(subject)
    is_wide = isinstance(value, Matrix) and len(value.names) > 1
    if is_wide or isinstance(value, (Factor, Logical)):
        raise ValueError(
            f"{call} needs one column of numbers. For this one use linear({subject}), or for a "
            f"factor with many levels (1 | {subject})."
        )
    k = _knots(call, options, 4 if is_cyclic else 3)
    period = _period(call, options, is_cyclic)
    return TermSpec("smooth", f"s({subject})", (), k, is_cyclic, _shape(call, options), (), period)


def _period(call: Node, options: dict[str, object], is_cyclic: bool) -> float | None:
    if "period" not in options:
        return None
    if not is_cyclic:
        raise ValueError(f"{call} has a period, so it needs bs='cc'")
    period = check_number(options["period"], f"period in {call}", 0)
    if period == 0:
        raise ValueError(f"period in {call} must be positive")
    return period


def _argument_of_each(whole: Expansion, arguments: list[Expansion]) -> list[int]:
    """Return, for each term, the first argument that has it. R's order of terms is another."""
    return [
        next(k for k, argument in enumerate(arguments) if term in argument.texts)
        for term in whole.texts
    ]


def _index(call: Node, evaluator: Evaluator, terms: list[int], arguments: list[int]) -> TermSpec:
    options = _options(call, evaluator, ("k", "sign", "shape", "name"))
    if not terms:
        raise ValueError(f"{call} names no column")
    name = options.get("name", f"index({', '.join(node.text for node in _subjects(call))})")
    if not (name and isinstance(name, str)):
        raise ValueError(f"name in {call} must be some text in quotes")
    given = options.get("sign", "")
    texts = given if isinstance(given, list) else [given] * len(terms)
    if len(texts) == len(_subjects(call)):
        texts = [texts[argument] for argument in arguments]
    elif len(texts) == len(terms):  # An argument stands for several terms. Count them in turn.
        texts = [texts[rank] for rank in np.argsort(np.argsort(arguments, kind="stable"))]
    else:
        raise ValueError(f"sign in {call} must be one sign, or one for each of its {len(terms)}")
    signs = [_SIGNS[check_choice(text, f"sign in {call}", list(_SIGNS))] for text in texts]
    k = _knots(call, options, 3)
    return TermSpec("index", name, terms, k, False, _shape(call, options), signs)


def _random(call: Node) -> TermSpec:
    (group,) = _subjects(call)
    if group.kind == "sum" or group.is_operator(":", "/", "*"):
        raise ValueError(
            f"({call}) needs one column after the bar. For groups within groups, write "
            "(1 | a) + (1 | interaction(a, b))."
        )
    return TermSpec("random", group.value if group.kind == "name" else group.text)


def _knots(call: Node, options: dict[str, object], least: int) -> int | None:
    if "k" not in options:
        return None
    return check_whole(options["k"], f"k in {call}", least, _MOST_KNOTS)


def _shape(call: Node, options: dict[str, object]) -> int:
    if "shape" not in options:
        return 0
    return _SHAPES[check_choice(options["shape"], f"shape in {call}", list(_SHAPES))]


def _refuse_random_slope(node: Node, evaluator: Evaluator) -> None:
    if is_random_effect(node, evaluator):
        raise ValueError(
            f"({node}) is a random slope, which is not supported. Use (1 | {node.arguments[1]}) "
            "with the slope in linear(), and pass groups= so that its error allows for slopes "
            f"that differ. For a logical or, write I({node})."
        )


def _refuse_dropped_intercept(node: Node) -> None:
    signs = "+" + node.value if node.kind == "sum" else "+" * len(node.arguments)
    for sign, item in zip(signs, node.arguments, strict=True):
        if sign + item.text in ("+0", "-1", "+-1"):
            raise ValueError(f"ppr_gam always has an intercept: take {sign} {item} out of {node}")
        if item.kind == "sum" or item.value == "linear":
            _refuse_dropped_intercept(item)


def _refuse_repeats(left: Node, layout: TermList) -> None:
    """Two terms of one column could trade its effect, so neither would mean anything."""
    owners = {term: f"the {spec.kind} term" for spec in layout.named for term in spec.terms}
    seen: dict[frozenset[str], str] = {}
    for term, numbers in enumerate(layout.sets):
        texts = frozenset(layout.variables[v].text for v in numbers)
        owner = owners.get(term, "the plain terms")
        if term in owners and texts == {left.text}:
            raise ValueError(f"the response {left} is also in {owner}. Remove it from there.")
        if texts in seen:
            raise ValueError(
                f"{layout.label(term)} is in two terms, {seen[texts]} and {owner}, which could "
                "not be told apart. Keep it in one."
            )
        seen[texts] = owner
    names = [spec.name for spec in layout.named]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"two terms are called {listing(repeated)}. Give an index another name=.")
