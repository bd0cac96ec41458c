"""Run the splits that are not yet done, save each as it finishes, and write the results."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.files import replacing
from wardrisk.grid.design import GROUPS, GridDesign, design, prefixes
from wardrisk.grid.saved import MEASURES, GridResults, GridSummary, Origin, origin, write_results
from wardrisk.grid.trial import learn_networks, run_trial
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings, Workers
from wardrisk.terminal import console, progress
from wardrisk.training.rows import NEEDED, Rows, read_cohort, require_cases
from wardrisk.training.workers import each_finished, parallel_workers

COLUMNS = [*MEASURES, "variables", "arcs", "blanket", "score"]
MOST_PROCESSES = 3  # unless `jobs` asks for more: each takes 0.4 GB
SPLITS_A_PROCESS = 10  # starting a process takes longer than running fewer splits than this


def run_grid(outputs: Outputs, settings: Settings) -> GridResults:
    rows, made_from = read_grid_rows(outputs), origin(outputs, settings)
    planned = design(settings, rows.features.names)
    with parallel_workers(_choose_workers(settings), rows):
        trials = _run_missing_splits(rows, planned, settings, _checkpoints(outputs, made_from))
        results = GridResults(GridSummary(made_from, planned, len(rows.y), int(rows.y.sum())), trials)
        networks = _median_networks(rows, results, settings.seed)
    write_results(outputs, results, networks)
    return results


def read_grid_rows(outputs: Outputs) -> Rows:
    """Pool both parts of the study's split. Only the grid's features are kept, and no identifier."""
    parts = {part: read_cohort(outputs, part) for part in NEEDED}
    for part, cohort in parts.items():
        require_cases(cohort, part)
    cohort = pd.concat(parts.values()).sort_values("admission_id", ignore_index=True)
    features, wanted = read_features(outputs.features, cohort), prefixes("".join(GROUPS))
    columns = [c for c in np.unique(features.values.indices).tolist() if features.names[c].startswith(wanted)]
    return Rows(
        pd.DataFrame({"patient_id": pd.factorize(cohort.patient_id, sort=True)[0], "outcome": cohort.outcome}),
        FeatureMatrix(features.values[:, columns], [features.names[column] for column in columns]),
    )


def _choose_workers(settings: Settings) -> Workers:
    worthwhile = min(cpu_count(), MOST_PROCESSES, max(1, settings.grid.splits // SPLITS_A_PROCESS))
    return Workers(worthwhile if settings.jobs == -1 else settings.jobs, settings.scheduler)


def _checkpoints(outputs: Outputs, made_from: Origin) -> list[Path]:
    """Name a file for each split, and clear away those of any other grid."""
    folder = outputs.scratch / "grid" / made_from.trial_key
    for other in folder.parent.glob("*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)
    return [folder / f"{number}.npy" for number in range(made_from.splits)]


def _run_missing_splits(rows: Rows, planned: GridDesign, settings: Settings, checkpoints: list[Path]) -> pd.DataFrame:
    names = [entry.name for entry in planned.entries]
    missing = [number for number, path in enumerate(checkpoints) if not _is_readable(path)]
    if len(missing) < len(checkpoints):
        console.print(f"Resuming the grid: {len(checkpoints) - len(missing)} of {len(checkpoints)} splits are done.")
    finished = each_finished(run_trial, {number: (rows, planned.entries, settings.seed, number) for number in missing})
    for number, found in progress(finished, f"Fitting {len(names)} models on each split", len(missing)):
        with replacing(checkpoints[number]) as scratch:
            np.save(scratch, [[found[name].get(column, np.nan) for column in COLUMNS] for name in names])
    values = np.stack([np.load(path) for path in checkpoints], axis=1).reshape(-1, len(COLUMNS))
    index = pd.MultiIndex.from_product([names, range(len(checkpoints))], names=["entry", "split"])
    return pd.DataFrame(values, index, COLUMNS).reset_index()


def _is_readable(checkpoint: Path) -> bool:
    """Whether a split's saved result can be read. A power cut can leave a file with its name but not its content."""
    try:
        np.load(checkpoint)
    except (OSError, EOFError, ValueError):
        return False
    return True


def _median_networks(rows: Rows, results: GridResults, seed: int) -> dict[str, dict[str, Any]]:
    """Learn each configuration's network again, on the split where its AUC was the median."""
    by_split = defaultdict(list)
    for entry in results.summary.design.with_role("configuration"):
        by_split[results.median_split(entry)].append(entry)
    tasks = {number: (rows, entries, seed, number) for number, entries in by_split.items()}
    return {name: network for _, found in each_finished(learn_networks, tasks) for name, network in found.items()}
