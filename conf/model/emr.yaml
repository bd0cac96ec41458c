defaults: [logistic_paper, _self_]

title: L2 logistic regression on the record variables found in 1% or more
# The paper has no summaries of measurements or of drug courses.
features: ["*", "!lab_value:*", "!vital_value:*", "!event:*", "!drug_days:*", "!braden_trend:*"]
screening:
  _target_: wardrisk.features.steps.MinShare
  share: 0.01
