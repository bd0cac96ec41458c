"""Finds the module that reads a source: one of wardrisk's, or a site's own."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from wardrisk.errors import InputError
from wardrisk.settings.source import Source

FILE_SOURCES = ("tables", "nhds", "mimic", "omop", "meds")  # each a module with the functions `files` and `read`


def module_of(source: Source) -> ModuleType:
    if own := getattr(source, "module", None):
        return _site_module(own)
    if source.name not in FILE_SOURCES:
        raise InputError(
            f"source.name is {source.name!r}. The sources that read files are {', '.join(FILE_SOURCES)}. "
            "For one of your own, name its Python module in source.module."
        )
    return import_module(f"wardrisk.sources.{source.name}")


def _site_module(name: str) -> ModuleType:
    """Import a module that is installed, or lies in the workspace."""
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"source.module is {name!r}. Write it as in an import: sources.ehr for sources/ehr.py.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(name)
    except ImportError as error:
        raise InputError(f"source.module is {name}, which cannot be imported: {error}.") from None
    if missing := [function for function in ("files", "read") if not callable(getattr(module, function, None))]:
        raise InputError(f"source.module is {name}, which has no function {missing[0]}. See docs/sources/own.md.")
    return module
