# Every file in model/ is loaded too, under `models.<file name>`.
defaults:
  - settings
  - study: cdiff
  - source: simulator
  - _self_

seed: 0           # decides the folds, tuning's trials, the network searches and the bootstrap
vocabulary: null  # a folder of the site's confirmed wordings, and its changes to the drug table and code lists
jobs: -1          # cores to use; -1 is all of them. Results do not depend on it
scheduler: null   # a Dask scheduler's address, to use more than one machine
exact_report: false  # also write the report with exact counts, under data/ and never to MLflow

tuning:
  folds: 5
  batches: 2
  batch_size: 6

grid:
  splits: 100
  ess: 10.0                      # BDeu's equivalent sample size in the 80 configurations
  ess_range: [1, 10, 100, 1000]  # the sizes whose effect is shown
  max_parents: 3
  effort: 1.0                    # scales the work of repeated_hill_climb, tabu and annealing
  # Files in model/ to compare too: linear_regression, naive_bayes, decision_tree, nearest_neighbours, random_forest,
  # svm, gradient_boosting. Together they take longer than the rest of the grid.
  baselines: []
