title: Gradient boosting
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  learning_rate: 0.05
  max_depth: 4
  early_stopping: false
calibrate: true
