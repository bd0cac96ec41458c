title: Bayesian network
screening:
  _target_: wardrisk.features.steps.Screening
  min_count: 10
  max_p: 0.1
  min_chi2: 20.0
encoding: states
estimator:
  _target_: wardrisk.BayesianNetworkClassifier
  search: tabu
  criterion: bdeu
  ess: 10.0  # used only with `tune: null`
  init: naive_bayes
  max_parents: 3
  n_bootstrap: 0  # above 0, prediction is averaged over that many networks
tune: {parameter: ess, low: 1.0, high: 1000.0}
calibrate: true
