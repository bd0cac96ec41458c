title: Linear regression
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.linear_model.LinearRegression
calibrate: true
