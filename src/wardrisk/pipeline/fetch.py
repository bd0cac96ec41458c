"""Get versioned data back by its hash alone, from DVC's cache or else its remote."""

import shutil
from pathlib import Path

from wardrisk.errors import InputError
from wardrisk.files import read_json, replacing
from wardrisk.pipeline.dvc_repo import cached_file, opened


class NotCached(InputError):
    """DVC no longer has a file."""


def fetch(hashes: dict[Path, str], pull: bool = True) -> None:
    """Put each file or folder at its path. Nothing is replaced unless all of them are found."""
    with opened() as repo:

        def found(md5: str, of: Path) -> Path:
            if cached := cached_file(repo, md5, pull):
                return cached
            raise NotCached(
                f"Neither DVC's cache nor a default remote holds {of.name} ({md5}). "
                "Run `dvc push` where the model was trained, and name the same remote here with `dvc remote add -d`."
            )

        def files_of(path: Path, md5: str) -> dict[str, Path]:
            if not md5.endswith(".dir"):
                return {"": found(md5, path)}
            return {entry["relpath"]: found(entry["md5"], path) for entry in read_json(found(md5, path))}

        contents = {path: files_of(path, md5) for path, md5 in hashes.items()}
    for path, files in contents.items():
        with replacing(path) as scratch:
            if "" not in files:
                scratch.mkdir()
            for name, cached in files.items():
                if not (scratch / name).resolve().is_relative_to(scratch.resolve()):
                    raise InputError(f"DVC's listing of {path.name} names a file outside it. Push the data again.")
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(cached, scratch / name)
