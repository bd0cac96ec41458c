"""A pipeline's outputs as MLflow runs: each model's tuning with its trials, each fitted model, and the report."""

from dataclasses import asdict
from html import escape
from math import log10
from pathlib import Path
from typing import Any

from wardrisk.files import read_json, read_typed
from wardrisk.outputs import Outputs
from wardrisk.settings.model import Recipe
from wardrisk.settings.settings import Settings
from wardrisk.tracking.charts import log_curves, show_figures, show_trials, validation_figures
from wardrisk.tracking.lineage import Lineage, dotted
from wardrisk.tracking.store import Store
from wardrisk.training.summary import Training, Trial, best_parameters


def log_tuning(store: Store, outputs: Outputs, settings: Settings, lineage: Lineage) -> None:
    logged = store.finished("tuning", lineage.fingerprint)
    for name, trials in read_typed(outputs.tuning, dict[str, list[Trial]]).items():
        if not trials or f"tune {name}" in logged:
            continue
        recipe, best, tags = settings.models[name], best_parameters(trials), {"model": name}
        metrics = next(trial.metrics for trial in trials if trial.parameters == best)
        with store.run(f"tune {name}", "tuning", lineage, _parameters(name, recipe, best), metrics, tags) as parent:
            store.client.log_dict(parent, {"trials": [asdict(trial) for trial in trials]}, "trials.json")
            losses = {}
            for trial in trials:
                label = " ".join([name, *(f"{key}={value:.3g}" for key, value in trial.parameters.items())])
                logs = {f"log10_{key}": round(log10(value), 3) for key, value in trial.parameters.items()}
                parameters = _parameters(name, recipe, trial.parameters | logs)  # the UI's charts have no log scale
                chosen = tags | {"chosen": str(trial.parameters == best).lower()}
                with store.run(label, "trial", lineage, parameters, trial.metrics, chosen, parent) as run_id:
                    losses[run_id] = trial.metrics["cv_log_loss"]
            show_trials(store, parent, losses)


def log_models(store: Store, outputs: Outputs, settings: Settings, lineage: Lineage) -> None:
    logged, metrics = store.finished("model", lineage.fingerprint), read_json(outputs.metrics)
    for name in [name for name in metrics if name not in logged]:
        # These load pandas and SciPy, which a run with nothing to log can do without.
        from wardrisk.tracking.logged_models import log_datasets, log_model
        from wardrisk.ward.stored import StoredModel

        summary = read_typed(outputs.training, Training).models[name]
        parameters = _parameters(name, settings.models[name], summary.parameters)
        tags = {"model": name, "stored": str(summary.stored).lower(), "mlflow.note.content": escape(summary.title)}
        with store.run(name, "model", lineage, parameters, metrics[name], tags) as run_id:
            if summary.stored:
                log_model(store, run_id, StoredModel.of(outputs, settings, name, lineage.hashes, lineage.code_version))
            else:
                log_datasets(store, run_id, lineage.hashes)


def log_report(store: Store, outputs: Outputs, settings: Settings, lineage: Lineage) -> None:
    if store.finished("report", lineage.fingerprint):
        return
    aurocs = {f"{name}.auroc": found["auroc"] for name, found in read_json(outputs.metrics).items()}
    with store.run("report", "report", lineage, metrics=aurocs) as run_id:
        log_page(store, run_id, outputs.report, outputs.figures)
        for run in store.finished("model", lineage.earlier["train"]).values():
            log_curves(store, run, outputs.plots)
            show_figures(store, run, run_id, validation_figures(outputs.figures))
        for run in store.finished("tuning", lineage.earlier["tune"]).values():
            show_figures(store, run, run_id, sorted(outputs.figures.glob(f"tuning_{run.data.tags['model']}.svg")))


def log_page(store: Store, run_id: str, page: Path, figures: Path) -> None:
    store.client.log_artifact(run_id, str(page))
    store.client.log_artifacts(run_id, str(figures), "figures")
    shown = validation_figures(figures) + sorted(figures.glob("tuning_*.svg"))
    show_figures(store, store.client.get_run(run_id), run_id, shown)


def _parameters(name: str, recipe: Recipe, tuned: dict[str, float]) -> dict[str, Any]:
    """The estimator's parameters under their own short names, which read best in the compare view."""
    estimator = {key: value for key, value in recipe.estimator.items() if key != "_target_"}
    rest = {key: value for key, value in asdict(recipe).items() if key not in ("title", "estimator")}
    kind = recipe.estimator["_target_"].rpartition(".")[2]
    return {"model": name, "estimator": kind, **estimator, **tuned, **dotted(rest, "recipe.")}
