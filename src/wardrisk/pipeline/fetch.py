"""Get versioned data back by its hash alone, from DVC's cache or else its remote."""

import shutil
from pathlib import Path

from dvc.repo import Repo
from dvc_data.hashfile.hash_info import HashInfo

from wardrisk.errors import InputError
from wardrisk.files import read_json, replacing
from wardrisk.pipeline.runner import opened


def fetch(hashes: dict[Path, str]) -> None:
    """Put each file or folder at its path."""
    with opened() as repo:
        for path, value in hashes.items():
            with replacing(path) as scratch:
                if value.endswith(".dir"):
                    scratch.mkdir()
                    for entry in read_json(_cached(repo, value, path)):
                        shutil.copyfile(_cached(repo, entry["md5"], path), scratch / Path(entry["relpath"]).name)
                else:
                    shutil.copyfile(_cached(repo, value, path), scratch)


def _cached(repo: Repo, value: str, of: Path) -> Path:
    path = Path(repo.cache.local.oid_to_path(value))
    if not path.exists() and repo.config["core"].get("remote"):
        repo.cloud.pull([HashInfo("md5", value)])
    if not path.exists():
        raise InputError(
            f"Neither DVC's cache nor a default remote holds {of.name} ({value}). "
            "Run `dvc push` where the model was trained, and name the same remote here with `dvc remote add -d`."
        )
    return path
