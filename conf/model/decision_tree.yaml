title: Decision tree
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
  min_samples_leaf: 20
calibrate: true
