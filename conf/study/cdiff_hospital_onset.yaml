# The CDC's rule: admission is day 1, and a specimen from day 4 on is hospital onset.
defaults: [cdiff, _self_]

title: Hospital-onset C. difficile infection
anchor: admission_day
predict_at: 3d
