title: Naive Bayes
screening:
  _target_: wardrisk.features.steps.Screening
encoding: dense
estimator:
  _target_: sklearn.naive_bayes.BernoulliNB
calibrate: true
