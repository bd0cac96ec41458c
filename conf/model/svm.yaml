title: Linear support vector machine
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.svm.LinearSVC
  C: 0.1
calibrate: true
