title: Bayesian network
variables: 20  # chosen one at a time for prediction; this number is used only with `tune: null`
encoding: states_with_unmeasured
estimator:
  _target_: wardrisk.BayesianNetworkClassifier
  search: hill_climb  # the other three reach higher scores, by dropping arcs that help prediction
  criterion: bdeu
  ess: 100.0
  init: naive_bayes
  max_parents: 2  # used only with `tune: null`
  n_bootstrap: 0  # above 0, prediction is averaged over that many networks, and not made by the one that is drawn
tune:
  - {parameter: variables, low: 5, high: 60}
  - {parameter: max_parents, low: 1, high: 3, whole: true}
effort: 2
calibrate: true
