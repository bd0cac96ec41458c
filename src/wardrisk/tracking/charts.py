"""Charts where MLflow's pages show them unasked: in a run's description, and first on its tab of metrics."""

import json
import time
from collections.abc import Iterable
from html import escape
from pathlib import Path
from urllib.parse import quote

from mlflow.entities import Metric, Run

from wardrisk.files import read_json
from wardrisk.tracking.store import Store

DESCRIPTION = "mlflow.note.content"
MOST_COMPARED = 100  # trials in one link, which must fit in a description
# MLflow draws a metric against its step, which is a whole number. Each entry gives a folder of points, their x, the
# number of steps to one of x, and their y. Names that begin with a folder make a section above the other metrics.
CURVES = {
    "charts/Sensitivity by percent of non-cases alerted": ("roc", "false_positive_rate", 100, "sensitivity"),
    "charts/Observed risk by predicted cases per 1000": ("calibration", "predicted_risk", 1000, "observed_risk"),
}


def log_curves(store: Store, run: Run, plots: Path) -> None:
    """Log a model's ROC and calibration curves, from the points that `dvc plots` draws."""
    for key, (folder, x, steps, y) in CURVES.items():
        path = plots / folder / f"{run.data.tags['model']}.json"
        if path.exists() and key not in run.data.metrics:
            points = {round(point[x] * steps): point[y] for point in read_json(path)}
            _log_line(store, run.info.run_id, key, points.items())


def show_trials(store: Store, tuning_run: str, losses: dict[str, float]) -> None:
    """Chart the trials' losses, and link to the page that compares them. `losses` is by each trial's run."""
    _log_line(store, tuning_run, "charts/Cross-validated log loss by trial", enumerate(losses.values(), 1))
    best = sorted(losses, key=losses.__getitem__)[:MOST_COMPARED]
    runs, experiments = (quote(json.dumps(ids, separators=(",", ":"))) for ids in (best, [store.experiment]))
    link = f"#/compare-runs?runs={runs}&experiments={experiments}&workflowType=machine_learning"
    store.client.set_tag(tuning_run, DESCRIPTION, f"[Compare the trials]({link})")


def validation_figures(figures: Path) -> list[Path]:
    return [path for name in ("roc", "calibration") if (path := figures / f"{name}.svg").exists()]


def show_figures(store: Store, run: Run, holder: str, figures: list[Path]) -> None:
    """Add to a run's description some figures from the artifacts of the run `holder`, unless it has figures already."""
    words, address = run.data.tags.get(DESCRIPTION, ""), f"get-artifact?run_uuid={holder}&path=figures"
    images = [f'<img src="{address}/{quote(path.name)}" alt="{escape(path.stem)}" width="400">' for path in figures]
    if images and "<img" not in words:
        store.client.set_tag(run.info.run_id, DESCRIPTION, f"{words}\n\n{' '.join(images)}".strip())


def _log_line(store: Store, run_id: str, key: str, points: Iterable[tuple[int, float]]) -> None:
    now = int(time.time() * 1000)
    store.client.log_batch(run_id, [Metric(key, value, now, step) for step, value in points])
