# From discharge abstracts alone, such as the National Hospital Discharge Survey's.
title: Pressure ulcers coded at discharge
caveat: >-
  The outcome is a pressure ulcer code, acquired in hospital or not: without a present-on-admission flag, only an ulcer
  that is the principal or admitting diagnosis can be excluded.
retrospective: true

anchor: admission
predict_at: 0h
min_age: 18
min_stay: 2d

outcome:
  name: coded_pressure_ulcer
  by: codes
  codes: {icd9: ["707.0", "707.2"], icd10: ["L89"]}

features: [discharge_diagnoses, demographics, admission]
models: [logistic, network]
alert_rate: 0.2
