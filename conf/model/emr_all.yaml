defaults: [logistic_paper, _self_]

title: L2 logistic regression on every record variable
