# Wiens et al. 2014: who, a day after admission, will go on to test positive?
title: C. difficile infection

anchor: admission
predict_at: 24h
min_age: 18

outcome:
  name: cdiff
  title: C. difficile infection
  by: microbiology
  organism: [c diff, cdiff, clostridium diff, clostridioides diff, difficile, cdi]
  screens: [gdh, glutamate dehydrogenase, antigen]
  codes: {icd9: ["008.45"], icd10: ["A04.7"]}  # the outcome only with `by: codes`
  treatment: cdi_treatment  # a patient on this drug list is already suspected; the report also gives results without them

features:
  - curated
  - demographics
  - admission
  - service
  - city
  - unit
  - previous_stays
  - previous_diagnoses
  - previous_medications
  - medications
  - labs
  - vitals
  - procedures
  - colonization_pressure

models: [curated, emr, emr_all]
alert_rate: 0.05

split:
  validation_share: 0.5
