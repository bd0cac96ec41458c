"""`init DIR`: write a workspace for an installed package. A clone is already one."""

import shutil
from pathlib import Path

from wardrisk.commands.jobs import composed_job
from wardrisk.errors import InputError
from wardrisk.files import write_text
from wardrisk.pipeline.params import save_studies
from wardrisk.pipeline.workspace import TEMPLATE
from wardrisk.terminal import console

COPIES = {name: name for name in ("conf", "dvc.yaml", ".dvc/config", ".dvcignore")} | {"workspace.mk": "Makefile"}


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        raise InputError("`init` takes one folder, as in `wardrisk init my-hospital`.")
    write_workspace(Path(arguments[0]))
    console.print(f"Wrote a workspace to {arguments[0]}. In it, try `wardrisk demo` or `make help`.")


def write_workspace(folder: Path) -> None:
    from dulwich.errors import NotGitRepository
    from dulwich.repo import Repo

    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    if taken := [name for name in (*COPIES.values(), "params.yaml") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {taken[0]}, so nothing was written. Name a new folder.")
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    for name, copy in COPIES.items():
        (shutil.copytree if (TEMPLATE / name).is_dir() else shutil.copy)(TEMPLATE / name, folder / copy)
    jobs = [composed_job(study, {"study": study}, folder / "conf") for study in ("cdiff", "pressure_ulcer")]
    save_studies({job.name: job.saved for job in jobs}, folder)
    write_text(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")
    with (folder / ".gitignore").open("ab") as ignored:
        ignored.write(b"\n" + (TEMPLATE / ".gitignore").read_bytes())
    try:
        Repo.discover(folder).close()
    except NotGitRepository:
        Repo.init(folder).close()  # DVC compares metrics between commits
