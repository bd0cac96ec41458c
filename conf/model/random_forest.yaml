title: Random forest
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 100
  min_samples_leaf: 5
calibrate: true
