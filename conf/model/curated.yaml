defaults: [logistic_paper, _self_]

title: L2 logistic regression on the known risk factors
features: ["curated:*"]
tune: {low: 1.0e-2, high: 100.0}
