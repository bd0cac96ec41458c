defaults: [emr, _self_]

title: The first day's prediction, carried forward
carry_forward: true
