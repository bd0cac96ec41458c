# The topics of TRIPOD+AI (Collins et al., BMJ 2024), in our own words: number, topic, what the run answers, and what
# is left to the authors. Braces are filled in from the run. `external` replaces the answer in an external validation.
Title and abstract:
  - {item: "1", topic: Title, run: "{title}: {kind}.", open: Name the population in the title.}
  - {item: "2", topic: Abstract, run: The figures are under In brief., open: Write the abstract.}
Introduction:
  - {item: "3", topic: Background, open: "Say why the model is needed, who will use it, and what is known of inequalities in this outcome."}
  - {item: "4", topic: Aims, run: "To estimate {aim}."}
Methods:
  - {item: "5", topic: Data and dates, run: "{source} {dates}", open: Say how far these records stand for the patients to be scored.}
  - {item: "6", topic: Participants, run: "Patients were aged {min_age} or over. Every exclusion is in the flow diagram.", open: "Describe the hospital, and the preventive care that patients had."}
  - {item: "7", topic: Preparation of data, run: All stays are cleaned by the same rules. See Data quality.}
  - {item: "8", topic: Outcome, run: "{definition} It is read from the records by rule, without the predictions.", open: "Say who tests, charts or codes it, and whether that differs between groups."}
  - {item: "9", topic: Predictors, run: "Groups: {groups}. {timing} {model_labelled}", open: Say who makes the assessments that call for judgement.}
  - {item: "10", topic: Sample size, run: Every eligible stay in the extract is used. See the flow diagram., open: Argue that this is enough.}
  - {item: "11", topic: Missing data, run: "Nothing is imputed for the stored models. An event that is not recorded counts as absent. A measurement that was not taken is kept apart from a normal one: it is a state of its own, or the paper's network sums it out. Periods with a gap in the records are left out."}
  - item: "12"
    topic: Analysis
    run: >-
      {split} Binning, screening, tuning and calibration use training rows only, in {folds} folds that keep a patient's
      rows together. Models: {models}. Intervals come from resampling patients. Seed {seed}.
    external: "A stored model was applied unchanged: {models}. Intervals come from resampling patients. Seed {seed}."
  - {item: "13", topic: Class imbalance, run: "{sampling} The threshold is set to flag a chosen share of predictions."}
  - {item: "14", topic: Fairness, run: Performance is given by group. Race is not a predictor., open: Say what will be done about any gap.}
  - {item: "15", topic: Output, run: "A probability, and an alert from {threshold} for {best}."}
  - {item: "16", topic: Training against evaluation, run: "The same source, rules and predictors serve both.", external: The model was trained on other records., open: Describe any difference in setting or practice between the two.}
  - {item: "17", topic: Ethics, open: "Name the board that approved the study, and the consent or its waiver."}
Open science:
  - {item: 18a–d, topic: "Funding, interests, protocol, registration", open: State each.}
  - {item: 18e–f, topic: Data and code, run: "Made with wardrisk {version}. MLflow holds the configuration and data versions.", open: Say how others can get the data and code.}
  - {item: "19", topic: Patients and the public, open: "Say how they took part, if they did."}
Results:
  - {item: "20", topic: Participants, run: See the flow diagram and Table 1.}
  - {item: "21", topic: Numbers in development, run: See the flow diagram., external: "It was trained on other records: {trained}."}
  - {item: "22", topic: The model itself, run: "{stored}", open: Say on what terms others may use it.}
  - {item: "23", topic: Performance, run: "{performance}"}
  - {item: "24", topic: Updating, run: The model was not changed in the light of this validation.}
Discussion:
  - {item: "25", topic: Interpretation, open: "Set the results against the aims and earlier work, fairness included."}
  - {item: "26", topic: Limits, run: "{limits}", open: Discuss bias and how far the results carry.}
  - {item: "27", topic: Use in care, run: "{use}", open: "Say who acts on an alert, what training they need, and what should be studied next."}
