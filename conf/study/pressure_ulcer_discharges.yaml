# From discharge abstracts alone, such as the National Hospital Discharge Survey's.
title: Pressure ulcers coded at discharge
caveat: The outcome is any pressure ulcer code, whether the ulcer was acquired in hospital or present on admission.
retrospective: true

anchor: admission
predict_at: 0h
min_age: 18
min_stay: 2d

outcome:
  name: coded_pressure_ulcer
  by: codes
  codes: {icd9: ["707.0", "707.2"], icd10: ["L89"]}
  acquired: false

features: [discharge_diagnoses, demographics, admission]
models: [logistic, network]
alert_rate: 0.2
