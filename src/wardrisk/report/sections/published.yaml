# Figures from the papers' texts. `ours` names the models of a study that stand beside each row.
- outcomes: [cdiff]
  condition: diff|cdi  # a pattern for what the outcome's settings call it
  paper: Wiens et al. 2014
  setting: 34,722 validation admissions with 355 cases, predicted 24 h after admission and split by year.
  models:
    - {name: Curated, ours: [curated], variables: "14", auroc: 0.7163 (0.69 to 0.75), later: 0.6900 (0.66 to 0.72)}
    - {name: EMR, ours: [emr], variables: "1,017", auroc: 0.8129 (0.79 to 0.83), later: 0.7886 (0.76 to 0.82)}
    - {name: EMR all, ours: [emr_all], variables: "10,859", auroc: 0.8140 (0.80 to 0.83), later: 0.7896 (0.76 to 0.81)}

- outcomes: [pressure_ulcer, coded_pressure_ulcer]
  condition: pressure|ulcer
  paper: Kaewprag et al. 2017
  setting: >-
    7,717 ICU patients with 590 cases, as means over 100 random splits, with the same stay's discharge diagnoses as
    variables. Sensitivity and specificity are at a Braden total of 13, or else at a risk of 50%.
  models:
    - {name: Braden total, ours: [braden], auroc: "0.647", sensitivity: 67.0%, specificity: 62.3%}
    - {name: Logistic regression, ours: [logistic_paper, logistic], auroc: "0.830", sensitivity: 16.0%, specificity: 99.0%}
    - {name: Bayesian network, ours: [network_paper, network], auroc: "0.827", sensitivity: 45.5%, specificity: 90.8%}
