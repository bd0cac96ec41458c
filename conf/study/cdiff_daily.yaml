# Each morning, for every adult in a bed: will they test positive within a week?
defaults: [cdiff, _self_]

title: C. difficile infection, predicted each morning
daily: true
round: "07:00"
predict_at: 6h
horizon: 7d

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
  - drug_days
  - labs
  - lab_values
  - vitals
  - vital_values
  - events
  - procedures
  - colonization_pressure

models: [emr, gradient_boosting, emr_24h]
