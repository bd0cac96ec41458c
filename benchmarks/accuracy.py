"""Accuracy on real records: wardrisk's defaults against a data scientist's own LightGBM script, on the same split.

Usage: python -m benchmarks.accuracy [sepsis] [daily] [nhds]. WARDRISK_TEST_DATA names the folder of public data.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import lightgbm
import pandas as pd

from benchmarks.timing import show, wardrisk
from wardrisk.features.matrix import KEY
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.report.formats import interval
from wardrisk.training.rows import read_cohort
from wardrisk.training.summary import Training
from wardrisk.training.validation import Validation

SCRIPT = {
    "objective": "binary",
    "num_leaves": 8,
    "min_data_in_leaf": 100,
    "learning_rate": 0.03,
    "feature_fraction": 0.3,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 10,
    "seed": 0,
    "num_threads": 1,
    "verbose": -1,
}
SCRIPTS_SUMMARIES = """
    SELECT admission_id, name, arg_max(value, time) AS last, min(value) AS min, max(value) AS max, avg(value) AS mean,
           count(*) AS count
    FROM read_parquet($files) JOIN stays USING (admission_id) WHERE result_time <= index_time GROUP BY ALL
"""
DAILY = ["study.daily=true", "study.predict_at=12h", "study.horizon=24h"]


def script_risks(folder, training, validation):
    """The script reads the extract itself: five summaries of each measurement, and four facts about the stay."""
    stays = pd.concat([training, validation])
    with duckdb.connect() as db:
        db.register("stays", stays)
        files = [str(folder / f"{table}.parquet") for table in ("labs", "vitals")]
        long = db.execute(SCRIPTS_SUMMARIES, {"files": files}).df()
    stays = stays.set_index("admission_id")
    X = long.pivot(index="admission_id", columns="name").reindex(stays.index).astype(float)
    X.columns = [f"x{number}" for number in range(X.shape[1])]
    hours = (stays.index_time - stays.admit_time) / pd.Timedelta(hours=1)
    X = X.join(stays[["age"]].assign(hours=hours)).join(stays[["sex", "unit"]].astype("category"))
    rows = lightgbm.Dataset(X.loc[training.admission_id], training.outcome.to_numpy(), free_raw_data=False)
    losses = lightgbm.cv(SCRIPT, rows, 2000, nfold=4, callbacks=[lightgbm.early_stopping(100, verbose=False)])
    return lightgbm.train(SCRIPT, rows, len(losses["valid binary_logloss-mean"])).predict(
        X.loc[validation.admission_id]
    )


def run(workspace, study, *overrides):
    """Run a study as a whole command, and return its outputs and each model's validation rows with their risks."""
    seconds, gigabytes = wardrisk("run", f"study={study}", "reset=true", *overrides, cwd=workspace)
    outputs = Outputs(study, workspace)
    print(f"`wardrisk run study={study}` took {seconds:.0f} s and {gigabytes:.1f} GB.")
    rows, predictions = read_cohort(outputs, "validation"), pd.read_parquet(outputs.predictions)
    return outputs, {name: rows.merge(risks, on=KEY) for name, risks in predictions.groupby("model", sort=False)}


def compare(title, outputs, models, rival, rival_risks):
    training, validation = read_typed(outputs.training, Training), Validation(next(iter(models.values())), seed=0)
    theirs = validation.judge(rival_risks).auroc()
    table = [] if rival in models else [{"model": rival, "AUROC": interval(theirs), f"above {rival}": "", "size": ""}]
    for name, rows in models.items():
        ours, fit = validation.judge(rows.risk).auroc(), training.models[name]
        size = (
            f"{len(fit.robustness.markov_blanket)} in its blanket" if fit.robustness else f"{fit.variables} variables"
        )
        label = name + " (chosen)" * (name == training.best)
        table.append({"model": label, "AUROC": interval(ours), f"above {rival}": interval(ours - theirs), "size": size})
    show(title, table)


def sepsis(workspace, data):
    outputs, models = run(workspace, "sepsis", "source=tables", f"source.path={data / 'icu-sepsis'}")
    risks = script_risks(data / "icu-sepsis", read_cohort(outputs, "train"), read_cohort(outputs, "validation"))
    compare("Sepsis later in the stay, 24 h into the ICU", outputs, models, "the script", risks)


def daily(workspace, data):
    _, models = run(workspace, "sepsis", "source=tables", f"source.path={data / 'icu-sepsis'}", *DAILY)
    table = []
    for name, rows in models.items():
        stays = rows.groupby("admission_id")
        second_day = rows.assign(first_risk=stays.risk.transform("first"))[stays.cumcount() == 1]
        validation = Validation(second_day.reset_index(drop=True), seed=0)
        fresh, first = (validation.judge(second_day[risk]).auroc() for risk in ("risk", "first_risk"))
        table.append({"model": name, "at 36 h": fresh.value, "from 12 h": first.value, "gain": interval(fresh - first)})
    show("Sepsis within 24 h, among the stays still at risk at 36 h", table)


def nhds(workspace, data):
    outputs, models = run(workspace, "pressure_ulcer_discharges", "source=nhds", f"source.path={data / 'nhds-2010'}")
    compare("Pressure ulcers coded at discharge", outputs, models, "logistic", models["logistic"].risk)


def main():
    data = Path(os.environ["WARDRISK_TEST_DATA"]).resolve()
    for benchmark in (sepsis, daily, nhds):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as workspace:
                wardrisk("init", workspace)
                benchmark(Path(workspace), data)


if __name__ == "__main__":
    main()
