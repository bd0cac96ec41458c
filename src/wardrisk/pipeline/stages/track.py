"""Log to MLflow whichever of the study's runs the store lacks."""

from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import lineage
from wardrisk.settings.settings import Settings
from wardrisk.tracking.store import Store
from wardrisk.tracking.study_runs import log_models, log_report, log_tuning

LOGGERS = {"tune": log_tuning, "train": log_models, "report": log_report}


def run(outputs: Outputs, settings: Settings, until: str = "report") -> None:
    store = Store(outputs.store, outputs.study)
    store.mark_interrupted_runs()
    for stage, log in LOGGERS.items():
        log(store, outputs, settings, lineage(outputs, settings, stage))
        if stage == until:
            return
