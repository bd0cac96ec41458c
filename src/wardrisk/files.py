"""Writes that either happen whole or leave what was there."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path at which to make a file or folder, which takes the place of `path` if all goes well.

    The scratch name is fixed, so that the next attempt clears what a killed one left.
    """
    scratch = path.with_name(f".{path.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch / path.name
        if path.is_dir() and (scratch / path.name).is_dir():
            path.rename(scratch / f"{path.name}.old")
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False, default=asdict) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_typed(path: Path, kind: type[T]) -> T:
    """Read JSON into dataclasses, or containers of them."""
    return TypeAdapter(kind).validate_json(path.read_bytes())


def write_parquet(path: Path, frame: "pd.DataFrame") -> None:
    with replacing(path) as scratch:
        frame.to_parquet(scratch, index=False)
