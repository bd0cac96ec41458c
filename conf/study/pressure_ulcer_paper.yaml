# Kaewprag et al. 2017, as published.
defaults: [pressure_ulcer, _self_]

title: Pressure ulcers in the ICU, as in Kaewprag et al. 2017
retrospective: true
first_stay_only: true
min_stay: 36h

outcome:
  by: codes

features: [episode_braden, episode_drug_classes, discharge_diagnoses]
models: [braden, logistic_paper, network_paper]
