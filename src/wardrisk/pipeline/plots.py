"""The points that `dvc plots` draws: a file for each model, so that one model's versions are laid over each other."""

from pathlib import Path

import numpy as np
import pandas as pd

from wardrisk.files import read_typed, replacing
from wardrisk.outputs import Outputs
from wardrisk.report.sections.calibration import risk_groups
from wardrisk.report.sections.roc import roc_curve
from wardrisk.training.summary import Trial
from wardrisk.training.validation import Judged


def write_plots(outputs: Outputs, models: dict[str, Judged]) -> None:
    """Write the report's own points, which rest on rounded counts."""
    tuning = read_typed(outputs.tuning, dict[str, list[Trial]])
    _write(outputs.plots / "roc", {name: _roc(judged) for name, judged in models.items()})
    _write(outputs.plots / "calibration", {name: _calibration(judged) for name, judged in models.items()})
    _write(outputs.plots / "tuning", {name: _trials(trials) for name, trials in tuning.items() if trials})


def _roc(judged: Judged) -> pd.DataFrame:
    curve = roc_curve(judged, np.ones_like(judged.validation.stay_is_case))
    return pd.DataFrame({"false_positive_rate": curve.false_rates, "sensitivity": curve.true_rates})


def _calibration(judged: Judged) -> pd.DataFrame:
    points = [(group.predicted, group.observed.value) for group in risk_groups(judged)]
    return pd.DataFrame(points, columns=["predicted_risk", "observed_risk"], dtype=float)


def _trials(trials: list[Trial]) -> pd.DataFrame:
    rows = [trial.parameters | trial.metrics | {"trial": number} for number, trial in enumerate(trials, 1)]
    return pd.DataFrame(rows).dropna(axis=1)


def _write(folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    with replacing(folder) as scratch:
        scratch.mkdir()
        for name, points in tables.items():
            if len(shown := points.dropna()):
                shown.to_json(scratch / f"{name}.json", orient="records", double_precision=6)
