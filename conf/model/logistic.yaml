title: L2 logistic regression with a curve for each number
encoding: curves
estimator:
  _target_: wardrisk.L2LogisticRegression
  C: 0.002  # used only with `tune: null`
tune: {parameter: C, low: 1.0e-4, high: 1.0}
