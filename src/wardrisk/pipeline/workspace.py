"""The current folder as a workspace: its lock, and the overrides saved for each study in params.yaml."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from wardrisk.errors import Busy, InputError
from wardrisk.files import write_text

PARAMS = Path("params.yaml")
HEADER = (
    "# The Hydra overrides in force for each study. Pipeline commands save theirs here, and `dvc repro` repeats them.\n"
)

_PACKAGE = Path(__file__).parents[1]
TEMPLATE = _PACKAGE / "workspace" if (_PACKAGE / "workspace").is_dir() else _PACKAGE.parents[1]  # a wheel, or a clone


def require_workspace() -> None:
    for name in ("dvc.yaml", "params.yaml", "conf/config.yaml"):
        if not Path(name).is_file():
            raise InputError(f"This folder has no {name}. Change to a workspace, or make one with `wardrisk init DIR`.")


@contextmanager
def holding(lock: str = "workspace", wait: float = 0) -> Iterator[None]:
    """Let one command at a time through. The system frees the lock when its holder ends, however it ends."""
    try:
        held = FileLock(Path(".wardrisk", f"{lock}.lock")).acquire(timeout=wait)
    except Timeout:
        raise Busy("This workspace is busy with another wardrisk command. Try again when that has ended.") from None
    with held:
        yield


def saved_overrides() -> dict[str, list[str]]:
    try:
        studies = (yaml.safe_load(PARAMS.read_bytes()) or {}).get("studies") or {}
        return {str(name): [line.strip() for line in lines] for name, lines in studies.items()}
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        raise InputError(
            f"params.yaml cannot be read ({error}). Under `studies`, each name needs a list of key=value lines."
        ) from None


def save_overrides(studies: dict[str, list[str]], workspace: Path = Path()) -> None:
    lines = yaml.safe_dump({"studies": studies}, allow_unicode=True, sort_keys=False, width=10_000)
    write_text(workspace / PARAMS, HEADER + lines)
