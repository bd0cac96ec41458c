"""A second process that logs to MLflow while the stages run.

Importing MLflow, making its database and logging the trials take about as long as a small study does. The tracker only
saves time: if it fails, the stage `track` logs what is missing, and reports the cause.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import TypeAdapter

from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages.track import log_stage
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.mlflow_database import flushing_once_if_new

_MESSAGE = TypeAdapter(tuple[str, Lineage])


class Tracker:
    def __init__(self, study: str) -> None:
        self.study = study
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        command = [sys.executable, "-P", "-m", __name__, self.study, str(os.getpid())]
        silent = subprocess.DEVNULL
        self.process = self.process or subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent)

    def log(self, stage: str, lineage: Lineage) -> None:
        """Have a finished stage's runs logged."""
        if self.process and self.process.stdin:
            with suppress(BrokenPipeError):
                self.process.stdin.write(_MESSAGE.dump_json((stage, lineage)) + b"\n")
                self.process.stdin.flush()


@contextmanager
def tracking(study: str) -> Iterator[Tracker]:
    """Yield a tracker that is not yet started. At the end, wait for it, or stop it if the stages have failed."""
    tracker = Tracker(study)
    try:
        yield tracker
        if tracker.process:
            tracker.process.communicate()
    finally:
        if tracker.process and tracker.process.poll() is None:
            tracker.process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                tracker.process.communicate(timeout=5)
            tracker.process.kill()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def main(study: str, parent: str) -> None:
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()

    import wardrisk.tracking.logged_models  # noqa: F401 (now, while there is time)
    from wardrisk.tracking.store import Store

    outputs = Outputs(study)
    with flushing_once_if_new(outputs.store / "mlflow.db"):
        store = Store(outputs.store, study)
        for line in sys.stdin.buffer:
            with workspace_lock("track", wait=-1):
                stage, lineage = _MESSAGE.validate_json(line)
                log_stage(store, stage, outputs, read_typed(outputs.settings, Settings), lineage)
    os._exit(0)  # without waiting for the libraries to be unloaded


if __name__ == "__main__":
    main(*sys.argv[1:])
