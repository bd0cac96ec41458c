# The CDC's rule for NHSN: admission is day 1, and a specimen from day 4 on is hospital onset.
defaults: [cdiff, _self_]

title: Hospital-onset C. difficile infection
anchor: admission_day
predict_at: 3d

outcome:
  last_test_decides: true  # a positive PCR followed by a negative toxin assay of the same specimen is no case
  recurrence: 56d          # a positive within eight weeks of another is not a new infection
