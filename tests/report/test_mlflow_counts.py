"""Every count of patients that a study logs to MLflow is hidden or rounded.

The tests of monitoring, the registry and the grid check their own runs in the same way.
"""

from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix

from tests.report.reading import (
    CDIFF,
    exact_counts_in_mlflow,
    nearest_5,
    predicted,
)
from wardrisk.pipeline.dependencies import described
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.store import Store
from wardrisk.tracking.study_runs import log_models, log_report, log_tuning


@pytest.mark.slow
def test_mlflow_holds_only_rounded_counts_and_never_the_exact_edition(unwritten, tmp_path):
    found = unwritten(*CDIFF)
    found.settings = replace(found.settings, exact_report=True)
    outputs, settings = found.write().outputs, found.settings
    store = Store(tmp_path / "mlruns", outputs.study)
    hashes = dict.fromkeys(["tables", "cohort", "split", "features", "predictions"], "abc")
    lineage = Lineage("a", described(settings), "1", hashes, True, earlier={"tune": "a", "train": "a"})
    for log in (log_tuning, log_models, log_report):
        log(store, outputs, settings, lineage)

    stored = [path for path in Path(tmp_path).rglob("*") if path.is_file() and "code" not in path.parts]
    assert {"index.html", "facts.json", "model_card.md"} <= {path.name for path in stored}
    assert exact_counts_in_mlflow(store, tmp_path) == []
    assert not [path for path in stored if b"INTERNAL" in path.read_bytes()]

    runs = store.client.search_runs([store.experiment])
    (metrics,) = [run.data.metrics for run in runs if run.info.run_name == "emr"]
    rows = predicted(found, "emr")
    tn, fp, fn, tp = nearest_5(confusion_matrix(rows.outcome, rows.risk >= metrics["threshold"]).ravel())
    assert metrics["specificity"] == pytest.approx(tn / (tn + fp))
    assert [metrics.get("sensitivity"), metrics.get("ppv")] == (
        pytest.approx([tp / (tp + fn), tp / (tp + fp)]) if tp > 10 else [None, None]
    )
