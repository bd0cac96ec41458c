# `configure` always runs. For each later stage it writes the settings, input hashes, code and library versions that bear
# on it, so a stage reruns only when one of those or its data changed. `persist` keeps outputs until a stage replaces them.
vars:
  - workspace_format: 2
  - stage: PATH="$PATH:$DVC_ROOT/.venv/bin" wardrisk stage

stages:
  configure:
    foreach: ${studies}
    do:
      cmd: ${stage} configure ${key}
      always_changed: true
      outs:
        - .wardrisk/${key}/stages: &plain {cache: false, persist: true}
  tables:
    foreach: ${studies}
    do:
      cmd: ${stage} tables ${key}
      deps:
        - .wardrisk/${key}/stages/tables.json
      outs:
        - data/${key}/tables: &kept {persist: true}
        - data/${key}/true_risks.parquet: *kept
        - data/${key}/snapshot: *kept
  cohort:
    foreach: ${studies}
    do:
      cmd: ${stage} cohort ${key}
      deps:
        - .wardrisk/${key}/stages/cohort.json
        - data/${key}/tables
      outs:
        - data/${key}/cohort.parquet: *kept
        - data/${key}/attrition.csv: *kept
        - data/${key}/gaps.parquet: *kept
        - data/${key}/microbiology_readings.csv: *kept
        - data/${key}/split.parquet: *kept
        - data/${key}/split.json: *kept
        - data/${key}/vocabulary: *kept
  features:
    foreach: ${studies}
    do:
      cmd: ${stage} features ${key}
      deps:
        - .wardrisk/${key}/stages/features.json
        - data/${key}/tables
        - data/${key}/cohort.parquet
        - data/${key}/split.parquet
        - data/${key}/vocabulary
      outs:
        - data/${key}/features.parquet: *kept
        - data/${key}/features.json: *kept
  tune:
    foreach: ${studies}
    do:
      cmd: ${stage} tune ${key}
      deps:
        - .wardrisk/${key}/stages/tune.json
        - data/${key}/cohort.parquet
        - data/${key}/split.parquet
        - data/${key}/features.parquet
      outs:
        - data/${key}/tuning.json: *kept
  train:
    foreach: ${studies}
    do:
      cmd: ${stage} train ${key}
      deps:
        - .wardrisk/${key}/stages/train.json
        - data/${key}/cohort.parquet
        - data/${key}/split.parquet
        - data/${key}/split.json
        - data/${key}/features.parquet
        - data/${key}/tuning.json
      outs:
        - data/${key}/models: *kept
        - data/${key}/training.json: *kept
        - data/${key}/predictions.parquet: *kept
      metrics:
        - reports/${key}/metrics.json: *plain
  report:
    foreach: ${studies}
    do:
      cmd: ${stage} report ${key}
      deps:
        - .wardrisk/${key}/stages/report.json
        - data/${key}
        - reports/${key}/metrics.json
      outs:
        - reports/${key}/index.html: *kept
        - reports/${key}/figures: *kept
      plots:
        - reports/${key}/plots/roc: {persist: true, x: false_positive_rate, y: sensitivity, template: simple}
        - reports/${key}/plots/calibration: {persist: true, x: predicted_risk, y: observed_risk, template: simple}
        - reports/${key}/plots/tuning: {persist: true, x: trial, y: cv_log_loss, template: scatter}
  track:
    foreach: ${studies}
    do:
      cmd: ${stage} track ${key}
      always_changed: true
      deps:
        - reports/${key}/index.html
