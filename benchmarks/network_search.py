"""What the four searches find at their default effort, on samples of published networks, against pyAgrum's tabu."""

import os

from benchmarks.network_data import published_network_sample, split_outcome
from benchmarks.network_peers import pgmpy_score, pyagrum_arcs, pyagrum_fit
from benchmarks.timing import show
from wardrisk.models.network.learner import Configuration, Learner
from wardrisk.models.network.searches import SEARCHES_AFTER_A_CLIMB

# List length and patience: pyAgrum's defaults, and a longer search. The better result counts.
PYAGRUM_TABUS = [(), (100, 100)]


def compare(name, criterion):
    """Give each search's gain over our hill climb. All start empty; BDeu's equivalent sample size is pyAgrum's, 1."""
    frame = published_network_sample(name, 5_000, seed=11)
    learner = Learner.from_frame(*split_outcome(frame))

    def score(search):
        return learner.learn(Configuration(search, criterion, ess=1, init="empty")).score

    scores = {search: score(search) for search in SEARCHES_AFTER_A_CLIMB}
    theirs = (pyagrum_arcs(pyagrum_fit(frame, criterion, tabu)) for tabu in PYAGRUM_TABUS)
    scores["pyAgrum's tabu"] = max(pgmpy_score(frame, arcs, criterion) for arcs in theirs)
    climbed = score("hill_climb")
    gains = {search: f"{found - climbed:+z.1f}" for search, found in scores.items()}
    return {"network": name, "score": criterion, "hill_climb": f"{climbed:.1f}", **gains}


def main():
    if not os.environ.get("WARDRISK_TEST_DATA"):
        print("Search quality is skipped: WARDRISK_TEST_DATA does not name the folder of public data sets.")
        return
    rows = [compare(name, criterion) for name in ("asia", "alarm", "hepar2", "andes") for criterion in ("mdl", "bdeu")]
    show("Scores on 5,000 rows, and gains over hill climbing", rows)


if __name__ == "__main__":
    main()
