"""Bootstrap intervals against a loop over scikit-learn's `roc_auc_score`, on the same resamples and one thread each."""

import time

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, show
from wardrisk.evaluation.bootstrap import Bootstrap
from wardrisk.evaluation.thresholds import confusion_cells

# Rows, log odds of the middle risk, decimals kept (fewer give more ties), resamples.
SHAPES = [
    (35_000, -5, 15, 1000),
    (35_000, -5, 3, 1000),
    (35_000, 0, 15, 1000),
    (2_500, -3, 15, 1000),
    (400_000, -4, 15, 100),
]


def predictions(rng, rows, middle):
    risk = expit(rng.normal(middle, 1.2, rows))
    return rng.integers(2 * rows, size=rows), rng.random(rows) < risk, risk


def compare(rows, middle, decimals, n):
    patients, y, risk = predictions(np.random.default_rng(0), rows, middle)
    risk = risk.round(decimals)

    def interval():
        auroc = Bootstrap(patients, n).judge(y, risk).auroc()
        return auroc.draws, auroc.low, auroc.high

    ours, (draws, *_) = best_time(interval)
    bootstrap = Bootstrap(patients, n)
    theirs, expected = 0.0, []
    for resample in range(n):
        drawn = np.arange(rows).repeat(bootstrap.weights(resample))
        start = time.perf_counter()
        expected.append(roc_auc_score(y[drawn], risk[drawn]))
        theirs += time.perf_counter() - start
    return {
        "rows": rows,
        "cases": y.sum(),
        "distinct risks": len(np.unique(risk)),
        "resamples": n,
        "wardrisk (s)": ours,
        "loop (s)": theirs,
        "times as fast": theirs / ours,
        "largest difference": np.abs(draws - expected).max(),
    }


def report(rows=35_000):
    """Every statistic for 3 models, and the usual ones in 30 subgroups and 10 nested risk periods."""
    rng = np.random.default_rng(0)
    patients, y, risk = predictions(rng, rows, -5)
    subsets = [rng.integers(size, size=rows) == k for size in (2, 4, 4, 5, 15) for k in range(size)]
    subsets += list(rng.exponential(4, rows) > np.arange(10)[:, None])
    bootstrap = Bootstrap(patients)
    estimates = []
    for power in (0.9, 1.0, 1.1):
        model = bootstrap.judge(y, risk**power)
        estimates += [model.roc(np.linspace(0, 1, 101)), model.log_loss()]
        estimates += [model.calibration_slope(), model.calibration_intercept()]
        for part in (model, *map(model.subset, subsets)):
            estimates += [part.auroc(), part.auprc(), part.brier()]
        for among in (None, *subsets):
            estimates += bootstrap.alert_rates(confusion_cells(y, risk**power >= 0.05), among).values()
    return [(estimate.low, estimate.high) for estimate in estimates]


if __name__ == "__main__":
    with threadpool_limits(1):
        show("AUROC intervals; only our time includes drawing the resamples", [compare(*shape) for shape in SHAPES])
        seconds, intervals = best_time(report)
        show("A whole report", [{"intervals": len(intervals), "wardrisk (s)": seconds}])
