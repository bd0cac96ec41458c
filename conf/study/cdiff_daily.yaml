# A new prediction every 24 h, until a positive test or discharge. It is judged by stay.
defaults: [cdiff, _self_]

title: C. difficile infection, predicted daily
daily: true

features:
  - curated
  - demographics
  - admission
  - service
  - city
  - unit
  - day
  - previous_stays
  - previous_diagnoses
  - previous_medications
  - medications
  - labs
  - vitals
  - procedures
  - colonization_pressure

models: [emr, emr_24h]
