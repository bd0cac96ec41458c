"""What happens to a model after training, as MLflow runs: monitoring, validation, recalibration, a new threshold."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from wardrisk.outputs import Outputs
from wardrisk.settings.source import Source
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.logged_models import log_model
from wardrisk.tracking.registry import CHOSEN_THRESHOLD, Registry
from wardrisk.tracking.study_runs import log_page
from wardrisk.ward.stored import StoredModel

if TYPE_CHECKING:
    from wardrisk.ward.monitoring.monitor import Monitoring


def log_monitoring(
    registry: Registry, run_id: str, stored: StoredModel, source: Source, found: "Monitoring", page: Path
) -> None:
    metrics = found.performance | {"breaches": len(found.breaches)}
    for drift in found.drifts:
        metrics[f"score_shift_{drift.days}d"] = drift.score_shift
        metrics[f"variables_changed_{drift.days}d"] = int(drift.variables.breach.sum())
    lineage = _lineage(registry, run_id, stored, source, found.synthetic, page)
    tags = {"breach": str(bool(found.breaches)).lower(), "verdict": found.verdict, "version": str(found.version)}
    if not registry.store.finished("monitor", lineage.fingerprint):
        with registry.store.run(
            f"monitor {found.at:%Y-%m-%d}", "monitor", lineage, {"at": found.at}, metrics, tags
        ) as run:
            registry.client.log_artifact(run, str(page))


def log_validation(
    registry: Registry,
    run_id: str,
    stored: StoredModel,
    source: Source,
    synthetic: bool,
    outputs: Outputs,
    metrics: dict,
) -> None:
    lineage, name = _lineage(registry, run_id, stored, source, synthetic, outputs.report), stored.facts.name
    if not registry.store.finished("validation", lineage.fingerprint):
        with registry.store.run(
            f"validate {name}", "validation", lineage, {"model": name}, metrics, {"of_run": run_id}
        ) as run:
            log_page(registry.store, run, outputs.report, outputs.figures)


def log_recalibration(registry: Registry, run_id: str, stored: StoredModel, source: Source, outputs: Outputs) -> str:
    """Return the ID of the recalibrated model's run."""
    facts = stored.facts
    lineage, name = (
        _lineage(registry, run_id, stored, source, facts.synthetic, outputs.report),
        f"{facts.name} recalibrated",
    )
    if logged := registry.store.finished("recalibration", lineage.fingerprint).get(name):
        return logged.info.run_id
    parameters = dict(zip(("intercept", "slope"), stored.model.calibration, strict=True)) | {"model": facts.name}
    with registry.store.run(
        name, "recalibration", lineage, parameters, facts.metrics, {"stored": "true", "of_run": run_id}
    ) as run:
        log_model(registry.store, run, stored)
    return run


def log_threshold(registry: Registry, run_id: str, stored: StoredModel) -> str:
    """Return the ID of the run that holds the model of `run_id` with its new threshold.

    A model that was trained in format 1 may name rare variables, so it is not stored again. Its run refers to `run_id`.
    """
    facts, threshold = stored.facts, stored.model.threshold
    assert facts.chosen_threshold
    registry.store.mark_interrupted_runs()
    fingerprint = hashlib.sha256(f"{run_id} {facts.chosen_threshold.setting}".encode()).hexdigest()[:16]
    lineage = Lineage(fingerprint, registry.config(run_id), facts.code_version, facts.hashes, facts.synthetic)
    name = f"{facts.name} at {threshold:.3g}"
    if logged := registry.store.finished("threshold", fingerprint).get(name):
        return logged.info.run_id
    tags, refers = {"stored": "true", "of_run": run_id}, facts.trained_format == 1
    if refers:
        tags[CHOSEN_THRESHOLD] = json.dumps(asdict(facts.chosen_threshold))
    with registry.store.run(name, "threshold", lineage, {"model": facts.name}, facts.metrics, tags) as run:
        if not refers:
            log_model(registry.store, run, stored)
    return run


def _lineage(
    registry: Registry, run_id: str, stored: StoredModel, source: Source, synthetic: bool, page: Path
) -> Lineage:
    """The model's own lineage with today's source. The page stands for the results, so a repeat is logged once."""
    registry.store.mark_interrupted_runs()
    config = registry.config(run_id) | {"source": json.loads(json.dumps(asdict(source)))}
    fingerprint = hashlib.sha256(run_id.encode() + page.read_bytes()).hexdigest()[:16]
    return Lineage(fingerprint, config, stored.facts.code_version, stored.facts.hashes, synthetic)
