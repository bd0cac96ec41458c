# Kaewprag et al. 2017: every variable that passes the screening.
title: Bayesian network
screening:
  _target_: wardrisk.features.steps.Screening
  min_count: 10
  max_p: 0.1
  min_chi2: 20.0
encoding: states
estimator:
  _target_: wardrisk.BayesianNetworkClassifier
  search: hill_climb  # the other searches reach higher scores, but drop arcs that help prediction
  criterion: bdeu
  ess: 10.0  # used only with `tune: null`
  init: naive_bayes
  max_parents: 3
  n_bootstrap: 10  # prediction is averaged over this many networks; 0 uses the one learned on all rows
tune: {parameter: ess, low: 1.0, high: 300.0}
calibrate: true
