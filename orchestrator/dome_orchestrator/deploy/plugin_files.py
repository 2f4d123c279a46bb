"""Finds the files of a project that its plug-ins need, for robots that may not read the rest."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_SUFFIXES = (".py", *EXTENSION_SUFFIXES)


def plugin_files(project: Path) -> set[Path]:
    """The modules that this process has loaded from ``project``, and those that they import.

    The source is read too, as an import inside a function has not happened yet.
    """
    waiting = [
        Path(file)
        for module in list(sys.modules.values())
        if isinstance(file := getattr(module, "__file__", None), str)
    ]
    found: set[Path] = set()
    while waiting:
        # Unlike resolve(), this keeps the name that a linked file is imported by.
        file = Path(os.path.normpath(waiting.pop().absolute()))
        if file in found or not file.is_relative_to(project) or not file.is_file():
            continue
        found.add(file)
        if file.name == "__init__.py":
            # A package goes whole, as it may load its own modules by name.
            waiting += [path for path in file.parent.rglob("*") if path.name.endswith(_SUFFIXES)]
        waiting += _imported_by(file)
    return found


def _imported_by(file: Path) -> Iterator[Path]:
    """Every file that its imports could mean, whether or not there is one."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError, ValueError:
        return  # A compiled module, or one whose error will show when it is imported.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _installed_or_local(alias.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                parts = [*(node.module.split(".") if node.module else ()), alias.name]
                if not node.level:
                    yield from _installed_or_local(parts)
                elif node.level <= len(file.parents):
                    yield from _below(file.parents[node.level - 1], parts)


def _installed_or_local(parts: list[str]) -> Iterator[Path]:
    """Python's own search decides, so `import secrets` does not bring the project's secrets.py."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(parts[0]):
            if spec.has_location and spec.origin:
                yield Path(spec.origin)
            for folder in spec.submodule_search_locations or ():
                yield from _below(Path(folder), parts[1:])


def _below(folder: Path, parts: list[str]) -> Iterator[Path]:
    for part in parts:
        yield from (folder / f"{part}{suffix}" for suffix in _SUFFIXES)
        folder /= part
        yield folder / "__init__.py"
