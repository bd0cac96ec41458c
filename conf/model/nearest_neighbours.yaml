title: k-nearest neighbours
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.neighbors.KNeighborsClassifier
  n_neighbors: 50
calibrate: true
