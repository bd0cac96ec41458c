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

features: [demographics, unit, labs, vitals]
models: [logistic, network, gradient_boosting]
alert_rate: 0.1
