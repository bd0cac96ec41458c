title: L2 logistic regression with a curve for each number
encoding: curves
estimator:
  _target_: wardrisk.L2LogisticRegression
  C: 0.6  # used only with `tune: null`
tune: {parameter: C, low: 0.04, high: 8.0}
effort: 0.5
