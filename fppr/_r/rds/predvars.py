"""Reads the calls by which R's fit evaluates new rows. They hold the constants that it kept."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..._formula.functions import plain_name
from ..._formula.functions.table import FUNCTIONS, Learnt
from ..._formula.syntax import Node, call_of
from ..._numerics.r_build import RBuild
from .code import constant_value, free_names

# These only order a factor's levels or set its contrasts, and the fit has both.
_LEVEL_SETTERS = ("C", "relevel", "droplevels", "as.ordered")
_SUMMARIES = (
    "sum", "length", "mean", "sd", "var", "median", "min", "max", "range", "quantile", "levels",
    "nlevels",
)  # fmt: skip
_WITH_SETTINGS = ("cut", "factor", "ordered", "relevel", "round", "log", "scale", "ns", "bs")


class Reader:
    def __init__(self, r: RBuild) -> None:
        self._r = r
        self.states: dict[str, Learnt] = {}

    def variable(self, node: Node, width: int) -> Node:
        """Return what to evaluate on new rows, and note in `states` what R learnt for it."""
        name = plain_name(node.value) if node.kind == "call" else ""
        named = dict(zip(node.keywords, node.arguments, strict=False))
        if name in _LEVEL_SETTERS:
            return self.variable(node.arguments[0], width)
        if name in ("ns", "bs"):  # R has added the knots, and leaves df.
            node = _with_arguments(node, ("knots", "Boundary.knots", "intercept", "degree"))
        elif name == "scale":
            node = _with_arguments(node, ("center", "scale"))
        elif name == "poly" and self._is_raw(named):
            first, *others = _variables(node)
            has_degree = "degree" in named and (others or not free_names(named["degree"]))
            is_matrix = first.value == "cbind"
            if not (has_degree or is_matrix):  # R's call may have a variable for the degree.
                degree = Node("number", float(width))
                node = call_of("poly", first, degree, raw=Node("name", "TRUE"))
        return self._read(node)

    def _read(self, node: Node) -> Node:
        if node.kind == "call" and plain_name(node.value) == "poly" and "coefs" in node.keywords:
            return self._polynomial(node)
        if node.kind == "call":
            self._check_call(node)
        return node.with_arguments(map(self._read, node.arguments))

    def _polynomial(self, node: Node) -> Node:
        coefs = node.arguments[node.keywords.index("coefs")]
        is_single = "alpha" in coefs.keywords
        states = list(map(self._constants, [coefs] if is_single else coefs.arguments))
        degree = Node("number", float(len(states[0]["alpha"])))
        read = call_of("poly", *map(self._read, _variables(node)[: len(states)]), degree=degree)
        self.states[read.text] = states[0] if is_single else {"each": states}
        return read

    def _constants(self, listed: Node) -> Learnt:
        values = (constant_value(part, self._r) for part in listed.arguments)
        pairs = zip(listed.keywords, values, strict=True)
        return {key: np.ravel(value).astype(float).tolist() for key, value in pairs}

    def _is_raw(self, named: Mapping[str, Node]) -> bool:
        return "raw" in named and bool(constant_value(named["raw"], self._r))

    def _check_call(self, node: Node) -> None:
        name = plain_name(node.value)
        if name not in FUNCTIONS:
            raise ValueError(
                f"its formula uses the function {node.value}, which fppr does not have"
            )
        arguments = FUNCTIONS[name].match(node)[1]
        if self._loses_constants(name, arguments):
            raise ValueError(
                f"R does not keep the constants of {node}, which came from the training rows. "
                "Write them out in the formula, or fit it with fppr.ppr."
            )
        settings = [
            part for key, part in arguments.items() if key != "x" and name in _WITH_SETTINGS
        ]
        if unknown := [variable for part in settings for variable in free_names(part)]:
            raise ValueError(f"R does not keep the value of {unknown[0]} in {node}. Write it out.")

    def _loses_constants(self, name: str, arguments: Mapping[str, Node]) -> bool:
        """Tell whether a call learns from the training rows something that R's fit lacks."""
        match name:
            case "poly":
                return not self._is_raw(arguments)
            case "scale":
                steps = (arguments.get(key) for key in ("center", "scale"))
                return any(step is None or step.text in ("TRUE", "T") for step in steps)
            case "ns" | "bs":
                return not {"knots", "Boundary_knots"} <= arguments.keys()
            case "cut":
                return arguments["breaks"].kind in ("number", "whole")
            case "factor" | "ordered":
                return "labels" in arguments and "levels" not in arguments
        return name in _SUMMARIES


def _variables(polynomial: Node) -> list[Node]:
    """Return the arguments of ``poly`` that have no name and are not its degree."""
    pairs = zip(polynomial.keywords, polynomial.arguments, strict=True)
    unnamed = [part for key, part in pairs if key in ("", "x")]
    if "degree" not in polynomial.keywords and len(unnamed) == 2 and not free_names(unnamed[1]):
        return unnamed[:1]
    return unnamed


def _with_arguments(node: Node, names: tuple[str, ...]) -> Node:
    pairs = zip(node.keywords, node.arguments, strict=True)
    kept = {key: part for key, part in pairs if key in names}
    if kept and plain_name(node.value) == "scale":  # R adds only the steps that it took.
        kept = dict.fromkeys(names, Node("name", "FALSE")) | kept
    return call_of(node.value, node.arguments[0], **kept)
