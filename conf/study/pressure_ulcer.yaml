# Kaewprag et al. 2017, made usable on a ward: it reads only what is known a day after the patient reaches the ICU.
title: Pressure ulcers in the ICU

anchor: icu
predict_at: 24h
min_age: 18

outcome:
  name: pressure_ulcer
  title: Pressure injury
  by: wounds  # a site without wound charting sets `by: codes`
  stages: ["2", "3", "4", unstageable, deep tissue]
  codes: {icd9: ["707.0", "707.2"], icd10: ["L89"]}

features:
  - braden
  - braden_trend
  - demographics
  - admission
  - time_in_hospital
  - previous_stays
  - previous_diagnoses
  - drug_classes
  - drug_days
  - labs
  - lab_values
  - vitals
  - vital_values
  - events
  - procedures

models: [braden, logistic, network]
alert_rate: 0.2
