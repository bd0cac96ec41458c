# Sepsis later in the stay, for adults a day into the ICU. The site records each onset in the table `events`.
title: Sepsis in the ICU

anchor: icu
predict_at: 24h
min_age: 18

outcome:
  name: sepsis
  title: Sepsis
  by: events
  events: [sepsis]

features: [demographics, admission, unit, time_in_hospital, lab_values, vital_values, events, drug_days]
models: [logistic, network, gradient_boosting]
alert_rate: 0.1
