title: Bayesian network
variables: 20  # chosen one at a time for prediction; this number is used only with `tune: null`
encoding: states_with_unmeasured
estimator:
  _target_: wardrisk.BayesianNetworkClassifier
  search: hill_climb  # the other searches reach higher scores, but drop arcs that help prediction
  criterion: bdeu
  ess: 100.0
  init: naive_bayes
  max_parents: 2  # used only with `tune: null`
  n_bootstrap: 0  # above 0, the risk is the mean of that many networks, and not that of the one in the report
tune:
  - {parameter: variables, low: 5, high: 60}
  - {parameter: max_parents, low: 1, high: 3, whole: true}
effort: 2
calibrate: true
