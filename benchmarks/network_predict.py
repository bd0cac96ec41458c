"""Prediction against pgmpy's exact inference, and the cost of compiling in a first and a second process."""

import os
import subprocess
import sys
import tempfile

import numpy as np
from pgmpy.inference import VariableElimination

from benchmarks.network_data import TRAINING_ROWS, VALIDATION_ROWS, paper_like, split_outcome
from benchmarks.timing import best_time, show
from wardrisk.models.network.classifier import BayesianNetworkClassifier

# pgmpy answers one row at a time, so its time on a few is scaled up to all.
PGMPY_ROWS = 100

_FIRST_USE = """
import time
from numba.core.event import install_recorder
from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.models.network.searches import SEARCHES

start = time.perf_counter()
with install_recorder("numba:compile") as compilations:
    for search in SEARCHES:
        BayesianNetworkClassifier(search).fit([[0], [1]] * 20, [0, 1] * 20).predict_proba([[0], [2]])
print(time.perf_counter() - start, len(compilations.buffer) // 2)
"""


def against_pgmpy(name, model, X):
    """Compare times and probabilities."""
    model.predict_proba(X)
    ours, risks = best_time(lambda: model.predict_proba(X))
    inference = VariableElimination(model.to_pgmpy())
    evidence = [row.dropna().astype(int).to_dict() for _, row in X[:PGMPY_ROWS].iterrows()]
    theirs, expected = best_time(lambda: [inference.query(["outcome"], row).values for row in evidence], budget=2)
    theirs *= len(X) / PGMPY_ROWS
    return {
        "evidence": name,
        "wardrisk s": ours,
        "pgmpy s": theirs,
        "times as fast": round(theirs / ours),
        "largest difference": float(np.abs(risks[:PGMPY_ROWS] - expected).max()),
    }


def first_use(process, cache):
    """Run every search and both kinds of prediction in a new process, whose compiled kernels are kept in `cache`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    output = subprocess.run([sys.executable, "-c", _FIRST_USE], env=environment, capture_output=True, check=True)
    seconds, compiled = output.stdout.split()
    return {"process": process, "seconds after imports": float(seconds), "functions compiled": int(compiled)}


def main():
    X, y = split_outcome(paper_like(TRAINING_ROWS + VALIDATION_ROWS))
    model = BayesianNetworkClassifier().fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    X = X[TRAINING_ROWS:]
    draws = np.random.default_rng(0).random(X.shape)
    cases = {
        "complete": X,
        "no Braden": X.assign(**dict.fromkeys(X.filter(like="braden"), np.nan)),
        "10% missing at random": X.mask(draws < 0.1),
        "50% missing at random": X.mask(draws < 0.5),
    }
    show(f"Predicting {len(X):,} rows", [against_pgmpy(name, model, rows) for name, rows in cases.items()])
    with tempfile.TemporaryDirectory() as cache:
        show("Compiling", [first_use(process, cache) for process in ("first", "second")])


if __name__ == "__main__":
    main()
