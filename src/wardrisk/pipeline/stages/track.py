"""Log to MLflow whichever of the study's runs the store lacks."""

from typing import TYPE_CHECKING

from wardrisk.files import read_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import lineage, lineage_of_training
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.mlflow_database import holds_runs

if TYPE_CHECKING:
    from wardrisk.tracking.store import Store

LOGGED_STAGES = ("tune", "train", "report")


def run(outputs: Outputs, settings: Settings, until: str = "report", is_recorded: bool = True) -> None:
    """`is_recorded` is false while DVC still waits for the stage `train`, and so has not put it in dvc.lock."""
    lineages = {
        stage: lineage(outputs, settings, stage)
        if is_recorded or stage != "train"
        else lineage_of_training(outputs, settings)
        for stage in LOGGED_STAGES[: LOGGED_STAGES.index(until) + 1]
    }
    if holds_runs(outputs.store, outputs.study, _runs_due(outputs, lineages)):
        return  # without importing MLflow, which takes longer than all the rest of a run with nothing to do

    from wardrisk.tracking.store import Store

    store = Store(outputs.store, outputs.study)
    with workspace_lock("track", wait=-1, workspace=outputs.store.parent):
        for stage, found in lineages.items():
            log_stage(store, stage, outputs, settings, found)


def log_stage(store: "Store", stage: str, outputs: Outputs, settings: Settings, found: Lineage) -> None:
    """Log the runs of one stage. The caller holds the lock `track`, so any unfinished run was interrupted."""
    from wardrisk.tracking.study_runs import log_models, log_report, log_tuning

    store.mark_interrupted_runs()
    {"tune": log_tuning, "train": log_models, "report": log_report}[stage](store, outputs, settings, found)


def _runs_due(outputs: Outputs, lineages: dict[str, Lineage]) -> set[tuple[str, str]]:
    """Return the name and fingerprint of each run that the outputs call for."""
    names = {
        "tune": [f"tune {name}" for name, trials in read_json(outputs.tuning).items() if trials],
        "train": list(read_json(outputs.metrics)) if "train" in lineages else [],
        "report": ["report"],
    }
    return {(name, found.fingerprint) for stage, found in lineages.items() for name in names[stage]}
