"""Hill climbing under MDL, from a DataFrame to fitted tables, on one thread, against pyAgrum, pgmpy and bnlearn."""

from benchmarks.network_data import paper_like, random_network_sample, split_outcome
from benchmarks.network_peers import bnlearn_fit_seconds, pgmpy_fit, pgmpy_score, pyagrum_arcs, pyagrum_fit
from benchmarks.timing import best_time, show
from wardrisk.models.network.classifier import BayesianNetworkClassifier

SHAPES = [(2_000, 500, 2), (5_000, 200, 4), (20_000, 100, 10), (200_000, 50, 3), (1_000_000, 8, 2), (1_000_000, 20, 10)]


def fit(frame):
    """Time our fit, after a first that loads the compiled kernels."""
    X, y = split_outcome(frame)
    model = BayesianNetworkClassifier("hill_climb", "mdl", init="empty", max_parents=3)
    model.fit(X[:100], y[:100])
    return best_time(lambda: model.fit(X, y), repeats=20, budget=1)


def against_pyagrum(name, frame):
    """Compare times, and scores as pgmpy computes them."""
    ours, model = fit(frame)
    theirs, network = best_time(lambda: pyagrum_fit(frame), budget=2)
    our_score, their_score = (pgmpy_score(frame, arcs) for arcs in (model.network_.arcs, pyagrum_arcs(network)))
    return {
        "data": name,
        "rows × columns": f"{len(frame):,} × {frame.shape[1]}",
        "wardrisk s": ours,
        "pyAgrum s": theirs,
        "times as fast": theirs / ours,
        "score above pyAgrum's": f"{(our_score - their_score) / abs(their_score):+.3%}",
    }


def main():
    paper = paper_like()
    rows = [against_pyagrum("paper, integers", paper), against_pyagrum("paper, categories", paper.astype("category"))]
    rows += [against_pyagrum(f"up to {shape[2]} states", random_network_sample(*shape, seed=1)) for shape in SHAPES]
    show("Hill climbing against pyAgrum", rows)

    ours = fit(paper)[0]
    peers = {"pgmpy": best_time(lambda: pgmpy_fit(paper), repeats=1)[0], "bnlearn": bnlearn_fit_seconds(paper)}
    rows = [
        {"peer": name, "wardrisk s": ours, "peer s": seconds, "times as fast": seconds / ours}
        for name, seconds in peers.items()
        if seconds is not None
    ]
    show("Other peers at the paper's size" + ("" if peers["bnlearn"] else " (R's bnlearn is not installed)"), rows)


if __name__ == "__main__":
    main()
