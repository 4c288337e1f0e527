"""What every fitted object can do: show itself and be saved."""

from __future__ import annotations

import abc
import os

from .._base.text import printable
from .._display.summary import Section, Summary
from .._inputs.training import LeftOut, Training
from .._storage.records import save_model
from .records import register_parts


class Result(abc.ABC):
    @abc.abstractmethod
    def summary(self) -> Summary:
        """Return a summary that prints as text, and as HTML in a notebook."""

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file that `fppr.load` reads, in this release and later ones.

        The file holds arrays and JSON, no pickle, and appears whole or not at all.

        Parameters
        ----------
        path : str or path-like
            Where to write. An existing file is replaced.

        Raises
        ------
        ValueError
            If the formula uses a function of your own, or a label cannot be stored.

        Examples
        --------
        >>> import fppr, pathlib, tempfile
        >>> fit = fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fit.save(pathlib.Path(folder, "line.fppr"))
        ...     fppr.load(pathlib.Path(folder, "line.fppr")).predict([2.5]).round(6)
        array([5.])
        """

        save_model(self, path)


def describe_call(function: str, data: Training, arguments: list[str]) -> str:
    """Return the call as it might have been typed, without its data."""
    head = [repr(data.call.formula)] if data.call else ["x", "y"]
    if (data.weights != 1).any():
        head.append("weights=...")
    return f"{function}({', '.join(head + arguments)})"


def rows_section(data: Training) -> Section:
    return Section(describe_rows(data.y.shape[1], data.left_out, data.call is not None))


def describe_rows(used: int, left_out: LeftOut | None, has_formula: bool) -> str:
    """Say how many rows were fitted, and where the others went."""
    if left_out is None:  # Arrays lose no rows; a formula's model from release 0.1 may have.
        return f"Rows: {used} used." if has_formula else f"Rows: {used} used, 0 dropped."
    counts = sorted(left_out.missing_in.items(), key=lambda pair: -pair[1])
    columns = ", ".join(f"{printable(name)} {count}" for name, count in counts)
    cause = f" for missing values ({columns})" if columns else ""
    subset = f", {left_out.outside_subset} outside the subset" if left_out.outside_subset else ""
    return f"Rows: {used} used, {left_out.incomplete} dropped{cause}{subset}."


register_parts()
