"""Finds the source files that machine code depends on."""

from __future__ import annotations

import re
from importlib.util import resolve_name
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_COMPILED = re.compile(rb"\n@(?:kernel|inlined)")
_IMPORT = re.compile(rb"\n *(?:from ([\w.]+) )?import (\([^)]*\)|.*)")


def compiled_sources() -> dict[str, bytes]:
    """Return the text of each module that holds compiled code, or that such a module imports."""
    paths = {_module(path): path for path in _PACKAGE.rglob("*.py")}
    texts = {module: path.read_bytes() for module, path in paths.items()}
    pending = [m for m, text in texts.items() if _COMPILED.search(text)]
    found = set()
    while pending:
        module = pending.pop()
        if module in texts and module not in found and module != _PACKAGE.name:
            found.add(module)
            pending += _imports(texts[module], package=_module(paths[module].parent))
    return {module: texts[module] for module in sorted(found)}


def _module(path: Path) -> str:
    parts = path.parts[len(_PACKAGE.parts) - 1 :]  # `relative_to` would slow every import.
    return ".".join(parts).removesuffix(".py").removesuffix(".__init__")


def _imports(text: bytes, package: str) -> list[str]:
    """Return every name that the import statements could mean as a module."""
    modules = []
    for origin, names in _IMPORT.findall(text):
        words = re.findall(r"[\w.]+", names.decode())
        if origin:
            parent = resolve_name(origin.decode(), package)
            words = [parent, *(f"{parent}.{word}" for word in words)]
        modules += words
    return modules
