defaults: [logistic, _self_]

title: L2 logistic regression on every record variable
