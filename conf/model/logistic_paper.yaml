# Wiens et al. 2014: one indicator for each bin of each variable.
title: L2 logistic regression on every variable
estimator:
  _target_: wardrisk.L2LogisticRegression
  C: 1.0  # used only with `tune: null`
tune: {parameter: C, low: 1.0e-3, high: 3.0}
