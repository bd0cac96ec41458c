"""A grid as MLflow runs: a parent, and under it one run for each configuration, sample size and baseline."""

from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from wardrisk.grid.design import Entry
from wardrisk.grid.saved import RATES, GridResults, network_file
from wardrisk.outputs import Outputs
from wardrisk.tracking.lineage import Lineage, dotted
from wardrisk.tracking.store import Store


def log_grid(store: Store, outputs: Outputs, results: GridResults, features: Lineage) -> None:
    """Log the grid, unless the store has it. `features` is the lineage of the study's features."""
    origin, design = results.summary.origin, results.summary.design
    settings = {"splits": origin.splits, **{key: value for key, value in origin.settings.items() if key != "seed"}}
    lineage = replace(features, fingerprint=origin.fingerprint, config=features.config | {"grid": settings})
    store.mark_interrupted_runs()
    if store.finished("grid", lineage.fingerprint):
        return
    best = {name: results.best(name) for name in design.feature_sets}
    aurocs = {f"{name}.best_auroc_mean": results.means.auroc[entry.name] for name, entry in best.items()}
    with store.run("grid", "grid", lineage, dotted(settings, "grid."), aurocs) as parent:
        overview = results.means.add_suffix("_mean").join(results.sds.add_suffix("_sd")).reset_index()
        store.client.log_table(parent, overview, "summary.json")
        for entry in design.entries:
            parameters = {"features": entry.features, **_parameters(entry), "splits": origin.splits}
            tags = {"mlflow.note.content": entry.title}
            if entry.role == "configuration":
                tags["best_of_feature_set"] = str(entry == best[entry.features]).lower()
                tags["representative_split"] = str(results.median_split(entry))
            metrics = _metrics(results, entry)
            with store.run(entry.name, f"grid_{entry.role}", lineage, parameters, metrics, tags, parent) as run_id:
                store.client.log_table(run_id, _splits(results, entry), "trials.json")
                if entry.role == "configuration":
                    store.client.log_artifact(run_id, str(network_file(outputs, entry)), "network")


def _splits(results: GridResults, entry: Entry) -> pd.DataFrame:
    """Leave out the rates at a threshold, because those of one split would give its exact counts of patients."""
    return results.trials_of(entry).drop(columns=RATES).dropna(axis=1, how="all")


def _parameters(entry: Entry) -> dict[str, Any]:
    if entry.role == "baseline":
        return {"model": entry.name, **(dotted(asdict(entry.recipe), "recipe.") if entry.recipe else {})}
    unused = ("ess",) if entry.parameters["criterion"] == "mdl" else ()
    return {"model": "network", **{key: value for key, value in entry.parameters.items() if key not in unused}}


def _metrics(results: GridResults, entry: Entry) -> dict[str, float]:
    means, sds = results.means.loc[entry.name].dropna(), results.sds.loc[entry.name].dropna()
    return means.add_suffix("_mean").to_dict() | sds.add_suffix("_sd").to_dict()
