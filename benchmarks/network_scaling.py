"""The paper's scaling experiment: its 68 Braden and diagnosis features, and its 7,717 rows, doubled and tripled."""

import pandas as pd

from benchmarks.network_data import TRAINING_ROWS, VALIDATION_ROWS, paper_like, split_outcome
from benchmarks.network_peers import pyagrum_fit
from benchmarks.timing import best_time, show
from wardrisk.models.network.classifier import BayesianNetworkClassifier


def measure(X, y, column_copies, row_copies):
    """Time both of the paper's searches, under MDL from an empty network, beside pyAgrum's."""
    wide = pd.concat([X.add_suffix(f":{copy}") for copy in range(column_copies)] + [y], axis=1)
    frame = pd.concat([wide] * row_copies, ignore_index=True)
    X, y = split_outcome(frame)
    row = {"features": X.shape[1], "rows": len(X)}
    for search, tabu in (("hill_climb", None), ("tabu", ())):
        model = BayesianNetworkClassifier(search, "mdl", init="empty").fit(X, y)
        row[f"{search} s"] = best_time(lambda model=model: model.fit(X, y))[0]
        row[f"pyAgrum {search} s"] = best_time(lambda tabu=tabu: pyagrum_fit(frame, tabu=tabu), budget=1)[0]
    return row


def main():
    X, y = split_outcome(paper_like(TRAINING_ROWS + VALIDATION_ROWS))
    X = X.filter(regex="braden|diagnosis")
    show("Scaling", [measure(X, y, *copies) for copies in ((1, 1), (2, 1), (3, 1), (1, 2), (1, 3))])


if __name__ == "__main__":
    main()
