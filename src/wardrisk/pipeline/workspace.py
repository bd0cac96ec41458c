"""The current folder as a workspace: its locks, and the files that it is made from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wardrisk.errors import Busy, InputError

_PACKAGE = Path(__file__).parents[1]
TEMPLATE = _PACKAGE / "workspace" if (_PACKAGE / "workspace").is_dir() else _PACKAGE.parents[1]  # a wheel, or a clone


def require_workspace() -> None:
    for name in ("dvc.yaml", "params.yaml", "conf/config.yaml"):
        if not Path(name).is_file():
            raise InputError(f"This folder has no {name}. Change to a workspace, or make one with `wardrisk init DIR`.")


@contextmanager
def workspace_lock(lock: str = "workspace", wait: float = 0, workspace: Path = Path()) -> Iterator[None]:
    """Hold one of the workspace's locks. The system frees it when the process ends, even if that is killed."""
    try:
        held = FileLock(workspace / ".wardrisk" / f"{lock}.lock").acquire(timeout=wait)
    except Timeout:
        raise Busy("This workspace is busy with another wardrisk command. Try again when that has ended.") from None
    with held:
        yield
