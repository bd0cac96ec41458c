# Each morning, for every adult who has been in the ICU for a day: will an injury be charted within a week?
defaults: [pressure_ulcer, _self_]

title: Pressure ulcers in the ICU, predicted each morning
daily: true
round: "07:00"
horizon: 7d

models: [braden, logistic, network, gradient_boosting]
