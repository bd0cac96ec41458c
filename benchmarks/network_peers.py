"""Other structure learners, each from a table of integers to fitted tables, on one thread, with up to 3 parents."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pyagrum as gum

from benchmarks.network_data import paper_like
from benchmarks.timing import best_time

_BNLEARN = """
suppressMessages(library(bnlearn))
data <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
fit <- function() bn.fit(hc(data, score = "bic", maxp = 3), data, method = "bayes")
cat(min(replicate(3, system.time(fit())[["elapsed"]])))
"""


def pyagrum_fit(frame, criterion="mdl", tabu=None):
    """Return pyAgrum's fitted network. `tabu` is its list's length and its patience, or () for its defaults."""
    with tempfile.TemporaryDirectory() as folder:
        # pyAgrum does just this with a DataFrame, but then leaves the file behind.
        path = str(Path(folder, "rows.csv"))
        frame.to_csv(path, index=False)
        learner = gum.BNLearner(path)
    learner.setNumberOfThreads(1)
    learner.setMaxIndegree(3)
    if criterion == "mdl":
        learner.useScoreBIC()
    else:
        learner.useScoreBDeu()  # its equivalent sample size is 1
    if tabu is None:
        learner.useGreedyHillClimbing()
    else:
        learner.useLocalSearchWithTabuList(*tabu)
    structure = learner.learnDAG()
    return learner.useScoreBIC().useSmoothingPrior(1).learnParameters(structure)


def pyagrum_arcs(network):
    """Return a pyAgrum network's arcs, by name."""
    return [(network.variable(parent).name(), network.variable(child).name()) for parent, child in network.arcs()]


def pyagrum_fit_seconds(frame=None):
    """Time one pyAgrum hill-climbing fit, by default at the paper's size: the unit of the grid's budget."""
    frame = paper_like() if frame is None else frame
    return best_time(lambda: pyagrum_fit(frame))[0]


def pgmpy_fit(frame):
    """Return pgmpy's fitted network."""
    from pgmpy.causal_discovery import HillClimbSearch
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    search = HillClimbSearch("bic-d", tabu_length=0, max_indegree=3, return_type="dag", show_progress=False)
    model = DiscreteBayesianNetwork(search.fit(frame).causal_graph_.edges)
    model.add_nodes_from(frame.columns)
    return model.fit(frame, estimator=DiscreteBayesianEstimator(prior_type="K2"))


def pgmpy_score(frame, arcs, criterion="mdl"):
    """Score anyone's arcs with the same referee. BDeu's equivalent sample size is 1, as in pyAgrum."""
    from pgmpy.structure_score import BIC, BDeu

    score = BIC(frame) if criterion == "mdl" else BDeu(frame, equivalent_sample_size=1)
    return sum(score.local_score(name, tuple(parent for parent, child in arcs if child == name)) for name in frame)


def bnlearn_fit_seconds(frame):
    """Time R's bnlearn, without R's start or its reading of the rows. Return None where it is not installed."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(bnlearn)"], capture_output=True).returncode
    ):
        return None
    with tempfile.TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows.csv"), Path(folder, "fit.R")
        frame.to_csv(rows, index=False)
        script.write_text(_BNLEARN)
        return float(subprocess.run(["Rscript", script, rows], capture_output=True, check=True).stdout)
