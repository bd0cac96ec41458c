defaults: [logistic, _self_]

title: L2 logistic regression on the record variables found in 1% or more
screening:
  _target_: wardrisk.features.steps.MinShare
  share: 0.01
