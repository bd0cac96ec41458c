"""`wardrisk stage STAGE STUDY`: one stage of dvc.yaml, as `dvc repro` and `dvc exp run` call it."""

import os
from pathlib import Path

from wardrisk.errors import InputError
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import STAGES, dependencies_of, write_dependencies
from wardrisk.pipeline.params import save_studies, saved_studies
from wardrisk.pipeline.runner import run_stage
from wardrisk.pipeline.stages import track
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.settings.source import FileSource


def main(arguments: list[str]) -> None:
    if len(arguments) != 2 or arguments[0] not in ("configure", *STAGES, "track"):
        raise InputError("`wardrisk stage STAGE STUDY` is for dvc.yaml. Use `wardrisk run`.")
    stage, outputs = arguments[0], Outputs(arguments[1])
    # DVC runs a queued or temporary experiment in a copy of the workspace, and names the original in DVC_ROOT.
    home = Path(os.environ.get("DVC_ROOT", "."))
    outputs.store = home / outputs.store
    with workspace_lock("stage", wait=-1):  # a stage can outlive the command that started it
        if stage == "configure":
            _configure(outputs, home)
        elif stage != "track":
            run_stage(stage, outputs)
        if stage in ("train", "track"):  # an experiment that stops at `train` is logged too
            until = "train" if stage == "train" else "report"
            track.run(outputs, read_typed(outputs.settings, Settings), until, is_recorded=stage == "track")


def _configure(outputs: Outputs, home: Path) -> None:
    from wardrisk.commands.jobs import job_for

    job = job_for({"study": outputs.study})
    studies, settings = saved_studies(), job.settings
    if studies.get(job.name) != job.saved:
        save_studies(studies | {job.name: job.saved})
    if isinstance(settings.source, FileSource):
        settings.source.path = _here_or_at_home(settings.source.path, home)
    settings.vocabulary = settings.vocabulary and _here_or_at_home(settings.vocabulary, home)
    write_dependencies(outputs, settings, dependencies_of(outputs, settings))


def _here_or_at_home(path: str, home: Path) -> str:
    return str(home / path) if not Path(path).exists() and (home / path).exists() else path
