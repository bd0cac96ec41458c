"""The whole grid, against its budget of pyAgrum fits, and how it scales with workers.

Each grid runs in a new process, from its imports to the last run logged in an empty MLflow store.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.sparse import csr_array
from scipy.special import expit

from benchmarks.timing import show
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.files import read_typed, write_json, write_parquet
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages import stage_module
from wardrisk.settings.settings import Settings

STUDY = "pressure_ulcer_paper"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


def write_paper_shaped(outputs, n_rows=7_717):
    """Write 7 Braden scores, 49 drug categories and 832 diagnoses, of which 7, 18 and 61 go with the outcome."""
    random = np.random.default_rng(0)
    frailty, illnesses = random.normal(size=n_rows), random.normal(size=(4, n_rows))
    columns = {}
    for name in ("sensory", "moisture", "activity", "mobility", "nutrition", "friction"):
        level = 2.5 - 0.5 * frailty + random.normal(0, 0.7, n_rows)
        columns[f"braden:{name}"] = level.round().clip(1, 3 if name == "friction" else 4)
    columns["braden:total"] = sum(columns.values())
    for group, linked, size, common in (("drug_class", 18, 49, -0.5), ("diagnosis", 61, 832, -2)):
        for i in range(size):
            pull = 0.9 * frailty + random.uniform(0.6, 1.2) * illnesses[i % len(illnesses)] if i < linked else 0
            log_odds = random.uniform(-3.5, common) if i < linked else random.uniform(-8, common - 1.5)
            columns[f"{group}:{i}"] = random.random(n_rows) < expit(log_odds + pull)
    outcome = random.random(n_rows) < expit(-3.4 + 1.2 * frailty + 0.5 * illnesses.sum(axis=0))

    stays = [f"{row:05}" for row in range(n_rows)]
    keys, names = pd.DataFrame({"admission_id": stays, "index_time": pd.Timestamp("2010-01-01")}), sorted(columns)
    write_parquet(outputs.cohort, keys.assign(patient_id=stays, outcome=outcome.astype(int)))
    write_parquet(outputs.split, keys.assign(part=np.where(np.arange(n_rows) % 3, "train", "validation")))
    values = csr_array(np.column_stack([columns[name] for name in names]))
    FeatureMatrix(values, names).write(outputs.features, keys)


def whole_grid(workspace):
    from wardrisk.grid.experiment import run_grid
    from wardrisk.pipeline.dependencies import described
    from wardrisk.tracking.grid_runs import log_grid
    from wardrisk.tracking.lineage import Lineage
    from wardrisk.tracking.store import Store

    outputs = Outputs(STUDY, Path(workspace))
    settings = read_typed(outputs.settings, Settings)
    results = run_grid(outputs, settings)
    log_grid(Store(outputs.store, STUDY), outputs, results, Lineage("", described(settings), "", {}, synthetic=True))


def measure(prepared, settings):
    """Return a grid's seconds, its peak memory in all processes, and its trials."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Outputs(STUDY, Path(folder))
        (outputs.workspace / "data").mkdir()
        outputs.cohort.parent.symlink_to(prepared.cohort.parent)
        write_json(outputs.settings, settings)
        start, peak = time.perf_counter(), 0
        child = psutil.Popen([sys.executable, "-m", "benchmarks.grid", folder], stderr=subprocess.DEVNULL)
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in [child, *child.children(True)]))
            time.sleep(0.2)
        seconds = time.perf_counter() - start
        if child.returncode:
            raise SystemExit("The grid failed.")
    return seconds, peak, pd.read_parquet(prepared.cohort.with_name("grid") / "trials.parquet")


def fitting_seconds(outputs, settings):
    """Time the work that workers share: the fits, without start-up and logging."""
    from wardrisk.grid.experiment import run_grid

    run_grid(outputs, replace(settings, seed=1, grid=replace(settings.grid, splits=4)))  # starts the workers
    start = time.perf_counter()
    run_grid(outputs, settings)
    return time.perf_counter() - start


def main():
    from distributed import LocalCluster

    from benchmarks.network_peers import pyagrum_fit_seconds
    from wardrisk.commands.compose import compose_settings

    settings = compose_settings(STUDY, {"study": STUDY}, Path(__file__).parents[1] / "conf")
    with tempfile.TemporaryDirectory() as folder:
        simulated, shaped = Outputs(STUDY, Path(folder, "simulated")), Outputs(STUDY, Path(folder, "shaped"))
        for stage in ("tables", "cohort", "features"):
            import_module(stage_module(stage)).run(simulated, settings)
        write_paper_shaped(shaped)
        fitting_seconds(shaped, replace(settings, grid=replace(settings.grid, splits=2)))  # compiles, if need be

        rows = []
        for cohort, outputs in (("simulator", simulated), ("the paper's shape", shaped)):
            for jobs in (1, 2):
                unit = pyagrum_fit_seconds()
                seconds, peak, trials = measure(outputs, replace(settings, jobs=jobs))
                rows.append(
                    {
                        "cohort": cohort,
                        "variables in BMD": round(trials.groupby("entry").variables.mean().max()),
                        "jobs": jobs,
                        "seconds": seconds,
                        "pyAgrum fit, s": unit,
                        "pyAgrum fits": round(seconds / unit),
                        "peak GB": peak / 1e9,
                    }
                )
        show("The whole grid: at most 300 pyAgrum fits (goal 150) and 2 GB", rows)

        times = {"this machine": [fitting_seconds(shaped, replace(settings, jobs=jobs)) for jobs in (1, 2)], "Dask": []}
        for n in (1, 2):
            with LocalCluster(n_workers=n, threads_per_worker=1, **LOOPBACK) as cluster:
                times["Dask"].append(fitting_seconds(shaped, replace(settings, scheduler=cluster.scheduler_address)))
        rows = [{"on": on, "1 worker, s": a, "2 workers, s": b, "speed-up": a / b} for on, (a, b) in times.items()]
        show("Fitting the grid at the paper's shape: two workers at least 1.7 times as fast as one", rows)


if __name__ == "__main__":
    whole_grid(sys.argv[1]) if sys.argv[1:] else main()
