title: Gradient-boosted trees
encoding: numbers
estimator:
  _target_: xgboost.XGBClassifier
  n_estimators: 600  # an upper limit: cross-validation chooses the number of rounds, even with `tune: null`
  learning_rate: 0.06
  subsample: 0.8
  max_bin: 32
  reg_lambda: 30.0
  # These three are used only with `tune: null`.
  colsample_bylevel: 0.05
  max_depth: 5
  min_child_weight: 4.0
tune:
  - {parameter: colsample_bylevel, low: 0.02, high: 0.3}
  - {parameter: max_depth, low: 2, high: 7, whole: true}
  - {parameter: min_child_weight, low: 2, high: 12}
effort: 0.5
