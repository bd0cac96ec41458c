"""The code and the libraries that a stage runs, as hashes and versions."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from wardrisk.imports import PACKAGE, files_in, installed_as, reached_from
from wardrisk.pipeline.stages import stage_module

# These libraries parse settings, keep records or draw progress bars. Their versions have no bearing on a result.
NOT_COMPUTING = frozenset(
    ["distributed", "dvc", "filelock", "joblib", "mlflow", "pydantic", "rich", "sqlalchemy", "threadpoolctl", "yaml"]
)
# Every stage computes with these, if only through another library.
ALWAYS_COMPUTING = frozenset(["numpy", "pandas", "pyarrow"])


def code_hash(stage: str | None = None, targets: Iterable[str] = ()) -> str:
    """Hash the code, data files and library versions that a stage runs, or the whole package's files.

    `targets` are the `_target_` names in the stage's settings, which it imports as it runs.
    """
    found = stage_code(stage, targets) if stage else _hash_of(files_in(PACKAGE))
    return hashlib.sha256(repr(found).encode()).hexdigest()[:12]


def stage_code(stage: str, targets: Iterable[str] = ()) -> dict[str, str]:
    """Return a hash of the stage's own files, and the version of each library that it computes with."""
    files, libraries = reached_from(stage_module(stage), *targets)
    libraries = (libraries | ALWAYS_COMPUTING) - NOT_COMPUTING
    return {"wardrisk": _hash_of(files)} | {name: _version_of(name) for name in sorted(libraries)}


def _hash_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


@cache
def _version_of(module: str) -> str:
    """Return a library's version. A site's own module has none, so its files are hashed."""
    if installed := installed_as(module):
        return installed[1]
    found = PathFinder.find_spec(module, [str(Path.cwd()), *sys.path])
    if found is None:
        return "not installed"
    if found.submodule_search_locations:
        return _hash_of(Path(next(iter(found.submodule_search_locations))).rglob("*.py"))
    return _hash_of([Path(str(found.origin))])
